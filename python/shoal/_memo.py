"""A dict that fills itself, so that C code can look things up with no Python code run."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Memo(dict[Key, Value]):
    def __init__(self, make: Callable[[Key], Value]) -> None:
        self._make = make

    def __missing__(self, key: Key) -> Value:
        if len(self) >= 256:
            self.clear()
        value = self[key] = self._make(key)
        return value
