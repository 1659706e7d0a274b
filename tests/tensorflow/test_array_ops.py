"""Seeded random operands for the array, ragged and sparse ops, against eager TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf

from tests.tensorflow.eager import check
from tests.test_ragged_ops import longs

TRIALS = 8


@pytest.fixture(params=range(TRIALS))
def rng(request):
    return np.random.default_rng(request.param)


def splits(rng, rows):
    return np.cumsum([0, *rng.integers(0, 4, rows)])


def nested(rng):
    outer = splits(rng, rng.integers(1, 5))
    inner = splits(rng, outer[-1])
    return [outer, inner], rng.integers(0, 99, [inner[-1], 2])


def test_ragged_tensors(rng):
    levels, values = nested(rng)
    indices = rng.integers(0, len(levels[0]) - 1, rng.integers(0, 3, rng.integers(0, 4)))
    inputs = {"params_nested_splits": levels, "params_dense_values": values, "indices": indices}
    check("RaggedGather", inputs, OUTPUT_RAGGED_RANK=1 + indices.ndim)

    ids = [np.repeat(np.arange(len(level) - 1), np.diff(level)) for level in levels]
    shape = longs([*rng.integers(-1, 4, 3), -1])
    for kinds, partitions in [
        (["ROW_SPLITS"] * 2, levels),
        (["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"], [longs(len(levels[0]) - 1), *ids]),
    ]:
        inputs = {
            "shape": shape,
            "values": values,
            "default_value": longs([-1, -2]),
            "row_partition_tensors": partitions,
        }
        check("RaggedTensorToTensor", inputs, row_partition_types=kinds)

    bounds = rng.normal(size=[3, 4]).astype(np.float32)
    check("RaggedRange", dict(zip(["starts", "limits", "deltas"], bounds, strict=True)))


def test_bins(rng):
    rows = splits(rng, 4)
    values = rng.integers(0, 5, rows[-1])
    size, binary = longs(rng.integers(0, 6)), bool(rng.integers(2))
    weights = rng.normal(size=rng.choice([0, len(values)]))
    inputs = {"splits": rows, "values": values, "size": size, "weights": weights}
    check("RaggedBincount", inputs, binary_output=binary)
    values = rng.integers(0, 5, rng.integers(1, 4, rng.integers(0, 3)))
    check(
        "DenseBincount",
        {"input": values, "size": size, "weights": np.float32([])},
        binary_output=binary,
    )


def test_sparse_tensors(rng):
    points = rng.integers(0, 5, [rng.integers(0, 7), 2])
    inputs = {
        "indices": points,
        "values": rng.normal(size=len(points)),
        "dense_shape": longs([5, 5]),
        "default_value": np.array(9.0),
    }
    check("SparseFillEmptyRows", inputs)
    sets = {name: rng.integers(-3, 3, [2, 3, rng.integers(0, 5)]) for name in ("set1", "set2")}
    for operation in ("a-b", "b-a", "intersection", "union"):
        check("DenseToDenseSetOperation", sets, set_operation=operation)


def test_examples(rng):
    def serialized():
        proto = tf.train.Example()
        for key in rng.choice(list("abcd"), rng.integers(0, 5), replace=False):
            count = 2 if key == "b" else rng.integers(0, 4)
            proto.features.feature[key].int64_list.value.extend(
                rng.integers(-(2**62), 2**62, count)
            )
        return proto.SerializeToString()

    batch = [serialized() for _ in range(rng.integers(0, 4))]
    for examples in (batch, serialized()):
        texts = {
            "serialized": examples,
            "names": [],
            "sparse_keys": [b"a"],
            "dense_keys": [b"b", b"c"],
            "ragged_keys": [b"d"],
        }
        inputs = {name: np.array(value, object) for name, value in texts.items()}
        check(
            "ParseExampleV2",
            inputs | {"dense_defaults": [longs([[1], [2]]), longs(3)]},
            num_sparse=1,
            sparse_types=[tf.int64],
            ragged_value_types=[tf.int64],
            ragged_split_types=[tf.int32],
            dense_shapes=[tf.TensorShape([2, 1]), tf.TensorShape([None])],
        )


def test_diagonals(rng):
    x = rng.normal(size=rng.integers(1, 5, 3))
    k = np.sort(rng.integers(1 - x.shape[1], x.shape[2], 2)).astype(np.int32)
    inputs = {"input": x, "k": k, "padding_value": np.array(9.0)}
    check("MatrixDiagPartV2", inputs)
    check("MatrixDiagPartV3", inputs, align=str(rng.choice(["LEFT_RIGHT", "RIGHT_LEFT"])))


def test_complex_functions(rng):
    a, b = rng.normal(size=[2, 9]) + 1j * rng.normal(size=[2, 9])
    for name in ("Acos", "Asin", "Atan", "Acosh", "Asinh", "Atanh", "Tan", "Reciprocal"):
        check(name, {"x": a})
    for name in ("SigmoidGrad", "TanhGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad"):
        check(name, {"y": a, "dy": b})
    for name in ("DivNoNan", "MulNoNan", "Xdivy", "Xlogy", "Xlog1py"):
        check(name, {"x": a, "y": b})


def test_integer_gradients(rng):
    gradients, features = rng.integers(-9, 9, [2, 20], np.int32)
    inputs = {"gradients": gradients, "features": features}
    check("ReluGrad", inputs)
    check("Relu6Grad", inputs)
