#pragma once

#include "binary/binary.hpp"
#include "runtime/deferred_unload.hpp"

namespace kiln {

/// One target of a binary, which it keeps alive.
struct TargetRef {
    BinaryPtr binary;
    std::size_t index = 0;

    const Target& operator*() const { return binary->targets()[index]; }
    const Target* operator->() const { return &**this; }
    bool operator==(const TargetRef&) const = default;
};

/// Finds in `to` the kernel or symbol that has that index in `from`. They are targets of one
/// program, whose lowered names can differ.
std::size_t same_kernel(const TargetRef& from, std::size_t index, const TargetRef& to);
std::size_t same_symbol(const TargetRef& from, std::size_t index, const TargetRef& to);

/// A target's image, handed to the driver. Each context loads it on first use, with variables of
/// its own, and that waits for the kernels that are running there.
class Library {
public:
    explicit Library(const Target& target);

    cu::Library handle() const;

    /// These three work in the current context.
    std::pair<cu::Kernel, cu::Function> kernel(const KernelInfo& info) const;
    cu::Address address(const std::string& lowered_name, jitkiln_space space) const;
    /// Nothing if the image has no such variable, as when folding left no use of it.
    std::optional<cu::Address> find_constant(const std::string& lowered_name) const;

private:
    struct Loaded;

    void check_load(cu::Result result, std::string_view what) const;

    Blob cubin_; // empty for PTX
    DeferredUnload owner_;
    Loaded* loaded_;
};

} // namespace kiln
