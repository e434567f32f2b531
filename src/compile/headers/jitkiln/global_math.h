// Integer and mixed arguments for math functions that are called without std::. This is read only
// after such a call has failed, so that a call which NVRTC accepts keeps its type.
#pragma once
#include <jitkiln/promotions.h>

using namespace __jitkiln::__math;
