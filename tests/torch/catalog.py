"""The models and quantisations of `make test-torch`, and the calls that exercise them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

Tensors = dict[str, np.ndarray]
Call = Callable[[str, Tensors], Tensors]  # Runs the signature with that key.

MODELS = ["resnet18", "minilm", "smollm2"]
QUANTIZATIONS = [
    "float16",
    "weight_only_8",
    "weight_only_4",
    "dynamic_8",
    "dynamic_4",
    "dynamic_2",
    "blockwise_4",
    "blockwise_2",
    "hadamard_4",
    "hadamard_op_4",
    "static_8",
    "static_16",
    "static_8_weights_4",
]

PREFILL_LENGTH = 16
DECODED_TOKENS = 4
CACHE_LENGTH = 32
MASKED = -100.0  # Finite, so that it can be quantised.


def model_path(folder: Path, model: str, quantization: str = "float32") -> Path:
    return folder / f"{model}.{quantization}.tflite"


def sample_path(folder: Path, model: str) -> Path:
    """Holds the inputs, and under "expected" what PyTorch makes of them."""
    return folder / f"{model}.npz"


def text_inputs(tokens: np.ndarray, begin: int, end: int) -> Tensors:
    positions = np.arange(begin, end, dtype=np.int32)
    mask = np.where(np.arange(CACHE_LENGTH) <= positions[:, None], 0, MASKED).astype(np.float32)
    return {"tokens": tokens[:, begin:end], "input_pos": positions, "mask": mask[None, None]}


def _generate(call: Call, sample: Tensors) -> np.ndarray:
    """The logits of each token after the prompt. The tokens are given, so that runs compare."""
    tokens = sample["tokens"]
    cache = {name: zeros for name, zeros in sample.items() if name.startswith("kv_cache")}
    cache = call(f"prefill_{PREFILL_LENGTH}", cache | text_inputs(tokens, 0, PREFILL_LENGTH))
    logits = []
    for position in range(PREFILL_LENGTH, tokens.shape[1]):
        cache = call("decode", cache | text_inputs(tokens, position, position + 1))
        logits.append(cache.pop("logits"))
    return np.concatenate(logits, axis=1)


def exercise(model: str, call: Call, sample: Tensors) -> np.ndarray:
    if model == "smollm2":
        return _generate(call, sample)
    inputs = {name: value for name, value in sample.items() if name != "expected"}
    return call("serving_default", inputs)["output_0"]
