"""The Interpreter of LiteRT and tflite_runtime."""

from __future__ import annotations

import _thread
import contextlib
import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from flexlite import _details, _engine, _types
from flexlite._engine import Content, Path
from flexlite.delegates import Delegate, load_delegate

__all__ = [
    "Delegate",
    "Interpreter",
    "InterpreterWithCustomOps",
    "OpResolverType",
    "SignatureRunner",
    "load_delegate",
]


class OpResolverType(enum.Enum):
    """BUILTIN_REF runs the plain C kernels, without the optimiser. The others are all alike."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def _check_threads(num_threads: object) -> int:
    if num_threads is None:
        return 1
    if not isinstance(num_threads, int):
        raise ValueError(f"type of num_threads should be int, not {type(num_threads).__name__}")
    if num_threads < 1:
        raise ValueError(f"num_threads should >= 1, not {num_threads}")
    return num_threads


def _choose_source(path: Path | None, content: Content | None) -> Path | Content:
    if path and content:
        raise ValueError("Can't both provide `model_path` and `model_content`")
    if content:
        return memoryview(content) if not isinstance(content, bytes) else content
    if path:
        return path.decode(errors="surrogateescape") if isinstance(path, bytes) else path
    raise ValueError("`model_path` or `model_content` must be specified.")


def _sorted(ports: dict[str, int]) -> dict[str, int]:
    return dict(sorted(ports.items()))


class Interpreter:
    """Runs a .tflite model. One thread at a time may use it.

    Args:
        model_path: The file, which is mapped and must not change while it is in use.
        model_content: Or its bytes.
        experimental_delegates: From load_delegate.
        num_threads: 1 by default. Results do not depend on it.
        experimental_preserve_all_tensors: Keeps every tensor readable after invoke().
        experimental_disable_delegate_clustering: Never reorders nodes to suit a delegate.
        experimental_compress_quantization_zero_points: Details show equal zero points once.
        file_directory: The model may read and write files under it. By default that is the
            directory in the environment variable FLEXLITE_FILE_DIR, or none.
        memory_limit: In bytes. 0 means the machine's memory.
        limits: Others, by name, such as {"milliseconds": 500} for each call.

    The other arguments tune XNNPACK in LiteRT, and do nothing here.
    """

    def __init__(
        self,
        model_path: Path | None = None,
        model_content: Content | None = None,
        experimental_delegates: Sequence[Delegate] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
        *,
        file_directory: Path | None = None,
        memory_limit: int = 0,
        limits: Mapping[str, int] | None = None,
    ) -> None:
        # By name, so that the enum of another TFLite will do.
        resolver = getattr(experimental_op_resolver_type, "name", None)
        if resolver not in OpResolverType.__members__:
            raise ValueError(
                f"Unrecognized passed in op resolver type: {experimental_op_resolver_type}"
            )
        threads = _check_threads(num_threads)
        self._engine = _engine.open_engine(
            _choose_source(model_path, model_content),
            threads,
            reference_kernels=resolver == "BUILTIN_REF",
            preserve_all_tensors=experimental_preserve_all_tensors,
            memory_limit=memory_limit,
            limits=limits,
            file_directory=file_directory,
        )
        self._delegates = list(experimental_delegates or ())
        for delegate in self._delegates:
            self._engine.apply_delegate(
                delegate,
                delegate._get_native_delegate_pointer(),
                bool(experimental_disable_delegate_clustering),
            )
        self._compresses_zero_points = experimental_compress_quantization_zero_points
        self._signatures = {found.key: found for found in _engine.signatures(self._engine)}
        self._runner_lock = _thread.allocate_lock()  # threading takes 1 ms to import.

    def allocate_tensors(self) -> None:
        """Needed before the first invoke(), and after each resize."""
        self._engine.allocate(0)

    def resize_tensor_input(self, input_index: int, tensor_size: Any, strict: bool = False) -> None:
        """With `strict`, only the dimensions that are -1 in the shape signature may change."""
        dims = np.array(tensor_size, np.int32)
        if dims.ndim != 1:
            raise ValueError(f"Shape should be 1D instead of {dims.ndim}.")
        count = self._engine.graph(0)[2]
        if not 0 <= input_index < count:
            raise RuntimeError(
                f"There is no tensor {input_index} to resize: the model has {count}."
            )
        if strict:
            _engine.resize_strictly(self._engine, 0, input_index, tuple(dims.tolist()))
        else:
            self._engine.resize(0, input_index, tuple(dims.tolist()))

    def set_tensor(self, tensor_index: int, value: Any) -> None:
        """Copies a value of exactly the tensor's type and shape."""
        if not self._engine.write(0, tensor_index, value):
            _engine.convert_and_write(self._engine, 0, tensor_index, value)

    def invoke(self) -> None:
        """Releases the GIL. Ctrl-C stops it, and the interpreter stays usable."""
        self._engine.invoke(0)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Any:
        """A copy of the tensor. That of a numeric scalar is a NumPy scalar."""
        array = _engine.read(self._engine, subgraph_index, tensor_index)
        return array if array.ndim or array.dtype == object else array[()]

    def tensor(self, tensor_index: int) -> Callable[[], Any]:
        """A function that gives the tensor's own memory as an array.

        While such an array is alive, whatever could move that memory raises RuntimeError.
        """

        def view() -> _types.Array:
            memory = self._engine.view(0, tensor_index)
            tensor = _engine.describe(self._engine, 0, tensor_index)
            return np.frombuffer(memory, _types.dtype_of(tensor.type)).reshape(tensor.shape)

        return view

    def reset_all_variables(self) -> None:
        """Clears the state of the fused recurrent ops. Resource variables keep theirs."""
        self._engine.reset_variables(0)

    def get_input_details(self) -> list[dict[str, Any]]:
        return [self._get_tensor_details(index, 0) for index in self._engine.graph(0)[0]]

    def get_output_details(self) -> list[dict[str, Any]]:
        return [self._get_tensor_details(index, 0) for index in self._engine.graph(0)[1]]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        if not 0 <= subgraph_index < self.num_subgraphs():
            raise ValueError(
                f"subgraph_index is out of range: it is {subgraph_index}, and the model has "
                f"{self.num_subgraphs()} subgraphs."
            )
        details = []
        for index in range(self._engine.graph(subgraph_index)[2]):
            with contextlib.suppress(ValueError):  # NumPy has no type for it.
                details.append(self._get_tensor_details(index, subgraph_index))
        return details

    def num_subgraphs(self) -> int:
        return self._engine.graph(0)[4]

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {side: list(ports) for side, ports in sides.items()}
            for key, sides in self._get_full_signature_list().items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        """The key may be left out if the model has just one signature."""
        if signature_key is None:
            if len(self._signatures) != 1:
                raise ValueError(
                    f"SignatureDef signature_key is None and model has {len(self._signatures)} "
                    f"Signatures. Name one of {list(self._signatures)}."
                )
            (signature_key,) = self._signatures
        return SignatureRunner(self, signature_key)

    @property
    def experimental_compress_quantization_zero_points(self) -> bool:
        return self._compresses_zero_points

    # LiteRT's private methods that other programs call.

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int = 0) -> dict[str, Any]:
        return _details.tensor_details(
            self._engine, subgraph_index, tensor_index, self._compresses_zero_points
        )

    def _get_op_details(self, op_index: int) -> dict[str, Any]:
        def types(tensors: Sequence[int]) -> list[type]:
            return [self._get_tensor_details(index)["dtype"] for index in tensors if index >= 0]

        name, inputs, outputs = self._engine.node(0, op_index)
        return {
            "index": int(op_index),
            "op_name": _engine.text(name),
            "inputs": _details.ints(inputs),
            "outputs": _details.ints(outputs),
            "operand_types": types(inputs),
            "result_types": types(outputs),
        }

    def _get_ops_details(self) -> list[dict[str, Any]]:
        return [self._get_op_details(index) for index in range(self._engine.graph(0)[3])]

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            key: {"inputs": _sorted(signature.inputs), "outputs": _sorted(signature.outputs)}
            for key, signature in self._signatures.items()
        }

    def _safe_to_run(self) -> bool:
        return self._engine.view_count() == 0

    def _native_handle(self) -> int:
        raise NotImplementedError("flexlite has no C++ interpreter for a native extension to use.")


class InterpreterWithCustomOps(Interpreter):
    """Takes only the registerer of the odml ops, which flexlite has built in."""

    def __init__(
        self, custom_op_registerers: Sequence[object] | None = None, **kwargs: Any
    ) -> None:
        for registerer in custom_op_registerers or ():
            if not str(registerer).endswith("GenAIOpsRegisterer"):
                raise ValueError(
                    f"The registerer {registerer!r} needs TFLite's C++ interface, which flexlite "
                    "lacks. Supply custom ops as a delegate."
                )
        super().__init__(**kwargs)


class SignatureRunner:
    """Called with the inputs of a signature by name, it resizes, runs, and returns the outputs."""

    def __init__(
        self, interpreter: Interpreter | None = None, signature_key: str | None = None
    ) -> None:
        if not interpreter or not signature_key:
            raise ValueError(f"None {'signature_key' if interpreter else 'interpreter'} provided.")
        if signature_key not in interpreter._signatures:
            raise ValueError(
                f'Invalid signature_key provided: "{signature_key}". The model has '
                f"{list(interpreter._signatures)}."
            )
        signature = interpreter._signatures[signature_key]
        self._interpreter = interpreter
        self._subgraph_index = signature.graph
        self._inputs = _sorted(signature.inputs)
        self._outputs = _sorted(signature.outputs)

    def __call__(self, /, **kwargs: Any) -> dict[str, Any]:
        if kwargs.keys() != self._inputs.keys():
            fault = "number of inputs" if len(kwargs) != len(self._inputs) else "Input name"
            raise ValueError(
                f"Invalid {fault} provided for running a SignatureDef: expected "
                f"{list(self._inputs)}, got {list(kwargs)}."
            )
        # Without it, one thread's inputs could become another's outputs.
        lock = self._interpreter._runner_lock
        if not lock.acquire(False):
            raise RuntimeError("The interpreter is in use by another thread. Give each its own.")
        try:
            return self._run(kwargs)
        finally:
            lock.release()

    def _run(self, inputs: dict[str, Any]) -> dict[str, Any]:
        engine, graph = self._interpreter._engine, self._subgraph_index
        # Arrays that fit their tensors, as they mostly do, need no more than a copy.
        fit = True
        for name, value in inputs.items():
            fit = fit and engine.write(graph, self._inputs[name], value)
        if not fit or engine.allocate(graph):
            self._resize_and_write(inputs)
        engine.invoke(graph)
        outputs = {}
        for name, index in self._outputs.items():
            outputs[name] = self._interpreter.get_tensor(index, graph)
        return outputs

    def _resize_and_write(self, inputs: dict[str, Any]) -> None:
        engine, graph = self._interpreter._engine, self._subgraph_index
        for name, value in inputs.items():
            engine.resize(graph, self._inputs[name], tuple(np.shape(value)))
        engine.allocate(graph)
        for name, value in inputs.items():
            _engine.write(engine, graph, self._inputs[name], value)

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return self._details(self._inputs)

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return self._details(self._outputs)

    def _details(self, ports: dict[str, int]) -> dict[str, dict[str, Any]]:
        describe = self._interpreter._get_tensor_details
        return {name: describe(index, self._subgraph_index) for name, index in ports.items()}
