// A program with its files read and its options understood: all that a build depends on, apart
// from the headers on disk.
#pragma once

#include "binary/bundle.hpp"
#include "build/program.hpp"
#include "compile/saved_paths.hpp"
#include "options/options.hpp"

namespace kiln {

inline constexpr std::string_view quoted_path_advice =
    "-lineinfo and -G put the paths of sources and headers into the code, where they cannot hold a "
    "'\"'; rename the file or folder that has one";

struct Source {
    std::string name;
    Blob text;
    CompileOptions options; // the program's, its include paths, then the source's own
    BuildOptions build{};   // what those say
    // Whether the macro's name occurs in memory. Headers on disk may use it all the same.
    bool mentions_spec = false;
    bool mentions_max_shared = false;
    bool mentions_assertion = false; // static_assert
    bool is_in_memory = false;
    SavedPaths saved{}; // if it is compiled with line information
};

/// A binary that was added as an input.
struct BundleInput {
    std::string name;
    Bundle contents;
};

struct Recipe {
    /// Throws if a file cannot be read, a library is missing, or an option is wrong.
    Recipe(Program description, Engine& engine);

    /// Whether the target is that of a device, since nothing else tells it.
    bool needs_device() const { return options.targets.empty() && complete.empty(); }

    Program program;
    std::vector<Option> shared_options; // the program's, then its include paths
    /// With those of the program's setters. Its code options are those that all sources have.
    BuildOptions options;
    std::vector<Source> sources;
    std::vector<BundleInput> bundles;
    std::vector<Image> images;    // libraries last
    std::vector<Target> complete; // what can be loaded of a lone input, with no link
};

} // namespace kiln
