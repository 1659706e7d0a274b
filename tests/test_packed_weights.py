"""What layers share once their weights are packed, and what is given back."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter, Model, run

RANDOM = np.random.default_rng(1)
FILTER = RANDOM.integers(-127, 128, (16, 3, 3, 16), np.int8)
IMAGE = RANDOM.integers(-128, 128, (1, 6, 6, 16), np.int8)

VARIANTS = [
    {},
    {"scales": [0.002]},
    {"scales": np.linspace(0.001, 0.002, 16)},
    {"scales": np.linspace(0.001, 0.003, 16)},
    {"bias": 3000},
    {"input_scale": 0.7},
    {"output_scale": 0.7},
    {"zero_point": 9},
    {"shape": (16, 1, 9, 16)},
    {"dilation": 2},
    {"op": "DEPTHWISE_CONV_2D", "shape": (1, 3, 3, 16)},
    {"op": "DEPTHWISE_CONV_2D", "shape": (1, 3, 3, 16), "zero_point": 9},
]


def scaled(scales, zero_point=0):
    points = [zero_point] * len(scales)
    return {"quantization": schema.QuantizationParametersT(scale=list(scales), zeroPoint=points)}


def add_layer(
    graph,
    buffer,
    op="CONV_2D",
    shape=FILTER.shape,
    scales=(0.001,),
    bias=0,
    input_scale=1,
    output_scale=1,
    zero_point=0,
    dilation=1,
):
    x = graph.input(IMAGE.shape, "int8", **scaled([input_scale], zero_point))
    y = graph.output(IMAGE.shape, "int8", **scaled([output_scale]))
    weights = graph.tensor(shape, "int8", buffer=buffer, **scaled(scales))
    kind = schema.Conv2DOptionsT if op == "CONV_2D" else schema.DepthwiseConv2DOptionsT
    options = kind(strideW=1, strideH=1, dilationWFactor=dilation)
    graph.builtin(op, [x, weights, graph.constant(np.full(16, bias, np.int32))], [y], options)


def layers_on_one_buffer(variants):
    model = Model()
    buffer = model.buffer(FILTER.tobytes())
    for variant in variants:
        add_layer(model.main, buffer, **variant)
    return run(model, *[IMAGE] * len(variants))


def test_layers_that_share_only_a_buffer_keep_their_own_results():
    together = layers_on_one_buffer(VARIANTS)
    assert len({result.tobytes() for result in together}) == len(VARIANTS)
    for variant, result in zip(VARIANTS, together, strict=True):
        np.testing.assert_array_equal(result, layers_on_one_buffer([variant])[0], str(variant))


WIDTH = 512
WEIGHTS = RANDOM.integers(-8, 8, (WIDTH, 1, 1, WIDTH)).astype(np.float32)
PIXEL = RANDOM.integers(-8, 8, (1, 1, 1, WIDTH)).astype(np.float32)
PRODUCT = PIXEL @ WEIGHTS[:, 0, 0].T


def signatures(count, dtype="float32"):
    model = Model()
    buffer = model.buffer(WEIGHTS.astype(dtype).tobytes())
    for number in range(count):
        graph = model.graph("other") if number else model.main
        x, y = graph.input(PIXEL.shape), graph.output(PIXEL.shape)
        weights = graph.tensor(WEIGHTS.shape, dtype, buffer=buffer)
        if dtype == "float16":
            halves, weights = weights, graph.tensor(WEIGHTS.shape)
            graph.builtin("DEQUANTIZE", [halves], [weights])
        graph.builtin("CONV_2D", [x, weights, -1], [y], schema.Conv2DOptionsT(strideW=1, strideH=1))
        graph.signature(str(number), {"x": x}, {"y": y})
    return model


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_signatures_hold_one_copy_of_the_weights(dtype):
    with Interpreter(signatures(3, dtype)) as interpreter:
        for key in "012":
            np.testing.assert_array_equal(interpreter.run(key, {"x": PIXEL})["y"], PRODUCT)
        assert 0.5 < interpreter.memory_use().bytes / WEIGHTS.nbytes < 1.5


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_packed_file_leaves_resident_memory_and_stays_readable(tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(bytes(signatures(1)))
    with Interpreter(path) as interpreter:
        interpreter.feed([PIXEL])
        mapping = Path("/proc/self/smaps").read_text().partition(str(path))[2]
        assert 1024 * int(re.search(r"Rss: *(\d+)", mapping)[1]) < WEIGHTS.nbytes / 2
        weights = interpreter.call("InterpreterGetTensor", interpreter.interpreter, 2)
        np.testing.assert_array_equal(interpreter.read(weights), WEIGHTS)


def test_transposed_layers_that_are_padded_along_different_axes_pack_apart():
    weights = RANDOM.integers(-8, 8, (2, 2, 3, 5)).astype(np.float32)
    dy = RANDOM.integers(-8, 8, (1, 3, 3, 5)).astype(np.float32)
    whole = np.einsum("yxio,nhwo->nhywxi", weights, dy).reshape(1, 6, 6, 3)
    model = Model()
    graph = model.main
    operands = [graph.constant(weights), graph.input(dy.shape)]
    for y, x in (2, 0), (0, 2):
        graph.flex(
            "Conv2DBackpropInput",
            [graph.constant(np.int32([1, 6 - y, 6 - x, 3])), *operands],
            [graph.output([])],
            strides=[1, 2, 2, 1],
            padding="EXPLICIT",
            explicit_paddings=[0, 0, y, 0, x, 0, 0, 0],
        )
    lower, narrower = run(model, dy)
    np.testing.assert_array_equal(lower, whole[:, 2:])
    np.testing.assert_array_equal(narrower, whole[:, :, 2:])


def test_a_resize_that_changes_the_driver_leaves_nothing_of_the_last_one():
    """The scales lie along the columns of a matrix, but along the depth of a stack."""
    weights = RANDOM.integers(-8, 8, (4, 4), np.int8)
    x = np.float32([[127, -3, 50, 9], [-127, 20, 1, 0]])
    scales = np.float32([1, 2, 4, 8])
    model = Model()
    graph = model.main
    fields = scaled(scales)
    fields["quantization"].quantizedDimension = 1
    inputs = [graph.input(x.shape), graph.input(weights.shape, "int8", **fields)]
    graph.builtin("BATCH_MATMUL", inputs, [graph.output([])], schema.BatchMatMulOptionsT())
    with Interpreter(model) as interpreter:
        (product,) = interpreter.run(None, [x, weights])
        np.testing.assert_array_equal(product, x @ (weights * scales))
        (product,) = interpreter.run(None, [x, weights[None]])
        np.testing.assert_array_equal(product[0], x @ (weights * scales[:, None]))


def test_recurrent_layers_hold_one_copy_of_the_weights():
    model = Model()
    graph = model.main
    weights = graph.constant(WEIGHTS[:, 0, 0])
    x, options = graph.input([1, WIDTH]), schema.RNNOptionsT()
    zeros, ones = (graph.constant(np.full(WIDTH, bias, np.float32)) for bias in (0, 1))
    for biases in zeros, zeros, zeros, ones:
        state = graph.tensor([1, WIDTH], isVariable=True)
        graph.builtin("RNN", [x, weights, weights, biases, state], [graph.output([])], options)
    with Interpreter(model) as interpreter:
        outputs = interpreter.run(None, [PIXEL[0, 0]])
        np.testing.assert_array_equal(outputs, [PRODUCT[0, 0] + bias for bias in (0, 0, 0, 1)])
        # With each of the two biases, and without one.
        assert 2.5 < interpreter.memory_use().bytes / WEIGHTS.nbytes < 3.5
