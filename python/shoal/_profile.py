"""What each kernel costs."""

from typing import NamedTuple

from . import _native
from ._device import Device, device_at


class ProfileEntry(NamedTuple):
    """What one kernel has cost on one device."""

    name: str  # of its source
    entry: str
    device: Device
    launches: int
    seconds: float  # on the device, without copies or compiling; 0 if it lacks timestamps
    bytes: int  # of the arrays that its launches used; twice for one both read and written


class Profile:
    """Times every launch, of any thread, within a `with` block. Print it afterwards for a table."""

    def __init__(self) -> None:
        self.entries: tuple[ProfileEntry, ...] = ()  # the longest first
        self._table = "The profile is made when its `with` block ends."

    def __enter__(self) -> "Profile":
        _native.profile_start()
        return self

    def __exit__(self, *exception: object) -> None:
        table, entries = _native.profile_stop()
        self._table = table.rstrip()
        self.entries = tuple(
            ProfileEntry(name, entry, device_at(address), launches, seconds, size)
            for name, entry, address, launches, seconds, size in entries
        )

    def __repr__(self) -> str:
        return self._table
