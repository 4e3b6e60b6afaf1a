#!/usr/bin/env python3
"""Runs the whole benchmark, and writes the one file of results that report.py reads.

It first fills Shoal's cache, on every core, so that no step waits long for a compiler. Then each
step runs alone. The exit status is 1 if a step gave a wrong result, failed or ran out of time.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from results import COLUMNS

BENCH = Path(__file__).resolve().parent
PEERS = "shoal,wgpu*,cuda*,opencl,opengl,serial"
BACK_ENDS = "shoal-vulkan,shoal-opencl,shoal-opengl,shoal-webgpu"
OUT_OF_TIME = "it ran out of time"


@dataclass(frozen=True)
class Step:
    """Cases of shoal-bench; or, without any, the script NAME.py, which prints its own figures."""

    name: str
    seconds: float  # about what it takes on an H100
    cases: str = ""
    peers: str = PEERS
    warmed: str = "shoal"  # the peers that compile
    warmers: int = 1  # the processes that share that work


STEPS = (
    Step("calls", 20, "trip launch first"),
    Step("twelve", 20, "resident-* end-to-end-*", warmers=3),
    Step("plain", 12, "plain fast", warmers=2),
    Step("suite", 12, "suite", warmers=2),
    Step("held-out", 12, "held-out", warmers=2),
    Step("operations", 20),
    Step("matrices", 10),
    Step("cpu", 18, "cpu cpu-latency", "plain-c,host*", "host-compiled"),
    Step("jobs", 12),
    Step("python", 4),
    Step(
        "back-ends",
        27,
        "trip/4KiB trip/240MiB launch first resident-large",
        BACK_ENDS,
        BACK_ENDS,
        warmers=4,
    ),
    Step("shapes", 15, "workgroup glsl opencl-c command-small/add", PEERS + ",command"),
    Step("arithmetic", 2),
    Step("origins", 23, "origins sweep"),
)


class Run:
    def __init__(self, build: Path, seconds: float, output: TextIO) -> None:
        self.build, self.output = build, output
        self.start = time.monotonic()
        self.deadline = self.start + seconds
        self.problems: list[str] = []
        self.environment = os.environ | {"SHOAL_BUILD_FOLDER": str(build)}
        paths = {"PATH": build, "LD_LIBRARY_PATH": build, "PYTHONPATH": build / "python"}
        for name, folder in paths.items():
            self.environment[name] = os.pathsep.join(filter(None, [str(folder), os.getenv(name)]))

    def call(self, label: str, command: list[str], deadline: float) -> tuple[str, str | None]:
        """Gives what the command printed, and what went wrong. It is ended at the deadline."""
        began = time.monotonic()
        if began >= deadline:
            return "", OUT_OF_TIME
        with subprocess.Popen(
            command,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                printed = process.communicate(timeout=deadline - began)[0]
                problem = f"its status was {process.returncode}" if process.returncode else None
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                printed, problem = process.communicate()[0], OUT_OF_TIME
            except KeyboardInterrupt:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        now = time.monotonic()
        print(f"== {label}: {now - began:.1f} s, until {now - self.start:.0f} s", flush=True)
        return printed, problem

    def command(self, step: Step, peers: str, *options: str) -> list[str]:
        if not step.cases:
            return [sys.executable, str(BENCH / f"{step.name}.py"), *options[:1]]
        program = [str(self.build / "shoal-bench"), "--kernels", str(BENCH / "kernels")]
        return [*program, "--peers", peers, *options, *step.cases.split()]

    def warm(self, steps: list[Step], seconds: float) -> None:
        """What is not ready in time is compiled by its step instead."""
        deadline = min(time.monotonic() + seconds, self.deadline)

        def warm_one(step: Step) -> None:
            command = self.command(step, step.warmed, "--warm", str(step.warmers))
            printed, problem = self.call(f"warming {step.name}", command, deadline)
            if problem:
                print(f"{printed}warming {step.name}: {problem}", flush=True)
            if problem not in (None, OUT_OF_TIME):  # some scripts check their results only now
                self.problems.append(f"warming {step.name}: {problem}")

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(warm_one, steps))

    def time_cases(self, step: Step, deadline: float) -> tuple[str, str | None]:
        with tempfile.NamedTemporaryFile("r", encoding="utf-8") as figures:
            command = self.command(step, step.peers, "--output", figures.name)
            outcome = self.call(step.name, command, deadline)
            self.output.writelines(figures.readlines()[1:])
        return outcome

    def time_script(self, step: Step, deadline: float) -> tuple[str, str | None]:
        printed, problem = self.call(step.name, self.command(step, ""), deadline)
        for line in printed.splitlines():
            fields = line.split("\t")
            if len(fields) in (3, 4) and "/" in fields[0]:
                row = dict(zip(("case", "peer", "seconds", "work"), fields, strict=False))
                print(*(row.get(column, "") for column in COLUMNS), sep="\t", file=self.output)
        return printed, problem

    def time(self, step: Step, later: list[Step]) -> None:
        """A step that overruns may take at most a third of the time that the later ones need."""
        kept = sum(each.seconds for each in later) * 2 / 3
        deadline = min(max(self.deadline - kept, time.monotonic() + step.seconds), self.deadline)
        printed, problem = (self.time_cases if step.cases else self.time_script)(step, deadline)
        print(printed, flush=True)
        self.output.flush()
        if problem:
            self.problems.append(f"{step.name}: {problem}")


def main() -> int:
    names = [step.name for step in STEPS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"of {', '.join(names)}; all")
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build", help="its folder")
    parser.add_argument("--output", type=Path, default=Path("results.tsv"))
    parser.add_argument("--seconds", type=float, default=3600, help="the most for the whole run")
    parser.add_argument("--warm", type=float, default=600, help="the most for filling the cache")
    options = parser.parse_args()
    if unknown := set(options.steps) - set(names):
        parser.error(f"there is no step {', '.join(sorted(unknown))}")
    if not (options.build / "shoal-bench").exists():
        parser.error(
            f"{options.build} has no shoal-bench; docs/performance.md says how to build it"
        )
    steps = [step for step in STEPS if step.name in (options.steps or names)]
    with options.output.open("w", encoding="utf-8") as output:
        print(*COLUMNS, sep="\t", file=output)
        run = Run(options.build.resolve(), options.seconds, output)
        run.warm(steps, options.warm)
        for index, step in enumerate(steps):
            run.time(step, steps[index + 1 :])
    print("\n".join(run.problems) or f"Every step is in {options.output}.")
    return bool(run.problems)


if __name__ == "__main__":
    sys.exit(main())
