// Where a source that NVRTC accepts may mean something else than under nvcc.
#pragma once

#include "compile/messages.hpp"
#include "compile/seen_texts.hpp"

namespace kiln {

/// Keeps the weightier of the two, and the earlier of equals.
void add_doubt(Doubt& doubt, Doubt::Weight weight, Diagnostic cause);

/// By the user's texts. `given` are the texts of jitkiln's headers that NVRTC has read, whose
/// macros agree with the host's.
Doubt doubt_from_texts(const SeenTexts& texts, const CompileOptions& options,
                       const std::vector<Blob>& given, const FileRecord& files);

/// By NVRTC's warnings about what it ignores.
Doubt doubt_from_warnings(const Messages& messages, const SeenTexts& texts);

/// The first `int main(` or `<<<` that is not kept from NVRTC by a test of __CUDACC_RTC__.
std::optional<Diagnostic> find_main(const SeenText& seen);
std::optional<Diagnostic> find_launch(const SeenText& seen);

} // namespace kiln
