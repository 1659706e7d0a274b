"""Small models for the tests of the package."""

from __future__ import annotations

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.build import ROOT
from tests.modelkit import Model

DIGITS = ROOT / "examples" / "digits_lstm.tflite"
DIGIT = np.load(ROOT / "examples" / "digit.npy")


def arithmetic() -> bytes:
    """Tensors 0 and 1 are a and b, 2 is -a, 3 is a, 4 is a - b and 5 is a * b."""
    model = Model()
    graph = model.main
    a, b = (graph.input([1, 3], name=name, shapeSignature=[-1, 3]) for name in "ab")
    negated, restored = graph.tensor([1, 3]), graph.tensor([1, 3])
    difference, product = graph.output([1, 3]), graph.output([1, 3])
    graph.builtin("NEG", [a], [negated])
    graph.builtin("NEG", [negated], [restored])
    graph.builtin("SUB", [restored, b], [difference], schema.SubOptionsT())
    graph.builtin("MUL", [a, b], [product], schema.MulOptionsT())
    graph.signature("both", {"b": b, "a": a}, {"product": product, "difference": difference})
    return bytes(model)


def passthrough(shape: list[int], dtype: str, **fields: object) -> bytes:
    model = Model()
    x, y = model.main.input(shape, dtype, **fields), model.main.output(shape, dtype, **fields)
    model.main.flex("Identity", [x], [y])
    return bytes(model)


def running_sum() -> bytes:
    """A fused recurrent op that adds its input, tensor 0, to its state. The sum is tensor 5."""
    model = Model()
    graph = model.main
    one = np.float32([[1]])
    operands = [graph.input([1, 1]), graph.constant(one), graph.constant(one)]
    operands += [graph.constant(np.float32([0])), graph.tensor([1, 1], isVariable=True)]
    graph.builtin("RNN", operands, [graph.output([1, 1])], schema.RNNOptionsT())
    return bytes(model)


def countdown() -> bytes:
    """Loops as many times as its input says, and so for ever if that is infinite."""
    model = Model()
    test, body = model.graph("test"), model.graph("body")
    test.builtin(
        "GREATER", [test.input([]), test.constant(np.float32(0))], [test.output([], "bool")]
    )
    operands = [body.input([]), body.constant(np.float32(1))]
    body.builtin("SUB", operands, [body.output([])], schema.SubOptionsT())
    graph = model.main
    graph.builtin("WHILE", [graph.input([])], [graph.output([])], schema.WhileOptionsT(1, 2))
    return bytes(model)
