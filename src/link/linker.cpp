#include "link/linker.hpp"

#include "base/file.hpp"
#include "base/text.hpp"
#include "link/warnings.hpp"
#include "options/code_options.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <future>
#include <pthread.h>

namespace kiln {
namespace {

// When nvJitLink refuses machine code it returns with a lock held, and every later link on another
// thread waits for ever (seen in 12.4 and 13.0).
std::atomic<bool> lock_was_left_held{false};

/// After a link that compiled PTX, nvJitLink crashes if it has to report anything on that thread
/// again. So each run has a thread of its own, with room for the optimizer's recursion.
LinkerRun run_on_new_thread(std::packaged_task<LinkerRun()> task) {
    const auto start = [](void* argument) -> void* {
        (*static_cast<decltype(&task)>(argument))();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, std::size_t{64} << 20U);
    pthread_t thread{};
    const int status = pthread_create(&thread, &attributes, start, &task);
    pthread_attr_destroy(&attributes);
    if (status != 0) {
        fail(JITKILN_ERROR_OUT_OF_MEMORY, "cannot start a thread for the linker: {}",
             system_message(status));
    }
    pthread_join(thread, nullptr);
    return task.get_future().get();
}

int input_type(jitkiln_format format) {
    switch (format) {
    case JITKILN_FORMAT_CUBIN:
        return NvJitLink::cubin_input;
    case JITKILN_FORMAT_PTX:
        return NvJitLink::ptx_input;
    case JITKILN_FORMAT_LTO_IR:
        return NvJitLink::lto_ir_input;
    default:
        return NvJitLink::fatbin_input;
    }
}

class Session {
public:
    explicit Session(const NvJitLink& api) : api_(api) {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() {
        if (handle_ != nullptr) {
            api_.destroy(&handle_);
        }
    }

    LinkerRun run(const std::vector<std::string>& options,
                  const std::vector<const Image*>& inputs) {
        create(options);
        LinkerRun result;
        for (const Image* input : inputs) {
            // nvJitLink reads PTX up to the NUL that follows a blob.
            const std::size_t size = input->bytes.size() + (input->format == JITKILN_FORMAT_PTX);
            if (api_.add_data(handle_, input_type(input->format), input->bytes.data(), size,
                              input->name.c_str()) != NvJitLink::success) {
                result.refused = input;
                break;
            }
        }
        const bool completed = !result.refused && api_.complete(handle_) == NvJitLink::success;
        const std::string errors = text(api_.error_log);
        if (contains(errors, "bad input:")) {
            lock_was_left_held = true;
        }
        // It reports success after some errors, such as a duplicate symbol.
        result.succeeded = completed && !contains(errors, "error") && !contains(errors, "ERROR");
        result.log = without_chatter(text(api_.info_log) + "\n" + errors);
        if (result.succeeded) {
            const bool wants_ptx = std::ranges::count(options, "-ptx") != 0;
            result.image = wants_ptx ? text(api_.ptx) : fetch(api_.cubin);
        }
        return result;
    }

private:
    void create(const std::vector<std::string>& options) {
        std::vector<const char*> words;
        words.reserve(options.size());
        for (const std::string& option : options) {
            words.push_back(option.c_str());
        }
        const NvJitLink::Result result =
            api_.create(&handle_, static_cast<std::uint32_t>(words.size()), words.data());
        if (result != NvJitLink::success) {
            const std::string reason = handle_ != nullptr ? text(api_.error_log) : "";
            fail(JITKILN_ERROR_LINK, "nvJitLink {} does not take the options '{}'{}{}",
                 cuda_version_text(api_.version), join(options, " "), reason.empty() ? "" : ": ",
                 trim(reason));
        }
    }

    std::string fetch(const NvJitLink::Output& output) const {
        std::size_t size = 0;
        if (output.size(handle_, &size) != NvJitLink::success || size == 0) {
            return {};
        }
        std::string bytes(size, '\0');
        return output.copy(handle_, bytes.data()) == NvJitLink::success ? bytes : std::string();
    }

    std::string text(const NvJitLink::Output& output) const {
        std::string bytes = fetch(output);
        bytes.resize(std::min(bytes.find('\0'), bytes.size()));
        return bytes;
    }

    static std::string without_chatter(std::string_view log) {
        std::string result;
        for (const std::string_view line : split(log, '\n')) {
            if (!trim(line).empty() && !contains(line, "LTOIR Container created")) {
                result.append(line) += '\n';
            }
        }
        return result;
    }

    const NvJitLink& api_;
    NvJitLink::Handle handle_ = nullptr;
};

std::string demangle_quoted(std::string_view text) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(text, '\'')) {
        parts.push_back(demangle(part));
    }
    return join(parts, "'");
}

} // namespace

bool can_link_again() {
    return !lock_was_left_held;
}

LinkerRun run_linker(const NvJitLink& api, std::vector<std::string> options,
                     const std::vector<const Image*>& inputs) {
    if (!can_link_again()) {
        fail(JITKILN_ERROR_LINK,
             "nvJitLink cannot link again in this process, since it refused an input of an earlier "
             "link; turn off the in-process mode, or start the process again");
    }
    std::erase_if(options, is_about_warnings);
    // Its own cache would start the driver. 12.4 knows the option only by its long name.
    std::erase(options, "-no-cache");
    options.emplace_back(api.version >= 12050 ? "-no-cache" : "--no-cache");
    // -fma=0 reaches only the optimizer, and ptxas would fuse what inline assembly holds, as for
    // __half.
    const auto tells_ptxas = [](std::string_view option) {
        return starts_with_any(option, {"-Xptxas=-fmad", "-Xptxas=--fmad"});
    };
    if (forbids_fusing(options) && std::ranges::none_of(options, tells_ptxas)) {
        options.emplace_back("-Xptxas=--fmad=false");
    }
    return run_on_new_thread(
        std::packaged_task<LinkerRun()>([&] { return Session(api).run(options, inputs); }));
}

std::vector<Diagnostic> read_linker_log(std::string_view log) {
    constexpr std::pair<std::string_view, jitkiln_severity> marks[] = {
        {"error   :", JITKILN_SEVERITY_ERROR},
        {"fatal   :", JITKILN_SEVERITY_ERROR},
        {"error:", JITKILN_SEVERITY_ERROR},
        {"warning :", JITKILN_SEVERITY_WARNING},
        {"warning:", JITKILN_SEVERITY_WARNING}};
    std::vector<Diagnostic> diagnostics;
    for (const std::string_view line : split(log, '\n')) {
        for (const auto& [mark, severity] : marks) {
            const std::size_t at = line.rfind(mark);
            if (at == std::string_view::npos) {
                continue;
            }
            Diagnostic& each = diagnostics.emplace_back();
            each.severity = severity;
            each.text = demangle_quoted(trim(line.substr(at + mark.size())));
            // As in "ptxas application ptx input, line 12; error   : ...".
            if (const std::size_t place = line.substr(0, at).rfind(", line ");
                place != std::string_view::npos) {
                std::from_chars(line.data() + place + 7, line.data() + at, each.line);
            }
            break;
        }
    }
    return diagnostics;
}

} // namespace kiln
