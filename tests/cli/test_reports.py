"""What inspect, info and cache show."""

import cases
from command import Command

HUNGRY = """
__global__ void tiled(float* x) {
    __shared__ float tile[10000];
    tile[threadIdx.x] = *x;
    __syncthreads();
    *x = tile[(int)*x];
}
__global__ void indexed(int* x) {
    int local[64] = {};
    for (int i = 0; i < x[64]; ++i) ++local[x[i]];
    *x = local[x[65]];
}
"""


class Inspect(Command):
    def setUp(self):
        super().setUp()
        self.write("k.cu", HUNGRY)
        self.compile("k.cu", "-o", "k.cubin")

    def kernels(self, *words):
        report = self.parse(self.jitkiln("inspect", "--json", *words))
        return {kernel["name"]: kernel for kernel in report["kernels"]}

    def test_occupancy_names_what_limits_it(self):
        # A multiprocessor of sm_90 has 228 KiB and 64 warps, and each block takes 1 KiB more.
        tiled = self.kernels("k.cubin", "--block-size", "64")["tiled"]
        self.assertEqual(tiled["static_shared_bytes"], 40000)
        expected = {"block_size": 64, "active_blocks": 5, "active_warps": 10, "max_warps": 64}
        self.assertEqual(tiled["occupancy"], {**expected, "limited_by": ["shared"]})
        tiled = self.kernels("k.cubin", "--block-size", "64", "--dynamic-shared", "60K")["tiled"]
        self.assertEqual(tiled["occupancy"]["active_blocks"], 2)

    def test_only_the_kernel_with_local_memory_is_flagged(self):
        flags = {name: kernel["may_spill"] for name, kernel in self.kernels("k.cubin").items()}
        self.assertEqual(flags, {"tiled": False, "indexed": True})

    def test_table_shows_the_same(self):
        text = self.jitkiln("inspect", "k.cubin", "--block-size", "64").stdout
        self.assertRegex(text, r"(?m)^tiled +\d+ +40000 +0 +0 +64 +15% +shared$")
        self.assertRegex(text, r"(?m)^indexed .* spills or local arrays$")
        self.assertRegex(text, r"(?m)^tiled +\(float\*\)$")

    def test_what_ptx_does_not_tell_is_null(self):
        self.jitkiln("compile", "k.cu", "--arch", "compute_90", "--emit", "loadable", "-o", "k.ptx")
        tiled = self.kernels("k.ptx")["tiled"]
        self.assertEqual((tiled["registers"], tiled["occupancy"]), (None, None))

    def test_damaged_or_missing_file_is_named(self):
        self.write("cut.cubin", (self.folder / "k.cubin").read_bytes()[:500])
        self.write("empty.cubin", "")
        for name in ("cut.cubin", "empty.cubin", "absent.cubin", "k.cu"):
            error = self.parse(self.jitkiln("inspect", name, "--json", status=1))["error"]
            self.assertIn(name, error["message"])


class Info(Command):
    def test_shows_the_toolkit_and_the_cache(self):
        report = self.parse(self.jitkiln("info", "--json"))
        self.assertIn("sm_90", report["toolkit"]["architectures"])
        self.assertEqual(report["cache"]["directory"], str(self.folder / "cache"))
        self.assertIn(report["toolkit"]["nvrtc"]["path"], self.jitkiln("info").stdout)

    def test_says_why_there_is_no_device(self):
        report = self.parse(self.jitkiln("info", "--json", env={"CUDA_VISIBLE_DEVICES": ""}))
        self.assertEqual(report["devices"], [])
        self.assertRegex(report["no_device_reason"], "driver|GPU")

    def test_with_no_toolkit_it_fails_and_says_where_it_looked(self):
        run = self.jitkiln("info", "--json", "--toolkit", "nowhere", status=1)
        self.assertIn(str(self.folder / "nowhere"), run.stderr)
        self.assertIsNone(self.parse(run)["toolkit"])


class Cache(Command):
    def cache(self, *words, **options):
        return self.parse(self.jitkiln("cache", *words, "--json", **options))

    def test_clear_removes_entries_and_nothing_else(self):
        self.assertEqual(self.cache("stats")["entries"], 0)
        self.compile("k.cu")
        notes = self.write("cache/notes.txt", "mine")
        entries = self.cache("stats")["entries"]
        self.assertGreater(entries, 0)
        cleared = self.cache("clear")
        self.assertEqual((cleared["entries"], cleared["removed_entries"]), (0, entries))
        self.assertEqual(notes.read_text(), "mine")
        self.assertEqual(self.compile_json("k.cu")["cache"], "miss")

    def test_trim_removes_only_what_is_beyond_the_limit(self):
        self.compile("k.cu", "--cache-dir", "other")
        kept = self.cache("trim", "--cache-dir", "other")
        self.assertGreater(kept["entries"], 0)
        self.assertEqual(kept["removed_entries"], 0)
        small = {"JITKILN_CACHE_MAX_BYTES": "1"}
        self.assertEqual(self.cache("trim", "--cache-dir", "other", env=small)["entries"], 0)


if __name__ == "__main__":
    cases.main()
