"""The StableHLO ops on random forms that the recorded cases miss, and what they refuse."""

import dataclasses
import re

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run
from tests.test_array_ops import HUGE, Node

TYPES = ["float32", "float64", "int8", "uint8", "int16", "int32", "int64", "bool"]
ALL_TYPES = [*TYPES, "float16", "uint16", "uint32", "uint64"]
FOLDS = {
    "STABLEHLO_ADD": np.add,
    "STABLEHLO_MULTIPLY": np.multiply,
    "STABLEHLO_MAXIMUM": np.maximum,
    "STABLEHLO_MINIMUM": np.minimum,
}
X = np.arange(6, dtype=np.float32).reshape(2, 3)
ZERO = np.zeros([], np.float32)


@dataclasses.dataclass
class Op(Node):
    """Its result has the type of its first input. Subgraph 1 is its body."""

    body: tuple = ()

    def model(self, constant=False):
        self.dtype = self.inputs[0].dtype.name
        model = super().model(constant)
        graph = model.graph("body")
        left, right = graph.input([], self.dtype), graph.input([], self.dtype)
        for op in self.body:
            right, operand = graph.tensor([], self.dtype), right
            graph.builtin(op, [left, operand], [right])
        graph.table.outputs = [right]
        return model

    def agrees_with_litert(self):
        self.gives(*litert_results(self.model(), self.inputs))


def litert_results(model, inputs):
    resolver = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    other = litert.Interpreter(model_content=bytes(model), experimental_op_resolver_type=resolver)
    other.allocate_tensors()
    for details, value in zip(other.get_input_details(), inputs, strict=True):
        other.set_tensor(details["index"], value)
    other.invoke()
    return [other.get_tensor(details["index"]) for details in other.get_output_details()]


def small(rng, shape, dtype, most=3):
    """Whole numbers, so that the order of a fold does not matter."""
    return np.asarray(rng.integers(-most, most + 1, shape)).astype(dtype)


def pad(x, low, high, interior, value=ZERO):
    options = schema.StablehloPadOptionsT(low, high, interior)
    return Op("STABLEHLO_PAD", [x, value], options)


def window(x, initial, body, sizes, strides=None, spread=None, dilations=None, padding=None):
    options = schema.StablehloReduceWindowOptionsT(sizes, strides, spread, dilations, padding, 1)
    return Op("STABLEHLO_REDUCE_WINDOW", [x, initial], options, body=body)


def gather(x, indices, offsets, collapsed, indexed, vector_axis, sizes):
    options = schema.StablehloGatherOptionsT(offsets, collapsed, indexed, vector_axis, sizes)
    return Op("STABLEHLO_GATHER", [x, indices], options)


def scatter(x, indices, updates, offsets, collapsed, indexed, vector_axis, body=()):
    options = schema.StablehloScatterOptionsT(
        False, offsets, collapsed, indexed, vector_axis, False, 1
    )
    return Op("STABLEHLO_SCATTER", [x, indices, updates], options, body=body)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_elementwise(dtype):
    a, b = small(np.random.default_rng(1), [2, 300], dtype, 100)
    for op, fold in FOLDS.items():
        Op(op, [a, b]).gives(fold(a, b))
    if a.dtype.kind != "f":
        Op("STABLEHLO_AND", [a, b]).gives(a & b)
    if a.dtype.kind in "iu":  # NumPy, too, shifts everything out by a distance beyond the type.
        Op("STABLEHLO_SHIFT_LEFT", [a, b]).gives(a << b)


@pytest.mark.parametrize("seed", range(40))
def test_pad(seed):
    rng = np.random.default_rng(seed)
    rank, dtype = rng.integers(1, 5), ALL_TYPES[seed % len(ALL_TYPES)]
    x, value = small(rng, rng.integers(0, 6, rank), dtype), np.array(7, dtype)
    low, high, interior = rng.integers([[-3], [-3], [0]], [[5], [5], [3]], [3, rank]).tolist()
    expected = x
    for axis in range(rank):
        places = low[axis] + np.arange(x.shape[axis]) * (interior[axis] + 1)
        length = max((places[-1] + 1 if places.size else low[axis]) + high[axis], 0)
        kept = (places >= 0) & (places < length)
        rows = np.moveaxis(expected, axis, 0)
        padded = np.full([length, *rows.shape[1:]], value)
        padded[places[kept]] = rows[kept]
        expected = np.moveaxis(padded, 0, axis)
    pad(x, low, high, interior, value).gives(expected)


@pytest.mark.parametrize("seed", range(96))
def test_reduce_window(seed):
    rng = np.random.default_rng(seed)
    body = [*FOLDS, "LOGICAL_AND", "LOGICAL_OR"][seed // 2 % 6]
    dtype = "float32" if seed % 2 else TYPES[seed // 12]
    dtype = "int8" if dtype == "bool" and body == "STABLEHLO_ADD" else dtype
    rank = rng.integers(1, 4)
    shape = rng.integers(7, [400, 40, 14][rank - 1], rank)
    x, initial = small(rng, shape, dtype, 1), small(rng, [], dtype, 1)
    sizes, strides, spread, dilations = rng.integers(1, [[4], [5], [3], [3]], [4, rank]).tolist()
    padding = rng.integers(-1, 3, 2 * rank).tolist()
    window(x, initial, [body], sizes, strides, spread, dilations, padding).agrees_with_litert()


def test_long_windows_stay_accurate():
    x = np.full(2**20 + 2, 0.1, np.float32)
    (sums,) = window(x, ZERO, ["ADD"], [2**20]).run()
    np.testing.assert_allclose(sums, [0.1 * 2**20] * 3, rtol=2e-6)


def test_windows_keep_nan_and_may_not_fit():
    x = np.float32([1, np.nan, 3, 2])
    window(x, ZERO, ["MAXIMUM"], [2]).gives(np.float32([np.nan, np.nan, 3]))
    window(x, ZERO, ["MAXIMUM"], [5]).gives(np.float32([]))
    window(x[:0], np.ones_like(ZERO), ["ADD"], [2], padding=[1, 1]).gives(np.float32([3]))


def random_slices(rng):
    """An operand's shape, indices that stray outside it, the dimension numbers, and the shapes of
    a slice and of all slices."""
    shape = rng.integers(1, 6, rng.integers(1, 5))
    kept = rng.random(shape.size) < 0.6
    sizes = np.where(kept, np.minimum(rng.integers(1, 8, shape.size), shape), 1)
    indexed = rng.permutation(shape.size)[: rng.integers(1, shape.size + 1)]
    batch = rng.integers(1, 5, rng.integers(1, 4)).tolist()
    vector_axis = int(rng.integers(len(batch) + 1))
    indices = np.moveaxis(
        rng.integers(-1, shape[indexed] + 1, [*batch, indexed.size]), -1, vector_axis
    )
    if indexed.size == 1 and vector_axis == len(batch):
        indices = indices[..., 0]
    in_slice = rng.permutation([True] * kept.sum() + [False] * len(batch))
    stack = np.zeros(in_slice.size, int)
    stack[in_slice], stack[~in_slice] = sizes[kept], batch
    numbers = [np.flatnonzero(in_slice), np.flatnonzero(~kept), indexed, vector_axis]
    return shape, indices.astype(rng.choice(["int32", "int64"])), numbers, sizes, stack


def places(indices, numbers, stack):
    """For each element of the stack: where its slice starts, and where it is in the slice."""
    in_slice, collapsed, indexed, vector_axis = numbers
    grid = np.indices(stack).reshape(stack.size, -1)
    vectors = indices[None] if vector_axis == indices.ndim else np.moveaxis(indices, vector_axis, 0)
    starts, offsets = np.zeros([2, in_slice.size + collapsed.size, grid.shape[1]], int)
    starts[indexed] = vectors[:, *np.delete(grid, in_slice, 0)]
    offsets[np.delete(np.arange(len(offsets)), collapsed)] = grid[in_slice]
    return starts.T, offsets.T


@pytest.mark.parametrize("seed", range(72))
def test_gather_and_scatter(seed):
    rng = np.random.default_rng(seed)
    shape, indices, numbers, sizes, stack = random_slices(rng)
    dtype = ALL_TYPES[seed % len(ALL_TYPES)]
    x = small(rng, shape, dtype, 20)
    starts, offsets = places(indices, numbers, stack)
    picked = x[*(starts.clip(0, shape - sizes) + offsets).T]
    gather(x, indices, *numbers, sizes).gives(picked.reshape(stack))

    body = [[], *([op] for op in FOLDS)][seed % 5]
    updates = small(rng, stack, dtype, 1 if "STABLEHLO_MULTIPLY" in body else 9)
    expected = x.copy()
    for place, update in zip(starts + offsets, updates.flat, strict=True):
        if ((place >= 0) & (place < shape)).all():
            expected[*place] = FOLDS[body[0]](expected[*place], update) if body else update
    scatter(x, indices, updates, *numbers, body).gives(expected)


def test_extreme_and_absent_indices():
    far, none = np.int64([HUGE, -HUGE - 1]), np.int64([])
    gather(X, far, [1], [0], [0], 1, [1, 3]).gives(X[::-1])
    gather(X, none, [1], [0], [0], 1, [1, 3]).gives(X[:0])
    scatter(X, far, X, [1], [0], [0], 1).gives(X)
    scatter(X, none, X[:0], [1], [0], [0], 1, ["ADD"]).gives(X)


@pytest.mark.parametrize(("algorithm", "words"), [(0, 2), (1, 3), (2, 2)])
@pytest.mark.parametrize("count", [1, 20001])
def test_random_bits_across_the_end_of_the_counter(algorithm, words, count):
    model = Model()
    state = np.array([2**63 + 5, 2**64 - 20, 9][:words], np.uint64)
    inputs = [model.main.input([words], "uint64")]
    outputs = [model.main.output([words], "uint64"), model.main.output([count], "uint32")]
    options = schema.StablehloRngBitGeneratorOptionsT(algorithm)
    model.main.builtin("STABLEHLO_RNG_BIT_GENERATOR", inputs, outputs, options)
    with Interpreter(model, threads=2) as interpreter:
        np.testing.assert_equal(interpreter.run(None, [state]), litert_results(model, [state]))
    with pytest.raises(Refused, match="the state has 1 elements, but must have 2"):
        run(model, state[:1])


ROWS = np.int32([0, 1])


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (Op("STABLEHLO_ADD", [X, X[0]]), "must have one shape"),
        (pad(X, [0, 0], [0, 0], [0, -1]), "axis 1 cannot be padded by 0 and 0 at its ends and -1"),
        (pad(X, [HUGE, 0], [0, 0], [0, 0]), f"axis 0 cannot be padded by {HUGE}"),
        (pad(X, [0, 0], [0, 0], [0, 0], X), "must have one element"),
        (pad(X.reshape([6] + [1] * 8), [0], [0], [0]), "has rank 9, and the limit is 8"),
        (
            window(X, ZERO, ["ADD"], [1, 1], [1, 0]),
            "axis 1 cannot have a window of size 1, stride 0",
        ),
        (window(X, ZERO, ["SUB"], [1, 1]), "its body has SUB"),
        (window(X, ZERO, [], [1, 1]), "its body has no builtin op"),
        (window(X, ZERO, ["ADD", "MUL"], [1, 1]), "has 2 nodes, but may have one"),
        (
            Op("REDUCE_WINDOW", [X, ZERO, [1], [1, 1], [1, 1]], schema.ReduceWindowOptionsT(1)),
            "must have an element for each axis",
        ),
        (Op("REDUCE_WINDOW", [X, ZERO, [1], [1], [1]]), "names no reduce function"),
        (
            gather(X, ROWS, [1], [0], [2], 1, [1, 3]),
            "`start_index_map` has axis 2, but the rank is 2",
        ),
        (gather(X, ROWS, [2, 1], [], [0], 1, [1, 3]), "has axis 1 twice or out of order"),
        (gather(X, ROWS, [1], [], [0], 1, [1, 3]), "have 1 and 0 axes, but the operand has 2"),
        (gather(X, ROWS, [1], [0], [0], 2, [1, 3]), "`index_vector_dim` is 2"),
        (gather(X, ROWS, [0], [0], [0], 0, [1, 3]), "an index vector has length 2"),
        (gather(X, ROWS, [1], [0], [0], 1, [1, 4]), "a slice of size 4 does not fit axis 1"),
        (gather(X, ROWS, [1], [0], [0], 1, [0, 3]), "size 0 along axis 0 cannot collapse"),
        (gather(X, ROWS, [1], [0], [0], 1, [1]), "it has 1 slice sizes"),
        (scatter(X, ROWS, X[0], [1], [0], [0], 1), "the updates must have rank 2"),
        (scatter(X, ROWS, X[:1], [1], [0], [0], 1), "as shape [2,3] would"),
        (scatter(X, ROWS, X, [1], [0], [0], 1, ["LOGICAL_OR"]), "the operand is not bool"),
    ],
)
def test_refusals(node, message):
    with pytest.raises(Refused, match=re.escape(message)):
        node.run()
