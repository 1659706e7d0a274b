"""The CompiledModel of LiteRT, on the CPU."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from flexlite import _engine, _types
from flexlite._engine import Content, Path, Signature, Tensor
from flexlite._native import Engine
from flexlite.options import (
    CpuKernelMode,
    CpuOptions,
    Environment,
    EnvironmentOptions,
    GpuOptions,
    HardwareAccelerator,
    IntelOpenVinoOptions,
    Options,
    QualcommOptions,
)
from flexlite.tensor_buffer import TensorBuffer

__all__ = [
    "CompiledModel",
    "CpuKernelMode",
    "CpuOptions",
    "Environment",
    "EnvironmentOptions",
    "GpuOptions",
    "HardwareAccelerator",
    "IntelOpenVinoOptions",
    "Options",
    "QualcommOptions",
    "TensorBuffer",
]

_PLACEHOLDER_KEY = "<placeholder signature>"
_HOST_MEMORY = 1  # LiteRT's number for that kind of buffer.


def _nth(items: Sequence[Any], index: int, what: str) -> Any:
    if not 0 <= index < len(items):
        raise RuntimeError(f"There is no {what} {index}: there are {len(items)}.")
    return items[index]


def _named(ports: Mapping[str, Any], name: str, what: str) -> Any:
    if name not in ports:
        raise RuntimeError(f"There is no {what} '{name}' among {list(ports)}.")
    return ports[name]


def _new_buffer(tensor: Tensor) -> TensorBuffer:
    if tensor.type == "string":
        return TensorBuffer(np.full(tensor.shape, b"", object), tensor.type)
    return TensorBuffer(np.zeros(tensor.shape, _types.dtype_of(tensor.type)), tensor.type)


class CompiledModel:
    """Runs a model on buffers that the caller owns, without copying them.

    One buffer may be both an input and an output, as the cache of a language model is.
    """

    def __init__(
        self,
        source: Path | Content,
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
    ) -> None:
        if options is not None and hardware_accel is not None:
            raise ValueError("Pass either options or hardware_accel, not both.")
        options = options or Options(hardware_accel or HardwareAccelerator.CPU)
        if not options.hardware_accelerators & HardwareAccelerator.CPU:
            raise RuntimeError("flexlite runs on the CPU alone. Add HardwareAccelerator.CPU.")
        cpu = options.cpu_options
        try:
            engine = _engine.open_engine(
                source,
                max(cpu.num_threads, 1),
                reference_kernels=cpu.kernel_mode == CpuKernelMode.REFERENCE,
            )
        except ValueError as error:
            raise RuntimeError(f"Failed to load model: {error}") from None
        self.environment = environment or Environment.create()
        self._open_engine: Engine | None = engine
        self._signatures = _engine.signatures(engine) or [
            _engine.main_graph_signature(engine, _PLACEHOLDER_KEY)
        ]
        self._lock = threading.Lock()
        self._described: dict[int, dict[int, Tensor]] = {}  # By subgraph, once it is allocated.
        # For each signature, the forms of buffers that could all be lent as they were.
        self._lendable: dict[str, list[tuple[str, tuple[int, ...], bool]]] = {}

    @classmethod
    def from_file(
        cls,
        model_path: Path,
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
    ) -> Self:
        return cls(model_path, hardware_accel, environment, options)

    @classmethod
    def from_buffer(
        cls,
        model_data: Content,
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
    ) -> Self:
        content = model_data if isinstance(model_data, bytes) else memoryview(model_data)
        return cls(content, hardware_accel, environment, options)

    def close(self) -> None:
        self._open_engine = None
        self._described.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_num_signatures(self) -> int:
        return len(self._signatures)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            signature.key: {"inputs": list(signature.inputs), "outputs": list(signature.outputs)}
            for signature in self._signatures
        }

    def get_signature_by_index(self, index: int) -> dict[str, Any]:
        key = self._at(index).key
        return {"key": key, **self.get_signature_list()[key]}

    def get_signature_index(self, key: str) -> int:
        """-1 if there is none. The empty key means the first."""
        keys = [signature.key for signature in self._signatures]
        return keys.index(key) if key in keys else -1 if key else 0

    def get_input_tensor_details(self, signature_key: str) -> dict[str, Any]:
        signature = self._keyed(signature_key)
        return {
            name: self._details(index, self._input(signature, index))
            for name, index in signature.inputs.items()
        }

    def get_output_tensor_details(self, signature_key: str) -> dict[str, Any]:
        signature = self._keyed(signature_key)
        return {
            name: self._details(index, self._output(signature, index))
            for name, index in signature.outputs.items()
        }

    def get_input_buffer_requirements(
        self, input_index: int, signature_index: int = 0
    ) -> dict[str, Any]:
        signature = self._at(signature_index)
        index = _nth(list(signature.inputs.values()), input_index, "input")
        return self._requirements(self._input(signature, index))

    def get_output_buffer_requirements(
        self, output_index: int, signature_index: int = 0
    ) -> dict[str, Any]:
        signature = self._at(signature_index)
        index = _nth(list(signature.outputs.values()), output_index, "output")
        return self._requirements(self._output(signature, index))

    def is_fully_accelerated(self) -> bool:
        """Always, since flexlite has no slower engine to fall back on."""
        return True

    def create_input_buffers(self, signature_index: int) -> list[TensorBuffer]:
        signature = self._at(signature_index)
        return [_new_buffer(self._input(signature, index)) for index in signature.inputs.values()]

    def create_output_buffers(self, signature_index: int) -> list[TensorBuffer]:
        signature = self._at(signature_index)
        return [_new_buffer(self._output(signature, index)) for index in signature.outputs.values()]

    def create_input_buffer_by_name(self, signature_key: str, input_name: str) -> TensorBuffer:
        signature = self._keyed(signature_key)
        return _new_buffer(self._input(signature, _named(signature.inputs, input_name, "input")))

    def create_output_buffer_by_name(self, signature_key: str, output_name: str) -> TensorBuffer:
        signature = self._keyed(signature_key)
        index = _named(signature.outputs, output_name, "output")
        return _new_buffer(self._output(signature, index))

    def resize_input_tensor(
        self, input_index: int, dims: Sequence[int], signature_index: int = 0, strict: bool = True
    ) -> None:
        """With `strict`, only the dimensions that are -1 in the shape signature may change."""
        signature = self._at(signature_index)
        index = _nth(list(signature.inputs.values()), input_index, "input")
        self._resize(signature.graph, index, tuple(dims), strict)

    def resize_input_tensor_by_name(
        self, signature_key: str, input_name: str, dims: Sequence[int], strict: bool = True
    ) -> None:
        try:
            signature = self._keyed(signature_key)
            index = _named(signature.inputs, input_name, "input")
        except RuntimeError as error:
            raise ValueError(str(error)) from None
        self._resize(signature.graph, index, tuple(dims), strict)

    def run_by_index(
        self,
        signature_index: int,
        input_buffers: Sequence[TensorBuffer],
        output_buffers: Sequence[TensorBuffer],
    ) -> None:
        signature = self._at(signature_index)
        counts = len(input_buffers), len(output_buffers)
        if counts != (len(signature.inputs), len(signature.outputs)):
            raise RuntimeError(
                f"Signature '{signature.key}' has inputs {list(signature.inputs)} and outputs "
                f"{list(signature.outputs)}, but got {counts[0]} and {counts[1]} buffers."
            )
        if not self._lock.acquire(False):
            raise RuntimeError("The model is in use by another thread. Give each its own.")
        try:
            self._run(signature, input_buffers, output_buffers)
        finally:
            self._lock.release()

    def run_by_name(
        self,
        signature_key: str,
        input_map: Mapping[str, TensorBuffer],
        output_map: Mapping[str, TensorBuffer],
    ) -> None:
        signature = self._keyed(signature_key)
        self.run_by_index(
            self.get_signature_index(signature_key),
            [_named(input_map, name, "buffer for input") for name in signature.inputs],
            [_named(output_map, name, "buffer for output") for name in signature.outputs],
        )

    @property
    def _engine(self) -> Engine:
        if self._open_engine is None:
            raise ValueError("The CompiledModel has been closed.")
        return self._open_engine

    def _at(self, index: int) -> Signature:
        signature: Signature = _nth(self._signatures, index, "signature")
        return signature

    def _keyed(self, key: str) -> Signature:
        if (index := self.get_signature_index(key)) < 0:
            raise RuntimeError(
                f"There is no signature '{key}' among {[*self.get_signature_list()]}."
            )
        return self._signatures[index]

    def _resize(self, graph: int, index: int, shape: tuple[int, ...], strict: bool) -> None:
        self._described.pop(graph, None)
        self._lendable.clear()
        if strict:
            _engine.resize_strictly(self._engine, graph, index, shape)
        else:
            self._engine.resize(graph, index, shape)

    def _input(self, signature: Signature, index: int) -> Tensor:
        known = self._described.get(signature.graph, {})
        return known.get(index) or _engine.describe(self._engine, signature.graph, index)

    def _output(self, signature: Signature, index: int) -> Tensor:
        self._engine.allocate(signature.graph)
        return _engine.describe(self._engine, signature.graph, index)

    def _planned(self, graph: int, index: int) -> Tensor:
        """As the last allocation left it."""
        known = self._described.setdefault(graph, {})
        if index not in known:
            known[index] = _engine.describe(self._engine, graph, index)
        return known[index]

    @staticmethod
    def _details(index: int, tensor: Tensor) -> dict[str, Any]:
        shape = list(tensor.shape)
        return {"name": tensor.name, "index": index, "dtype": tensor.type, "shape": shape}

    @staticmethod
    def _requirements(tensor: Tensor) -> dict[str, Any]:
        size = math.prod(tensor.shape) * _types.dtype_of(tensor.type).itemsize
        return {"buffer_size": size, "supported_types": [_HOST_MEMORY]}

    def _fit_input(self, signature: Signature, index: int, buffer: TensorBuffer) -> None:
        tensor, array = self._input(signature, index), buffer._array
        if buffer._type != tensor.type:
            raise RuntimeError(f"Input '{tensor.name}' is {tensor.type}, not {buffer._type}.")
        if array.shape != tensor.shape and tensor.allows(array.shape):
            self._resize(signature.graph, index, array.shape, strict=False)
        elif array.size != math.prod(tensor.shape):
            raise RuntimeError(
                f"Input '{tensor.name}' has shape {list(tensor.shape)}, but its buffer "
                f"{list(array.shape)}."
            )

    def _run(
        self, signature: Signature, inputs: Sequence[TensorBuffer], outputs: Sequence[TensorBuffer]
    ) -> None:
        """A language model has over a hundred buffers, so their checks are not repeated."""
        buffers = [*inputs, *outputs]
        if _forms(buffers) == self._lendable.get(signature.key):
            indices = [*signature.inputs.values(), *signature.outputs.values()]
            loans = [
                (index, buffer._array, place >= len(inputs))
                for place, (index, buffer) in enumerate(zip(indices, buffers, strict=True))
            ]
            self._engine.allocate(signature.graph)
            self._engine.invoke(signature.graph, loans)
        elif self._check_and_run(signature, inputs, outputs) == len(buffers):
            self._lendable[signature.key] = _forms(buffers)

    def _check_and_run(
        self, signature: Signature, inputs: Sequence[TensorBuffer], outputs: Sequence[TensorBuffer]
    ) -> int:
        """Returns how many buffers were lent."""
        engine, graph = self._engine, signature.graph
        fed = dict(zip(signature.inputs.values(), inputs, strict=True))
        for index, buffer in fed.items():
            self._fit_input(signature, index, buffer)
        engine.allocate(graph)

        loans: dict[int, tuple[int, _types.Array, bool]] = {}
        for index, buffer in fed.items():
            tensor = self._planned(graph, index)
            if _can_lend(tensor, buffer):
                loans[index] = index, buffer._array, False
            else:
                _engine.write(engine, graph, index, buffer._array.reshape(tensor.shape))
        copies = []
        for index, buffer in zip(signature.outputs.values(), outputs, strict=True):
            tensor = self._planned(graph, index)
            if buffer._type != tensor.type:
                raise RuntimeError(f"Output '{tensor.name}' is {tensor.type}, not {buffer._type}.")
            if index not in loans and index not in fed and _can_lend(tensor, buffer):
                loans[index] = index, buffer._array, True
                if not buffer._is_borrowed:
                    buffer._storage = buffer._array.reshape(tensor.shape)
            else:
                copies.append((index, buffer))
        engine.invoke(graph, list(loans.values()))

        # A tensor that was lent has no data any more, but the array that it lived in has.
        results = [
            loans[index][1].reshape(self._planned(graph, index).shape).copy()
            if index in loans
            else _engine.read(engine, graph, index)
            for index, _ in copies
        ]
        for (_, buffer), result in zip(copies, results, strict=True):
            if buffer._is_borrowed:
                buffer.write(result)
            else:
                buffer._storage = result
        return len(loans)


def _forms(buffers: Sequence[TensorBuffer]) -> list[tuple[str, tuple[int, ...], bool]]:
    return [(buffer._type, buffer._array.shape, buffer._is_borrowed) for buffer in buffers]


def _can_lend(tensor: Tensor, buffer: TensorBuffer) -> bool:
    fits = buffer._array.size == math.prod(tensor.shape)
    return fits and tensor.is_planned and not _types.is_packed(tensor.type)
