"""Where cases are kept. A suite is a folder of cases, or that folder packed as SUITE.tar.xz."""

from __future__ import annotations

import argparse
import contextlib
import re
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "cases"
ARCHIVES = sorted(CASES.glob("*.tar.xz"))


def case_name(model: Path) -> str:
    return f"{model.parent.name}/{model.stem}"


def add_selection(parser: argparse.ArgumentParser, required: bool = False) -> None:
    """Add the arguments `paths` and `k`, which `find_cases` takes."""
    parser.add_argument(
        "paths",
        nargs="+" if required else "*",
        type=Path,
        default=ARCHIVES,
        help="archives, folders or .tflite files" + ("" if required else " (default: all suites)"),
    )
    parser.add_argument(
        "-k", default="", metavar="PATTERN", help="only cases whose NAME or SUITE/NAME matches"
    )


@contextlib.contextmanager
def find_cases(paths: Iterable[Path], pattern: str = "") -> Iterator[list[Path]]:
    """The model of each case. Archives stay unpacked while the context lasts."""
    with tempfile.TemporaryDirectory() as scratch:
        models = []
        for number, path in enumerate(paths):
            if not path.exists():
                raise SystemExit(f"{path} does not exist")
            if path.name.endswith(".tar.xz"):
                path = _unpack(path, Path(scratch, str(number)))
            models += (
                sorted(path.resolve().rglob("*.tflite")) if path.is_dir() else [path.resolve()]
            )
        yield [
            model
            for model in models
            if model.with_suffix(".npz").exists()
            and (re.search(pattern, model.stem) or re.search(pattern, case_name(model)))
        ]


def _unpack(archive: Path, folder: Path) -> Path:
    suite = folder / archive.name.removesuffix(".tar.xz")
    suite.mkdir(parents=True)
    with tarfile.open(archive) as tar:
        for member in tar:
            if content := tar.extractfile(member):
                (suite / Path(member.name).name).write_bytes(content.read())
    return suite
