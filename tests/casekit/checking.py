"""Hold a runtime to one case. tests/replay/run.c does the same in C."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.casekit.cases import keyed, load
from tests.casekit.compare import mismatch
from tests.casekit.runners import Refused, Runner


@dataclass(frozen=True)
class Failure:
    message: str
    refused: bool = False  # The runtime reported an error, and gave no wrong answer before it.
    advice: str | None = None  # What to install, if it did so for want of an optional library.

    def __str__(self) -> str:
        return self.message


def missing_library(error: str) -> str | None:
    """The part of an error that says which optional library to install, if it has one."""
    found = re.search(r"it needs the optional library [^:]*", error)
    return found and found[0]


def check(model: Path, open_model: Callable[[str], Runner]) -> Failure | None:
    """The first way in which `open_model(path)` departs from the case, or None."""
    runner = None
    for number, (step, expected) in enumerate(load(model)):
        try:
            runner = runner or open_model(str(model))
            outputs = keyed(runner.run(step.signature, step.inputs))
        except Refused as error:
            if step.fails:
                continue
            return Failure(f"step {number}: {error}", refused=True)
        if step.fails:
            return Failure(f"step {number}: succeeded, expected an error")
        if outputs.keys() != keyed(expected).keys():
            return Failure(f"step {number}: wrong set of outputs")
        for key, want in keyed(expected).items():
            if problem := mismatch(outputs[key], want):
                return Failure(f"step {number}: output {key}: {problem}")
    return None
