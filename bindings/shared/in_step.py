"""The Rust and Julia bindings keep in step with jitkiln.h, and all languages share one cache."""

import json
import os
import re
from pathlib import Path

import cases
import declare
import header
from cases import SOURCE

ABI = header.read()
PREFIX = Path(os.environ["PREFIX"])
LANGUAGES = os.environ["LANGUAGES"].split()
JULIA = ("julia", "--startup-file=no", "--optimize=0", "--compile=min")
PYTHON = SOURCE / ".deps/python"

# The functions that a safe layer has no use for.
BOTH_LEAVE = {
    "jitkiln_error_retain",  # an error is copied
    "jitkiln_error_get_status",  # the call has returned it
}
RUST_LEAVES = BOTH_LEAVE | {
    "jitkiln_kernel_pack_argument",  # a launch takes described values itself
    "jitkiln_family_write_constant",  # its twin for described values checks the type
}
JULIA_LEAVES = BOTH_LEAVE | {
    "jitkiln_program_set_spec_text",  # values are described, and not spelled
    "jitkiln_family_write_constant_value",  # a symbol packs it, so that its size can be checked
    # The collector shares one reference.
    *(function.name for function in ABI.functions if function.name.endswith("_retain")),
    "jitkiln_status_get_name",  # these two names are symbols, made from the constants
    "jitkiln_attribute_get_name",
    "jitkiln_program_build",  # these two would block the thread while they build
    "jitkiln_family_launch",
    "jitkiln_batch_add_from_family",  # and so would this
}


def text_of(folder: str, pattern: str) -> str:
    paths = [path for path in (SOURCE / folder).glob(pattern) if path.stem != "declarations"]
    return "\n".join(path.read_text() for path in paths)


def unused(names: list[str], text: str) -> set[str]:
    return set(names) - set(re.findall(r"\w+", text))


def measures(size: str, offset: str, field_size: str, constant: str) -> list[str]:
    """An expression for each size, offset and constant of the header, from these templates."""
    found = [constant.format(each.name) for each in ABI.constants]
    for name, fields in ABI.structs.items():
        found.append(size.format(name))
        for number, field in enumerate(fields, 1):
            found += [each.format(name, field.name, number) for each in (offset, field_size)]
    return found


class Case(cases.Case):
    def need(self, language: str) -> None:
        if language not in LANGUAGES:
            self.skipTest(f"there is no {language}")


class Declarations(Case):
    def test_the_header_is_read_whole(self):
        library = Path(os.environ["JITKILN_LIB_DIR"]) / "libjitkiln.so"
        exports = re.findall(r" T (jitkiln_\w+)", self.execute("nm", "-D", library).stdout)
        self.assertCountEqual([function.name for function in ABI.functions], exports)
        constants = re.findall(r"\b(JITKILN_\w+) (?:=\s+-?)?\d", header.PATH.read_text())
        self.assertCountEqual([constant.name for constant in ABI.constants], constants)
        for unknown in ("int jitkiln_count;", "void jitkiln_print(const char* format, ...);"):
            self.assertRaisesRegex(ValueError, "unknown form", header.parse, unknown)

    def test_they_are_those_of_the_header(self):
        for path, text in declare.files(ABI).items():
            stale = (SOURCE / path).read_text() != text
            self.assertFalse(stale, f"{path} is stale: run bindings/shared/declare.py")

    def test_c_agrees_with_the_signatures_that_were_read(self):
        def spell(of: header.Type) -> str:
            return of.base + "".join(" const*" if const else "*" for const in of.pointers)

        # Declaring a name again with another type is an error.
        lines = ["#include <jitkiln/jitkiln.h>"]
        for function in ABI.functions + ABI.callbacks:
            form = "typedef {} (*{})({});" if function in ABI.callbacks else "{} {}({});"
            parameters = ", ".join(spell(each.type) for each in function.parameters) or "void"
            lines.append(form.format(spell(function.result), function.name, parameters))
        self.compile_c("-fsyntax-only", self.write("again.c", "\n".join(lines) + "\n"))

    def compile_c(self, *arguments) -> None:
        self.execute("cc", "-std=c11", "-Werror", "-I", PREFIX / "include", *arguments)

    def assert_layout_is_that_of_c(self, output: str) -> None:
        each = measures("sizeof({})", "offsetof({}, {})", "sizeof((({}*)0)->{})", "{}")
        body = "".join(f'printf("%lld\\n", (long long){one});\n' for one in each)
        text = f"#include <jitkiln/jitkiln.h>\n#include <stdio.h>\nint main(void) {{\n{body}}}\n"
        self.compile_c(self.write("layout.c", text), "-o", "layout")
        found, expected = output.split(), self.execute("./layout").stdout.split()
        self.assertEqual(
            dict(zip(each, found, strict=True)), dict(zip(each, expected, strict=True))
        )

    def test_rust_has_the_layouts_and_constants_of_c(self):
        self.need("rust")
        each = measures(
            "size_of::<{}>()",
            "{{ let s = {}::default(); at(&s.r#{}) - at(&s) }}",
            "size_of_val(&{}::default().r#{})",
            "{}",
        )
        text = f"""
            use std::mem::{{size_of, size_of_val}};
            use sys::*;
            fn at<T>(value: &T) -> usize {{ value as *const T as usize }}
            fn main() {{ for n in [{", ".join(f"({one}) as i64" for one in each)}] {{
                println!("{{n}}");
            }} }}"""
        crate = SOURCE / "bindings/rust/jitkiln-sys/src/lib.rs"
        self.execute("rustc", "--edition=2021", "--crate-type=rlib", "--crate-name=sys", crate)
        self.execute(
            "rustc", "--edition=2021", "--extern=sys=libsys.rlib", self.write("r.rs", text)
        )
        self.assert_layout_is_that_of_c(self.execute("./r").stdout)

    def test_julia_has_the_layouts_and_constants_of_c(self):
        self.need("julia")
        each = measures(
            "sizeof(C.{})", "fieldoffset(C.{0}, {2})", "sizeof(fieldtype(C.{0}, {2}))", "C.{}"
        )
        script = self.write("j.jl", f"using Jitkiln: C\nforeach(println, Int[{', '.join(each)}])")
        self.assert_layout_is_that_of_c(self.execute(*JULIA, script).stdout)


class SafeLayers(cases.Case):
    """Each function, constant and field of the header is used by the code that users call."""

    def assert_covers(self, text: str, leaves: set[str], constants: list[str]) -> None:
        self.assertEqual(unused([function.name for function in ABI.functions], text), leaves)
        self.assertEqual(unused(constants, text), set())
        # These are filled in and not read, by position in Julia.
        filled = ("_config", "_value", "_field", "_parameter", "_array_info")
        read = [fields for name, fields in ABI.structs.items() if not name.endswith(filled)]
        fields = {field.name for fields in read for field in fields[1:]}
        self.assertEqual(fields - set(re.findall(r"\.(\w+)", text)), {"reserved"})

    def test_rust_covers_the_header(self):
        text = text_of("bindings/rust/jitkiln/src", "*.rs")
        # Every number of Rust has a type, and goes as typed data.
        left = ["JITKILN_VALUE_INTEGER", "JITKILN_VALUE_REAL"]
        left.append("JITKILN_TUNING_HAS_REFERENCE")  # which its expected arrays imply
        self.assert_covers(text, RUST_LEAVES, self.constants(tuple(left)))
        launch = [field.name for field in ABI.structs["jitkiln_launch_config"][1:]]
        self.assertEqual(set(launch) - set(re.findall(r"config\.(\w+)", text)), set())

    def test_julia_covers_the_header(self):
        text = text_of("bindings/julia/src", "*.jl")
        by_prefix = re.findall(r'Constants\("[\w ]+", "(\w+)"', text)
        self.assert_covers(text, JULIA_LEAVES, self.constants(tuple(by_prefix)))

    @staticmethod
    def constants(except_prefixes: tuple[str, ...]) -> list[str]:
        # Types are worked out from a kind and a size.
        left_out = ("JITKILN_VERSION_", "JITKILN_TYPE_", *except_prefixes)
        # Both languages know every offset, and have no read-only arrays.
        left_out += ("JITKILN_RECORD_", "JITKILN_VALUE_READ_ONLY")
        # Two dimensions go as three, and the library checks the size of a fill's value.
        left_out += ("JITKILN_LAUNCH_OVER_2D", "JITKILN_MAX_FILL_VALUE_BYTES")
        return [each.name for each in ABI.constants if not each.name.startswith(left_out)]


class OneCache(Case):
    """Each of these builds a file for sm_90, and gives "hit" or "miss"."""

    def with_command(self, path: Path) -> str:
        run = self.execute(PREFIX / "bin/jitkiln", "compile", path, "--arch", "sm_90", "--json")
        return json.loads(run.stdout)["cache"]

    def with_rust(self, path: Path) -> str:
        example = Path(os.environ["CARGO_TARGET_DIR"]) / "debug/examples/compile"
        return self.execute(example, path, "sm_90").stdout.split()[1].lower()

    def with_julia(self, path: Path) -> str:
        text = 'print(build(add_source_file!(Program(; targets = "sm_90"), ARGS[1])).cache)'
        return self.execute(*JULIA, "-e", f"using Jitkiln; {text}", path).stdout

    def with_python(self, path: Path) -> str:
        text = "print(jitkiln.Program(targets=['sm_90']).add_file(sys.argv[1]).build().cache)"
        command = (PYTHON / "bin/python", "-c", f"import jitkiln, sys; {text}", path)
        return self.execute(*command, env={"PYTHONPATH": str(PYTHON / "site")}).stdout.strip()

    def assert_shares_with_the_command(self, build) -> None:
        """Both ways. All share with the command, so each shares with every other."""
        self.write("factor.h", "constexpr int factor = 3;\n")
        for name, order in enumerate([(build, self.with_command), (self.with_command, build)]):
            text = f'#include "factor.h"\n__global__ void k{name}(int* p) {{ *p *= factor; }}\n'
            path = self.write(f"{name}.cu", text)
            self.assertEqual([each(path) for each in order], ["miss", "hit"])

    def test_rust(self):
        self.need("rust")
        self.assert_shares_with_the_command(self.with_rust)

    def test_julia(self):
        self.need("julia")
        self.assert_shares_with_the_command(self.with_julia)

    def test_python(self):
        if not (PYTHON / "site/jitkiln").is_dir():
            self.skipTest("bindings/python/test has not built the extension")
        self.assert_shares_with_the_command(self.with_python)


if __name__ == "__main__":
    cases.main()
