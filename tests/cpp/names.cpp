// Template arguments from C++ types and values.
#include "support/catch.hpp"

#include <jitkiln/jitkiln.hpp>

#include <climits>

namespace geo {
enum class Edge : short { clamp, mirror = -2 };
template <class T, int N>
struct Vec {};
} // namespace geo

namespace {
struct Local {};
} // namespace

using jitkiln::instance;
using jitkiln::type;

TEST_CASE("an instance is spelled as one would write it") {
    CHECK(instance<float>("tile", 32) == "tile<float, 32>");
    CHECK(instance("ns::k", true, type<double>, -1, "Op") == "ns::k<true, double, -1, Op>");
    CHECK(instance("defaults") == "defaults<>");
    CHECK(jitkiln::type_name<Local>() == "Local");
}

TEST_CASE("the device compiler reads each spelling as the same type and value") {
    // As a person would write each, and as jitkiln spells it.
    const std::vector<std::pair<std::string, std::string>> types = {
        {"unsigned long", jitkiln::type_name<unsigned long>()},
        {"signed char", jitkiln::type_name<signed char>()},
        {"const float* const*", jitkiln::type_name<const float* const*>()},
        {"int[3][2]", jitkiln::type_name<int[3][2]>()},
        {"geo::Vec<geo::Vec<Local, 2>, -3>",
         jitkiln::type_name<geo::Vec<geo::Vec<Local, 2>, -3>>()}};
    const std::vector<std::pair<std::string, std::string>> values = {
        {"false", instance("Value", false)},
        {"'a'", instance("Value", 'a')},
        {"-2147483647 - 1", instance("Value", INT_MIN)},
        {"4294967295u", instance("Value", UINT_MAX)},
        {"7ul", instance("Value", 7UL)},
        {"-9223372036854775807ll - 1", instance("Value", LLONG_MIN)},
        {"~0ull", instance("Value", ULLONG_MAX)},
        {"geo::Edge::mirror", instance("Value", geo::Edge::mirror)}};

    std::string text = R"(
        namespace geo {
        enum class Edge : short { clamp, mirror = -2 };
        template <class T, int N> struct Vec {};
        }
        struct Local {};
        template <auto> struct Value {};
        template <class A, class B> constexpr bool same = false;
        template <class A> constexpr bool same<A, A> = true;
        template <class T, geo::Edge E> __global__ void k() {}
    )";
    for (const auto& [written, spelled] : types) {
        text += "static_assert(same<" + written + ", " + spelled + ">);\n";
    }
    for (const auto& [written, spelled] : values) {
        text += "static_assert(same<Value<" + written + ">, " + spelled + ">);\n";
    }
    const std::string name = instance<geo::Vec<long, 4>>("k", geo::Edge::mirror);
    const jitkiln::Binary binary = jitkiln::Program(jitkiln::Compiler())
                                       .add_source(text)
                                       .add_name(name)
                                       .add_target("sm_90")
                                       .build();
    CHECK(binary.target().kernel(name).lowered_name == "_Z1kIN3geo3VecIlLi4EEELNS0_4EdgeEn2EEvv");
}
