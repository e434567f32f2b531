#include "build/macros.hpp"

#include <fmt/core.h>

namespace kiln {
namespace {

// A constant is an inline __constant__, so several sources can declare it and a strong definition
// can replace it at link time; NVRTC ignores __attribute__((weak)). Compilers never fold the
// initializer of a __constant__ that is not const, as the host may write it.
//
// Each source that declares one also gets a marker (see markers.cpp), whose mangled name tells the
// constant's name and type, and whose bytes are the default as that source saw it, unless that is
// large. Markers are __constant__ too, so that the module gains no writable state. Names that a
// user's macro might replace are avoided.
constexpr std::string_view spec_definition = R"(#if __cplusplus >= 201703L
namespace jitkiln_detail {
template <class _T> struct __bare { typedef _T __type; };
template <class _T> struct __bare<const _T> { typedef _T __type; };
template <class _T, bool = __is_enum(_T)> struct __item : __bare<_T> {};
template <class _T> struct __item<_T, true> { typedef __underlying_type(_T) __type; };
template <class _T, decltype(sizeof 0) _N> struct __item<_T[_N], false> : __item<_T> {};
}
#define __JITKILN_OPEN(...) __JITKILN_OPEN __VA_ARGS__
#define __JITKILN_DROP__JITKILN_OPEN
#define __JITKILN_JOIN(...) __JITKILN_DROP##__VA_ARGS__
#define __JITKILN_UNWRAP(...) __JITKILN_JOIN(__VA_ARGS__)
#define JITKILN_SPEC(type, name, ...) \
inline __constant__ __attribute__((used)) \
::jitkiln_detail::__bare<__JITKILN_UNWRAP(__JITKILN_OPEN type)>::__type name = __VA_ARGS__; \
extern "C++" { \
template <class _T, class = typename ::jitkiln_detail::__item<_T>::__type, \
bool = sizeof(_T) <= 1024> \
static __constant__ __attribute__((used)) _T __jitkiln_spec_##name = __VA_ARGS__; \
template <class _T, class _I> \
static __constant__ __attribute__((used)) char __jitkiln_spec_##name<_T, _I, false> = 0; \
enum { __jitkiln_uses_##name = &__jitkiln_spec_##name<decltype(name)> != nullptr }; } \
static_assert(__is_trivially_copyable(decltype(name)), \
"the type of a specialization constant must be trivially copyable")
#else
#define JITKILN_SPEC(type, name, value...) int name = JITKILN_SPEC_needs_cxx17_or_later
#endif
)";

constexpr std::string_view skipped_assertions = R"(#if __cplusplus >= 201103L
#define static_assert(...) static_assert(true, "")
#endif
)";

} // namespace

std::string preamble(SharedMacro shared) {
    return fmt::format("{}{}#define {} {}\n", spec_definition,
                       shared.skips_assertions ? skipped_assertions : "", max_shared_macro,
                       shared.bytes ? std::to_string(*shared.bytes)
                                    : fmt::format("({}_is_unknown())", max_shared_macro));
}

} // namespace kiln
