"""One exception for each of the library's statuses."""


class Error(Exception):
    """Any failure in Shoal. Its message names the cause and the cure."""


class UsageError(Error, ValueError):
    """The call itself is wrong."""


class CompileError(Error):
    """The kernel is not a valid program."""


class ArgumentError(Error, TypeError):
    """The arguments do not match the kernel."""


class UnsupportedError(Error):
    """The device, or this build, lacks a feature."""


class NoDeviceError(Error):
    """No device matches."""


class LimitError(Error):
    """Past a limit of the device, the language or Shoal."""


class OutOfMemoryError(Error, MemoryError):
    """On the host or on the device."""


class FaultError(Error):
    """A kernel went wrong as it ran."""


class DeviceLostError(Error):
    """The device stopped; its buffers are gone."""


class DriverError(Error):
    """The driver refused something else."""


class StillRunningError(Error, TimeoutError):
    """The time is up, and the work goes on."""


class FileError(Error, OSError):
    """A file cannot be read or written, or is damaged."""


BY_STATUS = (
    Error,
    UsageError,
    CompileError,
    ArgumentError,
    UnsupportedError,
    NoDeviceError,
    LimitError,
    OutOfMemoryError,
    FaultError,
    DeviceLostError,
    DriverError,
    StillRunningError,
    FileError,
)
