//// helpers, constants and tables
// needs nvcc: .cu
// options: --expt-relaxed-constexpr
const int tile = 16;
static const float gain = 2.5f;
constexpr double table[] = {1, 2, 3};
static const char* const title = "demo";
int launches = 0;
float host_buffer[1024];
extern int verbosity;
namespace detail { inline int ceil_div(int a, int b) { return (a + b - 1) / b; } }
template <class T> T host_max(T a, T b) { return a > b ? a : b; }
constexpr int twice(int n) { return 2 * n; }
auto square = [](int x) { return x * x; };
constexpr auto cube = [](int x) { return x * x * x; };
__global__ void k(float* o) { __shared__ float s[twice(tile) + cube(2)]; s[0] = *o; *o = s[threadIdx.x] * gain; }
//// a whole tutorial program
// needs nvcc: .cu
// kernels: 2
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <vector>
#include <cuda_runtime.h>
#define CHECK(call) do { cudaError_t e = (call); if (e != cudaSuccess) { fprintf(stderr, "%s\n", cudaGetErrorString(e)); exit(1); } } while (0)
__global__ void add(const float* a, float* b, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) b[i] += a[i]; }
template <class T, int N> __global__ void scale(T* p) { *p *= N; }
static void fill(std::vector<float>& v) { for (auto& x : v) x = rand() / (float)RAND_MAX; }
void launch(float* a, float* b, int n, cudaStream_t stream) { add<<<(n + 255) / 256, 256, 0, stream>>>(a, b, n); }
int main(int argc, char** argv) {
    std::vector<float> h(1 << 10);
    fill(h);
    float* d;
    CHECK(cudaMalloc(&d, h.size() * sizeof(float)));
    launch(d, d, h.size(), 0);
    scale<float, 2><<<1, 1>>>(d);
    try { std::cout << h.at(0) << std::endl; } catch (...) { throw; }
    return 0;
}
//// a class with members for both sides
// needs nvcc: .cu
#include <iostream>
#include <string>
#include <vector>
struct Vec {
    float x, y;
    Vec() = default;
    __host__ __device__ Vec(float a, float b) : x(a), y(b) {}
    explicit Vec(const std::vector<float>& v) : x(v[0]), y(v[1]) {}
    __device__ float dot(Vec o) const { return x * o.x + y * o.y; }
    std::string text() const { return std::to_string(x); }
    void print() const { std::cout << x; }
    __host__ void upload(Vec* to) const;
    friend std::ostream& operator<<(std::ostream& out, const Vec& v) { return out << v.x; }
    static int count;
};
int Vec::count = 0;
void Vec::upload(Vec* to) const { cudaMemcpy(to, this, sizeof *this, cudaMemcpyHostToDevice); }
inline std::istream& operator>>(std::istream& in, Vec& v) { return in >> v.x; }
static_assert(sizeof(Vec) == 8, "");
__global__ void k(Vec* v, float* o) { *o = v[0].dot(Vec(1, 2)); }
//// classes of the host
// needs nvcc: .cu
#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>
#include <map>
struct Failure : std::runtime_error { using std::runtime_error::runtime_error; };
template <class T> class Buffer {
public:
    explicit Buffer(size_t n) : size_(n) { if (cudaMalloc(&data_, n * sizeof(T))) throw Failure("no memory"); }
    ~Buffer() { cudaFree(data_); }
    Buffer(const Buffer&) = delete;
    T* data() { return data_; }
private:
    T* data_ = nullptr;
    size_t size_;
};
class Timer { cudaEvent_t start_; public: Timer() { cudaEventCreate(&start_); } virtual ~Timer() {} };
struct Config { std::string name; std::vector<int> sizes; int threads = 128; };
using Table = std::map<std::string, Config>;
typedef std::vector<float> Floats;
static Table configs;
std::unique_ptr<Timer> timer;
Config load(const std::string& path);
Floats run(const Config& c) { Buffer<float> b(c.threads); return Floats(3); }
__global__ void k(float* o) { *o = 1; }
//// host code in a header on disk
// needs nvcc: shared.h
// options: -Iinclude
#include <lib/shared.h>
__global__ void k(Params p, float* o) { *o = lerp3(p.gain); }
// file: include/lib/shared.h
#ifndef SHARED_H
#define SHARED_H
#include <cstdio>
#include "detail.h"
struct Params { float gain; int size() const { return 4; } };
HD inline float lerp3(float x) { return 3 * x; }
inline void dump(const Params& p) { FILE* f = fopen("x", "w"); fprintf(f, "%f", p.gain); fclose(f); }
#endif
// file: include/lib/detail.h
#pragma once
#ifdef __CUDACC__
#define HD __host__ __device__
#else
#define HD
#endif
static inline int round_up(int n, int m) { return (n + m - 1) / m * m; }
extern "C" int library_version(void);
//// host functions that macros make
// needs nvcc: .cu
#define GETTER(name) inline int get_##name() { return 1; }
#define HOST __host__
#define API extern "C" __attribute__((visibility("default")))
GETTER(a)
GETTER(b)
HOST int c() { return get_a(); }
__global__ void k(int* o) { *o = 1; }
API void launch(int* o) { k<<<1, 1>>>(o); }
//// launchers that macros make
// needs nvcc: .cu
// kernels: 2
#define DEFINE(T) __global__ void k_##T(T* o) { *o = 1; } void launch_##T(T* o) { k_##T<<<1, 1>>>(o); }
DEFINE(float)
DEFINE(int)
//// a template launcher
// needs nvcc: .cu
// kernels: 2
template <class T> __global__ void k(T* o) { *o = 1; }
template <class T> void launch(T* o, cudaStream_t s) { k<T><<<1, 1, 0, s>>>(o); cudaStreamSynchronize(s); }
template void launch<float>(float*, cudaStream_t);
template __global__ void k<int>(int*);
// names: k<float>
//// a constexpr class
// options: --expt-relaxed-constexpr
struct Shape {
    int rows, columns;
    constexpr Shape(int r, int c) : rows(r), columns(c) {}
    constexpr int size() const { return rows * columns; }
    static constexpr Shape square(int n) { return {n, n}; }
};
constexpr Shape shape = Shape::square(4);
template <int N> struct Log { static constexpr int get() { return N < 2 ? 0 : 1 + Log<N / 2>::get(); } };
template <> struct Log<0> { static constexpr int get() { return 0; } };
template <class T> constexpr T pi = T(3.14);
constexpr unsigned long long operator""_k(unsigned long long n) { return n * 1024; }
__global__ void k(int* o) { int a[shape.size()] = {}; *o = a[*o] + Shape(*o, 2).size() + Log<8>::get() + pi<float> + 2_k; }
//// lambdas for the device in host code
// needs nvcc: .cu
// options: --extended-lambda
#ifndef __CUDACC_EXTENDED_LAMBDA__
#error
#endif
template <class F> __global__ void each(F f) { f(threadIdx.x); }
void run(int* o) { each<<<1, 4>>>([=] __device__(int i) { o[i] = i; }); }
__global__ void k(int* o) { auto f = [] __host__ __device__(int x) { return x; }; *o = f(1); }
//// host branches of a function for both sides
#include <cstdlib>
#include <iostream>
#include <stdexcept>
__host__ __device__ inline int checked(int i) {
#ifdef __CUDA_ARCH__
    return i;
#else
    if (i < 0) throw std::out_of_range("i");
    return i;
#endif
}
__global__ void k(int* o) { *o = checked(*o); }
//// a host variable is not a symbol
// needs nvcc: .cu
// symbols: 1
int counter;
double weights[3] = {1, 2, 3};
__constant__ int limit;
void reset() { counter = 0; cudaMemcpyToSymbol(limit, &counter, sizeof counter); }
__global__ void k(int* o) { *o = limit; }
//// a host variable in a kernel
// needs nvcc: kernel.cu(1)
// error: kernel.cu(2): error: identifier "counter" is undefined in device code
int counter;
__global__ void k(int* o) { *o = counter; }
//// a host variable does not give way to another of its name
// needs nvcc: host
// error: host
__device__ int level = 1;
namespace app {
int level = 2;
__global__ void k(int* o) { *o = level; }
}
//// a host function in a kernel
// needs nvcc: cout
// error: calling a __host__ function
#include <iostream>
void report(int v) { std::cout << v; }
__global__ void k(int* o) { report(*o); }
//// a host function in relocatable code
// needs nvcc: host
// error: host
// options: -rdc=true
__host__ int answer() { return 42; }
__global__ void k(int* o) { *o = answer(); }
//// a host overload does not give way to another
// needs nvcc: host
// error: host
#include <cstdio>
__device__ int pick(double) { return 1; }
__host__ int pick(int) { return getchar(); }
__global__ void k(int* o) { *o = pick(1); }
//// a host class in a kernel
// needs nvcc: .cu
#include <string>
struct Config { std::string name; int n; };
__global__ void k(Config* c, int* o) { *o = c->n; }
//// a slip in device code beside host code
// error: kernel.cu(4): error: identifier "typo" is undefined
#include <vector>
std::vector<int> sizes;
int main() { return sizes.size(); }
__global__ void k(int* o) { *o = typo; }
//// a slip in a member of a device class
// error: identifier "flaot" is undefined
struct S { flaot x; };
__global__ void k(int* o) { *o = 1; }
//// a function for both sides that only the host calls
// needs nvcc: .cu
#include <cstdlib>
#include <iostream>
#define HD __host__ __device__
struct Cell { int n; HD void print(std::ostream& out) const { out << n; } HD void check() const { if (n < 0) exit(1); } };
__global__ void k(Cell* c) { c->n = 1; }
//// constants that device code reads
// nvcc: no
const float weights[3] = {1, 2, 3};
static const int2 origin = {1, 2};
const int sizes[] = {1, 2, 3, 4};
constexpr int count = sizeof(sizes) / sizeof(int);
__global__ void k(float* o) { *o = weights[threadIdx.x] + origin.y + count; }
//// declarations of host functions
// needs nvcc: .cu
void launch(float* p, int n);
extern "C" { int start(void); void stop(int); }
struct Solver { Solver(); ~Solver(); void step(); float* state; };
typedef void (*Callback)(int);
Callback on_done = nullptr;
__global__ void k(float* o) { *o = 1; }
//// a virtual host class and static initializers
// needs nvcc: .cu
#include <cstdio>
struct Base { virtual int id() const = 0; virtual ~Base() = default; };
struct Derived final : Base { int id() const override { return puts("x"); } };
static Derived instance;
static int registered = instance.id();
static struct Tally { int n; } tally;
namespace { thread_local int depth; }
enum Mode { fast, slow } mode = fast;
__global__ void k(int* o, Mode m) { *o = m == slow; }
//// OpenMP and intrinsics on the host
// needs nvcc: .cu
#include <cmath>
#include <cstring>
#include <ctime>
#include <sys/time.h>
double now() { struct timeval t; gettimeofday(&t, NULL); return t.tv_sec + 1e-6 * t.tv_usec; }
void reference(float* v, int n) {
#pragma omp parallel for
    for (int i = 0; i < n; ++i) v[i] = std::exp(v[i]);
}
bool same(const char* a, const char* b) { return strcmp(a, b) == 0 && strlen(a); }
long double precise(long double x) { return sqrtl(x); }
__global__ void k(float* v) { *v = expf(*v); }
//// static members and arrays
// needs nvcc: kernel.cu(3)
// options: --expt-relaxed-constexpr
constexpr int t[3]={1,2,3};
constexpr int get(int i){return t[i];}
struct C { static constexpr int N=4; static const int M=5; static constexpr float F=2.f; static int dyn; static int f(){return dyn;} };
const int C::M;
enum class E {a}; inline E operator|(E a,E){return a;}
inline constexpr int z = 3;
const char* names[] = {"a","b"};
extern const int ext;
__global__ void k(int* o){ constexpr int v=get(1); *o = v + C::N + C::M + C::F + z; }
//// initializers and default arguments
// needs nvcc: .cu
#include <cstdlib>
#include <cstdio>
static int seed = rand();
static FILE* logf_ = stderr;
struct O { int n = 4; int seed = rand(); };
void f(int x = rand());
int g() noexcept try { return 1; } catch(...) { return 0; }
__global__ void k(int* o){ *o=1; }
//// helpers with no annotation in a kernel
// nvcc: no
inline float sq(float x){return x*x;}
struct V{ float x; float get() const {return x;} V operator+(V o) const {return {x+o.x};} };
template<class T> T tw(T x){return x+x;}
__global__ void k(float* o){ *o=sq(*o)+tw(V{1}).get(); }
//// a class that the host constructs and destroys
// needs nvcc: .cu
struct B { float* p; __host__ B(int n){ cudaMalloc(&p,n);} __host__ ~B(){ cudaFree(p);} __device__ float& operator[](int i) const {return p[i];} };
__global__ void k(B b, B* c){ b[0]=(*c)[1]; }
//// the runtime's types and error checks
// needs nvcc: .cu
#include <cuda_runtime.h>
#include <stdio.h>
#define gpuErrchk(ans) { gpuAssert((ans), __FILE__, __LINE__); }
inline void gpuAssert(cudaError_t code, const char *file, int line, bool abort=true){ if (code != cudaSuccess){ fprintf(stderr,"GPUassert: %s %s %d\n", cudaGetErrorString(code), file, line); if (abort) exit(code);} }
cudaDeviceProp prop; cudaStream_t streams[4]; static cudaTextureObject_t tex;
__global__ void k(float* o){ *o=1; }
__host__ void run(){ dim3 g(1); k<<<g,g>>>(nullptr); gpuErrchk(cudaDeviceSynchronize()); }
int main(void){ run(); }
//// a head in each branch of an #if
// needs nvcc: .cu
#ifdef FOO
void f(int a) {
#else
void f(float a) {
#endif
  cudaDeviceSynchronize(); getchar();
}
__global__ void k(float* o){ *o=1; }
//// a launcher with the name of its kernel
// needs nvcc: .cu
float rsqrtf2(float x){return 1/sqrtf(x);}
inline int max3(int a,int b,int c){return max(a,max(b,c));}
inline float2 operator+(float2 a,float2 b){return make_float2(a.x+b.x,a.y+b.y);}
void init(float*,int); __global__ void init(float* o){ *o=1; }
void init(float* p,int n){ init<<<1,n>>>(p); }
//// namespaces that macros open
// needs nvcc: .cu
#define NS_BEGIN namespace a { namespace b {
#define NS_END } }
NS_BEGIN
int helper(){ return getchar(); }
static int counter = 0;
__global__ void k(float* o){ *o=1; }
NS_END
NS_BEGIN
template<class T> T other(T x){ return x; }
NS_END
//// host code in an extern "C" block
// needs nvcc: .cu
extern "C" {
int counter;
__global__ void k(float* o){ *o=1; }
void go(float* o){ k<<<1,1>>>(o); }
}
//// a program that sorts with Thrust
// needs nvcc: cannot compile
// since: 12090
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/functional.h>
#include <thrust/random.h>
struct F { __host__ __device__ int operator()(int x) const {return x;} };
__global__ void k(int* o){ *o = F()(1); }
int main(){ thrust::device_vector<int> v(3); thrust::sort(v.begin(),v.end()); k<<<1,1>>>(thrust::raw_pointer_cast(v.data())); }
//// generated code that renumbers its lines
// needs nvcc: .cu
#line 10 "model.py"
#include <vector>
int calls = 0;
#line 3
void prepare() { std::vector<int> v(++calls); }
# 10 "model.py"
__global__ void k(int* p) { *p = 1; }
int main() { std::vector<int> v; k<<<1, 1>>>(v.data()); }
//// a class that holds a host type
// needs nvcc: .cu
#include <cstdio>
struct S { int a; struct Log { FILE* f; } log; int b; };
__global__ void k(int* o) { *o = sizeof(S); }
//// classes keep their layout without their host functions and types
// needs nvcc: .cu
#include <cstdio>
#include <string>
#define VIRTUAL virtual
#define SHARED static
struct Params { virtual std::string describe() const { return "p"; } int n; float s; };
struct More : Params { std::string describe() const override; int m; };
struct Pure { VIRTUAL void print(FILE*) = 0; char c; };
struct Base { Base(const std::string&); Base(FILE*, int); int a; char c; };
struct Derived : Base { char d; };
struct Outer { struct Log final { FILE* f; }; typedef struct { FILE* f; } Other; SHARED std::string name; Log* log; };
static_assert(sizeof(Params) == 16 && sizeof(More) == 24 && sizeof(Pure) == 16, "");
static_assert(sizeof(Derived) == 8 && sizeof(Outer) == 8, "");
__global__ void k(Params* p, int* o) { *o = p[1].n; }
//// the sizes of host variables
// needs nvcc: .cu
#define COUNT(a) (sizeof(a) / sizeof(a[0]))
#define BYTES sizeof(shorts)
__device__ int q[2];
int table[17];
short shorts[3];
namespace n { float buf[9]; }
namespace m {
struct { int a[8]; } q;
__global__ void k(int* o) { static_assert(sizeof (q) == 32 && COUNT(table) == 17 && sizeof( n::buf ) == 36 && BYTES == 6, ""); }
}
//// a launcher with the name of a device function in another source
// options: -rdc=true
void scale(float*, int);
extern __device__ float scale(float);
__global__ void k(float* o) { *o = scale(1); }
//// launches with local constants and aliases
// needs nvcc: .cu
// kernel names: k<double, 512> ; k<float, 3> ; k<int, 256>
template <class T, int N> __global__ void k(T* o) { *o = N; }
constexpr int N = 1;
using T = char;
template <int N> void unused() { k<char, N><<<1, 1>>>(0); }
int main() {
    constexpr int M = 128, N = 2 * M;
    { constexpr int N = 3; typedef float T; k<T, N><<<1, 1>>>(0); }
    k<int, N><<<1, 1>>>(0);
    using T = double;
    k<T, N * 2><<<1, 1>>>(0);
}
//// launches in namespaces and classes
// needs nvcc: .cu
// kernel names: a::k<4> ; a::k<5> ; a::k<6> ; a::k<7> ; c::other<8>
template <int N> __global__ void k(int* o) { *o = N; }
constexpr int N = 1;
namespace a {
template <int N> __global__ void k(int* o) { *o = N; }
enum { N = 4 };
namespace b { void run() { k<N><<<1, 1>>>(0); } }
class Plan { static constexpr int N = 5; public: void run() { k<N><<<1, 1>>>(0); } };
struct Later { static const int N = 6; void run(); };
}
void a::Later::run() { k<N><<<1, 1>>>(0); }
namespace c { template <int N> __global__ void other() {} }
int main() { a::Plan().run(); ::a::k<7><<<1, 1>>>(0); using namespace c; other<8><<<1, 1>>>(); }
//// a launcher with the name of its template kernel
// needs nvcc: kernel.cu
// kernel names: ops::add<float>
namespace ops {
template <class T> __global__ void add(T* o, T n) { *o += n; }
void add(float* o) { add<float><<<1, 1>>>(o, 1); }
}
