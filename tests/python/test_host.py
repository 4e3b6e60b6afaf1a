"""What only the built-in CPU device can do."""

import signal
import threading

import numpy as np
import pytest
import shoal


def kernel(body, element="u32"):
    return shoal.Kernel(f"""
        @group(0) @binding(0) var<storage, read_write> x: array<{element}>;
        @compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {{
            let i = id.x; {body}
        }}""")


ENDLESS = "while x[0] == 0 { x[1] += 2; }"


def test_races_are_faults():
    x = np.zeros(16, "u4")
    kernel("x[i] = i;")(x=x, races=True)
    assert x.tolist() == list(range(16))
    with pytest.raises(shoal.FaultError, match=r"data race on x\[0\]"):
        kernel("x[0] += i;")(x=x, threads=16, races=True)


def test_a_new_nan_is_a_warning():
    x = np.array([1, -1, np.nan], "f4")
    with pytest.warns(RuntimeWarning, match=r":4:\d+: .* made a NaN .* to x\[1\]"):
        kernel("x[i] = log(x[i]);", "f32")(x=x, races=True)


def test_an_endless_kernel_is_cancelled_after_a_time_limit():
    x = shoal.Buffer(np.zeros(2, "u4"), device="host")
    kernel(ENDLESS)(x=x, threads=1, device="host")
    with pytest.raises(shoal.StillRunningError):
        shoal.finish("host", timeout=0.01)
    shoal.cancel("host")
    with pytest.raises(shoal.FaultError, match="cancelled"):
        shoal.finish("host")
    with pytest.raises(shoal.FaultError, match="cancelled"):
        x.read()


def test_ctrl_c_ends_an_endless_kernel():
    endless, x = kernel(ENDLESS), np.ones(2, "u4")
    endless(x=x, threads=1, device="host")
    x[0] = 0
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        endless(x=x, threads=1, device="host")
    shoal.finish("host", timeout=0)
