"""Ragged and sparse tensors: against nested lists, and what the ops refuse."""

import re

import numpy as np
import pytest

from tests.modelkit import Model, Refused, run
from tests.test_array_ops import type_name


def longs(value):
    return np.array(value, np.int64)


def flex_model(name, inputs, output_types, **attrs):
    model = Model()
    tensors = [model.main.input(x.shape, type_name(x)) for x in inputs]
    model.main.flex(name, tensors, [model.main.output([], t) for t in output_types], **attrs)
    return model


def compute(name, inputs, output_types, **attrs):
    """Inputs that are no arrays are int64. Gives lists."""
    inputs = [x if isinstance(x, np.ndarray) else longs(x) for x in inputs]
    return [y.tolist() for y in run(flex_model(name, inputs, output_types, **attrs), *inputs)]


# [[[1, 2], []], [], [[3, 4, 5]]]
OUTER, INNER, VALUES = [0, 2, 2, 3], [0, 2, 2, 5], [1, 2, 3, 4, 5]
LONG = "int64"


@pytest.mark.parametrize(
    ("indices", "want"),
    [
        (2, [[0, 3], [3, 4, 5]]),
        ([], [[0], [0], []]),
        ([2, 1, 0], [[0, 1, 1, 3], [0, 3, 5, 5], [3, 4, 5, 1, 2]]),
        ([[1], [2]], [[0, 1, 2], [0, 0, 1], [0, 3], [3, 4, 5]]),
    ],
)
def test_rows_are_gathered_by_indices_of_any_rank(indices, want):
    assert compute("RaggedGather", [OUTER, INNER, VALUES, indices], [LONG] * len(want)) == want


@pytest.mark.parametrize(
    ("kinds", "partitions"),
    [
        (["ROW_SPLITS", "ROW_SPLITS"], [OUTER, INNER]),
        (["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"], [3, [0, 0, 2], [0, 0, 2, 2, 2]]),
        (["ROW_SPLITS", "VALUE_ROWIDS"], [OUTER, [0, 0, 2, 2, 2]]),
    ],
)
@pytest.mark.parametrize("shape", [-1, [4, 1, 2], [1, -1, 4], [-1, 0, -1]])
def test_rows_are_padded_and_cropped(kinds, partitions, shape):
    padded = np.full([4, 2, 4], 9)
    padded[0, 0, :2], padded[2, 0, :3] = VALUES[:2], VALUES[2:]
    dims = np.where(np.less(shape, 0), [3, 2, 3], shape)
    inputs = [shape, VALUES, 9, *partitions]
    got = compute("RaggedTensorToTensor", inputs, [LONG], row_partition_types=kinds)
    assert got == [padded[: dims[0], : dims[1], : dims[2]].tolist()]


def test_a_range_that_turns_away_is_an_empty_row():
    got = compute("RaggedRange", [[0, 5, 2**63 - 2], [5, 0, 2**63 - 1], 2], ["int32", LONG])
    assert got == [[0, 3, 3, 4], [0, 2, 4, 2**63 - 2]]


@pytest.mark.parametrize(
    ("weights", "binary", "want"),
    [
        ([], False, [[1, 2], [0, 0], [1, 0]]),
        ([1, 2, 3, 4, 5], False, [[3, 3], [0, 0], [5, 0]]),
        ([1, 2, 3, 4, 5], True, [[1, 1], [0, 0], [1, 0]]),
    ],
)
def test_each_row_has_its_bins(weights, binary, want):
    inputs = [[0, 3, 3, 5], [1, 1, 0, 2, 0], 2, np.float32(weights)]
    assert compute("RaggedBincount", inputs, ["float32"], binary_output=binary) == [want]


FILLED = [LONG, LONG, "bool", LONG]
SETS = [LONG] * 3
NO_POINTS = np.zeros([0, 2], np.int64)


@pytest.mark.parametrize("rows", [0, 2])
def test_a_tensor_without_points_has_every_row_filled(rows):
    got = compute("SparseFillEmptyRows", [NO_POINTS, [], [rows, 3], 7], FILLED)
    assert got == [[[row, 0] for row in range(rows)], [7] * rows, [True] * rows, []]


def test_strings_sort_by_their_bytes():
    sets = [np.array([words], object) for words in ([b"\xff", b"ab", b""], [b"a\0", b"a", b"ab"])]
    got = compute("DenseToDenseSetOperation", sets, [LONG, "string", LONG], set_operation="union")
    assert got[1:] == [[b"", b"a", b"a\0", b"ab", b"\xff"], [1, 5]]


def to_dense(*inputs, kinds=("ROW_SPLITS",)):
    return "RaggedTensorToTensor", inputs, [LONG], {"row_partition_types": kinds}


BY_IDS = ("FIRST_DIM_SIZE", "VALUE_ROWIDS")
REFUSALS = [
    ("RaggedRange", [[0, 1], [1], 1], [LONG] * 2, {}, "'t0' and 't1' differ in length"),
    ("RaggedRange", [0, [2**30] * 3, 1], [LONG] * 2, {}, "3221225472"),
    ("RaggedGather", [[0, 6], VALUES, [0]], [LONG] * 2, {}, "is 6, but must be from 0 to 5"),
    ("RaggedGather", [[0, 4], INNER, VALUES, [0]], [LONG] * 3, {}, "must be from 0 to 3"),
    ("RaggedGather", [[], VALUES, [0]], [LONG] * 2, {}, "the row splits 't0' are empty"),
    ("RaggedGather", [INNER, VALUES, [0]], [LONG], {}, "cannot give 1 outputs"),
    ("RaggedGather", [INNER, VALUES, [0]], [LONG, "int8"], {}, "must be int64 like 't1'"),
    (*to_dense(-1, VALUES, 0, [0, 3, 2]), "element 2 of 't3' is 2, but must be from 3"),
    (*to_dense(-1, VALUES, 0, [0, 6]), "the rows hold 6 values, but there are 5"),
    (*to_dense(-1, VALUES, 0, [1, 5]), "must begin at 0"),
    (*to_dense([1], VALUES, 0, INNER), "cannot be given shape [1]"),
    (*to_dense(-1, VALUES, [0], INNER), "shape [1] does not broadcast to []"),
    (*to_dense(-1, VALUES, 0, INNER, INNER), "there are 2 row partitions, and types for 1"),
    (*to_dense(-1, [1], 0, 2, [2], kinds=BY_IDS), "is 2, but must be from 0 to 1"),
    (*to_dense(-1, [1], 0, -2, [0], kinds=BY_IDS), "there cannot be -2 rows"),
    (*to_dense(-1, [1], 0, [0], kinds=BY_IDS[1:]), "it may not be VALUE_ROWIDS"),
    ("RaggedBincount", [[0, 4], VALUES, 3, []], [LONG], {}, "must run from 0 to the 5 values"),
    ("DenseBincount", [[1, -1], 3, []], [LONG], {}, "value 1 is -1, but must not be negative"),
    ("DenseBincount", [VALUES, 3, [1]], [LONG], {}, "the weights must be empty, or have the shape"),
    ("SparseFillEmptyRows", [[[2, 0]], [1], [2, 2], 0], FILLED, {}, "index 2, element 0 of"),
    ("SparseFillEmptyRows", [[[0, 0]], [], [2, 2], 0], FILLED, {}, "0 values for 1 points"),
    ("SparseFillEmptyRows", [[[0]], [1], [2, 2], 0], FILLED, {}, "the dense shape has rank 2"),
    ("DenseToDenseSetOperation", [[[1]], [[1]]], SETS, {"set_operation": "xor"}, "'xor' is not"),
]


@pytest.mark.parametrize(("name", "inputs", "types", "attrs", "cause"), REFUSALS)
def test_a_refusal_names_the_op_and_the_cause(name, inputs, types, attrs, cause):
    with pytest.raises(Refused, match=f"{name}.*{re.escape(cause)}"):
        compute(name, inputs, types, **attrs)
