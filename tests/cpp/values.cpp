// What jitkiln.hpp hands to the C API for a launch.
#include "support/catch.hpp"

#include <jitkiln/jitkiln.hpp>

#include <cstring>

namespace {

enum class Small : std::uint8_t { one = 1 };

struct Triple {
    float x, y, z;
};

struct Tensor {
    std::vector<int> shape;
    std::uint64_t storage;
};

template <class T>
T value_at(const void* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

std::vector<std::uint32_t> three(const std::uint32_t* first) {
    return {first, first + 3};
}

} // namespace

template <>
struct jitkiln::Argument<Tensor> {
    static Address convert(const Tensor& tensor) { return Address(tensor.storage); }
};

using jitkiln::Launch;
using jitkiln::type_of;

TEST_CASE("a value's kind and size come from its C++ type") {
    CHECK(type_of<const float*> == JITKILN_TYPE_POINTER_TO(JITKILN_SCALAR_FLOAT32));
    CHECK(type_of<unsigned long*> == JITKILN_TYPE_POINTER_TO(JITKILN_SCALAR_UINT64));
    CHECK(type_of<Small*> == JITKILN_TYPE_POINTER_TO(JITKILN_SCALAR_UINT8));
    CHECK(type_of<void*> == JITKILN_TYPE_POINTER);
    CHECK(type_of<Triple*> == JITKILN_TYPE_POINTER);
    CHECK(type_of<std::nullptr_t> == JITKILN_TYPE_POINTER);
    CHECK(type_of<jitkiln::Address> == JITKILN_TYPE_POINTER);
    CHECK(type_of<const jitkiln::Buffer<short>> == JITKILN_TYPE_POINTER_TO(JITKILN_SCALAR_INT16));
    CHECK(type_of<Tensor> == JITKILN_TYPE_POINTER);
    CHECK(type_of<bool> == JITKILN_TYPE_INT8);
    CHECK(type_of<Small> == JITKILN_TYPE_INT8);
    CHECK(type_of<unsigned short> == JITKILN_TYPE_INT16);
    CHECK(type_of<const int> == JITKILN_TYPE_INT32);
    CHECK(type_of<std::size_t> == JITKILN_TYPE_INT64);
    CHECK(type_of<float> == JITKILN_TYPE_FLOAT32);
    CHECK(type_of<double> == JITKILN_TYPE_FLOAT64);
    CHECK(type_of<Triple> == JITKILN_TYPE_STRUCT(12));
    CHECK(type_of<int[2][3]> == JITKILN_TYPE(JITKILN_KIND_STRUCT, 24, JITKILN_SCALAR_INT32));
    CHECK(type_of<std::array<double, 2>> ==
          JITKILN_TYPE(JITKILN_KIND_STRUCT, 16, JITKILN_SCALAR_FLOAT64));
    CHECK(type_of<jitkiln::AsBytes<short>> == JITKILN_TYPE_BYTES(2));
#ifdef __FLT16_MAX__
    CHECK(type_of<_Float16> == JITKILN_TYPE(JITKILN_KIND_FLOAT, 2, JITKILN_SCALAR_NONE));
#endif
}

TEST_CASE("a launch reads as CUDA's triple chevrons") {
    const struct { unsigned x, y, z; } block{8, 4, 2};
    CUstream_st* const stream = reinterpret_cast<CUstream_st*>(0x2);
    const jitkiln_launch_config config = Launch({std::size_t{5}, 6}, block, 100, stream).raw();
    CHECK(config.struct_size == sizeof config);
    CHECK(three(config.grid) == std::vector<std::uint32_t>{5, 6, 1});
    CHECK(three(config.block) == std::vector<std::uint32_t>{8, 4, 2});
    CHECK(three(config.cluster) == std::vector<std::uint32_t>{0, 0, 0});
    CHECK(config.shared_bytes == 100);
    CHECK(config.stream == stream);
    CHECK(config.flags == 0);
}

TEST_CASE("the last way of giving shared memory counts, and other flags stay") {
    Launch launch =
        Launch::over(std::uint64_t{1} << 40U).cooperative().shared_bytes(8).all_shared();
    const std::uint32_t others = JITKILN_LAUNCH_OVER_ELEMENTS | JITKILN_LAUNCH_COOPERATIVE;
    CHECK(launch.raw().elements == 1099511627776);
    CHECK(launch.raw().shared_bytes == 0);
    CHECK(launch.raw().flags == (others | JITKILN_LAUNCH_ALL_SHARED));
    CHECK(launch.program_shared().raw().flags == (others | JITKILN_LAUNCH_PROGRAM_SHARED));
    CHECK(launch.shared_bytes(8).raw().flags == others);
}

TEST_CASE("a size that would wrap, or that the C API would read as 1, is refused") {
    const std::uint64_t wraps_to_one = (std::uint64_t{1} << 32U) + 1;
    CHECK_THROWS_WITH(Launch(wraps_to_one, 1), test::has("32 bits"));
    CHECK_THROWS_WITH(Launch(1, {1, -1}), test::has("negative"));
    CHECK_THROWS_WITH(Launch({4, 0}, 1), test::has("y or z of 0"));
    CHECK_THROWS_WITH(Launch(1, 1, wraps_to_one), test::has("shared memory"));
    CHECK_THROWS_WITH(Launch::over(-1), test::has("negative"));
    CHECK_THROWS_WITH(jitkiln::Buffer<double>(SIZE_MAX / 8 + 2), test::has("larger than any"));
    CHECK(Launch(UINT32_MAX, 1).raw().grid[0] == UINT32_MAX);
}

TEST_CASE("a buffer refuses a range outside it") {
    jitkiln::Buffer<int> empty;
    int value = 0;
    CHECK_THROWS_WITH(empty.write({1, 2}), "a buffer of 0 elements cannot be filled from 2");
    CHECK_THROWS_WITH(empty.read(SIZE_MAX, &value, 1), test::has("do not fit"));
}

TEST_CASE("specialization values are copies, and setting a name again replaces its value") {
    auto first = std::make_unique<jitkiln::Specs>();
    first->set(std::string("a"), 1).set("tensor", Tensor{{}, 0xabc}).set("a", 2.5);
    for (int i = 0; i < 100; ++i) {
        first->set("n" + std::to_string(i), i);
    }
    const jitkiln::Specs copy = *first;
    first->set("a", 0.0);
    first.reset();

    REQUIRE(copy.size() == 102);
    CHECK(std::string(copy.names()[0]) == "a");
    CHECK(copy.types()[0] == JITKILN_TYPE_FLOAT64);
    CHECK(value_at<double>(copy.values()[0]) == 2.5);
    CHECK(value_at<std::uint64_t>(copy.values()[1]) == 0xabc);
    CHECK(value_at<int>(copy.values()[101]) == 99);
}
