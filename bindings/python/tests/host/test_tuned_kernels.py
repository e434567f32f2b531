"""Tuned kernels on the stand-in driver, which acts out each candidate's `standin_script`."""

import csv
import json
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jitkiln
import numpy as np
import pytest
import standin

# A block of 64 is the fastest that adds 1 to each element. One of 128 is faster, and adds 5.
SOURCE = """
extern const __constant__ float standin_script[6] = {
    BLOCK == 128 ? 1 : BLOCK == 64 ? 2 : 3, BLOCK == 128 ? 5 : 1};
__global__ void add(float* y, int n) { *y += standin_script[n]; }
"""
SHAPE = {"block": "BLOCK", "elements": "n"}


@pytest.fixture(scope="module")
def compiler(tmp_path_factory: pytest.TempPathFactory) -> jitkiln.Compiler:
    return jitkiln.Compiler(cache_directory=tmp_path_factory.mktemp("tuning"))


@pytest.fixture
def make(compiler: jitkiln.Compiler, request: pytest.FixtureRequest) -> Any:
    """The tests share their code, but each has a tolerance, and so results, of its own."""

    def kernel(source: str = SOURCE, **named: Any) -> jitkiln.TunedKernel:
        own = {"rtol": 0, "atol": request.node.location[1] * 1e-6, "compiler": compiler}
        return jitkiln.kernel(source, **({"tune": {"BLOCK": [32, 64]}} | SHAPE | own | named))

    return kernel


def zeros(count: int = 256) -> jitkiln.Buffer:
    return jitkiln.Buffer.from_host(np.zeros(count, "f4"))


def content(buffer: jitkiln.Buffer) -> list[float]:
    return buffer.read(np.empty(len(buffer), buffer.dtype)).tolist()


def shape_of_last_launch() -> tuple[int, int]:
    return standin.last_launch().grid[0], standin.last_launch().block[0]


class View:
    def __init__(self, of: jitkiln.Buffer, start: int, **fields: object) -> None:
        self.of = of
        own = {"data": (of.address + 4 * start, False), "stream": None}
        self.__cuda_array_interface__ = of.__cuda_array_interface__ | own | fields


def test_the_first_call_tunes_and_later_ones_run_no_python(make: Any) -> None:
    k, y, stream = make(), zeros(), jitkiln.Stream()
    assert k.report is None
    k(y, n=256, stream=stream)
    assert (content(y), shape_of_last_launch()) == ([1] * 256, (4, 64))
    assert (k.report.origin, k.report.best) == ("tuned", {"BLOCK": 64})

    frames, launches = [], standin.count("launches")
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame))
    k(y, n=256, stream=stream)
    sys.setprofile(None)
    assert (frames, standin.count("launches")) == ([], launches + 1)
    assert (content(y), standin.last_launch().stream) == ([2] * 256, stream.handle)

    assert make().tune(y, 256).origin == "stored"
    assert k.tune(y, 256, again=True).origin == "tuned"
    assert content(y) == [2] * 256


def test_a_call_gives_the_shape_that_is_left_open(make: Any) -> None:
    k, y = make(elements=None), zeros()
    k(y, 256, elements=130)
    assert shape_of_last_launch() == (3, 64)
    with pytest.raises(ValueError, match="works out 'block' by itself"):
        k(y, 256, elements=130, block=32)
    with pytest.raises(TypeError, match="either grid= and block=, or elements="):
        k(y, 256, elements=(2, 2), grid=1)
    make(elements=None, grid=(2, "n / 32"))(y, 256)
    assert tuple(standin.last_launch().grid) == (2, 8, 1)


def test_a_candidate_that_differs_is_reported_with_a_warning(make: Any) -> None:
    k, y = make(tune={"BLOCK": np.array([32, 64, 128, 2048])}), zeros()
    with pytest.warns(jitkiln.TuningWarning, match="1 of 4 .*128.* 5.0, and not .* 1.0") as caught:
        report = k.tune(y, 256)
    assert caught[0].filename == __file__
    rows = [(each.configuration["BLOCK"], each.status) for each in report.candidates]
    assert rows == [(64, "ok"), (32, "ok"), (2048, "cannot_launch"), (128, "differs")]
    assert [each.seconds for each in report.candidates[:3]] == pytest.approx([0.002, 0.003, None])
    assert (report.kernel, report.problem, report.parameter_names) == (
        "add",
        "n <= 256",
        ("BLOCK",),
    )
    statuses = [status for _, status in rows]
    assert [each["status"] for each in json.loads(report.json())["candidates"]] == statuses
    assert [each["status"] for each in csv.DictReader(report.csv().splitlines())] == statuses
    assert "differs" in str(report)


def test_a_report_can_be_plotted(make: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("MPLBACKEND", "agg")
    pytest.importorskip("matplotlib")
    _, by_block = make().tune(zeros(), 256).plot().axes
    points = by_block.collections[0].get_offsets()
    assert points.ravel().tolist() == pytest.approx([1, 2000, 0, 3000])
    assert [label.get_text() for label in by_block.get_xticklabels()] == ["32", "64"]


def test_values_become_cpp_and_come_back_as_they_were_given(make: Any) -> None:
    source = """
    static_assert(sizeof(REAL) == 8 && REAL == 2 && sizeof(SINGLE) == 4 && SINGLE == 0.1f);
    static_assert(FLAG && sizeof(TYPE) == 2 && TEXT == 3 && BLOCK == 32);
    __global__ void k(int n) {}"""
    values = {"REAL": 2.0, "SINGLE": np.float32(0.1), "FLAG": np.True_, "TYPE": np.float16}
    values |= {"TEXT": "1 + 2", "BLOCK": np.int64(32), "--use_fast_math": False}
    best = make(source, tune={name: [value] for name, value in values.items()}).tune(1).best
    assert all(best[name] is value for name, value in values.items())


@pytest.mark.parametrize(
    ("named", "kind", "words"),
    [
        ({"tune": [32]}, TypeError, "no mapping"),
        ({"tune": {"BLOCK": {32, 64}}}, TypeError, "give a list"),
        ({"tune": {"BLOCK": [None]}}, TypeError, "'BLOCK' takes integers"),
        ({"tune": {"BLOCK": [float("inf")]}}, TypeError, "finite"),
        ({"tune": {"BLOCK": []}}, ValueError, "has 0 values"),
        ({"where": lambda: True}, TypeError, "expression as text"),
        ({"where": ["BLOCK > 1", "BLOCK +"]}, ValueError, "where"),
        ({"block": 1.5}, TypeError, "give an integer"),
        ({"evaluations": 0}, ValueError, "above 0"),
        ({"seconds": -1}, ValueError, "cannot be -1"),
        ({"reference": 1}, TypeError, "no function"),
        ({"reference": print, "check": False}, ValueError, "nothing would be compared"),
    ],
)
def test_wrong_settings_are_refused_at_once(make: Any, named: Any, kind: type, words: str) -> None:
    with pytest.raises(kind, match=words):
        make(**named)


def test_settings_reach_the_tuner(make: Any) -> None:
    y = zeros()
    assert make(tuning=False).tune(y, 256).origin == "default"
    assert len(make(evaluations=1).tune(y, 256).candidates) == 1
    assert make(where=["BLOCK > 32", "n > 0"]).tune(y, 256).space_size == 1
    assert make(problem=("n", "2 * n")).tune(y, 256).problem.endswith("<= 512")
    for loose in ({"check": False}, {"atol": 4}):
        assert (
            make(tune={"BLOCK": [32, 128]}, in_place=True, **loose).tune(y, 256).best["BLOCK"]
            == 128
        )
    assert content(y) == [0] * 256


@pytest.mark.filterwarnings("ignore::jitkiln.TuningWarning")
@pytest.mark.parametrize("place", ["host", "device", "strided"])
def test_a_reference_is_called_only_to_tune(make: Any, place: str) -> None:
    calls, ones = [], np.ones(512, "f4")
    ones[1::2] = 7
    expected = {
        "host": ones[::2],
        "device": jitkiln.Buffer.from_host(ones[::2].copy()),
        "strided": View(jitkiln.Buffer.from_host(ones), 510, shape=(256,), strides=(-8,)),
    }[place]

    def reference(*args: object) -> dict[str, object]:
        calls.append(args)
        return {"y": expected}

    k, y = make(tune={"BLOCK": [128, 32]}, reference=reference), zeros()
    assert k.tune(n=256, y=y, again=True).best == {"BLOCK": 32}
    k(y, 256)
    make(tune={"BLOCK": [128, 32]}, reference=reference)(y, 256)
    assert (calls, content(y)) == ([(y, 256)], [2] * 256)


@pytest.mark.filterwarnings("ignore::jitkiln.TuningWarning")
def test_a_first_reference_overrules_stored_results(make: Any) -> None:
    space, y = {"BLOCK": [128, 32]}, zeros()
    assert make(tune=space).tune(y, 256).best == {"BLOCK": 128}
    make(tune=space, reference=lambda y, n: {"y": np.ones(256, "f4")})(y, 256)
    assert content(y) == [1] * 256
    assert make(tune=space).tune(y, 256).best == {"BLOCK": 32}


@pytest.mark.parametrize(
    ("result", "kind", "words"),
    [
        (None, TypeError, "give a dictionary"),
        ({"x": np.ones(256, "f4")}, KeyError, "'x', but the parameters of 'add' are 'y', 'n'"),
        ({1: np.ones(256, "f4")}, TypeError, "for 1, which is no array"),
        ({0: np.ones(256)}, TypeError, "holds float64, but the argument float32"),
        ({0: np.ones((16, 16), "f4")}, ValueError, r"\(16, 16\), but the argument \(256,\)"),
    ],
)
def test_a_wrong_reference_is_refused(make: Any, result: object, kind: type, words: str) -> None:
    y = zeros()
    with pytest.raises(kind, match=words):
        make(reference=lambda y, n: result)(y, 256)
    assert content(y) == [0] * 256


def test_only_a_view_is_copied_also_within_a_struct(make: Any) -> None:
    source = SOURCE.replace("(float* y", "(Out out").replace("*y +=", "*out.y +=")
    k = make("struct Out { float* y; };" + source, in_place=True)
    # The stand-in writes n elements, so what it writes beyond the view is not put back.
    pool = zeros(1024)
    k.tune({"y": View(pool, 256, shape=(200,))}, 256)
    assert [i for i, x in enumerate(content(pool)) if x] == list(range(456, 512))


def test_each_instance_of_a_template_is_tuned(make: Any) -> None:
    source = """extern const __constant__ float standin_script[6] = {BLOCK == 64 ? 1 : 2};
    template <class T, int ITEMS, class Sum, int FIXED = 7>
    __global__ void k(T* y, int n) { *y = T(standin_script[n] + sizeof(Sum) + ITEMS); }"""
    tune = {"BLOCK": [32, 64], "ITEMS": [3], "Sum": ["float64"]}
    k = make(source, tune=tune)
    for dtype, spelled in (("float32", b"float"), ("float16", b"__half")):
        y = jitkiln.Buffer(1024, dtype)
        k(y, 256)
        assert standin.last_launch().kernel == b"k<%s, 3, double, 7>" % spelled
        assert k.report.origin == "tuned"
        assert k.report.best == {"BLOCK": 64, "ITEMS": 3, "Sum": "float64"}
        assert k.instance(y).tune(y, 256).best == k.instance(y).report.best == k.report.best
    with pytest.raises(TypeError, match="'ITEMS' is tuned"):
        k(y, 256, ITEMS=4)
    with pytest.raises(TypeError, match=r"choose one with instance\("):
        k.export_results("never")


def test_instances_share_only_const_variables(make: Any, tmp_path: Path) -> None:
    (tmp_path / "table.h").write_text("__device__ CONST float table[2] = {1, 2};")
    source = """#include "table.h"
    template <class T> __global__ void k(T* y, int n) { *y = table[n]; }"""
    fixed, open_to_writes = (
        make(source, include_paths=tmp_path, options=f"-DCONST={word}") for word in ("const", "")
    )
    assert fixed.instance(T="int") is not fixed.instance(T="float")
    open_to_writes.instance(T="int")
    with pytest.raises(jitkiln.ConflictError, match="each have their own 'table'"):
        open_to_writes.instance(T="float")


def test_prepared_launches_batches_and_the_timer_take_the_winner(make: Any) -> None:
    k, y, batch, stream = make(), zeros(), jitkiln.Batch(), jitkiln.Stream()
    prepared = k.prepare(y, 256)
    assert (k.report.origin, content(y)) == ("tuned", [0] * 256)
    prepared()
    assert shape_of_last_launch() == (4, 64)
    batch.add(k, y, n=128)
    batch.submit(stream)
    assert (shape_of_last_launch(), standin.last_launch().stream) == ((2, 64), stream.handle)
    timing = k.time(y, 256, runs=3)
    assert (timing.seconds, timing.runs) == (pytest.approx(0.002), 3)
    assert content(y) == [2] * 128 + [1] * 128


def test_any_kernel_can_be_timed(compiler: jitkiln.Compiler) -> None:
    k, y = jitkiln.kernel(SOURCE, options="-DBLOCK=32", compiler=compiler, elements=256), zeros()
    for timing in (k.time(y, 256), k.instance().time(y, n=256, grid=1, block=1, warm_l2=True)):
        times = timing.least_seconds, timing.seconds, timing.most_seconds
        assert times == pytest.approx([0.003] * 3)
    assert content(y) == [0] * 256


def test_results_travel_in_files_bundles_and_pickles(make: Any, tmp_path: Path) -> None:
    k, y = make(compiler=None), zeros()
    k.tune(y, 256)
    k.export_results(tmp_path / "results")
    k.save(tmp_path / "add.jkb")

    elsewhere = make(compiler=jitkiln.Compiler(cache_directory=tmp_path))
    elsewhere.import_results(tmp_path / "results")
    opened = jitkiln.TunedKernel.open(tmp_path / "add.jkb")
    for other in (elsewhere, opened, *pickle.loads(pickle.dumps((k, opened)))):
        other(y, n=256)
        assert (other.report.origin, other.report.best) == ("stored", {"BLOCK": 64})
    assert content(y) == [4] * 256
    assert opened.tune(y, 512).origin == "nearest"
    assert elsewhere.instance().identity == k.instance().identity


def test_variables_and_specs_reach_the_winner_and_a_pickle(make: Any) -> None:
    source = "JITKILN_SPEC(int, radius, 1); __constant__ float standin_gain = 1;" + SOURCE
    k, y = make(source.replace("*y +=", "*y += radius * standin_gain *"), compiler=None), zeros()
    k.specs["radius"] = 9
    k.module.symbol("standin_gain").write(3)
    for each in (k, pickle.loads(pickle.dumps(k))):
        each(y, 256)
        assert (shape_of_last_launch(), each.specs["radius"]) == ((4, 64), 9)
    assert content(y) == [6] * 256


def test_threads_tune_once(make: Any) -> None:
    k, outputs = make(), [zeros() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda y: k(y, 256), outputs))
    assert all(content(y) == [1] * 256 for y in outputs)


def test_ctrl_c_cancels_a_tuning(make: Any) -> None:
    source = SOURCE.replace("5 : 1}", "5 : 1, 0, BLOCK == 64 ? 60 : 0}")

    def reference(y: object, n: int) -> dict[str, object]:
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        return {"y": np.ones(n, "f4")}

    k, y = make(source, reference=reference, candidate_seconds=600), zeros()
    # A shell has a command in the background ignore the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        k(y, 256)
    assert (k.report, content(y)) == (None, [0] * 256)
