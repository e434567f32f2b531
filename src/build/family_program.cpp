#include "build/family_program.hpp"

#include "base/once_per_key.hpp"
#include "base/text.hpp"
#include "build/build.hpp"
#include "build/seen_files.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
struct FamilyProgram::State {
    using Key = std::pair<std::string, std::uint32_t>; // a member, and the device's capability

    struct Instance {
        std::string member;
        std::string expression;
    };

    explicit State(const Program& program) : loaded(program, *program.compiler->engine()) {
        std::set<Spelling> declared;
        for (const SpecDeclaration& spec : program.specs.declarations) {
            declared.insert(comparable_name(spec.symbol));
        }
        for (const std::string& name : program.names) {
            const Spelling spelling = comparable_name(name);
            by_spelling.emplace(spelling, Instance{"", name});
            if (declared.contains(spelling)) {
                names_of_specs.push_back(name);
            }
        }
    }

    Instance find(std::string_view name) {
        if (loaded.sources.empty() || !contains(name, "<")) {
            return {"", std::string(name)};
        }
        const Spelling spelling = comparable_name(name);
        const std::lock_guard lock(mutex);
        const auto known = by_spelling.find(spelling);
        return known != by_spelling.end() ? known->second
                                          : Instance{std::string(name), std::string(name)};
    }

    // Only names that have been built are noted, so a wrong one spoils no other.
    void note_instances(const std::string& member, const Target& target) {
        for (const auto& [expression, lowered_name] : target.lowered_names) {
            if (member.empty() ? by_spelling.contains(comparable_name(expression))
                               : expression == member) {
                const Instance own{member, expression};
                const Instance& first = by_lowered_name.emplace(lowered_name, own).first->second;
                Instance& known =
                    by_spelling.emplace(comparable_name(expression), first).first->second;
                known = known.member == member ? first : known;
            }
        }
    }

    // Null if a build that ended meanwhile has fixed another JITKILN_MAX_SHARED_BYTES.
    BinaryPtr build_member(const Key& key, const std::stop_token& stop) {
        const auto& [member, capability] = key;
        std::unique_lock lock(mutex);
        std::vector<std::uint32_t>& fixed = max_shared_bytes[capability];
        BuildRequest request{member.empty() ? loaded.program.names : names_of_specs, capability,
                             fixed, true};
        lock.unlock();
        if (!member.empty()) {
            request.names.push_back(member);
        }
        Steps steps(loaded.program.compiler->engine(), step_context(loaded.program, stop),
                    &layouts);
        BinaryPtr binary = kiln::build(loaded, request, steps);

        lock.lock();
        const std::vector<Target>& targets = binary->targets();
        std::vector<std::uint32_t> now = fixed;
        now.resize(targets.size());
        for (std::size_t i = 0; i < targets.size(); ++i) {
            const std::uint32_t bytes = targets[i].max_shared_bytes;
            if (now[i] != 0 && bytes != 0 && bytes != now[i]) {
                return nullptr;
            }
            // With no kernel, nothing was measured and nothing depends on the value.
            now[i] = now[i] != 0 || targets[i].reflection.kernels.empty() ? now[i] : bytes;
        }
        std::vector<Reads> reads;
        std::ranges::transform(steps.reads(), std::back_inserter(reads),
                               [](const auto& list) { return list(); });
        if (const std::optional<std::string> difference = headers.add(reads)) {
            fail(JITKILN_ERROR_CONFLICT,
                 "{} since the family's first build, and old and new code must not be mixed; "
                 "create a new family",
                 *difference);
        }
        fixed = std::move(now);
        note_instances(member, targets.front());
        return binary;
    }

    const LoadedProgram loaded;
    std::vector<std::string> names_of_specs; // all that an instance has of the program's names
    std::atomic<jitkiln_front_end> layouts{JITKILN_FRONT_END_AUTO};
    OncePerKey<Key, BinaryPtr> binaries;
    std::mutex mutex; // guards the rest, and is never held during a build
    std::map<Spelling, Instance> by_spelling;
    std::map<std::string, Instance> by_lowered_name;
    std::map<std::uint32_t, std::vector<std::uint32_t>>
        max_shared_bytes; // by capability and target
    SeenFiles headers;
};

FamilyProgram::FamilyProgram(const Program& program) : state_(std::make_unique<State>(program)) {}

FamilyProgram::~FamilyProgram() = default;

const std::shared_ptr<Compiler>& FamilyProgram::compiler() const {
    return state_->loaded.program.compiler;
}

bool FamilyProgram::needs_device() const {
    return state_->loaded.needs_device();
}

std::string FamilyProgram::member_of(std::string_view name) {
    return state_->find(name).member;
}

std::string FamilyProgram::name_in_member(std::string_view name) {
    return state_->find(name).expression;
}

BinaryPtr FamilyProgram::build(const std::string& member, std::uint32_t capability,
                               const std::stop_token& stop) {
    State& state = *state_;
    const std::pair key(member, needs_device() ? capability : 0);
    return state.binaries.get(key, stop, [&](const std::stop_token& shared) {
        // Each target's value is fixed only once, so this ends.
        BinaryPtr binary;
        while (!binary) {
            binary = state.build_member(key, shared);
        }
        return binary;
    });
}

} // namespace kiln
