#!/usr/bin/env python3
"""Solves A x = b by conjugate gradients, for a sparse matrix that is symmetric and positive.

The whole solve is one run of a sequence, in which the device decides when to stop.
"""

from typing import NamedTuple

import numpy as np
import shoal
from numpy.typing import NDArray
from shoal import Buffer


class Matrix(NamedTuple):
    """Compressed sparse rows: row i has the entries from starts[i] to starts[i + 1]."""

    starts: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: NDArray[np.float64]


PRODUCT = """var sum = f64();
    for (var k = starts[i]; k < starts[i + 1]; k++) { sum += values[k] * p[columns[k]]; }
    q[i] = sum;"""
ADVANCE = "let alpha = old / max(pq, 1e-300); x[i] += alpha * p[i]; r[i] -= alpha * q[i];"
TURN = "p[i] = r[i] + rr / old * p[i]; if i == 0 { done[0] = u32(rr <= error * error); }"


def make_solver(a: Matrix, b: Buffer, x: Buffer, error: float) -> shoal.Sequence:
    """Each run brings the length of b - A x down to `error`."""
    n, solve, done = len(b), shoal.Sequence(), Buffer.zeros(1, "u4")
    r, p, q, old, rr, pq = (Buffer.zeros(shape, "f8") for shape in (n, n, n, (), (), ()))
    solve.map("x[i] = 0; r[i] = b[i]; p[i] = b[i];", b=b, x=x, r=r, p=p)
    shoal.reduce("r[i] * r[i]", r=r, out=old, sequence=solve)
    solve.map(PRODUCT, name="product", threads=n, p=p, q=q, **a._asdict())
    shoal.reduce("p[i] * q[i]", p=p, q=q, out=pq, sequence=solve)
    solve.map(ADVANCE, x=x, r=r, p=p, q=q, old=old, pq=pq)
    shoal.reduce("r[i] * r[i]", r=r, out=rr, sequence=solve)
    solve.map(TURN, p=p, r=r, old=old, rr=rr, done=done, error=error)
    solve.repeat(10 * n, first="product", swap=[(old, rr)], until=done)
    return solve


def poisson(side: int) -> Matrix:
    """The five-point Laplacian on a square, with zeros beyond its edges."""
    y, x = np.divmod(np.arange(side * side)[:, None], side)
    y, x = y + np.array([-1, 0, 0, 0, 1]), x + np.array([0, -1, 0, 1, 0])
    inside = (x >= 0) & (x < side) & (y >= 0) & (y < side)
    starts = np.append(0, inside.sum(axis=1).cumsum())
    values = np.broadcast_to([-1.0, -1, 4, -1, -1], inside.shape)[inside]
    return Matrix(starts.astype("i4"), (y * side + x)[inside].astype("i4"), values)


def residual(a: Matrix, b: NDArray[np.float64], x: NDArray[np.float64]) -> float:
    return float(np.linalg.norm(b - np.add.reduceat(a.values * x[a.columns], a.starts[:-1])))


def main() -> None:
    side, error = 64, 1e-8
    a, b = poisson(side), np.random.default_rng(1).standard_normal(side * side)
    x = Buffer.zeros(b.shape, "f8")
    solve = make_solver(a, Buffer(b), x, error)
    solve.run()

    # Rounding moves the true residual a little from the one that the method keeps.
    np.testing.assert_array_less(residual(a, b, x.read()), 2 * error)
    print(f"{len(b)} unknowns took {solve.rounds()} rounds.")


if __name__ == "__main__":
    main()
