"""The checkers can fail, and the Python one and the C one judge alike.

The models here hand their input straight back, so a case can state any answer, right or wrong.
"""

import dataclasses
import os
import re
import signal
import subprocess
import sys

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit import cases
from tests.casekit.arrays import DTYPES, as_array
from tests.casekit.build import LIBRARY, REPLAY, ROOT
from tests.casekit.cases import Step
from tests.casekit.compare import expectation, sample_stride
from tests.casekit.flatten import flatten
from tests.casekit.isolation import isolated
from tests.casekit.pack import pack

NAN, INF = float("nan"), float("inf")
X = np.float32([1, 2, 3, 4])
LARGE = np.arange(10_000, dtype=np.int32)


def echo_model(dtype, unknown_op=False):
    """Its signature `echo` gives x back as y. With `unknown_op`, no runtime can run it."""
    kind = getattr(schema.TensorType, "STRING" if dtype == "object" else dtype.upper())
    graph = schema.SubGraphT(inputs=[0], outputs=[int(unknown_op)], operators=[])
    graph.tensors = [schema.TensorT([1], kind, name=name, shapeSignature=[-1]) for name in "xy"]
    signature = schema.SignatureDefT(signatureKey="echo")
    signature.inputs = [schema.TensorMapT(name="x", tensorIndex=0)]
    signature.outputs = [schema.TensorMapT(name="y", tensorIndex=graph.outputs[0])]
    model = schema.ModelT(version=3, subgraphs=[graph], signatureDefs=[signature])
    model.buffers, model.operatorCodes = [schema.BufferT()], []
    if unknown_op:
        custom = schema.BuiltinOperator.CUSTOM
        model.operatorCodes = [schema.OperatorCodeT(custom, "Unknown", builtinCode=custom)]
        graph.operators = [schema.OperatorT(inputs=[0], outputs=[1])]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return builder.Output()


def expect(value, **changes):
    return dataclasses.replace(expectation([as_array(value)], 2e-5, 0), **changes)


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


class Suite:
    """Cases to write, and what one of the checkers must say about each."""

    def __init__(self, folder, checker):
        self.folder, self.checker, self.complaints = folder / "suite", checker, {}
        self.folder.mkdir()

    def add(self, name, steps, outputs, complaint=None, dtype="float32", unknown_op=False):
        model = self.folder / f"{name}.tflite"
        model.write_bytes(echo_model(dtype, unknown_op))
        cases.save(model, steps, outputs)
        if complaint:
            self.complaints[name] = complaint

    def echo(self, name, given, want, complaint=None):
        self.add(name, [Step([given])], [[want]], complaint, str(given.dtype))

    def run(self, *options):
        if self.checker == "c":
            flatten([self.folder], self.folder.parent / "flat")
            command = [REPLAY, self.folder.parent / "flat"]
        else:
            command = [sys.executable, "-m", "tests.casekit.conform", "--lib", LIBRARY, self.folder]
        return subprocess.run([*command, *options], cwd=ROOT, capture_output=True, text=True)

    def verify(self, *options):
        result = self.run(*options)
        said = dict(re.findall(r"^FAIL suite/(\w+): (.*)", result.stdout, re.MULTILINE))
        assert said.keys() == self.complaints.keys(), result.stdout + result.stderr
        for name, complaint in self.complaints.items():
            assert re.search(complaint, said[name]), name
        passed = len(list(self.folder.glob("*.npz"))) - len(said)
        assert result.stdout.endswith(f"{passed} passed, {len(said)} failed, 0 skipped\n")
        assert result.returncode == bool(said), result.stderr


@pytest.fixture(params=["python", "c"])
def suite(request, tmp_path):
    return Suite(tmp_path, request.param)


def test_a_wrong_value_of_any_type_fails(suite):
    for dtype in DTYPES.values():
        right = as_array(["", "fig", ""]) if dtype == "object" else np.array([0, 1, 0], dtype)
        suite.echo(f"right_{dtype}", right, expect(right))
        suite.echo(f"wrong_{dtype}", changed(right, 2, right[1]), expect(right), "element 2 is")
    suite.verify()


def test_small_differences_are_seen(suite):
    pairs = {
        "int64": np.int64([-(2**62), -(2**62) - 1]),
        "uint64": np.uint64([2**64 - 1, 2**64 - 2]),
        "float16_sign": np.float16([1.5, -1.5]),
        "float16_subnormal": np.float16([3e-5, 4e-5]),
        "imaginary": np.complex64([1 + 1j, 1 - 1j]),
        "after_nul": as_array([b"a\0b", b"a\0c"]),
    }
    for name, pair in pairs.items():
        suite.echo(name, pair[:1], expect(pair[1:]), "element 0 is")
    suite.verify()


def test_nan_and_infinity_match_only_themselves(suite):
    for dtype in "float16", "float32", "complex128":
        special = np.array([NAN, INF, -INF, 1], dtype)
        suite.echo(f"same_{dtype}", special, expect(special))
        for index, value in enumerate([1, -INF, NAN, NAN]):
            given = changed(special, index, value)
            suite.echo(f"differs_{index}_{dtype}", given, expect(special), f"element {index} is")
    suite.verify()


def test_a_wrong_shape_type_or_count_fails(suite):
    suite.echo("shape", X, expect(X.reshape(2, 2)), r"\[4\], expected .*\[2, 2\]")
    suite.echo("rank", X[:1], expect(X[0]), r"\[1\], expected .*\[\]")
    suite.echo("type", X, expect(np.int32(X)), "expected (int32|2)")
    suite.echo("shape_alone", X, expect(-X, values=None))
    suite.echo("shape_alone_wrong", X, expect(X[:3], values=None), r"expected .*\[3\]")
    suite.add("count", [Step([X])], [[expect(X), expect(X)]], "wrong set of outputs")
    suite.verify()


def test_both_tolerances_hold(suite):
    want = expect(X, max=0.5, rms=0.3)
    suite.echo("within", changed(X, 0, 1.5), want)
    suite.echo("one_beyond", changed(X, 0, 1.55), want, "within 0.5")
    suite.echo("all_slightly_off", X + 0.4, want, "RMS error 0.4, allowed 0.3")
    suite.verify()


def test_a_large_output_is_sampled_to_its_end(suite):
    last = range(0, LARGE.size, sample_stride(LARGE.size))[-1]
    suite.echo("sampled", changed(LARGE, last, 0), expect(LARGE), f"element {last} is")
    suite.echo("not_sampled", changed(LARGE, last - 1, 0), expect(LARGE))
    suite.verify()


def test_signatures_are_checked_by_name(suite):
    step = Step({"x": X}, "echo")
    suite.add("right", [step], [{"y": expect(X)}])
    suite.add("value", [step, step], [{"y": expect(X)}, {"y": expect(-X)}], "step 1: output y")
    suite.add("name", [step], [{"z": expect(X)}], "wrong set of outputs")
    suite.verify()


def test_a_failing_step_must_fail_and_later_ones_work(suite):
    bad = Step({"x": X}, "no_such_signature", fails=True)
    suite.add("recovers", [bad, Step([X])], [None, [expect(X)]])
    suite.add("goes_on_wrongly", [bad, Step([X])], [None, [expect(-X)]], "step 1: output 0")
    suite.add("succeeds", [Step([X], fails=True)], [None], "succeeded, expected an error")
    suite.add("always_refused", [Step([X], fails=True)] * 2, [None] * 2, unknown_op=True)
    suite.add("refused", [Step([X])], [[expect(X)]], r"step 0: .* \| ", unknown_op=True)
    suite.verify()


def test_running_no_case_fails(suite):
    suite.echo("right", X, expect(X))
    suite.verify("-k", "right")
    assert suite.run("-k", "absent").returncode == 1


def test_the_replay_fails_on_truncated_steps(tmp_path):
    suite = Suite(tmp_path, "c")
    suite.echo("whole", X, expect(X))
    suite.verify()
    whole = (tmp_path / "flat/suite/whole.steps").read_bytes()
    for size in range(len(whole)):
        (tmp_path / f"flat/suite/cut_{size}.steps").write_bytes(whole[:size])
    result = subprocess.run([REPLAY, tmp_path / "flat"], capture_output=True, text=True)
    assert result.stdout.count("not a readable file of steps") == len(whole)
    assert result.returncode == 1


def test_a_child_that_dies_or_raises_is_reported():
    assert isolated(lambda: os.kill(os.getpid(), signal.SIGKILL)).error == "crashed (-9)"
    assert isolated(lambda: int("x")).error.startswith("ValueError")


def test_packing_ignores_dates_and_keeps_the_cases(tmp_path):
    suite = Suite(tmp_path, "python")
    suite.echo("right", X, expect(X))
    suite.echo("wrong", X, expect(-X))
    first = pack(suite.folder, tmp_path).read_bytes()
    for path in suite.folder.iterdir():
        os.utime(path, (1, 1))
    suite.folder = pack(suite.folder, tmp_path)
    assert suite.folder.read_bytes() == first
    assert suite.run().stdout.endswith("1 passed, 1 failed, 0 skipped\n")
