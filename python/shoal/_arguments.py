"""Makes the library's arguments from Python objects. The library decides whether they fit."""

from array import array as TypedArray
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _cuda, _native
from ._buffer import Buffer
from ._describe import describe_dtype, pack
from ._errors import ArgumentError
from ._layout import ANY, Array, DType, Handle, Layout, Param, Shape, type_of, without_padding
from ._texture import Sampling, Texture

# shoal_arg_kind
NONE, IN, OUT, INOUT, VALUE, BUFFER, RANGE, TEXTURE, SAMPLER, LOCAL, PIPE = range(11)
_VALUE_TYPES = {code: type_of(np.dtype(code)) for code in "qQd"}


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


Key = TypeVar("Key")
Value = TypeVar("Value")


class Memo(dict[Key, Value]):
    """A dict that fills itself, so that C code can look things up with no Python code run."""

    def __init__(self, make: Callable[[Key], Value]) -> None:
        self._make = make

    def __missing__(self, key: Key) -> Value:
        if len(self) >= 256:
            self.clear()
        value = self[key] = self._make(key)
        return value


class Argument(NamedTuple):
    """A shoal_arg, as arguments.c reads it."""

    kind: int
    data: object = 0  # a capsule, bytes, an array to describe, or a number for `value`
    type: int = ANY
    items: int = 0
    item_size: int = 1
    offset: int = 0
    finish: Callable[[], object] | None = None


class FastSlot(NamedTuple):
    """What arguments.c needs to pass a NumPy array by itself."""

    adapt: Callable[[Any], Argument]
    items: Memo[DType, Handle]  # the description of each dtype
    kind: int  # NONE where arrays need `adapt` too
    written: bool


def _create_item(name: str, dtype: DType) -> Handle:
    return _native.item_create(describe_dtype(name, dtype))


def _match(
    kernel: Handle, name: str, items: Memo[DType, Handle], kind: int, shape: Shape, dtype: DType
) -> tuple[int, Shape]:
    """How many elements such an array has, and in what shape."""
    count, rank = _native.kernel_match(kernel, name, kind, items[dtype], shape)
    return count, shape[:rank] if prod(shape[:rank]) == count else (count,)


class Slot:
    """One parameter of a kernel, or one member of a parameter."""

    def __init__(
        self,
        kernel: Handle,
        name: str,
        param: Param,
        member: Layout | None = None,
        kind: int | None = None,
    ) -> None:
        """`kind` is how arrays are passed, where the parameter does not decide that."""
        self._kernel, self.name, self.param, self._member = kernel, name, param, member
        self.written = param.written and kind is None
        is_value = member is not None or param.kind in ("uniform", "value", "constant")
        may_write = param.written or param.maybe_written
        self.kind = kind or (VALUE if is_value else INOUT if may_write else IN)
        self.layout = layout = (
            member or param.layout or Layout("opaque", ANY, param.kind, 1, 0, 0, None, ())
        )
        element = layout.element if layout.kind == "array" else None
        self.stride = layout.stride if element else layout.size
        self._is_opaque = (element or layout).kind == "opaque"
        self.dtype = (element or layout).dtype(self.stride)
        items = Memo[DType, Handle](partial(_create_item, name))
        self._match = lru_cache(256)(partial(_match, kernel, name, items))
        self._has_padded_scalars = bool(element and element.kind == "scalar" and self.dtype.shape)
        self.fast = FastSlot(
            self.adapt,
            items,
            NONE if param.kind == "texture" or self._has_padded_scalars else self.kind,
            self.written,
        )

    def passed_as(self, kind: int) -> "Slot":
        """For a sequence's run, where an array fills a pipe (IN) or replaces a value (VALUE)."""
        return Slot(self._kernel, self.name, self.param, self._member, kind)

    def refuse(self, given: str, cure: str) -> ArgumentError:
        return ArgumentError(f"{self.name} is {self.layout.name}, but was given {given}; {cure}")

    def adapt(self, value: Any) -> Argument:
        if isinstance(value, Buffer):
            return self._buffer(value)
        if type(value) in (dict, list, tuple):
            return self._value(value)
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
            return self._array(np.asarray(value), VALUE if self.kind == VALUE else IN)
        if hasattr(value, "__dlpack__"):
            return self._foreign(value)
        if isinstance(value, memoryview | TypedArray):
            return self._array(np.asarray(value), self.kind)
        return self._value(value)

    def _value(self, value: Any) -> Argument:
        if self.written:
            raise self.refuse(f"a {type(value).__name__}", "the kernel writes it, so give an array")
        if self._is_opaque:
            raise self.refuse("numbers", "its members cannot be seen, so give a record or bytes")
        packed = pack(self.name, value, self.layout)
        if len(packed.shape) > 1 or packed.item not in _VALUE_TYPES:
            return Argument(VALUE, packed.to_array())
        # The library remembers a launch on buffers only if none of its values is described.
        return Argument(VALUE, packed.data, _VALUE_TYPES[packed.item], len(packed.data) // 8, 8)

    def _array(self, array: Array, kind: int) -> Argument:
        if not array.flags.writeable and (self.written or kind == OUT):
            raise self.refuse("a read-only array", "the kernel writes it, so pass a copy")
        if self._has_padded_scalars:
            array = without_padding(array, self.dtype)
        return self._texture(array, kind) if self.param.kind == "texture" else Argument(kind, array)

    def _texture(self, array: Array, kind: int) -> Argument:
        texels = np.zeros_like(array) if kind == OUT else array
        texture = Texture(texels, dimensions=self.param.dimensions, layered=self.param.layered)
        finish = None if kind == IN else lambda: np.copyto(array, texture.read())
        return Argument(TEXTURE, texture._handle, finish=finish)

    # ---- Device memory ----

    def _buffer(self, buffer: Buffer) -> Argument:
        self._match(BUFFER, buffer.shape, buffer.dtype)
        memory = buffer._memory
        finish = None
        if memory.shared_on is not None:
            _cuda.follow_others(memory.shared_on)
            finish = partial(_cuda.lead_others, memory.shared_on)
        kind = BUFFER if buffer.nbytes == memory.size else RANGE
        return Argument(kind, memory.handle, ANY, buffer.nbytes, 1, buffer._offset, finish)

    def _foreign(self, value: Any) -> Argument:
        kind, ordinal = value.__dlpack_device__()
        if kind not in (_cuda.CUDA, _cuda.CUDA_MANAGED):
            return self.adapt(np.from_dlpack(value))
        tensor = _cuda.borrow(value, ordinal, self.name)
        self._match(BUFFER, tensor.shape, tensor.dtype)
        if self.written and not tensor.writable:
            raise self.refuse("a read-only array", "the kernel writes it, so pass a copy")
        size = prod(tensor.shape) * tensor.dtype.itemsize
        if not size:
            return self.adapt(np.empty(tensor.shape, tensor.dtype))
        handle = _native.buffer_wrap(tensor.address, size, _cuda.device_for(ordinal))

        def finish(kept: object = tensor) -> None:
            _cuda.lead_others(ordinal, value)

        return Argument(BUFFER, handle, finish=finish)
