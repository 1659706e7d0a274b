"""The deadline stops an op midway. Left alone, each of these would take minutes or years."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import flexlite
from tests.modelkit import Function, Model, run
from tests.test_flex_plugin import flex

LONG = 1 << 21


def pooling(op, window, length):
    def build(graph):
        options = schema.Pool2DOptionsT(0, 1, 1, window, 1)
        graph.builtin(op, [graph.input([1, 1, length, 1])], [graph.output([])], options)

    return build


def argmax_pooling(window, length):
    def build(graph):
        graph.flex(
            "MaxPoolWithArgmax",
            [graph.input([1, 1, length, 1])],
            [graph.output([]), graph.output([], "int64")],
            ksize=[1, 1, window, 1],
            strides=[1, 1, 1, 1],
            padding="SAME",
        )

    return build


def pooling_gradient(graph):
    x = graph.input([1, 1, LONG, 1])
    window = {"ksize": [1, 1, LONG, 1], "strides": [1, 1, 1, 1], "padding": "SAME"}
    graph.flex("MaxPoolGrad", [x, x, x], [graph.output([])], **window)


def depthwise(window, length):
    def build(graph):
        options = schema.DepthwiseConv2DOptionsT(0, 1, 1, 1)
        inputs = [graph.input([1, 2, length, 1]), graph.input([1, 1, window, 1])]
        graph.builtin("DEPTHWISE_CONV_2D", inputs, [graph.output([])], options)

    return build


def depthwise_gradient(graph):
    shape = [1, 1, LONG, 1]
    inputs = [graph.constant(np.int32(shape)), graph.input([1, LONG, 1, 1]), graph.input(shape)]
    window = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    graph.flex("DepthwiseConv2dNativeBackpropInput", inputs, [graph.output([])], **window)


def convolution(graph):
    inputs = [graph.input([1, 2048, 2048, 1]), graph.input([1, 256, 256, 1])]
    graph.builtin("CONV_2D", inputs, [graph.output([])], schema.Conv2DOptionsT(0, 1, 1))


def response_norm(radius, length):
    def build(graph):
        options = schema.LocalResponseNormalizationOptionsT(radius, 1, 0.5, 0.75)
        x = graph.input([1, 1, 1, length])
        graph.builtin("LOCAL_RESPONSE_NORMALIZATION", [x], [graph.output([])], options)

    return build


def embedding_bag(graph):
    ids, points = graph.input([LONG], "int32"), graph.input([LONG, 1], "int32")
    inputs = [ids, points, graph.constant(np.int32([1])), graph.input([LONG])]
    options = schema.EmbeddingLookupSparseOptionsT()
    graph.builtin(
        "EMBEDDING_LOOKUP_SPARSE", [*inputs, graph.input([1, LONG])], [graph.output([])], options
    )


def matrix_root(graph):
    graph.flex("MatrixSquareRoot", [graph.input([1500, 1500])], [graph.output([])])


def scattered_scalar(graph):
    handle = graph.tensor([], "resource")
    graph.builtin("VAR_HANDLE", [], [handle], schema.VarHandleOptionsT("", "row"))
    graph.builtin("ASSIGN_VARIABLE", [handle, graph.input([1, LONG])], [])
    graph.flex("ResourceScatterAdd", [handle, graph.input([LONG], "int32"), graph.input([])], [])


def empty_datasets(graph):
    dataset = flex(graph, "TensorSliceDataset", [graph.input([0])], "variant")
    for _ in range(60):
        dataset = flex(graph, "ConcatenateDataset", [dataset, dataset], "variant")
    keep = graph.model.graph("keep")
    keep.table.outputs = [keep.input([])]
    keep.input([])
    graph.flex("ReduceDataset", [dataset, graph.input([])], [graph.output([])], f=Function("keep"))


def projection_of_nothing(graph):
    inputs = [graph.input([1, 32]), graph.input([(1 << 31) - 1, 0], "int32")]
    options = schema.LSHProjectionOptionsT(schema.LSHProjectionType.SPARSE)
    graph.builtin("LSH_PROJECTION", inputs, [graph.output([], "int32")], options)


def empty_rewrite(graph):
    text, output = graph.constant("a" * (1 << 18)), graph.output([], "string")
    graph.flex("StaticRegexReplace", [text], [output], pattern="a()", rewrite="\\1" * (1 << 18))


def narrow_crop(graph):
    boxes, index = graph.constant(np.float32([[0, 0, 0, 1]])), graph.constant(np.int32([0]))
    image = graph.input([1, 1, 4 * LONG, 1], "int16")
    inputs = [image, boxes, index, graph.constant(np.int32([1 << 17, 2]))]
    graph.flex("CropAndResize", inputs, [graph.output([])])


def noisy_png(graph):
    noise = graph.constant(np.random.default_rng(3).integers(0, 2, [256, 1024, 1], np.uint8))
    image = flex(graph, "Tile", [noise, graph.constant(np.int32([128, 1, 1]))], "uint8")
    graph.flex("EncodePng", [image], [graph.output([], "string")], compression=9)


def long_report(graph):
    inputs = [graph.constant(np.False_), *[graph.input([LONG])] * 64]
    graph.flex("Assert", inputs, [], summarize=-1)


def repeated_stitch(graph):
    inputs = [graph.input([LONG], "int32")] * 20000 + [graph.input([LONG])] * 20000
    graph.flex("DynamicStitch", inputs, [graph.output([])])


def model_of(build):
    model = Model()
    build(model.main)
    return model


@pytest.mark.parametrize(
    "build",
    [
        pooling("MAX_POOL_2D", LONG, LONG),
        pooling("AVERAGE_POOL_2D", LONG, LONG),
        argmax_pooling(LONG, LONG),
        pooling_gradient,
        depthwise(LONG // 4, LONG),
        depthwise_gradient,
        convolution,
        response_norm(LONG, LONG),
        embedding_bag,
        matrix_root,
        projection_of_nothing,
        empty_rewrite,
        scattered_scalar,
        empty_datasets,
        narrow_crop,
        noisy_png,
        long_report,
        repeated_stitch,
    ],
)
def test_the_deadline_stops_a_long_op(build):
    interpreter = flexlite.Interpreter(
        model_content=bytes(model_of(build)), limits={"milliseconds": 200}
    )
    random = np.random.default_rng(1)
    with pytest.raises(RuntimeError, match="the call passes the limit of 200 ms"):
        interpreter.allocate_tensors()
        for port in interpreter.get_input_details():
            interpreter.set_tensor(
                port["index"], random.random(port["shape"], np.float32).astype(port["dtype"])
            )
        interpreter.invoke()


# Wide windows take other paths, so that they can be stopped.

WINDOW, LENGTH = 1101, 1300
X = np.random.default_rng(2).standard_normal(LENGTH).astype(np.float32)


def windows_of(x, padding):
    padded = np.pad(x.astype(np.float64), WINDOW // 2, constant_values=padding)
    return np.lib.stride_tricks.sliding_window_view(padded, WINDOW)


def test_wide_pooling():
    x = X.reshape(1, 1, -1, 1)
    (means,) = run(model_of(pooling("AVERAGE_POOL_2D", WINDOW, LENGTH)), x)
    np.testing.assert_allclose(means.ravel(), np.nanmean(windows_of(X, np.nan), 1), atol=1e-6)
    maxima, places = run(model_of(argmax_pooling(WINDOW, LENGTH)), x)
    expected = windows_of(X, -np.inf).argmax(1) + np.arange(LENGTH) - WINDOW // 2
    np.testing.assert_array_equal(places.ravel(), expected)
    np.testing.assert_array_equal(maxima.ravel(), X[expected])


def test_wide_depthwise():
    image, weights = np.stack([X, -X]).reshape(1, 2, -1, 1), X[:WINDOW]
    (sums,) = run(model_of(depthwise(WINDOW, LENGTH)), image, weights.reshape(1, 1, -1, 1))
    expected = windows_of(X, 0) @ weights
    np.testing.assert_allclose(sums.reshape(2, -1), [expected, -expected], atol=2e-3)


def test_wide_response_norm():
    (y,) = run(model_of(response_norm(WINDOW // 2, LENGTH)), X.reshape(1, 1, 1, -1))
    expected = X * (1 + 0.5 * windows_of(X * X, 0).sum(1)) ** -0.75
    np.testing.assert_allclose(y.ravel(), expected, rtol=1e-5)
