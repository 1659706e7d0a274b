"""Random convolutions against float64 NumPy, large enough to be cut into blocks and threads."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID


def convolve(x, w, stride, dilation, padding):
    """`w` is OHWI, and its last axis says how many groups there are."""
    reach = [(k - 1) * d + 1 for k, d in zip(w.shape[1:3], dilation, strict=True)]
    if padding == SAME:
        sides = zip(x.shape[1:3], stride, reach, strict=True)
        missing = [max((-(-n // s) - 1) * s + r - n, 0) for n, s, r in sides]
        x = np.pad(x, [(0, 0), *((m // 2, m - m // 2) for m in missing), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (1, 2))
    windows = windows[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    groups = x.shape[3] // w.shape[3]
    windows = windows.reshape(*windows.shape[:3], groups, w.shape[3], *w.shape[1:3])
    y = np.einsum("nyxgihw,gohwi->nyxgo", windows, w.reshape(groups, -1, *w.shape[1:]))
    return y.reshape(*y.shape[:3], -1)


def quantization(scales, zero_point, axis=0):
    scales = np.ravel(scales).tolist()
    return schema.QuantizationParametersT(
        scale=scales, zeroPoint=[zero_point] * len(scales), quantizedDimension=axis
    )


class RandomLayer:
    """Integer values, which every type holds exactly, then PAD, a convolution and RELU."""

    def __init__(self, seed, dtype):
        rng = self.rng = np.random.default_rng(seed)
        self.dtype, self.depthwise = dtype, seed % 2 == 1
        size = rng.choice([1, 3, 3, 5]).repeat(2) if seed % 3 else rng.integers(1, 5, 2)
        self.stride = rng.integers(1, 3).repeat(2) if seed % 5 else rng.integers(1, 4, 2)
        self.dilation = rng.integers(1, 3, 2) if seed % 7 == 0 else np.ones(2, int)
        if seed % 8 == 6:  # Wider than a block.
            self.dilation = rng.choice([3, 12, 300], 2)
        self.padding = rng.choice([SAME, VALID]) if max(self.dilation) < 3 else SAME
        self.pads = [(0, 0), *(rng.integers(0, 3, (2, 2)) * (seed % 4 < 2)), (0, 0)]
        if self.depthwise:
            groups, into, out = rng.integers(1, 41), 1, rng.choice([1, 1, 1, 2])
        else:
            groups, into, out = rng.choice([1, 1, 1, 3]), rng.integers(1, 20), rng.integers(1, 40)
        self.channels = groups * into
        self.w = rng.integers(-100, 101, (groups * out, *size, into))
        self.bias = rng.integers(-999, 1000, len(self.w))
        self.zero = 0 if dtype == "float32" else int(np.iinfo(dtype).min + rng.integers(100, 150))
        self.weight_zero = 120 if dtype == "uint8" else 0
        self.scales = np.float32(rng.uniform(0.5, 2, len(self.w) if dtype == "int8" else 1))
        self.step = 1 if dtype == "float32" else 100 * np.sqrt(self.w[0].size)

    def model(self):
        def encoding(*arguments):
            return {} if self.dtype == "float32" else {"quantization": quantization(*arguments)}

        model = Model()
        graph, dtype = model.main, self.dtype
        x = graph.input([1, 9, 9, self.channels], dtype, **encoding(1, self.zero))
        padded = graph.tensor([], dtype, **encoding(1, self.zero))
        graph.builtin("PAD", [x, graph.constant(np.int32(self.pads))], [padded])
        w = self.w.transpose(3, 1, 2, 0) if self.depthwise else self.w
        w_encoding = encoding(self.scales, self.weight_zero, 3 * self.depthwise)
        w = graph.constant((w + self.weight_zero).astype(dtype), **w_encoding)
        bias = graph.constant(self.bias.astype("float32" if dtype == "float32" else "int32"))
        y, clamped, z = (graph.tensor([], dtype, **encoding(self.step, self.zero)) for _ in "yrz")
        options = schema.DepthwiseConv2DOptionsT() if self.depthwise else schema.Conv2DOptionsT()
        options.padding = self.padding
        options.strideH, options.strideW = self.stride
        options.dilationHFactor, options.dilationWFactor = self.dilation
        op = "DEPTHWISE_CONV_2D" if self.depthwise else "CONV_2D"
        graph.builtin(op, [padded, w, bias], [y], options)
        graph.builtin("RELU", [y], [clamped])
        graph.builtin("SQUEEZE", [clamped], [z], schema.SqueezeOptionsT())
        graph.table.outputs = [z]
        return model

    def image(self, batch, height, width):
        return self.rng.integers(-100, 101, (batch, height, width, self.channels))

    def expected(self, image):
        x = np.pad(np.float64(image), self.pads)
        y = convolve(x, np.float64(self.w), self.stride, self.dilation, self.padding) + self.bias
        if self.dtype == "float32":
            return np.maximum(y, 0).squeeze()
        stored = y * self.scales / self.step + self.zero
        return np.clip(stored, self.zero, np.iinfo(self.dtype).max).squeeze()


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
@pytest.mark.parametrize("seed", range(40))
def test_random_layers_as_they_are_resized(seed, dtype):
    layer = RandomLayer(seed, dtype)
    with Interpreter(layer.model()) as one, Interpreter(layer.model(), threads=3) as three:
        for shape in (1, 9, 9), (3, 21, 30), (1, 10, 530):
            image = layer.image(*shape)
            inputs = [(image + layer.zero).astype(dtype)]
            (got,) = one.run(None, inputs)
            allowed = 0 if dtype == "float32" else 0.501
            if any(step.kernel == "winograd_f32" for step in one.profile(*inputs)):
                allowed = 0.5  # Its transforms round, where a direct sum of integers is exact.
            np.testing.assert_allclose(got, layer.expected(image), rtol=0, atol=allowed)
            np.testing.assert_array_equal(three.run(None, inputs)[0], got)


def layer(op, x, w, bias=None, options=None):
    model = Model()
    graph = model.main
    operands = [graph.input(x.shape, name="x"), graph.constant(w, name="w")]
    operands += [] if bias is None else [graph.constant(bias)]
    graph.builtin(op, operands, [graph.output([])], options)
    return model


def ones(*shape):
    return np.ones(shape, np.float32)


def test_rounding_is_the_same_at_any_thread_count():
    rng = np.random.default_rng(1)
    for rows in 1, 50:
        x, w = (rng.normal(size=(n, 700)).astype(np.float32) for n in (rows, 333))
        results = []
        for threads in 1, 2, 3, 7:
            with Interpreter(layer("FULLY_CONNECTED", x, w), threads) as interpreter:
                results.append(interpreter.run(None, [x])[0].tobytes())
        assert len(set(results)) == 1


def test_a_fused_clamp_keeps_nan():
    x = np.float32([[np.nan], [np.inf], [-np.inf], [2]])
    relu6 = schema.FullyConnectedOptionsT(schema.ActivationFunctionType.RELU6)
    (y,) = run(layer("FULLY_CONNECTED", x, ones(1, 1), options=relu6), x)
    np.testing.assert_array_equal(y.ravel(), [np.nan, 6, 0, 2])


def test_rows_of_no_length_give_the_bias():
    x = ones(2, 0)
    model = Model()
    graph = model.main
    operands = [graph.input([2, 0]), graph.input([3, 0]), graph.constant(np.float32([1, 2, 3]))]
    graph.builtin("FULLY_CONNECTED", operands, [graph.output([])])
    assert run(model, x, ones(3, 0))[0].tolist() == [[1, 2, 3]] * 2


STRIDE_ONE = schema.Conv2DOptionsT(VALID, 1, 1)


@pytest.mark.parametrize(
    ("op", "x", "w", "bias", "options", "message"),
    [
        ("CONV_2D", ones(1, 4, 4, 3), ones(8, 3, 3, 2), None, STRIDE_ONE,
         "node 0 (CONV_2D): the input has 3 channels, but the filter takes 2; "
         "inputs: 'x' float32[1,4,4,3], 'w' float32[8,3,3,2]"),
        ("CONV_2D", ones(4, 4, 3), ones(8, 3, 3, 3), None, STRIDE_ONE,
         "input `input` has rank 3, but needs rank 4"),
        ("CONV_2D", ones(1, 4, 4, 3), ones(8, 3, 3, 3), ones(7), STRIDE_ONE,
         "the bias has 7 elements for 8 output channels"),
        ("CONV_2D", ones(1, 1, 9, 3), ones(8, 5, 5, 3), None, STRIDE_ONE,
         "a window of 5 does not fit in an input of 1"),
        ("CONV_2D", ones(1, 4, 4, 3), ones(8, 3, 3, 3), None, schema.Conv2DOptionsT(),
         "stride 0 and dilation 1 must be positive"),
        ("DEPTHWISE_CONV_2D", ones(1, 4, 4, 3), ones(1, 3, 3, 4), None,
         schema.DepthwiseConv2DOptionsT(VALID, 1, 1),
         "the filter's 4 channels are no multiple of the input's 3"),
        ("FULLY_CONNECTED", ones(2, 5), ones(3, 4), None, None,
         "does not divide into rows of the filter's length 4"),
        ("FULLY_CONNECTED", ones(2, 4), np.ones((3, 4), np.int8), None, None,
         "filter 'w' needs one scale, or one for each output channel"),
    ],
)  # fmt: skip
def test_refusals(op, x, w, bias, options, message):
    with pytest.raises(Refused, match=re.escape(message)):
        run(layer(op, x, w, bias, options), x)


def test_a_wide_dilation_needs_no_more_memory():
    x = ones(1, 8, 8, 1)
    options = schema.Conv2DOptionsT(SAME, 1, 1, dilationWFactor=40000, dilationHFactor=40000)
    with Interpreter(layer("CONV_2D", x, ones(1, 3, 3, 1), options=options)) as interpreter:
        np.testing.assert_array_equal(interpreter.run(None, [x])[0], x)
        assert interpreter.memory_use().peak_bytes < 1 << 20
