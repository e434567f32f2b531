#include "compile/sources.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "compile/computed_includes.hpp"
#include "compile/encoding.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

namespace kiln {
namespace {

std::string beside(std::string_view file, std::string_view name) {
    const std::size_t slash = name.starts_with('/') ? std::string_view::npos : file.rfind('/');
    return std::string(file.substr(0, slash + 1)).append(name);
}

// A link to a header has the neighbours of the link, so only the folder's links are resolved.
std::string path_key(const std::string& path) {
    const std::optional<std::string> folder = real_path(beside(path, "."));
    return folder ? join_path(*folder, file_name(path)) : path;
}

// For headers in memory, whose folders have no links.
std::string without_dots(std::string_view path) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(path, '/')) {
        if (part == ".." && !parts.empty() && parts.back() != "..") {
            parts.pop_back();
        } else if (part != "." && (!part.empty() || parts.empty())) {
            parts.emplace_back(part);
        }
    }
    return join(parts, "/");
}

// Through fopen, which is how a worker learns what a result depends on.
std::optional<std::string> read_as_nvrtc_does(const std::string& path) {
    const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "re"), close);
    if (!file) {
        return std::nullopt;
    }
    std::string bytes;
    std::array<char, 16384> buffer{};
    while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
        bytes.append(buffer.data(), size);
        if (bytes.size() > limits::source_bytes) {
            return std::nullopt;
        }
    }
    return clean_text(bytes, path).value_or(bytes);
}

Blob take_text(const Blob& text, std::string_view name, bool exact) {
    if (exact) {
        refuse_nul(text.view(), name);
        return text;
    }
    std::optional<std::string> cleaned = clean_text(text.view(), name);
    return cleaned ? Blob(std::move(*cleaned)) : text;
}

// NVRTC copes with CRLF and with a missing final newline.
bool differs_in_more_than_line_ends(std::string_view bytes, std::string_view cleaned) {
    return bytes.starts_with("\xEF\xBB\xBF") || bytes.ends_with('\x1A') ||
           contains(bytes, std::string_view("\0", 1)) ||
           std::count(cleaned.begin(), cleaned.end(), '\n') >
               std::count(bytes.begin(), bytes.end(), '\n') +
                   (bytes.ends_with('\r') || bytes.ends_with('\n') ? 0 : 1);
}

// These are never read ahead or changed, not even a user's own copy: they are large, and made of
// macros that hide their declarations.
bool is_cccl_header(std::string_view name) {
    return name.starts_with("cuda/std/") || name.starts_with("cuda/__") ||
           name.starts_with("cub/") || name.starts_with("thrust/");
}

std::string pre_includes_text(const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : names) {
        if (name.find_first_of("\"\n\r") != std::string::npos) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the option '-include {}' has a quote or a line end in its file name", name);
        }
        text += fmt::format("#include \"{}\"\n", name);
    }
    return text;
}

} // namespace

Sources::Sources(const Toolkit& toolkit, const CompileRequest& request, const NvrtcOptions& options)
    : definitions_("", Blob(options.definitions)), toolkit_paths_(toolkit.include_paths),
      looks_beside_(!options.has("-no-source-include")), exact_(request.exact) {
    for (const std::string& path : options.include_paths) {
        // The host's C library is not for NVRTC. gcc too looks there last, whatever -I says.
        const std::optional<std::string> real = real_path(path);
        if (real == "/usr/include") {
            toolkit_paths_.push_back(path);
        } else if (!real ||
                   std::none_of(toolkit.include_paths.begin(), toolkit.include_paths.end(),
                                [&](const std::string& one) { return real_path(one) == real; })) {
            user_paths_.push_back(path);
        } else if (std::count(toolkit_paths_.begin(), toolkit_paths_.end(), path) == 0) {
            // NVRTC must look through the user's link, or the cache would not see it change.
            toolkit_paths_.insert(toolkit_paths_.begin(), path);
        }
    }
    const auto add = [&](const std::string& name, const Blob& text, Origin origin) {
        if (origin == Origin::memory) {
            by_name_[name] = entries_.size();
        }
        entries_.push_back(
            {{name, take_text(text, name, exact_)}, origin, name, false, false, {}, {}});
    };
    add(request.name, request.text, Origin::main);
    if (!options.pre_includes.empty()) {
        add(pre_includes_name, Blob(pre_includes_text(options.pre_includes)), Origin::memory);
    }
    const std::size_t roots = entries_.size();
    for (const auto& [name, text] : request.headers) {
        add(name, text, Origin::memory);
    }
    for (std::size_t root = 0; root < roots; ++root) {
        follow(root);
    }
}

void Sources::follow(std::size_t index) {
    entries_[index].is_included = true;
    for (std::deque<std::size_t> waiting{index}; !waiting.empty() && !exact_; waiting.pop_front()) {
        Entry& from = entries_[waiting.front()];
        if (!from.is_computed) {
            ask_for_computed_includes(from.file, waiting.front());
        }
        for (const Include& include : from.file.directives().includes) {
            const std::size_t target = from.targets.emplace_back(resolve(from, include));
            if (target != none && !std::exchange(entries_[target].is_included, true)) {
                entries_[target].conditions = {from.conditions.lines + include.conditions.lines,
                                               from.conditions.depth + include.conditions.depth};
                waiting.push_back(target);
            }
        }
    }
}

bool Sources::follow_computed_include(const Messages& errors) {
    constexpr std::ptrdiff_t most = 1000;
    const std::optional<ComputedInclude> include =
        errors.empty() ? std::nullopt : read_computed_include(errors.back());
    if (!include || include->file >= entries_.size() || by_name_.contains(include->asked)) {
        return false;
    }
    const Entry& from = entries_[include->file];
    if (std::ranges::count_if(entries_, &Entry::is_computed) >= most) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "'{}', line {}: macros name more than {} headers; include them by name",
             from.file.name(), include->line, most);
    }
    // With the name and the origin of the file, it has the same neighbours.
    Blob text(fmt::format("#line {} \"{}\"\n#include {}\n", errors.back().diagnostic.line,
                          errors.back().diagnostic.file, include->value));
    by_name_[include->asked] = entries_.size();
    entries_.push_back({{from.file.name(), std::move(text)},
                        from.origin == Origin::main ? Origin::disk : from.origin,
                        include->asked,
                        false,
                        false,
                        {"#if 0\n", 1},
                        {},
                        true});
    follow(entries_.size() - 1);
    return true;
}

std::vector<std::string> Sources::candidates(const Entry& from, const Include& include) const {
    if (include.name.starts_with('/')) {
        return {std::string(include.name)};
    }
    std::vector<std::string> paths;
    if (include.is_quoted && looks_beside_) {
        paths.push_back(beside(from.file.name(), include.name));
    }
    for (const std::string& folder : user_paths_) {
        paths.push_back(join_path(folder, include.name));
    }
    return paths;
}

std::size_t Sources::resolve(const Entry& from, const Include& include) {
    const auto in_memory = [&](std::string_view name) {
        const auto found = by_name_.find(name);
        return found != by_name_.end() && entries_[found->second].origin == Origin::memory
                   ? found->second
                   : none;
    };
    const std::size_t neighbour =
        include.is_quoted && from.origin == Origin::memory
            ? in_memory(without_dots(beside(from.file.name(), include.name)))
            : none;
    if (neighbour != none && &entries_[neighbour] != &from) {
        return neighbour;
    }
    if (const std::size_t named = in_memory(include.name); named != none) {
        return named;
    }
    if (is_cccl_header(include.name)) {
        return none;
    }
    for (const std::string& path : candidates(from, include)) {
        if (const std::size_t found = in_memory(without_dots(path)); found != none) {
            return found;
        }
        if (is_file(path)) {
            return open(path);
        }
    }
    return none;
}

// This read is not recorded, since the include may lie in a branch that is not compiled. For the
// same reason a file that cannot be read is no error yet.
std::size_t Sources::open(const std::string& path) {
    const auto [known, is_new] = by_path_.try_emplace(path_key(path), none);
    if (!is_new) {
        return known->second;
    }
    try {
        std::string bytes = read_file(path, limits::source_bytes);
        std::optional<std::string> cleaned = clean_text(bytes, path);
        const bool is_transcoded = cleaned && differs_in_more_than_line_ends(bytes, *cleaned);
        // Includes in other folders may well be spelt like the bare name.
        std::string served_as = path;
        while (!contains(served_as, "/") || standard_headers().contains(served_as) ||
               by_name_.contains(served_as)) {
            served_as.insert(served_as.starts_with('/') ? 1 : 0, "./");
        }
        known->second = by_name_[served_as] = entries_.size();
        entries_.push_back({{path, Blob(std::move(cleaned ? *cleaned : bytes))},
                            Origin::disk,
                            served_as,
                            is_transcoded,
                            false,
                            {},
                            {}});
        guard_twins(known->second);
    } catch (const Error&) {
        return none;
    }
    return known->second;
}

// #pragma once holds for a file under all its names, which NVRTC cannot know of headers in memory.
void Sources::guard_twins(std::size_t index) {
    const SourceFile& file = entries_[index].file;
    const std::size_t first =
        by_file_.try_emplace(real_path(file.name()).value_or(file.name()), index).first->second;
    if (first == index || file.directives().pragma_once.empty() ||
        file.text() != entries_[first].file.text()) {
        return;
    }
    for (Entry* twin : {&entries_[first], &entries_[index]}) {
        twin->guard = fmt::format("__JITKILN_ONCE_{}", first);
        twin->file.replace(twin->file.directives().pragma_once, "#define " + twin->guard);
    }
}

// It was most likely included by its path under an include path, or else beside the source.
std::size_t Sources::adopt(const std::string& path) {
    std::vector<std::string> folders = toolkit_paths_;
    folders.insert(folders.end(), user_paths_.begin(), user_paths_.end());
    folders.push_back(beside(entries_[0].file.name(), ""));
    std::string name = path.starts_with('/') ? path : without_dots(path);
    for (std::string folder : folders) {
        folder += folder.ends_with('/') ? "" : "/";
        if (path.starts_with(folder) && path.size() - folder.size() < name.size()) {
            name = path.substr(folder.size());
        }
    }
    std::optional<std::string> text;
    if (is_cccl_header(name) || by_name_.contains(name) ||
        standard_headers().contains(without_dots(name)) || !is_file(path) ||
        !(text = read_as_nvrtc_does(path))) {
        return none;
    }
    by_path_[path_key(path)] = by_name_[name] = entries_.size();
    entries_.push_back(
        {{path, Blob(std::move(*text))}, Origin::adopted, name, false, false, {}, {}});
    return entries_.size() - 1;
}

bool Sources::uses(std::string_view word) const {
    return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
        return entry.is_included && entry.file.uses(word);
    });
}

std::vector<Macro> Sources::macros() const {
    std::vector<Macro> all = definitions_.directives().macros;
    for (const Entry& entry : entries_) {
        const std::vector<Macro>& more = entry.file.directives().macros;
        all.insert(all.end(), more.begin(), more.end());
    }
    return all;
}

Words Sources::spellings_of(std::string_view word) const {
    constexpr int deepest = 8;
    const std::vector<Macro> all = macros();
    Words words{word};
    Words newest{word};
    for (int depth = 0; depth < deepest && !newest.empty(); ++depth) {
        const Words wanted = std::exchange(newest, {});
        for (const Macro& macro : all) {
            const auto has = [&](std::string_view one) {
                return first_word(one).empty() ? contains(macro.text, one)
                                               : has_word(macro.text, one);
            };
            if (std::ranges::any_of(wanted, has) && words.insert(macro.name).second) {
                newest.insert(macro.name);
            }
        }
    }
    return words;
}

Sources::Place Sources::locate(const Message& message) {
    const std::string& name = message.diagnostic.file;
    if (name.empty() || exact_) {
        return {};
    }
    for (Entry& entry : entries_) {
        if (const char* at = entry.file.find_renumbered(name, message.diagnostic.line,
                                                        message.column, message.source_line)) {
            return {&entry, at};
        }
    }
    const auto look = [&](std::size_t index) {
        return index == none
                   ? Place{}
                   : Place{&entries_[index],
                           entries_[index].file.find(message.diagnostic.line, message.column,
                                                     message.source_line)};
    };
    if (name == entries_[0].file.name()) {
        return look(0);
    }
    if (const auto served = by_name_.find(name); served != by_name_.end()) {
        return look(served->second);
    }
    const auto known = by_path_.find(path_key(name));
    return look(known != by_path_.end() ? known->second : adopt(name));
}

std::string Sources::spelling(const Include& include, std::size_t target,
                              bool old_libcudacxx) const {
    return target != none ? entries_[target].served_as
                          : standard_name(include.name, old_libcudacxx);
}

// Which files NVRTC must be given in memory. Respelling an include changes the file that holds it,
// and so leads to more.
std::vector<bool> Sources::choose_served(const Headers& standard, bool old_libcudacxx) const {
    std::vector<bool> served;
    served.reserve(entries_.size());
    for (const Entry& entry : entries_) {
        served.push_back(entry.origin == Origin::main || entry.origin == Origin::memory ||
                         entry.is_transcoded || entry.is_computed || entry.file.is_changed());
    }
    const auto goes_astray = [&](const Include& include, std::size_t target) {
        if (target == none || served[target]) {
            return spelling(include, target, old_libcudacxx) != include.name;
        }
        const auto namesake = by_name_.find(include.name);
        return standard.contains(std::string(include.name)) ||
               (namesake != by_name_.end() && served[namesake->second]);
    };
    for (std::vector<bool> before; before != served;) {
        before = served;
        for (std::size_t from = 0; from < entries_.size(); ++from) {
            const Entry& entry = entries_[from];
            for (std::size_t i = 0; i < entry.targets.size(); ++i) {
                if (entry.is_computed ||
                    goes_astray(entry.file.directives().includes[i], entry.targets[i])) {
                    served[from] = true;
                    served[entry.targets[i] == none ? from : entry.targets[i]] = true;
                }
            }
        }
    }
    return served;
}

// NVRTC makes no look-up for a header in memory, yet the result rests on what one would find.
void Sources::record_look_up(const Entry& from, const Include& include, std::size_t target) const {
    if (target != none && entries_[target].origin == Origin::memory) {
        return;
    }
    for (const std::string& path : candidates(from, include)) {
        if (const std::optional<std::string> text = read_as_nvrtc_does(path);
            text && is_file(path)) {
            if (target != none && *text != entries_[target].file.text()) {
                throw HeaderChanged(JITKILN_ERROR_IO,
                                    fmt::format("'{}' keeps changing while it is compiled", path));
            }
            return;
        }
    }
}

void Sources::fill(NvrtcInput& input, bool old_libcudacxx) const {
    const std::vector<bool> served = choose_served(input.headers, old_libcudacxx);
    for (std::size_t index = 0; index < entries_.size(); ++index) {
        const Entry& entry = entries_[index];
        SourceFile file = entry.file;
        for (std::size_t i = 0; i < entry.targets.size(); ++i) {
            const Include& include = file.directives().includes[i];
            const std::size_t target = entry.targets[i];
            if (target == none
                    ? entry.is_computed || standard_headers().contains(std::string(include.name))
                    : served[target]) {
                record_look_up(entry, include, target);
                // The blanks that take the place of the old name go after the closing quote.
                if (const std::string name = spelling(include, target, old_libcudacxx);
                    name != include.name) {
                    file.replace(include.with_quotes(), fmt::format("\"{}\"", name));
                }
            }
        }
        if (entry.origin == Origin::main) {
            input.text = file.changed_text();
        } else if (served[index]) {
            input.headers[entry.served_as] =
                Blob(entry.guard.empty() ? file.changed_text()
                                         : fmt::format("#ifndef {}\n#line 1\n{}\n\n#endif\n",
                                                       entry.guard, file.changed_text()));
        }
    }
    for (const std::vector<std::string>* paths : {&user_paths_, &toolkit_paths_}) {
        for (const std::string& path : *paths) {
            input.options.push_back("-I" + path);
        }
    }
    // A header in memory has no folder in which to find its neighbours.
    for (const Entry& entry : entries_) {
        if (entry.origin == Origin::adopted && entry.file.is_changed()) {
            input.options.push_back("-I" + beside(entry.file.name(), "."));
        }
    }
}

std::string standard_name(std::string_view name, bool old_libcudacxx) {
    return (old_libcudacxx && is_taken_by_old_libcudacxx(name) ? "jitkiln/std/" : "") +
           std::string(name);
}

} // namespace kiln
