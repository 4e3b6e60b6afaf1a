"""The options of arithmetic reach the library."""

import numpy as np
import pytest
import shoal

PARAMS = "x: array<f32>"
# The square rounds to 1 + 2^-11, and so loses the 2^-24 that a fused operation keeps.
BODY = "x[i] = x[i] * x[i] - 1;"


@pytest.mark.parametrize(("strict", "kept"), [(False, 2**-24), (True, 0)])
def test_strict_forbids_fusing(strict, kept):
    x = np.float32([1 + 2**-12])
    shoal.Kernel.build(params=PARAMS, body=BODY, strict=strict)(x, threads=1, device="host")
    assert x[0] == 2**-11 + kept


def test_fast_excludes_strict():
    with pytest.raises(shoal.UsageError, match="both strict and fast"):
        shoal.Kernel.build(params=PARAMS, body=BODY, strict=True, fast=True)
    with pytest.raises(shoal.UsageError, match="both strict and fast"):
        shoal.Kernel("@compute @workgroup_size(1) fn main() {}", strict=True, fast=True)
