#!/usr/bin/env python3
"""Checks that each folder of src/ uses only itself and the folders below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
# From the bottom up. docs/architecture.md says what each one does.
LAYERS = (
    "base",
    "os",
    "spirv",
    "emit",
    "lang",
    "backend",
    "core/device",
    "core/memory",
    "core/kernel",
    "core/launch",
    "core/sequence",
    "core/operations",
    "core/api",
)
INCLUDE = re.compile(r'^#include "(\w+/[^"]+)"', re.MULTILINE)
DEFINITION = re.compile(r"^\w[\w *]*\b(shoal_\w+)\(", re.MULTILINE)
CALL = re.compile(r"\b(shoal_\w+)\(")
COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"')


def layer_of(path: str) -> int:
    for height, folder in enumerate(LAYERS):
        if path.startswith(folder + "/"):
            return height
    sys.exit(f"src/{path} is in no layer; add its folder to {Path(__file__).name}")


def upward_uses(sources: dict[str, str]) -> Iterator[str]:
    # Every file sees the public functions through shoal.h, so includes alone would miss them.
    homes = {name: path for path, text in sources.items() for name in DEFINITION.findall(text)}
    for path, text in sources.items():
        calls = CALL.findall(COMMENT_OR_STRING.sub("", text))
        used = INCLUDE.findall(text) + [homes[name] for name in calls if name in homes]
        for other in sorted(set(used)):
            if layer_of(other) > layer_of(path):
                yield f"src/{path} uses src/{other}, which is in a layer above it"


def main() -> int:
    sources = {
        path.relative_to(SOURCE).as_posix(): path.read_text()
        for path in sorted(SOURCE.rglob("*"))
        if path.suffix in (".c", ".h", ".cpp")
    }
    problems = list(upward_uses(sources))
    for problem in problems:
        print(problem, file=sys.stderr)
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
