#include "runtime/arguments.hpp"

#include "base/sized_struct.hpp"

namespace kiln {

void detail::fail_argument_count(const LoadedKernel& loaded, std::size_t count) {
    const std::size_t wanted = loaded.passed_types.size();
    fail(JITKILN_ERROR_INVALID_ARGUMENT, "kernel '{}' takes {} argument{}, but was given {}",
         loaded.info.name, wanted, wanted == 1 ? "" : "s", count);
}

const void** ArgumentRoom::take_words(std::size_t count) {
    if (count <= words_.size()) {
        return words_.data();
    }
    more_words_ = std::make_unique<const void*[]>(count); // NOLINT(*-avoid-c-arrays)
    return more_words_.get();
}

const void* const* detail::check_new_arguments(LoadedKernel& loaded, const Arguments& arguments,
                                               ArgumentRoom& room) {
    std::size_t described_bytes = 0;
    for (std::size_t i = 0; i < arguments.count; ++i) {
        const jitkiln_type type = arguments.types[i];
        if (arguments.values[i] == nullptr) {
            refuse(
                JITKILN_ERROR_INVALID_ARGUMENT, loaded,
                "the address of argument {} is NULL; for a null pointer, pass the address of one",
                i + 1);
        }
        if (type == JITKILN_TYPE_VALUE) {
            described_bytes += loaded.info.params[i].size;
        } else if (type != loaded.passed_types[i].load(std::memory_order_relaxed)) {
            loaded.parameters.check(i, type);
            loaded.passed_types[i].store(type, std::memory_order_relaxed);
        }
    }
    if (described_bytes == 0) {
        return arguments.values;
    }
    // The addresses come first, and then the bytes.
    const void** const values =
        room.take_words(arguments.count + described_bytes / sizeof(void*) + 1);
    char* next = reinterpret_cast<char*>(values + arguments.count);
    for (std::size_t i = 0; i < arguments.count; ++i) {
        values[i] = arguments.values[i];
        if (arguments.types[i] == JITKILN_TYPE_VALUE) {
            with_struct(
                static_cast<const jitkiln_value*>(values[i]), "values[i]",
                [&](const jitkiln_value& value) { loaded.parameters.pack(i, {}, value, next); });
            values[i] = next;
            next += loaded.info.params[i].size;
        }
    }
    return values;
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
