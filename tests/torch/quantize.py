"""Quantises the exported models in each way, unless the folder has the result already.

python -m tests.torch.quantize FOLDER [MODEL[.QUANTIZATION]...]
"""

from __future__ import annotations

import collections
import functools
import sys
from pathlib import Path

import numpy as np
from ai_edge_quantizer import quantizer, recipe, recipe_manager

from tests.casekit.runners import ModuleRunner
from tests.torch import catalog


def _recipe(kind: str, **settings):
    manager = recipe_manager.RecipeManager()
    getattr(manager, f"add_{kind}_config")(".*", recipe.TFLOperationName.ALL_SUPPORTED, **settings)
    return manager.get_quantization_recipe()


ALGORITHM = recipe.AlgorithmName
RECIPES = {
    "float16": _recipe("weight_only", num_bits=16, algorithm_key=ALGORITHM.FLOAT_CASTING),
    "weight_only_8": recipe.weight_only_wi8_afp32(),
    "weight_only_4": recipe.weight_only_wi4_afp32(),
    "dynamic_8": recipe.dynamic_wi8c_afp32(),
    "dynamic_4": recipe.dynamic_wi4c_afp32(),
    "dynamic_2": recipe.dynamic_wi2c_afp32(),
    "blockwise_4": recipe.dynamic_wi4b32_afp32(),
    "blockwise_2": recipe.dynamic_wi2b32_afp32(),
    "hadamard_4": recipe.dynamic_wi4c_hr_afp32(),
    "hadamard_op_4": recipe.dynamic_wi4c_afp32(algorithm_key=ALGORITHM.HADAMARD_ROTATION),
    "static_8": recipe.static_wi8_ai8(),
    "static_16": recipe.static_wi8_ai16(),
    "static_8_weights_4": _recipe("static", activation_num_bits=8, weight_num_bits=4),
}


@functools.cache
def _calibration(folder: Path, model: str):
    """The ranges of the tensors, over the very calls that the tests make."""
    path = str(catalog.model_path(folder, model))
    runner = ModuleRunner("ai_edge_litert.interpreter", path, 1)
    calls = collections.defaultdict(list)

    def record(signature, inputs):
        calls[signature].append(inputs)
        return runner.run(signature, inputs)

    catalog.exercise(model, record, dict(np.load(catalog.sample_path(folder, model))))
    return quantizer.Quantizer(path, RECIPES["static_8"]).calibrate(calls, num_threads=1)


def main(folder: Path, variants: list[str]) -> None:
    for variant in variants:
        model, *names = variant.split(".")
        for name in names or catalog.QUANTIZATIONS:
            path = catalog.model_path(folder, model, name)
            if not path.exists():
                print(f"Making {path}", flush=True)
                tool = quantizer.Quantizer(str(catalog.model_path(folder, model)), RECIPES[name])
                ranges = _calibration(folder, model) if tool.need_calibration else None
                result = tool.quantize(
                    ranges, enable_progress_bar=False, enable_progress_report=False
                )
                partial = path.with_suffix(".partial")
                result.export_model(str(partial), overwrite=True)
                partial.rename(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or catalog.MODELS)
