import json
from typing import NamedTuple

import pytest

import tests.package.conftest  # noqa: F401 (It finds the package.)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """Runs `flexlite` in this process."""

    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *words):
        from flexlite.cli import main

        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *self._capture.readouterr())

    def json(self, *words, status=0):
        outcome = self(*words, "--json")
        assert outcome.status == status, outcome.err
        return json.loads(outcome.out, parse_constant=pytest.fail)

    def output(self, *words):
        """The only output of the only result of `run`."""
        (result,) = self.json("run", *words)["results"]
        (output,) = result["outputs"].values()
        return output

    def refusal(self, *words, status=1):
        outcome = self(*words)
        assert (outcome.status, outcome.out) == (status, ""), outcome.err
        return outcome.err


@pytest.fixture
def flexlite(capfd, tmp_path, monkeypatch):
    """In an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Command(capfd)
