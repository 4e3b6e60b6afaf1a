"""Times each function of floats by default and with `fast`, beside its twin in CUDA C++.

Each thread sums a function over 256 arguments. A figure is the device's time for one call: the
least of five launches, on data that is already on the device.
"""

import numpy as np
import shoal
from results import report

ROUNDS = 256
# The type, an expression in WGSL, and the same in CUDA C++.
CASES = (
    ("f32", "s / x", "s / x"),
    ("f32", "sqrt(x)", "sqrtf(x)"),
    ("f32", "length(vec3(x, s, 1))", "norm3df(x, s, 1)"),
    ("f32", "x % s", "fmodf(x, s)"),
    ("f32", "exp(x)", "expf(x)"),
    ("f32", "log(x)", "logf(x)"),
    ("f32", "pow(x, s)", "powf(x, s)"),
    ("f32", "sin(x)", "sinf(x)"),
    ("f32", "tanh(x)", "tanhf(x)"),
    ("f32", "atan2(x, s)", "atan2f(x, s)"),
    ("f64", "s / x", "s / x"),
    ("f64", "exp(x)", "exp(x)"),
    ("f64", "sin(x)", "sin(x)"),
)
WGSL = """
@group(0) @binding(0) var<storage> starts: array<{type}>;
@group(0) @binding(1) var<storage, read_write> sums: array<{type}>;
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) {{
    let s = starts[id.x];
    var x = s;
    var sum = {type}(0);
    for (var k = 0; k < {rounds}; k++) {{ sum += {expression}; x += 0.03125; }}
    sums[id.x] = sum;
}}"""
CUDA = """
__global__ void twin(const {type} *starts, {type} *sums) {{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    {type} s = starts[i], x = s, sum = 0;
    for (int k = 0; k < {rounds}; k++) {{ sum += {expression}; x += 0.03125f; }}
    sums[i] = sum;
}}"""


def seconds_for_each_call(kernel: shoal.Kernel, starts: shoal.Buffer, sums: shoal.Buffer) -> float:
    times = [kernel(starts, sums, threads=len(starts), timed=True) for _ in range(6)]
    return min(seconds or 0 for seconds in times[1:]) / len(starts) / ROUNDS


def main() -> None:
    device = shoal.device()
    values = np.random.default_rng(0).uniform(0.5, 2, 2**14 if device.type == "CPU" else 2**21)
    for wgsl_type, expression, twin in CASES:
        dtype, c_type = ("float32", "float") if wgsl_type == "f32" else ("float64", "double")
        source = WGSL.format(type=wgsl_type, rounds=ROUNDS, expression=expression)
        kernels = {"shoal": shoal.Kernel(source), "shoal-fast": shoal.Kernel(source, fast=True)}
        if device.backend == "cuda":
            source = CUDA.format(type=c_type, rounds=ROUNDS, expression=twin)
            kernels["CUDA C++"] = shoal.Kernel(source)
        starts, sums = (shoal.Buffer(values.astype(dtype)) for _ in range(2))
        for peer, kernel in kernels.items():
            seconds = seconds_for_each_call(kernel, starts, sums)
            report(f"arithmetic/`{expression}`, {wgsl_type}", peer, seconds)


# Filling the cache, for run.py's --warm, is the same work.
if __name__ == "__main__":
    main()
