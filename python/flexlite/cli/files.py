"""Reading text, and writing a file whole or not at all."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from flexlite.cli.console import Failure

_LFS_POINTER = b"version https://git-lfs"


def read_bytes(path: str) -> bytes:
    data = Path(path).read_bytes()
    if data.startswith(_LFS_POINTER):
        raise Failure(f"{path} is a Git LFS pointer; 'git lfs pull' fetches the file itself")
    if not data:
        raise Failure(f"{path} is empty")
    return data


def read_text(path: str, encoding: str) -> str:
    """Without a byte-order mark, and with \\n at the ends of lines."""
    advice = "name its encoding, as in --encoding utf-16 or --encoding cp1252"
    data = read_bytes(path)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Failure(f"{path}, line {line}: this is not {encoding} text; {advice}") from None
    if "\0" in text:
        raise Failure(f"{path} has NUL bytes, so it is not {encoding} text; {advice}")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def check_destination(path: str | None, sources: Iterable[str]) -> None:
    """Finds before the work what would stop `whole_file` after it, or would destroy an input."""
    if path is None:
        return
    if os.path.isdir(path):
        raise Failure(f"cannot write {path}: it is a directory")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise Failure(f"cannot write {path}: there is no directory {os.path.dirname(path)}")
    is_source = os.path.isfile(path) and any(
        os.path.exists(source) and os.path.samefile(source, path) for source in sources
    )
    if is_source or path.lower().endswith(".tflite"):
        raise Failure(f"will not write over {path}, which is a model or an input")


@contextlib.contextmanager
def whole_file(path: str) -> Iterator[BinaryIO]:
    """What is written replaces `path` once it is complete."""
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".flexlite-{os.urandom(6).hex()}.partial")
    try:
        with open(draft, "xb") as stream:
            yield stream
        draft.replace(target)
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: str, text: str) -> None:
    with whole_file(path) as stream:
        stream.write(text.encode(errors="backslashreplace"))
