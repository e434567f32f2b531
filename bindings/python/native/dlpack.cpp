#include "dlpack.hpp"

#include <span>

namespace binding {
namespace {

// The layouts of DLTensor and of DLManagedTensorVersioned in DLPack 1. The older DLManagedTensor
// starts with its DLTensor.
struct Tensor {
    void* data;
    std::int32_t device_type;
    std::int32_t device_id;
    std::int32_t dimensions;
    std::uint8_t code;
    std::uint8_t bits;
    std::uint16_t lanes;
    const std::int64_t* shape;
    const std::int64_t* strides;
    std::uint64_t byte_offset;
};

struct VersionedTensor {
    std::uint32_t major;
    std::uint32_t minor;
    void* context;
    void (*deleter)(VersionedTensor*);
    std::uint64_t flags;
    Tensor tensor;
};

nb::object list_of(const std::int64_t* numbers, std::size_t count) {
    nb::list result;
    for (const std::int64_t number : std::span(numbers, count)) {
        result.append(number);
    }
    return result;
}

nb::tuple describe(const Tensor& tensor, std::uint64_t flags) {
    const nb::object strides =
        tensor.strides != nullptr ? list_of(tensor.strides, tensor.dimensions) : nb::none();
    return nb::make_tuple(reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset,
                          nb::make_tuple(tensor.code, tensor.bits, tensor.lanes),
                          list_of(tensor.shape, tensor.dimensions), strides, flags);
}

template <class T>
const T* content(nb::handle capsule, const char* name) {
    return PyCapsule_IsValid(capsule.ptr(), name) != 0
               ? static_cast<const T*>(PyCapsule_GetPointer(capsule.ptr(), name))
               : nullptr;
}

} // namespace

nb::tuple read_dlpack(nb::handle capsule) {
    if (const auto* versioned = content<VersionedTensor>(capsule, "dltensor_versioned")) {
        if (versioned->major != 1) {
            raise(PyExc_BufferError, "the array has DLPack version " +
                                         std::to_string(versioned->major) + ", and not version 1");
        }
        return describe(versioned->tensor, versioned->flags);
    }
    if (const auto* tensor = content<Tensor>(capsule, "dltensor")) {
        return describe(*tensor, 0);
    }
    raise(PyExc_BufferError, "__dlpack__ returned " + repr_of(capsule) + ", not an unused capsule");
}

} // namespace binding
