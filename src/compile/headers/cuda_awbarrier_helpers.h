// Under NVRTC the toolkit's header makes uint64_t an unsigned long long, unlike the host.
#pragma once
#include <nv/target>
#pragma push_macro("__CUDACC_RTC__")
#undef __CUDACC_RTC__
#include <./cuda_awbarrier_helpers.h>
#pragma pop_macro("__CUDACC_RTC__")
