"""These tests use the real compilers, and the stand-in driver with an sm_90 and an sm_75."""

from collections.abc import Iterator

import jitkiln
import pytest
import standin

SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
enum class Colour : unsigned char { red, green };
struct Particle { char tag; double mass; float position[2]; };
template <class T> __global__ void take(T) {}
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
__global__ void nothing() {}
__global__ void __launch_bounds__(128) bounded() {}
namespace ns { __constant__ float table[4] = {1, 2, 3, 4}; }
__device__ long long total = 7;
__global__ void weigh(int i) { total += ns::table[i]; }
"""
TYPES = (
    *("bool", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned"),
    *("long long", "unsigned long long", "__int128", "__half", "__nv_bfloat16", "float", "double"),
    *("Colour", "Particle", "float2", "float*", "const float*", "void*", "char*", "Particle*"),
    "__nv_bfloat16*",
)


@pytest.fixture(scope="session")
def binary() -> jitkiln.Binary:
    names = [f"take<{name}>" for name in TYPES]
    program = jitkiln.Program(SOURCE, names=names, targets=["sm_90", "sm_75"])
    return program.add_options("--device-int128").build()


@pytest.fixture
def module(binary: jitkiln.Binary) -> jitkiln.Module:
    return binary.load()


@pytest.fixture(autouse=True)
def driver_is_used_rightly() -> Iterator[None]:
    before = standin.count("complaints")
    yield
    assert standin.count("complaints") == before, standin.library.standin_get_complaint()
