"""The shapes and strides of views, by NumPy's rules. Strides are in bytes."""

import operator
from math import prod
from typing import Any

from ._errors import UsageError
from ._layout import Shape


def dense(shape: Shape, itemsize: int) -> Shape:
    """The strides of C order."""
    strides = [itemsize] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


def agree(shape: Shape, strides: Shape, others: Shape) -> bool:
    """Whether both put every item in the same place."""
    axes = zip(shape, strides, others, strict=True)
    return 0 in shape or all(extent == 1 or one == other for extent, one, other in axes)


def span(shape: Shape, strides: Shape, itemsize: int) -> tuple[int, int]:
    """Where the bytes of a view that is not empty start and end, from those of its first item."""
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum(min(reach, 0) for reach in reaches), sum(max(r, 0) for r in reaches) + itemsize


def _numbers(given: tuple[Any, ...]) -> Shape:
    """Arguments that are whole numbers, or one sequence of them."""
    numbers = given[0] if len(given) == 1 and isinstance(given[0], tuple | list) else given
    return tuple(map(operator.index, numbers))


def reshaped(shape: Shape, given: tuple[Any, ...]) -> Shape:
    wanted, size = _numbers(given), prod(shape)
    known = prod(extent for extent in wanted if extent != -1)
    new = tuple(size // known if extent == -1 and known else extent for extent in wanted)
    if wanted.count(-1) > 1 or prod(new) != size or any(extent < 0 for extent in new):
        raise UsageError(f"the {size} items of the shape {shape} cannot take the shape {wanted}")
    return new


def permutation(rank: int, given: tuple[Any, ...]) -> Shape:
    axes = _numbers(given) if given else tuple(reversed(range(rank)))
    order = tuple(axis + rank if axis < 0 else axis for axis in axes)
    if sorted(order) != list(range(rank)):
        raise UsageError(f"{axes} does not name each of {rank} axes once")
    return order


def resized(shape: Shape, strides: Shape, old: int, new: int) -> tuple[Shape, Shape]:
    """For the same bytes as items of another size."""
    if old == new:
        return shape, strides
    if not shape or not new or (shape[-1] > 1 and strides[-1] != old) or shape[-1] * old % new:
        raise UsageError(
            f"the last axis of {shape} must be contiguous, and whole items of {new} bytes"
        )
    return (*shape[:-1], shape[-1] * old // new), (*strides[:-1], new)


def broadcast(shape: Shape, strides: Shape, goal: Shape) -> Shape:
    """The strides that repeat a view until it has the shape `goal`."""
    extra = len(shape) - len(goal)
    padded = (1,) * -extra + shape[max(extra, 0) :]
    if any(extent != 1 for extent in shape[: max(extra, 0)]) or any(
        extent not in (1, wanted) for extent, wanted in zip(padded, goal, strict=True)
    ):
        raise UsageError(f"the shape {shape} cannot be broadcast to {goal}")
    steps = (0,) * -extra + strides[max(extra, 0) :]
    return tuple(0 if extent == 1 else step for extent, step in zip(padded, steps, strict=True))


def _position(key: Any, extent: int) -> int:
    try:
        if isinstance(key, bool):
            raise TypeError
        position = operator.index(key)
    except TypeError:
        raise IndexError(
            "a buffer is indexed by whole numbers, slices, None, ... and arrays; "
            f"not by a {type(key).__name__}"
        ) from None
    if not -extent <= position < extent:
        raise IndexError(f"the index {position} is outside an axis of {extent}")
    return position % extent


def index(shape: Shape, strides: Shape, key: Any) -> tuple[Shape, Shape, int]:
    """The shape and strides of `view[key]`, and the distance to its first item."""
    keys = list(key) if isinstance(key, tuple) else [key]
    ellipses = [place for place, each in enumerate(keys) if each is ...]
    spare = len(shape) - sum(each is not None and each is not ... for each in keys)
    if spare < 0 or len(ellipses) > 1:
        raise IndexError(f"too many indices for the shape {shape}")
    place = ellipses[0] if ellipses else len(keys)
    keys[place : place + 1] = [slice(None)] * spare

    axes, kept, skip = zip(shape, strides, strict=True), [], 0
    for each in keys:
        extent, stride = (1, 0) if each is None else next(axes)
        if each is None or isinstance(each, slice):
            chosen = range(extent)[each or slice(None)]
            kept.append((len(chosen), stride * chosen.step))
            skip += stride * chosen.start
        else:
            skip += stride * _position(each, extent)
    return tuple(extent for extent, _ in kept), tuple(stride for _, stride in kept), skip
