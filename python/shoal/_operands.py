"""Hands the arrays of a built-in operation to the library, and makes room for its results."""

from array import array as TypedArray
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _cuda, _native
from ._arguments import IN, OUT, PIPE, Argument, FastSlot, Pipe, Slot
from ._buffer import Buffer, device_array
from ._device import DeviceLike, address_of
from ._errors import ArgumentError, UsageError
from ._layout import ANY, BOOL, SCALARS, Array, DType, Handle, Layout, Param, Shape, type_of
from ._memo import Memo
from ._sequence import Sequence

Operand = Array | Buffer | Pipe


class Request(NamedTuple):
    """As operations.c reads it."""

    operation: str
    text: str | None = None
    expression: str | None = None
    length: int = 0
    axis_length: int = 0
    axis_stride: int = 0
    exclusive: bool = False
    descending: bool = False
    normal: bool = False
    low: float = 0.0
    high: float = 0.0
    seed: int = 0
    product: tuple[int, int, int, int, Shape, Shape] = (0, 0, 0, 0, (0, 0, 0), (0, 0, 0))
    device: int = 0
    sequence: Handle | None = None
    name: str | None = None


def _slot(name: str, written: bool, dtype: DType = SCALARS[ANY]) -> Slot:
    """For an array of numbers. The library checks their type."""
    code, size = type_of(dtype), dtype.itemsize
    number = Layout("scalar", code, str(dtype), size, 0, 0, None, ())
    layout = Layout("array", code, "an array", 0, 0, size, number, ())
    uses = (True, not written, written, False, False)
    return Slot(name, Param(name, "storage", 0, 0, *uses, 0, False, layout, False, 0, None))


def _adapt(slot: Slot, value: Any) -> Argument:
    if isinstance(value, Pipe):
        code = ANY if value.dtype is None else type_of(np.dtype(value.dtype))
        return Argument(PIPE, value.name.encode() + b"\0", code, value.count, 0)
    return slot.adapt(value)


def _fast_slot(key: int | str) -> FastSlot:
    """The inputs with no name count up from 0, and the outputs down from -1."""
    written = isinstance(key, int) and key < 0
    slot = _slot(key if isinstance(key, str) else "out" if written else "the input", written)
    return slot.fast._replace(adapt=partial(_adapt, slot), kind=OUT if written else IN)


_SLOTS = Memo[int | str, FastSlot](_fast_slot)


class Operation:
    """One call: where it runs, and the arguments that it has been given so far."""

    def __init__(self, device: DeviceLike, sequence: Sequence | None, name: str | None) -> None:
        self._device, self._sequence, self._name = device, sequence, name
        self._given: dict[int | str, Any] = {}
        self._home: Buffer | None = None  # the first input on a device
        self._pipes: list[Pipe] = []

    def _operand(self, value: Any, name: str) -> Operand:
        if isinstance(value, Pipe):
            return self._pipe(value)
        buffer = device_array(value, name)
        if buffer is None:
            is_tensor = hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)
            return np.from_dlpack(_cuda.plain(value)) if is_tensor else np.asarray(value)
        if self._sequence and (buffer is not value or not buffer.contiguous):
            raise ArgumentError(
                f"a sequence cannot keep {name}, a strided view or another library's array; "
                "give a Buffer or a Pipe"
            )
        return buffer

    def _pipe(self, pipe: Pipe) -> Pipe:
        if not self._sequence:
            raise UsageError(f"{pipe.name} is a pipe, so give sequence=")
        known = self._sequence._pipes.get(pipe.name)
        if pipe.dtype is None and known and type_of(known.dtype.base) != ANY:
            pipe = Pipe(pipe.name, pipe.count, known.dtype.base)
        self._pipes.append(pipe)
        return pipe

    def look_at(self, value: Any, name: str) -> Operand:
        """Notes where an input lies, ahead of adding it."""
        operand = self._operand(value, name)
        if self._home is None and isinstance(operand, Buffer):
            self._home = operand
        return operand

    def read(self, value: Any, name: str, key: int | str | None = None) -> Operand:
        """Adds an input, by default with no name."""
        operand = self.look_at(value, name)
        self._given[len(self._given) if key is None else key] = operand
        return operand

    def read_named(self, named: dict[str, Any]) -> list[Operand]:
        """Adds the arrays and numbers of an expression, and gives the arrays."""
        arrays = []
        for name, value in named.items():
            if isinstance(value, np.ndarray | Pipe | list | memoryview | TypedArray) or (
                hasattr(value, "__dlpack__") and not isinstance(value, np.generic)
            ):
                arrays.append(self.read(value, name, name))
            elif value is not None:
                self._given[name] = value.item() if isinstance(value, np.generic) else value
        return arrays

    def describe(self, expression: str | None, count: int) -> tuple[DType, int]:
        """The dtype and the number of the elements, before any output has been added."""
        code, length = self._call(Request("input", None, expression, count))
        return np.dtype(bool) if code == BOOL else SCALARS[code], length

    def write(self, out: Any, shape: Shape, dtype: DTypeLike | None, sized: bool = False) -> Any:
        """Adds an output, and gives it. Without `out` it is new, and lies where the inputs do.

        With `sized`, the library will learn the size from the output, and so cannot check it.
        """
        if out is None and self._sequence:
            raise UsageError("an operation in a sequence needs out=, a Pipe or a Buffer")
        if out is None and self._home is not None:
            device = self._device or self._home.device
            out = Buffer.empty(shape, np.dtype(dtype), device=device)
        elif out is None:
            out = np.empty(shape, dtype)
        elif not isinstance(out, Pipe) and not hasattr(out, "__dlpack__"):
            raise ArgumentError(f"out must be an array or a buffer, not a {type(out).__name__}")
        operand = self._operand(out, "out")
        if isinstance(operand, Pipe):
            length = operand.count or (prod(shape) if sized else 0)
            held = dtype if operand.dtype is None else operand.dtype
            operand = self._pipes[-1] = Pipe(operand.name, length, held)
        if sized and prod(shape) != (operand.count if isinstance(operand, Pipe) else operand.size):
            raise ArgumentError(f"out must have {prod(shape)} elements")
        self._given[-1 - len(self._given)] = operand
        return out

    def _call(self, request: Request) -> tuple[int, int]:
        sequence = self._sequence._handle if self._sequence else None
        request = request._replace(
            device=address_of(self._device), sequence=sequence, name=self._name
        )
        return _native.operate(request, _SLOTS, self._given)

    def run(self, request: Request) -> None:
        if not self._sequence:
            self._call(request)
            return
        with self._sequence._lock:
            self._call(request)
            self._sequence._keep(self._given.values())
            for pipe in self._pipes:
                slot = _slot(pipe.name, False, np.dtype(pipe.dtype))
                self._sequence._pipes.setdefault(pipe.name, slot)
