"""A recipe returns a model, its inputs and their answers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tests.casekit import cases
from tests.generate.makers import Maker, case_seed
from tests.modelkit import Model
from tests.tensorflow.eager import plain, type_name

Case = tuple[Model, Sequence[np.ndarray], Sequence[np.ndarray]]
Recipe = Callable[..., Case]  # Takes a random generator first.


def maker(recipe: Recipe, *arguments: Any, **options: Any) -> Maker:
    return functools.partial(_make, lambda rng: recipe(rng, *arguments, **options))


def _make(recipe: Recipe, path: Path, seed: int) -> None:
    model, inputs, outputs = recipe(np.random.default_rng(case_seed(path, seed)))
    path.write_bytes(bytes(model))
    cases.write(path, [cases.Step(list(inputs))], [list(outputs)])


def arrays(tensors: Any) -> list[np.ndarray]:
    return [plain(tensor) for tensor in tf.nest.flatten(tensors, expand_composites=True)]


def node(name: str, operands: Sequence[Any], answers: Any, **attrs: Any) -> Case:
    """One Flex node. Its operands of type uint8, the models of tokenisers, are constants."""
    model, outputs = Model(), arrays(answers)
    g = model.main
    values = [np.asarray(x) for x in operands]
    tensors = [
        g.constant(x) if x.dtype == np.uint8 else g.input(x.shape, type_name(x)) for x in values
    ]
    g.flex(name, tensors, [g.output([], type_name(y)) for y in outputs], **attrs)
    return model, [x for x in values if x.dtype != np.uint8], outputs
