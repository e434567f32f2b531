"""Prints the licence notices of the code that is compiled into the package.

Each comes from the copy that the build uses. The arguments are nanobind's folder and, if the
library is part of the package, notices.cpp as preprocessed with its comments.
"""

import importlib.metadata
import re
import sys
import textwrap
from pathlib import Path

MIT = "Permission is hereby granted"
BSD = "Redistribution and use in source and binary forms"


def notice_in(path: Path, name: str, terms: str) -> str:
    """The comment that has both a name and the terms of a licence."""
    for comment in re.findall(r"^/\*(.*?)\*/", path.read_text("utf-8"), flags=re.S | re.M):
        if name in comment and terms in comment:
            return textwrap.dedent(re.sub(r"^ ?\*", "", comment, flags=re.M))
    sys.exit(f"{path} has no licence notice that names {name}")


def nanobind_notice() -> str:
    for file in importlib.metadata.files("nanobind") or ():
        if file.name == "LICENSE" and file.parts[0].endswith(".dist-info"):
            return file.read_text("utf-8")
    sys.exit("the package nanobind has no LICENSE")


def main(nanobind: Path, library_headers: Path | None = None) -> None:
    robin_map = nanobind / "ext/robin_map/include/tsl/robin_map.h"
    notices = {
        "nanobind": nanobind_notice(),
        "robin-map": notice_in(robin_map, "Goetghebuer-Planchon", MIT),
    }
    if library_headers is not None:
        notices["fmt"] = notice_in(library_headers, "Zverovich", MIT)
        notices["xxHash"] = notice_in(library_headers, "xxHash", BSD)
    text = "\n".join(f"==== {name}\n\n{notice.strip()}\n" for name, notice in notices.items())
    sys.stdout.buffer.write(text.encode())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
