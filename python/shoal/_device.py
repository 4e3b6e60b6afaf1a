"""Devices, and waiting for them."""

import atexit
import contextlib
import os
import sys
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from . import _native
from ._errors import Error, NoDeviceError, UsageError

# NVRTC from pip is among this Python's packages, whether or not its environment was activated.
for _folder in sys.path:
    if any(os.path.isdir(os.path.join(_folder, package)) for package in ("nvidia", "torch")):
        _native.add_package_folder(os.path.abspath(_folder))


class MemoryUse(NamedTuple):
    """In bytes."""

    used: int  # of the device's memory, in buffers
    held: int  # that, and what is pooled for later buffers
    pinned: int  # of the host's memory, which the device can reach


class MatrixShape(NamedTuple):
    """A product that matrix units can make: m by k numbers times k by n, added to m by n."""

    m: int
    n: int
    k: int
    operand_type: str
    result_type: str


@dataclass(frozen=True, eq=False)
class Device:
    """A processor under one back end. Get one from `device` or `devices`."""

    _address: int = field(repr=False)
    name: str
    backend: str
    index: int
    type: str
    driver: str = field(repr=False)
    vendor_id: int = field(repr=False)
    device_id: int = field(repr=False)
    features: frozenset[str] = field(repr=False)
    memory: int = field(repr=False)
    max_binding: int = field(repr=False)
    max_workgroup_threads: int = field(repr=False)
    max_workgroup_memory: int = field(repr=False)
    subgroup_size: int = field(repr=False)
    matrix_shapes: tuple[MatrixShape, ...] = field(repr=False)

    def memory_use(self) -> MemoryUse:
        return MemoryUse(*_native.device_get_memory(self._address))

    def set_budget(self, budget: int | None, *, thrifty: bool = False) -> None:
        """Limits the bytes of its memory that Shoal may hold. None is no limit.

        With `thrifty`, freed memory goes back to the driver at once, for other libraries to use.
        """
        if budget is not None and not 0 < budget < 2**64:
            raise UsageError(f"a budget is a number of bytes, or None; not {budget}")
        _native.device_set_memory(self._address, budget or 0, thrifty)

    def __reduce__(self) -> tuple[object, ...]:
        # The address means nothing in another process, so the device is looked up there.
        return _find_again, (f"{self.backend}:{self.index}", self.name)


def _find_again(place: str, name: str) -> Device:
    found = device(place)
    if found.name != name:
        raise NoDeviceError(f"{place} is {found.name} here, not {name}; choose the device again")
    return found


DeviceLike = Device | str | None


@cache
def device_at(address: int) -> Device:
    info = list(_native.device_info(address))
    info[-1] = tuple(map(MatrixShape._make, info[-1]))
    return Device(address, *info)


def address_of(choice: DeviceLike) -> int:
    if isinstance(choice, Device):
        return choice._address
    if not isinstance(choice, str | None):
        raise UsageError(f'a device is a Device, or a name such as "cuda:0"; not {choice!r}')
    return 0 if choice is None else _native.device_find(choice, False)


def devices() -> list[Device]:
    """Every device of every back end, best first."""
    return [device_at(address) for address in _native.devices()]


def device(name: str | None = None, *, low_power: bool = False) -> Device:
    """The best match for "cuda", "vulkan:1", "gpu", "cpu" or part of a name; else the default."""
    return device_at(_native.device_find(name, low_power))


def use(device: DeviceLike) -> None:
    """Makes it this thread's device for calls that name none. None lets Shoal choose again."""
    _native.device_use(address_of(device))


def finish(device: DeviceLike = None, timeout: float | None = None) -> None:
    """Waits for all the work given to a device, or to every device, and raises its first fault.

    After `timeout` seconds it raises StillRunningError.
    """
    _native.finish(address_of(device), -1.0 if timeout is None else max(timeout, 0.0))


@atexit.register
def _show_last_prints() -> None:
    """A script that ends with a launch on buffers should still show what that prints."""
    if _native.any_kernel_prints():
        with contextlib.suppress(Error):
            finish(timeout=2.0)


def cancel(device: DeviceLike = None) -> None:
    """Ends the unfinished work of a device, or of the default one. Only "host" can do this.

    Reading what that work would have written raises FaultError, and so does the next `finish`.
    """
    _native.cancel(address_of(device) or _native.device_find(None, False))


def trim() -> None:
    """Frees the library's cached kernels and the pooled memory that nothing uses."""
    _native.trim()
