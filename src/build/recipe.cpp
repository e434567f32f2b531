#include "build/recipe.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "build/loaded_program.hpp"
#include "cache/manifest.hpp"
#include "compile/seen_texts.hpp"
#include "compile/standard_headers.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace kiln {
namespace {

using Words = std::vector<std::string>;

void add_once(Words& words, const std::string& word) {
    if (std::ranges::find(words, word) == words.end()) {
        words.push_back(word);
    }
}

void add_each(Words& words, std::string_view prefix, const Words& values) {
    for (const std::string& value : values) {
        words.push_back(fmt::format("{}{}", prefix, value));
    }
}

// Bundles keep these words, so a later release must spell them as this one does.
Words words_of(const CompileOptions& options) {
    Words words;
    for (const MacroOption& macro : options.macros) {
        words.push_back(macro.definition ? "-D" + *macro.definition : "-U" + macro.name);
    }
    std::ranges::sort(words);
    std::ranges::transform(options.others, std::back_inserter(words), &NamedOption::word);
    for (const std::string& path : options.pre_includes) {
        words.push_back(fmt::format("-include {}", path.starts_with('/') ? file_name(path) : path));
    }
    add_each(words, "-Xptxas ", options.ptxas);
    add_each(words, "-Xcudafe ", options.cudafe);
    add_each(words, "-Xcompiler ", options.host);
    add_each(words, "", options.unknown);
    words.emplace_back(options.dialect.empty() ? "" : "-std=" + options.dialect);
    words.emplace_back(options.relaxed_constexpr ? "--expt-relaxed-constexpr" : "");
    words.emplace_back(options.extended_lambda ? "--extended-lambda" : "");
    std::erase(words, "");
    return words;
}

Words settings_of(const LoadedProgram& loaded) {
    const Program& program = loaded.program;
    Words words;
    const auto add = [&](const char* name, bool is_set, std::uint64_t value = 1) {
        if (is_set) {
            words.push_back(fmt::format("{}={}", name, value));
        }
    };
    add("output", program.output != JITKILN_OUTPUT_LOADABLE, program.output);
    add("front end", program.front_end != JITKILN_FRONT_END_AUTO, program.front_end);
    add("exact", program.exact);
    add("lto", loaded.options.lto);
    add("rdc", loaded.options.relocatable);
    add("shared reserve", program.shared_reserve.has_value(), program.shared_reserve.value_or(0));
    add("shared cap", program.shared_cap.has_value(), program.shared_cap.value_or(0));
    add_each(words, "link ", loaded.options.code_options);
    add_each(words, "link ", loaded.options.link_options);
    for (const SpecDeclaration& spec : program.specs.declarations) {
        words.push_back(
            fmt::format("declare {}={}+{}:{}", spec.name, spec.symbol, spec.offset, spec.type));
    }
    for (const auto& [name, given] : program.specs.defaults) {
        words.push_back(fmt::format("spec {}={}:{}", name, hash(given.value).hex(), given.type));
    }
    add_each(words, "fold ", {program.folded_specs.begin(), program.folded_specs.end()});
    return words;
}

std::optional<std::string> word_difference(const Words& before, const Words& now) {
    if (before == now) {
        return std::nullopt;
    }
    return fmt::format("were [{}], and are now [{}]", join(before, ", "), join(now, ", "));
}

std::string folder_part(const std::string& path) {
    return path.substr(0, path.rfind('/') + 1);
}

std::string normal_path(const std::string& path) {
    return std::filesystem::path(path).lexically_normal();
}

// The compilers keep the folder as it was given, but for "./" at the start and repeats of '/'.
std::optional<std::string> name_under(std::string folder, std::string path) {
    for (std::string* each : {&folder, &path}) {
        while (replace_all(*each, "//", "/") || replace_all(*each, "/./", "/")) {
        }
        each->erase(0, each->starts_with("./") ? 2 : 0);
    }
    const bool is_under = folder.empty() ? !path.starts_with('/') : path.starts_with(folder);
    return is_under ? std::optional(path.substr(folder.size())) : std::nullopt;
}

std::optional<std::string> name_in_toolkit(const Toolkit& toolkit, const std::string& path) {
    std::optional<std::string> shortest;
    for (const Words* folders : {&toolkit.include_paths, &toolkit.library_paths}) {
        for (const std::string& folder : *folders) {
            const std::optional<std::string> name = name_under(join_path(folder, ""), path);
            shortest = name && (!shortest || name->size() < shortest->size()) ? name : shortest;
        }
    }
    return shortest;
}

void note_header(Origin& origin, const std::string& name, const std::string* content,
                 bool is_beside_source) {
    OriginHeader& header = origin.headers[name];
    header.is_beside_source |= is_beside_source;
    if (content != nullptr) {
        add_once(header.read, *content);
    }
}

bool is_whole_path(const std::string& name) {
    return name.starts_with('/') || name.starts_with("./");
}

} // namespace

Recipe::Recipe(const LoadedProgram& loaded, Origin known)
    : known_(std::move(known)), directory_(loaded.program.directory_of_headers()) {
    known_.settings = settings_of(loaded);
    for (const Source& source : loaded.sources) {
        OriginInput& input = known_.inputs.at(source.input_index);
        input.is_source = true;
        input.options = words_of(source.options);
        add_once(source_folders_, folder_part(source.name));
        for (const std::string& path : source.options.pre_includes) {
            if (path.starts_with('/')) {
                add_once(source_folders_, folder_part(path));
            }
        }
        for (const Words* paths : {&source.options.include_paths, &source.options.system_paths}) {
            for (const std::string& path : *paths) {
                add_once(include_folders_, join_path(path, ""));
            }
        }
    }
    for (const auto& [name, text] : loaded.program.headers) {
        in_memory_[normal_path(name)] = text.digest().hex();
    }
}

// Notes the path under each of the program's folders that gives it a name shorter than `limit`, and
// tells whether there was one. `content` is null if the compiler found no file there.
bool Recipe::note_names(Origin& origin, const std::string& path, const std::string* content,
                        std::size_t limit) const {
    bool has_name = false;
    for (const Words* folders : {&source_folders_, &include_folders_}) {
        for (const std::string& folder : *folders) {
            if (const auto name = name_under(folder, path); name && name->size() < limit) {
                note_header(origin, *name, content, folders == &source_folders_);
                has_name = true;
            }
        }
    }
    return has_name;
}

void Recipe::note_path(Origin& origin, const std::string& path, const std::string* content,
                       const Toolkit& toolkit) const {
    const std::optional<std::string> in_toolkit = name_in_toolkit(toolkit, path);
    // A library of the user's may lie inside the toolkit's folder, if that is /usr/include.
    const bool has_name =
        note_names(origin, path, content, in_toolkit ? in_toolkit->size() : SIZE_MAX);
    const bool is_users = has_name || (!in_toolkit && !is_system_header(path));
    if (content != nullptr) {
        origin.files.push_back({path, !is_users});
    }
    if (in_toolkit) {
        origin.headers.try_emplace(*in_toolkit); // a header of the user's would hide it
    } else if (!has_name && is_users && (content != nullptr || !path.starts_with("/usr/"))) {
        note_header(origin, path.starts_with('/') ? path : "./" + path, content, false);
    }
}

// No step tells which of these it has read, so all count, under the names that files would have.
void Recipe::note_headers_in_memory(Origin& origin) const {
    for (const auto& [name, content] : in_memory_) {
        if (note_names(origin, name, &content, SIZE_MAX)) {
            continue;
        }
        const std::string top = name.substr(0, name.find('/') + 1);
        const auto near = std::ranges::find_if(source_folders_, [&](const std::string& folder) {
            return top.size() > 1 && folder.starts_with(top);
        });
        const bool is_near = near != source_folders_.end();
        note_header(origin,
                    is_near ? std::filesystem::path(name).lexically_relative(*near).string() : name,
                    &content, is_near);
    }
}

std::optional<std::string> Recipe::content_on_disk(const std::string& path) const {
    const std::string whole = resolve(directory_, path);
    if (path.ends_with('/')) {
        return is_directory(whole) ? std::optional<std::string>("folder") : std::nullopt;
    }
    if (!is_file(whole)) {
        return std::nullopt;
    }
    const std::optional<StampedBytes> file = read_stamped(whole, limits::source_bytes);
    return file ? hash(file->bytes).hex() : "unreadable";
}

std::optional<std::string> Recipe::content_in_memory(const std::string& path) const {
    const std::string key = normal_path(path);
    const auto found = in_memory_.lower_bound(key);
    const bool is_there =
        found != in_memory_.end() &&
        (path.ends_with('/') ? found->first.starts_with(key) : found->first == key);
    return !is_there ? std::nullopt : std::optional(path.ends_with('/') ? "folder" : found->second);
}

Words Recipe::paths_of(const std::string& name, const OriginHeader& header) const {
    if (is_whole_path(name)) {
        return {name};
    }
    Words paths = header.is_beside_source ? source_folders_ : Words();
    paths.insert(paths.end(), include_folders_.begin(), include_folders_.end());
    for (std::string& path : paths) {
        path += name;
    }
    return paths;
}

// Which of them an #include takes depends on its form and its place, so all of them count.
Words Recipe::contents_of(const std::string& name, const OriginHeader& header,
                          const ReadContent& read) const {
    Words contents;
    const auto add = [&](const std::optional<std::string>& content) {
        if (content) {
            add_once(contents, *content);
        }
        return content.has_value();
    };
    // A header in memory is found by its very name, before any other.
    const bool hides_disk = add(content_in_memory(name));
    for (const std::string& path : paths_of(name, header)) {
        if (!add(content_in_memory(path)) && !hides_disk) {
            add(read(path));
        }
    }
    // The header "lib/b.h" may have been included as "b.h", by its neighbour.
    for (std::size_t slash = name.find('/');
         contents.empty() && !header.read.empty() && slash != std::string::npos;
         slash = name.find('/', slash + 1)) {
        add(content_in_memory(name.substr(slash + 1)));
    }
    return contents;
}

// CUB's hundreds of names come down to a few folders that the user does not have.
std::string Recipe::missing_part(const std::string& name, const OriginHeader& header) const {
    for (std::size_t end = name.find('/'); end != std::string::npos;
         end = name.find('/', end + 1)) {
        std::string folder = name.substr(0, end + 1);
        if (contents_of(folder, header, from_disk()).empty()) {
            return folder;
        }
    }
    return name;
}

Origin Recipe::origin(const std::vector<Reads>& steps, const Toolkit& toolkit, Words names) const {
    Origin origin = known_;
    origin.names = std::move(names);
    // What the steps saw counts, and not what is on the disk by now.
    std::map<std::string, std::optional<std::string>> seen;
    for (const Reads& reads : steps) {
        for (const FileRead& file : reads.files) {
            seen[file.path] = file.content.hex();
        }
        for (const std::string& path : reads.present) {
            seen.emplace(path, content_on_disk(path).value_or("gone"));
        }
        for (const std::string& path : reads.absent) {
            seen.emplace(path, std::nullopt);
        }
    }
    std::map<std::string, std::optional<std::string>> by_normal_path;
    for (const auto& [path, content] : seen) {
        if (!file_name(path).empty()) { // the compilers also ask about their folders
            note_path(origin, path, content ? &*content : nullptr, toolkit);
        }
        by_normal_path[name_under("", path).value_or(path)] = content;
    }
    note_headers_in_memory(origin);
    for (const auto& [name, text] : standard_headers()) {
        origin.headers.try_emplace(name);
    }

    const ReadContent read = [&](const std::string& path) {
        const auto known = by_normal_path.find(name_under("", path).value_or(path));
        return known != by_normal_path.end() ? known->second : content_on_disk(path);
    };
    for (auto& [name, header] : std::exchange(origin.headers, {})) {
        header.found = contents_of(name, header, read);
        std::ranges::stable_sort(header.read, {}, [&found = header.found](const auto& content) {
            return std::ranges::find(found, content);
        });
        if (!header.read.empty() || !header.found.empty() || is_whole_path(name)) {
            origin.headers[name] = std::move(header);
        } else if (header.is_beside_source || !standard_headers().contains(name)) {
            origin.headers[missing_part(name, header)].is_beside_source |= header.is_beside_source;
        }
    }
    return origin;
}

Difference Recipe::compare_header(const std::string& name, const OriginHeader& header) const {
    const Words now = contents_of(name, header, from_disk());
    if (now == header.found || now == header.read) {
        return {};
    }
    const char* const what = name.ends_with('/') ? "folder of headers" : "header";
    const char* const how = now.empty()            ? "is missing"
                            : header.found.empty() ? "is new"
                                                   : "has changed";
    return {now.empty() ? Difference::missing : Difference::changed,
            fmt::format("the {} '{}' {}", what, name, how)};
}

Difference Recipe::compare(const Origin& origin) const {
    Difference worst;
    const auto note = [&](Difference found) {
        if (found.kind > worst.kind) {
            worst = std::move(found);
        }
    };
    if (origin.inputs.size() != known_.inputs.size()) {
        return {Difference::changed,
                fmt::format("the number of sources and inputs was {}, and is now {}",
                            origin.inputs.size(), known_.inputs.size())};
    }
    for (std::size_t i = 0; i < origin.inputs.size(); ++i) {
        const OriginInput& before = origin.inputs[i];
        const OriginInput& now = known_.inputs[i];
        if (now.content != before.content) {
            note(now.content.empty()
                     ? Difference{Difference::missing, fmt::format("'{}' is missing", now.name)}
                     : Difference{Difference::changed, fmt::format("'{}' has changed", now.name)});
        }
        // A missing file is taken for a source, though it may have been an object.
        if (const auto options = word_difference(before.options, now.options);
            options && before.is_source) {
            note({Difference::changed, fmt::format("the options of '{}' {}", now.name, *options)});
        }
    }
    if (const auto settings = word_difference(origin.settings, known_.settings)) {
        note({Difference::changed, "the program's settings " + *settings});
    }
    for (const auto& [name, header] : origin.headers) {
        note(compare_header(name, header));
    }
    for (const auto& [name, text] : standard_headers()) {
        note(origin.headers.contains(name) ? Difference() : compare_header(name, {}));
    }
    return worst;
}

} // namespace kiln
