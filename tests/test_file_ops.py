"""Checkpoints, and which files a model may touch."""

import ctypes
import itertools
import resource

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.build import PLUGIN
from tests.casekit.runners import ModuleRunner, Refused
from tests.checkpoints import path_of, restorer, saver, text
from tests.modelkit import Interpreter, Model, run

OLD = {"a": np.float32([1, 2, 3]), "b": np.int64([[4], [5]])}
NEW = {"a": np.zeros(2000, np.float32), "b": np.int64([[7], [8]])}
TYPES = {"a": "float32", "b": "int64"}
formats = pytest.mark.parametrize(
    ("save", "restore"), [("Save", "Restore"), ("SaveV2", "RestoreV2")]
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("FLEXLITE_FILE_DIR", raising=False)
    (tmp_path / "files").mkdir()
    monkeypatch.chdir(tmp_path / "files")
    return tmp_path / "files"


@pytest.fixture(params=["runtime", "plugin"])
def invoke(request, tmp_path):
    def in_litert(model, *inputs):
        path = tmp_path / "model.tflite"
        path.write_bytes(bytes(model))
        delegates = [litert.load_delegate(str(PLUGIN))]
        host = ModuleRunner(
            "ai_edge_litert.interpreter", str(path), 1, experimental_delegates=delegates
        )
        return host.run(None, list(inputs))

    return run if request.param == "runtime" else in_litert


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def lists(arrays):
    return [array.tolist() for array in arrays]


def file_op(op, path):
    model = Model()
    graph = model.main
    source = graph.input([], "string") if path is None else graph.constant(path_of(path))
    if op == "ReadFile":
        graph.flex(op, [source], [graph.output([], "string")])
    else:
        graph.flex(op, [source, graph.constant(path_of("written"))], [])
    return model


@formats
def test_a_path_from_the_application_needs_no_directory(invoke, folder, save, restore):
    invoke(saver(save, NEW), path_of("model"))
    invoke(saver(save, OLD), path_of("model"))
    assert lists(invoke(restorer(restore, TYPES), path_of("model"))) == lists(OLD.values())
    bundle = {"model.index", "model.data-00000-of-00001"}
    assert set(contents(folder)) == ({"model"} if save == "Save" else bundle)


@formats
def test_a_path_from_the_model_needs_one(invoke, folder, monkeypatch, save, restore):
    for model in saver(save, OLD, "model"), restorer(restore, TYPES, "model"):
        with pytest.raises(Refused, match=r"may not touch 'model.*FLEXLITE_FILE_DIR"):
            invoke(model)
    assert contents(folder) == {}
    monkeypatch.setenv("FLEXLITE_FILE_DIR", str(folder))
    invoke(saver(save, OLD, "model"))
    assert lists(invoke(restorer(restore, TYPES, "model"))) == lists(OLD.values())


def test_the_option_overrides_the_variable(folder, monkeypatch):
    class Confined(Interpreter):
        def call(self, name, *args):
            if name == "InterpreterCreate":
                self.library.FlexliteInterpreterOptionsSetFileDirectory(
                    ctypes.c_void_p(args[1]), b"inner"
                )
            return super().call(name, *args)

    monkeypatch.setenv("FLEXLITE_FILE_DIR", str(folder))
    with Confined(file_op("WriteFile", None)) as interpreter:
        with pytest.raises(Refused, match="outside"):
            interpreter.run(None, [path_of("note")])
        interpreter.run(None, [path_of("inner/deep/note")])
    assert (folder / "inner/deep/note").read_text() == "written"


@pytest.mark.parametrize("op", ["ReadFile", "WriteFile"])
def test_other_ops_get_no_exception_for_inputs(invoke, op):
    with pytest.raises(Refused, match="may not touch"):
        invoke(file_op(op, None), path_of("note"))


def test_the_input_of_a_called_subgraph_is_not_the_applications(invoke, folder):
    model = Model()
    branch = model.graph("branch")
    path = branch.input([], "string")
    branch.flex("Save", [path, branch.constant(text("a")), branch.constant(OLD["a"])], [])
    operands = [model.main.input([], "bool"), model.main.constant(path_of("model"))]
    model.main.builtin("IF", operands, [], schema.IfOptionsT(1, 1))
    with pytest.raises(Refused, match="may not touch"):
        invoke(model, np.array(True))
    assert contents(folder) == {}


@pytest.mark.parametrize("op", ["ReadFile", "WriteFile"])
@pytest.mark.parametrize(
    "path", ["../files2", "absent/../../files2", "link", "folder_link/files2", "../files/../files2"]
)
def test_a_path_cannot_leave_the_directory(folder, monkeypatch, op, path):
    monkeypatch.setenv("FLEXLITE_FILE_DIR", str(folder))
    outside = folder.with_name("files2")
    outside.write_text("private")
    (folder / "link").symlink_to(outside)
    (folder / "folder_link").symlink_to(folder.parent)
    with pytest.raises(Refused, match=r"outside|cannot reach"):
        run(file_op(op, path))
    assert outside.read_text() == "private"


def test_neither_can_a_suffix_or_a_pattern(folder, monkeypatch):
    run(saver("SaveV2", OLD), path_of("../other"))
    run(saver("Save", OLD), path_of("../other"))
    (folder / "model.index").symlink_to("../other.index")
    (folder / "shard-0").symlink_to("../other")
    monkeypatch.setenv("FLEXLITE_FILE_DIR", str(folder))
    for model in (
        saver("SaveV2", NEW, "model"),
        restorer("RestoreV2", TYPES, "model"),
        restorer("Restore", TYPES, "shard-?"),
    ):
        with pytest.raises(Refused, match="outside"):
            run(model)


@pytest.mark.parametrize(
    ("op", "name"),
    [("Save", "model"), ("SaveV2", "model.index"), ("SaveV2", "model.data-00000-of-00001")],
)
def test_a_save_replaces_an_empty_file_but_no_other(folder, op, name):
    (folder / name).write_text("a diary " * 20)
    before = contents(folder)
    with pytest.raises(Refused, match=f"{name}'.*not replaced"):
        run(saver(op, OLD), path_of("model"))
    assert contents(folder) == before
    (folder / name).write_text("")
    run(saver(op, OLD), path_of("model"))
    assert lists(run(restorer("RestoreV2", TYPES), path_of("model"))) == lists(OLD.values())


def test_a_table_of_a_database_is_no_checkpoint(folder):
    entry, magic = b"\0\x0b\5key" + bytes(8) + b"value", bytes.fromhex("57fb808b247547db")
    (folder / "000005.ldb").write_bytes(entry + bytes(60) + magic)
    with pytest.raises(Refused, match="not replaced"):
        run(saver("Save", OLD), path_of("000005.ldb"))


@pytest.mark.parametrize("op", ["Save", "SaveV2"])
def test_a_full_disk_changes_nothing(folder, op):
    run(saver(op, OLD), path_of("model"))
    before = contents(folder)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Interpreter(saver(op, NEW)) as interpreter:
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
        try:
            with pytest.raises(Refused, match=r"cannot write.*too large"):
                interpreter.run(None, [path_of("model")])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(folder) == before


@formats
def test_damage_anywhere_fails_the_first_restore(folder, save, restore):
    """So no variable has been assigned yet."""
    run(saver(save, OLD), path_of("model"))
    with Interpreter(restorer(restore, TYPES)) as interpreter:
        for name, whole in contents(folder).items():
            flips = [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in range(len(whole))]
            # The footer of a table is padded, and nothing reads that.
            padding = range(0) if ".data" in name else range(len(whole) - 44, len(whole) - 8)
            spoiled = [data for i, data in enumerate(flips) if i not in padding]
            for data in spoiled + [whole[:i] for i in range(0, len(whole), 7)]:
                (folder / name).write_bytes(data)
                with pytest.raises(Refused, match=rf"node 0 \(Flex{restore}\): checkpoint 'model'"):
                    interpreter.run(None, [path_of("model")])
            (folder / name).write_bytes(whole)
            assert lists(interpreter.run(None, [path_of("model")])) == lists(OLD.values())


def two_variables(restore):
    """Restores, assigns and reads each in turn. The signature "get" only reads."""
    model = Model()
    main, reader = model.main, model.graph("get")
    path = main.input([], "string")
    results = {main: {}, reader: {}}
    for name, graph in itertools.product("ab", results):
        handle = graph.tensor([], "resource")
        graph.builtin("VAR_HANDLE", [], [handle], schema.VarHandleOptionsT(sharedName=name))
        if graph is main:
            restored, shaped = graph.tensor([2]), graph.tensor([2])
            slices = [graph.constant(text(""))] if restore == "RestoreV2" else []
            graph.flex(restore, [path, graph.constant(text(name)), *slices], [restored])
            graph.builtin("RESHAPE", [restored, graph.constant(np.int32([2]))], [shaped])
            graph.builtin("ASSIGN_VARIABLE", [handle, shaped], [])
        value, results[graph][name] = graph.tensor([2]), graph.output([2])
        graph.builtin("READ_VARIABLE", [handle], [value])
        graph.builtin("NEG", [value], [results[graph][name]])
    main.signature("restore", {"path": path}, results[main])
    reader.signature("get", {}, results[reader])
    return model


@formats
@pytest.mark.parametrize("reference", "01")
@pytest.mark.parametrize("misfit", [{}, {"b": np.int32([7, 8])}, {"b": np.float32([7, 8, 9])}])
def test_a_restore_that_fails_late_changes_nothing(monkeypatch, save, restore, reference, misfit):
    monkeypatch.setenv("FLEXLITE_REFERENCE", reference)
    run(saver(save, {"a": np.float32([1, 2]), "b": np.float32([3, 4])}), path_of("own"))
    run(saver(save, {"a": np.float32([5, 6]), **misfit}), path_of("other"))
    with Interpreter(two_variables(restore)) as interpreter:
        restored = interpreter.run("restore", {"path": path_of("own")})
        with pytest.raises(Refused, match=r"'b'|RESHAPE"):
            interpreter.run("restore", {"path": path_of("other")})
        for results in restored, interpreter.run("get", {}):
            assert lists([results["a"], results["b"]]) == [[-1, -2], [-3, -4]]


@pytest.mark.parametrize(("second", "message"), [("4 1,2", "overlap"), ("5 3,2", "leave a gap")])
def test_slices_must_cover_a_tensor_once(second, message):
    halves = dict.fromkeys(["a#1", "a#2"], np.float32([1, 2]))
    run(saver("SaveV2", halves, slices=[f"{second[0]} 0,2", second]), path_of("model"))
    with pytest.raises(Refused, match=f"slices of 'a' {message}"):
        run(restorer("RestoreV2", {"a": "float32"}), path_of("model"))


@formats
def test_a_partial_restore_sees_a_later_save(save, restore):
    with Interpreter(restorer(restore, {"b": "int64"})) as interpreter:
        for tensors in OLD, NEW:
            run(saver(save, tensors), path_of("model"))
            assert interpreter.run(None, [path_of("model")])[0].tolist() == tensors["b"].tolist()


def test_a_restore_stays_after_a_save_whose_value_the_host_computes(invoke):
    model = Model()
    graph = model.main
    path, value, names = graph.input([], "string"), graph.input([3]), graph.constant(text("a"))
    negated = graph.tensor([3])
    graph.flex("StringLength", [path], [graph.output([], "int32")])
    graph.builtin("NEG", [value], [negated])
    graph.flex("Save", [path, names, negated], [])
    graph.flex("Restore", [path, names], [graph.output([3])])
    assert invoke(model, path_of("model"), OLD["a"])[1].tolist() == [-1, -2, -3]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (restorer("RestoreV2", {"c": "float32"}), "tensor 'c' is not found"),
        (restorer("RestoreV2", {"a": "int32"}), "'a' as float32, but the model wants int32"),
        (restorer("RestoreV2", {"a": "float32"}, slices=["4 0,2"]), r"shape \[3\], but the slice"),
        (restorer("RestoreV2", {"a": "float32"}, slices=["3 2,2"]), "2,2 on axis 0 does not fit"),
        (restorer("RestoreV2", {"a": "float32"}, slices=["3 x"]), "dimensions and then ranges"),
        (restorer("Restore", TYPES), "no such file"),
        (saver("SaveV2", OLD, slices=["5 0,2", ""]), r"has shape \[2\], but its tensor \[3\]"),
        (saver("SaveV2", {"a#1": OLD["a"], "a#2": OLD["a"]}), "saved twice"),
        (saver("Save", {"a#1": OLD["a"], "a#2": OLD["b"]}), "disagree on its type or shape"),
        (saver("Save", {"a": np.uint32([1])}), "'a' is uint32, which only SaveV2 can store"),
    ],
)
def test_messages(folder, model, message):
    run(saver("SaveV2", OLD), path_of("model"))
    before = contents(folder)
    with pytest.raises(Refused, match=message):
        run(model, path_of("model"))
    assert contents(folder) == before
