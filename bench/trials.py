"""Measurements of flexlite alone, through its C API. Each needs a process of its own."""

from __future__ import annotations

import dataclasses
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.contestants import median_latency, speedup
from tests.casekit import cases
from tests.casekit.runners import Refused
from tests.modelkit import Interpreter

TURNS = 5
TURN_SECONDS = 0.02
REST_SECONDS = 0.005  # The workers of the last interpreter fall asleep.
IDLE_SECONDS = 0.2
CROWDS = 8, 64
BATCH = 8
INTEGER_KERNELS = "q8", "q16", "dynamic", "runs", "vnni", "dot", "i8mm"  # Words in their names.

Figures = dict[str, Any]


def count_multiply_adds(model: Path, step: cases.Step) -> Figures:
    """By the peak that they are held against."""
    counts = {"float": 0, "integer": 0}
    with Interpreter(model) as interpreter:
        for line in interpreter.profile_of(step.signature, step.inputs):
            is_integer = any(word in line.kernel for word in INTEGER_KERNELS)
            counts["integer" if is_integer else "float"] += line.multiply_adds
    return {"multiply_adds": counts}


def _speeds(entries: list[tuple[Interpreter, cases.Step]]) -> list[float]:
    """Of the later entries, against the first."""
    for interpreter, step in entries:
        interpreter.run(step.signature, step.inputs)
    turns: list[list[float]] = [[] for _ in entries]
    for _ in range(TURNS):
        for times, (interpreter, step) in zip(turns, entries, strict=True):
            time.sleep(REST_SECONDS)
            times.append(median_latency(interpreter, step, TURN_SECONDS))
    return [speedup(times, turns[0]) for times in turns[1:]]


def crowd(model: Path, step: cases.Step) -> Figures:
    """The speed with more threads than the two cores allowed, against that with two."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    return {"crowded": _speeds([(Interpreter(model, n), step) for n in (2, *CROWDS)])}


def crowd_one_core(model: Path, step: cases.Step) -> Figures:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    return {"one_core": _speeds([(Interpreter(model, n), step) for n in (1, CROWDS[-1])])[0]}


def idle(model: Path, step: cases.Step) -> Figures:
    """The processor time that two threads use after an invocation, and then once at rest."""
    interpreter = Interpreter(model, 2)
    interpreter.run(step.signature, step.inputs)
    used = []
    for _ in range(2):
        began = time.process_time()
        time.sleep(IDLE_SECONDS)
        used.append(time.process_time() - began)
    return {"linger_ms": 1e3 * used[0], "idle_share": used[1] / IDLE_SECONDS}


def batch(model: Path, step: cases.Step) -> Figures:
    """Nothing, if the model is made for one size of batch."""
    stacked = dataclasses.replace(
        step, inputs=cases.each(lambda x: np.repeat(x, BATCH, axis=0), step.inputs)
    )
    single, batched = Interpreter(model), Interpreter(model)
    try:
        outputs = cases.keyed(batched.run(step.signature, stacked.inputs))
    except Refused:
        return {}
    alone = cases.keyed(single.run(step.signature, step.inputs))
    if any(outputs[key].size != BATCH * value.size for key, value in alone.items()):
        return {}
    return {"batch": BATCH * _speeds([(single, step), (batched, stacked)])[0]}


def _private_megabytes() -> float:
    """Without the pages of files, which the system may take back."""
    _, resident, shared, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - shared) * os.sysconf("SC_PAGE_SIZE") / 2**20


def _cost(work: Callable[[], object]) -> list[float]:
    """Milliseconds and megabytes."""
    before, began = _private_megabytes(), time.perf_counter()
    work()
    return [1e3 * (time.perf_counter() - began), _private_megabytes() - before]


def share(model: Path, step: cases.Step) -> Figures:
    """What it takes to make and allocate two interpreters of one model, and to resize one."""
    api = Interpreter(model)
    loaded = api.get("ModelCreateFromFile", str(model).encode())
    handles = []

    def allocate() -> None:
        handles.append(api.get("InterpreterCreate", loaded, None))
        api.do("InterpreterAllocateTensors", handles[-1])

    def resize() -> None:
        shape = api.shape(api.get("InterpreterGetInputTensor", handles[0], 0))
        dims = np.array([2 * shape[0], *shape[1:]], np.int32)
        api.do("InterpreterResizeInputTensor", handles[0], 0, dims.ctypes.data, len(dims))
        api.do("InterpreterAllocateTensors", handles[0])

    figures = {"first": _cost(allocate), "second": _cost(allocate)}
    try:
        return figures | {"resize": _cost(resize)}
    except Refused:
        return figures


TRIALS = crowd, crowd_one_core, idle, batch, share
