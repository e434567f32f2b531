#include "program/macros.hpp"

#include "base/text.hpp"

#include <fmt/core.h>

namespace kiln {
namespace {

// A constant is an inline __constant__, so several sources can declare it and a strong definition
// can replace it at link time; NVRTC ignores __attribute__((weak)). Compilers never fold the
// initializer of a __constant__ that is not const, as the host may write it.
//
// Each source that declares one also gets a marker (see markers.cpp), whose mangled name tells the
// constant's name and type, and whose bytes are the default as that source saw it. Markers are
// __constant__ too, so that the module gains no writable state. Names that a user's macro might
// replace are avoided, since -D options come first.
constexpr std::string_view definitions = R"(#if __cplusplus >= 201703L
namespace jitkiln_detail {
template <class _T> struct __bare { typedef _T __type; };
template <class _T> struct __bare<const _T> { typedef _T __type; };
template <class _T, bool = __is_enum(_T)> struct __item : __bare<_T> {};
template <class _T> struct __item<_T, true> { typedef __underlying_type(_T) __type; };
template <class _T, decltype(sizeof 0) _N> struct __item<_T[_N], false> : __item<_T> {};
template <class _T, bool = sizeof(_T) <= 1024> struct __copy { _T __value; };
template <class _T> struct __copy<_T, false> {
char __none; __device__ constexpr __copy(const _T&) : __none() {} };
template <class _Tag, class _T, class = typename __item<_T>::__type>
static __constant__ __attribute__((used)) __copy<_T> __spec = _Tag::__default();
template <int> static __constant__ __attribute__((used)) char __uses_max_shared = 0;
template <int _N> struct __max_shared {
static_assert(&__uses_max_shared<_N> != nullptr); static constexpr int __bytes = _N; };
}
#define __JITKILN_OPEN(...) __JITKILN_OPEN __VA_ARGS__
#define __JITKILN_DROP__JITKILN_OPEN
#define __JITKILN_JOIN(...) __JITKILN_DROP##__VA_ARGS__
#define __JITKILN_UNWRAP(...) __JITKILN_JOIN(__VA_ARGS__)
#define JITKILN_SPEC(type, name, ...) \
inline __constant__ __attribute__((used)) \
::jitkiln_detail::__bare<__JITKILN_UNWRAP(__JITKILN_OPEN type)>::__type name = __VA_ARGS__; \
struct jitkiln_spec_##name { static __device__ constexpr \
::jitkiln_detail::__copy<decltype(name)> __default() { return {__VA_ARGS__}; } }; \
static_assert(__is_trivially_copyable(decltype(name)) && \
&::jitkiln_detail::__spec<jitkiln_spec_##name, decltype(name)> != nullptr, \
"the type of a specialization constant must be trivially copyable")
#else
#define JITKILN_SPEC(type, name, value...) int name = JITKILN_SPEC_needs_cxx17_or_later
#endif
)";

} // namespace

std::string preamble(SharedMacro shared) {
    std::string text(definitions);
    text.append("#define ").append(max_shared_macro);
    switch (shared.form) {
    case SharedMacro::literal:
        return text.append(fmt::format(" {}\n", shared.bytes));
    case SharedMacro::traced:
        return text.append(
            fmt::format(" (+::jitkiln_detail::__max_shared<{}>::__bytes)\n", shared.bytes));
    default:
        return text.append(" (JITKILN_MAX_SHARED_BYTES_is_unknown())\n");
    }
}

bool may_blame_shared_macro(std::string_view log) {
    // The log shows the line but not its expansion, so a use through another macro in #if is known
    // only by the preprocessor's complaint.
    return contains(log, max_shared_macro) || contains(log, "#if") || contains(log, "#elif");
}

} // namespace kiln
