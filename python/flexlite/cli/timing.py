"""Times one runtime, in a process of its own. LiteRT and flexlite go through the same calls."""

from __future__ import annotations

import functools
import importlib
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from flexlite._types import Array


class Task(NamedTuple):
    model: str
    threads: int
    signature: str | None  # None for the main graph.
    feed: dict[Any, Array]  # By name for a signature, and otherwise by tensor.
    delegate: tuple[str, dict[str, str]] | None = None
    options: dict[str, Any] | None = None


class Start(NamedTuple):
    open_seconds: float
    first_run_seconds: float


_invoke: Callable[[], object]
_resident_before: int | None


def _memory(field: str) -> int | None:
    """In bytes, where the system has /proc."""
    status = Path("/proc/self/status")
    found = re.search(rf"{field}:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return 1024 * int(found[1]) if found else None


def _open(runtime: Any, task: Task) -> Callable[[], object]:
    interpreter = runtime.Interpreter(
        task.model,
        num_threads=task.threads,
        experimental_delegates=[runtime.load_delegate(*task.delegate)] if task.delegate else None,
        **task.options or {},
    )
    if task.signature is not None:
        return functools.partial(interpreter.get_signature_runner(task.signature), **task.feed)
    for tensor, array in task.feed.items():
        interpreter.resize_tensor_input(tensor, array.shape)
    interpreter.allocate_tensors()
    for tensor, array in task.feed.items():
        interpreter.set_tensor(tensor, array)
    invoke: Callable[[], object] = interpreter.invoke
    return invoke


def start(module: str, task: Task) -> Start:
    global _invoke, _resident_before
    if not module.startswith("flexlite"):  # It logs what it does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    runtime = importlib.import_module(module)
    _resident_before = _memory("VmRSS")
    began = time.perf_counter()
    _invoke = _open(runtime, task)
    opened = time.perf_counter()
    _invoke()
    return Start(opened - began, time.perf_counter() - opened)


def take_turn(runs: int, seconds: float) -> list[float]:
    """At least this many runs, and for at least this long."""
    times: list[float] = []
    now = time.perf_counter()
    deadline = now + seconds
    while len(times) < runs or now < deadline:
        began = time.perf_counter()
        _invoke()
        now = time.perf_counter()
        times.append(now - began)
    return times


def added_memory() -> int | None:
    peak = _memory("VmHWM")
    return None if peak is None or _resident_before is None else peak - _resident_before
