"""Structs, mdspans, tensor maps, textures and templates, each against the CPU."""

import pickle
from typing import Any

import jitkiln
import numpy as np
import pytest

NESTED = """
enum class Edge { clamp, wrap };
struct Grid { double dx; int cells; Edge edge; };
struct Params { char shift; Grid grid; float weights[2]; const float* x; float* y; };
__global__ void smooth(Params p) {
    int i = threadIdx.x, next = i + p.shift;
    next = p.grid.edge == Edge::wrap ? next % p.grid.cells : min(next, p.grid.cells - 1);
    p.y[i] = (p.weights[0] * p.x[i] + p.weights[1] * p.x[next]) * p.grid.dx;
}
"""
MDSPAN = """
#include <cuda/std/mdspan>
#include <cuda/std/span>
namespace s = cuda::std;
template <class T>
__global__ void weigh_rows(s::mdspan<const T, s::dextents<int, 2>, s::layout_stride> m,
                           s::span<T> sums) {
    int i = threadIdx.x;
    if (i >= sums.size()) return;
    T sum = 0;
    for (int j = 0; j < m.extent(1); ++j) sum += (j + 1) * m(i, j);
    sums[i] = sum;
}
"""
TMA = r"""
struct alignas(64) CUtensorMap { unsigned long long opaque[16]; };
__global__ void load_tile(const __grid_constant__ CUtensorMap map, int row, int column,
                          float* out) {
    __shared__ alignas(128) float tile[8 * 16];
    __shared__ alignas(8) unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(tile), done = __cvta_generic_to_shared(&barrier);
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(done) : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 512;" ::"r"(done)
                     : "memory");
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::"
                     "bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(to), "l"(&map), "r"(column),
                     "r"(row), "r"(done) : "memory");
    }
    __syncthreads();
    unsigned ready = 0;
    for (auto start = clock64(); !ready && clock64() - start < 1LL << 30;) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                     "selp.u32 %0, 1, 0, p; }" : "=r"(ready) : "r"(done) : "memory");
    }
    out[threadIdx.x] = ready ? tile[threadIdx.x] : -1;
}
"""
TEXTURE = """
__global__ void flip(cudaTextureObject_t from, cudaSurfaceObject_t to, float* out) {
    float value = tex2D<float>(from, blockDim.x - 1 - threadIdx.x, threadIdx.y);
    surf2Dwrite(2 * value, to, 4 * threadIdx.x, threadIdx.y);
    out[threadIdx.y * blockDim.x + threadIdx.x] = value;
}
"""
SCALE = """
template <class T, int OFFSET = 0> __global__ void scale(const T* x, T* y, T by, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] * by + T(OFFSET);
}
"""


@pytest.mark.parametrize(("edge", "mode"), [("wrap", "wrap"), ("clamp", "clip")])
def test_a_nested_struct(edge: str, mode: Any) -> None:
    x = np.arange(32, dtype="f4")
    y = jitkiln.Buffer(32, "float32")
    grid = {"dx": 0.5, "cells": 32, "edge": edge}
    params = {"shift": 3, "grid": grid, "weights": [2, 4], "x": jitkiln.Buffer.from_host(x), "y": y}
    jitkiln.kernel(NESTED)(params, grid=1, block=32)
    expected = (2 * x + 4 * x.take(np.arange(32) + 3, mode=mode)) * 0.5
    assert y.read(np.empty(32, "f4")).tolist() == expected.tolist()


def test_tensors_in_a_struct_are_checked_and_counted_as_written(torch: Any) -> None:
    x, y = torch.arange(32.0, device="cuda"), torch.zeros(32, device="cuda")
    grid = {"dx": 1, "cells": 32, "edge": "wrap"}
    params = {"shift": 0, "grid": grid, "weights": (1, 2), "x": x, "y": y}
    smooth = jitkiln.kernel(NESTED, grid=1, block=32)
    prepared = smooth.prepare(params)
    prepared()
    prepared()
    assert (y.tolist(), x._version, y._version) == ([3 * i for i in range(32)], 0, 2)
    with pytest.raises(TypeError, match=r"p\.x.*float64"):
        smooth(params | {"x": x.double()})


def test_a_transposed_tensor_is_an_mdspan(torch: Any) -> None:
    weigh_rows = jitkiln.kernel(MDSPAN, grid=1, block=32)
    whole = torch.arange(7 * 12, dtype=torch.float32).reshape(7, 12)
    for view in (lambda t: t.t(), lambda t: t[1:6:2, 3:], lambda t: t[:1].expand(4, 12)):
        on_cpu = view(whole)
        sums = torch.empty(len(on_cpu), device="cuda")
        weigh_rows(view(whole.cuda()), sums)
        assert sums.tolist() == (on_cpu * torch.arange(1, on_cpu.shape[1] + 1)).sum(1).tolist()
    with pytest.raises(ValueError, match="not contiguous"):
        weigh_rows(whole.cuda(), torch.empty(14, device="cuda")[::2])


def test_a_reversed_cupy_array_is_an_mdspan() -> None:
    cupy = pytest.importorskip("cupy")
    whole, sums = np.arange(20.0).reshape(4, 5), cupy.empty(5)
    jitkiln.kernel(MDSPAN)(cupy.asarray(whole).T[::-1], sums, grid=1, block=32)
    assert sums.tolist() == (whole.T[::-1] @ np.arange(1, 5)).tolist()


def test_a_tensor_map_makes_a_tma_copy(torch: Any) -> None:
    if int(jitkiln.device().architecture[3:]) < 90:
        pytest.skip("this GPU has no tensor memory accelerator")
    whole = torch.arange(40 * 64, dtype=torch.float32).reshape(40, 64)
    tiles = jitkiln.TensorMap(whole.cuda()[:, :48], box=(8, 16), read_only=True)
    padded = torch.nn.functional.pad(whole[:, :48], (0, 16, 0, 8))
    load_tile, out = jitkiln.kernel(TMA), torch.empty(8, 16, device="cuda")
    for row, column in (8, 16), (36, 40):
        load_tile(tiles, row, column, out, grid=1, block=128)
        assert out.tolist() == padded[row : row + 8, column : column + 16].tolist()


def test_textures_surfaces_and_memory_pointers_of_cupy() -> None:
    cupy = pytest.importorskip("cupy")
    texture, runtime = cupy.cuda.texture, cupy.cuda.runtime
    channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    arrays = [
        texture.CUDAarray(channel, 8, 4, flags=runtime.cudaArraySurfaceLoadStore) for _ in range(2)
    ]
    source, target = (
        texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=each) for each in arrays
    )
    reading = texture.TextureDescriptor(
        (runtime.cudaAddressModeClamp,) * 2,
        runtime.cudaFilterModePoint,
        runtime.cudaReadModeElementType,
    )
    pixels = np.arange(32, dtype="f4").reshape(4, 8)
    arrays[0].copy_from(pixels)
    objects = texture.TextureObject(source, reading), texture.SurfaceObject(target)
    out, doubled = cupy.zeros((4, 8), "f4"), np.empty_like(pixels)
    jitkiln.kernel(TEXTURE)(*objects, out.data, grid=1, block=(8, 4))
    assert out.tolist() == pixels[:, ::-1].tolist()
    arrays[1].copy_to(doubled)
    assert doubled.tolist() == (2 * pixels[:, ::-1]).tolist()


def test_a_template_follows_its_tensors(torch: Any) -> None:
    scale = pickle.loads(pickle.dumps(jitkiln.kernel(SCALE)))
    for dtype in 2 * (torch.float32, torch.int64, torch.bfloat16, torch.float16):
        x = torch.arange(40, dtype=dtype)
        y = torch.empty_like(x, device="cuda")
        scale(x.cuda(), y, by=3, n=40, OFFSET=2, elements=40)
        assert y.tolist() == (3 * x + 2).tolist()


def test_the_formats_of_fp8_are_told_apart(torch: Any) -> None:
    source = """#include <cuda_fp8.h>
        __global__ void widen(const __nv_fp8_e4m3* x, float* y) {
            y[threadIdx.x] = float(x[threadIdx.x]);
        }"""
    widen, x = jitkiln.kernel(source, grid=1, block=4), torch.tensor([0.5, -1.5, 3, 448])
    y = torch.empty(4, device="cuda")
    widen(x.to(torch.float8_e4m3fn).cuda(), y)
    assert y.tolist() == x.tolist()
    with pytest.raises(TypeError, match="e5m2"):
        widen(x.to(torch.float8_e5m2).cuda(), y)
