"""How the interpreter treats ops that it lacks, bad attributes and shapes that do not fit."""

import ctypes
import itertools
import os
import re
import signal

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, Type, flex_options, run

X = np.float32([1, 2, 3, 4])


def refused(message):
    return pytest.raises(Refused, match=re.escape(message))


def test_missing_ops_are_listed_at_once_and_spare_other_signatures():
    model = Model()
    main, body, fine = model.main, model.graph("body"), model.graph("fine")
    x = main.input([4])
    for name in "FlexNoSuchOp", "MyOp", "FlexNoSuchOp":
        main.custom(name, [x], [main.tensor([4])])
    main.builtin("CALL_ONCE", [], [], schema.CallOnceOptionsT(body.index))
    codes = model.table.operatorCodes
    codes[body.builtin("ABS", [], []).opcodeIndex].version = 99
    unheard_of = codes[body.builtin("GELU", [], []).opcodeIndex]
    unheard_of.builtinCode = 5000
    x, y = fine.input([4]), fine.output([4])
    fine.builtin("NEG", [x], [y])
    fine.signature("negate", {"x": x}, {"y": y})
    with Interpreter(model) as interpreter:
        with pytest.raises(Refused) as refusal:
            interpreter.run(None, [X])
        assert re.fullmatch(
            r"the model needs ops that flexlite does not have: FlexNoSuchOp, MyOp, "
            r"ABS version 99 \(the newest known is \d\), builtin code 5000\. To run Flex ops "
            r"through TensorFlow, set FLEXLITE_TENSORFLOW to the path of a libtensorflow\n"
            r"TfLiteInterpreterAllocateTensors returned 7",
            str(refusal.value),
        )
        assert interpreter.run("negate", {"x": X})["y"].tolist() == [-1, -2, -3, -4]


def adder(flex):
    model = Model()
    graph = model.main
    inputs = [graph.input([2, 3], name="left"), graph.input([4], name="ri\x1bght%n")]
    if flex:
        graph.flex("AddV2", inputs, [graph.output([])], T=Type("float32"))
    else:
        graph.builtin("ADD", inputs, [graph.output([])])
    return model


@pytest.mark.parametrize(
    ("flex", "op", "call"), [(False, "ADD", "AllocateTensors"), (True, "FlexAddV2", "Invoke")]
)
def test_a_shape_error_names_the_node_the_op_the_tensors_and_the_shapes(flex, op, call):
    with Interpreter(adder(flex)) as interpreter:
        with refused(
            f"node 0 ({op}): shapes [2,3] and [4] do not broadcast; inputs: 'left' float32[2,3], "
            f"'ri\\x1bght%n' float32[4]\nTfLiteInterpreter{call} returned 1"
        ):
            interpreter.run(None, [np.ones((2, 3), np.float32), X])
        assert interpreter.run(None, [X, X])[0].tolist() == [2, 4, 6, 8]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("FlexUnpack", flex_options("Unpack"), "attribute `num`: the NodeDef lacks it"),
        ("FlexUnpack", flex_options("Unpack", num="4"), "attribute `num`: it must be an integer"),
        ("FlexUnpack", flex_options("Unpack", num=1 << 40), "1099511627776 is out of range"),
        ("FlexUnpack", flex_options("Pack", num=4), "its NodeDef is for the op 'Pack'"),
        ("EagerUnpack", b"", "node 0 (EagerUnpack): "),
    ],
)
def test_bad_attributes(name, options, message):
    model = Model()
    graph = model.main
    graph.custom(name, [graph.input([4])], [graph.output([]) for _ in X], options)
    with refused(message):
        run(model, X)


def test_calls_that_multiply_past_the_limit_are_refused():
    model = Model()
    graphs = [model.main, *(model.graph("level") for _ in range(30))]
    for graph, callee in itertools.pairwise(graphs):
        for _ in range(2):
            graph.builtin("CALL_ONCE", [], [], schema.CallOnceOptionsT(callee.index))
    for _ in range(2000):
        graphs[-1].tensor([])
    with refused("with its calls expanded, the model passes the limit"):
        run(model)


def test_an_unknown_instruction_set(monkeypatch):
    monkeypatch.setenv("FLEXLITE_ISA", "mmx")
    with refused("FLEXLITE_ISA is 'mmx', but must be one of reference v128"):
        Interpreter(adder(False))


def output_address(interpreter):
    tensor = interpreter.get("InterpreterGetOutputTensor", interpreter.interpreter, 0)
    return interpreter.call("TensorData", tensor)


def test_a_folded_output_is_written_again():
    model = Model()
    graph = model.main
    graph.builtin("NEG", [graph.constant(X)], [graph.output([4])])
    with Interpreter(model) as interpreter:
        interpreter.run(None, [])
        ctypes.memset(output_address(interpreter), 0, X.nbytes)
        np.testing.assert_array_equal(interpreter.run(None, [])[0], -X)


def test_the_output_of_a_streaming_model_has_memory_before_it_runs():
    model = Model()
    graph = model.main
    handle = graph.tensor([], "resource")
    graph.builtin("VAR_HANDLE", [], [handle], schema.VarHandleOptionsT("", "state"))
    graph.builtin("ASSIGN_VARIABLE", [handle, graph.input([4])], [])
    graph.builtin("READ_VARIABLE", [handle], [graph.output([4])])
    with Interpreter(model) as interpreter:
        interpreter.feed([X])
        address = output_address(interpreter)
        interpreter.invoke()
        assert ctypes.string_at(address, X.nbytes) == X.tobytes()


def test_inputs_that_are_constant_or_unread_need_no_filling():
    model = Model()
    graph = model.main
    graph.input([2], "string")
    graph.table.inputs.append(graph.constant(X, name="fixed"))
    graph.builtin("NEG", graph.table.inputs[1:], [graph.output([4])])
    with Interpreter(model) as interpreter:
        np.testing.assert_array_equal(interpreter.run(None, [])[0], -X)
        with refused("cannot resize tensor 'fixed': it is constant"):
            interpreter.do("InterpreterResizeInputTensor", interpreter.interpreter, 1, None, 0)


def test_a_slice_to_the_end_follows_a_resize():
    model = Model()
    graph = model.main
    bounds = [graph.constant(np.int32([bound])) for bound in (1, -1)]
    graph.builtin("SLICE", [graph.input([2]), *bounds], [graph.output([1])])
    assert run(model, X)[0].tolist() == [2, 3, 4]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_use_and_delete_an_interpreter():
    large = np.ones(1 << 18, np.float32)
    with Interpreter(adder(False), threads=2) as interpreter:
        interpreter.run(None, [large, large])
        if (child := os.fork()) == 0:
            signal.alarm(20)
            right = (interpreter.run(None, [large, large])[0] == 2).all()
            interpreter.close()
            os._exit(0 if right else 1)
        assert os.waitpid(child, 0)[1] == 0


def test_outputs_that_share_one_string_each_count_against_the_memory_limit():
    model = Model()
    text = model.main.tensor([1], "string")
    model.main.flex("StringLower", [model.main.input([1], "string")], [text])
    for _ in range(64):
        model.main.flex("Identity", [text], [model.main.output([1], "string")])
    short, long = np.array([b"fig"], object), np.array([b"x" * 2**18], object)
    with Interpreter(model, memory_limit=2**22) as interpreter:
        interpreter.run(None, [short])
        used = interpreter.memory_use().bytes
        with refused("would pass the limit of 4194304"):
            interpreter.run(None, [long])
        assert [copy.item() for copy in interpreter.run(None, [short])] == [b"fig"] * 64
        assert interpreter.memory_use().bytes < used + 2**20
