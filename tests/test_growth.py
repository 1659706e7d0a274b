"""What a model could make quadratic or worse, held by counts and not by the clock."""

import itertools

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.build import PLUGIN
from tests.casekit.runners import Refused
from tests.modelkit import Function, Interpreter, Model, Type, run

X = np.float32([1, 2])
TOO_LARGE = "with its calls expanded, the model passes the limit of 256 times its size"


def nested_calls(levels):
    """The last graph has 2 ** levels call sites."""
    model = Model()
    graphs = [model.main, *(model.graph("level") for _ in range(levels))]
    for graph, callee in itertools.pairwise(graphs):
        for _ in range(2):
            graph.builtin("CALL_ONCE", [], [], schema.CallOnceOptionsT(callee.index))
    return model, graphs[-1]


def test_a_small_model_cannot_expand_into_a_huge_program():
    run(nested_calls(10)[0])
    with Interpreter(nested_calls(19)[0]) as interpreter:
        with pytest.raises(Refused, match=TOO_LARGE):
            interpreter.run(None, [])
        assert interpreter.memory_use().peak_bytes < 256 << 20


@pytest.mark.parametrize("part", ["operands", "attributes"])
def test_what_a_node_holds_counts_at_each_call_site(part):
    model, last = nested_calls(10)
    if part == "operands":
        last.builtin("ADD_N", [last.constant(X)] * 20_000, [last.tensor([2])])
    else:
        last.flex("NoOp", [], [], padding="?" * 80_000)
    with pytest.raises(Refused, match=TOO_LARGE):
        run(model)


def delay_line(length):
    """A loop that moves each value on by one place, and puts a longer one into the first."""
    model = Model()
    condition, body, main = model.graph("condition"), model.graph("body"), model.main
    left, *_ = condition.input([], "int32"), *(condition.input([2]) for _ in range(length))
    zero = condition.constant(np.int32(0))
    condition.builtin("GREATER", [left, zero], [condition.output([], "bool")])
    left, *values = body.input([], "int32"), *(body.input([2]) for _ in range(length))
    body.builtin("SUB", [left, body.constant(np.int32(1))], [body.output([], "int32")])
    body.table.outputs += [body.constant(np.float32([3, 4, 5])), *values[:-1]]
    inputs = [main.input([], "int32"), *[main.input([2])] * length]
    outputs = [main.tensor([], "int32"), *(main.output([2]) for _ in range(length))]
    main.builtin("WHILE", inputs, outputs, schema.WhileOptionsT(condition.index, body.index))
    return model


def test_a_change_of_shape_that_passes_through_every_carried_value():
    allocations = []
    for length in 100, 200:
        with Interpreter(delay_line(length)) as interpreter:
            results = interpreter.run(None, [np.int32(50), X])
            assert [y.tolist() for y in results] == [[3, 4, 5]] * 50 + [[1, 2]] * (length - 50)
            allocations.append(interpreter.memory_use().allocations)
    assert allocations[1] < 2.2 * allocations[0]


def caller_of(name):
    model = Model()
    for own in "b", "ab", "", "a", "abc", "ab", "\u00e9", "z":
        graph = model.graph(own)
        graph.table.outputs.append(graph.constant(np.int32(graph.index)))
    main = model.main
    main.flex(
        "Case", [main.constant(np.int32(0))], [main.output([], "int32")], branches=[Function(name)]
    )
    return model


def test_a_function_is_the_first_subgraph_with_its_name():
    for name, index in {"b": 1, "ab": 2, "": 3, "a": 4, "abc": 5, "\u00e9": 7, "z": 8}.items():
        assert run(caller_of(name))[0] == index
    for name in "aa", "a\0", "abcd", "\u00ea":
        with pytest.raises(Refused, match="no subgraph has that name"):
            run(caller_of(name))


def test_the_plugin_keeps_the_lists_of_a_graph_that_has_very_many():
    """It then collects them only now and then. Each list is in a partition of its own."""
    model = Model()
    graph = model.main
    x, any_shape = graph.input([2]), graph.constant(np.int32(-1))
    lists = [graph.tensor([], "variant") for _ in range(700)]
    for items in lists:
        before, x = x, graph.tensor([2])
        graph.flex("TensorListFromTensor", [before, any_shape], [items])
        copy = graph.tensor([2])
        graph.flex("Identity", [before], [copy])
        graph.builtin("ADD", [copy, graph.constant(np.float32(1))], [x])
    shape = graph.tensor([], "int32")
    graph.builtin("RANK", [x], [shape])
    minus_one = graph.tensor([], "int32")
    graph.builtin("NEG", [shape], [minus_one])
    for items in lists:
        inputs = [items, minus_one]
        graph.flex("TensorListStack", inputs, [graph.output([2])], element_dtype=Type("float32"))
    with Interpreter(model, delegate=str(PLUGIN)) as interpreter:
        for start in X, -X, 2 * X:
            results = interpreter.run(None, [start])
            np.testing.assert_array_equal(results, start + np.arange(len(lists))[:, None])
