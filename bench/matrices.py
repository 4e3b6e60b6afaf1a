"""Times matmul beside PyTorch's cuBLAS, and a kernel on cooperative matrices beside its peers.

Each line of output is a row, a peer, seconds and FLOP. With --warm it only compiles and checks.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shoal

WARM = "--warm" in sys.argv
SECONDS = 0.0 if WARM else 0.03  # for each figure
BUILT = Path(os.environ.get("SHOAL_BUILD_FOLDER", "build")) / "bench" / "matrices"
RANDOM = np.random.default_rng(0)


class Case(NamedTuple):
    label: str
    dtype: str
    m: int
    n: int
    k: int
    batch: tuple[int, ...] = ()
    transposed: bool = False  # b is a transposed view


GPU_CASES = [
    Case("f32, 4,096²", "f4", 4096, 4096, 4096),
    Case("f16, 4,096²", "f2", 4096, 4096, 4096),
    Case("f32, 1,001²", "f4", 1001, 1001, 1001),
    Case("f16, 1,001²", "f2", 1001, 1001, 1001),
    Case("f32, 256²", "f4", 256, 256, 256),
    Case("f16, 2,048 by 1,024, times a transposed 3,072", "f2", 2048, 3072, 1024, transposed=True),
    Case("f32, 4,096² times a vector", "f4", 4096, 1, 4096),
    Case("f16, 16 rows times 4,096²", "f2", 16, 4096, 4096),
    Case("f32, 64² over 65,536 deep", "f4", 64, 64, 65536),
    Case("f16, 256 of 256 by 256, 64 deep", "f2", 256, 256, 64, (256,), transposed=True),
    Case("f32, 8,192 of 16²", "f4", 16, 16, 16, (8192,)),
]
CPU_CASE = Case("f32, 1,024², on the CPU", "f4", 1024, 1024, 1024)


def seconds_of(call: Callable[[], object], finish: Callable[[], object]) -> float:
    """The best mean of batches of calls, each of which lasts some milliseconds."""
    best, count, end = float("inf"), 1, None
    while end is None or time.perf_counter() < end:
        start = time.perf_counter()
        for _ in range(count):
            call()
        finish()
        each = (time.perf_counter() - start) / count
        best, count = min(best, each), min(int(0.005 / each) + 1, 200)
        end = end or time.perf_counter() + SECONDS
    return best


def report(row: str, peer: str, seconds: float, flop: int) -> None:
    if not WARM:
        print(f"{row}\t{peer}\t{seconds:.4g}\t{flop}", flush=True)


def numbers(shape: tuple[int, ...], dtype: str) -> Any:
    """Normal numbers, which repeat with a prime period so that many are quick to make."""
    return np.resize(RANDOM.standard_normal(100003).astype(dtype), shape)


def check(row: str, a: Any, b: Any, result: Any) -> None:
    """Compares a few rows of the last matrix with NumPy's."""
    last = (-1,) * (a.ndim - 2)
    rows = np.linspace(0, a.shape[-2] - 1, 3).astype(int)
    columns = slice(None, None, 37)
    wanted = a[last][rows].astype("f8") @ b[last][:, columns].astype("f8")
    error = np.abs(result[last][rows][:, columns] - wanted).max() / np.abs(wanted).max()
    if not error < (2e-3 if result.dtype == "f2" else 1e-4):
        sys.exit(f"{row}: the result is wrong by {error:.2g} of its size")


def time_matmul(case: Case, devices: dict[str, shoal.Device], torch: Any) -> None:
    row, flop = f"matmul/{case.label}", 2 * case.m * case.n * case.k * int(np.prod(case.batch))
    a = numbers((*case.batch, case.m, case.k), case.dtype)
    b = numbers(
        (*case.batch, *((case.n, case.k) if case.transposed else (case.k, case.n))), case.dtype
    )
    axes = (*range(len(case.batch)), -1, -2) if case.transposed else tuple(range(a.ndim))
    for peer, device in devices.items():
        left, right = shoal.Buffer(a, device=device), shoal.Buffer(b, device=device).transpose(axes)
        out = shoal.matmul(left, right)
        if WARM:
            check(row, a, b.transpose(axes), out.read())
        shoal.finish(device)
        call = partial(shoal.matmul, left, right, out=out)
        report(row, peer, seconds_of(call, partial(shoal.finish, device)), flop)
    if torch:
        operands = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda().permute(axes)
        call = partial(torch.matmul, *operands, out=torch.matmul(*operands))
        report(row, "cuBLAS", seconds_of(call, torch.cuda.synchronize), flop)
    elif case == CPU_CASE:
        report(row, "NumPy", seconds_of(partial(np.matmul, a, b, out=a @ b), lambda: None), flop)


def run_wmma(a: Any, b: Any) -> tuple[float, Any]:
    cupy, n = import_module("cupy"), len(a)
    source = (Path(__file__).parent / "matrices" / "product.cu").read_text()
    arguments = cupy.asarray(a), cupy.asarray(b), cupy.empty((n, n), "f4"), np.uint32(n)
    kernel = cupy.RawKernel(source, "product", backend="nvcc")  # CuPy's own headers may lack mma.h
    call = partial(kernel, (n // 128, n // 128), (256,), arguments)
    return seconds_of(call, cupy.cuda.Device().synchronize), arguments[2].get()


def run_vulkan_host(a: Any, b: Any) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{name}" for name in "abc"]
        a.tofile(files[0])
        b.tofile(files[1])
        program = [BUILT / "matrices-vulkan", BUILT / "product.spv", len(a), *files, SECONDS]
        seconds = float(subprocess.check_output([str(word) for word in program]))
        return seconds, np.fromfile(files[2], "f4").reshape(a.shape)


def time_cooperative(device: shoal.Device, n: int = 4096) -> None:
    under = {"cuda": "CUDA", "vulkan": "Vulkan"}[device.backend]
    row = f"cooperative matrices/f16, 4,096², under {under}"
    a, b = numbers((n, n), "f2"), numbers((n, n), "f2")
    left, right = (shoal.Buffer(x.view("u4"), device=device) for x in (a, b))
    c = shoal.Buffer.zeros((n, n), "f4", device=device)
    kernel = shoal.Kernel(BUILT / "product.spv")
    call = partial(kernel, left, right, c, n, groups=(n // 128, n // 128))
    call()
    runs = {"shoal": (seconds_of(call, partial(shoal.finish, device)), c.read())}
    if device.backend == "vulkan":
        runs["Vulkan by hand"] = run_vulkan_host(a, b)
    elif find_spec("cupy"):
        runs["wmma"] = run_wmma(a, b)
    for peer, (seconds, result) in runs.items():
        check(row, a, b, result)
        report(row, peer, seconds, 2 * n**3)


def main() -> None:
    time_matmul(CPU_CASE, {"shoal": shoal.device("host")}, None)
    default = shoal.device()
    if default.type == "CPU":
        return
    devices = {"shoal": default}
    for device in shoal.devices():
        if device.backend == "vulkan" != default.backend and device.type != "CPU":
            devices.setdefault("shoal-vulkan", device)
    torch = import_module("torch") if find_spec("torch") and default.backend == "cuda" else None
    for case in GPU_CASES:
        time_matmul(case, devices, torch)
    for device in devices.values():
        if device.matrix_shapes and device.subgroup_size == 32 and (BUILT / "product.spv").exists():
            time_cooperative(device)


if __name__ == "__main__":
    main()
