// Which instance a name with a number in it is.
#include "support/api.hpp"

using namespace test;

namespace {

Binary through_bundle(const Binary& binary) {
    const std::string bytes = binary.bundle();
    return Binary::open(compiler(), bytes.data(), bytes.size());
}

void check_missing(const Binary& binary, const char* name) {
    INFO(name);
    CHECK(failure([&] { binary.target().kernel(name); }).status() == JITKILN_ERROR_NOT_FOUND);
}

} // namespace

TEST_CASE("where a parameter is auto, a number of another type is another instance") {
    const Binary built = program("template <auto V> __global__ void k(int* p) { *p = sizeof V; }")
                             .add_name("k<1>")
                             .add_name("k<-1>")
                             .add_name("k<2ul>")
                             .add_name("k<3>")
                             .add_name("k<3u>")
                             .build();
    for (const Binary& binary : {built, through_bundle(built)}) {
        for (const char* name : {"k<1ul>", "k<-1u>", "k<(char)1>", "k<2>", "k<2u>", "k<3l>"}) {
            check_missing(binary, name);
        }
        CHECK(binary.target().kernel("k< 0x2UL >").lowered_name == "_Z1kILm2EEvPi");
        CHECK(binary.target().kernel("k<0x3>").lowered_name == "_Z1kILi3EEvPi");
        CHECK(binary.target().kernel("k<0x3u>").lowered_name == "_Z1kILj3EEvPi");
    }
}

TEST_CASE("where a parameter has a type, a number converts to it") {
    const Binary built = program(R"(
        template <class T, unsigned N> __global__ void scale(T*) {}
        template __global__ void scale<float, 4>(float*);)")
                             .build();
    for (const Binary& binary : {built, through_bundle(built)}) {
        CHECK(binary.target().kernel("scale<float, 4>").name == "scale<float, 4u>");
        CHECK(binary.target().kernel("scale<float, 4>(float*)").name == "scale<float, 4u>");
        check_missing(binary, "scale<float, 5>");
    }
    CHECK(built.target().kernel("scale<float, 4ul>").name == "scale<float, 4u>");
}
