"""Sharing CUDA memory with other libraries, through DLPack and in stream order."""

import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._errors import ArgumentError
from ._layout import DType, Handle, Shape
from ._memo import Memo

CPU, CUDA, CUDA_MANAGED = 1, 2, 13
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_KINDS = {code: kind for kind, code in TYPE_CODES.items()}
_LEGACY_STREAM = 1


@cache
def device_for(ordinal: int) -> int:
    return _native.device_find(f"cuda:{ordinal}", False)


# For each type that device_arrays.c reads by itself, what it needs for that: None for a Buffer,
# DLPack's table of C functions for PyTorch, and for CuPy the function that gives its stream.
READERS: dict[type, object] = {}
# Buffers on other libraries' memory, by GPU, address and size. They own nothing. They are kept
# because the library runs a launch faster if it has just seen the same buffers.
WRAPPED = Memo[tuple[int, int, int], Handle](
    lambda key: _native.buffer_wrap(key[1], key[2], device_for(key[0]))
)
_native.set_device_arrays(READERS, WRAPPED)


class Tensor(NamedTuple):
    """Another library's CUDA array. It is valid for as long as its capsule lives."""

    capsule: object
    address: int
    dtype: DType
    shape: Shape
    strides: Shape | None  # in items; None for C order
    writable: bool


def _current_streams(ordinal: int) -> dict[str, int]:
    """By library, for those that are in use and can be asked."""
    streams = {}
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_initialized():
        streams["torch"] = torch.cuda.current_stream(ordinal).cuda_stream
    if cupy:
        streams["cupy"] = cupy.cuda.get_current_stream(ordinal).ptr
    return streams


def follow_others(ordinal: int) -> None:
    """Orders Shoal's later work after what other libraries have queued."""
    for stream in {0, *_current_streams(ordinal).values()}:
        _native.device_order(device_for(ordinal), stream, True)


def lead_others(ordinal: int, user: object = None) -> None:
    """Orders their later work after Shoal's. For a `user` of an unknown library, it waits."""
    streams = _current_streams(ordinal)
    if user is not None and type(user).__module__.partition(".")[0] not in streams:
        _native.finish(device_for(ordinal), -1.0)
        return
    for stream in set(streams.values()) or {0}:
        _native.device_order(device_for(ordinal), stream, False)


def lead_stream(ordinal: int, stream: int | None) -> None:
    """Orders the stream that a DLPack consumer names after Shoal's work; -1 asks for nothing."""
    if stream != -1:
        _native.device_order(device_for(ordinal), stream or _LEGACY_STREAM, False)


def _is_torch_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def plain(value: Any) -> Any:
    """The same memory, as an array that its library will export."""
    if not _is_torch_tensor(value):
        return value
    if value.is_conj() or value.is_neg():
        raise ArgumentError(
            "a tensor's memory lacks a conjugation or negation that PyTorch has put off; "
            "pass its resolve_conj() or resolve_neg()"
        )
    return value.detach()


def note_change(value: Any) -> None:
    """Lets PyTorch refuse a gradient that would need what the tensor held before."""
    if _is_torch_tensor(value) and value.requires_grad:
        sys.modules["torch"].autograd.graph.increment_version(value)


def _learn_type(kind: type) -> None:
    """Subclasses are left out, since they may keep their data elsewhere."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    api = getattr(kind, "__dlpack_c_exchange_api__", None)
    if torch and kind in (torch.Tensor, torch.nn.Parameter) and type(api).__name__ == "PyCapsule":
        READERS[kind] = api
    elif cupy and kind is cupy.ndarray:
        READERS[kind] = cupy.cuda.get_current_stream


def borrow(value: Any, ordinal: int, name: str) -> Tensor:
    """The producer orders Shoal's stream after its own work on the array."""
    _learn_type(type(value))
    source, stream = plain(value), _native.device_stream(device_for(ordinal))
    try:
        capsule = source.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        capsule = source.__dlpack__(stream=stream)
    address, (code, bits, lanes), shape, strides, writable = _native.dlpack_read(capsule)
    if code not in _KINDS or lanes != 1 or bits % 8 or (code, bits) == (TYPE_CODES["c"], 32):
        raise ArgumentError(f"{name} has a dtype that no kernel takes; give it integers or floats")
    dtype = np.dtype(f"{_KINDS[code]}{bits // 8}")
    return Tensor(capsule, address, dtype, shape, strides, writable)
