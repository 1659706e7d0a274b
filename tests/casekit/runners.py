"""One small interface over any TFLite runtime: a C library or a Python module."""

from __future__ import annotations

import ctypes
import importlib
from typing import Any, Protocol

import numpy as np

from tests.casekit.arrays import DTYPES, tensor_bytes, unpack_strings


class Refused(Exception):
    """The runtime reported an error, as opposed to crashing."""


class Runner(Protocol):
    def run(self, signature: str | None, inputs: Any) -> Any:
        """Inputs and outputs are lists in the model's order or, with a signature, dicts by name."""


class ModuleRunner:
    """Drives the `Interpreter` class of a Python module."""

    def __init__(self, module: str, path: str, threads: int, **options: Any) -> None:
        try:
            self.interpreter = interpreter_class(module)(
                model_path=path, num_threads=threads, **options
            )
        except (ValueError, RuntimeError) as error:
            raise Refused(str(error)) from error
        self.allocated = False
        self.signatures: dict[str, Any] = {}

    def run(self, signature: str | None, inputs: Any) -> Any:
        try:
            if signature is None:
                self.feed(inputs)
                self.invoke()
                details = self.interpreter.get_output_details()
                return [_array(self.interpreter.get_tensor(d["index"])) for d in details]
            if signature not in self.signatures:
                self.signatures[signature] = self.interpreter.get_signature_runner(signature)
            outputs = self.signatures[signature](**{k: _settable(v) for k, v in inputs.items()})
            return {k: _array(v) for k, v in outputs.items()}
        except (ValueError, RuntimeError) as error:
            raise Refused(str(error)) from error

    def feed(self, inputs: list[np.ndarray]) -> None:
        details = self.interpreter.get_input_details()
        for detail, value in zip(details, inputs, strict=True):
            if tuple(detail["shape"]) != value.shape:
                self.interpreter.resize_tensor_input(detail["index"], value.shape)
                self.allocated = False
        if not self.allocated:
            self.interpreter.allocate_tensors()
            self.allocated = True
        for detail, value in zip(details, inputs, strict=True):
            self.interpreter.set_tensor(detail["index"], _settable(value))

    def invoke(self) -> None:
        self.interpreter.invoke()


def interpreter_class(module: str) -> Any:
    if module == "tensorflow.lite":  # An attribute of tensorflow, not an importable module.
        return importlib.import_module("tensorflow").lite.Interpreter
    return importlib.import_module(module).Interpreter


def _settable(value: np.ndarray) -> np.ndarray:
    """TensorFlow takes the pointer in a 0-d object array for the string itself."""
    return np.array(value.item()) if value.dtype == object and value.ndim == 0 else value


def _array(value: Any) -> np.ndarray:
    if isinstance(value, bytes):
        return np.array(value, object)
    array = np.asarray(value)
    return array.astype(object) if array.dtype.kind == "S" else array


_P, _I, _S, _Z = ctypes.c_void_p, ctypes.c_int32, ctypes.c_char_p, ctypes.c_size_t


class _ExternalDelegateOptions(ctypes.Structure):
    _fields_ = (
        ("lib_path", _S),
        ("count", _I),
        ("keys", _S * 256),
        ("values", _S * 256),
        ("insert", _P),
    )


_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "ModelCreateFromFile": (_P, _S),
    "ModelCreateFromFileWithErrorReporter": (_P, _S, _P, _P),
    "ModelDelete": (None, _P),
    "InterpreterOptionsCreate": (_P,),
    "InterpreterOptionsSetNumThreads": (None, _P, _I),
    "InterpreterOptionsSetErrorReporter": (None, _P, _P, _P),
    "InterpreterOptionsAddDelegate": (None, _P, _P),
    "InterpreterOptionsDelete": (None, _P),
    "ExternalDelegateOptionsDefault": (_ExternalDelegateOptions, _S),
    "ExternalDelegateOptionsInsert": (_I, _P, _S, _S),
    "ExternalDelegateCreate": (_P, _P),
    "ExternalDelegateDelete": (None, _P),
    "InterpreterCreate": (_P, _P, _P),
    "InterpreterDelete": (None, _P),
    "InterpreterGetInputTensor": (_P, _P, _I),
    "InterpreterGetTensor": (_P, _P, _I),
    "InterpreterResizeInputTensor": (_I, _P, _I, _P, _I),
    "InterpreterAllocateTensors": (_I, _P),
    "InterpreterInvoke": (_I, _P),
    "InterpreterGetOutputTensorCount": (_I, _P),
    "InterpreterGetOutputTensor": (_P, _P, _I),
    "InterpreterGetSignatureRunner": (_P, _P, _S),
    "SignatureRunnerDelete": (None, _P),
    "SignatureRunnerGetInputTensor": (_P, _P, _S),
    "SignatureRunnerResizeInputTensor": (_I, _P, _S, _P, _I),
    "SignatureRunnerAllocateTensors": (_I, _P),
    "SignatureRunnerInvoke": (_I, _P),
    "SignatureRunnerGetOutputCount": (_Z, _P),
    "SignatureRunnerGetOutputName": (_S, _P, _I),
    "SignatureRunnerGetOutputTensor": (_P, _P, _S),
    "TensorType": (_I, _P),
    "TensorNumDims": (_I, _P),
    "TensorDim": (_I, _P, _I),
    "TensorByteSize": (_Z, _P),
    "TensorData": (_P, _P),
    "TensorRealloc": (_I, _Z, _P),
    "TensorCopyFromBuffer": (_I, _P, _S, _Z),
}


class LibraryRunner:
    """Drives a shared library through the TensorFlow Lite C API."""

    def __init__(
        self,
        library: str,
        path: str,
        threads: int,
        reporter: Any = None,
        delegate: str | None = None,
        delegate_options: dict[str, str] | None = None,
        memory_limit: int | None = None,
    ) -> None:
        """`reporter` is a ctypes callback that takes the messages in place of stderr.

        `delegate` is the path of an external delegate.
        """
        self.library = ctypes.CDLL(library)
        self.functions: dict[str, Any] = {}
        self.handles: dict[str, int] = {}
        self.allocated: set[int] = set()
        self.delegate = self._load_delegate(delegate, delegate_options or {}) if delegate else None
        if reporter:
            model = self.get("ModelCreateFromFileWithErrorReporter", path.encode(), reporter, None)
        else:
            model = self.get("ModelCreateFromFile", path.encode())
        options = self.call("InterpreterOptionsCreate")
        self.call("InterpreterOptionsSetNumThreads", options, threads)
        if reporter:
            self.call("InterpreterOptionsSetErrorReporter", options, reporter, None)
        if memory_limit:
            self.library.FlexliteInterpreterOptionsSetMemoryLimit(_P(options), _Z(memory_limit))
        if self.delegate:
            self.call("InterpreterOptionsAddDelegate", options, self.delegate)
        try:
            self.interpreter = self.get("InterpreterCreate", model, options)
        finally:
            self.call("InterpreterOptionsDelete", options)
            self.call("ModelDelete", model)

    def close(self) -> None:
        for handle in self.handles.values():
            self.call("SignatureRunnerDelete", handle)
        self.call("InterpreterDelete", self.interpreter)
        if self.delegate:
            self.call("ExternalDelegateDelete", self.delegate)

    def _load_delegate(self, path: str, settings: dict[str, str]) -> int:
        # The options borrow their strings, so these have names that keep them alive.
        library = path.encode()
        pairs = [(key.encode(), value.encode()) for key, value in settings.items()]
        options = ctypes.byref(self.call("ExternalDelegateOptionsDefault", library))
        for pair in pairs:
            self.do("ExternalDelegateOptionsInsert", options, *pair)
        return self.get("ExternalDelegateCreate", options)

    def call(self, name: str, *args: Any) -> Any:
        if name not in self.functions:
            function = getattr(self.library, "TfLite" + name)
            function.restype, *function.argtypes = _PROTOTYPES[name]
            self.functions[name] = function
        return self.functions[name](*args)

    def refusal(self, summary: str) -> Refused:
        return Refused(summary)

    def get(self, name: str, *args: Any) -> int:
        if pointer := self.call(name, *args):
            return int(pointer)
        raise self.refusal(f"TfLite{name} returned NULL")

    def do(self, name: str, *args: Any) -> None:
        if status := self.call(name, *args):
            raise self.refusal(f"TfLite{name} returned {status}")

    def run(self, signature: str | None, inputs: Any) -> Any:
        if signature is None:
            self.feed(inputs)
            self.invoke()
            count = self.call("InterpreterGetOutputTensorCount", self.interpreter)
            return [
                self.read(self.call("InterpreterGetOutputTensor", self.interpreter, i))
                for i in range(count)
            ]
        if signature not in self.handles:
            self.handles[signature] = self.get(
                "InterpreterGetSignatureRunner", self.interpreter, signature.encode()
            )
        runner = self.handles[signature]
        self._feed("SignatureRunner", runner, {k.encode(): v for k, v in inputs.items()})
        self.do("SignatureRunnerInvoke", runner)
        count = self.call("SignatureRunnerGetOutputCount", runner)
        names = [self.call("SignatureRunnerGetOutputName", runner, i) for i in range(count)]
        return {
            n.decode(): self.read(self.call("SignatureRunnerGetOutputTensor", runner, n))
            for n in names
        }

    def feed(self, inputs: list[np.ndarray]) -> None:
        self._feed("Interpreter", self.interpreter, dict(enumerate(inputs)))

    def invoke(self) -> None:
        self.do("InterpreterInvoke", self.interpreter)

    def _feed(self, kind: str, owner: int, inputs: dict[Any, np.ndarray]) -> None:
        for key, value in inputs.items():
            if self.shape(self.get(kind + "GetInputTensor", owner, key)) != value.shape:
                dims = (ctypes.c_int * value.ndim)(*value.shape)
                self.do(kind + "ResizeInputTensor", owner, key, dims, value.ndim)
                self.allocated.discard(owner)
        if owner not in self.allocated:
            self.do(kind + "AllocateTensors", owner)
            self.allocated.add(owner)
        for key, value in inputs.items():
            tensor = self.get(kind + "GetInputTensor", owner, key)
            data = tensor_bytes(value)
            if value.dtype == object:
                self.do("TensorRealloc", len(data), tensor)
            self.do("TensorCopyFromBuffer", tensor, data, len(data))

    def shape(self, tensor: int) -> tuple[int, ...]:
        rank = self.call("TensorNumDims", tensor)
        return tuple(self.call("TensorDim", tensor, i) for i in range(rank))

    def read(self, tensor: int | None) -> np.ndarray:
        """After a successful invocation, an output that is missing is no refusal but a fault."""
        if not tensor:
            raise ValueError("an output is missing")
        size, address = self.call("TensorByteSize", tensor), self.call("TensorData", tensor)
        if size and not address:
            raise ValueError("an output has no data")
        data = ctypes.string_at(address, size) if size else b""
        dtype = DTYPES[self.call("TensorType", tensor)]
        if dtype == "object":
            return unpack_strings(data, self.shape(tensor))
        return np.frombuffer(data, dtype).reshape(self.shape(tensor))


def open_runner(
    runtime: str, path: str, threads: int, delegate: str | None = None
) -> ModuleRunner | LibraryRunner:
    """`runtime` is the path of a shared library, or the name of a Python module.

    `delegate` is the path of an external delegate for it to load.
    """
    if "/" in runtime:
        return LibraryRunner(runtime, path, threads, delegate=delegate)
    if delegate is None:
        return ModuleRunner(runtime, path, threads)
    loaded = importlib.import_module(runtime).load_delegate(delegate)
    return ModuleRunner(runtime, path, threads, experimental_delegates=[loaded])
