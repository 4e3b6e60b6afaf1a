"""The product of matrices, with NumPy's rules for shapes."""

from functools import lru_cache
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np

from . import _strides
from ._arguments import Pipe
from ._buffer import Buffer, device_array
from ._device import DeviceLike
from ._errors import ArgumentError
from ._layout import Array, Shape
from ._operands import Operation, Request
from ._sequence import Sequence

Strides = tuple[int, int, int]  # between batches, rows and columns, in elements


def _batch_stride(batch: Shape, strides: Shape) -> int | None:
    """The one step that goes through all the axes of a batch, if there is one."""
    steps = [(extent, step) for extent, step in zip(batch, strides, strict=True) if extent > 1]
    for (_, outer), (extent, inner) in pairwise(steps):
        if outer != extent * inner:
            return None
    return steps[-1][1] if steps else 0


@lru_cache(256)
def _run_of(own: Shape, strides: Shape, shape: Shape, size: int) -> tuple[int, Strides] | None:
    """The length of the run of memory that holds a stack of matrices, and its strides in that.

    None if the library cannot take it as it lies. `size` is that of an item.
    """
    strides = _strides.broadcast(own, strides, shape)
    batch = _batch_stride(shape[:-2], strides[:-2])
    if batch is None or not prod(shape) or any(step < 0 or step % size for step in strides):
        return None
    span = sum((extent - 1) * step for extent, step in zip(shape, strides, strict=True)) // size + 1
    steps = batch // size, strides[-2] // size, strides[-1] // size
    # The library would take all zeros for C order.
    return (span, steps) if any(steps) or prod(shape) == 1 else None


def _stack(x: Array | Buffer | Pipe, own: Shape, shape: Shape, keeps: bool) -> tuple[Any, Strides]:
    """An operand whose matrices have the shape `own`, repeated to fill `shape`.

    A sequence `keeps` its operands, so a copy would miss their later changes.
    """
    rows, columns = shape[-2:]
    if isinstance(x, Pipe):
        if prod(own) not in (rows * columns, prod(shape)):
            raise ArgumentError(f"pipe {x.name} must hold one matrix, or one for each of the batch")
        return Pipe(x.name, x.count or prod(own), x.dtype), (0, 0, 0)
    if x.ndim == 1:
        x = x[None] if own[0] == 1 else x[:, None]
    run = _run_of(own, x.strides, shape, x.dtype.itemsize)
    if isinstance(x, np.ndarray):
        if not run or run[0] > 2 * x.size:  # uploading long gaps costs more than closing them
            return np.broadcast_to(x, shape), (0, 0, 0)
        return np.lib.stride_tricks.as_strided(x, run[:1], (x.itemsize,)), run[1]
    if run:
        return (x if x.contiguous else x._view(run[:1])), run[1]
    if keeps and x.size:
        raise ArgumentError(
            "a sequence cannot copy an operand; give one whose batch has one stride"
        )
    return x._view(shape, _strides.broadcast(own, x.strides, shape)).copy(), (0, 0, 0)


def _operand(value: Any, name: str, shape: Shape | None) -> tuple[Array | Buffer | Pipe, Shape]:
    if isinstance(value, Pipe):
        if shape is None:
            raise ArgumentError(f"a pipe has no shape, so give {name}_shape=")
        return value, tuple(shape)
    buffer = device_array(value, name)
    array = np.asarray(value) if buffer is None else buffer
    array = array if shape is None else array.reshape(shape)
    return array, array.shape


@lru_cache(256)
def _shapes(a_shape: Shape, b_shape: Shape) -> tuple[Shape, Shape, Shape, Shape]:
    """Those of the operands as matrices, of their batch, and of the product."""
    left_shape = (1, *a_shape) if len(a_shape) == 1 else a_shape
    right_shape = (*b_shape, 1) if len(b_shape) == 1 else b_shape
    mismatch = f"cannot multiply arrays of the shapes {a_shape} and {b_shape}"
    if not a_shape or not b_shape or left_shape[-1] != right_shape[-2]:
        raise ArgumentError(f"{mismatch}; a needs as many columns as b has rows")
    m, n, batch = left_shape[-2], right_shape[-1], left_shape[:-2]
    if batch != right_shape[:-2]:
        try:
            batch = np.broadcast_shapes(batch, right_shape[:-2])
        except ValueError:
            raise ArgumentError(f"{mismatch}; their leading axes must be equal, or 1") from None
    shape = (*batch, *(m,) * (len(a_shape) > 1), *(n,) * (len(b_shape) > 1))
    return left_shape, right_shape, batch, shape


def matmul(
    a: Any,
    b: Any,
    *,
    out: Any = None,
    device: DeviceLike = None,
    sequence: Sequence | None = None,
    name: str | None = None,
    a_shape: Shape | None = None,
    b_shape: Shape | None = None,
) -> Any:
    """Gives `a @ b`, as NumPy would. Sums of float16 are kept in float32, which `out` may be.

    `a_shape` and `b_shape` are for operands that are pipes.
    """
    (left, a_shape), (right, b_shape) = _operand(a, "a", a_shape), _operand(b, "b", b_shape)
    left_shape, right_shape, batch, shape = _shapes(a_shape, b_shape)
    (m, k), n = left_shape[-2:], right_shape[-1]
    if not (
        sequence or isinstance(left, Pipe) or isinstance(right, Pipe) or left.dtype is right.dtype
    ):
        dtype = np.promote_types(left.dtype, right.dtype)
        left, right = (x if x.dtype == dtype else x.astype(dtype) for x in (left, right))

    operation = Operation(device, sequence, name)
    left, left_strides = _stack(left, left_shape, (*batch, m, k), bool(sequence))
    right, right_strides = _stack(right, right_shape, (*batch, k, n), bool(sequence))
    left, right = operation.read(left, "a"), operation.read(right, "b")
    if getattr(out, "ndim", 0) > 1 and tuple(out.shape) != shape:
        raise ArgumentError(f"out has the shape {tuple(out.shape)}, and the product {shape}")
    result = operation.write(out, shape, left.dtype or right.dtype, sized=True)
    if prod(shape):
        sizes = m, n, k, prod(batch), left_strides, right_strides
        operation.run(Request("matmul", product=sizes))
    return result[()] if out is None and isinstance(result, np.ndarray) and not shape else result
