"""Runs one node on flexlite and on LiteRT, and compares the two.

    x = Operand(np.ones(3, np.int8), scale=0.5)
    assert_as_litert(Node("ABS", [x], [Result("int8", scale=0.25)]))

Packed integers and the rarer floats are NumPy arrays of the types of ml_dtypes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.arrays import tensor_bytes
from tests.casekit.runners import Refused
from tests.modelkit import Graph, Model, run

PACKED_BITS = {"int2": 2, "int4": 4, "uint4": 4}


def draw(rng: np.random.Generator, dtype: str, shape: Sequence[int]) -> np.ndarray:
    """Integers over their whole range, or floats around 0."""
    if "float" in dtype:
        return rng.normal(size=shape).astype(dtype)
    limits = ml_dtypes.iinfo(dtype)
    return rng.integers(limits.min, limits.max + 1, shape).astype(dtype)


def stored_bytes(array: np.ndarray) -> bytes:
    bits = PACKED_BITS.get(array.dtype.name)
    if not bits:
        return tensor_bytes(array)
    fields = np.unpackbits(array.astype(np.int8).view(np.uint8).reshape(-1, 1), 1, bits, "little")
    return np.packbits(fields, bitorder="little").tobytes()


@dataclass
class Blocks:
    """`extents` is the shape of a block or, as a number, the length of a run."""

    extents: int | Sequence[int]
    scales: Operand
    zero_points: Operand | None = None


@dataclass(kw_only=True)
class Encoded:
    scale: Any = None
    zero_point: Any = 0
    axis: int = 0
    blocks: Blocks | None = None


@dataclass
class Operand(Encoded):
    value: np.ndarray
    constant: bool = False


@dataclass
class Result(Encoded):
    dtype: str = "float32"
    shape: Sequence[int] = ()


@dataclass
class Node:
    """`op` is a builtin's name or, with `options` in bytes, that of a custom op."""

    op: str
    operands: Sequence[Operand | None]
    results: Sequence[Result] = field(default_factory=lambda: [Result()])
    options: Any = None
    version: int = 1

    def build(self) -> tuple[Model, list[np.ndarray]]:
        """The model, and the values of its inputs."""
        model = Model()
        feeds: list[np.ndarray] = []
        self.add_to(model.main, feeds)
        return model, feeds

    def add_to(self, graph: Graph, feeds: list[np.ndarray]) -> list[int]:
        inputs = [add_operand(graph, x, feeds) if x else -1 for x in self.operands]
        outputs = [
            graph.output(y.shape, y.dtype, quantization=_quantization(graph, y, feeds))
            for y in self.results
        ]
        add = graph.custom if isinstance(self.options, bytes) else graph.builtin
        code = add(self.op, inputs, outputs, self.options).opcodeIndex
        graph.model.table.operatorCodes[code].version = self.version
        return outputs


def _quantization(graph: Graph, tensor: Encoded, feeds: list[np.ndarray]) -> Any:
    if blocks := tensor.blocks:
        details = schema.BlockwiseQuantizationT(add_operand(graph, blocks.scales, feeds), -1)
        if blocks.zero_points:
            details.zeroPoints = add_operand(graph, blocks.zero_points, feeds)
        if isinstance(blocks.extents, int):
            details.blockSize = blocks.extents
        else:
            details.blockShape = list(blocks.extents)
        kind = schema.QuantizationDetails.BlockwiseQuantization
        return schema.QuantizationParametersT(detailsType=kind, details=details)
    if tensor.scale is None:
        return None
    scales, zero_points = np.broadcast_arrays(np.ravel(tensor.scale), tensor.zero_point)
    return schema.QuantizationParametersT(
        scale=scales.tolist(), zeroPoint=zero_points.tolist(), quantizedDimension=tensor.axis
    )


def add_operand(graph: Graph, operand: Operand, feeds: list[np.ndarray]) -> int:
    value = np.asarray(operand.value)
    dtype = "string" if value.dtype == object else value.dtype.name
    quantization = _quantization(graph, operand, feeds)
    if operand.constant:
        buffer = graph.model.buffer(stored_bytes(value))
        return graph.tensor(value.shape, dtype, buffer=buffer, quantization=quantization)
    feeds.append(value)
    return graph.input(value.shape, dtype, quantization=quantization)


def run_litert(model: Model | bytes, *inputs: np.ndarray, xnnpack: bool = True) -> list[np.ndarray]:
    kinds = litert.OpResolverType
    resolver = kinds.AUTO if xnnpack else kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    try:
        host = litert.Interpreter(
            model_content=bytes(model), experimental_op_resolver_type=resolver
        )
        host.allocate_tensors()
        for detail, value in zip(host.get_input_details(), inputs, strict=True):
            host.set_tensor(detail["index"], value)
        host.invoke()
        return [host.get_tensor(detail["index"]) for detail in host.get_output_details()]
    except (ValueError, RuntimeError) as error:
        raise Refused(str(error)) from error


def run_node(node: Node) -> np.ndarray:
    model, feeds = node.build()
    return run(model, *feeds)[0]


def assert_close(got: np.ndarray, want: np.ndarray, tolerance: float) -> None:
    """Integers may be `tolerance` apart, and floats that share of the largest result."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    scale = np.abs(want).max(initial=0) if want.dtype.kind in "fc" else 1
    wide = complex if want.dtype.kind == "c" else float
    np.testing.assert_allclose(got.astype(wide), want.astype(wide), 0, tolerance * float(scale))


def assert_as_litert(node: Node, tolerance: float = 1e-5, xnnpack: bool = True) -> None:
    model, feeds = node.build()
    assert_close(run(model, *feeds)[0], run_litert(model, *feeds, xnnpack=xnnpack)[0], tolerance)
