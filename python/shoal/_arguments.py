"""Makes the library's arguments from Python objects. The library decides whether they fit."""

from array import array as TypedArray
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _cuda, _native
from ._buffer import Buffer, device_array
from ._describe import describe_dtype, pack
from ._errors import ArgumentError
from ._layout import ANY, Array, DType, Handle, Layout, Param, type_of, without_padding
from ._memo import Memo
from ._texture import Sampling, Texture

# shoal_arg_kind
NONE, IN, OUT, INOUT, VALUE, BUFFER, RANGE, TEXTURE, SAMPLER, LOCAL, PIPE, ROUND = range(12)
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
    """A named buffer that a sequence owns: one element a thread, or `count` elements.

    A map or a built-in operation needs its `dtype` if no earlier pass shows that.
    """

    name: str
    count: int = 0
    dtype: DTypeLike | None = None


@dataclass(frozen=True)
class Round:
    """In a sequence, the index of the round of the innermost repeat, or `outer` repeats out.

    Outside all the repeats is the index of the run.
    """

    outer: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.outer, int) or not 0 <= self.outer < 2**32:
            raise ArgumentError(f"outer is a number of repeats, not {self.outer!r}")


class Argument(NamedTuple):
    """A shoal_arg, as arguments.c reads it."""

    kind: int
    data: object = 0  # a capsule, bytes, an array or Buffer to describe, or a number for `value`
    type: int = ANY
    items: int = 0
    item_size: int = 1
    finish: Callable[[], object] | None = None


class FastSlot(NamedTuple):
    """What arguments.c needs to pass an array by itself."""

    adapt: Callable[[Any], Argument]
    items: Memo[DType, Handle]  # the description of each dtype
    kind: int  # NONE where arrays need `adapt` too
    written: bool


def value_argument(name: str, value: Any, layout: Layout | None) -> Argument:
    """For Python's numbers, lists and dicts."""
    packed = pack(name, value, layout)
    if len(packed.shape) > 1 or packed.item not in _VALUE_TYPES:
        return Argument(VALUE, packed.to_array())
    # The library remembers a launch on buffers only if none of its values is described.
    return Argument(VALUE, packed.data, _VALUE_TYPES[packed.item], len(packed.data) // 8, 8)


def items_for(name: str) -> Memo[DType, Handle]:
    return Memo(lambda dtype: _native.item_create(describe_dtype(name, dtype)))


class Slot:
    """One parameter of a kernel, or one member of a parameter."""

    def __init__(
        self,
        name: str,
        param: Param,
        member: Layout | None = None,
        kind: int | None = None,
    ) -> None:
        """`kind` is how arrays are passed, where the parameter does not decide that."""
        self.name, self.param, self._member = name, param, member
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
        self._has_padded_scalars = bool(element and element.kind == "scalar" and self.dtype.shape)
        self.fast = FastSlot(
            self.adapt,
            items_for(name),
            NONE if param.kind == "texture" or self._has_padded_scalars else self.kind,
            self.written,
        )

    def passed_as(self, kind: int) -> "Slot":
        """For a sequence's run, where an array fills a pipe (IN) or replaces a value (VALUE)."""
        return Slot(self.name, self.param, self._member, kind)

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
        if isinstance(value, Round):
            return Argument(ROUND, items=value.outer)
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
        return value_argument(self.name, value, self.layout)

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
        memory, writes = buffer._memory, self.kind == INOUT
        if self.written and (memory.read_only or buffer._is_broadcast):
            raise self.refuse("a read-only array", "the kernel writes it, so pass a copy")
        if not buffer.contiguous:
            dense = buffer.copy()
            write_back = writes and not memory.read_only and not buffer._is_broadcast
            if write_back and memory.constant:
                raise self.refuse("a constant buffer", "the kernel writes it, so pass a copy")
            return Argument(
                BUFFER, dense, finish=partial(buffer.write, dense) if write_back else None
            )
        if memory.shared_on is None:
            return Argument(BUFFER, buffer)
        memory.begin_turn()
        return Argument(BUFFER, buffer, finish=partial(memory.end_turn, writes))

    def _foreign(self, value: Any) -> Argument:
        buffer = device_array(value, self.name)
        if buffer is not None:
            return self._buffer(buffer)
        argument = self._array(np.from_dlpack(_cuda.plain(value)), self.kind)
        if self.kind != INOUT or argument.finish:
            return argument
        return argument._replace(finish=partial(_cuda.note_change, value))
