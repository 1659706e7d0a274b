"""Describe a model, and tell whether it runs.

Each signature is run once on made-up values, to count its multiply-adds and
its memory.

examples:
  flexlite inspect model.tflite
  flexlite inspect model.tflite --shape 8,224,224,3 --json
"""

from __future__ import annotations

import argparse
import dataclasses
import math
import os
from collections import Counter

import numpy as np

from flexlite.cli import console, inputs, metadata, session
from flexlite.cli.console import Failure, Report, amount, count, say, table, typed
from flexlite.cli.session import Node, Port, Session, Support

_MOST_MILLISECONDS = 30_000
_CUSTOM_CODE = 32
_MOST_PORTS_SHOWN = 24
_LONGEST_TEXT_SHOWN = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    session.add_arguments(parser)
    parser.add_argument("--no-run", action="store_true", help="plan each signature, but run none")


def why_missing(node: Node) -> str | None:
    if node.support == Support.VERSION_TOO_NEW:
        return f"version {node.version} is newer than flexlite knows"
    if node.support != Support.UNKNOWN:
        return None
    if node.is_flex:
        return "flexlite lacks this Flex op; --tensorflow runs it in TensorFlow"
    if node.builtin_code == _CUSTOM_CODE:
        return "a custom op, whose kernel the application or a delegate must supply"
    return "flexlite lacks this builtin op"


def _ops(nodes: list[Node]) -> list[Report]:
    def kind(node: Node) -> str:
        if node.is_flex:
            return "flex"
        return "custom" if node.builtin_code == _CUSTOM_CODE else "builtin"

    counts = Counter((node.op, kind(node), why_missing(node)) for node in nodes)
    return [
        {"op": op, "count": number, "kind": family, "missing": why}
        for (op, family, why), number in sorted(counts.items(), key=lambda it: (-it[1], it[0][0]))
    ]


def _parameters(model: Session) -> Report:
    """Constants that are floats or quantised, so not shapes and axes. Shared ones count once."""
    constants = {tensor.constant: tensor for tensor in model.all_tensors() if tensor.constant}
    by_type: Counter[str] = Counter()
    for tensor in constants.values():
        if "float" in tensor.type or "complex" in tensor.type or tensor.scales or tensor.blocks:
            by_type[tensor.type] += math.prod(tensor.shape)
    return {
        "count": by_type.total(),
        "by_type": dict(by_type.most_common()),
        "constant_bytes": sum(size for _, size in constants),
    }


def _port(port: Port) -> Report:
    quantization = None
    if port.tensor.scales:
        scales, zero_points, axis = port.tensor.scales
        quantization = {
            "scales": np.frombuffer(scales, np.float32),
            "zero_points": zero_points,
            "axis": axis,
        }
    return {
        "name": port.name,
        "type": port.tensor.type,
        "shape": port.tensor.shape_signature,
        "quantization": quantization,
        "metadata": {key: value for key, value in dataclasses.asdict(port.notes).items() if value},
    }


def _try_signature(arguments: argparse.Namespace, key: str) -> Report:
    """In an interpreter of its own, so that the memory is its alone."""
    model = session.open_session(arguments, limits={"milliseconds": _MOST_MILLISECONDS})
    model.choose(key)
    model.set_shapes(arguments.shape)
    shapes = {name: port.tensor.shape for name, port in model.inputs.items()}
    report: Report = {
        "name": key,
        "inputs": [_port(port) for port in model.inputs.values()],
        "outputs": [_port(port) for port in model.outputs.values()],
        "tried_shapes": shapes,
        "error": None,
        "run_error": None,
        "multiply_adds": None,
        "arena_bytes": None,
        "peak_bytes": None,
    }
    try:
        model.allocate(shapes)
    except Failure as failure:
        return report | {"error": failure.args[0]}
    try:
        if not arguments.no_run:
            model.engine.set_profiling(True)
            model.run(inputs.made_up(model))
            report["multiply_adds"] = sum(step.multiply_adds for step in model.profile())
    except Failure as failure:
        report["run_error"] = failure.args[0]
    report["arena_bytes"] = session.arena_bytes(model.memory_plan())
    report["peak_bytes"] = model.engine.peak_memory()
    return report


def _as_text(data: bytes) -> str | None:
    text = data.rstrip(b"\0").decode(errors="replace")
    is_text = text.isprintable() and "\ufffd" not in text and len(text) <= _LONGEST_TEXT_SHOWN
    return text if is_text else None


def execute(arguments: argparse.Namespace) -> Report:
    model = session.open_session(arguments, delegated=False)
    if arguments.signature or arguments.shape:
        model.choose(arguments.signature)
    keys = [model.signature.key] if arguments.signature or arguments.shape else [*model.signatures]
    return {
        "model": arguments.model,
        "file_bytes": os.path.getsize(arguments.model),
        "about": model.notes.about,
        "subgraphs": model.engine.graph(0)[4],
        "has_signatures": model.has_signatures,
        "signatures": [
            _try_signature(arguments, key) for key in console.progress(keys, len(keys), "signature")
        ],
        "ops": _ops(model.nodes),
        "parameters": _parameters(model),
        "metadata": [
            {"name": name, "bytes": len(data), "text": _as_text(data)}
            for name, data in model.metadata.items()
        ],
        "packed_files": [
            {"name": name, "bytes": size}
            for name, size in metadata.packed_files(arguments.model).items()
        ],
    }


def _remarks(port: Report) -> str:
    remarks = []
    if quantization := port["quantization"]:
        scales, zero_points = quantization["scales"], quantization["zero_points"]
        remarks.append(
            f"scale {scales[0]:.6g}, zero point {zero_points[0]}"
            if len(scales) == 1
            else f"{len(scales)} scales along axis {quantization['axis']}"
        )
    notes = port["metadata"]
    for key in "mean", "std":
        if key in notes:
            remarks.append(f"{key} {' '.join(f'{value:g}' for value in notes[key])}")
    if "sample_rate" in notes:
        remarks.append(f"{notes['sample_rate']} Hz")
    if labels := notes.get("axis_labels") or notes.get("value_labels"):
        remarks.append(f"labels in {labels}")
    return ", ".join(remarks)


def _show_signature(signature: Report, is_named: bool) -> None:
    say()
    say(f"Signature {signature['name']}" if is_named else "Main graph", "bold")
    rows = []
    for side in "input", "output":
        ports = signature[f"{side}s"]
        for port in ports[:_MOST_PORTS_SHOWN]:
            rows.append([side, port["name"], typed(port["type"], port["shape"]), _remarks(port)])
        if len(ports) > _MOST_PORTS_SHOWN:
            rows.append([side, f"{len(ports) - _MOST_PORTS_SHOWN} more, with --json", "", ""])
    table(rows, "<<<<")
    if signature["error"]:
        say(f"  It cannot run: {signature['error']}", "red")
        return
    figures = f"{amount(signature['arena_bytes'], 'B')} planned between steps, "
    figures += f"{amount(signature['peak_bytes'], 'B')} of memory in all"
    if signature["multiply_adds"] is not None:
        figures = f"{amount(signature['multiply_adds'])} multiply-adds, {figures}"
    if opened := [port["name"] for port in signature["inputs"] if -1 in port["shape"]]:
        figures += ", at " + " ".join(typed("", signature["tried_shapes"][name]) for name in opened)
    say(f"  {figures}")
    if signature["run_error"]:
        say(f"  It was not run to the end on made-up values: {signature['run_error']}", "yellow")


def show(report: Report, _: argparse.Namespace) -> None:
    ops, parameters = report["ops"], report["parameters"]
    say(report["model"], "bold")
    nodes = count(sum(op["count"] for op in ops), "node")
    subgraphs = count(report["subgraphs"], "subgraph")
    say(f"  {amount(report['file_bytes'], 'B')}, {nodes} in {subgraphs}")
    types = ", ".join(f"{amount(number)} {name}" for name, number in parameters["by_type"].items())
    say(f"  {count(parameters['count'], 'parameter')}" + (f": {types}" if types else ""))
    table([[f"{key}:", text] for key, text in report["about"].items()], "<<")
    for signature in report["signatures"]:
        _show_signature(signature, report["has_signatures"])
    say()
    say("Ops", "bold")
    kinds = {"flex": "Flex", "custom": "custom", "builtin": ""}
    rows = [[op["count"], op["op"], kinds[op["kind"]], op["missing"] or ""] for op in ops]
    table(rows, "><<<", ["red" if op["missing"] else "" for op in ops])
    for title, entries in (
        ("Metadata", report["metadata"]),
        ("Packed files", report["packed_files"]),
    ):
        if entries:
            say()
            say(title, "bold")
            rows = [[it["name"], amount(it["bytes"], "B"), it.get("text") or ""] for it in entries]
            table(rows, "<><")
