// Which targets a build has, and what the build of each starts from.
#pragma once

#include "build/loaded_program.hpp"
#include "build/steps.hpp"

namespace kiln {

/// What differs between the builds of one loaded program, as between the members of a family.
struct BuildRequest {
    std::vector<std::string> names;
    std::uint32_t capability = 0; // of the device, if the program needs one
    /// For each target, the JITKILN_MAX_SHARED_BYTES that an earlier build has fixed, or 0.
    std::vector<std::uint32_t> max_shared_bytes;
    /// Whether it is worth another link to learn which kernels use which variables.
    bool needs_uses = false;
};

/// The build of one target.
struct TargetTask {
    const LoadedProgram& loaded;
    const BuildRequest& request;
    Steps& steps;
    Architecture architecture;
    std::uint32_t capability = 0;           // whose limits apply: the device's, if that is newer
    const Target* complete = nullptr;       // the piece of a lone input that serves as it is
    std::uint32_t earlier_shared_bytes = 0; // from the request
    std::size_t threads = 1;
    std::vector<const Target*> bundle_targets{}; // the one that suits, of each bundle to link
    Target inputs{}; // the images of all that is not a source, and what is known about them

    const Program& program() const { return loaded.program; }
    bool is_lone_source() const { return loaded.sources.size() == 1 && inputs.images.empty(); }
    jitkiln_format code_format() const {
        return architecture.is_virtual ? JITKILN_FORMAT_PTX : JITKILN_FORMAT_CUBIN;
    }
};

/// That of the calling thread's device, or 0 if the program names its targets.
std::uint32_t device_capability(const LoadedProgram& loaded);

/// Throws JITKILN_ERROR_BAD_IMAGE if a bundle among the inputs has no code for one of them.
std::vector<TargetTask> choose_targets(const LoadedProgram& loaded, const BuildRequest& request,
                                       Steps& steps);

/// Adds to a target that is not linked yet what a CompileResult or another Target tells.
template <class Part>
void add_part(Target& target, const Part& part) {
    for (const auto& [expression, lowered] : part.lowered_names) {
        const std::string& known = target.lowered_names.emplace(expression, lowered).first->second;
        if (known != lowered) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the name '{}' is ambiguous: it is {} in one source and {} in another; rename "
                 "one, or look them up by those lowered names",
                 expression, known, lowered);
        }
    }
    static_assert(JITKILN_FRONT_END_AUTO < JITKILN_FRONT_END_NVRTC &&
                  JITKILN_FRONT_END_NVRTC < JITKILN_FRONT_END_NVCC);
    if (part.front_end > target.front_end) {
        target.front_end = part.front_end;
        target.front_end_reason = part.front_end_reason;
    }
    target.signatures.insert(part.signatures.begin(), part.signatures.end());
    target.const_variables.insert(part.const_variables.begin(), part.const_variables.end());
}

} // namespace kiln
