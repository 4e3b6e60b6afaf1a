"""The picture in docs/performance.md: bars of Shoal's speed-up, on a scale of logarithms."""

import math

from figures import TIMES, figure
from results import Results

WIDTH, HEIGHT = 440, 385  # of a panel
OCTAVE, PITCH = 36, 27  # the length of a doubling, and the height of a row
MOST_OCTAVES = 7


def panel(results: Results, title: str, cases: list[str], left: int, top: int) -> list[str]:
    origin, first = left + 160, top + 14
    bottom = first + PITCH * len(cases)
    parts = [f'<text x="{left}" y="{top}" font-weight="bold">{title}</text>']
    for power in range(-1, MOST_OCTAVES):
        x, colour = origin + power * OCTAVE, "#ddd" if power else "#555"
        parts.append(f'<path d="M{x} {first - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(
            f'<text x="{x}" y="{bottom + 14}" text-anchor="middle">{2**power:g}{TIMES}</text>'
        )
    for row, case in enumerate(cases):
        y = first + row * PITCH
        section, name = case.split("/", 1)
        label = f"{section} {name}" if section in ("trip", "launch", "first") else name
        parts.append(f'<text x="{left}" y="{y + 14}">{label.replace("-", " ")}</text>')
        for series, (colour, peers) in enumerate((("wgpu", "wgpu,wgpu-split"), ("cuda", "cuda"))):
            speedup = results.speedup(case, peers)
            if math.isnan(speedup):
                continue
            length = OCTAVE * min(max(math.log2(speedup), -1.2), MOST_OCTAVES - 0.5)
            bar = y + series * 11
            parts.append(
                f'<path class="{colour}" d="M{origin} {bar}h{length:.1f}v10H{origin}z"/>'
                f'<text x="{origin + max(length, 0) + 3:.1f}" y="{bar + 9}" font-size="10">'
                f"{figure(speedup)}</text>"
            )
    return parts


def chart(results: Results, panels: dict[str, list[str]]) -> str:
    """Two panels to a row. Each has a title and its cases."""
    width, height = 2 * WIDTH + 20, (len(panels) + 1) // 2 * HEIGHT + 30
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12">',
        "<style>.wgpu{fill:#1f6fb2}.cuda{fill:#d9822b}</style>",
        f'<rect width="{width}" height="{height}" fill="white"/>',
        '<text x="10" y="22" font-size="15">How many times faster Shoal is than '
        '<tspan class="wgpu">■ wgpu-native</tspan> and '
        '<tspan class="cuda">■ plain CUDA</tspan></text>',
    ]
    for index, (title, cases) in enumerate(panels.items()):
        parts += panel(results, title, cases, 10 + index % 2 * WIDTH, 48 + index // 2 * HEIGHT)
    return "\n".join([*parts, "</svg>\n"])
