"""The results of a run: how a script reports a figure, and how run.py's file is read.

The file has tab-separated values, as from `shoal-bench --output`. A case is SECTION/ROW, and a
line that starts with # describes a peer's device.
"""

import csv
import math
from dataclasses import dataclass, field
from pathlib import Path

COLUMNS = (
    "case",
    "peer",
    "seconds",
    "spread",
    "samples",
    "size",
    "bytes",
    "pinned",
    "error",
    "work",
)


def report(case: str, peer: str, seconds: float) -> None:
    """Prints a figure for run.py. A fourth field, if a script adds one, counts its FLOP."""
    print(case, peer, f"{seconds:.6g}", sep="\t", flush=True)


@dataclass(frozen=True)
class Result:
    seconds: float = math.nan  # NaN for a failure
    size: int = 0
    work: float = 0


@dataclass
class Results:
    devices: dict[str, str] = field(default_factory=dict)
    cases: dict[str, dict[str, Result]] = field(default_factory=dict)

    def read(self, path: Path) -> None:
        """Adds a file's figures, which replace any of the same case and peer."""
        with path.open(encoding="utf-8") as file:
            for row in csv.DictReader(file, COLUMNS, delimiter="\t", quoting=csv.QUOTE_NONE):
                if row["case"] == "#":
                    self.devices[row["peer"]] = row["seconds"]
                elif row["case"] != "case":
                    self.cases.setdefault(row["case"], {})[row["peer"]] = Result(
                        float(row["seconds"]) or math.nan,
                        int(row["size"] or 0),
                        float(row["work"] or 0),
                    )

    def has(self, case: str, peer: str) -> bool:
        return peer in self.cases.get(case, {})

    def result(self, case: str, peer: str) -> Result:
        return self.cases.get(case, {}).get(peer, Result())

    def fastest(self, case: str, peers: str) -> float:
        """The least time of some peers, whose names are separated by commas; or NaN."""
        times = (self.result(case, peer).seconds for peer in peers.split(","))
        return min((time for time in times if time > 0), default=math.nan)

    def speedup(self, case: str, peers: str, ours: str = "shoal") -> float:
        return self.fastest(case, peers) / self.result(case, ours).seconds

    def section(self, name: str) -> list[str]:
        """The cases of a section, or the one case of that name."""
        return [case for case in self.cases if case == name or case.startswith(name + "/")]
