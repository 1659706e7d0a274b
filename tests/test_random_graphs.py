"""On seeded random graphs, the optimised program gives what the unoptimised reference gives."""

import contextlib
import math
from dataclasses import dataclass

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import Interpreter, Model

GRAPHS = 60  # Of each type.
SAME, VALID = schema.Padding.SAME, schema.Padding.VALID


@dataclass(frozen=True)
class Value:
    """An image. Its batch is the input's, and is left out of `shape`."""

    tensor: int
    shape: tuple[int, int, int]
    quantization: schema.QuantizationParametersT | None


class Grower:
    """Adds one op or idiom at a time, most often to a recent result."""

    def __init__(self, rng, model, graph, dtype, depth=0):
        self.rng, self.model, self.graph, self.dtype, self.depth = rng, model, graph, dtype, depth
        self.values = []

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def new(self, shape, like=None):
        quantization = like.quantization if like else None
        if self.dtype == "int8" and not like:
            scale, zero_point = self.pick(0.02, 0.03, 0.047), self.pick(0, -128, -7, 20)
            quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])
        tensor = self.graph.tensor([1, *shape], self.dtype, quantization=quantization)
        return Value(tensor, tuple(shape), quantization)

    def op(self, name, inputs, shape, options=None, like=None):
        result = self.new(shape, like)
        tensors = [item.tensor if isinstance(item, Value) else item for item in inputs]
        self.graph.builtin(name, tensors, [result.tensor], options)
        return result

    def ints(self, values):
        return self.graph.constant(np.int32(values))

    def activation(self):
        return self.pick(0, 0, *range(1, 4))

    def weights(self, shape, spread, axis=0, per_channel=True):
        values = self.rng.normal(0, spread, shape).astype(np.float32)
        form = "int8" if self.dtype == "int8" else self.pick("plain", "plain", "float16")
        if form == "int8":
            count = shape[axis] if per_channel else 1
            scales = (spread / self.rng.uniform(30, 40, count)).tolist()
            quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[0] * count, quantizedDimension=axis
            )
            steps = np.int8(np.clip(values * 35 / spread, -127, 127))
            return self.graph.constant(steps, quantization=quantization)
        if form == "plain":
            return self.graph.constant(values)
        widened = self.graph.tensor(shape)
        self.graph.builtin("DEQUANTIZE", [self.graph.constant(np.float16(values))], [widened])
        return widened

    def bias(self, count):
        if self.dtype == "int8":
            return self.ints(self.rng.integers(-500, 500, count))
        return self.weights([count], 0.3)

    def convolve(self, x):
        size, stride = self.pick(1, 3, 3), self.pick(1, 1, 2)
        padding = self.pick(SAME, VALID) if min(x.shape[:2]) >= size else SAME
        if self.pick(False, False, True):
            x = self.pad(x)
        cut = 0 if padding == SAME else size - 1
        sides = [math.ceil((side - cut) / stride) for side in x.shape[:2]]
        fields = {"padding": padding, "strideH": stride, "strideW": stride}
        fields["fusedActivationFunction"] = self.activation()
        depth = x.shape[2]
        if self.pick(False, False, True):
            operands = [x, self.weights([1, size, size, depth], 1 / size, 3), self.bias(depth)]
            options = schema.DepthwiseConv2DOptionsT(depthMultiplier=1, **fields)
            return self.op("DEPTHWISE_CONV_2D", operands, [*sides, depth], options)
        count = self.pick(depth, 3, 8, 20)
        kernel = self.weights([count, size, size, depth], 1 / size / math.sqrt(depth))
        options = schema.Conv2DOptionsT(**fields)
        return self.op("CONV_2D", [x, kernel, self.bias(count)], [*sides, count], options)

    def connect(self, x):
        count = self.pick(x.shape[2], 5, 17)
        matrix = self.weights([count, x.shape[2]], 1 / math.sqrt(x.shape[2]))
        options = schema.FullyConnectedOptionsT(self.activation(), keepNumDims=True)
        operands = [x, matrix, self.pick(-1, self.bias(count))]
        return self.op("FULLY_CONNECTED", operands, [*x.shape[:2], count], options)

    def pad(self, x):
        amounts = self.rng.integers(0, 3, (4, 2)) * [[0], [1], [1], [self.pick(0, 0, 0, 1)]]
        shape = (x.shape + amounts[1:].sum(1)).tolist()
        padded = self.op("PAD", [x, self.ints(amounts)], shape, like=x)
        self.values.append(padded)  # So that it may get a second reader.
        return padded

    def pool(self, x):
        options = schema.Pool2DOptionsT(SAME, 1, 1, 2, 3, self.activation())
        return self.op(self.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), [x], x.shape, options, like=x)

    def map(self, x):
        name = self.pick("RELU", "RELU6", "RELU_N1_TO_1", "HARD_SWISH", "ABS")
        return self.op(name, [x], x.shape, like=self.pick(x, None))

    def combine(self, x):
        other = self.pick(*(value for value in self.values if value.shape == x.shape))
        kind = self.pick("peer", "peer", "constant", "mean")
        if kind == "constant":
            other = self.weights(self.pick([1], [x.shape[2]]), 1, per_channel=False)
        elif kind == "mean":
            shape, keep = [1, 1, x.shape[2]], schema.ReducerOptionsT(True)
            other = self.op("MEAN", [other, self.ints([1, 2])], shape, keep)
        name = self.pick("Add", "Add", "Sub", "Mul")
        options = getattr(schema, name + "OptionsT")(self.activation())
        return self.op(name.upper(), self.pick([x, other], [other, x]), x.shape, options)

    def join(self, x):
        peers = [value for value in self.values if value.shape[:2] == x.shape[:2]]
        other = self.pick(*(peer for peer in peers if peer.quantization is x.quantization))
        shape = [*x.shape[:2], x.shape[2] + other.shape[2]]
        return self.op("CONCATENATION", [x, other], shape, schema.ConcatenationOptionsT(3), like=x)

    def split(self, x):
        if x.shape[2] % 2:
            return self.op("SLICE", [x, self.ints([0] * 4), self.ints([-1] * 4)], x.shape, like=x)
        halves = [self.new([*x.shape[:2], x.shape[2] // 2], x) for _ in range(2)]
        outputs = [half.tensor for half in halves]
        self.graph.builtin("SPLIT", [self.ints(3), x.tensor], outputs, schema.SplitOptionsT(2))
        self.values.append(halves[0])
        return halves[1]

    def rearrange(self, x):
        order = self.rng.permutation(3)
        shape = [x.shape[axis] for axis in order]
        if self.pick(False, True):
            return self.op("TRANSPOSE", [x, self.ints([0, *(order + 1)])], shape, like=x)
        return self.op("RESHAPE", [x, self.ints([-1, *shape])], shape, like=x)

    def reorder(self, x):
        """Some steps with the channels first, as in models from PyTorch."""
        shape = [x.shape[2], *x.shape[:2]]
        x = self.op("TRANSPOSE", [x, self.ints([0, 3, 1, 2])], shape, like=x)
        for _ in range(self.pick(0, 1, 2, 3)):
            self.values.append(x)
            x = self.pick(self.map, self.gate, self.combine, self.pad, self.join, self.split)(x)
        self.values.append(x)
        shape = [*x.shape[1:], x.shape[0]]
        return self.op("TRANSPOSE", [x, self.ints([0, 2, 3, 1])], shape, like=x)

    def gate(self, x):
        return self.op("MUL", [x, self.op("LOGISTIC", [x], x.shape)], x.shape, schema.MulOptionsT())

    def normalize(self, x):
        """Layer, instance or RMS norm. Its parts may get other readers."""
        axes = self.pick([3], [1, 2])
        small = [1 if axis + 1 in axes else length for axis, length in enumerate(x.shape)]

        def mean(value):
            return self.op("MEAN", [value, self.ints(axes)], small, schema.ReducerOptionsT(True))

        if self.dtype != "float32":
            return self.gate(x)
        x = self.pick(x, self.op("SUB", [x, mean(x)], x.shape))
        variance = mean(self.op("SQUARE", [x], x.shape))
        padded = self.op("ADD", [variance, self.graph.constant(np.float32(0.5))], small)
        plain = self.op("MUL", [x, self.op("RSQRT", [padded], small)], x.shape)
        self.values += [x, plain]
        return self.op("MUL", [plain, self.weights([x.shape[2]], 1)], x.shape)

    def attend(self, x):
        """Each row of the image is a head."""
        if self.dtype != "float32":
            return self.gate(x)
        peers = [value for value in self.values if value.shape == x.shape]
        square = [*x.shape[:2], x.shape[1]]
        options = schema.BatchMatMulOptionsT(adjY=True)
        scores = self.op("BATCH_MATMUL", [x, self.pick(*peers)], square, options)
        scores = self.op("MUL", [scores, self.graph.constant(np.float32(0.1))], square)
        if self.pick(False, True):
            scores = self.op("ADD", [scores, self.weights(square[self.pick(1, 2) :], 1)], square)
        weights = self.op("SOFTMAX", [scores], square, schema.SoftmaxOptionsT(1))
        options = schema.BatchMatMulOptionsT()
        return self.op("BATCH_MATMUL", [weights, self.pick(*peers)], x.shape, options)

    def measure(self, x):
        """A reshape to a shape that is computed, and so folded."""
        dims = self.graph.tensor([4], "int32")
        self.graph.builtin(
            "SHAPE", [x.tensor], [dims], schema.ShapeOptionsT(schema.TensorType.INT32)
        )
        return self.op("RESHAPE", [x, dims], x.shape, like=x)

    def subgraph(self, x):
        """One that keeps the shape of an image, and counts down."""
        inner = Grower(self.rng, self.model, self.model.graph(""), self.dtype, self.depth + 1)
        graph = inner.graph
        count, first = graph.input([], "int32"), inner.new(x.shape, x)
        graph.table.inputs.append(first.tensor)
        graph.builtin(
            "SUB", [count, inner.ints(1)], [graph.output([], "int32")], schema.SubOptionsT()
        )
        inner.grow(first, self.pick(0, 2, 4))
        last = [value for value in inner.values if value.shape == x.shape][-1]
        if last.quantization is not x.quantization:
            last = inner.op("QUANTIZE", [last], x.shape, like=x)
        graph.table.outputs.append(last.tensor)
        return graph.index

    def call(self, x):
        if self.depth == 2:
            return self.map(x)
        result, operands = self.new(x.shape, x), [self.ints(self.pick(0, 1, 3)), x.tensor]
        name = self.pick("WHILE", "IF", "STABLEHLO_COMPOSITE")
        if name == "WHILE":
            test = self.model.graph("")
            count, _ = test.input([], "int32"), test.input([1, *x.shape], self.dtype)
            test.builtin("GREATER", [count, test.constant(np.int32(0))], [test.output([], "bool")])
            options = schema.WhileOptionsT(test.index, self.subgraph(x))
        elif name == "IF":
            operands.insert(0, self.graph.constant(np.array(self.pick(False, True))))
            options = schema.IfOptionsT(self.subgraph(x), self.subgraph(x))
        else:
            options = schema.StableHLOCompositeOptionsT("unknown", self.subgraph(x), [0])
        self.graph.builtin(name, operands, [self.graph.tensor([], "int32"), result.tensor], options)
        return result

    def grow(self, first, count):
        self.values.append(first)
        steps = [self.convolve, self.map, self.combine] * 3 + [self.connect, self.pad, self.pool]
        steps += [self.join, self.split, self.rearrange, self.measure, self.call]
        steps += [self.reorder, self.reorder, self.gate, self.normalize, self.attend]
        for _ in range(count):
            x = self.pick(*self.values[-2:], self.values[-1], self.pick(*self.values))
            self.values.append(self.pick(*steps)(x))


def random_model(rng, dtype):
    model = Model()
    grower = Grower(rng, model, model.main, dtype)
    first = grower.new(rng.integers(1, 10, 3).tolist())
    grower.grow(first, rng.integers(4, 24))
    read = {tensor for node in model.main.table.operators for tensor in node.inputs}
    ends = [value for value in grower.values if value.tensor not in read]
    # Some ends stay dead, and something in the midst is an output too.
    outputs = [*ends[::2], grower.values[-1], grower.pick(*grower.values)]
    model.main.table.inputs = [first.tensor]
    model.main.table.outputs = [value.tensor for value in outputs]
    return bytes(model), first.shape


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_the_optimised_program_agrees_with_the_reference(dtype, monkeypatch):
    varied = 0
    for seed in range(GRAPHS):
        rng = np.random.default_rng(seed)
        model, shape = random_model(rng, dtype)
        with contextlib.ExitStack() as stack:
            monkeypatch.setenv("FLEXLITE_REFERENCE", "1")
            reference = stack.enter_context(Interpreter(model))
            monkeypatch.delenv("FLEXLITE_REFERENCE")
            one, two = (stack.enter_context(Interpreter(model, threads)) for threads in (1, 2))
            for batch in 1, 3, 3, 2:
                x = rng.normal(0, 1, (batch, *shape))
                x = np.float32(x) if dtype == "float32" else np.int8(np.clip(x * 50, -128, 127))
                results = (interpreter.run(None, [x]) for interpreter in (reference, one, two))
                for expected, got, threaded in zip(*results, strict=True):
                    tolerance = 1e-4 * max(1, np.abs(expected).max()) * (dtype == "float32")
                    np.testing.assert_allclose(got, expected, 0, tolerance, err_msg=f"seed {seed}")
                    np.testing.assert_array_equal(threaded, got, f"seed {seed}")
            varied += len(np.unique(expected)) > 3
    assert varied > GRAPHS / 2  # Or saturation would hide faults.
