#include "support/core.hpp"

#include "types/numbers.hpp"

#include <cmath>

using namespace kiln;

namespace {

constexpr std::int64_t no_fit = -1;

std::int64_t stored(const Quantity& number, jitkiln_scalar scalar) {
    std::int64_t bits = 0;
    return store_number(number, scalar, &bits) == Fit::fits ? bits : no_fit;
}

} // namespace

TEST_CASE("each fp8 format has its own range") {
    CHECK(stored(real_quantity(1), JITKILN_SCALAR_FLOAT8_E4M3) == 0x38);
    CHECK(stored(real_quantity(464), JITKILN_SCALAR_FLOAT8_E4M3) == 0x7e);
    CHECK(stored(real_quantity(465), JITKILN_SCALAR_FLOAT8_E4M3) == no_fit);
    CHECK(stored(real_quantity(HUGE_VAL), JITKILN_SCALAR_FLOAT8_E4M3) == no_fit);
    CHECK(stored(real_quantity(-1), JITKILN_SCALAR_FLOAT8_E5M2) == 0xbc);
    CHECK(stored(real_quantity(57344), JITKILN_SCALAR_FLOAT8_E5M2) == 0x7b);
    CHECK(stored(real_quantity(HUGE_VAL), JITKILN_SCALAR_FLOAT8_E5M2) == 0x7c);
    CHECK(stored(real_quantity(0.25), JITKILN_SCALAR_FLOAT8_E8M0) == 125);
    CHECK(stored(real_quantity(0), JITKILN_SCALAR_FLOAT8_E8M0) == no_fit);
}

TEST_CASE("every small float reads back as the number that gives its bits") {
    for (const jitkiln_scalar scalar :
         {JITKILN_SCALAR_FLOAT16, JITKILN_SCALAR_BFLOAT16, JITKILN_SCALAR_FLOAT8_E4M3,
          JITKILN_SCALAR_FLOAT8_E5M2, JITKILN_SCALAR_FLOAT8_E8M0}) {
        int wrong = 0;
        for (std::int64_t bits = 0; bits < (is_float8(scalar) ? 0x100 : 0x10000); ++bits) {
            const Quantity number = load_number(scalar, &bits);
            wrong += !std::isnan(number.real) && stored(number, scalar) != bits ? 1 : 0;
        }
        CHECK(wrong == 0);
    }
}

TEST_CASE("an integer of any length is rounded once") {
    // Through a double this would become a tie, and round down.
    const std::int64_t above_tie = (std::int64_t{1} << 60U) + (std::int64_t{1} << 36U) + 1;
    CHECK(stored(integer_quantity(above_tie), JITKILN_SCALAR_FLOAT32) == 0x5d800001);
    const Quantity huge = integer_quantity(std::string(25, '\0') + "\xff", true);
    double value = 0;
    CHECK(store_number(huge, JITKILN_SCALAR_FLOAT64, &value) == Fit::fits);
    CHECK(value == -0x1p200);
    CHECK(stored(huge, JITKILN_SCALAR_FLOAT32) == no_fit);
    CHECK(stored(huge, JITKILN_SCALAR_INT64) == no_fit);
    CHECK(stored(integer_quantity(std::string(40, '\xff'), true), JITKILN_SCALAR_INT8) == 0xff);
}
