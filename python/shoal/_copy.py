"""Copies between buffers that need a kernel: with strides, a conversion or an array of indices."""

from math import gcd, prod
from typing import Any, NamedTuple

import numpy as np

from . import _cuda, _kernel, _strides
from ._buffer import Buffer, device_array, is_index_array
from ._errors import ArgumentError
from ._layout import Array, DType, Shape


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
    value = f"{_wgsl_type(new)}({item})"
    if old.kind == "f" and new.kind in "iu" and new.itemsize < 4:  # a store keeps only low bits
        limits = np.iinfo(new)
        return f"clamp({value}, {limits.min}, {limits.max})"
    return value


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


def _host_indices(indices: Any, extent: int) -> Array:
    """Checked, and counted from the start."""
    host = np.asarray(indices)
    if host.size and host.dtype.kind not in "iu":
        raise IndexError(f"an array of indices holds integers or bools, not {host.dtype}")
    if host.size and not -extent <= int(host.min()) <= int(host.max()) < extent:
        raise IndexError(f"an index is outside an axis of {extent}")
    return np.asarray(host.astype(np.int64) % max(extent, 1))


def _picker(part: Any) -> Array | Buffer | None:
    """A part of a key as an array, if NumPy would treat it as one. A mask comes to the host."""
    if not is_index_array(part):
        return np.asarray(part) if hasattr(part, "__index__") else None
    buffer = device_array(part)
    return np.asarray(part) if buffer is None else buffer.read() if buffer.dtype == bool else buffer


class _Selection(NamedTuple):
    """What a key with arrays picks, once the axes that they index have been made one, the first."""

    view: Buffer  # with those axes first
    shape: Shape  # of the rows that the view holds
    picks: Buffer  # the numbers of rows
    order: Shape  # of the axes of the picked rows, in NumPy's result


def _select(buffer: Buffer, key: Any) -> _Selection:
    parts = key if isinstance(key, tuple) else (key,)
    pickers = [_picker(part) for part in parts]
    widths = [1 if p is None or p.dtype != bool else p.ndim for p in pickers]
    plain: list[Any] = []
    for part, picker, width in zip(parts, pickers, widths, strict=True):
        plain += [part] if picker is None else [slice(None)] * width
    view = buffer[tuple(plain)]

    axes: list[int] = []
    indices: list[Any] = []
    axis = 0
    for part, picker, width in zip(parts, pickers, widths, strict=True):
        if picker is not None:
            if picker.dtype == bool and picker.shape != view.shape[axis : axis + width]:
                raise IndexError(f"a mask of {picker.shape} does not fit the shape {buffer.shape}")
            axes += range(axis, axis + width)
            indices += np.nonzero(picker) if picker.dtype == bool else [picker]
        axis += view.ndim - len(plain) + 1 if part is ... else width
    view = view.transpose(*axes, *(other for other in range(view.ndim) if other not in axes))

    extents, picks = view.shape[: len(axes)], indices[0]
    if len(indices) > 1 or not isinstance(picks, Buffer):
        numbers = np.ravel_multi_index(tuple(map(_host_indices, indices, extents)), extents)
        picks = Buffer(np.asarray(numbers, np.uint32), device=buffer.device)
    elif picks.dtype.kind not in "iu":
        raise IndexError(f"an array of indices holds integers or bools, not {picks.dtype}")
    # The arrays' axes take their place in the result if they stand together, and else come first.
    places = [place for place, picker in enumerate(pickers) if picker is not None]
    before = axes[0] if places[-1] - places[0] < len(places) else 0
    rest = range(picks.ndim, picks.ndim + view.ndim - len(axes))
    order = (*rest[:before], *range(picks.ndim), *rest[before:])
    return _Selection(view, (prod(extents), *view.shape[len(axes) :]), picks, order)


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
    """`buffer[key]`, where the key holds an array."""
    view, shape, picks, order = _select(buffer, key)
    picked = Buffer.zeros(picks.shape + shape[1:], view.dtype, device=view.device)
    _move_rows("picked[i] = rows[at];", view.reshape(shape), picks, picked)
    result = picked.transpose(order)
    return result if result.contiguous else result.copy()


def scatter(buffer: Buffer, key: Any, value: Any) -> None:
    """`buffer[key] = value`. Where an index is given twice, either value may be stored."""
    view, shape, picks, order = _select(buffer, key)
    rows, picked_shape = view.reshape(shape), picks.shape + shape[1:]
    source = _broadcast(value, tuple(picked_shape[axis] for axis in order), rows)
    picked = source.transpose(np.argsort(order).tolist()).astype(rows.dtype)
    if _may_overlap(picks, rows):
        picks = picks.copy()
    _move_rows("rows[at] = picked[i];", rows, picks, picked)
    if not view.contiguous:
        view.write(rows.reshape(view.shape))
