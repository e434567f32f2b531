"""Batches with the arrays, streams and graphs of PyTorch and CuPy."""

from typing import Any

import jitkiln
import pytest

N = 256


@pytest.mark.parametrize("names_stream", [False, True])
def test_steps_keep_their_order_with_pytorch(
    module: jitkiln.Module, torch: Any, names_stream: bool
) -> None:
    saxpy, batch = module.kernel("saxpy"), jitkiln.Batch()
    stream = jitkiln.Stream(non_blocking=True) if names_stream else None
    with torch.cuda.stream(torch.cuda.Stream()):
        y, copy = torch.zeros(N, device="cuda"), torch.zeros(N, device="cuda")
        expected = 0
        for step in range(200):
            for a in (1, 2, 3):  # only the batch keeps these tensors
                batch.add(saxpy, a, torch.full((N,), float(step), device="cuda"), y, N, elements=N)
            batch.add_copy(copy, y)
            batch.submit(stream)
            y.add_(1)
            expected += 6 * step + 1
        assert (y.tolist(), copy.tolist()) == ([expected] * N, [expected - 1] * N)


def test_a_batch_notices_a_tensor_that_has_moved(module: jitkiln.Module, torch: Any) -> None:
    batch, y = jitkiln.Batch(), torch.zeros(N, device="cuda")
    batch.add_fill(y, 2)
    version = y._version
    batch.submit(keep=True)
    assert y._version > version
    assert y.tolist() == [2] * N
    y.set_(torch.zeros(N, device="cuda"))
    with pytest.raises(ValueError, match="other memory"):
        batch.submit()


def test_pytorch_captures_a_submit(module: jitkiln.Module, torch: Any) -> None:
    saxpy, batch = module.kernel("saxpy"), jitkiln.Batch()
    x, y = torch.ones(N, device="cuda"), torch.zeros(N, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        batch.add(saxpy, 1, x, y, N, elements=N)
        batch.add(saxpy, 2, x, y, N, elements=N)
        batch.submit(times=5)
    graph.replay()
    graph.replay()
    assert y.tolist() == [30] * N


def test_a_batch_works_with_cupy_and_pinned_memory(module: jitkiln.Module) -> None:
    cupy = pytest.importorskip("cupy")
    saxpy, batch, done = module.kernel("saxpy"), jitkiln.Batch(), jitkiln.Event()
    pinned = jitkiln.pinned_memory(N, "float32")
    with cupy.cuda.Stream(non_blocking=True):
        x, y = cupy.empty(N, "float32"), cupy.zeros(N, "float32")
        batch.add_fill(x, 0.5)
        batch.add(saxpy, 2, x, y, N, elements=N)
        batch.add(saxpy, 4, x, y, N, elements=N)
        batch.add_read(y, pinned)
        batch.submit(times=10)
        done.record()
        done.synchronize()
    assert pinned.tolist() == [30] * N
