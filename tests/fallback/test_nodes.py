"""Which nodes go to TensorFlow, with which attributes, and what the faulty ones say."""

import math

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tests.modelkit import Interpreter, Model, Refused, Type, flex_options, run
from tests.test_list_ops import ints, op, results

X = np.float32([2, 4])
ZETA = pytest.approx([math.pi**2 / 6, math.pi**4 / 90])


def one_node(name, options=b"", inputs=1, outputs=1, dtype="float32"):
    model = Model()
    x = model.main.input([2])
    model.main.custom(
        name, [x] * inputs, [model.main.output([], dtype) for _ in range(outputs)], options
    )
    return model


def flex_node(name, inputs=1, outputs=1, dtype="float32", **attrs):
    return one_node("Flex" + name, flex_options(name, **attrs), inputs, outputs, dtype)


def test_a_missing_op_runs_between_builtins():
    model = Model()
    g = model.main
    x, doubled, y = g.input([2]), g.tensor([2]), g.output([2])
    g.builtin("ADD", [x, x], [doubled], schema.AddOptionsT())
    g.builtin("NEG", [op(g, "Zeta", doubled, np.float32(1), dtype="float32")], [y])
    assert -run(model, X / 2)[0] == ZETA


def test_a_native_op_stays_native_unless_all_are_asked_for(monkeypatch):
    model = Model()
    g = model.main
    g.flex("AddV2", [g.input([2]), g.constant(np.float32([1, 2, 3]))], [g.output([2])])
    with pytest.raises(Refused) as native:
        run(model, X)
    assert "via Eager" not in str(native.value)
    monkeypatch.setenv("FLEXLITE_TENSORFLOW_OPS", "all")
    with pytest.raises(Refused, match=r"Incompatible shapes: \[2\] vs. \[3\].*via Eager"):
        run(model, X)


def test_a_bare_name_takes_its_attributes_from_its_map_and_its_tensors():
    model = Model()
    g = model.main
    defaults = [g.constant(ints([-1])), g.constant(np.float32([0.5]))]
    options = {"field_delim": ";", "use_quote_delim": False, "select_cols": [0, 2]}
    outputs = [g.output([], "int32"), g.output([])]
    g.custom("DecodeCSV", [g.input([2], "string"), *defaults], outputs, flexbuffers.Dumps(options))
    first, third = run(model, np.array([b'7;";2.5', b";x;"], object))
    assert (first.tolist(), third.tolist()) == ([7, -1], [2.5, 0.5])


def test_a_bare_name_that_tensorflow_lacks_is_still_missing():
    with pytest.raises(Refused, match="ops that flexlite does not have: MyOwnOp"):
        run(one_node("MyOwnOp"), X)


def test_unknown_attributes_are_ignored():
    assert run(flex_node("Lgamma", from_a_later_version=3), X)[0] == pytest.approx([0, math.log(6)])


FAULTS = {
    "while processing attributes of 'NonExistentOp'": flex_node("NonExistentOp"),
    "Unexpected number of outputs: it has 2": flex_node("Identity", outputs=2),
    "Unexpected number of outputs: it has 1": flex_node("Unpack", num=2),
    "`DstT`: the node lacks it .while executing 'Cast' via Eager": flex_node("Cast"),
    "Invalid NodeDef in Flex op": one_node("FlexAdd", inputs=2),
    "its NodeDef is for the op 'Abs'": one_node("FlexNeg", flex_options("Abs")),
    "it has 3 inputs, but the op takes 1": flex_node("Neg", inputs=3),
    "it has 1 inputs, but the op takes 2": flex_node("Zeta"),
    "it has 2 inputs, but the op takes 2147483647": flex_node("AddN", inputs=2, N=1 << 40),
    "expected to be a int32 tensor": flex_node("Neg", T=Type("int32")),
    "'string' when 'int' expected": flex_node("Pack", axis="last"),
    "gives float32, but the model declares 't1' as int32": flex_node("Neg", dtype="int32"),
    "a type that cannot cross": flex_node("Neg", dtype="int4"),
    "`f`: it names a function": flex_node("PartitionedCall"),
    "reference variables": flex_node("Assign", inputs=2),
    "not a FlexBuffer map": one_node("Lgamma", b"junk"),
    "`reverse`: .* no bool": one_node("NthElement", flexbuffers.Dumps({"reverse": "y"}), 2),
}


@pytest.mark.usefixtures("all_ops")
@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_node_fails_in_invoke_and_is_named(message):
    with Interpreter(FAULTS[message]) as interpreter:
        interpreter.feed([X])
        for _ in range(2):
            with pytest.raises(Refused, match=rf"node 0 \(\w+\).*{message}"):
                interpreter.invoke()


@pytest.mark.usefixtures("all_ops")
def test_alike_random_nodes_have_streams_of_their_own():
    model = Model()
    draws = [model.main.output([4]) for _ in range(2)]
    for draw in draws:
        shape = model.main.constant(ints([4]))
        model.main.flex("RandomUniform", [shape], [draw], dtype=Type("float32"), seed=1, seed2=2)
    with Interpreter(model) as interpreter:
        (a, b), (later, _) = interpreter.run(None, []), interpreter.run(None, [])
    assert a.tolist() == b.tolist() != later.tolist()


@pytest.mark.usefixtures("all_ops")
def test_a_file_is_read_after_it_is_written_whatever_the_partitions(tmp_path):
    model = Model()
    g = model.main
    path, text = g.constant(bytes(tmp_path / "note")), g.tensor([], "string")
    op(g, "Identity", path, dtype="string")  # A partition that the ReadFile could join.
    g.builtin("RESHAPE", [g.input([1], "string"), g.constant(ints([]))], [text])
    g.flex("WriteFile", [path, text], [])
    read = op(g, "ReadFile", path, dtype="string")
    assert results(model, [read], np.array([b"new"], object)) == [b"new"]
