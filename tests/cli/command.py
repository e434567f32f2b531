"""Runs the jitkiln command for the tests."""

import json
import os

import cases

JITKILN = os.environ["JITKILN"]

SAXPY = """
__constant__ float table[4];
__global__ void saxpy(float a, const float* x, float* y) {
    y[threadIdx.x] += a * x[threadIdx.x] + table[threadIdx.x % 4];
}
"""


class Command(cases.Case):
    def setUp(self):
        super().setUp()
        self.write("k.cu", SAXPY)

    def jitkiln(self, *words, **options):
        return self.execute(JITKILN, *words, **options)

    def compile(self, *words, **options):
        return self.jitkiln("compile", "--arch", "sm_90", *words, **options)

    def parse(self, run):
        """Encoding fails unless the output was valid UTF-8."""
        return json.loads(run.stdout.encode())

    def compile_json(self, *words, **options):
        return self.parse(self.compile("--json", *words, **options))

    def names(self, report, table="kernels"):
        return sorted(item["name"] for item in report[table])
