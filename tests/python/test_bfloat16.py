"""GLSL's bfloat16, against rounding that is done in f64."""

import numpy as np
import pytest
import shoal
from numpy.testing import assert_array_equal

NEEDED = {"subgroup shuffles", "i16", "16-bit storage"}
DEVICES = [device for device in shoal.devices() if device.features >= NEEDED]
each_device = pytest.mark.parametrize("device", DEVICES, ids=lambda device: device.backend)

HEADER = """#version 450
#extension GL_EXT_bfloat16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { bfloat16_t y[]; };
"""


def kernel_for(body, declarations=""):
    source = f"{HEADER}{declarations} void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    try:
        return shoal.Kernel(source)
    except shoal.CompileError as error:
        if "needs glslang" in str(error):
            pytest.skip("this glslang is too old")
        raise


def rounded(x):
    with np.errstate(all="ignore"):
        fraction, exponent = np.frexp(np.float64(x))
        return np.ldexp(np.rint(fraction * 256), exponent - 8).astype("f4")


def value_of(bits):
    return (bits.astype("u4") << 16).view("f4")


@each_device
def test_conversions_round_to_nearest_even(device):
    high = np.arange(0x80, 0x8000, dtype="u4")  # all but the denormals
    low = np.uint32([0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF])
    x = (np.r_[high, high | 0x8000][:, None] << 16 | low).ravel().view("f4")
    y, wanted = np.zeros(x.size, "u2"), rounded(x)
    kernel_for("y[i] = bfloat16_t(x[i]); x[i] = float(y[i]);")(x, y, threads=x.size, device=device)
    assert_array_equal(value_of(y), wanted)
    assert_array_equal(x, wanted)


@each_device
def test_vectors_integers_and_constants(device):
    x, y = np.float32([257, -3.3, 0, 0]), np.zeros(4, "u2")
    kernel_for("""
        bf16vec2 v = bf16vec2(vec2(x[0], x[1]));
        y[0] = dot(v, bf16vec2(0.5, 3)); y[1] = bfloat16_t(int(x[0]) + 2); y[2] = bfloat16_t(0.1);
        y[3] = v.y; x[2] = float(int(v.y)); x[3] = float(uint(v.x));
    """)(x, y, threads=1, device=device)
    assert_array_equal(value_of(y), rounded([128 + 3 * rounded(-3.3), 260, 0.1, -3.3]))
    assert_array_equal(x[2:], [-3, 256])


@each_device
def test_a_product_of_matrices(random, device):
    x = random.integers(-999, 999, (16, 16)).astype("f4")
    a, b = random.integers(-99, 99, (2, 16, 16)).astype("f4")
    y, wanted = (np.stack([a, b, a]).view("u4") >> 16).astype("u2"), a @ b + x
    kernel_for("""
        #define M(T, use) coopmat<T, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##use>
        if (gl_SubgroupID != 0) return;
        M(bfloat16_t, A) a; M(bfloat16_t, B) b; M(float, Accumulator) c;
        coopMatLoad(a, y, 0, 16, 0); coopMatLoad(b, y, 256, 16, 0); coopMatLoad(c, x, 0, 16, 0);
        c = coopMatMulAdd(a, b, c);
        coopMatStore(c, x, 0, 16, 0); coopMatStore(M(bfloat16_t, Accumulator)(c), y, 512, 16, 0);
    """)(x, y, groups=1, device=device)
    assert_array_equal(x, wanted)
    assert_array_equal(value_of(y[2]), rounded(wanted))


def test_a_value_that_would_be_taken_for_its_bits_is_refused():
    with pytest.raises(shoal.UnsupportedError, match="bfloat16 or u16 in a uniform"):
        kernel_for("y[i] = scale;", "layout(push_constant) uniform P { bfloat16_t scale; };")
