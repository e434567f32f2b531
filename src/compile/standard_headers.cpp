#include "compile/standard_headers.hpp"

#include "base/text.hpp"
#include "base/tokens.hpp"
#include "compile/embedded_headers.hpp"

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
    "omp.h math.h nvtx3/nvToolsExt.h nvtx3/nvtx3.hpp "
    "channel_descriptor.h driver_functions.h cuda_gl_interop.h version";

// Offered only after NVRTC has missed them, so __has_include does not find them.
constexpr std::string_view rare_host_headers =
    " aio.h arm_neon.h byteswap.h ciso646 complex.h coroutine cpuid.h cstdalign ctgmath cxxabi.h"
    " endian.h err.h execinfo.h features.h fnmatch.h glob.h grp.h libgen.h mpi.h netdb.h numa.h"
    " nvToolsExt.h nvml.h nvrtc.h cuda_profiler_api.h poll.h pwd.h regex.h semaphore.h spawn.h "
    "stacktrace stdatomic.h "
    "syncstream"
    " syslog.h termios.h tgmath.h threads.h uchar.h utime.h ";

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
    {"stdint.h", "jitkiln/stdint.h"},
    {"__cuda/cstdint_prelude.h", "cuda/std/__cuda/cstdint_prelude.h"}};

constexpr std::string_view old_libcudacxx_names =
    " algorithm array atomic barrier bit chrono climits cmath complex concepts cstddef cstdint"
    " cstdlib ctime functional initializer_list iosfwd iterator limits ratio stdexcept tuple"
    " type_traits utility version ";

constexpr std::string_view host_names =
    " FILE atof atoi calloc device_ptr device_vector fclose fopen getenv host_vector puts realloc"
    " snprintf sprintf srand strcmp strcpy strlen strncmp universal_vector"
    " basic_string cerr cin clog condition_variable cout deque endl exception exception_ptr"
    " exit filesystem fprintf fstream function future hash ifstream invalid_argument istream"
    " istringstream list lock_guard logic_error make_shared map multimap multiset mutex ofstream"
    " ostream ostringstream out_of_range priority_queue queue rand"
    " random_device runtime_error set shared_ptr stack stderr stdout string stringstream thread"
    " timespec timeval to_string unordered_map unordered_set vector weak_ptr wstring"
    // Types that code names with no std::, after `using namespace std`.
    " any bad_alloc bernoulli_distribution binomial_distribution default_random_engine"
    " discrete_distribution error_code exponential_distribution forward_list high_resolution_clock"
    " ios ios_base iostream jthread locale minstd_rand mt19937 mt19937_64 normal_distribution"
    " packaged_task poisson_distribution promise recursive_mutex regex scoped_lock shared_future"
    " shared_mutex steady_clock streambuf streamsize system_error type_index type_info"
    " uniform_int_distribution uniform_real_distribution unique_lock unique_ptr unordered_multimap"
    " unordered_multiset valarray wostream"
    // Types of the C library and of POSIX.
    " DIR clockid_t cpu_set_t dev_t fd_set fenv_t fpos_t gid_t ino_t jmp_buf key_t locale_t"
    " mbstate_t mode_t off64_t pid_t regex_t sem_t sig_atomic_t sighandler_t siginfo_t sigjmp_buf"
    " sigset_t sockaddr sockaddr_in socklen_t suseconds_t timer_t tm uid_t useconds_t wint_t ";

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
    for (const EmbeddedHeader& header : embedded_headers()) {
        headers[std::string(header.name)] = Blob(std::string(header.text));
    }
    return headers;
}

// As in cudaMalloc, cublasHandle_t and CUstream.
bool is_cuda_library_name(std::string_view name) {
    for (const std::string_view prefix :
         {"cuda", "cublas", "cufft", "curand", "cusparse", "cusolver", "cudnn", "nccl", "nvml",
          "nvrtc", "nvtx", "cu"}) {
        if (name.starts_with(prefix) && name.size() > prefix.size() &&
            std::isupper(static_cast<unsigned char>(name[prefix.size()])) != 0) {
            return true;
        }
    }
    return name.starts_with("CU") && name.size() > 2 &&
           std::islower(static_cast<unsigned char>(name[2])) != 0;
}

} // namespace

const Headers& standard_headers() {
    static const Headers& headers = *new Headers(make_headers());
    return headers;
}

bool adjusts_toolkit_integers(std::string_view name) {
    return name.starts_with("cuda/std/") || name.starts_with("__cuda/") ||
           name.ends_with("_helpers.h");
}

bool is_taken_by_old_libcudacxx(std::string_view name) {
    return contains(old_libcudacxx_names, fmt::format(" {} ", name));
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

bool is_host_library_name(std::string_view name) {
    return contains(host_names, fmt::format(" {} ", name)) || is_cuda_library_name(name) ||
           name.starts_with("pthread_") || name.starts_with("omp_") || name.starts_with("MPI_");
}

} // namespace kiln
