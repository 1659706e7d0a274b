"""Resizing and normalising, on images large enough for threads, and their errors."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.litertkit import Node, Operand, Result, assert_as_litert
from tests.modelkit import Interpreter, Model
from tests.test_math_ops import compute, scaled

IMAGE = np.ones((1, 2, 2, 1), np.float32)
SIZES = [(67, 90), (5, 7), (40, 3)]


def image(dtype, channels):
    return np.random.default_rng(0).integers(-128, 128, (2, 23, 31, channels)).astype(dtype)


def centres(old, new):
    return (np.arange(new, dtype=np.float32) + 0.5) * np.float32(old / new)


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
@pytest.mark.parametrize("channels", [1, 3, 21])
@pytest.mark.parametrize("size", SIZES)
def test_bilinear_resizing(size, channels, dtype):
    x = image(dtype, channels)
    want = np.float64(x)
    for axis, new in enumerate(size, 1):
        old = x.shape[axis]
        weights = [np.interp(centres(old, new) - 0.5, range(old), one) for one in np.eye(old)]
        want = np.moveaxis(np.moveaxis(want, axis, -1) @ weights, -1, axis)
    options = schema.ResizeBilinearOptionsT(halfPixelCenters=True)
    got = compute("RESIZE_BILINEAR", x, np.int32(size), to=dtype, options=options, threads=3)
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 if dtype == "float32" else 0.501)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("channels", [1, 3, 21])
@pytest.mark.parametrize("size", SIZES)
def test_nearest_resizing(size, channels, dtype):
    x = image(dtype, channels)
    rows, columns = (np.int32(centres(*pair)) for pair in zip(x.shape[1:3], size, strict=True))
    options = schema.ResizeNearestNeighborOptionsT(halfPixelCenters=True)
    op = "RESIZE_NEAREST_NEIGHBOR"
    got = compute(op, x, np.int32(size), to=dtype, options=options, threads=3)
    np.testing.assert_array_equal(got, x[:, rows][:, :, columns])


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_nearest_resizing_picks_the_pixels_of_litert_where_rounding_decides(dtype):
    pixels = np.random.default_rng(0).integers(0, 256, (1, 480, 26, 1)).astype(dtype)
    operands = [Operand(pixels, scale=1), Operand(np.array([224, 22], np.int32), constant=True)]
    options = schema.ResizeNearestNeighborOptionsT()
    node = Node("RESIZE_NEAREST_NEIGHBOR", operands, [Result(dtype, scale=1)], options)
    assert_as_litert(node, 0)


def test_a_norm_does_not_overflow():
    got = compute("L2_NORMALIZATION", np.float32([3e30, -4e30]))
    np.testing.assert_allclose(got, [0.6, -0.8], rtol=1e-6)


def test_a_quantised_unit_vector_saturates():
    x, scales = np.int8([[5, 90], [-90, 5], [5, 5]]), [scaled(0.1, 5), scaled(1 / 128)]
    assert compute("L2_NORMALIZATION", x, scales=scales).tolist() == [[0, 127], [-128, 0], [0, 0]]


@pytest.mark.parametrize(
    ("op", "arrays", "options", "message"),
    [
        ("RESIZE_BILINEAR", [IMAGE, np.int32([3, 0])], None, "the new size 3x0 must be positive"),
        ("RESIZE_BILINEAR", [IMAGE, np.int32([3, 3])], schema.ResizeBilinearOptionsT(True, True),
         "align_corners and half_pixel_centers exclude each other"),
        ("RESIZE_NEAREST_NEIGHBOR", [IMAGE, np.int32([3])], None, "a height and a width"),
        ("RESIZE_NEAREST_NEIGHBOR", [IMAGE[:, :0], np.int32([3, 3])], None, "without pixels"),
        ("L2_NORMALIZATION", [IMAGE], schema.L2NormOptionsT(1), "a fused activation"),
        ("LOCAL_RESPONSE_NORMALIZATION", [IMAGE], schema.LocalResponseNormalizationOptionsT(-1),
         "the radius -1 is negative"),
    ],
)  # fmt: skip
def test_refusals(op, arrays, options, message):
    with pytest.raises(Refused, match=re.escape(message)):
        compute(op, *arrays, to="float32", options=options)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-6), ("float16", 1e-3)])
@pytest.mark.parametrize("attrs", [{}, {"depth_radius": 2**31 - 1, "alpha": 1e-4, "beta": 0.75}])
def test_response_normalisation(attrs, dtype, tolerance):
    x = image(dtype, 21)
    near = abs(np.arange(21) - np.arange(21)[:, None]) <= attrs.get("depth_radius", 5)
    want = x / (1 + attrs.get("alpha", 1) * np.float64(x) ** 2 @ near) ** attrs.get("beta", 0.5)
    model = Model()
    model.main.flex(
        "LRN", [model.main.input(x.shape, dtype)], [model.main.output([], dtype)], **attrs
    )
    with Interpreter(model, threads=3) as interpreter:
        np.testing.assert_allclose(interpreter.run(None, [x])[0], want, rtol=tolerance)


@pytest.mark.parametrize(("op", "oracle"), [("MaxPool3D", np.nanmax), ("AvgPool3D", np.nanmean)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_pooling_a_volume_with_its_channels_first(op, oracle, dtype):
    x = image(dtype, 9)[None]
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (0, 1), (0, 0)], constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2, 3), (2, 3, 4))
    attrs = {"ksize": [1, 1, 3, 2, 3], "strides": [1, 1, 2, 1, 3], "padding": "SAME"}
    got = compute(op, x, threads=3, data_format="NCDHW", **attrs)
    np.testing.assert_allclose(got, oracle(windows[:, :, ::2, :, ::3], (5, 6, 7)), atol=1e-4)


def test_an_area_is_the_mean_of_what_it_covers():
    x = image("uint8", 3)
    want = x.repeat(5, 1).repeat(7, 2).reshape(2, 5, 23, 7, 31, 3).mean((2, 4))
    got = compute("ResizeArea", x, np.int32([5, 7]), to="float32", threads=3)
    np.testing.assert_allclose(got, want, rtol=1e-5)


@pytest.mark.parametrize(
    "kernel",
    [
        "lanczos1",
        "lanczos3",
        "lanczos5",
        "gaussian",
        "box",
        "triangle",
        "keyscubic",
        "mitchellcubic",
    ],
)
def test_every_filter_keeps_a_ramp_and_is_zero_outside(kernel):
    ramp = np.float32(np.arange(64) + 0.5) * np.ones((2, 40, 1), np.float32)
    operands = np.int32([30, 36]), np.float32([0.75, 0.5]), np.float32([0, 3])
    got = compute("ScaleAndTranslate", ramp[..., None], *operands, kernel_type=kernel, threads=3)
    assert not got[:, :, [0, 1, 2, 35]].any()
    np.testing.assert_allclose(got[..., 8:30, 0] - (2 * np.arange(8, 30) - 5), 0, atol=1e-4)


def test_a_triangle_without_antialiasing_is_bilinear():
    x, size = image("float32", 37), np.int32([69, 10])
    want = compute("ResizeBilinear", x, size, to="float32", half_pixel_centers=True)
    operands = size, np.float32(size / x.shape[1:3]), np.float32([0, 0])
    got = compute("ScaleAndTranslate", x, *operands, kernel_type="triangle", antialias=False)
    np.testing.assert_allclose(got, want, atol=2e-3)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize("method", ["bilinear", "nearest"])
def test_crops_that_are_mirrored_and_reach_outside(method, dtype):
    x = image(dtype, 5)[:, :17, :17]
    boxes = np.float32([[0, 1, 1, 0], [-0.5, 0.5, 0.5, 1.5], [-3e38, -3e38, 3e38, 3e38]] * 9)
    operands = boxes, np.int32([0, 1, 1] * 9), np.int32([17, 17])
    attrs = {"method": method, "extrapolation_value": 0.5}
    got = compute("CropAndResize", x, *operands, to="float32", threads=3, **attrs)
    shifted = np.pad(np.float32(x[1, :9, 8:]), [(8, 0), (0, 8), (0, 0)], constant_values=0.5)
    np.testing.assert_array_equal(got, [x[0, :, ::-1], shifted, np.full((17, 17, 5), 0.5)] * 9)


def test_patches_of_a_padded_image():
    x = image("complex64", 3)
    padded = np.pad(x, [(0, 0), (2, 2), (1, 2), (0, 0)])
    taps = [padded[:, y : y + 23 : 2, k : k + 31] for y in (0, 2, 4) for k in (0, 3)]
    attrs = {"ksizes": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "rates": [1, 2, 3, 1]}
    got = compute("ExtractImagePatches", x, threads=3, padding="SAME", **attrs)
    np.testing.assert_array_equal(got, np.concatenate(taps, -1))


SIZE, BOX, ONES = np.int32([3, 3]), np.float32([[0, 0, 1, 1]]), [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("op", "arrays", "attrs", "message"),
    [
        ("ResizeArea", [IMAGE[..., :0], SIZE], {}, "without channels"),
        ("ScaleAndTranslate", [IMAGE, SIZE, BOX[0, 1:3], BOX[0, :2]], {}, "scales 0 and 1 must"),
        ("ScaleAndTranslate", [IMAGE, SIZE, BOX[0, 2:], BOX[0]], {}, "each have two elements"),
        ("CropAndResize", [IMAGE, BOX, np.int32([1]), SIZE], {}, "in image 1, but there are 1"),
        ("CropAndResize", [IMAGE, BOX + np.inf, np.int32([0]), SIZE], {}, "a corner at inf"),
        ("CropAndResize", [IMAGE, BOX, SIZE, SIZE], {}, "need boxes of shape [2,4]"),
        ("ExtractImagePatches", [IMAGE],
         {"ksizes": [1, 1, 1, 2], "strides": ONES, "rates": ONES, "padding": "SAME"},
         "ksizes is [1,1,1,2]"),
    ],
)  # fmt: skip
def test_flex_refusals(op, arrays, attrs, message):
    with pytest.raises(Refused, match=re.escape(message)):
        compute(op, *arrays, to="float32", **attrs)
