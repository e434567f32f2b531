// The link step, in the shape that base/step.hpp describes.
#pragma once

#include "base/file.hpp"
#include "base/step.hpp"
#include "link/link.hpp"
#include "link/link_options.hpp"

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

    /// A link takes in the first libcudadevrt.a when the code needs it.
    static std::vector<std::string> tools(const Toolkit& toolkit, const Request& /*request*/) {
        std::vector<std::string> paths;
        for (const std::string& folder : toolkit.library_paths) {
            if (is_file(paths.emplace_back(join_path(folder, "libcudadevrt.a")))) {
                break;
            }
        }
        return paths;
    }

    static Result run(const Toolkit& toolkit, const Request& request, FileTrace& trace) {
        return link(toolkit, request, trace);
    }

    /// CUDA 12's nvJitLink prints the warnings that later ones log.
    static void add_printed(const Request& request, Result& result, std::string_view printed) {
        append_lines(result.log, apply_warning_options(with_checked_options(request), printed));
    }

    static bool has_spoilt_process() { return !can_link_again(); }
};

} // namespace kiln
