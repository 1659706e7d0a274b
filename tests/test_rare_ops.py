"""What the seldom used ops refuse, and the ones whose state or side effects no case records."""

import re

import numpy as np
import pytest

from tests.modelkit import Function, Interpreter, Model, Refused, Shape, Type, _field, run
from tests.test_ragged_ops import flex_model, longs

F, I, L, S, V = "float32", "int32", "int64", "string", "variant"  # noqa: E741
f32, i32 = np.float32, np.int32


def ones(*shape):
    return np.ones(shape, f32)


def texts(items):
    return np.array(items, object)


SPARSE = [longs([[0, 1], [1, 0]]), ones(2), longs([2, 2])]
STRAY = [longs([[0, 1], [2, 0]]), ones(2), longs([2, 2])]
WINDOWS = {"strides": [1] * 4, "rates": [1] * 4, "padding": "SAME"}
WAV = b"RIFF\x24\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\1\0\0\0\2\0\0\0\2\0\x10\0data\2\0\0\0\0\x40"

REFUSALS = [
    ("Assert", [False, longs([1, 2])], [], {}, "assertion failed: [1 2]"),
    (
        "CheckNumerics",
        [f32([1, -np.inf])],
        [F],
        {"message": "loss"},
        "loss: element 1 of 't0' is -Inf",
    ),
    (
        "CropAndResizeGradImage",
        [ones(1, 2, 2, 1), ones(1, 4), i32([1]), i32([1, 2, 2, 1])],
        [F],
        {},
        "index 1",
    ),
    ("Cumprod", [ones(2), i32(1)], [F], {}, "axis 1"),
    ("DataFormatDimMap", [i32(0)], [I], {"src_format": "NHWW"}, "same 4 or 5 distinct letters"),
    ("DataFormatVecPermute", [i32([1, 2, 3])], [I], {}, "no number or pair for each of 4 axes"),
    ("DecodeBase64", [texts(b"a+b/")], [S], {}, "byte 1 of string 0 is no digit"),
    (
        "DecodeRaw",
        [texts([b"abcd", b"ab"])],
        ["int16"],
        {},
        "string 1 has 2 bytes, but the first has 4",
    ),
    ("DecodeWav", [texts(WAV[:-1])], [F, I], {}, "cut short"),
    ("DecodeWav", [texts(WAV.replace(b"\x10\0data", b"\x08\0data"))], [F, I], {}, "16-bit PCM"),
    ("DiagPart", [ones(2, 3)], [F], {}, "the two halves of shape [2,3] differ"),
    (
        "Dilation2D",
        [ones(1, 2, 2, 3), ones(1, 1, 2)],
        [F],
        WINDOWS,
        "`filter` has shape [1,1,2], but must have [1,1,3]",
    ),
    ("DynamicPartition", [ones(2), i32([0, 2])], [F, F], {}, "index 2"),
    ("EncodeJpeg", [np.zeros([1, 1, 2], np.uint8)], [S], {}, "has 2 channels"),
    ("EncodePng", [np.zeros([0, 1, 3], np.uint8)], [S], {}, "0x1 pixels cannot be encoded"),
    ("FakeQuantWithMinMaxArgs", [ones(1)], [F], {"num_bits": 17}, "from 2 to 16"),
    (
        "FakeQuantWithMinMaxVarsPerChannel",
        [ones(3), ones(2), ones(3)],
        [F],
        {},
        "`min` has shape [2]",
    ),
    ("Fingerprint", [ones(1), texts(b"md5")], ["uint8"], {}, "must be farmhash64"),
    ("LinSpace", [f32(0), f32(1), i32(0)], [F], {}, "`num` must be positive"),
    (
        "MatrixDiagV3",
        [ones(2), i32(0), i32(3), i32(3), f32(0)],
        [F],
        {},
        "do not fit matrices of 3 rows",
    ),
    ("MirrorPadGrad", [ones(4), i32([[2, 0]])], [F], {"mode": "REFLECT"}, "too short to mirror 2"),
    ("ParseSingleExample", [texts([b""])], [], {}, "`serialized` must be a scalar"),
    ("PrintV2", [texts(b"")], [], {"output_stream": "file://log"}, "'file://log' is not one of"),
    (
        "QuantizeV2",
        [ones(1), f32(1), f32(0)],
        ["int8", F, F],
        {},
        "the range from 1 to 0 runs down",
    ),
    (
        "RaggedGather",
        [*[longs([0, 1])] * 13, ones(1), longs(0)],
        [*[L] * 12, F],
        {},
        "13 ragged axes",
    ),
    ("RaggedTensorToVariant", [*[longs([0, 1])] * 13, ones(1)], [V], {}, "13 ragged axes"),
    ("SparseCross", [longs([[1]])], [L, L, L], {"N": 0, "num_buckets": -1}, "must not be negative"),
    ("RGBToHSV", [ones(4)], [F], {}, "have 4 channels, but need 3"),
    (
        "RaggedTensorToSparse",
        [longs([0, 3]), ones(2)],
        [L, F, L],
        {},
        "is 3, but must be from 0 to 2",
    ),
    (
        "SampleDistortedBoundingBox",
        [i32([9, 9, 3]), ones(1, 0, 4)],
        [I, I, F],
        {},
        "there are no boxes",
    ),
    ("SegmentMean", [ones(2), i32([1, 0])], [F], {}, "element 1 of 't1' is 0, but must be from 1"),
    (
        "SparseAdd",
        [*SPARSE, *SPARSE[:2], longs([2, 3]), f32(0)],
        [L, F, L],
        {},
        "dense shapes must be the same",
    ),
    (
        "SparseCrossV2",
        [longs([[1]]), longs([[1], [2]]), texts(b"")],
        [L, S, L],
        {"N": 0},
        "column 1 has a batch of 2",
    ),
    ("SparseReduceSum", [*STRAY, i32([0])], [F], {}, "point 1 has index 2 on axis 0, of length 2"),
    (
        "SparseReorder",
        [SPARSE[0], ones(3), SPARSE[2]],
        [L, F],
        {},
        "are not the indices, values and shape",
    ),
    (
        "SparseReshape",
        [SPARSE[0], SPARSE[2], longs([3, -1])],
        [L, L],
        {},
        "does not fit the 4 elements",
    ),
    ("SparseSegmentSum", [ones(2), i32([2]), i32([0])], [F], {}, "index 2"),
    ("SparseTensorDenseMatMul", [*STRAY, ones(2, 1)], [F], {}, "index 2"),
    (
        "StatelessRandomGammaV2",
        [i32([3]), i32([1, 2]), ones(2)],
        [F],
        {},
        "must end with that of the parameters",
    ),
    ("StringFormat", [ones(1)], [S], {"template": "%s %s"}, "2 placeholders for 1 inputs"),
    ("StringToNumber", [texts(b"3000000000")], [I], {}, "'3000000000' is no number of type int32"),
    ("UniqueV2", [ones(2, 2), longs([])], [F, I], {}, "needs rank 1"),
    (
        "FastBertNormalize",
        [texts([b"a"]), np.uint8([9, 0, 0, 0])],
        [S, L, L],
        {},
        "the tokeniser's model",
    ),
    (
        "SentencepieceOp",
        [],
        ["resource"],
        {"model": b"\x0a\x03\x0a\x01a"},
        "has no piece for the unknown",
    ),
]


@pytest.mark.parametrize(
    ("name", "inputs", "outputs", "attrs", "message"), REFUSALS, ids=[r[0] for r in REFUSALS]
)
def test_refusals(name, inputs, outputs, attrs, message):
    inputs = [np.asarray(x) for x in inputs]
    with pytest.raises(Refused, match=f"{name}.*{re.escape(message)}"):
        run(flex_model(name, inputs, outputs, **attrs), *inputs)


class Graph:
    """Inputs that are no tensor numbers become constants."""

    def __init__(self):
        self.model = Model()

    def __call__(self, name, *inputs, gives=(), **attrs):
        g = self.model.main
        outputs = [g.tensor([], t) for t in gives]
        g.flex(name, [x if isinstance(x, int) else g.constant(x) for x in inputs], outputs, **attrs)
        return outputs[0] if len(outputs) == 1 else outputs

    def values(self, *tensors):
        self.model.main.table.outputs = list(tensors)
        return [y.tolist() for y in run(self.model)]

    def table(self, name, key, value, *inputs, **attrs):
        types = {"key_dtype": Type(key), "value_dtype": Type(value)}
        return self(name, *inputs, gives=["resource"], **types, **attrs)


@pytest.fixture
def op():
    return Graph()


def test_a_dilation_of_only_padding_is_the_least_finite_value(op):
    windows = WINDOWS | {"rates": [1, 2, 1, 1]}
    y = op("Dilation2D", ones(1, 1, 1, 1), ones(2, 1, 1), gives=[F], **windows)
    assert op.values(y) == [[[[[np.finfo(f32).min]]]]]


def test_any_value_fits_an_empty_slice(op):
    y = op("TensorStridedSliceUpdate", f32([1, 2]), *i32([[1], [1], [1]]), ones(3), gives=[F])
    assert op.values(y) == [[1, 2]]


def test_dense_ftrl_takes_a_rate_of_0(op):
    handles = [op("VarHandleOp", gives=["resource"], shared_name=name) for name in "val"]
    for handle in handles:
        op("AssignVariableOp", handle, ones(1))
    op("ResourceApplyFtrl", *handles, f32([2]), *f32([0, 0, 0, -0.5]))
    assert op.values(op("ReadVariableOp", handles[1], gives=[F])) == [[5]]


@pytest.mark.parametrize("level", [0, -1])
def test_a_png_of_many_pieces_is_read_back(op, level):
    image = np.random.default_rng(1).integers(0, 1 << 16, [70, 99, 3], np.uint16)
    file = op("EncodePng", image, gives=[S], compression=level)
    assert op.values(op("DecodePng", file, gives=["uint16"])) == [image.tolist()]


def test_removing_keys_keeps_the_others(op):
    keys = np.random.default_rng(1).integers(-(2**63), 2**63, 3000)
    table = op.table("MutableHashTableV2", L, L)
    op("LookupTableInsertV2", table, keys, keys // 3)
    op("LookupTableRemoveV2", table, keys[::2])
    found = op("LookupTableFindV2", table, keys, longs(0), gives=[L])
    found, held, values = op.values(found, *op("LookupTableExportV2", table, gives=[L, L]))
    assert found == (keys // 3 * (np.arange(3000) % 2)).tolist()
    assert dict(zip(held, values, strict=True)) == {key: key // 3 for key in keys[1::2].tolist()}


def test_a_dense_table_of_vectors_imports_no_empty_buckets(op):
    table = op.table(
        "MutableDenseHashTableV2", L, S, longs([0, 0]), longs([9, 9]), value_shape=Shape([2])
    )
    op("LookupTableImportV2", table, longs([[0, 0], [0, 1]]), texts([[b"", b""], [b"a", b"bc"]]))
    found = op("LookupTableFindV2", table, longs([[0, 1], [1, 0]]), texts([b"?", b""]), gives=[S])
    size = op("LookupTableSizeV2", table, gives=[L])
    assert op.values(found, size) == [[[b"a", b"bc"], [b"?", b""]], 1]


@pytest.mark.parametrize(
    ("contents", "want"),
    [
        (b"a,1.5\r\nb,-2", [-2, 0]),
        (b"a,1\n\nb,2", "line 2 of the file is empty"),
        (b"a", "no field 1"),
    ],
)
def test_a_table_from_a_file(op, tmp_path, monkeypatch, contents, want):
    (tmp_path / "words").write_bytes(contents)
    table = op.table("HashTableV2", S, F)
    path = str(tmp_path / "words").encode()
    op("InitializeTableFromTextFileV2", table, path, key_index=0, value_index=1, delimiter=",")
    found = op("LookupTableFindV2", table, texts([b"b", b"c"]), f32(0), gives=[F])
    with pytest.raises(Refused, match="FLEXLITE_FILE_DIR"):
        op.values(found)
    monkeypatch.setenv("FLEXLITE_FILE_DIR", str(tmp_path))
    if isinstance(want, str):
        with pytest.raises(Refused, match=want):
            op.values(found)
    else:
        assert op.values(found) == [want]


def test_merging_removes_the_parts_but_never_the_result(op, tmp_path, monkeypatch):
    monkeypatch.setenv("FLEXLITE_FILE_DIR", str(tmp_path))
    whole, part = (str(tmp_path / name).encode() for name in ("whole", "parts/0"))
    op("SaveV2", whole, texts([b"a"]), texts([b""]), ones(2))
    op("SaveV2", part, texts([b"b"]), texts([b""]), texts([b"text"]))
    op("MergeV2Checkpoints", texts([whole, part, part + b"1"]), whole, allow_missing_files=True)
    restored = op("RestoreV2", whole, texts([b"a", b"b"]), texts([b"", b""]), gives=[F, S])
    assert op.values(*restored) == [[1, 1], [b"text"]]
    assert sorted(p.name for p in tmp_path.iterdir()) == [
        "whole.data-00000-of-00001",
        "whole.index",
    ]


def test_merging_leaves_the_allowed_folder_however_it_is_spelled(op, tmp_path, monkeypatch):
    allowed = tmp_path / "allowed"
    allowed.mkdir()
    monkeypatch.setenv("FLEXLITE_FILE_DIR", f"{allowed}/.")
    part = bytes(allowed / "part")
    op("SaveV2", part, texts([b"a"]), texts([b""]), ones(2))
    op("MergeV2Checkpoints", texts([part]), op.model.main.input([], S))
    run(op.model, texts(bytes(tmp_path / "whole")))
    assert not list(allowed.iterdir())


def test_a_map_is_a_value(op):
    first = op("TensorMapInsert", op("EmptyTensorMap", gives=[V]), b"k", ones(1), gives=[V])
    second = op(
        "TensorMapInsert", op("TensorMapErase", first, b"k", gives=[V]), b"j", first, gives=[V]
    )
    inner = op("TensorMapLookup", second, b"j", gives=[V])
    has_key = op("TensorMapHasKey", second, b"k", gives=["bool"])
    assert op.values(op("TensorMapLookup", inner, b"k", gives=[F]), has_key) == [[1], False]


@pytest.mark.parametrize(
    ("maker", "reader", "message"),
    [
        ("EmptyTensorMap", "TensorListLength", "holds no tensor list"),
        ("OptionalNone", "TensorMapSize", "holds no tensor map"),
        ("OptionalNone", "OptionalGetValue", "does not have a value"),
        ("OptionalNone", "RaggedTensorFromVariant", "holds no ragged tensor"),
    ],
)
def test_variants_are_not_taken_for_one_another(op, maker, reader, message):
    with pytest.raises(Refused, match=message):
        op.values(op(reader, op(maker, gives=[V]), gives=[I]))


def test_a_sparse_step_checks_its_indices_and_repeats_a_row():
    model = Model()
    g = model.main
    handle, before, after = g.tensor([], "resource"), g.input([3]), g.output([])
    g.flex("VarHandleOp", [], [handle])
    g.flex("AssignVariableOp", [handle, before], [])
    step = [g.constant(f32(1)), g.constant(f32(0)), g.constant(f32(0)), g.constant(ones(2))]
    g.flex("ResourceSparseApplyProximalGradientDescent", [handle, *step, g.input([2], I)], [])
    g.flex("ReadVariableOp", [handle], [after])
    with Interpreter(model) as interpreter:
        with pytest.raises(Refused, match="index 3"):
            interpreter.run(None, [ones(3), i32([0, 3])])
        assert interpreter.run(None, [ones(3), i32([2, 2])])[0].tolist() == [1, 1, -1]


def test_printed_text_cannot_steer_a_terminal(op, capfd):
    op("PrintV2", "a\x1b[2J\u009bé\n".encode(), output_stream="stdout", end="!")
    assert op.values(op("Print", ones(1), longs([1, 2, 3]), gives=[F], message="x: ", summarize=1))
    assert capfd.readouterr() == ("a\\x1b[2J\\x9bé\n!", "x: [1 ... 3]\n")


def test_case_calls_its_branches_by_name():
    model = Model()
    for name in ("Neg", "Square"):
        g = model.graph(name)
        g.flex(name, [g.input([1])], [g.output([1])])
    g = model.main
    g.flex(
        "Case",
        [g.input([], I), g.input([1])],
        [g.output([1])],
        branches=[Function("Neg"), Function("Square")],
    )
    results = [run(model, np.asarray(i32(index)), f32([3]))[0].item() for index in (0, 1, -1)]
    assert results == [-3, 9, 9]


@pytest.mark.parametrize(
    ("method", "want"),
    [(1, [b"\xe2\x96\x81", b"a", b"bc", b"??"]), (2, [b"\xe2\x96\x81", b"ab", b"c", b"??"])],
)
def test_sentencepiece_takes_the_best_sum_or_the_best_pair(op, method, want):
    scores = {"\u2581": -1, "a": -1, "b": -9, "c": -9, "ab": -2, "bc": -3}
    pieces = [_field(1, b"<unk>") + _field(3, 2)]
    pieces += [
        _field(1, piece.encode()) + b"\x15" + f32(score).tobytes()
        for piece, score in scores.items()
    ]
    proto = b"".join(_field(1, piece) for piece in pieces) + _field(2, _field(3, method))
    handle = op("SentencepieceOp", gives=["resource"], model=proto)
    inputs = [texts([b"  abc?? "]), i32(0), f32(0), *[np.False_] * 3]
    tokens, _, begins, _ = op.values(
        *op("SentencepieceTokenizeWithOffsetsOp", handle, *inputs, gives=[S, L, L, L])
    )
    assert (tokens, begins) == (want, [2, 2, 2 + method, 5])
