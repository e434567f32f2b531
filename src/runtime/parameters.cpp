#include "runtime/parameters.hpp"

#include "binary/target_types.hpp"
#include "types/convert.hpp"
#include "types/members.hpp"
#include "types/records.hpp"

#include <cstring>

namespace kiln {

Parameters::Parameters(const Target& target, std::size_t kernel)
    : target_(target), kernel_(target.reflection.kernels[kernel]), types_(kernel_.params.size()) {}

inline const Type& Parameters::type(std::size_t index) const {
    const Type* known = types_[index].load(std::memory_order_acquire);
    if (known == nullptr) [[unlikely]] {
        known = &param_type(target_, kernel_, index);
        types_[index].store(known, std::memory_order_release);
    }
    return *known;
}

template <class Call>
void Parameters::about_argument(std::size_t index, const Call& call) const {
    try {
        call();
    } catch (const Mismatch& wrong) {
        const std::string path =
            wrong.path.empty()
                ? ""
                : fmt::format(" ({}{})", param_name(target_, kernel_, index), wrong.path);
        wrong.report(fmt::format("kernel '{}': argument {}{}", kernel_.name, index + 1, path),
                     "parameter");
    }
}

void Parameters::check(std::size_t index, jitkiln_type given) const {
    const Param& param = kernel_.params[index];
    if (!accepts(param.type, param.size, without_record(given))) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "kernel '{}': argument {} is {}, but the parameter is {}", kernel_.name, index + 1,
             describe_value(without_record(given)), describe_type(param.type, param.size));
    }
    if (needs_whole_type(param.type, given)) {
        about_argument(index, [&] { compare_value(type(index), given, suited_); });
    }
}

void Parameters::pack(std::size_t index, std::string_view path, const jitkiln_value& value,
                      char* to) const {
    about_argument(index, [&] {
        const Param& param = kernel_.params[index];
        if (!path.empty()) {
            const Member part = follow_path(type(index), path);
            in_part(part.name, [&] { pack_member(value, part, to, suited_); });
        } else if (is_raw_bytes(value) && value.count == param.size) {
            std::memcpy(to, data_of(value).data(), param.size);
        } else {
            pack_value(value, type(index), to, suited_, param.type.kind);
        }
    });
}

} // namespace kiln
