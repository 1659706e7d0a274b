"""Checks that each folder of src/ includes only the layers beneath it.

Only base/ may call into the operating system, so the others have ISO C and intrinsics alone.
"""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"

# From the bottom up. The folders of one level do not know each other.
LEVELS = [
    {"base"},
    {"formats", "text", "kernels"},
    {"values"},
    {"engines"},
    {"graph"},
    {"ops"},
    {"loader", "compiler"},
    {"runtime"},
    {"delegates"},
    {"api"},
]
LEVEL_OF = {folder: level for level, folders in enumerate(LEVELS) for folder in folders}

PORTABLE_HEADER = re.compile(
    r"(complex|ctype|errno|float|inttypes|limits|math|setjmp|string"
    r"|std(align|arg|atomic|bool|def|int|io|lib|noreturn)|arm_neon|\w+intrin)\.h"
)


def objection(source: Path, header: Path) -> str | None:
    """Why `source` may not include `header`, both relative to src/."""
    own, other = source.parts[0], header.parts[0]
    if not (SOURCE / header).exists():  # A public header, which any layer may use.
        return None
    if own != other and LEVEL_OF[other] >= LEVEL_OF[own]:
        return f"{other}/ is not beneath {own}/"
    if own == other == "ops" and len(header.parts) > 2 and header.parent != source.parent:
        return "op families share code only through engines/"
    return None


def main() -> int:
    problems = []
    for path in sorted(SOURCE.rglob("*.[ch]")):
        source = path.relative_to(SOURCE)
        if source.parts[0] not in LEVEL_OF:
            sys.exit(f"src/{source} is in no layer")
        text = path.read_text()
        for header in re.findall(r"^#include <(.+)>", text, re.MULTILINE):
            if source.parts[0] != "base" and not PORTABLE_HEADER.fullmatch(header):
                problems.append(f"src/{source}: <{header}>: reach the system through base/")
        for header in re.findall(r'^#include "(.+)"', text, re.MULTILINE):
            if ".." in header:
                problems.append(f"src/{source}: {header}: name it from src/")
            elif reason := objection(source, Path(header)):
                problems.append(f"src/{source}: {header}: {reason}")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
