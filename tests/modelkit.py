"""Builds small .tflite files without TensorFlow, and runs them with the library's messages kept.

    model = Model()
    x, y = model.main.input([2]), model.main.output([2])
    model.main.builtin("ADD", [x, x], [y], schema.AddOptionsT())
    assert run(model, np.ones(2, np.float32))[0].tolist() == [2, 2]

A failure raises Refused with the text that reached the error reporter, or skips the test if an
optional library is missing. The parts of a model are the schema's own objects, so a test can spoil
any of them before it runs.
"""

from __future__ import annotations

import ctypes
import struct
import tempfile
import unittest
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tests.casekit.arrays import as_array, tensor_bytes
from tests.casekit.build import LIBRARY
from tests.casekit.checking import missing_library
from tests.casekit.runners import LibraryRunner, Refused

# TensorFlow's DataType numbers.
DATA_TYPES = {
    "float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "string": 7,
    "complex64": 8, "int64": 9, "bool": 10, "uint16": 17, "complex128": 18, "float16": 19,
    "resource": 20, "variant": 21, "uint32": 22, "uint64": 23,
}  # fmt: skip


@dataclass(frozen=True)
class Type:
    """A Flex attribute that is an element type, such as Type("float32")."""

    name: str


@dataclass(frozen=True)
class Shape:
    """A Flex attribute that is a shape. None stands for an unknown rank."""

    dims: Sequence[int] | None


@dataclass(frozen=True)
class Function:
    """A Flex attribute that names a subgraph."""

    name: str


def _varint(value: int) -> bytes:
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _attr_value(value: Any) -> bytes:
    match value:
        case list() | tuple():
            # In a list, a function has another field number.
            items = (
                _field(9, _field(1, item.name.encode()))
                if isinstance(item, Function)
                else _attr_value(item)
                for item in value
            )
            return _field(1, b"".join(items))
        case str():
            return _field(2, value.encode())
        case bytes():
            return _field(2, value)
        case bool():
            return _field(5, value)
        case int():
            return _field(3, value)
        case float():
            return _varint(4 << 3 | 5) + struct.pack("<f", value)
        case Type(name):
            return _field(6, DATA_TYPES[name])
        case Function(name):
            return _field(10, _field(1, name.encode()))
        case Shape(None):
            return _field(7, _field(3, True))
        case Shape(dims):
            return _field(7, b"".join(_field(2, _field(1, dim)) for dim in dims))
    raise TypeError(f"{value!r} is no attribute value")


def flex_options(op: str, **attrs: Any) -> bytes:
    """The custom options of a Flex node: the op's name and its NodeDef."""
    entries = (_field(1, name.encode()) + _field(2, _attr_value(v)) for name, v in attrs.items())
    node_def = _field(2, op.encode()) + b"".join(_field(5, entry) for entry in entries)
    # The writer takes only text for a string, so the message replaces a stand-in afterwards.
    stand_in = "?" * len(node_def)
    before, _, after = bytes(flexbuffers.Dumps([op, stand_in])).rpartition(stand_in.encode())
    return before + node_def + after


class Graph:
    """One subgraph. Tensors are known by their indices, and types by their NumPy names."""

    def __init__(self, model: Model, name: str) -> None:
        self.model = model
        self.index = len(model.table.subgraphs)
        self.table = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[], name=name)
        model.table.subgraphs.append(self.table)

    def tensor(self, shape: Sequence[int], dtype: str = "float32", **fields: Any) -> int:
        """`fields` are further ones of schema.TensorT, such as `name` and `quantization`."""
        index = len(self.table.tensors)
        code = getattr(schema.TensorType, dtype.upper())
        fields = {"name": f"t{index}", **fields}
        self.table.tensors.append(schema.TensorT(shape=list(shape), type=code, **fields))
        return index

    def input(self, shape: Sequence[int], dtype: str = "float32", **fields: Any) -> int:
        self.table.inputs.append(self.tensor(shape, dtype, **fields))
        return self.table.inputs[-1]

    def output(self, shape: Sequence[int], dtype: str = "float32", **fields: Any) -> int:
        self.table.outputs.append(self.tensor(shape, dtype, **fields))
        return self.table.outputs[-1]

    def constant(self, value: Any, **fields: Any) -> int:
        array = as_array(value)
        dtype = "string" if array.dtype == object else array.dtype.name
        buffer = self.model.buffer(tensor_bytes(array))
        return self.tensor(array.shape, dtype, buffer=buffer, **fields)

    def builtin(
        self, op: str, inputs: Sequence[int], outputs: Sequence[int], options: Any = None
    ) -> schema.OperatorT:
        code = getattr(schema.BuiltinOperator, op)
        codes = self.model.table.operatorCodes
        node = schema.OperatorT(opcodeIndex=len(codes), inputs=list(inputs), outputs=list(outputs))
        codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code))
        if options is not None:
            kind = type(options).__name__.removesuffix("T")
            if hasattr(schema.BuiltinOptions, kind):
                node.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
                node.builtinOptions = options
            else:
                node.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
                node.builtinOptions2 = options
        self.table.operators.append(node)
        return node

    def custom(
        self, name: str, inputs: Sequence[int], outputs: Sequence[int], options: bytes = b""
    ) -> schema.OperatorT:
        node = self.builtin("CUSTOM", inputs, outputs)
        node.customOptions = np.frombuffer(options, np.uint8) if options else None
        self.model.table.operatorCodes[node.opcodeIndex].customCode = name
        return node

    def flex(
        self, op: str, inputs: Sequence[int], outputs: Sequence[int], **attrs: Any
    ) -> schema.OperatorT:
        return self.custom("Flex" + op, inputs, outputs, flex_options(op, **attrs))

    def signature(
        self, key: str, inputs: dict[str, int], outputs: dict[str, int]
    ) -> schema.SignatureDefT:
        signature = schema.SignatureDefT(
            inputs=[schema.TensorMapT(*port) for port in inputs.items()],
            outputs=[schema.TensorMapT(*port) for port in outputs.items()],
            signatureKey=key,
            subgraphIndex=self.index,
        )
        self.model.table.signatureDefs.append(signature)
        return signature


class Model:
    """bytes(model) is the file."""

    def __init__(self) -> None:
        self.table = schema.ModelT(
            version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()], signatureDefs=[]
        )
        self.main = self.graph("main")

    def graph(self, name: str) -> Graph:
        return Graph(self, name)

    def buffer(self, data: bytes) -> int:
        self.table.buffers.append(schema.BufferT(data=np.frombuffer(data, np.uint8)))
        return len(self.table.buffers) - 1

    def __bytes__(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.table.Pack(builder), b"TFL3")
        return bytes(builder.Output())


# The library hands over finished text as the format, so the arguments can be left alone.
_REPORTER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)


class MemoryUse(ctypes.Structure):
    _fields_ = (
        ("bytes", ctypes.c_size_t),
        ("peak_bytes", ctypes.c_size_t),
        ("allocations", ctypes.c_uint64),
    )


class _StepProfile(ctypes.Structure):
    _fields_ = (
        ("op", ctypes.c_char_p),
        ("name", ctypes.c_char_p),
        ("place_and_type", ctypes.c_int32 * 4),
        ("dims", ctypes.c_void_p),
        ("rank", ctypes.c_size_t),
        ("kernel", ctypes.c_char_p),
        ("runs", ctypes.c_uint64),
        ("nanoseconds", ctypes.c_uint64),
        ("multiply_adds", ctypes.c_uint64),
        ("in_bands", ctypes.c_bool),
    )


@dataclass(frozen=True)
class Step:
    """A line of a profile."""

    op: str
    kernel: str
    runs: int
    multiply_adds: int
    in_bands: bool


class Interpreter(LibraryRunner):
    """Made from a model, the bytes of a file or a path. Use it in a `with` statement."""

    def __init__(self, model: Model | bytes | Path, threads: int = 1, **options: Any) -> None:
        """`options` are LibraryRunner's `delegate`, `delegate_options` and `memory_limit`."""
        self.messages: list[str] = []
        self.reporter = _REPORTER(self._report)
        with tempfile.TemporaryDirectory() as folder:
            path = model if isinstance(model, Path) else Path(folder, "model.tflite")
            if path is not model:
                path.write_bytes(bytes(model))
            super().__init__(str(LIBRARY), str(path), threads, self.reporter, **options)

    def __enter__(self) -> Interpreter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _report(self, _user_data: int, text: bytes, _arguments: int) -> None:
        self.messages.append(text.decode(errors="replace").replace("%%", "%"))

    def adopt(self, tensor: int, buffer: np.ndarray) -> None:
        """Makes `buffer` the custom allocation of a tensor."""
        allocation = (ctypes.c_size_t * 2)(buffer.ctypes.data, buffer.nbytes)
        skip_alignment_check = ctypes.c_int64(1)
        if self.library.TfLiteInterpreterSetCustomAllocationForTensor(
            ctypes.c_void_p(self.interpreter), tensor, allocation, skip_alignment_check
        ):
            raise self.refusal("the custom allocation was refused")

    def memory_use(self) -> MemoryUse:
        function = self.library.FlexliteInterpreterGetMemoryUse
        function.restype = MemoryUse
        return function(ctypes.c_void_p(self.interpreter))

    def profile(self, *inputs: np.ndarray) -> list[Step]:
        """The steps of one invocation of the main graph."""
        return self.profile_of(None, list(inputs))

    def profile_of(self, signature: str | None, inputs: Any) -> list[Step]:
        steps = []

        @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(_StepProfile))
        def visit(_user_data: int, pointer: Any) -> None:
            step = pointer.contents
            steps.append(
                Step(
                    step.op.decode(),
                    step.kernel.decode(),
                    step.runs,
                    step.multiply_adds,
                    step.in_bands,
                )
            )

        handle = ctypes.c_void_p(self.interpreter)
        self.library.FlexliteInterpreterSetProfiling(handle, True)
        self.run(signature, inputs)
        self.library.FlexliteInterpreterSetProfiling(handle, False)
        self.library.FlexliteInterpreterVisitProfile(handle, visit, None)
        return steps

    def refusal(self, summary: str) -> Refused:
        messages, self.messages = self.messages, []
        if advice := missing_library("\n".join(messages)):
            raise unittest.SkipTest(advice)
        return Refused("\n".join([*messages, summary]))


def run(model: Model | bytes | Path, *inputs: np.ndarray) -> list[np.ndarray]:
    """The outputs of one invocation of the main graph."""
    with Interpreter(model) as interpreter:
        return interpreter.run(None, list(inputs))
