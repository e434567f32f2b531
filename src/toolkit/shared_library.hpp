#pragma once

#include <jitkiln/jitkiln.h>

#include <string>

namespace kiln {

/// A vendor library, opened for the life of the process: none of them unloads safely.
class SharedLibrary {
public:
    /// Failures to open it or to find a required function throw with `status`.
    SharedLibrary(std::string path, jitkiln_status status);

    template <class Function>
    void require(Function*& function, const char* name) const {
        function = reinterpret_cast<Function*>(find(name, true));
    }
    /// Leaves a null pointer if the library lacks the function.
    template <class Function>
    void optional(Function*& function, const char* name) const {
        function = reinterpret_cast<Function*>(find(name, false));
    }

private:
    void* find(const char* name, bool required) const;

    std::string path_;
    jitkiln_status status_;
    void* handle_;
};

} // namespace kiln
