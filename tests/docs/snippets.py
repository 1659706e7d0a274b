"""Finds the code in the Markdown pages."""

import re
import textwrap
from typing import NamedTuple

from tests.casekit.build import ROOT

PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/*.md", "examples/*.md")
    for path in ROOT.glob(pattern)
)

_FENCED = r"^ *```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```"
_INDENTED = r"(?<=\n\n)(?P<indented>(?:    .*\n|\n(?=    ))+)"
# In running text, a program with arguments, of which none is a placeholder in capitals or brackets.
_INLINE = (
    r"`(?P<inline>(?:\w+=\S+ )*(?:make|cmake|pip|\S*python|\S*flexlite|\S*flexlite-run) [^`\[]+)`"
)


class Snippet(NamedTuple):
    language: str  # "sh" for one command line.
    text: str
    prints: str | None = None  # In a transcript. "..." stands for anything.


def _commands(block):
    if not block.startswith("$ "):
        lines = block.replace("\\\n", "").splitlines()
        return [Snippet("sh", " ".join(line.split())) for line in lines if line]
    exchanges = re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
    return [Snippet("sh", *exchange.split("\n", 1)) for exchange in exchanges]


def snippets(page, outputs):
    """An indented block is commands, unless it has one of the texts `outputs`."""
    found = []
    for match in re.finditer(f"{_FENCED}|{_INDENTED}|{_INLINE}", (ROOT / page).read_text(), re.M):
        if match["inline"]:
            found.append(Snippet("inline", " ".join(match["inline"].split())))
            continue
        block = textwrap.dedent(match["fenced"] or match["indented"])
        if match["language"] not in (None, "", "sh"):
            found.append(Snippet(match["language"], block))
        elif not block.startswith("$ ") and any(text in block for text in outputs):
            found.append(Snippet("output", block))
        else:
            found += _commands(block)
    return found
