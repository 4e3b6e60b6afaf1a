"""Seeing the compiler's work: compile --emit, and SHOAL_DEBUG on a real launch."""

import os
import re
from pathlib import Path

import pytest

RUN = "run k.wgsl --threads 4 --size a=4 --out a=-"
SQUARES = "0\n1\n4\n9\n"


@pytest.fixture
def debugged(shoal, wgsl):
    """Runs the command on a small kernel, with those settings and a cache of its own."""
    wgsl("a[i] = i * i;", a="array<u32>")

    def call(settings, line=RUN, status=0):
        environment = {**os.environ, "SHOAL_DEBUG": settings, "SHOAL_CACHE": "cache"}
        return shoal(line, status, env=environment)

    return call


def test_optimized_code_is_shown_only_when_asked_for(shoal, wgsl):
    wgsl("a[i] *= 3.0;", a="array<f32>")
    plain = shoal("compile k.wgsl --emit ir -o -")
    assert "workgroup 8 1 1" in plain
    assert plain.count("FMul") == 1
    optimized = shoal("compile k.wgsl --emit ir --optimized -o -")
    assert "workgroup 256 1 1" in optimized
    for form, size in (("opencl", "size(256"), ("cuda", "bounds__(256"), ("glsl", "size_x = 256")):
        assert size not in shoal(f"compile k.wgsl --emit {form} -o -")
        assert size in shoal(f"compile k.wgsl --emit {form} --optimized -o -")
    shoal("compile k.wgsl -o plain.spv")
    shoal("compile k.wgsl --optimized -o optimized.spv")
    assert b"base_group" not in Path("plain.spv").read_bytes()
    assert b"base_group" in Path("optimized.spv").read_bytes()
    assert "contradict" in shoal("compile k.wgsl --optimized --no-optimize -o x", 2)
    assert "saved" in shoal("compile k.wgsl --optimized --emit saved -o x", 2)


def test_nothing_is_printed_unless_asked_for(debugged):
    assert debugged("") == SQUARES
    assert debugged("verify") == SQUARES


def test_print_shows_each_pass_or_one(debugged):
    stages = re.findall(r"^==== main: (\w+)", debugged("print"), re.MULTILINE)
    assert (stages[0], stages[-1]) == ("input", "remove_unused_globals")
    assert "widen" in stages
    text = debugged("print=replace_builtins")
    assert text.count("==== ") == 1
    assert "ThreadId global x of 8" in text


@pytest.mark.parametrize(
    ("device", "mark"),
    [
        ("host", "compute entry"),
        ("vulkan", "compute entry"),
        ("opencl", "kernel"),
        ("opengl", "#version"),
    ],
)
def test_code_is_what_the_driver_is_given(debugged, device, mark):
    if f"{device}:0" not in debugged("", "devices"):
        pytest.skip(f"there is no {device} device")
    line = f"{RUN} --device {device}"
    text = debugged("code", line)
    assert f"main of k.wgsl, as given to {device}" in text
    assert mark in text
    assert debugged("code", line) == text  # from the cache, this time
    path = Path(re.search(r"is in (.*)", debugged("save=.", line))[1])
    if mark == "compute entry":
        assert path.read_bytes()[:4] == b"\x03\x02\x23\x07"
    else:
        assert path.read_text() in text


def test_a_skipped_pass_leaves_no_trace_in_the_caches(debugged):
    short = "run k.wgsl --threads 4 --size a=3 --out a=- --checked"
    assert debugged("skip=check_bounds", RUN + " --checked --save k.saved") == SQUARES
    assert "wrote a[3]" in debugged("", short, 1)
    assert "wrote a[3]" in debugged("", short.replace("k.wgsl", "k.saved"), 1)


def test_a_setting_that_means_nothing_is_refused(debugged):
    assert "skip=fold_rows" in debugged("skip=inline_calls", status=1)
    assert "SHOAL_DEBUG has 'pritn'" in debugged("pritn", status=1)


def test_glsl_makes_a_subgroup_call_outside_the_choice_that_uses_it(shoal, wgsl):
    wgsl("let x = a[i % 8]; a[0] = select(x, subgroupAdd(x), x > 3);", a="array<u32>")
    lines = shoal("compile k.wgsl --emit glsl -o -").splitlines()
    (call,) = (line for line in lines if "subgroupAdd(" in line)
    assert "?" not in call
