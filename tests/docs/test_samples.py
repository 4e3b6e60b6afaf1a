"""Builds and runs the fenced blocks of README.md and docs/*.md, each page in a folder of its own.

- A block with file=NAME is saved under that name.
- wgsl, glsl and opencl must compile. CUDA C++ cannot be checked without its GPU.
- c or cpp with a main() is a program. A page's other c blocks are joined inside one main().
- A page's python blocks are joined into one script. Its sh blocks run afterwards, under bash -e.
- Other languages, and blocks marked norun, are left alone.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^( *)```(\w+)([^\n]*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
LANGUAGES = ("wgsl", "glsl", "opencl", "c", "cpp", "python", "sh")
HEADERS = "".join(
    f"#include <{name}.h>\n" for name in ("shoal", "stdio", "stdlib", "string", "math")
)


def samples(page):
    """(language, saved name, code) for each block that counts."""
    for indent, language, marks, code in FENCE.findall(page.read_text()):
        saved = re.search(r"file=(\S+)", marks)
        if "norun" not in marks and (language in LANGUAGES or saved):
            yield language, saved and saved[1], re.sub(f"(?m)^{indent}", "", code)


PAGES = [
    page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]) if any(samples(page))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, build):
    path = os.pathsep.join([str(build), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(build / "python")}

    def run(*words, code):
        result = subprocess.run(words, capture_output=True, text=True, env=environment, timeout=300)
        assert result.returncode == 0, f"{code}\n{result.stdout}{result.stderr}"

    def run_program(language, code):
        Path(f"sample.{language}").write_text(code)
        compiler = ["cc", "-std=c11"] if language == "c" else ["c++", "-std=c++17"]
        flags = [f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lshoal", "-lm"]
        run(*compiler, "-Werror", f"sample.{language}", *flags, "-o", "sample", code=code)
        run("./sample", code=code)

    blocks = list(samples(page))
    for _, name, code in blocks:
        if name:
            Path(name).write_text(code)

    statements = ""
    for language, name, code in blocks:
        if language in ("c", "cpp") and re.search(r"^int main\(", code, re.MULTILINE):
            run_program(language, code)
        elif language == "c" and not name:
            statements += code
        elif language in ("wgsl", "glsl", "opencl"):
            Path("sample").write_text(code)
            # GLSL is of either stage, which its text tells.
            chosen = [] if language == "glsl" else ["--lang", language]
            run("shoal", "check", name or "sample", *chosen, code=code)
    if statements:
        run_program("c", f"{HEADERS}int main(void) {{\n{statements}}}\n")
    for language, command in (("python", [sys.executable, "-c"]), ("sh", ["bash", "-ec"])):
        if script := "".join(code for kind, _, code in blocks if kind == language):
            run(*command, script, code=script)
