"""Random streams, audio features and linear algebra against eager TensorFlow's."""

import numpy as np
import pytest
import tensorflow as tf

from tests.modelkit import Interpreter, Model, Refused
from tests.test_signal_ops import noise

FLOATS = ["float16", "bfloat16", "float32", "float64"]
SHAPE = np.array([3, 667], np.int32)
SEEDS = np.array([-5, 2**40], np.int64)
KEYED = {
    "key": np.array([2**63 + 9], np.uint64),
    "counter": np.array([2**64 - 3, 77], np.uint64),
    "alg": np.array(3, np.int32),
}


def ours(op, inputs, types, attrs, runs=1):
    """The outputs of each run. NumPy has no bfloat16, so that comes as float32."""
    model = Model()
    graph = model.main
    sources = [graph.input(x.shape, x.dtype.name) for x in inputs.values()]
    results = [graph.tensor([], dtype) for dtype in types]
    graph.flex(op, sources, results, **attrs)
    for result, dtype in zip(results, types, strict=True):
        graph.builtin("CAST", [result], [graph.output([], dtype.replace("bfloat16", "float32"))])
    with Interpreter(model, threads=2) as interpreter:
        return [[y.copy() for y in interpreter.run(None, [*inputs.values()])] for _ in range(runs)]


def compare(op, inputs, tolerance=0.0, runs=1, implied=None, **attrs):
    """`implied` are the attributes that the types of flexlite's outputs stand for."""
    # A new function has a new kernel, at the start of its stream.
    theirs = tf.function(lambda given: getattr(tf.raw_ops, op)(**given, **attrs, **implied or {}))
    wanted = [tf.nest.flatten(theirs(inputs)) for _ in range(runs)]
    types = [y.dtype.name for y in wanted[0]]
    for got, want in zip(ours(op, inputs, types, attrs, runs), wanted, strict=True):
        for x, y in zip(got, want, strict=True):
            assert x.shape == y.shape
            if tolerance:
                np.testing.assert_allclose(x, y.numpy().astype(x.dtype), tolerance, tolerance)
            else:
                np.testing.assert_array_equal(x, y.numpy().astype(x.dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("stateful", "stateless"),
    [
        ("RandomUniform", "StatelessRandomUniform"),
        ("RandomStandardNormal", "StatelessRandomNormal"),
        ("TruncatedNormal", "StatelessTruncatedNormal"),
    ],
)
def test_float_streams(dtype, stateful, stateless):
    last_place = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-22, "float64": 2**-51}
    options = {"tolerance": last_place[dtype] * ("Normal" in stateful), "implied": {"dtype": dtype}}
    compare(stateful, {"shape": SHAPE}, runs=3, seed=-7 - 2**40, seed2=len(dtype), **options)
    compare(stateless, {"shape": SHAPE, "seed": SEEDS}, **options)
    compare(stateless + "V2", {"shape": SHAPE, **KEYED}, **options)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_integer_streams(dtype):
    bounds = {"minval": np.array(-(2**31), dtype), "maxval": np.array(2**30 + 1, dtype)}
    seeds = SEEDS.astype(dtype)
    compare("RandomUniformInt", {"shape": SHAPE, **bounds}, runs=3, seed=0, seed2=1)
    compare("StatelessRandomUniformInt", {"shape": SHAPE, "seed": seeds, **bounds})
    compare("StatelessRandomUniformFullIntV2", {"shape": SHAPE, **KEYED}, implied={"dtype": dtype})
    compare("StatelessRandomGetKeyCounter", {"seed": seeds})


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_multinomial(dtype):
    logits = noise([4, 5], dtype)
    logits[1], logits[2, 3] = -np.inf, np.inf
    inputs = {"logits": logits, "num_samples": np.array(7, np.int32)}
    compare("Multinomial", inputs, runs=3, seed=11, seed2=12)
    compare("StatelessMultinomial", {**inputs, "seed": SEEDS})


@pytest.mark.parametrize("rate", [7000, 8000, 16000, 44100])
@pytest.mark.parametrize("limits", [(20.0, 4000.0), (0.0, 3500.5), (1234.5, 1300.0)])
@pytest.mark.parametrize(("bins", "bands"), [(2, 13), (33, 80), (513, 23)])
def test_mfcc(rate, limits, bins, bands):
    inputs = {"spectrogram": noise([2, 3, bins]) ** 2, "sample_rate": np.array(rate, np.int32)}
    attrs = dict(zip(["lower_frequency_limit", "upper_frequency_limit"], limits, strict=True))
    compare("Mfcc", inputs, 1e-6, filterbank_channel_count=bands, **attrs)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("full", [False, True])
def test_qr_has_the_same_signs(dtype, full):
    compare("Qr", {"input": noise([2, 6, 4], dtype)}, 1e-12, full_matrices=full)


@pytest.mark.parametrize(
    "op", ["MatrixInverse", "MatrixDeterminant", "LogMatrixDeterminant", "MatrixSquareRoot"]
)
@pytest.mark.parametrize(
    "elements",
    [
        [1, np.nan, 2, 4],
        [np.nan, 1, 2, 4],
        [4, 1, np.nan, 4],
        [np.inf, 1, 2, 4],
        [0, 0, 0, 0],
        [1, 0, 0, 0],
        [-1, 0, 0, 4],
    ],
)
def test_singular_and_infinite_matrices(op, elements):
    inputs = {"input": np.array(elements, np.float32).reshape(2, 2)}
    try:
        compare(op, inputs, 1e-6)
    except tf.errors.InvalidArgumentError:
        with pytest.raises(Refused, match="not invertible"):
            ours(op, inputs, ["float32"], {})
