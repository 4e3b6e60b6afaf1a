#!/usr/bin/env python3
"""Rewrites the figures of docs/performance.md and README.md from shoal-bench's --output files.

Give it the files of a machine with a GPU and of one without, in any order. Where two hold the same
case, the later one counts. A table whose section is in none of them is left as it is.
"""

import argparse
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

DOCS = Path(__file__).resolve().parent.parent / "docs"
PEERS = {
    "shoal": "Shoal",
    "shoal-cuda": "on CUDA",
    "shoal-vulkan": "on Vulkan",
    "shoal-opencl": "on OpenCL",
    "shoal-opengl": "on OpenGL",
    "command": "`shoal run`",
    "wgpu": "wgpu",
    "wgpu-split": "split wgpu",
    "cuda": "CUDA",
    "cuda-tuned": "tuned CUDA",
    "opencl": "OpenCL",
    "opengl": "OpenGL",
    "serial": "one thread of C",
    "plain-c": "plain C",
    "host": "built-in device",
    "host-compiled": "compiled",
    "host-interpreter": "interpreted",
    "pocl": "on PoCL",
}
PLAIN = "cuda cuda-tuned opencl opengl"
TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass
class Result:
    seconds: float  # NaN for a failure
    size: int = 1


@dataclass
class Machine:
    devices: dict[str, str] = field(default_factory=dict)
    cases: dict[str, dict[str, Result]] = field(default_factory=dict)

    def result(self, case: str, peer: str) -> Result:
        return self.cases.get(case, {}).get(peer, Result(math.nan))

    def fastest(self, case: str, peers: str) -> float:
        times = (self.result(case, peer).seconds for peer in peers.split())
        return min((time for time in times if time > 0), default=math.nan)

    def speedup(self, case: str, peers: str) -> float:
        return self.fastest(case, peers) / self.result(case, "shoal").seconds

    def section(self, name: str) -> list[str]:
        """The cases of a section, or the one case of that name."""
        return [case for case in self.cases if case == name or case.startswith(name + "/")]


# The summary's rows. A section stands for the geometric mean of its cases.
SUMMARY = {
    "trip/4KiB": "Round trip of add, 4 KiB",
    "trip/4MiB": "Round trip of add, 4 MiB",
    "trip/240MiB": "Round trip of add, 240 MiB",
    "trip/240MiB-pinned": "The same, from `shoal_host_alloc`",
    "launch/and-wait": "One launch, and a wait",
    "launch/1000-calls": "Each of 1,000 launches",
    "launch/1000-replayed": "Each of 1,000 launches, replayed",
    "launch/1000-stencils": "Each of 1,000 rounds of a two-pass stencil",
    "first/result": "The first result in a new process",
    "workgroup/256": "Resident add",
    "end-to-end-large": "The twelve kernels, large, end to end",
    "end-to-end-small": "The twelve kernels, small, end to end",
    "resident-large": "The twelve kernels, large, resident",
    "resident-small": "The twelve kernels, small, resident",
}
HEADLINES = {
    "trip/4KiB": "Adding two 4 KiB arrays, from host to host",
    "trip/240MiB": "The same with 240 MiB arrays",
    "end-to-end-large": "Twelve large kernels, from host to host",
    "resident-large": "The same, with the data on the device",
}
SECTIONS = {
    "trip": "Round trip of add",
    "sweep": "Round trip, by bytes an array",
    "opencl-c": "Round trip in OpenCL C",
    "launch": "Each launch, or round",
    "first": "In a fresh process",
    "workgroup": "Resident add, by workgroup",
    "glsl": "Resident, in GLSL",
    "origins": "C4GPU's and Cocaine's tests",
    "resident-large": "Large, resident",
    "resident-small": "Small, resident",
    "end-to-end-large": "Large, end to end",
    "end-to-end-small": "Small, end to end",
}
LATENCIES = {"cpu-latency": "The fixed costs"}


def read(paths: list[Path]) -> dict[str, Machine]:
    machines = {"gpu": Machine(), "cpu": Machine()}
    for path in paths:
        run = Machine()
        for line in path.read_text().splitlines()[1:]:
            case, peer, *fields = line.split("\t")
            if case == "#":
                run.devices[peer] = fields[0]
            else:
                result = Result(float(fields[0]) or math.nan, int(fields[3]))
                run.cases.setdefault(case, {})[peer] = result
        machine = machines["gpu" if "gpu" in run.devices else "cpu"]
        machine.devices |= run.devices
        machine.cases |= run.cases
    return machines


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def ratio(value: float) -> str:
    if math.isnan(value):
        return "failed"
    return f"{figure(value) if value >= 0.1 else format(value, '.2g')}{TIMES}"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "failed"
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def comparison(machine: Machine, cases: list[str], peers: str) -> str:
    """The speed-up over the fastest of some peers; for several cases, the mean and the worst."""
    timed = [case for case in cases if machine.fastest(case, peers) > 0]
    speedups = {case: machine.speedup(case, peers) for case in timed}
    if not timed:
        return ""
    if len(cases) == 1:
        best = min(
            (peer for peer in peers.split() if machine.result(cases[0], peer).seconds > 0),
            key=lambda peer: machine.result(cases[0], peer).seconds,
        )
        return ratio(speedups[cases[0]]) + (f" ({PEERS[best]})" if peers == PLAIN else "")
    if any(math.isnan(speedup) for speedup in speedups.values()):
        return "failed"
    worst = min(speedups, key=speedups.__getitem__)
    part = "" if timed == cases else f" on {len(timed)} of them"
    return (
        f"{ratio(geometric_mean(speedups.values()))}{part}; "
        f"the worst is {worst.split('/')[1]}, {ratio(speedups[worst])}"
    )


def summary_table(machine: Machine) -> str:
    rows = []
    for name, label in SUMMARY.items():
        cases = machine.section(name)
        cells = [comparison(machine, cases, peers) for peers in ("wgpu wgpu-split", PLAIN)]
        if any(cells):
            rows.append([label, *cells])
    return table(["Shoal's speed-up", "over wgpu", "over the fastest plain program"], rows)


def headline_table(machine: Machine) -> str:
    def mean(name: str, peer: str) -> str:
        speedups = [machine.speedup(case, peer) for case in machine.section(name)]
        return ratio(geometric_mean(speedups)) if speedups else "not measured"

    rows = [[label, mean(name, "wgpu"), mean(name, "cuda")] for name, label in HEADLINES.items()]
    return table(["Shoal's speed-up", "over wgpu-native", "over plain CUDA"], rows)


def orbits_sentence(machine: Machine) -> str:
    ours = machine.result("origins/orbits-trip", "shoal")
    serial = machine.result("origins/orbits-serial", "serial")
    seconds = serial.seconds / serial.size * ours.size
    if math.isnan(seconds / ours.seconds):
        return "Orbits has not been measured."
    return (
        f"Orbits on {ours.size:,} elements takes {duration(ours.seconds)} end to end, "
        f"{figure(seconds / ours.seconds)}{TIMES} faster than one thread of C\n"
        f"({duration(seconds)}, scaled from {serial.size:,} elements)."
    )


def section_table(machine: Machine, section: str) -> str:
    rows = {case: dict(machine.cases[case]) for case in machine.section(section)}
    for case, row in rows.items():
        if section.startswith("end-to-end"):
            row |= machine.cases.get(case.replace("end-to-end", "command"), {})
    peers = [peer for peer in PEERS if any(peer in row for row in rows.values())]
    lines = [
        [
            case.split("/")[1],
            *(duration(row[peer].seconds) if peer in row else "" for peer in peers),
        ]
        for case, row in rows.items()
    ]
    return table([(SECTIONS | LATENCIES)[section], *(PEERS[peer] for peer in peers)], lines)


def all_times(machine: Machine) -> str:
    return "\n\n".join(section_table(machine, name) for name in SECTIONS if machine.section(name))


def device_table(machine: Machine) -> str:
    rows = [
        [PEERS.get(peer, "machine"), device]
        for peer, device in machine.devices.items()
        if peer not in ("shoal", "command", "serial", "wgpu-split", "cuda-tuned", "pocl")
        and not peer.startswith("host-")
    ]
    return table(["", "device"], rows)


def cpu_kernel_table(machine: Machine) -> str:
    """Each peer's speed as a multiple of plain C's."""
    cases = machine.section("cpu")
    wanted = ("host-compiled", "host-interpreter", "pocl", "wgpu")
    peers = [peer for peer in wanted if peer in machine.cases[cases[0]]]
    plain = {case: machine.result(case, "plain-c").seconds for case in cases}
    speeds = {
        peer: {case: plain[case] / machine.result(case, peer).seconds for case in cases}
        for peer in peers
    }
    rows = [
        [case.split("/")[1], duration(plain[case]), *(ratio(speeds[peer][case]) for peer in peers)]
        for case in cases
    ]
    for label, summary in (("geometric mean", geometric_mean), ("the worst", min)):
        measured = ([speed for speed in speeds[peer].values() if speed > 0] for peer in peers)
        rows.append([f"**{label}**", "", *(f"**{ratio(summary(each))}**" for each in measured)])
    kernels = table(["Speed-up over plain C", "its time", *(PEERS[peer] for peer in peers)], rows)
    return kernels + "\n\n" + section_table(machine, "cpu-latency")


def chart_panel(machine: Machine, title: str, cases: list[str], left: int) -> list[str]:
    """Bars from a ratio of 1, on a scale of logarithms."""
    origin, octave, top, pitch = left + 145, 28, 62, 27
    bottom = top + pitch * len(cases)
    parts = [f'<text x="{left}" y="48" font-weight="bold">{title}</text>']
    for power in range(-1, 6):
        x, colour = origin + power * octave, "#ddd" if power else "#555"
        parts.append(f'<path d="M{x} {top - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(
            f'<text x="{x}" y="{bottom + 14}" text-anchor="middle">{2**power:g}{TIMES}</text>'
        )
    for row, case in enumerate(cases):
        y = top + row * pitch
        label = case.split("large/")[-1].replace("/", " ").replace("-", " ")
        parts.append(f'<text x="{left}" y="{y + 14}">{label}</text>')
        for series, peer in enumerate(("wgpu", "cuda")):
            speedup = machine.speedup(case, peer)
            if math.isnan(speedup):
                continue
            length, bar = octave * min(max(math.log2(speedup), -1.5), 5), y + series * 11
            parts.append(
                f'<path class="{peer}" d="M{origin} {bar}h{length:.1f}v10H{origin}z"/>'
                f'<text x="{origin + max(length, 0) + 3:.1f}" y="{bar + 9}" font-size="10">'
                f"{figure(speedup)}</text>"
            )
    return parts


def chart(machine: Machine) -> str:
    calls = [case for name in ("trip", "launch", "first") for case in machine.section(name)]
    panels = [
        ("Round trips and launches", calls),
        ("Twelve large kernels, end to end", machine.section("end-to-end-large")),
        ("The same, resident", machine.section("resident-large")),
    ]
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 990 410" font-family="sans-serif" '
        'font-size="12">',
        "<style>.wgpu{fill:#1f6fb2}.cuda{fill:#d9822b}</style>",
        '<rect width="990" height="410" fill="white"/>',
        '<text x="10" y="22" font-size="15">How many times faster Shoal is than '
        '<tspan class="wgpu">■ wgpu-native</tspan> and '
        '<tspan class="cuda">■ plain CUDA</tspan></text>',
    ]
    for index, (title, cases) in enumerate(panels):
        parts += chart_panel(machine, title, cases, 10 + 330 * index)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    machines = read(parser.parse_args().files)
    gpu, cpu = machines["gpu"], machines["cpu"]
    blocks = {}
    if gpu.section("trip"):
        blocks["gpu summary"] = summary_table(gpu) + "\n\n" + orbits_sentence(gpu)
        blocks["headlines"] = headline_table(gpu)
        blocks["gpu times"] = device_table(gpu) + "\n\n" + all_times(gpu)
        (DOCS / "performance.svg").write_text(chart(gpu), encoding="utf-8")
    for name, machine in (("few cores", cpu), ("many cores", gpu)):
        if machine.section("cpu"):
            blocks[name] = cpu_kernel_table(machine)
    for page in (DOCS / "performance.md", DOCS.parent / "README.md"):
        text = re.sub(
            r"(<!-- report\.py: (.*?) -->)\n(.*?)\n<!-- end -->",
            lambda match: f"{match[1]}\n{blocks.get(match[2], match[3])}\n<!-- end -->",
            page.read_text(encoding="utf-8"),
            flags=re.DOTALL,
        )
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
