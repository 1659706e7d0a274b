"""From a sound file to an input: mixed, resampled and cut into windows."""

from __future__ import annotations

import argparse
import io
import math

import numpy as np

from flexlite._types import Array
from flexlite.cli import fitting
from flexlite.cli.console import Failure, require
from flexlite.cli.session import Port, positive

SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument_group("sound").add_argument(
        "--rate",
        metavar="HZ",
        type=positive,
        help="the sample rate that the model takes, if its metadata does not say",
    )


def _window_length(path: str, port: Port, channels: int) -> int | None:
    """In frames. None if the input takes any number."""
    sizes = [size for size in fitting.item_shape(port.tensor) if size != 1]
    if channels > 1 and sizes[1:] == [channels]:
        sizes = [sizes[0] * channels]
    if len(sizes) > 1 or (not sizes and port.tensor.shape):
        raise Failure(
            f"{path} is sound, but the input {port} is no row of samples. A model that takes a "
            "spectrogram or other features needs those as .npy"
        )
    return math.ceil(sizes[0] / channels) if sizes and sizes[0] > 0 else None


def _decode(path: str, data: bytes, channels: int, wanted_rate: int) -> Array:
    soundfile = require("soundfile", "soundfile", "reading sound")
    try:
        frames, rate = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise Failure(f"{path}: cannot decode the sound: {error.error_string}") from None
    if len(frames) == 0:
        raise Failure(f"{path} has no samples")
    if not wanted_rate:
        raise Failure(
            f"{path} is at {rate} Hz, but the model does not say which rate it takes. Give that, "
            "as in --rate 16000"
        )
    if frames.shape[1] != channels:
        frames = np.repeat(frames.mean(axis=1, keepdims=True), channels, axis=1)
    if rate != wanted_rate:
        frames = require("soxr", "soxr", "resampling").resample(frames, rate, wanted_rate)
    return np.asarray(frames)


def read(path: str, data: bytes, port: Port, arguments: argparse.Namespace) -> list[Array]:
    channels = port.notes.channels or (2 if port.tensor.shape_signature[1:][-1:] == (2,) else 1)
    length = _window_length(path, port, channels)
    frames = _decode(path, data, channels, arguments.rate or port.notes.sample_rate)
    length = length or max(len(frames), 1)
    frames = np.pad(frames, ((0, -len(frames) % length if len(frames) else length), (0, 0)))
    if port.tensor.type == "int16" and not fitting.is_quantized(port.tensor):
        frames = np.clip(np.rint(frames * 32768), -32768, 32767)
    windows: Array = fitting.convert(path, frames, port).reshape(-1, length, channels)
    if fitting.match((length, channels), port.tensor) is None or not port.tensor.shape:
        windows = windows.reshape(len(windows), -1)
    return [fitting.split_to_fit(path, window, port)[0] for window in windows]
