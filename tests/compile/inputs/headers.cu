//// every C header, in both spellings
#include <assert.h>
#include <cassert>
#include <cctype>
#include <cerrno>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
struct Pair { char tag; double value; };
__global__ void k(std::uint64_t* o, float* f, std::size_t n) {
    std::printf("%" PRIu64 " %d\n", o[0], (int)offsetof(Pair, value));
    void* p = std::malloc(n);
    std::memset(p, 0, n);
    std::memcpy(o, p, n);
    std::free(p);
    std::ptrdiff_t d = std::abs((long)n) + std::llabs(-2) + std::clock() + sizeof(std::max_align_t);
    f[0] = FLT_MAX + DBL_EPSILON + std::fabs(f[1]) + SIZE_MAX + d + (int)std::byte{1};
    assert(n > 0);
}
//// C headers in quotes
#include "math.h"
#include "stdint.h"
#include "float.h"
#include "stdio.h"
__global__ void k(float* f) { *f = FLT_MIN + UINT8_MAX; }
//// C headers inside extern "C"
extern "C" {
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <assert.h>
}
__global__ void k(float* f) { *f = sqrtf(*f) + INT8_MAX; }
//// a header in a namespace of the user's
#include <stdint.h>
namespace app {
#include <stdint.h>
__global__ void k(uint32_t* o) { *o = UINT32_C(1); }
}
//// all C++ headers that every libcu++ has
// prefers nvcc: std::make_tuple
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <complex>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <new>
#include <optional>
#include <ratio>
#include <tuple>
#include <type_traits>
#include <utility>
// options: --expt-relaxed-constexpr
template <class... T> __device__ int count(T&&... v) { return (0 + ... + std::forward<T>(v)); }
template <std::size_t... I> __device__ int sum(std::index_sequence<I...>) { return count(int(I)...); }
__global__ void k(int* o) {
    std::array<int, 3> a{1, 2, o[0]};
    auto [x, y] = std::make_pair(a[0], 2.f);
    auto t = std::make_tuple(x, y, 'c');
    auto [p, q, r] = t;
    auto [a0, a1, a2] = a;
    std::optional<int> maybe = std::move(x);
    o[0] = std::get<0>(t) + std::plus<>()(1, *maybe) + std::ratio<4, 2>::num + std::size(a) +
           std::distance(a.begin(), a.end()) + sum(std::make_index_sequence<3>()) +
           std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::seconds(o[1])).count() +
           std::max({1, 2, a2}) + std::min(a0, p) + std::clamp(o[2], 0, 9) + q + r + a1 +
           std::tuple_size<decltype(t)>::value + std::numeric_limits<std::int16_t>::max();
    new (o + 1) decltype(std::declval<int>() + 1)(3);
}
//// C++20 headers
// options: -std=c++20 --expt-relaxed-constexpr
// since: 12090
#include <bit>
#include <bitset>
#include <concepts>
#include <memory>
#include <numeric>
#include <span>
#include <variant>
#include <version>
#include <source_location>
template <std::integral T> __device__ T twice(T v) { return 2 * v; }
__global__ void k(unsigned* o, int n) {
    std::span<unsigned> s(o, n);
    std::variant<int, float> v = 1;
    constexpr std::bitset<8> bits(5);
    s[0] = std::popcount(s[1]) + std::bit_cast<unsigned>(1.f) + std::rotl(s[2], 3) + twice(n) +
           std::accumulate(s.begin(), s.end(), 0u) + std::gcd(n, 12) + v.index() + bits[0] +
           *std::addressof(n) + std::source_location::current().line() + std::midpoint(n, 4) +
           (std::endian::native == std::endian::little);
}
//// numbers
// options: -std=c++20
// since: 13000
#include <numbers>
__global__ void k(float* o) { *o = std::numbers::pi_v<float> + std::numbers::e; }
//// the spaceship operator
// needs nvcc: compare
// options: -std=c++20 --expt-relaxed-constexpr
#include <compare>
struct V { int a; __device__ auto operator<=>(const V&) const = default; };
__global__ void k(V* v, int* o) { *o = v[0] < v[1]; }
//// std after cuda::std
// options: --expt-relaxed-constexpr
#include <cuda/std/cmath>
#include <cuda/std/cstdint>
#include <cuda/std/climits>
#include <cuda/std/cfloat>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#include <cuda/std/cassert>
#include <cmath>
#include <cstdint>
#include <cfloat>
#include <climits>
#include <limits>
#include <type_traits>
#include <utility>
static_assert(std::is_same<std::int64_t, long>::value && cuda::std::is_same<cuda::std::uint64_t, unsigned long>::value, "");
static_assert(std::is_same<decltype(INT64_MAX), long>::value && std::is_same<decltype(LONG_MAX), long>::value, "");
static_assert(std::is_same<decltype(ULLONG_MAX), unsigned long long>::value && std::is_same<decltype(UINT64_C(1)), unsigned long>::value, "");
static_assert(std::is_same<decltype(std::sqrt(1.f)), float>::value && std::is_same<decltype(std::pow(1.f, 2)), double>::value, "");
#if UINT64_C(1) != 1 || INT64_MAX < 2 || SIZE_MAX < UINT_MAX
#error
#endif
__global__ void k(float* f) {
    f[0] = std::sqrt(f[1]) + cuda::std::sqrt(f[2]) + std::isnan(f[3]) + cuda::std::isinf(f[4]) + INFINITY + NAN + HUGE_VALF +
           std::move(f[0]) + cuda::std::move(f[1]) + std::numeric_limits<float>::infinity() + FLT_EPSILON + FP_NAN;
}
//// using namespace std
// needs nvcc: overloaded
// options: --expt-relaxed-constexpr
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <limits>
#include <utility>
using namespace std;
__global__ void k(float* f, int* i, size_t n, uint64_t u, double d) {
    f[0] = sqrt(f[1]) + abs(f[2]) + pow(f[3], 2) + min(f[4], f[5]) + max(i[0], i[1]) + isnan(f[6]) + abs(i[2]) +
           numeric_limits<float>::max() + move(n) + u + exp(d) + floor(d) + fmax(d, 1.0) + sqrt(2) + fabs(f[1]) + sinf(f[2]);
    memcpy(f, i, 4);
    memset(f, 0, 4);
    printf("%d", *i);
}
//// using declarations
#include <cmath>
#include <cstdint>
#include <cstddef>
using std::size_t;
using std::uint32_t;
using std::sqrt;
using std::isnan;
using std::abs;
template <class T> __device__ T norm2(T x) { using std::exp; using std::pow; return exp(x) * pow(x, T(2)); }
__global__ void k(float* f, uint32_t n, size_t m) { *f = sqrt(*f) + isnan(*f) + norm2(*f) + norm2(1.0) + abs(*f) + n + m; }
//// std beside CUB
// symbols: 0
// options: --expt-relaxed-constexpr
#include <cstdint>
#include <limits>
#include <cmath>
#include <cub/block/block_reduce.cuh>
#include <algorithm>
#include <type_traits>
#include <climits>
__global__ void k(std::int64_t* v, float* f) {
    using Reduce = cub::BlockReduce<int64_t, 64>;
    __shared__ Reduce::TempStorage room;
    constexpr auto most = std::numeric_limits<uint32_t>::max();
    v[0] = Reduce(room).Sum(v[threadIdx.x]) + most + INT_MAX;
    f[0] = std::exp(f[1]) + std::abs(f[2]) + std::isfinite(f[3]) + std::pow(f[1], 2) + std::abs(v[1]);
}
//// complex numbers
// options: -std=c++20 --expt-relaxed-constexpr
// nvcc: no
#include <complex>
#include <cuComplex.h>
__global__ void k(std::complex<float>* c, cuFloatComplex* d) {
    c[0] = std::conj(c[1]) * std::exp(c[2]) + std::abs(c[3]) + std::polar(1.f, 2.f) + std::pow(c[1], 2.f) + std::norm(c[1]) + std::sqrt(2.f);
    d[0] = cuCmulf(d[1], make_cuFloatComplex(std::real(c[0]), c[0].imag()));
}
//// atomics
// nvcc: no
#include <atomic>
#include <cuda/atomic>
__global__ void k(std::atomic<int>* a, cuda::atomic<uint64_t, cuda::thread_scope_device>* b) {
    a->fetch_add(1, std::memory_order_relaxed);
    b->store(a->load(std::memory_order_acquire), cuda::memory_order_release);
    std::atomic_thread_fence(std::memory_order_seq_cst);
}
//// specializing templates of std
// needs nvcc: specialized
#include <limits>
#include <type_traits>
#include <tuple>
struct Fixed { int raw; template <std::size_t> __device__ int get() const { return raw; } };
namespace std {
template <> struct numeric_limits<Fixed> { static constexpr int digits = 31; };
template <> struct tuple_size<Fixed> : integral_constant<size_t, 1> {};
}
template <> struct std::tuple_element<0, Fixed> { using type = int; };
__global__ void k(int* o, Fixed f) { auto [raw] = f; *o = std::numeric_limits<Fixed>::digits + raw; }
//// a hash for the host's tables
// needs nvcc: hash
#include <functional>
#include <unordered_map>
struct Key { int a; };
namespace std {
template <> struct hash<Key> { size_t operator()(const Key& key) const { return hash<int>()(key.a); } };
}
__global__ void k(Key* key) { key->a = 1; }
//// __has_include
#if !__has_include(<cstdint>) || !__has_include(<type_traits>) || !__has_include(<math.h>) || !__has_include("limits")
#error missing
#endif
#if __has_include(<windows.h>) || __has_include("absent.h")
#error present
#endif
__global__ void k() {}
//// host headers that are only included
#include <bits/stdc++.h>
#include <deque>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <random>
#include <sys/time.h>
#include <thread>
#include <unistd.h>
#include <vector>
#include <complex.h>
#include <immintrin.h>
#include <sys/wait.h>
#include <ext/numeric_traits.h>
#include <cstdalign>
#include <execinfo.h>
__global__ void k(int* o) { *o = 1; }
//// host headers of the toolkit
#include <cuda.h>
#include <cuda_runtime.h>
#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>
#include <device_functions.h>
#include <vector_types.h>
#include <vector_functions.h>
#include <math_constants.h>
#include <driver_types.h>
#include <builtin_types.h>
#include <nvrtc.h>
__global__ void k(float4* o, CUdeviceptr p) { *o = make_float4(CUDART_PI_F, CUDART_INF_F, CUDA_VERSION, p); }
//// headers of the host's CUDA libraries
// since: 13000
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusparse.h>
#include <nvtx3/nvToolsExt.h>
#include <cuda_occupancy.h>
__global__ void k(cufftComplex* o) { o->x = 1; }
//// containers of Thrust and CUB's device level that are only included
// needs nvcc: Thrust
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <cub/device/device_reduce.cuh>
__global__ void k(int* o) { *o = 1; }
//// Thrust's small types
// since: 12090
// nvcc: no
#ifndef __CUDACC_RTC__
#error This went to nvcc.
#endif
#include <thrust/complex.h>
#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>
__global__ void k(thrust::complex<float>* c) { *c = thrust::exp(*c) * thrust::get<0>(thrust::make_tuple(1.f, 2)); }
//// cooperative groups, barriers and pipelines
#include <cstdint>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>
#include <cuda/barrier>
#include <cuda/pipeline>
namespace cg = cooperative_groups;
__global__ void k(uint64_t* o) {
    __shared__ uint64_t s[32];
    auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    __pipeline_memcpy_async(s, o, 8);
    cg::memcpy_async(tile, s, o, sizeof s);
    cg::wait(tile);
    *o = cg::reduce(tile, s[0], cg::plus<uint64_t>()) + cg::inclusive_scan(tile, s[1]);
    cg::this_grid().sync();
}
//// cuRAND
// since: 12090
#include <curand_kernel.h>
#include <cstdint>
__global__ void k(float* o, uint64_t seed) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, threadIdx.x, 0, &state);
    *o = curand_normal(&state);
}
//// assert follows NDEBUG at each include
#define NDEBUG
#include <cassert>
__global__ void k() { assert(no_such_name); }
//// a header of the user's with a standard name
// options: -Iinclude
#include "math.h"
#include <limits>
#include <utility>
__global__ void k(int* o) { *o = MINE + ALSO_MINE; }
// file: math.h
#define MINE 1
// file: include/utility
#include_next <utility>
#define ALSO_MINE 2
//// an old dialect
// since: 12040
// options: -std=c++11
#include <cmath>
#include <cstdint>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
__global__ void k(float* o) { *o = std::sqrt(*o) + std::is_integral<std::int8_t>::value; }
//// C++14
// since: 12040
// options: -std=c++14
#include <type_traits>
#include <utility>
__global__ void k(std::conditional_t<true, float, int>* o) { *o = std::move(*o); }
//// a missing header
// error: Add the folder of 'absent.h'
#include "absent.h"
//// a container in a kernel
// error: host-only
#include <vector>
__global__ void k() { std::vector<int> v; }
//// a stream in a kernel
// error: host-only
#include <iostream>
__global__ void k() { std::cout << 1; }
//// CUB's device level in a kernel
// error: cub/block
#include <cub/cub.cuh>
__global__ void k(int* v, size_t n) { cub::DeviceReduce::Sum(nullptr, n, v, v, 4); }
//// algorithms at run time
// since: 12090
// nvcc: no
#include <algorithm>
#include <numeric>
#include <utility>
__global__ void k(int* v, int n) {
    std::fill(v, v + n, 1);
    std::iota(v, v + n, 0);
    std::reverse(v, v + n);
    std::swap(v[0], v[1]);
    v[0] = *std::lower_bound(v, v + n, 3) + *std::max_element(v, v + n) + std::count(v, v + n, 2) + std::exchange(v[1], 2);
}
//// both kinds of std::move
// nvcc: no
// since: 12090
#include <utility>
#include <cuda/std/utility>
#include <array>
#include <algorithm>
template<class T> __device__ void f(T&& t){ auto a = std::move(t); auto b = std::forward<T>(t); using std::move; auto c = move(t); using std::swap; swap(a,b); }
__global__ void k(int* o){ f(*o); f(std::array<int,2>{}); std::move(o,o+2,o+4); }
//// the rest of <cmath>
// nvcc: no
// since: 12090
// options: -std=c++20 --expt-relaxed-constexpr
#include <cmath>
__global__ void k(float* o,double*d){ *o = std::lerp(o[0],o[1],o[2]) + std::fpclassify(*o) + std::isnormal(*o) + std::hypot(1.f,2.f,*o)+ std::nanf("") + std::isgreater(*o,1.f); std::float_t f=1; *d=f; }
//// formats of integers
#define __STDC_FORMAT_MACROS
#define _USE_MATH_DEFINES
#include <inttypes.h>
#include <math.h>
__global__ void k(int64_t* o){ printf("%" PRId64 " %" PRIuFAST32 " %" PRIxLEAST64, *o, *o, *o); *o = WCHAR_MAX; }
//// error numbers and rounding modes
#include <cerrno>
#include <cfenv>
__global__ void k(int* o){ *o = EINVAL + ERANGE + FE_TONEAREST; }
//// a standard header named by a macro
#define H <cstdint>
#include H
#define STR(x) #x
#include STR(limits)
__global__ void k(std::uint64_t* o){ *o = std::numeric_limits<int>::digits + UINT64_MAX; }
//// headers that nvcc has always read
#include <cuda_runtime.h>
#include <cuda_fp16.h>
#include <channel_descriptor.h>
__global__ void k(float* o, cudaTextureObject_t t){ *o=tex1Dfetch<float>(t,0); }
//// Thrust's iterators
// since: 13000
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/extrema.h>
#include <thrust/swap.h>
__global__ void k(int* o){ thrust::counting_iterator<int> c(0); *o = c[2] + thrust::min(1,2); thrust::swap(o[0],o[1]); }
//// Thrust's algorithms in a kernel
// since: 13000
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
__global__ void k(int* v, int n) {
    thrust::sort(thrust::seq, v, v + n);
    v[0] = thrust::reduce(thrust::device, v, v + n) + *thrust::lower_bound(thrust::seq, v, v + n, 3);
}
int main() { thrust::device_vector<int> v(9); k<<<1, 1>>>(v.data().get(), 9); }
//// own headers with standard names, behind macros
// options: -DPLATFORM=lib/platform.h
#define TEXT(name) #name
#define QUOTED(name) TEXT(name)
#define HEADER "memory.h"
#include HEADER
#include QUOTED(PLATFORM)
#define STANDARD <cstdint>
#include STANDARD
#ifdef PLUGIN
#include PLUGIN
#endif
static_assert(TOP == 1 && LIB == 2 && INT8_MAX == 127 && __LINE__ == 11, "");
__global__ void k() {}
// file: memory.h
#define TOP 1
// file: lib/platform.h
#include "memory.h"
#if __WORDSIZE != 64
#error
#endif
// file: lib/memory.h
#define LIB 2
//// one #include that names several headers
#define NEXT "a.h"
#include "lib/each.h"
#undef NEXT
#define NEXT "signal.h"
#include "lib/each.h"
static_assert(A == 1 && B == 2, "");
__global__ void k() {}
// file: lib/each.h
#include NEXT
// file: lib/a.h
#define A 1
// file: lib/signal.h
#define B 2
//// a missing header behind a macro
// error: kernel.cu(2): catastrophic error: cannot open source file "absent.h"
#define HEADER "absent.h"
#include HEADER
