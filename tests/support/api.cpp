#include "support/api.hpp"

namespace test {

const Compiler& compiler() {
    static const Compiler shared;
    return shared;
}

Compiler fresh_compiler(const Scratch& scratch) {
    return Compiler().set_cache_directory(scratch / "cache");
}

Program program(const std::string& text, const Compiler& owner) {
    Program made(owner);
    made.add_target("sm_90");
    if (!text.empty()) {
        made.add_source(text);
    }
    return made;
}

void check_error(const jitkiln::Error& error, jitkiln_status status, const Names& parts) {
    INFO(error.what());
    CHECK(std::string(error.status_name()) == jitkiln_status_get_name(status));
    for (const std::string& part : parts) {
        CHECK_THAT(error.what(), has(part));
    }
}

void check_fails(const Program& program, jitkiln_status status, const Names& parts) {
    check_error(failure([&] { program.build(); }), status, parts);
}

std::string image_of(const Binary& binary) {
    return binary.target().images().at(0).data;
}

jitkiln::SpecInfo spec_of(const Binary& binary, const std::string& name) {
    for (const jitkiln::SpecInfo& spec : binary.target().specs()) {
        if (spec.name == name) {
            return spec;
        }
    }
    FAIL("there is no constant " << name);
    return {};
}

} // namespace test
