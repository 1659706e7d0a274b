"""TFLite's element types, and how their data becomes arrays."""

from __future__ import annotations

import math
import os
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

# In the order of TfLiteType.
NAMES = (
    "notype", "float32", "int32", "uint8", "int64", "string", "bool", "int16", "complex64", "int8",
    "float16", "float64", "complex128", "uint64", "resource", "variant", "uint32", "uint16", "int4",
    "bfloat16", "int2", "uint4", "float8_e4m3fn", "float8_e5m2",
)  # fmt: skip

# The types that NumPy lacks, and what LiteRT presents them as.
_STAND_INS = {
    "notype": "object",
    "string": "bytes",
    "resource": "object",
    "variant": "object",
    "int4": "int8",
    "int2": "int8",
    "uint4": "uint8",
    "float8_e4m3fn": "int8",
    "float8_e5m2": "int8",
}
_PACKED_BITS = {"int4": 4, "uint4": 4, "int2": 2}

PLAIN_DTYPES = tuple(
    None if name in _STAND_INS or name == "bfloat16" else np.dtype(name) for name in NAMES
)


def dtype_of(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(_STAND_INS.get(name, name))
    try:
        import ml_dtypes
    except ImportError as error:
        raise ValueError(f"Arrays of {name} need the package ml_dtypes.") from error
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def is_packed(name: str) -> bool:
    return name in _PACKED_BITS


def name_of(dtype: np.dtype[Any]) -> str:
    return "string" if dtype.kind in "OSUT" else dtype.name


def accepts(name: str, dtype: np.dtype[Any]) -> bool:
    given = name_of(dtype)
    return given in (name, _STAND_INS.get(name)) or (name.startswith("float8") and given == "uint8")


def as_array(value: object) -> Array:
    """As np.asarray, but strings keep their trailing NULs."""
    array = np.asarray(value)
    if array.dtype.kind in "SU" and not isinstance(value, np.ndarray):
        return np.asarray(value, object)
    # NumPy stores b"" as one NUL.
    if array.dtype.kind == "S" and array.ndim == 0 and array.itemsize > 1:
        return np.asarray(array.tobytes(), object)
    return array


def _encode_string(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode()
    if isinstance(item, bytes):
        return item
    if isinstance(item, os.PathLike):
        return os.fsencode(item)
    raise ValueError(f"Cannot set tensor: Got {type(item).__name__} but expected str or bytes.")


def _encode_strings(array: Array) -> bytes:
    items = [_encode_string(item) for item in array.ravel().tolist()]
    offsets = np.cumsum([4 * (len(items) + 2), *map(len, items)])
    if offsets[-1] >= 2**31:
        raise ValueError("Cannot set tensor: The strings pass the 2 GB that a tensor holds.")
    return b"".join([np.int32(len(items)).tobytes(), offsets.astype(np.int32).tobytes(), *items])


def _decode_strings(data: bytes, count: int) -> Array:
    strings = np.full(count, b"", object)
    if count and data[:4] == np.int32(count).tobytes():  # Or it has not been set since a resize.
        offsets = np.frombuffer(data, np.int32, count + 1, 4).tolist()
        strings[:] = [data[offsets[i] : offsets[i + 1]] for i in range(count)]
    return strings


def _encode_packed(name: str, array: Array) -> Array:
    bits = _PACKED_BITS[name]
    low = 0 if name == "uint4" else -(1 << bits - 1)
    if array.size and (array.min() < low or array.max() >= low + (1 << bits)):
        raise ValueError(
            f"Cannot set tensor: Got values from {array.min()} to {array.max()}, but {name} holds "
            f"{low} to {low + (1 << bits) - 1}."
        )
    planes = np.unpackbits(array.astype(np.uint8).reshape(-1, 1), 1, bits, "little")
    return np.packbits(planes, bitorder="little")


def _decode_packed(name: str, data: bytes, count: int) -> Array:
    bits = _PACKED_BITS[name]
    # Each element goes to the top of a byte, and then down, which extends its sign.
    shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    raised = np.frombuffer(data, np.uint8)[:, None] << shifts
    lowered: Array = raised.view(dtype_of(name)).ravel()[:count] >> 8 - bits
    return lowered


def encode(name: str, array: Array) -> bytes | Array:
    if name == "string":
        return _encode_strings(array)
    if name in _PACKED_BITS:
        return _encode_packed(name, array)
    return np.ascontiguousarray(array, array.dtype.newbyteorder("=")).ravel().view(np.uint8)


def decode(name: str, data: bytes, shape: tuple[int, ...]) -> Array:
    count = math.prod(shape)
    if name == "string":
        return _decode_strings(data, count).reshape(shape)
    if name in _PACKED_BITS:
        return _decode_packed(name, data, count).reshape(shape)
    if dtype_of(name).hasobject:
        raise ValueError(f"A tensor of type {name} has no value outside the model.")
    return np.frombuffer(data, dtype_of(name)).reshape(shape).copy()
