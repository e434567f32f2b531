#include "kinds.hpp"

#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <map>

namespace test {

const jitkiln::Compiler& compiler(); // the test program's

namespace {

std::optional<std::string> nvcc_path() {
    return find_tool(compiler().toolkit_info().root, "nvcc");
}

// The names of static things derive from the file's name, so each source has its own.
std::string file_name_for(const std::string& source) {
    return "unit" + std::to_string(std::hash<std::string>()(source) % 100000) + ".cu";
}

} // namespace

std::vector<std::string> nvrtc_kinds() {
    return {"source", "ptx", "cubin", "ltoir", "bundle", "archive"};
}

std::vector<std::string> nvcc_kinds() {
    if (!nvcc_path()) {
        return {};
    }
    return {"fatbin", "object", "lto-object"};
}

std::vector<std::string> every_kind() {
    std::vector<std::string> kinds = nvrtc_kinds();
    for (const std::string& kind : nvcc_kinds()) {
        kinds.push_back(kind);
    }
    return kinds;
}

jitkiln_output output_for(const std::string& kind) {
    return kind == "ptx"     ? JITKILN_OUTPUT_PTX
           : kind == "ltoir" ? JITKILN_OUTPUT_LTO_IR
                             : JITKILN_OUTPUT_RELOCATABLE;
}

std::string as_input(const std::string& kind, const std::string& source,
                     const std::string& architecture) {
    const std::string number = architecture.substr(architecture.find('_'));
    if (kind == "source") {
        return source;
    }
    if (kind == "fatbin") {
        return nvcc(source, {"-fatbin", "-rdc=true", "-arch=" + architecture});
    }
    if (kind == "object") {
        return nvcc(source, {"-dc", "-arch=" + architecture});
    }
    if (kind == "lto-object") {
        return nvcc(source, {"-dc", "-gencode=arch=compute" + number + ",code=lto" + number});
    }
    const jitkiln::Binary binary = jitkiln::Program(compiler())
                                       .add_source(file_name_for(source), source)
                                       .add_target(architecture)
                                       .set_output(output_for(kind))
                                       .build();
    const std::string image = binary.target().images().at(0).data;
    return kind == "bundle"    ? binary.bundle()
           : kind == "archive" ? archive_of({{"member.o", image}})
                               : image;
}

bool have_nvcc() {
    if (!nvcc_path()) {
        skip("the toolkit has no nvcc");
    }
    return nvcc_path().has_value();
}

std::string nvcc(const std::string& source, const std::vector<std::string>& options) {
    static std::map<std::pair<std::string, std::vector<std::string>>, std::string> made;
    std::string& bytes = made[{source, options}];
    if (bytes.empty()) {
        const Scratch scratch;
        std::vector<std::string> words{nvcc_path().value(), "-o", scratch / "output",
                                       scratch.write(file_name_for(source), source)};
        words.insert(words.end(), options.begin(), options.end());
        run_tool(words);
        bytes = read(scratch / "output");
    }
    return bytes;
}

jitkiln::Program& add_bytes(jitkiln::Program& program, const std::string& name,
                            const std::string& bytes) {
    return program.add_input(name, bytes.data(), bytes.size());
}

} // namespace test
