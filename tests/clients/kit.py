"""Runs the programs in programs/, each in a process of its own so that no two runtimes meet."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.casekit.build import BUILD

PROGRAMS = Path(__file__).parent / "programs"


def run(program, *arguments, dropin=False):
    """Returns the JSON on the last line that it prints."""
    prefix = ["-m", "flexlite.dropin"] if dropin else []
    result = subprocess.run(
        [sys.executable, *prefix, PROGRAMS / program, *arguments],
        env=os.environ | {"PYTHONPATH": str(BUILD / "python")},
        capture_output=True,
        text=True,
    )
    # Some clients ignore every status, and then a failure shows only on stderr.
    assert result.returncode == 0 and "flexlite:" not in result.stderr, result.stderr
    return json.loads(result.stdout.splitlines()[-1])
