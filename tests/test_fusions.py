"""Norms, attention and formulas become one step in each spelling, and near misses keep theirs."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter
from tests.test_rewrites import RELU, Sketch

KEEP = schema.ReducerOptionsT(True)


@pytest.fixture
def kernels(monkeypatch):
    """Holds a sketch to the reference on each input, and names the steps of the last run."""

    def check(sketch, results, *inputs):
        model = bytes(sketch.finish(*results))
        monkeypatch.setenv("FLEXLITE_REFERENCE", "1")
        with Interpreter(model) as reference:
            monkeypatch.delenv("FLEXLITE_REFERENCE")
            with Interpreter(model) as one, Interpreter(model, 2) as two:
                for x in map(np.float32, inputs):
                    runs = (side.run(None, [x]) for side in (reference, one, two))
                    for expected, got, threaded in zip(*runs, strict=True):
                        np.testing.assert_allclose(got, expected, 5e-5, 5e-5, strict=True)
                        np.testing.assert_array_equal(threaded, got)
                ending = "REVERSE_V2", "RESHAPE"
                return [step.kernel or step.op for step in one.profile(x) if step.op not in ending]

    return check


def moments(s, x, axes):
    mean = s("MEAN", x, axes, options=KEEP)
    variance = s("MEAN", s("SQUARED_DIFFERENCE", x, mean), axes, options=KEEP)
    return mean, s("ADD", variance, 1e-3)


def keras_2_norm(s, x, axes, gain, bias):
    mean, padded = moments(s, x, axes)
    factor = s("MUL", s("RSQRT", padded), gain)
    shift = s("SUB", bias, s("MUL", mean, factor))
    return s("ADD", s("MUL", x, factor), shift, options=schema.AddOptionsT(RELU))


def keras_3_norm(s, x, axes, gain, bias):
    mean, padded = moments(s, x, axes)
    factor = s("MUL", s("RSQRT", padded), gain)
    return s("ADD", s("MUL", x, factor), s("ADD", s("MUL", s("NEG", mean), factor), bias))


def onnx_norm(s, x, axes, gain, bias):
    centred = s("SUB", x, s("MEAN", x, axes, options=KEEP))
    variance = s("MEAN", s("POW", centred, 2.0), axes, options=KEEP)
    return s("ADD", bias, s("MUL", s("DIV", centred, s("SQRT", s("ADD", 1e-5, variance))), gain))


def rms_norm(s, x, axes, gain, _):
    squares = s("MEAN", s("MUL", x, x), axes, options=KEEP)
    return s("MUL", gain, s("MUL", x, s("RSQRT", s("ADD", squares, 1e-5))))


NORMS = [keras_2_norm, keras_3_norm, onnx_norm, rms_norm]


@pytest.mark.parametrize("spelling", NORMS)
@pytest.mark.parametrize(("axes", "kernel"), [([-1], "norm_rows"), ([1, 2], "norm_columns")])
@pytest.mark.parametrize("channels", [3, 70])
def test_a_norm_is_one_step_for_any_shape(kernels, spelling, axes, kernel, channels):
    s = Sketch(shape=[1, 2, 2, channels])
    result = spelling(s, s.x, axes, s.numbers(channels), s.numbers(channels))
    inputs = (s.numbers(*shape, channels) + 2 for shape in ([1, 2, 2], [0, 2, 2], [2, 31, 24]))
    assert kernels(s, [result], *inputs) == [kernel]


@pytest.mark.parametrize(("axes", "kernel"), [([-1], "norm_rows"), ([1, 2], "norm_columns")])
def test_an_infinity_in_an_rms_norm_makes_zeros_of_the_other_elements(kernels, axes, kernel):
    s = Sketch(shape=[1, 20, 15, 5])
    x = s.numbers(1, 20, 15, 5)
    x[0, 0, 0, :4] = np.inf, -np.inf, np.inf, np.nan
    x[0, 0, 8, 2] = -np.inf
    assert kernels(s, [rms_norm(s, s.x, axes, s.numbers(5), None)], x) == [kernel]


def test_a_norm_of_pytorch_has_reshapes_in_its_midst(kernels):
    s = Sketch(shape=[6, 5, 40])
    x, column = s("RESHAPE", s.x, [1, 30, 40]), [1, 30, 1]
    mean = s("MEAN", x, [0, 2])
    variance = s("MEAN", s("SQUARED_DIFFERENCE", x, s("RESHAPE", mean, column)), [0, 2])
    factor = s("RSQRT", s("ADD", variance, 1e-5))
    shift = s("RESHAPE", s("SUB", 0.0, s("MUL", factor, mean)), column)
    result = s("ADD", s("MUL", x, s("RESHAPE", factor, column)), shift)
    assert kernels(s, [result], s.numbers(6, 5, 40)) == ["norm_rows"]


def test_statistics_that_others_read_are_still_computed(kernels):
    s = Sketch(shape=[7, 9])
    mean, padded = moments(s, s.x, [1])
    result = s("MUL", s("SUB", s.x, mean), s("RSQRT", padded))
    assert kernels(s, [result, mean], s.numbers(7, 9)) == ["MEAN", "norm_rows"]


def normalised(s, x, mean, padded):
    return s("MUL", s("SUB", x, mean), s("RSQRT", padded))


NO_NORMS = {
    "another tensor": lambda s: normalised(s, s("TANH", s.x), *moments(s, s.x, [1])),
    "two axes": lambda s: normalised(s, s.x, moments(s, s.x, [0])[0], moments(s, s.x, [1])[1]),
    "along the other axis": lambda s: normalised(
        s, s.x, *(s("RESHAPE", part, [1, 8]) for part in moments(s, s.x, [1]))
    ),
    "mean less x": lambda s: s(
        "MUL", s("SUB", moments(s, s.x, [1])[0], s.x), s("RSQRT", moments(s, s.x, [1])[1])
    ),
}


@pytest.mark.parametrize("case", NO_NORMS)
def test_what_only_resembles_a_norm_stays(kernels, case):
    s = Sketch(shape=[8, 8])
    assert "SQUARED_DIFFERENCE" in kernels(s, [NO_NORMS[case](s)], s.numbers(8, 8))


def multiply(s, x, y, transposes_y=False):
    return s("BATCH_MATMUL", x, y, options=schema.BatchMatMulOptionsT(False, transposes_y))


def softmax(s, x, beta=1):
    return s("SOFTMAX", x, options=schema.SoftmaxOptionsT(beta))


def packed_attention(s, x, positions, heads, depth, mask=None):
    """Queries, keys and values are thirds of the last axis of [batch, position, width]."""
    width = heads * depth
    thirds = (s("SLICE", x, [0, 0, i * width], [-1, -1, width]) for i in range(3))
    q, k, v = (s("RESHAPE", part, [-1, positions, heads, depth]) for part in thirds)
    q = s("TRANSPOSE", s("MUL", q, 0.7), [0, 2, 1, 3])
    scores = s("DIV", multiply(s, q, s("TRANSPOSE", k, [0, 2, 3, 1])), 3.0)
    weights = softmax(s, scores if mask is None else s("ADD", mask, scores))
    result = multiply(s, weights, s("TRANSPOSE", v, [0, 2, 1, 3]))
    return s("RESHAPE", s("TRANSPOSE", result, [0, 2, 1, 3]), [-1, positions, width])


MASKS = {
    "none": lambda s, n: None,
    "padding": lambda s, n: np.where(np.arange(n) < n * 2 // 3, 0, -np.inf),
    "causal": lambda s, n: np.where(np.tri(n), 0, -3e38),
    "a hidden row": lambda s, n: np.where(np.tri(n, k=-1), 0, -3e38),
    "for each head": lambda s, n: s.numbers(3, n, n),
    "for each query": lambda s, n: s.numbers(n, 1),
}


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize(("positions", "depth"), [(2, 2), (5, 20), (17, 64), (75, 7)])
def test_attention_is_one_step_for_any_batch(kernels, mask, positions, depth):
    s = Sketch(shape=[1, positions, 9 * depth])
    result = packed_attention(s, s.x, positions, 3, depth, MASKS[mask](s, positions))
    inputs = (s.numbers(batch, positions, 9 * depth) for batch in (1, 0, 2))
    assert kernels(s, [result], *inputs) == ["attention" if positions > 6 else "attention_thin"]


@pytest.mark.parametrize(("queries", "kernel"), [(1, "attention_thin"), (4, "attention")])
def test_heads_that_share_keys_are_computed_together(kernels, queries, kernel):
    s = Sketch(shape=[2, 1, 30, 8])
    shared = s("RESHAPE", s("BROADCAST_TO", s.x, [2, 3, 30, 8]), [6, 30, 8])
    weights = softmax(s, multiply(s, s.numbers(6, queries, 8), shared, True))
    assert kernels(s, [multiply(s, weights, shared)], s.numbers(2, 1, 30, 8)) == [kernel]


@pytest.mark.parametrize("shown", [(0, 900), (0, 3), (0, 600), (300, 513), (0, 0)])
@pytest.mark.parametrize("hiding", [-np.inf, -3e38])
def test_few_queries_take_a_long_cache_in_spans(kernels, shown, hiding):
    s = Sketch(shape=[2, 900, 8])
    mask = np.full((3, 900), hiding)
    mask[:, slice(*shown)] = s.numbers(3, shown[1] - shown[0])
    weights = softmax(s, s("ADD", multiply(s, s.numbers(2, 3, 8), s.x, True), mask))
    assert kernels(s, [multiply(s, weights, s.x)], s.numbers(2, 900, 8)) == ["attention_thin"]


def test_attention_reads_through_any_rearrangement_or_leaves_it(kernels):
    shapes = [[6, 12, 8], [4, 9, 16], [2, 3, 12, 8], [12, 6, 2, 4], [3, 16, 12], [24, 24]]
    for seed in range(40):
        rng = np.random.default_rng(seed)
        s = Sketch(shape=[7, 13, 8])

        def shuffle(x, s=s, rng=rng):
            for _ in range(rng.integers(3)):
                shape = shapes[rng.integers(len(shapes))]
                x = s("TRANSPOSE", s("RESHAPE", x, shape), rng.permutation(len(shape)))
            return s("RESHAPE", x, shapes[0])

        q, k, v = (shuffle(s("SLICE", s.x, [*rng.integers(0, 2, 2), 0], shapes[0])) for _ in "qkv")
        result = shuffle(multiply(s, softmax(s, multiply(s, q, k, True)), v))
        assert "attention" in kernels(s, [result], s.numbers(7, 13, 8)), seed


@pytest.mark.parametrize("obstacle", ["beta", "a reader", "a clamp"])
def test_what_only_resembles_attention_stays(kernels, obstacle):
    s = Sketch(shape=[2, 9, 4])
    clamp = schema.MulOptionsT(RELU if obstacle == "a clamp" else 0)
    scores = s("MUL", multiply(s, s.x, s.x, True), 0.5, options=clamp)
    weights = softmax(s, scores, 2 if obstacle == "beta" else 1)
    results = [multiply(s, weights, s.x), *([weights] if obstacle == "a reader" else [])]
    assert "SOFTMAX" in kernels(s, results, s.numbers(2, 9, 4))


def gated_unit(s, x):
    """The end of a GRU, which reads one gate twice."""
    update = s("LOGISTIC", s("ADD", x, 0.5))
    candidate = s("TANH", s("MUL", x, s.numbers(32)))
    return s("ADD", s("MUL", update, x), s("MUL", s("SUB", 1.0, update), candidate))


def decay(s, x):
    rate = s("BROADCAST_TO", s("REDUCE_MAX", x, [0, 1]), s("SHAPE", x, dtype="int32"))
    clamped = s("MUL", rate, s("MUL", x, 2.0), options=schema.MulOptionsT(RELU))
    return s("ADD_N", clamped, x, s("RESHAPE", s("SQUARE", s("RESHAPE", x, [-1])), [-1, 32]))


def long_sum(s, x):
    for i in range(30):
        x = s("ADD", x, i / 8) if i % 2 else s("SIN", x)
    return x


def two_spread_scalars(s, x):
    most = s("BROADCAST_TO", s("REDUCE_MAX", x, [0, 1]), s("SHAPE", x, dtype="int32"))
    return s("NEG", s("MUL", most, most))


FORMULAS = {
    gated_unit: ["formula"],
    decay: ["REDUCE_MAX", "formula"],
    long_sum: ["formula"] * 3,
    two_spread_scalars: ["REDUCE_MAX", "BROADCAST_TO", "formula"],
}


@pytest.mark.parametrize("spelling", FORMULAS)
def test_element_wise_steps_become_a_formula(kernels, spelling):
    s = Sketch(shape=[1, 32])
    inputs = (s.numbers(rows, 32) for rows in (1, 17, 1001))
    assert kernels(s, [spelling(s, s.x)], *inputs) == FORMULAS[spelling]


@pytest.mark.parametrize("columns", [1, 5, 16, 1040])
def test_a_formula_repeats_rows_but_not_columns(kernels, columns):
    s = Sketch(shape=[16, columns])
    scaled = s("TANH", s("MUL", s("ABS", s.x), s.numbers(columns)))
    steps = kernels(s, [s("SUB", scaled, s.numbers(16, 1))], s.numbers(16, columns))
    expected = {1: ["formula"], 5: ["ABS", "MUL", "TANH", "SUB"]}
    assert steps == expected.get(columns, ["formula", "SUB"])


def test_a_result_that_others_read_ends_a_formula(kernels):
    s = Sketch(shape=[3, 7])
    shared = s("TANH", s("NEG", s.x))
    assert kernels(s, [s("ABS", s("COS", shared)), shared], s.numbers(3, 7)) == ["formula"] * 2
