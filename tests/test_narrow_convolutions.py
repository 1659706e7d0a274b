"""The convolutions that do not fill the usual tiles: which kernel each gets, and its results."""

import numpy as np
import pytest

from tests.modelkit import Interpreter
from tests.test_conv_ops import SAME, RandomLayer


class Layer(RandomLayer):
    """`filter_shape` is OHWI, with one input for a depthwise convolution."""

    def __init__(self, dtype, channels, filter_shape, depthwise=False, stride=1, dilation=1):
        super().__init__(0, dtype)
        self.channels, self.depthwise = channels, depthwise
        self.stride, self.dilation = np.broadcast_to(stride, 2), np.broadcast_to(dilation, 2)
        self.padding, self.pads = SAME, [(0, 0)] * 4
        self.w = self.rng.integers(-40, 41, filter_shape)
        self.bias = self.rng.integers(-999, 1000, len(self.w))
        self.scales = np.float32(self.rng.uniform(0.5, 2, len(self.w) if dtype == "int8" else 1))
        self.step = 1 if dtype == "float32" else 40 * np.sqrt(self.w[0].size)

    def check(self, kernel, *shapes):
        with Interpreter(self.model()) as one, Interpreter(self.model(), threads=3) as three:
            for shape in shapes:
                image = self.image(*shape)
                inputs = [(image + self.zero).astype(self.dtype)]
                (got,) = one.run(None, inputs)
                allowed = 0 if self.dtype == "float32" else 0.501
                np.testing.assert_allclose(got, self.expected(image), rtol=0, atol=allowed)
                np.testing.assert_array_equal(three.run(None, inputs)[0], got)
            (name,) = (step.kernel for step in one.profile(*inputs) if "CONV" in step.op)
            # Not every machine has more than the plain kernels.
            assert name.endswith("_c") or kernel in name


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("channels", [1, 3, 40])
@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (2, 1), (1, 3), (3, 700)])
def test_depthwise_lines_and_their_resizing_into_images(dtype, channels, stride, dilation):
    column = Layer(dtype, channels, (channels, 7, 1, 1), True, (stride, 1), (dilation, 1))
    column.check("dw_", (2, 1500, 1), (1, 9, 5), (1, 1, 1))
    row = Layer(dtype, channels, (channels, 1, 4, 1), True, (1, stride), (1, dilation))
    row.check("dw_", (2, 1, 1500), (1, 3, 1100), (1, 6, 1))


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
@pytest.mark.parametrize(("multiplier", "kernel"), [(2, "dw_"), (8, "gemm_"), (20, "gemm_")])
def test_one_channel_with_a_multiplier(dtype, multiplier, kernel):
    Layer(dtype, 1, (multiplier, 4, 3, 1), True, stride=2).check(kernel, (2, 21, 30))


@pytest.mark.parametrize("groups", [1, 3])
@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_few_output_channels(groups, outputs):
    layer = Layer("float32", groups * 15, (groups * outputs, 3, 5, 15))
    layer.check("slim", (1, 1, 1), (2, 11, 50))


@pytest.mark.parametrize("groups", [1, 3])
@pytest.mark.parametrize(("window", "stride"), [((3, 3), 2), ((2, 5), 1), ((7, 7), (3, 2))])
def test_wide_images_of_which_only_the_edges_are_staged(groups, window, stride):
    layer = Layer("float32", groups * 3, (groups * 4, *window, 3), stride=stride)
    layer.check("gemm_", (2, 19, 140), (1, 9, 331), (1, 40, 64))
