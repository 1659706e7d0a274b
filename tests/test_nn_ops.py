"""TensorFlow's layers, losses and their gradients, beyond the recorded cases."""

import numpy as np
import pytest

from tests.modelkit import Interpreter, Model, Refused, run


def node(op, inputs, types=None, constants=(), **attrs):
    """A model of one node, and the inputs to feed it. `types` are those of its outputs."""
    model = Model()
    tensors = [
        model.main.constant(x) if i in constants else model.main.input(x.shape, x.dtype.name)
        for i, x in enumerate(inputs)
    ]
    outputs = [model.main.output([], dtype) for dtype in types or [inputs[-1].dtype.name]]
    model.main.flex(op, tensors, outputs, **attrs)
    return model, [x for i, x in enumerate(inputs) if i not in constants]


def call(op, *inputs, threads=1, **fields):
    model, fed = node(op, inputs, **fields)
    with Interpreter(model, threads) as interpreter:
        outputs = interpreter.run(None, fed)
    return outputs if len(outputs) > 1 else outputs[0]


def ints(*values):
    return np.array(values, np.int32)


def values(*shape, dtype="float32"):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng([*shape, 1]).integers(-3, 4, shape).astype(dtype)


def convolve(x, w, strides, dilations, pads):
    """The output, a gradient for it, and what that gives the input and the filter."""
    padded = np.pad(x.astype(float), [(0, 0), *pads, (0, 0)])
    reach = (np.array(w.shape[:-2]) - 1) * dilations + 1
    size = (padded.shape[1:-1] - reach) // strides + 1
    groups = x.shape[-1] // w.shape[-2]
    dy = values(len(x), *size, w.shape[-1])
    grouped = dy.reshape(-1, groups, w.shape[-1] // groups).swapaxes(0, 1)
    y, dx, dw = np.zeros(grouped.shape), np.zeros(padded.shape), np.zeros(w.shape)
    for tap in np.ndindex(w.shape[:-2]):
        starts = np.multiply(tap, dilations)
        under = (slice(None), *map(slice, starts, starts + (size - 1) * strides + 1, strides))
        rows = padded[under].reshape(-1, groups, w.shape[-2]).swapaxes(0, 1)
        weights = w[tap].reshape(w.shape[-2], groups, -1).swapaxes(0, 1)
        y += rows @ weights
        dx[under] += (grouped @ weights.mT).swapaxes(0, 1).reshape(dx[under].shape)
        dw[tap] = (rows.mT @ grouped).swapaxes(0, 1).reshape(w.shape[-2:])
    inside = (slice(None), *(slice(a, a + n) for (a, _), n in zip(pads, x.shape[1:], strict=False)))
    return y.swapaxes(0, 1).reshape(dy.shape), dy, dx[inside], dw


# The shapes of the input and the filter, the strides, the dilations and the padding.
LAYERS = [
    ("Conv2D", (2, 19, 17, 13), (3, 3, 13, 70), (1, 1), (1, 1), [(1, 1), (1, 1)]),
    ("Conv2D", (3, 9, 11, 5), (2, 3, 5, 7), (2, 3), (3, 2), [(7, 0), (2, 5)]),
    ("Conv2D", (2, 8, 7, 6), (3, 2, 2, 15), (2, 1), (1, 2), [(0, 1), (0, 0)]),
    ("Conv2D", (2, 7, 7, 4), (1, 1, 4, 3), (3, 2), (1, 1), [(0, 0), (0, 0)]),
    ("Conv2D", (2, 13, 11, 70), (1, 1, 70, 19), (1, 1), (2, 1), [(0, 0), (0, 0)]),
    ("Conv2D", (1, 3, 600, 2), (2, 2, 2, 3), (1, 2), (1, 1), [(0, 0), (0, 0)]),
    ("Conv2D", (1, 1, 301, 200), (1, 1, 200, 197), (1, 1), (1, 1), [(0, 0), (0, 0)]),
    # With its margins, one group of the output's gradient is as large as both are without.
    ("Conv2D", (2, 2, 3, 4), (1, 2, 2, 6), (1, 1), (1, 1), [(0, 0), (0, 0)]),
    ("DepthwiseConv2dNative", (2, 23, 21, 19), (3, 3, 1, 19), (2, 2), (1, 1), [(1, 1), (0, 1)]),
    ("DepthwiseConv2dNative", (2, 7, 6, 11), (3, 2, 1, 11), (1, 1), (1, 2), [(2, 0), (1, 2)]),
    ("DepthwiseConv2dNative", (1, 4, 5, 3), (2, 2, 1, 3), (1, 1), (1, 1), [(2, 0), (0, 0)]),
    ("DepthwiseConv2dNative", (2, 6, 5, 3), (2, 4, 1, 12), (1, 2), (2, 3), [(4, 3), (1, 6)]),
    ("DepthwiseConv2dNative", (1, 6, 5, 1), (2, 2, 1, 3), (1, 1), (1, 1), [(0, 0), (0, 0)]),
    ("Conv3D", (2, 7, 6, 8, 3), (2, 3, 2, 3, 5), (2, 1, 3), (2, 1, 1), [(0, 0)] * 3),
    ("Conv3D", (1, 4, 5, 4, 4), (2, 2, 2, 2, 6), (1, 2, 1), (1, 1, 2), [(0, 0)] * 3),
]


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
@pytest.mark.parametrize(("op", "image", "kernel", "strides", "dilations", "pads"), LAYERS)
def test_convolutions_and_their_gradients(
    op, image, kernel, strides, dilations, pads, dtype, channels_first
):
    def arrange(array):
        array = np.moveaxis(array, -1, 1) if channels_first else array
        return np.ascontiguousarray(array, dtype)

    def listed(items, neutral):
        return [neutral, neutral, *items] if channels_first else [neutral, *items, neutral]

    x, w = values(*image), values(*kernel, dtype=dtype)
    y, dy, dx, dw = convolve(x, w, strides, dilations, pads)
    x, y, dy, dx = map(arrange, (x, y, dy, dx))
    if op == "DepthwiseConv2dNative":
        w = w.reshape(*kernel[:2], image[-1], -1)
    attrs = {
        "strides": listed(strides, 1),
        "dilations": listed(dilations, 1),
        "data_format": "".join(["N", *listed("DHW"[-len(strides) :], "C")[1:]]),
        "padding": "VALID",
    }
    if op != "Conv3D":
        paddings = [width for pair in listed(pads, (0, 0)) for width in pair]
        attrs |= {"padding": "EXPLICIT", "explicit_paddings": paddings}
    version = "V2" if op == "Conv3D" else ""
    attrs["constants"] = [1] if channels_first else []
    np.testing.assert_array_equal(call(op, x, w, **attrs), y, strict=True)
    got = call(f"{op}BackpropInput{version}", ints(*x.shape), w, dy, **attrs)
    np.testing.assert_array_equal(got, dx, strict=True)
    got = call(f"{op}BackpropFilter{version}", x, ints(*w.shape), dy, **attrs)
    np.testing.assert_array_equal(got, dw.reshape(w.shape).astype(dtype), strict=True)


SAME = {"strides": [1, 1, 1, 1], "padding": "SAME"}


@pytest.mark.parametrize("op", ["Conv2D", "DepthwiseConv2dNative"])
def test_a_long_filter_gradient_is_accurate_and_the_same_on_any_threads(op):
    rng = np.random.default_rng(0)
    x, dy = rng.uniform(1, 2, (2, 8, 200, 200, 2)).astype("float32")
    sizes = ints(1, 1, 2, 2 if op == "Conv2D" else 1)
    one, three = (call(f"{op}BackpropFilter", x, sizes, dy, threads=n, **SAME) for n in (1, 3))
    want = x.reshape(-1, 2).T.astype(float) @ dy.reshape(-1, 2)
    np.testing.assert_allclose(one.squeeze(), want if op == "Conv2D" else want.diagonal(), 1e-6)
    np.testing.assert_array_equal(one, three)


def test_a_constant_filter_follows_the_input_to_other_groups():
    w = values(2, 2, 1, 4)
    model, _ = node("Conv2D", [values(1, 5, 5, 1), w], constants=[1], **SAME)
    with Interpreter(model) as interpreter:
        for channels in (1, 4, 2, 1):
            x = values(2, 3, 5, 4, channels)
            want = convolve(x.reshape(6, 5, 4, channels), w, (1, 1), (1, 1), [(0, 1)] * 2)[0]
            np.testing.assert_array_equal(
                interpreter.run(None, [x])[0], want.reshape(2, 3, 5, 4, 4)
            )


def test_a_convolution_of_bfloat16():
    x, w = values(1, 5, 4, 3), values(2, 2, 3, 4)
    model = Model()
    graph = model.main
    halves = [graph.tensor([], "bfloat16") for _ in range(3)]
    for array, half in zip((x, w), halves, strict=False):
        graph.builtin("CAST", [graph.input(array.shape)], [half])
    graph.flex("Conv2D", halves[:2], halves[2:], **SAME)
    graph.builtin("CAST", halves[2:], [graph.output([])])
    want = convolve(x, w, (1, 1), (1, 1), [(0, 1)] * 2)[0]
    np.testing.assert_array_equal(run(model, x, w)[0], want)


def test_integer_convolutions_wrap():
    x, w = ints(2**30, 3).reshape(1, 1, 1, 2), ints(6, 5).reshape(1, 1, 2, 1)
    assert call("Conv2D", x, w, **SAME).item() == 15 - 2**31


def test_the_gradients_of_an_empty_output_are_zeros():
    x, w, dy = values(1, 2, 2, 3), values(3, 3, 3, 4), values(1, 0, 0, 4)
    attrs = {**SAME, "padding": "VALID"}
    dx = call("Conv2DBackpropInput", ints(2, 2), w, dy, **attrs)
    np.testing.assert_array_equal(dx, np.zeros_like(x), strict=True)
    dw = call("Conv2DBackpropFilter", x, ints(*w.shape), dy, **attrs)
    np.testing.assert_array_equal(dw, np.zeros_like(w), strict=True)


@pytest.mark.parametrize("layout", ["NHWC", "NCHW", "NDHWC", "NCDHW"])
@pytest.mark.parametrize("training", [True, False])
def test_batch_norm_and_its_gradient(layout, training):
    shape = [{"N": 3, "D": 2, "H": 17, "W": 13, "C": 11}[axis] for axis in layout]
    axes = tuple(i for i, axis in enumerate(layout) if axis != "C")
    rng = np.random.default_rng(0)
    x, dy = rng.normal(size=(2, *shape)).astype("float32")
    x += 100
    scale, offset, mean, variance = rng.uniform(0.5, 2, (4, 11)).astype("float32")
    mean += 99
    attrs = {"data_format": layout, "is_training": training, "epsilon": 0.01}
    y, *moments, reserved = call(
        "FusedBatchNormV3", x, scale, offset, mean, variance,
        types=["float32"] * 6, exponential_avg_factor=0.25, **attrs,
    )  # fmt: skip
    dx, dscale, doffset, *_ = call(
        "FusedBatchNormGradV3", dy, x, scale, *moments[2:], reserved, types=["float32"] * 5, **attrs
    )

    used = (x.mean(axes, float), x.var(axes, float)) if training else (mean, variance)
    running = (mean, variance)
    if training:
        running = (0.75 * mean + used[0] / 4, 0.75 * variance + x.var(axes, float, ddof=1) / 4)
    np.testing.assert_allclose(moments, [*running, *used], 1e-6)
    center, inverse = (np.expand_dims(v, axes) for v in (used[0], (used[1] + 0.01) ** -0.5))
    unit, gain = (x - center) * inverse, np.expand_dims(scale, axes)
    np.testing.assert_allclose(y, unit * gain + np.expand_dims(offset, axes), atol=5e-5)
    through = dy.mean(axes, keepdims=True) + unit * (dy * unit).mean(axes, keepdims=True)
    np.testing.assert_allclose(dx, gain * inverse * (dy - through * training), atol=1e-5)
    np.testing.assert_allclose([dscale, doffset], [(dy * unit).sum(axes), dy.sum(axes)], atol=2e-3)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
@pytest.mark.parametrize("order", ["NHWC", "NCHW"])
def test_pooling_gradients(order, dtype):
    x, dy = values(2, 7, 6, 75, dtype=dtype), values(2, 4, 6, 75, dtype=dtype) * 12
    averages, maxima = np.zeros((2, *x.shape), dtype)
    for row, column in np.ndindex(dy.shape[1:3]):
        under = np.s_[:, max(2 * row - 1, 0) : 2 * row + 2, column : column + 2]
        window = x[under].reshape(2, -1, 75)
        gradient = dy[:, row, column, None]
        averages[under] += gradient[:, None] / window.shape[1]
        is_first = np.arange(window.shape[1])[:, None] == window.argmax(1, keepdims=True)
        maxima[under] += (is_first * gradient).reshape(x[under].shape)
    axes = ["NHWC".index(axis) for axis in order]
    x, dy, averages, maxima = (a.transpose(axes).copy() for a in (x, dy, averages, maxima))
    attrs = {"padding": "SAME", "data_format": order}
    attrs |= {"ksize": [(1, 3, 2, 1)[i] for i in axes], "strides": [(1, 2, 1, 1)[i] for i in axes]}
    np.testing.assert_allclose(
        call("AvgPoolGrad", ints(*x.shape), dy, **attrs), averages, atol=1e-5
    )
    np.testing.assert_array_equal(call("MaxPoolGrad", x, dy, dy, **attrs), maxima, strict=True)


def test_a_pooling_gradient_by_indices_within_each_image():
    x, dy = values(2, 1, 3, 1), np.float32([1, 2, 4, 8]).reshape(2, 1, 2, 1)
    places = np.reshape([1, 1, 0, 2], dy.shape)
    attrs = {"ksize": [1, 1, 2, 1], "strides": [1, 1, 1, 1], "padding": "VALID"}
    got = call("MaxPoolGradWithArgmax", x, dy, places, types=["float32"], **attrs)
    assert got.reshape(2, 3).tolist() == [[0, 3, 0], [4, 0, 8]]
    with pytest.raises(Refused, match="index 3, element 3"):
        call("MaxPoolGradWithArgmax", x, dy, places + 1, types=["float32"], **attrs)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-6), ("float16", 1e-3)])
def test_cross_entropy(dtype, tolerance):
    logits, classes = values(5, 37, dtype=dtype) * 3, ints(0, 36, 4, 4, 20)
    logs = logits - np.log(np.exp(logits.astype(float)).sum(1, keepdims=True))
    hot, shared = np.eye(37, dtype=dtype)[classes], np.full(37, 1 / 32, dtype)
    for kind, fed, labels in [("Sparse", classes, hot), ("", hot, hot), ("", shared, shared)]:
        loss, gradient = call(
            f"{kind}SoftmaxCrossEntropyWithLogits", logits, fed, types=[dtype] * 2
        )
        np.testing.assert_allclose(loss, -(labels * logs).sum(1), tolerance)
        np.testing.assert_allclose(gradient, np.exp(logs) - labels, atol=tolerance)


@pytest.mark.parametrize(
    ("a", "b", "want"),
    [
        ([2, 1, 3], [2, 1, 3], [[], []]),
        ([2, 1, 3], [1, 3], [[1], [0, 1]]),
        ([], [4, 1, 0], [[0, 1, 2], [1]]),
    ],
)
def test_broadcast_gradient_axes(a, b, want):
    got = call("BroadcastGradientArgs", ints(*a), ints(*b), types=["int32"] * 2)
    assert [axes.tolist() for axes in got] == want


def test_the_gradient_of_a_slice_is_zero_elsewhere():
    want = np.zeros((4, 3, 5), "float32")
    dy = want[3:0:-2, None, ..., 2] = values(2, 1, 3)
    entries = ints(3, 0, 0, 2), ints(0, 0, 0, 3), ints(-2, 1, 1, 1)
    masks = {"new_axis_mask": 2, "ellipsis_mask": 4, "shrink_axis_mask": 8}
    got = call("StridedSliceGrad", ints(*want.shape), *entries, dy, **masks)
    np.testing.assert_array_equal(got, want, strict=True)


IMAGE, FILTER, VECTOR = values(1, 4, 4, 2), values(1, 1, 2, 2), values(2)
POOL = {**SAME, "ksize": [1, 2, 2, 1]}
HUGE = ints(*[2**31 - 1] * 4)
PAIR = {"types": ["float32"] * 2}


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Conv2D", [IMAGE, FILTER], {**SAME, "strides": [2, 1, 1, 1]}, "1 for the batch and the"),
        ("Conv2D", [IMAGE, FILTER], {**SAME, "dilations": [1, 0, 1, 1]}, "4 numbers from 1 up"),
        ("Conv2D", [IMAGE, FILTER], {**SAME, "padding": "EXPLICIT"}, "must be 8 numbers from 0"),
        ("Conv2D", [IMAGE, FILTER], {**SAME, "explicit_paddings": [0] * 8}, "is not EXPLICIT"),
        ("Conv2D", [IMAGE[0], FILTER], SAME, "must both have rank 4"),
        ("Conv2D", [IMAGE, values(1, 1, 1, 3)], SAME, "3 output channels do not divide into 2"),
        ("Conv2DBackpropInput", [HUGE, FILTER, IMAGE], SAME, "too large"),
        ("Conv2DBackpropFilter", [IMAGE, ints(1, 1, 2, 3), IMAGE], SAME, r"give \[1,4,4,3\]"),
        ("AvgPoolGrad", [HUGE, IMAGE], POOL, "too large"),
        ("AvgPoolGrad", [ints(4, 4), IMAGE], POOL, "must have rank 4"),
        ("MaxPoolGrad", [IMAGE, IMAGE, FILTER], POOL, "`grad` must have the pooled shape"),
        ("BiasAdd", [IMAGE, VECTOR], {"data_format": "NCHW"}, "2 biases for 4 channels"),
        (
            "FusedBatchNormV3",
            [IMAGE, VECTOR, VECTOR, values(0), VECTOR],
            {"types": ["float32"] * 6, "is_training": False},
            "`mean` has 0 elements for 2 channels",
        ),
        (
            "FusedBatchNormGradV3",
            [FILTER, IMAGE, *[VECTOR] * 4],
            {"types": ["float32"] * 5},
            "must have the shape of `x`",
        ),
        ("SoftmaxCrossEntropyWithLogits", [VECTOR, VECTOR], PAIR, "no matrix"),
        ("SparseSoftmaxCrossEntropyWithLogits", [values(1, 2), ints(-1)], PAIR, "index -1"),
        ("SparseSoftmaxCrossEntropyWithLogits", [values(1, 2), ints(0, 0)], PAIR, "2 labels for 1"),
        ("StridedSliceGrad", [ints(4), ints(0), ints(3), ints(1), VECTOR], {}, r"slice, \[3\]"),
        ("BroadcastGradientArgs", [ints(2), ints(3)], {"types": ["int32"] * 2}, "2 and 3 do not"),
        (
            "ConcatOffset",
            [np.array(0, np.int32), ints(1, 2), ints(1, 3)],
            {"types": ["int32"] * 2},
            "shape 1 has length 3 on axis 1",
        ),
    ],
)
def test_refusals(op, inputs, attrs, message):
    model, fed = node(op, inputs, **attrs)
    with pytest.raises(Refused, match=message):
        run(model, *fed)
