"""Arrays that stay on a device."""

from array import array as TypedArray
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _cuda, _native, _strides
from ._describe import describe_dtype
from ._device import Device, DeviceLike, address_of, device_at
from ._errors import ArgumentError, UsageError
from ._layout import ANY, Array, DType, Handle, Shape, as_bytes, type_of
from ._local import Local
from ._memo import Memo

_ITEMS = Memo[DType, Handle](lambda dtype: _native.item_create(describe_dtype("a buffer", dtype)))


def _check_dtype(dtype: DType) -> None:
    if type_of(dtype) != ANY:
        return
    describe_dtype("the array", dtype)
    if not dtype.isnative:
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


def _size_of(shape: Shape, dtype: DType) -> int:
    size = prod(shape) * dtype.itemsize
    if size >> 63:
        raise UsageError(f"the shape {shape} is larger than any memory")
    return size


def check_form(given: "Array | Buffer", shape: Shape, dtype: DType) -> None:
    if given.dtype != dtype or given.shape != shape:
        raise ArgumentError(
            f"expected {dtype} of shape {shape}, not {given.dtype} of shape {given.shape}"
        )


@dataclass
class _Memory:
    """What a buffer and its views have in common."""

    handle: Handle
    size: int
    constant: bool = False
    shared_on: int | None = None  # the CUDA ordinal, once another library has it too
    # Where it is another library's: the array, and the capsule that keeps its memory valid.
    lender: Any = None
    capsule: object = None
    read_only: bool = False

    def begin_turn(self) -> None:
        """With end_turn, keeps stream order with a library that shares the memory."""
        if self.shared_on is not None:
            _cuda.follow_others(self.shared_on)

    def end_turn(self, changed: bool) -> None:
        if self.shared_on is not None:
            _cuda.lead_others(self.shared_on, self.lender)
        if changed:
            _cuda.note_change(self.lender)


class Buffer(Local):
    """An array in a device's memory. It moves when another device needs it.

    As in NumPy, slicing it gives a view of the same memory.
    """

    shape: Shape
    dtype: DType
    strides: Shape  # in bytes
    nbytes: int
    contiguous: bool  # its items lie side by side, in C order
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

    @classmethod
    def empty(
        cls, shape: int | Shape, dtype: DTypeLike = np.float32, *, device: DeviceLike = None
    ) -> "Buffer":
        """It holds whatever was in its memory."""
        shape, item = form_of(shape, dtype)
        size = _size_of(shape, item)
        memory = _Memory(_native.buffer_allocate(size, address_of(device)), size)
        return cls.__new__(cls)._place(memory, 0, item, shape)

    def _create(
        self,
        data: Array | None,
        shape: Shape,
        dtype: DType,
        device: DeviceLike,
        constant: bool,
        on_host: bool,
    ) -> None:
        size = _size_of(shape, dtype)
        handle = _native.buffer_create(data, size, address_of(device), ANY, on_host, constant)
        self._place(_Memory(handle, size, constant), 0, dtype, shape)

    def _place(
        self, memory: _Memory, offset: int, dtype: DType, shape: Shape, strides: Shape | None = None
    ) -> "Buffer":
        """`offset` is that of the item whose indices are all 0."""
        self._memory, self.dtype, self.shape = memory, dtype, shape
        self.nbytes = prod(shape) * dtype.itemsize
        self._offset = offset if self.nbytes else 0
        dense = _strides.dense(shape, dtype.itemsize)
        self.contiguous = strides is None or _strides.agree(shape, strides, dense)
        self.strides = dense if strides is None or self.contiguous else strides
        return self

    def _view(
        self, shape: Shape, strides: Shape | None = None, skip: int = 0, dtype: DType | None = None
    ) -> "Buffer":
        view, item = type(self).__new__(type(self)), self.dtype if dtype is None else dtype
        return view._place(self._memory, self._offset + skip, item, shape, strides)

    @cached_property
    def _form(self) -> tuple[object, ...] | None:
        """As device_arrays.c reads it."""
        if not self.contiguous:
            return None
        memory, shape = self._memory, TypedArray("Q", self.shape).tobytes()
        return memory, memory.handle, self._offset, self.nbytes, _ITEMS[self.dtype], shape

    @property
    def _is_broadcast(self) -> bool:
        return not self.contiguous and any(
            extent > 1 and not stride
            for extent, stride in zip(self.shape, self.strides, strict=True)
        )

    def __repr__(self) -> str:
        return f"Buffer(shape={self.shape}, dtype={self.dtype})"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a buffer with no axes has no length")
        return self.shape[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def device(self) -> Device:
        return device_at(_native.buffer_device(self._memory.handle))

    # ---- Views ----

    def reshape(self, *shape: int | Shape) -> "Buffer":
        """The same items in another shape, in which one extent may be -1.

        It is a view if the buffer is contiguous, and otherwise a copy.
        """
        new = _strides.reshaped(self.shape, shape)
        return (self if self.contiguous else self.copy())._view(new)

    def ravel(self) -> "Buffer":
        return self.reshape(-1)

    def transpose(self, *axes: int | Shape) -> "Buffer":
        """A view with the axes in that order, by default reversed."""
        order = _strides.permutation(self.ndim, axes)
        return self._view(
            tuple(self.shape[a] for a in order), tuple(self.strides[a] for a in order)
        )

    @property
    def T(self) -> "Buffer":
        return self.transpose()

    def view(self, dtype: DTypeLike) -> "Buffer":
        """The same bytes as another dtype. If its size differs, so does the last axis."""
        axes, item = form_of((), dtype)
        shape, strides = _strides.resized(
            self.shape, self.strides, self.dtype.itemsize, prod(axes) * item.itemsize
        )
        return self._view(shape + axes, strides + _strides.dense(axes, item.itemsize), 0, item)

    def _field(self, name: str) -> "Buffer":
        fields = self.dtype.fields
        if fields is None or name not in fields:
            raise UsageError(f"{self.dtype} has no field named {name}")
        field, skip = fields[name][:2]
        strides = self.strides + _strides.dense(field.shape, field.base.itemsize)
        return self._view(self.shape + field.shape, strides, skip, field.base)

    def __getitem__(self, key: Any) -> "Buffer":
        """Numbers, slices, None, ... and the name of a field give a view.

        Arrays of indices, and masks, give a copy.
        """
        if isinstance(key, str):
            return self._field(key)
        if _has_index_array(key):
            picked: Buffer = _copying().gather(self, key)
            return picked
        return self._view(*_strides.index(self.shape, self.strides, key))

    def __setitem__(self, key: Any, value: "ArrayLike | Buffer") -> None:
        """As in NumPy, the value is broadcast and converted."""
        if _has_index_array(key):
            _copying().scatter(self, key, value)
        else:
            _copying().assign(self[key], value)

    # ---- Copies ----

    def copy(self) -> "Buffer":
        """New, contiguous memory with the same content. It is never constant."""
        return self.astype(self.dtype)

    def __copy__(self) -> "Buffer":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "Buffer":
        return self.copy()

    def astype(self, dtype: DTypeLike) -> "Buffer":
        """A copy, converted on the device."""
        other = Buffer.zeros(self.shape, dtype, device=self.device)
        _copying().assign(other, self)
        return other

    def __matmul__(self, other: Any) -> Any:
        from ._matmul import matmul  # which itself needs this module

        return matmul(self, other)

    def item(self, *index: int) -> Any:
        """Waits for its one item, or that at an index, and gives it as a Python number."""
        if index:
            return (self.reshape(-1) if len(index) == 1 else self)[index].item()
        if self.size != 1:
            raise UsageError(f"a buffer of the shape {self.shape} is not one item; give an index")
        return self.read().item()

    def tolist(self) -> Any:
        return self.read().tolist()

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __bool__(self) -> bool:
        return bool(len(self) if self.shape else self.item())

    # ---- Reading and writing ----

    @contextmanager
    def _in_turn(self, changes: bool = False) -> Iterator[Handle]:
        self._memory.begin_turn()
        yield self._memory.handle
        self._memory.end_turn(changes)

    def read(self, out: Array | None = None) -> Array:
        """Waits for the work on it, and gives its content, in `out` or in a new array."""
        if not self.contiguous:
            return self.copy().read(out)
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
        if not self.contiguous or (isinstance(source, Buffer) and not source.contiguous):
            _copying().assign(self, source)
            return
        with self._in_turn(changes=True) as handle:
            if isinstance(source, Buffer):
                with source._in_turn() as other:
                    _native.buffer_copy(handle, self._offset, other, source._offset, self.nbytes)
            else:
                _native.buffer_write(handle, self._offset, as_bytes(source))

    def fill(self, value: ArrayLike) -> None:
        """Sets every item, without blocking."""
        item = np.full((), value, self.dtype)
        pattern = item.tobytes() * 4
        if not self.contiguous or pattern != pattern[:4] * (len(pattern) // 4):
            _copying().assign(self, Buffer(item, device=self.device))
            return
        with self._in_turn(changes=True) as handle:
            word = int.from_bytes(pattern[:4], "little")
            _native.buffer_fill(handle, self._offset, word, self.nbytes)

    # ---- Other libraries ----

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
        itemsize = self.dtype.itemsize
        # PyTorch takes no negative stride, and DLPack none that parts an item.
        if any(stride < 0 or stride % itemsize for stride in self.strides) and not copy:
            raise BufferError("DLPack cannot share a view with these strides; share its copy()")
        shared = self.copy() if copy else self
        address = _native.buffer_address(shared._memory.handle) + shared._offset
        shared._memory.shared_on = ordinal
        _cuda.lead_stream(ordinal, stream)
        code, bits = _cuda.TYPE_CODES[self.dtype.kind], 8 * itemsize
        strides = tuple(stride // itemsize for stride in shared.strides)
        return _native.dlpack_export(shared, address, ordinal, code, bits, self.shape, strides)


_cuda.READERS[Buffer] = None


def _copying() -> Any:
    """The module that copies by launching kernels, and so itself needs this one."""
    from . import _copy

    return _copy


def is_index_array(key: object) -> bool:
    return isinstance(key, list | Buffer) or getattr(key, "ndim", 0) > 0


def _has_index_array(key: object) -> bool:
    return any(map(is_index_array, key)) if isinstance(key, tuple) else is_index_array(key)


def device_array(value: Any, name: str = "the array") -> Buffer | None:
    """A Buffer as it is, or a view of another library's CUDA array. None for anything else."""
    if isinstance(value, Buffer):
        return value
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return None
    kind, ordinal = value.__dlpack_device__()
    if kind not in (_cuda.CUDA, _cuda.CUDA_MANAGED):
        return None
    tensor = _cuda.borrow(value, ordinal, name)
    shape, itemsize = tensor.shape, tensor.dtype.itemsize
    if not prod(shape):
        return Buffer.zeros(shape, tensor.dtype, device=device_at(_cuda.device_for(ordinal)))
    # CuPy divides a negative stride as if it had no sign, which 64-bit arithmetic undoes.
    steps = tensor.strides or _strides.dense(shape, 1)
    strides = tuple((step * itemsize + 2**63) % 2**64 - 2**63 for step in steps)
    start, end = _strides.span(shape, strides, itemsize)
    handle = _cuda.WRAPPED[ordinal, tensor.address + start, end - start]
    memory = _Memory(
        handle, end - start, False, ordinal, value, tensor.capsule, not tensor.writable
    )
    return Buffer.__new__(Buffer)._place(memory, -start, tensor.dtype, shape, strides)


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
