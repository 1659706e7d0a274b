"""Lookup tables, LSH_PROJECTION and SKIP_GRAM, where the recorded cases do not reach."""

import re

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.build import PLUGIN
from tests.casekit.runners import ModuleRunner
from tests.modelkit import Interpreter, Model, Refused, Type, run

LITERT = "ai_edge_litert.interpreter"


def strings(values):
    return np.array(values, object)


def kind(array):
    return "string" if array.dtype == object else array.dtype.name


def in_litert(model, folder, **options):
    (folder / "model.tflite").write_bytes(bytes(model))
    return ModuleRunner(LITERT, str(folder / "model.tflite"), 1, **options)


def flex_table(graph, op, key, value, **attrs):
    handle = graph.tensor([], "resource")
    graph.flex(op, [], [handle], key_dtype=Type(key), value_dtype=Type(value), **attrs)
    return handle


def builtin_table(graph, number):
    handle = graph.tensor([1], "resource")
    options = schema.HashtableOptionsT(number, schema.TensorType.STRING, schema.TensorType.INT64)
    graph.builtin("HASHTABLE", [], [handle], options)
    return handle


def fill_and_find(op, fill, key="string", value="int64"):
    """Takes keys, values, wanted keys and a default. Gives what it finds, and the size."""
    model = Model()
    graph = model.main
    keys, values, wanted, default = (graph.input([1], t) for t in (key, value, key, value))
    table = flex_table(graph, op, key, value, shared_name="table")
    graph.flex(fill, [table, keys, values], [])
    graph.flex("LookupTableFindV2", [table, wanted, default], [graph.output([], value)])
    graph.flex("LookupTableSizeV2", [table], [graph.output([], "int64")])
    return model


def draw(rng, dtype, count):
    numbers = rng.integers(-300, 300, count)
    if dtype == "string":
        return strings([b"\0" * (n % 3) + b"%d" % n * (n % 7) for n in numbers])
    return (numbers << 40 if dtype == "int64" else numbers).astype(dtype)


@pytest.mark.parametrize("key", ["int32", "int64", "string"])
@pytest.mark.parametrize("value", ["bool", "float32", "int64", "string"])
def test_a_growing_table_behaves_as_a_dict(key, value):
    rng = np.random.default_rng(1)
    known = {}
    with Interpreter(fill_and_find("MutableHashTableV2", "LookupTableInsertV2", key, value)) as it:
        for count in (0, 1, 2, 5, 40, 40, 300):
            keys, wanted = draw(rng, key, count), draw(rng, key, 200)
            values, defaults = draw(rng, value, count), draw(rng, value, 200)
            known.update(zip(keys, values, strict=True))
            found, size = it.run(None, [keys, values, wanted, defaults])
            assert found.tolist() == list(map(known.get, wanted, defaults))
            assert size == len(known)


def test_a_refused_import_leaves_the_table_to_a_good_one():
    words, default = strings([b"a", b"b", b"a"]), np.array(-1)
    with Interpreter(fill_and_find("HashTableV2", "LookupTableImportV2")) as interpreter:
        with pytest.raises(Refused, match="key 'a' has two different values"):
            interpreter.run(None, [words, np.int64([1, 2, 3]), words, default])
        found, size = interpreter.run(None, [words, np.int64([7, 8, 7]), words, default])
        assert (found.tolist(), size) == ([7, 8, 7], 2)
        found, _ = interpreter.run(None, [words[:2], np.int64([0, 0]), words, default])
        assert found.tolist() == [7, 8, 7]
        with pytest.raises(Refused, match="already initialised, with 2 keys and not 1"):
            interpreter.run(None, [words[:1], np.int64([0]), words, default])


BY_NODE = {"use_node_name_sharing": True}


@pytest.mark.parametrize(
    ("first", "second", "size"),
    [
        ({"shared_name": "a"}, {"shared_name": "a"}, 1),
        ({"shared_name": "a"}, {"shared_name": "b"}, 0),
        ({"shared_name": "a"}, {"shared_name": "a", "container": "c"}, 0),
        ({"shared_name": "a"}, {"shared_name": "a", "container": "localhost"}, 1),
        ({}, {}, 0),
        (BY_NODE, BY_NODE, 1),
        (BY_NODE, {"shared_name": "MutableHashTableV2"}, 1),
        (BY_NODE, BY_NODE | {"container": "c"}, 0),
    ],
)
def test_tables_are_shared_by_name(first, second, size):
    """The sizes are those that TensorFlow's Flex delegate gives."""
    model = Model()
    graph = model.main
    a, b = (flex_table(graph, "MutableHashTableV2", "int64", "int64", **n) for n in (first, second))
    one = graph.constant(np.int64([1]))
    graph.flex("LookupTableInsertV2", [a, one, one], [])
    graph.flex("LookupTableSizeV2", [b], [graph.output([], "int64")])
    assert run(model)[0] == size


WORDS, NUMBERS = strings([b"a", b"b"]), np.int64([1, 2])


@pytest.mark.parametrize(
    ("op", "arrays", "cause"),
    [
        ("LookupTableFindV2", [WORDS, np.array(0)], "read before it was initialised"),
        ("LookupTableFindV2", [WORDS, NUMBERS[:1]], "shape [1], but must be a scalar or [2]"),
        ("LookupTableFindV2", [NUMBERS, np.array(0)], "maps string to int64, not int64 to int64"),
        ("LookupTableInsertV2", [WORDS, NUMBERS], "the table is not mutable"),
        ("LookupTableImportV2", [WORDS, NUMBERS[:1]], "keys have shape [2], but the values [1]"),
        ("LookupTableImportV2", [WORDS[:0], NUMBERS[:0]], "the keys are empty"),
    ],
)
def test_a_refusal_names_the_op_and_the_cause(op, arrays, cause):
    model = Model()
    graph = model.main
    table = flex_table(graph, "HashTableV2", "string", "int64")
    outputs = [graph.output([], "int64")] if "Find" in op else []
    graph.flex(op, [table, *(graph.input(x.shape, kind(x)) for x in arrays)], outputs)
    with pytest.raises(Refused, match=f"{op}.*{re.escape(cause)}"):
        run(model, *arrays)


def test_a_table_refuses_other_types_and_names_and_a_variable_is_no_table():
    model = Model()
    flex_table(model.main, "HashTableV2", "float32", "int64")
    with pytest.raises(Refused, match="a table cannot map float32 to int64"):
        run(model)
    model = Model()
    flex_table(model.main, "HashTableV2", "int64", "int64", shared_name="_mine")
    with pytest.raises(Refused, match="`shared_name` must not start with '_'"):
        run(model)
    model = Model()
    handle = model.main.tensor([], "resource")
    model.main.flex("VarHandleOp", [], [handle], shared_name="v")
    model.main.flex("LookupTableSizeV2", [handle], [model.main.output([], "int64")])
    with pytest.raises(Refused, match="handle 1 does not name a table"):
        run(model)


def test_a_builtin_table_stays_with_litert_while_a_flex_one_goes_to_the_plugin(tmp_path):
    model = Model()
    graph = model.main
    text, missing = graph.input([3], "string"), graph.constant(np.int64([-1]))
    stripped, ids = graph.tensor([3], "string"), graph.output([3], "int64")
    table = builtin_table(graph, 1)
    graph.builtin("HASHTABLE_IMPORT", [table, graph.constant(WORDS), graph.constant(NUMBERS)], [])
    graph.flex("StringStrip", [text], [stripped])
    graph.builtin("HASHTABLE_FIND", [table, stripped, missing], [ids])
    seen = flex_table(graph, "MutableHashTableV2", "int64", "string", shared_name="seen")
    graph.flex("LookupTableFindV2", [seen, ids, text], [graph.output([3], "string")])
    graph.flex("LookupTableInsertV2", [seen, ids, stripped], [])
    host = in_litert(model, tmp_path, experimental_delegates=[litert.load_delegate(str(PLUGIN))])
    with Interpreter(model) as own:
        for runner in (host, own):
            ids, texts = runner.run(None, [strings([b" b", b"x ", b"b"])])
            assert (ids.tolist(), texts.tolist()) == ([2, -1, 2], [b" b", b"x ", b"b"])
            ids, texts = runner.run(None, [strings([b"y", b" a", b"b "])])
            assert (ids.tolist(), texts.tolist()) == ([-1, 1, 2], [b"x", b" a", b"b"])


def one_builtin(op, arrays, outputs, options=None):
    model = Model()
    inputs = [model.main.input(x.shape, kind(x)) for x in arrays]
    model.main.builtin(op, inputs, [model.main.output([], t) for t in outputs], options)
    return model


def test_sorted_lookup_spans_all_of_int32():
    keys = np.int32([-(2**31), 0, 2**31 - 1])
    arrays = [np.int32([2**31 - 1, 5, -(2**31)]), keys, np.int8([[1, 2], [3, 4], [5, 6]])]
    rows, hits = run(one_builtin("HASHTABLE_LOOKUP", arrays, ["int8", "uint8"]), *arrays)
    assert (rows.tolist(), hits.tolist()) == ([[5, 6], [0, 0], [1, 2]], [1, 0, 1])


@pytest.mark.parametrize("form", [1, 2])
@pytest.mark.parametrize(("bits", "dtype"), [(1, "int8"), (31, "float32"), (32, "string")])
def test_projections_equal_literts(form, bits, dtype, tmp_path):
    rng = np.random.default_rng(bits)
    arrays = [rng.random((3, bits), np.float32), draw(rng, dtype, 5), rng.random(5, np.float32)]
    model = one_builtin("LSH_PROJECTION", arrays, ["int32"], schema.LSHProjectionOptionsT(form))
    want = in_litert(model, tmp_path).run(None, arrays)[0]
    assert run(model, *arrays)[0].tolist() == want.tolist()


@pytest.mark.parametrize("shorter", [False, True])
@pytest.mark.parametrize(("size", "skip"), [(-1, 0), (0, 1), (1, 0), (2, -1), (3, 2), (4, 2**30)])
def test_skip_grams_equal_literts(size, skip, shorter, tmp_path):
    options = schema.SkipGramOptionsT(size, skip, shorter)
    model = one_builtin("SKIP_GRAM", [strings([b""])], ["string"], options)
    theirs = in_litert(model, tmp_path)
    with Interpreter(model) as ours:
        for sentence in (b"", b" ", b" a", b" a b c", b"a b", b"a  b\tc d\ne f g "):
            x = [strings([sentence])]
            assert ours.run(None, x)[0].tolist() == theirs.run(None, x)[0].tolist()
