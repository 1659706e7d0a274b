"""A profile as one HTML page, which has no scripts and loads nothing."""

from __future__ import annotations

import html
import itertools
import os

from flexlite.cli.console import Report, amount, count, safe, shortened, typed

_HOT_STEPS = 15
_COLOURED_OPS = 6
_MOST_ARENAS = 8
_WIDTH = 1000
_MARGIN = 70

_STYLE = """
:root { color-scheme: light dark; --ink: #1c1e21; --faint: #656b73; --line: #dfe2e6; --page: #fff;
  --c0: #2a78d6; --c1: #eb6834; --c2: #1baf7a; --c3: #d99a00; --c4: #d5629a; --c5: #7a5bd0;
  --c6: #9aa0a8; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e8eaed; --faint: #a0a6ad; --line: #383c42; --page: #17191c; --c6: #70767e; } }
body { font: 14px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page);
  max-width: 1000px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.5em; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.15em; margin: 2em 0 .2em; }
h3 { font-size: 1em; margin: 1.2em 0 0; }
p, th, dt, .faint { color: var(--faint); font-weight: normal; }
p { margin: .2em 0 .8em; }
dl { display: flex; flex-wrap: wrap; gap: 1em 3em; margin: 1.5em 0; }
dd { margin: 0; font-size: 1.6em; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .25em .6em; border-bottom: 1px solid var(--line); white-space: nowrap;
  text-align: left; }
.wide { overflow-x: auto; }
.number { text-align: right; }
.track { width: 24%; min-width: 6em; }
.bar { height: .8em; border-radius: 0 3px 3px 0; min-width: 1px; }
svg { display: block; width: 100%; }
svg text { fill: var(--faint); font-size: 12px; }
svg line { stroke: var(--line); }
svg rect { stroke: var(--page); stroke-width: .5; }
svg rect:hover { stroke: var(--ink); stroke-width: 1.5; }
summary { cursor: pointer; margin: 2em 0 .5em; }
"""


def _text(value: object) -> str:
    return html.escape(safe(str(value)))


def _duration(microseconds: float) -> str:
    return f"{microseconds:.3g} µs" if microseconds < 999.5 else f"{microseconds / 1e3:,.4g} ms"


def _result(item: Report) -> str:
    return "" if item["type"] == "notype" else typed(item["type"], item["shape"])


def _table(items: list[Report], columns: list[str], report: Report, colours: dict[str, str]) -> str:
    """Of steps or of ops. `columns` are the keys that follow the op."""
    longest = max((item["microseconds"] for item in items), default=0) or 1
    rows = []
    for item in items:
        time, work = item["microseconds"], item["multiply_adds"]
        figures = (
            _duration(time),
            f"{time / (report['microseconds'] or 1):.1%}",
            f"{work / time / 1e3:.1f}" if work and time else "",
        )
        rows.append(
            f'<tr title="{_text(item.get("name", ""))}"><td>{_text(shortened(item["op"], 32))}'
            f'<td class="track"><div class="bar" style="width: {100 * time / longest:.1f}%; '
            f'background: {colours[item["op"]]}"></div>'
            + "".join(f'<td class="number">{figure}' for figure in figures)
            + "".join(f'<td class="faint">{_text(item[column])}' for column in columns)
        )
    heading = '<th>op<th><th class="number">time<th class="number">share<th class="number">GMAC/s'
    heading += "".join(f"<th>{column}" for column in columns)
    return f'<div class="wide"><table><tr>{heading}{"".join(rows)}</table></div>'


def _rectangle(box: tuple[float, float, float, float], colour: str, *hint: str) -> str:
    x, y, width, height = box
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{max(height, 1):.1f}" '
        f'style="fill: {colour}"><title>{"&#10;".join(map(_text, hint))}</title></rect>'
    )


def _chart(label: str, height: int, ticks: list[str], steps: int, marks: list[str]) -> str:
    """The marks lie right of the margin, from y = 0 down to `height`. The ticks go upwards."""
    axes = []
    for index, tick in enumerate(ticks):
        y = height - height * index / (len(ticks) - 1)
        axes.append(
            f'<line x1="{_MARGIN}" x2="{_WIDTH}" y1="{y}" y2="{y}"/>'
            f'<text x="{_MARGIN - 8}" y="{y + 4}" text-anchor="end">{tick}</text>'
        )
    return (
        f'<svg viewBox="0 -10 {_WIDTH} {height + 32}" role="img" aria-label="{label}">'
        f'{"".join(axes + marks)}<text x="{_MARGIN}" y="{height + 17}">first step</text>'
        f'<text x="{_WIDTH}" y="{height + 17}" text-anchor="end">step {steps}</text></svg>'
    )


def _steps_chart(steps: list[Report], colours: dict[str, str]) -> str:
    height = 130
    longest = max((step["microseconds"] for step in steps), default=0) or 1
    width = (_WIDTH - _MARGIN) / max(len(steps), 1)
    marks = []
    for index, step in enumerate(steps):
        tall = height * step["microseconds"] / longest
        hint = f"{step['op']} {_result(step)}: {_duration(step['microseconds'])}"
        box = (_MARGIN + index * width, height - tall, max(width, 1), tall)
        marks.append(_rectangle(box, colours[step["op"]], hint, step["name"]))
    ticks = ["0", _duration(longest / 2), _duration(longest)]
    return _chart("The time of each step", height, ticks, len(steps), marks)


def _arena_chart(blocks: list[Report], colour_by_name: dict[str, str]) -> str:
    height = 240
    size = max(block["offset"] + block["bytes"] for block in blocks)
    steps = max(block["last_step"] for block in blocks) + 1
    width = (_WIDTH - _MARGIN) / steps
    marks = []
    for block in blocks:
        box = (
            _MARGIN + width * block["first_step"],
            height - height * (block["offset"] + block["bytes"]) / size,
            max(width * (block["last_step"] - block["first_step"] + 1), 1),
            height * block["bytes"] / size,
        )
        hint = f"{_result(block)}: {amount(block['bytes'], 'B')} at offset {block['offset']:,}"
        marks.append(
            _rectangle(box, colour_by_name.get(block["name"], "var(--c6)"), hint, block["name"])
        )
    ticks = ["0", amount(size / 2, "B"), amount(size, "B")]
    title = (
        f"Subgraph {blocks[0]['subgraph']}: {count(len(blocks), 'tensor')} in {amount(size, 'B')}"
    )
    total = amount(sum(block["bytes"] for block in blocks), "B")
    chart = _chart("The memory plan", height, ticks, steps, marks)
    return f'<h3>{title} <span class="faint">({total} without reuse)</span></h3>{chart}'


def _memory_plan(report: Report, colours: dict[str, str]) -> str:
    groups = itertools.groupby(report["memory_plan"], lambda block: block["arena"])
    arenas = [list(blocks) for _, blocks in groups]
    if not arenas:
        return "<p>No tensor of a fixed size lies between the steps.</p>"
    arenas.sort(key=lambda blocks: -max(block["offset"] + block["bytes"] for block in blocks))
    colour_by_name = {step["name"]: colours[step["op"]] for step in report["steps"]}
    charts = [_arena_chart(blocks, colour_by_name) for blocks in arenas[:_MOST_ARENAS]]
    if len(arenas) > _MOST_ARENAS:
        charts.append(f"<p>And {count(len(arenas) - _MOST_ARENAS, 'smaller arena')}.</p>")
    return "".join(charts)


def render(report: Report) -> str:
    colours = {
        total["op"]: f"var(--c{min(rank, _COLOURED_OPS)})"
        for rank, total in enumerate(report["ops"])
    }
    steps = [
        step | {"node": f"{step['subgraph']}:{step['node']}", "result": _result(step)}
        for step in report["steps"]
    ]
    hot = sorted(steps, key=lambda step: -step["microseconds"])[:_HOT_STEPS]
    columns = ["node", "kernel", "result"]
    figures = {
        "Time of a run": _duration(report["microseconds"]),
        "Multiply-adds": amount(report["multiply_adds"]),
        "Steps": len(steps),
        "Planned between steps": amount(report["arena_bytes"], "B"),
        "Memory in all": amount(report["peak_bytes"], "B"),
    }
    name = _text(os.path.basename(report["model"]))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Profile of {name}</title>
<style>{_STYLE}</style>
<h1>{name}</h1>
<p>Signature {_text(report["signature"])}, as the mean of {count(report["invocations"], "run")} on
{count(report["threads"], "thread")} with {report["kernels"]} kernels.</p>
<dl>{"".join(f"<div><dt>{title}<dd>{value}</div>" for title, value in figures.items())}</dl>
<h2>Time by op</h2>
{_table(report["ops"], ["steps"], report, colours)}
<h2>Hot steps</h2>
{_table(hot, columns, report, colours)}
<h2>Steps in order</h2>
<p>Each has the colour of its op. Point at one for its name.</p>
{_steps_chart(steps, colours)}
<h2>Memory plan</h2>
<p>Each box is a tensor, from the step that writes it to the last that reads it, at its offset in
the arena. Steps that run in bands keep only a few rows, and have no box.</p>
{_memory_plan(report, colours)}
<details><summary>All {count(len(steps), "step")}</summary>
{_table(steps, columns, report, colours)}
</details>
</html>
"""
