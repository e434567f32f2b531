#include "build/family_program.hpp"

#include "base/text.hpp"
#include "build/build.hpp"

#include <algorithm>

namespace kiln {

FamilyProgram::FamilyProgram(const Program& program)
    : loaded_(program, *program.compiler->engine()) {
    std::set<Spelling> declared;
    for (const SpecDeclaration& spec : program.specs.declarations) {
        declared.insert(comparable_name(spec.symbol));
    }
    for (const std::string& name : program.names) {
        const Spelling spelling = comparable_name(name);
        by_spelling_.emplace(spelling, Instance{"", name});
        if (declared.contains(spelling)) {
            names_of_specs_.push_back(name);
        }
    }
}

FamilyProgram::Instance FamilyProgram::find(std::string_view name) {
    if (loaded_.sources.empty() || !contains(name, "<")) {
        return {"", std::string(name)};
    }
    const Spelling spelling = comparable_name(name);
    const std::lock_guard lock(mutex_);
    const auto known = by_spelling_.find(spelling);
    return known != by_spelling_.end() ? known->second
                                       : Instance{std::string(name), std::string(name)};
}

// Only names that have been built are noted, so a wrong one spoils no other.
void FamilyProgram::note_instances(const std::string& member, const Target& target) {
    for (const auto& [expression, lowered_name] : target.lowered_names) {
        if (member.empty() ? by_spelling_.contains(comparable_name(expression))
                           : expression == member) {
            const Instance own{member, expression};
            const Instance& first = by_lowered_name_.emplace(lowered_name, own).first->second;
            Instance& known =
                by_spelling_.emplace(comparable_name(expression), first).first->second;
            known = known.member == member ? first : known;
        }
    }
}

// Null if a build that ended meanwhile has fixed another JITKILN_MAX_SHARED_BYTES.
BinaryPtr FamilyProgram::build_member(const Key& key, const std::stop_token& stop) {
    const auto& [member, capability] = key;
    std::unique_lock lock(mutex_);
    std::vector<std::uint32_t>& fixed = max_shared_bytes_[capability];
    BuildRequest request{member.empty() ? loaded_.program.names : names_of_specs_, capability,
                         fixed, true};
    lock.unlock();
    if (!member.empty()) {
        request.names.push_back(member);
    }
    Steps steps(loaded_.program.compiler->engine(), step_context(loaded_.program, stop), &layouts_);
    BinaryPtr binary = kiln::build(loaded_, request, steps);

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
    if (const std::optional<std::string> difference = headers_.add(reads)) {
        fail(JITKILN_ERROR_CONFLICT,
             "{} since the family's first build, and old and new code must not be mixed; "
             "create a new family",
             *difference);
    }
    fixed = std::move(now);
    note_instances(member, targets.front());
    return binary;
}

BinaryPtr FamilyProgram::build(const std::string& member, std::uint32_t capability,
                               const std::stop_token& stop) {
    const Key key(member, needs_device() ? capability : 0);
    return binaries_.get(key, stop, [&](const std::stop_token& shared) {
        // Each target's value is fixed only once, so this ends.
        BinaryPtr binary;
        while (!binary) {
            binary = build_member(key, shared);
        }
        return binary;
    });
}

} // namespace kiln
