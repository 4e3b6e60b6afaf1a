"""A kernel's code, as written and as optimised."""

import pytest
import shoal

SCALE = """
@group(0) @binding(0) var<storage, read_write> a: array<f32>;
@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) { a[id.x] *= 3.0; }
"""


def test_each_form_has_an_optimized_one():
    kernel = shoal.Kernel(SCALE)
    assert kernel.code("ir").count(b"FMul") == 1
    assert kernel.code("ir", optimized=True).count(b"FMul") == 4
    for language in ("spirv", "opencl", "cuda", "glsl", "wgsl"):
        plain = kernel.code(language)
        assert kernel.code(language, optimized=True) != plain
        assert kernel.code(language) == plain


def test_a_language_that_shoal_cannot_write_is_refused():
    with pytest.raises(shoal.Error, match="cannot be turned into"):
        shoal.Kernel(SCALE).code("auto", optimized=True)
