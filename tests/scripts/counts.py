"""The counts that CI ends with must never hide a failure."""

import json

import cases

SOME = "noise\ncases: 5 passed, 0 failed, 2 skipped\n"


class Counts(cases.Case):
    def count(self, kind, text, status):
        script = cases.SOURCE / "scripts/count-tests"
        return self.execute(script, kind, self.write("log", text), str(status)).stdout.strip()

    def meson(self, status, *tests):
        lines = [json.dumps({"result": result, "stdout": output}) for result, output in tests]
        return self.count("meson", "\n".join(lines) + "\n", status)

    def test_cases_are_summed_and_a_silent_test_is_one(self):
        self.assertEqual(
            self.meson(0, ("OK", SOME), ("OK", SOME), ("OK", ""), ("SKIP", "")), "11 0 5"
        )

    def test_a_crash_or_timeout_fails_whatever_was_printed(self):
        self.assertEqual(self.meson(2, ("FAIL", SOME), ("TIMEOUT", "")), "5 2 2")
        self.assertEqual(self.count("program", SOME, 139), "5 1 2")

    def test_failed_cases_are_not_counted_twice(self):
        self.assertEqual(self.meson(1, ("FAIL", "cases: 1 passed, 3 failed, 0 skipped")), "1 3 0")

    def test_meson_fails_if_it_ran_nothing_or_ended_badly(self):
        self.assertEqual(self.meson(0), "0 1 0")
        self.assertEqual(self.meson(1, ("OK", SOME)), "5 1 2")


if __name__ == "__main__":
    cases.main()
