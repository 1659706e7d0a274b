"""Show that ten times the nodes take about ten times as long to load, optimise and plan.

    python -m bench.large_graphs [NODES ...]

It runs the library that FLEXLITE_BUILD names, by default the one in build/.
"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.casekit.build import PLUGIN
from tests.modelkit import Graph, Interpreter, Model

SIZES = 10_000, 100_000
TURNS = 3
IMAGE = [1, 4, 4, 8]


def node(graph: Graph, op: str, inputs: list[int], options: object = None) -> int:
    result = graph.tensor(IMAGE)
    graph.builtin(op, inputs, [result], options)
    return result


def deep(graph: Graph, nodes: int) -> None:
    """Blocks in which most passes find something to rewrite."""
    weights = graph.constant(np.ones([8, 1, 1, 8], np.float32))
    bias = graph.constant(np.ones(8, np.float32))
    order = graph.constant(np.array([0, 2, 1, 3], np.int32))
    shape = graph.constant(np.array(IMAGE, np.int32))
    x = graph.input(IMAGE)
    for _ in range(nodes // 8):
        y = node(graph, "CONV_2D", [x, weights, bias], schema.Conv2DOptionsT(strideW=1, strideH=1))
        y = node(graph, "MUL", [y, bias], schema.MulOptionsT())
        y = node(graph, "TRANSPOSE", [y, order])
        y = node(graph, "MUL", [y, node(graph, "LOGISTIC", [y])], schema.MulOptionsT())
        y = node(graph, "RESHAPE", [node(graph, "TRANSPOSE", [y, order]), shape])
        x = node(graph, "ADD", [x, y], schema.AddOptionsT())
    graph.table.outputs.append(x)


def wide(graph: Graph, nodes: int) -> None:
    """Every branch is alive at once, and each other one ends early, which leaves gaps."""
    x = graph.input(IMAGE)
    branches = [node(graph, "ABS", [x]) for _ in range(nodes // 2)]
    halves = [node(graph, "ADD_N", branches[::2])]
    join = schema.ConcatenationOptionsT(axis=3)
    doubled = [node(graph, "CONCATENATION", [x, x], join) for _ in range(nodes // 2)]
    halves.append(node(graph, "ADD_N", branches[1::2]))
    graph.table.outputs.append(node(graph, "CONCATENATION", halves + doubled, join))


def ports(graph: Graph, nodes: int) -> None:
    for _ in range(nodes):
        graph.table.outputs.append(node(graph, "ABS", [graph.input(IMAGE)]))


def variables(graph: Graph, nodes: int) -> None:
    x = graph.input(IMAGE)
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
    graph.table.outputs.append(node(graph, "WHILE", [graph.input(IMAGE)], options))


def subgraphs(graph: Graph, nodes: int) -> None:
    x, truth = graph.input(IMAGE), graph.input([], "bool")
    for number in range(nodes // 3):
        branch = graph.model.graph(f"branch{number}")
        doubled = node(branch, "ADD_N", [branch.input(IMAGE)] * 2)
        branch.flex("Abs", [doubled], [branch.output(IMAGE)])
        x = node(graph, "IF", [truth, x], schema.IfOptionsT(branch.index, branch.index))
    graph.table.outputs.append(x)


def partitions(graph: Graph, nodes: int) -> None:
    x = graph.input(IMAGE)
    for _ in range(nodes // 2):
        y = graph.tensor(IMAGE)
        graph.flex("Abs", [x], [y])
        x = node(graph, "NEG", [y])
    graph.table.outputs.append(x)


# Each with whether its Flex nodes go to the plug-in.
GRAPHS: dict[str, tuple[Callable[[Graph, int], None], bool]] = {
    "Deep": (deep, False),
    "Wide": (wide, False),
    "An input and an output for each node": (ports, False),
    "Variables": (variables, False),
    "Deep, in a loop": (loop, False),
    "Subgraphs": (subgraphs, False),
    "Subgraphs, with the plug-in": (subgraphs, True),
    "Partitions of the plug-in": (partitions, True),
}


def best_milliseconds(make: Callable[[Graph, int], None], nodes: int, uses_plugin: bool) -> float:
    """Of processor time, from the file to the end of the first invocation and the clean-up."""
    model = Model()
    make(model.main, nodes)
    times = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.tflite")
        path.write_bytes(bytes(model))
        for _ in range(TURNS):
            began = time.process_time()
            with Interpreter(path, delegate=str(PLUGIN) if uses_plugin else None) as interpreter:
                interpreter.do("InterpreterAllocateTensors", interpreter.interpreter)
                interpreter.invoke()
            times.append(time.process_time() - began)
    return 1000 * min(times)


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or SIZES
    print(f"| ms for | {' | '.join(f'{size:,}' for size in sizes)} | Growth |")
    print("|---" * (len(sizes) + 2) + "|")
    for name, (make, uses_plugin) in GRAPHS.items():
        times = [best_milliseconds(make, size, uses_plugin) for size in sizes]
        cells = " | ".join(f"{ms:.0f}" for ms in times)
        print(f"| {name} | {cells} | {times[-1] / times[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
