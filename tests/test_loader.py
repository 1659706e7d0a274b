"""Files that must be refused, each with its message, and odd ones that converters really write."""

import os
import random
import re
import struct

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, Type, flex_options, run

X = np.float32([1, 2, 3, 4])
HALVES = [[1, 2], [3, 4]]


def splitter():
    """Tensor 0 is the input, 1 the axis, and 2 and 3 are the halves."""
    model = Model()
    graph = model.main
    x, axis = graph.input([4], name="x"), graph.constant(np.int32(0), name="axis")
    halves = [graph.output([2]), graph.output([2])]
    graph.builtin("SPLIT", [axis, x], halves, schema.SplitOptionsT(2))
    graph.signature("halve", {"x": x}, {"low": halves[0], "high": halves[1]})
    return model


def lists(arrays):
    return [array.tolist() for array in arrays]


def assert_refused(model, message):
    with pytest.raises(Refused, match=re.escape(message)):
        Interpreter(model)


def quantization(scales, zero_points, axis=0):
    return schema.QuantizationParametersT(
        scale=scales, zeroPoint=zero_points, quantizedDimension=axis
    )


def test_scales_must_be_produced_before_their_tensor_is_read():
    model = Model()
    graph = model.main
    scales = graph.tensor([1], name="scales")
    blocks = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=schema.BlockwiseQuantizationT(scales, -1, 4),
    )
    graph.builtin(
        "DEQUANTIZE", [graph.input([4], "int8", quantization=blocks)], [graph.output([4])]
    )
    graph.builtin("NEG", [graph.input([1])], [scales])
    assert_refused(model, "it reads tensor 0 'scales' before node 1 produces it")


def test_paths_that_hold_no_model(tmp_path):
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    assert_refused(tmp_path / "100%s", f"cannot open '{tmp_path}/100%s': No such file")
    assert_refused(tmp_path, f"'{tmp_path}': it is a directory")
    assert_refused(tmp_path / "empty", "empty': the file is empty")
    assert_refused(tmp_path / "pipe", "pipe': it is not a regular file")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"TFL3", "it has only 4 bytes"),
        (bytes(100), "it lacks the identifier 'TFL3'"),
        (b"PK\3\4" + bytes(100), "it lacks the identifier 'TFL3', and looks like a zip archive"),
    ],
    ids=["short", "zeros", "zip"],
)
def test_files_that_are_no_model(data, cause):
    assert_refused(data, f"model.tflite: this is not a TensorFlow Lite model: {cause}")


def test_every_truncation_is_named():
    data = bytes(splitter())
    for size in range(8, len(data) - 3):  # The last bytes may be padding.
        assert_refused(data[:size], f"the file is truncated or corrupt: it has {size} bytes")


def test_corrupt_files_load_or_say_why_not():
    data, rng, refusals = bytes(splitter()), random.Random(1), 0
    for _ in range(500):
        spoilt = bytearray(data)
        spoilt[rng.randrange(len(data))] = rng.randrange(256)
        try:
            Interpreter(bytes(spoilt)).close()
        except Refused as refusal:
            assert re.search(r"model\.tflite: \w", str(refusal))
            refusals += 1
    assert 100 < refusals < 500


def part(model, name):
    graph = model.main.table
    return {
        "model": model.table,
        "graph": graph,
        "x": graph.tensors[0],
        "axis": graph.tensors[1],
        "node": graph.operators[0],
        "code": model.table.operatorCodes[0],
        "buffer": model.table.buffers[1],
        "signature": model.table.signatureDefs[0],
        "port": model.table.signatureDefs[0].outputs[0],
    }[name]


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("model", {"version": 2}, "schema version 2, but only version 3 is supported"),
        ("model", {"subgraphs": []}, "the model has no subgraphs"),
        ("graph", {"outputs": [4]}, "subgraph 0 'main': output 0 is tensor 4, but there are 4"),
        ("x", {"type": 99}, "tensor 0 'x': type 99 is unknown"),
        ("x", {"shape": [-4]}, "tensor 0 'x': dimension 0 would be -4"),
        ("x", {"externalBuffer": 1}, "tensor 0 'x': the model has no external buffer 1"),
        ("x", {"quantization": quantization([1], None)}, "1 scales and 0 zero points"),
        ("x", {"quantization": quantization([1], [1 << 32])}, "zero point 4294967296 is out"),
        ("axis", {"buffer": 2}, "tensor 1 'axis': its data is buffer 2, but there are 2 buffers"),
        ("axis", {"shape": [2]}, "tensor 1 'axis': int32[2] needs 8 bytes, but the data has 4"),
        ("buffer", {"data": None, "offset": 8, "size": 2**64 - 4}, "truncated or corrupt"),
        ("node", {"opcodeIndex": 1}, "node 0 of subgraph 0 'main' has op code 1, but there are 1"),
        ("node", {"outputs": [2, 1]}, "node 0 (SPLIT): it writes tensor 1 'axis'"),
        ("code", {"builtinCode": 32, "deprecatedBuiltinCode": 32}, "the custom op has no name"),
        ("signature", {"signatureKey": None}, "signature 0 has no name"),
        ("signature", {"subgraphIndex": 1}, "signature 'halve' runs subgraph 1"),
        ("port", {"tensorIndex": 9}, "output 'low' is tensor 9, which is not a tensor"),
    ],
)
def test_bad_fields(name, fields, message):
    model = splitter()
    vars(part(model, name)).update(fields)
    assert_refused(model, message)


@pytest.mark.parametrize(
    ("op", "options", "message"),
    [
        ("ADD", schema.AddOptionsT(6), "option 'activation': value 6 is unknown"),
        ("CONV_2D", schema.Conv2DOptionsT(-1), "option 'padding': value -1 is unknown"),
        ("SHAPE", schema.ShapeOptionsT(50), "option 'out_type': type 50 is unknown"),
        ("RESHAPE", schema.ReshapeOptionsT([1] * 9), "option 'shape': 9 items pass the limit of 8"),
        ("LSTM", schema.AddOptionsT(), "its options are missing"),
        ("BUCKETIZE", schema.BucketizeOptionsT(), "option 'boundaries': it is missing"),
        (
            "STABLEHLO_PAD",
            schema.StablehloPadOptionsT([0], [0, 0], [0]),
            "option 'edge_padding_high': 2 items do not suit rank 1",
        ),
    ],
)
def test_bad_options(op, options, message):
    model = splitter()
    model.graph("body").builtin(op, [], [], options)
    assert_refused(model, f"node 0 ({op}) of subgraph 1 'body': {message}")


def test_shared_tables_cannot_multiply_the_work():
    builder = flatbuffers.Builder()

    def repeated(table):
        builder.StartVector(4, 300, 4)
        for _ in range(300):
            builder.PrependUOffsetTRelative(table)
        return builder.EndVector()

    tensors = repeated(schema.TensorT().Pack(builder))
    schema.SubGraphStart(builder)
    schema.SubGraphAddTensors(builder, tensors)
    graphs = repeated(schema.SubGraphEnd(builder))
    schema.ModelStart(builder)
    schema.ModelAddVersion(builder, 3)
    schema.ModelAddSubgraphs(builder, graphs)
    builder.Finish(schema.ModelEnd(builder), b"TFL3")
    assert_refused(bytes(builder.Output()), "more than 8 items per byte")


def test_unknown_ops_load_and_leave_the_other_graphs_working():
    model = splitter()
    other = model.graph("other")
    other.custom("Mystery", [], [other.output([])])
    other.builtin("ADD", [], [other.output([])])
    model.table.operatorCodes[-1].builtinCode = 5000
    other.signature("other", {}, {"a": 0, "b": 1})
    with Interpreter(model) as interpreter:
        with pytest.raises(Refused) as refusal:
            interpreter.run("other", {})
        assert "Mystery" in str(refusal.value) and "5000" in str(refusal.value)
        assert lists(interpreter.run(None, [X])) == HALVES


@pytest.mark.parametrize("unused", ["builtinCode", "deprecatedBuiltinCode"])
def test_op_code_in_one_field_alone(unused):
    model = splitter()
    setattr(part(model, "code"), unused, 0)
    assert lists(run(model, X)) == HALVES


def test_archive_after_the_model():
    assert lists(run(bytes(splitter()) + b"PK\5\6" + bytes(18), X)) == HALVES


@pytest.mark.parametrize("position", range(2000, 2008))
def test_buffers_and_options_past_the_end_at_any_alignment(position):
    values, options = struct.pack("<2q", 5, -6), flex_options("Unpack", num=2, T=Type("int64"))
    model = Model()
    graph = model.main
    model.table.buffers.append(schema.BufferT(offset=position, size=len(values)))
    outputs = [graph.output([], "int64"), graph.output([], "int64")]
    node = graph.custom("FlexUnpack", [graph.tensor([2], "int64", buffer=1)], outputs)
    node.largeCustomOptionsOffset = position + len(values)
    node.largeCustomOptionsSize = len(options)
    data = bytes(model).ljust(position, b"\0") + values + options
    assert lists(run(data)) == [5, -6]
    assert_refused(data[:-1], "truncated")


def test_flex_attributes_reach_the_op():
    model = Model()
    graph = model.main
    x, columns = graph.input([2, 2]), [graph.output([7, 7, 7]), graph.output([])]
    graph.flex("Unpack", [x], columns, num=2, axis=-1, T=Type("float32"), _unknown=[0.5])
    assert lists(run(model, X.reshape(2, 2))) == [[1, 3], [2, 4]]


def test_outputs_without_shapes_and_with_empty_buffers():
    model = splitter()
    for tensor in model.main.table.tensors[2:]:
        tensor.shape, tensor.buffer = None, model.buffer(b"")
    assert lists(run(model, X)) == HALVES


def test_graph_without_ops():
    model = Model()
    graph = model.main
    graph.tensor([3], name=None)
    graph.table.outputs += [graph.input([4]), graph.constant(np.array(["a", "bc"]))]
    graph.output([0, 3])
    graph.output([2], "int32")
    assert lists(run(model, X)) == [X.tolist(), [b"a", b"bc"], [], [0, 0]]


def test_zero_scales_and_a_bias_with_its_filters_axis():
    model = splitter()
    model.main.constant(np.int32([1, 2]), quantization=quantization([0, 0.5], [0, 0], axis=3))
    assert lists(run(model, X)) == HALVES


def test_signature_left_stale_by_renumbering():
    model = Model()
    graph = model.main
    graph.table.outputs.append(graph.input([4]))
    graph.signature("same", {"x": 0}, {"y": graph.tensor([9])})
    with Interpreter(model) as interpreter:
        assert interpreter.run("same", {"x": X})["y"].tolist() == X.tolist()


@pytest.mark.parametrize("width", ["Int32", "Uint16", "Uint8"])
def test_sparse_constant_stored_by_columns(width):
    tag = getattr(schema.SparseIndexVector, width + "Vector")
    vector = getattr(schema, width + "VectorT")
    rows = schema.DimensionMetadataT(1, 0, tag, vector([0, 1, 1, 3]), tag, vector([1, 0, 1]))
    columns = schema.DimensionMetadataT(denseSize=3)
    model = Model()
    graph = model.main
    matrix = graph.tensor(
        [2, 3],
        buffer=model.buffer(X[:3].tobytes()),
        sparsity=schema.SparsityParametersT([1, 0], None, [columns, rows]),
    )
    graph.builtin(
        "UNPACK", [matrix], [graph.output([3]), graph.output([3])], schema.UnpackOptionsT(2)
    )
    assert lists(run(model)) == [[0, 0, 2], [1, 0, 3]]
    rows.arrayIndices.values[0] = 2
    assert_refused(model, "tensor 0 't0': sparse dimension 1: index 2 is out of range for size 2")


def test_a_signature_may_name_a_tensor_that_is_no_output_of_its_graph():
    model = Model()
    graph = model.main
    x, square, fourth, eighth = graph.input([2]), *(graph.tensor([2]) for _ in range(3))
    for source, result in (x, square), (square, fourth), (fourth, eighth):
        graph.builtin("SQUARE", [source], [result])
    graph.builtin("NEG", [eighth], [graph.output([2])])
    graph.signature("run", {"x": x}, {"square": square, "fourth": fourth})
    with Interpreter(model) as interpreter:
        results = interpreter.run("run", {"x": np.float32([2, 3])})
    np.testing.assert_equal(results, {"square": [4, 9], "fourth": [16, 81]})
