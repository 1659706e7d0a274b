"""Parsing tf.Example messages: their rarer encodings, damage, and each spelling of the op."""

import re
import struct

import numpy as np
import pytest
from flatbuffers import flexbuffers

from tests.modelkit import Interpreter, Model, Refused, Shape, flex_options, run
from tests.test_array_ops import type_name
from tests.test_ragged_ops import LONG, compute, flex_model, longs


def field(number, payload):
    assert len(payload) < 128
    return bytes([number << 3 | 2, len(payload)]) + payload


def example(**features):
    entries = (field(1, name.encode()) + field(2, value) for name, value in features.items())
    return field(1, b"".join(field(1, entry) for entry in entries))


def ints(*values):
    return field(3, field(1, bytes(values)))


def texts(*values):
    return np.array(values, object)


NONE = texts()
REQUIRED = longs([])


def dense(examples, shape, default=REQUIRED):
    inputs = [texts(*examples), NONE, NONE, texts(b"x"), NONE, default]
    types = [type_name(default)]
    return compute("ParseExampleV2", inputs, types, num_sparse=0, dense_shapes=[Shape(shape)])[0]


def test_lists_may_be_packed_or_not():
    unpacked = field(2, b"".join(b"\x0d" + struct.pack("<f", x) for x in (1.5, -2)))
    packed = field(2, field(1, struct.pack("<2f", 1.5, -2)))
    assert dense([example(x=unpacked), example(x=packed)], [2], np.float32([])) == [[1.5, -2]] * 2


def test_of_concatenated_examples_the_last_counts():
    assert dense([example(x=ints(1), y=ints(2)) + example(x=ints(3))], []) == [3]


def test_a_default_stands_in_for_an_absent_or_kindless_feature():
    examples = [b"", example(x=b""), example(x=field(1, field(1, b"a") + field(1, b"")))]
    assert dense(examples, [2], texts(b"p", b"q")) == [[b"p", b"q"], [b"p", b"q"], [b"a", b""]]


def test_a_variable_length_is_padded():
    examples = [example(x=ints(1, 2)), b"", example(x=ints(3, 4, 5, 6))]
    want = [[[1, 2], [9, 9]], [[9, 9], [9, 9]], [[3, 4], [5, 6]]]
    assert dense(examples, [-1, 2], longs(9)) == want
    assert dense([], [-1, 2], longs(9)) == []


@pytest.mark.parametrize(
    "options",
    [
        bytes(flexbuffers.Dumps({"Nsparse": 0, "Ndense": 1})),
        flex_options("ParseExample", Nsparse=0, Ndense=1, dense_shapes=[Shape([2])]),
    ],
    ids=["map", "node_def"],
)
def test_the_custom_op_has_either_kind_of_options(options):
    model = Model()
    g = model.main
    constants = [g.constant(x) for x in (NONE, np.array(b"x", object), longs([7, 8]))]
    g.custom("ParseExample", [g.input([2], "string"), *constants], [g.output([], LONG)], options)
    assert run(model, texts(example(x=ints(1, 2)), b""))[0].tolist() == [[1, 2], [7, 8]]


def test_damage_is_an_error_that_the_next_run_forgets():
    good = example(s=field(1, field(1, b"word")), x=ints(1, 2))
    inputs = [texts(good), NONE, texts(b"s"), NONE, texts(b"x")]
    model = flex_model(
        "ParseExampleV2", inputs, [LONG, "string", LONG, LONG, "int32"], num_sparse=1
    )
    with Interpreter(model) as interpreter:
        for length in range(1, len(good)):
            with pytest.raises(Refused, match=r"example 0 is no tf\.Example"):
                interpreter.run(None, [texts(good[:length]), *inputs[1:]])
        got = [y.tolist() for y in interpreter.run(None, inputs)]
    assert got == [[[0, 0]], [b"word"], [1, 1], [1, 2], [0, 2]]


@pytest.mark.parametrize(
    ("feature", "shape", "default", "cause"),
    [
        (b"", [1], REQUIRED, "feature 'x': example 0 lacks it, and it has no default"),
        (ints(), [1], longs([5]), "example 0 has 0 values, but needs 1"),
        (ints(1, 2, 3), [-1, 2], longs(0), "example 0 has 3 values, but needs a multiple of 2"),
        (ints(1), [-1, 0], longs(0), "example 0 has 1 values"),
        (field(2, b""), [1], REQUIRED, "example 0 has it as float32, but it must be int64"),
        (ints(0x80), [1], REQUIRED, "its list in example 0 is malformed"),
        (ints(1), [1], longs([1, 2]), "is no default for a feature of type int64 and shape [1]"),
        (ints(1), [-1], REQUIRED, "is no default"),
        (ints(1), None, REQUIRED, "is no default"),
    ],
)
def test_a_refusal_names_its_cause(feature, shape, default, cause):
    with pytest.raises(Refused, match=re.escape(cause)):
        dense([example(x=feature)], shape, default)
