"""Run a kernel on whatever processor the machine has, from one call.

shoal.run(source, a=a, b=b, c=c)
"""

from ._arguments import Local, Out, Pipe, Round
from ._buffer import Buffer, host_array
from ._device import Device, cancel, device, devices, finish, trim, use
from ._errors import (
    ArgumentError,
    CompileError,
    DeviceLostError,
    DriverError,
    Error,
    FaultError,
    FileError,
    LimitError,
    NoDeviceError,
    OutOfMemoryError,
    StillRunningError,
    UnsupportedError,
    UsageError,
)
from ._kernel import Kernel, map, run
from ._layout import Layout, Member, Param
from ._matmul import matmul
from ._module import Module
from ._native import version as __version__
from ._operations import argsort, histogram, random, reduce, scan, select, sort
from ._profile import Profile, ProfileEntry
from ._sequence import Sequence
from ._texture import Sampling, Texture
from ._ticket import Ticket

__all__ = [
    "ArgumentError", "Buffer", "CompileError", "Device", "DeviceLostError", "DriverError", "Error",
    "FaultError", "FileError", "Kernel", "Layout", "LimitError", "Local", "Member", "Module",
    "NoDeviceError", "Out", "OutOfMemoryError", "Param", "Pipe", "Profile", "ProfileEntry", "Round",
    "Sampling", "Sequence", "StillRunningError", "Texture", "Ticket", "UnsupportedError",
    "UsageError", "__version__", "argsort", "cancel", "device", "devices", "finish", "histogram",
    "host_array", "map", "matmul", "random", "reduce", "run", "scan", "select", "sort", "trim",
    "use",
]  # fmt: skip
