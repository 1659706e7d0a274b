"""Weights in files beside the model, models beyond 2 GB, and metadata."""

import ctypes
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.build import LIBRARY
from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run

X = np.float32([[1, -2, 3]])
WEIGHTS = np.arange(6, dtype=np.float32).reshape(2, 3)
BIAS = np.float32([10, 20])
RESULT = X @ WEIGHTS.T + BIAS


def layer(weights_name="weights.bin", offset=64):
    """Its weights are in one file, and its bias in another."""
    model = Model()
    graph = model.main
    model.table.externalBufferGroups = [
        schema.ExternalBufferGroupT(name) for name in ("bias.bin", weights_name, "unused.bin")
    ]
    model.table.externalBuffers = [
        schema.ExternalBufferT(id=0x80000001, group=1, offset=offset, length=WEIGHTS.nbytes),
        schema.ExternalBufferT(id=7, group=0, length=BIAS.nbytes),
    ]
    x, y = graph.input(X.shape), graph.output(RESULT.shape)
    weights = graph.tensor(WEIGHTS.shape, externalBuffer=0x80000001, name="w")
    bias = graph.tensor(BIAS.shape, externalBuffer=7)
    graph.builtin("FULLY_CONNECTED", [x, weights, bias], [y], schema.FullyConnectedOptionsT())
    graph.signature("main", {"x": x}, {"y": y})
    return model


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "model"
    (folder / "parts").mkdir(parents=True)
    (folder / "bias.bin").write_bytes(BIAS.tobytes())
    for place in (folder, folder / "parts", tmp_path):
        (place / "weights.bin").write_bytes(bytes(64) + WEIGHTS.tobytes())
    (folder / "link_in").symlink_to("parts/weights.bin")
    (folder / "link_out").symlink_to("../weights.bin")
    (folder / "parent").symlink_to("..")
    (tmp_path / "model_too").mkdir()
    (tmp_path / "model_too/weights.bin").write_bytes(bytes(64) + WEIGHTS.tobytes())
    return folder


def saved(folder, model):
    (folder / "model.tflite").write_bytes(bytes(model))
    return folder / "model.tflite"


def assert_refused(model, message):
    with pytest.raises(Refused, match=re.escape(message)):
        Interpreter(model)


@pytest.mark.parametrize("name", ["parts/weights.bin", "./parts/../weights.bin", "link_in"])
def test_weights_within_the_directory(folder, name, monkeypatch):
    saved(folder, layer(name))
    monkeypatch.chdir(folder)
    for path in ("model.tflite", "parent/model/model.tflite"):
        np.testing.assert_array_equal(run(Path(path), X)[0], RESULT)


def test_weights_are_misaligned_and_outlive_their_files(folder):
    (folder / "odd.bin").write_bytes(bytes(3) + WEIGHTS.tobytes())
    with Interpreter(saved(folder, layer("odd.bin", 3))) as interpreter:
        for name in ("odd.bin", "bias.bin"):
            (folder / name).unlink()
        np.testing.assert_array_equal(interpreter.run(None, [X])[0], RESULT)


@pytest.mark.parametrize(
    "name",
    ["../weights.bin", "../model_too/weights.bin", "link_out", "parent/weights.bin", "{}/bias.bin"],
)
def test_a_path_may_not_leave_the_directory(folder, name):
    name = name.format(folder)
    message = f"tensor 2 'w': the weight file '{name}' is not within the model's directory"
    assert_refused(saved(folder, layer(name)), message)


def test_weights_that_are_not_there(folder):
    assert_refused(saved(folder, layer("gone.bin")), f"cannot open '{folder}/gone.bin': No such")
    assert_refused(saved(folder, layer("parts")), "parts': it is a directory")
    assert_refused(saved(folder, layer("")), "external buffer 2147483649 names no file")
    for offset in (65, 2**64 - 8):
        message = f"its data is 24 bytes from byte {offset} of 'weights.bin', which has only 88"
        assert_refused(saved(folder, layer(offset=offset)), message)
    for fields, message in (
        ({"length": 20}, "float32[2,3] needs 24 bytes, but the data has 20"),
        ({"length": 0}, "float32[2,3] needs 24 bytes, but the data has 0"),
        ({"group": 3}, "names no file"),
        ({"id": 8}, "the model has no external buffer 2147483649"),
    ):
        model = layer()
        vars(model.table.externalBuffers[0]).update(fields)
        assert_refused(saved(folder, model), message)


def test_many_names_for_one_file_cannot_multiply_the_work(folder):
    (folder / "odd.bin").write_bytes(bytes(1 + (1 << 16)))
    model = Model()
    numbers = range(600)
    model.table.externalBufferGroups = [schema.ExternalBufferGroupT("odd.bin") for _ in numbers]
    model.table.externalBuffers = [schema.ExternalBufferT(1 + n, n, 1, 1 << 16) for n in numbers]
    for number in numbers:
        model.main.tensor([1 << 14], externalBuffer=1 + number)  # Misaligned, and so copied.
    assert_refused(saved(folder, model), "more than 8 items per byte")


@contextmanager
def model_from_buffer(data):
    library = ctypes.CDLL(str(LIBRARY))
    library.TfLiteModelCreate.restype = ctypes.c_void_p
    model = ctypes.c_void_p(library.TfLiteModelCreate(data, ctypes.c_size_t(len(data))))
    yield library, model
    library.TfLiteModelDelete(model)


def test_a_model_in_a_buffer_has_no_directory(folder, monkeypatch, capfd):
    monkeypatch.chdir(folder)
    with model_from_buffer(bytes(layer())) as (_, model):
        assert not model
    assert "in the file 'weights.bin', but a model in a buffer has no" in capfd.readouterr().err


@pytest.mark.parametrize("is_external", [False, True])
def test_a_table_of_5_gigabytes(tmp_path, is_external):
    """The file is sparse, and only the rows that are looked up are ever read."""
    rows, width, start = 5 << 18, 1024, 1 << 12
    model = Model()
    graph = model.main
    size = rows * width * 4
    if is_external:
        model.table.externalBufferGroups = [schema.ExternalBufferGroupT("table")]
        model.table.externalBuffers = [schema.ExternalBufferT(1, 0, start, size)]
        table = graph.tensor([rows, width], externalBuffer=1)
    else:
        model.table.buffers.append(schema.BufferT(offset=start, size=size))
        table = graph.tensor([rows, width], buffer=1)
    ids = graph.input([3], "int32")
    graph.builtin("EMBEDDING_LOOKUP", [ids, table], [graph.output([3, width])])
    graph.builtin("GATHER", [table, ids], [graph.output([3, width])], schema.GatherOptionsT())
    path = saved(tmp_path, model)
    picks = np.int32([rows - 1, 5, (1 << 19) + 1])
    values = np.arange(3 * width, dtype=np.float32).reshape(3, width)
    with open(tmp_path / "table" if is_external else path, "wb" if is_external else "r+b") as file:
        for pick, row in zip(picks.tolist(), values, strict=True):
            file.seek(start + pick * row.nbytes)
            file.write(row.tobytes())
    with Interpreter(path) as interpreter:
        for result in interpreter.run(None, [picks]):
            np.testing.assert_array_equal(result, values)
        assert interpreter.memory_use().peak_bytes < 1 << 20


def with_metadata(*entries):
    model = Model()
    graph = model.main
    x, outputs = graph.input([3]), [graph.output([3]), graph.output([3])]
    graph.builtin("NEG", [x], outputs[:1])
    graph.builtin("ABS", [x], outputs[1:])
    model.table.metadata = [
        schema.MetadataT(name, model.buffer(data) if isinstance(data, bytes) else data)
        for name, data in entries
    ]
    return model


def test_metadata_is_listed_and_read():
    entries = [("min_runtime_version", b"1.5.0\0"), ("labels", b"old"), ("labels", b"cat\ndog")]
    data = bytes(with_metadata((None, b"unnamed"), *entries, ("lost", 99)))
    with model_from_buffer(data) as (library, model):
        library.FlexliteModelGetMetadataName.restype = ctypes.c_char_p
        library.FlexliteModelGetMetadata.restype = ctypes.c_void_p
        size = ctypes.c_size_t(1)

        def read(name):
            found = library.FlexliteModelGetMetadata(model, name, ctypes.byref(size))
            return found and ctypes.string_at(found, size.value)

        assert library.FlexliteModelGetMetadataCount(model) == 3
        names = [library.FlexliteModelGetMetadataName(model, i) for i in range(-1, 4)]
        assert names == [None, b"min_runtime_version", b"labels", b"labels", None]
        assert [read(name) for name in names[1:3]] == [b"1.5.0\0", b"cat\ndog"]
        assert (read(b"lost"), size.value) == (None, 0)


# The first is a version, and then one subgraph with one edge, from node 0 to node 1.
@pytest.mark.parametrize("edges", [bytes([1, 1, 1, 0, 2]), b"\xff\xff"])
def test_control_dependencies_hold_because_nodes_run_in_order(edges):
    model = with_metadata(("model_control_dependencies", edges))
    assert [y.tolist() for y in run(model, X[0])] == [[-1, 2, -3], [1, 2, 3]]
