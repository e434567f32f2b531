// What an image tells about its kernels and variables.
#pragma once

#include "base/architecture.hpp"
#include "base/blob.hpp"
#include "types/value_type.hpp"

#include <jitkiln/jitkiln.h>

#include <array>
#include <optional>
#include <vector>

namespace kiln {

struct Param {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    ValueType type;
    KILN_FIELDS(offset, size, type)
};

struct KernelInfo {
    std::string name; // the C++ name without a parameter list
    std::string lowered_name;
    std::vector<Param> params;
    bool has_resources = false; // PTX does not tell the next four
    std::uint32_t registers = 0;
    std::uint32_t static_shared_bytes = 0; // as the driver reports it
    std::uint32_t local_bytes = 0;
    std::uint32_t stack_bytes = 0;
    std::uint32_t barriers = 0; // with the functions called; for PTX, 1 if there are any
    std::uint32_t max_threads = 0;
    std::array<std::uint32_t, 3> cluster{};
    std::array<std::uint32_t, 3> required_block{};
    bool grid_counts_clusters = false; // as with __block_size__
    KILN_FIELDS(name, lowered_name, params, has_resources, registers, static_shared_bytes,
                local_bytes, stack_bytes, barriers, max_threads, cluster, required_block,
                grid_counts_clusters)
};

struct SymbolInfo {
    std::string name;
    std::string lowered_name;
    std::uint64_t size = 0;
    jitkiln_space space = JITKILN_SPACE_GLOBAL;
    bool is_const = false; // the compiler's answer, which no image holds
    KILN_FIELDS(name, lowered_name, size, space, is_const)
};

/// That a function, or the initializer of a variable, names a variable or a function.
struct Use {
    std::string user; // a lowered name, like the next; "" if it may be any code
    std::string used;
    bool may_write = true;
    KILN_FIELDS(user, used, may_write)
};

/// Holds nothing that a compiler made for itself, such as string literals. Sorted by name.
struct Reflection {
    std::vector<KernelInfo> kernels;
    std::vector<SymbolInfo> symbols;
    /// Whether kernels may write to memory of the module: any __device__ or __managed__ variable
    /// that is not known to be read-only, function-local statics too. Only PTX can show that one
    /// is.
    bool has_writable_state = false;
    /// Which code reaches which of the symbols; empty if there are none. A cubin often tells only
    /// that some code may.
    std::vector<Use> uses;
    KILN_FIELDS(kernels, symbols, has_writable_state, uses)
};

/// Replaces the uses of a cubin with the exact ones of the PTX of the same code.
void take_uses(Reflection& cubin, const Reflection& ptx);

/// Tells of the first kernel whose static shared memory would need an opt-in.
std::optional<std::string> excess_static_shared(const Reflection& reflection);

/// Device code in any format.
struct Image {
    std::string name; // for messages
    jitkiln_format format = JITKILN_FORMAT_CUBIN;
    Blob bytes;
    KILN_FIELDS(name, format, bytes)
};

} // namespace kiln
