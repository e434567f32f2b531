"""The same everyday calls from each language and from the command, beside their floors.

Each program is given a folder of inputs, and prints the microseconds of each call. With a second
argument it stops after its first launch, which is timed from outside as `start`.
"""

import json
import os
import shutil
import statistics
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parts import Bench

HERE = Path(__file__).resolve().parent
BINDINGS = HERE.parent / "bindings"
THIRTY = ", ".join(f"float* p{i}, int n{i}, float f{i}" for i in range(10))
SOURCES = {
    "small.cu": f"""
        struct Params {{ float a; float* x; int n; }};
        __constant__ float table[4];
        extern "C" __global__ void one(float* x) {{ *x = table[0]; }}
        extern "C" __global__ void thirty({THIRTY}) {{}}
        extern "C" __global__ void packed(Params p) {{ p.x[p.n] = p.a; }}""",
    "large.cu": "".join(
        f'__device__ int v{i}; extern "C" __global__ void k{i}(int n) {{ v{i} = n; }}\n'
        for i in range(1000)
    ),
    "folded.cu": "JITKILN_SPEC(int, bias, 0); __global__ void one(float* x) { *x = bias; }",
    "tuned.cu": "__global__ void one(float* x, int n) { *x = n; }",
    "member.cu": 'extern "C" __device__ int f0000(int n) { return n + 1; }',
    "caller.cu": """
        extern "C" __device__ int f0500(int);
        __global__ void call(int* n) { *n = f0500(1); }""",
}
Command = list[str | Path]


def write_inputs(bench: "Bench", folder: Path) -> None:
    """The archive has 1,000 members of PTX, and 50 MB."""
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    for output in "small.jkb", "small.cubin", "large.jkb", "large.cubin", "member.ptx":
        source = (folder / output).with_suffix(".cu")
        bench.run(bench.command, "compile", source, "--arch", bench.target, "-o", folder / output)
    member = (folder / "member.ptx").read_bytes().ljust(50_000, b"\n")
    with (folder / "large.a").open("wb") as file:
        file.write(b"!<arch>\n")
        for i in range(1000):
            file.write(f"{f'{i}.ptx/':<48}{len(member):<10}`\n".encode())
            file.write(member.replace(b"f0000", b"f%04d" % i))


def rust_program(bench: "Bench", variables: dict[str, str]) -> Path:
    manifest = BINDINGS / "rust/jitkiln/Cargo.toml"
    words = ("bench", "--quiet", "--no-run", "--bench=calls", "--message-format=json")
    folders = ("--manifest-path", manifest, "--target-dir", bench.new_folder())
    lines = bench.run("cargo", *words, *folders, cache=None, **variables).splitlines()
    return Path(next(filter(None, (json.loads(line).get("executable") for line in lines))))


def programs(bench: "Bench", variables: dict[str, str]) -> dict[str, Command]:
    in_c = bench.scratch / "calls"
    compiler = (os.environ.get("CC", "cc"), "-O2", f"-I{bench.prefix / 'include'}")
    bench.run(*compiler, HERE / "languages/calls.c", bench.library, "-o", in_c)
    found: dict[str, Command] = {
        "floor": [bench.program, "floors"],
        "c": [in_c],
        "cpp": [bench.program, "calls"],
    }
    if bench.can_measure("calls.python", "jitkiln", "numpy"):
        found["python"] = [sys.executable, HERE / "languages/calls.py"]
    if shutil.which("cargo"):
        found["rust"] = [rust_program(bench, variables)]
    if shutil.which("julia"):
        found["julia"] = ["julia", "--startup-file=no", HERE / "languages/calls.jl"]
    for language in {"rust", "julia"} - found.keys():
        bench.not_measured[f"calls.{language}"] = "the language is not installed"
    return found


def measure(bench: "Bench") -> None:
    folder, cache = bench.new_folder(), bench.new_folder()
    write_inputs(bench, folder)
    paths = [str(bench.library.parent), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    variables = {
        "LD_LIBRARY_PATH": os.pathsep.join(paths),
        "JITKILN_LIB_DIR": paths[0],
        "JULIA_LOAD_PATH": f"{BINDINGS / 'julia'}:@stdlib",
    }

    def process_microseconds(command: Command) -> float:
        times = []
        for _ in range(4):
            begin = time.perf_counter()
            bench.run(*command, cache=cache, **variables)
            times.append(time.perf_counter() - begin)
        return statistics.median(times[1:]) * 1e6

    for who, command in programs(bench, variables).items():
        for line in bench.run(*command, folder, cache=cache, **variables).splitlines():
            name, microseconds = line.split()
            bench.figures[f"calls.{name}.{who}_us"] = float(microseconds)
        bench.figures[f"calls.start.{who}_us"] = process_microseconds([*command, folder, "start"])

    build: Command = ["compile", "--arch", bench.target, "-o", folder / "out.cubin"]
    commands: dict[str, Command] = {
        "start": ["--version"],
        "hit_small": [*build, folder / "small.cu"],
        "hit_large": [*build, folder / "large.cu"],
        "hit_archive": [*build, folder / "caller.cu", folder / "large.a"],
        "link_archive": [*build, "--no-cache", folder / "caller.cu", folder / "large.a"],
        "open_small": ["inspect", "--json", folder / "small.jkb"],
        "open_large": ["inspect", "--json", folder / "large.jkb"],
    }
    for name, words in commands.items():
        bench.figures[f"calls.{name}.command_us"] = process_microseconds([bench.command, *words])
    ours, floor = (bench.figures[f"calls.hit_archive.{who}_us"] for who in ("cpp", "floor"))
    bench.figures["archive_hit"] = ours / floor
