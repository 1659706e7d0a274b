"""Gives an array the shape and the type of an input, where that has only one meaning."""

from __future__ import annotations

import math

import numpy as np

from flexlite import _types, model
from flexlite._engine import Ints, Tensor
from flexlite._types import Array
from flexlite.cli.console import Failure, note, typed
from flexlite.cli.session import Port

_MOST_CLIPPED_SHARE = 0.01


def is_quantized(tensor: Tensor) -> bool:
    return model._scales(tensor) is not None


def real_values(array: Array, tensor: Tensor) -> Array:
    if scaled := model._scales(tensor):
        return model._dequantize(array, *scaled)
    return array.astype(np.float32) if tensor.type == "bfloat16" else array


def _place(sizes: Ints, wanted: Ints) -> Ints | None:
    """`sizes` with axes of length 1 put in, so as to match. The batch axis is the last resort."""
    if not wanted:
        return None if sizes else ()
    if sizes and wanted[-1] in (-1, sizes[-1]):
        rest = _place(sizes[:-1], wanted[:-1])
        if rest is not None:
            return (*rest, sizes[-1])
    rest = _place(sizes, wanted[:-1]) if wanted[-1] in (-1, 1) else None
    return None if rest is None else (*rest, 1)


def match(shape: Ints, tensor: Tensor) -> Ints | None:
    """The shape that the tensor allows and that differs only by axes of length 1."""
    if tensor.allows(shape):
        return shape
    return _place(tuple(size for size in shape if size != 1), tensor.shape_signature)


def item_shape(tensor: Tensor) -> Ints:
    """Without the batch axis."""
    shape = tensor.shape_signature
    return shape[1:] if len(shape) > 1 and shape[0] in (-1, 1) else shape


def _pieces(array: Array, tensor: Tensor) -> list[Array] | None:
    if (shape := match(array.shape, tensor)) is not None:
        return [array.reshape(shape)]
    if not tensor.shape and tensor.type != "string":  # Its rank may be unknown.
        return [array]
    if array.ndim > 0 and len(array) > 0 and (shape := match(array.shape[1:], tensor)) is not None:
        return [array[row : row + 1].reshape(shape) for row in range(len(array))]
    return None


def split_to_fit(source: str, array: Array, port: Port) -> list[Array]:
    """One array for each run. A table may have each item flattened into a row."""
    item = item_shape(port.tensor)
    pieces = _pieces(array, port.tensor)
    sizes = [size for size in array.shape if size != 1]
    if pieces is None and -1 not in item and len(sizes) <= 2 and sizes[-1:] == [math.prod(item)]:
        pieces = _pieces(array.reshape(-1, *item), port.tensor)
    if pieces is None:
        raise Failure(
            f"{source} has the shape {typed('', array.shape)}, which does not fit the input "
            f"{port}. If the model can be resized, say so with --shape"
        )
    return pieces


def quantize(source: str, array: Array, port: Port) -> Array:
    scaled = model._scales(port.tensor)
    assert scaled
    if np.isnan(array).any():
        raise Failure(f"{source} has NaN, which the quantised input {port} cannot hold")
    steps = model._quantize(array, port.tensor, *scaled)
    kept = model._dequantize(steps, *scaled)
    share = np.mean(np.abs(kept - array) > 2 * scaled[0]) if array.size else 0
    if share > _MOST_CLIPPED_SHARE:
        note(
            f"{source}: {share:.0%} of the values were clipped to fit {port}, from "
            f"{array.min():.4g}..{array.max():.4g} to {kept.min():.4g}..{kept.max():.4g}"
        )
    return steps


def cast(source: str, array: Array, port: Port) -> Array:
    """Changes no value, but for the rounding of floats."""
    name, kind = port.tensor.type, array.dtype.kind
    if _types.accepts(name, array.dtype) and kind != "O":
        return array
    if name in ("resource", "variant", "notype"):
        raise Failure(f"no file can hold the input {port}")
    if (name == "string") != (kind in "OSU") or kind not in "OSUbiufc":
        raise Failure(f"{source} holds {_types.name_of(array.dtype)}, but the input is {port}")
    if name == "string":
        return array
    try:
        dtype = _types.dtype_of(name)
    except ValueError as error:
        raise Failure(str(error)) from None
    if kind == "c" and dtype.kind != "c":
        raise Failure(f"{source} holds complex numbers, but the input is {port}")
    with np.errstate(all="ignore"):
        result = array.astype(dtype)
        spoiled = result != array if dtype.kind in "biu" else np.isinf(result) & ~np.isinf(array)
    if spoiled.any():
        advice = ". Integers are taken as quantised already, and floats as real values"
        raise Failure(
            f"{source} has the value {array[spoiled].flat[0]}, which the input {port} cannot hold"
            + (advice if is_quantized(port.tensor) and kind != "f" else "")
        )
    return result


def convert(source: str, array: Array, port: Port, raw: bool = False) -> Array:
    """For a quantised input, floats are real values unless they are `raw`."""
    if array.dtype.kind == "f" and is_quantized(port.tensor) and not raw:
        return quantize(source, array, port)
    return cast(source, array, port)
