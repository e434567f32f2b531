#include "driver/standin/state.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <span>

namespace standin {
namespace {

Memory* memory_at(cu::Address address, std::size_t size) {
    auto found = state().memory.upper_bound(address);
    if (found == state().memory.begin()) {
        return nullptr;
    }
    --found;
    const std::size_t offset = address - found->first;
    const std::size_t room = found->second.bytes.size();
    return offset < room && size <= room - offset ? &found->second : nullptr;
}

cu::Address start_of(const Memory& memory) {
    return reinterpret_cast<cu::Address>(memory.bytes.data());
}

/// Another process gets a copy of shared memory, through a file that has no name.
struct SharedFile {
    pid_t process;
    int descriptor;
    std::size_t size;
};

char* access(cu::Address address, std::size_t size, const Stream& stream, bool writes) {
    Memory* memory = memory_at(address, size);
    require(memory != nullptr, cu::invalid_value);
    note_access(*memory, stream, writes);
    if (stream.is_legacy && stream.context == memory->context &&
        !memory->launches.comes_before(stream.clock)) {
        complain("a race: a launch may still be using the memory");
    }
    return bytes_at(address, size);
}

/// The range is checked now, and again at each replay.
void submit_write(Handle handle, cu::Address to, std::size_t size,
                  const std::function<const void*(const Stream&)>& source) {
    require(memory_at(to, size) != nullptr, cu::invalid_value);
    submit(handle, [=](Stream& stream, bool) {
        const void* from = source(stream);
        std::memmove(access(to, size, stream, true), from, size);
    });
}

cu::Address allocate(std::size_t size) {
    usable_context(current_handle());
    refuse_while_capturing();
    require(size > 0, cu::invalid_value);
    require(size <= device_memory_bytes, cu::out_of_memory);
    Memory memory;
    memory.context = current_handle();
    if (state().reuses_handles) {
        memory.bytes.swap(state().spare_bytes);
    }
    memory.bytes.assign(size, '\xcd');
    return add_memory(std::move(memory));
}

void deallocate(cu::Address address) {
    usable_context(current_handle());
    refuse_while_capturing();
    const auto found = state().memory.find(address);
    require(found != state().memory.end() && !found->second.library, cu::invalid_value);
    state().memory.erase(found);
}

/// Writes the value `width` times at the start of each row.
template <class Word>
void submit_fill(Handle handle, cu::Address to, Word value, std::size_t width,
                 std::size_t pitch = 0, std::size_t rows = 1) {
    if (to % sizeof value != 0 || pitch % sizeof value != 0 || width == 0 || rows == 0) {
        misuse(cu::invalid_value, "the fill is empty or not aligned");
    }
    const std::size_t size = (rows - 1) * pitch + width * sizeof value;
    require(memory_at(to, size) != nullptr, cu::invalid_value);
    submit(handle, [=](Stream& stream, bool) {
        char* const start = access(to, size, stream, true);
        for (std::size_t i = 0; i < rows * width; ++i) {
            std::memcpy(start + i / width * pitch + i % width * sizeof value, &value, sizeof value);
        }
    });
}

} // namespace

cu::Address add_memory(Memory memory) {
    memory.id = ++state().last_id;
    memory.bytes.reserve(1); // an empty variable needs an address too
    const auto address = reinterpret_cast<cu::Address>(memory.bytes.data());
    state().memory.emplace(address, std::move(memory));
    return address;
}

char* bytes_at(cu::Address address, std::size_t size) {
    Memory* const memory = memory_at(address, size);
    return memory != nullptr ? memory->bytes.data() + (address - start_of(*memory)) : nullptr;
}

void note_access(Memory& memory, const Stream& stream, bool writes) {
    if (memory.constant.empty()) {
        return;
    }
    if (!memory.writers.comes_before(stream.clock)) {
        complain("a race: another stream may still be writing '" + memory.constant + "'");
    }
    if (writes && !memory.readers.comes_before(stream.clock)) {
        complain("a race: another stream may still be reading '" + memory.constant + "'");
    }
    (writes ? memory.writers : memory.readers).add(stream.now());
}

void note_argument(std::string_view bytes, const Stream& stream) {
    cu::Address address = 0;
    if (bytes.size() == sizeof address && stream.is_blocking) {
        std::memcpy(&address, bytes.data(), sizeof address);
        if (Memory* memory = memory_at(address, 1); memory && memory->context == stream.context) {
            memory->launches.add(stream.now());
        }
    }
}

extern "C" {

int cuMemAlloc_v2(cu::Address* address, std::size_t size) {
    return call(__func__, [&] { *address = allocate(size); });
}

int cuMemFree_v2(cu::Address address) {
    return call(
        __func__, [&] { deallocate(address); }, OnFailure::work_anyway);
}

int cuMemHostAlloc(void** data, std::size_t size, unsigned /*flags*/) {
    return call(__func__, [&] {
        Memory& memory = state().memory.at(allocate(size));
        memory.is_pinned = true;
        *data = memory.bytes.data();
    });
}

int cuMemFreeHost(void* data) {
    const auto release = [&] { deallocate(reinterpret_cast<cu::Address>(data)); };
    return call(__func__, release, OnFailure::work_anyway);
}

int cuMemsetD8Async(cu::Address to, unsigned char value, std::size_t count, cu::Stream handle) {
    return call(__func__, [&] { submit_fill(handle, to, value, count); });
}

int cuMemsetD16Async(cu::Address to, unsigned short value, std::size_t count, cu::Stream handle) {
    return call(__func__, [&] { submit_fill(handle, to, value, count); });
}

int cuMemsetD32Async(cu::Address to, unsigned value, std::size_t count, cu::Stream handle) {
    return call(__func__, [&] { submit_fill(handle, to, value, count); });
}

int cuMemsetD2D8Async(cu::Address to, std::size_t pitch, unsigned char value, std::size_t width,
                      std::size_t rows, cu::Stream handle) {
    return call(__func__, [&] { submit_fill(handle, to, value, width, pitch, rows); });
}

int cuMemsetD2D32Async(cu::Address to, std::size_t pitch, unsigned value, std::size_t width,
                       std::size_t rows, cu::Stream handle) {
    return call(__func__, [&] { submit_fill(handle, to, value, width, pitch, rows); });
}

int cuPointerGetAttribute(void* value, int which, cu::Address address) {
    return call(__func__, [&] {
        const Memory* memory = memory_at(address, 1);
        require(memory != nullptr, cu::invalid_value);
        if (which == cu::pointer_buffer_id) {
            *static_cast<unsigned long long*>(value) = memory->id;
        } else if (which == cu::pointer_range_start) {
            *static_cast<cu::Address*>(value) = start_of(*memory);
        } else if (which == cu::pointer_is_managed) {
            *static_cast<int*>(value) = memory->context == nullptr ? 1 : 0;
        } else if (which == cu::pointer_memory_type) {
            *static_cast<int*>(value) = cu::memory_on_host + (memory->is_pinned ? 0 : 1);
        } else if (which == cu::pointer_device) {
            *static_cast<int*>(value) = usable_context(memory->context).device;
        } else if (which == cu::pointer_on_device) {
            require(memory->context == current_handle(), cu::invalid_value);
            *static_cast<cu::Address*>(value) = address;
        } else {
            require(which == cu::pointer_context, cu::invalid_value);
            *static_cast<Handle*>(value) = memory->context;
        }
    });
}

int cuMemGetAddressRange_v2(cu::Address* start, std::size_t* size, cu::Address address) {
    return call(__func__, [&] {
        usable_context(current_handle());
        const Memory* memory = memory_at(address, 1);
        require(memory != nullptr, cu::not_found);
        *start = start_of(*memory);
        *size = memory->bytes.size();
    });
}

int cuIpcGetMemHandle(cu::SharedMemory* handle, cu::Address address) {
    return call(__func__, [&] {
        const DeviceBytes& bytes = state().memory.at(address).bytes;
        static const int descriptor = memfd_create("shared", MFD_CLOEXEC);
        require(pwrite(descriptor, bytes.data(), bytes.size(), 0) >= 0, cu::out_of_memory);
        const SharedFile file{getpid(), descriptor, bytes.size()};
        std::memcpy(handle->bytes.data(), &file, sizeof file);
    });
}

int cuIpcOpenMemHandle_v2(cu::Address* address, cu::SharedMemory handle, unsigned /*flags*/) {
    return call(__func__, [&] {
        SharedFile file{};
        std::memcpy(&file, handle.bytes.data(), sizeof file);
        std::ifstream source("/proc/" + std::to_string(file.process) + "/fd/" +
                             std::to_string(file.descriptor));
        require(source.good() && file.process != getpid(), invalid_handle);
        *address = allocate(file.size);
        source.read(bytes_at(*address, file.size), static_cast<std::streamsize>(file.size));
    });
}

int cuIpcCloseMemHandle(cu::Address address) {
    return call(
        __func__, [&] { deallocate(address); }, OnFailure::work_anyway);
}

int cuTensorMapEncodeTiled(void* map, int data_type, std::uint32_t rank, void* address,
                           const std::uint64_t* extents, const std::uint64_t* strides,
                           const std::uint32_t* box, const std::uint32_t* steps, int interleave,
                           int swizzle, int promotion, int fill) {
    return call(__func__, [&] {
        usable_context(current_handle());
        require(reinterpret_cast<std::uintptr_t>(map) % 64 == 0 && rank >= 1 && rank <= 5 &&
                    interleave == cu::tensor_not_interleaved,
                cu::invalid_value);
        standin_tensor_map made{};
        made.address = reinterpret_cast<std::uintptr_t>(address);
        for (std::uint32_t i = 0; i < rank; ++i) {
            made.extents[i] = extents[i];
            made.strides[i] = i == 0 ? 0 : strides[i - 1];
            made.box[i] = static_cast<std::uint16_t>(box[i]);
            made.steps[i] = static_cast<std::uint8_t>(steps[i]);
            require(made.strides[i] % 16 == 0, cu::invalid_value);
        }
        made.rank = static_cast<std::uint8_t>(rank);
        made.data_type = static_cast<std::uint8_t>(data_type);
        made.swizzle = static_cast<std::uint8_t>(swizzle);
        made.promotion = static_cast<std::uint8_t>(promotion);
        made.fill = static_cast<std::uint8_t>(fill);
        static_assert(sizeof made == 128);
        std::memcpy(map, &made, sizeof made);
    });
}

int cuMemcpyHtoDAsync_v2(cu::Address to, const void* from, std::size_t size, cu::Stream handle) {
    return call(__func__,
                [&] { submit_write(handle, to, size, [from](const Stream&) { return from; }); });
}

int cuMemcpyDtoDAsync_v2(cu::Address to, cu::Address from, std::size_t size, cu::Stream handle) {
    return call(__func__, [&] {
        require(memory_at(from, size) != nullptr, cu::invalid_value);
        submit_write(handle, to, size,
                     [=](const Stream& stream) { return access(from, size, stream, false); });
    });
}

int cuMemcpyDtoHAsync_v2(void* to, cu::Address from, std::size_t size, cu::Stream handle) {
    return call(__func__, [&] {
        if (state().reaches_pageable_memory && memory_at(from, 1) == nullptr) {
            std::memmove(to, reinterpret_cast<const void*>(from), size); // NOLINT(*-int-to-ptr)
            return;
        }
        require(memory_at(from, size) != nullptr, cu::invalid_value);
        submit(handle, [=](Stream& stream, bool) {
            std::memmove(to, access(from, size, stream, false), size);
        });
    });
}

int cuStreamBatchMemOp_v2(cu::Stream handle, unsigned count, cu::WordWrite* words, unsigned flags) {
    return call(__func__, [&] {
        require(count > 0 && count < 256 && flags == 0, cu::invalid_value);
        for (const cu::WordWrite& word : std::span(words, count)) {
            if (word.operation != cu::write_value_32 || word.address % 4 != 0) {
                misuse(cu::invalid_value, "the operation is no aligned write of 32 bits");
            }
            submit_write(handle, word.address, 4, [word](const Stream&) { return &word.value; });
        }
    });
}

} // extern "C"
} // namespace standin
