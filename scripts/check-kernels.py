#!/usr/bin/env python3
"""Reports how many of a folder's kernels Shoal takes, and why it refuses the rest.

A kernel is taken if it compiles, and then builds on each device present that has the features it
needs. Nothing is run. Variants for one vendor's extension, fp4, buffer references or variable
pointers are listed, and not counted. The exit status is 1 if Shoal or a driver crashed, hung or
failed on any.
"""

import argparse
import logging
import os
import re
import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import shoal

SUFFIXES = {".wgsl", ".comp", ".vert", ".spv"}
TAKEN, REFUSED, UNCOUNTED, FAILED = "taken", "refused", "not counted", "FAILED"
OUT_OF_SCOPE = re.compile(
    r"one vendor's|\b(GL|SPV)_(NV|AMD|ARM|INTEL|QCOM|VALVE)_"
    r"|fp4|buffer references|variable pointers"
)
TOO_SMALL = re.compile("no elements|make it at least 1|must fill whole numbers")
STAND_INS = (16, 32, 4, 8)  # for integer constants, in the order tried
Outcome = tuple[str, str, list[str]]  # one of those, its cause, and the back ends that built it


class Fallbacks(logging.Handler):
    """Where its C does not compile, the CPU device interprets a kernel and only logs the reason."""

    def __init__(self) -> None:
        super().__init__()
        self.reasons: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        reason = record.getMessage().partition("stays interpreted: ")[2]
        if reason and "no C compiler" not in reason:
            self.reasons.append(reason)


def placeholder(param: shoal.Param, constants: dict[str, int]) -> object:
    """The least argument that the parameter accepts. Some constants have been given values."""
    layout = param.layout
    if layout is None or not param.used:
        return None
    if param.kind == "constant" and param.name in constants:
        return constants[param.name]
    if param.optional:
        return None
    if param.kind == "constant":
        return 1
    if param.kind == "texture":
        shape = (1,) * (param.dimensions + param.layered) + (param.format_channels or 4,)
        return np.zeros(shape, param.format_dtype or layout.dtype(layout.size).base)
    return bytearray(layout.size or layout.stride)


def cause_of(error: Exception | str) -> str:
    """The message without its place, names and numbers, so that like causes count together."""
    line = str(error).splitlines()[0].rpartition("error: ")[2]
    return re.sub(r"`[^`]*`|\S+\.(comp|spv|wgsl|vert)\b|(?<![\w.])\d+(?![\w.-])", "_", line)


def guesses(kernel: shoal.Kernel) -> Iterator[dict[str, int]]:
    """Values for integer constants: their defaults, one number for all, and then one changed."""
    names = [
        param.name
        for param in kernel.params
        if param.kind == "constant" and param.layout and param.layout.name in ("i32", "u32")
    ]
    yield {}
    for number in STAND_INS:
        yield {name: 1 if name in ("local_size_y", "local_size_z") else number for name in names}
    yield from ({name: number} for number in STAND_INS for name in names)


def build(kernel: shoal.Kernel, device: shoal.Device) -> None:
    """The defaults of constants are often only stand-ins, such as a tile of 1 by 1."""
    errors = []
    for constants in guesses(kernel):
        try:
            kernel(*(placeholder(p, constants) for p in kernel.params), threads=0, device=device)
            return
        except shoal.Error as error:
            too_large = constants and isinstance(error, shoal.LimitError)
            if not (too_large or TOO_SMALL.search(str(error))):
                raise
            errors.append(error)
    raise errors[-1]


def check(path: Path, options: argparse.Namespace) -> Outcome:
    try:
        module = shoal.Module(path, include=options.include)
        kernels = [module[entry] for entry in module.entries]
    except shoal.Error as error:
        cause = cause_of(error)
        return UNCOUNTED if OUT_OF_SCOPE.search(cause) else REFUSED, cause, []
    built: list[str] = []
    declined = ""
    for device in [shoal.device(name) for name in options.device] or shoal.devices():
        if not all(kernel.features <= device.features for kernel in kernels):
            continue
        try:
            for kernel in kernels:
                build(kernel, device)
            built.append(device.backend)
        except shoal.LimitError as error:
            declined = f"past a limit of {device.backend}: {cause_of(error)}"
        except shoal.UnsupportedError as error:
            declined = f"{device.backend}: {cause_of(error)}"
        except shoal.ArgumentError as error:
            return REFUSED, f"{device.backend}: {cause_of(error)}", built
        except shoal.Error as error:
            return FAILED, f"{device.backend}: {cause_of(error)}", built
    # One device is enough, since a launch goes to one that can hold it.
    if built:
        return TAKEN, declined, built
    return REFUSED, declined or "no device has the features that it needs", built


def check_in_time(path: Path, options: argparse.Namespace) -> Outcome:
    """The alarm ends the process, wherever it is."""
    signal.alarm(options.timeout)
    logger, fallbacks = logging.getLogger("shoal"), Fallbacks()
    logger.setLevel(logging.INFO)
    logger.handlers = [fallbacks]
    outcome = check(path, options)
    signal.alarm(0)
    if fallbacks.reasons:
        reason = fallbacks.reasons[0]
        by_design = "may wait for one another" in reason
        verdict = outcome[0] if by_design else FAILED
        return verdict, f"host only interprets it: {cause_of(reason)}", outcome[2]
    return outcome


class Worker(threading.local):
    """Each thread's own process, so that a crash costs only its own kernel."""

    def __init__(self) -> None:
        self.process = ProcessPoolExecutor(1, get_context("spawn"))

    def check(self, path: Path, options: argparse.Namespace) -> Outcome:
        start = time.monotonic()
        try:
            return self.process.submit(check_in_time, path, options).result()
        except BrokenProcessPool:
            self.process = ProcessPoolExecutor(1, get_context("spawn"))
            late = time.monotonic() - start >= options.timeout
            return FAILED, "ran out of time" if late else "crashed", []


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-I", "--include", action="append", default=[], metavar="FOLDER")
    parser.add_argument("--device", action="append", default=[], help="in place of all present")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try one kernel in N")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="kernels at once")
    parser.add_argument("--timeout", type=int, default=300, help="in seconds, for each kernel")
    parser.add_argument("--verbose", action="store_true", help="print each kernel's outcome")
    return parser.parse_args()


def main() -> int:
    options = read_options()
    paths = sorted(path for path in options.folder.rglob("*") if path.suffix in SUFFIXES)
    paths = paths[:: options.every]
    if not paths:
        sys.exit(f"{options.folder} has no file that ends in {', '.join(sorted(SUFFIXES))}")
    os.environ.setdefault("SHOAL_DEBUG", "verify")
    os.environ.setdefault("SHOAL_HOST_TIER", "compiled")
    causes: dict[tuple[str, str], list[Path]] = defaultdict(list)
    builds: Counter[str] = Counter()
    worker = Worker()
    with ThreadPoolExecutor(options.jobs) as threads:
        outcomes = threads.map(lambda path: worker.check(path, options), paths)
        for path, (verdict, cause, built) in zip(paths, outcomes, strict=True):
            causes[verdict, cause].append(path)
            builds.update(built)
            if options.verbose:
                print(path.name, verdict, *built, cause, flush=True)

    verdicts = Counter(verdict for (verdict, _), group in causes.items() for _ in group)
    counted = len(paths) - verdicts[UNCOUNTED]
    print(f"{verdicts[TAKEN]} of {counted} kernels taken ({verdicts[TAKEN] / max(counted, 1):.1%})")
    print("built:", ", ".join(f"{count} on {backend}" for backend, count in builds.items()))
    for (verdict, cause), group in sorted(causes.items(), key=lambda item: -len(item[1])):
        if cause:
            print(f"{len(group):5} {verdict}, such as {group[0].name}: {cause}")
    return any(verdict == FAILED for verdict, _ in causes)


if __name__ == "__main__":
    sys.exit(main())
