"""Batches, events, fills, pinned memory, and elements in two and three dimensions."""

import struct
import weakref
from array import array
from typing import Any

import jitkiln
import pytest
import standin

ONE = {"grid": 1, "block": 1}


class Foreign:
    """An array that is known only by its interface, and whose owner works on `stream`."""

    def __init__(self, stream: jitkiln.Stream) -> None:
        self.buffer, self.stream = jitkiln.Buffer(4, "float32"), stream

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self.buffer.__cuda_array_interface__ | {"stream": self.stream.handle}


def test_a_batch_runs_at_the_submit_with_the_values_of_the_add(module: jitkiln.Module) -> None:
    take, batch, stream = module.kernel("take<float>"), jitkiln.Batch(), jitkiln.Stream()
    for step in range(5):
        before = standin.count("launches")
        batch.add(take, 0.5, **ONE)
        with batch.independent():
            batch.add(take, 0.5, **ONE)
            batch.add(take, step, elements=100)
        with pytest.raises(TypeError, match="argument 1"):
            batch.add(take, "text", **ONE)
        assert (len(batch), standin.count("launches")) == (3, before)
        batch.submit(stream, times=2)
        assert (len(batch), standin.count("launches")) == (0, before + 6)
        assert standin.argument() == struct.pack("f", step)
    assert (standin.last_launch().replayed, standin.last_launch().stream) == (1, stream.handle)
    assert standin.library.standin_get_depth(standin.c_uint64(0)) == 2


def test_a_batch_keeps_its_arrays_until_it_is_emptied(module: jitkiln.Module) -> None:
    batch, buffer = jitkiln.Batch(), jitkiln.Buffer(4, "float32")
    batch.add(module.kernel("take<float*>"), buffer, **ONE)
    alive = weakref.ref(buffer)
    del buffer
    batch.submit(keep=True)
    assert alive() is not None
    assert len(batch) == 1
    batch.clear()
    assert alive() is None


def test_a_batch_goes_to_the_stream_that_a_launch_names(module: jitkiln.Module) -> None:
    nothing, batch, stream = module.kernel("nothing"), jitkiln.Batch(), jitkiln.Stream()
    batch.add(nothing, stream=stream, **ONE)
    with pytest.raises(ValueError, match="one stream"):
        batch.add(nothing, stream=0, **ONE)
    with pytest.raises(ValueError, match="one stream"):
        batch.submit(jitkiln.Stream(), keep=True)
    batch.submit()
    assert standin.last_launch().stream == stream.handle


def test_a_submit_is_ordered_with_the_owner_of_an_array(module: jitkiln.Module) -> None:
    take, batch = module.kernel("take<float*>"), jitkiln.Batch()
    foreign, stream = Foreign(jitkiln.Stream(non_blocking=True)), jitkiln.Stream(non_blocking=True)
    batch.add(take, foreign, **ONE)
    batch.add(take, foreign, **ONE)
    before = standin.count("cuStreamWaitEvent")
    batch.submit(stream, keep=True)
    assert standin.count("cuStreamWaitEvent") == before + 2  # one each way
    assert standin.address() == foreign.buffer.address
    old, foreign.buffer = foreign.buffer, jitkiln.Buffer(4, "float32")
    with pytest.raises(ValueError, match="other memory"):
        batch.submit(stream)
    assert standin.address() == old.address


def test_a_batch_refuses_an_array_of_another_device(module: jitkiln.Module) -> None:
    batch = jitkiln.Batch()
    batch.add(module.kernel("take<float*>"), jitkiln.Buffer(1, "float32", device=1), **ONE)
    with pytest.raises(ValueError, match="is on device 1"):
        batch.submit(jitkiln.Stream(0), keep=True)
    batch.submit(jitkiln.Stream(1))
    assert standin.last_launch().device == 1


def test_copies_fills_and_writes_go_in_order(module: jitkiln.Module) -> None:
    a, b, batch = jitkiln.Buffer(3, "float64"), jitkiln.Buffer(3, "float64"), jitkiln.Batch()
    pinned = jitkiln.pinned_memory(3, "float64")
    batch.add_fill(a, 0.1)
    batch.add_write(a, array("d", [5]), offset=1)
    batch.add_copy(b, a)
    batch.add_read(b, pinned)
    batch.add_write(module.symbol("ns::table"), [4, 3, 2, 1])
    batch.add(module.kernel("weigh"), 0, **ONE)
    with pytest.raises(TypeError, match="float32"):
        batch.add_copy(a, jitkiln.Buffer(6, "float32"))
    with pytest.raises(ValueError, match="out of range"):
        batch.add_write(a, array("d", [5]), offset=3)
    with pytest.raises(TypeError, match="not bytearray"):
        batch.add_fill(bytearray(4), 0)
    batch.submit()
    assert pinned.tolist() == [0.1, 5, 0.1]
    assert standin.constant("ns::table") == struct.pack("4f", 4, 3, 2, 1)


def test_a_fill_converts_its_value() -> None:
    buffer = jitkiln.Buffer(4, "int16")
    buffer.fill(-2)
    assert buffer.read() == struct.pack("4h", -2, -2, -2, -2)
    buffer.fill_async(b"abcd")
    assert buffer.read() == b"abcdabcd"
    with pytest.raises(OverflowError):
        buffer.fill(40000)
    with pytest.raises(ValueError, match="value of 3"):
        buffer.fill(b"abc")


def test_pinned_memory_is_freed_with_its_last_view() -> None:
    before = standin.count("allocations")
    part = jitkiln.pinned_memory(8, "int32")[2:]
    assert (part.nbytes, standin.count("allocations")) == (24, before + 1)
    del part
    assert standin.count("allocations") == before
    assert len(jitkiln.pinned_memory(0, "float32")) == 0


def test_events_time_a_stream(module: jitkiln.Module) -> None:
    start, end, stream = jitkiln.Event(), jitkiln.Event(), jitkiln.Stream()
    start.record(stream)
    module.kernel("nothing").launch(stream=stream, **ONE)
    end.record(stream)
    end.order_before(jitkiln.Stream())
    assert not end.is_done()
    end.synchronize()
    assert end.seconds_since(start) == 0.001  # the stand-in takes a millisecond for a launch
    with pytest.raises(ValueError, match="without timing"):
        end.seconds_since(jitkiln.Event(timing=False))


def test_elements_have_up_to_three_dimensions(module: jitkiln.Module) -> None:
    nothing = module.kernel("nothing")
    nothing.launch(elements=(100, 50))
    assert list(standin.last_launch().grid) == [4, 7, 1]
    nothing.launch(elements=[9, 9, 9], block=(4, 4, 8))
    assert list(standin.last_launch().grid) == [3, 3, 2]
    before = standin.count("launches")
    nothing.launch(elements=(5, 0))
    assert standin.count("launches") == before
    with pytest.raises(TypeError, match="either grid="):
        nothing.launch(elements=(5, 5), grid=1)
