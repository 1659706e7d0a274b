"""The Python in the README and in docs/python.md runs, and gives the right answers."""

import re

from tests.casekit.build import ROOT


def printed_by(page, capsys):
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(code, {})
    return capsys.readouterr().out.splitlines()


def test_the_samples(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert printed_by("README.md", capsys) == ["[b'weather']"]
    topics, square, *digits = printed_by("docs/python.md", capsys)
    assert topics == "[b'weather' b'lights']"
    assert abs(float(square.strip("[]")) - 4) < 0.1
    assert digits == ["5", "5"]
