#include "compile/ptx_answers.hpp"

#include "base/text.hpp"
#include "compile/encoding.hpp"

#include <charconv>

namespace kiln {
namespace {

constexpr std::string_view answer_name = "__jitkiln_answer_";

// Calls `use` with each piece of the text: a whole function, declared or defined, or else a line.
// cicc starts a function with its directives, and ends it with a line of its own.
template <class Use>
void for_each_piece(std::string_view ptx, const Use& use) {
    while (!ptx.empty()) {
        const std::string_view line = ptx.substr(0, ptx.find('\n'));
        std::size_t end = line.size();
        if (line.starts_with('.') && contains(line, ".func ")) {
            while (end + 1 < ptx.size() && ptx[end + 1] != ';' && ptx[end + 1] != '}') {
                end = std::min(ptx.find('\n', end + 1), ptx.size());
            }
            end = std::min(ptx.find('\n', std::min(end + 1, ptx.size())), ptx.size());
        }
        use(line, ptx.substr(0, end + 1));
        ptx.remove_prefix(std::min(end + 1, ptx.size()));
    }
}

} // namespace

std::string answer_functions(const std::vector<std::string>& expressions) {
    std::string text;
    for (std::size_t i = 0; i < expressions.size(); ++i) {
        const std::string line = line_directive(i + 1, expression_file);
        text +=
            fmt::format("{0}static __device__ __attribute__((used)) const volatile void* {1}{2}_() "
                        "{{ return (const volatile void*)({3}\n{0}); }}\n",
                        line, answer_name, i, expressions[i]);
    }
    return text;
}

Answers read_answers(std::string_view ptx, const std::vector<std::string>& expressions) {
    Answers answers;
    for_each_piece(ptx, [&](std::string_view first_line, std::string_view piece) {
        const std::size_t name = first_line.rfind(answer_name);
        std::size_t index = expressions.size();
        if (name != std::string_view::npos) {
            std::from_chars(&first_line[name] + answer_name.size(), first_line.end(), index);
        }
        // As in `mov.u64 %rd1, _Z1kPf;`
        for (const std::string_view line : split(index < expressions.size() ? piece : "", '\n')) {
            const std::string_view operand = first_word(trim(line.substr(line.rfind(',') + 1)));
            if ((trim(line).starts_with("mov.") || trim(line).starts_with("cvta.")) &&
                !operand.empty() && (operand[0] < '0' || operand[0] > '9') &&
                !operand.starts_with("__local_depot")) {
                answers.emplace(expressions[index], operand);
            }
        }
    });
    return answers;
}

std::string without_answer_functions(std::string_view ptx) {
    std::string kept;
    for_each_piece(ptx, [&](std::string_view first_line, std::string_view piece) {
        const bool is_ours = contains(first_line, ".func ") && (contains(first_line, answer_name) ||
                                                                contains(first_line, "9__jitkiln"));
        kept += is_ours ? "" : piece;
    });
    return kept;
}

} // namespace kiln
