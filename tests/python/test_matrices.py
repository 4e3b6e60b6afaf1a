"""Cooperative matrices in GLSL and SPIR-V. tests/matrices has WGSL's, in every shape and layout."""

import json
import subprocess

import numpy as np
import pytest
import shoal
from numpy.testing import assert_array_equal

NEEDED = {"subgroup shuffles", "f16", "16-bit storage", "i8", "8-bit storage"}
DEVICES = [device for device in shoal.devices() if device.features >= NEEDED]
each_device = pytest.mark.parametrize("device", DEVICES, ids=lambda device: device.backend)

HEADER = """#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(constant_id = 0) const int K = 16;
layout(local_size_x_id = 1) in;
layout(binding = 0) readonly buffer X { STORED x[]; };
layout(binding = 1) buffer Y { SUM y[]; };
#define A coopmat<OPERAND, gl_ScopeSubgroup, 16, K, gl_MatrixUseA>
#define B coopmat<OPERAND, gl_ScopeSubgroup, K, 16, gl_MatrixUseB>
#define Sums(T) coopmat<T, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
#define C Sums(SUM)
C twice(C m) { return m + m; }
"""
MAIN = """
void main() {{
    A a; B b; C c;
    coopMatLoad(a, x, 0, K / PACKED, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, x, 16 * K / PACKED, K / PACKED, gl_CooperativeMatrixLayoutColumnMajor);
    coopMatLoad(c, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    {};
    coopMatStore(c, y, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}}
"""
HALVES = {"OPERAND": "float16_t", "SUM": "float", "STORED": "float16_t", "PACKED": 1}


def kernel_for(device, statements, macros=HALVES, k=16):
    try:
        source, constants = HEADER + MAIN.format(statements), {"K": k, "1": device.subgroup_size}
        return shoal.Kernel(source, macros=macros, constants=constants)
    except shoal.CompileError as error:
        if "#extension GL_KHR_cooperative_matrix" in str(error):
            pytest.skip("this glslang is too old")
        raise


# Each step makes a result of its own, so that one compile tries them all.
STEPS = {
    "coopMatMulAdd(-a, b, c)": lambda a, b, c: c - a @ b,
    "coopMatMulAdd(a + a, b * 2.0hf, C(3))": lambda a, b, c: 4 * a @ b + 3,
    "c * c - twice(c) / C(4)": lambda a, b, c: c * c - c / 2,
    "C(Sums(float16_t)(c * 1025.0))": lambda a, b, c: (c * 1025).astype("f2"),
    "c; for (int i = 0; i < d.length(); i++) d[i] = max(d[i], 0)": lambda a, b, c: c.clip(0),
    "x[0] > 99.0hf ? c : -c": lambda a, b, c: -c,
    "c; C two[2] = {c, -c}; d = two[int(x[0] < 99.0hf)]": lambda a, b, c: -c,
    "c; for (int i = int(x[0]); i < 5; i++) d += c": lambda a, b, c: c * (6 - a[0, 0]),
}


@each_device
def test_arithmetic_and_control_flow(random, device):
    steps = (
        f"{{ C d = {step}; coopMatStore(d, y, {256 * i}, 16, 0); }}"
        for i, step in enumerate(STEPS, 1)
    )
    x = random.integers(-4, 5, (2, 16, 16)).astype("f2")
    y = random.integers(-9, 10, (1 + len(STEPS), 16, 16)).astype("f4")
    kernel_for(device, "".join(steps))(x, y, groups=1, device=device)
    for got, (step, wanted) in zip(y[1:], STEPS.items(), strict=True):
        assert_array_equal(got, wanted(x[0].astype("f4"), x[1].T.astype("f4"), y[0]), step)


@each_device
@pytest.mark.parametrize(("stored", "dtype", "packed"), [("f16vec2", "f2", 2), ("uvec4", "u4", 8)])
def test_arrays_of_vectors(random, device, stored, dtype, packed):
    macros = HALVES | {"STORED": stored, "PACKED": packed}
    x, y = random.integers(-4, 5, (2, 16, 16)).astype("f2"), np.zeros((16, 16), "f4")
    kernel = kernel_for(device, "c = coopMatMulAdd(a, b, c)", macros)
    kernel(x.view(dtype).ravel(), y, groups=1, device=device)
    assert_array_equal(y, x[0] @ x[1].T)


@each_device
@pytest.mark.parametrize("saturates", [False, True])
def test_bytes(random, device, saturates):
    macros = {"OPERAND": "int8_t", "SUM": "int", "STORED": "int8_t", "PACKED": 1}
    flags = ", gl_MatrixOperandsSaturatingAccumulation" if saturates else ""
    x, y = random.integers(-128, 128, (2, 16, 32), "i1"), np.full((16, 16), 2**31 - 999, "i4")
    wanted = y + x[0].astype("i8") @ x[1].T
    kernel = kernel_for(device, f"c = coopMatMulAdd(a, b, c{flags})", macros, k=32)
    kernel(x, y, groups=1, device=device)
    assert_array_equal(y, wanted.clip(max=2**31 - 1) if saturates else wanted.astype("i4"))


@each_device
def test_an_element_past_a_threads_own_is_a_fault(device):
    kernel = kernel_for(device, "c[c.length() + int(x[0])] = 1")
    with pytest.raises(shoal.FaultError, match="its part of a matrix"):
        kernel(np.zeros(512, "f2"), np.zeros(256, "f4"), groups=1, device=device)


@each_device
def test_spirv_is_taken_whatever_the_validators_age(random, device):
    source = """enable chromium_experimental_subgroup_matrix;
    @group(0) @binding(0) var<storage, read_write> x: array<f32>;
    @compute @workgroup_size(64) fn main() {
        let m = subgroupMatrixLoad<subgroup_matrix_result<f32, 16, 16>>(&x, 0, false, 16);
        subgroupMatrixStore(&x, 256, m, true, 16);
    }"""
    x = random.random((2, 16, 16), "f4")
    shoal.run(shoal.Kernel(source).code("spirv"), x, groups=1, device=device)
    assert_array_equal(x[1], x[0].T)


def test_the_command_lists_the_same_shapes(build):
    listed = json.loads(subprocess.check_output([build / "shoal", "devices", "--json"]))["devices"]
    assert [[shape._asdict() for shape in device.matrix_shapes] for device in shoal.devices()] == [
        device["matrix_shapes"] for device in listed
    ]
