import asyncio
import copy
import logging
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import jitkiln
import pytest
from jitkiln import Program

EMPTY = "__global__ void k() {}"
CALLER = "__device__ int twice(int); __global__ void k(int* x) { *x = twice(*x); }"
CALLEE = "__device__ int twice(int x) { return 2 * x; }"
# Expands for hours, in little memory.
ENDLESS = (
    "#define M0\n"
    + "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40))
    + "M40\n__global__ void k() {}"
)


def kernel_names(program: Program) -> set[str]:
    return {kernel.name for kernel in program.build().targets[0].kernels}


def test_a_binary_describes_its_code(binary: jitkiln.Binary) -> None:
    targets = {target.architecture: target for target in binary.targets}
    assert set(targets) == {"sm_90", "sm_75"}
    target = targets["sm_90"]
    assert [
        (p.type_name, p.offset, p.scalar, p.element) for p in target.kernel("saxpy").params
    ] == [
        ("float", 0, "float32", None),
        ("const float*", 8, None, "float32"),
        ("float*", 16, None, "float32"),
        ("int", 24, "int32", None),
    ]
    assert target.kernel("take<Particle>").params[0].kind == "struct"
    assert target.kernel("bounded").max_threads == 128
    assert target.kernel("nothing").lowered_name == "_Z7nothingv"
    assert target.symbol("ns::table") == jitkiln.SymbolInfo(
        name="ns::table", lowered_name="_ZN2ns5tableE", size=16, space="constant"
    )
    assert (target.images[0].format, target.images[0].data[:4]) == ("cubin", b"\x7fELF")
    occupancy = target.occupancy("saxpy", 256, shared_bytes=100_000)
    assert (occupancy.active_blocks, occupancy.limited_by) == (2, {"shared"})
    with pytest.raises(jitkiln.NotFoundError, match="saxpy"):
        target.kernel("saxpi")


def test_an_exception_carries_the_diagnostics() -> None:
    with pytest.raises(jitkiln.CompileError, match="missing") as raised:
        Program("\n__global__ void k() { missing(); }", name="bad.cu").build()
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        (diagnostic,) = error.diagnostics
        assert (diagnostic.file, diagnostic.line, diagnostic.severity) == ("bad.cu", 2, "error")
        assert str(diagnostic).startswith("bad.cu:2: error: ")
        assert "missing" in error.log


def test_warnings_come_with_the_binary() -> None:
    target = Program("__global__ void k() { int unused; }").build().targets[0]
    assert [d.severity for d in target.diagnostics] == ["warning"]
    assert "unused" in target.log


def test_headers_paths_and_options_reach_the_compiler(tmp_path: Path) -> None:
    (tmp_path / "disk.h").write_text("__global__ void from_disk() {}")
    (tmp_path / "file.cu").write_text("__global__ void OWN() {}")
    program = Program(
        '#include "memory.h"\n#include <disk.h>\n__global__ void NAME() {}',
        headers={"memory.h": b"__global__ void from_memory() {}"},
        include_paths=tmp_path,
        options="-DNAME=from_option",
    ).add_file(tmp_path / "file.cu", options=["-DOWN=from_file"])
    assert kernel_names(program) == {"from_disk", "from_memory", "from_option", "from_file"}


def test_a_copy_of_a_program_is_separate() -> None:
    program = Program(EMPTY)
    other = copy.copy(program).add_source("__global__ void more() {}")
    assert (kernel_names(program), kernel_names(other)) == ({"k"}, {"k", "more"})


def test_threads_can_change_one_program() -> None:
    program = Program("".join(f"#ifndef D{i}\n#error\n#endif\n" for i in range(400)) + EMPTY)
    words = [[f"-DD{i}" for i in range(first, 400, 4)] for first in range(4)]
    threads = [threading.Thread(target=program.add_options, args=part) for part in words]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert kernel_names(program) == {"k"}


@pytest.mark.parametrize("output", ["relocatable", "ptx", "lto-ir"])
def test_outputs_link_into_other_programs(output: str, tmp_path: Path) -> None:
    library = Program(CALLEE).set_output(output).build()
    assert library.output == output
    data = library.targets[0].images[0].data
    (tmp_path / "input").write_bytes(data)
    assert kernel_names(Program(CALLER).add_input(library)) == {"k"}
    assert kernel_names(Program(CALLER).add_input(data, name="callee")) == {"k"}
    assert kernel_names(Program(CALLER).add_file(tmp_path / "input")) == {"k"}


def test_link_settings_reach_the_linker(tmp_path: Path) -> None:
    program = Program(CALLER).add_source(CALLEE)
    assert b"twice" in program.build().targets[0].images[0].data
    assert b"twice" not in program.set_lto().build().targets[0].images[0].data
    with pytest.raises(jitkiln.Error, match="no-such-option"):
        program.add_link_options("-no-such-option").build()
    with pytest.raises(jitkiln.NotFoundError, match=f"(?s)absent.*{tmp_path}"):
        Program(CALLER).add_library_paths(tmp_path).add_libraries("absent").build()
    with pytest.raises(jitkiln.LinkError, match="twice"):
        Program(CALLER).add_source("__device__ int other;").build()


def test_exact_nvrtc_has_no_standard_headers() -> None:
    program = Program("#include <cstdint>\n" + EMPTY)
    assert kernel_names(program) == {"k"}
    with pytest.raises(jitkiln.CompileError, match="cstdint"):
        program.set_exact_nvrtc().build()


def test_the_front_end_is_chosen_and_told() -> None:
    target = Program(EMPTY).build().targets[0]
    assert target.front_end == "nvrtc"
    assert Program(EMPTY, front_end="nvcc").build().targets[0].front_end == "nvcc"
    opened = jitkiln.Binary.open(target.images[0].data).targets[0]
    assert (opened.front_end, opened.front_end_reason) == (None, None)
    program = Program(f"#include <iostream>\n{EMPTY}\nint main() {{ std::cout << 1; }}")
    target = program.build().targets[0]
    assert (target.front_end, bool(target.front_end_reason)) == ("nvcc", True)
    with pytest.raises(jitkiln.CompileError):
        program.set_front_end("nvrtc").build()
    with pytest.raises(ValueError, match="'auto', 'nvrtc', 'nvcc', not 'gcc'"):
        program.set_front_end("gcc")


def test_shared_memory_settings() -> None:
    program = Program("__global__ void k(int* x) { *x = JITKILN_MAX_SHARED_BYTES; }")
    assert program.copy().set_shared_cap(4096).build().targets[0].max_shared_bytes == 4096
    assert program.copy().set_shared_reserve(448).build().targets[0].max_shared_bytes == 232_000
    with pytest.raises(jitkiln.LimitError):
        program.set_shared_needs(300_000).build()


def test_bundles_are_saved_opened_and_pickled(binary: jitkiln.Binary, tmp_path: Path) -> None:
    path = tmp_path / "caf\udce9.jkb"  # not UTF-8
    binary.save_bundle(path)
    assert path.read_bytes() == bytes(binary)
    for other in (jitkiln.Binary.open_file(path), pickle.loads(pickle.dumps(binary))):
        assert other.targets[1].kernels == binary.targets[1].kernels
    with pytest.raises(jitkiln.BadImageError):
        jitkiln.Binary.open(bytes(binary)[:-9])
    with pytest.raises(OSError, match="absent"):
        jitkiln.Binary.open_file(tmp_path / "absent")
    for misplaced in (path, str(path)):
        with pytest.raises(TypeError, match="use open_file"):
            jitkiln.Binary.open(misplaced)


def test_compilers_share_a_cache_on_disk(tmp_path: Path) -> None:
    def outcome(compiler: jitkiln.Compiler) -> str:
        return Program(EMPTY, compiler=compiler).build().cache

    first = jitkiln.Compiler(cache_directory=tmp_path, workers=1, disk_cache_bytes=1 << 24)
    second = jitkiln.Compiler(cache_directory=tmp_path, cache="read-only")
    assert (outcome(first), outcome(second)) == ("miss", "hit")
    assert (first.counters.workers_started, second.counters.workers_started) == (1, 0)
    first.trim_cache()
    info = first.cache_info()
    assert (info.directory, info.mode, info.disk_limit) == (tmp_path, "on", 1 << 24)
    assert info.disk_entries > 0
    first.clear_cache()
    assert first.cache_info().disk_entries == 0
    inside = jitkiln.Compiler(cache="off", in_process=True)
    assert (outcome(inside), inside.counters.workers_started) == ("off", 0)


def test_the_toolkit_is_described_or_missed(tmp_path: Path) -> None:
    toolkit = jitkiln.default_compiler().toolkit
    assert toolkit.nvrtc_path.is_file()
    assert toolkit.nvrtc_version >= (12, 4)
    assert 90 in toolkit.architectures
    with pytest.raises(jitkiln.NoToolkitError, match=str(tmp_path)):
        Program(EMPTY, compiler=jitkiln.Compiler(toolkit=tmp_path)).build()


def test_messages_go_to_the_logger(tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    (tmp_path / "file").touch()
    with caplog.at_level(logging.WARNING, "jitkiln"):
        compiler = jitkiln.Compiler(cache_directory=tmp_path / "file")
        Program(EMPTY, compiler=compiler).build()
    assert any(r.name == "jitkiln" and str(tmp_path) in r.message for r in caplog.records)


def test_wrong_values_are_refused_by_name() -> None:
    with pytest.raises(ValueError, match="'ptx', 'lto-ir', not 'exe'"):
        Program().set_output("exe")
    with pytest.raises(ValueError, match="NUL"):
        Program(options="-DA\0B")
    with pytest.raises(TypeError, match="add_file"):
        Program(Path("kernel.cu"))
    with pytest.raises(OverflowError, match="-1"):
        Program().set_memory_limit(-1)
    with pytest.raises(ValueError, match="pentium"):
        Program(EMPTY, targets="pentium").build()


def test_a_limit_of_zero_is_not_the_default() -> None:
    program = Program(EMPTY)
    for setter in (program.set_time_limit, program.set_memory_limit, program.set_shared_cap):
        with pytest.raises(ValueError, match="above 0"):
            setter(0)
    for setting in ("memory_cache_bytes", "disk_cache_bytes", "workers"):
        with pytest.raises(ValueError, match=f"{setting} must be above 0"):
            jitkiln.Compiler(**{setting: 0})
    assert kernel_names(program.set_memory_limit(1).set_memory_limit(None)) == {"k"}


def test_a_job_is_polled_selected_and_cancelled() -> None:
    job = Program(ENDLESS).start()
    assert not job.done()
    with pytest.raises(TimeoutError):
        job.result(timeout=0.01)
    assert select.select([job], [], [], 0)[0] == []
    job.cancel()
    assert select.select([job], [], [], 60)[0] == [job]
    with pytest.raises(jitkiln.CancelledError):
        job.result()


def test_a_time_limit_stops_a_build() -> None:
    with pytest.raises(jitkiln.TimeLimitError):
        Program(ENDLESS).set_time_limit(0.2).build()


def test_jobs_are_awaited() -> None:
    async def main() -> None:
        job = Program("__global__ void awaited() {}").start()

        async def name() -> str:
            return (await job).targets[0].kernels[0].name

        assert await asyncio.gather(name(), name()) == ["awaited", "awaited"]
        endless = Program(ENDLESS).start()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(endless, 0.05)
        assert endless.done()

    asyncio.run(main())


@pytest.mark.parametrize("through_family", [False, True])
def test_a_build_lets_threads_run_and_ctrl_c_cancels_it(through_family: bool) -> None:
    compiler = jitkiln.Compiler(workers=1)
    main = threading.get_ident()

    def interrupt() -> None:
        while compiler.counters.workers_started == 0:
            time.sleep(0.01)
        signal.pthread_kill(main, signal.SIGINT)

    program = Program(ENDLESS, compiler=compiler)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        program.family().kernel("k") if through_family else program.build()
    signal.signal(signal.SIGINT, previous)
    # This needs the only worker.
    assert Program(f"{EMPTY} // {through_family}", compiler=compiler).start().wait(60)


def test_python_exits_cleanly_while_daemon_threads_build_and_launch() -> None:
    script = f"""
import threading, jitkiln
kernel = jitkiln.Program({EMPTY!r}).build().load().kernel("k")
buffer, stream, started = jitkiln.Buffer(4), jitkiln.Stream(), threading.Event()
def launch():
    while True:
        kernel.launch(grid=1, block=1, stream=stream)
        started.set()
threading.Thread(target=jitkiln.Program({ENDLESS!r}).build, daemon=True).start()
threading.Thread(target=launch, daemon=True).start()
started.wait()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, b"")


def test_a_family_builds_many_instances_in_one_run() -> None:
    source = "template <int> __global__ void k() {}"
    program = Program(source, targets=["sm_90"], compiler=jitkiln.Compiler(workers=1))
    jobs = program.family().start_all(f"k<{n}>" for n in (1, 2, 3))
    assert [len(job.result().targets[0].kernels) for job in jobs] == [3, 3, 3]


def test_a_saved_family_is_taken_with_no_toolkit_until_a_header_changes(tmp_path: Path) -> None:
    header = tmp_path / "value.h"
    header.write_text("#define VALUE 1")
    source = "#include <value.h>\ntemplate <class T> __global__ void k(T* p) { *p = VALUE; }"
    family = jitkiln.Program(source, include_paths=tmp_path).family()
    assert family.start("k<int>").result().files() == [str(header)]
    family.kernel("k<float>")
    family.save_bundle(tmp_path / "k.jkb")

    saved = jitkiln.Binary.open_file(tmp_path / "k.jkb")
    assert [each.targets[0].kernels[0].name for each in saved.members] == ["k<float>", "k<int>"]
    bare = jitkiln.Compiler(toolkit=tmp_path / "nowhere")
    program = jitkiln.Program(source, include_paths=tmp_path, names="k<int>", compiler=bare)
    assert program.add_prebuilt(saved).build().cache == "prebuilt"
    header.write_text("#define VALUE 2")
    with pytest.raises(jitkiln.Error, match="'value.h' has changed"):
        program.build()
    with pytest.raises(jitkiln.InvalidArgumentError, match="self-contained"):
        program.set_self_contained().build()
