"""Shows the library the arguments of a map, from which it declares the parameters.

Most arguments go to it as they are. For each of the others, a stand-in gives the type and shape.
"""

from array import array as TypedArray
from functools import partial
from typing import Any

import numpy as np

from . import _cuda
from ._arguments import (
    IN,
    INOUT,
    ROUND,
    VALUE,
    Argument,
    FastSlot,
    Out,
    Pipe,
    Round,
    items_for,
    value_argument,
)
from ._buffer import device_array
from ._errors import ArgumentError
from ._memo import Memo

# A NumPy scalar of one of these keeps its type. Any other fits its use, as Python's own do.
_KEPT_TYPES = (np.float16, np.uint32, np.uint64, np.complex64)


def _array_like(name: str, value: Any) -> Any:
    """Something with the value's shape and dtype, or None if it is not an array."""
    if isinstance(value, np.ndarray | memoryview | TypedArray):
        return np.asarray(value)
    if not hasattr(value, "__dlpack__"):
        return None
    buffer = device_array(value, name)
    return np.from_dlpack(_cuda.plain(value)) if buffer is None else buffer


def _stand_in(name: str, value: Any) -> Argument:
    if isinstance(value, Round):
        return Argument(ROUND)
    if isinstance(value, Pipe):
        if value.dtype is None:
            raise ArgumentError(f"a map needs the dtype of {name}; give Pipe(name, dtype=...)")
        return Argument(IN, np.zeros(1, value.dtype))
    array = _array_like(name, value.array if isinstance(value, Out) else value)
    if array is not None:
        return Argument(IN, np.broadcast_to(np.zeros((), array.dtype), array.shape))
    if isinstance(value, _KEPT_TYPES):
        return Argument(VALUE, np.asarray(value))
    if not isinstance(value, int | float | complex | np.number | np.bool_ | list | tuple):
        raise ArgumentError(f"{name} must be a number, a list of numbers or an array")
    numbers = np.asarray(value) if isinstance(value, list | tuple) else None
    if numbers is not None and numbers.size > 4 and numbers.dtype.kind in "bif":
        # It is too long for a vector, and an array cannot fit its use.
        return Argument(VALUE, np.zeros(numbers.size, "f4" if numbers.dtype.kind == "f" else "i4"))
    return value_argument(name, value, None)


# Any array may turn out to be written, so a read-only one is left to the kernel's own slot.
DECLARING_SLOTS = Memo[str, FastSlot](
    lambda name: FastSlot(partial(_stand_in, name), items_for(name), INOUT, written=True)
)
