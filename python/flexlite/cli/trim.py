"""List the ops that some models need, for a build that has only those.

examples:
  flexlite trim one.tflite two.tflite -o ops.txt
  cmake -S flexlite -B small -DFLEXLITE_OPS=$PWD/ops.txt -DFLEXLITE_ISAS=avx2
"""

from __future__ import annotations

import argparse
import os

from flexlite.cli import console, files
from flexlite.cli.console import Report, count, note, safe, say
from flexlite.cli.inspect import why_missing
from flexlite.cli.session import Session

_NARROW_TYPES = ("int2", "int4", "uint4", "int8", "uint8", "int16")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", metavar="MODEL", nargs="+", help="a .tflite file")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the list there")


def _as_list(report: Report) -> str:
    lines = ["# For -DFLEXLITE_OPS: the ops of"]
    lines += [f"#   {safe(os.path.basename(path))}" for path in report["models"]]
    lines += ["float-only"] * report["float_only"] + report["ops"]
    return "".join(f"{line}\n" for line in lines)


def execute(arguments: argparse.Namespace) -> Report:
    files.check_destination(arguments.output, arguments.models)
    ops, missing = set(), {}
    is_float = True
    for path in console.progress(arguments.models, len(arguments.models), "model"):
        model = Session(path)
        for node in model.nodes:
            if why := why_missing(node):
                missing[node.op] = why
            else:
                ops.add(node.op)
        is_float &= not any(tensor.type in _NARROW_TYPES for tensor in model.all_tensors())
    for op, why in missing.items():
        note(f"{op} is not on the list: {why.partition(';')[0]}")
    report = {
        "models": arguments.models,
        "ops": sorted(ops),
        "float_only": is_float,
        "missing": sorted(missing),
    }
    if arguments.output:
        files.write_text(arguments.output, _as_list(report))
    return report


def show(report: Report, arguments: argparse.Namespace) -> None:
    if arguments.output:
        path = os.path.abspath(arguments.output)
        say(f"Wrote {count(len(report['ops']), 'op')}. Configure with -DFLEXLITE_OPS={path}")
    else:
        print(_as_list(report), end="")
