"""Waiting for one piece of work."""

from . import _native
from ._errors import FaultError, StillRunningError
from ._local import Local


class Ticket(Local):
    """Stands for a launch or a run, and all the work before it on its device.

    The launch's NumPy arrays must be left alone until `wait` returns or `done` gives True.
    """

    _instead = "wait for it first"

    def __init__(self, device: int, tick: int, borrowed: object) -> None:
        self._device, self._tick, self._borrowed = device, tick, borrowed

    def wait(self, timeout: float | None = None) -> None:
        """Raises the work's first fault, or after `timeout` seconds StillRunningError."""
        seconds = -1.0 if timeout is None else max(timeout, 0.0)
        try:
            _native.ticket_wait(self._device, self._tick, self._borrowed, seconds)
        except FaultError:
            self._borrowed = None
            raise
        self._borrowed = None

    def done(self) -> bool:
        """Whether the work is complete. It never blocks, and raises a fault as `wait` does."""
        try:
            self.wait(0)
        except StillRunningError:
            return False
        return True

    def __del__(self) -> None:
        # The arrays may be about to be freed, and the work would still write to them. Python
        # shows an exception from here as a warning, so a fault is not lost.
        if self._borrowed is not None:
            self.wait()
