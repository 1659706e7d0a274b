"""From the files and texts of the command line to the arrays of each run."""

from __future__ import annotations

import argparse
import io
import json
import os
import tokenize
import zipfile
import zlib
from typing import Any, NamedTuple

import numpy as np

from flexlite import _types
from flexlite._types import Array
from flexlite.cli import audio, files, fitting, images, tables
from flexlite.cli.console import Failure, count
from flexlite.cli.session import Arrays, Port, Session, as_failure

_TABLES = (".csv", ".tsv")
_MADE_UP_TEXT = b"The quick brown fox jumps over the lazy dog."
_OPS_THAT_WRITE = ("Save", "SaveV2", "SaveSlices", "WriteFile")


class Source(NamedTuple):
    """A file, an array in a .npz file, a text or a number."""

    title: str
    path: str | None = None
    member: str | None = None
    value: Array | None = None

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.path or "")[1].lower()


class Job(NamedTuple):
    """What each input gets. That may be enough for several runs."""

    title: str
    sources: dict[str, Source]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        metavar="[NAME=]INPUT",
        nargs="*",
        default=[],
        help=".npy, .npz, an image, sound, .csv or .txt; with a name also a number or a [list]. "
        "Without any, the values are made up",
    )
    parser.add_argument(
        "--text", metavar="[NAME=]TEXT", action="append", default=[], help="for a string input"
    )
    parser.add_argument(
        "--raw", action="store_true", help="take and give quantised tensors as their integers"
    )
    for module in images, audio, tables:
        module.add_arguments(parser)


def paths(arguments: argparse.Namespace) -> list[str]:
    """Those that the command line may mean."""
    named = [word.partition("=")[2] for word in arguments.inputs]
    return [arguments.model, *arguments.inputs, *named]


def _load_numpy(path: str, member: str | None = None) -> Any:
    """An array, or the names in an archive."""
    data = files.read_bytes(path)
    if not data.startswith((b"\x93NUMPY", b"PK")):
        raise Failure(f"{path} is not a NumPy file, whatever its name says")
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        return loaded.files if member is None else np.asarray(loaded[member])
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, tokenize.TokenError) as error:
        if "allow_pickle" in str(error):
            raise Failure(f"{path} holds Python objects, which are not safe to load") from None
        raise Failure(f"{path} is damaged or cut short: {error}") from None


def _split_name(word: str, session: Session) -> tuple[str | None, str]:
    for name in sorted(session.inputs, key=len, reverse=True):
        if word.startswith(f"{name}="):
            return name, word[len(name) + 1 :]
    return None, word


def _literal(text: str) -> Array | None:
    try:
        array = np.array(json.loads(text))
    except (ValueError, RecursionError):
        return None
    return array if array.dtype.kind in "bif" else None


def _archive(path: str, name: str | None, session: Session) -> list[tuple[str | None, Source]]:
    members = _load_numpy(path)
    if isinstance(members, np.ndarray):
        return [(name, Source(path, path))]
    if len(members) > 1 and name in members:
        members = [name]
    if len(members) == 1:
        return [(name or (members[0] if members[0] in session.inputs else None),
                 Source(path, path, members[0]))]  # fmt: skip
    if name is None and members == [f"arr_{index}" for index in range(len(session.inputs))]:
        return [(None, Source(path, path, member)) for member in members]
    known = [member for member in members if member in session.inputs]
    if name or not known:
        raise Failure(
            f"{path} holds {', '.join(members) or 'nothing'}, but the inputs are:",
            *session.input_lines(),
        )
    return [(member, Source(path, path, member)) for member in known]


def _sources(session: Session, arguments: argparse.Namespace) -> list[tuple[str | None, Source]]:
    """Each with the name of its input, if it was given one."""
    found: list[tuple[str | None, Source]] = []
    for word in arguments.inputs:
        name, path = (None, word) if os.path.exists(word) else _split_name(word, session)
        if not os.path.exists(path):
            if name and (value := _literal(path)) is not None:
                found.append((name, Source(word, value=value)))
                continue
            if "=" in path and not name:
                raise Failure(
                    f"there is no file {path}, and no input '{path.partition('=')[0]}' among:",
                    *session.input_lines(),
                )
            raise Failure(f"there is no file {path}")
        source = Source(path, path)
        found += _archive(path, name, session) if source.suffix == ".npz" else [(name, source)]
    for word in arguments.text:
        name, text = _split_name(word, session)
        found.append((name, Source(text, value=np.array([os.fsencode(text)], object))))
    return found


def find_jobs(session: Session, arguments: argparse.Namespace) -> list[Job]:
    """Sources without a name go round the other inputs. One that is alone serves every job."""
    sources = _sources(session, arguments)
    if not sources:
        return [Job("made-up values" if session.inputs else "no inputs", {})]
    given = {name: [source for to, source in sources if to == name] for name in session.inputs}
    free = [name for name, found in given.items() if not found]
    unnamed = [source for name, source in sources if name is None]
    if bool(free) != bool(unnamed) or (free and len(unnamed) % len(free)):
        raise Failure(
            f"got {count(len(sources), 'input')}, but the signature '{session.signature.key}' "
            f"takes {len(given)}" + (":" if given else ""),
            *session.input_lines(),
        )
    for place, name in enumerate(free):
        given[name] = unnamed[place :: len(free)]
    total = _common_length(given, "files")
    jobs = []
    for index in range(total):
        chosen = {name: found[index % len(found)] for name, found in given.items()}
        titles = [source.title for name, source in chosen.items() if len(given[name]) == total]
        jobs.append(Job(", ".join(dict.fromkeys(titles)), chosen))
    return jobs


def _common_length(lists: dict[str, list[Any]], noun: str) -> int:
    total = max(map(len, lists.values()))
    if any(len(items) not in (1, total) for items in lists.values()):
        counts = ", ".join(f"{len(items)} for '{name}'" for name, items in lists.items())
        raise Failure(f"the inputs have different numbers of {noun}: {counts}")
    return total


def _read_strings(source: Source, path: str, arguments: argparse.Namespace) -> Array:
    if source.suffix in _TABLES:
        return tables.read_strings(path, files.read_text(path, arguments.encoding), arguments)
    if source.suffix != ".txt":  # For a model that decodes files itself.
        return np.array([files.read_bytes(path)], object)
    lines = [line.strip() for line in files.read_text(path, arguments.encoding).split("\n")]
    if not any(lines):
        raise Failure(f"{path} has only blank lines")
    return np.array([line for line in lines if line], object)


def _read(source: Source, port: Port, arguments: argparse.Namespace) -> list[Array]:
    path = source.path or f"'{source.title}'"
    if source.value is not None:
        array = source.value
    elif source.suffix in (".npy", ".npz"):
        array = _load_numpy(path, source.member)
        if isinstance(array, list):
            raise Failure(f"{path} is a .npz archive; name it so")
    elif port.tensor.type == "string":
        array = _read_strings(source, path, arguments)
    elif source.suffix in images.SUFFIXES:
        return images.read(path, files.read_bytes(path), port, arguments)
    elif source.suffix in audio.SUFFIXES:
        return audio.read(path, files.read_bytes(path), port, arguments)
    elif source.suffix in (*_TABLES, ".txt"):
        array = tables.read_numbers(path, files.read_text(path, arguments.encoding), arguments)
    else:
        known = ", ".join((".npy", ".npz", *_TABLES, ".txt", *images.SUFFIXES, *audio.SUFFIXES))
        raise Failure(f"{path}: the name of an input file must end in one of {known}")
    # Written numbers have no type, so 3 is as real as 3.0.
    is_written = source.suffix not in (".npy", ".npz") and array.dtype.kind == "i"
    if is_written and fitting.is_quantized(port.tensor):
        array = array.astype(float)
    return fitting.split_to_fit(path, fitting.convert(path, array, port, arguments.raw), port)


def _make_up(session: Session, port: Port, random: np.random.Generator) -> Array:
    """Noise for what may be a signal, and zeros for what may be an index."""
    name, shape = port.tensor.type, port.tensor.shape
    if name == "string":
        if any(node.op.removeprefix("Flex") in _OPS_THAT_WRITE for node in session.nodes):
            raise Failure(f"the input {port} may be a path to write to, so none is made up")
        return np.full(shape, _MADE_UP_TEXT, object)
    with as_failure():
        dtype = _types.dtype_of(name)
        if dtype.kind in "fcV":
            return random.random(shape, np.float32).astype(dtype)
        if name in ("int8", "uint8") or (name == "int16" and fitting.is_quantized(port.tensor)):
            return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
        return fitting.cast("made-up values", np.zeros(shape, int), port)


def made_up(session: Session) -> Arrays:
    random = np.random.default_rng(1)
    return {name: _make_up(session, port, random) for name, port in session.inputs.items()}


def read_job(session: Session, job: Job, arguments: argparse.Namespace) -> list[Arrays]:
    """The inputs of each run."""
    if not job.sources:
        return [made_up(session)]
    pieces = {
        name: _read(source, session.inputs[name], arguments) for name, source in job.sources.items()
    }
    return [
        {name: found[index % len(found)] for name, found in pieces.items()}
        for index in range(_common_length(pieces, "items"))
    ]


def first_feed(session: Session, arguments: argparse.Namespace) -> Arrays:
    """For the commands that repeat one run."""
    first, *others = find_jobs(session, arguments)
    if others:
        raise Failure(f"got the inputs of {len(others) + 1} runs, but this command takes one")
    return read_job(session, first, arguments)[0]
