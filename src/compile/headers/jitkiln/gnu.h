// The host compiler's spellings and builtins, which nvcc takes in device code.
#pragma once

namespace __jitkiln {
template <class _Tp> struct __referent { typedef _Tp __type; };
template <class _Tp> struct __referent<_Tp&> { typedef _Tp __type; };
template <class _Tp> struct __referent<_Tp&&> { typedef _Tp __type; };
template <class _Tp> using __referent_t = typename __referent<_Tp>::__type;
}

#define __typeof__(...) ::__jitkiln::__referent_t<decltype(__VA_ARGS__)>
#define __typeof(...) ::__jitkiln::__referent_t<decltype(__VA_ARGS__)>
#define __asm__ asm
#define __volatile__ volatile
#define __builtin_huge_valf() (__INFINITY__)
#define __builtin_huge_val() ((double)__INFINITY__)
#define __builtin_inff() (__INFINITY__)
#define __builtin_inf() ((double)__INFINITY__)
#define __builtin_nanf(payload) (__NAN__)
#define __builtin_nan(payload) ((double)__NAN__)
#define __builtin_memcpy memcpy
#define __builtin_memset memset
