"""Runtimes in processes of their own, which are timed in turns.

A runtime is a library path (it has a slash), "openvino", or a Python module with an `Interpreter`.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import math
import multiprocessing
import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from tests.casekit import cases, runners
from tests.casekit.checking import check
from tests.casekit.isolation import isolated

LEAST_RUNS = 3  # In a turn, unless they take longer than this:
LONG_TURN = 0.06

Opener = Callable[[str, int], Any]


@dataclass
class Figures:
    start: float  # Seconds.
    memory: float  # Megabytes.
    turns: list[float] = field(default_factory=list)


def resident_megabytes() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def latency(runner: Any, step: cases.Step) -> float:
    if step.signature is None:
        runner.feed(step.inputs)  # A runtime may reuse the inputs' memory.
        began = time.perf_counter()
        runner.invoke()
    else:
        began = time.perf_counter()
        runner.run(step.signature, step.inputs)
    return time.perf_counter() - began


def median_latency(runner: Any, step: cases.Step, seconds: float) -> float:
    began = time.perf_counter()
    times = [latency(runner, step)]
    while (spent := time.perf_counter() - began) < seconds or (
        len(times) < LEAST_RUNS and spent < LONG_TURN
    ):
        times.append(latency(runner, step))
    return statistics.median(times)


def speedup(ours: list[float], other: list[float]) -> float:
    """The machine's speed drifts, so each turn is compared with its neighbour alone."""
    return statistics.median(theirs / own for own, theirs in zip(ours, other, strict=True))


def _load(runtime: str) -> Opener:
    if runtime == "openvino":
        opener: Opener = importlib.import_module("bench.openvino_runner").OpenVinoRunner
        return opener
    if "/" in runtime:
        ctypes.CDLL(runtime)
    else:
        runners.interpreter_class(runtime)
    return functools.partial(runners.open_runner, runtime)


def _contend(
    pipe: Connection, opener: Opener, threads: int, model: Path, starts: int, verify: bool
) -> None:
    """Report start-up figures, then the median latency of each turn asked for."""
    step = next(cases.load(model))[0]

    def first_result() -> tuple[Any, float]:
        began = time.perf_counter()
        runner = opener(str(model), threads)
        runner.run(step.signature, step.inputs)
        return runner, time.perf_counter() - began

    # The best counts, so that neither side pays for reading the file from disk.
    colds = [isolated(lambda: first_result()[1]).value or math.inf for _ in range(starts)]
    before = resident_megabytes()
    runner, start = first_result()
    figures = Figures(min(colds, default=start), resident_megabytes() - before)
    if verify and (failure := check(model, lambda path: opener(path, threads))):
        raise runners.Refused(failure)
    pipe.send((os.getpid(), figures))
    while seconds := pipe.recv():
        pipe.send(median_latency(runner, step, seconds))


def _serve(pipe: Connection, runtime: str, threads: int) -> None:
    """Load the runtime once, then give each model a process of its own."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        opener = _load(runtime)
    except (ImportError, OSError) as error:
        pipe.send(f"cannot load {runtime}: {error}")
        return
    pipe.send(None)
    while job := pipe.recv():
        outcome = isolated(functools.partial(_contend, pipe, opener, threads, *job))
        if outcome.error:
            pipe.send(outcome.explain(outcome.error))


class Contestant:
    """It is stopped between its turns, so that its spinning threads take no core."""

    def __init__(self, runtime: str, threads: int, is_ours: bool) -> None:
        self.threads = threads
        self.is_ours = is_ours
        self.result: Figures | str = ""  # On the present model. A string says what went wrong.
        self.process = 0
        self.pipe, far = multiprocessing.Pipe()
        runtime = os.path.abspath(runtime) if "/" in runtime else runtime
        self.server = multiprocessing.get_context("fork").Process(
            target=_serve, args=(far, runtime, threads), daemon=True
        )
        self.server.start()
        far.close()

    def enter(self, model: Path, starts: int) -> None:
        """Ours must pass the case before it is timed."""
        self.pipe.send((model, starts, self.is_ours))
        answer = self.pipe.recv()
        self.process, self.result = (0, answer) if isinstance(answer, str) else answer
        self._signal(signal.SIGSTOP)

    def take_turn(self, seconds: float) -> None:
        if isinstance(self.result, Figures):
            self._signal(signal.SIGCONT)
            self.pipe.send(seconds)
            if isinstance(answer := self.pipe.recv(), str):
                self.process, self.result = 0, answer
            else:
                self.result.turns.append(answer)
            self._signal(signal.SIGSTOP)

    def leave(self) -> None:
        if self.process:
            self._signal(signal.SIGCONT)
            self.pipe.send(0)
            self.process = 0

    def _signal(self, number: int) -> None:
        if self.process:
            os.kill(self.process, number)


@contextlib.contextmanager
def line_up(ours: str, peer: str, threads: list[int]) -> Iterator[list[Contestant]]:
    """Ours and then the peer, for each number of threads."""
    entries = [
        (runtime, n, side == 0) for n in threads for side, runtime in enumerate((ours, peer))
    ]
    contestants = [Contestant(*entry) for entry in entries]
    for contestant in contestants:
        if problem := contestant.pipe.recv():
            raise SystemExit(problem)
    try:
        yield contestants
    finally:
        for contestant in contestants:
            contestant.leave()
    for contestant in contestants:
        contestant.pipe.send(None)
        contestant.server.join()
