// A kernel that gets no memory for a sort traps, as it does under nvcc.
#pragma once
#include <cassert>
#include <cuda/std/cassert>
#include <thrust/system/detail/bad_alloc.h>

#define throw __trap(), (void)
#include <thrust/detail/allocator/./temporary_allocator.inl>
#undef throw
