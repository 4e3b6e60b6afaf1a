"""Kernels, and launching them."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import FastSlot, Slot
from ._declare import DECLARING_SLOTS
from ._device import Device, DeviceLike, address_of
from ._errors import ArgumentError, UsageError
from ._layout import DType, Handle, Param, Shape, make_layout, make_param, type_of
from ._local import Local
from ._memo import Memo
from ._ticket import Ticket

Path = str | os.PathLike[str]
Source = str | bytes | os.PathLike[str]
Extents = int | Shape | list[int] | None


class LaunchOptions(NamedTuple):
    """As launch.c reads them."""

    by_groups: bool
    local: Shape
    shared: int
    devices: tuple[int, ...]
    checked: bool
    lenient: bool
    races: bool
    optimize: bool
    timed: bool
    ticket: bool


def _triple(size: Extents) -> Shape:
    if size is None:
        return (0, 0, 0)
    extents = np.ravel(size).tolist()
    if not (
        1 <= len(extents) <= 3
        and all(isinstance(extent, int) and 0 < extent < 2**32 for extent in extents)
    ):
        raise UsageError(f"a workgroup size is one to three positive whole numbers, not {size}")
    return (*extents, 1, 1)[:3]


def launch_options(
    groups: Extents,
    local: Extents = None,
    shared: int = 0,
    device: DeviceLike | Iterable[Device | str] = None,
    checked: bool = False,
    lenient: bool = False,
    races: bool = False,
    optimize: bool = True,
    timed: bool = False,
    ticket: bool = False,
) -> LaunchOptions:
    pool = device if isinstance(device, Iterable) and not isinstance(device, str) else (device,)
    devices = tuple(address_of(member) for member in pool)
    if not devices:
        raise UsageError("the list of devices is empty")
    if not 0 <= shared < 2**32:
        raise UsageError(f"shared is a number of bytes, not {shared}")
    if timed and ticket:
        raise UsageError("a timed launch waits, so it gives no ticket")
    return LaunchOptions(
        groups is not None,
        _triple(local),
        shared,
        devices,
        checked,
        lenient,
        races,
        optimize,
        timed,
        ticket,
    )


_OPTION_NAMES = frozenset(
    ("local", "shared", "device", "checked", "lenient", "races", "optimize", "timed")
)
_PRECISIONS = frozenset(("strict", "fast"))
_RESERVED = _OPTION_NAMES | {"args"}
_YIELDING = _PRECISIONS | {"ticket"}  # options only where the kernel takes no such argument
_CALL_KEYWORDS = _RESERVED | {"ticket"}
_MAP_KEYWORDS = _RESERVED | _YIELDING
_FILE_NAME = re.compile(r"[^\n{]*\.\w+")


def is_file_name(source: Source) -> bool:
    return isinstance(source, str) and bool(_FILE_NAME.fullmatch(source))


def _find_slot(handle: Handle, params: tuple[Param, ...], key: str | int) -> Slot:
    if isinstance(key, str):
        param, member = _native.kernel_find(handle, key)
        return Slot(key, make_param(param), member and make_layout(member))
    if key >= len(params):
        raise ArgumentError(f"the kernel has only {len(params)} parameters")
    return Slot(params[key].name, params[key])


class KernelOptions(NamedTuple):
    """As kernel.c reads them."""

    language: str = "auto"
    entry: str | None = None
    name: str | None = None
    macros: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    build_options: str | None = None
    constants: tuple[tuple[str, int, int], ...] = ()
    first_entry: bool = False
    strict: bool = False
    fast: bool = False
    checked: bool = False
    lenient: bool = False


def _constant(name: str, value: float) -> tuple[str, int, int]:
    """Its name, and the type and bits of its value as a 64-bit number."""
    number = np.asarray(value)
    if number.shape or number.dtype.kind not in "biuf":
        raise ArgumentError(f"the constant {name} is one number, not {value!r}")
    number = number.astype("i8" if number.dtype.kind == "b" else f"{number.dtype.kind}8")
    return name, type_of(number.dtype), int(number.view(np.uint64))


def kernel_options(
    *,
    macros: Mapping[str, object] | None = None,
    include: Path | Iterable[Path] = (),
    constants: Mapping[str, float] | None = None,
    **plain: Any,
) -> KernelOptions:
    defines = tuple(
        f"{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in (macros or {}).items()
    )
    include = (include,) if isinstance(include, str | os.PathLike) else include
    return KernelOptions(
        macros=defines,
        folders=tuple(os.fspath(folder) for folder in include),
        constants=tuple(_constant(name, value) for name, value in (constants or {}).items()),
        **plain,
    )


class Kernel(Local):
    """A compiled kernel, which runs on any device. Call it to launch it."""

    language: str
    entry: str
    entries: tuple[str, ...]  # every entry point in its source
    local_size: Shape
    features: frozenset[str]
    params: tuple[Param, ...]
    _instead = "send its source, or a file from save()"

    def __init__(
        self,
        source: Source,
        *,
        entry: str | None = None,
        language: str = "auto",
        macros: Mapping[str, object] | None = None,
        include: Path | Iterable[Path] = (),
        build_options: str | None = None,
        constants: Mapping[str, float] | None = None,
        strict: bool = False,
        fast: bool = False,
        checked: bool = False,
        lenient: bool = False,
    ) -> None:
        """`source` is text, bytes of SPIR-V, or the pathlib.Path of source or a saved kernel."""
        if is_file_name(source):
            raise UsageError(f"a str is source text; for a file, give pathlib.Path({source!r})")
        code = source.encode() if isinstance(source, str) else os.fspath(source)
        options = kernel_options(
            entry=entry,
            language=language,
            macros=macros,
            include=include,
            build_options=build_options,
            constants=constants,
            strict=strict,
            fast=fast,
            checked=checked,
            lenient=lenient,
        )
        self._adopt(_native.kernel_create(code, options))

    def __copy__(self) -> "Kernel":
        return self  # it never changes

    def __deepcopy__(self, memo: object) -> "Kernel":
        return self

    @classmethod
    def build(
        cls,
        params: str,
        body: str,
        *,
        language: str = "wgsl",
        structs: str = "",
        constants: str = "",
        shared: str = "",
        helpers: str = "",
        local: Extents = None,
        strict: bool = False,
        fast: bool = False,
        checked: bool = False,
        lenient: bool = False,
    ) -> "Kernel":
        """A whole kernel from its parts. In `body`, `i` is the thread's index and `id` a vector."""
        parts = (params, structs, constants, shared, helpers, body, _triple(local))
        options = KernelOptions(
            language, strict=strict, fast=fast, checked=checked, lenient=lenient
        )
        return cls._of(_native.kernel_create(parts, options))

    @staticmethod
    def for_map(body: str, /, **named: Any) -> "Kernel":
        """The kernel that `map` would run on such arguments."""
        return kernel_for_map(body, named)

    @classmethod
    def _of(cls, handle: Handle) -> "Kernel":
        kernel = cls.__new__(cls)
        kernel._adopt(handle)
        return kernel

    def _adopt(self, handle: Handle) -> None:
        self._handle = handle
        self.language, self.entry, self.entries, self.local_size, self.features, described = (
            _native.kernel_info(handle)
        )
        self.params = tuple(make_param(param) for param in described)
        self._has_views = any(param.view for param in self.params)
        self._slots = slots = Memo[str | int, Slot](partial(_find_slot, handle, self.params))
        self._fast_slots = Memo[str | int, FastSlot](lambda key: slots[key].fast)

    def _takes(self, name: str) -> bool:
        try:
            return bool(self._slots[name])
        except ArgumentError:
            return False

    def __repr__(self) -> str:
        return f"Kernel({self.entry}({', '.join(param.name for param in self.params)}))"

    def dtype(self, name: str) -> DType:
        """The dtype of a parameter, or of one element if it is an array, padding included."""
        return self._slots[name].dtype

    def code(self, language: str = "spirv", *, optimized: bool = False) -> bytes:
        """The kernel as "spirv", "opencl", "cuda", "glsl", or "ir", Shoal's intermediate form.

        With `optimized`, it is the code for a large launch on a typical GPU.
        """
        if language == "ir":
            return _native.kernel_ir(self._handle, optimized)
        return _native.kernel_code(self._handle, language, optimized)

    def explain(self) -> str:
        """How a large launch on a GPU is optimised, what limits it, and what might help."""
        return _native.kernel_explain(self._handle)

    @property
    def tuning(self) -> bool:
        """Whether more launches, of a size that it has had, may yet make it quicker."""
        return _native.kernel_is_tuning(self._handle)

    def save(self, path: Path) -> None:
        """Writes its portable code, and the driver binaries of the launches made so far."""
        _native.kernel_save(self._handle, os.fspath(path))

    def _place_views(
        self, positional: tuple[object, ...], names: Iterable[str]
    ) -> tuple[object, ...]:
        """One positional argument for each block, where there was one for each binding.

        The library would read them so itself, but each must first be adapted to its parameter.
        """
        named = [self._slots[name].param for name in names]
        rest = self.params[len(positional) :]
        if not any(param.used and not param.optional and param not in named for param in rest):
            return positional
        values, seen, placed = iter(positional), set(), []
        for param in self.params:
            place = param.kind, param.group, param.binding
            placed.append(None if param.view and place in seen else next(values, None))
            if param.view:
                seen.add(place)
        return (*placed, *values)

    def _plan(
        self,
        positional: tuple[object, ...],
        named: dict[str, Any],
        threads: Extents,
        groups: Extents,
    ) -> tuple[dict[Any, object], Extents, LaunchOptions]:
        """The arguments by position or name, the extents and the options of a launch."""
        options = {name: named.pop(name) for name in _OPTION_NAMES & named.keys()}
        if "ticket" in named and not self._takes("ticket"):
            options["ticket"] = named.pop("ticket")
        args = dict(named.pop("args", ()))
        if self._has_views and positional:
            positional = self._place_views(positional, (*args, *named))
        given: dict[Any, object] = dict(enumerate(positional))
        if twice := args.keys() & named.keys():
            raise ArgumentError(f"`{min(twice)}` is given twice")
        given.update(args, **named)
        if threads is not None and groups is not None:
            raise UsageError("give threads= or groups=, not both")
        extents = threads if groups is None else groups
        return given, extents, launch_options(groups, **options)

    def _launch(
        self,
        positional: tuple[object, ...],
        named: dict[str, Any],
        threads: Extents,
        groups: Extents,
    ) -> Any:
        if groups is None and not self._has_views and _CALL_KEYWORDS.isdisjoint(named):
            given: dict[Any, object] = (
                {**dict(enumerate(positional)), **named} if positional else named
            )
            return _native.launch(self._handle, self._fast_slots, given, threads, None)
        given, extents, options = self._plan(positional, named, threads, groups)
        result = _native.launch(self._handle, self._fast_slots, given, extents, options)
        return Ticket(*result) if options.ticket else result

    def __call__(
        self, /, *positional: object, threads: Extents = None, groups: Extents = None, **named: Any
    ) -> Any:
        """Launches it, as `run` does."""
        return self._launch(positional, named, threads, groups)


_TEXT = (str, bytes)
_INCLUDE = re.compile(r"^\s*#\s*include", re.MULTILINE)


@lru_cache(256)
def _cached_kernel(source: str | bytes, **options: Any) -> Kernel | None:
    """None where some code lies in files, whose changes only the library's own cache sees."""
    has_files = isinstance(source, str) and _INCLUDE.search(source)
    return None if has_files else Kernel(source, **options)


def _take_precision(named: dict[str, Any], is_argument: Callable[[str], object]) -> dict[str, Any]:
    """Removes `strict` and `fast` from the keywords, unless the kernel takes such an argument."""
    return {name: named.pop(name) for name in _PRECISIONS & named.keys() if not is_argument(name)}


def run(
    source: Source,
    /,
    *positional: object,
    threads: Extents = None,
    groups: Extents = None,
    **named: Any,
) -> Any:
    """Compiles a kernel, or finds it in the cache, and launches it.

    Arguments go by name or by position; `args={...}` takes names such as "params.scale". Arrays
    that the kernel writes are changed in place. Without `threads` or `groups`, the launch is the
    one that covers the arrays, if the kernel's indices show which that is. With NumPy arrays the
    call returns when they are done; else it does not block.

    These keywords are options: `device` (one, or several to spread a map over), `local`, `shared`,
    `checked`, `lenient`, `races`, `strict`, `fast`, `optimize`; `timed`, with which it returns
    the kernel's seconds on the device; and `ticket`, with which it returns a Ticket at once.
    """
    kernel = (isinstance(source, _TEXT) and _cached_kernel(source)) or Kernel(source)
    if not _PRECISIONS.isdisjoint(named):
        options = _take_precision(named, kernel._takes)
        cached = isinstance(source, _TEXT) and _cached_kernel(source, **options)
        kernel = cached or Kernel(source, **options)
    return kernel._launch(positional, named, threads, groups)


_map_kernels: dict[int, Kernel] = {}  # by address, which a Kernel keeps from being used again


def _kernel_at(address: int, handle: Handle) -> Kernel:
    kernel = _map_kernels.get(address)
    if kernel is None:
        if len(_map_kernels) >= 256:
            _map_kernels.clear()
        kernel = _map_kernels[address] = Kernel._of(handle)
    return kernel


def kernel_for_map(body: str, named: dict[str, Any]) -> Kernel:
    """Takes `strict` and `fast` out of the keywords. The other options declare nothing."""
    options = {name for name in _YIELDING & named.keys() if not re.search(rf"\b{name}\b", body)}
    precision = tuple(name in options and named.pop(name, False) for name in ("strict", "fast"))
    given = {
        name: value
        for name, value in named.items()
        if name not in _RESERVED and name not in options
    }
    given.update(named.get("args", ()))
    return _kernel_at(*_native.map(body, DECLARING_SLOTS, given, None, precision))


def map(body: str, /, *, threads: Extents = None, **named: Any) -> Any:
    """Runs WGSL statements such as "c[i] = a[i] * s + b[i]"; the arguments declare the names.

    It takes the options of `run`, and gives what that gives.
    """
    if not _MAP_KEYWORDS.isdisjoint(named):
        return kernel_for_map(body, named)._launch((), named, threads, None)
    made = _native.map(body, DECLARING_SLOTS, named, threads, None)
    return made and _kernel_at(*made)._launch((), named, threads, None)
