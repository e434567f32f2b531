// Machine code. NVIDIA publishes no specification, so tests compare what is read here with what
// ptxas and the driver report.
#pragma once

#include "image/elf.hpp"
#include "image/linkage.hpp"

namespace kiln {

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
    std::optional<std::string> initial_value(std::string_view lowered_name) const;

private:
    void check_section(const ElfSection& section) const;
    void check_symbol(const ElfSymbol& symbol) const;

    Elf elf_;
};

} // namespace kiln
