#include "build/identity.hpp"

#include "base/build_id.hpp"
#include "base/file.hpp"
#include "base/serial.hpp"
#include "cache/entry.hpp"

#include <atomic>
#include <cstdlib>

namespace kiln {
namespace {

// A library that cannot be read gets a fingerprint that nothing matches, so nothing is cached.
FileRead fingerprint(const std::string& path) {
    return {path, library_fingerprint(path).value_or(Digest{})};
}

} // namespace

std::string compiler_environment() {
    // None is documented. They are what NVRTC and nvJitLink pass to getenv, less those that only
    // tune locking, caches and precompiled headers.
    std::string found;
    for (const char* name : {"EDG_BASE", "EDG_MODULES_PATH", "LIBNVVM_NVVM_VERSION",
                             "LLVM_OVERRIDE_PRODUCER", "NVJITLINK_TRACE_MESSAGES", "NVRTCWIZ",
                             "NVRTC_APPEND_FLAGS", "NVVM_IR_VER_CHK", "NV_NVVM_VERSION"}) {
        if (const char* value = std::getenv(name)) {
            found.append(name).append("=").append(value).push_back('\0');
        }
    }
    return found;
}

Digest toolkit_key(const Toolkit& toolkit) {
    struct stat status {};
    const Stamp nvrtc = stat(toolkit.nvrtc.c_str(), &status) == 0 ? Stamp::of(status) : Stamp{};
    return hash(encode(build_id(), entry_format, toolkit.nvrtc, toolkit.nvjitlink,
                       toolkit.include_paths, toolkit.library_paths, nvrtc.size, nvrtc.modified));
}

std::vector<FileRead> toolkit_libraries(const Toolkit& toolkit) {
    std::vector<FileRead> libraries = {fingerprint(toolkit.nvrtc)};
    if (!toolkit.nvjitlink.empty()) {
        libraries.push_back(fingerprint(toolkit.nvjitlink));
    }
    // The builtins are named for the minor version, and lie beside NVRTC or what it links to.
    for (const std::string& nvrtc : {toolkit.nvrtc, real_path(toolkit.nvrtc).value_or("")}) {
        const std::string folder = parent_path(nvrtc);
        const std::size_t before = libraries.size();
        for (const std::string& name : list_directory(folder)) {
            if (name.starts_with("libnvrtc-builtins.so.") && is_file(join_path(folder, name))) {
                libraries.push_back(fingerprint(join_path(folder, name)));
            }
        }
        if (libraries.size() > before) {
            break;
        }
    }
    return libraries;
}

void add_tools(const std::vector<std::string>& paths, std::vector<FileRead>& libraries,
               std::vector<std::string>& absent) {
    for (const std::string& path : paths) {
        if (is_file(path)) {
            libraries.push_back(fingerprint(path));
        } else {
            absent.push_back(path);
        }
    }
}

bool are_loaded_in_process(const std::vector<FileRead>& libraries) {
    // The libraries stay loaded for ever, and in a forked child too. So this list is never freed,
    // and has no mutex that a fork could catch locked.
    struct Loaded {
        FileRead library;
        const Loaded* next;
    };
    static constinit std::atomic<const Loaded*> first{nullptr};
    bool all = true;
    for (const FileRead& library : libraries) {
        const Loaded* oldest = nullptr;
        for (const Loaded* loaded = first; loaded != nullptr; loaded = loaded->next) {
            oldest = loaded->library.path == library.path ? loaded : oldest;
        }
        if (oldest == nullptr) {
            auto* const added = new Loaded{library, first};
            while (!first.compare_exchange_weak(added->next, added)) {
            }
        }
        all = all && (oldest == nullptr || oldest->library.content == library.content);
    }
    return all;
}

} // namespace kiln
