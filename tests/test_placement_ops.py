"""The Flex ops that overwrite, permute and mask: against NumPy, in place, and what they refuse."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter, Model, Refused, Shape, run
from tests.test_array_ops import CELLS, HUGE, Node, sample
from tests.test_list_ops import ints, op, reserve, results, stack

X = sample([2, 3])


@pytest.mark.parametrize("dtype", CELLS)
def test_rolls_add_up_on_each_axis(dtype):
    x = sample([3, 4, 5], dtype)
    node = Node("Roll", [x, np.array([HUGE, -7, 2, 4]), [0, -1, 2, 1]], dtype=dtype)
    node.gives(np.roll(x, [HUGE % 3, -5], [0, 2]))


@pytest.mark.parametrize("dtype", CELLS)
def test_slices_are_overwritten(dtype):
    x, rows = sample([4, 3], dtype), sample([5, 3], dtype)[::-1][:3].copy()
    want = x.copy()
    want[[3, 1]] = rows[:2]
    ignoring = {"bad_indices_policy": "IGNORE"}
    Node("TensorScatterUpdate", [x, [[3], [1], [4]], rows], ignoring, dtype=dtype).gives(want)
    Node("InplaceUpdate", [x, [-1, 5], rows[:2]], dtype=dtype).gives(want)
    want = x.copy()
    want[::-2] = rows[None, :1]
    inputs = [x, [3], [-5], [-2], rows[None, :1]]
    Node("TensorStridedSliceUpdate", inputs, dtype=dtype).gives(want)


def test_scatter_nd_can_ignore_bad_indices():
    node = Node("ScatterNd", [[[1], [-1]], X, [2, 3]], {"bad_indices_policy": "IGNORE"})
    node.gives(np.float32([[0, 0, 0], X[0]]))


def test_many_small_updates_are_not_lost():
    inputs = [np.float32([2**24, 7]), np.zeros([100, 1], np.int32), np.ones(100, np.float32)]
    Node("TensorScatterAdd", inputs).gives(np.float32([2**24 + 100, 7]))


@pytest.mark.parametrize("dying", ["tensor", "updates", "both"])
@pytest.mark.parametrize(("name", "keeps"), [("TensorScatterUpdate", 0), ("TensorScatterAdd", 1)])
def test_the_output_may_take_the_memory_of_any_operand(name, keeps, dying):
    model = Model()
    g = model.main
    x = g.input([2, 3])
    negated = op(g, "Neg", x, dtype="float32")
    tensor, updates = (negated if dying in (role, "both") else x for role in ("tensor", "updates"))
    changed = op(g, name, tensor, ints([[1], [0]]), updates, dtype="float32")
    values = {x: X, negated: -X}
    want = keeps * values[tensor] + values[updates][::-1]
    last = op(g, "Neg", op(g, "Neg", changed, dtype="float32"), dtype="float32")
    assert results(model, [last], X) == [want.tolist()]


def test_a_loop_fills_its_tensor_row_by_row():
    model = Model()
    condition, body = model.graph("condition"), model.graph("body")
    i, _ = condition.input([], "int32"), condition.input([50, 1], "int32")
    condition.builtin("LESS", [i, condition.constant(ints(50))], [condition.output([], "bool")])
    i, rows = body.input([], "int32"), body.input([50, 1], "int32")
    point = op(body, "Reshape", i, ints([1, 1]), dtype="int32")
    body.table.outputs = [
        op(body, "AddV2", i, ints(1), dtype="int32"),
        op(body, "TensorScatterAdd", rows, point, point, dtype="int32"),
    ]
    g = model.main
    start = [g.constant(ints(0)), g.constant(np.ones([50, 1], np.int32))]
    outputs = [g.tensor([], "int32"), g.output([50, 1], "int32")]
    g.builtin("WHILE", start, outputs, schema.WhileOptionsT(condition.index, body.index))
    with Interpreter(model) as interpreter:
        for _ in range(2):
            assert interpreter.run(None, [])[0].ravel().tolist() == list(range(1, 51))


@pytest.mark.parametrize("shape", [[2, 3, 5], [700, 40], [0, 4]])
@pytest.mark.parametrize(("below", "above"), [(0, 0), (-1, 0), (0, -1), (0, 3)])
def test_a_band_is_kept(shape, below, above):
    x = sample(shape)
    want = np.triu(np.tril(x, shape[-1] if above < 0 else above), -shape[-2] if below else 0)
    Node("MatrixBandPart", [x, below, above]).gives(want)


@pytest.mark.parametrize("upper", ["LEFT", "RIGHT"])
@pytest.mark.parametrize("lower", ["LEFT", "RIGHT"])
def test_diagonals_are_aligned(upper, lower):
    x = sample([3, 4])
    rows = []
    for k in range(3, -3, -1):
        gap = 3 - len(x.diagonal(k))
        to_right = (upper if k > 0 else lower) == "RIGHT"
        rows.append(np.pad(x.diagonal(k), (gap, 0) if to_right else (0, gap), constant_values=-1))
    inputs = [x, [-2, 3], np.array(-1, np.float32)]
    Node("MatrixDiagPartV3", inputs, {"align": f"{upper}_{lower}"}).gives(np.array(rows))


def test_a_range_is_rounded_to_half_precision():
    start, limit, delta = (np.array(value, np.float16) for value in (0.1, 3, 0.3))
    want = start + np.arange(10, dtype=np.float16) * delta
    Node("Range", [start, limit, delta], dtype="float16").gives(want)


def test_lists_add_item_by_item_and_stay_as_they_were():
    model = Model()
    g = model.main
    full = op(g, "TensorListFromTensor", g.input([2, 3]), ints(-1))
    half = op(g, "TensorListSetItem", reserve(g, 2), ints(1), X[0])
    total = op(g, "AddN", half, full, full)
    want = 2 * X + [[0, 0, 0], X[0]]
    assert results(model, [stack(g, total), stack(g, full)], X) == [want.tolist(), X.tolist()]


def test_lists_of_two_lengths_do_not_add():
    model = Model()
    g = model.main
    g.table.outputs = [stack(g, op(g, "AddN", reserve(g, 2), reserve(g, 3)))]
    with pytest.raises(Refused, match="a list of 3 float32 items cannot be added to one of 2"):
        run(model)


REFUSALS = [
    (Node("EnsureShape", [X], {"shape": Shape([-1, 4])}), "[2,3] does not fit the expected"),
    (Node("IdentityN", [X, X]), "it has 2 inputs, but 1 outputs"),
    (Node("ShapeN", [X], outputs=2, dtype="int32"), "it has 1 inputs, but 2 outputs"),
    (Node("Roll", [X, [1, 2], [0]]), "`shift` and `axis` must have one shape"),
    (Node("InvertPermutation", [[1, 1]], dtype="int32"), "index 1 occurs twice"),
    (Node("TensorScatterAdd", [X, [[0]], X]), "the updates must have shape [1,3]"),
    (Node("TensorScatterAdd", [X > 0, [[0], [1]], X > 0], dtype="bool"), "not defined for bool"),
    (Node("TensorScatterUpdate", [X, [[0], [2]], X]), "index 2, element 1 of 't1', is out of"),
    (Node("TensorStridedSliceUpdate", [X, [0], [1], [1], X]), "[2,3] does not broadcast to [1,3]"),
    (Node("DynamicStitch", [[0, -1], X]), "index -1, element 1 of 't0', is negative"),
    (Node("DynamicStitch", [[0], X]), "does not begin with that of"),
    (Node("DynamicStitch", [[0, 1], 0, X, X]), "shapes [3] and [2,3] cannot be stitched"),
    (Node("DynamicStitch", [[0, 1], X, X]), "its 3 inputs are no pairs"),
    (Node("MatrixBandPart", [X, 0, 4]), "`num_upper` is 4, but may be at most 3"),
    (Node("MatrixDiagPartV3", [X, [-2, 0], X[0, 0, ...]]), "the matrices have no diagonal -2"),
    (Node("MatrixDiagPartV3", [X, [1, 0], X[0, 0, ...]]), "`k` runs down, from 1 to 0"),
    (Node("Bucketize", [X], {"boundaries": [2.0, 1.0]}, dtype="int32"), "boundary 1 is 1, less"),
]


@pytest.mark.parametrize(("node", "cause"), REFUSALS, ids=[node.op for node, _ in REFUSALS])
def test_a_refusal_names_the_op_and_the_cause(node, cause):
    with pytest.raises(Refused, match=f"{node.op}.*{re.escape(cause)}"):
        node.run()
