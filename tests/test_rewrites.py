"""The passes remove the steps that converters leave, and keep every result and every error."""

import math

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter, Model, Refused

TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]
SHAPE = [2, 5, 6, 4]
RELU, RELU6 = schema.ActivationFunctionType.RELU, schema.ActivationFunctionType.RELU6


class Sketch:
    """Tensors are indices. Any other operand becomes a constant."""

    def __init__(self, dtype="float32", shape=SHAPE):
        self.model, self.dtype, self.rng = Model(), dtype, np.random.default_rng(0)
        self.graph = self.model.main
        self.x = self.graph.input(shape, dtype, **self.fields(dtype))

    def fields(self, dtype):
        if dtype != "int8":
            return {}
        scale, zero_point = self.rng.uniform(0.02, 0.05), int(self.rng.integers(-20, 20))
        return {"quantization": schema.QuantizationParametersT([], [], [scale], [zero_point])}

    def operand(self, item):
        if isinstance(item, int):
            return item
        array = np.asarray(item)
        if array.dtype.itemsize == 8:
            array = array.astype("float32" if array.dtype.kind == "f" else "int32")
        return self.graph.constant(array, **self.fields(array.dtype.name))

    def __call__(self, op, *inputs, options=None, dtype=None):
        result = self.graph.tensor([], dtype or self.dtype, **self.fields(dtype or self.dtype))
        self.graph.builtin(op, [self.operand(item) for item in inputs], [result], options)
        return result

    def numbers(self, *shape):
        return self.rng.normal(0, 1, shape)

    def convolve(self, x, activation=0):
        options = schema.Conv2DOptionsT(schema.Padding.VALID, 1, 1, activation)
        return self("CONV_2D", x, self.numbers(4, 1, 1, 4), self.numbers(4), options=options)

    def finish(self, *results):
        """The inputs of the last nodes are kept, so two more follow each result."""
        for result in results:
            copy = self("REVERSE_V2", result, np.zeros(0, int))
            self.graph.table.outputs.append(self("REVERSE_V2", copy, np.zeros(0, int)))
        return self.model


@pytest.fixture
def steps(monkeypatch):
    """Holds a sketch to the unoptimised reference, and names its steps: by op, or as a formula."""

    def check(sketch, *results, x=None):
        model = bytes(sketch.finish(*results))
        if x is None:
            x = np.float32(sketch.numbers(*SHAPE) * 3)
            x = x if sketch.dtype == "float32" else np.arange(-120, 120, dtype="int8")
        x = x.reshape(SHAPE) if x.size == math.prod(SHAPE) else x
        monkeypatch.setenv("FLEXLITE_REFERENCE", "1")
        with Interpreter(model) as reference:
            monkeypatch.delenv("FLEXLITE_REFERENCE")
            with Interpreter(model) as optimised:
                for got, expected in zip(
                    optimised.run(None, [x]), reference.run(None, [x]), strict=True
                ):
                    assert got.shape == expected.shape
                    np.testing.assert_allclose(got, expected, 2e-5, 2e-5)
                ending = "REVERSE_V2", "RESHAPE"
                return [
                    "formula" if step.kernel == "formula" else step.op
                    for step in optimised.profile(x)
                    if step.op not in ending
                ]

    return check


def split(s, x):
    halves = [s.graph.tensor([]) for _ in range(2)]
    s.graph.builtin("SPLIT", [s.operand(np.array(1)), x], halves, schema.SplitOptionsT(2))
    return s("CONCATENATION", *halves[::-1], options=schema.ConcatenationOptionsT(-3))


# Each has this many steps.
IN_ANY_ORDER = {
    "nothing": (0, lambda s, x: x),
    "curves": (1, lambda s, x: s("SUB", s("TANH", x), s("ABS", x))),
    "constants": (2, lambda s, x: s("SUB", s.numbers(6), s("DIV", x, s.numbers(4, 1, 1)))),
    "pad": (0, lambda s, x: s("PAD", x, [[0, 0], [0, 0], [1, 2], [0, 3]])),
    "mirror": (
        1,
        lambda s, x: s(
            "MIRROR_PAD", x, [[0, 0], [0, 0], [1, 2], [0, 3]], options=schema.MirrorPadOptionsT()
        ),
    ),
    "slice": (1, lambda s, x: s("SLICE", x, [0, 0, 1, 2], [1, -1, 3, 2])),
    "strides": (
        1,
        lambda s, x: s(
            "STRIDED_SLICE",
            x,
            [0, 2, 1, 2],
            [2, 4, 0, 5],
            [1, 1, 2, 1],
            options=schema.StridedSliceOptionsT(beginMask=2, endMask=4),
        ),
    ),
    "split": (2, split),
    "mean": (
        2,
        lambda s, x: s("MUL", x, s("MEAN", x, [-1, 2], options=schema.ReducerOptionsT(True))),
    ),
}


@pytest.mark.parametrize(("count", "middle"), IN_ANY_ORDER.values(), ids=IN_ANY_ORDER)
def test_transpositions_cancel_across_steps_that_work_in_any_order(steps, count, middle):
    s = Sketch()
    planes = middle(s, s("TRANSPOSE", s.convolve(s.x), TO_NCHW))
    assert len(steps(s, s.convolve(s("TRANSPOSE", planes, TO_NHWC)))) == 2 + count


def test_a_value_that_is_needed_in_the_old_order_gets_one_transposition(steps):
    s = Sketch()
    planes = s("TANH", s("TRANSPOSE", s.convolve(s.x), TO_NCHW))
    back = s.convolve(s("TRANSPOSE", planes, TO_NHWC))
    assert len(steps(s, back, s("SOFTMAX", planes, options=schema.SoftmaxOptionsT(1)))) == 5


def test_a_reduction_needs_no_transposition_of_the_axes_that_it_drops(steps):
    s = Sketch()
    planes = s("TRANSPOSE", s.convolve(s.x), TO_NCHW)
    assert steps(s, s("SUM", planes, [2, 3], options=schema.ReducerOptionsT())) == [
        "CONV_2D",
        "SUM",
    ]
    s = Sketch()
    planes = s("TRANSPOSE", s.convolve(s.x), TO_NCHW)
    assert len(steps(s, s("SUM", planes, [2], options=schema.ReducerOptionsT()))) == 3


@pytest.mark.parametrize(("order", "count"), [([0, 2, 3, 1], 1), ([2, 0, 3, 1], 2)])
def test_transpositions_cancel_across_a_reshape_that_adds_an_axis(steps, order, count):
    s = Sketch()
    planes = s("TRANSPOSE", s("RESHAPE", s.x, [2, 30, 4]), [0, 2, 1])
    assert len(steps(s, s("TRANSPOSE", s("RESHAPE", planes, [2, 4, 30, 1]), order))) == count


@pytest.mark.parametrize("middle", [None, "ABS"])
def test_cancelled_transpositions_still_demand_their_rank(middle):
    s = Sketch()
    planes = s("TRANSPOSE", s.x, TO_NCHW)
    model = s.finish(s("TRANSPOSE", s(middle, planes) if middle else planes, TO_NHWC))
    with Interpreter(model) as interpreter:
        with pytest.raises(Refused, match=r"\[3,4\]"):
            interpreter.run(None, [np.ones((3, 4), np.float32)])
        x = np.ones((1, 2, 3, 4), np.float32)
        np.testing.assert_array_equal(interpreter.run(None, [x])[0], x)


def test_an_operand_of_unknown_rank_keeps_its_order(steps):
    s = Sketch()
    planes = s("ADD", s("TRANSPOSE", s.numbers(1, 2, 3, 4), TO_NCHW), s.x)
    steps(s, s("TRANSPOSE", planes, TO_NHWC), x=np.float32([1, 2, 3]))


def relu6_of_sum(s, x, term):
    return s("ADD", x, term, options=schema.AddOptionsT(RELU6))


def erf(s, x):
    s.graph.flex("Erf", [x], [result := s.graph.tensor([])])
    return result


def gelu_by_tanh(s, x, cubic=0.044715):
    inner = s("MUL", s("ADD", x, s("MUL", s("POW", x, 3.0), cubic)), math.sqrt(2 / math.pi))
    return s("MUL", s("MUL", 0.5, x), s("ADD", s("TANH", inner), 1.0))


def ramps(s, x, other=None):
    lower = s("MUL", s("SUB", x, s("ABS", other or x)), s.numbers(4))
    return s("ADD", s("RELU", x), lower)


def keras_prelu(s, x, other=None):
    lower = s("MUL", s("NEG", s.numbers(6, 4)), s("RELU", s("NEG", other or x)))
    return s("ADD", s("RELU", x), lower)


def half(s, value):
    return s("DEQUANTIZE", np.float16(value))


SPELLED = {
    "swish": lambda s, x: s("MUL", s("LOGISTIC", x), x),
    "hard swish": lambda s, x: s("MUL", s("MUL", x, relu6_of_sum(s, x, 3.0)), 1 / 6),
    "divided": lambda s, x: s("MUL", x, s("DIV", s("RELU6", s("ADD", half(s, 3), x)), half(s, 6))),
    "gelu": lambda s, x: s("MUL", s("MUL", x, s("ADD", erf(s, s("DIV", x, 2**0.5)), 1.0)), 0.5),
    "gelu by tanh": gelu_by_tanh,
    "ramps": ramps,
    "prelu": keras_prelu,
}
SOMETHING_ELSE = {
    "another slope": lambda s, x: s("MUL", s("LOGISTIC", s("MUL", x, 1.702)), x),
    "another source": lambda s, x: s("MUL", s("LOGISTIC", s("ABS", x)), x),
    "another offset": lambda s, x: s("MUL", s("MUL", x, relu6_of_sum(s, x, 2.0)), 1 / 6),
    "a higher rank": lambda s, x: s("MUL", s("MUL", x, relu6_of_sum(s, x, [[[[[3.0]]]]])), 1 / 6),
    "a clamp": lambda s, x: s("MUL", s("LOGISTIC", x), x, options=schema.MulOptionsT(RELU)),
    "another cubic": lambda s, x: gelu_by_tanh(s, x, 0.0447),
    "another ramp": lambda s, x: ramps(s, x, s("TANH", x)),
    "another prelu": lambda s, x: keras_prelu(s, x, s("TANH", x)),
}


@pytest.mark.parametrize("spell", SPELLED.values(), ids=SPELLED)
def test_a_spelled_out_activation_is_one_step(steps, spell):
    s = Sketch()
    x = np.float32([np.nan, np.inf, -np.inf, *np.linspace(-12, 12, math.prod(SHAPE) - 3)])
    (step,) = steps(s, spell(s, s.x), x=x)
    assert step != "formula"


@pytest.mark.parametrize("spell", SOMETHING_ELSE.values(), ids=SOMETHING_ELSE)
def test_what_only_resembles_an_activation_stays(steps, spell):
    s = Sketch()
    assert "formula" in steps(s, spell(s, s.x))


def test_a_gate_that_has_another_reader_stays(steps):
    s = Sketch()
    gate = s("LOGISTIC", s.x)
    assert steps(s, s("MUL", s.x, gate), gate) == ["LOGISTIC", "MUL"]


def test_8_bit_steps_of_one_tensor_are_one_table(steps):
    s = Sketch("int8")
    swish = s("MUL", s.x, s("LOGISTIC", s.x))
    floats = s("FLOOR", s("DEQUANTIZE", swish, dtype="float32"), dtype="float32")
    assert len(steps(s, s("SUB", np.int8(7), s("QUANTIZE", floats)))) == 1


def test_a_table_does_not_take_in_vectors(steps):
    s = Sketch("int8")
    assert len(steps(s, s("MUL", s("TANH", s.x), np.int8([1, 20, -30, 40])))) == 2


def test_a_step_that_refuses_some_values_is_not_tabulated():
    s = Sketch("int8")
    with Interpreter(s.finish(s("TANH", s("RSQRT", s.x)))) as interpreter:
        interpreter.run(None, [np.full(SHAPE, 100, np.int8)])
        with pytest.raises(Refused, match="negative"):
            interpreter.run(None, [np.full(SHAPE, -100, np.int8)])


def depthwise(s, x):
    options = schema.DepthwiseConv2DOptionsT(schema.Padding.SAME, 1, 1, 1)
    return s("DEPTHWISE_CONV_2D", x, s.numbers(1, 2, 3, 4), s.numbers(4), options=options)


LAYERS = {
    "dense": lambda s, x: s.convolve(x),
    "depthwise": depthwise,
    "connected": lambda s, x: s(
        "FULLY_CONNECTED", x, s.numbers(4, 4), -1, options=schema.FullyConnectedOptionsT()
    ),
    "reshaped": lambda s, x: s("RESHAPE", s.convolve(x), [2, -1, 4]),
}


@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_a_layer_takes_over_a_batch_normalisation(steps, layer):
    s = Sketch()
    scaled = s("MUL", s("MUL", s.numbers(4), layer(s, s.x)), 0.7)
    assert len(steps(s, s("RELU6", s("ADD", scaled, s.numbers(4))))) == 1


@pytest.mark.parametrize(
    "sketch",
    [
        lambda s: s("ADD", s.convolve(s.x, activation=RELU), s.numbers(4)),
        lambda s: s("ADD", s.convolve(s.x), s.numbers(6, 1)),
        lambda s: s("ADD", s.convolve(s.x), s.numbers(1, 1, 1, 1, 4)),
        lambda s: s("ADD", s("RESHAPE", s.convolve(s.x), [-1, 4, 1]), s.numbers(4)),
        lambda s: s("MUL", s.convolve(s.x), [1, 2, np.inf, 4]),
    ],
)
def test_other_constants_stay_outside_a_layer(steps, sketch):
    s = Sketch()
    assert len(steps(s, sketch(s))) == 2


def test_a_sum_takes_over_a_relu(steps):
    s = Sketch()
    assert steps(s, s("RELU", s("ADD", s.x, s.numbers(4)))) == ["ADD"]


@pytest.mark.parametrize("is_training", [False, True])
def test_a_batch_norm_takes_over_one_clamp(steps, is_training):
    s = Sketch()
    results = [s.graph.tensor([]) for _ in range(5)]
    vectors = (s.operand(abs(s.numbers(4))) for _ in range(4))
    s.graph.flex("FusedBatchNorm", [s.x, *vectors], results, is_training=is_training)
    names = steps(s, s("RELU_N1_TO_1", s("RELU6", results[0])), s("RELU_0_TO_1", results[1]))
    assert names == ["FlexFusedBatchNorm", "RELU_N1_TO_1", "RELU_0_TO_1"]
