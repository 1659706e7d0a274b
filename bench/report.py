"""Write the results of bench.measure between the markers of a page, and as a chart.

python -m bench.report build/bench.json docs/performance.md docs/speed.svg
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import chart

PEERS = {"litert": "LiteRT", "openvino": "OpenVINO", "tensorflow": "TensorFlow"}
THREADS = {"1": "1 thread", "2": "2 threads"}
GENERATED = ""  # The key of the folder of bench.models.

Results = dict[str, Any]
Models = dict[str, dict[str, Any]]


def number(value: float) -> str:
    """Three figures, or two below 0.01."""
    places = next((p for p, least in enumerate((100, 10, 1, 0.01)) if abs(value) >= least), 4)
    return f"{value:.{places}f}"


def ratio(value: float) -> str:
    """A loss is bold."""
    return f"**{value:.2f}**" if round(value, 2) < 1 else f"{value:.2f}"


def percent(value: float) -> str:
    return f"{100 * value:.0f}%"


def cost(value: list[float]) -> str:
    return f"{number(value[0])} ms, {value[1]:.1f} MB"


def code(name: str) -> str:
    return "`" + re.sub(r"[^\w .+-]", "?", name) + "`"


@dataclass(frozen=True)
class Column:
    title: str
    path: tuple[str | int, ...]  # To the value, within the figures of a model.
    show: Callable[[Any], str] = ratio

    def value(self, figures: Any) -> Any:
        for key in self.path:
            if isinstance(figures, dict) and key not in figures:
                return None
            figures = figures[key]
        return figures

    def cell(self, figures: dict[str, Any]) -> str:
        if (value := self.value(figures)) is not None:
            return self.show(value)
        row = Column("", self.path[:2]).value(figures) or {}
        return "**failed**" if "failure" in row else "refused" if "peer_failure" in row else ""

    def values(self, models: Models) -> list[Any]:
        return [value for value in map(self.value, models.values()) if value is not None]


def table(titles: list[str], rows: list[list[str]]) -> str:
    rule = "|---|" + "--:|" * (len(titles) - 1)
    head, *body = (f"| {' | '.join(cells)} |" for cells in (titles, *rows))
    return "\n".join([head, rule, *body])


def model_table(models: Models, columns: list[Column]) -> str:
    columns = [c for c in columns if any(c.cell(figures) for figures in models.values())]
    rows = [[code(name), *(c.cell(figures) for c in columns)] for name, figures in models.items()]
    for title, reduce in ("Geometric mean", statistics.geometric_mean), ("Worst", min):
        cells = [
            ratio(reduce(c.values(models))) if c.show is ratio and c.values(models) else ""
            for c in columns
        ]
        rows += [[title, *cells]] if any(cells) else []
    return table(["Model", *(column.title for column in columns)], rows)


def peer_name(results: Results, peer: str) -> str:
    return f"{PEERS[peer]} {results['versions'][peer]}"


def folder_name(folder: str) -> str:
    return "Generated models" if folder == GENERATED else code(folder)


def raced(models: Models, peer: str) -> Models:
    return {name: figures for name, figures in models.items() if peer in figures}


def describe_machine(results: Results) -> Iterator[str]:
    if machine := results.get("machine"):
        versions = [f"flexlite {machine['flexlite']} built by {machine['compiler']}"]
        versions += [peer_name(results, peer) for peer in PEERS if peer in results["versions"]]
        peaks = (
            f"{machine['float'] / 1e9:.0f} G multiply-adds a second in float32 and "
            f"{machine['integer'] / 1e9:.0f} G in int8, with {machine['vector_bits']}-bit vectors; "
            f"{machine['bandwidth'] / 1e9:.0f} GB/s from memory"
        )
        yield f"- Hardware: {machine['cpu']}, {machine['cores']} cores."
        yield f"- Peaks of one core: {peaks}."
        yield f"- Software: {', '.join(versions)}; Python {machine['python']}."


def summary(results: Results) -> str:
    rows = []
    for folder, models in results["folders"].items():
        for peer in PEERS:
            for threads in THREADS:
                speeds, starts, memories = (
                    Column("", (peer, threads, key)).values(models)
                    for key in ("speed", "start", "memory")
                )
                if speeds:
                    count = f"{len(speeds)} of {len(raced(models, peer))}"
                    means = [statistics.geometric_mean(v) for v in (speeds, starts, memories)]
                    ratios = map(ratio, (means[0], min(speeds), *means[1:]))
                    rows.append(
                        [folder_name(folder), peer_name(results, peer), threads, count, *ratios]
                    )
    titles = ["Models", "Against", "Threads", "Raced", "Speed", "Worst", "Start", "Memory"]
    return table(titles, rows)


def with_peak(figures: dict[str, Any], peer: str, machine: dict[str, Any] | None) -> dict[str, Any]:
    """Adds the share of the latency that the multiply-adds would take at the machine's peaks."""
    milliseconds = Column("", (peer, "1", "ms")).value(figures)
    if not machine or not milliseconds or "multiply_adds" not in figures:
        return figures
    seconds = sum(count / machine[kind] for kind, count in figures["multiply_adds"].items())
    return figures | {"peak": 1e3 * seconds / milliseconds}


def race_tables(results: Results) -> Iterator[str]:
    for folder, all_models in results["folders"].items():
        for peer, others, suffix in (
            ("litert", ["openvino"], ""),
            ("tensorflow", [], " with Flex ops"),
        ):
            models = {
                name: with_peak(figures, peer, results.get("machine"))
                for name, figures in raced(all_models, peer).items()
            }
            if not models:
                continue
            columns = []
            for threads, label in THREADS.items():
                columns.append(Column(f"ms, {label}", (peer, threads, "ms"), number))
                columns += [Column(PEERS[p], (p, threads, "speed")) for p in (peer, *others)]
            columns += [
                Column("Gain from 2", (peer, "2", "gain")),
                Column("Peak", ("peak",), percent),
                Column("Start, ms", (peer, "1", "start_ms"), number),
                Column(PEERS[peer], (peer, "1", "start")),
                Column("Memory, MB", (peer, "1", "megabytes"), "{:.1f}".format),
                Column(PEERS[peer], (peer, "1", "memory")),
            ]
            yield f"### {folder_name(folder)}{suffix}\n\n{model_table(models, columns)}"


THREAD_COLUMNS = [
    Column("8 threads on 2 cores", ("crowded", 0)),
    Column("64 on 2", ("crowded", 1)),
    Column("64 on 1", ("one_core",)),
    Column("CPU after `Invoke`, ms", ("linger_ms",), "{:.1f}".format),
    Column("CPU when idle", ("idle_share",), "{:.1%}".format),
    Column("Batch 8, for each item", ("batch",)),
]
SHARING_COLUMNS = [
    Column("First interpreter", ("first",), cost),
    Column("Second interpreter", ("second",), cost),
    Column("Resizing to batch 2", ("resize",), cost),
]


def sections(results: Results) -> dict[str, str]:
    """The text for each pair of markers. That of a section without figures is empty."""
    tried = raced(results["folders"].get(GENERATED, {}), "first")
    return {
        "machine": "\n".join(describe_machine(results)),
        "summary": summary(results) if results["versions"] else "",
        "races": "\n\n".join(race_tables(results)),
        "threads": model_table(tried, THREAD_COLUMNS) if tried else "",
        "sharing": model_table(tried, SHARING_COLUMNS) if tried else "",
    }


def fill(page: str, texts: dict[str, str]) -> str:
    for name, text in texts.items():
        before, opening, rest = page.partition(f"<!-- bench: {name} -->\n")
        _, closing, after = rest.partition("<!-- end -->")
        if not closing:
            sys.exit(f"the page lacks the markers <!-- bench: {name} --> and <!-- end -->")
        if text:
            page = f"{before}{opening}\n{text}\n\n{closing}{after}"
    return page


def chart_ratios(results: Results) -> chart.Ratios:
    ratios: chart.Ratios = {}
    for peer in PEERS:
        for name, figures in results["folders"].get(GENERATED, {}).items():
            if speed := Column("", (peer, "1", "speed")).value(figures):
                ratios.setdefault(name, {})[peer_name(results, peer)] = speed
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in "results", "page", "chart":
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    results = json.loads(args.results.read_text())
    args.page.write_text(fill(args.page.read_text(), sections(results)))
    if ratios := chart_ratios(results):
        title = "How many times as fast flexlite is, on one thread"
        cpu = results.get("machine", {}).get("cpu")
        args.chart.write_text(chart.draw(f"{title} ({cpu})" if cpu else title, ratios))


if __name__ == "__main__":
    main()
