"""A model's TFLITE_METADATA, and the zip archive that may follow the model."""

from __future__ import annotations

import dataclasses
import struct
import zipfile
import zlib
from typing import Any

from flexlite.cli.console import Failure

_MOST_PACKED_BYTES = 64 << 20
_MOST_ITEMS = 1 << 20

# Members of the schema's unions and enumerations.
_AUDIO_CONTENT = 4
_NORMALIZATION_UNIT = 1
_AXIS_LABELS = 2
_VALUE_LABELS = 3


@dataclasses.dataclass
class TensorNotes:
    name: str = ""
    description: str = ""
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    sample_rate: int = 0
    channels: int = 0
    axis_labels: str = ""  # These two name packed files.
    value_labels: str = ""


@dataclasses.dataclass
class ModelNotes:
    about: dict[str, str] = dataclasses.field(default_factory=dict)
    inputs: list[TensorNotes] = dataclasses.field(default_factory=list)  # Of the main graph.
    outputs: list[TensorNotes] = dataclasses.field(default_factory=list)


class _FlatBuffer:
    """A table is known by its position, and an absent one is None. Fields count from 0."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._budget = _MOST_ITEMS + len(data)  # Shared offsets can multiply the work.

    def _unpack(self, form: str, position: int) -> Any:
        if position < 0:
            raise ValueError("an offset leads outside it")
        return struct.unpack_from("<" + form, self._data, position)[0]

    def follow(self, position: int) -> int:
        return position + int(self._unpack("I", position))

    def _field(self, table: int | None, field: int) -> int | None:
        if table is None:
            return None
        offsets = table - self._unpack("i", table)
        slot = 4 + 2 * field
        offset = self._unpack("H", offsets + slot) if slot < self._unpack("H", offsets) else 0
        return table + offset if offset else None

    def number(self, table: int | None, field: int, form: str) -> int:
        position = self._field(table, field)
        return 0 if position is None else int(self._unpack(form, position))

    def child(self, table: int | None, field: int) -> int | None:
        position = self._field(table, field)
        return None if position is None else self.follow(position)

    def _items(self, table: int | None, field: int, width: int) -> range:
        vector = self.child(table, field)
        if vector is None:
            return range(0)
        length = self._unpack("I", vector)
        self._budget -= length
        if self._budget < 0 or vector + 4 + length * width > len(self._data):
            raise ValueError("a list is too long")
        return range(vector + 4, vector + 4 + length * width, width)

    def tables(self, table: int | None, field: int) -> list[int]:
        return [self.follow(position) for position in self._items(table, field, 4)]

    def floats(self, table: int | None, field: int) -> tuple[float, ...]:
        return tuple(self._unpack("f", position) for position in self._items(table, field, 4))

    def text(self, table: int | None, field: int) -> str:
        items = self._items(table, field, 1)
        return self._data[items.start : items.stop].decode(errors="replace")


def _read_tensor(buffer: _FlatBuffer, table: int) -> TensorNotes:
    notes = TensorNotes(buffer.text(table, 0), buffer.text(table, 1))
    content = buffer.child(table, 3)
    if buffer.number(content, 0, "B") == _AUDIO_CONTENT:
        audio = buffer.child(content, 1)
        notes.sample_rate, notes.channels = (buffer.number(audio, field, "I") for field in (0, 1))
    for unit in buffer.tables(table, 4):
        if buffer.number(unit, 0, "B") == _NORMALIZATION_UNIT:
            options = buffer.child(unit, 1)
            notes.mean, notes.std = buffer.floats(options, 0), buffer.floats(options, 1)
    # Of the files of one kind, which differ in language, the first is the default.
    files = {buffer.number(file, 2, "b"): file for file in reversed(buffer.tables(table, 6))}
    notes.axis_labels = buffer.text(files.get(_AXIS_LABELS), 0)
    notes.value_labels = buffer.text(files.get(_VALUE_LABELS), 0)
    return notes


def read_notes(data: bytes) -> ModelNotes:
    """Raises ValueError if it is damaged."""
    buffer = _FlatBuffer(data)
    fields = {"name": 0, "description": 1, "version": 2, "author": 4, "license": 5}
    try:
        root = buffer.follow(0)
        main = next(iter(buffer.tables(root, 3)), None)
        return ModelNotes(
            {key: text for key, field in fields.items() if (text := buffer.text(root, field))},
            [_read_tensor(buffer, table) for table in buffer.tables(main, 2)],
            [_read_tensor(buffer, table) for table in buffer.tables(main, 3)],
        )
    except struct.error:
        raise ValueError("an offset leads outside it") from None


def packed_files(path: str) -> dict[str, int]:
    """The size of each, by its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {member.filename: member.file_size for member in archive.infolist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return {}


def read_packed_file(path: str, name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(name) as member:
            return member.read(_MOST_PACKED_BYTES)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError, OSError) as error:
        raise Failure(f"{path}: cannot read the packed file '{name}': {error}") from None
