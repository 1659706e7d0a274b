"""Composites, which are inlined where they can be and called otherwise, and STABLEHLO_CASE."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run

X = np.float32([1, 2, 3])


def composite(graph, decomposition, inputs, outputs):
    options = schema.StableHLOCompositeOptionsT("example.op", decomposition, [0])
    graph.builtin("STABLEHLO_COMPOSITE", inputs, outputs, options)


def doubling(model):
    graph = model.graph("doubling")
    x = graph.input([3])
    graph.builtin("ADD", [x, x], [graph.output([3])])
    return graph


def twice(graph, inner):
    between = graph.tensor([3])
    composite(graph, inner.index, [graph.input([3])], [between])
    composite(graph, inner.index, [between], [graph.output([3])])
    return graph


def test_nested_composites_follow_a_resize():
    model = Model()
    twice(model.main, twice(model.graph("middle"), doubling(model)))
    with Interpreter(model) as interpreter:
        for x in X, np.ones([2, 5], np.float32):
            np.testing.assert_array_equal(interpreter.run(None, [x])[0], 16 * x)


def test_decompositions_share_the_arena_of_their_caller():
    model = Model()
    inner = twice(model.graph("middle"), doubling(model))
    for _ in range(3):
        inner = twice(model.graph("middle"), inner)
    twice(model.main, inner)
    x = np.ones(2**16, np.float32)
    with Interpreter(model) as interpreter:
        np.testing.assert_array_equal(interpreter.run(None, [x])[0], x * 2.0**32)
        assert interpreter.memory_use().peak_bytes < 5 * x.nbytes


def test_outputs_that_no_node_computes():
    model = Model()
    inner = doubling(model)
    inner.table.outputs += [inner.table.outputs[0], inner.table.inputs[0], inner.constant(-X)]
    main = model.main
    composite(main, inner.index, [main.input([3])], [main.output([3]) for _ in range(4)])
    np.testing.assert_equal(run(model, X), [2 * X, 2 * X, X, -X])


def test_a_caller_without_tensors_does_not_take_those_of_the_decomposition():
    model = Model()
    inner = model.graph("inner")
    x = inner.constant(X)
    for _ in range(500):
        (x,) = inner.builtin("NEG", [x], [inner.tensor([3])]).outputs
    inner.flex("Assert", [inner.constant(True), x], [])
    composite(model.main, inner.index, [], [])
    assert run(model) == []


def test_a_decomposition_keeps_its_own_quantisation():
    model = Model()
    inner = model.graph("inner")
    halves = schema.QuantizationParametersT(scale=[0.5], zeroPoint=[0])
    inner.builtin(
        "DEQUANTIZE", [inner.input([1], "int8", quantization=halves)], [inner.output([1])]
    )
    composite(model.main, inner.index, [model.main.input([1], "int8")], [model.main.output([1])])
    assert run(model, np.int8([3]))[0] == 1.5


def test_a_failure_names_both_nodes():
    model = Model()
    inner = model.graph("inner")
    inner.builtin("GATHER", [inner.constant(X), inner.input([], "int32")], [inner.output([])])
    composite(model.main, inner.index, [model.main.input([], "int32")], [model.main.output([])])
    place = r"node 0 \(STABLEHLO_COMPOSITE\): node 0 \(GATHER\) of subgraph 1 'inner': index 3"
    with Interpreter(model) as interpreter:
        with pytest.raises(Refused, match=place):
            interpreter.run(None, [np.int32(3)])
        assert interpreter.run(None, [np.int32(2)])[0] == 3


@pytest.mark.parametrize(
    ("index", "message"),
    [(0, "more than 32 deep"), (7, "it calls subgraph 7, but the model has 1")],
)
def test_bad_decompositions(index, message):
    model = Model()
    composite(model.main, index, [model.main.input([3])], [model.main.output([3])])
    with pytest.raises(Refused, match=message):
        run(model, X)


def test_exponential_nesting_is_refused():
    model = Model()
    inner = doubling(model)
    for _ in range(28):
        inner = twice(model.graph("middle"), inner)
    twice(model.main, inner)
    with pytest.raises(Refused, match="with its calls expanded"):
        run(model, X)


def case(branches):
    model = Model()
    for length in range(branches):
        branch = model.graph("branch")
        branch.table.outputs = [branch.constant(X[:length])]
    options = schema.StablehloCaseOptionsT(np.arange(1, branches + 1, dtype=np.int32))
    main = model.main
    main.builtin("STABLEHLO_CASE", [main.input([], "int32")], [main.output([1])], options)
    return model


def test_the_branches_of_a_case_may_differ_in_shape():
    with Interpreter(case(3)) as interpreter:
        for index, length in (1, 1), (0, 0), (-1, 2), (3, 2):
            np.testing.assert_array_equal(interpreter.run(None, [np.int32(index)])[0], X[:length])
    with pytest.raises(Refused, match="it has no branches"):
        run(case(0), np.int32(0))
