"""The two array protocols, and the choice of streams. tests/gpu has the real frameworks."""

import ctypes
import sys
import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jitkiln
import numpy as np
import pytest
import standin

ONE = {"grid": 1, "block": 1}


class WithInterface:
    def __init__(self, **fields: object) -> None:
        usual = {"version": 3, "shape": (2, 3), "typestr": "<f4", "data": (0x1000, False)}
        self.__cuda_array_interface__ = usual | fields


class WithDlpack:
    """NumPy makes the capsule, and this calls its memory a GPU's."""

    def __init__(self, array: np.ndarray, device: int = 0) -> None:
        self.array, self.device = array, device
        self.streams: list[int] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, self.device

    def __dlpack__(self, *, stream: int, **options: Any) -> object:
        self.streams.append(stream)
        return self.array.__dlpack__(**options)


class WithOldDlpack(WithDlpack):
    def __dlpack__(self, *, stream: int) -> object:
        return super().__dlpack__(stream=stream)


def waits(launch: Any) -> tuple[int, int]:
    """How often streams, and the host, were made to wait."""
    names = "cuStreamWaitEvent", "cuStreamSynchronize"
    before = [standin.count(name) for name in names]
    launch()
    return standin.count(names[0]) - before[0], standin.count(names[1]) - before[1]


def read_only() -> np.ndarray:
    return np.frombuffer(bytes(16), "f4")


def test_the_interface_gives_its_address(module: jitkiln.Module) -> None:
    for type_name, array in (
        ("float*", WithInterface()),
        ("float*", WithInterface(strides=(12, 4))),
        ("float*", WithInterface(shape=(1, 3), strides=(400, 4))),
        ("const float*", WithInterface(data=(0x1000, True))),
        ("void*", WithInterface(typestr="<i2")),
        ("char*", WithInterface(typestr="|u1")),
        ("Particle*", WithInterface(typestr="|V24")),
    ):
        module.kernel(f"take<{type_name}>").launch(array, **ONE)
        assert standin.address() == 0x1000


@pytest.mark.parametrize("kind", [WithDlpack, WithOldDlpack])
def test_dlpack_is_told_the_stream_at_each_launch(module: jitkiln.Module, kind: type) -> None:
    array, stream = kind(np.zeros((4, 3), "f4")[1:]), jitkiln.Stream()
    references = sys.getrefcount(array.array)
    kernel = module.kernel("take<float*>")
    assert waits(lambda: kernel.launch(array, **ONE)) == (0, 1)
    assert standin.address() == array.array.ctypes.data
    assert waits(lambda: kernel.launch(array, stream=stream, ordered=False, **ONE)) == (0, 0)
    assert array.streams == [1, stream.handle]
    prepared = kernel.prepare(array, stream=stream, **ONE)
    array.streams.clear()
    prepared()
    prepared()
    assert array.streams == [stream.handle] * 2
    del prepared
    left = sys.getrefcount(array.array)
    assert left == references


@pytest.mark.parametrize(
    ("array", "error", "message"),
    [
        (WithInterface(typestr="<f8"), TypeError, "array of float64, but .* needs float32"),
        (WithInterface(typestr="<i4"), TypeError, "int32"),
        (WithInterface(typestr=">f4"), TypeError, ">f4"),
        (WithInterface(strides=(24, 8)), ValueError, "not contiguous"),
        (WithInterface(strides=(4, 8)), ValueError, "not contiguous"),
        (WithInterface(data=(0x1000, True)), ValueError, "read-only"),
        (WithInterface(mask=WithInterface()), ValueError, "mask"),
        (WithDlpack(np.zeros(4)), TypeError, "float64"),
        (WithDlpack(np.zeros(4, bool)), TypeError, "bool"),
        (WithDlpack(np.zeros(4, "f4")[::2]), ValueError, "not contiguous"),
        (WithDlpack(np.zeros(4, "f4")[::-1]), ValueError, "not contiguous"),
        (WithDlpack(read_only()), ValueError, "read-only"),
        (WithDlpack(np.zeros(4, "f4"), device=1), ValueError, "on device 1"),
    ],
)
def test_wrong_arrays_are_refused(
    module: jitkiln.Module, array: object, error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        module.kernel("take<float*>").launch(array, **ONE)


def test_an_array_is_no_number(module: jitkiln.Module) -> None:
    with pytest.raises(TypeError, match="device array"):
        module.kernel("take<long long>").launch(jitkiln.Buffer(1, "int64"), **ONE)


def test_arrays_must_be_on_the_device_of_the_stream(module: jitkiln.Module) -> None:
    near, far = (jitkiln.Buffer(4, "float32", device=device) for device in (0, 1))
    kernel, stream = module.kernel("saxpy"), jitkiln.Stream(1)
    kernel.launch(1, far, far, 4, stream=stream, **ONE)
    assert (standin.last_launch().device, standin.last_launch().architecture) == (1, b"sm_75")
    with pytest.raises(ValueError, match="argument 3 is on device 0"):
        kernel.launch(1, far, near, 4, stream=stream, **ONE)


def test_a_launch_keeps_in_order_with_the_stream_of_an_interface(module: jitkiln.Module) -> None:
    owner, other = jitkiln.Stream(), jitkiln.Stream()
    array, kernel = WithInterface(stream=owner.handle), module.kernel("saxpy")
    assert waits(lambda: kernel.launch(1, array, array, 6, stream=other, **ONE)) == (2, 0)
    assert waits(lambda: kernel.launch(1, array, array, 6, stream=owner, **ONE)) == (0, 0)
    assert waits(lambda: kernel.launch(1, array, None, 6, ordered=False, **ONE)) == (0, 0)
    assert waits(lambda: kernel.launch(1, WithInterface(stream=1), None, 6, **ONE)) == (0, 0)


def test_streams_are_taken_in_every_spelling(module: jitkiln.Module) -> None:
    own = jitkiln.Stream()
    kernel, handle = module.kernel("nothing"), own.handle
    named = [types.SimpleNamespace(**{name: handle}) for name in ("cuda_stream", "ptr")]
    for stream in (own, handle, *named):
        kernel.launch(stream=stream, **ONE)
        assert standin.last_launch().stream == handle
    for stream in ("0", 1.0, True):
        with pytest.raises(TypeError, match="a stream is"):
            kernel.launch(stream=stream, **ONE)


def test_a_prepared_launch_takes_the_stream_that_is_current_at_each_call(
    module: jitkiln.Module, monkeypatch: pytest.MonkeyPatch
) -> None:
    prepared, streams = module.kernel("nothing").prepare(**ONE), [jitkiln.Stream() for _ in "ab"]
    prepared()
    mine = threading.local()
    cuda = types.SimpleNamespace(get_current_stream=lambda device: mine.current)
    cupy = types.SimpleNamespace(ndarray=type("ndarray", (), {}), cuda=cuda)
    monkeypatch.setitem(sys.modules, "cupy", cupy)  # imported after the first launch

    def launch_thrice(handle: int) -> set[int]:
        mine.current = types.SimpleNamespace(ptr=handle)
        return {prepared() or standin.last_launch().stream for _ in range(3)}

    handles = [streams[0].handle, 0, streams[1].handle] * 100
    with ThreadPoolExecutor(4) as pool:
        for run in (map, pool.map):
            assert list(run(launch_thrice, handles)) == [{handle} for handle in handles]


def test_a_prepared_launch_notices_another_current_device(module: jitkiln.Module) -> None:
    prepared = module.kernel("take<float*>").prepare(jitkiln.Buffer(4), **ONE)
    prepared()
    prepared()
    context = ctypes.c_void_p()
    assert standin.library.cuCtxCreate_v2(ctypes.byref(context), 0, 1) == 0
    try:
        with pytest.raises(ValueError, match="goes to device 1"):
            prepared()
    finally:
        standin.library.cuCtxDestroy_v2(context)


def test_a_framework_that_cannot_start_cuda_stops_no_launch(
    module: jitkiln.Module, monkeypatch: pytest.MonkeyPatch
) -> None:
    def fail(device: int) -> None:
        raise RuntimeError("the driver is too old")

    cuda = types.SimpleNamespace(get_current_stream=fail)
    cupy = types.SimpleNamespace(ndarray=type("ndarray", (), {}), cuda=cuda)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    module.kernel("take<int>").launch(77, **ONE)
    assert (standin.address(), standin.last_launch().stream) == (77, 0)


def exported_stream(buffer: jitkiln.Buffer) -> int:
    return buffer.__cuda_array_interface__["stream"]


def test_a_buffer_exports_the_stream_of_its_last_writer(module: jitkiln.Module) -> None:
    x, y = jitkiln.Buffer(4, "float32"), jitkiln.Buffer(4, "float32")
    first, second = jitkiln.Stream(non_blocking=True), jitkiln.Stream(non_blocking=True)
    prepared = module.kernel("saxpy").prepare(1, x, y, 4, stream=first, **ONE)
    for _ in range(2):
        prepared()
        assert (exported_stream(x), exported_stream(y)) == (1, first.handle)
        y.copy_from_async(x, stream=second)
        assert exported_stream(y) == second.handle
    # The second stream waits for the first, and the consumer for the second.
    assert waits(lambda: y.__dlpack__(stream=1)) == (2, 0)
    assert waits(lambda: y.__dlpack__(stream=-1)) == (0, 0)
    assert waits(y.read) == (1, 2)
    assert waits(lambda: y.read(stream=second)) == (0, 1)
    x.write_async(bytes(16), stream=first)
    handle = first.handle
    del prepared, first
    assert exported_stream(x) == handle


def test_a_buffer_waits_for_writers_that_may_be_gone(module: jitkiln.Module) -> None:
    kernel, buffer = module.kernel("take<float*>"), jitkiln.Buffer(4)

    def export_waits() -> int:
        before = standin.count("cuCtxSynchronize")
        exported_stream(buffer)
        return standin.count("cuCtxSynchronize") - before

    stream = jitkiln.Stream(non_blocking=True)
    kernel.launch(buffer, stream=stream.handle, **ONE)
    del stream
    assert [export_waits(), export_waits()] == [1, 0]
    streams = standin.count("streams")
    for _ in range(100):
        kernel.launch(buffer, stream=jitkiln.Stream(non_blocking=True), **ONE)
    assert standin.count("streams") <= streams + 8
    assert [export_waits(), export_waits()] == [1, 0]


@pytest.mark.parametrize(
    ("dtype", "described"),
    [(None, (1, 8, 1)), ("bool", (6, 8, 1)), ("bfloat16", (4, 16, 1)), ("int64", (0, 64, 1))],
)
def test_a_capsule_describes_a_buffer_and_keeps_it(dtype: str, described: tuple[int, ...]) -> None:
    buffer = jitkiln.Buffer(5, dtype, device=1)
    capsule, alive = buffer.__dlpack__(), weakref.ref(buffer)
    assert jitkiln._native.read_dlpack(capsule)[:3] == (buffer.address, described, [5])
    assert buffer.__dlpack_device__() == (2, 1)
    with pytest.raises(BufferError, match="view"):
        buffer.__dlpack__(copy=True)
    del buffer
    assert alive() is not None
    del capsule
    assert alive() is None


def test_a_numpy_scalar_is_no_array() -> None:
    class Scalar(np.float32):
        """As they all are from NumPy 2.6 on."""

        def __dlpack__(self) -> None:
            raise AssertionError

        def __dlpack_device__(self) -> tuple[int, int]:
            return 1, 0

    program = jitkiln.Program('extern "C" __global__ void k(float gain) {}')
    kernel = jitkiln.Binary.open(program.build().targets[0].images[0].data).load().kernel("k")
    for value in (np.float32(2), Scalar(2)):
        kernel.launch(value, **ONE)
        assert standin.argument() == np.float32(2).tobytes()
    with pytest.raises(TypeError, match="an array of 1 float32 on the host"):
        kernel.launch(np.zeros((), "f4"), **ONE)
