// The rules of jitkiln_type, as jitkiln.h states them.
#include "support/core.hpp"

#include "types/names.hpp"
#include "types/values.hpp"

using namespace kiln;

namespace {

bool parameter_takes(const char* type, jitkiln_type given) {
    return accepts(describe_type(type), size_of(given), given);
}

} // namespace

TEST_CASE("a pointer must point to the declared number, sign and all") {
    constexpr jitkiln_type to_int = JITKILN_TYPE_POINTER_TO(JITKILN_SCALAR_INT32);
    for (const char* type : {"int*", "int const*", "void*", "int4*", "Node*"}) {
        CHECK(parameter_takes(type, to_int));
    }
    for (const char* type : {"float*", "unsigned int*", "long*", "long", "int2"}) {
        CHECK_FALSE(parameter_takes(type, to_int));
    }
    CHECK(parameter_takes("float*", JITKILN_TYPE_POINTER));
    CHECK(parameter_takes("char*", JITKILN_TYPE_POINTER_TO(JITKILN_SCALAR_UINT8)));
    CHECK_FALSE(parameter_takes("__half*", JITKILN_TYPE_POINTER_TO(JITKILN_SCALAR_BFLOAT16)));
}

TEST_CASE("a number must be of the declared kind, but may differ in sign") {
    CHECK(parameter_takes("int", JITKILN_TYPE(JITKILN_KIND_INTEGER, 4, JITKILN_SCALAR_UINT32)));
    CHECK(parameter_takes("__half", JITKILN_TYPE_FLOAT16));
    CHECK(parameter_takes("__nv_bfloat16", JITKILN_TYPE_BFLOAT16));
    CHECK_FALSE(parameter_takes("__half", JITKILN_TYPE_BFLOAT16));
    CHECK_FALSE(parameter_takes("__nv_bfloat16", JITKILN_TYPE_FLOAT16));
    CHECK_FALSE(parameter_takes("double", JITKILN_TYPE_STRUCT(8)));
    CHECK(parameter_takes("double", JITKILN_TYPE_BYTES(8)));
}

TEST_CASE("an array must have the declared elements") {
    const ValueType floats{"", JITKILN_KIND_STRUCT, JITKILN_SCALAR_NONE, JITKILN_SCALAR_FLOAT32};
    CHECK(accepts(floats, 8, JITKILN_TYPE(JITKILN_KIND_STRUCT, 8, JITKILN_SCALAR_FLOAT32)));
    CHECK(accepts(floats, 8, JITKILN_TYPE_STRUCT(8)));
    CHECK_FALSE(accepts(floats, 8, JITKILN_TYPE(JITKILN_KIND_STRUCT, 8, JITKILN_SCALAR_INT32)));
    CHECK_FALSE(accepts(floats, 8, JITKILN_TYPE_STRUCT(12)));
}

TEST_CASE("a type whose parts disagree is no type") {
    for (const jitkiln_type type :
         {JITKILN_TYPE(JITKILN_KIND_POINTER, 4, 0), JITKILN_TYPE(5, 4, 0), JITKILN_TYPE_BYTES(0),
          JITKILN_TYPE_POINTER_TO(31), JITKILN_TYPE(JITKILN_KIND_FLOAT, 4, JITKILN_SCALAR_INT32),
          JITKILN_TYPE(JITKILN_KIND_FLOAT, 4, JITKILN_SCALAR_FLOAT64),
          JITKILN_TYPE(JITKILN_KIND_STRUCT, 6, JITKILN_SCALAR_INT32)}) {
        CHECK_FALSE(accepts({}, size_of(type), type));
        CHECK_THAT(describe_value(type), test::has("no jitkiln_type"));
    }
}
