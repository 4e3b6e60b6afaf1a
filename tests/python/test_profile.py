"""Profiles, and the names that other profilers see."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shoal

DOUBLE = """
@group(0) @binding(0) var<storage, read_write> a: array<f32>;
@compute @workgroup_size(8) fn twice(@builtin(global_invocation_id) id: vec3u) { a[id.x] *= 2.0; }
"""


def kernel_in(name):
    Path(name).write_text(DOUBLE)
    return shoal.Kernel(Path(name))


def test_it_counts_only_the_launches_in_its_block():
    kernel, a = kernel_in("double.wgsl"), shoal.Buffer(np.ones(64, np.float32))
    kernel(a)
    with shoal.Profile() as profile:
        for _ in range(3):
            kernel(a)
    kernel(a)
    (entry,) = profile.entries
    assert (entry.name, entry.entry, entry.device) == ("double.wgsl", "twice", a.device)
    assert (entry.launches, entry.bytes) == (3, 3 * 2 * 256)
    assert entry.seconds > 0
    assert "twice of double.wgsl" in str(profile)
    assert a.read().tolist() == [32] * 64
    assert not kernel.tuning


def test_an_exception_ends_it_and_two_cannot_overlap():
    with pytest.raises(shoal.UsageError, match="started already"), shoal.Profile(), shoal.Profile():
        pass
    with shoal.Profile() as profile:
        pass
    assert profile.entries == ()


def test_a_variable_profiles_a_whole_program():
    program = (
        "import numpy, shoal; a = shoal.Buffer(numpy.ones(8, 'f')); shoal.map('a[i] += 1', a=a)"
    )
    environment = os.environ | {"SHOAL_PROFILE": "profile.txt"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    heading, row = Path("profile.txt").read_text().splitlines()
    assert "GB/s" in heading
    assert row.split()[2] == "1"


@pytest.mark.parametrize(
    ("file", "symbol"),
    [
        ("double.wgsl", "twice_of_double"),
        ("3-d größe*(.v2.wgsl", "twice_of_3_d_gr_e_v2"),
        ("数.wgsl", "twice_of_kernel"),
    ],
)
def test_a_driver_knows_a_kernel_by_its_entry_point_and_file(file, symbol):
    kernel = kernel_in(file)
    for language in ("cuda", "opencl"):
        assert f" {symbol}(".encode() in kernel.code(language)
    for device in shoal.devices():
        a = np.ones(8, np.float32)
        kernel(a, device=device)
        assert a.tolist() == [2] * 8
