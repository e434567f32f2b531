#include "runtime/arguments.hpp"

#include "types/values.hpp"

namespace kiln {

void detail::fail_argument_count(const LoadedKernel& loaded, std::size_t count) {
    const std::size_t wanted = loaded.passed_types.size();
    fail(JITKILN_ERROR_INVALID_ARGUMENT, "kernel '{}' takes {} argument{}, but was given {}",
         loaded.info.name, wanted, wanted == 1 ? "" : "s", count);
}

void detail::check_new_argument(LoadedKernel& loaded, const Arguments& arguments,
                                std::size_t index) {
    const Param& param = loaded.info.params[index];
    if (arguments.values[index] == nullptr) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, loaded,
               "the address of argument {} is NULL; for a null pointer, pass the address of one",
               index + 1);
    }
    if (!accepts(param.type, param.size, arguments.types[index])) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, loaded, "argument {} is {}, but the parameter is {}",
               index + 1, describe_value(arguments.types[index]),
               describe_type(param.type, param.size));
    }
    loaded.passed_types[index].store(arguments.types[index], std::memory_order_relaxed);
}

// A caller who names a stream has chosen the device, and may have enabled peer access.
void detail::check_other_context(const LoadedKernel& loaded, const Place& place,
                                 std::uint64_t stamp, std::size_t index) {
    const Device& device = check_stamp(
        stamp, fmt::format("kernel '{}': the memory of argument {}", loaded.info.name, index + 1));
    if (is_default_stream(place.stream) && &device != loaded.context.device) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, loaded,
               "argument {} is on device {}, but with no stream the launch would run on device {}; "
               "give it a stream, or set the thread's device",
               index + 1, device.ordinal, loaded.context.device->ordinal);
    }
}

} // namespace kiln
