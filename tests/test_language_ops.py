"""The custom ops of language models, against LiteRT's kernels, and what they refuse."""

import re

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import pywrap_genai_ops
from flatbuffers import flexbuffers

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run

ATTENTION = "odml.scaled_dot_product_attention"
CACHE = "odml.update_kv_cache"
EXTERNAL_CACHE = "odml.update_external_kv_cache"


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def add_node(graph, name, inputs, shapes, constants=(), **options):
    operands = [graph.input(x.shape, x.dtype.name) for x in inputs]
    operands += [graph.constant(x) for x in constants]
    outputs = [graph.output(shape) for shape in shapes]
    builder = flexbuffers.Builder()
    with builder.Map():
        for key, value in options.items():
            builder.Key(key)
            if isinstance(value, float):
                builder.Float(value, 4)  # XNNPACK reads no other width.
            else:
                builder.Add(value)
    graph.custom(name, operands, outputs, bytes(builder.Finish()))
    return graph.model


def node(*arguments, **options):
    return add_node(Model().main, *arguments, **options)


def agree(model, *calls, genai=False):
    """Without `genai`, the op is the XNNPACK delegate's."""
    other = litert.InterpreterWithCustomOps(
        model_content=bytes(model),
        custom_op_registerers=[pywrap_genai_ops.GenAIOpsRegisterer] * genai,
    )
    other.allocate_tensors()
    with Interpreter(model, threads=2) as interpreter:
        for inputs in calls:
            for details, value in zip(other.get_input_details(), inputs, strict=True):
                other.set_tensor(details["index"], value)
            other.invoke()
            results = interpreter.run(None, inputs)
            for details, got in zip(other.get_output_details(), results, strict=True):
                want = other.get_tensor(details["index"])
                np.testing.assert_allclose(got, want, atol=1e-5 * abs(want).max(), strict=True)


@pytest.mark.parametrize("options", [{}, {"scale": 0.5}, {"scale": 0.25, "logit_cap": 2.0}])
@pytest.mark.parametrize(
    ("queries", "keys", "mask"),
    [
        ([2, 30, 4, 20], [2, 37, 4, 20], [2, 4, 30, 37]),
        ([2, 11, 6, 33], [2, 70, 2, 33], [1, 1, 11, 70]),
        ([1, 1, 3, 64], [1, 130, 1, 64], [1, 3, 1, 130]),
        ([1, 1, 2, 70], [1, 90, 2, 70], None),
    ],
)
def test_attention(queries, keys, mask, options):
    inputs = [noise(*queries), *noise(2, *keys)]
    if mask:
        inputs.append(np.where(noise(*mask) > 1, -np.inf, noise(*mask)))
    agree(node(ATTENTION, inputs, [queries], **options), inputs)


def test_attention_to_nothing_and_a_mask_of_one_value():
    query, key, value = noise(3, 1, 2, 1, 4)
    model = node(ATTENTION, [query, key, value, noise()], [[]])
    np.testing.assert_array_equal(
        run(model, query, key[:, :0], value[:, :0], noise())[0], 0 * query
    )
    (means,) = run(model, 0 * query, key, value, noise())
    np.testing.assert_allclose(means, value.mean(1, keepdims=True).repeat(2, 1), rtol=1e-6)


def entries(*positions, dtype=np.int64):
    return [np.array(positions, dtype), *noise(2, 1, len(positions), 2, 3) + positions[0]]


def test_the_cache_slides_as_it_fills():
    calls = [entries(start, start + 1) for start in (0, 2, 1, 4, 7, 6)]
    model = node(CACHE, calls[0], [[1, 5, 2, 3]] * 2, kv_cache_max=5, num_layers=2, layer_index=1)
    agree(model, *calls, genai=True)
    with Interpreter(model) as interpreter:
        interpreter.run(None, entries(10**12, 0))
        with pytest.raises(Refused, match="position 3 is before the cache's first, 999999999997"):
            interpreter.run(None, entries(3, 4))
        update = entries(10**12 + 1, 0)
        np.testing.assert_array_equal(interpreter.run(None, update)[0][:, 3:], update[1])


def test_signatures_share_the_cache_of_a_layer():
    model = Model()
    for name, layer in ("first", 0), ("same", 0), ("other", 1):
        graph = model.main if name == "first" else model.graph(name)
        add_node(graph, CACHE, entries(0), [[], []], kv_cache_max=2, layer_index=layer)
        graph.signature(name, {"at": 0, "key": 1, "value": 2}, {"keys": 3})
    with Interpreter(model) as interpreter:

        def first_key(name, position):
            inputs = dict(zip(["at", "key", "value"], entries(position), strict=True))
            return interpreter.run(name, inputs)["keys"][:, :1]

        np.testing.assert_array_equal(first_key("first", 0), entries(0)[1])
        np.testing.assert_array_equal(first_key("same", 1), entries(0)[1])
        assert not first_key("other", 1).any()


def test_the_cache_is_read_where_it_lies_and_an_earlier_result_stays():
    capacity = 1 << 16

    def model(updates):
        graph = Model().main
        at, key, value = (graph.input(x.shape, x.dtype.name) for x in entries(0))
        options = bytes(flexbuffers.Dumps({"kv_cache_max": capacity}))
        results = [[graph.tensor([]), graph.tensor([])] for _ in range(updates)]
        for result, new in zip(results, ([key, value], [value, key]), strict=False):
            graph.custom(CACHE, [at, *new], result, options)
        for keys, _ in results:
            first = graph.tensor([])
            graph.builtin("SUM", [keys, graph.constant(np.int32([1]))], [first])
            graph.builtin("NEG", [first], [graph.output([])])
        return graph.model

    inputs = entries(5)
    with Interpreter(model(1)) as interpreter:
        np.testing.assert_array_equal(interpreter.run(None, inputs)[0], -inputs[1][0])
        assert interpreter.memory_use().peak_bytes < 3 * capacity * inputs[1].nbytes
    np.testing.assert_array_equal(run(model(2), *inputs), [-inputs[1][0], -inputs[2][0]])


CACHES = list(noise(2, 1, 4, 2, 3))


def test_external_cache():
    calls = [CACHES + entries(*at, dtype=np.int32) for at in ([0, 1, 3], [2, 3, 0], [1, 1, 2])]
    agree(node(EXTERNAL_CACHE, calls[0], [[1, 4, 2, 3]] * 2), *calls, genai=True)


def test_the_updated_keys_may_take_the_memory_of_the_values():
    inputs = CACHES + entries(2)
    graph = Model().main
    keys, negated, *update = (graph.input(x.shape, x.dtype.name) for x in inputs)
    values, *results = (graph.tensor([]) for _ in range(3))
    graph.builtin("NEG", [negated], [values])
    graph.custom(EXTERNAL_CACHE, [keys, values, *update], results)
    difference = graph.tensor([])
    graph.builtin("SUB", results, [difference])
    graph.builtin("NEG", [difference], [graph.output([])])
    expected = -CACHES[1] - CACHES[0]
    expected[:, 2:3] = inputs[4] - inputs[3]
    np.testing.assert_array_equal(run(graph.model, *inputs)[0], expected)


def experts(tokens, kind="fp32", activation="gelu", count=3, width=52, hidden=30):
    rng = np.random.default_rng(tokens)
    routes = rng.integers(-count, count, [1, tokens, 2], np.int32)
    inputs = [noise(1, tokens, width), noise(1, tokens, 2), routes]
    constants = []
    for rows, depth in (hidden, width), (hidden, width), (width, hidden):
        if kind == "fp32":
            constants.append(rng.normal(0, 0.2, [rows, count, depth]).astype(np.float32))
        else:
            stored, groups = (depth, 1) if kind == "int8" else (depth // 2, 4)
            constants.append(rng.integers(-128, 128, [rows, count, stored], np.int8))
            constants.append(rng.random([rows, count, groups], np.float32) / 50)
    sizes = {
        "num_experts": count,
        "num_active_experts": 2,
        "model_dim": width,
        "hidden_dim": hidden,
    }
    model = node(
        "moe", inputs, [inputs[0].shape], [*constants, noise(count)],
        weight_type=kind, activation=activation, **sizes,
    )  # fmt: skip
    return model, inputs


@pytest.mark.parametrize("kind", ["fp32", "int8", "int4"])
@pytest.mark.parametrize(("tokens", "activation"), [(1, "gelu"), (40, "gelu_tanh")])
def test_experts(tokens, kind, activation):
    agree(*experts(tokens, kind, activation))


def test_bad_routes():
    model, (tokens, weights, routes) = experts(2)
    with pytest.raises(Refused, match="a token is sent to expert 3, but there are 3"):
        run(model, tokens, weights, 0 * routes + 3)
    with pytest.raises(Refused, match="must have 4 elements of type int32"):
        run(model, tokens, weights, routes[:, :1])


HEADS = noise(1, 2, 4, 3)


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        (ATTENTION, [HEADS, HEADS, HEADS[:, :1]], "keys and values must have one shape"),
        (ATTENTION, [HEADS, *noise(2, 1, 2, 3, 3)], "4 heads of queries cannot share 3"),
        (ATTENTION, [HEADS, HEADS, HEADS, noise(2, 1, 1, 2)], "which have shape [1,4,2,2]"),
        (CACHE, [np.int64([0]), HEADS, HEADS], "there are 1 positions for 2 new entries"),
        (CACHE, entries(0, 1, 2), "of at most 2 entries"),
        (EXTERNAL_CACHE, CACHES + entries(3, 4), "position 4 is outside a cache of 4 entries"),
        (EXTERNAL_CACHE, [HEADS, HEADS, *entries(0)], "both caches must have shape [1,2,2,3]"),
    ],
)
def test_refusals(name, inputs, message):
    model = node(name, inputs, [[]] * (1 if name == ATTENTION else 2), kv_cache_max=2)
    with pytest.raises(Refused, match=re.escape(message)):
        run(model, *inputs)
