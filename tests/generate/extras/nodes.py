"""Single nodes. The answers are eager TensorFlow's, or LiteRT's for its own custom op."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import tensorflow as tf

from tests.casekit.runners import ModuleRunner
from tests.generate.extras.kit import Case, arrays, maker, node
from tests.modelkit import Function, Model
from tests.test_language_ops import experts


def scale_and_translate(rng: np.random.Generator, kernel: str, antialias: bool) -> Case:
    inputs = {
        "images": rng.random((2, 7, 6, 3), np.float32),
        "size": np.int32([4, 9]),
        "scale": np.float32([0.6, 1.5]),
        "translation": np.float32(rng.uniform(-1, 1, 2)),
    }
    attrs = {"kernel_type": kernel, "antialias": antialias}
    answer = tf.raw_ops.ScaleAndTranslate(**inputs, **attrs)
    return node("ScaleAndTranslate", list(inputs.values()), answer, **attrs)


def case(rng: np.random.Generator) -> Case:
    model, names = Model(), ("Neg", "Square")
    for name in names:
        g = model.graph(name)
        g.flex(name, [g.input([3])], [g.output([3])])
    g = model.main
    operands = [g.input([], "int32"), g.input([3])]
    g.flex("Case", operands, [g.output([3])], branches=[Function(name) for name in names])
    index, x = np.asarray(np.int32(1)), rng.random(3, np.float32)
    return (
        model,
        [index, x],
        arrays(tf.switch_case(tf.constant(index), [lambda: tf.negative(x), lambda: tf.square(x)])),
    )


def mixture_of_experts(_: np.random.Generator, kind: str) -> Case:
    model, inputs = experts(5, kind, width=16, hidden=8)
    Path("experts.tflite").write_bytes(bytes(model))
    litert = ModuleRunner("ai_edge_litert.interpreter", "experts.tflite", 1)
    return model, inputs, litert.run(None, inputs)


MAKERS = {
    "case": maker(case),
    "scale_and_translate__lanczos3": maker(scale_and_translate, "lanczos3", True),
    "scale_and_translate__box": maker(scale_and_translate, "box", False),
    **{f"moe__{kind}": maker(mixture_of_experts, kind) for kind in ("fp32", "int8", "int4")},
}
