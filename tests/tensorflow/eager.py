"""Holds one Flex node to the same op in eager TensorFlow."""

from dataclasses import dataclass
from uuid import uuid4

import numpy as np
import pytest
import tensorflow as tf

from tests.modelkit import Model, Refused, Shape, Type, run

TOLERANCES = {"float16": (1e-2, 1e-2), "float32": (1e-5, 2e-6), "complex64": (1e-5, 2e-6)}


@dataclass(frozen=True)
class Variable:
    """An input that is a resource. Its last value counts as one more output."""

    value: np.ndarray


def type_name(array):
    return "string" if array.dtype == object else array.dtype.name


def plain(tensor):
    """TensorFlow's quantised types are plain integers."""
    array = np.asarray(tensor.numpy(), object if tensor.dtype == tf.string else None)
    return array.view(array.dtype[0]) if array.dtype.names else array


def eager_input(value):
    if isinstance(value, Variable):
        array = eager_input(value.value)
        handle = tf.raw_ops.VarHandleOp(dtype=array.dtype, shape=None, shared_name=str(uuid4()))
        tf.raw_ops.AssignVariableOp(resource=handle, value=array)
        return handle
    return value if tf.is_tensor(value) else tf.constant(value, type_name(np.asarray(value)))


def attribute(value):
    if isinstance(value, list):
        return [attribute(item) for item in value]
    if isinstance(value, tf.TensorShape):
        return Shape([-1 if n is None else n for n in value])
    return value


def model_of(name, inputs, output_types, attrs):
    model, handles, tensors = Model(), [], []
    g = model.main
    for x in inputs:
        array = x.value if isinstance(x, Variable) else x
        tensors.append(g.input(array.shape, type_name(array)))
        if isinstance(x, Variable):
            handle = g.tensor([], "resource")
            g.flex("VarHandleOp", [], [handle], shared_name=f"v{len(handles)}")
            g.flex("AssignVariableOp", [handle, tensors[-1]], [])
            tensors[-1] = handle
            handles.append((handle, type_name(array)))
    g.flex(name, tensors, [g.output([], t) for t in output_types], **attrs)
    for handle, dtype in handles:
        g.flex("ReadVariableOp", [handle], [g.output([], dtype)], dtype=Type(dtype))
    return model


def check(name, inputs, derived=None, outputs=None, loose=1, **attrs):
    """`inputs` are arrays or lists of them, by name. Types are left to the outputs, and `derived`
    has the counts that TensorFlow infers. Given the types of the `outputs`, TensorFlow may also
    refuse, and then flexlite must. `loose` multiplies the tolerances."""
    given = tf.nest.map_structure(eager_input, inputs)
    ours = [
        x if isinstance(x, Variable) else plain(x) if tf.is_tensor(x) else np.asarray(x)
        for x in tf.nest.flatten(list(inputs.values()))
    ]
    arrays = [x.value if isinstance(x, Variable) else x for x in ours]
    stated = (derived or {}) | {
        key: attribute(value)
        for key, value in attrs.items()
        if not isinstance(next(iter(tf.nest.flatten(value)), None), tf.DType)
    }
    try:
        result = getattr(tf.raw_ops, name)(**given, **attrs)
    except tf.errors.InvalidArgumentError:
        if outputs is None:
            raise
        with pytest.raises(Refused, match=name):
            run(model_of(name, ours, outputs, stated), *arrays)
        return
    want = [plain(y) for y in tf.nest.flatten(result) if y is not None]
    got = run(model_of(name, ours, [type_name(y) for y in want], stated), *arrays)
    for x, handle in zip(ours, tf.nest.flatten([given[key] for key in inputs]), strict=True):
        if isinstance(x, Variable):
            want.append(plain(tf.raw_ops.ReadVariableOp(resource=handle, dtype=type_name(x.value))))
    for actual, wanted in zip(got, want, strict=True):
        assert actual.shape == wanted.shape, (name, got, want)
        if wanted.dtype.kind in "fc":
            rtol, atol = TOLERANCES.get(wanted.dtype.name, (1e-9, 1e-10))
            np.testing.assert_allclose(actual, wanted, rtol * loose, atol * loose, err_msg=name)
        else:
            np.testing.assert_array_equal(actual, wanted, name)
