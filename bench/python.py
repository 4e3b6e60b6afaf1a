#!/usr/bin/env python3
"""Times c = a + b from NumPy to NumPy: Shoal beside CuPy's RawKernel and wgpu-py, where installed.

The peers keep their device buffers between calls. Runners take turns, and every result is checked.
"""

import argparse
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import shoal
from numpy.typing import NDArray
from results import report

Floats = NDArray[np.float32]
Runner = Callable[[int], None]  # makes that many round trips

ROOT = Path(__file__).resolve().parent.parent
WGSL = (ROOT / "bench/kernels/add.wgsl").read_text()
GROUP = 256
CUDA = """extern "C" __global__ void add(const float *a, const float *b, float *c, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}"""
# wgpu takes at most 65,535 workgroups in a dimension.
FOLDED_WGSL = """
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let i = id.y * groups.x * 256 + id.x;
    c[i] = a[i] + b[i];
}"""


def with_shoal(a: Floats, b: Floats, c: Floats) -> Runner:
    def run(times: int) -> None:
        for _ in range(times):
            shoal.run(WGSL, a=a, b=b, c=c)

    return run


def with_cupy(a: Floats, b: Floats, c: Floats) -> Runner:
    import cupy

    kernel = cupy.RawKernel(CUDA, "add")
    on_a, on_b, on_c = (cupy.empty(c.size, np.float32) for _ in range(3))
    grid, arguments = (c.size // GROUP,), (on_a, on_b, on_c, np.uint32(c.size))

    def run(times: int) -> None:
        for _ in range(times):
            on_a.set(a)
            on_b.set(b)
            kernel(grid, (GROUP,), arguments)
            on_c.get(out=c)

    return run


def with_wgpu(a: Floats, b: Floats, c: Floats) -> Runner:
    import wgpu

    adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    limits = dict.fromkeys(
        ("max-buffer-size", "max-storage-buffer-binding-size"), max(c.nbytes, 2**20)
    )
    device = adapter.request_device_sync(required_limits=limits)
    buffers = [
        device.create_buffer(size=c.nbytes, usage="STORAGE|COPY_DST|COPY_SRC") for _ in "abc"
    ]
    staging = device.create_buffer(size=c.nbytes, usage="MAP_READ|COPY_DST")
    stage = {"module": device.create_shader_module(code=FOLDED_WGSL), "entry_point": "main"}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    entries = [{"binding": i, "resource": {"buffer": buffer}} for i, buffer in enumerate(buffers)]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    columns = min(c.size // GROUP, 4096)

    def run(times: int) -> None:
        for _ in range(times):
            device.queue.write_buffer(buffers[0], 0, a)
            device.queue.write_buffer(buffers[1], 0, b)
            encoder = device.create_command_encoder()
            compute = encoder.begin_compute_pass()
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, group)
            compute.dispatch_workgroups(columns, c.size // GROUP // columns)
            compute.end()
            encoder.copy_buffer_to_buffer(buffers[2], 0, staging, 0, c.nbytes)
            device.queue.submit([encoder.finish()])
            staging.map_sync("READ")
            c[:] = np.frombuffer(staging.read_mapped(copy=False), np.float32)
            staging.unmap()

    return run


def compare(label: str, size: int, times: int, rounds: int) -> None:
    random = np.random.default_rng(size)
    a, b, c = (random.random(size // 4, np.float32) for _ in range(3))
    runners = {"shoal": with_shoal(a, b, c)}
    if find_spec("cupy"):
        runners["CuPy"] = with_cupy(a, b, c)
    if find_spec("wgpu"):
        runners["wgpu-py"] = with_wgpu(a, b, c)
    expected = a + b
    samples: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(1 + rounds):
        for name, run in runners.items():
            c.fill(np.nan)
            start = perf_counter()
            run(times)
            samples[name].append((perf_counter() - start) / times)
            if not np.array_equal(c, expected):
                raise RuntimeError(f"{name} gave a wrong result")
    for name, (_warming, *seconds) in samples.items():
        report(f"python/Round trip of add, {label}", name, median(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warm", action="store_true", help="only compile, for run.py")
    warm = parser.parse_args().warm
    compare("4 KiB", 4 << 10, 200, 1 if warm else 15)
    if not warm:
        compare("120 MiB", 120 << 20, 1, 5)


if __name__ == "__main__":
    main()
