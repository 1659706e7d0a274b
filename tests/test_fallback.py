"""The TensorFlow fallback without TensorFlow. The rest of its tests are in tests/fallback/."""

import ctypes

import numpy as np
import pytest

from tests.casekit.build import LIBRARY
from tests.modelkit import Interpreter, Model, Refused

X = {"x": np.float32([1, 2])}


@pytest.fixture(autouse=True)
def no_fallback(monkeypatch):
    monkeypatch.delenv("FLEXLITE_TENSORFLOW", raising=False)
    monkeypatch.delenv("FLEXLITE_TENSORFLOW_OPS", raising=False)


def two_signatures(bare=False):
    model = Model()
    for graph, key, op in [(model.main, "native", "Neg"), (model.graph("g"), "foreign", "Lgamma")]:
        x, y = graph.input([2]), graph.output([2])
        (graph.custom if bare else graph.flex)(op, [x], [y])
        graph.signature(key, {"x": x}, {"y": y})
    return model


def assert_only_foreign_fails(interpreter, message):
    for _ in range(2):
        with pytest.raises(Refused, match=message):
            interpreter.run("foreign", X)
        assert interpreter.run("native", X)["y"].tolist() == [-1, -2]


def test_without_a_library_the_error_says_how_to_name_one():
    with Interpreter(two_signatures()) as interpreter:
        assert_only_foreign_fails(interpreter, "not have: FlexLgamma.* set FLEXLITE_TENSORFLOW")


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/absent/100%s.so", "/absent/100%s.so: cannot open"),
        (__file__, "invalid ELF header"),
        (str(LIBRARY), "has no TF_NewStatus"),
    ],
    ids=["absent", "no_library", "another_library"],
)
def test_a_library_that_will_not_load_fails_in_invoke(monkeypatch, path, cause, bare):
    monkeypatch.setenv("FLEXLITE_TENSORFLOW", path)
    with Interpreter(two_signatures(bare)) as interpreter:
        assert_only_foreign_fails(
            interpreter, f"(?s)Unable to initialize TensorFlow context.*Lgamma.*{cause}.*Invoke"
        )


def test_all_sends_native_ops_there_too(monkeypatch):
    monkeypatch.setenv("FLEXLITE_TENSORFLOW", "/absent.so")
    monkeypatch.setenv("FLEXLITE_TENSORFLOW_OPS", "all")
    with Interpreter(two_signatures()) as interpreter, pytest.raises(Refused, match="FlexNeg"):
        interpreter.run("native", X)


@pytest.mark.parametrize(
    ("ops", "message"),
    [("some", "'some', but must be missing or all"), ("all", "names no library")],
)
def test_a_bad_choice_of_ops(monkeypatch, ops, message):
    monkeypatch.setenv("FLEXLITE_TENSORFLOW_OPS", ops)
    with pytest.raises(Refused, match=message):
        Interpreter(two_signatures())


@pytest.mark.parametrize(("paths", "used"), [([b"/a", b"/b"], "/b"), ([b"/a", None], "/variable")])
def test_the_option_is_copied_and_wins_over_the_variable(monkeypatch, paths, used):
    class WithOption(Interpreter):
        def get(self, name, *args):
            for path in paths if name == "InterpreterCreate" else []:
                text = ctypes.create_string_buffer(path) if path else None
                options = ctypes.c_void_p(args[1])
                self.library.FlexliteInterpreterOptionsSetTensorFlowLibrary(options, text)
                if text:
                    text[1] = b"?"
            return super().get(name, *args)

    monkeypatch.setenv("FLEXLITE_TENSORFLOW", "/variable")
    with WithOption(two_signatures()) as interpreter:
        assert_only_foreign_fails(interpreter, f" {used}: cannot open")
