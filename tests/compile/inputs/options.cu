//// a line from CMake
// nvcc: no
// options: -forward-unknown-to-host-compiler -DN=4 -I. -isystem /usr/include -O3 -DNDEBUG --generate-code=arch=compute_80,code=[compute_80,sm_80] -Xcompiler=-fPIC -std=c++17 -MD -MT x.o -MF x.o.d -x cu -c
#include <math.h>
#include <stdint.h>
static_assert(N == 4 && __CUDA_ARCH__ == 800, "");
__global__ void k() { assert(no_such_name); }
//// a line from PyTorch
// options: -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ --expt-relaxed-constexpr -gencode=arch=compute_90,code=sm_90 --compiler-options '-fPIC' -O2 --use_fast_math -U__CUDA_NO_HALF_OPERATORS__ --threads 4 -D_GLIBCXX_USE_CXX11_ABI=1 -Xfatbin -compress-all -Xcudafe --diag_suppress=177 -lineinfo
#if defined(__CUDA_NO_HALF_OPERATORS__) || !defined(__CUDA_NO_HALF_CONVERSIONS__) || !defined(__CUDACC_RELAXED_CONSTEXPR__)
#error
#endif
__global__ void k() {}
//// separate values
// options: -D A=1 -D B -U B -I inc -std c++20 -arch sm_86 -maxrregcount 32 -include first.h --ftz true -Xptxas -O1 -rdc false
#include <second.h>
#ifdef B
#error
#endif
static_assert(A + FIRST + SECOND == 6 && __cplusplus >= 202002L && __CUDA_ARCH__ == 860, "");
__global__ void k() {}
// file: first.h
#define FIRST (A + 1)
// file: inc/second.h
#define SECOND 3
//// long names
// options: --define-macro=A=1,B=2 --define-macro C=3 --include-path=inc --std=c++14 --gpu-architecture compute_80 --gpu-code sm_80 --optimize 3 --generate-line-info --ptxas-options -warn-spills --system-include other
#include <a.h>
#include <b.h>
static_assert(A + B + C == 6 && __cplusplus == 201402L && __CUDA_ARCH__ == 800, "");
__global__ void k() {}
// file: inc/a.h
// file: other/b.h
//// the last of each wins
// options: -DN=1 -DN=2 -arch=sm_80 -arch=sm_89 -maxrregcount=64 --maxrregcount=32 -fmad=true -fmad=false -O2 -O3 -lineinfo -lineinfo --use_fast_math -use_fast_math
static_assert(N == 2 && __CUDA_ARCH__ == 890, "");
__global__ void k() {}
//// -I comes before -isystem
// options: -isystem late -Iearly
#include <which.h>
__global__ void k() {}
// file: early/which.h
// file: late/which.h
#error
//// macros with arguments, strings and blanks
// options: "-DMUL(a\,b)=((a)*(b))" "-DNAME=\"two words\"" "-DWIDE=unsigned long" -DEMPTY= -DFLAG
static_assert(MUL(2, 3) == 6 && sizeof(NAME) == 10 && sizeof(WIDE) == 8 && FLAG == 1 EMPTY, "");
__global__ void k() {}
//// a host option is dropped with a note
// options: -Xcompiler -Wall,-fopenmp -ccbin g++
// log: ignored the option '-Xcompiler -Wall'
__global__ void k() {}
//// options for ptxas take effect
// options: -Xptxas -v,-warn-lmem-usage -Xptxas=-dlcm=cg
// log: registers
__global__ void k() {}
//// debugging
// options: -g -G -O0 -src-in-ptx
#ifndef __CUDACC_DEBUG__
#error
#endif
__global__ void k(int* o) { *o = 1; }
//// warnings as errors
// options: -Werror all-warnings
// error: "unused" was declared but never referenced
__global__ void k() { int unused; }
//// warnings as errors, with none of the user's
// options: --Werror=all-warnings -Werror cross-execution-space-call -Wno-deprecated-gpu-targets
#include <cuda/std/climits>
#include <cfloat>
__global__ void k(int* o) { *o = INT_MAX; }
//// a warning turned off
// options: -diag-suppress 177,550
// log: none
__global__ void k() { int unused; }
//// an option that only NVRTC has
// nvcc: no
// options: --builtin-move-forward=false
namespace std { __device__ int move(int x) { return x; } }
__global__ void k(int* o) { *o = std::move(1); }
//// an unknown option
// options: --no-such-thing
// error: --no-such-thing
__global__ void k() {}
//// a refused value
// options: -std=c++26
// error: -std=c++26
__global__ void k() {}
//// a refused option for ptxas
// options: -Xptxas --no-such-thing
// error: no-such-thing
__global__ void k() {}
//// a value that is missing
// options: -I
// error: '-I' needs a value
__global__ void k() {}
//// an architecture that is too old
// options: -gencode arch=compute_35,code=sm_35
// error: sm_80, sm_86
__global__ void k() {}
//// setmaxnreg needs sm_90a
// error: sm_90a
__global__ void __launch_bounds__(128, 1) k() { asm volatile("setmaxnreg.inc.sync.aligned.u32 232;"); }
//// wgmma on an older target
// options: -arch=sm_80
// error: sm_90a
__global__ void k() { asm volatile("wgmma.commit_group.sync.aligned;"); }
//// the macro of sm_90a
// options: -gencode arch=compute_90a,code=sm_90a
#ifndef __CUDA_ARCH_FEAT_SM90_ALL
#error
#endif
__global__ void k() { asm volatile("wgmma.commit_group.sync.aligned;"); }
//// more of nvcc's options
// options: --default-stream per-thread --restrict -extra-device-vectorization -ftemplate-depth 900 -m 64 --display-error-number --no-host-device-initializer-list --no-host-device-move-forward -Wno-deprecated-declarations --resource-usage -t0 --keep-device-functions -lcudart -lm -L/usr/lib -Xlinker -rpath,/x -cudart static --prec-div=false -w
__global__ void k() {}
//// several options in one word, after a path or a macro
// nvcc: no
// options: "-Imy inc -DA=1 -DB=2" "-O3 -DC=3 -std=c++20" "-Xptxas -v -DD=4" "-Xptxas=-O1 -DE=5" "-builtin-move-forward=true -DF=6" "-isystem o'neil -DG=7"
// log: registers
#include <a.h>
#include <b.h>
static_assert(A + B + C + D + E + F + G == 28 && __cplusplus >= 202002L, "");
__global__ void k() {}
// file: my inc/a.h
// file: o'neil/b.h
//// a value with blanks and minus signs is one value
// nvcc: no
// options: "-DX=a - b" "-DY=a -b -DZ=(a -g)" "-DS=\"a -O3\"" "-Iold -stuff" -D "W=a -g"
#include <a.h>
constexpr int a = 9, b = 2, g = 4;
static_assert(X == 7 && Y == 7 && Z == 5 && W == 5 && sizeof(S) == 6, "");
__global__ void k() {}
// file: old -stuff/a.h
//// a quoted list for ptxas keeps the options that the host has too
// options: "-Xptxas=-O1 -v"
// log: registers
__global__ void k() {}
//// the host compiler's macros, paths and includes
// nvcc: no
// options: -Xcompiler "-D A=1" -Xcompiler -include,b.h -Wp,-DC=3 -Xcompiler -Wp,-DD=4,-DGONE -Xcompiler -isystem -Xcompiler inc -Wp,-U,GONE
// log: none
#include <e.h>
#ifdef GONE
#error
#endif
static_assert(A + B + C + D + E == 15, "");
__global__ void k() {}
// file: b.h
#define B 2
// file: inc/e.h
#define E 5
//// a host option whose value is missing
// options: -Xcompiler -include
// error: '-include' for the host compiler needs a value
__global__ void k() {}
//// the host compiler's options in one word with others
// options: "-Xcompiler -O3 -fPIC -Wall -fno-common -DA=2 -std=c++20"
// nvcc: no
static_assert(A == 2 && __cplusplus > 201703L, "");
__global__ void k() {}
