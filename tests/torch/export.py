"""Converts pretrained models to float32 .tflite files, unless the folder has them already.

python -m tests.torch.export FOLDER [MODEL...]
"""

from __future__ import annotations

import sys
import tempfile
import types
from pathlib import Path

import numpy as np

from tests.torch import catalog

TEXT = (
    "The quick brown fox jumps over the lazy dog, and then it runs back into the forest, "
    "where it sleeps until the sun comes up again."
)


def _export_module(module, inputs: catalog.Tensors, path: Path) -> catalog.Tensors:
    import litert_torch
    import torch

    arguments = tuple(torch.from_numpy(value) for value in inputs.values())
    litert_torch.convert(module.eval(), arguments).export(str(path))
    with torch.no_grad():
        return inputs | {"expected": module(*arguments).numpy()}


def resnet18(path: Path) -> catalog.Tensors:
    import timm

    # Noise with the spectrum of a photograph.
    noise = np.fft.fft2(np.random.default_rng(1).normal(size=[1, 3, 224, 224]))
    frequencies = np.fft.fftfreq(224)
    image = np.fft.ifft2(noise / (np.hypot(frequencies, frequencies[:, None]) + 0.005)).real
    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    return _export_module(model, {"args_0": (image / image.std()).astype(np.float32)}, path)


def minilm(path: Path) -> catalog.Tensors:
    import torch
    import transformers

    name = "sentence-transformers/all-MiniLM-L6-v2"

    class Encoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = transformers.AutoModel.from_pretrained(name)

        def forward(self, tokens, mask):
            return self.model(input_ids=tokens, attention_mask=mask).last_hidden_state

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    text = tokenizer([TEXT], padding="max_length", max_length=40)
    inputs = {"args_0": np.int32(text["input_ids"]), "args_1": np.int32(text["attention_mask"])}
    return _export_module(Encoder(), inputs, path)


def smollm2(path: Path) -> catalog.Tensors:
    import torch
    import transformers
    from ai_edge_litert import interpreter, schema_py_generated

    # The exporter imports TensorFlow, which it does not declare, for the schema alone.
    schema_package = types.ModuleType("tensorflow.lite.python")
    schema_package.schema_py_generated = schema_py_generated
    sys.modules[schema_package.__name__] = schema_package
    from litert_torch.generative.export_hf import export

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    tokens = transformers.AutoTokenizer.from_pretrained(name)([TEXT], return_tensors="pt").input_ids
    tokens = tokens[:, : catalog.PREFILL_LENGTH + catalog.DECODED_TOKENS]
    with torch.no_grad():
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        logits = model(tokens).logits[:, catalog.PREFILL_LENGTH :]
    export.export(
        name,
        str(path.parent),
        keep_temporary_files=True,
        bundle_litert_lm=False,
        quantization_recipe="none",
        prefill_lengths=[catalog.PREFILL_LENGTH],
        cache_length=catalog.CACHE_LENGTH,
    )
    decode = interpreter.Interpreter(
        str(path),
        experimental_op_resolver_type=interpreter.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    ).get_signature_runner("decode")
    cache = {
        name: np.zeros(details["shape"], np.float32)
        for name, details in decode.get_input_details().items()
        if name.startswith("kv_cache")
    }
    return cache | {"tokens": tokens.int().numpy(), "expected": logits.numpy()}


def main(folder: Path, models: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for model in models:
        if not catalog.model_path(folder, model).exists():
            with tempfile.TemporaryDirectory(dir=folder) as work:
                path = Path(work, "model.tflite")
                np.savez(catalog.sample_path(folder, model), **globals()[model](path))
                path.rename(catalog.model_path(folder, model))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or catalog.MODELS)
