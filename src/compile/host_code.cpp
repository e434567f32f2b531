#include "compile/host_code.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace kiln {

// The errors of one declaration.
struct HostCode::Faults {
    bool is_host_function = false;
    bool is_explicit_host = false;
    bool is_host_variable = false;
    bool is_host_lambda = false;
    Messages in_head;
    Messages in_body;
};

namespace {

bool has_device_annotation(const Declaration& declaration) {
    return declaration.has("__device__") || declaration.has("__global__") ||
           declaration.has("__constant__") || declaration.has("__shared__") ||
           declaration.has("__managed__");
}

bool is_data_member(const Declaration& declaration) {
    return declaration.owner != Declaration::none && declaration.kind == Declaration::other &&
           !declaration.has("static") && !declaration.has("using") && !declaration.has("typedef") &&
           !declaration.has("friend") && !declaration.has("static_assert");
}

bool holds(std::string_view part, const char* place) {
    return !part.empty() && place >= part.data() && place < part.end();
}

// Device code may ask for the size or the type of a host variable.
bool is_measured(const SourceFile& file, std::string_view name) {
    const std::string_view text = file.text();
    return contains(text, fmt::format("sizeof({})", name)) ||
           contains(text, fmt::format("sizeof {}", name)) ||
           contains(text, fmt::format("decltype({})", name));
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
            found.is_host_variable |= error.says("a host variable");
            found.is_host_lambda |= error.says("lambda");
        }
    }
    bool changed = false;
    for (const auto& [entry, declaration] : order) {
        changed |= mend(faults[declaration], *entry, *declaration);
    }
    return changed;
}

bool HostCode::mend(const Faults& faults, Sources::Entry& entry, const Declaration& declaration) {
    if (has_device_annotation(declaration) || declaration.has("static_assert")) {
        return false;
    }
    const Messages& own = declaration.kind == Declaration::type && faults.in_head.empty()
                              ? faults.in_body
                              : faults.in_head;
    if (!own.empty()) {
        const bool is_host =
            annotated_.contains(&declaration) || faults.is_host_function || faults.is_host_variable;
        if (!is_host_name(own[0]) && !(is_host && own[0].says("already been declared"))) {
            return false;
        }
        // A class with one member less would have another layout, so the whole class goes.
        const Declaration& whole = is_data_member(declaration)
                                       ? entry.file.declarations()[declaration.owner]
                                       : declaration;
        const bool is_plain_class = whole.kind == Declaration::type && !whole.has("typedef") &&
                                    whole.words.size() > 1 &&
                                    (&whole != &declaration || faults.in_head.empty());
        return leave_out(entry, whole, is_plain_class, "it needs what only the host has", own);
    }
    if (faults.is_host_lambda) {
        // Its variable has no other use than to be called, so it waits for -default-device.
        return false;
    }
    if (faults.is_host_variable) {
        if (is_measured(entry.file, declaration.name) && annotated_.insert(&declaration).second) {
            entry.file.insert(declaration.head.data(), "__device__ ");
            return true;
        }
        return leave_out(entry, declaration, false,
                         "it is a variable with no __device__, __constant__ or __managed__");
    }
    return declaration.kind == Declaration::function && mend_function(faults, entry, declaration);
}

bool HostCode::mend_function(const Faults& faults, Sources::Entry& entry,
                             const Declaration& function) {
    if (!faults.is_host_function && !annotated_.contains(&function)) {
        return false;
    }
    if (function.name == "main" && function.scope.empty() && function.owner == Declaration::none) {
        return leave_out(entry, function, false, "it is the host's main function");
    }
    bool changed = annotated_.insert(&function).second;
    // A host function that does not even parse is a mistake, and is reported.
    const bool needs_host = !faults.in_body.empty() && !faults.in_body[0].says("expected ");
    if (needs_host) {
        changed |= leave_out(entry, function, !function.is_qualified,
                             "it cannot be compiled for the device", faults.in_body);
    } else if (faults.is_explicit_host && !function.has("constexpr") && !function.has("auto")) {
        changed |= leave_out(entry, function, !function.is_qualified, "it is marked __host__");
    }
    if (faults.is_host_function && changed && !done_.contains({&function, false})) {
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
    const std::string_view line = error.source_line;
    const std::string_view pointed = first_word(line.substr(std::min(error.column, line.size())));
    return is_host_library_name(pointed) ||
           std::any_of(left_out_.begin(), left_out_.end(), [&](const LeftOut& gone) {
               return gone.name == pointed || has_word(error.diagnostic.text, gone.name);
           });
}

// As an inline function, it is in relocatable code only if that calls it.
void HostCode::annotate(SourceFile& file, const Declaration& function) {
    const bool may_be_inline =
        function.has("inline") || function.has("constexpr") || function.has("static") ||
        std::any_of(function.words.begin(), function.words.end(), [](std::string_view word) {
            return word.starts_with('_') || looks_like_macro(word);
        });
    const bool is_emitted = function.owner == Declaration::none && !function.body.empty() &&
                            !done_.contains({&function, true});
    file.insert(function.head.data(),
                is_emitted && !may_be_inline ? "__device__ inline " : "__device__ ");
}

bool HostCode::leave_out(Sources::Entry& entry, const Declaration& declaration, bool keep_head,
                         std::string reason, Messages causes) {
    if (done_.contains({&declaration, false}) || !done_.emplace(&declaration, keep_head).second) {
        return false;
    }
    SourceFile& file = entry.file;
    if (keep_head && !declaration.body.empty()) {
        // Its declaration stays, so overloads resolve as before and pointers to a class still work.
        file.remove({declaration.body.data(), declaration.text.end()});
        file.insert(declaration.body.data(), ";");
    } else if (declaration.kind == Declaration::type && causes.empty()) {
        // In `struct Tally { ... } tally;` only the variable is the host's.
        file.remove({declaration.body.end(), declaration.text.end() - 1});
    } else if (!keep_head) {
        file.remove(declaration.text);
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
                changed |= leave_out(entry, function, !function.is_qualified,
                                     "it has no __device__ annotation");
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
