"""The op table, and the page that is made from it."""

import re
import subprocess

from tests.casekit.build import BUILD, ROOT

PAGE = ROOT / "docs" / "ops.md"


def test_the_page_is_current():
    made = subprocess.check_output([BUILD / "op_table"], text=True)
    assert PAGE.read_text() == made, "run `make docs`"


def test_no_spelling_has_two_rows():
    items = re.findall(r"\*\*(\w+):\*\*([^*#]+)", PAGE.read_text())
    spellings = [(kind, name) for kind, names in items for name in re.findall(r"`(.+?)`", names)]
    rows = sum(map(int, re.findall(r"(\d+) (?:builtin|Flex|custom) ops", PAGE.read_text())))
    assert len(set(spellings)) == rows
