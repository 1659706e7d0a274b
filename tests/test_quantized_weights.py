"""Low-bit, blockwise and shuffled weights, and the custom ops of quantisers, against LiteRT."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tests.casekit.runners import Refused
from tests.litertkit import (
    Blocks,
    Node,
    Operand,
    Result,
    add_operand,
    assert_as_litert,
    assert_close,
    draw,
    run_litert,
    run_node,
)
from tests.modelkit import Interpreter, Model, run

ACTIVATION = schema.ActivationFunctionType
FILTERS = ["int2", "int4", "uint4", "int8", "uint8", "int16"]


@pytest.fixture
def rng(request):
    return np.random.default_rng(list(request.node.name.encode()))


def blockwise(rng, dtype, shape, extents, zero_points=None, scales="float16", constant=True):
    """Weights of about the same real size in any type."""
    values = draw(rng, dtype, shape)
    sizes = [*[1] * (len(shape) - 1), extents] if isinstance(extents, int) else extents
    grid = [-(-n // size) for n, size in zip(shape, sizes, strict=True)]
    reach = np.abs(values.astype(float)).max()
    blocks = Blocks(extents, Operand((rng.uniform(2, 4, grid) / reach).astype(scales), constant))
    if zero_points:
        blocks.zero_points = Operand(rng.uniform(0, 3, grid).astype(zero_points), constant)
    return Operand(values, True, blocks=blocks)


def per_channel(rng, dtype, shape, axis=0):
    values = draw(rng, dtype, shape)
    scales = rng.uniform(1, 2, shape[axis]) / np.abs(values.astype(float)).max()
    return Operand(values, True, scale=scales, axis=axis)


def activations(rng, dtype, shape):
    """An input, and a result that has room for its products."""
    if "float" in dtype:
        return Operand(draw(rng, dtype, shape)), Result(dtype)
    step, zero = (1 / 128, 3) if dtype == "int8" else (1 / 32768, 0)
    x = Operand(draw(rng, dtype, shape), scale=step, zero_point=zero)
    return x, Result(dtype, scale=step * 40, zero_point=-zero)


def layer(x, weights, bias=None, result=None, **options):
    options = schema.FullyConnectedOptionsT(**options)
    return Node("FULLY_CONNECTED", [x, weights, bias], [result or Result()], options)


@pytest.mark.parametrize("rows", [1, 7, 100])
@pytest.mark.parametrize("size", [32, 64])
def test_a_layer_with_runs_of_4_bit_weights(rng, rows, size):
    x, bias = Operand(draw(rng, "float32", (rows, 128))), Operand(draw(rng, "float32", 37), True)
    node = layer(x, blockwise(rng, "int4", (37, 128), size), bias)
    assert_as_litert(node, 1e-3, xnnpack=False)
    assert_as_litert(node, 1e-2)


@pytest.mark.parametrize("dtype", FILTERS)
@pytest.mark.parametrize(
    ("inputs", "extents", "zero_points"),
    [
        ("float32", (1, 32), None),
        ("float32", (3, 7), "float32"),
        ("float16", (2, 48), "int8"),
        ("int8", (1, 16), "int32"),
        ("int8", (19, 1), None),
    ],
)
def test_a_layer_with_blocks_of_any_shape(rng, dtype, inputs, extents, zero_points):
    weights = blockwise(rng, dtype, (19, 64), extents, zero_points, "float32")
    for rows in (1, 9):
        x, result = activations(rng, inputs, (rows, 64))
        bias = Operand(draw(rng, inputs, 19), True)
        if inputs == "int8":
            bias = Operand(bias.value.astype(np.int32), True, scale=rng.uniform(0.01, 0.1, 19))
        options = {"asymmetricQuantizeInputs": rows > 1, "fusedActivationFunction": rows > 1}
        tolerance = {"float32": 1e-4, "float16": 2e-3, "int8": 1}[inputs]
        assert_as_litert(layer(x, weights, bias, result, **options), tolerance)


@pytest.mark.parametrize("dtype", ["int2", "int4"])
@pytest.mark.parametrize("inputs", ["float32", "int8", "int16"])
@pytest.mark.parametrize("rows", [1, 13])
def test_low_bit_weights_give_what_the_same_numbers_in_int8_do(rng, dtype, inputs, rows):
    x, result = activations(rng, inputs, (rows, 5, 5, 7))
    convolution = schema.Conv2DOptionsT(0, 1, 1)
    for op, shape, options in (
        ("FULLY_CONNECTED", (35, 175), None),
        ("CONV_2D", (21, 3, 3, 7), convolution),
    ):
        weights = per_channel(rng, dtype, shape)
        got = run_node(Node(op, [x, weights], [result], options))
        weights.value = weights.value.astype(np.int8)
        np.testing.assert_array_equal(got, run_node(Node(op, [x, weights], [result], options)))


@pytest.mark.parametrize("dtype", ["int2", "int4"])
@pytest.mark.parametrize("rows", [1, 6, 101])
def test_low_bit_weights_meet_rounded_rows_in_runs(rng, dtype, rows):
    x, bias = Operand(draw(rng, "float32", (rows, 96))), Operand(draw(rng, "float32", 37), True)
    weights = per_channel(rng, dtype, (37, 96))
    model, feeds = layer(x, weights, bias).build()
    weights.value = weights.value.astype(np.int8)
    with Interpreter(model, threads=2) as interpreter:
        assert_close(interpreter.run(None, feeds)[0], run_node(layer(x, weights, bias)), 1e-5)
        assert [step.kernel for step in interpreter.profile(*feeds)] == ["gemm_runs"]


@pytest.mark.parametrize("rows", [1, 7])
def test_float16_weights_are_not_widened(rng, rows):
    x, weights = draw(rng, "float32", (rows, 45)), draw(rng, "float16", (21, 45))
    model = Model()
    graph = model.main
    graph.builtin("DEQUANTIZE", [graph.constant(weights)], [w := graph.tensor(weights.shape)])
    graph.builtin("FULLY_CONNECTED", [graph.input(x.shape), w], [y := graph.tensor([rows, 21])])
    graph.builtin("NEG", [y], [graph.output([rows, 21])])
    with Interpreter(model) as interpreter:
        assert_close(interpreter.run(None, [x])[0], -x @ weights.T.astype("f4"), 1e-5)
        assert interpreter.profile(x)[0].kernel == "gemm_halves"


@pytest.mark.parametrize(
    ("dtype", "form", "most_bits"),
    [("int4", "runs", 5.5), ("int4", "rows", 4.5), ("int2", "rows", 2.5), ("int4", "widened", 4.5)],
)
def test_weights_stay_compact(rng, dtype, form, most_bits):
    shape, layers = (256, 256), 4
    used = []
    for count in (1, 1 + layers):
        model = Model()
        graph = model.main
        x = graph.input([1, 256])
        for _ in range(count):
            make = blockwise(rng, dtype, shape, 32) if form == "runs" else None
            weights = add_operand(graph, make or per_channel(rng, dtype, shape), [])
            if form == "widened":
                graph.builtin("DEQUANTIZE", [weights], [weights := graph.tensor(shape)])
            graph.builtin("FULLY_CONNECTED", [x, weights], [x := graph.tensor([1, 256])])
        graph.builtin("NEG", [x], [graph.output([1, 256])])
        with Interpreter(model) as interpreter:
            feed = draw(rng, "float32", (1, 256))
            assert_close(interpreter.run(None, [feed])[0], run_litert(model, feed)[0], 0.05)
            used.append(interpreter.memory_use().bytes)
    overhead = 8 << 10
    assert (used[1] - used[0]) / layers < most_bits * 256 * 256 / 8 + overhead


@pytest.mark.parametrize("dtype", FILTERS)
def test_a_layer_behind_dequantize_leaves_its_inputs_unrounded(rng, dtype):
    x = draw(rng, "float32", (3, 48))
    shifted = Operand(draw(rng, dtype, (9, 48)), True, scale=0.1, zero_point=int(dtype != "int16"))
    for weights in (shifted, blockwise(rng, dtype, (9, 48), (2, 16), "int32")):
        model = Model()
        graph = model.main
        graph.builtin("DEQUANTIZE", [add_operand(graph, weights, [])], [w := graph.tensor([9, 48])])
        graph.builtin("FULLY_CONNECTED", [graph.input(x.shape), w], [graph.output([3, 9])])
        assert_close(run(model, x)[0], run_litert(model, x, xnnpack=False)[0], 1e-5)


@pytest.mark.parametrize("scales", ["one", "each"])
@pytest.mark.parametrize("bias_type", ["int32", "int64"])
def test_a_layer_with_16_bit_weights(rng, scales, bias_type):
    x, result = activations(rng, "int16", (4, 51))
    weights = per_channel(rng, "int16", (10, 51))
    weights.scale = weights.scale[0] if scales == "one" else weights.scale
    bias = Operand(draw(rng, "int32", 10).astype(bias_type), True, scale=x.scale * weights.scale)
    kind = getattr(schema.TensorType, bias_type.upper())
    assert_as_litert(layer(x, weights, bias, result, quantizedBiasType=kind), 1)


def quant_spec(name, dilation):
    return list(flexbuffers.Dumps({"spec": f"{name}_fp32_int4_e8m0_drq", "act_dilation": dilation}))


@pytest.mark.parametrize("name", ["int2", "cint2"])
@pytest.mark.parametrize("dilation", [0, 0.5, 2.0])
def test_a_layer_with_4_bit_inputs(rng, name, dilation):
    x = draw(rng, "float32", (5, 96)) * np.float32([[0], [1e-6], [1], [7], [1e6]])
    weights = per_channel(rng, "int2", (11, 96))
    node = layer(Operand(x), weights, quantSpec=quant_spec(name, dilation))
    model, _ = node.build()
    for got, want in zip(run(model, x)[0], run_litert(model, x)[0], strict=True):
        assert_close(got, want, 1e-5)


def test_4_bit_weights_with_a_zero_point(rng):
    x, weights = draw(rng, "int8", [3, 7]), draw(rng, "int4", [5, 7])
    filter_ = Operand(weights, constant=True, scale=1, zero_point=5)
    got = run_node(layer(Operand(x, scale=1), filter_, result=Result("int8", scale=64)))
    np.testing.assert_array_equal(got, np.rint(x @ (weights.astype(int).T - 5) / 64))


def test_lopsided_inputs_get_all_eight_bits_even_if_the_option_says_otherwise(rng):
    x = Operand(abs(draw(rng, "float32", (3, 64))))
    assert_as_litert(layer(x, per_channel(rng, "int8", (5, 64))), 1e-4)


@pytest.mark.parametrize("activation", [ACTIVATION.TANH, ACTIVATION.SIGN_BIT])
def test_an_activation_that_is_no_clamp(rng, activation):
    x = Operand(draw(rng, "float32", (1, 3, 3, 8)) / 4)
    weights = per_channel(rng, "int8", (5, 8))
    model, feeds = layer(
        x, weights, fusedActivationFunction=activation, asymmetricQuantizeInputs=True
    ).build()
    graph = model.main
    graph.builtin("RELU_N1_TO_1", [graph.table.outputs.pop()], [graph.output([])])
    assert_close(run(model, *feeds)[0], run_litert(model, *feeds)[0], 1e-4)

    # A convolution disregards it, and a float layer may not have it.
    operands = [x, Operand(draw(rng, "float32", (5, 2, 2, 8)), True), Operand(np.ones(5, "f4"))]
    assert_as_litert(Node("CONV_2D", operands, options=schema.Conv2DOptionsT(0, 1, 1, activation)))
    with pytest.raises(Refused, match="other than a clamp needs float32 inputs and integer"):
        run_node(layer(x, Operand(np.ones((5, 8), "f4")), fusedActivationFunction=activation))


@pytest.mark.parametrize("dtype", FILTERS)
@pytest.mark.parametrize("transposed", [False, True])
def test_a_product_with_blocks(rng, dtype, transposed):
    x, result = activations(rng, "int8", (2, 2, 5, 24))
    y = blockwise(rng, dtype, (2, 24, 24), (1, 8, 5), "int32", "float32")
    y.constant = dtype != "int8"
    options = schema.BatchMatMulOptionsT(adjY=transposed)
    assert_as_litert(Node("BATCH_MATMUL", [x, y], [result], options), 1)


def test_runs_with_one_zero_point_for_all(rng):
    table = blockwise(rng, "int4", (3, 64), 32)
    table.blocks.zero_points = Operand(np.int32([0]), True)
    assert_as_litert(Node("EMBEDDING_LOOKUP", [Operand(np.int32([2, 1])), table]), 0)


def test_scales_that_change_from_run_to_run(rng):
    weights = blockwise(rng, "int4", (40, 64), 32, constant=False)
    model, (x, scales) = layer(Operand(draw(rng, "float32", (2, 64))), weights).build()
    with Interpreter(model, threads=2) as interpreter:
        (once,) = interpreter.run(None, [x, scales])
        assert_close(once, run_litert(model, x, scales, xnnpack=False)[0], 1e-3)
        assert_close(interpreter.run(None, [x, scales * 2])[0], once * 2, 0)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_product_with_scales_along_another_axis(rng, axis):
    x, result = activations(rng, "int8", (3, 4, 20))
    y = per_channel(rng, "int8", (3, 20, 6), axis)
    real = (x.value - 3.0) * x.scale @ (y.value * y.scale.reshape(-1, *[1] * (2 - axis)))
    want = np.rint(real / result.scale + result.zero_point).astype(np.int8)
    assert_close(run_node(Node("BATCH_MATMUL", [x, y], [result])), want, 1)


def test_a_convolution_with_blocks(rng):
    x = Operand(draw(rng, "float32", (2, 4, 4, 32)))
    weights = blockwise(rng, "int4", (6, 3, 3, 32), (1, 1, 1, 16))
    options = schema.Conv2DOptionsT(0, 1, 1)
    real = Operand(run_node(Node("DEQUANTIZE", [weights])))
    want = run_node(Node("CONV_2D", [x, real], options=options))
    assert_close(run_node(Node("CONV_2D", [x, weights], options=options)), want, 0.02)


@pytest.mark.parametrize("dtype", FILTERS)
def test_tables_and_tensors_with_blocks(rng, dtype):
    table = blockwise(rng, dtype, (7, 3, 45), (2, 3, 8), "float32")
    table.blocks.zero_points.value = table.blocks.zero_points.value[:1, :, :1].copy()
    assert_as_litert(Node("DEQUANTIZE", [table]), 1e-6, xnnpack=False)
    ids = Operand(np.int32([6, 0, 3]))
    assert_as_litert(Node("EMBEDDING_LOOKUP", [ids, table]), 1e-6)
    assert_as_litert(Node("EMBEDDING_LOOKUP", [ids, table], [Result("float16")]), 1e-3)


def test_scales_that_an_earlier_node_computes(rng):
    table = blockwise(rng, "int4", (4, 64), (1, 32), scales="float32", constant=False)
    model, (scales,) = Node("DEQUANTIZE", [table]).build()
    graph = model.main
    graph.builtin("NEG", [graph.input(scales.shape)], [graph.table.inputs.pop(0)])
    graph.table.operators.reverse()
    assert_close(run(model, scales)[0], table.value.astype("f4") * -scales.repeat(32, 1), 0)


def refusals():
    rng = np.random.default_rng(0)
    x = Operand(np.ones((2, 48), "f4"))
    bytes_x = Operand(np.ones((2, 48), "u1"), scale=1)
    low = per_channel(rng, "int2", (4, 48))
    misfit = blockwise(rng, "int4", (4, 48), (1, 16))
    misfit.blocks.extents = (1, 8)
    flat = blockwise(rng, "int4", (4, 48), (1, 16))
    flat.blocks.extents = (16,)
    empty = blockwise(rng, "int4", (4, 48), (1, 16))
    empty.blocks.extents = (0, 16)
    six_rows = Operand(np.ones((6, 48), "u1"), scale=1)
    shuffled = layer(bytes_x, six_rows, None, Result("int16", scale=1), weightsFormat=1)
    shuffled.results.append(Result("uint8"))
    return {
        "rows of 48 do not divide into blocks of 32": layer(x, blockwise(rng, "int4", (4, 48), 32)),
        "has [4,6] blocks, which 't1' float16[4,3] does not fit": layer(x, misfit),
        "int4[4,48] cannot have blocks of [16]": layer(x, flat),
        "the quantisation has blocks of 0": layer(x, empty),
        "unknown arithmetic 'int3_fp32": layer(x, low, quantSpec=quant_spec("int3", 0)),
        "unknown arithmetic ''": layer(x, low, quantSpec=[1, 2, 3]),
        "`act_dilation` that is finite": layer(x, low, quantSpec=quant_spec("int2", -1)),
        "rows that divide into runs of 32": layer(x, low, quantSpec=quant_spec("int2", 0)),
        "it has 1 outputs, but its weights' format has 2": layer(x, low, weightsFormat=1),
        "shuffled weights need uint8 operands, and tiles of 4 by 16": shuffled,
        "`hadamard_size` is 24, but must be a power of two": hadamard(x, 24),
        "rows of 48 do not divide into runs of 32": hadamard(x, 32),
    }


def hadamard(x, size):
    options = flexbuffers.Dumps({"hadamard_size": size, "random_binary_vector": [1] * size})
    return Node("aeq.hadamard_rotation", [x], [Result(shape=x.value.shape)], bytes(options))


@pytest.mark.parametrize(("message", "node"), refusals().items(), ids=lambda x: str(x)[:20])
def test_refusals(message, node):
    with pytest.raises(Refused, match=re.escape(message)):
        run_node(node)


@pytest.mark.parametrize("size", [1, 2, 8, 64, 256])
def test_hadamard_rotation(rng, size):
    assert_as_litert(hadamard(Operand(draw(rng, "float32", (2, 3, 3 * size))), size), 1e-6)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_numeric_verify(rng, dtype):
    x = Operand(draw(rng, dtype, (2, 9)), scale=0.5, zero_point=0 if dtype == "int16" else 2)
    reference = Operand((x.value.astype("f4") - x.zero_point) * 0.5)
    reference.value[1, 2] += 2

    def verify(tolerance, fails):
        options = flexbuffers.Dumps({"tolerance": tolerance, "log_if_failed": fails})
        return Node("NumericVerify", [x, reference], options=bytes(options))

    for node in (verify(1.0, False), verify(0.05, True), verify(4.0, True)):
        assert_as_litert(node, 0)
    with pytest.raises(Refused, match=r"element 11 is off by -2 from .*the tolerance is 1\.5"):
        run_node(verify(3.0, True))
