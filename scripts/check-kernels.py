#!/usr/bin/env python3
"""Reports how many of a folder's kernels Shoal takes, and why it refuses the rest.

A kernel is taken if it compiles, and then builds on each device present that has the features it
needs. Nothing is run. The exit status is 1 if Shoal or a driver crashed, hung or failed on any.
"""

import argparse
import os
import re
import signal
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import shoal

SUFFIXES = {".wgsl", ".comp", ".vert", ".spv"}
TAKEN, REFUSED, FAILED = "taken", "refused", "FAILED"
Outcome = tuple[str, str, list[str]]  # one of those, its cause, and the back ends that built it


def placeholder(param: shoal.Param) -> object:
    """The least argument that the parameter accepts."""
    layout = param.layout
    if layout is None or not param.used or param.optional:
        return None
    if param.kind == "constant":
        return 1
    if param.kind == "texture":
        shape = (1,) * (param.dimensions + param.layered) + (param.format_channels or 4,)
        return np.zeros(shape, param.format_dtype or layout.dtype(layout.size).base)
    return bytearray(layout.size or layout.stride)


def cause_of(error: Exception) -> str:
    """The message without its place, names and numbers, so that like causes count together."""
    line = str(error).splitlines()[0].rpartition("error: ")[2]
    return re.sub(r"`[^`]*`|\S+\.(comp|spv|wgsl|vert)\b|(?<![\w.])\d+(?![\w.-])", "_", line)


def check(path: Path, options: argparse.Namespace) -> Outcome:
    signal.alarm(options.timeout)
    try:
        kernel = shoal.Kernel(path, include=options.include)
    except shoal.Error as error:
        return REFUSED, cause_of(error), []
    built: list[str] = []
    passed_limit = ""
    for device in [shoal.device(name) for name in options.device] or shoal.devices():
        if not kernel.features <= device.features:
            continue
        try:
            kernel(*map(placeholder, kernel.params), threads=0, device=device)
            built.append(device.backend)
        except shoal.LimitError as error:
            passed_limit = f"past a limit of {device.backend}: {cause_of(error)}"
        except (shoal.UnsupportedError, shoal.ArgumentError) as error:
            return REFUSED, f"{device.backend}: {cause_of(error)}", built
        except shoal.Error as error:
            return FAILED, f"{device.backend}: {cause_of(error)}", built
    # One device is enough, since a launch goes to one that can hold it.
    if built:
        return TAKEN, passed_limit, built
    return REFUSED, passed_limit or "no device has the features that it needs", built


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-I", "--include", action="append", default=[], metavar="FOLDER")
    parser.add_argument("--device", action="append", default=[], help="in place of all present")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try one kernel in N")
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
    causes: dict[tuple[str, str], list[Path]] = defaultdict(list)
    builds: Counter[str] = Counter()
    # The work is done in another process, so that a crash costs only its own kernel.
    worker = ProcessPoolExecutor(1, get_context("spawn"))
    for path in paths:
        start = time.monotonic()
        try:
            verdict, cause, built = worker.submit(check, path, options).result()
        except BrokenProcessPool:
            late = time.monotonic() - start >= options.timeout
            verdict, cause, built = FAILED, "ran out of time" if late else "crashed", []
            worker = ProcessPoolExecutor(1, get_context("spawn"))
        causes[verdict, cause].append(path)
        builds.update(built)
        if options.verbose:
            print(path.name, verdict, *built, cause, flush=True)
    worker.shutdown()

    taken = sum(len(group) for (verdict, _), group in causes.items() if verdict == TAKEN)
    print(f"{taken} of {len(paths)} kernels taken ({taken / len(paths):.1%})")
    print("built:", ", ".join(f"{count} on {backend}" for backend, count in builds.items()))
    for (verdict, cause), group in sorted(causes.items(), key=lambda item: -len(item[1])):
        if cause:
            print(f"{len(group):5} {verdict}, such as {group[0].name}: {cause}")
    return any(verdict == FAILED for verdict, _ in causes)


if __name__ == "__main__":
    sys.exit(main())
