"""Run a model on arrays, images, sound, tables or text.

Each file is a run of its own. For a model with several inputs, give the files
in order, by name or as one .npz.

examples:
  flexlite run classifier.tflite cat.jpg dog.png --labels labels.txt
  flexlite run sounds.tflite street.wav --top 3
  flexlite run forecast.tflite sales.csv --columns units,price -o forecast.npy
  flexlite run requests.tflite --text "Will it rain?"
  flexlite run trainable.tflite -s train x=images.npy y=labels.npy
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from flexlite import _types
from flexlite._types import Array
from flexlite.cli import audio, console, files, fitting, inputs, labels, metadata, outputs, session
from flexlite.cli.console import Failure, Report, count, note, say, table, typed
from flexlite.cli.inputs import Job
from flexlite.cli.session import Arrays, Port, Session

_USUAL_TOP = 5
_VALUES_SHOWN = 16
_MOST_NAMED_VALUES = 1000


class _Result(NamedTuple):
    title: str
    arrays: Arrays
    is_sound: bool  # Its rows are the windows of one recording.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    session.add_arguments(parser)
    inputs.add_arguments(parser)
    parser.add_argument(
        "--stream",
        action="store_true",
        help="carry the model's state from each row and file to the next",
    )
    add = parser.add_argument_group("results").add_argument
    add("-o", "--output", metavar="FILE", help="write them as .npy, .npz or .json")
    add("--only", metavar="NAME", action="append", help="keep just this output")
    add("-l", "--labels", metavar="FILE", help="the names of the classes; default: the model's")
    add("--top", metavar="K", type=session.positive, help=f"classes to show; default: {_USUAL_TOP}")


def _chosen_outputs(model: Session, names: list[str] | None) -> list[Port]:
    for name in names or []:
        if name not in model.outputs:
            raise Failure(f"there is no output '{name}', but {', '.join(model.outputs)}")
    ports = [model.outputs[name] for name in dict.fromkeys(names or model.outputs)]
    return [port for port in ports if port.tensor.type not in ("resource", "variant")]


def _run_jobs(
    model: Session, jobs: list[Job], ports: list[Port], arguments: argparse.Namespace
) -> Iterator[_Result]:
    is_used = False
    for job in console.progress(jobs, len(jobs), "file") if len(jobs) > 1 else jobs:
        is_sound = any(source.suffix in audio.SUFFIXES for source in job.sources.values())
        feeds = inputs.read_job(model, job, arguments)
        runs: list[Arrays] = []
        for feed in console.progress(feeds, len(feeds), "run"):
            if is_used and not arguments.stream and not (is_sound and runs):
                model.forget()
            is_used = True
            try:
                model.run(feed)
            except Failure as failure:
                raise Failure(f"{job.title}: {failure.args[0]}") from None
            run = {port.name: model.read(port.number) for port in ports}
            for port in ports:
                if not arguments.raw or port.tensor.type == "bfloat16":
                    run[port.name] = fitting.real_values(run[port.name], port.tensor)
            runs.append(run)
        if (joined := outputs.join(runs)) is not None:
            yield _Result(job.title, joined, is_sound)
        else:
            yield from (_Result(f"{job.title} #{i}", run, False) for i, run in enumerate(runs, 1))


def _as_scores(array: Array) -> Array | None:
    """As rows of classes, if it can be that."""
    if array.dtype.kind not in "fiu" or array.ndim == 0 or array.size == 0:
        return None
    shape = array.shape[:1] + tuple(size for size in array.shape[1:] if size != 1)
    return (
        array.reshape(-1, shape[-1])
        if len(shape) <= 2 and 1 < shape[-1] == array.shape[-1]
        else None
    )


def _are_probabilities(scores: Array) -> bool:
    return bool((scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=0.1))


class _Namer:
    """Finds the labels of each output, once."""

    def __init__(self, model: Session, arguments: argparse.Namespace) -> None:
        self._model = model
        self._path: str | None = arguments.labels
        self._text = files.read_text(self._path, arguments.encoding) if self._path else ""
        self._found: dict[tuple[str, int | None], dict[int, str]] = {}
        self.refusal: Failure | None = None
        self.has_used_file = False

    def _read(self, packed_name: str, classes: int | None) -> dict[int, str]:
        try:
            if self._path:
                names = labels.read(self._path, self._text, classes)
                self.has_used_file = True
                return names
            if packed_name:
                text = metadata.read_packed_file(self._model.path, packed_name)
                return labels.read(packed_name, text.decode(errors="replace"), classes)
        except Failure as failure:
            if not self._path:
                note(f"the model's labels are not used: {failure.args[0]}")
            self.refusal = self.refusal or failure
        return {}

    def names(self, packed_name: str, classes: int | None) -> dict[int, str]:
        if (packed_name, classes) not in self._found:
            self._found[packed_name, classes] = self._read(packed_name, classes)
        return self._found[packed_name, classes]


def _top(scores: Array, names: dict[int, str], wanted: int) -> list[Report]:
    order = np.argsort(-scores.astype(float), kind="stable")[:wanted].tolist()
    return [{"class": index, "label": names.get(index), "score": scores[index]} for index in order]


def _holds_classes(array: Array, port: Port) -> bool:
    """Whether its values may be the numbers of classes, as those of a detector are."""
    if array.dtype.kind not in "fiu" or not 0 < array.size <= _MOST_NAMED_VALUES:
        return False
    is_whole = bool(np.isfinite(array).all() and (array == array.round()).all())
    return is_whole and not fitting.is_quantized(port.tensor) and bool(array.min() >= 0)


def _describe(port: Port, result: _Result, namer: _Namer, top: int | None) -> Report:
    array = result.arrays[port.name]
    report: Report = {"type": _types.name_of(array.dtype), "shape": array.shape, "values": array}
    is_index = port.notes.value_labels or port.tensor.type in ("int32", "int64")
    scores = None if is_index else _as_scores(array)
    names = {} if scores is None else namer.names(port.notes.axis_labels, scores.shape[1])
    if scores is not None and (names or top or _are_probabilities(scores)):
        rows = scores.mean(axis=0, keepdims=True) if result.is_sound else scores
        report["top"] = [_top(row, names, top or _USUAL_TOP) for row in rows]
        if len(rows) < len(scores):
            report["mean_of_windows"] = len(scores)
    elif (is_index or scores is not None) and _holds_classes(array, port):
        names = namer.names(port.notes.value_labels, None)
        report |= {"labels": [names.get(int(value)) for value in array.flat]} if names else {}
    return report


def execute(arguments: argparse.Namespace) -> Report:
    model = session.open_signature(arguments)
    ports = _chosen_outputs(model, arguments.only)
    if arguments.output:
        outputs.check_name(arguments.output, [port.name for port in ports])
        files.check_destination(
            arguments.output, [*inputs.paths(arguments), arguments.labels or ""]
        )
    namer = _Namer(model, arguments)
    jobs = inputs.find_jobs(model, arguments)
    if model.inputs and not jobs[0].sources:
        note("no inputs were given, so these results are for made-up values")
    results, described = [], []
    for result in _run_jobs(model, jobs, ports, arguments):
        found = {port.name: _describe(port, result, namer, arguments.top) for port in ports}
        if arguments.labels and not namer.has_used_file:
            raise namer.refusal or Failure(f"no output has classes for {arguments.labels} to name")
        results.append(result.arrays)
        described.append({"input": result.title, "outputs": found})
    report = {"model": arguments.model, "signature": model.signature.key, "results": described}
    if arguments.output:
        outputs.write(arguments.output, results, report)
    return report


def _spell(value: object) -> str:
    if isinstance(value, bytes):
        return f'"{value.decode(errors="backslashreplace")}"'
    return f"{value:.5g}" if isinstance(value, float | complex) else str(value)


def _show_classes(rows: list[list[Report]]) -> None:
    def name(entry: Report) -> str:
        return str(entry["label"] or f"class {entry['class']}")

    if len(rows) == 1:
        table([["", _spell(entry["score"].item()), name(entry)] for entry in rows[0]], "<<<")
        return
    lines = [
        ["", f"#{index}", *(f"{name(entry)} ({entry['score']:.3g})" for entry in row)]
        for index, row in enumerate(rows, 1)
    ]
    table(lines, "<>" + "<" * len(rows[0]))


def _show_values(array: Array, names: list[str | None] | None) -> None:
    words = [_spell(value) for value in array.ravel()[:_VALUES_SHOWN].tolist()]
    if names:
        words = [
            f"{word} ({name})" if name else word for word, name in zip(words, names, strict=False)
        ]
    if array.size > _VALUES_SHOWN:
        words.append(f"... ({array.size - _VALUES_SHOWN:,} more with --json or -o)")
    say("    " + " ".join(words))
    if array.size > _VALUES_SHOWN and array.dtype.kind in "fiu":
        with np.errstate(all="ignore"):
            mean = array.mean(dtype=float)
        say(f"    from {array.min():.5g} to {array.max():.5g}, with the mean {mean:.5g}", "dim")


def show(report: Report, _: argparse.Namespace) -> None:
    for result in report["results"]:
        say(result["input"], "bold")
        for name, output in result["outputs"].items():
            heading = f"  {name} {typed(output['type'], output['shape'])}"
            if windows := output.get("mean_of_windows"):
                heading += f", as the mean of {count(windows, 'window')}"
            say(heading, "dim")
            if "top" in output:
                _show_classes(output["top"])
            elif math.prod(output["shape"]):
                _show_values(output["values"], output.get("labels"))
