"""The check of the layers must be able to fail."""

import cases


class Layers(cases.Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("meson.build", "foreach folder : ['base', 'pool',\n  'cache', 'build']\n")
        for folder in ("base", "pool", "cache", "build", "worker", "cli"):
            self.write(f"src/{folder}/{folder}.hpp", "#include <jitkiln/jitkiln.h>\n")

    def check(self, status: int) -> str:
        script = cases.SOURCE / "scripts/check-layers"
        return self.execute(script, self.folder, status=status).stderr

    def test_a_folder_may_include_itself_and_those_above(self) -> None:
        self.write("src/build/a.cpp", '#include "cache/cache.hpp"\n#include "build/build.hpp"\n')
        self.write("src/worker/main.cpp", '#include "pool/pool.hpp"\n')
        self.write("src/cli/main.cpp", '#include "cli.hpp"\n')
        self.assertEqual(self.check(0), "")

    def test_each_other_include_is_named(self) -> None:
        for folder, include, other in (
            ("base", '"pool/pool.hpp"', "pool"),
            ("pool", "<build/build.hpp>", "build"),
            ("pool", '"../cache/cache.hpp"', "cache"),
            ("cache", '"pool/pool.hpp"', "pool"),
            ("build", '"worker/worker.hpp"', "worker"),
            ("cli", '"base/base.hpp"', "base"),
        ):
            file = self.write(f"src/{folder}/a.cpp", f"\n# include {include}\n")
            message = f"src/{folder}/a.cpp:2: src/{folder} may not include src/{other}\n"
            self.assertEqual(self.check(1), message)
            file.unlink()

    def test_a_folder_must_have_its_place_in_the_order(self) -> None:
        self.write("src/tune/a.cpp", "")
        self.assertIn("src/tune is not in the list", self.check(1))


if __name__ == "__main__":
    cases.main()
