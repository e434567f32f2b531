// Under NVRTC the toolkit's header makes uint64_t an unsigned long long, unlike the host.
#pragma once
#include <nv/target>
#undef __CUDACC_RTC__
#include <./cuda_pipeline_helpers.h>
#define __CUDACC_RTC__ 1
