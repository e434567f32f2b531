#include "compile/host_code.hpp"

#include "base/text.hpp"
#include "compile/declarators.hpp"
#include "compile/device_needs.hpp"
#include "compile/launches.hpp"

#include <algorithm>

namespace kiln {

// The errors of one declaration.
struct HostCode::Faults {
    bool is_host_function = false;
    bool is_explicit_host = false;
    bool is_host_lambda = false;
    std::vector<std::string> host_variables;
    Messages in_head;
    Messages in_body;
};

namespace {

bool may_be_macro(std::string_view word) {
    return word.starts_with('_') || looks_like_macro(word);
}

bool holds(std::string_view part, const char* place) {
    return !part.empty() && place >= part.data() && place < part.end();
}

std::string_view pointed_word(const Message& error) {
    const std::string_view line = error.source_line;
    return first_word(line.substr(std::min(error.column, line.size())));
}

bool names_host_library(std::string_view text) {
    const Tokens tokens = read_tokens(text);
    for (std::size_t i = 2; i < tokens.size(); ++i) {
        if (tokens[i - 1].text == "::" &&
            (tokens[i - 2].text == "std" || tokens[i - 2].text == "thrust") &&
            is_host_library_name(tokens[i].text)) {
            return true;
        }
    }
    return false;
}

// NVRTC points at `steady_clock` in `std::chrono::steady_clock::time_point`, and names neither.
bool points_into_host_library(const Message& error) {
    const Tokens before = read_tokens(std::string_view(error.source_line).substr(0, error.column));
    std::size_t first = before.size();
    while (first >= 2 && before[first - 1].text == "::" && before[first - 2].kind == Token::word) {
        first -= 2;
    }
    return error.says("must be a class or namespace name") &&
           has_word("std thrust chrono", text_at(before, first));
}

// Without it, the template's own value would take its place.
bool is_specialized_constant(const Declaration& declaration, const Message& error) {
    return declaration.is_specialization && declaration.kind == Declaration::other &&
           (declaration.has("constexpr") || declaration.has("const")) &&
           !has_word(declaration.head, pointed_word(error)) &&
           !names_host_library(declaration.head);
}

// A member with no overload may be virtual without saying so, and cannot be deleted then.
bool can_be_deleted(const SourceFile& file, const Declaration& function) {
    const auto is_overload = [&](const Declaration& other) {
        return &other != &function && other.owner == function.owner && other.name == function.name;
    };
    return function.kind == Declaration::function && !function.has("friend") &&
           (function.owner == Declaration::none ||
            (!function.has("virtual") && !function.has("override") &&
             std::ranges::any_of(file.declarations(), is_overload)));
}

Keep most_to_keep(const Declaration& declaration) {
    return declaration.kind == Declaration::type && !defined_type(declaration).empty()
               ? Keep::head
               : Keep::nothing;
}

// The names that are no longer declared. `variables` are those that NVRTC has pointed at.
std::vector<std::string> lost_names(const Declaration& declaration, Keep keep,
                                    const std::vector<std::string>& variables) {
    std::vector<std::string> names;
    const auto add = [&](std::string_view name) {
        if (!name.empty() && std::ranges::count(names, name) == 0) {
            names.emplace_back(name);
        }
    };
    std::ranges::for_each(declared_names(declaration), add);
    if (!declaration.is_qualified && !declaration.is_specialization) {
        std::ranges::for_each(variables, add);
        if (keep == Keep::nothing) {
            add(defined_type(declaration));
            std::ranges::for_each(enumerators_of(declaration), add);
        }
    }
    return names;
}

std::string_view unqualified(std::string_view name) {
    const Tokens tokens = read_code(name);
    std::string_view last;
    for (std::size_t at = 0; at < tokens.size() && last != "operator";
         at = tokens[at].text == "<" ? after_angles(tokens, at) : after_brackets(tokens, at)) {
        last = tokens[at].kind == Token::word ? tokens[at].text : last;
    }
    return last;
}

} // namespace

bool is_host_code_error(const Message& error) {
    return error.says("allowed in JIT mode");
}

bool is_explicit_host_error(const Message& error) {
    return error.says("explicitly marked as a __host__");
}

bool HostCode::mend(const Messages& errors, Sources& sources) {
    for (const char* word :
         {"__device__", "__constant__", "__shared__", "__managed__", "__global__"}) {
        device_words_.merge(sources.spellings_of(word));
    }
    host_words_ = sources.spellings_of("__host__");
    prefix_words_ = sources.spellings_of("extern");
    prefix_words_.merge(sources.spellings_of("template"));
    remover_ = Remover(sources);
    std::map<const Declaration*, Faults> faults;
    std::vector<std::pair<Sources::Entry*, const Declaration*>> order;
    for (const Message& error : errors) {
        const Sources::Place place = sources.locate(error);
        const Declaration* declaration =
            place ? place.entry->file.declaration_at(place.at) : nullptr;
        if (declaration == nullptr) {
            continue;
        }
        if (!faults.contains(declaration)) {
            order.emplace_back(place.entry, declaration);
        }
        Faults& found = faults[declaration];
        if (!is_host_code_error(error)) {
            (holds(declaration->body, place.at) ? found.in_body : found.in_head).push_back(error);
        } else if (!holds(declaration->body, place.at)) {
            found.is_explicit_host |= is_explicit_host_error(error);
            found.is_host_function |= found.is_explicit_host || error.says("a host function");
            found.is_host_lambda |= error.says("lambda");
            if (error.says("a host variable")) {
                // NVRTC points at the name, or else at the start of the declaration.
                found.host_variables.emplace_back(
                    place.at > declaration->head.data() ? pointed_word(error) : declaration->name);
            }
        } else if (declaration->kind == Declaration::function &&
                   !declaration->has_any(device_words_)) {
            // Its true head may be in a later branch of an #if, which counts as its body.
            found.is_host_function |= error.says("a host function");
        }
    }
    bool changed = false;
    for (const auto& [entry, declaration] : order) {
        changed |= mend(faults[declaration], sources, *entry, *declaration);
    }
    return changed;
}

bool HostCode::mend(const Faults& faults, const Sources& sources, Sources::Entry& entry,
                    const Declaration& declaration) {
    const bool is_for_both =
        declaration.has_any(device_words_) && declaration.has_any(host_words_) &&
        declaration.kind == Declaration::function && !declaration.has("__global__");
    const bool is_device = declaration.has_any(device_words_) && !is_for_both &&
                           !faults.is_host_function && !annotated_.contains(&declaration);
    if (is_device || declaration.has("static_assert") || is_gone(entry.file, declaration)) {
        return false;
    }
    const Messages& own = declaration.kind == Declaration::type && faults.in_head.empty()
                              ? faults.in_body
                              : faults.in_head;
    if (!own.empty()) {
        const bool is_host = annotated_.contains(&declaration) || faults.is_host_function ||
                             !faults.host_variables.empty();
        if (!is_host_name(own[0]) && !names_host_library(declaration.head) &&
            !(is_host && own[0].says("already been declared")) &&
            !own[0].says("dynamic initialization")) {
            return false;
        }
        if (own[0].says("referenced but not defined") && can_be_deleted(entry.file, declaration)) {
            return mark_deleted(entry.file, declaration);
        }
        return !is_specialized_constant(declaration, own[0]) &&
               leave_out(entry, declaration,
                         faults.in_head.empty() ? most_to_keep(declaration) : Keep::nothing,
                         "it needs what only the host has", own, faults.host_variables);
    }
    if (is_for_both && !faults.is_host_function && !annotated_.contains(&declaration)) {
        // nvcc minds its calls of host functions only if a kernel leads there.
        return !faults.in_body.empty() && is_host_name(faults.in_body[0]) &&
               leave_out_body(entry, declaration, "it needs what only the host has",
                              faults.in_body);
    }
    if (faults.is_host_lambda) {
        // Its variable has no other use than to be called, so it waits for -default-device.
        return false;
    }
    if (!faults.host_variables.empty()) {
        return mend_variable(faults, sources, entry, declaration);
    }
    return declaration.kind == Declaration::function && mend_function(faults, entry, declaration);
}

bool HostCode::mend_variable(const Faults& faults, const Sources& sources, Sources::Entry& entry,
                             const Declaration& variable) {
    if (is_needed_on_device(variable, sources, device_words_) &&
        annotated_.insert(&variable).second) {
        entry.file.insert(annotation_place(variable), "__device__ ");
        return true;
    }
    const bool defines_type =
        !defined_type(variable).empty() ||
        (variable.has("enum") && !variable.body.empty() && variable.kind != Declaration::function);
    return leave_out(entry, variable, defines_type ? Keep::type : Keep::nothing,
                     "it is a variable with no __device__, __constant__ or __managed__", {},
                     faults.host_variables);
}

bool HostCode::mend_function(const Faults& faults, Sources::Entry& entry,
                             const Declaration& function) {
    // NVRTC speaks only of the first declaration of a function.
    const bool is_declared_before =
        std::any_of(annotated_.begin(), annotated_.end(), [&](const Declaration* other) {
            return other->name == function.name && other->body.empty();
        });
    // Under -default-device it speaks of none.
    const bool is_plainly_host = !faults.in_body.empty() && is_host_name(faults.in_body[0]) &&
                                 std::ranges::none_of(function.words, may_be_macro);
    if (!faults.is_host_function && !annotated_.contains(&function) && !is_declared_before &&
        !is_plainly_host) {
        return false;
    }
    if (function.name == "main" && function.scope.empty() && function.owner == Declaration::none) {
        return leave_out(entry, function, Keep::nothing, "it is the host's main function");
    }
    bool changed = annotated_.insert(&function).second;
    // A host function that does not even parse is a mistake, and is reported.
    const bool needs_host = !faults.in_body.empty() && (!faults.in_body[0].says("expected ") ||
                                                        is_host_name(faults.in_body[0]));
    if (needs_host) {
        changed |=
            leave_out_body(entry, function, "it cannot be compiled for the device", faults.in_body);
    } else if (faults.is_explicit_host && !function.has("constexpr") && !function.has("auto")) {
        changed |= leave_out_body(entry, function, "it is marked __host__");
    }
    if (faults.is_host_function && changed && !is_gone(entry.file, function)) {
        annotate(entry.file, function);
    }
    return changed;
}

// Whether the error comes of a name that nvcc would have had from the host, and not of a slip.
bool HostCode::is_host_name(const Message& error) const {
    if (error.says("namespace \"std") || error.says("namespace \"thrust") ||
        error.says("namespace \"cub") || error.says("namespace \"cuda::std") ||
        error.says("incomplete type") || points_into_host_library(error)) {
        return true;
    }
    const std::string_view pointed = pointed_word(error);
    return is_host_library_name(pointed) || error.says("exception handling") ||
           std::any_of(left_out_.begin(), left_out_.end(), [&](const LeftOut& gone) {
               return gone.name == pointed || has_word(error.diagnostic.text, gone.name);
           });
}

// After any macros that stand for `extern "C"` or `template <...>`.
const char* HostCode::annotation_place(const Declaration& declaration) const {
    for (const std::string_view word : declaration.words) {
        if (word == "extern" || !prefix_words_.contains(word)) {
            return word.data() == declaration.words[0].data() ? declaration.head.data()
                                                              : word.data();
        }
    }
    return declaration.head.data();
}

// As a static function, it is in relocatable code only if that calls it, and the linker cannot take
// another source's function of that name for it.
void HostCode::annotate(SourceFile& file, const Declaration& function) {
    const bool may_be_inline =
        function.has("inline") || function.has("constexpr") || function.has("static") ||
        std::ranges::any_of(function.words,
                            [&](std::string_view word) {
                                return word != function.name && word != "__host__" &&
                                       may_be_macro(word);
                            }) ||
        (function.words.size() == 1 && may_be_macro(function.name));
    const bool is_emitted = function.owner == Declaration::none && !function.body.empty() &&
                            !done_.contains({&function, Keep::head});
    const char* const place = annotation_place(function);
    if (!is_emitted || may_be_inline) {
        file.insert(place, "__device__ ");
    } else if (function.is_template || function.is_qualified ||
               (function.name == "operator" &&
                (has_word(function.head, "new") || has_word(function.head, "delete")))) {
        file.insert(place, "__device__ inline ");
    } else if (place != function.head.data()) {
        // The macro before it may stand for `extern "C"`.
        file.insert(place, "__device__ ");
    } else {
        const Tokens tokens = read_code({function.text.begin(), function.name.begin()});
        for (std::size_t at = 0; at < tokens.size(); ++at) {
            if (tokens[at].text == "extern" ||
                (at > 0 && tokens[at - 1].text == "extern" && tokens[at].kind == Token::literal)) {
                file.remove(tokens[at].text);
            }
        }
        file.insert(place, "static __device__ ");
    }
}

bool HostCode::leave_out_body(Sources::Entry& entry, const Declaration& function,
                              const std::string& reason, const Messages& causes) {
    // A member cannot be declared again outside its class. A specialization can, and must be, or
    // the template would take its place.
    const bool is_repeat = function.is_qualified && !function.is_specialization;
    return leave_out(entry, function, is_repeat ? Keep::nothing : Keep::head, reason, causes);
}

// NVRTC refuses a call of a static or inline function that has lost its body. If the declaration
// went too, the call would find another overload.
bool HostCode::mark_deleted(SourceFile& file, const Declaration& function) {
    if (!deleted_.insert(&function).second) {
        return false;
    }
    const std::string_view end =
        function.body.empty() ? function.text.substr(function.text.size() - 1) : function.body;
    file.remove(end);
    file.insert(end.data(), " = delete;");
    return true;
}

bool HostCode::is_gone(const SourceFile& file, const Declaration& declaration) const {
    if (declaration.owner == Declaration::none) {
        return done_.contains({&declaration, Keep::nothing});
    }
    const Declaration& owner = file.declarations()[declaration.owner];
    return done_.contains({&declaration, Keep::nothing}) || done_.contains({&owner, Keep::head}) ||
           is_gone(file, owner);
}

bool HostCode::leave_out(Sources::Entry& entry, const Declaration& declaration, Keep keep,
                         const std::string& reason, const Messages& causes,
                         const std::vector<std::string>& variables) {
    SourceFile& file = entry.file;
    const bool is_body = declaration.kind == Declaration::function && keep == Keep::head;
    if (const Declaration& whole = is_body ? declaration : remover_.removable(file, declaration);
        &whole != &declaration) {
        return leave_out(entry, whole, most_to_keep(whole), "it needs what only the host has",
                         causes);
    }
    if (is_gone(file, declaration) || !done_.emplace(&declaration, keep).second) {
        return false;
    }
    std::vector<std::string> names = lost_names(declaration, keep, variables);
    // A name that NVRTC has too must go on meaning NVRTC's, for the toolkit's headers.
    const bool is_taken = !causes.empty() && causes[0].says("already been declared");
    remover_.remove(file, declaration, keep, is_taken ? std::vector<std::string>() : names);
    launchers_.push_back(declaration.body);
    if (names.empty() || (keep == Keep::head && std::ranges::count(names, declaration.name) == 0)) {
        names.emplace_back(declaration.name);
    }
    for (std::string& name : names) {
        left_out_.push_back({std::move(name), file.name(), file.line_of(declaration.text.data()),
                             entry.origin != Sources::Origin::adopted, reason, causes});
    }
    return true;
}

std::vector<std::string> HostCode::take_launched(const Sources& sources) {
    std::vector<std::string> names;
    for (const std::string_view code : std::exchange(launchers_, {})) {
        for (const Sources::Entry& entry : sources.entries()) {
            if (holds(entry.file.text(), code.data())) {
                const std::vector<std::string> more = launched_instances(sources, entry.file, code);
                names.insert(names.end(), more.begin(), more.end());
            }
        }
    }
    return names;
}

bool HostCode::leave_out_bodies(Sources& sources) {
    bool changed = false;
    for (Sources::Entry& entry : sources.entries()) {
        if (!entry.file.is_changed()) {
            continue;
        }
        for (const Declaration& function : entry.file.declarations()) {
            if (annotated_.contains(&function) && !function.body.empty() &&
                function.kind == Declaration::function && !function.has("constexpr")) {
                changed |= leave_out_body(entry, function, "it has no __device__ annotation");
            }
        }
    }
    return changed;
}

Messages HostCode::notes() const {
    Messages notes;
    for (const LeftOut& gone : left_out_) {
        if (gone.is_users) {
            notes.push_back(
                make_message(JITKILN_SEVERITY_NOTE,
                             fmt::format("left out the host-only '{}': {}", gone.name, gone.reason),
                             gone.file, gone.line));
        }
    }
    return notes;
}

bool HostCode::has_caused(const Message& warning) const {
    return (has_left_out() || !annotated_.empty()) &&
           warning.says("declared but never referenced") &&
           (warning.says("function \"") ||
            (has_left_out() && !warning.source_line.starts_with(' ')));
}

bool HostCode::was_left_out(std::string_view name) const {
    return std::any_of(left_out_.begin(), left_out_.end(),
                       [&](const LeftOut& gone) { return gone.name == unqualified(name); });
}

bool HostCode::was_only_declared(std::string_view name, const Sources& sources) const {
    const auto has_name = [&](const Declaration& one) {
        return one.kind == Declaration::function && one.name == unqualified(name);
    };
    const auto has_device_overload = [&](const Sources::Entry& entry) {
        return std::ranges::any_of(entry.file.declarations(), [&](const Declaration& one) {
            return has_name(one) && one.has_any(device_words_);
        });
    };
    return std::ranges::any_of(
               annotated_,
               [&](const Declaration* one) { return has_name(*one) && one->body.empty(); }) &&
           std::ranges::none_of(sources.entries(), has_device_overload);
}

std::vector<std::string> HostCode::explain(Messages& errors) const {
    std::vector<std::string> advice;
    // Whatever was left out for want of something else comes after that.
    for (auto gone = left_out_.rbegin(); gone != left_out_.rend(); ++gone) {
        const bool is_wanted = std::any_of(errors.begin(), errors.end(), [&](const Message& error) {
            return error.is_error() && (has_word(error.diagnostic.text, gone->name) ||
                                        has_word(error.source_line, gone->name));
        });
        if (is_wanted && advice.size() < 3) {
            errors.insert(errors.begin(), gone->causes.begin(), gone->causes.end());
            advice.push_back(fmt::format(
                "'{}' ({}, line {}) is host-only, since {}. Device code cannot use it: write it "
                "for "
                "the device, or do that work on the host and pass the result to the kernel.",
                gone->name, gone->file, gone->line, gone->reason));
        }
    }
    // NVRTC speaks of the namespace that stands in for a name.
    for (Message& error : errors) {
        const std::string name(pointed_word(error));
        const std::size_t at = error.printed.find(error.diagnostic.text);
        if ((error.says("a namespace name is not allowed") ||
             error.says(fmt::format("<unnamed>::{}\" is not a type name", name))) &&
            at != std::string::npos && was_left_out(name)) {
            const std::string text = fmt::format("\"{}\" is host-only", name);
            error.printed.replace(at, error.diagnostic.text.size(), text);
            error.diagnostic.text = text;
        }
    }
    return advice;
}

} // namespace kiln
