"""Images on a device."""

from enum import IntFlag

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._buffer import check_form, form_of, native_array
from ._device import DeviceLike, address_of
from ._errors import ArgumentError
from ._layout import Array, DType, Shape, as_bytes, type_of
from ._local import Local


class Sampling(IntFlag):
    """How a texture is sampled. It is also the argument for a sampler."""

    NEAREST = 0
    LINEAR = 1
    REPEAT = 2
    MIRROR = 4
    BORDER = 8


def _x_first(axes: Shape) -> Shape:
    return (*reversed(axes), 0, 0, 0)[:3]


class Texture(Local):
    """An image of shape ([layers,] [depth,] [height,] width[, channels]), top row first."""

    shape: Shape
    dtype: DType
    _instead = "send the array that read() gives"

    def __init__(
        self,
        data: ArrayLike,
        *,
        dimensions: int = 2,
        layered: bool = False,
        sampling: Sampling = Sampling.NEAREST,
        device: DeviceLike = None,
    ) -> None:
        array = native_array(data)
        self._create(array, array.shape, array.dtype, dimensions, layered, sampling, device)

    @classmethod
    def zeros(
        cls,
        shape: int | Shape,
        dtype: DTypeLike = np.float32,
        *,
        dimensions: int = 2,
        layered: bool = False,
        sampling: Sampling = Sampling.NEAREST,
        device: DeviceLike = None,
    ) -> "Texture":
        texture = cls.__new__(cls)
        texture._create(None, *form_of(shape, dtype), dimensions, layered, sampling, device)
        return texture

    def _create(
        self,
        data: Array | None,
        shape: Shape,
        dtype: DType,
        dimensions: int,
        layered: bool,
        sampling: Sampling,
        device: DeviceLike,
    ) -> None:
        rank = dimensions + layered
        if not (
            1 <= dimensions <= rank <= 3
            and rank <= len(shape) <= rank + 1
            and all(0 < extent < 2**32 for extent in shape)
        ):
            raise ArgumentError(
                f"a texture of {dimensions} dimensions{' and layers' if layered else ''} cannot "
                f"have the shape {shape}; it has one axis for each, none empty, and then channels"
            )
        if not type_of(dtype):
            raise ArgumentError(f"a texture cannot hold {dtype}; give it numbers")
        self.shape, self.dtype, self._rank = shape, dtype, rank
        self._settings = dimensions, layered, sampling, device
        self._handle = _native.texture_create(
            None if data is None else as_bytes(data),
            address_of(device),
            _x_first(shape[layered:rank]),
            shape[0] if layered else 0,
            type_of(dtype),
            shape[rank] if len(shape) > rank else 1,
            sampling,
        )

    def __repr__(self) -> str:
        return f"Texture(shape={self.shape}, dtype={self.dtype})"

    def __copy__(self) -> "Texture":
        other = Texture.__new__(Texture)
        other._create(self.read(), self.shape, self.dtype, *self._settings)
        return other

    def __deepcopy__(self, memo: object) -> "Texture":
        return self.__copy__()

    def read(self) -> Array:
        """Waits for the work on it, and gives its texels."""
        texels = np.empty(self.shape, self.dtype)
        _native.texture_read(self._handle, as_bytes(texels))
        return texels

    def write(self, data: ArrayLike, at: Shape | None = None) -> None:
        """Replaces all of it; or a region, whose first texel has the index `at`."""
        array, rank = native_array(data), self._rank
        check_form(
            array, self.shape if at is None else array.shape[:rank] + self.shape[rank:], self.dtype
        )
        origin = (0,) * rank if at is None else at
        fits = len(origin) == rank <= array.ndim and all(
            0 <= origin[axis] <= self.shape[axis] - array.shape[axis] for axis in range(rank)
        )
        if not fits:
            raise ArgumentError(f"the shape {array.shape} at {at} does not lie within {self.shape}")
        if array.size:
            extent = _x_first(array.shape[:rank])
            _native.texture_write(self._handle, _x_first(origin), extent, as_bytes(array))
