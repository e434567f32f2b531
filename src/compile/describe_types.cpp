#include "compile/describe_types.hpp"

#include "base/text.hpp"
#include "image/debug_types.hpp"
#include "types/names.hpp"

#include <algorithm>

namespace kiln {
namespace {

// The debug information has no namespace for these, so those of the kernels and types are tried.
std::vector<std::string> uninstantiated(const SourceTypes& types) {
    constexpr std::size_t most_scopes = 8;
    std::vector<std::string> scopes{""};
    const auto add_scope = [&](std::string_view name) {
        name = name.substr(0, name.find_first_of("<("));
        const std::string scope(
            name.substr(name.rfind(' ') + 1, name.rfind(':') - name.rfind(' ')));
        if (scope.ends_with("::") && scopes.size() < most_scopes &&
            std::ranges::count(scopes, scope) == 0) {
            scopes.push_back(scope);
        }
    };
    std::set<std::string> names;
    for (const Type& type : *types.pool) {
        add_scope(type.name);
        if (type.size == 0 && type.form == JITKILN_FORM_UNKNOWN && type.name.ends_with('>')) {
            names.insert(type.name);
        }
    }
    for (const auto& [name, declared] : types.declared) {
        add_scope(name);
    }
    std::vector<std::string> spellings;
    for (const std::string& name : names) {
        for (const std::string& scope : scopes) {
            spellings.push_back(fmt::format(
                "{}{}{}",
                scope.empty() ? "" : "using namespace " + scope.substr(0, scope.size() - 2),
                scope.empty() ? "" : "; ", Questions::describing(name)));
        }
    }
    return spellings;
}

std::set<std::string_view> names_of_classes(const Tokens& tokens) {
    std::set<std::string_view> names;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        if (tokens[i].kind == Token::word && has_word("struct class union enum", tokens[i].text)) {
            // An alignment may come before the name.
            const bool has_alignment = tokens[i + 2].text == "(" && i + 6 < tokens.size();
            const std::size_t name = has_alignment ? i + 5 : i + 1;
            if (tokens[name + 1].text == "{" || tokens[name + 1].text == ":") {
                names.insert(tokens[name].text);
            }
        }
    }
    return names;
}

} // namespace

CompileRequest request_for_types(CompileRequest request) {
    CompileOptions& options = request.options;
    const auto is_among = [](std::string_view word, std::string_view names) {
        return contains(names, fmt::format(" {} ", trim(word.substr(0, word.find('=')))));
    };
    constexpr std::string_view debug = " -G --device-debug ";
    constexpr std::string_view lesser = " -lineinfo --generate-line-info -dopt --dopt -Ofc"
                                        " --Ofast-compile ";
    const bool had_debug =
        std::erase_if(options.others,
                      [&](const auto& option) { return is_among(option.name, debug); }) +
            std::erase_if(options.unknown,
                          [&](const auto& word) { return is_among(word, debug); }) >
        0;
    std::erase_if(options.others,
                  [&](const auto& option) { return is_among(option.name, lesser); });
    std::erase_if(options.unknown, [&](const auto& word) { return is_among(word, lesser); });
    options.others.push_back({"-G", std::nullopt});
    // Or else a header could declare other types than the code has.
    constexpr const char* debug_macro = "__CUDACC_DEBUG__";
    if (!had_debug && std::ranges::count(options.macros, debug_macro, &MacroOption::name) == 0) {
        options.macros.push_back({debug_macro, std::nullopt});
    }
    // Without this, a struct that is only pointed to has no members.
    options.cudafe.emplace_back("--no_remove_unneeded_entities");
    request.relocatable |= request.format == JITKILN_FORMAT_LTO_IR;
    request.format = JITKILN_FORMAT_PTX;
    request.variables.clear();
    request.watched_words.clear();
    request.wants_types = true;
    return request;
}

bool seems_to_need_types(const CompileRequest& request) {
    std::vector<Tokens> texts{read_tokens(request.text.view())};
    for (const auto& [name, text] : request.headers) {
        texts.push_back(read_tokens(text.view()));
    }
    std::set<std::string_view> classes{"span", "mdspan", "Params", "Arguments"};
    for (const Tokens& tokens : texts) {
        classes.merge(names_of_classes(tokens));
    }
    for (const Tokens& tokens : texts) {
        bool is_in_kernel_head = false;
        for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
            const std::string_view text = tokens[i].text;
            is_in_kernel_head =
                text == "__global__" || (is_in_kernel_head && text != "{" && text != ";");
            if (is_in_kernel_head && classes.contains(text) && tokens[i + 1].text != "::") {
                return true;
            }
        }
    }
    return false;
}

std::string collect_types(FrontEnd& front_end, RunGoal goal, const RunOutput& output,
                          Questions questions) {
    SourceTypes types = read_debug_types(output.ptx);
    constexpr int most_runs = 4;
    bool has_new = questions.add_statements(uninstantiated(types));
    for (int runs = 0; has_new && runs < most_runs; ++runs) {
        const RunOutput more = front_end.run(goal, questions);
        if (more.succeeded) {
            types = read_debug_types(more.ptx);
        }
        has_new = more.succeeded ? questions.add_statements(uninstantiated(types))
                                 : questions.drop_statements(errors_in(more.messages));
    }
    return write_source_types(types);
}

} // namespace kiln
