"""The element-wise ops, where the recorded cases do not reach: limits, errors and long tensors."""

import ml_dtypes
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter as LiteRT
from ai_edge_litert.interpreter import OpResolverType

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]


def scaled(scale, zero_point=0, axis=0):
    scales = np.atleast_1d(scale).tolist()
    zero_points = np.broadcast_to(zero_point, len(scales)).tolist()
    return schema.QuantizationParametersT(
        scale=scales, zeroPoint=zero_points, quantizedDimension=axis
    )


def one_op(op, *arrays, to=None, scales=None, options=None, **attrs):
    """A builtin op if `op` is in capitals. `scales` are those of the inputs and the output."""
    model = Model()
    *input_scales, output_scale = scales or [None] * (len(arrays) + 1)
    inputs = [
        model.main.input(array.shape, array.dtype.name, quantization=quantization)
        for array, quantization in zip(arrays, input_scales, strict=True)
    ]
    output = model.main.output([], to or arrays[-1].dtype.name, quantization=output_scale)
    if op.isupper():
        model.main.builtin(op, inputs, [output], options)
    else:
        model.main.flex(op, inputs, [output], **attrs)
    return model


def compute(op, *arrays, threads=1, **settings):
    with Interpreter(one_op(op, *arrays, **settings), threads) as interpreter:
        return interpreter.run(None, list(arrays))[0]


def extremes(dtype):
    limits = np.iinfo(dtype)
    small = [1, 2, 7, -1, -2, -7] if limits.min else [1, 2, 7]
    return np.array([limits.min, limits.min + 1, limits.max, limits.max - 1, 0, *small], dtype)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize(
    ("op", "oracle"),
    [
        ("AddV2", np.add),
        ("Sub", np.subtract),
        ("Mul", np.multiply),
        ("FloorDiv", np.floor_divide),
        ("FloorMod", np.mod),
        ("Maximum", np.maximum),
        ("Less", np.less),
    ],
)
def test_extreme_integers_wrap_as_in_numpy(op, oracle, dtype):
    x = extremes(dtype)[:, None]
    y = x[x != 0]
    with np.errstate(over="ignore"):
        want = oracle(x, y)
    np.testing.assert_array_equal(compute(op, x, y, to=want.dtype.name), want)


def test_an_activation_clamps_the_wrapped_sum():
    options = schema.AddOptionsT(fusedActivationFunction=schema.ActivationFunctionType.RELU)
    x = np.array([2**31 - 1, 5, -5], np.int32)
    assert compute("ADD", x, np.array(1, np.int32), options=options).tolist() == [0, 6, 0]


def test_only_tensorflow_rounds_a_quotient_before_its_floor():
    one, tenth = np.ones(1, np.float32), np.full(1, 0.1, np.float32)
    assert compute("FLOOR_DIV", one, tenth) == 9
    assert compute("FloorDiv", one, tenth) == 10


@pytest.mark.parametrize("op", ["DIV", "FLOOR_DIV", "FLOOR_MOD"])
def test_division_by_zero_is_an_error_that_passes(op):
    x, zero = np.full(300, 6, np.int32), np.arange(299, -1, -1, dtype=np.int32)
    with Interpreter(one_op(op, x, zero)) as interpreter:
        with pytest.raises(Refused, match="integer division by zero: 't1' holds a 0"):
            interpreter.run(None, [x, zero])
        assert (interpreter.run(None, [x, x])[0] == (op != "FLOOR_MOD")).all()


# Short rows that are joined, with some left over; columns; and tiles that threads cut anywhere.
LONG_SHAPES = [
    ([211, 101, 3], [3]),
    ([24], [2, 1003, 24]),
    ([3, 901, 16], [3, 1, 16]),
    ([997, 1], [997, 45]),
    ([7, 1, 53, 1], [11, 1, 19]),
    ([70001], []),
]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "uint8"])
@pytest.mark.parametrize("shapes", LONG_SHAPES, ids=str)
def test_long_broadcasts(shapes, dtype, threads):
    rng = np.random.default_rng(0)
    x, y = (np.asarray(rng.integers(0, 100, shape), dtype) for shape in shapes)
    if dtype.startswith("float"):
        np.testing.assert_array_equal(compute("SUB", x, y, threads=threads), x - y)
        return
    scales = [scaled(0.5, 3), scaled(0.25, 90), scaled(1, 40)]
    want = np.rint((x - 3.0) * 0.5 - (y - 90.0) * 0.25) + 40
    np.testing.assert_array_equal(compute("SUB", x, y, scales=scales, threads=threads), want)


def test_a_chain_that_reuses_its_memory():
    model = Model()
    graph, shape = model.main, [301, 67, 3]
    x, row = graph.input(shape), graph.input([3])
    negated, product, total = (graph.tensor(shape) for _ in range(3))
    graph.builtin("NEG", [x], [negated])
    graph.builtin("MUL", [row, negated], [product])
    graph.builtin("ADD", [product, product], [total])
    graph.builtin("CAST", [total], [graph.output(shape, "int32")])
    values = np.random.default_rng(0).integers(-99, 99, shape).astype(np.float32)
    factors = np.array([1, 2, 3], np.float32)
    np.testing.assert_array_equal(run(model, values, factors)[0], -2 * values * factors)


@pytest.mark.parametrize("output_scale", [1e-30, 1e-4, 1e30])
@pytest.mark.parametrize(("op", "oracle"), [("ADD", np.add), ("MUL", np.multiply)])
def test_extreme_scales_saturate(op, oracle, output_scale):
    x = np.arange(-128, 128).astype(np.int8)
    got = compute(op, x, x, scales=[scaled(1), scaled(1), scaled(output_scale)])
    want = np.clip(np.rint(oracle(x, x, dtype=float) / output_scale), -128, 127)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("input_scale", [2**-12, 7e-5, 1e-3])
@pytest.mark.parametrize(
    ("op", "output_scale"),
    [("TANH", 2**-15), ("LOGISTIC", 2**-15), ("EXP", 3e-4), ("LOG", 4e-4), ("RSQRT", 1e-3)],
)
def test_int16_curves_are_within_a_step_of_the_reference_kernels(op, output_scale, input_scale):
    x = np.arange(128 if op in ("LOG", "RSQRT") else -32768, 32768).astype(np.int16)
    model = one_op(op, x, scales=[scaled(input_scale), scaled(output_scale)])
    peer = LiteRT(
        model_content=bytes(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    peer.allocate_tensors()
    peer.set_tensor(0, x)
    peer.invoke()
    np.testing.assert_allclose(run(model, x)[0], peer.get_tensor(1), atol=1, rtol=0)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_a_float_saturates_when_cast_to_an_integer(dtype):
    x = np.array([np.nan, np.inf, 1e30, -np.inf, -1e30, 2.9, -0.9], np.float32)
    limits = np.iinfo(dtype)
    want = [0, limits.max, limits.max, limits.min, limits.min, 2, 0]
    assert compute("CAST", x, to=dtype).tolist() == want


def test_every_float16_converts_both_ways():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    floats = halves.astype(np.float32)
    np.testing.assert_array_equal(compute("DEQUANTIZE", halves, to="float32"), floats)
    ordered = np.sort(floats[np.isfinite(floats)])
    ties = (ordered[1:] + ordered[:-1]) / 2
    x = np.concatenate([floats, ties, np.nextafter(ties, np.float32(0)), np.float32([65520, 1e9])])
    with np.errstate(over="ignore", invalid="ignore"):
        np.testing.assert_array_equal(compute("CAST", x, to="float16"), x.astype(np.float16))


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_every_8_bit_float_is_read(dtype):
    model, stored = Model(), bytes(range(256))
    constant = model.main.tensor([256], dtype.__name__, buffer=model.buffer(stored))
    for op in ("CAST", "DEQUANTIZE"):
        model.main.builtin(op, [constant], [model.main.output([256])])
    np.testing.assert_array_equal(run(model), [np.frombuffer(stored, dtype).astype(np.float32)] * 2)


@pytest.mark.parametrize(("dtype", "low", "high"), [("int4", -8, 7), ("int8", -128, 127)])
def test_channels_keep_their_scales_across_blocks(dtype, low, high):
    shape, steps, zeros = [31, 3, 7], np.array([0.5, 1, 2]), np.array([-1, 0, 2])
    model = Model()
    stored = model.main.tensor(shape, dtype, quantization=scaled(steps, zeros, axis=1))
    model.main.builtin("QUANTIZE", [model.main.input(shape)], [stored])
    model.main.builtin("DEQUANTIZE", [stored], [model.main.output(shape)])
    x = np.random.default_rng(0).uniform(-9, 9, shape).astype(np.float32)
    steps, zeros = steps[:, None], zeros[:, None]
    want = (np.clip(np.rint(x / steps) + zeros, low, high) - zeros) * steps
    np.testing.assert_array_equal(run(model, x)[0], want)


def test_any_byte_but_zero_is_true():
    x = np.array([2, 255, 0, 4], np.uint8).view(bool)
    y = np.array([1, 128, 8, 0], np.uint8).view(bool)
    assert compute("LOGICAL_AND", x, y).view(np.uint8).tolist() == [1, 1, 0, 0]
    assert compute("EQUAL", x, y).view(np.uint8).tolist() == [1, 1, 0, 0]
    assert compute("LOGICAL_NOT", x).view(np.uint8).tolist() == [0, 0, 1, 0]


FLOATS = np.ones((2, 3), np.float32)
BYTES = np.full((2, 3), -1, np.int8)
FLAGS = np.ones(3, bool)


@pytest.mark.parametrize(
    ("op", "arrays", "settings", "message"),
    [
        ("ADD", [FLOATS, FLOATS.T], {}, r"shapes \[2,3\] and \[3,2\] do not broadcast"),
        ("LESS", [FLOATS, FLOATS.T], {"to": "bool"}, "do not broadcast"),
        ("EQUAL", [FLOATS, FLOATS.T], {"to": "bool"}, "do not broadcast"),
        ("ADD", [FLOATS, BYTES], {}, "'t1' has type int8, but must be float32"),
        ("MUL", [FLOATS, FLOATS], {"to": "int8"}, "'t2' has type int8, but must be float32"),
        ("Maximum", [FLOATS.astype(np.complex64)] * 2, {}, "not defined for complex64"),
        ("TANH", [BYTES], {}, "not defined for int8 without a scale"),
        ("ADD", [BYTES, BYTES], {"scales": [scaled(1), None, scaled(1)]}, "'t1' needs one"),
        ("RSQRT", [BYTES], {"scales": [scaled(1), scaled(1)]}, "'t0' holds a negative value"),
        ("DIV", [BYTES, BYTES], {"scales": [scaled(1, -1)] * 3}, "division by zero"),
        ("QUANTIZE", [FLOATS], {"to": "int8", "scales": [None, None]}, "needs one scale"),
        ("DEQUANTIZE", [BYTES], {"to": "float32"}, "'t0' needs one scale"),
        ("SELECT", [FLAGS, FLOATS, FLOATS], {}, r"neither \[2,3\] nor its first axis"),
        ("SELECT", [FLAGS, FLOATS.T, FLOATS], {}, "the values must have one shape"),
        ("Complex", [FLOATS, FLOATS], {"to": "complex128"}, "whose parts are not float32"),
        ("REAL", [FLOATS.astype(np.complex64)], {"to": "float64"}, "whose parts are not float64"),
        ("Cast", [FLOATS], {"to": "float16"}, "attribute `SrcT`: the NodeDef lacks it"),
        ("ReluGrad", [FLOATS, FLOATS[0]], {}, "the gradient and the values differ in shape"),
        ("ClipByValue", [FLOATS, FLOATS[0], FLOATS], {}, r"must be a scalar or have shape \[2,3\]"),
        ("Erf", [BYTES], {}, "it is not defined for int8"),
    ],
)
def test_refusals_name_their_cause(op, arrays, settings, message):
    with pytest.raises(Refused, match=message):
        compute(op, *arrays, **settings)


def test_scales_must_fit_a_resized_axis():
    model = one_op("DEQUANTIZE", BYTES, to="float32", scales=[scaled([1, 2]), None])
    with pytest.raises(Refused, match="has 2 scales, which do not fit its axis 0"):
        run(model, np.ones((5, 3), np.int8))


@pytest.mark.parametrize(
    ("op", "to"),
    [(op, "int32") for op in ("ADD", "SUB", "MUL", "DIV", "FLOOR_DIV", "FLOOR_MOD", "MAXIMUM")]
    + [(op, "bool") for op in ("LESS", "GREATER_EQUAL", "NOT_EQUAL")],
)
def test_int32_scalars_compute_as_vectors_do(op, to):
    values = extremes("int32")
    x, y = (grid.ravel() for grid in np.meshgrid(values, values[values != 0]))
    with Interpreter(one_op(op, x[:1], y[:1], to=to)) as interpreter:
        got = [interpreter.run(None, [a, b])[0].item() for a, b in np.stack([x, y], 1)[..., None]]
    assert got == compute(op, x, y, to=to).tolist()


def test_an_int32_scalar_keeps_its_activation():
    options = schema.AddOptionsT(schema.ActivationFunctionType.RELU6)
    assert compute("ADD", np.int32([5]), np.int32([4]), options=options).tolist() == [6]


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers_are_made_and_taken_apart(dtype):
    real = np.linspace(-3, 3, 700, dtype=np.finfo(dtype).dtype)[:, None]
    imaginary = real[::100, 0].copy()
    z = compute("Complex", real, imaginary, to=dtype, threads=2)
    np.testing.assert_array_equal(z, real + 1j * imaginary, strict=True)
    for op, reference in [
        ("REAL", np.real),
        ("IMAG", np.imag),
        ("COMPLEX_ABS", np.abs),
        ("Sin", np.sin),
        ("Cos", np.cos),
    ]:
        want = reference(z)
        np.testing.assert_allclose(compute(op, z, to=want.dtype.name, threads=2), want, rtol=1e-6)


@pytest.mark.parametrize(
    ("op", "oracle"), [("FLOOR", np.floor), ("CEIL", np.ceil), ("ROUND", np.rint)]
)
def test_rounding_is_exact_to_the_sign_of_zero(op, oracle):
    x = np.float32([0, 0.3, 0.5, 0.7, 1.5, 2.5, 2**23 - 0.5, 2**23 + 1, 1e30, np.inf])
    x = np.concatenate([x, -x])
    assert compute(op, x).tobytes() == oracle(x).tobytes()


@pytest.mark.parametrize("dtype", INTEGERS)
def test_shifts_are_clamped_and_powers_wrap(dtype):
    x, bits = extremes(dtype)[:, None], 8 * np.dtype(dtype).itemsize
    y = extremes(dtype)
    np.testing.assert_array_equal(compute("RIGHT_SHIFT", x, y), x >> np.clip(y, 0, bits - 1))
    np.testing.assert_array_equal(compute("POW", x, y[y >= 0]), x ** y[y >= 0])


@pytest.mark.parametrize("approximate", [False, True])
def test_int16_gelu_follows_litert(approximate):
    x = np.arange(-32768, 32768, 7).astype(np.int16)
    scales, options = [scaled(2**-12), scaled(2**-12)], schema.GeluOptionsT(approximate)
    model = one_op("GELU", x, scales=scales, options=options)
    litert = LiteRT(
        model_content=bytes(model),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    litert.allocate_tensors()
    litert.set_tensor(0, x)
    litert.invoke()
    np.testing.assert_allclose(run(model, x)[0], litert.get_tensor(1), rtol=0, atol=1)


@pytest.mark.parametrize(
    ("op", "arrays", "options", "message"),
    [
        ("POW", [np.int32([2]), np.int32([-1])], None, "an integer has no negative power"),
        ("ADD_N", [np.int32([2]), np.int32([1, 2])], None, "differ in shape"),
        ("FAKE_QUANT", [np.float32([1])], schema.FakeQuantOptionsT(-1, 1, 40), "to 40 bits"),
        ("FAKE_QUANT", [np.float32([1])], schema.FakeQuantOptionsT(1, 1, 8), "from 1 to 1 must"),
    ],
)
def test_operands_and_options_without_a_result(op, arrays, options, message):
    with pytest.raises(Refused, match=message):
        compute(op, *arrays, options=options)
