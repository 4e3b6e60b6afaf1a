"""Files with several kernels."""

import os
import pathlib
from collections.abc import Iterable
from typing import Any

from . import _native
from ._errors import FileError
from ._kernel import Kernel, Source, is_file_name, kernel_options
from ._local import Local


class Module(Local):
    """The kernels of one source. `module.name` or `module["name"]` is that entry point."""

    entries: tuple[str, ...]
    _instead = "send its source"

    def __init__(self, source: Source, **options: Any) -> None:
        """It takes what Kernel takes, but `entry`. The options hold for every entry point."""
        if is_file_name(source):
            source = pathlib.Path(str(source))
        if "entry" in options:
            raise TypeError("a Module has every entry point, so it takes no entry=")
        self._options = kernel_options(**options)
        if isinstance(source, os.PathLike):
            # The file is read now, so that all the kernels come from one version of it.
            try:
                with open(source, "rb") as file:
                    self._code = file.read()
            except OSError as error:
                raise FileError(f"cannot read {os.fspath(source)}: {error.strerror}") from None
            self._options = self._options._replace(name=os.fspath(source))
        else:
            self._code = source.encode() if isinstance(source, str) else source
        first = self._compile(first_entry=True)
        self.entries = first.entries
        self._kernels = {first.entry: first}

    def _compile(self, **choice: Any) -> Kernel:
        return Kernel._of(_native.kernel_create(self._code, self._options._replace(**choice)))

    def __getitem__(self, entry: str) -> Kernel:
        if entry not in self._kernels:
            self._kernels[entry] = self._compile(entry=entry)
        return self._kernels[entry]

    def __getattr__(self, entry: str) -> Kernel:
        entries = vars(self).get("entries", ())
        if entry not in entries:
            raise AttributeError(f"the module has no kernel {entry}; it has {', '.join(entries)}")
        return self[entry]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.entries]

    def __repr__(self) -> str:
        return f"Module({', '.join(self.entries)})"
