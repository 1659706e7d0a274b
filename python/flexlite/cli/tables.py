"""Tables as spreadsheets and scripts save them."""

from __future__ import annotations

import argparse
import csv
import io
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from flexlite._types import Array
from flexlite.cli.console import Failure, count, note

_DELIMITERS = "\t;,|"
_SAMPLE_LINES = 200
_GROUP_SPACES = " \u00a0\u202f\u2009'\u2019"
_MISSING = ("n/a", "#n/a", "na", "null", "none", "?")
_WORDS = {"true": "1", "false": "0"}
_NUMBER = re.compile(
    rf"[-+]?((\d[\d.,]*([{_GROUP_SPACES}]\d{{3}}(?!\d)[\d.,]*)*|[.,]\d+)(e[-+]?\d+)?|inf|infinity|nan)",
    re.ASCII,
)
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?", re.ASCII)


class Row(NamedTuple):
    line: int
    cells: list[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tables and text").add_argument
    add("--columns", metavar="A,B,3-9", help="use these columns, by heading or counted from 1")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where a file is ambiguous")
    add(
        "--encoding",
        metavar="NAME",
        type=_encoding,
        default="utf-8",
        help="of tables, text and labels; default: utf-8",
    )


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"there is no encoding '{name}'") from None
    return name


def _normal(cell: str) -> str:
    text = cell.lower().replace("\u2212", "-")
    return _WORDS.get(text, text)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_normal(cell)) is not None


def _is_datum(cell: str) -> bool:
    return _is_number(cell) or cell.lower() in _MISSING


def _split(text: str, delimiter: str) -> list[Row]:
    """Without blank lines."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return [row for row in rows if any(row.cells)]


def _choose_delimiter(text: str, decimal: str | None) -> str:
    """The first that most lines have outside quotes. A title may hold any of them."""
    sample = re.sub(r'"[^"]*"', "0", "\n".join(text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]))
    lines = [line.strip(" ") for line in sample.split("\n") if line.strip()]
    lines = [line for line in lines if re.search(r"\d", line) and not _is_prose(line)] or lines
    for delimiter in _DELIMITERS.replace(",", "" if decimal == "comma" else ",") + " ":
        if 2 * sum(delimiter in line for line in lines) > len(lines):
            has_words = any(map(_is_prose, lines))
            return ";" if delimiter == " " and has_words else delimiter
    return ";"


def _is_prose(line: str) -> bool:
    cells = [cell for cell in re.split(rf"[{_DELIMITERS} ]+", line) if cell]
    return 2 * sum(map(_is_number, cells)) <= len(cells)


def _delimiter_beside(text: str, heading: str) -> str | None:
    """Cells of text may hold any delimiter, so the header has the say."""
    pattern = rf'^(?:.*([{_DELIMITERS}]))? *"?{re.escape(heading)}"? *(?:([{_DELIMITERS}])|$)'
    found = None if heading[:1].isdecimal() else re.search(pattern, text, re.I | re.M)
    return (found[1] or found[2] or "\t") if found else None


def _read_rows(path: str, text: str, arguments: argparse.Namespace) -> tuple[list[Row], str]:
    if hint := re.match(r'"?sep=([^"\n])"?(?=\n)', text):  # Excel's.
        text, delimiter = text[hint.end() :], hint[1]
    else:
        heading = (arguments.columns or "1").split(",")[0].strip()
        delimiter = _delimiter_beside(text, heading) or _choose_delimiter(text, arguments.decimal)
    try:
        rows = _split(text, delimiter)
    except csv.Error as error:
        raise Failure(f"{path} is not a table: {error}") from None
    if not rows:
        raise Failure(f"{path} has no rows")
    return _pick_columns(path, rows, arguments.columns) if arguments.columns else rows, delimiter


def _pick_columns(path: str, rows: list[Row], wanted: str) -> list[Row]:
    """If any goes by its heading, the rows are those under that."""
    parts = [part.strip() for part in wanted.split(",")]
    names = [
        part.casefold() for part in parts if not re.fullmatch(r"[1-9]\d{0,5}(-\d{1,6})?", part)
    ]
    headings: list[str] = []
    if names:
        folded = ([cell.casefold() for cell in row.cells] for row in rows)
        found = ((i, cells) for i, cells in enumerate(folded) if set(names) <= set(cells))
        top, headings = next(found, (-1, []))
        if not headings:
            widest = max(rows[:10], key=lambda row: len(row.cells))
            raise Failure(
                f"{path} has no row with the headings {wanted}. Line {widest.line} has: "
                + ", ".join(widest.cells)
            )
        rows = rows[top + 1 :]
        if not rows:
            raise Failure(f"{path} has no rows under its header")
    columns: list[int] = []
    for part in parts:
        if part.casefold() in names:
            columns.append(headings.index(part.casefold()))
        else:
            first, _, last = part.partition("-")
            columns += range(int(first) - 1, int(last or first))
    width = max((len(row.cells) for row in rows), default=0)
    if not columns or max(columns) >= width:
        raise Failure(f"{path} has {count(width, 'column')}, so --columns {wanted} is not in it")
    return [Row(line, [(cells + [""] * width)[i] for i in columns]) for line, cells in rows]


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _drop_headings(path: str, rows: list[Row]) -> list[Row]:
    """Drops titles, the header, and the column that pandas and R number the rows in."""
    numeric = [row for row in rows if 2 * sum(map(_is_number, row.cells)) > len(_filled(row))]
    if not numeric:
        raise Failure(
            f"{path} has no row that is mostly numbers; line {rows[-1].line} has "
            f"'{rows[-1].cells[0]}'. --columns chooses the columns to use"
        )
    # A narrow row with a number may be a title, but a full one is data with a fault in it.
    width = Counter(len(_filled(row)) for row in numeric).most_common(1)[0][0]
    top = next(
        index
        for index, row in enumerate(rows)
        if row is numeric[0] or (len(_filled(row)) >= width and any(map(_is_datum, row.cells)))
    )
    first, rest = _filled(rows[top]), rows[top + 1 :]
    if len(first) > 2 and rest and first == [str(column) for column in range(len(first))]:
        note(f"{path}: line {rows[top].line} counts the columns, and is taken as the header")
        top += 1
    header, rows = rows[top - 1] if top > 0 else None, rows[top:]
    counts_rows = all(row.cells[0].isdecimal() for row in rows)
    if header and counts_rows and header.cells[0] in ("", "Unnamed: 0") and len(header.cells) > 1:
        return [Row(line, cells[1:]) for line, cells in rows]
    return rows


def _drop_empty_columns(rows: list[Row]) -> list[Row]:
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    return [Row(line, [cells[i] for i in used if i < len(cells)]) for line, cells in rows]


def _shown_mark(number: str) -> str | None:
    """The decimal mark, if the number leaves no doubt of it."""
    marks = re.findall(r"[.,]", number)
    if not marks or re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", number):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","
    return str(marks[-1])


def _find_mark(path: str, rows: list[Row], delimiter: str) -> str:
    numbers = [(row.line, cell) for row in rows for cell in row.cells if _is_number(cell)]
    if mark := next(filter(None, (_shown_mark(cell) for _, cell in numbers)), None):
        return mark
    for line, cell in numbers:
        if "," in cell or ("." in cell and delimiter == ";" and len(rows[0].cells) > 1):
            raise Failure(
                f"{path}, line {line}: '{cell}' may have decimals or thousands. Name the decimal "
                "mark with --decimal point or --decimal comma"
            )
    return "."


def _parse(cell: str, mark: str) -> float | int | None:
    if mark == "." and _PLAIN_NUMBER.fullmatch(cell):
        return int(cell) if cell.isdecimal() and len(cell) < 19 else float(cell)
    if not _is_number(cell):
        return None
    whole, point, rest = _normal(cell).partition(mark)
    grouping = f"[{_GROUP_SPACES}{',' if mark == '.' else '.'}]"
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({grouping}\d{{3}})+", whole):
        whole = re.sub(grouping, "", whole)
    try:
        return None if re.search(grouping, whole) else float(whole + "." * len(point) + rest)
    except ValueError:
        return None


def read_numbers(path: str, text: str, arguments: argparse.Namespace) -> Array:
    """A matrix of float64, or of int64 if all are whole numbers of 0 or more."""
    without_comments = re.sub(r"(?m)^#( .*)?$", "", text)  # "#DIV/0!" is none.
    rows, delimiter = _read_rows(path, without_comments, arguments)
    rows = _drop_empty_columns(_drop_headings(path, rows))
    marks = {"point": ".", "comma": ","}
    mark = marks.get(arguments.decimal) or _find_mark(path, rows, delimiter)
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    matrix = []
    for line, cells in rows:
        if len(cells) != width:
            raise Failure(
                f"{path}, line {line} has {count(len(cells), 'value')}, starting with "
                f"'{cells[0] if cells else ''}', but other lines have {width}"
            )
        matrix.append([_parse(cell, mark) for cell in cells])
        if None in matrix[-1]:
            column = matrix[-1].index(None)
            cell = cells[column]
            fault = f"'{cell}' is not a number" if cell else "the value is missing"
            if _is_number(cell):
                fault += f" with the decimal mark '{mark}'"
            elif cell:
                fault += ". --columns chooses the columns to use"
            raise Failure(f"{path}, line {line}, value {column + 1}: {fault}")
    return np.array(matrix)


def read_strings(path: str, text: str, arguments: argparse.Namespace) -> Array:
    if not arguments.columns:
        raise Failure(
            f"{path}: choose the column of text with --columns, by its heading, or by its number "
            "if there is no header"
        )
    return np.array([row.cells for row in _read_rows(path, text, arguments)[0]], object)
