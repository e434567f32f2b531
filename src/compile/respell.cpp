#include "compile/respell.hpp"

#include "base/text.hpp"
#include "compile/encoding.hpp"

#include <algorithm>
#include <set>

namespace kiln {
namespace {

std::string_view word_at(const Sources::Place& place) {
    const std::string_view text = place.entry->file.text();
    return first_word(text.substr(place.at - text.data()));
}

// After `using namespace std`, a call sees both NVRTC's function and libcu++'s. In std itself the
// first hides the second.
bool qualify_call(const Message& error, const Sources::Place& place) {
    const std::string_view before(place.entry->file.text().data(), place.at);
    if (!(error.says("more than one instance of") || error.says("\" is ambiguous")) ||
        word_at(place) != error.quoted() || trim(before).ends_with("::") ||
        !contains(error.printed, "cuda::std::")) {
        return false;
    }
    place.entry->file.insert(place.at, "std::");
    return true;
}

// A template that std takes from libcu++ has to be specialized there.
bool move_specialization(const Message& error, const Sources::Place& place) {
    SourceFile& file = place.entry->file;
    const Declaration* declaration = file.declaration_at(place.at);
    if (declaration == nullptr || !declaration->is_specialization ||
        declaration->owner != Declaration::none || place.at >= declaration->head.end() ||
        !error.says("in the current scope")) {
        return false;
    }
    if (declaration->scope == "std::") {
        file.insert(declaration->text.data(), "} namespace cuda { namespace std { ");
        file.insert(declaration->text.end(), " } } namespace std {");
        return true;
    }
    const auto name = std::find(declaration->words.begin(), declaration->words.end(), "std");
    if (name != declaration->words.end()) {
        file.insert(name->data(), "cuda::");
    }
    return name != declaration->words.end();
}

// NVRTC takes letters beyond ASCII in a name only as escapes.
bool escape_names(SourceFile& file) {
    bool changed = false;
    const auto escape = [&](const Token& token) {
        if (token.kind != Token::word || file.is_removed(token.text.data())) {
            return;
        }
        if (std::string escaped = with_escapes(token.text); escaped != token.text) {
            file.replace(token.text, std::move(escaped));
            changed = true;
        }
    };
    for (const Token& token : read_tokens(file.text())) {
        escape(token);
        if (token.kind == Token::directive && has_word(token.text, "define")) {
            std::ranges::for_each(read_directive(token), escape);
        }
    }
    return changed;
}

} // namespace

bool respell(const Messages& errors, Sources& sources) {
    bool changed = false;
    std::set<const void*> done;
    for (const Message& error : errors) {
        const bool may_help =
            error.says("unrecognized token") || contains(error.printed, "cuda::std::");
        const Sources::Place place = may_help ? sources.locate(error) : Sources::Place();
        if (!place || place.entry->origin == Sources::Origin::adopted) {
            continue;
        }
        if (error.says("unrecognized token")) {
            changed |= done.insert(place.entry).second && escape_names(place.entry->file);
        } else if (!done.contains(place.at) &&
                   (qualify_call(error, place) || move_specialization(error, place))) {
            done.insert(place.at);
            changed = true;
        }
    }
    return changed;
}

} // namespace kiln
