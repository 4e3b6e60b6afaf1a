"""Numbers and tables as the manual writes them."""

import math

TIMES = "\N{MULTIPLICATION SIGN}"


def figure(value: float) -> str:
    """Three digits, which is more than a second run would repeat."""
    return (
        f"{value:,.0f}" if value >= 99.95 else f"{value:.1f}" if value >= 9.995 else f"{value:.2f}"
    )


def ratio(value: float) -> str:
    if math.isnan(value):
        return "failed"
    return f"{figure(value) if value >= 0.1 else format(value, '.2g')}{TIMES}"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "failed"
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    size, unit = next((each for each in units if seconds >= each[0] / 2), (1e-12, "ps"))
    return f"{figure(seconds / size)} {unit}"


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)
