// Answers the file calls of gcc's preprocessor, which preload.c sends here. So the cache learns
// what was read and what was absent, as it does from NVRTC, and texts in memory need no copy on
// disk.
#pragma once

#include "compile/child_process.hpp"
#include "compile/seen_texts.hpp"

namespace kiln {

class FileServer {
public:
    /// The include path under which the request's headers are found by their names.
    static constexpr std::string_view memory_folder = "/proc/jitkiln/memory";

    /// `write_epilogue` is called when the preprocessor comes to that file.
    FileServer(const CompileRequest& request, SeenTexts& texts, FileRecord& record,
               std::function<std::string()> write_epilogue);

    /// Makes up a file whose quoted includes are looked for in `folder`, which is "" or ends in
    /// '/'. The path that it gives holds none of the user's text.
    std::string add_file(const std::string& folder, std::string text);

    /// Runs the preprocessor, and serves its files.
    CommandOutput run(Command command);

    /// Spells the paths in what the preprocessor wrote as the user does. `in_literals` escapes
    /// them.
    void restore_paths(std::string& text, bool in_literals) const;

private:
    std::string real_path_of(const std::string& path) const;
    void answer(int socket);
    Descriptor open_file(const std::string& path, struct stat& status);
    int get_status(const std::string& path, struct stat& status);
    void hide_shadowed_headers(const std::string& path, const Blob& text);

    const CompileRequest& request_;
    SeenTexts& texts_;
    FileRecord& record_;
    std::function<std::string()> write_epilogue_;
    std::vector<std::string> folders_; // what /proc/jitkiln/INDEX/ stands for
    std::set<std::string> hidden_;
};

} // namespace kiln
