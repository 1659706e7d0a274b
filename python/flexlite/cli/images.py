"""From an image file to an input: upright, resized, normalised and quantised."""

from __future__ import annotations

import argparse
import io
from typing import Any, NamedTuple

import numpy as np

from flexlite._types import Array
from flexlite.cli import fitting
from flexlite.cli.console import Failure, note, require
from flexlite.cli.session import Port

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff")

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


class _Layout(NamedTuple):
    height: int  # These two are -1 where they are open.
    width: int
    channels: int
    has_planes: bool  # The channels come first.


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not numbers between commas") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "images",
        "A pixel p, from 0 to 255, becomes (p - mean) / std. The defaults are the model's.",
    )
    add = group.add_argument
    add("--mean", metavar="M[,M,M]", type=_numbers, help="as in 127.5, for values from -1 to 1")
    add("--std", metavar="S[,S,S]", type=_numbers, help="as in 127.5")
    add(
        "--fit",
        choices=("stretch", "crop", "pad"),
        default="stretch",
        help="for an image of other proportions; default: stretch",
    )
    add("--bgr", action="store_true", help="put blue first")


def _layout(path: str, port: Port) -> _Layout:
    match fitting.item_shape(port.tensor):
        case (height, width, channels) if channels in _MODES:
            return _Layout(height, width, channels, False)
        case (channels, height, width) if channels in _MODES:
            return _Layout(height, width, channels, True)
        case (height, width):
            return _Layout(height, width, 1, False)
    raise Failure(
        f"{path} is an image, but the input {port} has no height and width with 1, 3 or 4 "
        "channels. If its shape is open, give one with --shape"
    )


def _decode(path: str, data: bytes, mode: str) -> Any:
    pil = require("PIL.Image", "Pillow", "reading an image")
    try:
        image = pil.open(io.BytesIO(data), formats=_FORMATS)
        image = require("PIL.ImageOps", "Pillow", "reading an image").exif_transpose(image)
    except pil.UnidentifiedImageError:
        raise Failure(f"{path} is none of {', '.join(_FORMATS)}, whatever its name says") from None
    except (OSError, ValueError, SyntaxError, pil.DecompressionBombError) as error:
        raise Failure(f"{path}: cannot decode the image: {error}") from None
    if image.mode == "F":
        raise Failure(f"{path} has floating-point pixels, of unknown range; save them as .npy")
    if image.mode.startswith("I"):  # Pillow would clip 16 bits, and not scale them.
        image = pil.fromarray(np.rint(np.clip(np.asarray(image) / 257, 0, 255)).astype(np.uint8))
    if image.has_transparency_data and mode != "RGBA":
        white = pil.new("RGBA", image.size, "white")
        image = pil.alpha_composite(white, image.convert("RGBA"))
    return image.convert(mode)


def _resize(image: Any, layout: _Layout, fit: str) -> Any:
    from PIL import Image, ImageOps

    # An open dimension keeps the proportions.
    width, height = layout.width, layout.height
    if width < 0:
        width = image.width if height < 0 else round(image.width * height / image.height)
    if height < 0:
        height = round(image.height * width / image.width)
    size = (max(width, 1), max(height, 1))
    if fit == "stretch":
        return image.resize(size, Image.Resampling.BILINEAR)
    return (ImageOps.fit if fit == "crop" else ImageOps.pad)(image, size, Image.Resampling.BILINEAR)


def _normalize(path: str, pixels: Array, port: Port, arguments: argparse.Namespace) -> Array:
    tensor = port.tensor
    is_given = arguments.mean or arguments.std
    mean, std = (arguments.mean, arguments.std) if is_given else (port.notes.mean, port.notes.std)
    is_real = "int" not in tensor.type or fitting.is_quantized(tensor)
    if not is_given and (not is_real or arguments.raw or (not std and "int8" in tensor.type)):
        # The pixels span the range of an 8-bit type.
        return fitting.cast(path, pixels.astype(int) - 128 * (tensor.type == "int8"), port)
    if not mean and not std:
        note(
            f"the model does not say how {port} is scaled, so pixels run from 0 to 1. "
            "--mean 127.5 --std 127.5 gives -1 to 1, and --std 1 gives 0 to 255"
        )
        std = (255,)
    mean, std = mean or (0,), std or (1,)
    channels = pixels.shape[-1]
    if len(mean) not in (1, channels) or len(std) not in (1, channels) or 0 in std:
        raise Failure(
            f"the mean {list(mean)} and the std {list(std)} do not suit {port}: each needs one "
            "value, or one for each channel, and no std may be 0"
        )
    return fitting.convert(path, (pixels - np.array(mean)) / np.array(std), port)


def read(path: str, data: bytes, port: Port, arguments: argparse.Namespace) -> list[Array]:
    layout = _layout(path, port)
    image = _resize(_decode(path, data, _MODES[layout.channels]), layout, arguments.fit)
    pixels = np.atleast_3d(np.asarray(image))
    if arguments.bgr and layout.channels > 1:
        pixels = pixels[..., [2, 1, 0, 3][: layout.channels]]
    values = _normalize(path, pixels, port, arguments)
    return fitting.split_to_fit(
        path, values.transpose(2, 0, 1) if layout.has_planes else values, port
    )
