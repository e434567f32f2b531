// Machine code. NVIDIA publishes no specification, so tests compare what is read here with what
// ptxas and the driver report.
#pragma once

#include "image/elf.hpp"
#include "image/linkage.hpp"

#include <unordered_map>

namespace kiln {

struct CubinVariable {
    std::uint64_t size = 0;
    std::string_view bytes; // a part of the file; empty if the variable starts with zeros
    bool holds_address = false;
};

/// Construction checks all that the driver and the linker follow: they trust a cubin's offsets.
class Cubin {
public:
    explicit Cubin(Bytes file);

    Architecture architecture() const;
    /// The CUDA that made it, as 1000 * major + 10 * minor; 0 if it does not tell.
    std::uint32_t cuda_version() const;
    bool is_linked() const { return elf_.header().e_type == ET_EXEC; }

    /// With lowered names only, in no order, and with the compiler's own variables.
    Reflection reflect() const;
    Linkage linkage() const;
    /// By lowered name.
    std::unordered_map<std::string_view, CubinVariable> variables() const;

private:
    Elf elf_;
};

} // namespace kiln
