"""Models that save and restore, for the tests of checkpoints."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tests.modelkit import Graph, Model


def text(*items: str) -> np.ndarray:
    return np.array([item.encode() for item in items], object)


def path_of(path: object) -> np.ndarray:
    return text(str(path)).reshape(())


def type_name(array: np.ndarray) -> str:
    return "string" if array.dtype == object else array.dtype.name


def _path_tensor(graph: Graph, path: object) -> int:
    return graph.input([], "string") if path is None else graph.constant(path_of(path))


def saver(
    op: str, tensors: dict[str, np.ndarray], path: object = None, slices: Sequence[str] = ()
) -> Model:
    """Without a `path`, that is the model's input. A name may end in #N, to be given twice."""
    model = Model()
    graph = model.main
    operands = [
        _path_tensor(graph, path),
        graph.constant(text(*(n.split("#")[0] for n in tensors))),
    ]
    if op != "Save":
        operands.append(graph.constant(text(*(slices or [""] * len(tensors)))))
    graph.flex(op, operands + [graph.constant(value) for value in tensors.values()], [])
    return model


def restorer(
    op: str, types: dict[str, str], path: object = None, slices: Sequence[str] = ()
) -> Model:
    """Has a node for each tensor, as converted models do."""
    model = Model()
    graph = model.main
    source = _path_tensor(graph, path)
    for (name, dtype), spec in zip(types.items(), slices or [""] * len(types), strict=True):
        operands = [source, graph.constant(text(name))]
        if op != "Restore":
            operands.append(graph.constant(text(spec)))
        graph.flex(op, operands, [graph.output([], dtype)])
    return model
