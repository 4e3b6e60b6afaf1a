#!/usr/bin/env python3
"""Times small launches from Python, and the jobs of examples/python, beside CuPy and PyTorch.

Data starts and ends on the device, and each peer's result is compared with Shoal's. The peers are
written as their users would write them, with the same method and precision. With --warm, it
compiles and checks everything and prints no figure.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import shoal
from numpy.testing import assert_allclose, assert_array_less
from results import report
from shoal import Buffer

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples/python"))
import conjugate_gradient
import particles
import transformer

CUPY_MOVE = f"""
    float3 force = {{0, 0, 0}};
    float x = s[3 * i], y = s[3 * i + 1], z = s[3 * i + 2];
    for (int k = 0; k < 27; k++) {{
        const unsigned side = {particles.SIDE};
        unsigned a = (int)floorf(x) + k % 3 - 1, b = (int)floorf(y) + k / 3 % 3 - 1;
        unsigned cell = a % side + side * (b % side + side * (((int)floorf(z) + k / 9 - 1) % side));
        for (int j = start[cell]; j < start[cell + 1]; j++) {{
            float dx = x - s[3 * j], dy = y - s[3 * j + 1], dz = z - s[3 * j + 2];
            float r2 = dx * dx + dy * dy + dz * dz, push = r2 < 1 && r2 > 0 ? rsqrtf(r2) - 1 : 0;
            force.x += dx * push, force.y += dy * push, force.z += dz * push;
        }}
    }}
    f[3 * order] = force.x, f[3 * order + 1] = force.y, f[3 * order + 2] = force.z;"""


class Bench:
    def __init__(self, warm: bool) -> None:
        self.warm, self.default = warm, shoal.device()
        self.large = self.default.type != "CPU"
        self.torch: Any = None
        self.cupy: Any = None
        self.devices = {"shoal": self.default}
        if self.default.backend != "cuda":
            return
        names = ("torch", "cupy")
        self.torch, self.cupy = (import_module(name) if find_spec(name) else None for name in names)
        with suppress(shoal.NoDeviceError):
            self.devices["shoal-vulkan"] = shoal.device("vulkan")

    def finish(self) -> None:
        shoal.finish()
        if self.torch:
            self.torch.cuda.synchronize()
        elif self.cupy:
            self.cupy.cuda.runtime.deviceSynchronize()

    def time(self, row: str, peer: str, work: Callable[[], object], times: int) -> None:
        """The median of three trials after a first. Each calls `work` that many times."""
        trials = []
        for _ in range(1 if self.warm else 4):
            self.finish()
            start = perf_counter()
            for _ in range(times):
                work()
            self.finish()
            trials.append((perf_counter() - start) / times)
        if not self.warm:
            report(row, peer, median(trials[1:]))

    def on_each_device(self) -> Iterator[str]:
        for peer, device in self.devices.items():
            shoal.use(device)
            yield peer
        shoal.use(None)


def time_launches(bench: Bench) -> None:
    count, times = 1024, 2000
    kernel = shoal.Kernel.build("x: array<f32>", "x[i] += 1;")

    def time_adding(row: str, peer: str, x: Any, work: Callable[[], object]) -> None:
        before = float(x[-1])
        bench.time(f"python-launches/{row}", peer, work, times)
        assert_allclose(float(x[-1]) - before, times * (1 if bench.warm else 4))

    for peer in bench.on_each_device():
        x = Buffer.zeros(count)
        time_adding("a kernel on a buffer", peer, x, partial(kernel, x=x))
        time_adding("a map on a buffer", peer, x, partial(shoal.map, "x[i] += 1;", x=x))
    if bench.torch:
        row, y = "a kernel on a PyTorch tensor", bench.torch.zeros(count, device="cuda")
        time_adding(row, "shoal", y, partial(kernel, x=y))
        time_adding(row, "PyTorch", y, partial(y.add_, 1))
    if bench.cupy:
        row, y = "a kernel on a CuPy array", bench.cupy.zeros(count, "f4")
        time_adding(row, "shoal", y, partial(kernel, x=y))
        time_adding(row, "CuPy", y, partial(bench.cupy.ElementwiseKernel("", "T x", "x += 1"), y))


def particles_in_cupy(cupy: Any, p: Any, v: Any) -> Callable[[], None]:
    side, dt, f = particles.SIDE, particles.DT, cupy.empty_like(p)
    move = cupy.ElementwiseKernel("raw T s, raw int32 start, int64 order", "raw T f", CUPY_MOVE)
    cells = cupy.arange(side**3 + 1, dtype="i4")

    def step() -> None:
        cell = cupy.floor(p).astype("i4") % side
        keys = cell[:, 0] + side * (cell[:, 1] + side * cell[:, 2])
        order = cupy.argsort(keys)
        move(p[order], cupy.searchsorted(keys[order], cells).astype("i4"), order, f)
        cupy.add(v, f * (particles.STIFFNESS * dt), out=v)
        cupy.add(p, v * dt, out=p)

    return step


def time_particles(bench: Bench) -> None:
    count, steps = (10**6, 20) if bench.large else (10**4, 2)
    row = f"jobs/a step of {count:,} particles"
    start = np.random.default_rng(2).uniform(0, count ** (1 / 3), (count, 3)).astype("f4")
    results = []
    for peer in bench.on_each_device():
        p, v = Buffer(start), Buffer.zeros(start.shape)
        step = particles.make_step(p, v)
        step.run()
        results.append(v.read())
        bench.time(row, peer, step.run, steps)
    if bench.cupy:
        p, v = bench.cupy.asarray(start), bench.cupy.zeros(start.shape, "f4")
        step_in_cupy = particles_in_cupy(bench.cupy, p, v)
        step_in_cupy()
        results.append(bench.cupy.asnumpy(v))
        bench.time(row, "CuPy", step_in_cupy, steps)
    for result in results[1:]:
        assert_allclose(result, results[0], atol=1e-4)


def solve_with_arrays(a: Any, b: Any, x: Any, error: float) -> None:
    """The same text serves CuPy and PyTorch."""
    x[:] = 0
    r, p, old = b * 1, b * 1, b @ b
    while old > error * error:
        q = a @ p
        alpha = old / (p @ q)
        x += alpha * p
        r -= alpha * q
        rr = r @ r
        p = r + rr / old * p
        old = rr


def time_solver(bench: Bench) -> None:
    side, error = 512 if bench.large else 64, 1e-3
    row = f"jobs/conjugate gradients, {side}² unknowns in f64"
    a, b = conjugate_gradient.poisson(side), np.random.default_rng(2).standard_normal(side * side)

    def check(x: Any) -> None:
        assert_array_less(conjugate_gradient.residual(a, b, x), 2 * error)

    for peer in bench.on_each_device():
        x: Any = Buffer.zeros(b.shape, "f8")
        bench.time(row, peer, conjugate_gradient.make_solver(a, Buffer(b), x, error).run, 1)
        check(x.read())
    if bench.cupy:
        parts = tuple(map(bench.cupy.asarray, reversed(a)))
        matrix, x = import_module("cupyx.scipy.sparse").csr_matrix(parts), bench.cupy.zeros(len(b))
        bench.time(
            row, "CuPy", partial(solve_with_arrays, matrix, bench.cupy.asarray(b), x, error), 1
        )
        check(x.get())
    if bench.torch:
        *arrays, on_device = (bench.torch.tensor(part, device="cuda") for part in (*a, b))
        matrix, x = bench.torch.sparse_csr_tensor(*arrays), on_device.clone()
        bench.time(row, "PyTorch", partial(solve_with_arrays, matrix, on_device, x, error), 1)
        check(x.cpu().numpy())


def block_in_torch(torch: Any, x: Any, weights: dict[str, Any]) -> Any:
    functions, (tokens, width) = torch.nn.functional, x.shape
    qkv = functions.layer_norm(x, (width,)) @ weights["qkv"]
    q, k, v = qkv.view(1, tokens, 3, -1, transformer.HEAD).permute(2, 0, 3, 1, 4)
    attended = functions.scaled_dot_product_attention(q, k, v)
    x = x + attended.transpose(1, 2).reshape(x.shape) @ weights["out"]
    hidden = functions.layer_norm(x, (width,)) @ weights["up"]
    return x + functions.gelu(hidden, approximate="tanh") @ weights["down"]


def time_transformer(bench: Bench) -> None:
    tokens, width, times = (2048, 1024, 50) if bench.large else (256, 256, 1)
    row, results = f"jobs/a transformer block, {tokens:,} tokens of {width:,} in f16", []
    for peer in bench.on_each_device():
        x, weights = transformer.random_inputs(tokens, width)
        y = Buffer.empty(x.shape, "f2")
        bench.time(row, peer, transformer.make_block(x, y, weights).run, times)
        results.append(y.read())
    if bench.torch:
        tensor = partial(bench.torch.tensor, device="cuda")
        on_device = {name: tensor(weight.read()) for name, weight in weights.items()}
        block = partial(block_in_torch, bench.torch, tensor(x.read()), on_device)
        results.append(block().cpu().numpy())
        bench.time(row, "PyTorch", block, times)
    for result in results[1:]:
        assert_allclose(result, results[0], atol=0.04)


def main() -> None:
    cases = {
        "launches": time_launches,
        "particles": time_particles,
        "solver": time_solver,
        "transformer": time_transformer,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warm", action="store_true")
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(cases)}; by default all")
    options = parser.parse_args()
    bench = Bench(options.warm)
    for name in options.cases or cases:
        cases[name](bench)


if __name__ == "__main__":
    main()
