#pragma once

#include "binary/binary.hpp"
#include "build/program.hpp"

namespace kiln {

/// The side of a family that needs no GPU: a program with its files read once, and the binaries
/// made from it. All agree on their headers and, for each target, on JITKILN_MAX_SHARED_BYTES.
/// Thread-safe; different members build in parallel.
class FamilyProgram {
public:
    explicit FamilyProgram(const Program& program);
    ~FamilyProgram();

    const std::shared_ptr<Compiler>& compiler() const;

    /// Which member holds `name`: "" for the program's own binary, else a name expression. Builds
    /// nothing. The answer can change once, when the build of that member shows that the compiler
    /// takes the name for an instance that another member has already.
    std::string member_of(std::string_view name);

    /// What the binary of member_of(name) calls it.
    std::string name_in_member(std::string_view name);

    /// Whether members need a device to tell their target.
    bool needs_device() const;

    /// Builds the member, or remembers it. Its targets are those that the program names, else the
    /// one for a device of that compute capability. Failures are not remembered.
    BinaryPtr build(const std::string& member, std::uint32_t capability,
                    const std::stop_token& stop);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace kiln
