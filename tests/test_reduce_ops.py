"""Reductions, pooling and softmax, on what the recorded cases are too small or too tame for."""

import itertools

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter, Model, Refused, run


def quantized(scale, zero_point=0):
    return {"quantization": schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])}


def unary(op, x, options=None, *constants, source=None, result=None, dtype=None):
    model = Model()
    inputs = [model.main.input(x.shape, x.dtype.name, **(source or {}))]
    inputs += [model.main.constant(value) for value in constants]
    output = model.main.output([], dtype or x.dtype.name, **(result or source or {}))
    model.main.builtin(op, inputs, [output], options)
    return model


def reduction(op, x, axes, **fields):
    return unary(op, x, schema.ReducerOptionsT(), np.array(axes, np.int32), **fields)


def reduce(op, x, axes, **fields):
    return run(reduction(op, x, axes, **fields), x)[0]


def pooling(op, x, window, stride=(1, 1), padding=schema.Padding.SAME):
    options = schema.Pool2DOptionsT(padding=padding)
    options.filterHeight, options.filterWidth = window
    options.strideH, options.strideW = stride
    return unary(op, x, options)


def softmax(x, beta=1.0, **fields):
    return unary("SOFTMAX", x, schema.SoftmaxOptionsT(beta=beta), **fields)


def run_litert(model, x):
    interpreter = litert.Interpreter(
        model_content=bytes(model), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def subsets(rank):
    return [axes for n in range(rank + 1) for axes in itertools.combinations(range(rank), n)]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize("shape", [(2, 3, 1, 5, 4), (130, 2, 131), (3, 2, 2051)])
def test_every_set_of_axes(shape, dtype):
    x = np.random.default_rng(1).integers(-99, 99, shape).astype(dtype)
    for axes in subsets(x.ndim):
        for op, oracle in [("SUM", np.sum), ("REDUCE_MAX", np.max), ("REDUCE_MIN", np.min)]:
            np.testing.assert_array_equal(reduce(op, x, axes), oracle(x, axes), f"{op} {axes}")


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
@pytest.mark.parametrize(
    ("op", "oracle"), [("MEAN", np.mean), ("SUM", np.sum), ("REDUCE_MAX", np.max)]
)
def test_quantised_results_round_and_saturate(op, oracle, dtype):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(2).integers(limits.min, limits.max + 1, (131, 3, 37)).astype(dtype)
    for axes in subsets(x.ndim):
        got = reduce(op, x, axes, source=quantized(0.5, 7), result=quantized(0.75, 3))
        exact = np.clip(oracle((x - 7.0) * 0.5, axes) / 0.75 + 3, limits.min, limits.max)
        assert np.abs(got - exact).max() <= 0.501, axes


@pytest.mark.parametrize(("shape", "axis"), [((1 << 22,), 0), ((1 << 20, 3), 0)])
def test_long_sums_are_accurate_and_the_same_on_any_threads(shape, axis):
    x = np.random.default_rng(3).uniform(0.1, 0.11, shape).astype(np.float32)
    alone = reduce("SUM", x, [axis])
    np.testing.assert_allclose(alone, x.sum(axis, np.float64), rtol=5e-7)
    with Interpreter(reduction("SUM", x, [axis]), threads=3) as interpreter:
        assert interpreter.run(None, [x])[0].tobytes() == alone.tobytes()


@pytest.mark.parametrize("op", ["REDUCE_MAX", "REDUCE_MIN"])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_extremes_keep_nan_wherever_it_is(op, dtype):
    x = np.where(np.eye(45, 46), np.nan, 1).astype(dtype)
    assert np.isnan(reduce(op, x, [1])).all()
    assert np.isnan(reduce(op, x, [0])).tolist() == [True] * 45 + [False]


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint32", "uint64"])
def test_integers_at_their_limits(dtype):
    limits = np.iinfo(dtype)
    x = np.array([limits.max, limits.min, limits.max, 3], dtype)
    assert reduce("REDUCE_MAX", x, [0]) == limits.max
    assert reduce("REDUCE_MIN", x, [0]) == limits.min
    assert reduce("SUM", x, [0]) == x.sum(dtype=dtype)
    assert reduce("REDUCE_PROD", x[[0, 3]], [0]) == x[[0, 3]].prod(dtype=dtype)
    nothing = np.zeros((0, 2), dtype)
    assert reduce("REDUCE_MAX", nothing, [0]).tolist() == [limits.min] * 2
    assert reduce("REDUCE_MIN", nothing, [0]).tolist() == [limits.max] * 2
    assert reduce("MEAN", nothing, [0]).tolist() == [0, 0]


def test_any_byte_but_zero_is_true():
    x = np.array([[2, 4], [0, 128]], np.uint8).view(bool)
    assert reduce("REDUCE_ALL", x, [1]).view(np.uint8).tolist() == [1, 0]
    assert reduce("REDUCE_ANY", x, [1]).view(np.uint8).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("op", "dtype", "axes", "fields", "message"),
    [
        ("SUM", "float32", [2], {}, "axis 2 is out of range for rank 2"),
        ("REDUCE_ANY", "float32", [0], {}, "not defined for float32"),
        ("REDUCE_MAX", "complex64", [0], {}, "not defined for complex64"),
        ("MEAN", "int8", [0], {"result": quantized(0.5)}, "'t0' needs one scale"),
    ],
)
def test_bad_reductions(op, dtype, axes, fields, message):
    with pytest.raises(Refused, match=f"{op}.*{message}"):
        reduce(op, np.ones((2, 3), dtype), axes, **fields)


@pytest.mark.parametrize("op", ["AVERAGE_POOL_2D", "MAX_POOL_2D"])
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_integer_pooling_equals_litert(op, dtype):
    random, limits = np.random.default_rng(4), np.iinfo(dtype)
    for channels in (3, 9, 20, 40):
        x = random.integers(limits.min, limits.max + 1, (2, 9, 8, channels)).astype(dtype)
        window, stride = random.integers(1, 5, (2, 2)).tolist()
        model = pooling(op, x, window, stride, padding=channels % 2)
        np.testing.assert_array_equal(run(model, x)[0], run_litert(model, x))


@pytest.mark.parametrize("op", ["AVERAGE_POOL_2D", "MAX_POOL_2D"])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("shape", [(2, 13, 11, 20), (2, 41, 1, 20), (2, 41, 2, 20)])
def test_pooling_by_large_windows_and_down_a_column(op, dtype, shape):
    x = np.random.default_rng(5).integers(-128, 128, shape).astype(dtype)
    for window, stride in ((5, 5), (1, 1)), ((9, 4), (2, 1)), ((4, 9), (1, 2)):
        model = pooling(op, x, window, stride, padding=schema.Padding.SAME)
        np.testing.assert_allclose(run(model, x)[0], run_litert(model, x), rtol=1e-6)


def test_a_huge_window_visits_only_the_input():
    x = np.arange(24, dtype=np.float32).reshape(1, 4, 3, 2)
    for op, want in [("AVERAGE_POOL_2D", [11, 12]), ("MAX_POOL_2D", [22, 23])]:
        got = run(pooling(op, x, (2_000_000_000, 2_000_000_000)), x)[0]
        np.testing.assert_array_equal(got, np.broadcast_to(want, x.shape))


@pytest.mark.parametrize(
    ("shape", "axes", "message"), [([2, 3], [0, -2], "axis 0 is named twice"), ([], [0], "axis 0")]
)
def test_only_tflite_forgives_needless_axes(shape, axes, message):
    x, model = np.ones(shape, np.float32), Model()
    np.testing.assert_array_equal(reduce("SUM", x, axes), x.sum(0))
    inputs = [model.main.input(shape), model.main.constant(np.int32(axes))]
    model.main.flex("Sum", inputs, [model.main.output([])])
    with pytest.raises(Refused, match=message):
        run(model, x)


def flex_pool(op, x, **attrs):
    model = Model()
    inputs = [model.main.input(x.shape, x.dtype.name)]
    if op == "MaxPoolV2":
        inputs += [model.main.constant(np.int32(attrs.pop(name))) for name in ("ksize", "strides")]
    model.main.flex(op, inputs, [model.main.output([], x.dtype.name)], **attrs)
    return run(model, x)[0]


def images(dtype, channels=6):
    values = np.random.default_rng(6).integers(-99, 100, (2, 7, 5, channels))
    return values.astype(dtype)


def explicit(*paddings):
    return {"padding": "EXPLICIT", "explicit_paddings": list(paddings)}


SPATIAL = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
ACROSS_CHANNELS = {"ksize": [1, 1, 1, 3], "strides": [1, 1, 1, 3], "padding": "VALID"}
PADDED = {**SPATIAL, **explicit(0, 0, 2, 1, 0, 1, 0, 0)}


@pytest.mark.parametrize(
    "dtype", ["float16", "float32", "float64", "int8", "int32", "int64", "uint16", "uint64"]
)
def test_maxima_of_every_type(dtype):
    x = images(dtype, channels=135)
    padded = np.pad(x, [(0, 0), (2, 1), (0, 1), (0, 0)], constant_values=x.min())
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2), (1, 2))[:, ::2]
    np.testing.assert_array_equal(flex_pool("MaxPool", x, **PADDED), windows.max((4, 5)))
    want = x.reshape(2, 7, 5, -1, 3).max(4)
    np.testing.assert_array_equal(flex_pool("MaxPool", x, **ACROSS_CHANNELS), want)


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_wide_averages_leave_out_the_padding(dtype):
    x = images(dtype, channels=135)
    padded = np.pad(x.astype(np.float64), [(0, 0), (1, 1), (0, 1), (0, 0)], constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2), (1, 2))[:, ::2]
    want = np.nanmean(windows, (4, 5)).astype(dtype)
    np.testing.assert_array_equal(flex_pool("AvgPool", x, **SPATIAL), want)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("op", "attrs"),
    [
        ("AvgPool", SPATIAL),
        ("MaxPoolV2", SPATIAL),
        ("MaxPool", PADDED),
        ("MaxPool", ACROSS_CHANNELS),
    ],
)
def test_nchw_pooling_equals_nhwc(op, attrs, dtype):
    x, order = images(dtype), [0, 3, 1, 2]
    moved = {
        name: np.reshape(value, (4, -1))[order].ravel().tolist() if name != "padding" else value
        for name, value in attrs.items()
    }
    got = flex_pool(op, x.transpose(order).copy(), data_format="NCHW", **moved)
    np.testing.assert_array_equal(got, flex_pool(op, x, **attrs).transpose(order))


@pytest.mark.parametrize(
    ("op", "attrs", "message"),
    [
        ("MaxPool", {"data_format": "NCHW_VECT_C"}, "data_format.*NCHW_VECT_C"),
        ("MaxPool", {"padding": "EXPLICIT"}, "needs 8 explicit_paddings"),
        ("MaxPool", explicit(0, 0, 3, 0, 0, 0, 0, 0), "axis 1 is 3, but must be from 0 to 2"),
        ("MaxPool", explicit(0, 0, 0, 0, 0, -1, 0, 0), "axis 2 is -1"),
        ("MaxPool", explicit(0, 0, 0, 0, 0, 0, 1, 0), "axis 3 is 1"),
        ("AvgPool", PADDED, "must be SAME or VALID"),
        ("AvgPool", ACROSS_CHANNELS, "spans channels"),
        ("MaxPool", {"ksize": [1, 2, 1, 2]}, r"ksize \[1,2,1,2\] spans channels"),
        ("MaxPool", {"ksize": [1, 1, 1, 2]}, "a stride of 1 do not divide 6 channels evenly"),
        ("MaxPool", {"strides": [1, 0, 1, 1]}, r"strides \[1,0,1,1\] must be four positive"),
        ("MaxPoolV2", {"ksize": [1, 2]}, r"ksize \[1,2\] must be four positive"),
        ("MaxPool", {"ksize": [1, 12, 1, 1], "padding": "VALID"}, "does not fit in an input of 7"),
    ],
)
def test_bad_pooling(op, attrs, message):
    with pytest.raises(Refused, match=f"Flex{op}.*{message}"):
        flex_pool(op, images("float32"), **{**SPATIAL, **attrs})


def test_no_window_lies_wholly_in_the_padding():
    with pytest.raises(Refused, match="axis 1 is 2, but must be from 0 to 0"):
        flex_pool("MaxPool", np.zeros((1, 0, 5, 1), np.float32), **PADDED)


def test_wide_integers_have_no_average():
    with pytest.raises(Refused, match="not defined for int32"):
        flex_pool("AvgPool", images("int32"), **SPATIAL)


@pytest.mark.parametrize("beta", [-2.0, 0.0, 0.5])
def test_softmax_takes_any_beta(beta):
    x = np.random.default_rng(5).uniform(-60, 60, (3, 301)).astype(np.float32)
    terms = np.exp(x.astype(np.float64) * beta)
    want = terms / terms.sum(1, keepdims=True)
    np.testing.assert_allclose(run(softmax(x, beta), x)[0], want, rtol=1e-5, atol=1e-30)


@pytest.mark.parametrize("scale", [1e-5, 2e-4, 3e-3])
@pytest.mark.parametrize("length", [1, 7, 1000])
def test_int16_softmax_is_within_a_step_of_litert(scale, length):
    x = np.random.default_rng(6).integers(-32768, 32768, (20, length)).astype(np.int16)
    model = softmax(x, source=quantized(scale), result=quantized(2**-15))
    assert np.abs(run(model, x)[0].astype(int) - run_litert(model, x)).max() <= 1


@pytest.mark.parametrize(
    ("x", "dtype", "message"),
    [
        (np.ones(3, np.float32), "int8", "float32 logits cannot give a result of type int8"),
        (np.ones(3, np.int8), "int8", "needs one scale"),
        (np.ones((), np.float32), "float32", "needs rank 1 or more"),
    ],
)
def test_bad_softmax(x, dtype, message):
    with pytest.raises(Refused, match=f"SOFTMAX.*{message}"):
        run(softmax(x, dtype=dtype), x)
