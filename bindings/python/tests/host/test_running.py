"""Launch options, attributes, symbols, memory, specialization and families."""

import copy
import ctypes
import gc
import struct
import weakref
from concurrent.futures import ThreadPoolExecutor

import jitkiln
import numpy as np
import pytest
import standin

ONE = {"grid": 1, "block": 1}
SPECIALIZED = """
struct Pair { int a; float b; };
JITKILN_SPEC(int, radius, 3);
JITKILN_SPEC(float, gain, 0.5f);
using Taps = float[3];
JITKILN_SPEC(Taps, taps, {1, 2, 3});
JITKILN_SPEC(Pair, pair, {4, 5});
__global__ void k(float* x) { *x = radius * gain * taps[threadIdx.x] + pair.a * pair.b; }
"""


def test_options_reach_the_driver(module: jitkiln.Module) -> None:
    kernel = module.kernel("nothing")
    kernel.launch(
        grid=(4, 2), block=[8, np.int64(4), 2], cluster=2, shared_bytes=100_000, priority=-1
    )
    seen = standin.last_launch()
    assert (seen.grid[:], seen.block[:], seen.cluster[:]) == ([4, 2, 1], [8, 4, 2], [2, 1, 1])
    assert (seen.shared_bytes, seen.priority, seen.cooperative) == (100_000, -1, 0)
    kernel.launch(elements=1000, block=128, shared_bytes="all", cooperative=True)
    seen = standin.last_launch()
    assert (seen.grid[0], seen.shared_bytes, seen.cooperative) == (8, 232_448, 1)
    kernel.launch(**ONE, dependent=True, attributes={10: 1, 9: b"\x01\x02"})
    assert standin.last_launch().dependent
    assert (standin.attribute(10)[:2], standin.attribute(9)[:2]) == (b"\x01\x00", b"\x01\x02")
    before = standin.count("launches")
    kernel.launch(elements=0)
    assert standin.count("launches") == before


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, TypeError, "grid= and block=, or elements="),
        ({"grid": 1, "elements": 1}, TypeError, "either"),
        ({"grid": (1, 0), "block": 1}, ValueError, "empty"),
        ({"grid": (1, 1, 1, 1), "block": 1}, ValueError, "1 to 3"),
        ({"grid": 1.5, "block": 1}, TypeError, "grid must be an integer"),
        ({"grid": 1 << 32, "block": 1}, OverflowError, "grid"),
        ({"elements": -1}, OverflowError, "elements"),
        ({"grid": 1, "block": 256}, jitkiln.LimitError, "128"),
        ({**ONE, "shared_bytes": "most"}, ValueError, "'all'"),
        ({**ONE, "attributes": {1: bytes(65)}}, ValueError, "at most 64"),
    ],
)
def test_wrong_options_are_refused(
    module: jitkiln.Module, options: dict[str, object], error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        module.kernel("bounded").launch(**options)


def test_a_failure_of_the_driver_carries_its_code(module: jitkiln.Module) -> None:
    prepared = module.kernel("nothing").prepare(**ONE)
    prepared()
    standin.library.standin_fail(b"cuLaunchKernelEx", 1, 719)
    with pytest.raises(jitkiln.CudaError) as raised:
        prepared()
    assert raised.value.cuda_code == 719


def test_a_prepared_launch_keeps_its_arguments(module: jitkiln.Module) -> None:
    scale, x = ctypes.c_float(2), jitkiln.Buffer(4, "float32")
    other = type("Array", (), {"__cuda_array_interface__": x.__cuda_array_interface__})()
    launches = [module.kernel("saxpy").prepare(scale, x, y, 4, **ONE) for y in (x, other)]
    address, alive = x.address, weakref.ref(x)
    scale.value = 3
    del x
    for launch in launches:
        launch()
        assert standin.argument(0) == struct.pack("f", 2)
        assert standin.address(1) == standin.address(2) == address
    with pytest.raises(TypeError, match="no arguments"):
        launch(1)
    alive().cycle = launches
    del launch, launches
    gc.collect()
    assert alive() is None


def test_threads_share_a_kernel(module: jitkiln.Module) -> None:
    kernel = module.kernel("take<int>")

    def passed(value: int) -> int:
        kernel.launch(value, **ONE)
        return standin.address()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(passed, range(500))) == list(range(500))


def test_attributes_are_a_mapping(module: jitkiln.Module) -> None:
    kernel = module.kernel("bounded")
    attributes = kernel.attributes
    assert attributes["max_threads_per_block"] == attributes[0] == 128
    assert dict(attributes)["num_regs"] == kernel.info.registers
    assert len(attributes) == 16
    assert "colour" not in attributes
    assert attributes.get(99) is None
    attributes["max_dynamic_shared_size_bytes"] = 60_000
    assert kernel.copy().attributes["max_dynamic_shared_size_bytes"] == 60_000
    assert kernel.attributes_on(jitkiln.device(1))["binary_version"] == 75
    with pytest.raises(jitkiln.Error, match="num_regs"):
        attributes["num_regs"] = 1
    before = standin.count("cuKernelSetCacheConfig")
    kernel.set_cache_preference("l1")
    assert standin.count("cuKernelSetCacheConfig") == before + 1


def test_occupancy_queries(module: jitkiln.Module) -> None:
    kernel = module.kernel("nothing")
    assert (kernel.max_shared_bytes(), kernel.max_shared_bytes(device=1)) == (232_448, 65_536)
    assert kernel.active_blocks(256) == 8
    assert kernel.active_blocks(256, kernel.max_shared_bytes(block_size=256, blocks=3)) == 3
    assert kernel.best_block_size() == jitkiln.BestBlockSize(block_size=1024, grid_size=2 * 132)
    assert kernel.best_block_size(lambda block: 1000 * block).block_size <= 224
    with pytest.raises(ZeroDivisionError):
        kernel.best_block_size(lambda block: block // 0)
    assert kernel.active_clusters(grid=2, block=1024, cluster=2) > 0


def test_handles_keep_their_code_loaded(binary: jitkiln.Binary) -> None:
    def loaded() -> int:
        gc.collect()
        jitkiln.trim()
        return standin.count("libraries")

    before = loaded()
    kernel = binary.load().kernel("saxpy")
    assert repr(kernel) == "<jitkiln.Kernel saxpy(float, const float*, float*, int)>"
    assert loaded() == before + 1
    kernel.launch(1, None, None, 0, **ONE)
    assert kernel.module.culibrary() == standin.last_launch().library
    assert len({0, kernel.cukernel(), kernel.cufunction()}) == 3
    del kernel
    assert loaded() == before


@pytest.mark.parametrize("own_stream", [False, True])
def test_symbols_are_read_and_written(module: jitkiln.Module, own_stream: bool) -> None:
    stream = jitkiln.Stream(non_blocking=True) if own_stream else None
    table = module.symbol("ns::table")
    table.write(np.float32(9), offset=4, stream=stream)
    assert table.read(np.empty(4, "f4"), stream=stream).tolist() == [1, 9, 3, 4]
    with pytest.raises(ValueError, match="16 bytes, but the host data has 4; .* offset"):
        table.write(np.float32(9))
    with pytest.raises(ValueError, match="out of range"):
        table.read(bytearray(8), offset=12)
    with pytest.raises(TypeError, match="4 elements"):
        table.write(1.0)
    with pytest.raises(BufferError):
        table.read(bytes(16))
    total, value, back = module.symbol("total"), np.int64(5), ctypes.c_int64()
    total.write_async(value, stream=stream)
    total.read_async(back, stream=stream)
    jitkiln.device().synchronize()
    assert back.value == ctypes.c_int64.from_address(total.address()).value == 5


def test_a_constant_is_written_everywhere(module: jitkiln.Module) -> None:
    module.symbol("ns::table").write_everywhere(np.full(4, 6, "f4"))
    module.kernel("weigh").launch(0, stream=jitkiln.Stream(1), **ONE)
    assert standin.constant("ns::table") == struct.pack("4f", 6, 6, 6, 6)


def test_buffers_copy_and_are_freed() -> None:
    gc.collect()
    before = standin.count("allocations"), standin.count("streams")
    values, stream = np.arange(6, dtype="i2"), jitkiln.Stream()
    first, second = jitkiln.Buffer.from_host(values), jitkiln.Buffer(6, np.int16)
    assert (len(first), first.dtype, first.nbytes) == (6, "int16", 12)
    assert first.device == stream.device == jitkiln.device(0)
    second.copy_from(first)
    second.write(np.int16(9), offset=2, stream=stream)
    assert second.read(np.empty(6, "i2")).tolist() == [0, 1, 9, 3, 4, 5]
    assert second.read(np.empty(2, "i2"), offset=4).tolist() == [4, 5]
    assert second.read(bytearray(2), offset=5) == struct.pack("h", 5)
    assert jitkiln.Buffer.from_host(b"abcd").read(bytearray(2), offset=1) == b"bc"
    backwards, result = values[::-1].copy(), bytearray(12)
    first.write_async(backwards, stream=stream)
    second.copy_from_async(first, stream=stream)
    second.read_async(result, stream=stream)
    stream.synchronize()
    assert result == second.read() == backwards.tobytes()
    assert jitkiln.Buffer(0).read() == b""
    del first, second, stream
    assert (standin.count("allocations"), standin.count("streams")) == before


def test_wrong_uses_of_a_buffer_are_refused(module: jitkiln.Module) -> None:
    buffer = jitkiln.Buffer(4, "int32")
    with pytest.raises(TypeError, match="holds int32, but the host data holds float32"):
        buffer.write(np.zeros(4, "f4"))
    for offset in (-1, 4, np.uint8(64)):
        with pytest.raises(ValueError, match="out of range"):
            buffer.write(np.int32(0), offset=offset)
    with pytest.raises(ValueError, match="size"):
        buffer.copy_from(jitkiln.Buffer(5, "int32"))
    with pytest.raises(TypeError, match="array of int32"):
        module.kernel("take<float*>").launch(buffer, **ONE)
    with pytest.raises(TypeError, match="dtype"):
        jitkiln.Buffer(4, float)
    with pytest.raises(TypeError, match="copied"):
        copy.copy(buffer)


def test_devices_and_streams() -> None:
    assert [device.architecture for device in jitkiln.devices()] == ["sm_90", "sm_75"]
    version = ctypes.c_int()
    standin.library.cuDriverGetVersion(ctypes.byref(version))
    major, minor = jitkiln.driver_version()
    assert (1000 * major + 10 * minor, minor < 100) == (version.value, True)
    stream, before = jitkiln.Stream(1), standin.count("cuStreamWaitEvent")
    assert stream.device.multiprocessors == 40
    stream.wait(jitkiln.Stream(1))
    assert standin.count("cuStreamWaitEvent") == before + 1


def test_specs_convert_by_their_types() -> None:
    kernel = jitkiln.Program(SPECIALIZED).build().load().kernel("k")
    pair = struct.pack("if", 4, 5)
    assert kernel.specs == {"radius": 3, "gain": 0.5, "taps": (1, 2, 3), "pair": pair}
    assert {spec.name: spec.default_value for spec in kernel.module.target.specs} == kernel.specs
    other = copy.copy(kernel)
    kernel.specs["gain"] = 2
    kernel.specs.update(taps=np.arange(3.0), pair=np.array((1, 2), "i4,f4"))
    assert (kernel.specs["gain"], kernel.specs["taps"], other.specs["gain"]) == (2, (0, 1, 2), 0.5)
    assert kernel.specs["pair"] == struct.pack("if", 1, 2)
    for wrong, error in (
        ({"radius": 1.5}, TypeError),
        ({"radius": 1 << 31}, OverflowError),
        ({"taps": [1, 2]}, ValueError),
        ({"radios": 1}, KeyError),
    ):
        with pytest.raises(error, match=next(iter(wrong))):
            kernel.specs.update(gain=7, **wrong)
    assert kernel.specs["gain"] == 2


def test_a_program_sets_and_folds_defaults() -> None:
    values = {"radius": np.int64(5), "gain": 0.1, "taps": np.ones(3), "pair": bytes(8)}
    target = jitkiln.Program(SPECIALIZED, specs=values).fold_specs("radius").build().targets[0]
    assert {spec.name: (spec.default_value, spec.folded) for spec in target.specs} == {
        "radius": (5, True),
        "gain": (float(np.float32(0.1)), False),
        "taps": ((1, 1, 1), False),
        "pair": (bytes(8), False),
    }
    with pytest.raises(ValueError, match="radius"):
        jitkiln.Program(SPECIALIZED).set_specs(radius=2.5).build()


def test_a_record_is_no_default_for_a_number() -> None:
    program = jitkiln.Program(SPECIALIZED)
    program.set_specs(pair=np.array((1, 2), "i4,f4"), gain=struct.pack("f", 2))
    defaults = {spec.name: spec.default_value for spec in program.build().targets[0].specs}
    assert (defaults["pair"], defaults["gain"]) == (struct.pack("if", 1, 2), 2)
    with pytest.raises(ValueError, match="'gain' is given as int32"):
        program.set_specs(gain=np.zeros((), [("count", "i4")])).build()


def test_a_declared_constant_has_its_dtype() -> None:
    source = "__constant__ short words[4]; __global__ void k(short* x) { *x = words[*x]; }"
    program = jitkiln.Program(source)
    for i, dtype in enumerate(("float16", "bfloat16", "uint16")):
        program.declare_spec(dtype, "words", offset=2 * i, dtype=dtype)
    kernel = program.declare_spec("rest", "words", offset=6, size=2).build().load().kernel("k")
    values = {"float16": 1, "bfloat16": 1, "uint16": 65535, "rest": b"ab"}
    kernel.specs.update(values)
    kernel.launch(None, **ONE)
    assert standin.constant("words") == struct.pack("3H2s", 0x3C00, 0x3F80, 65535, b"ab")
    assert kernel.specs == values
    with pytest.raises(OverflowError, match="does not fit"):
        kernel.specs["uint16"] = -1


def test_a_launch_sees_its_specs() -> None:
    source = "__constant__ int limits[2]; __global__ void k(int* x) { *x = limits[*x]; }"
    program = jitkiln.Program(source).declare_spec("most", "limits", offset=4, dtype="int32")
    kernel = program.build().load().kernel("k")
    kernel.specs["most"] = np.int32(6)
    kernel.launch(None, specs={"most": 8}, **ONE)
    assert standin.constant("limits") == struct.pack("ii", 0, 8)
    kernel.launch(None, **ONE)
    assert standin.constant("limits") == struct.pack("ii", 0, 6)


def test_specs_are_folded() -> None:
    module = jitkiln.Program(SPECIALIZED).build().load()
    modes, kernel = module.spec_modes(), module.kernel("k")
    assert (modes.supported, modes.reason) == ({"symbol", "folded", "adaptive"}, None)
    with pytest.raises(ValueError, match="names"):
        kernel.set_spec_mode("symbol", "radius")
    with pytest.raises(ValueError, match="above 0"):
        kernel.set_fold_threshold(0)
    kernel.set_spec_mode("adaptive", "radius")
    kernel.set_fold_threshold(1000)
    kernel.launch(None, **ONE)
    plain = standin.last_launch().library
    assert not kernel.is_folded()
    kernel.fold()
    assert kernel.is_folded()
    kernel.launch(None, **ONE)
    assert standin.last_launch().library != plain


def test_a_family_builds_instances_on_demand() -> None:
    source = """static __constant__ long long factor;
                template <class T> __global__ void scale(T* x, T y) { *x = y * factor; }"""
    family = jitkiln.Program(source).family()
    assert family.constant_size("factor") == 8
    with pytest.raises(ValueError, match="'factor' has 8 bytes, but the host data has 4"):
        family.write_constant("factor", bytes(4))
    with pytest.raises(TypeError, match="the float 0.5"):
        family.write_constant("factor", 0.5)
    family.write_constant("factor", np.int64(1))
    family.write_constant("factor", np.int32(3), offset=0)
    job = family.start("scale<double>")
    for name, letter in (("scale<float>", "f"), ("scale<double>", "d")):
        family.launch(name, None, 2, **ONE)
        assert standin.argument(1) == struct.pack(letter, 2)
        assert standin.constant("factor") == struct.pack("q", 3)
    assert job.result().targets[0].kernels == family.module("scale<double>").target.kernels
    with pytest.raises(jitkiln.CompileError, match="Missing"):
        family.kernel("scale<Missing>")


DECLARED = """__constant__ int radius = 3;
              template <class T> __global__ void k(T* x) { *x = radius; }"""


def test_modules_and_families_set_specs() -> None:
    family = jitkiln.Program(DECLARED).declare_spec("radius", "radius", dtype="int32").family()

    def seen(name: str) -> int:
        family.launch(name, None, **ONE)
        return int.from_bytes(standin.constant("radius"), "little")

    assert seen("k<int>") == 3
    own = family.kernel("k<int>")
    own.specs["radius"] = 4
    family.set_specs(radius=8)
    assert (seen("k<int>"), seen("k<float>"), own.specs["radius"]) == (8, 8, 4)
    family.module("k<float>").set_specs({"radius": np.int64(9)})
    assert (seen("k<int>"), seen("k<float>")) == (8, 9)
    with pytest.raises(TypeError, match="radius"):
        family.set_specs(radius=0.5)
    with pytest.raises(jitkiln.NotFoundError, match="radios"):
        own.module.set_specs(radios=1)


def test_a_temporary_handle_takes_no_spec() -> None:
    family = jitkiln.Program(SPECIALIZED).family()
    with pytest.raises(jitkiln.ConflictError, match="set_specs on its module or family"):
        family.kernel("k").specs["radius"] = 8
    with pytest.raises(jitkiln.ConflictError, match="keep the handle"):
        family.module().kernel("k").specs.update(radius=8)
    assert family.kernel("k").specs["radius"] == 3


def test_the_device_of_a_thread_is_set(module: jitkiln.Module) -> None:
    def launch_on(ordinal: int) -> tuple[int, int]:
        jitkiln.set_device(ordinal)
        module.kernel("take<float*>").launch(buffer := jitkiln.Buffer(4), **ONE)
        return buffer.device.ordinal, standin.last_launch().device

    with ThreadPoolExecutor(1) as pool:
        assert list(pool.map(launch_on, [1, 0, 1])) == [(1, 1), (0, 0), (1, 1)]
    assert jitkiln.device().ordinal == 0


def test_buffers_and_streams_end_with_their_context(module: jitkiln.Module) -> None:
    kernel, context = module.kernel("take<float*>"), ctypes.c_void_p()
    assert standin.library.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
    buffer, stream = jitkiln.Buffer(4), jitkiln.Stream()
    prepared = [kernel.prepare(buffer, **ONE), kernel.prepare(None, stream=stream, **ONE)]
    for use in prepared:
        use()
    standin.library.cuCtxDestroy_v2(context)
    for use in (
        *prepared,
        lambda: kernel.launch(buffer, **ONE),
        lambda: kernel.launch(None, stream=stream, **ONE),
        buffer.read,
        buffer.__dlpack__,
        lambda: buffer.__cuda_array_interface__,
        lambda: jitkiln.Buffer(4).copy_from(buffer),
        lambda: module.symbol("total").read(stream=stream),
        stream.synchronize,
        stream.__cuda_stream__,
    ):
        with pytest.raises(jitkiln.ConflictError):
            use()
    gc.collect()
    frees = standin.count("cuMemFree_v2"), standin.count("cuStreamDestroy_v2")
    alive = weakref.ref(buffer), weakref.ref(stream)
    del use
    prepared = buffer = stream = None
    gc.collect()
    assert [each() for each in alive] == [None, None]
    assert (standin.count("cuMemFree_v2"), standin.count("cuStreamDestroy_v2")) == frees
