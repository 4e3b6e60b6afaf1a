"""The built-in operations. docs/operations.md has their rules.

Each takes `device=` and `out=`. From host arrays they give NumPy's arrays and scalars, and from
buffers or device tensors they give buffers. With `sequence=`, they add a pass instead of running.
"""

from math import prod
from operator import index
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._arguments import Pipe
from ._buffer import Buffer, form_of
from ._device import DeviceLike
from ._errors import ArgumentError
from ._layout import DType, Shape
from ._operands import Operand, Operation, Request
from ._sequence import Sequence

_INDEX = np.dtype(np.uint32)


def _whole(name: str, value: Any, least: int = 0, most: int = 2**64 - 1) -> int:
    if not hasattr(value, "__index__") or not least <= index(value) <= most:
        raise ArgumentError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return index(value)


def _text(name: str, value: Any, example: str) -> str:
    if not isinstance(value, str):
        raise ArgumentError(f'{name} must be text such as "{example}", not {value!r:.60}')
    return value


def _limits(range: Any) -> tuple[float, float]:
    try:
        low, high = range
        return float(low), float(high)
    except (TypeError, ValueError):
        raise ArgumentError(f"range must be a pair of numbers, not {range!r:.60}") from None


def _length(count: int | None) -> int:
    """The library's `count`, where 0 is all."""
    return 0 if count is None else _whole("count", count, 1)


def _read_elements(
    operation: Operation, x: Any, count: int | None, named: dict[str, Any]
) -> tuple[str | None, DType, Shape]:
    """Adds an array or an expression. Gives the latter, and the elements' dtype and shape."""
    expression = x if isinstance(x, str) else None
    arrays = [] if isinstance(x, str) else [operation.read(x, "x")]
    arrays += operation.read_named(named)
    dtype, size = operation.describe(expression, _length(count))
    shapes = (a.shape for a in arrays if not isinstance(a, Pipe) and a.size == size)
    return expression, dtype, next(shapes, (size,))


def _widened(dtype: DType, op: str, smallest: int) -> DType:
    """Sums and products of integers of fewer than `smallest` bytes take 64 bits, as in NumPy."""
    if op in ("+", "*") and dtype.kind in "biu" and dtype.itemsize < smallest:
        return np.dtype(np.uint64 if dtype.kind == "u" else np.int64)
    return dtype


def _result_dtype(out: Any, dtype: DTypeLike | None, usual: DType) -> DTypeLike:
    given = getattr(out, "dtype", None)
    if dtype is not None and isinstance(given, np.dtype) and given != np.dtype(dtype):
        raise ArgumentError(f"out is {given}, and dtype is {np.dtype(dtype)}; leave dtype out")
    return usual if dtype is None else dtype


def _split_at_axis(shape: Shape, axis: int | None) -> tuple[Shape, int, int]:
    """The results' shape, and the axis's length and stride as the library takes them."""
    if axis is None:
        return (), 0, 0
    axis = _whole("axis", axis, -len(shape), len(shape) - 1) % len(shape)
    rest = shape[:axis] + shape[axis + 1 :]
    return rest, shape[axis], prod(shape[axis + 1 :] if shape[axis] else rest)


def reduce(
    x: Any,
    /,
    op: str = "+",
    axis: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    count: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
    sequence: Sequence | None = None,
    name: str | None = None,
    **named: Any,
) -> Any:
    """Combines the elements of an array, or of WGSL such as "x[i] * y[i]" with x= and y=.

    `op` is "+", "*", "min", "max", "argmin" or "argmax"; or WGSL in a and b, with `identity=`.
    """
    op = _text("op", op, "+")
    operation = Operation(device, sequence, name)
    expression, held, shape = _read_elements(operation, x, count, named)
    shape, length, stride = _split_at_axis(shape, axis)
    usual = _INDEX if op in ("argmin", "argmax") else _widened(held, op, 8)
    result = operation.write(out, shape, _result_dtype(out, dtype, usual))
    if prod(shape):
        operation.run(Request("reduce", op, expression, _length(count), length, stride))
    return result[()] if out is None and isinstance(result, np.ndarray) and not shape else result


def scan(
    x: Any,
    /,
    op: str = "+",
    exclusive: bool = False,
    *,
    dtype: DTypeLike | None = None,
    count: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
    sequence: Sequence | None = None,
    name: str | None = None,
    **named: Any,
) -> Any:
    """Gives each element combined with all before it. `x` and `op` are as for reduce."""
    op = _text("op", op, "+")
    operation = Operation(device, sequence, name)
    expression, held, shape = _read_elements(operation, x, count, named)
    result = operation.write(out, (prod(shape),), _result_dtype(out, dtype, _widened(held, op, 4)))
    operation.run(Request("scan", op, expression, _length(count), exclusive=exclusive))
    return result


def _form_of_row(row: Operand, name: str, count: int | None) -> tuple[Shape, Any]:
    if isinstance(row, Pipe):
        return (), row.dtype
    if row.ndim != 1:
        raise ArgumentError(f"{name} must have one axis, not the shape {row.shape}; reshape it")
    return (min(_length(count) or row.size, row.size),), row.dtype.newbyteorder("=")


def _pair(out: Any, parts: str) -> tuple[Any, Any]:
    if out is not None and not (isinstance(out, tuple) and len(out) == 2):
        raise ArgumentError(f"out must be a pair: {parts}")
    return out or (None, None)


def sort(
    keys: Any,
    values: Any = None,
    descending: bool = False,
    *,
    count: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
    sequence: Sequence | None = None,
    name: str | None = None,
) -> Any:
    """Gives the sorted keys; or, with values, the pair of both. It is stable, with NaN last."""
    operation = Operation(device, sequence, name)
    request = Request("sort", length=_length(count), descending=descending)
    # The library takes each output straight after its input.
    key_form = _form_of_row(operation.read(keys, "keys"), "keys", count)
    if values is None:
        result = operation.write(out, *key_form)
    else:
        values = operation.look_at(values, "values")
        outs = _pair(out, "the sorted keys and the sorted values")
        sorted_keys = operation.write(outs[0], *key_form)
        value_form = _form_of_row(operation.read(values, "values"), "values", count)
        result = sorted_keys, operation.write(outs[1], *value_form)
    operation.run(request)
    return result


def argsort(
    keys: Any,
    descending: bool = False,
    *,
    dtype: DTypeLike | None = None,
    count: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
    sequence: Sequence | None = None,
    name: str | None = None,
) -> Any:
    """Gives the indices that would sort the keys, by default as uint32."""
    operation = Operation(device, sequence, name)
    shape, _ = _form_of_row(operation.read(keys, "keys"), "keys", count)
    result = operation.write(out, shape, _result_dtype(out, dtype, _INDEX))
    operation.run(Request("argsort", length=_length(count), descending=descending))
    return result


def select(
    x: Any,
    condition: Any,
    /,
    *,
    count: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
    sequence: Sequence | None = None,
    name: str | None = None,
    **named: Any,
) -> Any:
    """Gives the elements for which WGSL such as "x[i] > 0.5" holds, in their order.

    The condition may be an array instead, as in NumPy's x[mask]. It waits to learn how many there
    are, unless `out` is a pair: room for all, and one integer.
    """
    if isinstance(condition, Pipe | list) or hasattr(condition, "__dlpack__"):
        condition, named = "mask[i]", {**named, "mask": condition}
    condition = _text("the condition", condition, "x[i] > 0")
    operation = Operation(device, sequence, name)
    operation.read(x, "x")
    dtype, size = operation.describe(None, _length(count))
    operation.read_named(named)
    waits = not isinstance(out, tuple) and not sequence
    room, counter = (out, np.empty((), _INDEX)) if waits else _pair(out, "room for x, and a count")
    room = operation.write(room, (size,), dtype)
    operation.write(counter, (), _INDEX)
    operation.run(Request("select", condition, length=_length(count)))
    if not waits:
        return out
    if out is None and isinstance(room, np.ndarray):
        room.resize(int(counter), refcheck=False)
    return room.reshape(-1)[: int(counter)]


def histogram(
    x: Any,
    /,
    bins: int,
    range: tuple[float, float],
    *,
    dtype: DTypeLike | None = None,
    count: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
    sequence: Sequence | None = None,
    name: str | None = None,
    **named: Any,
) -> Any:
    """Gives the counts of numpy.histogram, by default as uint32. `x` is as for reduce."""
    operation = Operation(device, sequence, name)
    expression, _, _ = _read_elements(operation, x, count, named)
    bins = _whole("bins", bins, 1, 2**30)
    result = operation.write(out, (bins,), _result_dtype(out, dtype, _INDEX), sized=True)
    low, high = _limits(range)
    operation.run(Request("histogram", None, expression, _length(count), low=low, high=high))
    return result


def random(
    shape: int | Shape,
    dtype: DTypeLike | None = None,
    seed: int = 0,
    distribution: str = "uniform",
    *,
    out: Any = None,
    device: DeviceLike = None,
    sequence: Sequence | None = None,
    name: str | None = None,
) -> Any:
    """Gives a buffer of "uniform" or "normal" numbers, by default of float32.

    Uniform floats are from 0 to below 1, and integers have random bits.
    """
    if distribution not in ("uniform", "normal"):
        raise ArgumentError(f'the distribution is "uniform" or "normal", not {distribution!r}')
    operation = Operation(device, sequence, name)
    form = form_of(shape, _result_dtype(out, dtype, np.dtype(np.float32)))
    if out is None and not sequence:
        out = Buffer.empty(*form, device=device)
    result = operation.write(out, *form, sized=True)
    operation.run(Request("random", normal=distribution == "normal", seed=_whole("seed", seed)))
    return result
