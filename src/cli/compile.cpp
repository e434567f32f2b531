#include "compile.hpp"

#include "files.hpp"
#include "report.hpp"

namespace cli {
namespace {

struct FileKind {
    std::string_view extension;
    jitkiln_output output;               // unless --emit says otherwise
    std::optional<jitkiln_format> image; // nothing for a bundle
};

const FileKind& kind_of(const std::string& path) {
    static constexpr FileKind kinds[] = {{".cubin", JITKILN_OUTPUT_LOADABLE, JITKILN_FORMAT_CUBIN},
                                         {".ptx", JITKILN_OUTPUT_PTX, JITKILN_FORMAT_PTX},
                                         {".ltoir", JITKILN_OUTPUT_LTO_IR, JITKILN_FORMAT_LTO_IR},
                                         {".jkb", JITKILN_OUTPUT_LOADABLE, std::nullopt}};
    for (const FileKind& kind : kinds) {
        if (path.ends_with(kind.extension)) {
            return kind;
        }
    }
    throw UsageError("the output '" + path + "' must end in .cubin, .ptx, .ltoir or .jkb");
}

jitkiln_output choose_output(const BuildArguments& arguments) {
    if (!arguments.output_path) {
        return arguments.output.value_or(JITKILN_OUTPUT_LOADABLE);
    }
    const std::string& path = *arguments.output_path;
    for (const std::string& input : arguments.inputs) {
        if (is_same_file(input == "-" ? "/dev/stdin" : input, path)) {
            throw UsageError("the output '" + path + "' is also an input; give it another name");
        }
    }
    const FileKind& kind = kind_of(path);
    const Words& targets = arguments.targets;
    if (kind.image && std::ranges::adjacent_find(targets, std::not_equal_to{}) != targets.end()) {
        throw UsageError("'" + path + "' can hold one architecture; write a .jkb for several");
    }
    return arguments.output.value_or(kind.output);
}

void add_inputs(jitkiln::Program& program, const Words& inputs) {
    for (const std::string& input : inputs) {
        if (input == "-") {
            const std::string bytes = read_standard_input();
            program.add_input("stdin", bytes.data(), bytes.size());
        } else if (input.ends_with(".cu")) {
            program.add_source_file(input);
        } else {
            program.add_input_file(input);
        }
    }
}

void add_specs(jitkiln::Program& program, const BuildArguments& arguments) {
    for (const SpecDeclaration& spec : arguments.declarations) {
        program.declare_spec(spec.name, spec.symbol, spec.offset, spec.type);
    }
    for (const SpecValue& spec : arguments.defaults) {
        program.set_spec_text(spec.name, spec.text);
    }
    for (const SpecValue& spec : arguments.folded) {
        program.set_spec_text(spec.name, spec.text).fold_spec(spec.name);
    }
}

void set_limits(jitkiln::Program& program, const BuildArguments& arguments) {
    program.set_time_limit(arguments.time_limit)
        .set_memory_limit(arguments.memory_limit)
        .set_shared_needs(arguments.shared_least, arguments.shared_tuned);
    if (arguments.shared_reserve) {
        program.set_shared_reserve(*arguments.shared_reserve);
    }
    if (arguments.shared_cap) {
        program.set_shared_cap(*arguments.shared_cap);
    }
}

jitkiln::Program describe(const jitkiln::Compiler& compiler, const BuildArguments& arguments) {
    using jitkiln::Program;
    Program program(compiler);
    program.set_output(choose_output(arguments))
        .set_lto(arguments.lto)
        .set_front_end(arguments.front_end)
        .set_exact_nvrtc(arguments.exact_nvrtc);
    const auto add_each = [&](Program& (Program::*add)(jitkiln::CString), const Words& words) {
        for (const std::string& word : words) {
            (program.*add)(word);
        }
    };
    const auto add_checked = [&](const std::string& flag, auto add, const Words& words) {
        try {
            add_each(add, words);
        } catch (const jitkiln::Error& error) {
            if (error.status() != JITKILN_ERROR_INVALID_ARGUMENT) {
                throw;
            }
            throw UsageError(flag + ": " + error.what());
        }
    };
    add_checked("--arch", &Program::add_target, arguments.targets);
    add_checked("--name", &Program::add_name, arguments.names);
    for (const std::string& macro : arguments.macros) {
        // As a word of its own, a value is never searched for further options.
        add_each(&Program::add_option,
                 arguments.exact_nvrtc ? Words{"-D" + macro} : Words{"-D", macro});
    }
    add_each(&Program::add_include_path, arguments.include_paths);
    add_each(&Program::add_option, arguments.options);
    add_each(&Program::add_library_path, arguments.library_paths);
    add_each(&Program::add_link_option, arguments.link_options);
    add_inputs(program, arguments.inputs);
    add_each(&Program::add_library, arguments.libraries);
    add_specs(program, arguments);
    set_limits(program, arguments);
    return program;
}

std::string only_image(const jitkiln::Binary& binary, jitkiln_format format,
                       const std::string& path) {
    const auto refuse = [&](const std::string& reason) {
        return jitkiln::Error(JITKILN_ERROR_INVALID_ARGUMENT,
                              "'" + path + "' can hold one " + format_name(format) +
                                  " image, but the binary has " + reason +
                                  "; a .jkb file can hold any binary");
    };
    if (binary.target_count() != 1) {
        throw refuse(std::to_string(binary.target_count()) + " targets");
    }
    std::vector<jitkiln::Image> images = binary.target().images();
    if (images.size() != 1) {
        throw refuse(std::to_string(images.size()) + " images, one for each input");
    }
    if (images[0].format != format) {
        throw refuse(format_name(images[0].format) + " for " + binary.target().architecture());
    }
    return std::move(images[0].data);
}

} // namespace

jitkiln::Binary build(const jitkiln::Compiler& compiler, const BuildArguments& arguments) {
    try {
        return describe(compiler, arguments).build();
    } catch (const jitkiln::Error& error) {
        if (error.status() != JITKILN_ERROR_NO_DEVICE) {
            throw;
        }
        throw jitkiln::Error(error.status(),
                             std::string(error.what()) +
                                 "\nWith no GPU, say what to build for, such as --arch sm_90.");
    }
}

void write_output(const jitkiln::Binary& binary, const std::string& path) {
    const std::optional<jitkiln_format> format = kind_of(path).image;
    write_file(path, format ? only_image(binary, *format, path) : binary.bundle());
}

} // namespace cli
