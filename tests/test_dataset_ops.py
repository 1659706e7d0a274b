"""Pipelines of datasets, against Python's own iteration."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tests.casekit.runners import Refused
from tests.modelkit import Function, Interpreter, Model, Type, run
from tests.test_flex_plugin import flex, hosted, ints

__all__ = ["hosted"]
X = np.float32([3, 1, 4, 1, 5, 9, 2])


def number(graph, value):
    return graph.constant(np.int64(value))


class Pipeline:
    """Starts from the slices of its input, and ends by joining all the elements in a vector."""

    def __init__(self, shape=(7,)):
        self.model = Model()
        self.main = self.model.main
        self.dataset = flex(self.main, "TensorSliceDataset", [self.main.input(shape)], "variant")

    def then(self, op, *operands, **attrs):
        self.dataset = flex(self.main, op, [self.dataset, *operands], "variant", **attrs)
        return self

    def count(self, op, count):
        return self.then(op + "Dataset", number(self.main, count))

    def batch(self, size, drop=False):
        return self.then("BatchDatasetV2", number(self.main, size), self.main.constant(drop))

    def function(self):
        graph = self.model.graph(f"function_{len(self.model.table.subgraphs)}")
        return graph, Function(graph.table.name)

    def apply(self, op, builtin, captured, dtype="float32"):
        graph, name = self.function()
        graph.builtin(builtin, [graph.input([]), graph.input([])], [graph.output([], dtype)])
        attrs = {"f" if op == "Map" else "predicate": name}
        return self.then(op + "Dataset", self.main.constant(np.float32(captured)), **attrs)

    def parallel_double(self, calls):
        graph, name = self.function()
        graph.builtin("MUL", [graph.input([]), graph.input([])], [graph.output([])])
        two = self.main.constant(np.float32(2))
        return self.then("ParallelMapDatasetV2", two, number(self.main, calls), f=name)

    def scan(self, states=1):
        """Keeps a running sum from 10 on, and gives twice the sum before each element."""
        graph, name = self.function()
        total, element, factor = (graph.input([]) for _ in range(3))
        graph.builtin("ADD", [total, element], [graph.output([])])
        graph.builtin("MUL", [total, factor], [graph.output([])])
        operands = (self.main.constant(np.float32(value)) for value in (10, 2))
        return self.then("ScanDataset", *operands, f=name, Tstate=[Type("float32")] * states)

    def twice(self):
        return self.then("ConcatenateDataset", self.dataset)

    def unbatch(self):
        graph, name = self.function()
        graph.table.outputs = [flex(graph, "TensorSliceDataset", [graph.input([])], "variant")]
        return self.then("FlatMapDataset", f=name)

    def finish(self):
        graph, name = self.function()
        joined, element = graph.input([]), graph.input([])
        flat = flex(graph, "Reshape", [element, ints(graph, [-1])], "float32")
        graph.table.outputs = [
            flex(graph, "ConcatV2", [joined, flat, ints(graph, 0)], "float32", N=2)
        ]
        start = self.main.constant(np.float32([0]))
        self.main.flex("ReduceDataset", [self.dataset, start], [self.main.output([])], f=name)
        return self.model


@pytest.mark.parametrize(
    ("build", "want"),
    [
        (lambda p: p.apply("Map", "MUL", 2).count("Prefetch", 1), X * 2),
        (lambda p: p.apply("Filter", "LESS", 4, "bool"), X[X < 4]),
        (lambda p: p.count("Repeat", -1).apply("TakeWhile", "LESS", 5, "bool"), X[:4]),
        (lambda p: p.count("Repeat", -1).count("Skip", 5).count("Take", 10), np.tile(X, 3)[5:15]),
        (lambda p: p.count("Take", 2).count("Repeat", 2).count("Take", -1), [3, 1, 3, 1]),
        (lambda p: p.count("Take", 0).count("Repeat", -1), []),
        (lambda p: p.count("Skip", -1), []),
        (lambda p: p.parallel_double(-1).twice().count("Take", 9), np.tile(X * 2, 2)[:9]),
        (lambda p: p.count("Take", 3).scan().twice(), [20, 26, 28] * 2),
        (lambda p: p.twice().count("Take", 2), X[:2]),
        (lambda p: p.batch(3).count("Skip", 1), X[3:]),
        (lambda p: p.batch(3, drop=True), X[:6]),
        (lambda p: p.count("Repeat", -1).batch(3).unbatch().count("Take", 8), [*X, 3]),
    ],
)
def test_each_stage_gives_its_elements_in_every_run(build, want):
    with Interpreter(build(Pipeline()).finish()) as interpreter:
        for _ in range(3):
            before = interpreter.memory_use().bytes
            np.testing.assert_array_equal(interpreter.run(None, [X])[0][1:], want)
        assert interpreter.memory_use().bytes == before


def test_a_function_assigns_to_a_captured_variable():
    model = Model()
    main, step = model.main, model.graph("step")
    total, element, variable = (
        step.input([], "int64"),
        step.input([], "int64"),
        step.input([], "resource"),
    )
    step.builtin("ADD", [total, element], [step.output([], "int64")], schema.AddOptionsT())
    step.builtin("ASSIGN_VARIABLE", [variable, element], [])
    variable = flex(main, "VarHandleOp", [], "resource", shared_name="last")
    bounds = [number(main, n) for n in (2**63 - 10, 2**63 - 1, 7)]
    numbers = flex(main, "RangeDataset", bounds, "variant")
    inputs = [numbers, number(main, -(2**63)), variable]
    main.flex("ReduceDataset", inputs, [main.output([], "int64")], f=Function("step"))
    main.builtin("READ_VARIABLE", [variable], [main.output([], "int64")])
    assert run(model) == [2**63 - 13, 2**63 - 3]


def long_chain(pipeline):
    for _ in range(64):
        pipeline.count("Take", -1)
    return pipeline.finish()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda p: p.apply("Map", "LESS", 1, "bool").finish(), "is float32, but is given bool"),
        (lambda p: p.batch(0).finish(), "the batch size is 0"),
        (lambda p: p.batch(4).batch(2).finish(), r"cannot batch .*\[4\] with .*\[3\]"),
        (lambda p: p.unbatch().finish(), "is a scalar, which has no slices"),
        (lambda p: p.apply("Filter", "ADD", 1).finish(), "must give a scalar bool"),
        (lambda p: p.parallel_double(0).finish(), "`num_parallel_calls` is 0"),
        (lambda p: p.scan(3).finish(), "it has 3 types of state, 2 initial values"),
        (long_chain, "nested more than 64 deep"),
    ],
)
def test_a_faulty_pipeline_is_refused_in_every_run(build, message):
    with Interpreter(build(Pipeline())) as interpreter:
        for _ in range(2):
            with pytest.raises(Refused, match=message):
                interpreter.run(None, [X])


def test_a_node_under_its_bare_name_says_how_to_keep_its_function():
    pipeline = Pipeline()
    mapped = pipeline.main.tensor([], "variant")
    pipeline.main.custom("ScanDataset", [pipeline.dataset], [mapped], flexbuffers.Dumps({}))
    pipeline.dataset = mapped
    with pytest.raises(Refused, match=r"ScanDataset.*experimental_select_user_tf_ops"):
        run(pipeline.finish(), X)


def test_the_plug_in_says_that_it_cannot_call_a_subgraph(hosted):
    with pytest.raises(Refused, match=r"ReduceDataset.*calls a subgraph"):
        hosted(Pipeline().finish()).run(None, [X])
