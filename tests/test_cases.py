"""Every recorded case, on every path through the library."""

import os
import platform
import subprocess
import sys

import pytest

from tests.casekit.build import LIBRARY, REPLAY, ROOT
from tests.casekit.flatten import flatten
from tests.casekit.suites import ARCHIVES, CASES

VARIANTS = {
    "one_thread": ("", {}),
    "two_threads": ("--threads 2", {}),
    "reference": ("", {"FLEXLITE_REFERENCE": "1"}),
    "v128": ("", {"FLEXLITE_ISA": "v128"}),
    "avx2": ("", {"FLEXLITE_ISA": "avx2"}),
    "avxvnni": ("", {"FLEXLITE_ISA": "avxvnni"}),
    "crowded": ("--crowd --threads 3", {}),
    "starved": ("--starve 30 --threads 2", {}),
    "starved_plugin": ("--starve 1000 --plugin -k delegate/", {}),
}


@pytest.fixture(scope="module")
def flattened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    flatten(ARCHIVES, folder)
    return folder


def assert_passes(command, environment):
    result = subprocess.run(
        command,
        cwd=ROOT,
        env={**os.environ, **environment},
        capture_output=True,
        errors="replace",
        timeout=900,
    )
    lines = result.stdout.splitlines()
    report = [line for line in lines[:-1] if line.startswith("FAIL")][:50] + lines[-1:]
    assert result.returncode == 0, "\n".join([*report, result.stderr])
    if advice := {line.partition(": ")[2] for line in lines if line.startswith("SKIP")}:
        pytest.skip(f"{lines[-1]}: " + "; ".join(sorted(advice)))


@pytest.mark.parametrize("suite", ["converted", "delegate", "extras", "reports"])
def test_each_case_in_a_process_of_its_own(suite):
    archive = CASES / f"{suite}.tar.xz"
    assert_passes([sys.executable, "-m", "tests.casekit.conform", "--lib", LIBRARY, archive], {})


@pytest.mark.parametrize("variant", VARIANTS)
def test_all_cases_in_one_process(flattened, variant):
    options, environment = VARIANTS[variant]
    if "avx" in variant and platform.machine() != "x86_64":
        pytest.skip("it is an instruction set of x86-64")
    # With -v, the last line after a crash names the case.
    assert_passes([REPLAY, "-v", *options.split(), flattened], environment)
