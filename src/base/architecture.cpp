#include "base/architecture.hpp"

#include "base/error.hpp"

#include <charconv>

namespace kiln {
namespace {

// Machine code for these runs on no other device, and they run no other's.
bool stands_alone(std::uint32_t number) {
    return number == 53 || number == 62 || number == 72 || number == 87 || number == 88 ||
           number == 101;
}

} // namespace

Architecture Architecture::parse(std::string_view text) {
    Architecture result;
    result.is_virtual = text.starts_with("compute_");
    if (result.is_virtual || text.starts_with("sm_")) {
        std::string_view digits = text.substr(text.find('_') + 1);
        if (digits.ends_with('a') || digits.ends_with('f')) {
            result.suffix = digits.back();
            digits.remove_suffix(1);
        }
        std::from_chars(digits.data(), digits.data() + digits.size(), result.number);
        if (result.number >= 10 && result.number <= 999 && result.name() == text) {
            return result;
        }
    }
    fail(JITKILN_ERROR_INVALID_ARGUMENT,
         "'{}' is not an architecture; write one like sm_90, sm_90a or compute_90", text);
}

std::string Architecture::name() const {
    return fmt::format("{}_{}{}", is_virtual ? "compute" : "sm", number,
                       std::string_view(&suffix, suffix == '\0' ? 0 : 1));
}

bool Architecture::runs_on(std::uint32_t device) const {
    if (is_virtual && suffix == '\0') {
        return device >= number;
    }
    if (suffix == 'a' || stands_alone(number) || stands_alone(device)) {
        return device == number;
    }
    return device >= number && device / 10 == number / 10;
}

std::string cuda_version_text(std::uint32_t version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

} // namespace kiln
