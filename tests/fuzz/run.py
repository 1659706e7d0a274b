"""Run every fuzzer, on the seeds and on the corpus that earlier runs have left in BUILD/corpus.

An input that fails is kept in BUILD/findings, and the logs are in BUILD/logs.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

# Each fuzzer's share of the time, in percent, and the size of its largest input.
FUZZERS = {
    "graph": (70, 32768),
    "model": (15, 16384),
    "regex": (5, 96),
    "checkpoint": (4, 1024),
    "node_def": (2, 1024),
    "flexbuffer": (2, 512),
    "example": (1, 512),
    "npy": (1, 512),
}
# By the luck of an address, the leak checker misreads libjpeg's thread-local block, and crashes.
NO_GUESSING_AT_TLS = "intercept_tls_get_addr=0"
SUMMARY = re.compile(r"#\d+\tDONE|\d+ of \d+ graphs ran|rows of the op table")


def seed(build: Path, cases: Path, corpus: Path) -> None:
    for name in FUZZERS:
        (corpus / name).mkdir(parents=True, exist_ok=True)
    subprocess.run([build / "fuzz_seeds", cases, corpus], check=True)
    for dtype in ("?", "<i2", ">f4", "<c8", "S3", "<U2"):
        array = np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype))
        np.save(corpus / "npy" / f"seed-{array.dtype.name}.npy", array)


def fuzz(build: Path, corpus: Path, name: str, job: int, options: list[str]) -> bool:
    """Returns whether nothing was found."""
    log = build / "logs" / f"{name}-{job}.txt"
    command = [
        str(build / f"{name}_fuzzer"),
        f"-max_len={FUZZERS[name][1]}",
        "-len_control=0",
        "-mutate_depth=2",
        "-malloc_limit_mb=64",
        "-reload=60",  # Each look at what the other processes have found lists the whole corpus.
        "-entropic_scale_per_exec_time=1",
        # libFuzzer searches its list of rare features for each one that an input has.
        "-entropic_feature_frequency_threshold=10",
        f"-artifact_prefix={build / 'findings' / name}-",
        *options,
        str(corpus / name),
    ]
    # A model may save a checkpoint where it runs, and may print.
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
        status = subprocess.call(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=output)
    lines = log.read_text(errors="replace").splitlines()
    for line in lines[-60:] if status else filter(SUMMARY.match, lines):
        print(f"{name}: {line}", flush=True)
    return status == 0


def plan(args: argparse.Namespace) -> list[tuple[str, int, list[str]]]:
    """A fuzzer with time to spare runs in several processes, which share its corpus."""
    runs = []
    for name, (share, _) in FUZZERS.items():
        seconds = args.seconds * args.jobs * share / 100
        processes = args.jobs if seconds >= 60 * args.jobs else 1
        limit = f"-max_total_time={max(1, round(seconds / processes))}" if seconds else "-runs=0"
        for job in range(processes):
            runs.append((name, job, [limit, f"-seed={args.seed + job if args.seed else 0}"]))
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, metavar="BUILD")
    parser.add_argument("cases", type=Path, metavar="CASES", help="as flatten writes them")
    parser.add_argument("--corpus", type=Path, help="in place of BUILD/corpus")
    parser.add_argument("--seconds", type=int, default=60, help="in all; 0 only reruns the corpus")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="0 for a new one each time")
    args = parser.parse_args()
    build = args.build.resolve()
    for folder in ("findings", "logs"):
        (build / folder).mkdir(exist_ok=True)
    # Short stacks and a small quarantine double the speed. Rerun a finding to see more.
    speed = "malloc_context_size=2:quarantine_size_mb=16"
    os.environ.setdefault("ASAN_OPTIONS", f"{speed}:{NO_GUESSING_AT_TLS}")
    os.environ.setdefault("UBSAN_OPTIONS", "print_stacktrace=1")
    corpus = (args.corpus or build / "corpus").resolve()
    seed(build, args.cases, corpus)
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(lambda run: fuzz(build, corpus, *run), plan(args)))
    sys.exit(0 if all(results) else f"the failing inputs are in {build / 'findings'}")


if __name__ == "__main__":
    main()
