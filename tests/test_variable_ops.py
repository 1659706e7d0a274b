"""Updates of resource variables, and the optimisers."""

import numpy as np
import pytest

from tests.modelkit import Interpreter, Model, Refused


class Trainer:
    """A model whose signatures `set` some variables, `get` them, and `step` them with one op."""

    def __init__(self, op, start, operands, snapshot=False, **attrs):
        self.model, self.start = Model(), start
        graph, handles = self.open(self.model.main)
        for handle, value in zip(handles, start, strict=True):
            graph.flex("AssignVariableOp", [handle, graph.constant(value)], [])
        graph.signature("set", {}, {})
        graph, handles = self.open(self.model.graph("get"))
        graph.signature("get", {}, self.read(graph, handles))
        graph, handles = self.open(self.model.graph("step"))
        inputs = [graph.input(x.shape, x.dtype.name) for x in operands]
        before = self.read(graph, handles) if snapshot else {}
        graph.flex(op, handles + inputs, [], **attrs)
        graph.signature("step", named(inputs), before)

    def open(self, graph):
        handles = [graph.tensor([], "resource") for _ in self.start]
        for i, handle in enumerate(handles):
            graph.flex("VarHandleOp", [], [handle], shared_name=f"v{i}")
        return graph, handles

    def read(self, graph, handles):
        outputs = [graph.output([], value.dtype.name) for value in self.start]
        for handle, output in zip(handles, outputs, strict=True):
            graph.flex("ReadVariableOp", [handle], [output])
        return named(outputs)


def named(items):
    return {str(i): item for i, item in enumerate(items)}


def variables(interpreter):
    return [value for _, value in sorted(interpreter.run("get", {}).items())]


def adam(w, m, v, power1, power2, rate, beta1, beta2, epsilon, g):
    m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g * g
    return w - rate * np.sqrt(1 - power2) / (1 - power1) * m / (np.sqrt(v) + epsilon), m, v


def rms_prop(w, square, velocity, rate, rho, momentum, epsilon, g):
    square = rho * square + (1 - rho) * g * g
    velocity = momentum * velocity + rate * g / np.sqrt(square + epsilon)
    return w - velocity, square, velocity


def keras_momentum(w, velocity, rate, g, momentum):
    velocity = momentum * velocity - rate * g
    return w + velocity, velocity


# The number of variables, the other operands with None for the gradient, and the formula.
UPDATES = {
    "AssignAddVariableOp": (1, [None], lambda w, g: [w + g]),
    "AssignSubVariableOp": (1, [None], lambda w, g: [w - g]),
    "ResourceApplyGradientDescent": (1, [0.1, None], lambda w, rate, g: [w - rate * g]),
    "ResourceApplyAdam": (3, [0.8, 0.9, 0.1, 0.9, 0.95, 0.01, None], adam),
    "ResourceApplyRMSProp": (3, [0.1, 0.9, 0.5, 0.1, None], rms_prop),
    "ResourceApplyKerasMomentum": (2, [0.1, None, 0.9], keras_momentum),
}


def problem(op, dtype="float32", length=40_003):
    count, scalars, _ = UPDATES[op]
    arrays = np.random.default_rng(0).uniform(1, 2, (count + 1, length))
    *start, gradient = (arrays * (1 + 0.25j) if "complex" in dtype else arrays).astype(dtype)
    return start, [gradient if x is None else np.array(x, dtype) for x in scalars]


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("float32", 2e-6), ("float16", 5e-3), ("complex128", 1e-14)]
)
@pytest.mark.parametrize("op", UPDATES)
def test_updates_leave_snapshots_and_constants_alone(op, dtype, tolerance):
    start, operands = problem(op, dtype)
    with Interpreter(Trainer(op, start, operands, snapshot=True).model, threads=2) as interpreter:
        interpreter.run("set", {})
        for _ in range(2):
            before = variables(interpreter)
            np.testing.assert_equal(interpreter.run("step", named(operands)), named(before))
            want = UPDATES[op][2](*(x.astype(complex) for x in before + operands))
            np.testing.assert_allclose(variables(interpreter), want, atol=tolerance)
        interpreter.run("set", {})
        np.testing.assert_array_equal(variables(interpreter), start)


@pytest.mark.parametrize("op", ["AssignSubVariableOp", "ResourceApplyAdam"])
def test_a_variable_that_nothing_shares_is_not_copied(op):
    start, operands = problem(op)
    with Interpreter(Trainer(op, start, operands).model) as interpreter:
        interpreter.run("set", {})
        interpreter.run("step", named(operands))
        allocations = interpreter.memory_use().allocations
        for _ in range(3):
            interpreter.run("step", named(operands))
        assert interpreter.memory_use().allocations == allocations


ROWS, ONE = np.arange(12, dtype="int32").reshape(4, 3), np.array(1, "int32")
WEIGHTS, RATE = np.ones(3, "float32"), np.array(0.5, "float32")


def test_a_row_that_is_named_twice_is_updated_twice():
    operands = [np.array([[3, 0], [3, 3]]), ONE]
    with Interpreter(Trainer("ResourceScatterAdd", [ROWS], operands).model) as interpreter:
        interpreter.run("set", {})
        interpreter.run("step", named(operands))
        np.testing.assert_array_equal(
            variables(interpreter)[0] - ROWS, [[1], [0], [0], [3]] * WEIGHTS
        )


@pytest.mark.parametrize(
    ("op", "start", "operands", "message"),
    [
        ("ResourceScatterAdd", [ROWS], [np.array([0, 4]), ONE], "index 4, element 1"),
        ("ResourceScatterAdd", [ROWS], [np.array([0]), ROWS], r"scalar or have shape \[1,3\]"),
        ("ResourceScatterAdd", [ONE], [np.array([0]), ONE], "has no rows"),
        ("ResourceScatterDiv", [ROWS], [np.arange(4), ROWS[::-1].copy()], "division by zero"),
        ("AssignAddVariableOp", [ROWS], [RATE], "holds int32, but is used as float32"),
        ("AssignSubVariableOp", [ROWS], [ONE], r"the variable has \[4,3\]"),
        ("ResourceApplyGradientDescent", [WEIGHTS], [WEIGHTS, WEIGHTS], "must be a scalar"),
        ("ResourceApplyGradientDescent", [WEIGHTS], [WEIGHTS], "2 inputs, but the op has 3"),
        ("ResourceApplyMomentum", [WEIGHTS, RATE], [RATE, WEIGHTS, RATE], "the same shape"),
        ("ResourceApplyMomentum", [WEIGHTS], [RATE, RATE, WEIGHTS, RATE], "1 must be a resource"),
    ],
)
def test_a_failed_update_changes_nothing(op, start, operands, message):
    with Interpreter(Trainer(op, start, operands).model) as interpreter:
        interpreter.run("set", {})
        with pytest.raises(Refused, match=message):
            interpreter.run("step", named(operands))
        np.testing.assert_equal(variables(interpreter), start)


def test_a_list_is_gathered_from_a_variable():
    model = Model()
    graph = model.main
    handle, unknown = graph.tensor([], "resource"), graph.constant(np.int32(-1))
    *lists, both, chosen = (graph.tensor([], "variant") for _ in range(4))
    for items in lists:
        graph.flex("TensorListFromTensor", [graph.input([2]), unknown], [items])
    graph.flex("Pack", lists, [both], N=2)
    graph.flex("VarHandleOp", [], [handle], shared_name="lists")
    graph.flex("AssignVariableOp", [handle, both], [])
    graph.flex("ResourceGather", [handle, graph.input([], "int32")], [chosen])
    graph.flex("TensorListStack", [chosen, unknown], [graph.output([])])
    rows = np.array([[1, 2], [3, 4]], np.float32)
    with Interpreter(model) as interpreter:
        with pytest.raises(Refused, match="ResourceGather"):
            interpreter.run(None, [*rows, np.array(2, np.int32)])
        for index in (1, 0, 1):
            (got,) = interpreter.run(None, [*rows, np.array(index, np.int32)])
            np.testing.assert_array_equal(got, rows[index])


def test_an_update_needs_a_value():
    trainer = Trainer("AssignAddVariableOp", [RATE], [RATE])
    with Interpreter(trainer.model) as interpreter, pytest.raises(Refused, match="before anything"):
        interpreter.run("step", named([RATE]))
