"""What the optimiser spares a loop, or a program that only reads its variables."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model

DEPTH, UNITS = 5, 24


def node(graph, op, *inputs, dtype="float32", options=None):
    """An input that is no index of a tensor is an array, and becomes a constant."""
    operands = [x if isinstance(x, int) else graph.constant(x) for x in inputs]
    result = graph.tensor([], dtype)
    graph.builtin(op, operands, [result], options)
    return result


def counted_loop(model, body, initial, start=0, step=1):
    """Ends the main graph with a loop, which runs until its counter is the graph's last input.

    `body` takes its graph, the counter and the carried floats, and returns those.
    """
    condition, graph = model.graph("condition"), model.graph("body")
    for part in condition, graph:
        counter, stop = part.input([], "int32"), part.input([], "int32")
        carried = [part.input([]) for _ in initial]
    condition.table.outputs = [node(condition, "NOT_EQUAL", counter, stop, dtype="bool")]
    following = node(graph, "ADD", counter, np.array(step, np.int32), dtype="int32")
    graph.table.outputs = [following, stop, *body(graph, counter, *carried)]
    main = model.main
    inputs = [main.constant(np.array(start, np.int32)), main.input([], "int32"), *initial]
    outputs = [main.tensor([], "int32"), main.tensor([], "int32"), main.output([])]
    outputs += [main.tensor([]) for _ in initial[1:]]
    main.builtin("WHILE", inputs, outputs, schema.WhileOptionsT(condition.index, graph.index))
    return model


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def count(stop):
    return np.array(stop, np.int32)


def multiply_adds(interpreter, *inputs):
    return sum(step.multiply_adds for step in interpreter.profile(*inputs))


def recurrence(product="FULLY_CONNECTED", halves_sequence=False, **counting):
    """Inputs: the state, the sequence, the weights, and where to stop."""

    def body(graph, i, state, sequence, weights):
        turned = node(graph, "TRANSPOSE", weights, np.int32([1, 0]))
        rows = node(graph, "GATHER", sequence, i, options=schema.GatherOptionsT())
        if product == "FULLY_CONNECTED":
            sums = node(graph, product, rows, weights, -1, options=schema.FullyConnectedOptionsT())
        else:
            sums = node(graph, product, rows, turned, options=schema.BatchMatMulOptionsT())
        if halves_sequence:
            sequence = node(graph, "MUL", sequence, np.float32([0.5]))
        return node(graph, "TANH", node(graph, "SUB", sums, state)), sequence, weights

    model = Model()
    initial = [model.main.input(shape) for shape in ([1, UNITS], [1, 1, DEPTH], [UNITS, DEPTH])]
    return counted_loop(model, body, initial, **counting)


def recurrence_inputs(seed, *slices):
    rows = int(np.prod(slices[1:])) // DEPTH
    return [normal(seed, rows, UNITS), normal(seed + 1, *slices), normal(seed + 2, UNITS, DEPTH)]


def recur(state, sequence, weights, indices, decay=1):
    for trip, i in enumerate(indices):
        state = np.tanh(sequence[i].reshape(-1, DEPTH) * decay**trip @ weights.T - state)
    return state


class TestMultiplyingAhead:
    @pytest.mark.parametrize("product", ["FULLY_CONNECTED", "BATCH_MATMUL"])
    def test_results(self, product):
        shapes = [(7, 1), (7, 1), (131, 1), (41, 7), (3, 200), (1, 1), (0, 1), (4, 0)]
        with Interpreter(recurrence(product)) as interpreter:
            for seed, (length, batch) in enumerate(shapes):
                inputs = recurrence_inputs(seed, length, batch, DEPTH)
                got = interpreter.run(None, [*inputs, count(length)])[0]
                np.testing.assert_allclose(got, recur(*inputs, range(length)), atol=1e-4)

    @pytest.mark.parametrize("product", ["FULLY_CONNECTED", "BATCH_MATMUL"])
    @pytest.mark.parametrize(("stop", "slices"), [(0, 0), (1, 100), (100, 100), (101, 200)])
    def test_each_window_is_multiplied_once(self, product, stop, slices):
        with Interpreter(recurrence(product)) as interpreter:
            inputs = recurrence_inputs(0, 200, 1, DEPTH)
            assert multiply_adds(interpreter, *inputs, count(stop)) == slices * DEPTH * UNITS

    def test_counting_down(self):
        inputs = recurrence_inputs(0, 130, 1, DEPTH)
        with Interpreter(recurrence(start=129, step=-1)) as interpreter:
            got = interpreter.run(None, [*inputs, count(-1)])[0]
            assert multiply_adds(interpreter, *inputs, count(128)) == 65 * DEPTH * UNITS
        np.testing.assert_allclose(got, recur(*inputs, range(129, -1, -1)), atol=1e-4)

    @pytest.mark.parametrize("slices", [(6, DEPTH), (6, 2, 2 * DEPTH), (6, DEPTH, 1)])
    def test_slices_that_are_not_rows(self, slices):
        inputs = recurrence_inputs(0, *slices)
        with Interpreter(recurrence()) as interpreter:
            got = interpreter.run(None, [*inputs, count(6)])[0]
        np.testing.assert_allclose(got, recur(*inputs, range(6)), atol=1e-4)

    def test_a_sequence_that_changes(self):
        inputs = recurrence_inputs(0, 6, 1, DEPTH)
        with Interpreter(recurrence(halves_sequence=True)) as interpreter:
            got = interpreter.run(None, [*inputs, count(6)])[0]
            assert multiply_adds(interpreter, *inputs, count(6)) == 6 * DEPTH * UNITS
        np.testing.assert_allclose(got, recur(*inputs, range(6), 0.5), atol=1e-4)

    def test_running_past_the_end(self):
        inputs = recurrence_inputs(0, 6, 1, DEPTH)
        with Interpreter(recurrence()) as interpreter:
            with pytest.raises(Refused, match=r"\(GATHER\).*index 6.* axis of length 6"):
                interpreter.run(None, [*inputs, count(7)])
            got = interpreter.run(None, [*inputs, count(6)])[0]
        np.testing.assert_allclose(got, recur(*inputs, range(6)), atol=1e-4)


def lowered_list(casts=False, **counting):
    """Inputs: the list, an item that doubles in each iteration, and where to stop."""

    def body(graph, i, items, item):
        def join(*parts, dtype="float32"):
            options = schema.ConcatenationOptionsT()
            return node(graph, "CONCATENATION", *parts, dtype=dtype, options=options)

        def bounds(first, rest):
            vector = node(graph, "RESHAPE", first, np.int32([1]), dtype="int32")
            return join(vector, np.int32([rest]), dtype="int32")

        following = node(graph, "ADD", i, np.array(1, np.int32), dtype="int32")
        head = node(graph, "SLICE", items, np.int32([0, 0]), bounds(i, -1))
        tail = node(graph, "SLICE", items, bounds(following, 0), np.int32([-1, -1]))
        items = join(head, item, tail)
        return node(graph, "CAST", items) if casts else items, node(graph, "ADD", item, item)

    model = Model()
    return counted_loop(model, body, [model.main.input([1, 1]) for _ in range(2)], **counting)


def set_items(items, item, indices):
    for trip, i in enumerate(indices):
        items = np.concatenate([items[: i if i >= 0 else None], item * 2**trip, items[i + 1 :]])
    return items


class TestLoweredLists:
    @pytest.mark.parametrize("casts", [False, True])
    @pytest.mark.parametrize("rows", [1, 0, 3])
    def test_items_are_set_in_one_step(self, casts, rows):
        inputs = [normal(0, 9, 4), normal(1, rows, 4), count(4)]
        with Interpreter(lowered_list(casts)) as interpreter:
            assert "SLICE" not in {step.op for step in interpreter.profile(*inputs)}
            interpreter.invoke()  # The input must have survived.
            got = interpreter.run(None, inputs)[0]
        np.testing.assert_array_equal(got, set_items(*inputs[:2], range(4)), strict=True)

    def test_an_index_of_minus_one_keeps_its_meaning(self):
        inputs = [normal(0, 3, 4), normal(1, 1, 4), count(1)]
        with Interpreter(lowered_list(start=-1)) as interpreter:
            got = interpreter.run(None, inputs)[0]
        np.testing.assert_array_equal(got, set_items(*inputs[:2], [-1, 0]), strict=True)

    @pytest.mark.parametrize(
        ("items", "item", "message"),
        [
            ((3, 4), (1, 4), r"index 3.* axis of length 3"),
            ((9, 4), (1, 5), "may differ only along axis 0"),
            ((9, 4, 1), (1, 4, 1), "slices 2 axes, but the input has rank 3"),
        ],
    )
    def test_errors(self, items, item, message):
        with Interpreter(lowered_list()) as interpreter, pytest.raises(Refused, match=message):
            interpreter.run(None, [normal(0, *items), normal(1, *item), count(4)])


def handle(graph, name):
    return node(graph, "VAR_HANDLE", dtype="resource", options=schema.VarHandleOptionsT("", name))


def read(graph, name):
    return node(graph, "READ_VARIABLE", handle(graph, name))


def matmul(graph, x, y):
    return node(graph, "BATCH_MATMUL", x, y, options=schema.BatchMatMulOptionsT())


class TestRememberedResults:
    def test_invariants_are_computed_once_for_each_entry(self):
        def body(graph, _, total, x):
            return node(graph, "ADD", total, matmul(graph, x, x)), x

        model = Model()
        counted_loop(model, body, [model.main.input([3, 3]) for _ in range(2)])
        with Interpreter(model) as interpreter:
            for seed in range(2):
                total, x = normal(seed, 2, 3, 3)
                assert multiply_adds(interpreter, total, x, count(5)) == 27
                got = interpreter.run(None, [total, x, count(5)])[0]
                np.testing.assert_allclose(got, total + 5 * x @ x, atol=1e-4)

    def test_results_follow_the_variables(self):
        model = Model()
        main = model.main
        product = matmul(main, read(main, "a"), read(main, "b"))
        main.table.outputs = [node(main, "NEG", matmul(main, main.input([3, 3]), product))]
        for name in "ab":
            graph = model.graph(name)
            value = graph.input([3, 3])
            graph.builtin("ASSIGN_VARIABLE", [handle(graph, name), value], [])
            graph.signature(name, {"value": value}, {})
        x = normal(0, 3, 3)
        values = {"a": x}
        with Interpreter(model) as interpreter:
            interpreter.run("a", {"value": x})
            for seed, name in enumerate("baab", 1):
                values[name] = normal(seed, 3, 3)
                interpreter.run(name, {"value": values[name]})
                assert [multiply_adds(interpreter, x) for _ in range(2)] == [54, 27]
                got = interpreter.run(None, [x])[0]
                np.testing.assert_allclose(got, -x @ values["a"] @ values["b"], atol=1e-4)

    def test_a_view_follows_an_invariant_to_another_buffer(self):
        def body(graph, _, total, x):
            return node(graph, "ADD", total, node(graph, "RESHAPE", x, np.int32([16]))), x

        model = Model()
        main, setter = model.main, model.graph("set")
        value = setter.input([4, 4])
        setter.builtin("ASSIGN_VARIABLE", [handle(setter, "a"), value], [])
        setter.signature("set", {"value": value}, {})
        shown = main.output([4, 4])
        main.builtin("READ_VARIABLE", [handle(main, "a")], [shown])
        counted_loop(model, body, [main.input([16]), shown])
        x, rooms = normal(0, 16), np.zeros([2, 16], np.float32)
        with Interpreter(model) as interpreter:
            interpreter.run("set", {"value": x.reshape(4, 4)})
            for room in rooms:
                interpreter.adopt(shown, room)
                np.testing.assert_array_equal(interpreter.run(None, [x, count(1)])[1], x + x)
                room[:] = np.nan

    def test_a_variable_that_changes_unseen_inside_the_loop(self):
        def body(graph, _, total):
            product = matmul(graph, total, node(graph, "NEG", read(graph, "a")))
            graph.builtin("ASSIGN_VARIABLE", [handle(graph, "a"), total], [])
            return [product]

        model = Model()
        x = model.main.input([3, 3])
        model.main.builtin("ASSIGN_VARIABLE", [handle(model.main, "a"), x], [])
        total = variable = x_value = normal(0, 3, 3)
        for _ in range(4):
            total, variable = total @ -variable, total
        with Interpreter(counted_loop(model, body, [x])) as interpreter:
            got = interpreter.run(None, [x_value, count(4)])[0]
        np.testing.assert_allclose(got, total, rtol=1e-4, atol=1e-5)


CONDITIONS = {
    "below a limit": (True, 5, lambda t, i, stop: t("LESS", i, stop)),
    "below two": (
        True,
        3,
        lambda t, i, stop: t("LOGICAL_AND", t("GREATER", stop, i), t("LESS", i, count([3]))),
    ),
    "below either": (
        False,
        7,
        lambda t, i, stop: t("LOGICAL_OR", t("LESS", i, stop), t("LESS", i, count(7))),
    ),
    "and a constant": (
        False,
        0,
        lambda t, i, stop: t("LOGICAL_AND", t("LESS", i, stop), np.array(False)),
    ),
    "up to a limit": (False, 6, lambda t, i, stop: t("LESS_EQUAL", i, stop)),
}


@pytest.mark.parametrize("case", CONDITIONS)
def test_a_loop_tests_plain_bounds_without_calling_its_condition(case):
    is_plain, trips, spell = CONDITIONS[case]
    model = Model()
    condition, body = model.graph("condition"), model.graph("body")
    for part in model.main, condition, body:
        i, stop = part.input([], "int32"), part.input([], "int32")
    condition.table.outputs = [spell(lambda *x: node(condition, *x, dtype="bool"), i, stop)]
    body.table.outputs = [node(body, "ADD", i, count(1), dtype="int32"), stop]
    results = [model.main.output([], "int32") for _ in range(2)]
    model.main.builtin(
        "WHILE", [i, stop], results, schema.WhileOptionsT(condition.index, body.index)
    )
    with Interpreter(model) as interpreter:
        assert interpreter.run(None, [count(0), count(5)])[0] == trips
        ops = {step.op for step in interpreter.profile(count(0), count(5))}
        assert (ops == {"WHILE", "ADD"}) == is_plain
        with pytest.raises(Refused, match="must be one bool"):
            interpreter.run(None, [count(0), count([5, 6])])
