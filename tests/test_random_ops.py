"""Random ops: their streams against a Philox written here, and what they refuse."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model
from tests.test_array_ops import Node

LOW = 2**32 - 1
KEY, COUNTER = np.array([7], np.uint64), np.array([0, 9], np.uint64)
LOGITS = np.zeros([2, 3], np.float32)


def philox(key, counter, blocks):
    """The words of so many blocks."""
    counters = [counter + i for i in range(blocks)]
    a, b, c, d = (np.array([n >> at & LOW for n in counters], np.uint64) for at in (0, 32, 64, 96))
    for turn in range(10):
        low, high = key + turn * 0x9E3779B9 & LOW, (key >> 32) + turn * 0xBB67AE85 & LOW
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = second >> 32 ^ b ^ low, second & LOW, first >> 32 ^ d ^ high, first & LOW
    return np.stack([a, b, c, d], 1).astype(np.uint32).ravel()


def uniform(words):
    return (words % 2**23 / 2**23).astype(np.float32)


def keyed(op, shape, *bounds, key=KEY, counter=COUNTER, alg=1, dtype="float32"):
    return Node(op, [shape, key, counter, alg, *bounds], dtype=dtype)


def test_the_published_vector():
    key = np.array([0x299F31D0_A4093822], np.uint64)
    counter = np.array([0x85A308D3_243F6A88, 0x03707344_13198A2E], np.uint64)
    node = keyed("StatelessRandomUniformFullIntV2", [4], key=key, counter=counter, dtype="uint32")
    node.gives(np.array([0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1], np.uint32))


def test_threads_share_a_long_stream_whose_counter_carries():
    counter = np.array([2**64 - 1000, 5], np.uint64)
    node = keyed("StatelessRandomUniformV2", [9999], counter=counter)
    node.gives(uniform(philox(7, (6 << 64) - 1000, 2500))[:9999])


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_bounds_may_span_the_type(dtype):
    info = np.iinfo(dtype)
    bits = philox(7, 9 << 64, 4).view("u" + dtype)[:7].tolist()
    expected = [info.min + n % (info.max - info.min) for n in bits]
    bounds = np.array(info.min, dtype), np.array(info.max, dtype)
    keyed("StatelessRandomUniformIntV2", [7], *bounds, dtype=dtype).gives(np.array(expected, dtype))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_truncated_normals(dtype):
    (x,) = keyed("StatelessTruncatedNormalV2", [20001], dtype=dtype).run()
    assert np.abs(x).max() <= 2
    assert x.astype(float).std() == pytest.approx(0.8796, abs=0.02)


def noise_beside_an_input(builtin, seed):
    model = Model()
    graph = model.main
    shape, noise = graph.constant(np.array([6], np.int32)), graph.output([6])
    if builtin:
        graph.builtin("RANDOM_UNIFORM", [shape], [noise], schema.RandomOptionsT(seed, seed))
    else:
        graph.flex("RandomUniform", [shape], [noise], seed=seed, seed2=seed)
    graph.builtin("ABS", [graph.input([1])], [graph.output([1])])
    return model


def draw(model, *lengths):
    with Interpreter(model) as interpreter:
        return [interpreter.run(None, [np.ones(n, np.float32)])[0].copy() for n in lengths]


@pytest.mark.parametrize(
    ("builtin", "seed", "starts"), [(True, -3, [0, 2, 0]), (False, 2**40 + 1, [0, 1536, 3072])]
)
def test_only_a_builtin_starts_afresh_after_a_resize(builtin, seed, starts):
    word = seed % 2**64
    expected = [uniform(philox(word, (word << 64) + start, 2))[:6] for start in starts]
    np.testing.assert_array_equal(draw(noise_beside_an_input(builtin, seed), 1, 1, 2), expected)


def test_a_builtin_whose_size_is_an_input_starts_afresh_only_after_a_resize():
    model = Model()
    graph = model.main
    options = schema.RandomOptionsT(5, 5)
    graph.builtin("RANDOM_UNIFORM", [graph.input([1], "int32")], [graph.output([1])], options)
    graph.builtin("ABS", [graph.input([1])], [graph.output([1])])
    stream = uniform(philox(5, 5 << 64, 3))
    with Interpreter(model) as interpreter:
        for size, length, start in [(4, 1, 0), (8, 1, 4), (8, 2, 0)]:
            got, _ = interpreter.run(
                None, [np.array([size], np.int32), np.ones(length, np.float32)]
            )
            np.testing.assert_array_equal(got, stream[start : start + size])


@pytest.mark.parametrize("builtin", [True, False])
def test_seeds_of_zero_never_repeat(builtin):
    model = noise_beside_an_input(builtin, 0)
    draws = draw(model, 1, 1, 2) + draw(model, 1)
    assert len({x.tobytes() for x in draws}) == 4


def test_multinomial_rows_share_one_stream():
    logits = np.random.default_rng(0).normal(size=[301, 9])
    logits[:, 2], logits[:, 5] = -np.inf, np.nan
    words = philox(3, 4 << 64, 1054).astype(np.uint64)
    targets = ((words[::2] % 2**20 << 32 | words[1::2]) / 2**52)[:2107].reshape(301, 7)
    totals = np.nancumsum(np.exp(logits), 1)
    expected = (totals[:, None] <= (targets * totals[:, -1:])[..., None]).sum(2)
    Node("Multinomial", [logits, 7], {"seed": 3, "seed2": 4}, dtype="int64").gives(expected)


def test_no_samples():
    Node("RandomUniformInt", [[2, 0], 1, 1], dtype="int32").gives(np.zeros([2, 0], np.int32))
    Node("Multinomial", [LOGITS, 0], dtype="int32").gives(np.zeros([2, 0], np.int32))


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (Node("RandomUniform", [[2]], dtype="int32"), "cannot draw samples of type int32"),
        (Node("RandomUniform", [[2, -1]]), "-1"),
        (Node("RandomUniform", [2]), "has rank 0, but needs rank 1"),
        (Node("RandomUniformInt", [[2], 1], dtype="int32"), "lacks `minval` or `maxval`"),
        (Node("RandomUniformInt", [[2], 4, 4], dtype="int32"), "minval is 4, but must be below"),
        (Node("StatelessRandomNormal", [[2], [1, 2, 3]]), "the seed has shape [3]"),
        (keyed("StatelessRandomNormalV2", [2], alg=2), "the algorithm is 2"),
        (keyed("StatelessRandomNormalV2", [2], counter=KEY), "have lengths 1 and 1"),
        (Node("MULTINOMIAL", [LOGITS, -2], dtype="int32"), "num_samples is -2"),
        (Node("Multinomial", [LOGITS[:, :0], 2], dtype="int32"), "no classes"),
    ],
)
def test_refusals(node, message):
    with pytest.raises(Refused, match=re.escape(message)):
        node.run()
