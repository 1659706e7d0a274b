"""Hold a TFLite runtime to recorded cases. Exits with 0 only if some case ran and none failed.

    python -m tests.casekit.conform --lib build/libflexlite.so
    python -m tests.casekit.conform --lib build/libflexlite.so --threads 2 -k 'lstm|gru' FOLDER
    python -m tests.casekit.conform --module ai_edge_litert.interpreter tests/cases/builtin.tar.xz

Each case runs in a child process of its own, so a crash or a hang fails that case alone.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections import Counter, defaultdict
from pathlib import Path

from tests.casekit import runners, suites
from tests.casekit.checking import Failure, check, missing_library
from tests.casekit.isolation import isolated


def run_case(model: Path, args: argparse.Namespace) -> Failure | None:
    def open_model(path: str) -> runners.Runner:
        return runners.open_runner(args.lib or args.module, path, args.threads, args.delegate)

    outcome = isolated(lambda: check(model, open_model), args.timeout)
    failure = Failure(outcome.error) if outcome.error else outcome.value
    if not failure:
        return None
    advice = missing_library(f"{failure} {outcome.last_words}") if failure.refused else None
    return Failure(outcome.explain(failure), failure.refused, advice)


def verdict(name: str, failure: Failure | None) -> str:
    """Say how the case counts, and print why if it fails or lacks a library."""
    if failure and failure.advice:
        print(f"SKIP {name}: {failure.advice}", flush=True)
        return "skipped"
    if not failure:
        return "passed"
    print(f"FAIL {name}: {failure}", flush=True)
    return "failed"


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    runtime = parser.add_mutually_exclusive_group(required=True)
    runtime.add_argument("--lib", type=os.path.abspath, help="library with the TFLite C API")
    runtime.add_argument("--module", help="Python module with an Interpreter class")
    parser.add_argument("--delegate", type=os.path.abspath, help="external delegate to load")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--timeout", type=int, default=60, help="seconds for one case")
    suites.add_selection(parser)
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    if args.module:
        runners.interpreter_class(args.module)  # Import once, before forking.

    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with suites.find_cases(args.paths, args.k) as models:
        for model in models:
            outcome = verdict(suites.case_name(model), run_case(model, args))
            counts[model.parent.name][outcome] += 1

    for suite, of_suite in counts.items():
        print(f"{suite}: {summary(of_suite)}")
    total = sum(counts.values(), Counter[str]())
    print(summary(total))
    return 0 if total and not total["failed"] else 1


if __name__ == "__main__":
    sys.exit(main())
