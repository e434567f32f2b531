// This is where the libcu++ of CUDA 12 would define the fixed-width integers its own way.
#include <jitkiln/stdint.h>
