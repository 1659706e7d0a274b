"""What crosses to TensorFlow and back, and how long it lives."""

import ctypes

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.modelkit import DATA_TYPES, Interpreter, Model, Refused, Shape, Type, run
from tests.test_list_ops import ANY_SHAPE, empty, ints, length, loop, op, results

FLOAT = Type("float32")
NUMBERS = [
    "float16", "float32", "float64", "complex64", "complex128", "bool",
    "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip


def through_a_builtin(graph, value, dtype, shape=()):
    """Ends a partition, so that the value has to cross."""
    output = graph.tensor([], dtype)
    graph.builtin("RESHAPE", [value, graph.constant(ints(shape))], [output])
    return output


def reversed_by_tensorflow(value, dtype):
    model = Model()
    g = model.main
    g.flex("ReverseV2", [g.input([1], dtype), g.constant(ints([0]))], [g.output([1], dtype)])
    return run(model, value)[0]


@pytest.mark.usefixtures("all_ops")
@pytest.mark.parametrize("shape", [(3, 2), (0, 2)])
@pytest.mark.parametrize("dtype", NUMBERS)
def test_numbers(dtype, shape):
    value = np.arange(shape[0] * 2).reshape(shape).astype(dtype)
    np.testing.assert_array_equal(reversed_by_tensorflow(value, dtype), value[::-1], strict=True)


@pytest.mark.usefixtures("all_ops")
@pytest.mark.parametrize("items", [[b"", b"a\0b", b"long" * 100], []])
def test_strings(items):
    assert reversed_by_tensorflow(np.array(items, object), "string").tolist() == items[::-1]


@pytest.mark.usefixtures("all_ops")
def test_any_byte_but_zero_is_true():
    model = Model()
    x = op(model.main, "LogicalNot", model.main.input([3], "bool"), dtype="bool")
    assert results(model, [x], np.uint8([0, 1, 2]).view(bool)) == [[True, False, False]]


@pytest.mark.usefixtures("all_ops")
def test_uint8_stands_for_quint8(monkeypatch):
    monkeypatch.setitem(DATA_TYPES, "quint8", 12)
    model = Model()
    x, bounds = model.main.input([2], "uint8"), [np.float32(0), np.float32(510)]
    y = op(model.main, "Dequantize", x, *bounds, dtype="float32", T=Type("quint8"))
    assert results(model, [y], np.uint8([1, 255])) == [[2, 510]]


def test_one_missing_op_on_a_list_takes_the_other_list_ops_with_it():
    model = Model()
    g = model.main
    start = op(g, "TensorListPushBack", op(g, "GuaranteeConst", empty(g, "int32")), ints(9))
    items = loop(model, 3, start, lambda g, items, i: op(g, "TensorListPushBack", items, i))
    stacked = [g.tensor([], "int32") for _ in range(2)]
    for source, output in zip([items, start], stacked, strict=True):
        g.flex(
            "TensorListStack",
            [source, g.constant(ANY_SHAPE)],
            [output],
            element_dtype=Type("int32"),
        )
    assert results(model, stacked) == [[9, 0, 1, 2], [9]]


@pytest.mark.usefixtures("all_ops")
def test_a_builtin_moves_the_elements_of_a_variant_tensor():
    model = Model()
    g = model.main
    none = empty(g, "int32")
    one = op(g, "TensorListPushBack", none, ints(5), element_dtype=Type("int32"))
    column = through_a_builtin(g, op(g, "Pack", none, one), "variant", [2, 1])
    pieces = [g.tensor([], "variant") for _ in range(2)]
    g.flex("Unpack", [op(g, "Reshape", column, ints([2]))], pieces, num=2)
    assert results(model, [length(g, piece) for piece in pieces]) == [0, 1]


def counter():
    """Adds its input to a variable, which starts at 0, and gives the sum."""
    model = Model()
    g = model.main
    attrs = {"dtype": FLOAT, "shape": Shape([]), "shared_name": "sum"}
    handle = g.tensor([], "resource")
    g.flex("VarHandleOp", [], [handle], **attrs)
    g.flex("AssignAddVariableOp", [through_a_builtin(g, handle, "resource"), g.input([])], [])
    g.flex("ReadVariableOp", [handle], [g.output([])], dtype=FLOAT)
    start = model.graph("start")
    handle = start.tensor([], "resource")
    start.flex("VarHandleOp", [], [handle], **attrs)
    start.flex("AssignVariableOp", [handle, start.constant(np.float32(0))], [])
    g.builtin("CALL_ONCE", [], [], schema.CallOnceOptionsT(start.index))
    g.table.operators.insert(0, g.table.operators.pop())
    return model


@pytest.mark.usefixtures("all_ops")
def test_each_interpreter_has_its_own_variables():
    def add(interpreter, value):
        return interpreter.run(None, [np.array(value, np.float32)])[0].item()

    with Interpreter(counter()) as first:
        with Interpreter(counter()) as second:
            assert [add(first, 1), add(second, 10), add(first, 2), add(second, 20)] == [
                1,
                10,
                3,
                30,
            ]
        assert add(first, 4) == 7


@pytest.mark.usefixtures("all_ops")
def test_a_builtin_variable_is_refused():
    model = Model()
    handle = model.main.tensor([], "resource")
    model.main.builtin("VAR_HANDLE", [], [handle], schema.VarHandleOptionsT("", "v"))
    model.main.flex("ReadVariableOp", [handle], [model.main.output([])], dtype=FLOAT)
    with pytest.raises(Refused, match="a resource that this delegate did not make"):
        run(model)


def unclosed_stack():
    model = Model()
    g = model.main
    handle = op(g, "StackV2", ints(-1), dtype="resource", elem_type=FLOAT)
    g.flex("StackPushV2", [through_a_builtin(g, handle, "resource"), g.input([])], [g.output([])])
    return model


def list_of_long_strings():
    model = Model()
    g = model.main
    g.input([])
    text = through_a_builtin(g, g.constant(b"x" * 999), "string")
    items = loop(model, 2, empty(g, "string"), lambda g, items, _: op(g, "Identity", items))
    g.table.outputs = [length(g, op(g, "TensorListPushBack", items, text))]
    return model


class HeapUse(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 7),
        ("bytes", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def heap_bytes():
    """TensorFlow's memory is not the interpreter's, so the whole process is measured."""
    function = ctypes.CDLL(None).mallinfo2
    function.restype = HeapUse
    return function().bytes


@pytest.mark.usefixtures("all_ops")
@pytest.mark.parametrize("make", [counter, unclosed_stack, list_of_long_strings])
def test_memory_stays_flat(make):
    invocations = 4000
    with Interpreter(make()) as interpreter:
        interpreter.feed([np.array(1, np.float32)])
        used = []
        for _ in range(2):
            for _ in range(invocations):
                interpreter.invoke()
            used.append(heap_bytes())
    assert used[1] - used[0] < 8 * invocations  # Less than the smallest block each.
