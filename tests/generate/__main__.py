"""Generate a suite of cases and record them. Needs TensorFlow 2.19.1.

    python -m tests.generate builtin --seed 1 --out build/fresh/builtin
    python -m tests.generate flex --seed 2 --out build/fresh/flex -k '^tensor_list'

Each case is made in a child process, because TensorFlow aborts on some models.
"""

from __future__ import annotations

import argparse
import functools
import importlib
import os
import re
import sys
from pathlib import Path

from tests.casekit.isolation import isolated
from tests.generate.makers import Maker

SUITES = {
    "builtin": "builtin.suite",
    "flex": "flex.suite",
    "delegate": "delegate",
    "converted": "models.suite",
    "reports": "reports",
    "extras": "extras.suite",
}
SECONDS = 240


def generate(make: Maker, model: Path, seed: int) -> bool:
    outcome = isolated(functools.partial(make, model, seed), SECONDS)
    if outcome.error:
        model.unlink(missing_ok=True)
        model.with_suffix(".npz").unlink(missing_ok=True)
        print(f"FAIL {model.stem}: {outcome.explain(outcome.error)}", flush=True)
    return not outcome.error


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tests.generate",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("-k", default="", metavar="PATTERN", help="only cases whose name matches")
    parser.add_argument("--missing", action="store_true", help="only cases not yet in FOLDER")
    args = parser.parse_args()

    # TensorFlow reads this when imported. It selects the portable kernels, whatever the processor.
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
    makers = importlib.import_module(f"tests.generate.{SUITES[args.suite]}").MAKERS
    names = sorted(name for name in makers if re.search(args.k, name))
    if not names:
        parser.error(f"no case of {args.suite} matches {args.k}")
    folder = args.out.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if args.missing:
        names = [name for name in names if not (folder / f"{name}.npz").exists()]
    made = sum(generate(makers[name], folder / f"{name}.tflite", args.seed) for name in names)
    print(f"{made} recorded, {len(names) - made} failed")
    return 0 if made == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
