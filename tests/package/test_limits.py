"""Each limit that a host can set lets a model reach it, and refuses one that passes it."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import flexlite
from tests.modelkit import Model, Type
from tests.package.models import countdown


def negations():
    model = Model()
    tensors = [model.main.input([1]), model.main.tensor([1]), model.main.output([1])]
    model.main.builtin("NEG", tensors[:1], tensors[1:2])
    model.main.builtin("NEG", tensors[1:2], tensors[2:])
    return model


def undeclared_rank():
    model = Model()
    graph = model.main
    graph.builtin(
        "RESHAPE", [graph.input([1]), graph.constant(np.int32([1] * 5))], [graph.output([])]
    )
    return model


def nested_calls():
    model = negations()
    outer, inner = model.graph("outer"), model.graph("inner")
    model.main.builtin("CALL_ONCE", [], [], schema.CallOnceOptionsT(outer.index))
    outer.builtin("CALL_ONCE", [], [], schema.CallOnceOptionsT(inner.index))
    return model


def nested_lists():
    model = negations()
    graph = model.main
    item, dtype = graph.constant(np.float32(1)), "float32"
    for _ in range(3):
        empty, longer = graph.tensor([], "variant"), graph.tensor([], "variant")
        bounds = [graph.constant(np.int32(-1))] * 2
        graph.flex("EmptyTensorList", bounds, [empty], element_dtype=Type(dtype))
        graph.flex("TensorListPushBack", [empty, item], [longer], element_dtype=Type(dtype))
        item, dtype = longer, "variant"
    zeros = graph.tensor([], "variant")
    graph.flex("ZerosLike", [item], [zeros])
    graph.flex("TensorListLength", [zeros], [graph.output([], "int32")])
    return model


def pattern():
    model = negations()
    graph = model.main
    graph.flex(
        "StaticRegexFullMatch", [graph.constant("ab")], [graph.output([], "bool")], pattern="a.*b"
    )
    return model


@pytest.mark.parametrize(
    ("build", "name", "needed", "message"),
    [
        (negations, "tensors", 3, "the model passes the limit of 2 tensors"),
        (negations, "nodes", 2, "the model passes the limit of 1 nodes"),
        (negations, "rank", 1, "tensor 0 't0': rank 1 passes the limit of 0"),
        (negations, "steps", 3, "the call passes the limit of 2 steps"),
        (undeclared_rank, "rank", 5, r"\(RESHAPE\): rank 5 passes the limit of 4"),
        (nested_calls, "call_depth", 2, "call each other more than 1 deep"),
        (nested_lists, "nesting", 3, "nested more than 2 deep"),
        (pattern, "regex_bytes", 4, "it has 4 bytes, and the limit is 3"),
    ],
)
def test_at_and_past_a_limit(build, name, needed, message):
    content, x = bytes(build()), np.float32([1])
    flexlite.Model(content, limits={name: needed})(x)
    with pytest.raises((ValueError, RuntimeError), match=message):
        flexlite.Model(content, limits={name: needed - 1})(x)


@pytest.mark.parametrize(
    ("limits", "message"), [({"steps": 1000}, "1000 steps"), ({"milliseconds": 100}, "100 ms")]
)
def test_an_endless_loop_stops_and_the_next_call_has_a_new_allowance(limits, message):
    model = flexlite.Model(countdown(), limits=limits)
    with pytest.raises(RuntimeError, match=f"the call passes the limit of {message}"):
        model(np.float32("inf"))
    assert model(np.float32(3)) == 0


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"rank": 13}, "the limit on rank can be at most 12, not 13"),
        ({"steps": -1}, "a limit cannot be -1"),
        ({"seconds": 1}, "There is no limit 'seconds'. There are: milliseconds, steps"),
    ],
)
def test_bad_limits(limits, message):
    with pytest.raises(ValueError, match=message):
        flexlite.Interpreter(model_content=bytes(negations()), limits=limits)


def test_a_small_file_cannot_make_loading_allocate_much():
    model = Model()
    tag, vector = schema.SparseIndexVector.Int32Vector, schema.Int32VectorT
    columns = schema.DimensionMetadataT(1, 0, tag, vector([0, 1]), tag, vector([7]))
    sparsity = schema.SparsityParametersT(
        [0, 1], None, [schema.DimensionMetadataT(denseSize=1), columns]
    )
    model.main.output([1, 1 << 28], buffer=model.buffer(bytes(4)), sparsity=sparsity)
    with pytest.raises(ValueError, match="loading may take 256 times the size of the model"):
        flexlite.Interpreter(model_content=bytes(model))
