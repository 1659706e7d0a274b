"""Speed ratios as an SVG chart of bars that start at 1, so that a loss points the other way."""

from __future__ import annotations

import math
from collections.abc import Iterator
from xml.sax.saxutils import escape

# No background and middle tones, because a page's theme need not be that of the system.
INK = "#747e89"
COLOURS = "#2f81f7", "#d9730d", "#1f9d6b"

WIDTH, LABELS, MARGIN, TOP = 720, 190, 48, 68
BAR, GAP = 12, 8

Ratios = dict[str, dict[str, float]]  # By model, and then by peer.


def _text(x: float, y: float, text: str, anchor: str = "start", size: int = 13) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}"'
    return f"<text {place}>{escape(text)}</text>"


def _rectangle(x: float, y: float, width: float, height: float, paint: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {paint}/>'


def _parts(title: str, ratios: Ratios, height: int) -> Iterator[str]:
    peers = list(dict.fromkeys(peer for row in ratios.values() for peer in row))
    powers = [math.log2(ratio) for row in ratios.values() for ratio in row.values()]
    low, high = min(min(powers), 0), max(max(powers), 1)

    def place(power: float) -> float:
        return LABELS + (power - low) / (high - low) * (WIDTH - LABELS - MARGIN)

    yield _text(0, 16, title, size=15)
    for number, peer in enumerate(peers):
        yield _rectangle(LABELS + 175 * number, 36, BAR, BAR, f'fill="{COLOURS[number]}"')
        yield _text(LABELS + 175 * number + BAR + 6, 47, peer)
    for power in range(math.ceil(low), math.floor(high) + 1):
        opacity = 0.3 if power else 1
        yield _rectangle(
            place(power) - 0.5, TOP - GAP, 1, height - TOP - 12, f'opacity="{opacity}"'
        )
        yield _text(place(power), height - 5, f"{2.0**power:g}\N{MULTIPLICATION SIGN}", "middle")
    y = TOP
    for model, row in ratios.items():
        yield _text(LABELS - 12, y + BAR * len(row) / 2 + 4, model, "end")
        for peer, ratio in row.items():
            left, right = sorted((place(0), place(math.log2(ratio))))
            yield _rectangle(left, y, right - left, BAR - 1, f'fill="{COLOURS[peers.index(peer)]}"')
            yield _text(right + 4, y + BAR - 2, f"{ratio:.2f}", size=11)
            y += BAR
        y += GAP


def draw(title: str, ratios: Ratios) -> str:
    height = TOP + sum(BAR * len(row) + GAP for row in ratios.values()) + 20
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" fill="{INK}" role="img">'
    )
    return "\n".join(
        [head, f"<title>{escape(title)}</title>", *_parts(title, ratios, height), "</svg>\n"]
    )
