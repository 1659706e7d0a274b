"""Nodes of the builtin ops in their usual and their odd forms, for any kind of element.

Most pairs of a form and a kind mean nothing, and LiteRT refuses them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.litertkit import Node, Operand, Result, draw

# A name that starts with "q" is the quantised form of its type.
KINDS = [
    "float32", "float16", "bfloat16", "float64", "complex64", "complex128", "bool", "string",
    "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "qint8", "quint8", "qint16", "qint32", "qint4", "quint4", "qint2",
]  # fmt: skip

Forms = Iterator[tuple[str, Node]]


class Kind:
    """Makes operands and results of one kind."""

    def __init__(self, name: str, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.is_quantized = name.startswith("q")
        self.dtype = name.removeprefix("q")
        self.encoding: dict[str, Any] = {}
        if self.is_quantized:
            scale = {"int16": 2.0**-12, "int32": 2.0**-12, "int8": 2.0**-5, "uint8": 2.0**-5}
            zero_point = {"int8": -3, "uint8": 120}.get(self.dtype, 0)
            self.encoding = {"scale": scale.get(self.dtype, 0.5), "zero_point": zero_point}

    def x(self, *shape: int, positive: bool = False, constant: bool = False) -> Operand:
        real = self.rng.uniform(0.6 if positive else -3, 3, shape)
        if self.dtype == "string":
            value = np.array([b"s" * int(3 + x) for x in real.flat], object).reshape(shape)
        elif self.dtype == "bool":
            value = np.asarray(real > 0)
        elif "int" in self.dtype:
            steps = real / self.encoding.get("scale", 0.5) + self.encoding.get("zero_point", 0)
            value = (abs(steps) if self.dtype[0] == "u" else steps).astype(int).astype(self.dtype)
        else:
            value = (real + 1j / real if "complex" in self.dtype else real).astype(self.dtype)
        return Operand(np.asarray(value), constant, **self.encoding)

    def y(self, **encoding: Any) -> Result:
        return Result(self.dtype, **(self.encoding | encoding if self.is_quantized else {}))

    def rescaled(self, factor: float = 3) -> Result:
        return self.y(scale=self.encoding.get("scale", 0) * factor)

    def unit(self, is_signed: bool) -> Result:
        """The encoding that LiteRT demands of results between 0, or -1, and 1."""
        if self.dtype == "int16":
            return self.y(scale=2.0**-15)
        zero_point = {"int8": -128}.get(self.dtype, 0) + 128 * is_signed
        return self.y(scale=(1 + is_signed) / 256, zero_point=zero_point * ("8" in self.dtype))


def ints(value: Any, dtype: str = "int32") -> Operand:
    return Operand(np.array(value, dtype), True)


def node(op: str, operands: Sequence[Any], result: Any, table: str = "", **fields: Any) -> Node:
    options = getattr(schema, table + "OptionsT")(**fields) if table else None
    return Node(op, operands, result if isinstance(result, list) else [result], options)


def arithmetic(k: Kind) -> Forms:
    tables = {"ADD": "Add", "SUB": "Sub", "MUL": "Mul", "DIV": "Div"}
    others = "POW ATAN2 BITWISE_XOR RIGHT_SHIFT FLOOR_DIV FLOOR_MOD  SQUARED_DIFFERENCE"
    for op in [*tables, *others.split()]:
        for form, a, b in (("same", (2, 5), (2, 5)), ("broadcast", (2, 1, 2, 3), (4, 1, 3))):
            operands = [k.x(*a, positive=op == "POW"), k.x(*b, positive=True)]
            options = {"fusedActivationFunction": 3} if op in tables and form != "same" else {}
            yield form, node(op, operands, k.rescaled(), tables.get(op, ""), **options)
    slopes = Kind("qint8", 0) if k.dtype == "int16" else k
    yield "channels", node("PRELU", [k.x(2, 4, 3), slopes.x(1, 3)], k.rescaled())
    for op in ("MAXIMUM", "MINIMUM"):
        yield "broadcast", node(op, [k.x(2, 1, 3), k.x(4, 3)], k.y())
    for op in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        yield "broadcast", node(op, [k.x(2, 1, 3), k.x(4, 3)], Result("bool"))
    for op in ("LOGICAL_AND", "LOGICAL_OR"):
        yield "broadcast", node(op, [k.x(2, 1, 3), k.x(4, 3)], k.y())
    yield "three", node("ADD_N", [k.x(2, 3) for _ in range(3)], k.y())
    for form, op, mask, other in (
        ("same", "SELECT", (2, 3), (2, 3)),
        ("rows", "SELECT", (2,), (2, 3)),
        ("scalar", "SELECT", (), (2, 3)),
        ("broadcast", "SELECT_V2", (4, 1, 1), (3,)),
    ):
        yield form, node(op, [Operand(k.rng.random(mask) > 0.5), k.x(2, 3), k.x(*other)], k.y())


def functions(k: Kind) -> Forms:
    names = (
        "RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 HARD_SWISH EXP LOG SIN COS SQRT RSQRT SQUARE ABS ELU "
        "FLOOR CEIL ROUND"
    )
    for op in names.split():
        yield (
            "rescaled",
            node(op, [k.x(3, 7, positive=op in ("LOG", "SQRT", "RSQRT"))], k.rescaled()),
        )
    for op in ("NEG", "SIGN", "LOGICAL_NOT", "ZEROS_LIKE"):
        yield "plain", node(op, [k.x(3, 7)], k.y())
    yield "slope", node("LEAKY_RELU", [k.x(3, 7)], k.rescaled(), "LeakyRelu", alpha=0.3)
    for form in ("exact", "approximate"):
        yield form, node("GELU", [k.x(3, 7)], k.y(), "Gelu", approximate=form != "exact")
    yield "unit", node("LOGISTIC", [k.x(3, 7)], k.unit(False))
    yield "unit", node("TANH", [k.x(3, 7)], k.unit(True))
    yield "unit", node("SOFTMAX", [k.x(3, 7)], k.unit(False), "Softmax", beta=0.7)
    wide = Result("int16", scale=2.0**-16, zero_point=-32768)
    yield "to_int16", node("SOFTMAX", [k.x(3, 7)], wide, "Softmax", beta=1)
    logs = k.y(scale=1 / 16, zero_point={"int8": 127, "uint8": 255}.get(k.dtype, 0))
    yield "logs", node("LOG_SOFTMAX", [k.x(3, 7)], logs)
    yield "unit", node("L2_NORMALIZATION", [k.x(3, 7)], k.unit(True), "L2Norm")
    spread = {"radius": 2, "bias": 1, "alpha": 0.5, "beta": 0.5}
    table = "LocalResponseNormalization"
    yield "plain", node("LOCAL_RESPONSE_NORMALIZATION", [k.x(1, 2, 2, 7)], k.y(), table, **spread)
    parts = Result({"complex128": "float64"}.get(k.dtype, "float32"))
    for op in ("REAL", "IMAG", "COMPLEX_ABS"):
        yield "plain", node(op, [k.x(5)], parts)


def conversions(k: Kind) -> Forms:
    for name in KINDS:
        other = Kind(name, 0)
        if not other.is_quantized or other.dtype in ("int4", "uint4", "int2"):
            yield f"to_{name}", node("CAST", [k.x(3, 5, positive=True)], Result(other.dtype))
        if other.is_quantized:
            yield f"to_{name}", node("QUANTIZE", [k.x(3, 5)], other.rescaled(1.5))
    yield "to_float16", node("QUANTIZE", [k.x(3, 5)], Result("float16"))
    yield "to_uint8", node("BITCAST", [k.x(3, 4)], Result("uint8"))
    yield "plain", node("DEQUANTIZE", [k.x(3, 5)], Result())
    channels = {"scale": [0.1, 0.2, 0.3], "zero_point": [0, 1, 0], "axis": 1}
    yield "channels", node("DEQUANTIZE", [Operand(k.x(2, 3, 5).value, **channels)], Result())
    target = Result(k.dtype, (2, 3, 5), **channels)
    yield "channels", node("QUANTIZE", [Operand(draw(k.rng, "float32", (2, 3, 5)))], target)
    for bits in (1, 8, 16, 28):
        limits = {"min": -1.1 * (bits <= 16), "max": 2, "numBits": bits}
        yield f"{bits}_bits", node("FAKE_QUANT", [k.x(9)], k.y(), "FakeQuant", **limits)


def reductions(k: Kind) -> Forms:
    for op in ["SUM", "MEAN", *("REDUCE_" + x for x in ("PROD", "MAX", "MIN", "ANY", "ALL"))]:
        result = k.rescaled() if op in ("SUM", "MEAN", "REDUCE_PROD") else k.y()
        for form, axes in (("repeated", [1, -2]), ("none", []), ("scalar", 0)):
            yield form, node(op, [k.x(2, 3, 4), ints(axes)], result, "Reducer", keepDims=not axes)
    for index in ("int32", "int64"):
        code = getattr(schema.TensorType, index.upper())
        for op, table in (("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")):
            operands = [k.x(3, 5), ints([-1], index)]
            yield index, node(op, operands, Result(index), table, outputType=code)
        yield index, node("UNIQUE", [k.x(12)], [k.y(), Result(index)], "Unique", idxOutType=code)
    for index in ("int16", "int32"):
        yield index, node("TOPK_V2", [k.x(2, 9), ints(3, index)], [k.y(), Result(index)])
    yield "reverse", node("CUMSUM", [k.x(3, 4), ints(0)], k.y(), "Cumsum", reverse=True)
    yield "plain", node("BUCKETIZE", [k.x(9)], Result("int32"), "Bucketize", boundaries=[-1, 0, 2])
    yield "plain", node("SEGMENT_SUM", [k.x(4, 3), ints([0, 0, 1, 2])], k.y())
    for op in ("SUM", "PROD", "MAX", "MIN"):
        operands = [k.x(4, 3), ints([2, -1, 0, 2]), ints([4])]
        yield "plain", node("UNSORTED_SEGMENT_" + op, operands, k.y())


def indexing(k: Kind) -> Forms:
    for index in ("int16", "int32", "int64"):
        for form, options in (("rows", {}), ("batched", {"axis": -1, "batchDims": 1})):
            operands = [k.x(2, 4, 6), ints([[1, 0, 1], [0, 0, 1]], index)]
            yield f"{form}_{index}", node("GATHER", operands, k.y(), "Gather", **options)
        yield index, node("GATHER_ND", [k.x(2, 4, 6), ints([[1, 3], [0, 2]], index)], k.y())
        operands = [ints([[1], [3]], index), k.x(2, 3), ints([4, 3], index)]
        yield index, node("SCATTER_ND", operands, k.y())
        operands = [ints([[0, 1], [1, 2]], index), ints([2, 3], index), k.x(2), k.x()]
        yield index, node("SPARSE_TO_DENSE", operands, k.y(), "SparseToDense")
        operands = [ints([0, 2, -1], index), ints(3), k.x(), k.x()]
        yield index, node("ONE_HOT", operands, k.y(), "OneHot", axis=-1)
        operands = [k.x(3, 4), k.x(2, 2), ints([2, 1], index)]
        yield index, node("DYNAMIC_UPDATE_SLICE", operands, k.y())
        operands, axes = [k.x(2, 4), ints([3, 2], index)], {"seqDim": 1}
        yield index, node("REVERSE_SEQUENCE", operands, k.y(), "ReverseSequence", **axes)
    yield "copied", node("EMBEDDING_LOOKUP", [ints([2, 0]), k.x(3, 4)], k.y())
    yield "plain", node("WHERE", [k.x(3, 4)], Result("int64"))


def shapes(k: Kind) -> Forms:
    yield "operand", node("RESHAPE", [k.x(2, 6), ints([4, -1])], k.y())
    yield "option", node("RESHAPE", [k.x(2, 6)], k.y(), "Reshape", newShape=[3, 4])
    yield "old_scalar", node("RESHAPE", [k.x(1)], k.y(), "Reshape", newShape=[0])
    yield "matrix", node("RESHAPE", [k.x(6), ints([[3, 2]])], k.y(), "Reshape", newShape=[3, 2])
    yield "plain", node("SQUEEZE", [k.x(1, 4, 1)], k.y(), "Squeeze", squeezeDims=[-1, 2])
    yield "plain", node("RANK", [k.x(2, 4)], Result("int32"))
    yield "plain", node("SHAPE", [k.x(2, 4)], Result("int32"), "Shape", outType=2)
    steps = [Operand(np.array(n).astype(k.dtype)) for n in (1, 7, 2) if k.dtype != "string"]
    yield "plain", node("RANGE", steps, k.y())
    yield "plain", node("BROADCAST_ARGS", [k.x(3, positive=True), k.x(0)], k.y())
    for index in ("int32", "int64"):
        yield index, node("EXPAND_DIMS", [k.x(2, 4), ints(-1, index)], k.y())
        yield index, node("FILL", [ints([2, 3], index), k.x()], k.y())
        yield index, node("TILE", [k.x(2, 3), ints([2, 3], index)], k.y())
        yield index, Node("BROADCAST_TO", [k.x(2, 1), ints([3, 2, 4], index)], [k.y()], version=2)
        yield index, node("SLICE", [k.x(3, 5), ints([1, 2], index), ints([2, -1], index)], k.y())
        widths = ints([[1, 0], [2, 1]], index)
        yield index, node("MIRROR_PAD", [k.x(3, 3), widths], k.y(), "MirrorPad")
        yield index, node("PADV2", [k.x(3, 3), widths, k.x(1)], k.y())
    for index in ("bool", "int8", "int16", "int32"):
        yield index, node("PAD", [k.x(3, 3), ints([[1, 0], [1, 1]], index)], k.y())


def moves(k: Kind) -> Forms:
    halves = [k.y(), k.y()]
    yield "plain", node("SPLIT", [ints(-1), k.x(3, 6)], halves, "Split", numSplits=2)
    for index in ("int32", "int64"):
        operands = [k.x(3, 5), ints([-1, 2], index), ints(1)]
        yield index, node("SPLIT_V", operands, halves, "SplitV", numSplits=2)
    yield "plain", node("UNPACK", [k.x(3, 2, 3)], halves, "Unpack", num=2, axis=1)
    yield "plain", node("PACK", [k.x(3, 3), k.x(3, 3)], k.y(), "Pack", valuesCount=2, axis=1)
    for form, result in (("plain", k.y()), ("rescaled", k.rescaled())):
        yield form, node("CONCATENATION", [k.x(2, 3), k.x(2, 4)], result, "Concatenation", axis=1)
    bounds = [ints([1, 4]), ints([3, 0]), ints([1, -2])]
    yield "plain", node("STRIDED_SLICE", [k.x(3, 5), *bounds], k.y(), "StridedSlice")
    masks = {"ellipsisMask": 1, "newAxisMask": 2}
    yield "masks", node("STRIDED_SLICE", [k.x(3, 5), *bounds], k.y(), "StridedSlice", **masks)
    yield "plain", node("TRANSPOSE", [k.x(2, 3, 5), ints([-1, 0, 1])], k.y())
    yield "plain", node("REVERSE_V2", [k.x(2, 3, 5), ints([1, 2])], k.y())
    yield "plain", node("SPACE_TO_DEPTH", [k.x(1, 4, 2, 3)], k.y(), "SpaceToDepth", blockSize=2)
    yield "plain", node("DEPTH_TO_SPACE", [k.x(1, 2, 3, 8)], k.y(), "DepthToSpace", blockSize=2)
    yield "rank_3", node("SPACE_TO_BATCH_ND", [k.x(1, 5, 2), ints([2]), ints([[0, 1]])], k.y())
    yield "rank_3", node("BATCH_TO_SPACE_ND", [k.x(2, 3, 2), ints([2]), ints([[1, 0]])], k.y())
    yield "plain", node("MATRIX_DIAG", [k.x(2, 3)], k.y())
    yield "plain", node("MATRIX_SET_DIAG", [k.x(2, 3, 4), k.x(2, 3)], k.y())
    yield "plain", node("DILATE", [k.x(2, 3), ints([2, 3]), k.x()], k.y())


def images(k: Kind) -> Forms:
    window = {"strideW": 2, "strideH": 1, "filterWidth": 3, "filterHeight": 2}
    for op in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        for form, activation in (("plain", 0), ("relu", 1), ("tanh", 4)):
            options = {**window, "fusedActivationFunction": activation}
            yield form, node(op, [k.x(1, 4, 5, 3)], k.y(), "Pool2D", **options)
    for op in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
        table = op.title().replace("_", "")
        yield "plain", node(op, [k.x(1, 3, 4, 2), ints([6, 8])], k.y(), table)


def layers(k: Kind) -> Forms:
    strides = {"strideW": 1, "strideH": 1}
    ops = (
        ("FULLY_CONNECTED", "FullyConnected", (4, 8), 0, {}),
        ("BATCH_MATMUL", "BatchMatMul", (8, 4), 1, {}),
        ("CONV_2D", "Conv2D", (4, 2, 2, 8), 0, strides),
        ("DEPTHWISE_CONV_2D", "DepthwiseConv2D", (1, 2, 2, 8), 3, strides | {"depthMultiplier": 1}),
        ("TRANSPOSE_CONV", "TransposeConv", (4, 2, 2, 8), 0, strides),
    )
    filters = ["float32", "float16", "int8", "uint8", "int16", "int4", "int2"]
    for op, table, shape, axis, options in ops if k.is_quantized or "float" in k.dtype else ():
        for dtype in filters:
            for scales in ("one", "each") if "int" in dtype else ("none",):
                w = Operand(draw(k.rng, dtype, shape), True, axis=axis)
                if scales != "none":
                    each = k.rng.uniform(0.5, 1, shape[axis] if scales == "each" else 1)
                    w.scale = each / np.abs(w.value.astype(int)).max()
                    w.zero_point = 128 * (dtype == "uint8" and k.is_quantized)
                b = Operand(draw(k.rng, "float32", shape[axis]), True)
                if k.is_quantized:
                    b.scale = k.encoding["scale"] * (1 if w.scale is None else w.scale)
                    b.value = (b.value * 50).astype("int64" if k.dtype == "int16" else "int32")
                else:
                    b.value = b.value.astype("float16" if dtype == "float16" else k.dtype)
                x = k.x(2, 3, 3, 8)
                operands = {
                    "BATCH_MATMUL": [x, w],
                    "TRANSPOSE_CONV": [ints([2, 3, 3, 4]), w, x, b],
                }.get(op, [x, w, b])
                yield f"{dtype}_{scales}", node(op, operands, k.rescaled(8), table, **options)


FAMILIES = [
    arithmetic, functions, conversions, reductions, indexing, shapes, moves, images, layers,
]  # fmt: skip
