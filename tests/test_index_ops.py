"""Ops that pad, spread, scatter, rank and look up: what the recorded cases miss, and refusals."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Model, run
from tests.test_array_ops import CELLS, HUGE, Node, sample

X = sample([2, 3])
IMAGE = sample([1, 4, 6, 2])
ONE = np.ones([], np.float32)


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(("rows", "columns"), [(4, 1), (9, 1), (90, 1), (9, 16), (150, 515)])
def test_sums_of_scattered_floats(rows, columns):
    rng = np.random.default_rng(rows)
    x = rng.integers(-9, 9, (rows, columns)).astype(np.float32)
    ids = np.int32([6, 0, 3, 1] if rows == 4 else rng.choice([0, 3, 3, 3, 8], rows))
    before, sums = np.ones([10, columns], np.float32), np.zeros([10, columns], np.float32)
    np.add.at(sums, ids, x)
    Node("SCATTER_ND", [ids[:, None], x, [10, columns]]).gives(sums)
    Node("TensorScatterAdd", [before, ids[:, None], x]).gives(before + sums)
    sums[3] = 0
    Node("UNSORTED_SEGMENT_SUM", [x, np.where(ids == 3, -1, ids), 10]).gives(sums)


def test_a_long_sum_of_rows_stays_accurate():
    x = np.full([2**14, 16], 0.1, np.float32)
    (got,) = Node("SEGMENT_SUM", [x, np.zeros(len(x), np.int32)]).run()
    np.testing.assert_allclose(got, x.sum(0, float, keepdims=True), 2e-7)


@pytest.mark.parametrize("dtype", CELLS)
@pytest.mark.parametrize("mode", ["REFLECT", "SYMMETRIC"])
def test_mirror_pad(dtype, mode):
    x, widths = sample([3, 40, 50], dtype), [[2, 1], [0, 39], [7, 49]]
    node = Node("MirrorPad", [x, widths], {"mode": mode}, dtype=dtype)
    node.gives(np.pad(x, widths, mode.lower()))


@pytest.mark.parametrize("margins", [[[0, 0], [0, 0]], [[5, 1], [0, 3]], [[1, 1], [8, 4]]])
def test_space_to_batch_and_back(margins):
    x = sample([2, 4, 6, 3])
    padded = np.pad(x, [[0, 0], *margins, [0, 0]])
    batches = np.concatenate([padded[:, i::2, j::3] for i in range(2) for j in range(3)])
    Node("SPACE_TO_BATCH_ND", [x, [2, 3], margins]).gives(batches)
    Node("BATCH_TO_SPACE_ND", [batches, [2, 3], margins]).gives(x)


def test_blocks_may_be_larger_than_the_space():
    expected = floats(0, 0, 1, 0, 0).reshape(5, 1)
    Node("SPACE_TO_BATCH_ND", [ONE.reshape(1, 1), [5], [[2, 2]]]).gives(expected)


@pytest.mark.parametrize(
    "dtype", ["float32", "float16", "int8", "uint8", "int64", "uint64", "bool"]
)
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_arg_extrema(dtype, axis):
    x = (sample([3, 5, 700], "int32") - 2**14).astype(dtype)
    Node("ARG_MAX", [x, axis], dtype="int64").gives(x.argmax(axis))
    Node("ARG_MIN", [x, axis], dtype="int64").gives(x.argmin(axis))
    Node("ARG_MAX", [x.T.copy(), axis], dtype="int64").gives(x.T.argmax(axis))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nan_is_never_an_extremum_and_zeros_are_equal(dtype):
    nan, inf = np.nan, np.inf
    x = np.array([[nan, 1, 2], [nan, nan, nan], [-0.0, 0, -0.0], [nan, -inf, nan]], dtype)
    for values, axis in (x, 1), (x.T.copy(), 0):
        Node("ARG_MAX", [values, axis], dtype="int32").gives(np.int32([2, 0, 0, 1]))
        Node("ARG_MIN", [values, axis], dtype="int32").gives(np.int32([1, 0, 0, 1]))


def values_and_positions(op, x, *constants):
    model = Model()
    graph = model.main
    inputs = [graph.input(x.shape, x.dtype.name), *map(graph.constant, constants)]
    graph.builtin(op, inputs, [graph.output([], x.dtype.name), graph.output([], "int32")])
    return run(model, x)


@pytest.mark.parametrize("k", [0, 1, 7, 200, 300])
def test_top_k_is_stable_and_puts_nan_last(k):
    x = sample([4, 300]) % 50 - 25
    x[:, ::7] = np.nan
    expected = np.argsort(-x, kind="stable")[:, :k]
    values, positions = values_and_positions("TOPK_V2", x, np.int32(k))
    np.testing.assert_array_equal(positions, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(x, expected, 1))


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_unique(count):
    x = sample([count], "int64") % 300 << 40
    distinct, numbers = values_and_positions("UNIQUE", x)
    assert distinct.tolist() == list(dict.fromkeys(x.tolist()))
    np.testing.assert_array_equal(distinct[numbers], x)


def test_unique_keeps_each_nan_and_one_zero():
    _, numbers = values_and_positions("UNIQUE", floats(0, np.nan, -0.0, np.nan))
    assert numbers.tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_cumsum_across_blocks(axis):
    x = sample([3, 150, 5], "int32") << 16
    sums = np.flip(np.flip(x, axis).cumsum(axis, np.int32), axis)
    Node("CUMSUM", [x, axis], schema.CumsumOptionsT(True, True), dtype="int32").gives(sums - x)


def test_long_sums_stay_accurate():
    x = np.full(100_000, 0.1, np.float32)
    sums = x.cumsum(dtype=np.float64).astype(np.float32)
    Node("CUMSUM", [x, 0]).gives(sums)
    Node("SEGMENT_SUM", [x, np.zeros(x.size, np.int32)]).gives(sums[-1:])


def test_range_spans_all_of_int64():
    operands = [np.array(n) for n in (-HUGE, HUGE, HUGE)]
    Node("RANGE", operands, dtype="int64").gives(np.array([-HUGE, 0]))


@pytest.mark.parametrize("kept", [False, True])
def test_an_update_in_place_spares_a_value_that_is_read_later(kept):
    model = Model()
    graph = model.main
    x, negated, updated = graph.input([2, 3]), graph.tensor([]), graph.tensor([])
    update, start = graph.constant(floats([7, 8])), graph.constant(np.int32([1, 9]))
    graph.builtin("NEG", [x], [negated])
    graph.builtin("DYNAMIC_UPDATE_SLICE", [negated, update, start], [updated])
    graph.builtin("ADD", [updated, negated if kept else x], [graph.output([])])
    expected = -X
    expected[1, 1:] = 7, 8
    np.testing.assert_array_equal(run(model, X)[0], expected + (-X if kept else X))


def packed(graph, values, bits, **fields):
    padded = np.append(values, [0] * (-values.size % (8 // bits))).astype(int) % 2**bits
    data = (padded.reshape(-1, 8 // bits) << np.arange(0, 8, bits)).sum(1).astype(np.uint8)
    buffer = graph.model.buffer(data.tobytes())
    return graph.tensor(values.shape, f"int{bits}", buffer=buffer, **fields)


def scaled(*scales):
    return {
        "quantization": schema.QuantizationParametersT(scale=scales, zeroPoint=[0] * len(scales))
    }


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_embeddings_whose_rows_begin_within_a_byte(bits, dtype):
    table, scales = sample([4, 139], "int32") % 2**bits - 2 ** (bits - 1), [0.5, 1, 2, 3]
    model = Model()
    graph = model.main
    inputs = [graph.input([4], "int32"), packed(graph, table, bits, **scaled(*scales))]
    graph.builtin("EMBEDDING_LOOKUP", inputs, [graph.output([], dtype)])
    expected = (table * np.c_[scales])[::-1].astype(dtype)
    np.testing.assert_array_equal(run(model, np.int32([3, 2, 1, 0]))[0], expected, strict=True)


def blockwise_lookup(table, bits, scales, block_size):
    model = Model()
    graph = model.main
    quantization = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=schema.BlockwiseQuantizationT(graph.constant(scales), -1, block_size),
    )
    inputs = [graph.input([3], "int32"), packed(graph, table, bits, quantization=quantization)]
    graph.builtin("EMBEDDING_LOOKUP", inputs, [graph.output([])])
    return model


@pytest.mark.parametrize("bits", [2, 4])
def test_embeddings_with_blockwise_scales(bits):
    table, ids = sample([4, 96], "int32") % 2**bits - 2 ** (bits - 1), np.int32([3, 0, 2])
    scales = sample([4, 3], "float16") / 1000
    expected = (table * scales.repeat(32, 1))[ids]
    np.testing.assert_array_equal(run(blockwise_lookup(table, bits, scales, 32), ids)[0], expected)
    for size, message in (
        (16, "blocks, which .* does not fit"),
        (64, "do not divide into blocks of 64"),
    ):
        with pytest.raises(Refused, match=message):
            run(blockwise_lookup(table, bits, scales, size), ids)


@pytest.mark.parametrize("column", [0, 1, 2])
def test_update_of_int4(column):
    x, update = sample([3, 7], "int32") % 16 - 8, np.int32([[1, -2, 3], [-4, 5, -6]])
    model = Model()
    graph = model.main
    inputs = [packed(graph, x, 4), packed(graph, update, 4), graph.input([2], "int32")]
    updated = graph.tensor([], "int4", **scaled(1))
    graph.builtin("DYNAMIC_UPDATE_SLICE", inputs, [updated])
    graph.builtin(
        "EMBEDDING_LOOKUP", [graph.constant(np.int32([0, 1, 2])), updated], [graph.output([])]
    )
    x[1:, column : column + 3] = update
    np.testing.assert_array_equal(run(model, np.int32([1, column]))[0], x)


REFUSALS = [
    (Node("ARG_MAX", [sample([2, 0]), 1], dtype="int32"), "axis 1 is empty"),
    (Node("ARG_MAX", [sample([40000]), 0], dtype="int16"), "do not fit in int16"),
    (Node("MIRROR_PAD", [X, [[0, 2], [0, 0]]]), "axis 0 has length 2, too short to mirror 2"),
    (
        Node("SPACE_TO_DEPTH", [IMAGE], schema.SpaceToDepthOptionsT(4)),
        "6, which is no multiple of 4",
    ),
    (Node("DEPTH_TO_SPACE", [IMAGE], schema.DepthToSpaceOptionsT(0)), "must be positive"),
    (Node("SPACE_TO_BATCH_ND", [IMAGE, [0], [[0, 0]]]), "a block cannot have length 0"),
    (Node("BATCH_TO_SPACE_ND", [IMAGE, [1], [[3, 2]]]), "dimension 1 would be -1"),
    (Node("ONE_HOT", [[1], -2, ONE, ONE]), "would be -2"),
    (Node("RANGE", [0, 1, 0], dtype="int32"), "`delta` must not be 0"),
    (Node("RANGE", [ONE, floats(np.nan), ONE]), "never reach"),
    (Node("RANGE", [ONE, floats(np.inf), ONE]), "too many"),
    (Node("BROADCAST_ARGS", [[2], [3]], dtype="int32"), "[2] and [3] do not broadcast"),
    (Node("DYNAMIC_UPDATE_SLICE", [X, sample([3, 1]), [0, 0]]), "[3,1] does not fit in [2,3]"),
    (Node("BITCAST", [X], dtype="int64"), "the last axis must have length 2 to make int64"),
    (Node("SCATTER_ND", [[[0], [-1]], X, [4, 3]]), "index -1, element 1"),
    (Node("SCATTER_ND", [[[0], [1]], X, [4, 2]]), "the updates must have shape [2,2]"),
    (Node("SPARSE_TO_DENSE", [[4], [4], ONE, ONE]), "index 4, element 0"),
    (Node("SparseToDense", [[2, 1], [4], ONE, ONE]), "point 1 is repeated or out of order"),
    (Node("ReverseSequence", [X, [1, 4]], {"seq_dim": 1}), "sequence 1 has length 4"),
    (Node("MATRIX_SET_DIAG", [X, sample([3])]), "the diagonals must have shape [2]"),
    (Node("SEGMENT_SUM", [X, [1, 0]]), "element 1 of 't1' is 0, but must be from 1"),
    (Node("UNSORTED_SEGMENT_MAX", [X, [0, 1, 2], 3]), "does not begin with that of"),
    (Node("BUCKETIZE", [X], schema.BucketizeOptionsT([2, 1]), dtype="int32"), "boundary 1 is 1"),
    (Node("EMBEDDING_LOOKUP", [[0], sample([2, 3], "int8")]), "int8[2,3] has no scale"),
    (Node("EMBEDDING_LOOKUP_SPARSE", [[0], [[5, 0]], [5, 1], floats(1), X]), "index 5, element 0"),
    (Node("DILATE", [X, [1, 0], ONE]), "axis 1 cannot be dilated by 0"),
]


@pytest.mark.parametrize(("node", "message"), REFUSALS, ids=[node.op for node, _ in REFUSALS])
def test_refusals(node, message):
    with pytest.raises(Refused, match=re.escape(message)):
        node.run()
