"""Lists of the names of classes."""

from __future__ import annotations

import contextlib
import csv
import json
import re

from flexlite.cli.console import Failure, count, note

_MOST_TITLES = 5
_NUMBERED = re.compile(r'"?(\d{1,9})"?(?:\s*[,;\t|:=]\s*|[.)]?\s+)(\S.*)')
_HEADING = re.compile(
    r"((class|label|category|display)[ _]?)?(names?|labels?|class(es)?|categor(y|ies))\W*", re.I
)
_BACKGROUND = re.compile(r"\W*_*(background|dummy)_*\W*|\?+", re.I)


def _unquote(line: str) -> str:
    line = line.strip(" \t;,\u00a0")  # The empty cells of a spreadsheet.
    return line[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', line) else line


def _from_json(source: str, text: str) -> dict[int, str]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Failure(f"{source} is not valid JSON: {error}") from None
    value = value.get("id2label", value) if isinstance(value, dict) else value
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict(enumerate(value))
    if isinstance(value, dict) and all(key.isdecimal() for key in value):
        # Keras gives an identifier and a name for each class.
        return {int(k): str(v[-1] if v and isinstance(v, list) else v) for k, v in value.items()}
    raise Failure(f"{source} is neither a list of names nor an object from numbers to names")


def _from_columns(columns: list[tuple[str, ...]]) -> dict[int, str] | None:
    """Each starts with its heading. The names are under the likeliest, and not numbers."""
    numeric = [it for it in columns if all(re.fullmatch(r"\d{1,9}(\.0)?", cell) for cell in it[1:])]
    named = [it for it in columns if it not in numeric and _HEADING.fullmatch(it[0])]
    if not named:
        return None
    names = max(named, key=lambda it: ("display" in it[0].lower(), "name" in it[0].lower()))[1:]
    for column in numeric:
        numbers = [int(float(cell)) for cell in column[1:]]
        if len(set(numbers)) == len(numbers) and min(numbers) <= 1:
            return dict(zip(numbers, names, strict=True))
    return dict(enumerate(names))


def _from_table(lines: list[str]) -> dict[int, str] | None:
    """Several columns under a header, such as "index,mid,display_name"."""
    for top, header in enumerate(lines[:_MOST_TITLES]):
        delimiter = max(",;\t", key=header.count)
        with contextlib.suppress(csv.Error):
            rows = list(csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True))
            cells = ([cell.strip() for cell in row] + [""] * len(rows[0]) for row in rows)
            columns = list(zip(*cells, strict=False))[: len(rows[0])]
            if sum(map(bool, rows[0])) > 1 and (names := _from_columns(columns)):
                return names
    return None


def _from_numbered(lines: list[str]) -> dict[int, str] | None:
    """Lines such as "7 cat" or "7,cat", under any titles."""
    matches = [_NUMBERED.fullmatch(line) for line in lines]
    top = max((index + 1 for index, match in enumerate(matches) if not match), default=0)
    rows = [match for match in matches[top:] if match]
    numbers = [int(row[1]) for row in rows]
    # Names may start with a number, as "10 cents" does, but then they do not count from 0 or 1.
    if len(rows) < max(top, 2) or len(set(numbers)) < len(rows) or min(numbers) > 1:
        return None
    return {int(row[1]): _unquote(row[2]) for row in rows}


def _from_lines(source: str, lines: list[str], classes: int | None) -> list[str]:
    names = [line for line in lines if line]
    if len(names) == classes:
        return names
    # A blank line may be a class without a name, as in packed files, or the end of a title.
    if classes is None or (len(lines) == classes and lines[0]):
        return lines
    if len(names) == 1 and len(row := re.split(r"\s*[,;\t]\s*", names[0])) == classes:
        return [_unquote(name) for name in row]
    names = [name for name in names if not name.startswith("#")]
    extra = len(names) - classes
    if extra > 0:
        last = names[extra - 1]
        is_set_apart = lines[lines.index(last) + 1] == "" and all(lines[-classes:])
        if is_set_apart or _HEADING.fullmatch(last) or _BACKGROUND.fullmatch(last):
            return names[extra:]
    if extra == 0:
        return names
    advice = f"; if '{names[0]}' is a heading, remove it" if extra > 0 else ""
    advice = "; if the model's first is a background class, add that" if extra == -1 else advice
    raise Failure(
        f"{source} has {count(len(names), 'label')}, but the model has "
        f"{count(classes, 'class')}{advice}"
    )


def read(source: str, text: str, classes: int | None) -> dict[int, str]:
    """The name of each class that has one. `classes` is their number, if that is known."""
    written = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    lines = [_unquote(line) for line in written]
    while lines and not lines[-1]:
        lines.pop()
    if source.lower().endswith(".json"):
        names: dict[int, str] | None = _from_json(source, text)
    else:
        names = _from_table([line for line in written if _unquote(line)]) or _from_numbered(
            [line for line in lines if line and not line.startswith("#")]
        )
    if not names:
        return dict(enumerate(_from_lines(source, lines, classes)))
    if classes is not None and sorted(names) == list(range(1, classes + 1)):
        note(f"{source} counts from 1, so its first label is taken for class 0")
        return {number - 1: name for number, name in names.items()}
    if classes is not None and max(names) >= classes:
        raise Failure(
            f"{source} has a label for class {max(names)}, but the model has "
            f"{count(classes, 'class')}"
        )
    return names
