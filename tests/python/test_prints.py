"""What a kernel prints, and its asserts, as Python shows them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shoal

SHOW = """@group(0) @binding(0) var<storage, read_write> a: array<f32>;
@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {
    print(a[id.x]);
    assert(a[id.x] < 10);
}
"""


def shown(capsys):
    return [line.split(":", 1)[1] for line in capsys.readouterr().out.splitlines()]


def test_lines_are_shown_when_the_call_returns(capsys):
    shoal.run(SHOW, a=np.array([0.1, 2], np.float32))
    assert shown(capsys) == ["3: thread (0, 0, 0): 0.1", "3: thread (1, 0, 0): 2.0"]
    shoal.run("@compute @workgroup_size(1) fn main() { print(true); }", threads=1)
    assert shown(capsys) == ["1: thread (0, 0, 0): true"]


def test_lines_are_shown_before_a_failed_assert_is_raised(capsys):
    with pytest.raises(shoal.FaultError, match=r":4:5: an assert failed .* thread \(1, 0, 0\)"):
        shoal.run(SHOW, a=np.array([1, 20], np.float32))
    assert shown(capsys)[1] == "3: thread (1, 0, 0): 20.0"


def test_a_map_prints(capsys):
    shoal.map("print(x[i] + 1);", x=np.array([4], np.int32))
    assert shown(capsys) == ["1: thread (0, 0, 0): 5"]


def test_threads_lose_no_lines(capsys):
    kernel = shoal.Kernel(SHOW)

    def launch(value):
        buffer = shoal.Buffer(np.full(3, value, np.float32))
        for _ in range(20):
            kernel(a=buffer)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(launch, range(4)))
    shoal.finish()
    wanted = [f"3: thread ({i}, 0, 0): {value}.0" for i in range(3) for value in range(4)]
    assert sorted(shown(capsys)) == sorted(wanted * 20)


def test_a_script_that_never_waits_still_shows_its_lines():
    script = f"import shoal, numpy\nshoal.run({SHOW!r}, a=shoal.Buffer(numpy.ones(1, 'f4')))"
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=True
    )
    assert result.stdout.endswith(":3: thread (0, 0, 0): 1.0\n")
