#include "toolkit/shared_library.hpp"

#include "base/error.hpp"

#include <dlfcn.h>

namespace kiln {

SharedLibrary::SharedLibrary(std::string path, jitkiln_status status)
    : path_(std::move(path)), status_(status),
      handle_(dlopen(path_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) {
        const char* reason = dlerror();
        fail(status_, "cannot load {}: {}", path_, reason != nullptr ? reason : "no reason given");
    }
}

void* SharedLibrary::find(const char* name, bool required) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr && required) {
        fail(status_, "{} has no function {}; jitkiln needs CUDA 12.4 or later", path_, name);
    }
    return address;
}

} // namespace kiln
