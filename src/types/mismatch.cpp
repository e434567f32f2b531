#include "types/mismatch.hpp"

#include "types/values.hpp"

namespace kiln {

void Mismatch::report(std::string_view subject, std::string_view noun) const {
    const std::string_view part = path.ends_with(']') ? "element" : "member";
    fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is {}, but the {} {}{}{}", subject, found,
         path.empty() ? noun : part, wanted, advice.empty() ? "" : "; ", advice);
}

void mismatch(std::string found, const Type& wanted, std::string advice) {
    const std::string bytes = fmt::format("{} byte{}", wanted.size, wanted.size == 1 ? "" : "s");
    Mismatch wrong;
    wrong.found = std::move(found);
    wrong.wanted =
        wanted.name.empty() ? "has " + bytes : fmt::format("is '{}' ({})", wanted.name, bytes);
    wrong.advice = std::move(advice);
    throw Mismatch(std::move(wrong));
}

} // namespace kiln
