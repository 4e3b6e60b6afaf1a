"""Makes the library's arguments from Python objects: converts what is safe, refuses the rest."""

from array import array as TypedArray
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from math import prod
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from . import _cuda, _native
from ._buffer import Buffer
from ._errors import ArgumentError
from ._layout import ANY, BOOL, SCALARS, Array, DType, Layout, Param, Shape, as_bytes, type_of
from ._texture import Sampling, Texture

# shoal_arg_kind
NONE, IN, OUT, INOUT, VALUE, BUFFER, RANGE, TEXTURE, SAMPLER, LOCAL, PIPE = range(11)


@dataclass(frozen=True)
class Out:
    """Marks an array as an output only: it is not uploaded, and the kernel sees zeros."""

    array: Array


@dataclass(frozen=True)
class Local:
    """Elements of an OpenCL C kernel's local memory."""

    count: int


@dataclass(frozen=True)
class Pipe:
    """A named buffer that a sequence owns: one element a thread, or `count` elements."""

    name: str
    count: int = 0


class Argument(NamedTuple):
    """A shoal_arg, as launch.c reads it."""

    kind: int
    data: object = 0  # a capsule, bytes, or a number for `value`
    type: int = ANY
    items: int = 0
    item_size: int = 1
    offset: int = 0
    length: int = -1  # its vote for the number of threads
    finish: Callable[[], object] | None = None


class FastSlot(NamedTuple):
    """What launch.c needs to pass a C-ordered array of `dtype` by itself."""

    adapt: Callable[[Any], Argument]
    dtype: DType | None
    kind: int
    type: int
    stride: int
    sets_threads: bool


def _outer_shape(shape: Shape, item_size: int, size: int) -> Shape | None:
    """The axes before those that together take exactly `size` bytes."""
    rank = len(shape)
    while item_size < size and rank:
        rank -= 1
        item_size *= shape[rank]
    return shape[:rank] if item_size == size else None


def _field_paths(dtype: DType) -> Iterator[tuple[str, ...]]:
    if not dtype.base.names:
        yield ()
    for name in dtype.base.names or ():
        yield from ((name, *rest) for rest in _field_paths(dtype.base[name]))


def _copy_all(pairs: list[tuple[Array, Array]]) -> None:
    for to, source in pairs:
        to[...] = source


class Slot:
    """One parameter of a kernel, or one member of a parameter."""

    def __init__(
        self, name: str, param: Param, member: Layout | None = None, *, input_only: bool = False
    ) -> None:
        self.name, self.param, self.input_only = name, param, input_only
        self.written = param.written and not input_only
        self.kind = INOUT if self.written or (param.maybe_written and not input_only) else IN
        self.is_value = member is not None or param.kind in ("uniform", "value", "constant")
        self.layout = layout = (
            member or param.layout or Layout("opaque", ANY, param.kind, 1, 0, 0, None, ())
        )
        self.is_array = layout.kind == "array"
        # The data is a run of items: an array's elements, or else one whole.
        self.item = layout.element if self.is_array and layout.element else layout
        self.stride = layout.stride if self.is_array else layout.size
        self.dtype = self.item.dtype(self.stride)
        self.packed_size = self.item.packed_size
        # Of a vector or matrix, without padding.
        self.packed_shape = next(self.item.leaves()).shape if self.item.element else ()
        self.scalar = SCALARS[layout._type] if layout._type != ANY else None
        self.sets_threads = param.used and not self.is_value and self.is_array and not layout.count
        plain = (
            self.is_array
            and not self.is_value
            and self.packed_size == self.stride
            and layout._type != BOOL
            and self.item.kind != "matrix"
            and (param.kind != "attribute" or self.item.kind == "scalar")
        )
        self.fast = FastSlot(
            self.adapt,
            self.scalar if plain else None,
            self.kind,
            layout._type,
            self.stride,
            self.sets_threads,
        )

    def refuse(self, given: str, cure: str) -> ArgumentError:
        return ArgumentError(f"{self.name} is {self.layout.name}, but was given {given}; {cure}")

    def adapt(self, value: Any) -> Argument:
        if isinstance(value, Buffer):
            return self._buffer(value)
        if isinstance(value, np.ndarray):
            return self._array(value, self.kind)
        if isinstance(value, Out):
            if not isinstance(value.array, np.ndarray):
                raise self.refuse(
                    f"Out({type(value.array).__name__})", "Out is for NumPy arrays only"
                )
            return self._array(value.array, OUT)
        if isinstance(value, Texture):
            return Argument(TEXTURE, value._handle)
        if isinstance(value, Sampling):
            return Argument(SAMPLER, int(value), type_of(np.dtype(np.uint64)), 1, 8)
        if isinstance(value, Pipe):
            return Argument(PIPE, value.name.encode() + b"\0", ANY, value.count, 0)
        if isinstance(value, Local):
            return Argument(LOCAL, items=value.count * self.stride)
        if value is None:
            return Argument(NONE)
        if isinstance(value, bytes | bytearray):
            return self._array(np.frombuffer(value, "V1"), self.kind)
        if isinstance(value, np.void):
            return self._array(np.asarray(value), IN)
        if hasattr(value, "__dlpack__"):
            return self._foreign(value)
        if isinstance(value, memoryview | TypedArray):
            return self._array(np.asarray(value), self.kind)
        return self._numbers(value)

    # ---- Values ----

    def _part(self, value: Any, layout: Layout, *, several: bool = False) -> list[Any]:
        """A member, column or element, whose numbers must not run into the next one."""
        numbers, wanted = list(self._flatten(value, layout)), layout.scalar_count
        if not layout.open_end and (len(numbers) % wanted if several else len(numbers) != wanted):
            raise self.refuse(f"{len(numbers)} numbers for a {layout.name}", f"it takes {wanted}")
        return numbers

    def _flatten(self, value: Any, layout: Layout) -> Iterator[Any]:
        if isinstance(value, Mapping) and len(value) == 1 and not layout.members:
            # A block of one member has that member's layout.
            yield from self._flatten(next(iter(value.values())), layout)
        elif isinstance(value, Mapping):
            names = [member.name for member in layout.members]
            if set(value) != set(names):
                raise self.refuse(f"the members {list(value)}", f"{layout.name} has {names}")
            for member in layout.members:
                yield from self._part(value[member.name], member.layout)
        elif isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            yield from self._flatten(value.tolist(), layout)
        elif isinstance(value, list | tuple | range):
            element = layout.element
            for item in value:
                if element and element.kind != "scalar" and not np.isscalar(item):
                    yield from self._part(item, element, several=layout.kind == "array")
                else:
                    yield from self._flatten(item, element or layout)
        elif isinstance(value, int | float):
            yield value
        else:
            raise self.refuse(f"a {type(value).__name__}", "give a NumPy array or numbers")

    def _numbers(self, value: Any) -> Argument:
        if self.written:
            raise self.refuse(f"a {type(value).__name__}", "the kernel writes it, so give an array")
        if self.item.kind == "opaque":
            raise self.refuse("numbers", "its members cannot be seen, so give a record or bytes")
        numbers = list(self._flatten(value, self.layout))
        wholes = [number for number in numbers if isinstance(number, int)]
        low, high = min(wholes, default=0), max(wholes, default=0)
        if len(wholes) < len(numbers) or (self.scalar is not None and self.scalar.kind == "f"):
            dtype, exact = "f8", len(wholes) == len(numbers) or max(-low, high) <= 2**53
        else:
            dtype, exact = (
                ("i8", low >= -(2**63) and high < 2**63) if low < 0 else ("u8", high < 2**64)
            )
        if not exact:
            raise self.refuse("a number too large to pass exactly", "give a record of its dtype")
        array = np.array(numbers, dtype)
        return Argument(VALUE, array, type_of(array.dtype), array.size, 8)

    # ---- Arrays ----

    def outer_shape(self, shape: Shape, dtype: DType) -> Shape:
        """The shape of an array in items, or a refusal. Padded items are counted as they are."""
        return self._measure(shape, dtype, repack=True)[0]

    def _vertex_format(self, shape: Shape, dtype: DType) -> tuple[Shape, int] | None:
        """A vertex kernel also takes bytes, and vectors of another length, and converts them."""
        if self.param.kind != "attribute" or self.item.kind not in ("scalar", "vector"):
            return None
        is_bytes = dtype.char in "bB"
        if self.item.kind == "vector" and len(shape) > 1 and 2 <= shape[-1] <= 4:
            converts = is_bytes or type_of(dtype) == self.layout._type
            return (shape[:-1], shape[-1] * dtype.itemsize) if converts else None
        channels = max(self.item.count, 1)
        count, rest = divmod(prod(shape), channels)
        return ((count,), channels) if is_bytes and not rest else None

    def _refuse_dtype(self, dtype: DType) -> ArgumentError:
        cure = f"use the dtype {self.dtype}, which Kernel.dtype gives"
        if self.scalar is not None and not dtype.names:
            cure = f"convert it with .astype(numpy.{self.scalar})"
        return self.refuse(f"an array of {dtype}", cure)

    def _goes_by_column(self, shape: Shape, *, repack: bool) -> bool:
        """Refuses matrices that would fit, but be transposed."""
        axes, by_column = shape[-2:], self.packed_shape
        if axes == self.dtype.shape:
            return not self.item.by_row
        if axes == by_column[::-1] != by_column:
            raise self.refuse(f"the shape {shape}", "matrices go by column; use .swapaxes(-1, -2)")
        if axes == by_column and self.item.by_row and not repack:
            raise self.refuse(f"the shape {shape}", "it lies by row, as Kernel.dtype shows")
        return True

    def _measure(self, shape: Shape, dtype: DType, *, repack: bool) -> tuple[Shape, int]:
        """The shape in items and the size of one; as given, for what is not an array."""
        if repack and (converted := self._vertex_format(shape, dtype)):
            return converted
        raw = self.item.kind == "opaque" or (dtype.kind == "V" and not dtype.names)
        wanted = self.dtype.base if dtype.names else self.scalar
        if not raw and (wanted is None or dtype != wanted):
            raise self._refuse_dtype(dtype)
        tight = repack and not raw and not dtype.names
        if self.item.kind == "matrix" and not raw:
            tight &= self._goes_by_column(shape, repack=repack)
        if not self.is_array:
            whole = tight and prod(shape) * dtype.itemsize == self.packed_size
            return ((), self.packed_size) if whole else (shape, dtype.itemsize)
        if tight and self.item.kind == "scalar" and shape[1:][-1:] == self.dtype.shape != ():
            raise self.refuse(
                f"the shape {shape}, whose last axis may be padding",
                "give array[..., 0] if it is, else array.ravel()",
            )
        for size in (self.packed_size, self.stride) if tight else (self.stride,):
            outer = _outer_shape(shape, dtype.itemsize, size)
            if outer is not None:
                return outer, size
        row = prod(shape if raw else shape[-1:]) * dtype.itemsize
        if (raw or self.packed_size == self.stride) and row % self.stride == 0:
            return (prod(shape) * dtype.itemsize // self.stride,), self.stride
        axes = self.packed_shape if tight else self.dtype.shape
        axes = axes or ((self.packed_size if tight else self.stride) // dtype.itemsize,)
        raise self.refuse(
            f"the shape {shape}",
            f"its elements are {self.stride} bytes apart, so give the shape "
            f"(n, {', '.join(map(str, axes))})",
        )

    def _takes_as_numbers(self, array: Array, kind: int) -> bool:
        """Whether it is for a value, or for a read-only block that it does not fit as it lies."""
        if array.dtype.kind == "V" or self.item.kind == "opaque":
            return False
        if self.param.kind != "storage" or self.is_value or self.input_only:
            return self.is_value
        padded = self.packed_size < self.stride <= array.nbytes < self.stride + 16
        fits = array.dtype == self.scalar and (padded or array.nbytes == self.packed_size)
        return kind == IN and not (self.is_array or self.layout.open_end or fits)

    def _array(self, array: Array, kind: int) -> Argument:
        if array.dtype.hasobject:
            raise self.refuse("an array of Python objects", "convert it with .astype()")
        names = array.dtype.names or ()
        if len(names) == 1 and names[0] not in (self.dtype.base.names or ()):
            return self._array(array[names[0]], kind)  # a block of one member
        if self._takes_as_numbers(array, kind):
            return self._numbers(array)
        if kind != IN and not array.flags.writeable:
            if self.written or kind == OUT:
                raise self.refuse("a read-only array", "the kernel writes it, so pass a copy")
            kind = IN
        if self.param.kind == "texture":
            return self._texture(array, kind)
        if names and array.dtype != self.dtype.base and self.item.kind != "opaque":
            return self._records(array, kind)
        if (
            self.item.by_row
            and self.packed_size == self.stride  # else the library repacks it
            and array.shape[-2:] == self.packed_shape != self.dtype.shape
        ):
            array = array.swapaxes(-1, -2)
        dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
        if dtype.kind == "b" and self.layout._type == BOOL:
            dtype = SCALARS[BOOL]
        outer, size = self._measure(array.shape, dtype, repack=True)
        data = np.asarray(array, dtype, order="C")
        copied = kind != IN and not np.may_share_memory(data, array)
        typed = self.layout._type > BOOL and not self.is_value
        return Argument(
            VALUE if self.is_value else kind,
            as_bytes(data),
            type_of(dtype) if typed else ANY,
            prod(outer),
            size,
            length=prod(outer) if self.sets_threads else -1,
            finish=partial(_copy_all, [(array, data)]) if copied else None,
        )

    def _records(self, array: Array, kind: int) -> Argument:
        """Structs with the kernel's members, but another order or padding."""
        item, stride, names = self.item, self.stride, array.dtype.names or ()
        if item.members and item.open_end and item.members[-1].name in names:
            item = item.closed((*array.dtype[item.members[-1].name].shape, 1)[0])
            stride = item.size
        leaves = list(item.leaves())
        if {leaf.path for leaf in leaves} != set(_field_paths(array.dtype)):
            raise self._refuse_dtype(array.dtype)
        data = np.zeros(array.size * stride, np.uint8)
        outer = tuple(stride * prod(array.shape[axis + 1 :]) for axis in range(array.ndim))
        pairs = []
        for path, dtype, offset, shape, strides in leaves:
            theirs: Array = reduce(getitem, path, array)  # type: ignore[arg-type]
            if theirs.shape != array.shape + shape or theirs.dtype.newbyteorder("=") != dtype:
                raise self._refuse_dtype(array.dtype)
            if theirs.size:
                pairs.append(
                    (theirs, np.ndarray(theirs.shape, dtype, data, offset, outer + strides))
                )
        _copy_all([(ours, theirs) for theirs, ours in pairs])
        return Argument(
            VALUE if self.is_value else kind,
            data,
            ANY,
            array.size,
            stride,
            length=array.size if self.sets_threads else -1,
            finish=None if kind == IN else partial(_copy_all, pairs),
        )

    def _texture(self, array: Array, kind: int) -> Argument:
        texels = np.zeros_like(array) if kind == OUT else array
        texture = Texture(texels, dimensions=self.param.dimensions, layered=self.param.layered)
        finish = None if kind == IN else lambda: np.copyto(array, texture.read())
        return Argument(TEXTURE, texture._handle, finish=finish)

    # ---- Device memory ----

    def _device_length(self, shape: Shape, dtype: DType) -> int:
        if dtype is self.fast.dtype and len(shape) == 1 and dtype.itemsize == self.stride:
            return shape[0] if self.sets_threads else -1
        outer = self._measure(shape, dtype, repack=False)[0]
        return prod(outer) if self.sets_threads else -1

    def _buffer(self, buffer: Buffer) -> Argument:
        length, memory = self._device_length(buffer.shape, buffer.dtype), buffer._memory
        finish = None
        if memory.shared_on is not None:
            _cuda.follow_others(memory.shared_on)
            finish = partial(_cuda.lead_others, memory.shared_on)
        kind = BUFFER if buffer.nbytes == memory.size else RANGE
        return Argument(kind, memory.handle, ANY, buffer.nbytes, 1, buffer._offset, length, finish)

    def _foreign(self, value: Any) -> Argument:
        kind, ordinal = value.__dlpack_device__()
        if kind not in (_cuda.CUDA, _cuda.CUDA_MANAGED):
            return self.adapt(np.from_dlpack(value))
        tensor = _cuda.borrow(value, ordinal, self.name)
        length = self._device_length(tensor.shape, tensor.dtype)
        if self.written and not tensor.writable:
            raise self.refuse("a read-only array", "the kernel writes it, so pass a copy")
        size = prod(tensor.shape) * tensor.dtype.itemsize
        if not size:
            return self.adapt(np.empty(tensor.shape, tensor.dtype))
        handle = _native.buffer_wrap(tensor.address, size, _cuda.device_for(ordinal))

        def finish(kept: object = tensor) -> None:
            _cuda.lead_others(ordinal, value)

        return Argument(BUFFER, handle, length=length, finish=finish)
