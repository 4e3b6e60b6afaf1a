"""What cannot leave its process."""

from typing import NoReturn


class Local:
    """It stands for something in the library, which pickle cannot take elsewhere."""

    _instead: str

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled; {self._instead}")
