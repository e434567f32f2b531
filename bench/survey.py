"""Prints the time of everyday calls from Python, each over that of its peer or its floor."""

from typing import NamedTuple

import cupy
import jitkiln
import numpy
from turns import python_round, take_turns

THIRTY = ", ".join(f"float* p{i}, int n{i}, float f{i}" for i in range(10))
SOURCE = f"""
struct Params {{ float a; float* x; int n; }};
__constant__ float table[4];
extern "C" __global__ void one(float* x) {{}}
extern "C" __global__ void thirty({THIRTY}) {{}}
extern "C" __global__ void packed(Params p) {{ *p.x = table[p.n]; }}
"""

# By name: our statement, the baseline's, and how often each runs in a round. CuPy does not wait
# for the end of a write, nor order a launch with its arrays' stream, so its baselines are told to.
ROWS = {
    "python_arguments": (
        "thirty(*arguments, grid=1, block=1)",
        "cupy_thirty((1,), (1,), typed_arguments)",
        200,
    ),
    "python_record": ("packed(record, grid=1, block=1)", "cupy_packed((1,), (1,), (record,))", 200),
    "python_named_tuple": (
        "packed(named, grid=1, block=1)",
        "cupy_packed((1,), (1,), (record,))",
        200,
    ),
    "python_side_stream": (
        "one(x, grid=1, block=1, stream=side)",
        "event.record(); side.wait_event(event); cupy_one((1,), (1,), (x,), stream=side); "
        "event.record(side); default.wait_event(event)",
        200,
    ),
    "python_side_stream.unordered": (
        "one(x, grid=1, block=1, stream=side, ordered=False)",
        "cupy_one((1,), (1,), (x,), stream=side)",
        200,
    ),
    "python_write": ("small.write(host)", "x.set(host); wait()", 50),
    "python_read": ("small.read(host)", "x.get(out=host)", 50),
    "python_symbol": ("table.write(host)", "cupy_table.set(host); wait()", 50),
    "fill": ("large.fill(0.1)", "cupy_large.fill(0.1); wait()", 2),
}


class Params(NamedTuple):
    a: float
    x: object
    n: int


def make_names() -> dict[str, object]:
    """What the statements use."""
    ours, theirs = jitkiln.Program(SOURCE).build().load(), cupy.RawModule(code=SOURCE)
    x = cupy.zeros(4, "float32")
    fields = numpy.dtype([("a", "f4"), ("x", "u8"), ("n", "i4")], align=True)
    return {
        **{name: ours.kernel(name) for name in ("one", "thirty", "packed")},
        **{f"cupy_{name}": theirs.get_function(name) for name in ("one", "thirty", "packed")},
        "arguments": (x, 3, 1.0) * 10,
        "typed_arguments": (x, numpy.int32(3), numpy.float32(1)) * 10,
        "record": numpy.array([(1, x.data.ptr, 3)], fields)[0],
        "named": Params(1, x, 3),
        "default": cupy.cuda.Stream.null,
        "side": cupy.cuda.Stream(non_blocking=True),
        "event": cupy.cuda.Event(disable_timing=True),
        "host": numpy.ones(4, "float32"),
        "small": jitkiln.Buffer(4, "float32"),
        "x": x,
        "table": ours.symbol("table"),
        "cupy_table": cupy.ndarray(4, "float32", theirs.get_global("table")),
        "large": jitkiln.Buffer(1 << 26, "float64"),
        "cupy_large": cupy.empty(1 << 26, "float64"),
        "wait": cupy.cuda.Stream.null.synchronize,
    }


def main() -> None:
    names = make_names()
    for name, (ours, baseline, count) in ROWS.items():
        statements = {"baseline": baseline, "jitkiln": ours}
        rounds = {who: python_round(code, **names) for who, code in statements.items()}
        times = take_turns(rounds, 21, count, jitkiln.device().synchronize)
        print(name, times["jitkiln"] / times["baseline"])
        for who, microseconds in times.items():
            print(f"{name}.{who}_ms", microseconds / 1e3)


if __name__ == "__main__":
    main()
