#include "build/loaded_program.hpp"

#include "base/debug_switch.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "binary/members.hpp"
#include "binary/open.hpp"
#include "build/macros.hpp"
#include "build/saved_texts.hpp"
#include "image/archive.hpp"
#include "image/host_libraries.hpp"
#include "image/image.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

namespace kiln {
namespace {

template <class T>
void remove_repeats(std::vector<T>& items) {
    std::set<T> seen;
    std::vector<T> all = std::exchange(items, {});
    std::ranges::copy_if(all, std::back_inserter(items),
                         [&](const T& item) { return seen.insert(item).second; });
}

template <class T>
void append(std::vector<T>& items, const std::vector<T>& more) {
    items.insert(items.end(), more.begin(), more.end());
}

// Enough to tell PTX, which may start with comments, from C++.
constexpr std::size_t telling_bytes = 1U << 20U;

// The members of a thin archive are files of their own.
Blob read_input_file(const std::string& path, const std::string& shown, Origin& origin) {
    origin.files.push_back({shown});
    std::string bytes = read_file(path, limits::input_bytes);
    if (!bytes.starts_with(thin_archive_magic)) {
        return Blob(std::move(bytes));
    }
    const std::string folder = parent_path(real_path(path).value_or(path));
    return Blob(fill_thin_archive(Bytes(shown, bytes), [&](const std::string& member) {
        try {
            origin.files.push_back({join_path(folder, member)});
            return read_file(join_path(folder, member), limits::input_bytes);
        } catch (Error& error) {
            error.message += fmt::format("; it is a member of the thin archive '{}'", shown);
            throw;
        }
    }));
}

Blob bytes_of(const Input& input, const std::string& directory, Origin& origin) {
    if (input.bytes) {
        return *input.bytes;
    }
    const std::string path = join_path(directory, input.name);
    if (input.is_source) {
        origin.files.push_back({input.name});
        return Blob(read_file(path, limits::source_bytes));
    }
    std::error_code unknown;
    if (const auto size = std::filesystem::file_size(path, unknown);
        !unknown && size > limits::source_bytes && size <= limits::input_bytes) {
        std::string start(telling_bytes, '\0');
        if (std::ifstream(path, std::ios::binary).read(start.data(), telling_bytes)) {
            check_input_size(input.name, start, size);
        }
    }
    return read_input_file(path, input.name, origin);
}

// NVRTC escapes the quote in the PTX, and ptxas knows no escapes.
bool has_quoted_path(const Program& program, const Source& source) {
    return !source.is_in_memory && contains(join_path(program.directory, source.name), "\"");
}

Source make_source(const Program& program, std::vector<Option> options, const Input& input,
                   Blob text) {
    check_input_size(input.name, {}, text.size());
    std::ranges::move(read_command_line(input.options, program.exact, program.directory),
                      std::back_inserter(options));
    Source source{input.name, std::move(text), read_compile_options(options, program.exact),
                  read_build_options(options, program.exact)};
    source.is_in_memory = input.bytes.has_value();
    if (source.options.records_directory && has_quoted_path(program, source)) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "cannot compile '{}': {}",
             join_path(program.directory, input.name), quoted_path_advice);
    }
    return source;
}

void add_line_information(LoadedProgram& loaded) {
    for (Source& source : loaded.sources) {
        if (!source.options.records_directory && !has_quoted_path(loaded.program, source)) {
            std::vector<Option> options = source.options.typed;
            append(options, read_command_line({"-lineinfo"}));
            source.options = read_compile_options(options, loaded.program.exact);
            source.build = read_build_options(options, loaded.program.exact);
        }
    }
}

void save_for_debuggers(LoadedProgram& loaded, const EffectiveSettings& settings) {
    const Program& program = loaded.program;
    std::optional<SavedPaths> headers;
    for (Source& source : loaded.sources) {
        if (program.exact || !source.options.records_directory) {
            continue;
        }
        try {
            if (!headers) {
                headers = save_texts(program.headers, settings);
            }
            source.saved = *headers;
            if (source.is_in_memory) {
                source.saved[source.name] =
                    save_texts({{source.name, source.text}}, settings).at(source.name);
            }
        } catch (const Error& error) {
            program.compiler->log().write(JITKILN_SEVERITY_WARNING,
                                          "a debugger will not find the text of '{}': {}",
                                          source.name, error.message);
        }
    }
}

// NVRTC names an unnamed namespace after the source's base name, the process, and the hash of a
// path that only this undocumented option sets.
void tell_namesakes_apart(LoadedProgram& loaded) {
    std::map<std::string_view, std::size_t> counts;
    for (Source& source : loaded.sources) {
        if (const std::size_t earlier = counts[file_name(source.name)]++;
            earlier > 0 && !loaded.program.exact) {
            source.options.cudafe.push_back(fmt::format("--orig_src_path_name=/{}", earlier));
        }
    }
}

void note_missing(LoadedProgram& loaded, const Error& error) {
    if (loaded.program.prebuilt.empty()) {
        throw error;
    }
    loaded.missing = loaded.missing.value_or(error);
}

void add_input(LoadedProgram& loaded, const std::vector<Option>& options, const Input& input,
               Origin& origin) {
    OriginInput& noted = origin.inputs.emplace_back();
    noted.name = file_name(input.name);
    Blob bytes;
    try {
        bytes = bytes_of(input, loaded.program.directory, origin);
        noted.content = bytes.digest().hex();
    } catch (const Error& error) {
        if (is_file(join_path(loaded.program.directory, input.name))) {
            throw;
        }
        note_missing(loaded, error);
    }
    if (!input.is_source && !noted.content.empty()) {
        if (bytes.empty()) {
            fail(JITKILN_ERROR_BAD_IMAGE, "the input '{}' is empty", input.name);
        }
        if (is_bundle(bytes.view())) {
            Bundle bundle = read_bundle(input.name, bytes.view());
            if (has_members(bundle.attachments)) {
                fail(JITKILN_ERROR_INVALID_ARGUMENT,
                     "'{}' holds the many binaries of a family, and cannot be linked; add it as "
                     "prebuilt code, or link one of its members",
                     input.name);
            }
            for (std::size_t i = 0; i < input.type_sources.size(); ++i) {
                bundle.targets.at(i).type_sources = input.type_sources[i];
            }
            loaded.bundles.push_back({input.name, std::move(bundle)});
            return;
        }
        if (const auto format = detect_format(bytes.view())) {
            loaded.images.push_back({input.name, *format, std::move(bytes)});
            return;
        }
    }
    loaded.sources.push_back(make_source(loaded.program, options, input, std::move(bytes)));
    loaded.sources.back().input_index = origin.inputs.size() - 1;
}

// A comment or a string does not count. Most texts lack the letters, and need not be read as
// tokens.
bool has_token(std::string_view text, std::string_view word) {
    return has_word(text, word) && std::ranges::any_of(read_tokens(text), [&](const Token& token) {
               return token.kind == Token::directive ? has_word(token.text, word)
                                                     : token.text == word;
           });
}

void guess_uses_of_macros(LoadedProgram& loaded) {
    const auto in_headers = [&](std::string_view word) {
        return std::ranges::any_of(loaded.program.headers, [&](const auto& header) {
            return has_token(header.second.view(), word);
        });
    };
    const bool spec_in_headers = in_headers(spec_macro);
    const bool max_shared_in_headers = in_headers(max_shared_macro);
    const bool assertion_in_headers = in_headers("static_assert");
    for (Source& source : loaded.sources) {
        const std::string_view text = source.text.view();
        source.may_declare_specs = spec_in_headers || has_token(text, spec_macro);
        source.may_assert_on_max_shared =
            (max_shared_in_headers || has_token(text, max_shared_macro)) &&
            (assertion_in_headers || has_token(text, "static_assert"));
    }
}

BuildOptions gather_options(const LoadedProgram& loaded, const std::vector<Option>& options) {
    const Program& program = loaded.program;
    const std::vector<Source>& sources = loaded.sources;
    BuildOptions all =
        sources.empty() ? read_build_options(options, program.exact) : sources[0].build;
    all.targets.insert(all.targets.begin(), program.targets.begin(), program.targets.end());
    all.libraries.insert(all.libraries.begin(), program.libraries.begin(), program.libraries.end());
    all.library_paths.insert(all.library_paths.begin(), program.library_paths.begin(),
                             program.library_paths.end());
    std::set<std::string> link_options(all.link_options.begin(), all.link_options.end());
    for (std::size_t i = 1; i < sources.size(); ++i) {
        const BuildOptions& own = sources[i].build;
        all.relocatable |= own.relocatable;
        all.lto |= own.lto;
        append(all.targets, own.targets);
        append(all.libraries, own.libraries);
        append(all.library_paths, own.library_paths);
        append(all.lost_in_lto, own.lost_in_lto);
        all.asked_for.insert(own.asked_for.begin(), own.asked_for.end());
        std::ranges::copy_if(
            own.link_options, std::back_inserter(all.link_options),
            [&](const std::string& option) { return link_options.insert(option).second; });
        const std::set<std::string> code_options(own.code_options.begin(), own.code_options.end());
        std::erase_if(all.code_options,
                      [&](const std::string& option) { return !code_options.contains(option); });
    }
    remove_repeats(all.targets);
    remove_repeats(all.libraries);
    remove_repeats(all.library_paths);
    remove_repeats(all.lost_in_lto);
    // One source's -w must not hide the warnings about another.
    if (std::any_of(sources.begin(), sources.end(), [](const Source& source) {
            return std::ranges::count(source.build.link_options, "-w") == 0;
        })) {
        std::erase(all.link_options, "-w");
    }
    append(all.link_options, program.link_options);
    all.lto |= program.lto;
    if (all.targets.size() > limits::targets) {
        fail(JITKILN_ERROR_LIMIT, "the program has {} targets; the limit is {}", all.targets.size(),
             limits::targets);
    }
    return all;
}

std::optional<Image> find_library(const std::string& file, const std::vector<std::string>& folders,
                                  const std::string& directory, Origin& origin) {
    for (const std::string& folder : folders) {
        const std::string shown = join_path(folder, file);
        const std::string path = join_path(directory, shown);
        if (!is_file(path)) {
            continue;
        }
        Blob bytes = read_input_file(path, shown, origin);
        const auto format = detect_format(bytes.view());
        if (!format) {
            fail(JITKILN_ERROR_BAD_IMAGE, "the library '{}' is {}", shown,
                 bytes.empty() ? "empty" : "not a static archive");
        }
        return Image{shown, *format, std::move(bytes)};
    }
    return std::nullopt;
}

Image read_library(const std::string& name, const LoadedProgram& loaded, Engine& engine,
                   Origin& origin) {
    const std::string file = "lib" + name + ".a";
    OriginInput& noted = origin.inputs.emplace_back();
    noted.name = file;
    std::vector<std::string> folders = loaded.options.library_paths;
    if (auto own = find_library(file, folders, loaded.program.directory, origin)) {
        noted.content = own->bytes.digest().hex();
        return std::move(*own);
    }
    const std::vector<std::string>& in_toolkit = engine.toolkit().library_paths;
    if (auto found = find_library(file, in_toolkit, "", origin)) {
        noted.content = "the toolkit's " + file;
        return std::move(*found);
    }
    append(folders, in_toolkit);
    remove_repeats(folders);
    if (const std::string hint = host_library_hint(name); !hint.empty()) {
        fail(JITKILN_ERROR_NOT_FOUND, "there is no {} in [{}]; {}", file, join(folders, ", "),
             hint);
    }
    fail(JITKILN_ERROR_NOT_FOUND,
         "there is no {} in [{}]; device code links only static archives, so add the library path "
         "that holds one",
         file, join(folders, ", "));
}

std::vector<Target> complete_code_of_lone_input(const LoadedProgram& loaded) {
    const bool is_lone =
        loaded.sources.empty() && loaded.images.size() + loaded.bundles.size() == 1;
    if (!is_lone || loaded.program.output != JITKILN_OUTPUT_LOADABLE ||
        !loaded.program.link_options.empty()) {
        return {};
    }
    if (loaded.bundles.empty()) {
        return complete_targets(loaded.images.front());
    }
    const Bundle& bundle = loaded.bundles.front().contents;
    return bundle.output == JITKILN_OUTPUT_LOADABLE ? bundle.targets : std::vector<Target>();
}

void check_is_self_contained(const Source& source) {
    const CompileOptions& options = source.options;
    std::vector<std::string> paths{source.name};
    for (const auto* more :
         {&options.include_paths, &options.system_paths, &options.pre_includes}) {
        append(paths, *more);
    }
    for (const std::string& path : paths) {
        if (path.starts_with('/') || !source.is_in_memory) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the program is self-contained, but '{}' is a path on the disk; give those texts "
                 "from memory under relative names, or turn self-contained off",
                 path);
        }
    }
}

// A program that is nothing but prebuilt code has nothing to compare that with.
bool is_only_prebuilt(const LoadedProgram& loaded) {
    const Program& program = loaded.program;
    return !program.prebuilt.empty() && program.inputs.empty() && program.options.empty() &&
           program.headers.empty() && program.libraries.empty() && !loaded.recipe->has_settings();
}

void index_prebuilt_instances(LoadedProgram& loaded) {
    for (std::size_t i = 0; i < loaded.prebuilt.size(); ++i) {
        const auto add = [&](const std::string& name) {
            if (contains(name, "<")) {
                loaded.prebuilt_instances[comparable_name(name).text].insert(i);
            }
        };
        const Target& target = loaded.prebuilt[i].binary->targets().front();
        for (const KernelInfo& kernel : target.reflection.kernels) {
            add(kernel.name);
        }
        for (const auto& [expression, lowered_name] : target.lowered_names) {
            add(expression);
        }
    }
}

std::vector<Prebuilt> compare_prebuilt(const LoadedProgram& loaded) {
    std::vector<Prebuilt> all;
    const Origin* last = nullptr;
    Difference difference;
    for (const BinaryPtr& given : loaded.program.prebuilt) {
        for (const BinaryPtr& member : members_of(given)) {
            const Origin* const origin = member->origin();
            if (is_only_prebuilt(loaded)) {
                difference = {};
            } else if (origin == nullptr) {
                difference = {Difference::changed,
                              "it does not tell what it was made from, which only the bundles of "
                              "releases after 1.0 do"};
            } else if (last == nullptr ||
                       std::tie(origin->inputs, origin->settings, origin->headers) !=
                           std::tie(last->inputs, last->settings, last->headers)) {
                difference = loaded.recipe->compare(*origin); // once for a family's members
            }
            last = origin;
            all.push_back({member, difference});
        }
    }
    return all;
}

} // namespace

void check_input_size(std::string_view name, std::string_view start, std::uint64_t size) {
    start = start.substr(0, telling_bytes);
    if (size > limits::source_bytes && !is_bundle(start) && !detect_format(start)) {
        fail(JITKILN_ERROR_LIMIT, "the source '{}' has {} bytes; the limit is {}", name, size,
             limits::source_bytes);
    }
}

LoadedProgram::LoadedProgram(Program description, Engine& engine)
    : program(std::move(description)) {
    if (program.exact && program.front_end == JITKILN_FRONT_END_NVCC) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "the program asks for exact NVRTC behaviour and for "
                                             "nvcc as its front end; drop one of the two");
    }
    std::vector<Option> common =
        read_command_line(program.options, program.exact, program.directory);
    std::ranges::transform(program.include_paths, std::back_inserter(common), include_path_option);
    Origin known;
    for (const Input& input : program.inputs) {
        add_input(*this, common, input, known);
    }
    if (program.self_contained) {
        std::ranges::for_each(sources, check_is_self_contained);
    }
    guess_uses_of_macros(*this);
    options = gather_options(*this, common);
    for (const std::string& library : options.libraries) {
        try {
            images.push_back(read_library(library, *this, engine, known));
        } catch (const Error& error) {
            if (error.status != JITKILN_ERROR_NOT_FOUND &&
                error.status != JITKILN_ERROR_NO_TOOLKIT) {
                throw;
            }
            note_missing(*this, error);
        }
    }
    recipe = std::make_shared<const Recipe>(*this, std::move(known));
    // This is no part of the recipe, so that a machine with no toolkit still takes its bundles.
    if (is_debugging()) {
        add_line_information(*this);
        options = gather_options(*this, common);
    }
    save_for_debuggers(*this, engine.settings());
    tell_namesakes_apart(*this);
    prebuilt = compare_prebuilt(*this);
    index_prebuilt_instances(*this);
    if (is_only_prebuilt(*this)) {
        missing = Error(JITKILN_ERROR_NOT_FOUND, "the program has no source to compile");
    } else if (sources.empty() && images.empty() && bundles.empty() && !missing) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "the program is empty; add a source or an input");
    }
    if (program.output != JITKILN_OUTPUT_LOADABLE && !program.folded_specs.empty()) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "cannot fold '{}' into output that is not loadable; fold it in the program that "
             "links this output",
             *program.folded_specs.begin());
    }
    complete = complete_code_of_lone_input(*this);
}

} // namespace kiln
