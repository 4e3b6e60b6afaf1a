"""Passes that are recorded once and run many times."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from operator import index
from threading import RLock
from typing import Any

import numpy as np

from . import _native
from ._arguments import IN, VALUE, FastSlot, Pipe, Slot
from ._buffer import Buffer, _Memory, check_form
from ._device import DeviceLike, address_of
from ._errors import ArgumentError, Error
from ._kernel import Extents, Kernel, kernel_for_map
from ._layout import Array, Handle, as_bytes
from ._local import Local
from ._memo import Memo
from ._ticket import Ticket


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


def _name_or_handle(value: str | Pipe | Buffer | None) -> str | Handle | None:
    if not isinstance(value, Buffer):
        return value.name if isinstance(value, Pipe) else value
    if not value.contiguous or value.nbytes != value._memory.size:
        raise ArgumentError("a repeat swaps or tests a whole buffer, not a part of one")
    return value._memory.handle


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
        self._memories: dict[int, _Memory] = {}  # of the passes' buffers, by id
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
            self._keep(given.values())
            for key, value in given.items():
                if isinstance(value, Pipe) and value.name not in self._pipes:
                    self._pipes[value.name] = kernel._slots[key].passed_as(IN)
            if threads_from is not None:
                _native.sequence_threads_from(self._handle, name, threads_from)

    def _keep(self, arguments: Iterable[object]) -> None:
        """Notes the buffers, since another library may come to share them."""
        self._memories.update(
            (id(a._memory), a._memory) for a in arguments if isinstance(a, Buffer)
        )

    def map(
        self,
        body: str,
        /,
        *,
        name: str | None = None,
        threads: Extents = None,
        threads_from: str | None = None,
        **named: Any,
    ) -> None:
        """Adds a pass of WGSL statements, with arguments as for `shoal.map`."""
        for key, value in named.items():
            if isinstance(value, Pipe) and value.dtype is None and value.name in self._pipes:
                named[key] = replace(value, dtype=self._pipes[value.name].dtype)
        kernel = kernel_for_map(body, named)
        self.add(kernel, name=name, threads=threads, threads_from=threads_from, **named)

    def repeat(
        self,
        times: int = 0,
        *,
        first: str | None = None,
        last: str | None = None,
        swap: Iterable[tuple[str | Pipe | Buffer, str | Pipe | Buffer]] = (),
        until: str | Pipe | Buffer | None = None,
    ) -> None:
        """Repeats the passes from `first` to `last`, by default the newest.

        Each pair of pipes or buffers in `swap` trades content after a round. A round that leaves
        the first four bytes of `until` other than zero is the last. Repeats may nest.
        """
        if not 0 <= times < 2**64:
            raise ArgumentError(f"cannot repeat {times} times")
        swaps: list[str | Handle | None] = []
        for one, other in swap:
            if isinstance(one, Buffer) and isinstance(other, Buffer):
                check_form(other, one.shape, one.dtype)
            swaps += _name_or_handle(one), _name_or_handle(other)
        with self._lock:
            _native.sequence_repeat(
                self._handle, first, last, times, tuple(swaps), _name_or_handle(until)
            )

    def _take_option(self, named: dict[str, Any], name: str, default: Any) -> Any:
        """A keyword is an option only if no pipe or value has its name."""
        if name in named:
            try:
                self._inputs[name]
            except ArgumentError:
                return named.pop(name)
        return default

    def run(
        self, args: dict[str, object] | None = None, /, *, timed: bool = False, **named: Any
    ) -> Ticket | None:
        """Runs the passes. By its name, an array fills a pipe and a value replaces a value.

        With `runs=`, it does so that many times. With `ticket=True`, it gives a Ticket.
        """
        runs, ticket = (
            self._take_option(named, "runs", 1),
            self._take_option(named, "ticket", False),
        )
        if not hasattr(runs, "__index__") or not 0 < runs < 2**63:
            raise ArgumentError(f"runs must be a whole number from 1, not {runs!r}")
        given = {**args, **named} if args else named
        with self._lock:
            shared = [memory for memory in self._memories.values() if memory.shared_on is not None]
            for memory in shared:
                memory.begin_turn()
            made = _native.sequence_run(
                self._handle, self._inputs, given, timed, index(runs), ticket
            )
            for memory in shared:
                memory.end_turn(True)
        return made and Ticket(*made)

    def rounds(self, name: str | None = None) -> int:
        """How often a pass ran in the last run; by default, the rounds of the newest repeat."""
        with self._lock:
            return _native.sequence_rounds(self._handle, name)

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
