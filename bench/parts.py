"""The groups of measurements. Each adds figures by name to `Bench.figures`."""

import importlib.util
import json
import os
import secrets
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import front_ends
import languages
import tuning

HERE = Path(__file__).resolve().parent
# The kernel of each source, and what it leaves in y[0].
STARTERS = {"saxpy": ("saxpy", 3.0), "cub": ("cub_sum", 65.0)}
PEERS = ("cupy", "cuda.core")


def can_import(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False


class Bench:
    """The benchmark programs, built against one installed tree."""

    def __init__(self, prefix: Path, scratch: Path) -> None:
        self.prefix = prefix
        self.library = next(prefix.glob("lib*/**/libjitkiln.so.1"))
        self.scratch = scratch
        self.command = prefix / "bin/jitkiln"
        self.figures: dict[str, float] = {}
        self.not_measured: dict[str, str] = {}
        self.failed: list[str] = []
        self.info = json.loads(self.run(self.command, "info", "--json"))
        self.has_gpu = bool(self.info["devices"])
        self.target = self.info["devices"][0]["architecture"] if self.has_gpu else "sm_90"
        self.program = scratch / "bench"
        self.raw_launch = scratch / "raw_launch.so"
        self._compile()

    def _compile(self) -> None:
        includes = [self.prefix / "include", HERE.parent / "tests", *self.include_paths()]
        compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", "-fPIC", "-pthread"]
        compiler += [f"-I{path}" for path in includes]
        objects = {source: self.scratch / f"{source.stem}.o" for source in HERE.glob("*.cpp")}
        jobs = [subprocess.Popen([*compiler, "-c", s, "-o", o]) for s, o in objects.items()]
        if {job.wait() for job in jobs} != {0}:
            sys.exit("the benchmark programs did not compile")
        libraries = [str(self.library), f"-Wl,-rpath,{self.library.parent}", "-ldl"]
        self.run(*compiler, *objects.values(), *libraries, "-o", self.program)
        raw = objects[HERE / "raw_launch.cpp"]
        self.run(*compiler, "-shared", raw, *libraries, "-o", self.raw_launch)

    def include_paths(self) -> list[str]:
        return list(self.info["toolkit"]["include_paths"])

    def can_measure(self, name: str, *modules: str) -> bool:
        if missing := [module for module in modules if not can_import(module)]:
            self.not_measured[name] = f"{sys.executable} lacks {', '.join(missing)}"
        return not missing

    def new_folder(self) -> Path:
        folder = self.scratch / secrets.token_hex(8)
        folder.mkdir(mode=0o700)
        return folder

    def run(self, *command: str | Path, cache: Path | None = None, **variables: str) -> str:
        """Runs in bench/kernels, with an empty cache unless one is given, and NVIDIA's off."""
        variables.update(CUDA_CACHE_DISABLE="1", JITKILN_CACHE="on")
        variables["JITKILN_CACHE_DIR"] = str(cache or self.new_folder())
        return subprocess.check_output(
            command, cwd=HERE / "kernels", env=os.environ | variables, text=True
        )


def parse(output: str) -> dict[str, float]:
    return {name: float(value) for name, value in map(str.split, output.splitlines())}


def whole(part: str) -> Callable[[Bench], None]:
    """A group that the C++ program measures by itself."""
    return lambda bench: bench.figures.update(parse(bench.run(bench.program, part)))


def launches(bench: Bench) -> None:
    """Where a process has its stack and heap moves a ratio by a percent, so several take part."""
    runs = [parse(bench.run(bench.program, "launches")) for _ in range(7)]
    bench.figures.update({name: statistics.median(run[name] for run in runs) for name in runs[0]})


def python(bench: Bench) -> None:
    if not bench.can_measure("python_launch", "jitkiln", "torch", *PEERS):
        return
    times = json.loads(bench.run(sys.executable, HERE / "python_launch.py", bench.raw_launch))
    bench.figures.update({f"python_launch.{name}_ms": us / 1e3 for name, us in times.items()})
    bench.figures["python_launch"] = times["jitkiln_prepared"] / times["raw"]
    bench.figures["python_cupy_arrays"] = times["jitkiln_cupy"] / times["cupy"]


def script(name: str, ratio: str, *modules: str) -> Callable[[Bench], None]:
    """A group that a Python script measures by itself, with these modules."""

    def measure(bench: Bench) -> None:
        if bench.can_measure(ratio, "jitkiln", *modules):
            bench.figures.update(parse(bench.run(sys.executable, HERE / name, bench.raw_launch)))

    return measure


def median_start(bench: Bench, runs: int, expected: float, *command: str | Path) -> float:
    """The first run fills the cache, and is not counted."""
    cache = bench.new_folder()
    includes = os.pathsep.join(bench.include_paths())
    results = [
        parse(bench.run(*command, cache, cache=cache, BENCH_INCLUDE_PATHS=includes))
        for _ in range(runs + 1)
    ]
    if any(result["result"] != expected for result in results):
        sys.exit(f"{command} computed {results}, not {expected}")
    return statistics.median(result["ms"] for result in results[1:])


def warm(bench: Bench) -> None:
    peers = [peer for peer in PEERS if can_import(peer) and can_import("cupy")]
    for stem, (kernel, expected) in STARTERS.items():
        name, source, cubin = f"warm_{stem}", f"{stem}.cu", bench.scratch / f"{stem}.cubin"
        bench.run(bench.command, "compile", source, "-o", cubin)
        times = {
            "jitkiln": median_start(bench, 7, expected, bench.program, "start", source, kernel),
            "floor": median_start(bench, 3, expected, bench.program, "start", cubin, kernel),
        }
        # The bare key is not cuda.core's own, so it is shown but is no baseline.
        for peer in peers + (["cuda.core_bare_key"] if "cuda.core" in peers else []):
            command = (sys.executable, HERE / "peer_start.py", peer, source, kernel)
            times[peer] = median_start(bench, 3, expected, *command)
        bench.figures.update({f"{name}.{who}_ms": time for who, time in times.items()})
        if peers:
            bench.figures[name] = times["jitkiln"] / min(times[peer] for peer in peers)
        else:
            bench.not_measured[name] = f"{sys.executable} lacks CuPy"


def first_builds(bench: Bench, name: str, sources: list[Path], cache: Path | None = None) -> None:
    """Builds each source in a new process, and again with raw NVRTC in another."""
    pairs = []
    for source in sources:
        command = (bench.program, "cold", source, bench.target)
        ours = parse(bench.run(*command, cache=cache))["ms"]
        pairs.append((ours, parse(bench.run(*command, "raw"))["ms"]))
    bench.figures[name] = statistics.median(ours / raw for ours, raw in pairs)
    bench.figures[f"{name}.extra_ms"] = statistics.median(ours - raw for ours, raw in pairs)
    bench.figures[f"{name}.jitkiln_ms"] = statistics.median(ours for ours, _ in pairs)
    bench.figures[f"{name}.baseline_ms"] = statistics.median(raw for _, raw in pairs)


def cold(bench: Bench) -> None:
    first_builds(bench, "cold_saxpy", [Path("saxpy.cu")] * 15)
    first_builds(bench, "cold_cub", [Path("cub.cu")] * 5)


def fresh(bench: Bench) -> None:
    """Two builds put the includes in the cache, and each of the others has a new kernel."""
    cache, folder = bench.new_folder(), bench.new_folder()
    text = (HERE / "kernels/cub.cu").read_text()
    sources = [folder / f"{number}.cu" for number in range(7)]
    for source in sources:
        source.write_text(f"{text}__global__ void edit(int* x) {{ *x = {source.stem}; }}\n")
    for source in sources[:2]:
        bench.run(bench.program, "cold", source, bench.target, cache=cache)
    first_builds(bench, "fresh_cub", sources[2:], cache)


def struct_cub(bench: Bench) -> None:
    ours = (bench.program, "struct_start", bench.target, *(["launch"] if bench.has_gpu else []))
    raw = (bench.program, "cold", "struct_cub.cu", bench.target, "raw")
    front_ends.compare(
        bench,
        "struct_cub",
        5,
        lambda: parse(bench.run(*ours))["ms"],
        lambda: parse(bench.run(*raw))["ms"],
    )


def rebuilds(bench: Bench) -> None:
    whole("rebuilds")(bench)
    # The most that these cores can give a batch: raw NVRTC in 16 processes at once.
    with ThreadPoolExecutor(16) as pool:
        command = (bench.program, "cold", "cub.cu", bench.target, "raw")
        slowest = max(pool.map(lambda _: parse(bench.run(*command))["ms"], range(16)))
    bench.figures["batch_cub.floor"] = slowest / bench.figures["batch_cub.baseline_ms"]


def filled_cache(bench: Bench, entries: int) -> Path:
    """A cache with one real entry, and small files with the names that others would have."""
    cache = bench.new_folder()
    bench.run(bench.command, "compile", "saxpy.cu", "--arch", "sm_90", cache=cache)
    suffix = next(cache.glob("??/*")).suffix
    for _ in range(entries - 1):
        key = secrets.token_hex(16)
        (cache / key[:2]).mkdir(mode=0o700, exist_ok=True)
        (cache / key[:2] / f"{key}{suffix}").write_bytes(b"-")
    return cache


def full_cache(bench: Bench) -> None:
    few, many = filled_cache(bench, 100), filled_cache(bench, 100_000)
    bench.figures.update(parse(bench.run(bench.program, "hit", few, many)))
    shutil.rmtree(many)


# By name: the function, and the ratios that it cannot measure without a GPU.
GROUPS: dict[str, tuple[Callable[[Bench], None], tuple[str, ...]]] = {
    "launches": (
        launches,
        (
            "launch",
            "launch_struct",
            "lookup_launch",
            "spec_unchanged",
            "spec_changed",
            "tuned_launch",
        ),
    ),
    "python": (python, ("python_launch", "python_cupy_arrays")),
    "steps": (whole("steps"), ("step", "step_host", "step_never_repeats", "step_of_one")),
    "python_step": (script("python_step.py", "python_step", "torch", "cupy"), ("python_step",)),
    "torch": (
        script("with_torch.py", "python_torch", "torch", "triton"),
        ("python_torch", "python_triton", "torch_compiled", "torch_eager"),
    ),
    "jax": (script("with_jax.py", "jax_jit", "jax"), ("jax_jit",)),
    "survey": (
        script("survey.py", "python_arguments", "cupy"),
        (
            "python_arguments",
            "python_record",
            "python_named_tuple",
            "python_side_stream",
            "python_write",
            "python_read",
            "python_symbol",
            "fill",
        ),
    ),
    "languages": (languages.measure, ("archive_hit",)),
    "growth": (script("growth.py", "growth"), ("growth",)),
    "kernels": (whole("kernels"), ("folded_kernel", "lto_callback")),
    "warm": (warm, ("warm_saxpy", "warm_cub")),
    "cold": (cold, ()),
    "struct_cub": (struct_cub, ()),
    "fresh": (fresh, ()),
    "rebuilds": (rebuilds, ()),
    "nvcc_file": (front_ends.nvcc_file, ()),
    "cutlass": (front_ends.cutlass, ()),
    "full_cache": (full_cache, ()),
    "tune": (tuning.tune, ("tune",)),
    "tune_triton": (tuning.tune_triton, ("tune_triton",)),
}
