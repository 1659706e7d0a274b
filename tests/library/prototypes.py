"""The functions of the public headers, as the compiler reads them."""

import re
import subprocess
from dataclasses import dataclass

from tests.casekit.build import ROOT

EXPORTED = re.compile(r'visibility\("default"\)\)\) ([^;(]*?)(\w+)\(([^;]*)\);')
OUTER_COMMA = re.compile(r",(?![^(]*\))")


@dataclass(frozen=True)
class Prototype:
    """Types are without `const`, `struct` and spaces, and any callback is `callback`."""

    name: str
    result: str
    types: tuple[str, ...]
    names: tuple[str, ...]


def _plain(kind):
    return re.sub(r"\b(const|struct|extern)\b|\s", "", kind)


def _parameter(text):
    if "(" in text or "Visitor" in text:
        return "callback", ""
    kind, name, array = re.fullmatch(r"(.*?)(\w+)(\[\])?\s*", text).groups()
    return _plain(kind) + "*" * bool(array), name


def read_prototypes():
    include = ROOT / "include"
    source = "".join(f'#include "{path}"\n' for path in sorted(include.rglob("*.h")))
    text = subprocess.check_output(["cc", "-E", "-P", f"-I{include}", "-"], input=source, text=True)
    found = {}
    for result, name, listed in EXPORTED.findall(" ".join(text.split())):
        parameters = [
            _parameter(item)
            for item in OUTER_COMMA.split(listed)
            if item.strip() not in ("void", "...")
        ]
        types, names = zip(*parameters, strict=True) if parameters else ((), ())
        found[name] = Prototype(name, _plain(result), types, names)
    return list(found.values())
