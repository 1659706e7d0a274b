"""Small models, which these functions save in the working directory."""

import io
import zipfile
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.build import ROOT
from tests.modelkit import Model

DIGITS = ROOT / "examples/digits_lstm.tflite"
DIGIT = ROOT / "examples/digit.npy"
REQUESTS = ROOT / "examples/requests.tflite"
TRAINABLE = ROOT / "examples/trainable.tflite"
HOSTILE = "\x1b[31m<script>document.title='owned'</script>\"'&\u202e\n"


def save(model, name="model.tflite", packed=None):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for member, text in (packed or {}).items():
            members.writestr(member, text)
    Path(name).write_bytes(bytes(model) + (archive.getvalue() if packed else b""))
    return name


def _table(builder, fields):
    """From a dict by field number. Bytes are one byte, and a tuple is a vector of floats."""

    def child(value):
        match value:
            case str():
                return builder.CreateString(value)
            case dict():
                return _table(builder, value)
            case tuple():
                return builder.CreateNumpyVector(np.float32(value))
            case list():
                tables = [_table(builder, item) for item in value]
                builder.StartVector(4, len(tables), 4)
                for table in reversed(tables):
                    builder.PrependUOffsetTRelative(table)
                return builder.EndVector()

    children = {field: child(value) for field, value in fields.items()}
    builder.StartObject(8)
    for field, value in fields.items():
        if isinstance(value, bytes):
            builder.PrependUint8Slot(field, value[0], 0)
        elif isinstance(value, int):
            builder.PrependUint32Slot(field, value, 0)
        else:
            builder.PrependUOffsetTRelativeSlot(field, children[field], 0)
    return builder.EndObject()


def metadata(mean=None, std=None, rate=None, labels=None):
    """A ModelMetadata for one input and one output."""
    source, result = {}, {}
    if mean:
        source[4] = [{0: b"\1", 1: {0: mean, 1: std}}]
    if rate:
        source[3] = {0: b"\4", 1: {0: rate, 1: 1}}
    if labels:
        result[6] = [{0: "readme.txt", 2: b"\1"}, {0: labels, 2: b"\2"}]
    builder = flatbuffers.Builder()
    builder.Finish(_table(builder, {0: "Echo", 3: [{2: [source], 3: [result]}], 4: "Ann"}), b"M001")
    return bytes(builder.Output())


def scaled(scale, zero_point):
    return schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])


def echo(shape, dtype="float32", notes=None, packed=None, **fields):
    """Its output is its input, so it shows what a file has become."""
    model = Model()
    fields = {"name": "x", "shapeSignature": list(shape)} | fields
    model.main.table.outputs = [model.main.input([abs(size) for size in shape], dtype, **fields)]
    if notes:
        model.table.metadata = [schema.MetadataT("TFLITE_METADATA", model.buffer(notes))]
    return save(model, packed=packed)


def subtracter():
    model = Model()
    graph = model.main
    a, b, y = graph.input([2], name="a"), graph.input([2], name="b"), graph.output([2], name="y")
    graph.builtin("SUB", [a, b], [y])
    return save(model)


def layers(name="float.tflite", scales=None, prefix=""):
    """Three dense layers of 16, quantised if `scales` has those of their results."""
    model = Model()
    graph = model.main
    random = np.random.default_rng(1)

    def tensor(add, index):
        fields = {"dtype": "int8", "quantization": scaled(scales[index], 0)} if scales else {}
        return add([1, 16], name=f"{prefix}layer{index}", **fields)

    x = tensor(graph.input, 0)
    for index in 1, 2, 3:
        steps = random.integers(-127, 128, (16, 16)).astype(np.int8)
        if scales:
            weights = graph.constant(steps, quantization=scaled(1 / 400, 0))
        else:
            weights = graph.constant(np.float32(steps / 400))
        y = tensor(graph.output if index == 3 else graph.tensor, index)
        graph.builtin("FULLY_CONNECTED", [x, weights, -1], [y], schema.FullyConnectedOptionsT())
        x = y
    return save(model, name)
