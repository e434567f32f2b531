// libcu++'s std::move and std::forward, before the headers that count on NVRTC's own.
#pragma once
#include <jitkiln/forward.h>

#if __has_include(<cuda/std/__utility/move.h>)
#include <cuda/std/__utility/forward.h>
#include <cuda/std/__utility/move.h>
#endif
#include <cuda/std/utility>
