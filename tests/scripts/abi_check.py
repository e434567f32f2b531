"""scripts/abi must accept additions to a small library, and refuse every other change."""

import shutil
import unittest

import cases

HEADER = "include/jitkiln/jitkiln.h"
FILES = {
    HEADER: """
#include <stdint.h>
typedef struct jitkiln_a jitkiln_a;
typedef struct jitkiln_b jitkiln_b;
enum { JITKILN_ONE = 1, JITKILN_TWO = 2 };
#define JITKILN_TYPE(kind, size) ((size) << 8 | (kind))
typedef struct jitkiln_info { uint64_t size; int32_t x; int32_t y; int32_t z; } jitkiln_info;
""",
    "capi/api.cpp": """
#include <jitkiln/jitkiln.h>
struct jitkiln_a { int secret; };
struct jitkiln_b { int other; };
extern "C" int32_t jitkiln_get(jitkiln_a*, jitkiln_info*, int32_t) { return 0; }
extern "C" void jitkiln_drop(jitkiln_b*) {}
""",
    "capi/jitkiln.map": "JITKILN_1 { global: jitkiln_*; local: *; };",
}
GROWTH = ("int32_t z;", "int32_t z; uint64_t more;")

# What the message must mention, and the edits.
BREAKS = {
    "a function is removed": ("jitkiln_drop", ("jitkiln_drop", "hidden")),
    "a parameter is wider": ("jitkiln_get", ("int32_t) {", "int64_t) {")),
    "a parameter is added": ("jitkiln_get", ("int32_t) {", "int32_t, int32_t) {")),
    "a handle has another type": ("jitkiln_drop", ("(jitkiln_b*)", "(jitkiln_a*)")),
    "the symbol version changes": ("JITKILN_1", ("JITKILN_1 ", "JITKILN_2 ")),
    "fields swap": ("jitkiln_info", ("int32_t x; int32_t y;", "int32_t y; int32_t x;")),
    "a field is renamed": ("jitkiln_info", ("int32_t y;", "int32_t why;")),
    "the last field is removed": ("jitkiln_info", ("int32_t z;", "")),
    "a field is inserted": ("jitkiln_info", ("int32_t x;", "uint64_t more; int32_t x;")),
    "a field fills old padding": ("jitkiln_info", ("int32_t z;", "int32_t z; int32_t more;")),
    "a field changes as its struct grows": ("jitkiln_info", GROWTH, ("int32_t x", "float x")),
    "a constant changes": ("JITKILN_TWO 2", ("TWO = 2", "TWO = 3")),
    "a constant is removed": ("JITKILN_TWO 2", (", JITKILN_TWO = 2", "")),
    "a macro changes": ("JITKILN_TYPE", ("<< 8", "<< 4")),
}


@unittest.skipUnless(shutil.which("abidiff"), "no abidiff")
class Abi(cases.Case):
    def setUp(self):
        super().setUp()
        self.abi("write")

    def abi(self, verb, *edits, status=0):
        for name, text in FILES.items():
            for old, new in edits:
                text = text.replace(old, new)
            self.write(name, text)
        return self.execute(cases.SOURCE / "scripts/abi", verb, self.folder, status=status)

    def test_additions_and_private_changes_pass(self):
        self.abi(
            "check",
            GROWTH,
            ("JITKILN_TWO = 2", "JITKILN_TWO = 2, JITKILN_THREE = 3"),
            ("(jitkiln_b*) {}", '(jitkiln_b*) {}\nextern "C" void jitkiln_new(float) {}'),
            ("int secret;", "double secret[9];"),
        )

    def test_every_other_change_fails(self):
        for change, (mention, *edits) in BREAKS.items():
            with self.subTest(change):
                self.assertIn(mention, self.abi("check", *edits, status=1).stderr)

    def test_baseline_holds_no_path(self):
        self.assertNotRegex((self.folder / "capi/baseline/jitkiln.abi").read_text(), "='/")


if __name__ == "__main__":
    cases.main()
