"""Measure latency, start-up and memory, beside LiteRT's if that is installed.

Each runtime has a process of its own, and they take turns.

examples:
  flexlite bench model.tflite
  flexlite bench model.tflite photo.jpg --threads 4 --seconds 10
"""

from __future__ import annotations

import argparse
import contextlib
import math
import signal
from collections.abc import Callable
from typing import Any

import numpy as np

import flexlite
from flexlite.cli import console, inputs, session, timing
from flexlite.cli.console import Failure, Report, amount, count, say, table

_SECONDS_OF_TURN = 0.2
_MOST_TURNS = 20
_PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}


def seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0")


def add_length_arguments(parser: argparse.ArgumentParser, usual_seconds: float) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--seconds", metavar="S", type=seconds, default=usual_seconds, help="default: %(default)s")
    add("-n", "--runs", metavar="N", type=session.positive, help="time this many runs instead")


def plan_turns(arguments: argparse.Namespace) -> list[tuple[int, float]]:
    """The least runs and seconds of each."""
    if arguments.runs:
        turns = min(arguments.runs, _MOST_TURNS)
        return [((arguments.runs + turn) // turns, 0) for turn in range(turns)]
    turns = min(math.ceil(arguments.seconds / _SECONDS_OF_TURN), _MOST_TURNS)
    return [(1, arguments.seconds / turns)] * turns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    session.add_arguments(parser)
    inputs.add_arguments(parser)
    add_length_arguments(parser, 2)
    parser.add_argument("--no-litert", action="store_true", help="time flexlite alone")


class _Contestant:
    """The first failure, even a crash, ends its part."""

    def __init__(self, name: str, version: str, stack: contextlib.ExitStack) -> None:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        self.report: Report = {"runtime": name, "version": version, "error": None}
        self.times: list[float] = []
        # Ctrl-C ends the process at once, and without a word.
        process = ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)
        )
        self._process = stack.enter_context(process)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        from concurrent.futures import BrokenExecutor

        if self.report["error"] is None:
            try:
                return self._process.submit(function, *arguments).result()
            except BrokenExecutor:
                self.report["error"] = "its process crashed"
            except (RuntimeError, ValueError, ImportError) as error:
                self.report["error"] = str(error) or type(error).__name__
        return None

    def start(self, module: str, task: timing.Task) -> None:
        if start := self.call(timing.start, module, task):
            self.report["start_ms"] = 1e3 * sum(start)
            self.report["first_run_ms"] = 1e3 * start.first_run_seconds

    def finish(self) -> Report:
        memory = self.call(timing.added_memory)
        if self.report["error"] is not None:
            return self.report
        times = 1e3 * np.array(self.times)
        latency = {name: np.percentile(times, rank) for name, rank in _PERCENTILES.items()}
        figures = {"runs": len(times), "latency_ms": latency | {"mean": times.mean()}}
        return self.report | figures | {"memory_bytes": memory}


def _litert_version() -> str | None:
    import importlib.metadata

    try:
        return importlib.metadata.version("ai-edge-litert")
    except importlib.metadata.PackageNotFoundError:
        return None


def execute(arguments: argparse.Namespace) -> Report:
    model = session.open_signature(arguments)
    feed = inputs.first_feed(model, arguments)
    model.run(feed)
    report = {
        "model": arguments.model,
        "signature": model.signature.key,
        "threads": arguments.threads,
        "kernels": model.engine.instruction_set(),
        "input_shapes": {name: array.shape for name, array in feed.items()},
    }
    if model.graph == 0:
        by_tensor = {model.inputs[name].number: array for name, array in feed.items()}
        task = timing.Task(arguments.model, arguments.threads, None, by_tensor)
    else:
        task = timing.Task(arguments.model, arguments.threads, model.signature.key, feed)
    if arguments.delegate:
        library = session.library_path(arguments.delegate)
        task = task._replace(delegate=(library, dict(arguments.delegate_option)))
    del model

    with contextlib.ExitStack() as stack:
        contestants = [_Contestant("flexlite", flexlite.__version__, stack)]
        own_task = task._replace(options={"file_directory": arguments.allow_files})
        contestants[0].start("flexlite.interpreter", own_task)
        if not arguments.no_litert and (version := _litert_version()):
            contestants.append(_Contestant("LiteRT", version, stack))
            contestants[1].start("ai_edge_litert.interpreter", task)
        turns = plan_turns(arguments)
        for turn in console.progress(turns, len(turns), "turn"):
            for contestant in contestants:
                contestant.times += contestant.call(timing.take_turn, *turn) or []
        runtimes = [contestant.finish() for contestant in contestants]
    if runtimes[0]["error"]:
        raise Failure(f"the benchmark failed: {runtimes[0]['error']}")
    return report | {"runtimes": runtimes}


def milliseconds(value: float) -> str:
    return f"{value:.0f}" if value >= 999.5 else f"{value:#.3g}".rstrip(".")


def show(report: Report, _: argparse.Namespace) -> None:
    shapes = " ".join(console.typed("", shape) for shape in [*report["input_shapes"].values()][:4])
    say(report["model"], "bold")
    threads = count(report["threads"], "thread")
    say(f"  {threads}, {report['kernels']} kernels, inputs {shapes or 'none'}")
    rows = [["", "runs", *(f"{name} ms" for name in _PERCENTILES), "start ms", "memory"]]
    timed = [runtime for runtime in report["runtimes"] if not runtime["error"]]
    for runtime in timed:
        figures = [*(runtime["latency_ms"][name] for name in _PERCENTILES), runtime["start_ms"]]
        memory = "" if runtime["memory_bytes"] is None else amount(runtime["memory_bytes"], "B")
        name = f"{runtime['runtime']} {runtime['version']}"
        rows.append([name, str(runtime["runs"]), *map(milliseconds, figures), memory])
    say()
    table(rows, "<" + ">" * (len(rows[0]) - 1), ["dim"])
    for other in report["runtimes"][1:]:
        say()
        if other["error"]:
            say(f"  {other['runtime']} cannot run it: {other['error']}", "yellow")
        else:
            ratio = other["latency_ms"]["p50"] / timed[0]["latency_ms"]["p50"]
            say(f"  {other['runtime']} takes {ratio:.2f} times as long, at the median.")
