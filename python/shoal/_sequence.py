"""Passes that are recorded once and run many times."""

from collections.abc import Iterable
from functools import partial
from threading import RLock
from typing import Any

import numpy as np

from . import _native
from ._arguments import IN, VALUE, FastSlot, Pipe, Slot
from ._buffer import Buffer
from ._device import DeviceLike, address_of
from ._errors import ArgumentError, Error
from ._kernel import Extents, Kernel
from ._layout import Array, as_bytes
from ._local import Local
from ._memo import Memo


def _find_input(
    pipes: dict[str, Slot], passes: list[tuple[str | None, Kernel]], name: str
) -> FastSlot:
    if name in pipes:
        return pipes[name].fast
    for pass_name, kernel in passes:
        try:
            return kernel._slots[name.removeprefix(f"{pass_name}.")].passed_as(VALUE).fast
        except Error:
            continue
    raise ArgumentError(
        f"the sequence has no pipe or value named {name}; its pipes are {list(pipes)}"
    )


class Sequence(Local):
    """A list of passes, which hand data on through pipes: named buffers that it sizes and owns."""

    _instead = "add its passes to a new one"

    def __init__(self, *, device: DeviceLike = None) -> None:
        self._handle = _native.sequence_create(address_of(device))
        self._lock = (
            RLock()
        )  # so that a signal handler gets the library's refusal, and does not hang
        self._pipes: dict[str, Slot] = {}
        self._passes: list[tuple[str | None, Kernel]] = []
        self._inputs = Memo(partial(_find_input, self._pipes, self._passes))

    def add(
        self,
        kernel: Kernel,
        /,
        *positional: object,
        name: str | None = None,
        threads: Extents = None,
        groups: Extents = None,
        threads_from: str | None = None,
        **named: Any,
    ) -> None:
        """Adds a pass, with arguments as for a launch. Outputs go to pipes, buffers or textures.

        With `threads_from`, each run takes the thread counts from that pipe, up to `threads`.
        """
        given, extents, options = kernel._plan(positional, named, threads, groups)
        for key, value in given.items():
            if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray | Buffer):
                raise ArgumentError(
                    f"a sequence cannot keep {key}, another library's array; "
                    "bind a Pipe, and give the array to run()"
                )
            if isinstance(value, Buffer) and not value.contiguous:
                raise ArgumentError(f"a sequence cannot keep {key}, a strided view; give a copy")
        with self._lock:
            # A refusal must come before the pass is added, since nothing takes a pass out again.
            pipes = [*self._pipes, *(v.name for v in given.values() if isinstance(v, Pipe))]
            if threads_from is not None and threads_from not in pipes:
                raise ArgumentError(
                    f"threads_from names no pipe: {threads_from!r}; the pipes are {pipes}"
                )
            _native.sequence_add(
                self._handle, name, kernel._handle, kernel._fast_slots, given, extents, options
            )
            self._passes.append((name, kernel))
            for key, value in given.items():
                if isinstance(value, Pipe) and value.name not in self._pipes:
                    self._pipes[value.name] = kernel._slots[key].passed_as(IN)
            if threads_from is not None:
                _native.sequence_threads_from(self._handle, name, threads_from)

    def repeat(
        self,
        times: int = 0,
        *,
        first: str | None = None,
        last: str | None = None,
        swap: Iterable[tuple[str, str]] = (),
        until: str | None = None,
    ) -> None:
        """Repeats the passes from `first` to `last`, by default the newest.

        Each pair of pipes in `swap` trades buffers after a round. A round that leaves the first
        four bytes of the pipe `until` other than zero is the last.
        """
        if not 0 <= times < 2**64:
            raise ArgumentError(f"cannot repeat {times} times")
        swaps = tuple(pipe for one, other in swap for pipe in (one, other))
        with self._lock:
            _native.sequence_repeat(self._handle, first, last, times, swaps, until)

    def run(
        self, args: dict[str, object] | None = None, /, *, timed: bool = False, **named: object
    ) -> None:
        """Runs the passes. By its name, an array fills a pipe and a value replaces a value."""
        with self._lock:
            _native.sequence_run(self._handle, self._inputs, {**(args or {}), **named}, timed)

    def read(self, pipe: str) -> Array:
        """Waits for the run, and gives a pipe's content, in the dtype of the kernel's elements."""
        with self._lock:
            handle, size = _native.sequence_buffer(self._handle, pipe)
            slot = self._pipes[pipe]
            dtype, end = slot.dtype, slot.layout.open_end
            if end and slot.layout.members:
                dtype = slot.layout.closed((size - slot.layout.size) // end.stride).dtype()
            content = np.empty(size // dtype.itemsize, dtype)
            _native.buffer_read(handle, 0, as_bytes(content))
        return content

    def seconds(self, name: str) -> float:
        """A pass's time on the device in the last timed run, over all its rounds."""
        with self._lock:
            return _native.sequence_seconds(self._handle, name)
