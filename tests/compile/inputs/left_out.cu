//// a nested host class that is a member
// error: 'S' (kernel.cu, line 2) is host-only
#include <cstdio>
struct S { int a; struct Log { FILE* f; } log; int b; };
__global__ void k(int* o) { *o = sizeof(S); }
//// an anonymous union with a host member
// error: 'S' (kernel.cu, line 2) is host-only
#include <cstdio>
struct S { int a; union { FILE* f; long fd[4]; }; int b; };
__global__ void k(int* o) { *o = sizeof(S); }
//// unnamed classes around a host member
// error: 'S' (kernel.cu, line 2) is host-only
#include <vector>
struct S { int a; struct { union { std::vector<int>* v; long n; }; } in; int b; };
__global__ void k(int* o) { *o = sizeof(S); }
//// a host member that a macro declares
// error: 'S' (kernel.cu, line 3) is host-only
#include <string>
#define field(t, n) t n
struct S { int a; field(std::string, name); int b; };
__global__ void k(int* o) { *o = sizeof(S); }
//// a host member with a macro after it
// error: 'S' (kernel.cu, line 3) is host-only
#include <string>
#define ALIGNED(n) __attribute__((aligned(n)))
struct S { int a; std::string name ALIGNED(16); int b; };
__global__ void k(int* o) { *o = sizeof(S); }
//// a host member in parentheses
// error: 'S' (kernel.cu, line 2) is host-only
#include <string>
struct S { int a; std::string (name); int b; };
__global__ void k(int* o) { *o = sizeof(S); }
//// a member that a macro declares before a host function
// error: 'S' (kernel.cu, line 3) is host-only
#include <string>
#define FIELD(n) int n;
struct S { int a; FIELD(b) std::string text() const; };
__global__ void k(int* o) { *o = sizeof(S); }
//// a host member in a file that a class includes
// error: host-only
#include <string>
struct S {
#include "fields.inc"
};
__global__ void k(int* o) { *o = sizeof(S); }
// file: fields.inc
int a;
std::string name;
//// a host statement in a file that a kernel includes
// error: host-only
#include <cstdlib>
__global__ void k(int* o) {
#include "body.inc"
}
// file: body.inc
*o = rand();
//// classes keep their layout without their host functions and types
// log: left out the host-only 'describe'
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
//// a class with a host virtual function is made on the device
#include <string>
struct Shape { virtual std::string name() const = 0; __device__ virtual int sides() const = 0; };
struct Square : Shape { std::string name() const override { return "s"; } __device__ int sides() const override { return 4; } };
__global__ void k(Shape** o) { *o = new Square; }
//// nothing of a host class reaches the declaration after it
// error: 'counter' (kernel.cu, line 3) is host-only
#include <string>
struct C { std::string s; int get() { return 1; } };
int counter;
__global__ void k(int* o) { *o = counter; }
//// a host alias does not give way to another of its name
// error: kernel.cu(3): error: "id" is host-only
#include <string>
using id = int;
namespace b { using id = std::string; __global__ void k(int* o) { *o = sizeof(id); } }
//// a host alias in a class does not give way
// error: host-only
#include <string>
typedef int id;
struct S { typedef std::string text, id; __device__ int size() { return sizeof(id); } };
__global__ void k(S s, int* o) { *o = s.size(); }
//// a host class with only a typedef does not give way
// error: host-only
#include <cstdio>
struct Log { char c; };
namespace { typedef struct { FILE* f; } Log; __global__ void k(int* o) { *o = sizeof(Log); } }
//// a host name from a using-declaration does not give way
// error: host-only
#include <string>
struct string { char c; };
namespace b { using std::string; __global__ void k(int* o) { *o = sizeof(string); } }
//// a host variable of an unnamed class does not give way
// error: host-only
__device__ struct { int a; } q;
namespace m { struct { int a; } q; __global__ void k(int* o) { *o = q.a; } }
//// a host specialization does not give way to its template
// error: host
#include <cstdlib>
template <class T> struct Seed { __host__ __device__ static int get() { return 1; } };
template <> __host__ __device__ int Seed<float>::get() { return rand(); }
__global__ void k(int* o) { *o = Seed<float>::get(); }
//// a specialized constant does not give way to its template
// error: string
#include <string>
template <class T> constexpr int bytes = 1;
template <> constexpr int bytes<char> = sizeof(std::string);
__global__ void k(int* o) { *o = bytes<char>; }
//// the sizes of host variables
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
//// a host variable that a kernel measures and reads
// error: 'table' (kernel.cu, line 1) is host-only
int table[4];
__global__ void k(int* o) { *o = table[sizeof(table) / sizeof(int) - 1]; }
//// types of the host's libraries
#include <chrono>
#include <csignal>
#include <memory>
#include <omp.h>
#include <random>
#include <sys/types.h>
#include <vector>
struct Timer { std::chrono::steady_clock::time_point start; };
class Watch { using clock = std::chrono::steady_clock; clock::time_point start = clock::now(); };
static volatile sig_atomic_t stop;
void run(pid_t process, mode_t mode) {}
struct Lock { omp_lock_t lock; };
using namespace std;
typedef vector<int> Row;
Row rows[100];
void fill(mt19937& generator, Row& row) {}
unique_ptr<float[]> make() { return nullptr; }
__global__ void k(int* o) { *o = 1; }
//// host constants and the names of std
#include <bits/stdc++.h>
using namespace std;
const float pi = acos(-1.0f);
typedef pair<int, int> Edge;
map<string, int> counts;
__global__ void k(int* o) { *o = min(*o, 3) + sizeof(Edge); }
//// a launcher with the name of a device function in another source
// options: -rdc=true
void scale(float*, int);
extern __device__ float scale(float);
__global__ void k(float* o) { *o = scale(1); }
//// launches with local constants and aliases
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
//// launches whose names a scope only mentions
// kernel names: apply<Scale> ; apply<Shift> ; kernels::fill<float> ; step<64>
namespace kernels { template <class T> __global__ void fill(T* o) { *o = 1; } }
template <class Op> __global__ void apply(float* o) {}
template <int N> __global__ void step(int* o) { *o = N; }
struct Scale { Scale() {} void run() { apply<Scale><<<1, 1>>>(0); } };
struct Shift { Shift(); void run(); };
Shift::Shift() {}
void Shift::run() { apply<Shift><<<1, 1>>>(0); }
struct Grid {
    template <int N> friend __global__ void step(int*);
    void run() { step<64><<<1, 1>>>(0); }
};
namespace app {
using namespace kernels;
typedef float (*Map)(float);
void run() { kernels::fill<float><<<1, 1>>>(0); }
}
int main() { Scale().run(); Grid().run(); }
//// a launcher with the name of its kernel
// kernel names: ops::add<float>
namespace ops {
template <class T> __global__ void add(T* o, T n) { *o += n; }
void add(float* o) { add<float><<<1, 1>>>(o, 1); }
}
//// a launch with a constant that an #if chooses
// nvcc: no
// kernel names: k<3>
template <int N> __global__ void k(int* o) { *o = N; }
int main() {
    constexpr int M = 3;
#ifndef WIDE
    constexpr int N = 1;
#else
    constexpr int N = 2;
#endif
    k<N><<<1, 1>>>(0);
    k<M><<<1, 1>>>(0);
}
//// an overload that reads a host variable
// error: 'f' (kernel.cu, line 2) is host-only
float gain = 3;
float f(float x) { return x * gain; }
float f(int x) { return 100; }
__global__ void k(float* o) { *o = f(1.5f); }
//// a static overload that is declared first and needs the host
// error: is host-only
static float f(float x);
__device__ float f(int x) { return 100; }
__global__ void k(float* o) { *o = f(1.5f); }
static float f(float x) { return x * rand(); }
//// an inline member overload that needs the host
// error: is host-only
struct Noise {
    inline float f(float x) { return x * rand(); }
    __device__ float f(int x) { return 100; }
};
__global__ void k(float* o) { *o = Noise().f(1.5f); }
//// host functions that call one another
#include <cstdlib>
unsigned seed = 1;
static float noise();
unsigned next() { return ++seed; }
inline float uniform() { return next() / 4.f + noise(); }
float uniform(int n) { return n; }
static float noise() { return rand(); }
__global__ void k(float* o) { *o = 1; }
int main() { return uniform() + uniform(2); }
//// a helper that is only declared
// options: -rdc=true
// error: mark it __device__ here and where it is defined
float helper(float);
__global__ void k(float* o) { *o = helper(1); }
