"""The dictionaries in which LiteRT's Interpreter describes a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from flexlite import _engine, _types
from flexlite._native import Engine
from flexlite._types import Array


def ints(values: Any) -> Array:
    return np.array(values, np.int32)


def _quantization(engine: Engine, graph: int, tensor: _engine.Tensor, compress: bool) -> Any:
    scales: Array = np.empty(0, np.float32)
    zero_points: Any = ()
    axis = block_size = 0
    if tensor.scales:
        scale_bytes, zero_points, axis = tensor.scales
        scales = np.frombuffer(scale_bytes, np.float32).copy()
        if compress and len(set(zero_points)) == 1:
            zero_points = zero_points[:1]
    elif tensor.blocks:
        scale_tensor, zero_point_tensor, axis, block_size = tensor.blocks
        scales = _engine.read(engine, graph, scale_tensor).ravel()
        if zero_point_tensor >= 0:
            zero_points = _engine.read(engine, graph, zero_point_tensor).ravel()
    return {
        "scales": scales,
        "zero_points": ints(zero_points),
        "quantized_dimension": axis,
        "block_size": block_size,
    }


def _level(form: int, dense_size: int, segments: Any, indices: Any) -> dict[str, Any]:
    if form == 0:
        return {"format": form, "dense_size": dense_size}
    return {"format": form, "array_segments": ints(segments), "array_indices": ints(indices)}


def _sparsity(tensor: _engine.Tensor) -> dict[str, Any]:
    if not tensor.sparsity:
        return {}
    order, block_map, levels = tensor.sparsity
    blocks = {"block_map": ints(block_map)} if block_map else {}
    dim_metadata = [_level(*level) for level in levels]
    return {"traversal_order": ints(order), **blocks, "dim_metadata": dim_metadata}


def tensor_details(engine: Engine, graph: int, index: int, compress: bool) -> dict[str, Any]:
    tensor = _engine.describe(engine, graph, index)
    return {
        "name": tensor.name,
        "index": int(index),
        "shape": ints(tensor.shape),
        "shape_signature": ints(tensor.shape_signature),
        "dtype": _types.dtype_of(tensor.type).type,
        "quantization": tensor.quantization,
        "quantization_parameters": _quantization(engine, graph, tensor, compress),
        "sparsity_parameters": _sparsity(tensor),
    }
