"""The results of runs, as files."""

from __future__ import annotations

import io
import re
import zipfile

import numpy as np

from flexlite._types import Array
from flexlite.cli import console, files
from flexlite.cli.console import Failure, Report
from flexlite.cli.session import Arrays


def check_name(path: str, outputs: list[str]) -> None:
    if not path.lower().endswith((".npy", ".npz", ".json")):
        raise Failure(f"cannot write {path}: the name must end in .npy, .npz or .json")
    if path.lower().endswith(".npy") and len(outputs) != 1:
        raise Failure(
            f"a .npy file holds one output, but there are {len(outputs)}: {', '.join(outputs)}. "
            "Write .npz, or choose one with --only"
        )


def join(runs: list[Arrays]) -> Arrays | None:
    """Along the batch axis, or a new one. None if the shapes do not allow it."""
    if len(runs) == 1:
        return runs[0]
    joined = {}
    for name in runs[0]:
        arrays = [run[name] for run in runs]
        shapes = {array.shape for array in arrays}
        if len(shapes) == 1 and arrays[0].shape[:1] != (1,):
            joined[name] = np.stack(arrays)
        elif () not in shapes and len({shape[1:] for shape in shapes}) == 1:
            joined[name] = np.concatenate(arrays)
        else:
            return None
    return joined


def _as_npy(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array.astype(bytes) if array.dtype == object else array, allow_pickle=False)
    return stream.getvalue()


def _member_name(name: str, taken: list[str]) -> str:
    """A name from a model must not become a path for those who unpack the archive."""
    name = re.sub(r"[^\w:.-]", "_", name)[:200]
    while f"{name}.npy" in taken:
        name += "_"
    return f"{name}.npy"


def write(path: str, results: list[Arrays], report: Report) -> None:
    if path.lower().endswith(".json"):
        files.write_text(path, console.as_json(report) + "\n")
        return
    joined = join(results)
    with files.whole_file(path) as stream:
        if path.lower().endswith(".npy"):
            if joined is None:
                raise Failure(
                    f"the results differ in shape, so {path} cannot hold them; write .npz"
                )
            stream.write(_as_npy(*joined.values()))
            return
        apart = {f"{name}.{i}": run[name] for i, run in enumerate(results) for name in run}
        with zipfile.ZipFile(stream, "w") as archive:
            for name, array in (joined or apart).items():
                archive.writestr(_member_name(name, archive.namelist()), _as_npy(array))
