"""Puts dtypes, and Python's own numbers, lists and dicts, in the library's terms."""

from array import array as TypedArray
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ._errors import ArgumentError
from ._layout import ANY, BOOL, Array, DType, Layout, Shape, type_of

SWAPPED, COMPLEX = 1, 2  # the flags of a shoal_array
_PLAIN = frozenset((int, float, bool))


class Field(NamedTuple):
    """A shoal_array that has no strides, as arguments.c reads it."""

    name: str
    offset: int
    shape: Shape
    type: int
    item_size: int
    flags: int
    fields: tuple[Any, ...]


def describe_dtype(owner: str, dtype: DType, name: str = "", offset: int = 0) -> Field:
    """`owner` is the parameter that it is for."""
    item, shape = dtype.base, dtype.shape
    if item.hasobject:
        raise ArgumentError(f"{owner} is an array of Python objects; convert it with .astype()")
    if item.kind == "V" and item.itemsize:
        places: Mapping[str, tuple[Any, ...]] = item.fields or {}
        fields = tuple(
            describe_dtype(owner, item[field], field, places[field][1])
            for field in item.names or ()
        )
        return Field(name, offset, shape, ANY, item.itemsize, 0, fields)
    number = np.dtype(f"f{item.itemsize // 2}") if item.kind == "c" else item.newbyteorder("=")
    type = BOOL if item.kind == "b" else type_of(number)
    if type == ANY:
        raise ArgumentError(
            f"{owner} has the dtype {item}, which no kernel takes; give integers or floats of at "
            "most 64 bits"
        )
    flags = (0 if item.isnative else SWAPPED) | (COMPLEX if item.kind == "c" else 0)
    return Field(name, offset, shape, type, item.itemsize, flags, ())


def _holds_structs(layout: Layout | None) -> bool:
    return layout is not None and (layout.kind == "struct" or _holds_structs(layout.element))


def _member(layout: Layout | None, name: str) -> Layout | None:
    """A block of one member has that member's layout."""
    inner = layout
    while inner and inner.element:
        inner = inner.element
    for member in inner.members if inner else ():
        if member.name == name:
            return member.layout
    return layout


class Packed(NamedTuple):
    """Python's numbers and dicts as an array's bytes, which are cheaper to make than an array."""

    item: Any  # the code of a number, or a (name, item, shape) for each field
    shape: Shape
    data: bytes

    def to_array(self) -> Array:
        return np.ndarray(self.shape, _dtype_of(self.item), self.data)


@lru_cache(256)
def _dtype_of(item: Any) -> DType:
    if isinstance(item, str):
        return np.dtype(item)
    return np.dtype([(name, _dtype_of(inner), shape) for name, inner, shape in item])


def _unnest(owner: str, value: Any, layout: Layout | None) -> tuple[Shape, list[Any]]:
    """The shape of nested lists, and the numbers or dicts in them."""
    if type(value) in (list, tuple) and _PLAIN.issuperset(map(type, value)):
        return (len(value),), list(value)
    if type(value) in _PLAIN:
        return (), [value]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
        return value.shape, value.ravel().tolist()
    if isinstance(value, int | float | complex | Mapping):
        return (), [value]
    if not isinstance(value, list | tuple | range):
        raise ArgumentError(
            f"{owner} was given a {type(value).__name__}; give a NumPy array or numbers"
        )
    parts = [_unnest(owner, item, layout) for item in value]
    leaves = [leaf for _, inner in parts for leaf in inner]
    if all(shape == parts[0][0] for shape, _ in parts):
        return (len(parts), *parts[0][0]), leaves
    # The members of a struct may be listed in order, and differ in size.
    if not _holds_structs(layout):
        raise ArgumentError(f"{owner} was given lists of different lengths; make them the same")
    return (len(leaves),), leaves


def _would_round(whole: int) -> bool:
    """Only a float can be meant by a number that no integer type holds, and a float may round."""
    return abs(whole) >= 2**1023 or (abs(whole) < 2**64 and float(whole) != whole)


def _pack_numbers(owner: str, shape: Shape, numbers: list[Any]) -> Packed:
    """In a type that holds each of them exactly. The library converts them to the kernel's."""
    wholes = [number for number in numbers if isinstance(number, int)]
    if len(wholes) == len(numbers):
        for code in "qQ":
            try:
                return Packed(code, shape, TypedArray(code, wholes).tobytes())
            except OverflowError:
                continue
    if any(map(_would_round, wholes)):
        raise ArgumentError(
            f"{owner} was given a number too large to pass exactly; give a record of its dtype"
        )
    try:
        return Packed("d", shape, TypedArray("d", numbers).tobytes())
    except TypeError:
        pass
    if any(isinstance(number, Mapping) for number in numbers):
        raise ArgumentError(f"{owner} was given a list of dicts and numbers; give one dict")
    return Packed("D", shape, np.array(numbers, "D").tobytes())


def _pack_dicts(owner: str, shape: Shape, dicts: list[Any], layout: Layout | None) -> Packed:
    first, count = dicts[0], len(dicts)
    if any(not isinstance(other, Mapping) or other.keys() != first.keys() for other in dicts[1:]):
        raise ArgumentError(f"{owner} was given a list of dicts; give each the same keys")
    fields, columns = [], []
    for name in first:
        if not isinstance(name, str) or not name:
            raise ArgumentError(f"{owner} was given a dict whose keys are not names of members")
        values = [each[name] for each in dicts] if count > 1 else first[name]
        item, axes, data = pack(owner, values, _member(layout, name))
        if count > 1 and axes[0] != count:
            raise ArgumentError(f"{owner} was given dicts in which {name} differs in length")
        fields.append((name, item, axes[count > 1 :]))
        columns.append((data, len(data) // count))
    rows = [data[row * size : (row + 1) * size] for row in range(count) for data, size in columns]
    return Packed(tuple(fields), shape, b"".join(rows))


def pack(owner: str, value: Any, layout: Layout | None) -> Packed:
    """Numbers in lists become an array of that shape, and each dict a record."""
    shape, leaves = _unnest(owner, value, layout)
    if leaves and type(leaves[0]) not in _PLAIN and isinstance(leaves[0], Mapping):
        return _pack_dicts(owner, shape, leaves, layout)
    return _pack_numbers(owner, shape, leaves)
