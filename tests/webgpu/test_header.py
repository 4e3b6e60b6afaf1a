"""Shoal's own declarations of WebGPU must mean what the real headers' do."""

import importlib.util
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NATIVE = ROOT / "src/backend/webgpu/native"

# A function pointer of another type is an error, so this checks each signature.
SIGNATURES = """
#include "backend/webgpu/native/api.h"
#define ADDRESS(result, name, ...) wgpu##name,
const WgpuFunctions all = {WGPU_FUNCTIONS(ADDRESS)};
"""


@pytest.fixture
def real():
    package = importlib.util.find_spec("wgpu")
    if not package:
        pytest.skip("pip's package wgpu, which has the headers, is not installed")
    return ["-DSHOAL_REAL_WGPU_HEADER", f"-I{Path(package.origin).parent / 'resources'}"]


def assembly(source, *flags):
    command = [os.environ.get("CC", "cc"), "-S", "-O1", "-Werror", "-o-", "-xc", "-", *flags]
    command += [f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}"]
    text = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True)
    return re.sub(r"(\.L\D*|\w\.)\d+", r"\1", text.stdout).splitlines()


@pytest.mark.parametrize("path", sorted(NATIVE.glob("*.c")), ids=lambda path: path.name)
def test_the_code_is_the_same(path, real):
    assert assembly(path.read_text()) == assembly(path.read_text(), *real)


def test_the_signatures_are_the_same(real):
    assert any("wgpuQueueSubmit" in line for line in assembly(SIGNATURES, *real))
