"""Winograd's convolution agrees with the direct one, which serves a filter that is an input."""

import platform

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter, Model
from tests.test_conv_ops import SAME, VALID, quantization

# The types of the activations and of the filter.
KINDS = {
    "float32": ("float32", "float32"),
    "int8": ("int8", "int8"),
    "uint8": ("uint8", "uint8"),
    "dynamic": ("float32", "int8"),
}


X86 = platform.machine() == "x86_64"


@pytest.fixture(autouse=True)
def without_dot_products(request, monkeypatch):
    """With those, no integer layer takes Winograd's convolution."""
    kind = request.getfixturevalue("kind") if "kind" in request.fixturenames else "float32"
    if X86 and kind != "float32":
        monkeypatch.setenv("FLEXLITE_ISA", "avx2")


class Layer:
    def __init__(self, kind, filter_shape, seed=0, padding=SAME, dilation=(1, 1), stride=1):
        self.rng = np.random.default_rng(seed)
        self.dtype, filter_type = KINDS[kind]
        self.w = self.values(filter_shape, filter_type)
        self.bias = self.values(filter_shape[:1], "int8").astype(
            "float32" if self.dtype == "float32" else "int32"
        )
        self.zero = int(self.values((), self.dtype))
        self.weight_zero = 120 if kind == "uint8" else 0
        self.step = 150 * np.sqrt(self.w[0].size)
        self.options = schema.Conv2DOptionsT(padding=padding, strideH=stride, strideW=stride)
        self.options.dilationHFactor, self.options.dilationWFactor = dilation

    def values(self, shape, dtype):
        if dtype == "float32":
            return np.float32(self.rng.normal(size=shape))
        return self.rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape, dtype)

    def image(self, *shape):
        return self.values((*shape, self.w.shape[3]), self.dtype)

    def model(self, constant=True):
        def encoding(dtype, *arguments):
            return {} if dtype == "float32" else {"quantization": quantization(*arguments)}

        model = Model()
        graph, dtype = model.main, self.dtype
        x = graph.input([1, 20, 20, self.w.shape[3]], dtype, **encoding(dtype, 1, self.zero))
        scales = [1] if dtype == "uint8" else np.linspace(0.5, 1, len(self.w))
        fields = encoding(self.w.dtype, scales, self.weight_zero)
        if constant:
            w = graph.constant(self.w, **fields)
        else:
            w = graph.input(self.w.shape, self.w.dtype.name, **fields)
        y = graph.output([], dtype, **encoding(dtype, self.step, 128 * (dtype == "uint8")))
        graph.builtin("CONV_2D", [x, w, graph.constant(self.bias)], [y], self.options)
        return model

    def check(self, *images):
        with (
            Interpreter(self.model()) as one,
            Interpreter(self.model(), threads=3) as three,
            Interpreter(self.model(constant=False)) as direct,
        ):
            for image in images:
                (got,), (want,) = one.run(None, [image]), direct.run(None, [image, self.w])
                allowed = 1e-5 * np.sqrt(self.w[0].size) * (self.w.dtype == "float32")
                np.testing.assert_allclose(got, want, rtol=allowed and 1e-5, atol=2 * allowed)
                np.testing.assert_array_equal(three.run(None, [image])[0], got)
                assert not uses_winograd(direct, image, self.w)
                if not uses_winograd(one, image):
                    assert self.w.dtype != "float32"
                    assert not has_integer_kernels()


def uses_winograd(interpreter, *inputs):
    return any(step.kernel.startswith("winograd") for step in interpreter.profile(*inputs))


def has_integer_kernels():
    """Whether they are those for AVX2."""
    layer = Layer("int8", (2, 1, 1, 2))
    with Interpreter(layer.model()) as interpreter:
        return interpreter.profile(layer.image(1, 2, 2))[0].kernel == "gemm_q8"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_random_layers(seed, kind):
    rng = np.random.default_rng(seed)
    taps = 3 if seed % 4 else 5 if kind == "float32" else 4
    depth, count = rng.integers(24, 50 if seed % 2 else 260), rng.integers(17, 70)
    dilation = (2, 3) if seed % 3 == 2 else (1, 1)
    layer = Layer(kind, (count, taps, taps, depth), seed, VALID if seed > 4 else SAME, dilation)
    layer.check(layer.image(1, 20, 26), layer.image(3, 21, 35))


@pytest.mark.parametrize("depth", [64, 128, 250])
def test_deep_layers_with_few_tiles(depth):
    layer = Layer("float32", (45, 3, 3, depth))
    layer.check(layer.image(1, 7, 8), layer.image(1, 12, 11), layer.image(1, 8, 20))


@pytest.mark.parametrize(("kind", "taps"), [("int8", 3), ("int8", 4), ("uint8", 3)])
def test_the_greatest_sums_are_exact(kind, taps):
    layer = Layer(kind, (16, taps, taps, 700))
    least, most = np.iinfo(kind).min, np.iinfo(kind).max
    layer.zero, layer.weight_zero, layer.step = least, 0, 700 * taps**2 * 600
    layer.w[:8], layer.w[8:] = least, most
    layer.check(np.full((1, 12, 12, 700), most, kind))


@pytest.mark.parametrize("taps", [3, 5])
def test_nan_and_infinity_reach_only_their_own_windows(taps):
    layer = Layer("float32", (21, taps, taps, 27))
    layer.options.fusedActivationFunction = schema.ActivationFunctionType.RELU
    images = layer.image(36, 15, 14)
    for index, image in enumerate(images):
        image[3 + index // 6, 8 + index % 6, index % 27] = [np.nan, np.inf, -np.inf][index % 3]
    layer.check(images)


@pytest.mark.parametrize(
    ("filter_shape", "stride", "side"),
    [
        ((32, 3, 3, 32), 2, 20),
        ((32, 3, 5, 32), 1, 20),
        ((32, 3, 3, 1), 1, 20),
        ((32, 3, 3, 32), 1, 2),
    ],
)
def test_other_layers_stay_direct(filter_shape, stride, side):
    layer = Layer("float32", filter_shape, stride=stride)
    with Interpreter(layer.model()) as interpreter:
        assert not uses_winograd(interpreter, layer.image(1, side, side))


def test_a_resize_may_change_the_algorithm_and_change_it_back():
    layer = Layer("float32", (32, 3, 3, 32))
    images = layer.image(1, 20, 20), layer.image(1, 1, 1)
    with Interpreter(layer.model()) as interpreter:
        assert [uses_winograd(interpreter, image) for image in images] == [True, False]
        for image in images * 2:
            with Interpreter(layer.model()) as fresh:
                want = fresh.run(None, [image])[0]
            np.testing.assert_array_equal(interpreter.run(None, [image])[0], want)
