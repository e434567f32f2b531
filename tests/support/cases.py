"""What the Python tests share: a scratch folder, running programs, and the line of counts."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


class Case(unittest.TestCase):
    """Each test has its own folder to run in, and its own empty cache."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve()
        self.environment = {**os.environ, "JITKILN_CACHE_DIR": str(self.folder / "cache")}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def execute(self, *command, status=0, env=None, **options):
        """Runs a program, and fails the test unless it exits with `status` (None for any)."""
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "input": "", **options}
        run = subprocess.run(
            command,
            env={**self.environment, **(env or {})},
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
            **options,
        )
        if status is not None:
            self.assertEqual(run.returncode, status, f"{command}\n{run.stdout}{run.stderr}")
        return run


def main():
    """Runs the tests of the main module, and exits as the C++ test programs do."""
    result = unittest.main(exit=False).result
    tests = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    failed, skipped = len(tests), len(result.skipped)
    passed = max(result.testsRun - failed - skipped, 0)
    print(f"cases: {passed} passed, {failed} failed, {skipped} skipped")
    sys.exit(1 if failed else 0 if passed else 77)
