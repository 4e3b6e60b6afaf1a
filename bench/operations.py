"""Times the built-in operations: from C beside CUB, and from Python beside PyTorch and NumPy.

With --warm it only compiles and checks.
"""

import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import shoal
from results import report

WARM = "--warm" in sys.argv
SECONDS = 0.0 if WARM else 0.02  # for each figure
JOBS = ("sum", "scan", "select", "histogram", "sort")
SMALL_POWERS = range(10, 18)


def two_to(power: int) -> str:
    return "2" + str(power).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def seconds_of(call: Callable[[], object]) -> float:
    call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times)


def beside_cub(libraries: list[str]) -> None:
    rows = {
        f"{job}:{power}": f"operations/{job}, {two_to(power)}"
        for power in ((24,) if WARM else (24, 28))
        for job in JOBS
    }
    for job in ("sum", "scan", "sort"):
        rows[f"{job}:24:host"] = f"operations/{job}, {two_to(24)}, from host to host"
    cases = [*rows, *(f"{job}:{power}" for job in JOBS for power in SMALL_POWERS)]
    words = [word for library in libraries for word in (library, *cases)]
    output = subprocess.check_output(["shoal-bench-operations", str(SECONDS), *words], text=True)

    small = defaultdict(list)
    for line in output.splitlines():
        case, library, seconds = line.split("\t")
        if case in rows:
            report(rows[case], library, float(seconds))
        else:
            small[case.split(":")[0], library].append(float(seconds))
            small["all five", library].append(float(seconds))
    for job in (*JOBS, "all five"):
        for library in libraries:
            if times := small[job, library]:
                report(f"short operations/{job}", library, geometric_mean(times))


def time_fused(peer: str, total: Callable[[], Any], wanted: float) -> None:
    """A sample is 20 calls, and reading the last result waits for them."""
    if not abs(total().item() / wanted - 1) < 1e-5:
        sys.exit(f"{peer} gives the wrong sum of squares")
    seconds = seconds_of(lambda: [total() for _ in range(20)][-1].item()) / 20
    report(f"operations/sum((x - y)²), {two_to(26)} floats, from Python", peer, seconds)


def fused_on(peer: str, device: shoal.Device) -> tuple[Any, Any, float]:
    x, y = (shoal.random(1 << 26, seed=seed, device=device) for seed in (1, 2))
    a, b = x.read(), y.read()
    wanted = float(np.square(a - b).sum(dtype="f8"))
    time_fused(peer, lambda: shoal.reduce("(x[i] - y[i]) * (x[i] - y[i])", x=x, y=y), wanted)
    return a, b, wanted


def beside_pytorch(devices: dict[str, shoal.Device]) -> None:
    for peer, device in devices.items():
        a, b, wanted = fused_on(peer, device)
    if find_spec("torch") and (torch := import_module("torch")).cuda.is_available():
        x, y = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
        time_fused("PyTorch", lambda: ((x - y) ** 2).sum(), wanted)


def beside_numpy(power: int) -> None:
    generator, cpu = np.random.default_rng(0), shoal.device("host")
    x = generator.random(1 << power, dtype="f4")
    keys = generator.permutation(1 << power).astype("u4") * np.uint32(2654435761)  # all differ
    calls: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "sum": (lambda: shoal.reduce(x, device=cpu), x.sum),
        "max": (lambda: shoal.reduce(x, "max", device=cpu), x.max),
        "scan": (lambda: shoal.scan(x, device=cpu), x.cumsum),
        "select": (lambda: shoal.select(x, "x[i] > 0.5", device=cpu), lambda: x[x > 0.5]),
        "histogram": (
            lambda: shoal.histogram(x, 256, (0, 1), device=cpu),
            lambda: np.histogram(x, 256, (0, 1))[0],
        ),
        "sort": (lambda: shoal.sort(keys, device=cpu), lambda: np.sort(keys)),
        "random": (
            lambda: shoal.random(x.size, out=np.empty_like(x), device=cpu),
            lambda: generator.random(x.size, dtype="f4"),
        ),
    }
    for job, (ours, theirs) in calls.items():
        if job != "random":
            # NumPy's running sum of floats drifts.
            tolerance = {"sum": 1e-5, "scan": 1e-3}.get(job, 0)
            np.testing.assert_allclose(ours(), theirs(), rtol=tolerance)
        for peer, call in ("shoal", ours), ("NumPy", theirs):
            report(f"operations on the CPU/{job}, {two_to(power)}", peer, seconds_of(call))


def main() -> None:
    os.environ["SHOAL_HOST_TIER"] = "compiled"  # as it is once a kernel has run for a moment
    default = shoal.device()
    for power in (20,) if WARM or default.type == "CPU" else (20, 23):
        beside_numpy(power)
    if default.type == "CPU":
        return
    devices = {"shoal": default}
    for device in shoal.devices():
        if device.backend == "vulkan" != default.backend and device.type != "CPU":
            devices.setdefault("shoal-vulkan", device)
    beside_cub([*devices, "CUB"])
    beside_pytorch(devices)


if __name__ == "__main__":
    main()
