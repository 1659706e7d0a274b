"""The recorded cases with Flex ops, in one process so that TensorFlow is loaded once."""

import subprocess

import pytest

from tests.casekit.build import REPLAY
from tests.casekit.flatten import flatten
from tests.casekit.suites import ARCHIVES


@pytest.fixture(scope="module")
def flattened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    flatten([path for path in ARCHIVES if not path.name.startswith(("builtin", "extras"))], folder)
    return folder


@pytest.mark.parametrize(("ops", "threads"), [("missing", 1), ("all", 2)])
def test_only_a_function_that_goes_to_tensorflow_fails(flattened, monkeypatch, ops, threads):
    monkeypatch.setenv("FLEXLITE_TENSORFLOW_OPS", ops)
    command = [REPLAY, "-v", "--threads", str(threads), flattened]
    result = subprocess.run(command, capture_output=True, errors="replace", timeout=900)
    lines = result.stdout.splitlines()
    failures = [line.removeprefix("FAIL ") for line in lines if line.startswith("FAIL ")]
    total = len(list(flattened.glob("*/*.steps")))
    assert lines[-1] == f"{total - len(failures)} passed, {len(failures)} failed, 0 skipped"
    names = [failure.partition(":")[0] for failure in failures]
    assert names == (["converted/data_reduce"] if ops == "all" else [])
    assert all("it names a function" in failure for failure in failures)
