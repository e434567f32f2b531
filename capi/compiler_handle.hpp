// The handle of a compiler. Include it before any header of src/.
#pragma once

#include "guard.hpp"

#include "base/once_per_key.hpp"
#include "build/compiler.hpp"

struct jitkiln_compiler : kiln::capi::Counted {
    /// What a jitkiln_toolkit_info points to.
    struct ToolkitInfo {
        kiln::Toolkit toolkit;
        kiln::ToolkitFacts facts;
        std::vector<const char*> include_paths;
    };

    std::shared_ptr<kiln::Compiler> value = std::make_shared<kiln::Compiler>();
    // Answers live as long as the handle, also after its settings change.
    mutable kiln::OncePerKey<std::string, std::unique_ptr<ToolkitInfo>> toolkits;
    mutable kiln::OncePerKey<std::string, std::string> cache_directories;
};
