#include "build/family_program.hpp"

#include "base/once_per_key.hpp"
#include "base/text.hpp"
#include "build/build.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace kiln {
namespace {

// What the builds so far have seen of the disk, by path.
class Headers {
public:
    // Throws JITKILN_ERROR_CONFLICT if a step saw anything else, and adds nothing then.
    void add(const std::vector<std::function<Reads()>>& steps) {
        Seen more;
        for (const std::function<Reads()>& list : steps) {
            const Reads reads = list();
            for (const FileRead& file : reads.files) {
                note(more, file.path, {true, file.content});
            }
            for (const std::string& path : reads.present) {
                note(more, path, {true, std::nullopt});
            }
            for (const std::string& path : reads.absent) {
                note(more, path, {false, std::nullopt});
            }
        }
        for (const auto& [path, file] : more) {
            note(seen_, path, file);
        }
    }

private:
    struct File {
        bool exists = false;
        std::optional<Digest> content;
    };
    using Seen = std::unordered_map<std::string, File>;

    static void check(const std::string& path, const File& before, const File& now) {
        if (before.exists == now.exists &&
            (!before.content || !now.content || before.content == now.content)) {
            return;
        }
        fail(JITKILN_ERROR_CONFLICT,
             "the header '{}' has {} since the family's first build, and old and new code must "
             "not be mixed; create a new family",
             path,
             before.exists == now.exists ? "changed"
             : now.exists                ? "appeared"
                                         : "gone");
    }

    void note(Seen& into, const std::string& path, const File& file) const {
        if (const auto before = seen_.find(path); before != seen_.end()) {
            check(path, before->second, file);
        }
        File& kept = into.emplace(path, file).first->second;
        check(path, kept, file);
        kept.content = kept.content ? kept.content : file.content;
    }

    Seen seen_;
};

} // namespace

struct FamilyProgram::State {
    using Key = std::pair<std::string, std::uint32_t>; // a member, and the device's capability

    explicit State(const Program& program) : recipe(program, *program.compiler->engine()) {
        for (const std::string& name : program.names) {
            members.emplace(comparable_name(name), "");
        }
    }

    Order order_for(const std::string& member, std::uint32_t capability) const {
        Order order{recipe.program.names, capability, max_shared_bytes, true};
        if (!member.empty()) {
            // An instance has none of the program's own, apart from variables that hold constants.
            const auto& declared = recipe.program.specs.declarations;
            std::erase_if(order.names, [&](const std::string& name) {
                return std::none_of(declared.begin(), declared.end(), [&](const auto& spec) {
                    return comparable_name(spec.symbol) == comparable_name(name);
                });
            });
            order.names.push_back(member);
        }
        return order;
    }

    // False if a build that ended earlier has fixed another JITKILN_MAX_SHARED_BYTES meanwhile.
    bool agrees(const Binary& binary) const {
        return std::all_of(binary.targets().begin(), binary.targets().end(), [&](const Target& t) {
            const auto fixed = max_shared_bytes.find(t.architecture);
            return t.max_shared_bytes == 0 || fixed == max_shared_bytes.end() ||
                   fixed->second == t.max_shared_bytes;
        });
    }

    void fix_max_shared_bytes(const Binary& binary) {
        for (const Target& target : binary.targets()) {
            // With no kernel, nothing was measured and nothing depends on the value.
            if (target.max_shared_bytes != 0 && !target.reflection.kernels.empty()) {
                max_shared_bytes.emplace(target.architecture, target.max_shared_bytes);
            }
        }
    }

    // Null if the member must be built again.
    BinaryPtr build_member(const Key& key, const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        const Order order = order_for(key.first, key.second);
        lock.unlock();
        Steps steps(recipe.program.compiler->engine(), step_context(recipe.program, stop));
        BinaryPtr binary = kiln::build(recipe, order, steps);
        lock.lock();
        if (!agrees(*binary)) {
            return nullptr;
        }
        headers.add(steps.reads());
        fix_max_shared_bytes(*binary);
        return binary;
    }

    const Recipe recipe;
    OncePerKey<Key, BinaryPtr> binaries;
    std::mutex mutex; // guards the rest, and is never held during a build
    std::unordered_map<std::string, std::string> members; // by comparable name
    std::map<Architecture, std::uint32_t> max_shared_bytes;
    Headers headers;
};

FamilyProgram::FamilyProgram(const Program& program) : state_(std::make_unique<State>(program)) {}

FamilyProgram::~FamilyProgram() = default;

const std::shared_ptr<Compiler>& FamilyProgram::compiler() const {
    return state_->recipe.program.compiler;
}

bool FamilyProgram::needs_device() const {
    return state_->recipe.needs_device();
}

std::string FamilyProgram::member_of(std::string_view name) {
    if (state_->recipe.sources.empty() || !contains(name, "<")) {
        return {};
    }
    // The first spelling stands for all, since the comparable form need not be valid C++.
    std::string comparable = comparable_name(name);
    const std::lock_guard lock(state_->mutex);
    return state_->members.emplace(std::move(comparable), name).first->second;
}

BinaryPtr FamilyProgram::build(const std::string& member, std::uint32_t capability,
                               const std::stop_token& stop) {
    State& state = *state_;
    const std::pair key(member, needs_device() ? capability : 0);
    return state.binaries.get(key, stop, [&](const std::stop_token& shared) {
        BinaryPtr binary;
        while (!binary) {
            binary = state.build_member(key, shared);
        }
        return binary;
    });
}

} // namespace kiln
