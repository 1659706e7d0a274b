"""bench, compare and trim."""

import os
from pathlib import Path

import numpy as np
import pytest

from tests.casekit.build import BUILD
from tests.command import models
from tests.command.models import DIGIT, DIGITS, REQUESTS, TRAINABLE
from tests.modelkit import Model


def test_bench_beside_litert(flexlite):
    report = flexlite.json("bench", models.layers(), "--runs", 23)
    assert [runtime["runtime"] for runtime in report["runtimes"]] == ["flexlite", "LiteRT"]
    for runtime in report["runtimes"]:
        figures = [runtime["latency_ms"][name] for name in ("min", "p50", "p90", "p99", "max")]
        assert (runtime["runs"], figures) == (23, sorted(figures))
        assert runtime["start_ms"] > runtime["first_run_ms"] > 0
        assert runtime["memory_bytes"] > 0


def test_bench_tells_what_litert_refuses(flexlite):
    outcome = flexlite("bench", TRAINABLE, "-s", "train", "--seconds", 0.01)
    assert (outcome.status, outcome.err) == (0, "")
    assert "p99 ms" in outcome.out
    assert "LiteRT cannot run it: Select TensorFlow op(s)" in outcome.out


def test_compare_with_the_reference_kernels(flexlite):
    report = flexlite.json("compare", DIGITS, DIGIT)
    assert (report["agree"], report["first_apart"]) == (True, None)
    assert "SOFTMAX" in [row["op"] for row in report["tensors"]]
    assert flexlite.json("compare", REQUESTS, "--text", "Will it rain?")["agree"]
    # The two round differently, which shows that they are two.
    strict = flexlite.json("compare", DIGITS, DIGIT, "--tolerance", 0, status=3)
    assert 0 < strict["outputs"][0]["error"] < 1e-5


@pytest.mark.parametrize("prefix", ["", "renamed/"])
def test_compare_finds_the_layer_that_quantisation_spoils(flexlite, prefix):
    against = "--against", models.layers()
    good = models.layers("good.tflite", [1 / 128, 1 / 80, 1 / 80, 1 / 80], prefix)
    report = flexlite.json("compare", good, *against)
    assert (len(report["tensors"]), report["first_apart"]) == (3, None)
    assert 0 < report["outputs"][0]["error"] < 0.05

    clipped = models.layers("bad.tflite", [1 / 128, 1 / 80, 1 / 2000, 1 / 80], prefix)
    outcome = flexlite("compare", clipped, *against)
    assert outcome.status == 3
    assert f"first part at node 1 (FULLY_CONNECTED), '{prefix}layer2'" in outcome.out
    assert "has 2" in flexlite.refusal("compare", good, "--against", models.subtracter())


def test_compare_a_delegate_and_nan(flexlite):
    model = Model()
    x, between = model.main.input([2]), model.main.tensor([2])
    model.main.builtin("ADD", [x, x], [between])
    model.main.builtin("ADD", [between, x], [model.main.output([2])])
    np.save("x.npy", [np.nan, np.inf])
    words = "compare", models.save(model), "x.npy"
    assert flexlite.json(*words, "--delegate", BUILD / "libarithmetic_delegate.so")["agree"]


def test_trim(flexlite):
    report = flexlite.json("trim", DIGITS, models.subtracter(), "-o", "ops.txt")
    assert {"SUB", "WHILE", "TANH", "FlexTensorListSetItem"} < set(report["ops"])
    lines = [line for line in Path("ops.txt").read_text().splitlines() if line[0] != "#"]
    assert lines == ["float-only", *report["ops"]]
    assert flexlite("trim", DIGITS, "model.tflite").out == Path("ops.txt").read_text()
    assert not flexlite.json("trim", DIGITS, models.layers(scales=[1] * 4))["float_only"]
    assert "will not write over" in flexlite.refusal("trim", "-o", "float.tflite", DIGITS)

    model = Model()
    model.main.custom("Mine\nADD", [model.main.input([1])], [model.main.output([1])])
    outcome = flexlite("trim", models.save(model))
    assert "ADD" not in outcome.out
    assert r"Mine\nADD is not on the list: a custom op" in outcome.err
    assert "No such file" in flexlite.refusal("trim", DIGITS, "absent", "-o", "new.txt")
    assert not os.path.exists("new.txt")
