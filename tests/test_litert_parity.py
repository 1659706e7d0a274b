"""Whatever LiteRT runs, and gives a meaningful result for, flexlite runs to the same result."""

import random
import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.litert_forms import FAMILIES, KINDS, Kind, ints, moves, node
from tests.litertkit import (
    PACKED_BITS,
    Node,
    Operand,
    Result,
    assert_close,
    draw,
    run_litert,
    run_node,
)
from tests.modelkit import run

# For each family, of its pairs of a form and a kind. There are some 6,000 in all.
SAMPLE_SIZE = 70

# Where LiteRT crashes, reads one type as another or divides by a missing scale, and where
# docs/compatibility.md says that flexlite differs. Each pattern is of "OP form kind".
PLAIN_BYTES = "u?int8|int16"
NOT_COMPARED = [
    rf"(ADD|SUB|MUL|DIV|SQUARED_DIFFERENCE|PRELU|\w*EQUAL|LESS|GREATER) \w+ ({PLAIN_BYTES})",
    rf"(RELU\w*|LEAKY_RELU|HARD_SWISH|EXP|G?ELU|TANH|LOG|R?SQRT|SOFTMAX) \w+ ({PLAIN_BYTES})",
    rf"(SUM|MEAN|RESIZE_BILINEAR|DEQUANTIZE) \w+ ({PLAIN_BYTES})",
    rf"QUANTIZE to_\w+ ({PLAIN_BYTES}|int32)",
    rf"\w+_POOL_2D (relu|tanh) ({PLAIN_BYTES})",
    r"(FLOOR_DIV|FLOOR_MOD|POW|NEG) \w+ q\w+",
    r"(SUM|REDUCE_PROD) none (bool|q\w+)",
    r"SOFTMAX to_int16 float\w+",
    r"FAKE_QUANT \w+ (?!float32)\w+",
    r"(BITCAST|DILATE|BROADCAST_TO) \w+ qu?int[24]",
    r"GATHER batched_\w+ qint4",
    r"(EMBEDDING_LOOKUP|FILL) \w+ string",
    r"MATRIX_(SET_)?DIAG \w+ (?!(float32|u?int(8|32)|int16|int64)$)\w+",
    r"CONCATENATION rescaled qint16",
    r"BATCH_MATMUL \w+_each q\w+",
    r"(FULLY_CONNECTED|\w*CONV\w*) (uint8_\w+ qint\w+|int\w+ quint8)",
    r"CONV_2D (uint8_each|int16_\w+|int2_\w+) \w+",
    r"DEPTHWISE_CONV_2D int(16|4|2)_\w+ qint16",
]

# Which the sample always holds.
ALWAYS = r"PRELU \w+ qint16|CAST to_q\w+ float32|QUANTIZE \w+ float16|FAKE_QUANT 28_bits float32"


def is_native(dtype):
    """Whether both runtimes can trade it with NumPy."""
    return not re.fullmatch("bfloat16|u?int[24]", dtype)


def build(form):
    for operand in form.operands:
        operand.constant |= not is_native(operand.value.dtype.name)
    model, feeds = form.build()
    graph = model.main
    for i, result in enumerate(form.results):
        if not is_native(result.dtype):
            hidden, graph.table.outputs[i] = graph.table.outputs[i], graph.tensor([])
            graph.builtin("CAST", [hidden], [graph.table.outputs[i]])
    return bytes(model), feeds


def tolerance(form, result):
    if result.scale is not None:
        return 16 if result.dtype == "int16" else 1  # LiteRT's int16 curves are that coarse.
    if "float" not in result.dtype and "complex" not in result.dtype:
        return 0
    is_coarse = "16" in result.dtype or any(x.scale is not None for x in form.operands)
    return 2e-2 if is_coarse else 1e-4


def compare(form):
    """False if LiteRT refuses."""
    model, feeds = build(form)
    try:
        wanted = run_litert(model, *feeds)
    except Refused:
        return False
    for got, want, result in zip(run(model, *feeds), wanted, form.results, strict=True):
        if want.dtype == object:
            assert got.tolist() == want.tolist()
        elif result.dtype in PACKED_BITS:
            assert_close(got.astype(int), want.astype(int), form.op == "QUANTIZE")
        else:
            assert_close(got, want, tolerance(form, result))
    return True


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_forms_that_litert_runs(family):
    skipped = re.compile("|".join(NOT_COMPARED))
    forms = [
        (label, form)
        for seed, kind in enumerate(KINDS)
        for name, form in family(Kind(kind, seed))
        if not skipped.fullmatch(label := f"{form.op} {name} {kind}")
    ]
    random.Random(0).shuffle(forms)
    compared = 0
    for place, (label, form) in enumerate(forms):
        try:
            compared += (place < SAMPLE_SIZE or bool(re.fullmatch(ALWAYS, label))) and compare(form)
        except (AssertionError, Refused) as error:
            pytest.fail(f"{label}: {error}")
    assert compared >= 5


@pytest.mark.parametrize("kind", ["qint4", "quint4", "qint2"])
def test_packed_integers_move_as_bytes_do(kind):
    k = Kind(kind, 0)
    forms = [form for _, form in moves(k) if re.match("SPLIT|.*PACK|CONC|STR|TRA|REV", form.op)]
    forms.append(node("SLICE", [k.x(3, 5), ints([1, 1]), ints([2, 3])], k.y()))
    forms.append(node("TILE", [k.x(3, 3), ints([2, 3])], k.y()))
    forms.append(node("BROADCAST_TO", [k.x(3, 1), ints([2, 3, 5])], k.y()))
    forms.append(node("GATHER_ND", [k.x(3, 5), ints([[2], [0]])], k.y()))
    forms += [node("GATHER", [k.x(3, n), ints([2, 0, 2])], k.y(), "Gather") for n in (5, 8)]
    for form in forms:
        model, feeds = build(form)
        got = run(model, *feeds)
        for operand in form.operands:
            if operand.value.dtype.name == k.dtype:
                operand.value, operand.scale = operand.value.astype(np.int8), None
        form.results = [Result("int8") for _ in form.results]
        model, feeds = build(form)
        assert [x.tolist() for x in got] == [x.tolist() for x in run(model, *feeds)], form.op


@pytest.mark.parametrize("kind", ["float32", "qint8"])
def test_int4_weights_with_a_zero_point_of_8_are_unsigned(kind):
    k = Kind(kind, 0)
    scales = k.rng.uniform(0.05, 0.1, 4)
    weights = Operand(draw(k.rng, "int4", (4, 32)), True, scale=scales, zero_point=8)
    options = {"asymmetricQuantizeInputs": True}
    form = node(
        "FULLY_CONNECTED", [k.x(3, 32), weights], k.rescaled(8), "FullyConnected", **options
    )
    assert compare(form)


@pytest.mark.parametrize("bits", [2, 8])
def test_fake_quant_with_a_narrow_range(bits):
    """LiteRT refuses this. TensorFlow leaves out the lowest step, so a range can be symmetric."""
    x = np.linspace(-1.31, 1.27, 40, dtype=np.float32)
    steps = 2 ** (bits - 1) - 1
    got = run_node(
        Node("FAKE_QUANT", [Operand(x)], options=schema.FakeQuantOptionsT(-1, 1, bits, True))
    )
    assert_close(got, np.rint(x.clip(-1, 1) * steps) / np.float32(steps), 1e-6)
