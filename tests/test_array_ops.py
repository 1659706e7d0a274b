"""The ops that only move elements: their results against NumPy's, and what they refuse."""

import dataclasses
import math
import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, Type, run

CELLS = ["int8", "float16", "float32", "int64", "complex128", "string"]  # One of each size.
TYPES = [
    *CELLS, "bool", "uint8", "int16", "uint16", "int32", "uint32", "uint64", "float64", "complex64"
]  # fmt: skip
HUGE = 2**63 - 1


@dataclasses.dataclass
class Node:
    """A model of one op: a builtin if its name is in capitals, unless it is given attributes."""

    op: str
    inputs: list
    options: object = None  # A builtin's table, or a dict of attributes.
    outputs: int = 1
    dtype: str = "float32"
    scales: tuple = ()  # A scale and a zero point, or None, for each input and then each output.

    def model(self, constant=False):
        """With `constant`, the inputs given as Python numbers and lists are in the file."""
        model = Model()
        graph = model.main
        inputs = [
            graph.constant(array(x))
            if constant and not isinstance(x, np.ndarray)
            else graph.input(np.shape(x), type_name(array(x)))
            for x in self.inputs
        ]
        outputs = [graph.output([], self.dtype) for _ in range(self.outputs)]
        for tensor, pair in zip(graph.table.tensors, self.scales, strict=False):
            if pair:
                quant = schema.QuantizationParametersT(scale=[pair[0]], zeroPoint=[pair[1]])
                tensor.quantization = quant
        if self.op.isupper() and not isinstance(self.options, dict):
            graph.builtin(self.op, inputs, outputs, self.options)
        else:
            graph.flex(self.op, inputs, outputs, **(self.options or {}))
        return model

    def run(self, constant=False):
        fed = [array(x) for x in self.inputs if isinstance(x, np.ndarray) or not constant]
        with Interpreter(self.model(constant), threads=2) as interpreter:
            return [output.copy() for output in interpreter.run(None, fed)]

    def gives(self, *expected):
        for constant in (False, True):
            for got, want in zip(self.run(constant), expected, strict=True):
                np.testing.assert_array_equal(got, want, strict=True)


def array(value):
    return value if isinstance(value, np.ndarray) else np.array(value, np.int32)


def type_name(values):
    return "string" if values.dtype == object else values.dtype.name


def sample(shape, dtype="float32"):
    numbers = np.random.default_rng(0).integers(0, 2**15, math.prod(shape))
    if dtype == "string":
        return np.array([b"%d" % n * (n % 3) for n in numbers], object).reshape(shape)
    if dtype.startswith("complex"):
        numbers = numbers + 1j * numbers[::-1]
    return (numbers % 2 if dtype == "bool" else numbers).astype(dtype).reshape(shape)


def split(x, axis, count, **fields):
    return Node("SPLIT", [axis, x], schema.SplitOptionsT(count), **{"outputs": count, **fields})


def split_v(x, sizes, axis, **fields):
    options = schema.SplitVOptionsT(len(sizes))
    return Node("SPLIT_V", [x, sizes, axis], options, len(sizes), **fields)


def unpack(x, axis, num, **fields):
    return Node("UNPACK", [x], schema.UnpackOptionsT(num, axis), **{"outputs": num, **fields})


def concat(values, axis, activation="NONE", **fields):
    code = getattr(schema.ActivationFunctionType, activation)
    return Node("CONCATENATION", values, schema.ConcatenationOptionsT(axis, code), **fields)


def strided_slice(x, begin, end, strides, **options):
    return Node("STRIDED_SLICE", [x, begin, end, strides], schema.StridedSliceOptionsT(**options))


def gather(x, indices, axis=0, batch_dims=0, **fields):
    return Node("GATHER", [x, indices], schema.GatherOptionsT(axis, batch_dims), **fields)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("axis", [0, 1, -1, -3])
def test_splitting(dtype, axis):
    x = sample([4, 6, 8], dtype)
    pieces = np.moveaxis(x, axis, 0)
    split(x, axis, 2, dtype=dtype).gives(*np.split(x, 2, axis))
    split_v(x, [1, 0, -1, 2], axis, dtype=dtype).gives(*np.split(x, [1, 1, -2], axis))
    unpack(x, axis, len(pieces), dtype=dtype).gives(*pieces)


def test_the_axis_may_change_between_runs_and_a_bad_one_does_no_harm():
    x = sample([4, 6])
    with Interpreter(split(x, 0, 2).model()) as interpreter:
        for axis in (0, -1, 1):
            got = interpreter.run(None, [array(axis), x])
            np.testing.assert_array_equal(got, np.split(x, 2, axis))
            with pytest.raises(Refused, match="axis 2 is out of range for rank 2"):
                interpreter.run(None, [array(2), x])


def test_empty_tensors():
    x = sample([2, 0])
    split(x, 0, 2).gives(x[:1], x[1:])
    Node("Unpack", [x], {"num": 2}, outputs=2).gives(*x)
    Node("PAD", [x, [[0, 1], [2, 0]]]).gives(np.zeros([3, 2], np.float32))
    Node("RESHAPE", [x, [-1, 5]]).gives(x.reshape(0, 5))
    Node("RESHAPE", [x, [0, -1]]).gives(x.reshape(0, 2))


# The large shape is cut up among threads, and has whole tiles and ragged edges.
@pytest.mark.parametrize("dtype", CELLS)
@pytest.mark.parametrize("shape", [(3, 2, 5), (3, 131, 173)], ids=["small", "large"])
def test_moving(dtype, shape):
    x = sample(shape, dtype)
    value = x[0, 0, 1:2].reshape(())
    widths = [[1, 0], [2, 3], [0, 1]]
    for order in ([0, 2, 1], [2, 0, 1], [1, 2, 0], [2, 1, 0], [1, 0, 2], [0, 1, 2]):
        Node("TRANSPOSE", [x, order], dtype=dtype).gives(x.transpose(order))
    Node("REVERSE_V2", [x, [-1, 0]], dtype=dtype).gives(x[::-1, :, ::-1])
    Node("SLICE", [x, [1, 0, 2], [2, -1, 3]], dtype=dtype).gives(x[1:, :, 2:5])
    Node("TILE", [x, [2, 1, 3]], dtype=dtype).gives(np.tile(x, [2, 1, 3]))
    Node("BROADCAST_TO", [x[0, :, :1], shape], dtype=dtype).gives(
        np.tile(x[0, :, :1], [3, 1, shape[2]])
    )
    Node("FILL", [shape, value], dtype=dtype).gives(np.full(shape, value))
    Node("PADV2", [x, widths, value], dtype=dtype).gives(np.pad(x, widths, constant_values=value))
    for axis in range(3):
        picks = sample([2, shape[axis]], "int16") % shape[axis]
        gather(x, picks, axis, dtype=dtype).gives(x.take(picks, axis))
        concat([x, x[::-1]], axis, dtype=dtype).gives(np.concatenate([x, x[::-1]], axis))
        Node("Pack", [x, x[::-1]], {"N": 2, "axis": ~axis}, dtype=dtype).gives(
            np.stack([x, x[::-1]], ~axis)
        )


def test_gather_in_batches():
    x, picks = sample([3, 5, 40, 2]), sample([3, 999], "int64") % 40
    gather(x, picks, 2, -1).gives(np.stack([x[i][:, picks[i]] for i in range(3)]))


def test_variants_move_by_reference():
    x, model = sample([2, 3]), Model()
    graph, element = model.main, {"element_dtype": Type("float32")}
    shape = graph.constant(array([3]))
    made, filled, picked = (graph.tensor(dims, "variant") for dims in ([], [5], []))
    graph.flex("TensorListFromTensor", [graph.input(x.shape), shape], [made], **element)
    graph.flex("Fill", [graph.constant(array([5])), made], [filled])
    graph.flex("Gather", [filled, graph.constant(array(3))], [picked])
    graph.flex("TensorListStack", [picked, shape], [graph.output(x.shape)], **element)
    np.testing.assert_array_equal(run(model, x), [x])


def random_subscript(rng, shape):
    """What goes between Python's brackets, and the same as inputs and masks."""
    items = [
        int(rng.integers(-n, n))
        if rng.random() < 0.25
        else slice(*rng.choice([None, None, *range(-n - 2, n + 3)], 2), rng.choice([1, 2, -1, -3]))
        for n in shape
    ]
    first, last = sorted(rng.integers(0, len(items) + 1, 2))
    items = [*items[:first], ..., *items[last:]] if rng.random() < 0.5 else items[:last]
    for _ in range(rng.integers(3)):
        items.insert(rng.integers(len(items) + 1), None)

    def mask(holds):
        return sum(1 << i for i, item in enumerate(items) if holds(item))

    masks = {
        "begin_mask": mask(lambda item: isinstance(item, slice) and item.start is None),
        "end_mask": mask(lambda item: isinstance(item, slice) and item.stop is None),
        "ellipsis_mask": mask(lambda item: item is ...),
        "new_axis_mask": mask(lambda item: item is None),
        "shrink_axis_mask": mask(lambda item: isinstance(item, int)),
    }
    ranges = [
        item if isinstance(item, slice) else slice(item if isinstance(item, int) else 0, 0, 1)
        for item in items
    ]
    bounds = [[getattr(r, part) or 0 for r in ranges] for part in ("start", "stop", "step")]
    return tuple(items), bounds, masks


def test_strided_slice_is_a_python_subscript():
    rng = np.random.default_rng(1)
    for _ in range(200):
        x = sample(rng.integers(1, 7, rng.integers(1, 5)))
        subscript, bounds, masks = random_subscript(rng, x.shape)
        Node("StridedSlice", [x, *bounds], masks).gives(x[subscript])


def test_strided_slice_edges():
    x = sample([4, 5])
    extremes = np.array([[HUGE, -HUGE - 1], [-HUGE - 1, HUGE], [-HUGE - 1, HUGE]])
    Node("StridedSlice", [x, *extremes]).gives(x[3:, :1])
    strided_slice(x, [1, -1], [2, -5], [1, -2], offset=True).gives(x[1:3, ::-2])
    strided_slice(x, [2], [3], [1], beginMask=1, shrinkAxisMask=1).gives(x[0])
    strided_slice(x, [-9], [0], [1], shrinkAxisMask=1).gives(x[0])
    strided_slice(x, [1, 1, 1], [3, 3, 3], [1, 1, 1]).gives(x[1:3, 1:3])


def test_reshape_as_old_converters_wrote_it():
    x, one = sample([2, 3]), sample([1, 1])
    Node("RESHAPE", [one], schema.ReshapeOptionsT([0])).gives(one.reshape(()))
    Node("RESHAPE", [one]).gives(one.reshape(()))
    for unusable in ([[6, 1]], 6, np.array([6, 1], np.float32), np.array([6, 1], np.int64)):
        Node("RESHAPE", [x, unusable], schema.ReshapeOptionsT([3, -1])).gives(x.reshape(3, 2))
    Node("RESHAPE", [x, np.array([6, 1], np.int64)]).gives(x.reshape(6, 1))


def test_scalars_concatenate_into_a_vector():
    concat([7, 8, 9], 0, dtype="int32").gives(array([7, 8, 9]))


def test_concatenation_applies_its_activation():
    x = np.array([[-1, 3], [np.nan, 7]], np.float32)
    concat([x, -x], 1, "RELU6").gives(np.hstack([x, -x]).clip(0, 6))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_concatenation_rescales(dtype):
    x, limits = sample([70, 300], dtype), np.iinfo(dtype)
    scales = [(0.5, 3), (0.25, 9), (0.125, 0), (0.25, 9)]
    real = np.hstack([(x - float(zero)) * scale for scale, zero in scales[:3]])
    for activation, clamped in (("NONE", real), ("RELU6", real.clip(0, 6))):
        want = (np.rint(clamped / 0.25) + 9).clip(limits.min, limits.max).astype(dtype)
        concat([x, x, x], 1, activation, dtype=dtype, scales=scales).gives(want)


@pytest.mark.parametrize(("dtype", "zero"), [("int8", -5), ("uint8", 200), ("int16", -300)])
def test_quantised_zero_is_the_zero_point(dtype, zero):
    x, quant = sample([3], dtype), (0.5, zero)
    Node("ZEROS_LIKE", [x], dtype=dtype, scales=[quant, quant]).gives(np.full_like(x, zero))
    padding = Node("PAD", [x, [[1, 2]]], dtype=dtype, scales=[quant, None, quant])
    padding.gives(np.pad(x, [1, 2], constant_values=zero))


@pytest.mark.parametrize("dtype", CELLS)
@pytest.mark.parametrize("depth", [0, 1, 2, 3])
def test_gathering_points(dtype, depth):
    x = sample([3, 4, 5], dtype)
    points = np.random.default_rng(1).integers(0, x.shape[:depth], (7, depth))
    want = np.array([x[tuple(point)] for point in points], x.dtype)
    Node("GATHER_ND", [x, points], dtype=dtype).gives(want)


@pytest.mark.parametrize(("dtype", "zero"), [("float32", 0), ("string", b"")])
def test_ignored_bad_indices_give_zeros(dtype, zero):
    x, points = sample([2, 3], dtype), np.array([[1, 2], [0, 3], [-1, 0], [HUGE, HUGE]])
    node = Node("GatherNd", [x, points], {"bad_indices_policy": "IGNORE"}, dtype=dtype)
    node.gives(np.array([x[1, 2], zero, zero, zero], x.dtype))


@pytest.mark.parametrize("dtype", [dtype for dtype in TYPES if dtype != "string"])
@pytest.mark.parametrize("shape", [[300], [3, 1, 4, 5], [2, 0]])
def test_where_lists_what_is_not_zero(dtype, shape):
    x = sample(shape, dtype) * sample(shape, "bool")
    Node("WHERE", [x], dtype="int64").gives(np.argwhere(x))


X = sample([2, 3])
Q = sample([2], "int8")
RESCALED = {"dtype": "int8", "scales": [(0.5, 1), (0.25, 1), (0.25, 1)]}
REFUSALS = [
    (unpack(X, 0, 2, outputs=3), "it has 3 outputs, but asks for 2 pieces"),
    (unpack(X, 1, 2), "num is 2, but axis 1 has length 3"),
    (unpack(X, 0, 2, dtype="int32"), "output 't1' has type int32, but must be float32 like 't0'"),
    (unpack(X, 2, 2), "axis 2 is out of range for rank 2"),
    (unpack(X, -3, 2), "axis -3 is out of range for rank 2"),
    (unpack(sample([2, 0]), 0, 2), "the input is empty"),
    (unpack(Q, 0, 2, **RESCALED), "'t0' has scale 0.5 and zero point 1, but 't1' has 0.25 and 1"),
    (split(X, 1, 2), "axis 1 of length 3 does not split evenly into 2 pieces"),
    (split(X, 0, 2, outputs=1), "it has 1 outputs, but asks for 2 pieces"),
    (split(X, [0, 1], 2), "'t0' int32[2] must have one element"),
    (split_v(X, [1, 1], 1), "the sizes add up to 2, but axis 1 has length 3"),
    (split_v(X, [4, -1], 1), "the sizes add up to 4, but axis 1 has length 3"),
    (split_v(X, [-1, -1], 1), "only one size may be -1"),
    (split_v(X, [5, -2], 1), "dimension 1 would be -2, which is negative"),
    (
        concat([X, sample([3, 3])], 1),
        "'t0' float32[2,3] and 't1' float32[3,3] may differ only along axis 1",
    ),
    (concat([X, sample([2])], 1), "may differ only along axis 1"),
    (concat([], 0), "it has no values to join"),
    (concat([[1], [2]], 0, "RELU", dtype="int32"), "a fused activation needs float32 or quantised"),
    (
        concat([Q], 0, "RELU", dtype="int8", scales=[(1, 0), None]),
        "'t1' needs one scale",
    ),
    (Node("Pack", [X, X.T], {"N": 2}), "'t0' float32[2,3] and 't1' float32[3,2] differ in shape"),
    (Node("Pack", [X, X], {"N": 3}), "it has 2 values, but asks for 3"),
    (Node("PACK", [Q, Q], schema.PackOptionsT(2), **RESCALED), "'t0' has scale 0.5"),
    (Node("RESHAPE", [X, [4, -1]]), "the 6 elements of shape [2,3] do not fit shape [4,-1]"),
    (Node("RESHAPE", [X, [0, -1]]), "do not fit shape [0,-1]"),
    (Node("RESHAPE", [X, [2**31 - 1] * 4]), "do not fit shape"),
    (Node("RESHAPE", [X, [-1, -1]]), "only one dimension of [-1,-1] may be -1"),
    (Node("Reshape", [X, X]), "input `shape` must be a vector of int32 or int64"),
    (Node("Squeeze", [X], {"squeeze_dims": [-1]}), "axis 1 has length 3, and cannot be squeezed"),
    (Node("EXPAND_DIMS", [sample([1] * 12), 0]), "the rank would pass the limit of 12"),
    (Node("FILL", [[2], X]), "'t1' float32[2,3] must have one element"),
    (Node("FILL", [[2**31 - 1] * 3, sample([])]), "is too large"),
    (Node("PAD", [X, [[1, 1]]]), "the paddings have shape [1,2], but must have [2,2]"),
    (Node("PAD", [X, [[0, 0], [2, -1]]]), "axis 1 cannot have paddings of 2 and -1"),
    (Node("PAD", [X, np.full([2, 2], HUGE)]), "axis 0 cannot have paddings"),
    (Node("SLICE", [X, [0], [1]]), "`begin` has 1 elements, but the input has rank 2"),
    (Node("SLICE", [X, [0, 2], [1, 2]]), "begin 2 and size 2 do not fit axis 1 of length 3"),
    (Node("SLICE", [X, [-1, 0], [1, 1]]), "begin -1 and size 1 do not fit axis 0"),
    (strided_slice(X, [0], [1], [0]), "stride 0 is zero"),
    (strided_slice(X, [0], [1, 1], [1]), "must have one length"),
    (
        strided_slice(X, [2], [3], [1], shrinkAxisMask=1),
        "index 2 is out of range for an axis of length 2",
    ),
    (strided_slice(X, *[[1, 1]] * 3, ellipsisMask=3), "only one entry may be an ellipsis"),
    (strided_slice(X, *[[1] * 32] * 3, newAxisMask=-1), "the rank would pass the limit of 12"),
    (Node("StridedSlice", [X, *[[1] * 3] * 3]), "it slices 3 axes, but the input has rank 2"),
    (Node("TRANSPOSE", [X, [1, -1]]), "axis 1 is named twice"),
    (Node("REVERSE_V2", [X, [2]]), "axis 2 is out of range for rank 2"),
    (Node("TILE", [X, np.array([1, HUGE])]), f"axis 1 cannot be repeated {HUGE} times"),
    (Node("BROADCAST_TO", [X, [3]]), "shape [2,3] does not broadcast to [3]"),
    (Node("BROADCAST_TO", [X, [2, 1]]), "shape [2,3] does not broadcast to [2,1]"),
    (gather(X, [0, 2]), "index 2, element 1 of 't1', is out of range for an axis of length 2"),
    (gather(X, [-1]), "index -1, element 0 of 't1', is out of range"),
    (gather(sample([0, 3]), [0]), "is out of range for an axis of length 0"),
    (gather(X, [[0], [0]], 0, 1), "batch_dims 1 does not fit axis 0 and indices of rank 2"),
    (gather(X, [[0]], 1, 1), "shapes [2,3] and [1,1] differ on batch axis 0"),
    (Node("GATHER_ND", [X, [[0, 3]]]), "index 3, element 1 of 't1', is out of range"),
    (Node("GATHER_ND", [X, [[0, 0, 0]]]), "each point has 3 indices, but the input has rank 2"),
    (Node("GATHER_ND", [X, 0]), "input `indices` has rank 0, but needs rank 1 or more"),
    (Node("GatherNd", [X, [0]], {"bad_indices_policy": "SKIP"}), "'SKIP' is not one of"),
    (Node("WHERE", [1], dtype="int64"), "input `condition` has rank 0"),
]


@pytest.mark.parametrize(("node", "cause"), REFUSALS, ids=[node.op for node, _ in REFUSALS])
@pytest.mark.parametrize("constant", [False, True], ids=["fed", "constant"])
def test_a_refusal_names_the_op_and_the_cause(node, cause, constant):
    with pytest.raises(Refused, match=f"{node.op}.*{re.escape(cause)}"):
        node.run(constant)
