"""Models of Flex nodes that no converter would write so. The answers are eager TensorFlow's."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from tests.generate.extras.kit import Case, arrays, maker, node
from tests.modelkit import Function, Model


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


def function(rng: np.random.Generator, name: str, low: float, high: float) -> Case:
    x = np.float32(rng.uniform(low, high, (3, 7)))
    return node(name, [x], getattr(tf.raw_ops, name)(x=x))


def lower_bound(rng: np.random.Generator) -> Case:
    rows, values = (
        np.sort(rng.integers(0, 9, (2, 7), np.int32)),
        rng.integers(0, 9, (2, 4), np.int32),
    )
    answer = tf.raw_ops.LowerBound(sorted_inputs=rows, values=values)
    return node("LowerBound", [rows, values], answer)


def string_upper(_: np.random.Generator) -> Case:
    lines = np.array([b"", b"The ferry", "déjà vu".encode()], object)
    return node("StringUpper", [lines], tf.strings.upper(lines))


def tuned_dataset(rng: np.random.Generator) -> Case:
    """These stages leave the elements as they are."""
    model, x = Model(), rng.random((5, 3), np.float32)
    g = model.graph("add")
    g.flex("AddV2", [g.input([3]), g.input([3])], [g.output([3])])
    g = model.main
    last, no_names = g.input(x.shape), [g.constant(np.array([b""], object))] * 3
    for stage in (
        "TensorSliceDataset",
        "OptionsDataset",
        "OptimizeDatasetV2",
        "ModelDataset",
        "FinalizeDataset",
    ):
        operands = [last, *no_names] if stage == "OptimizeDatasetV2" else [last]
        last = g.tensor([], "variant")
        g.flex(stage, operands, [last])
    start = np.zeros(3, np.float32)
    g.flex("ReduceDataset", [last, g.constant(start)], [g.output([3])], f=Function("add"))
    return model, [x], arrays(tf.data.Dataset.from_tensor_slices(x).reduce(start, tf.add))


MAKERS = {
    "case": maker(case),
    "scale_and_translate__lanczos3": maker(scale_and_translate, "lanczos3", True),
    "scale_and_translate__box": maker(scale_and_translate, "box", False),
    "asinh": maker(function, "Asinh", -9, 9),
    "acosh": maker(function, "Acosh", 1, 9),
    "atanh": maker(function, "Atanh", -0.9, 0.9),
    "lower_bound": maker(lower_bound),
    "string_upper": maker(string_upper),
    "data_tuned": maker(tuned_dataset),
}
