#include "types/device_arrays.hpp"

#include "types/mismatch.hpp"
#include "types/numbers.hpp"
#include "types/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace kiln {
namespace {

constexpr std::uint32_t highest_rank = 64;
// No memory is this large, and below it no sum or product of sizes overflows.
constexpr std::int64_t most_bytes = std::int64_t{1} << 56U;

bool is_empty(const jitkiln_value& array) {
    return std::find(array.shape, array.shape + array.rank, 0) != array.shape + array.rank;
}

// A dimension of one element can have any stride.
bool is_contiguous(const jitkiln_value& array, std::uint32_t rank, std::uint64_t item_size,
                   jitkiln_order order) {
    auto expected = static_cast<std::int64_t>(item_size);
    const std::uint64_t own_size = element_size(element_type(array.element));
    for (std::uint32_t i = 0; i < rank && !is_empty(array); ++i) {
        const std::uint32_t dimension = order == JITKILN_ORDER_COLUMN_MAJOR ? i : rank - 1 - i;
        if (array.shape[dimension] != 1 && stride_of(array, dimension, own_size) != expected) {
            return false;
        }
        expected *= array.shape[dimension];
    }
    return true;
}

std::string describe_shape(const jitkiln_value& array) {
    std::string text = "an array of shape " + describe_sizes(array.shape, array.rank);
    return array.strides == nullptr
               ? text
               : text + " with strides of " + describe_sizes(array.strides, array.rank) + " bytes";
}

void store_index(const jitkiln_value& array, const Type& type, std::int64_t index, char* to) {
    if (store_number(integer_quantity(index), type.view.index, to) != Fit::fits) {
        mismatch(describe_shape(array), type,
                 fmt::format("its indexes are {}, which cannot hold {}",
                             scalar_name(type.view.index), index));
    }
}

void store_extent(const jitkiln_value& array, const Type& type, std::size_t dimension,
                  std::int64_t extent, char* to) {
    const Dimension& place = type.view.dimensions[dimension];
    if (!place.fixed_extent) {
        store_index(array, type, extent, to + place.extent_offset);
    } else if (*place.fixed_extent != static_cast<std::uint64_t>(extent)) {
        mismatch(describe_shape(array), type,
                 fmt::format("its extent {} is fixed at {}", dimension, *place.fixed_extent));
    }
}

void pack_span(const jitkiln_value& array, const Type& type, std::uint64_t item_size, char* to) {
    if (!is_contiguous(array, array.rank, item_size, JITKILN_ORDER_ROW_MAJOR)) {
        mismatch(describe_shape(array), type,
                 "that is not contiguous in row-major order; pass a contiguous copy, or take an "
                 "mdspan with layout_stride");
    }
    auto bytes = static_cast<std::int64_t>(item_size);
    for (std::uint32_t i = 0; i < array.rank; ++i) {
        bytes *= array.shape[i];
    }
    const auto size = static_cast<std::int64_t>(type.element->size);
    if (bytes % size != 0) {
        mismatch(describe_shape(array), type,
                 fmt::format("{} bytes are no whole number of its {}-byte elements", bytes, size));
    }
    store_extent(array, type, 0, bytes / size, to);
}

// One more dimension may hold the parts of each element, as in floats of shape (n, 4) for float4.
void check_rank(const jitkiln_value& array, const Type& type, std::uint64_t item_size) {
    const std::size_t rank = type.view.dimensions.size();
    const std::uint64_t size = type.element->size;
    if (item_size == size && array.rank != rank) {
        mismatch(describe_shape(array), type,
                 fmt::format("it has {} dimension{}", rank, rank == 1 ? "" : "s"));
    }
    if (item_size != size &&
        (array.rank != rank + 1 || array.shape[rank] * item_size != size ||
         stride_of(array, array.rank - 1, item_size) != static_cast<std::int64_t>(item_size))) {
        mismatch(describe_shape(array), type,
                 fmt::format("that takes {} dimensions, of which the last is contiguous and has "
                             "the {} bytes of one element",
                             rank + 1, size));
    }
}

void pack_mdspan(const jitkiln_value& array, const Type& type, std::uint64_t item_size, char* to) {
    check_rank(array, type, item_size);
    const View& view = type.view;
    const auto rank = static_cast<std::uint32_t>(view.dimensions.size());
    const auto size = static_cast<std::int64_t>(type.element->size);
    if (view.order != JITKILN_ORDER_STRIDED &&
        !is_contiguous(array, rank, type.element->size, view.order)) {
        mismatch(describe_shape(array), type,
                 fmt::format("that is not contiguous in {}-major order; pass such a copy, or give "
                             "the mdspan layout_stride",
                             view.order == JITKILN_ORDER_ROW_MAJOR ? "row" : "column"));
    }
    std::int64_t reach = 1; // how many elements the indexes must be able to count
    for (std::uint32_t i = 0; i < rank; ++i) {
        store_extent(array, type, i, array.shape[i], to);
        std::int64_t stride = stride_of(array, i, item_size);
        if (array.shape[i] == 1 || is_empty(array)) {
            stride = stride > 0 && stride % size == 0 ? stride : size;
        } else if (stride % size != 0) {
            mismatch(describe_shape(array), type,
                     fmt::format("its strides count whole elements of {} bytes", size));
        } else {
            reach += (array.shape[i] - 1) * std::abs(stride / size);
        }
        if (view.order == JITKILN_ORDER_STRIDED) {
            store_index(array, type, stride / size, to + view.dimensions[i].stride_offset);
        }
    }
    WideInteger unused = 0;
    store_index(array, type, reach, reinterpret_cast<char*>(&unused));
}

void pack_view(const jitkiln_value& array, const Type& type, char* to) {
    if ((array.shape == nullptr && !type.view.dimensions.empty()) || type.element->size == 0) {
        mismatch("memory with no shape", type, "give an array");
    }
    check_dimensions(array);
    const std::uint64_t item_size = element_size(element_type(array.element));
    std::memset(to, 0, type.size);
    std::memcpy(to + type.view.data_offset, &array.address, sizeof array.address);
    (type.form == JITKILN_FORM_SPAN ? pack_span : pack_mdspan)(array, type, item_size, to);
}

} // namespace

void check_dimensions(const jitkiln_value& array) {
    if (array.rank > highest_rank || (array.rank != 0 && array.shape == nullptr)) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "an array of rank {} needs a shape, and the highest rank is {}", array.rank,
             highest_rank);
    }
    auto bytes = static_cast<std::int64_t>(element_size(element_type(array.element)));
    for (std::uint32_t i = 0; i < array.rank; ++i) {
        const std::int64_t extent = std::max<std::int64_t>(array.shape[i], 1);
        const std::int64_t most = most_bytes / extent;
        if (array.shape[i] < 0 || bytes > most ||
            (array.strides != nullptr && extent > 1 &&
             (array.strides[i] > most || array.strides[i] < -most))) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "no memory can be {}", describe_shape(array));
        }
        bytes *= extent;
    }
}

std::int64_t stride_of(const jitkiln_value& array, std::uint32_t dimension,
                       std::uint64_t item_size) {
    if (array.strides != nullptr) {
        return array.strides[dimension];
    }
    auto stride = static_cast<std::int64_t>(item_size);
    for (std::uint32_t i = dimension + 1; i < array.rank; ++i) {
        stride *= array.shape[i];
    }
    return stride;
}

std::string describe_sizes(const std::int64_t* sizes, std::uint32_t count) {
    return fmt::format("({})", fmt::join(sizes, sizes + count, ", "));
}

void pack_array(const jitkiln_value& array, const Type& type, char* to, SuitedTypes& suited) {
    const Type& element = *type.element;
    if (array.element != 0 && array.element != static_cast<jitkiln_type>(element.scalar)) {
        suited.check_once(type, array.element, SuitedTypes::Use::array,
                          [&] { compare_array(type, element_type(array.element)); });
    }
    // Only a type that has a name is known to lack a const.
    if ((array.flags & JITKILN_VALUE_READ_ONLY) != 0 && !type.element_is_const &&
        !type.name.empty()) {
        mismatch("a read-only array", type, "make it a pointer to const");
    }
    if (element.alignment != 0 && (array.address & (element.alignment - 1)) != 0) {
        mismatch(fmt::format("an array at {:#x}", array.address), type,
                 fmt::format("its elements must be aligned to {} bytes", element.alignment));
    }
    if (array.may_write != nullptr) {
        *array.may_write = type.element_is_const ? 0 : 1;
    }
    if (type.form != JITKILN_FORM_POINTER) {
        pack_view(array, type, to);
        return;
    }
    if (array.strides != nullptr) {
        check_dimensions(array);
        if (!is_contiguous(array, array.rank, element_size(element_type(array.element)),
                           JITKILN_ORDER_ROW_MAJOR)) {
            mismatch("not contiguous in row-major order", type,
                     "a pointer carries no strides, so pass a contiguous copy, or the array's "
                     "address if the kernel knows its layout");
        }
    }
    std::memcpy(to, &array.address, sizeof array.address);
}

} // namespace kiln
