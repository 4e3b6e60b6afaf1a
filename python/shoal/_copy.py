"""Copies between buffers that need a kernel: with strides, a conversion or an array of indices."""

from math import gcd, prod
from typing import Any

import numpy as np

from . import _cuda, _kernel, _strides
from ._buffer import Buffer, device_array
from ._errors import ArgumentError
from ._layout import DType


def _wgsl_type(dtype: DType) -> str:
    """The type that a map sees an item as."""
    if dtype.kind == "c":
        return f"vec2<f{dtype.itemsize * 4}>"
    bits = dtype.itemsize * 8 if dtype.kind == "f" else max(dtype.itemsize * 8, 32)
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{bits}"


def _converted(item: str, old: DType, new: DType) -> str:
    if old == new:
        return item
    if "V" in (old.kind, new.kind) or (old.kind == "c" and new.kind != "c"):
        raise ArgumentError(f"{old} cannot be converted to {new}; take a view of its parts")
    if new.kind == "c" and old.kind != "c":
        return f"vec2(f{new.itemsize * 4}({item}), 0)"
    return f"{_wgsl_type(new)}({item})"


def _as_words(*views: Buffer) -> list[Buffer]:
    """Views of one dtype as unsigned integers, along a new last axis, so that no bit changes."""
    size = gcd(4, *(n for view in views for n in (view.dtype.itemsize, *view.strides)))
    return [view[..., None].view(f"u{size}") for view in views]


def _flat(view: Buffer) -> tuple[Buffer, int, list[int]]:
    """All the items that a view spans, and among them its first item and its strides."""
    size = view.dtype.itemsize
    start, end = _strides.span(view.shape, view.strides, size)
    steps = [stride // size for stride in view.strides]
    return view._view(((end - start) // size,), skip=start), -start // size, steps


def _is_whole_items_apart(view: Buffer) -> bool:
    return not any(stride % view.dtype.itemsize for stride in view.strides)


def _may_overlap(one: Buffer, other: Buffer) -> bool:
    lent = one._memory.shared_on is not None and other._memory.shared_on is not None
    return lent or one._memory is other._memory


def _launch_copy(to: Buffer, source: Buffer) -> None:
    """Each thread takes its index apart, last axis first, and follows both views' strides."""
    (target, at, target_steps), (origin, start, origin_steps) = _flat(to), _flat(source)
    numbers = {"to_start": at, "source_start": start}
    body = "var rest = i; var a: u32 = to_start; var b: u32 = source_start;"
    axes = [axis for axis in zip(to.shape, target_steps, origin_steps, strict=True) if axis[0] > 1]
    for k, (extent, to_step, source_step) in enumerate(reversed(axes)):
        numbers |= {f"n{k}": extent, f"a{k}": to_step, f"b{k}": source_step}
        index = "rest" if k == len(axes) - 1 else f"rest % n{k}"
        body += f"a += {index} * a{k}; b += {index} * b{k}; rest /= n{k};"
    body += f"to[a] = {_converted('source[b]', source.dtype, to.dtype)};"
    _kernel.map(body, threads=to.size, to=target, source=origin, args=numbers, device=to.device)


def _on_device(value: Any, like: Buffer) -> Buffer:
    """The value in a buffer beside `like`, and of its dtype if it comes from the host."""
    buffer = device_array(value)
    if buffer is None:
        value = np.from_dlpack(_cuda.plain(value)) if hasattr(value, "detach") else value
        return Buffer(np.asarray(value, like.dtype), device=like.device)
    if buffer.device is like.device:
        return buffer
    moved = Buffer.zeros(buffer.shape, buffer.dtype, device=like.device)
    moved.write(buffer if buffer.contiguous else buffer.copy())
    return moved


def _broadcast(value: Any, shape: tuple[int, ...], like: Buffer) -> Buffer:
    """A view of the value in that shape, which writing to `like` cannot change."""
    source = _on_device(value, like)
    if _may_overlap(source, like):
        source = source.copy()
    return source._view(shape, _strides.broadcast(source.shape, source.strides, shape))


def assign(to: Buffer, value: Any) -> None:
    """`to[...] = value`"""
    if isinstance(value, int | float | complex | np.number):
        to.fill(value)
        return
    source = _broadcast(value, to.shape, to)
    if not to.size:
        return
    if source.dtype == to.dtype and source.contiguous and to.contiguous:
        to.write(source)
    elif source.dtype == to.dtype:
        _launch_copy(*_as_words(to, source))
    elif source.contiguous and to.contiguous:
        body = f"to[i] = {_converted('source[i]', source.dtype, to.dtype)};"
        _kernel.map(body, threads=to.size, to=to, source=source, device=to.device)
    elif not _is_whole_items_apart(source):
        assign(to, source.copy())
    elif not _is_whole_items_apart(to):
        assign(to, source.astype(to.dtype))
    else:
        _launch_copy(to, source)


def _rows_and_picks(buffer: Buffer, key: Any) -> tuple[Buffer, Buffer]:
    """A contiguous buffer as the rows that the key picks from, and the numbers of those rows."""
    picks = device_array(key)
    if picks is None or picks.dtype.kind == "b":
        host = np.asarray(key if picks is None else picks)
        if host.dtype.kind == "b":
            if host.shape != buffer.shape[: host.ndim]:
                raise IndexError(f"a mask of {host.shape} does not fit the shape {buffer.shape}")
            buffer = buffer.reshape(host.size, *buffer.shape[host.ndim :])
            host = np.flatnonzero(host)
        if host.dtype.kind in "iu" or not host.size:
            if host.size and not -len(buffer) <= int(host.min()) <= int(host.max()) < len(buffer):
                raise IndexError(f"an index is outside an axis of {len(buffer)}")
            host = np.where(host < 0, host.astype(np.int64) + len(buffer), host).astype(np.uint32)
        picks = Buffer(host, device=buffer.device)
    if picks.dtype.kind not in "iu":
        raise IndexError(f"an array of indices holds integers or bools, not {picks.dtype}")
    return buffer, picks


def _move_rows(statement: str, rows: Buffer, picks: Buffer, picked: Buffer) -> None:
    """An index outside the rows stays outside them, so the kernel faults."""
    if not picked.size:
        return
    words, picked_words = _as_words(rows, picked)
    kind = _wgsl_type(picks.dtype)
    body = f"""
        let pick = picks[i / width];
        let row = select(pick, pick + {kind}(count), pick < 0);
        let at = select(0xffffffff, u32(row) * width + i % width, row >= 0 && row < {kind}(count));
        {statement}"""
    sizes = {"count": len(rows), "width": prod(words.shape[1:])}
    arrays = {"rows": words, "picks": picks, "picked": picked_words}
    _kernel.map(body, threads=picked_words.size, args=arrays | sizes, device=rows.device)


def gather(buffer: Buffer, key: Any) -> Buffer:
    """`buffer[key]`, where the key is an array."""
    rows, picks = _rows_and_picks(buffer if buffer.contiguous else buffer.copy(), key)
    picked = Buffer.zeros(picks.shape + rows.shape[1:], rows.dtype, device=rows.device)
    _move_rows("picked[i] = rows[at];", rows, picks, picked)
    return picked


def scatter(buffer: Buffer, key: Any, value: Any) -> None:
    """`buffer[key] = value`. Where an index is given twice, either value may be stored."""
    dense = buffer if buffer.contiguous else buffer.copy()
    rows, picks = _rows_and_picks(dense, key)
    picked = _broadcast(value, picks.shape + rows.shape[1:], rows).astype(rows.dtype)
    if _may_overlap(picks, rows):
        picks = picks.copy()
    _move_rows("rows[at] = picked[i];", rows, picks, picked)
    if dense is not buffer:
        buffer.write(dense)
