"""Take the measurements of `make bench`, and keep them in a JSON file for bench.report.

The first folder is that of bench.models. OpenVINO and the trials of flexlite alone get only that
one. Sections that are not run keep the figures that the file has.
"""

from __future__ import annotations

import argparse
import functools
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as schema

from bench import trials
from tests.casekit import cases, suites
from tests.casekit.build import BUILD
from tests.casekit.isolation import isolated


@dataclass(frozen=True)
class Peer:
    runtime: str
    package: str
    takes_flex: bool  # And then nothing else.
    takes_all_folders: bool
    starts: int


PEERS = {
    "litert": Peer("ai_edge_litert.interpreter", "ai-edge-litert", False, True, 4),
    "openvino": Peer("openvino", "openvino", False, False, 0),
    "tensorflow": Peer("tensorflow.lite", "tensorflow", True, True, 4),
}
SECTIONS = ["machine", *PEERS, "trials"]


@dataclass(frozen=True)
class Entry:
    path: Path
    is_generated: bool
    figures: dict[str, Any]  # Its part of the results.


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True).strip()


def describe_machine() -> dict[str, Any]:
    name = re.search(r"^Model name: *(.*)", output_of("env", "LC_ALL=C", "lscpu"), re.MULTILINE)
    return {
        "cpu": name[1] if name else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "flexlite": output_of(sys.executable, "-c", "import flexlite; print(flexlite.__version__)"),
        "python": platform.python_version(),
        **json.loads(output_of(BUILD / "peaks")),
    }


def has_flex_ops(path: Path) -> bool:
    model = schema.Model.GetRootAs(path.read_bytes())
    codes = (model.OperatorCodes(i).CustomCode() for i in range(model.OperatorCodesLength()))
    return any(code and code.startswith(b"Flex") for code in codes)


def run_trial(entry: Entry, trial: Callable[[Path, cases.Step], trials.Figures]) -> None:
    outcome = isolated(functools.partial(trial, entry.path, next(cases.load(entry.path))[0]))
    if outcome.error:
        print(f"{entry.path.stem}: {trial.__name__}: {outcome.explain(outcome.error)}")
    entry.figures.update(outcome.value or {})


def race(name: str, python: str, entries: list[Entry], args: argparse.Namespace) -> str | None:
    """Our Python package runs in the peer's environment. Returns the peer's version."""
    peer = PEERS[name]
    chosen = [
        entry
        for entry in entries
        if has_flex_ops(entry.path) == peer.takes_flex
        and (entry.is_generated or peer.takes_all_folders)
    ]
    if not chosen:
        return None
    print(f"Against {peer.package}", flush=True)
    with tempfile.NamedTemporaryFile() as file:
        command = [python, "-m", "bench.race", "flexlite", *(str(entry.path) for entry in chosen)]
        command += ["--peer", peer.runtime, "--threads", "1", "2", "--starts", str(peer.starts)]
        command += ["--turns", str(args.turns), "--seconds", str(args.seconds), "--json", file.name]
        subprocess.run(command, check=False)  # A model that fails is a row like any other.
        rows = json.loads(file.read() or sys.exit(f"the race against {peer.package} broke off"))
    for entry in chosen:
        entry.figures[name] = rows[str(entry.path)]
    query = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"
    return output_of(python, "-c", query, peer.package)


def find_entries(results: dict[str, Any], folders: list[Path], pattern: str) -> list[Entry]:
    entries = []
    for folder in folders:
        if not folder.is_dir():
            sys.exit(f"{folder} is not a folder")
        is_generated = folder == folders[0]
        models = results["folders"].setdefault("" if is_generated else folder.resolve().name, {})
        with suites.find_cases([folder], pattern) as paths:
            entries += [Entry(p, is_generated, models.setdefault(p.stem, {})) for p in paths]
    return entries


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-k", default="", metavar="PATTERN", help="only the models that match")
    parser.add_argument("--sections", nargs="*", choices=SECTIONS, help="by default, all")
    parser.add_argument("--turns", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.25, help="per model and contestant")
    for name in PEERS:
        parser.add_argument(f"--{name}", default=sys.executable, metavar="PYTHON")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    os.environ["PYTHONPATH"] = str(BUILD / "python")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Or NumPy's threads spin beside those that race.
    results: dict[str, Any] = {"versions": {}, "folders": {}}
    if args.results.exists():
        results = json.loads(args.results.read_text())
    entries = find_entries(results, args.folders, args.k)
    for entry in entries:
        run_trial(entry, trials.count_multiply_adds)
    for section in args.sections or SECTIONS:
        if section == "machine":
            results["machine"] = describe_machine()
        elif section == "trials":
            print("Trials of flexlite alone", flush=True)
            for entry in (entry for entry in entries if entry.is_generated):
                for trial in trials.TRIALS:
                    run_trial(entry, trial)
        elif version := race(section, getattr(args, section), entries, args):
            results["versions"][section] = version
        args.results.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
