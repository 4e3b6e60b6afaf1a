"""Arrays that stay on a device."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _cuda, _native
from ._describe import describe_dtype
from ._device import Device, DeviceLike, address_of, device_at
from ._errors import ArgumentError, UsageError
from ._layout import ANY, Array, DType, Handle, Shape, as_bytes, type_of
from ._local import Local


def _check_dtype(dtype: DType) -> None:
    if type_of(dtype) != ANY:
        return
    describe_dtype("the array", dtype)
    if dtype.kind == "b" or not dtype.isnative:
        raise ArgumentError(f"no device holds {dtype}; convert it with .astype()")


def native_array(data: ArrayLike) -> Array:
    """In C order and this machine's byte order, copied only if need be."""
    array = np.asarray(data)
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    _check_dtype(dtype)
    return np.asarray(array, dtype, order="C")


def form_of(shape: int | Shape, dtype: DTypeLike) -> tuple[Shape, DType]:
    """The shape and dtype that numpy.zeros would give."""
    form = np.broadcast_to(np.empty((), "V0"), shape).shape
    item = np.dtype(dtype)
    _check_dtype(item.base)
    return form + item.shape, item.base


def check_form(given: "Array | Buffer", shape: Shape, dtype: DType) -> None:
    if given.dtype != dtype or given.shape != shape:
        raise ArgumentError(
            f"expected {dtype} of shape {shape}, not {given.dtype} of shape {given.shape}"
        )


@dataclass
class _Memory:
    """What a buffer and its slices have in common."""

    handle: Handle
    size: int
    constant: bool
    shared_on: int | None = None  # the CUDA ordinal, once another library has it too


class Buffer(Local):
    """An array in a device's memory. It moves when another device needs it.

    Slicing its first axis gives a range of the same memory.
    """

    shape: Shape
    dtype: DType
    _instead = "send the array that read() gives"

    def __init__(
        self,
        data: ArrayLike,
        *,
        device: DeviceLike = None,
        constant: bool = False,
        on_host: bool = False,
    ) -> None:
        """Copies `data`. `on_host` suits data that the host changes for each launch."""
        array = native_array(data)
        self._create(as_bytes(array), array.shape, array.dtype, device, constant, on_host)

    @classmethod
    def zeros(
        cls,
        shape: int | Shape,
        dtype: DTypeLike = np.float32,
        *,
        device: DeviceLike = None,
        on_host: bool = False,
    ) -> "Buffer":
        buffer = cls.__new__(cls)
        buffer._create(None, *form_of(shape, dtype), device, False, on_host)
        return buffer

    def _create(
        self,
        data: Array | None,
        shape: Shape,
        dtype: DType,
        device: DeviceLike,
        constant: bool,
        on_host: bool,
    ) -> None:
        self.shape, self.dtype, self._offset = shape, dtype, 0
        self.nbytes = prod(shape) * dtype.itemsize
        if self.nbytes >> 63:
            raise UsageError(f"the shape {shape} is larger than any memory")
        handle = _native.buffer_create(
            data, self.nbytes, address_of(device), ANY, on_host, constant
        )
        self._memory = _Memory(handle, self.nbytes, constant)

    def __repr__(self) -> str:
        return f"Buffer(shape={self.shape}, dtype={self.dtype})"

    def __copy__(self) -> "Buffer":
        """New memory with the same content, as for a NumPy array. It is never constant."""
        other = Buffer.zeros(self.shape, self.dtype, device=self.device)
        other.write(self)
        return other

    def __deepcopy__(self, memo: object) -> "Buffer":
        return self.__copy__()

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "Buffer":
        if not isinstance(rows, slice) or rows.step not in (None, 1) or not self.shape:
            raise UsageError("a buffer takes one slice of its first axis, with no step")
        chosen = range(len(self))[rows]
        row_size = prod(self.shape[1:]) * self.dtype.itemsize
        part = type(self).__new__(type(self))
        vars(part).update(vars(self))
        part.shape, part.nbytes = (len(chosen), *self.shape[1:]), len(chosen) * row_size
        part._offset += chosen.start * row_size
        return part

    @property
    def device(self) -> Device:
        return device_at(_native.buffer_device(self._memory.handle))

    @contextmanager
    def _in_turn(self) -> Iterator[Handle]:
        """Keeps stream order with a library that shares the memory."""
        ordinal = self._memory.shared_on
        if ordinal is not None:
            _cuda.follow_others(ordinal)
        yield self._memory.handle
        if ordinal is not None:
            _cuda.lead_others(ordinal)

    def read(self, out: Array | None = None) -> Array:
        """Waits for the work on it, and gives its content, in `out` or in a new array."""
        if out is None:
            out = np.empty(self.shape, self.dtype)
        check_form(out, self.shape, self.dtype)
        if not out.flags.c_contiguous:
            out[...] = self.read()
            return out
        with self._in_turn() as handle:
            _native.buffer_read(handle, self._offset, as_bytes(out))
        return out

    def write(self, data: "ArrayLike | Buffer") -> None:
        """Replaces its content with that of an array or buffer of the same shape and dtype."""
        source = data if isinstance(data, Buffer) else native_array(data)
        check_form(source, self.shape, self.dtype)
        with self._in_turn() as handle:
            if isinstance(source, Buffer):
                with source._in_turn() as other:
                    _native.buffer_copy(handle, self._offset, other, source._offset, self.nbytes)
            else:
                _native.buffer_write(handle, self._offset, as_bytes(source))

    def fill(self, value: float) -> None:
        """Sets every item, without blocking if its bytes repeat every four."""
        item = np.full(1, value, self.dtype).tobytes() * 4
        if item != item[:4] * (len(item) // 4):
            self.write(np.full(self.shape, value, self.dtype))
            return
        with self._in_turn() as handle:
            pattern = int.from_bytes(item[:4], "little")
            _native.buffer_fill(handle, self._offset, pattern, self.nbytes)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a buffer becomes an array only by a copy")
        return np.asarray(self.read(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        device = self.device
        shareable = device.backend == "cuda" and not self._memory.constant
        return (_cuda.CUDA, device.index) if shareable else (_cuda.CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """On a CUDA device, the memory itself; on any other, a copy on the host."""
        kind, ordinal = own = self.__dlpack_device__()
        if kind == _cuda.CPU or (dl_device and dl_device[0] == _cuda.CPU):
            if copy is False or (dl_device and dl_device[0] != _cuda.CPU):
                raise BufferError('only a mutable buffer made with device="cuda" can be shared')
            return self.read().__dlpack__()
        if tuple(dl_device or own) != own or self.dtype.kind not in _cuda.TYPE_CODES:
            raise BufferError("DLPack takes a buffer of numbers, on its own device or the host")
        shared = self.__copy__() if copy else self
        address = _native.buffer_address(shared._memory.handle) + shared._offset
        shared._memory.shared_on = ordinal
        _cuda.lead_stream(ordinal, stream)
        code, bits = _cuda.TYPE_CODES[self.dtype.kind], 8 * self.dtype.itemsize
        return _native.dlpack_export(shared, address, ordinal, code, bits, self.shape)


class _HostMemory:
    def __init__(self, device: int, size: int) -> None:
        self.owner, address = _native.host_alloc(device, max(size, 1))
        self.__array_interface__ = {
            "version": 3,
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, False),
        }


def host_array(
    shape: int | Shape, dtype: DTypeLike = np.float32, *, device: DeviceLike = None
) -> Array:
    """A NumPy array of zeros that the device reaches with no staging copy."""
    shape, item = form_of(shape, dtype)
    address = address_of(device) or _native.device_find(None, False)
    return np.asarray(_HostMemory(address, prod(shape) * item.itemsize)).view(item).reshape(shape)
