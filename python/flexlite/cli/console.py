"""What the command prints. Text from a model or a file passes through `safe` or `as_json`."""

from __future__ import annotations

import importlib
import json
import math
import os
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TextIO, TypeAlias, TypeVar

import numpy as np

Report: TypeAlias = dict[str, Any]
_Item = TypeVar("_Item")

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33"}


class Failure(Exception):
    """Ends the command. Each argument is a line of the message."""


def require(module: str, package: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Failure(
            f"{purpose} needs the package {package}: pip install 'flexlite[cli]'"
        ) from None


def _is_harmless(char: str) -> bool:
    """Some scripts and emoji need the joiners."""
    return char.isprintable() or char in "\u200c\u200d" or unicodedata.category(char) == "Zs"


def safe(text: str) -> str:
    """With escapes in place of what could steer a terminal or reorder a line."""
    return "".join(
        char if _is_harmless(char) else char.encode("unicode_escape").decode() for char in text
    )


def paint(text: str, style: str, stream: TextIO | None = None) -> str:
    is_terminal = (stream or sys.stdout).isatty() and os.environ.get("TERM") != "dumb"
    if not style or not is_terminal or os.environ.get("NO_COLOR"):
        return safe(text)
    return f"\033[{_STYLES[style]}m{safe(text)}\033[0m"


def say(text: str = "", style: str = "") -> None:
    print(paint(text, style))


def complain(*lines: str) -> None:
    print(paint("flexlite:", "red", sys.stderr), "\n".join(map(safe, lines)), file=sys.stderr)


def note(text: str) -> None:
    print(paint("note:", "yellow", sys.stderr), safe(text), file=sys.stderr)


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


def table(rows: Sequence[Sequence[object]], sides: str, styles: Sequence[str] = ()) -> None:
    """`sides` has < or > for each column, and `styles` one for each of the first rows."""
    cells = [[safe(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for index, row in enumerate(cells):
        line = ""
        for cell, side, width in zip(row, sides, widths, strict=True):
            padding = " " * (width - _width(cell))
            line += "  " + (cell + padding if side == "<" else padding + cell)
        say(line.rstrip(), styles[index] if index < len(styles) else "")


def progress(items: Iterable[_Item], total: int, unit: str) -> Iterable[_Item]:
    """Shows a bar on a terminal, once the work has taken a moment, if tqdm is installed."""
    try:
        from tqdm import tqdm
    except ImportError:
        return items
    bar: Iterable[_Item] = tqdm(items, total=total, unit=unit, delay=0.5, leave=False, disable=None)
    return bar


def amount(number: float, unit: str = "") -> str:
    """As in "1.23 MB" and "300 M"."""
    for prefix in ("", "k", "M", "G"):
        if number < 999.5:
            return f"{number:.3g} {prefix}{unit}".rstrip()
        number /= 1000
    return f"{number:.3g} T{unit}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def typed(type_name: str, shape: Sequence[int]) -> str:
    """As in "float32[?,8,8]"."""
    return f"{type_name}[{','.join('?' if size < 0 else str(size) for size in shape)}]"


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else "..." + text[3 - length :]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        # By way of text, so that the float32 nearest to 0.1 is written as 0.1.
        is_narrow = value.dtype.kind == "f" and value.dtype.itemsize < 8
        value = (np.asarray(value).astype(str).astype(float) if is_narrow else value).tolist()
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case complex():
            return _plain([value.real, value.imag])
        case bytes():
            return value.decode(errors="backslashreplace")
    return value


def as_json(value: object) -> str:
    """Strict JSON in ASCII, with "NaN", "Infinity" and "-Infinity" as strings."""
    return json.dumps(_plain(value), allow_nan=False).replace("\x7f", "\\u007f")
