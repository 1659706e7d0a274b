"""A model as a function."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from flexlite import _engine, _types
from flexlite._engine import Content, Ints, Path, Signature, Tensor
from flexlite._types import Array

_MAIN_KEY = "main"
_DEFAULT_KEY = "serving_default"


class Port(NamedTuple):
    """An input or an output, as the model declares it. A dimension that may vary is -1."""

    type: str
    shape: Ints

    def __repr__(self) -> str:
        return f"{self.type}{list(self.shape)}"


def _scales(tensor: Tensor) -> tuple[Array, Array] | None:
    """The scales and zero points of a quantised tensor, shaped to broadcast."""
    if not tensor.scales or _types.dtype_of(tensor.type).kind not in "iu":
        return None
    scale_bytes, zero_points, axis = tensor.scales
    scales = np.frombuffer(scale_bytes, np.float32)
    shape = (-1,) + (1,) * (len(tensor.shape) - 1 - axis) if scales.size > 1 else ()
    return (scales.reshape(shape), np.reshape(zero_points, shape)) if scales.all() else None


def _quantize(array: Array, tensor: Tensor, scales: Array, zero_points: Array) -> Array:
    dtype = _types.dtype_of(tensor.type)
    steps = np.nan_to_num(np.rint(array.astype(np.float64) / scales)) + zero_points
    return np.asarray(np.clip(steps, np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)


def _dequantize(array: Array, scales: Array, zero_points: Array) -> Array:
    # Widened first, since NumPy 1 would subtract a single zero point in the array's own type.
    return np.asarray((array.astype(np.float64) - zero_points) * scales, np.float32)


def _cast(name: str, array: Array, tensor: Tensor) -> Array:
    """To the tensor's type, where that changes no more than the precision of floats."""
    if _types.accepts(tensor.type, array.dtype):
        return array
    dtype = _types.dtype_of(tensor.type)
    if array.size == 0:
        return np.empty(array.shape, dtype)
    sources = {"c": "biufc", "f": "biuf", "V": "biuf", "i": "biu", "u": "biu"}.get(dtype.kind, "")
    if array.dtype.kind not in sources:
        advice = " Open the Model with quantize=True." if _scales(tensor) else ""
        raise ValueError(f"Input '{name}' is {tensor.type}, but got {array.dtype}.{advice}")
    result = array.astype(dtype)
    if dtype.kind in "iu" and not np.array_equal(result, array):
        raise ValueError(
            f"Input '{name}' is {tensor.type}, but got values from {array.min()} to {array.max()}."
        )
    return result


class Model:
    """A .tflite model that is called as a function.

        probabilities = Model("digits.tflite")(images)
        loss = Model("trainable.tflite")["train"](x=images, y=labels)

    Inputs go by position or by name, and may be arrays, lists, numbers or strings. The model is
    resized to fit them. The result is an array or, if there are several, a dict by name.

    Threads may share a Model, and take turns. It works in a forked child, and it pickles with the
    model's bytes, but without the state that calls have left in it. One whose weights are in
    separate files pickles as its path, which must lead to the same files where it is unpickled.

    Args:
        source: The path of the model, or its bytes.
        signature: The one that calling the Model runs. By default that is the only one, or
            "serving_default".
        threads: How many each call may use. Results do not depend on it.
        quantize: Floats given for a quantised input are quantised, and quantised outputs come
            back as float32.
        streaming: The fused recurrent ops go on from where the last call left them, as they do in
            an Interpreter, instead of starting anew. Resource variables always keep their values.
        file_directory: The model may read and write files under it. By default that is the
            directory in the environment variable FLEXLITE_FILE_DIR, or none.
        memory_limit: In bytes. 0 means the machine's memory.
        limits: Others, by name, such as {"milliseconds": 500} for each call.
    """

    def __init__(
        self,
        source: Path | Content,
        *,
        signature: str | None = None,
        threads: int = 1,
        quantize: bool = False,
        streaming: bool = False,
        file_directory: Path | None = None,
        memory_limit: int = 0,
        limits: Mapping[str, int] | None = None,
    ) -> None:
        if threads < 1:
            raise ValueError(f"threads is {threads}, but must be 1 or more.")
        engine = self._engine = _engine.open_engine(
            source, threads, memory_limit=memory_limit, limits=limits, file_directory=file_directory
        )
        is_whole = not engine.has_weight_files()
        self._path = None if isinstance(source, Content) or is_whole else os.path.abspath(source)
        self._options: dict[str, Any] = {
            "signature": signature,
            "threads": threads,
            "quantize": quantize,
            "streaming": streaming,
            "file_directory": file_directory,
            "memory_limit": memory_limit,
            "limits": dict(limits or {}),
        }
        found = _engine.signatures(engine) or [_engine.main_graph_signature(engine, _MAIN_KEY)]
        self._signatures = {s.key: s for s in found}
        self._ports = {
            (s.graph, index): _engine.describe(engine, s.graph, index)
            for s in found
            for index in (*s.inputs.values(), *s.outputs.values())
        }
        self._default = signature or (found[0].key if len(found) == 1 else _DEFAULT_KEY)
        if signature is not None:
            self._find(signature)
        self._lock = threading.Lock()
        self._is_torn = False
        _models.add(self)

    @property
    def signatures(self) -> dict[str, dict[str, list[str]]]:
        """The names of the inputs, in their order, and of the outputs of each."""
        return {
            key: {"inputs": list(signature.inputs), "outputs": list(signature.outputs)}
            for key, signature in self._signatures.items()
        }

    @property
    def inputs(self) -> dict[str, Port]:
        """Those of the signature that calling the Model runs, in their order."""
        signature = self._find(self._default)
        return self._describe(signature, signature.inputs)

    @property
    def outputs(self) -> dict[str, Port]:
        signature = self._find(self._default)
        return self._describe(signature, signature.outputs)

    def __contains__(self, signature: str) -> bool:
        return signature in self._signatures

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(self._default, args, kwargs)

    def __getitem__(self, signature: str) -> Callable[..., Any]:
        """Another signature as a function. All share the model's variables."""
        self._find(signature)
        return _BoundSignature(self, signature)

    def __repr__(self) -> str:
        calls = []
        for key, signature in self._signatures.items():
            inputs = self._describe(signature, signature.inputs)
            calls.append(f"{key}({', '.join(f'{name}: {port}' for name, port in inputs.items())})")
        return f"<flexlite.Model {', '.join(calls)}>"

    def __getstate__(self) -> tuple[str | bytes, dict[str, Any]]:
        return self._path or self._engine.model_bytes(), self._options

    def __setstate__(self, state: tuple[str | bytes, dict[str, Any]]) -> None:
        source, options = state
        Model.__init__(self, source, **options)

    def _find(self, key: str) -> Signature:
        if key not in self._signatures:
            raise ValueError(f"The model has no signature '{key}'. It has {[*self._signatures]}.")
        return self._signatures[key]

    def _describe(self, signature: Signature, ports: dict[str, int]) -> dict[str, Port]:
        tensors = {name: self._ports[signature.graph, index] for name, index in ports.items()}
        return {name: Port(tensor.type, tensor.shape_signature) for name, tensor in tensors.items()}

    def _call(self, key: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        signature = self._find(key)
        values = dict(zip(signature.inputs, args, strict=False)) | kwargs
        if len(args) + len(kwargs) != len(values) or values.keys() != signature.inputs.keys():
            raise TypeError(
                f"Signature '{key}' takes {list(signature.inputs)}, but got {len(args)} by "
                f"position and {list(kwargs)} by name."
            )
        graph = signature.graph
        arrays = {
            index: self._convert(name, values[name], self._ports[graph, index])
            for name, index in signature.inputs.items()
        }
        with self._lock:
            results = self._run(signature, arrays)
        if self._options["quantize"]:
            for name, index in signature.outputs.items():
                if scaled := _scales(self._ports[graph, index]):
                    results[name] = _dequantize(results[name], *scaled)
        return next(iter(results.values())) if len(results) == 1 else results

    def _convert(self, name: str, value: object, tensor: Tensor) -> Array:
        array = _types.as_array(value)
        # An input without dimensions may be one of unknown rank.
        if tensor.shape and array.ndim != len(tensor.shape):
            raise ValueError(
                f"Input '{name}' has shape {list(tensor.shape_signature)}, but got "
                f"{list(array.shape)}."
            )
        if self._options["quantize"] and array.dtype.kind == "f" and (scaled := _scales(tensor)):
            return _quantize(array, tensor, *scaled)
        return _cast(name, array, tensor)

    def _run(self, signature: Signature, arrays: dict[int, Array]) -> dict[str, Array]:
        if self._is_torn:
            source, options = self.__getstate__()
            self._engine, self._is_torn = Model(source, **options)._engine, False
        engine, graph = self._engine, signature.graph
        for index, array in arrays.items():
            engine.resize(graph, index, array.shape)
        engine.allocate(graph)
        if not self._options["streaming"]:
            engine.reset_variables(graph)
        for index, array in arrays.items():
            _engine.write(engine, graph, index, array)
        engine.invoke(graph)
        return {name: _engine.read(engine, graph, i) for name, i in signature.outputs.items()}


class _BoundSignature:
    """Not a closure, so that it pickles."""

    def __init__(self, model: Model, key: str) -> None:
        self._model = model
        self._key = key

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._model._call(self._key, args, kwargs)


_models: weakref.WeakSet[Model] = weakref.WeakSet()


def _recover_after_fork() -> None:
    """A call that another thread was making never ends in the child, so its model starts anew."""
    for model in _models:
        model._is_torn |= model._lock.locked()
        model._lock = threading.Lock()


os.register_at_fork(after_in_child=_recover_after_fork)
