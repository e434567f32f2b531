// Values are checked and converted by the device's own types.
#include "rig.hpp"
#include "support/tools.hpp"

#include <complex>

using namespace test;

namespace {

const std::string typed_source = R"(
    #include <cuda/std/mdspan>
    #include <cuda/std/span>
    namespace s = cuda::std;
    enum class Edge : int { clamp, wrap };
    struct Grid { float dx; int n; };
    struct Params { Grid grid; Edge edge; const double* table; float* out; };
    struct Particle { float x, y, z, mass, charge; };
    struct Base { short id; };
    struct Odd : Base { union { int i; float f; }; unsigned low : 3; int high : 9; float w[2]; };
    JITKILN_SPEC(Grid, tile, {1, 2});
    __constant__ float weights[2][2];
    __device__ Grid cell;
    __global__ void step(Params p) { *p.out = tile.dx + weights[0][1] + cell.dx; }
    __global__ void move(Particle* p) { p->x = 1; }
    __global__ void odd(Odd o) {}
    __global__ void vectors(float4* v) { v[0] = v[1]; }
    struct Half { unsigned short storage; };
    struct Counts { unsigned short a, b; };
    __global__ void halves(Half* h) {}
    __global__ void counts(Counts* c) {}
    __global__ void row(s::span<const float> x) {}
    __global__ void strided(s::mdspan<float, s::dextents<int, 2>, s::layout_stride> m) {}
    __global__ void dense(s::mdspan<float, s::extents<int, s::dynamic_extent, 5>> m) {})";

struct Grid {
    float dx;
    int n;
    bool operator==(const Grid&) const = default;
};

struct Swapped {
    int n;
    float dx;
};

template <class Real, class Cell = Grid>
struct Params {
    Cell grid;
    int edge;
    const Real* table;
    float* out;
};

struct Odd {
    short id;
    union {
        int i;
        float f;
    };
    unsigned low : 3;
    int high : 9;
    float w[2];
};

template <class Last>
struct Flags {
    char tag;
    unsigned a : 3, b : 5, c : 8;
    short n;
    Last f;
};

using Values = std::vector<jitkiln_value>;
using Sizes = std::vector<std::int64_t>;
using Bytes = std::array<std::uint64_t, 4>;
constexpr std::uint64_t somewhere = 0x10000;

jitkiln_value value_of(jitkiln_value_kind kind, const void* data = nullptr, std::size_t count = 0) {
    jitkiln_value value{};
    value.struct_size = sizeof value;
    value.kind = kind;
    value.data = data;
    value.count = count;
    return value;
}

jitkiln_value whole(std::int64_t number) {
    jitkiln_value value = value_of(JITKILN_VALUE_INTEGER);
    value.integer = number;
    return value;
}

jitkiln_value real(double number) {
    jitkiln_value value = value_of(JITKILN_VALUE_REAL);
    value.real = number;
    return value;
}

jitkiln_value named(const char* name, jitkiln_value value) {
    value.name = name;
    return value;
}

jitkiln_value mapping(const Values& items) {
    return value_of(JITKILN_VALUE_MAPPING, items.data(), items.size());
}

jitkiln_value sequence(const Values& items) {
    return value_of(JITKILN_VALUE_SEQUENCE, items.data(), items.size());
}

jitkiln_value device_array(jitkiln_type element, const Sizes& shape = {},
                           const Sizes& strides = {}) {
    jitkiln_value value = value_of(JITKILN_VALUE_ARRAY);
    value.element = element;
    value.address = somewhere;
    value.rank = static_cast<std::uint32_t>(shape.size());
    value.shape = shape.empty() ? nullptr : shape.data();
    value.strides = strides.empty() ? nullptr : strides.data();
    return value;
}

jitkiln_type record(std::size_t size, const std::vector<jitkiln_field>& fields) {
    return jitkiln::detail::get<jitkiln_type>(jitkiln_record_define, "R", size, fields.data(),
                                              fields.size(), 0U);
}

jitkiln_field field(const char* name, std::size_t offset, jitkiln_type element,
                    std::size_t count = 1) {
    return {sizeof(jitkiln_field), name, offset, count, element};
}

template <class T>
T passed(const Kernel& kernel, const jitkiln_value& value) {
    const void* const address = &value;
    const jitkiln_type type = JITKILN_TYPE_VALUE;
    kernel.launch_packed({1, 1}, &address, &type, 1);
    return argument<T>(0);
}

struct Typed : Rig {
    Module module = program(typed_source).build().load();
    Kernel step = module.kernel("step");
};

} // namespace

TEST_CASE_METHOD(Typed, "a struct is given by member name, and an error names the path") {
    Values grid = {named("n", whole(7)), named("dx", real(0.5))};
    Values all = {named("grid", mapping(grid)), named("edge", value_of(JITKILN_VALUE_NAME, "wrap")),
                  named("table", device_array(JITKILN_SCALAR_FLOAT64)),
                  named("out", device_array(JITKILN_SCALAR_FLOAT32))};
    std::array<std::int32_t, 2> may_write = {-1, -1};
    all[2].may_write = may_write.data();
    all[3].may_write = &may_write[1];
    CHECK(passed<Bytes>(step, mapping(all)) == Bytes{0x73f000000, 1, somewhere, somewhere});
    CHECK(may_write == std::array{0, 1});

    const auto wrong = [&](jitkiln_value& part, const jitkiln_value& other) {
        const jitkiln_value right = std::exchange(part, other);
        std::string text = failure([&] { passed<Bytes>(step, mapping(all)); });
        part = right;
        return text;
    };
    CHECK_THAT(wrong(grid[0], named("n", real(0.5))),
               has("argument 1 (p.grid.n) is the float 0.5"));
    CHECK_THAT(wrong(grid[0], named("n", whole(1L << 31U))), has("it does not fit"));
    CHECK_THAT(wrong(grid[0], named("m", whole(1))), has("no such member"));
    CHECK_THAT(wrong(grid[0], grid[1]), has("'dx' twice"));
    CHECK_THAT(wrong(all[0], named("grid", value_of(JITKILN_VALUE_MAPPING, grid.data(), 1))),
               has("(p.grid.dx) is missing"));
    CHECK_THAT(wrong(all[1], named("edge", value_of(JITKILN_VALUE_NAME, "warp"))), has("'wrap'"));
    CHECK_THAT(wrong(all[2], named("table", all[3])), has("(p.table) is an array of float32"));
    jitkiln_value read_only = all[3];
    read_only.flags = JITKILN_VALUE_READ_ONLY;
    CHECK_THAT(wrong(all[3], read_only), has("read-only"));

    Bytes bytes{1, 2, 3, 4};
    const jitkiln_value nine = whole(9);
    must(jitkiln_kernel_pack_argument(step.raw(), 0, "grid.n", &nine, &bytes, sizeof bytes,
                                      nullptr));
    CHECK(bytes == Bytes{0x900000001, 2, 3, 4});
}

TEST_CASE_METHOD(Typed, "bases, unions, bit-fields and arrays take their values") {
    const Kernel odd = module.kernel("odd");
    const Values w = {whole(1), real(2.5)};
    Values all = {named("id", whole(-2)), named("f", real(4)), named("low", whole(7)),
                  named("high", whole(-256)), named("w", sequence(w))};
    const Odd got = passed<Odd>(odd, mapping(all));
    CHECK((got.id == -2 && got.f == 4 && got.low == 7 && got.high == -256 && got.w[1] == 2.5F));
    odd.launch({1, 1}, got);
    all[2].integer = 8;
    CHECK_FAILS(passed<Odd>(odd, mapping(all)), "3 bits");
    all[2] = named("i", whole(1));
    CHECK_FAILS(passed<Odd>(odd, mapping(all)), "one union");
}

TEST_CASE_METHOD(Typed, "a C++ aggregate and a pointee are compared by their members") {
    step.launch({1, 1}, Params<double>{{0.5F, 7}, 1, nullptr, nullptr});
    CHECK(argument<Params<double>>(0).grid == Grid{0.5F, 7});
    CHECK_FAILS(step.launch({1, 1}, Params<float>{}), "(p.table) is a pointer to float32");
    CHECK_FAILS(step.launch({1, 1}, Params<double, Swapped>{}), "(p.grid.dx) is given as int32");
    step.launch({1, 1}, jitkiln::AsBytes(Params<float>{}));
    struct Padded {
        float dx = 1;
        unsigned n;
        int edge, padding;
        jitkiln::Address table;
        void* out;
    };
    step.launch({1, 1}, Padded{});

    struct Four {
        float x, y, z, mass;
    };
    struct Five {
        Four four;
        float charge;
    };
    const Kernel move = module.kernel("move");
    move.launch({1, 1}, jitkiln::Buffer<Five>(1));
    CHECK_FAILS(move.launch({1, 1}, jitkiln::Buffer<Four>(1)), "its elements have 20 bytes");
    const Kernel vectors = module.kernel("vectors");
    vectors.launch({1, 1}, jitkiln::Buffer<float>(4));
    vectors.launch({1, 1}, jitkiln::Buffer<std::complex<float>>(2));
    CHECK_FAILS(vectors.launch({1, 1}, jitkiln::Buffer<double>(2)), "float64");
    CHECK_FAILS(vectors.launch({1, 1}, jitkiln::Buffer<std::complex<double>>(1)), "float64");
}

TEST_CASE_METHOD(Rig, "an aggregate's members must lie where the device's do") {
    const Module module = load(R"(
        struct Wave { double t; float scale; float2 phase; };
        struct Flags { char tag; unsigned a : 3, b : 5, c : 8; short n; float f; };
        struct Maybe { int value; bool is_set; float next; };
        __global__ void maybe(Maybe m) {}
        __global__ void wave(Wave w) {}
        __global__ void flags(Flags f) {})");
    struct Tight {
        double t;
        float scale;
        std::complex<float> phase;
    };
    struct Aligned {
        double t;
        float scale;
        alignas(8) std::complex<float> phase;
    };
    static_assert(sizeof(Tight) == sizeof(Aligned));
    module.kernel("wave").launch({1, 1}, Aligned{});
    CHECK_FAILS(module.kernel("wave").launch({1, 1}, Tight{}), "(w.phase[1]) is missing");

    struct Maybe {
        std::optional<int> value;
        float next;
    };
    module.kernel("maybe").launch({1, 1}, Maybe{});

    module.kernel("flags").launch({1, 1}, Flags<float>{});
    CHECK_FAILS(module.kernel("flags").launch({1, 1}, Flags<int>{}), "(f.f) is given as int32");
}

TEST_CASE_METHOD(Rig, "a tuple goes by index, whichever way its library lays it out") {
    const bool is_nvcc = GENERATE(false, true);
    if (is_nvcc && !find_tool(compiler().toolkit_info().root, "nvcc")) {
        skip("this toolkit has no nvcc");
        return;
    }
    const Module module =
        program(R"(
        #include <tuple>
        struct None {};
        using Pair = std::tuple<int, None, int>;
        struct Holder { Pair pair; };
        __global__ void value(Pair t) {}
        __global__ void member(Holder h) {}
        __global__ void pointee(Pair* t) {})")
            .set_front_end(is_nvcc ? JITKILN_FRONT_END_NVCC : JITKILN_FRONT_END_NVRTC)
            .build()
            .load();
    struct None {};
    using Pair = std::tuple<int, None, int>;
    struct Holder {
        Pair pair;
    };
    const Values items = {whole(1), whole(2)};
    if (is_nvcc) {
        CHECK(std::get<0>(passed<Pair>(module.kernel("value"), sequence(items))) == 1);
        module.kernel("value").launch({1, 1}, Pair());
        module.kernel("member").launch({1, 1}, Holder());
        module.kernel("pointee").launch({1, 1}, static_cast<Pair*>(nullptr));
    } else {
        CHECK(passed<std::array<int, 2>>(module.kernel("value"), sequence(items))[0] == 1);
        CHECK_FAILS(module.kernel("value").launch({1, 1}, Pair()), "(t.0) is at offset 4");
        CHECK_FAILS(module.kernel("member").launch({1, 1}, Holder()), "(h.pair.0) is at offset 4");
        CHECK_FAILS(module.kernel("pointee").launch({1, 1}, static_cast<Pair*>(nullptr)),
                    ".0 is at offset 4");
    }
}

TEST_CASE_METHOD(Typed, "an array of records suits a pointer unless it cannot be right") {
    const Kernel move = module.kernel("move");
    const auto pass = [&](const std::vector<jitkiln_field>& fields) {
        return passed<std::uint64_t>(move, device_array(record(20, fields)));
    };
    constexpr jitkiln_type f32 = JITKILN_SCALAR_FLOAT32;
    CHECK(pass({field("place", 0, f32, 3), field("other", 12, f32, 2)}) == somewhere);
    CHECK_FAILS(pass({field("place", 0, f32, 4)}), "Particle.charge is missing");
    CHECK_FAILS(pass({field("x", 0, f32), field("y", 4, f32), field("z", 8, f32),
                      field("charge", 12, f32), field("mass", 16, f32)}),
                "Particle.mass is at offset 16");
    const Kernel vectors = module.kernel("vectors");
    jitkiln_value bytes = device_array(JITKILN_SCALAR_UINT8);
    CHECK(passed<std::uint64_t>(vectors, bytes) == somewhere);
    bytes.address += 4;
    CHECK_FAILS(passed<std::uint64_t>(vectors, bytes), "aligned to 16");
}

TEST_CASE_METHOD(Typed, "a library's own half takes halves, but other integers do not") {
    const Kernel halves = module.kernel("halves");
    CHECK(passed<std::uint64_t>(halves, device_array(JITKILN_SCALAR_FLOAT16)) == somewhere);
    CHECK_FAILS(
        passed<std::uint64_t>(module.kernel("counts"), device_array(JITKILN_SCALAR_FLOAT16)),
        "float16");
}

TEST_CASE_METHOD(Typed, "a span and an mdspan take an array's shape and strides") {
    constexpr jitkiln_type f32 = JITKILN_SCALAR_FLOAT32;
    using Two = std::array<std::uint64_t, 2>;
    using Ints = std::array<std::int32_t, 6>;
    const Kernel row = module.kernel("row");
    const Kernel strided = module.kernel("strided");
    const Kernel dense = module.kernel("dense");
    CHECK(passed<Two>(row, device_array(f32, {3, 4})) == Two{somewhere, 12});
    CHECK_FAILS(passed<Two>(row, device_array(f32, {3}, {8})), "not contiguous");
    CHECK(passed<Ints>(strided, device_array(f32, {3, 5}, {4, 28})) ==
          Ints{0x10000, 0, 3, 5, 1, 7});
    CHECK_FAILS(passed<Ints>(strided, device_array(f32, {3})), "2 dimensions");
    CHECK_FAILS(passed<Ints>(strided, device_array(f32, {3, 5}, {4, 30})), "whole elements");
    CHECK_FAILS(passed<Ints>(strided, device_array(f32, {65536, 65536})), "cannot hold");
    CHECK(passed<Two>(dense, device_array(f32, {3, 5})) == Two{somewhere, 3});
    CHECK_FAILS(passed<Two>(dense, device_array(f32, {3, 4})), "fixed at 5");
    CHECK_FAILS(passed<Two>(dense, device_array(f32, {3, 5}, {4, 12})), "layout_stride");
}

TEST_CASE_METHOD(Typed, "symbols and constants have types") {
    const jitkiln::Symbol weights = module.symbol("weights");
    const Values numbers = {whole(1), whole(2), real(3.5), whole(4)};
    const jitkiln_value list = sequence(numbers);
    must(jitkiln_symbol_write_value(weights.raw(), nullptr, &list, nullptr));
    must(jitkiln_symbol_write_value(weights.raw(), "[1][1]", numbers.data(), nullptr));
    CHECK(weights.read_vector<float>() == std::vector{1.0F, 2.0F, 3.5F, 1.0F});
    CHECK_FAILS(weights.write(Table{}), "'weights[0][0]' is given as int32");
    CHECK_FAILS(weights.read<Table>(), "int32");
    CHECK_FAILS(module.symbol("cell").write(Swapped{}), "'cell.dx'");
    CHECK_FAILS(Family(program(typed_source)).write_constant("weights", Table{}), "int32");

    step.set_spec("tile", Grid{2, 3});
    CHECK(step.spec<Grid>("tile") == Grid{2, 3});
    CHECK_FAILS(step.set_spec("tile", Swapped{}), "'tile.dx'");
    const Values members = {named("dx", whole(4)), named("n", whole(5))};
    const jitkiln_value tile = mapping(members);
    const char* const name = "tile";
    const void* const address = &tile;
    const jitkiln_type type = JITKILN_TYPE_VALUE;
    must(jitkiln_kernel_set_specs(step.raw(), &name, &address, &type, 1, nullptr));
    CHECK(step.spec<Grid>("tile") == Grid{4, 5});
    const jitkiln::Program with_default = program(typed_source);
    must(jitkiln_program_set_specs(with_default.raw(), &name, &address, &type, 1, nullptr));
    CHECK(with_default.build().load().kernel("step").spec<Grid>("tile") == Grid{4, 5});
    CHECK_FAILS(program(typed_source).set_spec("tile", Swapped{}).build(), "'tile.dx'");
}

TEST_CASE_METHOD(Rig, "a checked write can be larger than 16 MiB") {
    using Big = std::array<float, (4U << 20U) + 1>;
    const jitkiln::Symbol big = load("__device__ float big[(4 << 20) + 1];").symbol("big");
    const auto values = std::make_unique<Big>();
    values->back() = 3;
    big.write(*values);
    CHECK(big.read_vector<float>().back() == 3);
}

TEST_CASE_METHOD(Rig, "a tensor map lists the last dimension first, and its rules are checked") {
    const jitkiln::Buffer<float> buffer(std::size_t{64} * 32);
    const jitkiln::TensorMap map(buffer, {64, 32}, {8, 16}, 64);
    standin_tensor_map made{};
    std::copy_n(static_cast<const char*>(map.data()), sizeof made, reinterpret_cast<char*>(&made));
    CHECK(made.address == buffer.address().value);
    CHECK((made.extents[0] == 32 && made.extents[1] == 64 && made.strides[1] == 128));
    CHECK((made.box[0] == 16 && made.box[1] == 8 && made.data_type == 7 && made.swizzle == 2));
    CHECK_FAILS(jitkiln::TensorMap(buffer, {64, 30}, {8, 16}), "strides of 120 bytes");
    CHECK_FAILS(jitkiln::TensorMap(buffer, {64, 32}, {8, 3}), "12 bytes");
    CHECK_FAILS(jitkiln::TensorMap(buffer, {64, 32}, {257, 4}), "1 to 256");
    CHECK_FAILS(jitkiln::TensorMap(buffer, {64, 32}, {8, 16}, 32), "swizzle of 32");
    CHECK_FAILS(jitkiln::TensorMap(buffer, {65, 32}, {8, 16}), "fit in its buffer");
}
