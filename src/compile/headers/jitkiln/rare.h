// More of the C library. It is read only for a source that needs some of it.
#pragma once
#include <jitkiln/promotions.h>

typedef bool _Bool;
typedef long ssize_t;
typedef long off_t;
typedef long time_t;
typedef float float_t;
typedef double double_t;
typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned int u_int;
typedef unsigned long u_long;
typedef unsigned char u_int8_t;
typedef unsigned short u_int16_t;
typedef unsigned int u_int32_t;
typedef unsigned long u_int64_t;
typedef signed char __int8_t;
typedef short __int16_t;
typedef int __int32_t;
typedef long __int64_t;
typedef unsigned char __uint8_t;
typedef unsigned short __uint16_t;
typedef unsigned int __uint32_t;
typedef unsigned long __uint64_t;
typedef decltype(nullptr) nullptr_t;
typedef __jitkiln::__max_align max_align_t;

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define __assert_fail(text, file, line, function) __assertfail(text, file, line, function, 1)
#define HUGE_VALL ((long double)__INFINITY__)
#ifndef alloca
#define alloca(size) __builtin_alloca(size)
#endif
