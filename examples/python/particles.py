#!/usr/bin/env python3
"""Soft balls of diameter 1 that push each other apart, found through a hashed grid.

Each step sorts the particles by the cell that they are in, so that a particle need look only at
the 27 cells round it. Space is endless: the hash folds it onto a table of SIDE³ cells.
"""

import numpy as np
import shoal
from numpy.typing import NDArray
from shoal import Buffer

SIDE, STIFFNESS, DT = 128, 50.0, 0.01
HASH = f"dot(vec3u(cell) % {SIDE}, vec3u(1, {SIDE}, {SIDE**2}))"
MOVE = f"""
    var force = vec3f();
    for (var k = 0; k < 27; k++) {{
        let cell = vec3i(floor(sorted[i])) + vec3i(k % 3, k / 3 % 3, k / 9) - 1;
        for (var j = start[{HASH}]; j < start[{HASH} + 1]; j++) {{
            let d = sorted[i] - sorted[j];
            if dot(d, d) < 1 && dot(d, d) > 0 {{ force += d * (inverseSqrt(dot(d, d)) - 1); }}
        }}
    }}
    v[order[i]] += force * {STIFFNESS * DT};
    p[order[i]] = sorted[i] + v[order[i]] * {DT};"""


def make_step(p: Buffer, v: Buffer) -> shoal.Sequence:
    """One time step for positions and velocities of the shape (n, 3)."""
    n, cells, step = len(p), SIDE**3 + 1, shoal.Sequence()
    keys, order, count, start = (Buffer.zeros(size, "u4") for size in (n, n, cells, cells))
    ordered = p.copy()
    step.map(f"let cell = vec3i(floor(p[i].xyz)); keys[i] = {HASH};", p=p, keys=keys)
    shoal.argsort(keys, out=order, sequence=step)
    shoal.histogram(keys, cells, (0, cells), out=count, sequence=step)
    shoal.scan(count, exclusive=True, out=start, sequence=step)
    step.map("sorted[i] = p[order[i]].xyz;", p=p, order=order, sorted=ordered)
    step.map(MOVE, threads=n, sorted=ordered, start=start, order=order, p=p, v=v)
    return step


def step_by_all_pairs(p: NDArray[np.float64], v: NDArray[np.float64]) -> None:
    d = p[:, None] - p
    distance = np.linalg.norm(d, axis=2, keepdims=True) + np.eye(len(p))[:, :, None]
    v += (d * np.maximum(1 / distance - 1, 0)).sum(axis=1) * STIFFNESS * DT
    p += v * DT


def main() -> None:
    steps, start = 5, np.random.default_rng(1).uniform(-4, 4, (500, 3)).astype("f4")
    p, v = Buffer(start), Buffer.zeros(start.shape)
    make_step(p, v).run(runs=steps)

    expected_p, expected_v = start.astype("f8"), np.zeros(start.shape)
    for _ in range(steps):
        step_by_all_pairs(expected_p, expected_v)
    np.testing.assert_allclose(p.read(), expected_p, atol=1e-4)
    np.testing.assert_allclose(v.read(), expected_v, atol=1e-3)
    print(f"After {steps} steps, {len(p)} particles are where a test of all pairs puts them.")


if __name__ == "__main__":
    main()
