"""What Interpreter, CompiledModel and Model share: opening a model, and its tensors."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from flexlite import _types
from flexlite._native import Engine
from flexlite._types import Array

Ints: TypeAlias = tuple[int, ...]
Path: TypeAlias = "str | os.PathLike[str]"
Content: TypeAlias = bytes | bytearray | memoryview

# In the order of FlexliteLimit.
_LIMITS = (
    "milliseconds",
    "steps",
    "rank",
    "tensors",
    "nodes",
    "call_depth",
    "nesting",
    "regex_bytes",
)


def _number_limits(limits: Mapping[str, int]) -> tuple[tuple[int, int], ...]:
    for name in limits:
        if name not in _LIMITS:
            raise ValueError(f"There is no limit {name!r}. There are: {', '.join(_LIMITS)}.")
    return tuple((_LIMITS.index(name), value) for name, value in limits.items())


def open_engine(
    source: Path | Content,
    threads: int,
    *,
    reference_kernels: bool = False,
    preserve_all_tensors: bool = False,
    memory_limit: int = 0,
    limits: Mapping[str, int] | None = None,
    file_directory: Path | None = None,
) -> Engine:
    # The model is checked once, so it must not be memory that its owner can change.
    content = bytes(source) if isinstance(source, Content) else None
    path = None if isinstance(source, Content) else os.fsencode(source)
    if memory_limit < 0:
        raise ValueError(f"memory_limit is {memory_limit}, but must be 0 or more.")
    try:
        return Engine(
            path,
            content,
            threads,
            reference_kernels,
            preserve_all_tensors,
            memory_limit,
            _number_limits(limits or {}),
            None if file_directory is None else os.fsencode(file_directory),
            np.empty,
            _types.PLAIN_DTYPES,
        )
    except ValueError as error:
        # Programs look for these two phrases of LiteRT's.
        if path is not None and not os.access(path, os.R_OK):
            raise ValueError(f"Could not open '{os.fsdecode(path)}': {error}") from None
        if content is not None and content[4:8] != b"TFL3":
            raise ValueError(f"The model is not a valid Flatbuffer buffer: {error}") from None
        raise


def text(name: bytes) -> str:
    return name.decode(errors="replace")


class Tensor(NamedTuple):
    raw_name: bytes
    type_code: int
    shape: Ints
    shape_signature: Ints
    quantization: tuple[float, int]
    scales: tuple[bytes, Ints, int] | None  # With the zero points and their axis.
    blocks: tuple[int, int, int, int] | None  # Tensors of scales and zero points; axis; size.
    sparsity: Any
    is_planned: bool  # It has memory of its own, of a size that is known before the run.
    constant: tuple[int, int] | None  # The address of its data, which others may share; the bytes.

    @property
    def name(self) -> str:
        return text(self.raw_name)

    @property
    def type(self) -> str:
        return _types.NAMES[self.type_code]

    def allows(self, shape: Ints) -> bool:
        """Whether `shape` changes only the dimensions that the model leaves open."""
        return len(shape) == len(self.shape_signature) and all(
            fixed in (-1, size) for size, fixed in zip(shape, self.shape_signature, strict=True)
        )


def describe(engine: Engine, graph: int, tensor: int) -> Tensor:
    return Tensor(*engine.tensor(graph, tensor))


class Signature(NamedTuple):
    """The ports lead from names to tensors, in the order that the subgraph lists those."""

    key: str
    graph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


def _in_order(ports: tuple[tuple[bytes, int], ...], tensors: Ints) -> dict[str, int]:
    places = {tensor: place for place, tensor in enumerate(tensors)}
    ordered = sorted(ports, key=lambda port: places.get(port[1], len(tensors)))
    return {text(name): tensor for name, tensor in ordered}


def signatures(engine: Engine) -> list[Signature]:
    found = []
    for key, graph, input_ports, output_ports in engine.signatures():
        inputs, outputs, *_ = engine.graph(graph)
        sides = _in_order(input_ports, inputs), _in_order(output_ports, outputs)
        found.append(Signature(text(key), graph, *sides))
    return found


def main_graph_signature(engine: Engine, key: str) -> Signature:
    """For a model without signatures. The ports are named after their tensors."""

    def ports(tensors: Ints) -> dict[str, int]:
        named: dict[str, int] = {}
        for tensor in tensors:
            name = describe(engine, 0, tensor).name
            while name in named:
                name += "_"
            named[name] = tensor
        return named

    inputs, outputs, *_ = engine.graph(0)
    return Signature(key, 0, ports(inputs), ports(outputs))


def resize_strictly(engine: Engine, graph: int, index: int, shape: Ints) -> None:
    tensor = describe(engine, graph, index)
    if not tensor.allows(shape):
        raise RuntimeError(
            f"Tensor '{tensor.name}' cannot be resized strictly to {list(shape)}: only the "
            f"dimensions that are -1 in {list(tensor.shape_signature)} may change."
        )
    engine.resize(graph, index, shape)


def _check_shape(tensor: Tensor, index: int, shape: Ints) -> None:
    mismatch = "Cannot set tensor: Dimension mismatch."
    shapes = f"Tensor '{tensor.name}' has shape {list(tensor.shape)}, and the value {list(shape)}."
    if len(shape) != len(tensor.shape):
        raise ValueError(
            f"{mismatch} Got {len(shape)} but expected {len(tensor.shape)} for input {index}. "
            f"{shapes}"
        )
    for axis, (given, wanted) in enumerate(zip(shape, tensor.shape, strict=True)):
        if given != wanted:
            raise ValueError(
                f"{mismatch} Got {given} but expected {wanted} for dimension {axis} of input "
                f"{index}. {shapes}"
            )


def convert_and_write(engine: Engine, graph: int, index: int, value: object) -> None:
    """For a value that Engine.write has turned down."""
    tensor = describe(engine, graph, index)
    array = _types.as_array(value)
    if not _types.accepts(tensor.type, array.dtype):
        raise ValueError(
            f"Cannot set tensor: Got value of type {_types.name_of(array.dtype).upper()} but "
            f"expected type {tensor.type.upper()} for input {index}, name: {tensor.name} "
        )
    _check_shape(tensor, index, array.shape)
    engine.write_bytes(graph, index, _types.encode(tensor.type, array))


def write(engine: Engine, graph: int, index: int, value: object) -> None:
    if not engine.write(graph, index, value):
        convert_and_write(engine, graph, index, value)


def read(engine: Engine, graph: int, index: int) -> Array:
    array = engine.read(graph, index)
    if array is None:
        tensor = describe(engine, graph, index)
        data = engine.read_bytes(graph, index)
        if tensor.sparsity:  # The values that it stores, as LiteRT gives them.
            return np.frombuffer(data, _types.dtype_of(tensor.type)).copy()
        return _types.decode(tensor.type, data, tensor.shape)
    return array
