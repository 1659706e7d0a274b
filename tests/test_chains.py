"""Steps that take turns on bands of rows give what they give one after the other."""

import math

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter, Model
from tests.test_random_graphs import SAME, VALID, Grower

GRAPHS = 25  # Of each type.


class ChainGrower(Grower):
    """Only ops that can work in bands, with windows of every kind."""

    def convolve(self, x, size=None, count=None):
        size = size or self.pick((1, 1), (1, 1), (3, 3), (3, 3), (5, 1), (2, 3))
        stride, dilation = self.pick((1, 1), (1, 1), (1, 1), (1, 1), (1, 2), (2, 1), (3, 1))
        padding = self.pick(SAME, SAME, VALID) if min(x.shape[:2]) > 12 else SAME
        cuts = [(side - 1) * dilation * (padding == VALID) for side in size]
        sides = [math.ceil((x.shape[axis] - cuts[axis]) / stride) for axis in (0, 1)]
        fields = {"padding": padding, "strideH": stride, "strideW": stride}
        fields |= {"dilationHFactor": dilation, "dilationWFactor": dilation}
        depth, taps = x.shape[2], math.prod(size)
        if taps > 1 and self.pick(False, True, True):
            operands = [x, self.weights([1, *size, depth], taps**-0.5, 3), self.bias(depth)]
            options = schema.DepthwiseConv2DOptionsT(depthMultiplier=1, **fields)
            return self.op("DEPTHWISE_CONV_2D", operands, [*sides, depth], options)
        count = count or self.pick(depth, 16, 40)
        operands = [x, self.weights([count, *size, depth], (taps * depth) ** -0.5)]
        options = schema.Conv2DOptionsT(**fields)
        return self.op("CONV_2D", [*operands, self.bias(count)], [*sides, count], options)

    def widen(self, x):
        amounts = [[0, 0], [0, 0], [0, 0], [self.pick(0, 3), 5]]
        shape = [*x.shape[:2], x.shape[2] + sum(amounts[3])]
        return self.op("PAD", [x, self.ints(amounts)], shape, like=x)

    def grow(self, first, count):
        self.values.append(first)
        steps = [self.convolve, self.combine] * 3 + [self.map, self.join, self.widen, self.pool]
        for _ in range(count):
            self.values.append(self.pick(*steps)(self.values[-1]))


def random_models(rng, dtype):
    """The second has every tensor as an output, which leaves nothing to keep inside a chain."""
    model = Model()
    grower = ChainGrower(rng, model, model.main, dtype)
    first = grower.new([*rng.integers(50, 100, 2).tolist(), grower.pick(19, 32)])
    grower.grow(first, rng.integers(3, 10))
    model.main.table.inputs = [first.tensor]
    model.main.table.outputs = [grower.values[-1].tensor]
    chained = bytes(model)
    model.main.table.outputs = [value.tensor for value in reversed(grower.values[1:])]
    return chained, bytes(model), first.shape


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_chains_agree_with_single_steps(dtype):
    linked = set()
    for seed in range(GRAPHS):
        rng = np.random.default_rng(seed)
        chained, single, shape = random_models(rng, dtype)
        with (
            Interpreter(single) as plain,
            Interpreter(chained) as one,
            Interpreter(chained, 2) as two,
        ):
            for batch in 1, 2:
                x = rng.standard_normal((batch, *shape), np.float32)
                x = x if dtype == "float32" else np.int8(np.clip(x * 50, -128, 127))
                expected, got = plain.run(None, [x])[0], one.run(None, [x])[0]
                tolerance = 1e-5 * max(1, np.abs(expected).max()) * (dtype == "float32")
                assert np.abs(np.float32(got) - expected).max() <= tolerance, f"seed {seed}"
                assert np.array_equal(two.run(None, [x])[0], got), f"seed {seed}"
            linked |= {step.op for step in two.profile(x) + one.profile(x) if step.in_bands}
    assert linked >= {"CONV_2D", "DEPTHWISE_CONV_2D", "ADD", "MUL", "CONCATENATION", "PAD"}
    assert "MAX_POOL_2D" in linked


def residual_block():
    model = Model()
    grower = Grower(np.random.default_rng(0), model, model.main, "int8")
    x = grower.new([256, 128, 8])
    fields = {"padding": SAME, "strideH": 1, "strideW": 1}
    pointwise = schema.Conv2DOptionsT(**fields)
    expansion = [x, grower.weights([96, 1, 1, 8], 0.3), grower.bias(96)]
    wide = grower.op("CONV_2D", expansion, [256, 128, 96], pointwise)
    filtering = [wide, grower.weights([1, 3, 3, 96], 0.3, 3), grower.bias(96)]
    wide = grower.op(
        "DEPTHWISE_CONV_2D", filtering, wide.shape, schema.DepthwiseConv2DOptionsT(**fields)
    )
    projection = [wide, grower.weights([8, 1, 1, 96], 0.1), grower.bias(8)]
    narrow = grower.op("CONV_2D", projection, x.shape, pointwise)
    total = grower.op("ADD", [narrow, x], x.shape, schema.AddOptionsT())
    model.main.table.inputs, model.main.table.outputs = [x.tensor], [total.tensor]
    return model, x, total


def test_the_wide_tensors_of_a_residual_block_take_no_memory():
    model, x, _ = residual_block()
    with Interpreter(model) as interpreter:
        steps = interpreter.profile(np.zeros([1, *x.shape], np.int8))
        assert [step.in_bands for step in steps] == [True] * 4
        assert [step.multiply_adds // (256 * 128 * 96) for step in steps] == [8, 9, 8, 0]
        assert interpreter.memory_use().peak_bytes < 256 * 128 * 96 / 2


def test_a_chain_may_write_over_its_input():
    model, x, total = residual_block()
    image = np.random.default_rng(0).integers(-50, 50, [1, *x.shape], np.int8)
    shared = np.zeros(image.size, np.int8)
    with Interpreter(model, 2) as interpreter:
        expected = interpreter.run(None, [image])[0]
        for value in x, total:
            interpreter.adopt(value.tensor, shared)
        interpreter.run(None, [image])
    assert np.array_equal(shared, expected.ravel())
