#include "compile/saved_paths.hpp"

#include "base/error.hpp"

namespace kiln {

void point_at_saved(NvrtcInput& input, const SavedPaths& saved) {
    for (const auto& [name, path] : saved) {
        const std::string directive = fmt::format("#line 1 \"{}\"\n", path);
        if (name == input.name) {
            input.text.insert(0, directive);
        } else if (const auto header = input.headers.find(name); header != input.headers.end()) {
            header->second = Blob(directive + header->second.data());
        }
    }
}

void restore_names(std::string& log, const SavedPaths& saved) {
    for (const auto& [name, path] : saved) {
        for (std::size_t at = log.find(path); at != std::string::npos;
             at = log.find(path, at + name.size())) {
            log.replace(at, path.size(), name);
        }
    }
}

} // namespace kiln
