"""An open model, with one of its signatures chosen."""

from __future__ import annotations

import argparse
import contextlib
import enum
import importlib.util
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from flexlite import _engine, _types
from flexlite._engine import Ints, Signature, Tensor
from flexlite._types import Array
from flexlite.cli import metadata
from flexlite.cli.console import Failure, note, typed
from flexlite.cli.metadata import ModelNotes, TensorNotes
from flexlite.delegates import Delegate, load_delegate

Arrays: TypeAlias = dict[str, Array]

_USUAL_SIGNATURES = ("serving_default", "infer", "predict")


class Support(enum.IntEnum):
    RUNS = 0
    RUNS_ELSEWHERE = 1
    UNKNOWN = 2
    VERSION_TOO_NEW = 3


class Node(NamedTuple):
    op: str
    graph: int
    number: int
    builtin_code: int
    version: int
    inputs: Ints
    outputs: Ints
    support: Support
    is_flex: bool


class Step(NamedTuple):
    op: str
    name: str
    subgraph: int
    node: int
    depth: int
    type: str
    shape: Ints
    kernel: str
    runs: int
    nanoseconds: int
    multiply_adds: int
    in_bands: bool


class Block(NamedTuple):
    name: str
    subgraph: int
    tensor: int
    arena: int
    type: str
    shape: Ints
    offset: int
    bytes: int
    first_step: int
    last_step: int


class Port(NamedTuple):
    name: str
    number: int  # Of its tensor.
    tensor: Tensor
    notes: TensorNotes

    def __str__(self) -> str:
        return f"'{self.name}' {typed(self.tensor.type, self.tensor.shape_signature)}"


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def _named_shape(text: str) -> tuple[str, Ints]:
    name, _, sizes = text.rpartition("=")
    return name, tuple(positive(size.strip()) for size in sizes.replace("x", ",").split(","))


def _pair(text: str) -> tuple[str, str]:
    key, has_value, value = text.partition("=")
    if not has_value:
        raise argparse.ArgumentTypeError(f"'{text}' is not KEY=VALUE")
    return key, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .tflite file")
    add = parser.add_argument_group("the model").add_argument
    add("-s", "--signature", metavar="NAME", help="the signature to use")
    add(
        "--shape",
        metavar="[NAME=]1,224,224,3",
        type=_named_shape,
        action="append",
        default=[],
        help="give an input this shape; once for each",
    )
    add("-t", "--threads", metavar="N", type=positive, default=1, help="default: 1")
    add("--delegate", metavar="LIBRARY", help="load an external delegate")
    add(
        "--delegate-option",
        metavar="KEY=VALUE",
        type=_pair,
        action="append",
        default=[],
        help="pass it an option",
    )
    add(
        "--tensorflow",
        action="store_true",
        help="run missing Flex ops in the installed TensorFlow; only for models that you trust",
    )
    add("--tensorflow-library", metavar="LIBRARY", help="the same, with this libtensorflow")
    add("--allow-files", metavar="DIRECTORY", help="let the model read and write files there")


def _find_tensorflow() -> str:
    package = importlib.util.find_spec("tensorflow")
    for folder in (package and package.submodule_search_locations) or []:
        for library in sorted(Path(folder).glob("libtensorflow_cc.*")):
            return str(library)
    raise Failure("--tensorflow needs the package tensorflow: pip install tensorflow==2.19.1")


def library_path(name: str) -> str:
    """A bare name would be looked for among the system's libraries alone."""
    return os.path.abspath(name) if os.path.exists(name) else name


def _lookalike(path: str) -> str | None:
    """What the library cannot tell from the first bytes of a file."""
    if os.path.isfile(os.path.join(path, "saved_model.pb")) or path.endswith(".pb"):
        return "a TensorFlow SavedModel or graph; convert it with tf.lite.TFLiteConverter"
    members = metadata.packed_files(path)
    if models := [name for name in members if name.endswith(".tflite")]:
        return f"a bundle, such as a MediaPipe .task file; unzip it to get {', '.join(models)}"
    if "config.json" in members and "model.weights.h5" in members:
        return "a Keras model; convert it with tf.lite.TFLiteConverter"
    if any(name.endswith("data.pkl") for name in members):
        return "a PyTorch model; convert it with litert-torch"
    return None


@contextlib.contextmanager
def as_failure(place: str = "") -> Iterator[None]:
    """For calls into the library."""
    try:
        yield
    except (RuntimeError, ValueError, OverflowError) as error:
        raise Failure(f"{place}{error}") from None


class Session:
    def __init__(self, path: str, threads: int = 1, **options: Any) -> None:
        """`options` are those of open_engine."""
        self.path = path
        self._threads = threads
        self._options = options
        self.delegate: Delegate | None = None
        self._open()
        self.has_signatures = bool(self.engine.signatures())
        found = _engine.signatures(self.engine)
        self.signatures = {
            each.key: each for each in found or [_engine.main_graph_signature(self.engine, "main")]
        }
        self.nodes = [
            Node(_engine.text(op) or f"builtin code {rest[2]}", *rest)
            for op, *rest in self.engine.nodes()
        ]
        self.metadata = {_engine.text(name): data for name, data in self.engine.metadata()}
        self.notes = self._read_notes()
        self.choose(next(iter(self.signatures)))

    def _open(self) -> None:
        try:
            self.engine = _engine.open_engine(self.path, self._threads, **self._options)
        except ValueError as error:
            what = _lookalike(self.path)
            cause = str(error).removeprefix(f"Could not open '{self.path}': ")
            raise Failure(
                f"{self.path} is not a .tflite model but {what}" if what else cause
            ) from None
        if self.delegate:
            self.use_delegate(self.delegate)

    def _read_notes(self) -> ModelNotes:
        try:
            if data := self.metadata.get("TFLITE_METADATA"):
                return metadata.read_notes(data)
        except ValueError as error:
            note(f"{self.path}: TFLITE_METADATA is damaged and is not used: {error}")
        return ModelNotes()

    def use_delegate(self, delegate: Delegate) -> None:
        self.delegate = delegate
        with as_failure("the delegate failed: "):
            self.engine.apply_delegate(delegate, delegate._get_native_delegate_pointer(), False)

    def tensor(self, index: int, graph: int | None = None) -> Tensor:
        return _engine.describe(self.engine, self.graph if graph is None else graph, index)

    def all_tensors(self) -> Iterator[Tensor]:
        for graph in range(self.engine.graph(0)[4]):
            for index in range(self.engine.graph(graph)[2]):
                yield self.tensor(index, graph)

    def choose(self, key: str | None) -> None:
        if key is None:
            usual = [name for name in _USUAL_SIGNATURES if name in self.signatures]
            key = (usual or list(self.signatures))[0]
            if len(self.signatures) > 1:
                note(f"using the signature '{key}'; -s chooses from {', '.join(self.signatures)}")
        if key not in self.signatures:
            raise Failure(f"{self.path} has no signature '{key}', but {', '.join(self.signatures)}")
        self.signature: Signature = self.signatures[key]
        self.graph: int = self.signature.graph
        inputs, outputs, *_ = self.engine.graph(self.graph)
        self.inputs = self._ports(self.signature.inputs, inputs, self.notes.inputs)
        self.outputs = self._ports(self.signature.outputs, outputs, self.notes.outputs)

    def _ports(
        self, ports: dict[str, int], order: Ints, notes: list[TensorNotes]
    ) -> dict[str, Port]:
        described = dict(zip(order, notes, strict=False)) if self.graph == 0 else {}
        return {
            name: Port(name, index, self.tensor(index), described.get(index, TensorNotes()))
            for name, index in ports.items()
        }

    def input_lines(self) -> list[str]:
        return [f"  {port}" for port in self.inputs.values()]

    def set_shapes(self, shapes: Sequence[tuple[str, Ints]]) -> None:
        """Shapes without a name go to the inputs in order."""
        unnamed = iter(self.inputs)
        for given, shape in shapes:
            name = given or next(unnamed, None)
            if name is None or name not in self.inputs:
                fault = f"names no input, but '{given}'" if given else "is given too often"
                raise Failure(f"--shape {fault}. The inputs are:", *self.input_lines())
            port = self.inputs[name]
            tensor = port.tensor._replace(shape=shape, shape_signature=shape)
            self.inputs[name] = port._replace(tensor=tensor)

    def forget(self) -> None:
        """Undoes what runs have left in the model."""
        if any("VAR" in node.op.upper() for node in self.nodes):
            self._open()
        else:
            self.engine.reset_variables(self.graph)

    def allocate(self, shapes: dict[str, Ints]) -> None:
        with as_failure():
            for name, shape in shapes.items():
                self.engine.resize(self.graph, self.inputs[name].number, shape)
            self.engine.allocate(self.graph)

    def invoke(self) -> None:
        with as_failure():
            self.engine.invoke(self.graph)

    def run(self, feed: Arrays) -> None:
        self.allocate({name: array.shape for name, array in feed.items()})
        with as_failure():
            for name, array in feed.items():
                _engine.write(self.engine, self.graph, self.inputs[name].number, array)
        self.invoke()

    def read(self, index: int) -> Array:
        with as_failure():
            return _engine.read(self.engine, self.graph, index)

    def profile(self) -> list[Step]:
        steps = []
        for op, name, graph, node, depth, code, shape, kernel, *figures in self.engine.profile():
            place = _engine.text(op), _engine.text(name), graph, node, depth
            steps.append(Step(*place, _types.NAMES[code], shape, _engine.text(kernel), *figures))
        return steps

    def memory_plan(self) -> list[Block]:
        blocks = []
        for name, graph, tensor, arena, code, *rest in self.engine.memory_plan():
            blocks.append(
                Block(_engine.text(name), graph, tensor, arena, _types.NAMES[code], *rest)
            )
        return blocks


def arena_bytes(blocks: Sequence[Block]) -> int:
    ends: dict[int, int] = {}
    for block in blocks:
        ends[block.arena] = max(ends.get(block.arena, 0), block.offset + block.bytes)
    return sum(ends.values())


def load_chosen_delegate(arguments: argparse.Namespace) -> Delegate | None:
    if not arguments.delegate:
        return None
    try:
        return load_delegate(library_path(arguments.delegate), dict(arguments.delegate_option))
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[-1]
        raise Failure(f"cannot load the delegate {arguments.delegate}: {cause}") from None


def open_session(
    arguments: argparse.Namespace, path: str | None = None, delegated: bool = True, **options: Any
) -> Session:
    """With no signature chosen yet. `path` stands in for the model of the command line."""
    if arguments.tensorflow_library or arguments.tensorflow:
        library = arguments.tensorflow_library or _find_tensorflow()
        os.environ["FLEXLITE_TENSORFLOW"] = library_path(library)
    session = Session(
        path or arguments.model, arguments.threads, file_directory=arguments.allow_files, **options
    )
    if delegated and (delegate := load_chosen_delegate(arguments)):
        session.use_delegate(delegate)
    return session


def open_signature(arguments: argparse.Namespace, **options: Any) -> Session:
    session = open_session(arguments, **options)
    session.choose(arguments.signature)
    session.set_shapes(arguments.shape)
    return session
