"""Derives the tables in src/text/unicode/ from the Unicode Character Database.

They are committed, so that the build needs neither Python nor that data. Debian's unicode-data
package puts it where this script looks by default.
"""

import argparse
import itertools
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

TABLES = Path(__file__).resolve().parents[1] / "src/text/unicode"
CODE_POINTS = 0x110000
# TensorFlow changes case by this version, so its vocabularies hold later letters unchanged.
CASE_VERSION = 13.0

CaseMap = dict[int, list[int]]


def records(path: Path) -> Iterator[tuple[range, list[str]]]:
    """The code points that each line speaks of, and its other fields."""
    for line in path.read_text(encoding="utf-8").splitlines():
        codes, *fields = (field.strip() for field in line.partition("#")[0].split(";"))
        if codes:
            first, _, last = codes.partition("..")
            yield range(int(first, 16), int(last or first, 16) + 1), fields


def array(declaration: str, items: Iterable[str]) -> str:
    # Each item stays on one line.
    text = " ".join(item.replace(" ", "\0") + "," for item in items)
    body = textwrap.indent(textwrap.fill(text, 96), "    ").replace("\0", " ")
    return f"static const {declaration}[] = {{\n{body}\n}};\n\n"


def property_table(name: str, path: Path, names: list[str] | None = None) -> str:
    """Value 0 is for the code points that are not listed. Of two values, the later one counts."""
    listed = [(codes, fields[0]) for codes, fields in records(path) if fields[0] != "Cn"]
    names = ["", *(names or sorted({value for _, value in listed}))]
    values = bytearray(CODE_POINTS)
    for number, codes in sorted(
        ((names.index(value), codes) for codes, value in listed if value in names),
        key=lambda entry: entry[0],
    ):
        values[codes.start : codes.stop] = bytes([number]) * len(codes)
    runs = itertools.groupby(range(CODE_POINTS), values.__getitem__)
    return (
        array("char *const names", (f'"{value}"' for value in names))
        + array("uint32_t runs", (f"{next(codes) << 8 | value:#x}" for value, codes in runs))
        + f"const fl_property fl_{name} = {{names, runs, FL_COUNT(runs)}};\n"
    )


def case_runs(mapping: CaseMap) -> list[str]:
    """Capital and small letters come in two blocks, or take turns."""
    runs: list[list[int]] = []
    for code, (to, *more) in sorted(mapping.items()):
        if more or to == code:
            continue
        first, last, step, shift = runs[-1] if runs else (0, 0, 0, 0)
        if to - code == shift and code - last in ((1, 2) if first == last else (step,)):
            runs[-1] = [first, code, code - last, shift]
        else:
            runs.append([code, code, 1, to - code])
    return [f"{{{first:#x}, {last:#x}, {step}, {shift}}}" for first, last, step, shift in runs]


def case_table(name: str, mapping: CaseMap) -> str:
    expansions = [
        f"{{{code:#x}, {{{', '.join(map(hex, to))}}}}}"
        for code, to in sorted(mapping.items())
        if len(to) > 1
    ]
    text = array(f"fl_case_run {name}_runs", case_runs(mapping))
    fields = f"    {name}_runs, FL_COUNT({name}_runs),"
    if expansions:
        text += array(f"fl_case_expansion {name}_expansions", expansions)
        fields += f" {name}_expansions, FL_COUNT({name}_expansions),"
    return text + f"const fl_case_map fl_{name}_case = {{\n{fields}\n}};\n"


def case_map(path: Path, column: int) -> CaseMap:
    return {
        codes[0]: [int(code, 16) for code in fields[column].split()]
        for codes, fields in records(path)
        # A fourth field of a special casing is a condition.
        if fields[column] and not (path.name == "SpecialCasing.txt" and fields[3])
    }


def case_tables(data: Path) -> str:
    simple, special = data / "UnicodeData.txt", data / "SpecialCasing.txt"
    folded = {
        codes[0]: [int(fields[1], 16)]
        for codes, fields in records(data / "CaseFolding.txt")
        if fields[0] in ("C", "S")
    }
    ages = records(data / "DerivedAge.txt")
    later = {code for codes, (age,) in ages if float(age) > CASE_VERSION for code in codes}

    def known(mapping: CaseMap) -> CaseMap:
        return {code: to for code, to in mapping.items() if later.isdisjoint([code, *to])}

    maps = {
        "lower": known(case_map(simple, 12) | case_map(special, 0)),
        "upper": known(case_map(simple, 11) | case_map(special, 2)),
        "folded": folded,
    }
    return "\n".join(case_table(name, mapping) for name, mapping in maps.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/unicode"))
    data = parser.parse_args().data

    title, _, owner = (data / "Scripts.txt").read_text(encoding="utf-8").splitlines()[:3]
    version = title.removeprefix("# Scripts-").removesuffix(".txt")
    heading = (
        f"// Made by tools/unicode_tables.py, which rearranges data of Unicode {version}.\n"
        f"// That data is {owner.removeprefix('# ')}, under the LICENSE beside this file.\n\n"
        '#include "text/unicode/unicode.h"\n\n// clang-format off\n'
    )
    files = {
        "categories": property_table("categories", data / "extracted/DerivedGeneralCategory.txt"),
        "scripts": property_table("scripts", data / "Scripts.txt"),
        "casing": property_table(
            "casing", data / "DerivedCoreProperties.txt", ["Cased", "Case_Ignorable"]
        ),
        "case_maps": case_tables(data),
    }
    for name, text in files.items():
        (TABLES / f"{name}.c").write_text(heading + text, encoding="utf-8")


if __name__ == "__main__":
    main()
