"""The `flexlite` command. Its modules are no interface for other programs: --json is.

A subcommand is a module with `add_arguments`, `execute`, which returns a report that JSON can hold,
and `show`, which prints that for people.
"""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence

import flexlite
from flexlite.cli import bench, compare, console, inspect, profile, run, trim

_COMMANDS = {
    "inspect": inspect,
    "run": run,
    "bench": bench,
    "profile": profile,
    "compare": compare,
    "trim": trim,
}
_FAILED = 1
_PARTED = 3
_SIGNALLED = 128


def _parse(words: Sequence[str]) -> tuple[str, argparse.Namespace]:
    parser = argparse.ArgumentParser(
        prog="flexlite",
        description="See, run, time and shrink a .tflite model.",
        epilog="'flexlite COMMAND --help' has the options of each. The exit status is 0 for "
        "success, 1 for a failure, 2 for a wrong command line, and 3 if compare finds a "
        "difference.",
    )
    parser.add_argument("--version", action="version", version=f"flexlite {flexlite.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        module.add_arguments(command)
    # Only a parser without subcommands lets options stand between the files.
    if not words or words[0] not in _COMMANDS:
        parser.parse_args(words[:1])
    return words[0], commands.choices[words[0]].parse_intermixed_args(words[1:])


def _execute(name: str, arguments: argparse.Namespace) -> int:
    report = _COMMANDS[name].execute(arguments)
    if arguments.json:
        print(console.as_json(report))
    else:
        _COMMANDS[name].show(report, arguments)
    sys.stdout.flush()
    return _PARTED if report.get("agree") is False else 0


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _execute(*_parse(sys.argv[1:] if words is None else words))
    except KeyboardInterrupt:
        return _SIGNALLED + signal.SIGINT
    except BrokenPipeError:
        # Or Python would try again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGNALLED + signal.SIGPIPE
    except console.Failure as failure:
        console.complain(*failure.args)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        console.complain(f"{place}{error.strerror or error}")
    except MemoryError:
        console.complain("out of memory")
    return _FAILED
