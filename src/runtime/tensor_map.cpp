#include "runtime/tensor_map.hpp"

#include "runtime/context.hpp"
#include "types/device_arrays.hpp"
#include "types/records.hpp"

#include <algorithm>
#include <cstring>

namespace kiln {
namespace {

constexpr std::uint32_t most_dimensions = 5;
constexpr std::int64_t granule = 16; // of the address, the strides and a row of the box

template <class... Args>
void require_rule(bool holds, fmt::format_string<Args...> format, Args&&... args) {
    if (!holds) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "cannot make a tensor map: {}",
             fmt::format(format, std::forward<Args>(args)...));
    }
}

// A copy moves other elements as the unsigned integers of their size. -1 if there are none.
int data_type_of(jitkiln_type element) {
    switch (kind_of(element) == JITKILN_KIND_POINTER ? JITKILN_SCALAR_NONE : scalar_of(element)) {
    case JITKILN_SCALAR_INT32:
        return cu::tensor_int32;
    case JITKILN_SCALAR_INT64:
        return cu::tensor_int64;
    case JITKILN_SCALAR_FLOAT16:
        return cu::tensor_float16;
    case JITKILN_SCALAR_BFLOAT16:
        return cu::tensor_bfloat16;
    case JITKILN_SCALAR_FLOAT32:
        return cu::tensor_float32;
    case JITKILN_SCALAR_FLOAT64:
        return cu::tensor_float64;
    default:
        const std::uint64_t size = element_size(element);
        return size == 1   ? cu::tensor_uint8
               : size == 2 ? cu::tensor_uint16
               : size == 4 ? cu::tensor_uint32
               : size == 8 ? cu::tensor_uint64
                           : -1;
    }
}

// The driver numbers its choices from 0, for none, and each of the three others doubles the last.
int choice_of(std::uint32_t bytes, std::uint32_t least, const char* name) {
    const std::array<std::uint32_t, 4> choices = {0, least, 2 * least, 4 * least};
    const auto* const found = std::find(choices.begin(), choices.end(), bytes);
    require_rule(found != choices.end(), "its {} is {} bytes, and can be 0, {}, {} or {}", name,
                 bytes, choices[1], choices[2], choices[3]);
    return static_cast<int>(found - choices.begin());
}

/// In the driver's order, which starts with the contiguous dimension.
struct TensorDimensions {
    std::array<std::uint64_t, most_dimensions> extents{};
    std::array<std::uint64_t, most_dimensions> strides{};
    std::array<std::uint32_t, most_dimensions> box{};
    std::array<std::uint32_t, most_dimensions> steps{};
};

TensorDimensions dimensions_of(const jitkiln_value& array, const jitkiln_tensor_map_config& config,
                               std::int64_t size) {
    TensorDimensions all;
    std::int64_t inner_bytes = size;
    for (std::uint32_t i = 0; i < array.rank; ++i) {
        const std::uint32_t from = array.rank - 1 - i;
        const std::int64_t extent = array.shape[from];
        std::int64_t stride = stride_of(array, from, size);
        if (extent == 1) { // its stride is never used, but must follow the rules
            stride = i == 0 ? size : (inner_bytes + granule - 1) / granule * granule;
        }
        const std::uint32_t step = config.steps != nullptr ? config.steps[from] : 1;
        require_rule(extent >= 1 && extent <= std::int64_t{1} << 32U,
                     "dimension {} of the shape has {} elements, and can have 1 to 2^32", from,
                     extent);
        require_rule(i != 0 || stride == size,
                     "the last dimension must be contiguous, but has strides of {} bytes between "
                     "elements of {}",
                     stride, size);
        require_rule(i == 0 || (stride >= 0 && stride % granule == 0 && stride >> 40U == 0),
                     "dimension {} has strides of {} bytes, which must be a multiple of 16 from 0 "
                     "to 2^40; pad the rows",
                     from, stride);
        require_rule(config.box[from] >= 1 && config.box[from] <= 256,
                     "dimension {} of the box has {} elements, and can have 1 to 256", from,
                     config.box[from]);
        require_rule(step >= 1 && step <= (i == 0 ? 1 : 8),
                     "dimension {} has a step of {}; it can be 1 to 8, and only 1 in the last",
                     from, step);
        all.extents[i] = extent;
        all.strides[i] = stride;
        all.box[i] = config.box[from];
        all.steps[i] = step;
        inner_bytes = stride * extent;
    }
    return all;
}

} // namespace

void encode_tensor_map(const jitkiln_value& array, const jitkiln_tensor_map_config& config,
                       void* map) {
    require_rule(array.kind == JITKILN_VALUE_ARRAY && array.shape != nullptr,
                 "it takes a device array with a shape");
    require_rule(array.rank >= 1 && array.rank <= most_dimensions,
                 "the array's shape has {} dimensions, and can have 1 to {}", array.rank,
                 most_dimensions);
    require_rule(config.box != nullptr, "the box is NULL");
    require_rule((config.flags & ~JITKILN_TENSOR_MAP_FILL_NAN) == 0 && config.reserved == 0,
                 "the flags {:#x} are unknown", config.flags);
    check_dimensions(array);
    const jitkiln_type element = element_type(array.element);
    const auto size = static_cast<std::int64_t>(element_size(element));
    const int data_type = data_type_of(element);
    require_rule(data_type >= 0, "its elements can have 1, 2, 4 or 8 bytes, and not {}", size);
    const bool fills_nan = (config.flags & JITKILN_TENSOR_MAP_FILL_NAN) != 0;
    require_rule(!fills_nan ||
                     (kind_of(element) == JITKILN_KIND_FLOAT && data_type >= cu::tensor_float16),
                 "it cannot fill {} with NaN", describe_element(element));
    require_rule(array.address != 0 && array.address % granule == 0,
                 "the array is at {:#x}, and must be aligned to 16 bytes", array.address);
    const TensorDimensions all = dimensions_of(array, config, size);
    const int swizzle = choice_of(config.swizzle_bytes, 32, "swizzle");
    const int promotion = choice_of(config.l2_promotion_bytes, 64, "L2 promotion");
    const std::int64_t row = all.box[0] * size;
    require_rule(row % granule == 0,
                 "the last dimension of the box has {} bytes, and must have a multiple of 16", row);
    require_rule(swizzle == 0 || row <= config.swizzle_bytes,
                 "the last dimension of the box has {} bytes, which is more than the swizzle of {}",
                 row, config.swizzle_bytes);

    const Context context = context_of_address(array.address);
    if (context.device->capability < 90) {
        fail(JITKILN_ERROR_UNSUPPORTED, "a tensor map needs sm_90 or later, and {} is {}",
             context.device->name, context.device->architecture);
    }
    const ContextScope scope(context);
    alignas(JITKILN_TENSOR_MAP_BYTES) std::array<char, JITKILN_TENSOR_MAP_BYTES> made{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void* const address = reinterpret_cast<void*>(array.address);
    check(driver().tensor_map_encode(made.data(), data_type, array.rank, address,
                                     all.extents.data(), &all.strides[1], all.box.data(),
                                     all.steps.data(), cu::tensor_not_interleaved, swizzle,
                                     promotion, fills_nan ? cu::tensor_fill_nan : 0),
          "make a tensor map");
    std::memcpy(map, made.data(), made.size());
    if (array.may_write != nullptr) {
        *array.may_write = 1;
    }
}

} // namespace kiln
