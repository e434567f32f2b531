// The runs of NVRTC that make and use a precompiled header, and the test of whether it can.
#pragma once

#include "compile/precompile_file.hpp"
#include "compile/precompile_recipe.hpp"
#include "trace/file_trace.hpp"

namespace kiln {

/// Hands on to other rules, and lists the headers that NVRTC takes.
class HeaderList final : public HeaderRules {
public:
    HeaderList(HeaderRules& rules, const NvrtcInput& input) : rules_(rules), input_(input) {}

    bool is_in_memory(const std::string& path) override;
    Blob prepare(const std::string& path, const Blob& bytes) override;

    std::vector<HeaderUse> headers;
    std::vector<Blob> texts; // of each

private:
    HeaderRules& rules_;
    const NvrtcInput& input_;
};

/// Whether this NVRTC has precompiled headers, and has its heap where others have theirs.
bool prepare_for_pch(const Toolkit& toolkit);

/// Precompiles `start` into the file, and fills in the record as far as it gets. Gives the reason
/// why it has failed, or "". The trace has seen nothing else.
std::string make_pch(const Toolkit& toolkit, NvrtcInput start, FileTrace& trace, HeaderRules& rules,
                     int file, PchRecord& record, std::size_t threads);

/// Compiles an input that begins with the start of an intact file, whose reads the trace has
/// adopted. Nothing if NVRTC does not take the file.
std::optional<NvrtcOutput> run_with_pch(const Toolkit& toolkit, NvrtcInput whole, FileTrace& trace,
                                        HeaderRules& rules, const PchFile& pch);

/// Whether a small source gives the same output with a precompiled header as without. The first to
/// ask makes one, the first other process tries it, and the store remembers the answer.
bool passes_pch_test(const Toolkit& toolkit, const StepStore& settings, const Notify& notify);

/// Whether the store remembers a failure. This runs nothing.
bool has_failed_pch_test(const StepStore& settings);

/// Remembers that NVRTC has failed the test, if the step's last worker died of it.
void note_crash_of_pch_test(const StepStore& settings);

} // namespace kiln
