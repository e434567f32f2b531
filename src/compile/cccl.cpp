#include "compile/cccl.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace kiln {
namespace {

bool kernels_use_thrust(const Sources& sources) {
    Words device = sources.spellings_of("__device__");
    device.merge(sources.spellings_of("__global__"));
    const auto uses = [&](const Declaration& one) {
        return one.has_any(device) && has_word(one.text, "thrust");
    };
    return std::ranges::any_of(sources.entries(), [&](const Sources::Entry& entry) {
        return std::ranges::any_of(entry.file.declarations(), uses);
    });
}

// "" if the header may stay.
std::string_view substitute_for(std::string_view name, bool keeps_algorithms) {
    if (name.starts_with("cub/device/device_") || name == "cub/util_allocator.cuh") {
        return "<cub/cub.cuh>";
    }
    if (!name.starts_with("thrust/")) {
        return {};
    }
    name.remove_prefix(name.find('/') + 1);
    const bool holds_memory = name.ends_with("_vector.h") || name.starts_with("device_") ||
                              name.starts_with("system") || name.starts_with("mr/") ||
                              name.starts_with("async/");
    const bool is_small =
        contains(" complex.h functional.h limits.h pair.h swap.h tuple.h version.h ",
                 fmt::format(" {} ", name));
    return holds_memory || !(is_small || keeps_algorithms) ? "<jitkiln/thrust.h>" : "";
}

} // namespace

bool mend_cccl_includes(Plan& plan, const Messages& errors) {
    const auto is_in_cccl = [](const Message& error) {
        return contains(error.diagnostic.file, "thrust/") ||
               contains(error.diagnostic.file, "cub/");
    };
    if (std::ranges::none_of(errors, is_in_cccl)) {
        return false;
    }
    const bool keeps_algorithms = kernels_use_thrust(plan.sources);
    bool changed = keeps_algorithms && plan.prelude.add("jitkiln/sequential_thrust.h");
    for (Sources::Entry& entry : plan.sources.entries()) {
        for (const Include& include : entry.file.directives().includes) {
            const std::string_view substitute = substitute_for(include.name, keeps_algorithms);
            if (!substitute.empty() && !entry.file.is_removed(include.with_quotes().data())) {
                entry.file.replace(include.with_quotes(), std::string(substitute));
                changed = true;
            }
        }
    }
    if (changed) {
        plan.prelude.hide_host_annotation();
        plan.more_options.insert(no_error_limit);
    }
    return changed;
}

} // namespace kiln
