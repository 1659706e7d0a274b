"""TensorArrays through loops, in the runtime and in the plug-in."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, Shape, Type, run
from tests.test_flex_plugin import X, flex, heap_bytes, hosted, ints

__all__ = ["hosted"]


def new_array(graph, size, dtype="float32", **attrs):
    handle, flow = graph.tensor([], "resource"), graph.tensor([])
    graph.flex("TensorArrayV3", [ints(graph, size)], [handle, flow], dtype=Type(dtype), **attrs)
    return handle, flow


def write(graph, handle, index, value, flow):
    return flex(graph, "TensorArrayWriteV3", [handle, index, value, flow], "float32")


def read(graph, handle, index, flow, dtype="float32"):
    return flex(graph, "TensorArrayReadV3", [handle, ints(graph, index), flow], dtype)


def counted_loop(types, make_body, start, finish):
    """Inputs: a count and a vector. The loop carries the index and these, and values of `types`."""
    model = Model()
    types = ["int32", "int32", "float32", *types]
    condition, body, main = model.graph("condition"), model.graph("body"), model.main
    index, count, *_ = (condition.input([], dtype) for dtype in types)
    condition.builtin("LESS", [index, count], [condition.output([], "bool")])

    index, count, x, *carried = (body.input([], dtype) for dtype in types)
    following = body.tensor([], "int32")
    body.builtin("ADD", [index, ints(body, 1)], [following], schema.AddOptionsT())
    body.table.outputs = [following, count, x, *make_body(body, index, x, *carried)]

    count, x = main.input([], "int32"), main.input([3])
    results = [main.tensor([], dtype) for dtype in types]
    options = schema.WhileOptionsT(condition.index, body.index)
    main.builtin("WHILE", [ints(main, 0), count, x, *start(main, x)], results, options)
    main.table.outputs = [finish(main, *results[3:])]
    return model


def growing():
    """Appends the vector in each iteration."""

    def concatenate(main, handle, flow):
        joined = main.tensor([])
        main.flex("TensorArrayConcatV3", [handle, flow], [joined, main.tensor([], "int64")])
        return joined

    return counted_loop(
        ["resource", "float32"],
        lambda body, index, x, handle, flow: [handle, write(body, handle, index, x, flow)],
        lambda main, _: new_array(main, 0, dynamic_size=True),
        concatenate,
    )


def relay():
    """Each iteration makes an array, and fills it from that of the iteration before."""

    def step(body, _, x, old, old_flow):
        handle, flow = new_array(body, 1)
        zero, total = body.tensor([]), body.tensor([])
        body.builtin("ADD", [flow, old_flow], [zero], schema.AddOptionsT())
        body.builtin("ADD", [read(body, old, 0, zero), x], [total], schema.AddOptionsT())
        return [handle, write(body, handle, ints(body, 0), total, flow)]

    return counted_loop(
        ["resource", "float32"],
        step,
        lambda main, _: new_array(main, 1, element_shape=Shape([3])),
        lambda main, handle, flow: read(main, handle, 0, flow),
    )


def inputs(count):
    return [np.array(count, np.int32), X]


def test_a_growing_array_takes_few_allocations_and_leaves_none():
    with Interpreter(growing()) as interpreter:
        np.testing.assert_array_equal(interpreter.run(None, inputs(5000))[0], np.tile(X, 5000))
        first = interpreter.memory_use()
        assert first.allocations < 5000 + 500  # One for each item.
        interpreter.run(None, inputs(5000))
        assert interpreter.memory_use().allocations < first.allocations + 10


def test_an_array_outlives_the_next_run_of_the_node_that_made_it():
    np.testing.assert_array_equal(run(relay(), *inputs(7))[0], 7 * X)


def test_arrays_pass_between_partitions_of_the_plug_in_in_flat_memory(hosted):
    runner = hosted(growing())
    for count in 7, 1, 3:
        np.testing.assert_array_equal(runner.run(None, inputs(count))[0], np.tile(X, count))
    readings = []
    for _ in range(3):
        for _ in range(500):
            runner.invoke()
        readings.append(heap_bytes())
    assert readings[2] - readings[1] < 16_000  # One lost array in each run would be over 200,000.


@pytest.mark.parametrize("hosted", ["litert"], indirect=True)
def test_the_plug_in_keeps_an_array_that_only_the_host_still_names(hosted):
    np.testing.assert_array_equal(hosted(relay()).run(None, inputs(7))[0], 7 * X)


def test_a_handle_is_void_after_its_invoke():
    model = Model()
    main, later = model.main, model.graph("later")

    def variable(graph):
        return flex(graph, "VarHandleOp", [], "resource", shared_name="kept")

    handle, flow = new_array(main, 1)
    main.flex("AssignVariableOp", [variable(main), handle], [])
    main.table.outputs = [flow]
    main.signature("make", {}, {"flow": flow})
    kept = flex(later, "ReadVariableOp", [variable(later)], "resource")
    size = flex(later, "TensorArraySizeV3", [kept, later.constant(np.float32(0))], "int32")
    later.table.outputs = [size]
    later.signature("measure", {}, {"size": size})
    with Interpreter(model) as interpreter:
        interpreter.run("make", {})
        with pytest.raises(Refused, match="names no TensorArray of this Invoke"):
            interpreter.run("measure", {})


def closed(main, handle, flow):
    main.flex("TensorArrayCloseV3", [handle], [])
    return read(main, handle, 0, flow)


def gathered(indices):
    return lambda main, handle, flow: flex(
        main, "TensorArrayGatherV3", [handle, ints(main, indices), flow], "float32"
    )


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (closed, "has been closed"),
        (gathered([0, 0]), "item 0 was cleared by an earlier read"),
        (gathered([]), "is not fully defined"),
        (gathered([1]), "is not fully defined"),
        (gathered([-1]), "index -1 is out of range"),
        (lambda main, h, flow: read(main, h, 0, flow, "int32"), "holds float32, not int32"),
        (lambda main, h, flow: write(main, h, ints(main, 0), flow, flow), "already been written"),
    ],
)
def test_misuse_is_refused(use, message):
    model = Model()
    main = model.main
    handle, flow = new_array(main, 2)
    flow = write(main, handle, ints(main, 0), main.input([3]), flow)
    main.table.outputs = [use(main, handle, flow)]
    with pytest.raises(Refused, match=message):
        run(model, X)
