"""The TensorBuffer of LiteRT."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from flexlite import _types
from flexlite._types import Array


def _as_bytes(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


class TensorBuffer:
    """Memory that a CompiledModel reads or writes in place.

    One that the model created for an output takes on the shape of each result, so results whose
    size depends on the data need no guess. One of strings holds an array of bytes objects.
    """

    def __init__(self, array: Array, type_name: str, is_borrowed: bool = False) -> None:
        self._storage: Array | None = array
        self._type = type_name
        self._is_borrowed = is_borrowed

    @classmethod
    def create_from_host_memory(cls, data_array: Array) -> Self:
        """Shares the array's memory, unless that is not aligned for its type."""
        if not isinstance(data_array, np.ndarray):
            raise ValueError(f"data_array must be a NumPy array, not {type(data_array).__name__}")
        if not data_array.flags.c_contiguous:
            raise ValueError("data_array must be C-contiguous, since its memory is shared")
        name = _types.name_of(data_array.dtype)
        if name not in _types.NAMES or name == "string" or not data_array.dtype.isnative:
            raise ValueError(f"Unsupported dtype: {data_array.dtype}")
        return cls(np.require(data_array.reshape(-1), requirements="A"), name, is_borrowed=True)

    @property
    def _array(self) -> Array:
        if self._storage is None:
            raise ValueError("TensorBuffer has been destroyed")
        return self._storage

    def _front(self, array: Array) -> tuple[Array, Array]:
        """As much of the buffer as `array` covers, and `array` in the same form."""
        if (self._type == "string") != (_types.name_of(array.dtype) == "string"):
            raise ValueError(f"The buffer holds {self._type}, and the array {array.dtype}.")
        if self._type == "string":
            whole, other, unit = self._array.reshape(-1), array.reshape(-1), "strings"
        else:
            whole, other, unit = _as_bytes(self._array), _as_bytes(array), "bytes"
        if other.size > whole.size:
            raise RuntimeError(f"The buffer holds {whole.size} {unit}, not {other.size}.")
        return whole[: other.size], other

    def write(self, data_array: Array) -> None:
        """Copies the array to the start of the buffer, byte for byte."""
        if not isinstance(data_array, np.ndarray):
            raise ValueError(f"data_array must be a NumPy array, not {type(data_array).__name__}")
        # NumPy's default would otherwise be taken for pairs of floats.
        if data_array.dtype == np.float64 and self._type != "float64":
            raise ValueError(f"Unsupported dtype: float64, for a buffer of {self._type}")
        front, source = self._front(np.ascontiguousarray(data_array))
        front[:] = source

    def read(self, num_elements: int, output_dtype: Any) -> Array:
        """A flat copy of the start of the buffer, byte for byte."""
        is_text = _types.name_of(np.dtype(output_dtype)) == "string"
        result = np.empty(num_elements, object if is_text else output_dtype)
        front, target = self._front(result)
        target[:] = front
        return result

    def get_tensor_details(self) -> dict[str, Any]:
        return {"dtype": self._type, "shape": list(self._array.shape)}

    def destroy(self) -> None:
        self._storage = None
