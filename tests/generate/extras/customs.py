"""The custom ops of LiteRT and MediaPipe. The answers are LiteRT's, or else NumPy's."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import pywrap_genai_ops
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tests import test_language_ops as language
from tests.generate.extras.kit import Case, maker
from tests.modelkit import Model

VALID = 2


def by_litert(model: Model, inputs: list[np.ndarray], genai: bool = False) -> Case:
    theirs = litert.InterpreterWithCustomOps(
        model_content=bytes(model),
        custom_op_registerers=[pywrap_genai_ops.GenAIOpsRegisterer] * genai,
    )
    theirs.allocate_tensors()
    for details, value in zip(theirs.get_input_details(), inputs, strict=True):
        theirs.set_tensor(details["index"], value)
    theirs.invoke()
    return model, inputs, [theirs.get_tensor(d["index"]) for d in theirs.get_output_details()]


def experts(_: np.random.Generator, kind: str) -> Case:
    return by_litert(*language.experts(5, kind, width=16, hidden=8))


def attention(rng: np.random.Generator) -> Case:
    shapes = (2, 5, 6, 8), (2, 7, 2, 8), (2, 7, 2, 8), (1, 1, 5, 7)
    inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
    return by_litert(language.node(language.ATTENTION, inputs, shapes[:1], scale=0.25), inputs)


def cache(_: np.random.Generator) -> Case:
    inputs = language.entries(0, 1)
    options: dict[str, Any] = {"kv_cache_max": 5, "num_layers": 2, "layer_index": 1}
    model = language.node(language.CACHE, inputs, [[1, 5, 2, 3]] * 2, **options)
    return by_litert(model, inputs, genai=True)


def external_cache(_: np.random.Generator) -> Case:
    inputs = language.CACHES + language.entries(0, 1, 3, dtype=np.int32)
    model = language.node(language.EXTERNAL_CACHE, inputs, [[1, 4, 2, 3]] * 2)
    return by_litert(model, inputs, genai=True)


def hadamard_rotation(rng: np.random.Generator) -> Case:
    model, x = Model(), rng.standard_normal((2, 3, 16), np.float32)
    g = model.main
    options = flexbuffers.Dumps({"hadamard_size": 8, "random_binary_vector": [1] * 8})
    g.custom("aeq.hadamard_rotation", [g.input(x.shape)], [g.output(x.shape)], bytes(options))
    return by_litert(model, [x])


def numeric_verify(rng: np.random.Generator) -> Case:
    model, x = Model(), rng.integers(-9, 9, (2, 9), np.int8)
    g = model.main
    quantization = schema.QuantizationParametersT(scale=[0.5], zeroPoint=[2])
    inputs = [g.input(x.shape, "int8", quantization=quantization), g.input(x.shape)]
    options = flexbuffers.Dumps({"tolerance": 1.0, "log_if_failed": False})
    g.custom("NumericVerify", inputs, [g.output(x.shape)], bytes(options))
    return by_litert(model, [x, rng.standard_normal(x.shape, np.float32)])


def pool_and_unpool(rng: np.random.Generator) -> Case:
    model, x = Model(), np.float32(rng.permutation(4 * 6 * 5).reshape(1, 4, 6, 5))
    g = model.main
    pooled, options = [g.output([]), g.tensor([])], struct.pack("<6i", VALID, 3, 2, 3, 2, 0)
    g.custom("MaxPoolingWithArgmax2D", [g.input(x.shape)], pooled, options)
    g.custom("MaxUnpooling2D", pooled, [g.output([])], options)
    maxima = x.reshape(1, 2, 2, 2, 3, 5).max((2, 4))
    return model, [x], [maxima, x * np.isin(x, maxima)]


def transposed_convolution(rng: np.random.Generator) -> Case:
    shapes = (1, 3, 4, 3), (5, 2, 2, 3), (5,)
    x, weights, bias = (rng.standard_normal(shape, np.float32) for shape in shapes)
    model = Model()
    g = model.main
    inputs = [g.input(x.shape), g.constant(weights), g.constant(bias)]
    g.custom("Convolution2DTransposeBias", inputs, [g.output([])], struct.pack("<3i", VALID, 2, 2))
    return model, [x], [np.einsum("nhwc,oijc->nhiwjo", x, weights).reshape(1, 6, 8, 5) + bias]


PLAIN = (
    attention,
    cache,
    external_cache,
    hadamard_rotation,
    numeric_verify,
    pool_and_unpool,
    transposed_convolution,
)
MAKERS = {
    **{recipe.__name__: maker(recipe) for recipe in PLAIN},
    **{f"moe__{kind}": maker(experts, kind) for kind in ("fp32", "int8", "int4")},
}
