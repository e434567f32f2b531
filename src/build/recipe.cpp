#include "build/recipe.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "binary/open.hpp"
#include "build/macros.hpp"
#include "build/saved_texts.hpp"
#include "image/archive.hpp"
#include "image/host_libraries.hpp"
#include "image/image.hpp"

#include <algorithm>

namespace kiln {
namespace {

template <class T>
bool holds(const std::vector<T>& items, const T& item) {
    return std::find(items.begin(), items.end(), item) != items.end();
}

template <class T>
void add_new(std::vector<T>& items, const std::vector<T>& more) {
    for (const T& item : more) {
        if (!holds(items, item)) {
            items.push_back(item);
        }
    }
}

// The members of a thin archive are files of their own.
Blob read_input_file(const std::string& path, const std::string& shown) {
    std::string bytes = read_file(path, limits::input_bytes);
    if (!bytes.starts_with(thin_archive_magic)) {
        return Blob(std::move(bytes));
    }
    const std::string folder = parent_path(real_path(path).value_or(path));
    return Blob(fill_thin_archive(Bytes(shown, bytes), [&](const std::string& member) {
        try {
            return read_file(join_path(folder, member), limits::input_bytes);
        } catch (Error& error) {
            error.message += fmt::format("; it is a member of the thin archive '{}'", shown);
            throw;
        }
    }));
}

Blob bytes_of(const Input& input, const std::string& directory) {
    if (input.bytes) {
        return *input.bytes;
    }
    const std::string path = join_path(directory, input.name);
    return input.is_source ? Blob(read_file(path, limits::source_bytes))
                           : read_input_file(path, input.name);
}

Source make_source(const Recipe& recipe, const Input& input, Blob text) {
    const Program& program = recipe.program;
    if (text.size() > limits::source_bytes) {
        fail(JITKILN_ERROR_LIMIT, "the source '{}' has {} bytes; the limit is {}", input.name,
             text.size(), limits::source_bytes);
    }
    std::vector<Option> options = recipe.shared_options;
    std::ranges::move(read_command_line(input.options, program.exact, program.directory),
                      std::back_inserter(options));
    Source source{input.name, std::move(text), read_compile_options(options, program.exact),
                  read_build_options(options, program.exact)};
    source.is_in_memory = input.bytes.has_value();
    // NVRTC escapes the quote in the PTX, and ptxas knows no escapes.
    if (const std::string path = join_path(program.directory, input.name);
        source.options.records_directory && !source.is_in_memory && contains(path, "\"")) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "cannot compile '{}': {}", path, quoted_path_advice);
    }
    return source;
}

void save_for_debuggers(Recipe& recipe, const EffectiveSettings& settings) {
    const Program& program = recipe.program;
    std::optional<SavedPaths> headers;
    for (Source& source : recipe.sources) {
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
void tell_namesakes_apart(Recipe& recipe) {
    std::map<std::string_view, std::size_t> counts;
    for (Source& source : recipe.sources) {
        if (const std::size_t earlier = counts[file_name(source.name)]++;
            earlier > 0 && !recipe.program.exact) {
            source.options.cudafe.push_back(fmt::format("--orig_src_path_name=/{}", earlier));
        }
    }
}

void add_input(Recipe& recipe, const Input& input) {
    Blob bytes = bytes_of(input, recipe.program.directory);
    if (!input.is_source) {
        if (bytes.empty()) {
            fail(JITKILN_ERROR_BAD_IMAGE, "the input '{}' is empty", input.name);
        }
        if (is_bundle(bytes.view())) {
            recipe.bundles.push_back({input.name, read_bundle(input.name, bytes.view())});
            return;
        }
        if (const auto format = detect_format(bytes.view())) {
            recipe.images.push_back({input.name, *format, std::move(bytes)});
            return;
        }
    }
    recipe.sources.push_back(make_source(recipe, input, std::move(bytes)));
}

void note_mentions(Recipe& recipe, std::string_view word, bool Source::*flag) {
    const auto in_any = [&](const std::vector<std::string>& texts) {
        return std::any_of(texts.begin(), texts.end(),
                           [&](const std::string& text) { return contains(text, word); });
    };
    const auto& headers = recipe.program.headers;
    const bool in_all = in_any(recipe.program.names) ||
                        std::any_of(headers.begin(), headers.end(), [&](const auto& header) {
                            return contains(header.second.view(), word);
                        });
    for (Source& source : recipe.sources) {
        source.*flag = in_all || contains(source.text.view(), word) ||
                       std::ranges::any_of(source.options.typed, [&](const Option& option) {
                           return in_any(option.words);
                       });
    }
}

BuildOptions gather_options(const Recipe& recipe) {
    const Program& program = recipe.program;
    const std::vector<Source>& sources = recipe.sources;
    BuildOptions all = sources.empty() ? read_build_options(recipe.shared_options, program.exact)
                                       : sources[0].build;
    for (std::size_t i = 1; i < sources.size(); ++i) {
        const BuildOptions& own = sources[i].build;
        all.relocatable |= own.relocatable;
        all.lto |= own.lto;
        add_new(all.targets, own.targets);
        add_new(all.libraries, own.libraries);
        add_new(all.library_paths, own.library_paths);
        add_new(all.link_options, own.link_options);
        add_new(all.lost_in_lto, own.lost_in_lto);
        all.asked_for.insert(own.asked_for.begin(), own.asked_for.end());
        std::erase_if(all.code_options,
                      [&](const std::string& option) { return !holds(own.code_options, option); });
    }
    // One source's -w must not hide the warnings about another.
    if (std::any_of(sources.begin(), sources.end(), [](const Source& source) {
            return !holds(source.build.link_options, std::string("-w"));
        })) {
        std::erase(all.link_options, "-w");
    }
    const auto put_first = [](auto& items, auto first) {
        add_new(first, items);
        items = std::move(first);
    };
    put_first(all.targets, program.targets);
    put_first(all.libraries, program.libraries);
    put_first(all.library_paths, program.library_paths);
    all.link_options.insert(all.link_options.end(), program.link_options.begin(),
                            program.link_options.end());
    all.lto |= program.lto;
    if (all.targets.size() > limits::targets) {
        fail(JITKILN_ERROR_LIMIT, "the program has {} targets; the limit is {}", all.targets.size(),
             limits::targets);
    }
    return all;
}

Image read_library(const std::string& name, const Recipe& recipe, Engine& engine) {
    const std::string file = "lib" + name + ".a";
    std::vector<std::string> folders = recipe.options.library_paths;
    add_new(folders, engine.toolkit().library_paths);
    for (const std::string& folder : folders) {
        const std::string shown = join_path(folder, file);
        const std::string path = join_path(recipe.program.directory, shown);
        if (!is_file(path)) {
            continue;
        }
        Blob bytes = read_input_file(path, shown);
        const auto format = detect_format(bytes.view());
        if (!format) {
            fail(JITKILN_ERROR_BAD_IMAGE, "the library '{}' is {}", shown,
                 bytes.empty() ? "empty" : "not a static archive");
        }
        return {shown, *format, std::move(bytes)};
    }
    if (const std::string hint = host_library_hint(name); !hint.empty()) {
        fail(JITKILN_ERROR_NOT_FOUND, "there is no {} in [{}]; {}", file, join(folders, ", "),
             hint);
    }
    fail(JITKILN_ERROR_NOT_FOUND,
         "there is no {} in [{}]; device code links only static archives, so add the library path "
         "that holds one",
         file, join(folders, ", "));
}

std::vector<Target> complete_code_of_lone_input(const Recipe& recipe) {
    const bool is_lone =
        recipe.sources.empty() && recipe.images.size() + recipe.bundles.size() == 1;
    if (!is_lone || recipe.program.output != JITKILN_OUTPUT_LOADABLE ||
        !recipe.program.link_options.empty()) {
        return {};
    }
    if (recipe.bundles.empty()) {
        return complete_targets(recipe.images.front());
    }
    const Bundle& bundle = recipe.bundles.front().contents;
    return bundle.output == JITKILN_OUTPUT_LOADABLE ? bundle.targets : std::vector<Target>();
}

} // namespace

Recipe::Recipe(Program description, Engine& engine)
    : program(std::move(description)),
      shared_options(read_command_line(program.options, program.exact, program.directory)) {
    std::ranges::transform(program.include_paths, std::back_inserter(shared_options),
                           include_path_option);
    for (const Input& input : program.inputs) {
        add_input(*this, input);
    }
    note_mentions(*this, spec_macro, &Source::mentions_spec);
    note_mentions(*this, max_shared_macro, &Source::mentions_max_shared);
    note_mentions(*this, "static_assert", &Source::mentions_assertion);
    save_for_debuggers(*this, engine.settings());
    tell_namesakes_apart(*this);
    options = gather_options(*this);
    for (const std::string& library : options.libraries) {
        images.push_back(read_library(library, *this, engine));
    }
    if (sources.empty() && images.empty() && bundles.empty()) {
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
