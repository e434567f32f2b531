// The link step, in the shape that base/step.hpp describes.
#pragma once

#include "base/step.hpp"
#include "link/link.hpp"
#include "link/warnings.hpp"

namespace kiln {

struct LinkStep : StepDefaults {
    using Request = LinkRequest;
    using Result = LinkResult;
    static constexpr std::string_view name = "link";
    static constexpr StepCounter counter = StepCounter::links;

    static std::string describe(const Request& request) {
        return fmt::format("the link of {} for {}", quoted_names(request.inputs),
                           request.architecture.name());
    }

    static Result run(const Toolkit& toolkit, const Request& request, FileTrace& trace) {
        return link(toolkit, request, trace);
    }

    /// CUDA 12's nvJitLink prints the warnings that later ones log.
    static void add_printed(const Request& request, Result& result, std::string_view printed) {
        append_lines(result.log, apply_warning_options(request, printed));
    }

    static bool has_spoilt_process() { return !can_link_again(); }
};

} // namespace kiln
