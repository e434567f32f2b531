// Device arrays. Those of PyTorch and CuPy are read by their attributes, because either protocol
// costs a microsecond or more for each array.
#pragma once

#include "call.hpp"

#include <array>
#include <optional>

namespace binding {

inline constexpr std::int32_t any_device = -1;

/// A library that has arrays, and a current stream for each thread and device.
enum class Framework : std::uint8_t { torch, cupy };
inline constexpr std::array frameworks = {Framework::torch, Framework::cupy};

/// The base of jitkiln.Buffer.
struct Allocation {
    std::uint64_t address = 0;
    std::uint64_t stamp = 0;
    std::int32_t device = any_device;
    jitkiln_scalar element = JITKILN_SCALAR_NONE;
    /// The last stream that Buffer._note_writer was told of, until the writes have been waited for.
    std::optional<std::uintptr_t> last_writer = std::nullopt;
};

struct Array {
    std::uint64_t address = 0;
    std::int32_t device = any_device;
    std::optional<jitkiln_scalar> element; // untyped memory has none
    nb::object element_name;               // anything that str() names it by, if it has no scalar
    bool is_contiguous = true;
    bool is_read_only = false;
    nb::object read_only_advice; // text, if there is another way out than a const
    std::optional<Framework> framework;
    const Allocation* buffer = nullptr;
};

/// Reads a Buffer, a PyTorch tensor or a CuPy array. `label` names the argument in an error.
std::optional<Array> read_known_array(nb::handle value, const std::string& label);

bool is_tensor(nb::handle value);

/// Tells autograd that a tensor has been written, so that it does not use values that it saved.
void bump_version(nb::handle tensor);

bool is_imported(Framework framework);

/// The function that takes a device and gives the framework's current stream, or null.
nb::handle current_stream_getter(Framework framework);

std::int32_t device_count();

/// The framework's current stream, if it has been imported and can use a GPU. This imports nothing.
/// The framework's failure to tell is an error only if it `owns_arrays` of the launch.
std::optional<std::uintptr_t> current_stream_of(Framework framework, std::int32_t device,
                                                bool owns_arrays);

} // namespace binding
