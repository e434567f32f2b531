#include "image/reflection.hpp"

#include <fmt/core.h>

#include <unordered_set>

namespace kiln {

std::optional<std::string> excess_static_shared(const Reflection& reflection) {
    for (const KernelInfo& kernel : reflection.kernels) {
        if (kernel.static_shared_bytes > portable_shared_bytes) {
            return fmt::format("kernel '{}' uses too much shared data ({} bytes, of {})",
                               kernel.name, kernel.static_shared_bytes, portable_shared_bytes);
        }
    }
    return std::nullopt;
}

void take_uses(Reflection& cubin, const Reflection& ptx) {
    std::unordered_set<std::string_view> known;
    for (const SymbolInfo& symbol : ptx.symbols) {
        known.insert(symbol.lowered_name);
    }
    cubin.uses = ptx.uses;
    for (const SymbolInfo& symbol : cubin.symbols) {
        if (!known.contains(symbol.lowered_name)) { // as when it is declared inside a function
            cubin.uses.push_back({"", symbol.lowered_name, true});
        }
    }
}

} // namespace kiln
