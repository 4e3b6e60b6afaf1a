"""Puts dtypes, and Python's own numbers, lists and dicts, in the library's terms."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._errors import ArgumentError
from ._layout import ANY, BOOL, Array, DType, Layout, Shape, type_of

SWAPPED, COMPLEX = 1, 2  # the flags of a shoal_array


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
    if layout is None or not _holds_structs(layout):
        return layout
    if layout.element:
        return _member(layout.element, name)
    return next((member.layout for member in layout.members if member.name == name), layout)


def _unnest(owner: str, value: Any, layout: Layout | None) -> tuple[Shape, list[Any]]:
    """The shape of nested lists, and the numbers or dicts in them."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc":
        return value.shape, value.ravel().tolist()
    if isinstance(value, int | float | complex | Mapping):
        return (), [value]
    if not isinstance(value, list | tuple | range):
        raise ArgumentError(
            f"{owner} was given a {type(value).__name__}; give a NumPy array or numbers"
        )
    if all(type(item) in (int, float) for item in value):
        return (len(value),), list(value)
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
    return abs(whole) < 2**64 and float(whole) != whole


def _numbers(owner: str, numbers: list[Any]) -> Array:
    """In a type that holds each of them exactly. The library converts them to the kernel's."""
    wholes = [number for number in numbers if isinstance(number, int)]
    low, high = min(wholes, default=0), max(wholes, default=0)
    if len(wholes) == len(numbers) and low >= -(2**63) and high < 2**63:
        return np.array(numbers, np.int64)
    if len(wholes) == len(numbers) and low >= 0 and high < 2**64:
        return np.array(numbers, np.uint64)
    if max(-low, high) >= 2**1023 or any(_would_round(whole) for whole in wholes):
        raise ArgumentError(
            f"{owner} was given a number too large to pass exactly; give a record of its dtype"
        )
    is_complex = any(isinstance(number, complex) for number in numbers)
    return np.array(numbers, np.complex128 if is_complex else np.float64)


def _records(owner: str, dicts: list[Any], layout: Layout | None) -> Array:
    names = list(dicts[0])
    if not names or not all(isinstance(name, str) and name for name in names):
        raise ArgumentError(f"{owner} was given a dict; its keys must be the names of members")
    if any(not isinstance(other, Mapping) or other.keys() != set(names) for other in dicts):
        raise ArgumentError(f"{owner} was given a list of dicts; give each the same keys")
    columns = {
        name: as_array(owner, [each[name] for each in dicts], _member(layout, name))
        for name in names
    }
    if any(len(column) != len(dicts) for column in columns.values()):
        raise ArgumentError(f"{owner} was given dicts whose members differ in length")
    fields = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    records = np.zeros(len(dicts), fields)
    for name, column in columns.items():
        records[name] = column
    return records


def as_array(owner: str, value: Any, layout: Layout | None) -> Array:
    """Numbers in lists become an array of that shape, and each dict a record."""
    shape, leaves = _unnest(owner, value, layout)
    dicts = [leaf for leaf in leaves if not isinstance(leaf, int | float | complex)]
    if dicts and len(dicts) < len(leaves):
        raise ArgumentError(f"{owner} was given a list of dicts and numbers; give one dict")
    return (_records(owner, leaves, layout) if dicts else _numbers(owner, leaves)).reshape(shape)
