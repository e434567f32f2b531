// What nvcc supplies with no include, with the values of a 64-bit Linux host. Every compile reads
// this, so it holds no template.
//
// Here and in the other headers of this folder, each name has lines of its own. If a source defines
// the name itself, jitkiln takes those lines out.
#pragma once
#include <jitkiln/host_macros.h>

// NVRTC's NULL is an int, which takes other overloads than nvcc's.
#undef NULL
#define NULL 0L
#define __extension__

#define INFINITY (__INFINITY__)
#define NAN (__NAN__)
#define HUGE_VAL ((double)__INFINITY__)
#define HUGE_VALF (__INFINITY__)
#define MAXFLOAT 3.40282347e+38F
#define M_E 2.718281828459045235360
#define M_LOG2E 1.442695040888963407360
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.302585092994045684018
#define M_PI 3.141592653589793238463
#define M_PI_2 1.570796326794896619231
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.128379167095512573896
#define M_SQRT2 1.414213562373095048802
#define M_SQRT1_2 0.707106781186547524401
#define M_Ef 2.718281828459045235360f
#define M_LOG2Ef 1.442695040888963407360f
#define M_LOG10Ef 0.434294481903251827651f
#define M_LN2f 0.693147180559945309417f
#define M_LN10f 2.302585092994045684018f
#define M_PIf 3.141592653589793238463f
#define M_PI_2f 1.570796326794896619231f
#define M_PI_4f 0.785398163397448309616f
#define M_1_PIf 0.318309886183790671538f
#define M_2_PIf 0.636619772367581343076f
#define M_2_SQRTPIf 1.128379167095512573896f
#define M_SQRT2f 1.414213562373095048802f
#define M_SQRT1_2f 0.707106781186547524401f

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#if '\xff' > 0
#define CHAR_MIN 0
#define CHAR_MAX 255
#else
#define CHAR_MIN (-128)
#define CHAR_MAX 127
#endif
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-9223372036854775807L - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-9223372036854775807LL - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define LONG_LONG_MIN (-9223372036854775807LL - 1)
#define LONG_LONG_MAX 9223372036854775807LL
#define ULONG_LONG_MAX 18446744073709551615ULL
#define SSIZE_MAX 9223372036854775807L
#define MB_LEN_MAX 16

#define RAND_MAX 2147483647
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define EOF (-1)
#define CLOCKS_PER_SEC 1000000L
#define offsetof(type, member) ((unsigned long)__INTADDR__(&((type*)0)->member))

// Code that was adapted to NVRTC may count on the types that libcu++ picks there.
#ifdef __JITKILN_NVRTC_INTEGERS
#define __JITKILN_INT64 long long
#define __JITKILN_FAST16 short
#define __JITKILN_FAST32 int
#else
#define __JITKILN_INT64 long
#define __JITKILN_FAST16 long
#define __JITKILN_FAST32 long
#endif
typedef signed char int8_t;
typedef signed short int16_t;
typedef signed int int32_t;
typedef signed __JITKILN_INT64 int64_t;
typedef signed char int_least8_t;
typedef signed short int_least16_t;
typedef signed int int_least32_t;
typedef signed __JITKILN_INT64 int_least64_t;
typedef signed char int_fast8_t;
typedef signed __JITKILN_FAST16 int_fast16_t;
typedef signed __JITKILN_FAST32 int_fast32_t;
typedef signed __JITKILN_INT64 int_fast64_t;
typedef signed __JITKILN_INT64 intptr_t;
typedef signed __JITKILN_INT64 intmax_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned __JITKILN_INT64 uint64_t;
typedef unsigned char uint_least8_t;
typedef unsigned short uint_least16_t;
typedef unsigned int uint_least32_t;
typedef unsigned __JITKILN_INT64 uint_least64_t;
typedef unsigned char uint_fast8_t;
typedef unsigned __JITKILN_FAST16 uint_fast16_t;
typedef unsigned __JITKILN_FAST32 uint_fast32_t;
typedef unsigned __JITKILN_INT64 uint_fast64_t;
typedef unsigned __JITKILN_INT64 uintptr_t;
typedef unsigned __JITKILN_INT64 uintmax_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
