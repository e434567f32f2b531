//// math and limit macros
struct Pair { char tag; double value; };
static_assert(offsetof(Pair, value) == 8, "");
static_assert(INFINITY > 3e38f && HUGE_VAL > 1e308 && NAN != NAN && sizeof(NAN) == 4 && sizeof(HUGE_VAL) == 8, "");
__constant__ double table[] = {M_PI, M_E, M_SQRT2, M_LN2, M_PI_2, M_1_PI, -HUGE_VAL};
__global__ void k(double* o, void* p = NULL) {
    *o = table[threadIdx.x] + INT_MAX + UINT_MAX + LLONG_MIN + CHAR_BIT + RAND_MAX + ULONG_MAX + SHRT_MIN + EXIT_FAILURE + PATH_MAX;
}
//// limit macros in the preprocessor
#if INT_MAX != 2147483647 || CHAR_BIT != 8 || !defined(M_PI) || !defined(INFINITY) || LONG_MAX < UINT_MAX
#error
#endif
__global__ void k() {}
//// types of the C library
__global__ void k(uint a, ushort b, ulong c, int8_t d, int64_t e, ssize_t f, ptrdiff_t g, u_int32_t h, off_t i, u_char j,
                  float_t l, wchar_t m, time_t n, __uint32_t o, __int64_t p, __uint128_t q, std::nullptr_t s, nullptr_t t) {}
//// unsigned fixed-width types
// nvcc: no
__global__ void k(uint8_t a, uint32_t b, uint64_t* c, uintptr_t d) { *c = UINT64_MAX - UINT32_C(1) + SIZE_MAX + FLT_DIG; }
//// math in std
// options: --expt-relaxed-constexpr
__global__ void k(float* f, double* d, int i, long l) {
    f[0] = std::sqrt(f[1]) + std::exp(f[2]) + std::abs(f[3]) + std::fmin(f[4], 1.f) + std::isnan(f[5]) + std::signbit(f[6]) +
           std::atan2(f[1], f[2]) + std::copysign(1.f, f[1]) + std::erf(f[1]) + std::round(f[1]) + std::ldexp(f[1], i);
    d[0] = std::pow(d[1], i) + std::sqrt(i) + std::abs(l) + std::floor(i) + std::fmax(f[1], d[1]) + std::log2(l) + std::pow(2, i) + std::frexp(d[2], &i) + std::modf(d[2], d);
}
//// math with integer and mixed arguments
// options: --expt-relaxed-constexpr
__global__ void k(float* f, double* d, int i, unsigned u) {
    d[0] = sqrt(i) + pow(2, i) + pow(f[0], 2.0) + pow(f[0], 2) + log2(u) + ceil(i / 2) + fmax(f[0], 0) + fabs(i) + exp(1) + fmod(f[0], 2) + atan2(1, i) + floor(u);
}
//// traits and limits with no include
// options: --expt-relaxed-constexpr
__global__ void k(float* f) {
    f[0] = std::numeric_limits<float>::max() + std::is_same<int, float>::value + std::min(f[1], f[2]) + std::max(1, 2) + std::pair<int, int>(1, 2).first;
}
//// 128-bit integers in a template
// names: widen<__int128> ; widen<unsigned __int128> ; widen<__uint128_t>
template <class T> __global__ void widen(T* o, long v) { *o = T(v) * v; }
//// implicit names in name expressions
// names: k<uint, INT_MAX> ; k<std::size_t, CHAR_BIT> ; k<std::int8_t, UINT8_MAX> ; k<ssize_t, 1>
template <class T, int N> __global__ void k(T* o) { *o = N; }
//// dependent launch, relocatable
// options: -rdc=true
__global__ void k(int* o) { cudaGridDependencySynchronize(); *o = 1; cudaTriggerProgrammaticLaunchCompletion(); }
//// dependent launch in a template, under a macro
// names: k<int>
#define WAIT() cudaGridDependencySynchronize()
template <class T> __global__ void k(T* o) { WAIT(); *o = 1; }
//// builtins of the host compiler
__global__ void k(int* o, float* f, unsigned u) {
    if (__builtin_expect(*o > 0, 1)) { f[0] = __builtin_huge_valf() + __builtin_inff() + __builtin_nanf("") + __FLT_MAX__ + __INT_MAX__; }
    __builtin_assume(u < 8);
    __builtin_memcpy(f, o, 4);
    if (u == 9) { __builtin_unreachable(); }
}
//// GNU spellings
struct __attribute__((aligned(16))) A { float v[4]; };
struct __attribute__((packed)) B { char c; int i; };
static_assert(alignof(A) == 16 && sizeof(B) == 5, "");
__device__ __attribute__((always_inline)) inline int f(int* __restrict p) { return *p; }
__device__ __inline__ int g(__attribute__((unused)) int x) { __asm__ __volatile__("" ::: "memory"); return __alignof__(x); }
__global__ void k(int* o, A, B) { __typeof__(*o) v = f(o) + g(1); *o = v; }
//// macros that tell the compiler and the platform
#if !defined(__CUDACC__) || !defined(__CUDA_ARCH__) || __CUDACC_VER_MAJOR__ < 12 || !defined(__LP64__) || CUDART_VERSION < 12000
#error
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ || __SIZEOF_POINTER__ != 8 || !defined(__SIZEOF_INT128__)
#error
#endif
__global__ void k(__SIZE_TYPE__ n, __UINT32_TYPE__ m) {}
//// own integer types, as libcu++ has them
#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef unsigned long long uintptr_t;
#endif
#include <cuda/std/cstdint>
#include <cuda/std/limits>
__global__ void k(uint64_t* o, int8_t v) { atomicAdd((unsigned long long*)o, v); *o += cuda::std::numeric_limits<int64_t>::max(); }
//// own integer types of other kinds
// nvcc: no
typedef char int8_t;
using int32_t = int;
using uint64_t = unsigned long long;
typedef unsigned long uint;
typedef unsigned int ulong;
static_assert(sizeof(uint) == 8 && sizeof(ulong) == 4, "");
__global__ void k(uint64_t* o, int8_t v) { atomicAdd(o, v); }
//// own integer types as macros
// nvcc: no
#define int64_t long long
#define uint32_t unsigned
#define uint unsigned
__global__ void k(int64_t* o, uint32_t v, uint w) { *o = std::abs(*o) + v + w; }
//// own integer types, taken from libcu++
// nvcc: no
#include <cuda/std/cstdint>
using cuda::std::int64_t;
using cuda::std::uint32_t;
using uint64_t = cuda::std::uint64_t;
namespace std { using namespace cuda::std; }
__global__ void k(std::int64_t* o, uint32_t v, uint64_t w) { *o = v + w; }
//// own integer types in a namespace that is used
// nvcc: no
namespace compat { typedef long long int64_t; typedef unsigned long long uint64_t; typedef unsigned uint32_t; }
using namespace compat;
__global__ void k(uint64_t* o, int64_t v, uint32_t w) { atomicAdd(o, v + w); }
//// own macros
// nvcc: no
// log: none
#define M_PI 3.14f
#define NAN __int_as_float(0x7fffffff)
#define INT_MAX 0x7fffffff
#define FLT_MAX 3.4e38f
#define offsetof(t, m) ((size_t)&((t*)0)->m)
#define UINT64_C(x) x##ULL
static_assert(sizeof(M_PI) == 4, "");
__global__ void k(float* o) { *o = M_PI + NAN + INT_MAX + FLT_MAX + UINT64_C(1); }
//// own constants by the names of macros
// nvcc: no
constexpr float M_PI = 3.14f;
__device__ const int INT_MAX = 2147483647;
enum Token { EOF, NAN };
struct Limits { static constexpr int CHAR_BIT = 8; int RAND_MAX; };
__global__ void k(float* o, Limits l) { const float INFINITY = 1e30f; *o = M_PI + INT_MAX + EOF + NAN + INFINITY + l.RAND_MAX; }
//// own traits in std
// nvcc: no
namespace std {
typedef unsigned long long size_t_;
typedef long long int64_t;
template <class T> struct numeric_limits;
template <> struct numeric_limits<float> { static __device__ float max() { return 3e38f; } };
template <bool B, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <class T> __device__ T min(T a, T b) { return a < b ? a : b; }
__device__ inline float sqrt(float x) { return sqrtf(x); }
__device__ inline bool isnan(float x) { return x != x; }
template <class T> __device__ T abs(T x) { return x < 0 ? -x : x; }
}
__global__ void k(float* o, std::int64_t n) { *o = std::min(std::numeric_limits<float>::max(), std::sqrt(*o)) + std::isnan(*o) + std::abs(n); }
//// std as another name of cuda::std
// nvcc: no
#include <cuda/std/type_traits>
#include <cuda/std/cmath>
#include <cuda/std/limits>
namespace std { using namespace ::cuda::std; using ::cuda::std::is_same; using ::cuda::std::sqrt; }
__global__ void k(float* o) { *o = std::is_same<int, int>::value + std::sqrt(*o) + std::numeric_limits<float>::min() + std::isnan(*o); }
//// a macro that turns std into cuda::std
// nvcc: no
#include <cuda/std/limits>
#define std cuda::std
__global__ void k(float* o) { *o = std::numeric_limits<float>::min(); }
//// own stand-ins for standard headers
// nvcc: no
// options: -Istubs
#include <stdint.h>
#include <cmath>
__global__ void k(uint64_t* o) { atomicAdd(o, STUB); *o += std::sqrt(2.f); }
// file: stubs/stdint.h
#pragma once
typedef unsigned long long uint64_t;
typedef long long int64_t;
#define STUB 1
// file: stubs/cmath
namespace std { using ::sqrt; }
//// own dependent-launch calls
// nvcc: no
__device__ inline void cudaGridDependencySynchronize() { asm volatile("griddepcontrol.wait;"); }
__global__ void k() { cudaGridDependencySynchronize(); cudaTriggerProgrammaticLaunchCompletion(); }
//// variables by the names of types
// nvcc: no
__device__ int uint;
__device__ float ushort(float x) { return x; }
struct ulong { int v; };
__global__ void k(float* o, ulong u) { *o = ushort(uint) + u.v; }
//// own definitions by option
// nvcc: no
// options: -DINFINITY=1e30f -Duint64_t=size_t -DM_PI=3 -DT=float -Dtype=int -Dvalue=2
static_assert(M_PI == 3, "");
__global__ void k(uint64_t* o, T a, type b) { *o = INFINITY > 0 ? value : 0; }
//// a slip is still an error
// error: identifier "INFINITTY" is undefined
__global__ void k(float* o) { *o = INFINITTY; }
//// code that counts on libcu++'s long long
// nvcc: no
#include <cuda/std/cstdint>
__global__ void k(cuda::std::uint64_t* o){ atomicAdd(o, 1); }
//// own size_t and NULL
// nvcc: no
typedef unsigned long size_t; typedef long ptrdiff_t;
#define NULL 0
typedef unsigned char byte; typedef long long ssize_t;
__global__ void k(size_t* o, ssize_t s){ *o = 1; }
//// own integer types, made by a macro
// nvcc: no
#define DEF(n,t) typedef t n##_t;
DEF(int64,long long) DEF(uint64, unsigned long long) DEF(int8, char)
__global__ void k(int64_t* o){ *o = 1; }
//// own definitions behind a test for a macro
// nvcc: no
#ifndef INT_MAX
#define INT_MAX 2147483647
typedef unsigned long long my64;
#endif
__global__ void k(my64* o){ *o = INT_MAX; }
//// own traits beside C headers
// nvcc: no
#include <cstddef>
#include <cstdlib>
#include <cmath>
namespace std { template <class A, class B> struct is_same { static constexpr bool value = false; }; template<class T> struct remove_reference{using type=T;}; enum class byte : unsigned char {}; }
__global__ void k(std::size_t* o){ *o = std::is_same<int,int>::value + std::abs(1); }
//// byte order and word sizes in an #if
#include <endian.h>
#include <sys/param.h>
#if __BYTE_ORDER == __BIG_ENDIAN || __BYTE_ORDER != __LITTLE_ENDIAN || BYTE_ORDER != 1234 || BIG_ENDIAN != 4321
#error
#endif
#if __WORDSIZE != 64 || LONG_BIT != 64 || WORD_BIT != 32 || ULONG_WIDTH != 64 || !defined(_LP64) || PATH_MAX != 4096
#error
#endif
#if __SIZEOF_WCHAR_T__ != 4 || __SIZEOF_PTRDIFF_T__ != 8 || __INTPTR_MAX__ != __INT64_MAX__ || __INT32_MAX__ < 65536 || __DBL_MAX_EXP__ != 1024
#error
#endif
__global__ void k() {}
//// a host macro in an option
// options: -DBITS=__WORDSIZE
#if BITS != 64
#error
#endif
__global__ void k() {}
//// macros of the C library's headers in an #if
#include <cerrno>
#include <cfenv>
#include <cfloat>
#include <cstdint>
#include <cwchar>
#if ERANGE != 34 || !defined(FE_UPWARD) || LDBL_MAX_EXP != 16384 || SIZE_WIDTH != 64 || WCHAR_MAX < 65536
#error
#endif
__global__ void k() {}
//// own names that the host has as macros
// nvcc: no
enum Order { LITTLE_ENDIAN, BIG_ENDIAN };
constexpr int CHAR_WIDTH = 5;
static_assert(BIG_ENDIAN == 1 && CHAR_WIDTH == 5, "");
__global__ void k() {}
