"""The script that reports how many of a folder's kernels Shoal takes."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "check-kernels.py"
TILE = """
override side = 1u;
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(64) fn main() { out[0] = side; }
"""


def check(folder: Path, **environment: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, SCRIPT, folder, "--device", "host", "--jobs", "1"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_kernels_are_counted_and_refusals_explained(tmp_path: Path) -> None:
    (tmp_path / "taken.wgsl").write_text(TILE)
    (tmp_path / "wrong.wgsl").write_text(TILE.replace("= side;", "= missing;"))
    (tmp_path / "vendor.comp").write_text("#version 450\n#extension GL_XY_thing : require\n")
    report = check(tmp_path)
    assert report.returncode == 0, report.stderr
    assert "1 of 2 kernels taken (50.0%)\nbuilt: 1 on host" in report.stdout
    assert "1 refused, such as wrong.wgsl" in report.stdout
    assert "1 not counted, such as vendor.comp" in report.stdout


def test_code_that_does_not_build_is_a_failure(tmp_path: Path) -> None:
    (tmp_path / "taken.wgsl").write_text(TILE)
    compiler = tmp_path / "cc"
    compiler.write_text('#!/bin/sh\ncase "$*" in *-shared*) exit 1;; esac\nexec cc "$@"\n')
    compiler.chmod(0o755)
    report = check(tmp_path, SHOAL_CC=str(compiler), SHOAL_CACHE="")
    assert report.returncode == 1
    assert "1 FAILED, such as taken.wgsl: host" in report.stdout
