"""Compare two ways to compute a model, tensor by tensor.

By default, that is the tuned kernels against the plain C ones. With --against
it is one model against another, such as a quantised model against its float
original. The error of a tensor is the RMS of the difference over the RMS of the
reference. The exit status is 3 if that of an output passes the tolerance.

examples:
  flexlite compare model.tflite
  flexlite compare int8.tflite photo.jpg --against float.tflite
"""

from __future__ import annotations

import argparse
import contextlib
import difflib
import math
from typing import NamedTuple

import numpy as np

from flexlite._types import Array
from flexlite.cli import console, fitting, inputs, session
from flexlite.cli.console import Failure, Report, count, say, table, typed
from flexlite.cli.session import Arrays, Node, Session

_KERNEL_TOLERANCE = 1e-3
_MODEL_TOLERANCE = 0.1
_ROWS_AROUND = 3
_RECODING_OPS = ("QUANTIZE", "DEQUANTIZE")


class _Result(NamedTuple):
    """A tensor that a node computes."""

    node: Node
    tensor: int
    name: str
    shape: tuple[int, ...]


def _tolerance(text: str) -> float:
    with contextlib.suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not a number of 0 or more")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    session.add_arguments(parser)
    inputs.add_arguments(parser)
    add = parser.add_argument_group("the comparison").add_argument
    add("--against", metavar="MODEL", help="the reference, which gets the same real values")
    add(
        "--tolerance",
        metavar="ERROR",
        type=_tolerance,
        help=f"default: {_KERNEL_TOLERANCE}, or {_MODEL_TOLERANCE} with --against",
    )
    add("--all", action="store_true", help="list every tensor")


def _values(model: Session, tensor: int) -> Array:
    return fitting.real_values(model.read(tensor), model.tensor(tensor))


def _distance(given: Array, wanted: Array) -> Report:
    """NaN matches NaN, and an infinity itself."""
    if given.shape != wanted.shape or (given.dtype == object) != (wanted.dtype == object):
        return {"error": math.inf, "largest_difference": None}
    if given.dtype == object or given.size == 0:
        share = np.count_nonzero(given != wanted) / max(given.size, 1)
        return {"error": share, "largest_difference": None}
    wide = np.result_type(given, wanted, float)
    given, wanted = given.astype(wide), wanted.astype(wide)
    with np.errstate(all="ignore"):
        is_same = (given == wanted) | (np.isnan(given) & np.isnan(wanted))
        gaps = np.where(
            is_same, 0, np.nan_to_num(np.abs(given - wanted), nan=np.inf, posinf=np.inf)
        )
        size = np.linalg.norm(wanted[np.isfinite(wanted)])
        error = np.linalg.norm(gaps.ravel()) / size if gaps.any() else 0
    return {
        "error": math.inf if np.isnan(error) else float(error),
        "largest_difference": gaps.max(),
    }


def _results(model: Session) -> list[_Result]:
    """Those that depend on the inputs or on state, so not the weights on their way to a layer."""
    found = []
    fixed = {-1}
    for node in model.nodes:
        if node.graph != model.graph:
            continue
        is_fixed = (index in fixed or model.tensor(index).constant for index in node.inputs)
        if node.op in (*_RECODING_OPS, "DENSIFY") and all(is_fixed):
            fixed.update(node.outputs)
            continue
        for index in node.outputs:
            tensor = model.tensor(index)
            if tensor.type not in ("resource", "variant"):
                found.append(_Result(node, index, tensor.name, tensor.shape))
    return found


def _outline(results: list[_Result]) -> list[tuple[str, tuple[int, ...]]]:
    return [(each.node.op.removeprefix("DEPTHWISE_"), each.shape) for each in results]


def _pair_results(ours: list[_Result], theirs: list[_Result]) -> list[tuple[_Result, _Result]]:
    """Converters rename tensors as they quantise, so the rest are aligned by op and shape."""
    by_name = {(each.name, each.node.op, each.shape): each for each in theirs if each.name}
    pairs = {
        each: twin
        for each in ours
        if (twin := by_name.pop((each.name, each.node.op, each.shape), None))
    }
    left, right = (
        [each for each in side if each.node.op not in _RECODING_OPS] for side in (ours, theirs)
    )
    alignment = difflib.SequenceMatcher(None, _outline(left), _outline(right), autojunk=False)
    taken = set(pairs.values())
    for start, other, length in alignment.get_matching_blocks():
        for each, twin in zip(left[start : start + length], right[other:], strict=False):
            if each not in pairs and twin not in taken:
                pairs[each] = twin
    return [(each, pairs[each]) for each in ours if each in pairs]


def _pair_ports(side: str, ours: list[str], theirs: list[str], other: Session) -> dict[str, str]:
    if len(ours) != len(theirs):
        raise Failure(f"the model has {count(len(ours), side)}, but {other.path} has {len(theirs)}")
    return dict(zip(ours, ours if set(ours) == set(theirs) else theirs, strict=True))


def _feed_other(feed: Arrays, model: Session, other: Session) -> Arrays:
    result = {}
    for name, twin in _pair_ports("input", [*model.inputs], [*other.inputs], other).items():
        source, port = f"the input '{name}' of {model.path}", other.inputs[twin]
        real = fitting.real_values(feed[name], model.inputs[name].tensor)
        result[twin] = fitting.split_to_fit(source, fitting.convert(source, real, port), port)[0]
    return result


def _open_reference(arguments: argparse.Namespace, model: Session) -> Session:
    other = session.open_session(
        arguments,
        arguments.against,
        delegated=False,
        reference_kernels=not arguments.against,
        preserve_all_tensors=True,
    )
    other.choose(model.signature.key if model.signature.key in other.signatures else None)
    twins = _pair_ports("input", [*model.inputs], [*other.inputs], other)
    other.set_shapes([(twins.get(name, ""), shape) for name, shape in arguments.shape])
    return other


def _compare_tensors(model: Session, other: Session, is_same_model: bool) -> list[Report]:
    ours = _results(model)
    pairs = (
        [(each, each) for each in ours] if is_same_model else _pair_results(ours, _results(other))
    )
    rows = []
    for each, twin in console.progress(pairs, len(pairs), "tensor"):
        try:
            given, wanted = _values(model, each.tensor), _values(other, twin.tensor)
        except Failure:  # A delegate keeps it, or it is an output that no run provides.
            continue
        place = {"node": each.node.number, "op": each.node.op, "name": each.name}
        kind = {"type": model.tensor(each.tensor).type, "shape": given.shape}
        rows.append(place | {"reference_name": twin.name} | kind | _distance(given, wanted))
    return rows


def execute(arguments: argparse.Namespace) -> Report:
    # Keeping every tensor stops the optimiser from fusing, so the outputs come from a usual run.
    model = session.open_signature(arguments)
    feed = inputs.first_feed(model, arguments)
    other = _open_reference(arguments, model)
    twins = _pair_ports("output", [*model.outputs], [*other.outputs], other)
    model.run(feed)
    other.run(_feed_other(feed, model, other) if arguments.against else feed)
    outputs = [
        {"name": name}
        | _distance(_values(model, port.number), _values(other, other.outputs[twins[name]].number))
        for name, port in model.outputs.items()
        if port.tensor.type not in ("resource", "variant")
    ]
    key = model.signature.key
    model = session.open_session(arguments, preserve_all_tensors=True)
    model.choose(key)
    model.run(feed)
    tensors = _compare_tensors(model, other, not arguments.against)
    tolerance = arguments.tolerance
    if tolerance is None:
        tolerance = _MODEL_TOLERANCE if arguments.against else _KERNEL_TOLERANCE
    parted = (index for index, row in enumerate(tensors) if row["error"] > tolerance)
    return {
        "model": arguments.model,
        "against": arguments.against,
        "signature": key,
        "kernels": model.engine.instruction_set(),
        "tolerance": tolerance,
        "agree": all(output["error"] <= tolerance for output in outputs),
        "first_apart": next(parted, None),
        "unmatched": len(_results(model)) - len(tensors),
        "outputs": outputs,
        "tensors": tensors,
    }


def _distance_cells(row: Report) -> list[str]:
    largest = row["largest_difference"]
    return [f"{row['error']:.2g}", "" if largest is None else f"{largest:.2g}"]


def _show_tensors(rows: list[Report], tolerance: float) -> None:
    cells = [
        [*_distance_cells(row), row["node"], row["op"], typed(row["type"], row["shape"]),
         console.shortened(row["name"], 48)]
        for row in rows
    ]  # fmt: skip
    styles = ["red" if row["error"] > tolerance else "" for row in rows]
    say()
    table(
        [["error", "largest", "node", "op", "result", "name"], *cells], ">>><<<", ["dim", *styles]
    )


def show(report: Report, arguments: argparse.Namespace) -> None:
    tensors, first, tolerance = report["tensors"], report["first_apart"], report["tolerance"]
    reference = report["against"] or "the reference kernels"
    say(f"{report['model']}, with {report['kernels']} kernels, against {reference}", "bold")
    unmatched = f", and {report['unmatched']} without a counterpart" if report["unmatched"] else ""
    say(f"  {count(len(tensors), 'tensor')} compared{unmatched}, to a tolerance of {tolerance:g}")
    if first is not None:
        row = tensors[first]
        say(f"  They first part at node {row['node']} ({row['op']}), '{row['name']}'", "yellow")
    elif not report["agree"]:
        say("  No tensor parts while all are kept, so the cause is in fused steps", "yellow")
    elif tensors and (worst := max(tensors, key=lambda row: row["error"]))["error"] > 0:
        say(f"  The largest error is {worst['error']:.2g}, at node {worst['node']} ({worst['op']})")
    elif tensors:
        say("  All are identical")
    if arguments.all:
        _show_tensors(tensors, tolerance)
    elif first is not None:
        _show_tensors(tensors[max(first - _ROWS_AROUND, 0) : first + _ROWS_AROUND + 1], tolerance)
    say()
    rows = [[*_distance_cells(output), output["name"]] for output in report["outputs"]]
    styles = ["red" if output["error"] > tolerance else "" for output in report["outputs"]]
    table([["error", "largest", "output"], *rows], ">><", ["dim", *styles])
    say()
    say(*("The outputs agree.", "green") if report["agree"] else ("The outputs differ.", "red"))
