"""MediaPipe's custom ops, and the TensorFlow op that pools as one of them does."""

import re
import struct

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model

SAME, VALID = 1, 2
IMAGE = np.ones((1, 2, 2, 1), np.float32)


def custom(name, options, *arrays, outputs=1):
    """`options` are the integers of a C struct."""
    model = Model()
    inputs = [model.main.input(x.shape) for x in arrays]
    results = [model.main.output([]) for _ in range(outputs)]
    model.main.custom(name, inputs, results, struct.pack(f"<{len(options)}i", *options))
    with Interpreter(model, threads=3) as interpreter:
        return interpreter.run(None, list(arrays))


def tied_image(channels):
    return np.float32(np.random.default_rng(0).integers(-4, 4, (2, 31, 25, channels)))


def windows(x):
    """Of 3x4 pixels, 2 and 3 apart, over a SAME padding."""
    padded = np.pad(x, [(0, 0), (1, 1), (1, 2), (0, 0)], constant_values=-np.inf)
    views = sliding_window_view(padded, (3, 4), (1, 2))[:, ::2, ::3]
    return views.reshape(*views.shape[:4], 12)


@pytest.mark.parametrize("channels", [1, 19])
def test_indices_count_the_pixels_of_a_window(channels):
    x = tied_image(channels)
    maxima, indices = custom("MaxPoolingWithArgmax2D", [SAME, 3, 2, 4, 3, 1], x, outputs=2)
    np.testing.assert_array_equal(maxima, windows(x).max(-1).clip(0))
    np.testing.assert_array_equal(np.int64(indices), windows(x).argmax(-1))


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("dtype", "index_type"), [("float32", "int64"), ("float16", "int32"), ("int8", "int64")]
)
def test_tensorflow_counts_elements(dtype, index_type, batch):
    x = tied_image(131)
    model = Model()
    outputs = [model.main.output([], dtype), model.main.output([], index_type)]
    model.main.flex(
        "MaxPoolWithArgmax", [model.main.input(x.shape, dtype)], outputs,
        ksize=[1, 3, 4, 1], strides=[1, 2, 3, 1], padding="SAME", include_batch_in_index=batch,
    )  # fmt: skip
    with Interpreter(model, threads=3) as interpreter:
        maxima, indices = interpreter.run(None, [x.astype(dtype)])
    numbers = np.arange(x.size, dtype=float).reshape(x.shape) % (x.size if batch else x[0].size)
    want = np.take_along_axis(windows(numbers), windows(x).argmax(-1, keepdims=True), -1)
    np.testing.assert_array_equal(maxima, windows(x).max(-1))
    np.testing.assert_array_equal(indices, want[..., 0])


def test_unpooling_puts_the_maxima_back():
    x = np.float32(np.random.default_rng(1).permutation(2 * 6 * 12 * 5).reshape(2, 6, 12, 5))
    options = [VALID, 3, 2, 3, 2, 0]
    maxima, indices = custom("MaxPoolingWithArgmax2D", options, x, outputs=2)
    (got,) = custom("MaxUnpooling2D", options, maxima, indices)
    np.testing.assert_array_equal(got, np.where(np.isin(x, maxima), x, 0))


def test_unpooling_drops_what_falls_outside():
    values, indices = np.float32([[1, 2, 3], [0, 1, 1]]).reshape(2, 1, 1, 3, 1)
    (got,) = custom("MaxUnpooling2D", [VALID, 3, 1, 2, 1, 0], values, indices)
    assert got.ravel().tolist() == [0, 0, 0, 2, 0, 0]


@pytest.mark.parametrize(
    ("padding", "size", "stride", "length", "kept"),
    [
        (SAME, 3, 2, 6, slice(0, 12)),
        (SAME, 3, 2, 5, slice(1, 10)),
        (SAME, 4, 2, 6, slice(1, 13)),
        (SAME, 2, 3, 6, slice(0, 17)),
        (VALID, 3, 2, 5, slice(0, 11)),
    ],
)
def test_transposed_convolution_derives_its_shape(padding, size, stride, length, kept):
    rng = np.random.default_rng(2)
    shapes = (2, length, 4, 3), (5, size, 1, 3), 5
    x, weights, bias = (rng.standard_normal(shape, np.float32) for shape in shapes)
    want = np.zeros((2, (length - 1) * stride + size, 4, 5)) + bias
    for tap in range(size):
        want[:, tap::stride][:, :length] += x @ weights[:, tap, 0].T
    (got,) = custom("Convolution2DTransposeBias", [padding, 1, stride], x, weights, bias)
    np.testing.assert_allclose(got, want[:, kept], rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "options", "arrays", "message"),
    [
        ("MaxUnpooling2D", [VALID, 2, 2, 2, 2, 0], [IMAGE, IMAGE * 4], "index 4 is outside"),
        ("MaxUnpooling2D", [VALID, 2, 2, 2, 2, 0], [IMAGE, IMAGE * np.nan], "nan is outside"),
        ("MaxUnpooling2D", [VALID, 2, 2, 2, 2, 0], [IMAGE, IMAGE[:, :1]], "shape of the values"),
        ("MaxUnpooling2D", [VALID, 2, 2], [IMAGE, IMAGE], "options have 12 bytes, but need 24"),
        ("Convolution2DTransposeBias", [SAME, 0, 2], [IMAGE, IMAGE, IMAGE[0, 0, 0]], "stride_w"),
        ("Convolution2DTransposeBias", [7, 2, 2], [IMAGE, IMAGE, IMAGE[0, 0, 0]], "SAME or VALID"),
    ],
)
def test_refusals(name, options, arrays, message):
    with pytest.raises(Refused, match=re.escape(message)):
        custom(name, options, *arrays)
