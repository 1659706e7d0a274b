"""Show where the time and the memory go, step by step.

A step is a node together with any that the optimiser has fused with it.

examples:
  flexlite profile model.tflite
  flexlite profile model.tflite photo.jpg --html profile.html --trace trace.json
"""

from __future__ import annotations

import argparse
import time

from flexlite.cli import bench, console, files, inputs, page, session
from flexlite.cli.console import Report, amount, count, say, table, typed
from flexlite.cli.session import Session, Step

_USUAL_TOP = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    session.add_arguments(parser)
    inputs.add_arguments(parser)
    bench.add_length_arguments(parser, 1)
    add = parser.add_argument_group("results").add_argument
    add(
        "--all", action="store_true", help=f"list every step in order, not the {_USUAL_TOP} longest"
    )
    add("--html", metavar="FILE", help="write a page that draws the steps and the memory plan")
    add("--trace", metavar="FILE", help="write a trace for Perfetto or chrome://tracing")


def _time_runs(model: Session, arguments: argparse.Namespace) -> int:
    model.engine.set_profiling(True)
    total = 0
    turns = bench.plan_turns(arguments)
    for runs, seconds in console.progress(turns, len(turns), "turn"):
        least, deadline = total + runs, time.perf_counter() + seconds
        while total < least or time.perf_counter() < deadline:
            model.invoke()
            total += 1
    return total


def _figures(step: Step, invocations: int) -> Report:
    figures = step._asdict()
    figures["microseconds"] = figures.pop("nanoseconds") / 1e3 / invocations
    figures["runs"] /= invocations
    figures["multiply_adds"] = round(step.multiply_adds / invocations)
    return figures


def _by_op(steps: list[Report]) -> list[Report]:
    sums: dict[str, Report] = {}
    for step in steps:
        total = sums.setdefault(
            step["op"], {"op": step["op"], "steps": 0, "microseconds": 0, "multiply_adds": 0}
        )
        total["steps"] += 1
        total["microseconds"] += step["microseconds"]
        total["multiply_adds"] += step["multiply_adds"]
    return sorted(sums.values(), key=lambda total: -total["microseconds"])


def as_trace(report: Report) -> Report:
    """The mean times end to end. A step that calls a subgraph spans the steps of that."""
    events: list[Report] = []
    callers: list[Report] = []
    now = 0  # In nanoseconds, so that rounding lets no event outlast its caller.
    for step in report["steps"]:
        del callers[step["depth"] :]
        callers.append({"name": step["op"], "ph": "X", "pid": 1, "tid": 1, "ts": now, "args": step})
        events.append(callers[-1])
        now += round(1e3 * step["microseconds"])
        for event in callers:
            event["dur"] = now - event["ts"]
    events = [event | {"ts": event["ts"] / 1e3, "dur": event["dur"] / 1e3} for event in events]
    title = {"name": "process_name", "ph": "M", "pid": 1, "args": {"name": report["model"]}}
    return {"traceEvents": [title, *events], "displayTimeUnit": "ns"}


def execute(arguments: argparse.Namespace) -> Report:
    for path in arguments.html, arguments.trace:
        files.check_destination(path, inputs.paths(arguments))
    model = session.open_signature(arguments)
    model.run(inputs.first_feed(model, arguments))
    invocations = _time_runs(model, arguments)
    steps = [_figures(step, invocations) for step in model.profile()]
    blocks = model.memory_plan()
    report = {
        "model": arguments.model,
        "signature": model.signature.key,
        "threads": arguments.threads,
        "kernels": model.engine.instruction_set(),
        "invocations": invocations,
        "microseconds": sum(step["microseconds"] for step in steps),
        "multiply_adds": sum(step["multiply_adds"] for step in steps),
        "arena_bytes": session.arena_bytes(blocks),
        "peak_bytes": model.engine.peak_memory(),
        "ops": _by_op(steps),
        "steps": steps,
        "memory_plan": [block._asdict() for block in blocks],
    }
    if arguments.trace:
        files.write_text(arguments.trace, console.as_json(as_trace(report)) + "\n")
    if arguments.html:
        files.write_text(arguments.html, page.render(report))
    return report


def _time_cells(figures: Report, report: Report) -> list[str]:
    time, work = figures["microseconds"], figures["multiply_adds"]
    return [
        f"{time:.1f}",
        f"{100 * time / (report['microseconds'] or 1):.1f}",
        amount(work) if work else "",
        f"{work / time / 1e3:.1f}" if work and time else "",
    ]


def show(report: Report, arguments: argparse.Namespace) -> None:
    say(report["model"], "bold")
    say(
        f"  {bench.milliseconds(report['microseconds'] / 1e3)} ms and "
        f"{amount(report['multiply_adds'])} multiply-adds, as the mean of "
        f"{count(report['invocations'], 'run')} on {count(report['threads'], 'thread')} with "
        f"{report['kernels']} kernels"
    )
    heading = ["us", "%", "mul-adds", "GMAC/s"]
    say()
    rows = [[*_time_cells(total, report), total["steps"], total["op"]] for total in report["ops"]]
    table([[*heading, "steps", "op"], *rows], ">>>>><", ["dim"])
    steps = report["steps"]
    if not arguments.all:
        steps = sorted(steps, key=lambda step: -step["microseconds"])[:_USUAL_TOP]
    rows = [
        [
            *_time_cells(step, report),
            f"{step['runs']:.4g}",
            f"{step['subgraph']}:{step['node']}",
            "  " * step["depth"] * arguments.all + step["op"],
            step["kernel"] + (", in bands" if step["in_bands"] else ""),
            "" if step["type"] == "notype" else typed(step["type"], step["shape"]),
            console.shortened(step["name"], 40),
        ]
        for step in steps
    ]
    say()
    table(
        [[*heading, "runs", "node", "op", "kernel", "result", "name"], *rows], ">>>>>><<<<", ["dim"]
    )
    if rest := len(report["steps"]) - len(steps):
        say(f"  and {count(rest, 'shorter step')}, with --all", "dim")
