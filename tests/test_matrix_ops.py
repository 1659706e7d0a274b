"""Transposed and 3-D convolutions and products of matrices, against float64 NumPy."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run
from tests.test_conv_ops import SAME, VALID, ones, quantization
from tests.test_math_ops import compute


def taps(large, size, stride, dilation, padding):
    """The spatial shape that windows over `large` give, and each tap's pairs of places."""
    small, axes = [], []
    for n, k, s, d in zip(large, size, stride, dilation, strict=True):
        reach = (k - 1) * d + 1
        small.append(-(-(n if padding == SAME else n - reach + 1) // s))
        before = max((small[-1] - 1) * s + reach - n, 0) // 2 if padding == SAME else 0
        places = [np.arange(small[-1]) * s + t * d - before for t in range(k)]
        axes.append([(np.flatnonzero((p >= 0) & (p < n)), p[(p >= 0) & (p < n)]) for p in places])
    pairs = {}
    for tap in np.ndindex(*size):
        sides = zip(*(axis[t] for axis, t in zip(axes, tap, strict=True)), strict=True)
        pairs[tap] = [(slice(None), *np.ix_(*side)) for side in sides]
    return small, pairs


def encoded(dtype, scale, zero_point):
    return {} if dtype == "float32" else {"quantization": quantization(scale, zero_point)}


def results(model, *inputs):
    with Interpreter(model) as one, Interpreter(model, threads=3) as three:
        (got,) = one.run(None, list(inputs))
        np.testing.assert_array_equal(three.run(None, list(inputs))[0], got)
    return got


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8", "int16"])
@pytest.mark.parametrize("seed", range(16))
def test_transposed_convolutions_as_they_are_resized(seed, dtype):
    rng = np.random.default_rng(seed)
    size, stride, padding = rng.integers(1, 6, 2), rng.integers(1, 5, 2), [SAME, VALID][seed % 2]
    into, out = rng.integers(1, 40, 2)
    if seed >= 10:  # Adjacent outputs with as many taps, which share the columns of a product.
        size, stride = np.transpose(rng.permutation([(2, 2), (4, 2), (3, 4), (6, 3), (2, 5)])[:2])
        size[1], out = (1, 1) if seed == 15 else (size[1], out)
    w, bias = rng.integers(-99, 100, (out, *size, into)), rng.integers(-999, 1000, out)
    zero, weight_zero = {"int8": (-9, 0), "uint8": (130, 120)}.get(dtype, (0, 0))
    step = 1 if dtype == "float32" else 4096
    stored = (w + weight_zero).astype("int8" if dtype == "int16" else dtype)
    model = Model()
    graph = model.main
    operands = [
        graph.input([4], "int32"),
        graph.constant(stored, **encoded(dtype, 1, weight_zero)),
        graph.input([1, 1, 1, into], dtype, **encoded(dtype, 1, zero)),
        graph.constant(bias.astype("float32" if dtype == "float32" else "int32")),
    ]
    output = graph.output([], dtype, **encoded(dtype, step, zero))
    options = schema.TransposeConvOptionsT(padding, strideH=stride[0], strideW=stride[1])
    graph.builtin("TRANSPOSE_CONV", operands, [output], options)
    with Interpreter(model, threads=1 + seed % 3) as interpreter:
        for shape in (1, 6, size[1], out), (3, 22, 31, out), (1, 7, 300, out):
            small, pairs = taps(shape[1:3], size, stride, (1, 1), padding)
            x = rng.integers(-99, 100, (shape[0], *small, into))
            want = np.zeros(shape) + bias
            for tap, (source, target) in pairs.items():
                want[target] += x[source] @ w[:, tap[0], tap[1]].T
            (got,) = interpreter.run(None, [np.int32(shape), (x + zero).astype(dtype)])
            np.testing.assert_allclose(got, want / step + zero, rtol=0, atol=0.501)


@pytest.mark.parametrize("op", ["CONV_3D", "CONV_3D_TRANSPOSE"])
@pytest.mark.parametrize("seed", range(16))
def test_volumes(seed, op):
    rng = np.random.default_rng(seed)
    size, stride, dilation = rng.integers(1, [[4], [5], [5]], (3, 3))
    padding, (wide, narrow) = [SAME, VALID][seed % 2], rng.integers(1, 20, 2)
    large = rng.integers(9 if padding == VALID else 1, 14, 3)
    small, pairs = taps(large, size, stride, dilation, padding)
    w = np.float32(rng.integers(-9, 10, (*size, wide, narrow)))
    shapes = [(2, *large, wide), (2, *small, narrow)][:: 1 if op == "CONV_3D" else -1]
    x, want = np.float32(rng.integers(-9, 10, shapes[0])), np.zeros(shapes[1])
    for tap, (in_small, in_large) in pairs.items():
        if op == "CONV_3D":
            want[in_small] += x[in_large] @ w[tap]
        else:
            want[in_large] += x[in_small] @ w[tap].T
    model = Model()
    graph = model.main
    operands = [graph.input(x.shape), graph.constant(w)]
    if op == "CONV_3D_TRANSPOSE":
        operands = [graph.constant(np.int32(want.shape)), *reversed(operands)]
    options = schema.Conv3DOptionsT(padding)
    options.strideD, options.strideH, options.strideW = stride
    options.dilationDFactor, options.dilationHFactor, options.dilationWFactor = dilation
    graph.builtin(op, operands, [graph.output([])], options)
    np.testing.assert_array_equal(results(model, x), want)


@pytest.mark.parametrize(
    "types",
    ["float32 float32 float32", "int8 int8 int8", "int8 int8 int32", "int16 int8 int16",
     "int16 int16 int16"],
)  # fmt: skip
@pytest.mark.parametrize("seed", range(8))
def test_products_of_stacks(seed, types):
    rng = np.random.default_rng(seed)
    left, right, result = types.split()
    adj_x, adj_y, is_constant = (bool(seed & bit) for bit in (1, 2, 4))
    rows, depth, columns = rng.integers(1, 130), rng.integers(1, 40), rng.integers(1, 50)
    x = rng.integers(-99, 100, (2, 1, rows, depth))
    y = rng.integers(-99, 100, (3, depth, columns) if seed % 3 else (depth, columns))
    zero = 7 if left == "int8" else 0
    step = 1 if result in ("float32", "int32") else 2048
    stored = [
        np.ascontiguousarray(m.swapaxes(-1, -2) if adjoint else m, dtype) + zero
        for m, adjoint, dtype in ((x, adj_x, left), (y, adj_y, right))
    ]
    model = Model()
    graph = model.main
    operands = [graph.input(stored[0].shape, left, **encoded(left, 1, zero))]
    if is_constant:
        operands.append(graph.constant(stored.pop(), **encoded(right, 1, zero)))
    else:
        operands.append(graph.input(stored[1].shape, right, **encoded(right, 1, zero)))
    output = graph.output([], result, **encoded(result, step, 0))
    graph.builtin("BATCH_MATMUL", operands, [output], schema.BatchMatMulOptionsT(adj_x, adj_y))
    np.testing.assert_allclose(results(model, *stored), x @ y / step, rtol=0, atol=0.501)


@pytest.mark.parametrize("adj_y", [False, True])
@pytest.mark.parametrize(("rows", "is_thin"), [(1, True), (8, True), (10, False)])
def test_few_rows_read_a_varying_matrix_in_place(rows, is_thin, adj_y):
    rng = np.random.default_rng(rows)
    x, y = (np.float32(rng.integers(-9, 9, shape)) for shape in ((2, 3, rows, 70), (3, 70, 75)))
    stored = np.ascontiguousarray(y.swapaxes(1, 2)) if adj_y else y
    model = Model()
    graph = model.main
    operands = [graph.input(x.shape), graph.input(stored.shape)]
    graph.builtin(
        "BATCH_MATMUL", operands, [graph.output([])], schema.BatchMatMulOptionsT(0, adj_y)
    )
    with Interpreter(model, threads=2) as interpreter:
        np.testing.assert_array_equal(interpreter.run(None, [x, stored])[0], x @ y)
        assert (interpreter.profile(x, stored)[0].kernel == "gemm_thin") == is_thin


def test_weights_with_a_scale_for_each_column():
    rng = np.random.default_rng(0)
    x = np.float32(rng.integers(-127, 128, (2, 3, 5)))
    x[..., 0] = 127  # So that quantising a row loses nothing.
    y, scales = np.int8(rng.integers(-99, 100, (2, 5, 4))), [0.5, 1, 2, 4]
    model = Model()
    graph = model.main
    operands = [graph.input(x.shape), graph.constant(y, quantization=quantization(scales, 0, 2))]
    graph.builtin("BATCH_MATMUL", operands, [graph.output([])], schema.BatchMatMulOptionsT())
    np.testing.assert_array_equal(run(model, x)[0], x @ y * scales)


@pytest.mark.parametrize("adj_x", [False, True])
def test_products_of_no_depth_are_zero(adj_x):
    x, options = ones(2, 0, 3) if adj_x else ones(2, 3, 0), schema.BatchMatMulOptionsT(adj_x)
    product = compute("BATCH_MATMUL", x, ones(2, 0, 4), options=options)
    np.testing.assert_array_equal(product, np.zeros((2, 3, 4)))


def test_scaled_products_of_no_depth_are_zero():
    model, scale = Model(), encoded("int16", 0.5, 0)
    g = model.main
    shapes = (2, 3, 0), (2, 0, 4)
    inputs = [g.input(shape, "int16", **scale) for shape in shapes]
    output = g.output([], "int16", **scale)
    g.builtin("BATCH_MATMUL", inputs, [output], schema.BatchMatMulOptionsT())
    (product,) = run(model, *(np.zeros(shape, np.int16) for shape in shapes))
    np.testing.assert_array_equal(product, np.zeros((2, 3, 4)))


DOUBLING = schema.TransposeConvOptionsT(SAME, 2, 2)


@pytest.mark.parametrize(
    ("op", "arrays", "options", "message"),
    [
        ("TRANSPOSE_CONV", [np.int32([1, 9, 8, 5]), ones(5, 3, 3, 2), ones(1, 4, 4, 2)], DOUBLING,
         "the output shape [1,9,8,5] needs an input of [1,5,4,2]"),
        ("TRANSPOSE_CONV", [np.int32([1, 8, 8]), ones(5, 3, 3, 2), ones(1, 4, 4, 2)], DOUBLING,
         "the output shape [1,8,8] must have rank 4 and 5 channels"),
        ("CONV_3D", [ones(1, 2, 2, 2, 3), ones(1, 1, 1, 2, 4)], schema.Conv3DOptionsT(),
         "the input has 3 channels, but the filter takes 2"),
        ("BATCH_MATMUL", [ones(2, 3), ones(4, 5)], None,
         "rows of length 3 cannot meet columns of length 4"),
        ("BATCH_MATMUL", [ones(2, 3), np.ones((3, 5), np.int16)], None,
         "no kernel makes int16 from inputs of these types"),
    ],
)  # fmt: skip
def test_refusals(op, arrays, options, message):
    with pytest.raises(Refused, match=re.escape(message)):
        compute(op, *arrays, options=options)
