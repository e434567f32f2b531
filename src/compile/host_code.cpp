#include "compile/host_code.hpp"

#include "base/text.hpp"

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

bool is_data_member(const Declaration& declaration) {
    return declaration.owner != Declaration::none && declaration.kind == Declaration::other &&
           !declaration.has("static") && !declaration.has("using") && !declaration.has("typedef") &&
           !declaration.has("friend") && !declaration.has("static_assert");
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

// A constant has one value on both sides, so device code may have its own copy. Of any other
// variable it may ask for the size or the type.
bool is_needed_on_device(const Declaration& variable, const Sources& sources, const Words& device) {
    const std::string_view name = variable.name;
    const std::size_t star = variable.head.rfind('*');
    const bool is_constant =
        variable.has("constexpr") ||
        (star == std::string_view::npos ? variable.has("const")
                                        : has_word(variable.head.substr(star), "const"));
    const auto is_in = [&](const Declaration& user) {
        const bool is_device = user.has_any(device);
        if (&user == &variable || !has_word(user.text, name) ||
            !(is_device || user.kind == Declaration::other)) {
            return false;
        }
        return (is_device && is_constant) || contains(user.text, fmt::format("sizeof({})", name)) ||
               contains(user.text, fmt::format("sizeof {}", name)) ||
               contains(user.text, fmt::format("decltype({})", name));
    };
    return std::any_of(sources.entries().begin(), sources.entries().end(),
                       [&](const Sources::Entry& entry) {
                           return has_word(entry.file.text(), name) &&
                                  std::ranges::any_of(entry.file.declarations(), is_in);
                       });
}

// In `static struct Tally { ... } tally;` only the variable is the host's.
void remove_variables_of(SourceFile& file, const Declaration& type) {
    for (const std::string_view word : type.words) {
        if (has_word("static extern inline const constexpr volatile thread_local", word)) {
            file.remove(word);
        }
    }
    file.remove({type.body.end(), type.text.end() - 1});
}

// The name before each <<< that has template arguments.
std::vector<std::string> launched_instances(std::string_view body) {
    std::vector<std::string> names;
    const Tokens tokens = read_tokens(body);
    for (std::size_t end = 1; end < tokens.size(); ++end) {
        if (tokens[end - 1].text != ">" ||
            !body.substr(tokens[end].text.data() - body.data()).starts_with("<<<")) {
            continue;
        }
        std::size_t first = end - 1;
        for (int depth = 1; depth > 0 && first > 0;) {
            --first;
            depth += tokens[first].text == ">" ? 1 : tokens[first].text == "<" ? -1 : 0;
        }
        for (first -= first > 0 ? 1 : 0; first >= 2 && tokens[first - 1].text == "::" &&
                                         tokens[first - 2].kind == Token::word;) {
            first -= 2;
        }
        names.emplace_back(tokens[first].text.data(), tokens[end].text.data());
    }
    return names;
}

std::string_view unqualified(std::string_view name) {
    name = name.substr(0, name.find('<'));
    if (contains(name, "operator")) {
        return "operator";
    }
    return name.substr(name.find_last_of(":~") + 1);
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
    if (is_device || declaration.has("static_assert")) {
        return false;
    }
    const Messages& own = declaration.kind == Declaration::type && faults.in_head.empty()
                              ? faults.in_body
                              : faults.in_head;
    if (!own.empty()) {
        const bool is_host = annotated_.contains(&declaration) || faults.is_host_function ||
                             !faults.host_variables.empty();
        if (!is_host_name(own[0]) && !names_host_library(declaration.head) &&
            !(is_host &&
              (own[0].says("already been declared") || own[0].says("dynamic initialization")))) {
            return false;
        }
        // A class with one member less would have another layout, so the whole class goes.
        const Declaration& whole = is_data_member(declaration)
                                       ? entry.file.declarations()[declaration.owner]
                                       : declaration;
        const bool is_plain_class = whole.kind == Declaration::type && !whole.has("typedef") &&
                                    whole.words.size() > 1 &&
                                    (&whole != &declaration || faults.in_head.empty());
        const bool changed = leave_out(entry, whole, is_plain_class ? Keep::head : Keep::nothing,
                                       "it needs what only the host has", own);
        if (changed && whole.kind == Declaration::other && !whole.is_template &&
            !whole.has("using") && !whole.has("typedef") && !whole.has("friend")) {
            bar_names(entry.file, whole, {std::string(whole.name)});
        }
        return changed;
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
    const bool defines_type = !variable.body.empty() && variable.kind != Declaration::function &&
                              !has_word("struct class union", variable.name);
    if (!leave_out(entry, variable, defines_type ? Keep::type : Keep::nothing,
                   "it is a variable with no __device__, __constant__ or __managed__")) {
        return false;
    }
    const LeftOut first = left_out_.back();
    left_out_.pop_back();
    for (const std::string& name : faults.host_variables) {
        left_out_.emplace_back(first).name = name.empty() ? first.name : name;
    }
    bar_names(entry.file, variable, faults.host_variables);
    return true;
}

// Device code that uses the name must fail, and not find another thing of that name further out.
void HostCode::bar_names(SourceFile& file, const Declaration& variable,
                         const std::vector<std::string>& names) {
    if (variable.is_qualified || variable.is_template || !variable.body.empty() ||
        (variable.scope.empty() && variable.owner == Declaration::none)) {
        return;
    }
    for (const std::string& name : names) {
        if (!name.empty() && has_word(variable.text, name)) {
            file.insert(variable.text.end(), fmt::format(" struct {};", name));
        }
    }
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
    const bool needs_host = !faults.in_body.empty() && !faults.in_body[0].says("expected ");
    if (needs_host) {
        changed |=
            leave_out_body(entry, function, "it cannot be compiled for the device", faults.in_body);
    } else if (faults.is_explicit_host && !function.has("constexpr") && !function.has("auto")) {
        changed |= leave_out_body(entry, function, "it is marked __host__");
    }
    if (faults.is_host_function && changed && !done_.contains({&function, Keep::nothing})) {
        annotate(entry.file, function);
    }
    return changed;
}

// Whether the error comes of a name that nvcc would have had from the host, and not of a slip.
bool HostCode::is_host_name(const Message& error) const {
    if (error.says("namespace \"std") || error.says("namespace \"thrust") ||
        error.says("namespace \"cub") || error.says("namespace \"cuda::std") ||
        error.says("incomplete type")) {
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

// As an inline function, it is in relocatable code only if that calls it.
void HostCode::annotate(SourceFile& file, const Declaration& function) {
    const bool may_be_inline = function.has("inline") || function.has("constexpr") ||
                               function.has("static") ||
                               std::ranges::any_of(function.words, may_be_macro);
    const bool is_emitted = function.owner == Declaration::none && !function.body.empty() &&
                            !done_.contains({&function, Keep::head});
    file.insert(annotation_place(function),
                is_emitted && !may_be_inline ? "__device__ inline " : "__device__ ");
}

bool HostCode::leave_out_body(Sources::Entry& entry, const Declaration& function,
                              std::string reason, Messages causes) {
    // A member cannot be declared again outside its class.
    return leave_out(entry, function, function.is_qualified ? Keep::nothing : Keep::head,
                     std::move(reason), std::move(causes));
}

bool HostCode::leave_out(Sources::Entry& entry, const Declaration& declaration, Keep keep,
                         std::string reason, Messages causes) {
    if (done_.contains({&declaration, Keep::nothing}) ||
        !done_.emplace(&declaration, keep).second) {
        return false;
    }
    SourceFile& file = entry.file;
    if (keep == Keep::nothing) {
        file.remove(declaration.text);
    } else if (keep == Keep::type) {
        remove_variables_of(file, declaration);
    } else if (!declaration.body.empty()) {
        // Its declaration stays, so overloads resolve as before and pointers to a class still work.
        file.remove({declaration.body.data(), declaration.text.end()});
        file.insert(declaration.body.data(), ";");
    }
    for (std::string& name : launched_instances(declaration.body)) {
        launched_.push_back(std::move(name));
    }
    left_out_.push_back(
        {std::string(declaration.name), file.name(), file.line_of(declaration.text.data()),
         entry.origin != Sources::Origin::adopted, std::move(reason), std::move(causes)});
    return true;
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
    return advice;
}

} // namespace kiln
