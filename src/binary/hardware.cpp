#include "binary/hardware.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <array>

namespace kiln {
namespace {

// From the table of compute capabilities in the CUDA C++ Programming Guide. The toolkit has the
// same figures in cuda_occupancy.h and cuda/__device/arch_traits.h.
constexpr std::array<Hardware, 22> known = {{
    {50, 64, 64, 32},       {52, 96, 64, 32},       {53, 64, 64, 32},       {60, 64, 64, 32},
    {61, 96, 64, 32},       {62, 64, 64, 32},       {70, 96, 64, 32},       {72, 96, 64, 32},
    {75, 64, 32, 16},       {80, 164, 64, 32},      {86, 100, 48, 16},      {87, 164, 48, 16},
    {88, 100, 48, 16},      {89, 100, 48, 24},      {90, 228, 64, 32, 64},  {100, 228, 64, 32, 64},
    {101, 228, 48, 24, 24}, {103, 228, 64, 32, 32}, {107, 228, 32, 16, 16}, {110, 228, 48, 24, 24},
    {120, 100, 48, 24, 24}, {121, 100, 48, 24, 24},
}};

} // namespace

const Hardware* find_hardware(std::uint32_t capability) {
    const auto* found = std::ranges::find(known, capability, &Hardware::capability);
    return found != known.end() ? found : nullptr;
}

const Hardware& hardware(std::uint32_t capability) {
    const Hardware* found = find_hardware(capability);
    if (found == nullptr) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "this version of jitkiln does not know the limits of sm_{}, such as its shared memory",
             capability);
    }
    return *found;
}

} // namespace kiln
