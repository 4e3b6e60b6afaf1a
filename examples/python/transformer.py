#!/usr/bin/env python3
"""One block of a transformer in f16: attention and a two-layer network, each after a layer norm.

The products use the matrix units where the device has them, and all sums are kept in f32.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import shoal
from numpy.typing import NDArray
from shoal import Buffer

HEAD = 64  # the width of one head of attention
LANES = 64  # the threads that share a row; its length is a multiple of 4 * LANES

# Each gives what all the threads of a workgroup hold, combined.
ACROSS = "".join(
    f"""fn {name}_across(value: f32, lane: u32) -> f32 {{
        {name}_parts[lane] = value;
        workgroupBarrier();
        var all = {name}_parts[0];
        for (var k = 1; k < {LANES}; k++) {{ let b = {name}_parts[k]; all = {combined}; }}
        return all;
    }}
    var<workgroup> {name}_parts: array<f32, {LANES}>;"""
    for name, combined in (("sum", "all + b"), ("squares", "all + b"), ("max", "max(all, b)"))
)
# In these, EACH goes through the thread's part of its row, whose numbers are in v.
NORMALIZE = """var sum = vec4f(); EACH { sum += v[k]; }
    let mean = sum_across(dot(sum, vec4f(1)), lane) / (4 * LENGTH);
    var squares = 0.0; EACH { v[k] -= mean; squares += dot(v[k], v[k]); }
    let scale = inverseSqrt(squares_across(squares, lane) / (4 * LENGTH) + 1e-5);"""
SOFTMAX = f"""var most = v[0]; EACH {{ most = max(most, v[k]); }}
    let top = max_across(max(max(most.x, most.y), max(most.z, most.w)), lane);
    var sum = vec4f(); EACH {{ v[k] = exp((v[k] - top) * {HEAD**-0.5}); sum += v[k]; }}
    let scale = 1 / sum_across(dot(sum, vec4f(1)), lane);"""
GELU = """let v = vec4f(x[i].xyzw);
    x[i] = vec4h(v / (1 + exp(-1.5957691 * (v + 0.044715 * v * v * v))));"""


def add_rows(block: shoal.Sequence, work: str, x: Buffer, y: Buffer) -> None:
    """Adds a pass in which each workgroup takes a row of x, and stores v * scale to y."""
    length = x.shape[-1] // 4
    body = f"""let lane = local_invocation_index; let first = workgroup_id.x * LENGTH + lane;
        var v: array<vec4f, LENGTH / {LANES}>;
        EACH {{ v[k] = vec4f(x[first + k * {LANES}]); }}
        {work}
        EACH {{ y[first + k * {LANES}] = vec4h(v[k] * scale); }}"""
    kernel = shoal.Kernel.build(
        "x: array<vec4h>, y: array<vec4h>",
        body.replace("EACH", f"for (var k = 0u; k < LENGTH / {LANES}; k++)"),
        constants=f"const LENGTH = {length};",
        helpers=ACROSS,
        local=LANES,
        fast=True,
    )
    block.add(kernel, groups=x.size // x.shape[-1], x=x.reshape(-1, 4), y=y.reshape(-1, 4))


def make_block(x: Buffer, y: Buffer, weights: Mapping[str, Buffer]) -> shoal.Sequence:
    """Each run takes the tokens in x, one to a row, through the block into y."""
    (tokens, width), block = x.shape, shoal.Sequence()
    heads = width // HEAD

    def product(a: Buffer, b: Buffer) -> Buffer:
        out = Buffer.empty((*a.shape[:-1], b.shape[-1]), "f2")
        shoal.matmul(a, b, out=out, sequence=block)
        return out

    def each(body: str, **arrays: Buffer) -> None:
        vectors: dict[str, Any] = {name: a.reshape(-1, 4) for name, a in arrays.items()}
        block.map(body, threads=arrays["x"].size // 4, fast=True, **vectors)

    h, chances = x.copy(), Buffer.empty((heads, tokens, tokens), "f2")
    add_rows(block, NORMALIZE, x, h)
    qkv = product(h, weights["qkv"]).reshape(tokens, 3, heads, HEAD).transpose(1, 2, 0, 3)
    add_rows(block, SOFTMAX, product(qkv[0], qkv[1].transpose(0, 2, 1)), chances)
    place = f"(i / {HEAD // 4} % {heads} * {tokens} + i / {width // 4}) * {HEAD // 4}"
    each(f"x[i] = by_head[{place} + i % {HEAD // 4}].xyzw;", x=h, by_head=product(chances, qkv[2]))
    each("y[i] = x[i].xyzw + change[i];", x=x, y=y, change=product(h, weights["out"]))
    add_rows(block, NORMALIZE, y, h)
    hidden = product(h, weights["up"])
    each(GELU, x=hidden)
    each("x[i] += change[i].xyzw;", x=y, change=product(hidden, weights["down"]))
    return block


def random_inputs(tokens: int, width: int) -> tuple[Buffer, dict[str, Buffer]]:
    shapes = {"qkv": (1, 3), "out": (1, 1), "up": (1, 4), "down": (4, 1)}
    weights = {}
    for seed, (name, (rows, columns)) in enumerate(shapes.items(), 1):
        weights[name] = shoal.random((rows * width, columns * width), "f2", seed, "normal")
        shoal.map("w[i] *= scale;", w=weights[name], scale=(rows * width) ** -0.5)
    return shoal.random((tokens, width), "f2", 0, "normal"), weights


def block_in_numpy(x: NDArray[Any], weights: Mapping[str, NDArray[Any]]) -> Any:
    def normalized(a: NDArray[Any]) -> Any:
        return (a - a.mean(1, keepdims=True)) / np.sqrt(a.var(1, keepdims=True) + 1e-5)

    q, k, v = (normalized(x) @ weights["qkv"]).reshape(len(x), 3, -1, HEAD).transpose(1, 2, 0, 3)
    chances = np.exp(q @ k.transpose(0, 2, 1) / HEAD**0.5)
    attended = chances / chances.sum(2, keepdims=True) @ v
    x = x + attended.transpose(1, 0, 2).reshape(x.shape) @ weights["out"]
    h = normalized(x) @ weights["up"]
    return x + h / 2 * (1 + np.tanh(0.79788456 * (h + 0.044715 * h**3))) @ weights["down"]


def main() -> None:
    x, weights = random_inputs(tokens=256, width=256)
    y = Buffer.empty(x.shape, "f2")
    make_block(x, y, weights).run()

    expected = block_in_numpy(
        np.asarray(x, "f4"), {n: np.asarray(w, "f4") for n, w in weights.items()}
    )
    np.testing.assert_allclose(y.read(), expected, atol=0.02)
    print(f"{len(x)} tokens are within {np.abs(y.read() - expected).max():.4f} of NumPy's in f32.")


if __name__ == "__main__":
    main()
