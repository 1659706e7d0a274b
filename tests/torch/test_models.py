"""Holds flexlite to LiteRT on the models in the folder that TORCH_MODELS names."""

import os
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert

from tests.casekit.runners import ModuleRunner
from tests.modelkit import Interpreter
from tests.torch import catalog

FOLDER = Path(os.environ["TORCH_MODELS"])
THREADS = 2

FLOAT_TOLERANCE = 1e-4
# Two right implementations round differently, and a quantised model amplifies that.
QUANTIZED_MARGIN = 1.25

# LiteRT crashes on the first, and refuses the others.
BEYOND_LITERT = [("resnet18", "dynamic_2"), *((model, "blockwise_2") for model in catalog.MODELS)]


def distance(result, reference):
    """The root mean square of the difference, over that of the reference."""
    assert result.shape == reference.shape
    return float(np.linalg.norm(result - reference) / np.linalg.norm(reference))


def encode(value, details):
    scale, zero_point = details["quantization"]
    if not scale:
        return value
    limits = np.iinfo(details["dtype"])
    return (np.rint(value / scale) + zero_point).clip(limits.min, limits.max).astype(limits.dtype)


def decode(value, details):
    scale, zero_point = details["quantization"]
    return (value.astype(np.float32) - zero_point) * scale if scale else value


def real_result(runner, model, path):
    plain = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    signatures = litert.Interpreter(str(path), experimental_op_resolver_type=plain)

    def call(key, inputs):
        signature = signatures.get_signature_runner(key)
        ports = signature.get_input_details()
        outputs = runner.run(key, {name: encode(inputs[name], ports[name]) for name in ports})
        ports = signature.get_output_details()
        return {name: decode(outputs[name], ports[name]) for name in ports}

    return catalog.exercise(model, call, dict(np.load(catalog.sample_path(FOLDER, model))))


def flexlite_result(model, path):
    with Interpreter(path, THREADS) as runner:
        return real_result(runner, model, path)


def litert_result(model, path):
    return real_result(ModuleRunner(litert.__name__, str(path), THREADS), model, path)


def pytorch_result(model):
    return np.load(catalog.sample_path(FOLDER, model))["expected"]


@pytest.mark.parametrize("model", catalog.MODELS)
def test_float32(model):
    path = catalog.model_path(FOLDER, model)
    own, other = flexlite_result(model, path), litert_result(model, path)
    apart, from_pytorch = distance(own, other), distance(own, pytorch_result(model))
    print(f"flexlite is {from_pytorch:.2g} from PyTorch, and {apart:.2g} from LiteRT")
    assert apart < FLOAT_TOLERANCE
    assert from_pytorch < FLOAT_TOLERANCE


@pytest.mark.parametrize("quantization", catalog.QUANTIZATIONS)
@pytest.mark.parametrize("model", catalog.MODELS)
def test_quantized(model, quantization):
    path = catalog.model_path(FOLDER, model, quantization)
    # The quantiser silently leaves alone what it cannot do.
    assert path.stat().st_size < 0.99 * catalog.model_path(FOLDER, model).stat().st_size
    own = flexlite_result(model, path)
    error = distance(own, pytorch_result(model))
    assert np.isfinite(error)
    if (model, quantization) in BEYOND_LITERT:
        pytest.skip(f"flexlite is {error:.3g} from PyTorch, but LiteRT gives no result")
    other = litert_result(model, path)
    litert_error = distance(other, pytorch_result(model))
    apart = distance(own, other)
    print(f"flexlite is {error:.3g} from PyTorch, LiteRT {litert_error:.3g}; {apart:.2g} apart")
    assert error < QUANTIZED_MARGIN * litert_error + FLOAT_TOLERANCE
