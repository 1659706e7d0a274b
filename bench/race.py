"""Time a TFLite runtime against a peer, taking turns, on recorded cases.

    python -m bench.race build/libflexlite.so FOLDER --threads 1 2

A runtime is a library path (it has a slash), "openvino" or a Python module. Every ratio is
peer / ours, so above 1 is a win. Ours must pass the case before it is timed.
`start` is load + allocate + first inference; `memory` is the resident memory that adds.
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
from pathlib import Path
from typing import Any

from bench.contestants import Contestant, Figures, line_up, speedup
from tests.casekit import suites

RATIOS = "speed", "start", "memory"
LEAST_MEGABYTES = 1  # Less is lost among what Python allocates.


def compare(ours: Figures | str, peer: Figures | str, first: Figures | str) -> dict[str, Any]:
    """`first` is ours on the first number of threads."""
    if isinstance(ours, str):
        return {"failure": ours}
    row: dict[str, Any] = {
        "ms": 1e3 * statistics.median(ours.turns),
        "start_ms": 1e3 * ours.start,
        "megabytes": ours.memory,
    }
    if isinstance(first, Figures):
        row["gain"] = speedup(ours.turns, first.turns)
    if isinstance(peer, str):
        return row | {"peer_failure": peer}
    return row | {
        "peer_ms": 1e3 * statistics.median(peer.turns),
        "speed": speedup(ours.turns, peer.turns),
        "start": peer.start / ours.start,
        "memory": max(peer.memory, LEAST_MEGABYTES) / max(ours.memory, LEAST_MEGABYTES),
    }


def race(contestants: list[Contestant], model: Path, args: argparse.Namespace) -> dict[int, Any]:
    """A row for each number of threads."""
    for contestant in contestants:
        contestant.enter(model, args.starts)
    for _ in range(args.turns):
        for contestant in contestants:
            contestant.take_turn(args.seconds / args.turns)
    for contestant in contestants:
        contestant.leave()
    return {
        ours.threads: compare(ours.result, peer.result, contestants[0].result)
        for ours, peer in zip(contestants[::2], contestants[1::2], strict=True)
    }


def describe(row: dict[str, Any]) -> str:
    if "failure" in row:
        return f" OURS: {row['failure']}"
    if "peer_failure" in row:
        return f"{row['ms']:10.3f} peer: {row['peer_failure']}"
    return f"{row['ms']:10.3f}{row['peer_ms']:10.3f}" + "".join(f"{row[r]:7.2f}" for r in RATIOS)


def summarize(rows: list[dict[str, Any]], threads: int, at_least: float) -> bool:
    """Returns whether ours ran every model, and was fast enough."""
    failed = sum("failure" in row for row in rows)
    timed = [row for row in rows if "speed" in row]
    print(f"threads {threads}: {len(timed)} models raced, {failed} failed", end="")
    if not timed:
        print()
        return False
    speed, start, memory = (statistics.geometric_mean(row[r] for row in timed) for r in RATIOS)
    worst = min(row["speed"] for row in timed)
    print(f": speed {speed:.2f}x (worst {worst:.2f}x), start {start:.2f}x, memory {memory:.2f}x")
    return not failed and speed >= at_least


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ours")
    suites.add_selection(parser, required=True)
    parser.add_argument("--peer", default="ai_edge_litert.interpreter")
    parser.add_argument("--threads", type=int, nargs="+", default=[1])
    parser.add_argument("--turns", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.7, help="per model and side")
    parser.add_argument("--starts", type=int, default=4, help="in new processes; the best counts")
    parser.add_argument("--at-least", type=float, default=0, help="fail below this mean speed-up")
    parser.add_argument("--json", type=Path, help="write the rows here, by model and threads")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    results = {}
    print(f"{'model':40}threads{'ours ms':>10}{'peer ms':>10}" + "".join(f"{r:>7}" for r in RATIOS))
    with (
        suites.find_cases(args.paths, args.k) as models,
        line_up(args.ours, args.peer, args.threads) as contestants,
    ):
        for model in models:
            results[str(model)] = race(contestants, model, args)
            for threads, row in results[str(model)].items():
                print(f"{model.stem:44}{threads:3}{describe(row)}", flush=True)
    if args.json:
        args.json.write_text(json.dumps(results))
    wins = [
        summarize([rows[threads] for rows in results.values()], threads, args.at_least)
        for threads in args.threads
    ]
    return 0 if all(wins) else 1


if __name__ == "__main__":
    sys.exit(main())
