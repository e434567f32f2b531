#include "compile/precompile_run.hpp"

#include "base/text.hpp"
#include "compile/messages.hpp"
#include "toolkit/nvrtc.hpp"
#include "trace/pch_files.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr std::string_view end_of_start = "jitkiln-end-of-includes";

void add_pch_options(std::vector<std::string>& options, std::string_view verb) {
    options.push_back(fmt::format("--{}-pch={}", verb, PchFiles::path));
    options.emplace_back("--pch-messages=false");
    // Instantiating early would miss overloads and specializations that come below the includes.
    options.emplace_back("--instantiate-templates-in-pch=false");
}

// Both runs begin with the same warnings about options, if there are any.
std::string join_logs(std::string_view warnings, std::string_view log) {
    const auto is_about_options = [](std::string_view line) {
        return line.starts_with("nvrtc: ") || line.starts_with("Command-line ");
    };
    std::size_t shared = 0;
    for (const std::string_view line : split(log, '\n')) {
        if (!line.empty() && !is_about_options(line)) {
            break;
        }
        shared = std::min(shared + line.size() + 1, log.size());
    }
    std::string joined(log.substr(0, shared));
    for (const std::string_view line : split(warnings, '\n')) {
        joined += line.empty() || is_about_options(line) ? "" : fmt::format("{}\n", line);
    }
    return joined.append(log.substr(shared));
}

} // namespace

bool HeaderList::is_in_memory(const std::string& path) {
    if (const auto header = input_.headers.find(path); header != input_.headers.end()) {
        headers.push_back({path, true, header->second.size()});
        texts.push_back(header->second);
    }
    return rules_.is_in_memory(path) || contains(path, prefix_mark);
}

Blob HeaderList::prepare(const std::string& path, const Blob& bytes) {
    headers.push_back({path, false, bytes.size()});
    texts.push_back(bytes);
    return rules_.prepare(path, bytes);
}

bool prepare_for_pch(const Toolkit& toolkit) {
    // A worker has one toolkit for all its life.
    static const bool is_ready = [&] {
        const nvrtc::Library& api = nvrtc::load(toolkit);
        return api.set_pch_heap_size != nullptr && reserve_pch_heap(toolkit.nvrtc) &&
               api.set_pch_heap_size(pch_heap_bytes) == nvrtc::success;
    }();
    return is_ready;
}

std::string make_pch(const Toolkit& toolkit, NvrtcInput start, FileTrace& trace, HeaderRules& rules,
                     int file, PchRecord& record, std::size_t threads) {
    // NVRTC writes the file at the pragma. The error then saves the rest of the compile.
    start.text += fmt::format("#pragma nv_hdrstop\n#error {}\n", end_of_start);
    add_pch_options(start.options, "create");
    HeaderList list(rules, start);
    PchFiles files(file, 0); // NOLINT(misc-const-correctness): NVRTC's calls change it
    std::string log;
    trace.with_rules(list, [&] { log = run_nvrtc(toolkit, start).log; });
    record.headers = std::move(list.headers);
    record.reads = trace.record().reads();
    record.numbered = files.numbered();
    const Messages errors = errors_in(read_messages(log));
    if (errors.empty() || !errors[0].says(end_of_start)) {
        return errors.empty() ? "NVRTC stopped early" : located(errors[0].diagnostic);
    }
    record.warnings = log.substr(0, log.rfind('\n', log.find(end_of_start)) + 1);
    if (!record.reads.uncacheable.empty()) {
        return record.reads.uncacheable;
    }
    if (contains(record.warnings, prefix_mark)) {
        return "NVRTC warns of the leading lines";
    }
    return files.has_used_heap() && examine_pch(file, list.texts, record, threads)
               ? ""
               : "NVRTC wrote nothing that others could use";
}

std::optional<NvrtcOutput> run_with_pch(const Toolkit& toolkit, NvrtcInput whole, FileTrace& trace,
                                        HeaderRules& rules, const PchFile& pch) {
    add_pch_options(whole.options, "use");
    PchFiles files(pch.file.get(), pch.record.size);
    for (const std::string& path : pch.record.numbered) {
        if (struct stat status{}; trace.record().look_up(path, status) == 0) {
            files.renumber(path, status);
        }
    }
    if (files.numbered() != pch.record.numbered) {
        return std::nullopt;
    }
    NvrtcOutput output;
    try {
        trace.with_rules(rules, [&] { output = run_nvrtc(toolkit, whole); });
    } catch (const Error&) {
        trace.check(); // a header's fault, which a plain run would meet too
        return std::nullopt;
    }
    if (!files.is_loaded() || !pch.is_unchanged()) {
        return std::nullopt;
    }
    output.log = join_logs(pch.record.warnings, output.log);
    return output;
}

} // namespace kiln
