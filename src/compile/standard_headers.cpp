#include "compile/standard_headers.hpp"

#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compile/embedded_files.hpp"

#include <fmt/core.h>

#include <cctype>

namespace kiln {
namespace {

// libcu++ has these, in some versions at least. One that it lacks is as harmless as <vector>.
constexpr std::string_view forwarded =
    "array atomic barrier bit bitset charconv chrono concepts cstddef cstdlib cstring ctime "
    "expected functional inplace_vector iterator latch limits linalg mdspan memory numbers numeric "
    "optional random ranges ratio semaphore source_location span string_view tuple type_traits "
    "utility variant";

// Device code can use nothing from these, or only what NVRTC and the prelude declare anyway.
// libcu++ includes <version> before it is ready to be included itself.
constexpr std::string_view host_only_headers =
    "any cctype clocale codecvt condition_variable csetjmp csignal cstdarg cstdbool "
    "cstdio cuchar cwctype deque exception execution filesystem format forward_list fstream "
    "future initializer_list iomanip ios iosfwd iostream istream list locale map memory_resource "
    "mutex new ostream print queue regex scoped_allocator set shared_mutex sstream stack stdexcept "
    "stop_token streambuf string system_error thread typeindex typeinfo unordered_map "
    "unordered_set valarray vector bits/stdc++.h alloca.h ctype.h dirent.h dlfcn.h fcntl.h "
    "getopt.h iso646.h limits.h locale.h malloc.h memory.h pthread.h sched.h setjmp.h "
    "signal.h stdalign.h stdarg.h stdbool.h stddef.h stdio.h stdlib.h string.h strings.h "
    "sys/mman.h "
    "sys/resource.h sys/stat.h sys/time.h sys/types.h time.h unistd.h wctype.h climits "
    "omp.h math.h features.h nvtx3/nvToolsExt.h nvtx3/nvtx3.hpp "
    "channel_descriptor.h driver_functions.h cuda_gl_interop.h version";

// The same, but so rare that they are offered only to a text that includes them.
constexpr std::string_view rare_host_headers =
    " aio.h arm_neon.h byteswap.h ciso646 complex.h cpuid.h cstdalign ctgmath cxxabi.h endian.h"
    " err.h execinfo.h fnmatch.h glob.h grp.h libgen.h mpi.h netdb.h numa.h nvToolsExt.h"
    " nvml.h nvrtc.h cuda_profiler_api.h poll.h pwd.h regex.h semaphore.h spawn.h syslog.h"
    " termios.h tgmath.h threads.h uchar.h utime.h ";

constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"cassert", "assert.h"},
    {"ccomplex", "complex"},
    {"cerrno", "jitkiln/errno.h"},
    {"errno.h", "jitkiln/errno.h"},
    {"cfenv", "jitkiln/fenv.h"},
    {"fenv.h", "jitkiln/fenv.h"},
    {"cwchar", "jitkiln/stdint.h"},
    {"wchar.h", "jitkiln/stdint.h"},
    {"cfloat", "jitkiln/float.h"},
    {"float.h", "jitkiln/float.h"},
    {"cinttypes", "inttypes.h"},
    {"cmath", "jitkiln/std.h"},
    {"cuda_stdint.h", "jitkiln/stdint.h"},
    {"cstdint", "jitkiln/stdint.h"},
    {"stdint.h", "jitkiln/stdint.h"}};

Headers make_headers() {
    Headers headers;
    for (const std::string_view name : split(forwarded, ' ')) {
        // libcu++ needs C++17, and the prelude has most of the C library.
        const bool is_from_c = has_word("cstddef cstdlib cstring ctime", name);
        headers[std::string(name)] =
            Blob(fmt::format("#if __has_include(<cuda/std/{0}>){1}\n"
                             "#include <cuda/std/{0}>\n"
                             "#endif\n"
                             "#include <jitkiln/forward.h>\n",
                             name, is_from_c ? " && __cplusplus >= 201703L" : ""));
    }
    for (const std::string_view name : split(host_only_headers, ' ')) {
        headers[std::string(name)] = Blob("\n");
    }
    for (const auto& [name, target] : aliases) {
        headers[std::string(name)] = Blob(fmt::format("#include <{}>\n", target));
    }
    for (const auto& [name, bytes] : embedded_files()) {
        if (!name.starts_with("host-macros") && !name.ends_with(".so") && !name.ends_with(".inc")) {
            headers[std::string(name)] = Blob(std::string(bytes));
        }
    }
    for (auto& [name, text] : headers) {
        text = Blob(with_own_paths(std::string(text.view())));
    }
    return headers;
}

} // namespace

const Headers& standard_headers() {
    static const Headers& headers = *new Headers(make_headers());
    return headers;
}

std::string with_own_paths(std::string text) {
    replace_all(text, "#include <jitkiln/", fmt::format("#include <{}jitkiln/", standard_folder));
    return text;
}

bool is_forwarded_header(std::string_view name) {
    return first_word(name) == name && has_word(forwarded, name);
}

bool is_host_system_header(std::string_view name) {
    constexpr std::string_view folders =
        " arpa asm bits experimental ext linux net netinet parallel sys tr1 ";
    const std::size_t slash = name.find('/');
    return name.ends_with("intrin.h") || contains(rare_host_headers, fmt::format(" {} ", name)) ||
           (slash != std::string_view::npos &&
            contains(folders, fmt::format(" {} ", name.substr(0, slash))));
}

Blob adapt_cuda_header(std::string_view path, const Blob& text, bool host_integers) {
    const auto is = [&](std::string_view name) {
        return path.ends_with(name) && (path == name || path.rbegin()[std::ssize(name)] == '/');
    };
    const auto ours = [](std::string_view name) {
        return standard_headers().at(fmt::format("jitkiln/toolkit/{}", name)).view();
    };
    if (is("cub/cub.cuh")) {
        return Blob(std::string(ours("cub.cuh")));
    }
    // In CUDA 12.9 and 13.0 it has two host functions, which NVRTC refuses even if they are unused.
    if (is("thrust/complex.h")) {
        std::string changed(text.view());
        replace_all(changed, "_CCCL_HOST operator std::", "operator std::");
        replace_all(changed, "_CCCL_HOST std::basic_istream", "std::basic_istream");
        return Blob(std::move(changed));
    }
    if (!host_integers) {
        return text;
    }
    // These would make int64_t a long long.
    if (is("cuda/std/cstdint")) {
        return Blob(fmt::format("{}#ifndef __JITKILN_HAS_CSTDINT\n#line 1\n{}\n#endif\n",
                                ours("cstdint.h"), text.view()));
    }
    if (is("__cuda/cstdint_prelude.h")) {
        return Blob(with_own_paths("#include <jitkiln/stdint.h>\n"));
    }
    if (is("cuda/std/climits")) {
        return Blob(fmt::format("{}\n{}", text.view(), ours("climits.h")));
    }
    if (is("cuda_awbarrier_helpers.h") || is("cuda_pipeline_helpers.h")) {
        return Blob(fmt::format("#include <nv/target>\n#undef __CUDACC_RTC__\n#line 1\n{}\n"
                                "#define __CUDACC_RTC__ 1\n",
                                text.view()));
    }
    return text;
}

} // namespace kiln
