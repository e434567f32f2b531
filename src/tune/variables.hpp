// A tuner's variables are those of its default configuration's module, its home. Every other
// configuration is a module with variables of its own, which are copied around each launch.
#pragma once

#include "runtime/kernel.hpp"

namespace kiln {

/// Bytes of a variable that both modules have, and that belong to no specialization constant.
struct SharedRange {
    std::uint64_t home_symbol = 0;
    std::uint64_t own_symbol = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    bool is_written_back = false;
    KILN_FIELDS(home_symbol, own_symbol, offset, size, is_written_back)
};

/// Of the variables that the other kernel uses.
/// Throws JITKILN_ERROR_CONFLICT unless the other kernel can take the place of the home's: it has
/// the same parameters and specialization constants, and its variables have the same sizes.
std::vector<SharedRange> ranges_to_share(const Target& home, const KernelInfo& home_kernel,
                                         const Target& own, const KernelInfo& own_kernel);

/// Copying a variable back would undo what a kernel on another stream wrote meanwhile. So this
/// throws JITKILN_ERROR_CONFLICT if another kernel of the home may write one that is copied back.
void refuse_other_writers(const Target& home, const KernelInfo& home_kernel,
                          const std::vector<SharedRange>& ranges);

/// Launches `code` with the specialization values of `home`. The arguments have been checked.
void launch_as(Kernel& code, const Kernel& home, const Place& place,
               const jitkiln_launch_config& config, const void* const* values,
               bool is_debugged = false);

/// Launches a tuner's kernels as if they all had the home's variables. Thread-safe.
class SharedVariables {
public:
    explicit SharedVariables(const Kernel& home);

    /// Whether the home has no variable that could change.
    bool is_empty() const { return is_empty_; }

    /// `ranges` is empty if `code` is the home itself.
    void launch(Kernel& code, const std::vector<SharedRange>& ranges, const Place& place,
                const jitkiln_launch_config& config, const void* const* values);

private:
    struct InContext {
        explicit InContext(const Context& context) : marks(context) {}

        StreamMarks marks;
        std::map<const Kernel*, std::uint64_t> copied_at; // the home's count of changes
    };

    void refuse_pointers_into(cu::Address start, std::uint64_t size,
                              const void* const* values) const;

    const Kernel& home_;
    bool is_empty_;
    bool has_writable_;
    std::mutex mutex_;
    std::map<std::uint64_t, InContext> contexts_;
};

} // namespace kiln
