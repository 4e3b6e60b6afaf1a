"""What a kernel takes, and how that lies in memory, in NumPy's terms."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, NewType

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]
Shape = tuple[int, ...]
Handle = NewType("Handle", object)  # a capsule from _native

# By shoal_type. A kernel's bool takes four bytes.
SCALARS: tuple[DType, ...] = tuple(
    np.dtype(code)
    for code in ("u1", "u4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")
)
ANY, BOOL = 0, 1
_PADDED = {"shoal": "padded"}
_TYPES = {dtype: type for type, dtype in enumerate(SCALARS)}


def type_of(dtype: DType) -> int:
    """The shoal_type of a dtype; ANY if there is none."""
    return _TYPES.get(dtype, ANY)


def without_padding(array: Array, element: DType) -> Array:
    """The first column of an array that was made with `element`, the dtype of a padded scalar.

    NumPy turns that dtype into an axis, and only its mark tells the result from a plain table.
    """
    marked = array.dtype.metadata == _PADDED and array.ndim > 1
    return array[..., 0] if marked and array.shape[-1:] == element.shape else array


def as_bytes(array: Array) -> Array:
    """The bytes of a C-ordered array, with no copy."""
    return array.reshape(-1).view(np.uint8)


class Member(NamedTuple):
    name: str
    offset: int
    layout: "Layout"


@dataclass(frozen=True)
class Layout:
    """A type of the kernel's: a scalar, vector, matrix, array, struct or opaque run of bytes."""

    kind: str = field(repr=False)
    _type: int = field(repr=False)
    name: str
    size: int
    count: int = field(repr=False)
    stride: int = field(repr=False)
    element: "Layout | None" = field(repr=False)
    members: tuple[Member, ...] = field(repr=False)

    @property
    def open_end(self) -> "Layout | None":
        """The runtime array that it is, or ends with."""
        last = self.members[-1].layout if self.members else self
        return last if last.kind == "array" and not last.count else None

    @property
    def by_row(self) -> bool:
        """Whether it is a matrix that is stored by row."""
        return (
            self.kind == "matrix" and self.element is not None and self.element.stride > self.stride
        )

    def closed(self, length: int) -> "Layout":
        """The same struct, with a length for the runtime array at its end."""
        *head, (name, offset, end) = self.members
        members = (*head, Member(name, offset, replace(end, count=length)))
        return replace(self, members=members, size=offset + length * end.stride)

    def dtype(self, room: int = 0) -> DType:
        """Its dtype, padded to `room` bytes. Padding in an array or matrix shows as columns."""
        if self.kind == "opaque":
            return np.dtype((np.void, max(room, self.size)))
        if self.members:
            names, offsets, layouts = zip(*self.members, strict=True)
            formats = [layout.dtype() for layout in layouts]
            size = max(room, offsets[-1] + formats[-1].itemsize)
            return np.dtype(
                {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
            )
        if self.element is None:
            scalar = SCALARS[self._type]
            if room <= scalar.itemsize:
                return scalar
            return np.dtype((np.dtype(scalar, metadata=_PADDED), room // scalar.itemsize))
        if self.by_row:
            shape = (self.element.count, self.element.stride // self.stride)
            return np.dtype((SCALARS[self._type], shape))
        item = self.element.dtype(self.stride)
        return np.dtype((item.base, (max(self.count, room // self.stride), *item.shape)))


@dataclass(frozen=True)
class Param:
    """A parameter. `used`, `read` and `written` say what the entry point does with it."""

    name: str
    kind: str
    group: int
    binding: int
    used: bool
    read: bool
    written: bool
    maybe_written: bool  # a raw pointer that is not const, or a view of what another view writes
    optional: bool
    dimensions: int = field(repr=False)
    layered: bool = field(repr=False)
    layout: Layout | None
    view: bool = field(repr=False)  # one of several blocks at a binding
    format_channels: int = field(repr=False)  # of a texture that declares its format, else 0
    format_dtype: DType | None = field(repr=False)


def make_layout(described: tuple[Any, ...]) -> Layout:
    kind, type, name, size, count, stride, element, members = described
    members = tuple(Member(name, offset, make_layout(inner)) for name, offset, inner in members)
    return Layout(kind, type, name, size, count, stride, element and make_layout(element), members)


def make_param(described: tuple[Any, ...]) -> Param:
    *facts, layout, view, channels, type = described
    facts += layout and make_layout(layout), view, channels, SCALARS[type] if type else None
    return Param(*facts)
