"""Sharing CUDA memory with other libraries, through DLPack and in stream order."""

import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._errors import ArgumentError
from ._layout import DType, Shape

CPU, CUDA, CUDA_MANAGED = 1, 2, 13
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5}
_KINDS = {code: kind for kind, code in TYPE_CODES.items()}
_LEGACY_STREAM = 1


class Tensor(NamedTuple):
    """Another library's CUDA array. It is valid for as long as its capsule lives."""

    capsule: object
    address: int
    dtype: DType
    shape: Shape
    writable: bool


@cache
def device_for(ordinal: int) -> int:
    return _native.device_find(f"cuda:{ordinal}", False)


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


def borrow(source: Any, ordinal: int, name: str) -> Tensor:
    """The producer orders Shoal's stream after its own work on the array."""
    stream = _native.device_stream(device_for(ordinal))
    try:
        capsule = source.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        capsule = source.__dlpack__(stream=stream)
    address, (code, bits, lanes), shape, contiguous, writable = _native.dlpack_read(capsule)
    if code not in _KINDS or lanes != 1 or bits % 8:
        raise ArgumentError(f"{name} has a dtype that no kernel takes; give it integers or floats")
    if not contiguous:
        raise ArgumentError(f"{name} is a strided view in device memory; pass a contiguous copy")
    return Tensor(capsule, address, np.dtype(f"{_KINDS[code]}{bits // 8}"), shape, writable)
