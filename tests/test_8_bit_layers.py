"""Each kernel for bytes gives exact sums, and float inputs are rounded over the right ranges."""

import numpy as np
import pytest

from tests.modelkit import Interpreter, run
from tests.test_conv_ops import VALID
from tests.test_winograd import X86, Layer, has_integer_kernels


@pytest.fixture(autouse=True, params=["avx2", "avxvnni", "avx512vnni"] if X86 else [None])
def instruction_set(request, monkeypatch):
    if request.param:
        monkeypatch.setenv("FLEXLITE_ISA", request.param)


def bell_shaped(layer, *shape):
    """Each channel has a mean of its own, and a few values lie anywhere."""
    rng, limits = layer.rng, np.iinfo(layer.dtype)
    anywhere = layer.image(*shape)
    near = rng.normal(layer.values(anywhere.shape[3:], layer.dtype), 15, anywhere.shape)
    near = np.clip(near, limits.min, limits.max).astype(layer.dtype)
    return np.where(rng.random(near.shape) < 0.01, anywhere, near)


def exact(layer, image):
    """For a layer without padding."""
    stride, (down, across) = layer.options.strideH, layer.w.shape[1:3]
    gap_y, gap_x = layer.options.dilationHFactor, layer.options.dilationWFactor
    reach = (down - 1) * gap_y + 1, (across - 1) * gap_x + 1
    windows = np.lib.stride_tricks.sliding_window_view(np.int32(image) - layer.zero, reach, (1, 2))
    windows = windows[:, ::stride, ::stride, :, ::gap_y, ::gap_x]
    sums = np.einsum("nyxcij,oijc->nyxo", windows, np.int32(layer.w) - layer.weight_zero)
    is_unsigned = layer.dtype == "uint8"
    scales = np.float32([1] if is_unsigned else np.linspace(0.5, 1, len(layer.w)))
    steps = np.rint(np.float32(sums + layer.bias) * (scales / np.float32(layer.step)))
    return np.clip(steps, -128, 127) + 128 * is_unsigned


def is_sifted(interpreter, image):
    return interpreter.profile(image)[0].kernel == "gemm_q8_sifted"


@pytest.mark.parametrize("kind", ["int8", "uint8"])
@pytest.mark.parametrize(
    ("shape", "stride", "dilation"),
    [
        ((70, 1, 1, 40), 1, (1, 1)),
        ((5, 1, 1, 203), 1, (1, 1)),
        ((24, 1, 1, 16), 2, (1, 1)),
        ((33, 3, 3, 12), 2, (1, 1)),
        ((40, 2, 3, 9), 1, (2, 3)),
    ],
)
def test_sums_are_exact(kind, shape, stride, dilation):
    layer = Layer(kind, shape, padding=VALID, stride=stride, dilation=dilation)
    layer.w = layer.w // 2 + np.array(layer.weight_zero // 2, layer.w.dtype)
    images = bell_shaped(layer, 2, 19, 23), bell_shaped(layer, 1, 3, 7), layer.image(1, 17, 18)
    with Interpreter(layer.model(), threads=3) as interpreter:
        for image in images:
            np.testing.assert_array_equal(interpreter.run(None, [image])[0], exact(layer, image))
        assert is_sifted(interpreter, images[0]) == has_integer_kernels()


@pytest.mark.parametrize("kind", ["int8", "uint8"])
@pytest.mark.parametrize(
    ("shape", "size"),
    [((20, 1, 5, 8), (6, 9)), ((8, 3, 3, 1), (70, 5)), ((24, 5, 3, 3), (4, 250))],
)
def test_padding_is_the_zero_point(kind, shape, size):
    padded, plain = (Layer(kind, shape, **more) for more in ({}, {"padding": VALID}))
    image = bell_shaped(plain, 2, *size)
    margins = [(0, 0), *[(taps // 2, taps // 2) for taps in shape[1:3]], (0, 0)]
    framed = np.pad(image, margins, constant_values=plain.zero)
    np.testing.assert_array_equal(run(padded.model(), image)[0], exact(plain, framed))


def test_each_image_is_padded_with_its_own_zero_point():
    layer = Layer("dynamic", (5, 3, 3, 6))
    images = np.abs(layer.image(2, 7, 8)) * np.float32([1, -40]).reshape(2, 1, 1, 1)
    framed = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(framed, (3, 3), (1, 2))
    want = np.einsum("nyxcij,oijc->nyxo", windows, layer.w) * np.linspace(0.5, 1, 5) + layer.bias
    for got, true in zip(run(layer.model(), images)[0], want, strict=True):
        np.testing.assert_allclose(got, true, atol=0.02 * np.abs(true).max())


def test_images_are_not_sifted():
    layer = Layer("int8", (32, 3, 3, 3), stride=2)
    with Interpreter(layer.model()) as interpreter:
        assert not is_sifted(interpreter, layer.image(1, 9, 9))


def test_each_pixel_of_a_pointwise_layer_has_its_own_range():
    layer = Layer("dynamic", (19, 1, 1, 21))
    layer.bias *= 0
    sizes = np.float32(np.logspace(-6, 6, 300)).reshape(2, 10, 15, 1)
    image = layer.image(2, 10, 15)
    want = image @ (layer.w[:, 0, 0].T * np.linspace(0.5, 1, 19))
    (got,) = run(layer.model(), image * sizes)
    np.testing.assert_allclose(got / sizes, want, atol=0.02 * np.abs(want).max())


@pytest.mark.parametrize("place", [0, 20000, -1])
def test_threads_find_the_range_of_an_image_together(place):
    layer = Layer("dynamic", (4, 2, 2, 7), stride=2)
    image = layer.image(1, 75, 67)
    image.flat[place] = 50
    with Interpreter(layer.model(), threads=3) as three:
        np.testing.assert_array_equal(three.run(None, [image])[0], run(layer.model(), image)[0])
