#!/usr/bin/env python3
"""Rewrites the figures of docs/performance.md, its picture and README.md from run.py's results.

A page marks each figure's place with `<!-- report.py: NAME -->` and `<!-- end -->`. NAME is one of
BLOCKS, or a section of the results. Where two files hold the same figure, the later one counts.
"""

import argparse
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

from chart import chart
from figures import TIMES, duration, figure, ratio, table
from results import Results

ROOT = Path(__file__).resolve().parent.parent
WGPU = "wgpu,wgpu-split"
# A column's peers, of which the fastest counts, and its heading.
COLUMNS = {
    "shoal": "Shoal",
    "shoal-fast": "with `fast`",
    "shoal-cuda": "on CUDA",
    "shoal-vulkan": "on Vulkan",
    "shoal-opencl": "on OpenCL",
    "shoal-opengl": "on OpenGL",
    "shoal-webgpu": "on WebGPU",
    WGPU: "wgpu",
    "cuda": "CUDA",
    "cuda-tuned": "tuned CUDA",
    "opencl": "OpenCL",
    "opengl": "OpenGL",
}
CALLS = {
    "trip/4KiB": "Round trip of add, 4 KiB",
    "trip/4MiB": "Round trip of add, 4 MiB",
    "trip/240MiB": "Round trip of add, 240 MiB",
    "trip/240MiB-pinned": "The same, in pinned memory",
    "launch/and-wait": "One launch, and a wait",
    "launch/1000-calls": "Each of 1,000 launches",
    "launch/1000-replayed": "The same, as a sequence",
    "launch/1000-stencils": "Each of 1,000 rounds of two stencils",
    "first/result": "The first result in a new process",
}
# The tiled product is left to the twelve common kernels, where it is matmul.
PLAIN = {
    "plain/product": "2,048² matrix product, a thread for each result",
    "plain/atomic-histogram": "2²⁴ atomic additions to 256 bins",
    "plain/atomic-sum": "2²⁴ atomic additions to one word",
    "plain/row-sums": "Sums of 65,536 rows of 1,024, a thread for each",
    "plain/grid-stride": "Scaling 2²⁶ floats in a grid-stride loop",
    "plain/tiled-transpose": "8,192² transpose, in tiles",
    "plain/softmax": "Softmax of 65,535 rows of 1,024, a workgroup for each",
    "plain/halves": "Arithmetic on `vec2h`",
}
LANGUAGES = {
    "glsl/add": "GLSL: resident add, 240 MiB",
    "glsl/matmul": "GLSL: resident matmul",
    "origins/orbits": "GLSL: orbits as a vertex kernel, C4GPU's benchmark",
    "origins/big-add": "GLSL: adding 550 million floats in workgroups of one, Cocaine's benchmark",
    "opencl-c/4KiB": "OpenCL C: round trip of add, 4 KiB",
    "opencl-c/240MiB": "OpenCL C: round trip of add, 240 MiB",
}


class NotMeasuredError(Exception):
    """The results lack what a block needs."""


def cases_of(results: Results, section: str) -> list[str]:
    if not (cases := results.section(section)):
        raise NotMeasuredError
    return cases


def ran(results: Results, case: str, peers: str) -> bool:
    return any(results.has(case, peer) for peer in peers.split(","))


def speedup_cell(results: Results, cases: list[str], peers: str, ours: str = "shoal") -> str:
    """The geometric mean. One failure makes it a failure, so that none can hide in a mean."""
    if not cases or not all(
        ran(results, case, peers) and ran(results, case, ours) for case in cases
    ):
        return ""
    speedups = [results.speedup(case, peers, ours) for case in cases]
    return ratio(math.nan if any(map(math.isnan, speedups)) else geometric_mean(speedups))


def time_cell(results: Results, case: str, peers: str) -> str:
    """A time or a rate. For a peer, Shoal's speed-up follows."""
    if not ran(results, case, peers):
        return ""
    seconds, work = results.fastest(case, peers), results.result(case, "shoal").work
    text = f"{figure(work / seconds / 1e12)} TFLOP/s" if work and seconds > 0 else duration(seconds)
    speedup = speedup_cell(results, [case], peers)
    return f"{text} ({speedup})" if speedup and seconds > 0 and peers[:5] != "shoal" else text


def times_table(results: Results, labels: dict[str, str], back_ends: bool = False) -> str:
    cases = [case for case in labels if case in results.cases]
    if not cases:
        raise NotMeasuredError
    known = ",".join(COLUMNS).split(",")
    others = {peer: peer for case in cases for peer in results.cases[case] if peer not in known}
    columns = {
        peers: heading
        for peers, heading in (COLUMNS | others).items()
        if any(ran(results, case, peers) for case in cases)
        and (back_ends or not peers.startswith("shoal-"))
    }
    rows = [
        [labels[case], *(time_cell(results, case, peers) for peers in columns)] for case in cases
    ]
    return table(["", *columns.values()], rows)


def section_table(results: Results, section: str) -> str:
    labels = {case: case.split("/", 1)[1] for case in cases_of(results, section)}
    return times_table(results, labels, back_ends=True)


def side_by_side(results: Results, sections: dict[str, str]) -> tuple[list[str], list[list[str]]]:
    """The heading and rows of a table of the same kernels in several sections, with their means."""
    names = [case.split("/")[1] for case in cases_of(results, next(iter(sections)))]
    heading = [
        "",
        *(word for title in sections.values() for word in (title, "over wgpu", "over CUDA")),
    ]
    rows = [[name] for name in [*names, "**geometric mean**"]]
    for section in sections:
        cases = [f"{section}/{name}" for name in names]
        for row, case in zip(rows, cases, strict=False):
            row.append(time_cell(results, case, "shoal"))
            row += [speedup_cell(results, [case], peers) for peers in (WGPU, "cuda")]
        rows[-1] += ["", *(bold(speedup_cell(results, cases, peers)) for peers in (WGPU, "cuda"))]
    return heading, rows


def bold(text: str) -> str:
    return text and f"**{text}**"


def twelve_table(results: Results) -> str:
    heading, rows = side_by_side(
        results, {"resident-large": "Resident", "end-to-end-large": "Round trip"}
    )
    small = side_by_side(results, {"resident-small": "", "end-to-end-small": ""})[1][-1]
    return table(heading, [*rows, ["**the same at small sizes**", *small[1:]]])


def back_end_table(results: Results) -> str:
    peers = [peer for peer in COLUMNS if peer[:6] == "shoal-" and results.has("trip/4KiB", peer)]
    if not peers:
        raise NotMeasuredError
    groups = {label: [case] for case, label in CALLS.items()}
    groups["The twelve common kernels, resident"] = results.section("resident-large")
    rows = [
        [label, *(speedup_cell(results, cases, "shoal", peer) for peer in peers)]
        for label, cases in groups.items()
    ]
    heading = ["Speed, beside Shoal on CUDA", *(COLUMNS[peer] for peer in peers)]
    return table(heading, [row for row in rows if any(row[1:])])


def cpu_table(results: Results) -> str:
    cases, tiers = cases_of(results, "cpu"), ("host-compiled", "host-interpreter")
    rows = [
        [case.split("/")[1], duration(results.fastest(case, "plain-c"))]
        + [speedup_cell(results, [case], "plain-c", tier) for tier in tiers]
        for case in cases
    ]
    means = [bold(speedup_cell(results, cases, "plain-c", tier)) for tier in tiers]
    launch, first = "cpu-latency/launch-and-wait", "cpu-latency/cold-first-result"
    return (
        table(
            ["", "Plain C", "Speed-up, compiled", "interpreted"],
            [*rows, ["**geometric mean**", "", *means]],
        )
        + f"\n\nA launch and a wait take {duration(results.fastest(launch, 'host'))}, and an "
        f"OpenMP loop {duration(results.fastest(launch, 'plain-c'))}. The first result in a new\n"
        f"process, with nothing cached, takes {duration(results.fastest(first, 'host'))}."
    )


def sweep_sentence(results: Results) -> str:
    cases = cases_of(results, "sweep")
    speedups = sorted(results.speedup(case, "cuda") for case in cases)
    if any(map(math.isnan, speedups)):
        raise NotMeasuredError
    return (
        f"Over {len(cases)} sizes from 4 bytes to 1 GiB, a round trip's speed-up over CUDA is from "
        f"{ratio(speedups[0])} to {ratio(speedups[-1])}."
    )


def command_sentence(results: Results) -> str:
    seconds = results.fastest(cases_of(results, "command-small/add")[0], "command")
    return f"A whole `shoal run` of a small add, from files to files, takes {duration(seconds)}."


def orbits_sentence(results: Results) -> str:
    ours = results.result(cases_of(results, "origins/orbits-trip")[0], "shoal")
    serial = results.result(cases_of(results, "origins/orbits-serial")[0], "serial")
    seconds = serial.seconds / serial.size * ours.size
    return (
        f"A round trip of orbits on {ours.size:,} elements is {figure(seconds / ours.seconds)}"
        f"{TIMES} as fast as one thread of C, whose time is scaled\nfrom {serial.size:,} elements."
    )


def machine_sentence(results: Results) -> str:
    if "gpu" not in results.devices:
        raise NotMeasuredError
    driver = results.devices.get("shoal-vulkan", "").partition(", ")[2]
    return f"The machine: {results.devices['gpu']}{driver and f'; driver {driver}'}."


def headlines(results: Results) -> str:
    groups = {
        "Adding two 4 KiB arrays, from host to host": cases_of(results, "trip/4KiB"),
        "The same with 240 MiB arrays": cases_of(results, "trip/240MiB"),
        "Twelve common kernels, from host to host": cases_of(results, "end-to-end-large"),
        "The same, with the data on the device": cases_of(results, "resident-large"),
        "Twelve plainly written scientific kernels, on the device": results.section("held-out"),
    }
    rows = [
        [label, *(speedup_cell(results, cases, peers) for peers in (WGPU, "cuda"))]
        for label, cases in groups.items()
        if cases
    ]
    cpu = cases_of(results, "cpu")
    worst = min(cpu, key=lambda case: results.speedup(case, "plain-c", "host-compiled"))
    mean, least = (
        speedup_cell(results, each, "plain-c", "host-compiled") for each in (cpu, [worst])
    )
    return (
        table(["Shoal's speed-up", "over wgpu-native", "over plain CUDA"], rows)
        + f"\n\nWith no GPU but a C compiler, {len(cpu)} kernels run {mean} as fast as plain C "
        f"with OpenMP, as a geometric mean;\nthe worst is at {least}."
    )


BLOCKS: dict[str, Callable[[Results], str]] = {
    "headlines": headlines,
    "machine": machine_sentence,
    "calls": lambda results: times_table(results, CALLS),
    "sweep": sweep_sentence,
    "command": command_sentence,
    "twelve": twelve_table,
    "plain": lambda results: times_table(results, PLAIN),
    "suite": lambda results: table(
        *side_by_side(results, {"suite": "First spelling", "held-out": "Second spelling"})
    ),
    "languages": lambda results: times_table(results, LANGUAGES),
    "orbits": orbits_sentence,
    "back ends": back_end_table,
    "cpu": cpu_table,
}


def fill(page: Path, results: Results) -> None:
    def replace(match: re.Match[str]) -> str:
        name = match[2]
        try:
            text = BLOCKS[name](results) if name in BLOCKS else section_table(results, name)
        except NotMeasuredError:
            print(f"{page.name}: `{name}` was not measured, and is left as it was", file=sys.stderr)
            return match[0]
        return f"{match[1]}\n{text}\n<!-- end -->"

    pattern = re.compile(r"(<!-- report\.py: (.*?) -->)\n.*?<!-- end -->", re.DOTALL)
    page.write_text(pattern.sub(replace, page.read_text(encoding="utf-8")), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--root", type=Path, default=ROOT, help="the folder that has README.md")
    options = parser.parse_args()
    results = Results()
    for path in options.files:
        results.read(path)
    for page in ("README.md", "docs/performance.md"):
        fill(options.root / page, results)
    panels = {
        "Calls and copies": [case for case in CALLS if case in results.cases],
        "Plain kernels": [case for case in PLAIN if case in results.cases],
        "Twelve common kernels, resident": results.section("resident-large"),
        "Twelve scientific kernels, second spelling": results.section("held-out"),
    }
    if panels := {title: cases for title, cases in panels.items() if cases}:
        (options.root / "docs/performance.svg").write_text(chart(results, panels), encoding="utf-8")


if __name__ == "__main__":
    main()
