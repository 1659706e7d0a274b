"""Show that ten times the nodes take about ten times as long to load, optimise and plan.

    python -m bench.large_graphs [--instructions] [--models FOLDER] [NODES ...]

Each run is a new flexlite-run, from the folder that FLEXLITE_BUILD names, by default build/. Within
one process the smaller graphs would find their memory already mapped, and the larger would not.
"""

from __future__ import annotations

import argparse
import functools
import re
import resource
import struct
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.build import BUILD, PLUGIN
from tests.modelkit import Function, Graph, Model

SIZES = 10_000, 100_000
TURNS = 3
ONCE = "--bench", "--warmup_runs=0", "--num_runs=1", "--min_secs=0"
IMAGE = [1, 4, 4, 8]
SOME_INPUT, SOME_OUTPUT = 0x7A7A7A7A, 0x7B7B7B7B

CONV = schema.Conv2DOptionsT(strideW=1, strideH=1)
JOIN = schema.ConcatenationOptionsT(axis=3)


@dataclass
class Packed:
    """A table as a FlatBuffer of its own. Its offsets are relative, so a copy fits into any other,
    and copying is much faster than packing."""

    data: bytes

    @classmethod
    def of(cls, table: Any) -> Packed:
        builder = flatbuffers.Builder()
        builder.Finish(table.Pack(builder))
        return cls(bytes(builder.Output()))

    def Pack(self, builder: flatbuffers.Builder) -> int:
        start: int = builder.CreateByteVector(self.data) - 4
        return start - int.from_bytes(self.data[:4], "little")


IMAGE_TENSOR = Packed.of(schema.TensorT(shape=IMAGE, name="image"))


def ints(items: list[int]) -> bytes:
    return struct.pack(f"<{len(items)}i", *items)


@functools.cache
def unwired(model: Model, op: str, input_count: int, options: object) -> Packed:
    """A Flex node if the name is in mixed case."""
    graph, inputs, outputs = model.main, [SOME_INPUT] * input_count, [SOME_OUTPUT]
    if op.isupper():
        graph.builtin(op, inputs, outputs, options)
    else:
        graph.flex(op, inputs, outputs)
    return Packed.of(graph.table.operators.pop())


def image(graph: Graph) -> int:
    graph.table.tensors.append(IMAGE_TENSOR)
    return len(graph.table.tensors) - 1


def new_input(graph: Graph) -> int:
    graph.table.inputs.append(image(graph))
    return len(graph.table.tensors) - 1


def node(graph: Graph, op: str, inputs: list[int], options: object = None) -> int:
    result = image(graph)
    data = unwired(graph.model, op, len(inputs), options).data
    data = data.replace(ints([SOME_INPUT] * len(inputs)), ints(inputs))
    graph.table.operators.append(Packed(data.replace(ints([SOME_OUTPUT]), ints([result]))))
    return result


def deep(graph: Graph, nodes: int) -> None:
    """Blocks in which most passes find something to rewrite."""
    weights = graph.constant(np.ones([8, 1, 1, 8], np.float32))
    bias = graph.constant(np.ones(8, np.float32))
    order = graph.constant(np.array([0, 2, 1, 3], np.int32))
    shape = graph.constant(np.array(IMAGE, np.int32))
    x = new_input(graph)
    for _ in range(nodes // 8):
        y = node(graph, "CONV_2D", [x, weights, bias], CONV)
        y = node(graph, "MUL", [y, bias])
        y = node(graph, "TRANSPOSE", [y, order])
        y = node(graph, "MUL", [y, node(graph, "LOGISTIC", [y])])
        y = node(graph, "RESHAPE", [node(graph, "TRANSPOSE", [y, order]), shape])
        x = node(graph, "ADD", [x, y])
    graph.table.outputs.append(x)


def wide(graph: Graph, nodes: int) -> None:
    """Every branch is alive at once, and each other one ends early, which leaves gaps."""
    x = new_input(graph)
    branches = [node(graph, "ABS", [x]) for _ in range(nodes // 2)]
    halves = [node(graph, "ADD_N", branches[::2])]
    doubled = [node(graph, "CONCATENATION", [x, x], JOIN) for _ in range(nodes // 2)]
    halves.append(node(graph, "ADD_N", branches[1::2]))
    graph.table.outputs.append(node(graph, "CONCATENATION", halves + doubled, JOIN))


def ports(graph: Graph, nodes: int) -> None:
    for _ in range(nodes):
        graph.table.outputs.append(node(graph, "ABS", [new_input(graph)]))


def variables(graph: Graph, nodes: int) -> None:
    x = new_input(graph)
    for number in range(nodes // 3):
        handle = graph.tensor([], "resource")
        graph.builtin("VAR_HANDLE", [], [handle], schema.VarHandleOptionsT("", f"v{number}"))
        graph.builtin("ASSIGN_VARIABLE", [handle, x], [])
        x = node(graph, "READ_VARIABLE", [handle])
    graph.table.outputs.append(x)


def loop(graph: Graph, nodes: int) -> None:
    test, body = graph.model.graph("test"), graph.model.graph("body")
    test.input(IMAGE)
    test.table.outputs.append(test.constant(np.bool_(False)))
    deep(body, nodes)
    options = schema.WhileOptionsT(test.index, body.index)
    graph.table.outputs.append(node(graph, "WHILE", [new_input(graph)], options))


def subgraphs(graph: Graph, nodes: int) -> None:
    """Each is called by its name."""
    x, index = new_input(graph), graph.constant(np.int32(0))
    for number in range(nodes // 3):
        branch = graph.model.graph(f"branch{number}")
        branch.table.outputs.append(node(branch, "NEG", [node(branch, "ABS", [new_input(branch)])]))
        y = image(graph)
        graph.flex("Case", [index, x], [y], branches=[Function(f"branch{number}")])
        x = y
    graph.table.outputs.append(x)


def delegated_subgraphs(graph: Graph, nodes: int) -> None:
    x, truth = new_input(graph), graph.constant(np.bool_(True))
    for _ in range(nodes // 3):
        branch = graph.model.graph("branch")
        branch.table.outputs.append(node(branch, "NEG", [node(branch, "Abs", [new_input(branch)])]))
        y = image(graph)
        graph.builtin("IF", [truth, x], [y], schema.IfOptionsT(branch.index, branch.index))
        x = y
    graph.table.outputs.append(x)


def partitions(graph: Graph, nodes: int) -> None:
    x = new_input(graph)
    for _ in range(nodes // 2):
        x = node(graph, "NEG", [node(graph, "Abs", [x])])
    graph.table.outputs.append(x)


# Each with whether its Flex nodes go to the plug-in.
GRAPHS: dict[str, tuple[Callable[[Graph, int], None], bool]] = {
    "Deep": (deep, False),
    "Wide": (wide, False),
    "An input and an output for each node": (ports, False),
    "Variables": (variables, False),
    "Deep, in a loop": (loop, False),
    "Subgraphs": (subgraphs, False),
    "Subgraphs, with the plug-in": (delegated_subgraphs, True),
    "Partitions of the plug-in": (partitions, True),
}


def write_model(folder: Path, make: Callable[[Graph, int], None], nodes: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{make.__name__}_{nodes}.tflite"
    if not path.exists():
        model = Model()
        make(model.main, nodes)
        path.write_bytes(bytes(model))
    return path


def run(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(command)}: {result.stderr}")
    return result.stderr


def best_milliseconds(command: list[str]) -> float:
    """Of processor time, in the program and in the system."""
    times = []
    for _ in range(TURNS):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run(command)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime)
    return 1000 * min(times)


def million_instructions(command: list[str]) -> float:
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    (count,) = re.findall(r"I +refs: +([\d,]+)", run(counter + command))
    return int(count.replace(",", "")) / 1e6


def print_table(folder: Path, sizes: list[int], counts_instructions: bool) -> None:
    measure = million_instructions if counts_instructions else best_milliseconds
    unit = "Million instructions" if counts_instructions else "ms"
    print(f"| {unit} for | {' | '.join(f'{size:,}' for size in sizes)} | Growth |")
    print("|---" * (len(sizes) + 2) + "|")
    for name, (make, uses_plugin) in GRAPHS.items():
        command = [str(BUILD / "flexlite-run"), *ONCE]
        if uses_plugin:
            command.append(f"--external_delegate_path={PLUGIN}")
        costs = [measure([*command, str(write_model(folder, make, size))]) for size in sizes]
        cells = " | ".join(f"{cost:.0f}" for cost in costs)
        print(f"| {name} | {cells} | {costs[-1] / costs[0]:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--instructions", action="store_true", help="count them, with Valgrind")
    parser.add_argument("--models", type=Path, help="keep the models here, for the next run")
    parser.add_argument("nodes", type=int, nargs="*", default=SIZES)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(arguments.models or Path(folder), arguments.nodes, arguments.instructions)


if __name__ == "__main__":
    main()
