"""Follows each page of the manual as a reader would, in an empty folder, and checks what it shows.

- A block with file=NAME is saved under that name. Commands can also reach examples/.
- wgsl, glsl and opencl must compile, unless marked fails. CUDA C++ needs its GPU, so it is not run.
- c or cpp with a main() and no file name is a program. Other unnamed c blocks are joined inside one
  main(), and unnamed python blocks into one script.
- A `text output` block holds what the program or script before it prints.
- sh and console blocks run last, in order. In a console block, each line that starts with "$ " is a
  command, and the lines below it are all that it prints. The last command of a `console fails`
  block must fail, and any other must succeed.
- In an output, "..." stands for any text, and a line may be broken at any space.
- Other languages, and blocks marked norun, are left alone.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^( *)```(\w+)([^\n]*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LANGUAGES = ("wgsl", "glsl", "opencl", "c", "cpp", "python", "sh", "console")
HEADERS = "".join(
    f"#include <{name}.h>\n" for name in ("shoal", "stdio", "stdlib", "string", "math")
)


class Sample(NamedTuple):
    language: str
    name: str | None
    code: str
    fails: bool
    output: str = ""


def samples(page):
    found = []
    for indent, language, marks, text in FENCE.findall(page.read_text()):
        code = re.sub(f"(?m)^{indent}", "", text)
        saved = re.search(r"file=(\S+)", marks)
        if "output" in marks.split():
            found[-1] = found[-1]._replace(output=code)
        elif "norun" not in marks and (language in LANGUAGES or saved):
            found.append(Sample(language, saved and saved[1], code, "fails" in marks.split()))
    return found


def is_shown(shown, printed):
    pattern = ".*".join(re.escape(part) for part in " ".join(shown.split()).split("..."))
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


class Reader:
    """Runs commands with the build where an installed Shoal would be found."""

    def __init__(self, build):
        folders = {
            "PATH": [build, Path(sys.executable).parent],
            "PYTHONPATH": [build / "python"],
            "CPATH": [ROOT / "include"],
            "LIBRARY_PATH": [build],
            "LD_LIBRARY_PATH": [build],
        }
        self.environment = os.environ | {
            name: os.pathsep.join(str(folder) for folder in [*ours, os.getenv(name)] if folder)
            for name, ours in folders.items()
        }

    def run(self, *words, output=None, fails=False):
        result = subprocess.run(
            words,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=self.environment,
            timeout=300,
        )
        report = f"{' '.join(words)}\nprinted:\n{result.stdout}"
        assert (result.returncode != 0) == fails, report
        assert output is None or is_shown(output, result.stdout), f"{report}shown:\n{output}"

    def run_program(self, language, code, output):
        Path(f"sample.{language}").write_text(code)
        compiler = ["cc", "-std=c11"] if language == "c" else ["c++", "-std=c++17"]
        self.run(*compiler, "-Werror", f"sample.{language}", "-lshoal", "-lm", "-o", "sample")
        self.run("./sample", output=output or None)

    def run_session(self, session):
        commands = COMMAND.findall(session.code)
        assert commands, session.code
        for number, (command, output) in enumerate(commands, 1):
            fails = session.fails and number == len(commands)
            self.run("bash", "-ec", command, output=output, fails=fails)


def joined(parts):
    return "".join(part.code for part in parts), "".join(part.output for part in parts)


PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if samples(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_page(page, build):
    reader = Reader(build)
    blocks = samples(page)
    commands = "".join(block.code for block in blocks if block.language in ("sh", "console"))
    if "examples/" in commands:
        Path("examples").symlink_to(ROOT / "examples")
    for block in blocks:
        if block.name:
            Path(block.name).write_text(block.code)

    statements, script = [], []
    for block in blocks:
        language, name, code = block[:3]
        is_program = language in ("c", "cpp") and re.search(r"^int main\(", code, re.MULTILINE)
        if is_program and not (name and name in commands):
            reader.run_program(language, code, block.output)
        elif language in ("c", "python") and not name:
            (statements if language == "c" else script).append(block)
        elif language in ("wgsl", "glsl", "opencl") and not block.fails:
            Path("sample").write_text(code)
            # GLSL is of either stage, which its text tells.
            chosen = [] if language == "glsl" else ["--lang", language]
            reader.run("shoal", "check", name or "sample", *chosen)
    if statements:
        code, output = joined(statements)
        reader.run_program("c", f"{HEADERS}int main(void) {{\n{code}}}\n", output)
    if script:
        code, output = joined(script)
        reader.run(sys.executable, "-c", code, output=output or None)

    for block in blocks:
        if block.language == "sh":
            reader.run("bash", "-ec", block.code)
        elif block.language == "console":
            reader.run_session(block)


def test_a_wrong_output_is_noticed():
    assert is_shown("1 2\n3\n", "1 2 3\n")
    assert is_shown("took ... ms\n", "took 1.5 ms\n")
    assert not is_shown("1 2\n", "1 2 3\n")
    assert not is_shown("", "a warning\n")


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`[^`]*`", "", prose(page)))


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in links(page):
            target = page.parent / path if path else page
            if anchor and target.exists():
                headings = re.findall(r"(?m)^#+ (.*)", prose(target).lower())
                found = anchor in (re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)
            else:
                found = target.exists()
            if not found:
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    listed = {ROOT / path for path, _ in links(ROOT / "README.md")}
    assert {page for page in PAGES if page.parent != ROOT} <= listed


def test_the_files_that_pages_name_exist():
    named = re.compile(r"`((?:tests|src|scripts|bench|examples|cli|include)/[\w./-]+)`")
    paths = {path for page in PAGES for path in named.findall(prose(page))}
    assert paths
    assert not [path for path in paths if not (ROOT / path).exists()]
