"""Cutting and joining runs of bytes takes no step, and spoils no value that is still needed."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter, Model, run


def random_program(rng, x):
    """A graph of vectors, and what NumPy makes of its outputs. ADD and NEG work in place."""
    model = Model()
    graph = model.main
    values = {graph.input(x.shape): x}

    def add(op, inputs, results, options=None):
        outputs = [graph.tensor(result.shape) for result in results]
        graph.builtin(op, inputs, outputs, options)
        values.update(zip(outputs, results, strict=True))
        return outputs[0]

    def some():
        return int(rng.choice(list(values)[-rng.choice([1, 3, 100]) :]))

    def ints(*items):
        return graph.constant(np.int32(items))

    for kind in rng.integers(0, 6, 20):
        a = some()
        value = values[a]
        cut = int(rng.integers(len(value)))
        if kind == 0 and len(value) < 200:
            parts = [a, *(some() for _ in range(rng.integers(3)))]
            joined = np.concatenate([values[part] for part in parts])
            add("CONCATENATION", parts, [joined], schema.ConcatenationOptionsT(0))
        elif kind == 1 and cut > 0:
            add(
                "SPLIT_V",
                [a, ints(cut, -1), ints(0)],
                np.split(value, [cut]),
                schema.SplitVOptionsT(2),
            )
        elif kind == 2:
            add("SLICE", [a, ints(cut), ints(-1)], [value[cut:]])
        elif kind == 3:
            add("RESHAPE", [a, ints(-1)], [value])
        else:
            add("ADD", [a, graph.constant(np.float32(1))], [value + 1], schema.AddOptionsT())
    # Twice negated, since the inputs of the last nodes are kept whole.
    ends = [some() for _ in range(4)]
    graph.table.outputs = [
        add("NEG", [add("NEG", [end], [-values[end]])], [values[end]]) for end in ends
    ]
    return model, [values[end] for end in ends]


def test_parts_and_wholes_keep_their_values():
    x = np.arange(7, dtype=np.float32) * 100
    for seed in range(150):
        model, expected = random_program(np.random.default_rng(seed), x)
        with Interpreter(model) as interpreter:
            for _ in range(2):
                got = interpreter.run(None, [x])
                assert [y.tolist() for y in got] == [y.tolist() for y in expected], f"seed {seed}"


def test_halves_that_change_places_are_never_copied():
    model = Model()
    graph = model.main

    def apply(op, *inputs, size=3, options=None):
        graph.builtin(op, inputs, [graph.tensor([size])], options)
        return len(graph.table.tensors) - 1

    negated = apply("NEG", graph.input([6]), size=6)
    halves = [graph.tensor([3]), graph.tensor([3])]
    graph.builtin("SPLIT", [graph.constant(np.int32(0)), negated], halves, schema.SplitOptionsT(2))
    swapped = [apply("SQUARE", halves[1]), apply("ABS", halves[0])]
    joined = apply("CONCATENATION", *swapped, size=6, options=schema.ConcatenationOptionsT(0))
    graph.table.outputs = [apply("FLOOR", apply("NEG", joined, size=6), size=6)]
    x = np.arange(6, dtype=np.float32)
    with Interpreter(model) as interpreter:
        assert [step.op for step in interpreter.profile(x)] == [
            "NEG",
            "SQUARE",
            "ABS",
            "NEG",
            "FLOOR",
        ]
        assert interpreter.run(None, [x])[0].tolist() == [-9, -16, -25, 0, -1, -2]


def test_what_passes_between_flex_nodes_is_not_kept_for_inspection():
    x = np.ones((32, 8192), np.float32)
    graph = Model().main
    source = graph.input(x.shape)
    for _ in range(8):
        graph.flex("Neg", [source], [between := graph.tensor(x.shape)])
        graph.flex("Sum", [between, graph.constant(np.int32([0]))], [graph.output([])])
    with Interpreter(graph.model) as interpreter:
        np.testing.assert_array_equal(interpreter.run(None, [x]), np.full((8, 8192), -32))
        assert interpreter.memory_use().peak_bytes < 4 * x.nbytes


def test_a_whole_is_not_overwritten_by_a_step_that_reads_its_part():
    model = Model()
    graph = model.main
    whole, row, centred, reversed_rows = (graph.tensor([]) for _ in range(4))
    graph.builtin("NEG", [graph.input([4, 32])], [whole])
    corners = [graph.constant(np.int32([0, 0])), graph.constant(np.int32([1, 32]))]
    graph.builtin("SLICE", [whole, *corners], [row])
    graph.builtin("SUB", [whole, row], [centred])
    graph.builtin("REVERSE_V2", [centred, graph.constant(np.int32([0]))], [reversed_rows])
    graph.builtin("NEG", [reversed_rows], [graph.output([])])
    x = np.arange(128, dtype=np.float32).reshape(4, 32)
    np.testing.assert_array_equal(run(model, x)[0], (x - x[0])[::-1])
