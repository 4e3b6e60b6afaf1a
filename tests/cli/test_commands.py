"""Usage, devices, check, compile, and the options of a launch."""

import json
import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

SCALE = """#version 450
#include "offset.h"
layout(local_size_x = 4) in;
layout(binding = 1) buffer Result { float y[]; } result;
layout(push_constant) uniform Settings { vec2 scale; int shift; bool negate; } settings;
layout(constant_id = 3) const int STEP = 1;
void main() {
    uint i = gl_GlobalInvocationID.x;
    float v = float(int(i) * STEP + settings.shift) * settings.scale.y + OFFSET + BIAS;
    y_of(i) = settings.negate ? -v : v;
}
"""
COUNT = """__kernel void count(__global long *out, __local int *scratch, long start) {
    scratch[get_local_id(0)] = get_local_size(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = start + scratch[0];
}
__kernel void stray(__global int *out) { out[get_global_id(0) + (1L << 45)] = 1; }
"""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Usage"),
        ("walk", "no command 'walk'"),
        ("run", "needs a kernel's file"),
        ("run k.wgsl", "--threads"),
        ("run k.wgsl other.wgsl --threads 1", "too many"),
        ("run k.wgsl --threads 1 --groups 1", "only once"),
        ("run k.wgsl --threads -1", "whole numbers"),
        ("run k.wgsl --threads 1,000", "whole numbers"),
        ("run k.wgsl --threads 18446744073709551616", "whole numbers"),
        ("run k.wgsl --threads", "needs a value"),
        ("run k.wgsl --threads 1 --local 0", "from 1"),
        ("run k.wgsl --threads 1 --in a", "NAME=FILE"),
        ("run k.wgsl --threads 1 --in a=a.csv", ".npy, .png, .jpg or .bin"),
        ("run k.wgsl --threads 1 --set a=1.5f", "takes numbers"),
        ("run k.wgsl --threads 1 --sample repeat,mirror", "one of clamp"),
        ("run k.wgsl --threads 1 --quick", "no option --quick"),
        ("check k.wgsl --threads 1", "not an option of check"),
        ("check k.wgsl --lang hlsl", "wgsl, glsl"),
        ("compile k.wgsl", "-o"),
        ("compile k.wgsl -o x --emit hlsl", "spirv, opencl"),
    ],
)
def test_bad_usage_exits_with_2(shoal, line, message):
    assert message in shoal(line, 2)


def test_help_and_man_page_name_every_option(shoal, build):
    source = (Path(__file__).parents[2] / "cli/options.c").read_text()
    options = set(re.findall(r'X\(\w+, "([a-z-]+)"', source)) - {"define", "include"}
    manual = (build / "shoal.1").read_text().replace("\\-", "-")
    assert len(options) > 20
    for text in (shoal("--help"), manual):
        assert options <= set(re.findall(r"--([a-z-]+)", text))
    assert re.fullmatch(r"shoal \d+\.\d+\.\d+\n", shoal("--version"))


def test_devices(shoal):
    report = json.loads(shoal("devices --json"))
    (default,) = (device for device in report["devices"] if device["default"])
    assert f"{default['name']} (default)" in shoal("devices")
    backends = {device["backend"] for device in report["devices"]}
    assert backends | set(report["problems"]) == {
        "vulkan",
        "cuda",
        "opencl",
        "opengl",
        "host",
        "webgpu",
    }


def test_the_self_test_passes(shoal):
    report = shoal("devices --test --device host")
    assert report.count(" ok, ") == 9
    assert report.endswith("Devices: 1 passed, 0 failed\n")
    assert "no device to test" in shoal("devices --test --device nonesuch", 1)


@pytest.mark.parametrize(
    ("hidden", "line"),
    [
        ("dispatches ", "a large map  FAILED: element"),
        ("stability ", "a large map  FAILED: the process crashed"),
    ],
)
def test_the_self_test_outlives_a_bad_device(build, hidden, line):
    shim = build / "tests/vulkan"
    if not (shim / "libvulkan.so.1").exists():
        pytest.skip("this build has no Vulkan")
    # The other drivers are left out only to save time.
    drivers = {"OCL_ICD_VENDORS": "none", "__EGL_VENDOR_LIBRARY_FILENAMES": "none"}
    drivers["VIRTUAL_ENV"] = ""  # where wgpu-native is found, which would load the mock too
    result = subprocess.run(
        [build / "shoal", "devices", "--test"],
        env=os.environ | drivers | {"LD_LIBRARY_PATH": str(shim), "SHIM_HIDDEN": hidden},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 1
    before, after = result.stdout.split("host:0")
    assert line in before
    assert "FAILED" not in after
    assert after.endswith(" passed, 1 failed\n")


def test_check_gives_every_entry_point_and_layout(shoal, wgsl):
    second = "@compute @workgroup_size(2, 3) fn other() {}"
    wgsl("p[i].m = 1.0;", f"struct P {{ v: vec3f, m: f32, k: u32 }} {second}", p="array<P>")
    entries = {
        entry["name"]: entry for entry in json.loads(shoal("check k.wgsl --json"))["entries"]
    }
    assert entries["other"]["local_size"] == [2, 3, 1]
    (param,) = entries["main"]["params"]
    assert (param["name"], param["written"], param["layout"]["stride"]) == ("p", True, 32)
    assert [member["offset"] for member in param["layout"]["element"]["members"]] == [0, 12, 16]
    text = shoal("check k.wgsl --entry main")
    assert "stride 32" in text
    assert "other" not in text
    assert entries["main"]["optimization"].splitlines()[0] in text
    assert "other" in shoal("run k.wgsl --threads 1 --size p=1", 1)


def test_compile_error_has_a_place_and_a_caret(shoal, wgsl):
    wgsl("nothing = 1;")
    assert re.match(r"k\.wgsl:2:\d+: .*\n.*\n *\^", shoal("check k.wgsl", 1))
    assert "missing.wgsl" in shoal("check missing.wgsl", 1)


def test_fast_asks_for_approximations(shoal, wgsl):
    wgsl("a[i] = sin(a[i]);", a="array<f32>")
    assert "sin.approx" not in shoal("compile k.wgsl --emit cuda -o -")
    assert "sin.approx" in shoal("compile k.wgsl --fast --emit cuda -o -")
    assert "both strict and fast" in shoal("compile k.wgsl --fast --strict -o k.spv", 1)


def test_what_compile_writes_runs(shoal, wgsl):
    wgsl("a[i] = i * i;", a="array<u32>")
    shoal("compile k.wgsl -o k.spv")
    shoal("compile k.wgsl --emit saved -o k.saved")
    shoal("run k.wgsl --threads 1 --size a=1 --save k.warm")
    Path("k.txt").write_text(Path("k.wgsl").read_text())
    for kernel in ("k.spv", "k.saved", "k.warm", "k.txt --lang wgsl --strict --no-optimize"):
        assert shoal(f"run {kernel} --threads 4 --out 0.0=-") == "0\n1\n4\n9\n"
    marks = {"opencl": "kernel", "cuda": "__global__", "glsl": "#version", "wgsl": "@compute"}
    for form, mark in marks.items():
        assert mark in shoal(f"compile k.wgsl --emit {form} -o -")
    assert "own file" in shoal("compile k.wgsl -o k.wgsl", 2)


def test_values_macros_and_includes(shoal):
    Path("headers").mkdir()
    Path("headers/offset.h").write_text("#define OFFSET 0.5\n#define y_of(i) result.y[i]\n")
    Path("k.COMP").write_text(SCALE)
    line = "run k.COMP --threads 3 -I headers -D BIAS=0.25 --set STEP=010 --set settings.scale=0,2"
    members = "--set settings.shift=-1 --set settings.negate=1"
    for name in ("Result", "result", "y", "0.1"):
        assert shoal(f"{line} {members} --out {name}=-") == "1.25\n-18.75\n-38.75\n"
    assert "cannot hold" in shoal(f"{line} --set settings.shift=1.5 --out y=-", 1)
    assert "--out " in shoal(f"{line} {members}", 1)
    assert "--set or --in" in shoal(f"{line} --out settings=-", 1)
    assert "twice" in shoal(f"{line} --out y=a.npy --out Result=b.npy", 2)


def test_opencl(shoal):
    Path("k.cl").write_text(COUNT)
    start = 2**62 + 1
    line = f"run k.cl --entry count --groups 1 --local 2 --size scratch=2 --set start={start}"
    assert shoal(f"{line} --out out=-") == f"{start + 2}\n" * 2


@pytest.mark.usefixtures("posix")
def test_a_kernel_that_crashes_the_process_is_a_fault(shoal):
    Path("k.cl").write_text(COUNT)
    assert "crashed" in shoal("run k.cl --entry stray --device cpu --threads 1 --out out=o.npy", 1)
    assert os.listdir() == ["k.cl"]


def test_checked_time_and_device(shoal, wgsl):
    wgsl("a[i + 1] = 7;", a="array<u32>")
    line = "run k.wgsl --threads 2 --out a=-"
    assert "a[2]" in shoal(f"{line} --checked", 1)
    assert re.search(r"wrote a\[2\].*lenient", shoal(line, 1))
    timed = shoal(f"{line} --lenient --time --device vulkan")
    assert re.fullmatch(r"0\n7\ndevice: [\d.]+ ms on .*\(vulkan\)\nend to end: [\d.]+ ms\n", timed)
    assert "abacus" in shoal(f"{line} --device abacus", 1)


@pytest.mark.usefixtures("posix")
def test_outputs_appear_together_or_not_at_all(shoal, wgsl):
    wgsl("a[i] += 1; b[i] = 2;", a="array<u32>", b="array<u32>")
    np.save("a.npy", np.uint32([5]))
    os.chmod("a.npy", 0o640)
    os.symlink("a.npy", "link.npy")
    before = sorted(os.listdir())
    line = "run k.wgsl --threads 1 --in a=a.npy --out a=link.npy"

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 22, 1 << 22))

    assert "b.npy" in shoal(f"{line} --size b=2000000 --out b=b.npy", 1, preexec_fn=limit_files)
    assert "nowhere/b.npy" in shoal(f"{line} --out b=nowhere/b.npy", 1)
    assert "two outputs" in shoal(f"{line} --out b=a.npy", 2)
    assert (sorted(os.listdir()), np.load("a.npy")) == (before, [5])
    shoal(f"{line} --size b=1")
    assert (np.load("a.npy"), os.stat("a.npy").st_mode & 0o777) == ([6], 0o640)
    assert os.path.islink("link.npy")


@pytest.mark.skipif(not os.path.exists("/dev/pts/ptmx"), reason="/dev/pts is not mounted")
@pytest.mark.usefixtures("posix")
def test_progress_shows_on_a_terminal_and_is_erased(build, wgsl):
    wgsl("a[i] += 1;", a="array<u32>")
    os.mkfifo("slow.bin")
    terminal, its_end = pty.openpty()
    line = "run k.wgsl --threads 1 --in a=slow.bin --out a=a.bin"
    with subprocess.Popen([build / "shoal", *line.split()], stderr=its_end) as process:
        os.close(its_end)
        shown = b""
        while b"reading slow.bin" not in shown:
            shown += os.read(terminal, 1000)
        Path("slow.bin").write_bytes(b"\1\0\0\0")
    assert process.returncode == 0
    assert (shown + os.read(terminal, 100000)).endswith(b"\r\x1b[K")
    assert Path("a.bin").read_bytes() == b"\2\0\0\0"


@pytest.mark.usefixtures("posix")
def test_an_output_goes_through_a_link_to_a_new_file(shoal, wgsl):
    wgsl("a[i] = 7;", a="array<u32>")
    Path("folder").mkdir()
    os.symlink("new.npy", "folder/link.npy")
    os.symlink("loop.npy", "loop.npy")
    shoal("run k.wgsl --threads 1 --out a=folder/link.npy")
    assert Path("folder/link.npy").is_symlink()
    assert np.load("folder/new.npy") == [7]
    assert "loop.npy" in shoal("run k.wgsl --threads 1 --out a=loop.npy", 1)


def test_an_output_never_replaces_the_kernel(shoal, wgsl):
    wgsl("a[i] = 7;", a="array<u32>")
    shoal("compile k.wgsl -o k.bin")
    assert "kernel's own file" in shoal("run k.bin --threads 1 --out a=k.bin", 2)


def test_an_output_follows_a_workgroup_that_a_constant_sets(shoal):
    Path("k.wgsl").write_text("""override side: u32 = 1;
        @group(0) @binding(0) var<storage, read_write> a: array<u32>;
        @group(0) @binding(1) var t: texture_storage_1d<r32uint, write>;
        @compute @workgroup_size(side) fn main(@builtin(global_invocation_id) id: vec3u) {
            a[id.x] = id.x; textureStore(t, id.x, vec4u(id.x));
        }""")
    shoal("run k.wgsl --groups 2 --set side=3 --out a=a.npy --out t=t.npy")
    assert np.load("a.npy").tolist() == np.load("t.npy").tolist() == list(range(6))


@pytest.mark.usefixtures("posix")
def test_check_reads_a_pipe_once(shoal):
    source = "".join(f"@compute @workgroup_size(1) fn {name}() {{}}\n" for name in "ab")
    assert shoal("check /dev/stdin", input=source).count("entry point") == 2


def test_one_file_serves_the_views_of_a_binding(shoal):
    Path("views.comp").write_text(
        "#version 450\nlayout(local_size_x = 1) in;\n"
        "layout(constant_id = 0) const int N = 1;\n"
        "layout(binding = 0) buffer Words { uint words[N]; };\n"
        "layout(binding = 0) buffer Pairs { vec2 pairs[]; };\n"
        "void main() { pairs[1].y += float(words[N - 1] >> 29); }\n"
    )
    np.save("in.npy", np.float32([[0, 0], [2, 3]]))
    shoal("run views.comp --threads 1 --set N=3 --in 0.0=in.npy --out 0.0=out.npy")
    assert np.load("out.npy").tolist() == [[0, 0], [2, 5]]
    printed = shoal("run views.comp --threads 1 --set N=4 --size words=4 --out words=-")
    assert printed.split() == ["0"] * 4
