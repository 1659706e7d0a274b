"""The fused recurrent ops: float forms against float64 NumPy, and integer ones against LiteRT."""

import copy

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter as LiteRT

from tests.casekit.runners import Refused
from tests.litertkit import assert_close, run_litert
from tests.modelkit import Interpreter, Model, run
from tests.test_composites import composite
from tests.test_conv_ops import quantization

ACTIVATIONS = [
    lambda x: x,
    lambda x: np.maximum(x, 0),
    lambda x: np.clip(x, -1, 1),
    lambda x: np.clip(x, 0, 6),
    np.tanh,
    np.signbit,
]
RELU, TANH = 1, 4


def logistic(x):
    return 1 / (1 + np.exp(-x))


class Layer:
    """One direction of a float LSTM. Lists run over the input, forget, cell and output gates."""

    def __init__(self, seed, width, cells, parts="", aux_width=0):
        rng = np.random.default_rng(seed)
        self.cells, self.outputs = cells, cells - 2 * ("projection" in parts)

        def values(*shape, present=True):
            size = np.sqrt(max(shape[-1], 1)) if len(shape) > 1 else 1
            return (rng.uniform(-1, 1, shape) / size).astype(np.float32) if present else None

        def gates(*shape, present=True):
            wanted = ["cifg" not in parts, True, True, True]
            return [values(*shape, present=present and gate) for gate in wanted]

        self.direct, self.recurrent = gates(cells, width), gates(cells, self.outputs)
        if "diagonal" in parts:
            self.recurrent[1] = values(cells)
        self.aux = gates(cells, aux_width, present=aux_width)
        self.peepholes = gates(cells, present="peephole" in parts)
        self.peepholes[2] = None
        self.norms, self.biases = gates(cells, present="norm" in parts), gates(cells)
        self.projection = [
            values(*shape, present="projection" in parts)
            for shape in ([self.outputs, cells], [self.outputs])
        ]
        peepholes = self.peepholes[:2] + self.peepholes[3:]
        self.weights = [*self.direct, *self.recurrent, *peepholes, *self.biases, *self.projection]
        self.output, self.cell = np.zeros((1, self.outputs)), np.zeros((1, cells))

    def gate(self, index, x, aux):
        recurrent = self.recurrent[index]
        recurrent = recurrent if recurrent.ndim == 2 else np.diag(recurrent)
        total = x @ self.direct[index].T + self.output @ recurrent.T
        if self.aux[index] is not None:
            total += aux @ self.aux[index].T
        if self.peepholes[index] is not None:
            total += self.cell * self.peepholes[index]
        if self.norms[index] is not None:
            total -= total.mean(1, keepdims=True)
            total *= self.norms[index] / np.sqrt(total.var(1, keepdims=True) + 1e-8)
        return total + self.biases[index]

    def step(self, x, aux=None, activation=np.tanh, clip=np.inf):
        kept = logistic(self.gate(1, x, aux))
        admitted = 1 - kept if self.direct[0] is None else logistic(self.gate(0, x, aux))
        cell = self.cell * kept + admitted * activation(self.gate(2, x, aux))
        self.cell = np.clip(cell, -clip, clip)
        self.output = logistic(self.gate(3, x, aux)) * activation(self.cell)
        if self.projection[0] is not None:
            self.output = self.output @ self.projection[0].T + self.projection[1]
            self.output = np.clip(self.output, -clip, clip)
        return self.output

    def states(self, graph, batch):
        return [graph.tensor([batch, n], isVariable=True) for n in (self.outputs, self.cells)]


def constants(graph, arrays):
    return [-1 if array is None else graph.constant(array) for array in arrays]


def sequence_lstm(layer, shape, activation=TANH, clip=0.0):
    """Batch-major."""
    model = Model()
    main = model.main
    operands = [main.input(shape), *constants(main, layer.weights), *layer.states(main, shape[0])]
    options = schema.UnidirectionalSequenceLSTMOptionsT(activation, clip, clip)
    operands += constants(main, layer.norms)
    main.builtin("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, [main.output([])], options)
    return model


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


@pytest.mark.parametrize(
    ("parts", "shape", "cells", "activation"),
    [
        ("", (1, 70, 33), 150, TANH),
        ("cifg peephole norm projection", (5, 23, 9), 37, TANH),
        ("diagonal", (50, 3, 1), 8, TANH),
        ("", (2, 3, 0), 4, TANH),
        *(("peephole", (2, 4, 5), 11, activation) for activation in (0, 1, 2, 3, 5)),
    ],
)
def test_a_float_lstm_carries_its_state_at_any_thread_count(parts, shape, cells, activation):
    layer = Layer(1, shape[2], cells, parts)
    model = sequence_lstm(layer, shape, activation, clip=0.75)
    with Interpreter(model) as one, Interpreter(model, threads=3) as three:
        for seed in range(2):
            x = noise(*shape, seed=seed)
            steps = [
                layer.step(row, None, ACTIVATIONS[activation], 0.75) for row in x.swapaxes(0, 1)
            ]
            (got,) = one.run(None, [x])
            np.testing.assert_allclose(got, np.stack(steps, 1), atol=1e-5)
            np.testing.assert_array_equal(three.run(None, [x])[0], got)


@pytest.mark.parametrize("shape", [(0, 3, 2), (3, 0, 2)])
def test_an_empty_sequence_gives_an_empty_result(shape):
    (got,) = run(sequence_lstm(Layer(1, 2, 4), shape), noise(*shape))
    assert got.shape == (*shape[:2], 4)


def test_merged_directions_keep_the_batch_items_apart():
    """LiteRT writes past its states here."""
    x, aux = noise(7, 20, 3), noise(7, 20, 6, seed=1)
    layers = Layer(1, 3, 5, aux_width=6), Layer(2, 3, 9, "projection", aux_width=6)
    model = Model()
    main = model.main
    operands = [main.input(x.shape), *constants(main, layers[0].weights + layers[1].weights)]
    operands += [*layers[0].states(main, 7), *layers[1].states(main, 7), main.input(aux.shape)]
    operands += constants(main, layers[0].aux + layers[1].aux)
    options = schema.BidirectionalSequenceLSTMOptionsT(TANH, mergeOutputs=True, timeMajor=False)
    main.builtin("BIDIRECTIONAL_SEQUENCE_LSTM", operands, [main.output([])], options)
    forward = [layers[0].step(x[:, t], aux[:, t]) for t in range(20)]
    backward = [layers[1].step(x[:, t], aux[:, t]) for t in reversed(range(20))]
    want = np.concatenate([np.stack(forward, 1), np.stack(backward[::-1], 1)], 2)
    np.testing.assert_allclose(run(model, x, aux)[0], want, atol=1e-5)


@pytest.mark.parametrize("dtype", ["int8", "int4"])
def test_a_hybrid_time_major_rnn_goes_through_its_sequence_once(dtype):
    """LiteRT goes through it once for each step."""
    rng, x = np.random.default_rng(3), noise(4, 2, 6)
    model = Model()
    main = model.main
    operands, wanted = [main.input(x.shape)], []
    for order in (1, -1):
        stored, scales = rng.integers(-7, 8, (2, 6, 6), np.int8), rng.uniform(0.03, 0.06, 6)
        for matrix in stored:
            data = matrix if dtype == "int8" else matrix[:, ::2] & 15 | matrix[:, 1::2] << 4
            rows = schema.QuantizationParametersT(scale=scales.tolist(), zeroPoint=[0] * 6)
            buffer = model.buffer(data.tobytes())
            operands.append(main.tensor([6, 6], dtype, buffer=buffer, quantization=rows))
        operands += [main.constant(noise(6)), main.tensor([2, 6], isVariable=True)]
        direct, recurrent = stored * scales[:, None]
        states = [np.zeros((2, 6))]
        for row in x[::order]:
            states.append(np.tanh(row @ direct.T + states[-1] @ recurrent.T + noise(6)))
        wanted.append(states[1:][::order])
    options = schema.BidirectionalSequenceRNNOptionsT(True, TANH)
    outputs = [main.output([]), main.output([])]
    main.builtin("BIDIRECTIONAL_SEQUENCE_RNN", [*operands, -1, -1, -1], outputs, options)
    np.testing.assert_allclose(run(model, x), wanted, atol=0.01)


def pruned_weights(graph, rng, rows, blocks, sparse):
    """int8 weights in blocks of 1 by 16, of which about half are left out."""
    kept = rng.random((rows, blocks)) < 0.5
    values = rng.integers(-127, 128, (rows, blocks, 16), np.int8) * kept[..., None]
    if not sparse:
        return graph.constant(values.reshape(rows, -1), quantization=quantization(0.003, 0))
    tag = schema.SparseIndexVector.Int32Vector
    starts = schema.Int32VectorT([0, *np.cumsum(kept.sum(1)).tolist()])
    places = schema.Int32VectorT(np.nonzero(kept)[1].tolist())
    levels = [schema.DimensionMetadataT(denseSize=size) for size in (rows, 16)]
    levels.insert(1, schema.DimensionMetadataT(1, 0, tag, starts, tag, places))
    return graph.tensor(
        [rows, 16 * blocks],
        "int8",
        buffer=graph.model.buffer(values[kept].tobytes()),
        sparsity=schema.SparsityParametersT([0, 1, 2], [1], levels),
        quantization=quantization(0.003, 0),
    )


def pruned_lstm(sparse):
    rng, model = np.random.default_rng(4), Model()
    main = model.main
    operands = [main.input([2, 48])]
    operands += [pruned_weights(main, rng, 32, blocks, sparse) for blocks in [3] * 4 + [1] * 4]
    operands += [-1] * 3 + [main.constant(noise(32, seed=gate)) for gate in range(4)]
    operands += [pruned_weights(main, rng, 16, 2, sparse), main.constant(noise(16))]
    operands += [main.input([2, width], isVariable=True) for width in (16, 32)]
    main.builtin("LSTM", operands + [-1] * 4, [main.output([])], schema.LSTMOptionsT(TANH))
    return model


def test_sparse_weights_give_what_dense_ones_do_in_litert():
    inputs = noise(2, 48), noise(2, 16, seed=1), noise(2, 32, seed=2)
    (want,) = run_litert(pruned_lstm(sparse=False), *inputs)
    assert_close(run(pruned_lstm(sparse=True), *inputs)[0], want, 1e-5)


def test_weights_that_are_inputs_are_read_for_each_run():
    model = Model()
    main = model.main
    shapes = [(2, 3), (4, 3), (4, 4), (4,)]
    operands = [*(main.input(shape) for shape in shapes), main.tensor([2, 4], isVariable=True)]
    main.builtin("RNN", operands, [main.output([])], schema.RNNOptionsT(TANH))
    state = np.zeros((2, 4))
    with Interpreter(model) as interpreter:
        for seed in range(3):
            x, direct, recurrent, bias = inputs = [noise(*shape, seed=seed) for shape in shapes]
            state = np.tanh(x @ direct.T + state @ recurrent.T + bias)
            np.testing.assert_allclose(interpreter.run(None, inputs)[0], state, atol=1e-6)


class Integers:
    """Builds a quantised model of random values, and holds its results to LiteRT's."""

    def __init__(self, seed):
        self.rng, self.model = np.random.default_rng(seed), Model()
        self.main = self.model.main

    def values(self, shape, dtype, most=None):
        limits = np.iinfo(dtype)
        bounds = (-most, most) if most else (limits.min, limits.max)
        return self.rng.integers(*bounds, shape, dtype, endpoint=True)

    def encoding(self, scale, zero_point=0, exact=False):
        scale *= 1 if exact else self.rng.uniform(0.8, 1.2)
        return {"quantization": quantization(scale, zero_point)}

    def constant(self, shape, dtype, scale, most=None, zero_point=0):
        values = self.values(shape, dtype, most)
        return self.main.constant(values, **self.encoding(scale, zero_point))

    def state(self, shape, dtype, scale, zero_point=0):
        encoding = self.encoding(scale, zero_point, exact=True)
        return self.main.tensor(shape, dtype, isVariable=True, **encoding)

    def check(self, shape, dtype):
        original = LiteRT(model_content=bytes(self.model))
        original.allocate_tensors()
        with Interpreter(self.model) as interpreter:
            for _ in range(6):
                x = self.values(shape, dtype)
                original.set_tensor(self.main.table.inputs[0], x)
                original.invoke()
                results = interpreter.run(None, [x])
                for got, index in zip(results, self.main.table.outputs, strict=True):
                    np.testing.assert_array_equal(got, original.get_tensor(index))
        assert len(np.unique(results[0])) > 8


def integer_lstm(parts, cell_bits, seed=0):
    kit = Integers(seed)
    main = kit.main
    batch, width, cells = 3, 21, 35
    outputs = 19 if "projection" in parts else cells
    one_step = "narrow" in parts
    shape = [batch, width] if one_step else [20, batch, width]
    shape = [batch, 20, width] if "batch_major" in parts else shape

    def gates(*arguments, present=True):
        wanted = ["cifg" not in parts, True, True, True]
        return [kit.constant(*arguments) if present and gate else -1 for gate in wanted]

    operands = [main.input(shape, "int8", **kit.encoding(0.01, 9))]
    operands += gates([cells, width], "int8", 0.005) + gates([cells, outputs], "int8", 0.005)
    peepholes = gates([cells], "int16", 3e-5, present="peephole" in parts)
    operands += peepholes[:2] + peepholes[3:] + gates([cells], "int32", 1, 20000)
    projection = [([outputs, cells], "int8", 0.005), ([outputs], "int32", 1, 5000)]
    operands += [kit.constant(*part) if "projection" in parts else -1 for part in projection]
    operands.append(kit.state([batch, outputs], "int8", 0.008, -3))
    operands.append(kit.state([batch, cells], "int16", 2.0**-cell_bits))
    operands += gates([cells], "int16", 5e-5, present="norm" in parts)
    result = main.output([], "int8", **kit.encoding(0.008, -3, exact=True))
    clips = (0.9, 0.7) if "clip" in parts else (0, 0)
    if one_step:
        node = main.builtin("LSTM", operands, [result], schema.LSTMOptionsT(TANH, *clips))
        intermediates = [("int16", 3e-4, 0), ("int8", 0.03, 5), ("int8", 0.02, -4)] * 4
    else:
        options = schema.UnidirectionalSequenceLSTMOptionsT(TANH, *clips, shape[0] != batch)
        node = main.builtin("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, [result], options)
        intermediates = [("int16", 3e-4, 0)] * 4 + [("int8", 0.006, 7)]
    node.intermediates = [main.tensor([0], t, **kit.encoding(*rest)) for t, *rest in intermediates]
    return kit, shape


@pytest.mark.parametrize(
    ("parts", "cell_bits"),
    [
        *(("", bits) for bits in range(9, 16)),
        ("cifg peephole norm", 11),
        ("peephole projection clip", 12),
        ("peephole projection norm batch_major", 12),
        ("narrow cifg projection norm", 15),
        ("narrow projection norm clip", 15),
    ],
)
def test_an_integer_lstm_gives_the_bits_of_litert(parts, cell_bits):
    kit, shape = integer_lstm(parts, cell_bits)
    kit.check(shape, "int8")


def test_an_integer_lstm_in_a_composite_finds_its_own_intermediates():
    kit, shape = integer_lstm("", 11)
    x = kit.values(shape, "int8")
    (want,) = run(kit.model, x)
    inner, outer = kit.main.table, kit.model.graph("outer")
    inner.inputs += [i for i, tensor in enumerate(inner.tensors) if tensor.isVariable]
    outer.table.tensors = [copy.copy(inner.tensors[i]) for i in inner.inputs + inner.outputs]
    outer.table.inputs, outer.table.outputs = [0], [3]
    for tensor in inner.tensors:
        tensor.isVariable = False
    composite(outer, 1, [0, 1, 2], [3])
    kit.model.table.subgraphs.reverse()
    np.testing.assert_array_equal(run(kit.model, x)[0], want)


def test_a_coarse_cell_state_stays_close_to_a_fine_one():
    (coarse, shape), (fine, _) = integer_lstm("", 8), integer_lstm("", 11)
    x = coarse.values(shape, "int8")
    np.testing.assert_allclose(run(coarse.model, x)[0][:3], run(fine.model, x)[0][:3], atol=3)


def uint8_basic_cell(batch):
    kit = Integers(1)
    main = kit.main
    unit, wide = ("uint8", 2.0**-7, 128), ("int16", 2.0**-11, 0)
    operands = [main.input([batch, 7], "uint8", **kit.encoding(*unit[1:], exact=True))]
    operands += [kit.state([batch, 19], *unit), kit.constant([76, 26], "uint8", 0.004, None, 120)]
    operands += [kit.constant([76], "int32", 0.004 / 128, 20000), kit.state([batch, 19], *wide)]
    outputs = [
        main.output([], t, **kit.encoding(*rest, exact=True)) for t, *rest in (unit, wide) * 2
    ]
    main.builtin("LSTM", operands, outputs, schema.LSTMOptionsT(TANH, kernelType=1))
    return kit


def test_the_uint8_basic_cell_carries_variables_and_gives_the_bits_of_litert():
    uint8_basic_cell(3).check([3, 7], "uint8")


def test_an_empty_batch_gives_the_basic_cell_empty_results():
    results = run(uint8_basic_cell(0).model, np.zeros((0, 7), np.uint8))
    assert [result.shape for result in results] == [(0, 19), (0, 19), (0, 26), (0, 76)]


def integer_svdf(rank=2, activation=RELU):
    kit = Integers(2)
    main = kit.main
    operands = [main.input([3, 21], "int8", **kit.encoding(0.01, 9))]
    operands += [kit.constant([38, 21], "int8", 0.005), kit.constant([38, 4], "int16", 3e-4, 4000)]
    operands += [kit.constant([19], "int32", 1, 10**6), kit.state([3, 152], "int16", 1e-4)]
    result = main.output([], "int8", **kit.encoding(0.04, -5))
    main.builtin("SVDF", operands, [result], schema.SVDFOptionsT(rank, activation))
    return kit


def test_an_integer_svdf_gives_the_bits_of_litert():
    integer_svdf().check([3, 21], "int8")


@pytest.mark.parametrize(
    ("operand", "change", "message"),
    [
        (2, None, "`forget_gate_weights` is missing"),
        (5, None, "the input gate needs recurrent weights"),
        (1, None, "the input gate can have no recurrent weights"),
        (11, None, "the output gate needs peephole weights"),
        (20, None, "the input gate needs normalisation weights"),
        (16, None, "the projection has a bias, but no weights"),
        (4, {"shape": [3, 6]}, r"float32\[3,6\] must have shape \[6,3\]"),
        (13, {"type": schema.TensorType.INT32}, "has type int32, which does not suit"),
        (18, {"isVariable": False}, "must be a variable tensor"),
        (19, {"shape": [1, 6]}, "must hold 6 values for each of 2 batch items"),
    ],
)
def test_operands_that_make_no_lstm_are_refused(operand, change, message):
    model = sequence_lstm(Layer(1, 3, 6, "peephole norm projection"), (2, 4, 3))
    inputs = model.main.table.operators[0].inputs
    if change:
        vars(model.main.table.tensors[inputs[operand]]).update(change)
    else:
        inputs[operand] = -1
    with pytest.raises(Refused, match=message):
        run(model, noise(2, 4, 3))


def test_integer_forms_that_litert_lacks_are_refused():
    kit, shape = integer_lstm("", 11.5)
    with pytest.raises(Refused, match="is no power of two"):
        run(kit.model, kit.values(shape, "int8"))
    kit.main.table.operators[0].intermediates = []
    with pytest.raises(Refused, match="needs 5 or 12 intermediate tensors, but has 0"):
        run(kit.model, kit.values(shape, "int8"))
    x = kit.values([3, 21], "int8")
    with pytest.raises(Refused, match="38 filters do not make units of rank 3"):
        run(integer_svdf(rank=3).model, x)
    with pytest.raises(Refused, match="must have RELU"):
        run(integer_svdf(activation=TANH).model, x)
