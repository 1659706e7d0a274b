"""Seldom used ops on NaN, infinity, the widest integers and empty tensors. The values are those of
TensorFlow 2.19, except in the tests of what docs/compatibility.md lists."""

import numpy as np
import pytest

from tests.modelkit import Refused, Type, run
from tests.test_ragged_ops import flex_model, longs
from tests.test_rare_ops import WINDOWS, F, Graph, L, S, f32, i32, ones, texts

NAN, INF = np.nan, np.inf


def compute(name, inputs, outputs, **attrs):
    inputs = [np.asarray(x) for x in inputs]
    return run(flex_model(name, inputs, outputs, **attrs), *inputs)


def step(name, variables, inputs):
    """Gives the weight after one step. A list among the inputs is the gradient."""
    op = Graph()
    handles = [
        op("VarHandleOp", gives=["resource"], shared_name=n) for n in "abcd"[: len(variables)]
    ]
    for handle, value in zip(handles, variables, strict=True):
        op("AssignVariableOp", handle, f32([value]))
    op(name, *handles, *[x if isinstance(x, np.ndarray) else f32(x) for x in inputs])
    return op.values(op("ReadVariableOp", handles[0], gives=[F]))[0]


FTRL = [1, 0.5, 0.5, -0.5]
STEPS = [
    ("ResourceSparseApplyFtrl", [1, 1, 0], [[NAN], i32([0]), *FTRL], NAN),
    ("ResourceSparseApplyFtrl", [1, -3, 0], [[1], i32([0]), *FTRL], NAN),
    ("ResourceApplyFtrl", [1, 1, 0], [[NAN], *FTRL], 0),
    ("ResourceApplyFtrl", [INF, 1, 0], [[1], *FTRL], INF),
    ("ResourceApplyAdaMax", [1, 1, NAN], [0.5, 1, 0.5, 0.5, 0, [1]], NAN),
    ("ResourceApplyAdamWithAmsgrad", [1, 1, 1, NAN], [0.5, 0.5, 1, 0.5, 0.5, 0, [1]], NAN),
    ("ResourceApplyProximalGradientDescent", [1], [INF, 1, 1, [1]], NAN),
    ("ResourceApplyProximalGradientDescent", [1], [-1, 1, 0, [1]], 3),
]


@pytest.mark.parametrize(("name", "variables", "inputs", "want"), STEPS)
def test_optimisers_on_stray_numbers(name, variables, inputs, want):
    np.testing.assert_array_equal(step(name, variables, inputs), [want])


def image(values, dtype):
    return np.array(values, dtype).reshape(1, 1, -1, 1)


def dilation(name, dtype, pixels, weights, gradient, want):
    inputs = [image(pixels, dtype), image(weights, dtype)[0]]
    inputs += [image(gradient, dtype)] if gradient else []
    return name, inputs, WINDOWS | {"padding": "VALID"}, [want.reshape(1, 1, -1, 1)]


BIG = 2**62
PAIRS = {"ksize": [1, 1, 2, 1], "strides": [1] * 4, "padding": "VALID"}
VALUES = [
    ("HSVToRGB", [f32([NAN, 1, 1])], {}, [f32([NAN] * 3)]),
    ("AdjustSaturation", [f32([[[NAN, 1, 0]]]), f32(1)], {}, [f32([[[NAN] * 3]])]),
    (
        "FakeQuantWithMinMaxVarsGradient",
        [f32([NAN, 2]), f32([9, 0]), f32(-1), f32(1)],
        {},
        [f32([NAN, 2]), f32(NAN), f32(NAN)],
    ),
    (
        "QuantizeV2",
        [f32([NAN, 127]), f32(-128), f32(127)],
        {},
        [np.int8([0, 127]), f32(-128), f32(127)],
    ),
    dilation("Dilation2D", L, [BIG, BIG + 2], [1, 1], [], longs([BIG + 3])),
    dilation("Dilation2D", "uint64", [1, 2 * BIG], [0, 1], [], np.uint64([2 * BIG + 1])),
    dilation("Dilation2D", "uint8", [200, 9], [100, 1], [], np.uint8([44])),
    dilation("Dilation2D", "int8", [-9, -5], [1, 1], [], np.int8([-4])),
    dilation("Dilation2DBackpropInput", L, [BIG, BIG + 1], [0, 0], [BIG + 1], longs([0, BIG + 1])),
    (
        "MaxPoolGradGrad",
        [image([BIG, BIG + 1], L), image([BIG + 1], L), image([5, BIG + 3], L)],
        PAIRS,
        [image([BIG + 3], L)],
    ),
    (
        "SparseReshape",
        [longs([[-1, 1]]), longs([2, 6]), longs([3, 4])],
        {},
        [longs([[-1, -1]]), longs([3, 4])],
    ),
    *[
        (
            "ImageProjectiveTransformV3",
            [ones(1, 0, 2, 1), f32([[1, 0, 0, 0, 1, 0, 0, 0]]), i32([1, 2]), f32(7)],
            {"interpolation": "BILINEAR", "fill_mode": mode},
            [image([7, 7], F)],
        )
        for mode in ("CONSTANT", "REFLECT", "WRAP", "NEAREST")
    ],
]


@pytest.mark.parametrize(("name", "inputs", "attrs", "want"), VALUES, ids=[v[0] for v in VALUES])
def test_values(name, inputs, attrs, want):
    got = compute(name, inputs, [y.dtype.name for y in want], **attrs)
    for actual, wanted in zip(got, want, strict=True):
        np.testing.assert_array_equal(actual, wanted, strict=True)


POINT = [longs([[0, 0]]), longs([1]), longs([0, 2])]
NO_ROOM = "indices into an axis of length 0"
REFUSALS = [
    ("UnsortedSegmentJoin", [texts([b"a"]), i32([0]), i32(0)], S, NO_ROOM),
    ("SparseReduceSum", [*POINT, i32([1])], L, NO_ROOM),
    ("SparseBincount", [*POINT, longs(2), ones(0)], F, NO_ROOM),
    (
        "CropAndResizeGradImage",
        [ones(1, 1, 1, 1), ones(1, 4), i32([0]), i32([0, 1, 1, 1])],
        F,
        NO_ROOM,
    ),
    ("RaggedBincount", [longs([]), longs([]), longs(2), ones(0)], F, "are empty"),
    ("RaggedBincount", [longs([0]), longs([1]), longs(2), ones(0)], F, "no rows to hold them"),
    ("DataFormatVecPermute", [longs([])], L, "no number or pair"),
]


@pytest.mark.parametrize(("name", "inputs", "output", "message"), REFUSALS)
def test_an_empty_result_excuses_no_bad_input(name, inputs, output, message):
    with pytest.raises(Refused, match=f"{name}.*{message}"):
        compute(name, inputs, [output])


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64", "complex128"])
def test_variables_of_rare_types(dtype):
    op = Graph()
    handle = op("VarHandleOp", gives=["resource"], dtype=Type(dtype))
    op("AssignVariableOp", handle, np.array([1, 2], dtype))
    op("ResourceScatterNdAdd", handle, i32([[1]]), np.array([5], dtype))
    assert op.values(op("ReadVariableOp", handle, gives=[dtype], dtype=Type(dtype))) == [[1, 7]]


def test_nan_stays_where_tensorflow_may_drop_it():
    pixels = np.where(np.eye(3), NAN, 0.5).astype(f32)[None]
    assert np.isnan(compute("RGBToHSV", [pixels], [F])).all()
    assert np.isnan(compute("AdjustHue", [pixels, f32(0.25)], [F])).all()
    assert np.isnan(compute("Qr", [f32([[1, 2], [3, NAN]])], [F, F])[1][1, 1])


def test_a_mean_of_segments_does_not_wrap():
    assert compute("SegmentMean", [np.uint8([200, 100]), i32([0, 0])], ["uint8"])[0] == [150]
