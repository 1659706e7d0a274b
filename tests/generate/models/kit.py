"""What a recipe for a converted model is written with.

A recipe defines TensorFlow functions and lists calls to them on a `Build`. Each function becomes
a signature of its name, and a dimension that differs between its calls is left unknown. The model
goes through the real converter. Unless it is quantised, the recording must also agree with eager
TensorFlow, so that no fault of the converter or the interpreter becomes an expected value.
"""

from __future__ import annotations

import functools
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import keras
import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

from tests.casekit import cases
from tests.casekit.arrays import Synthetic
from tests.casekit.cases import Step
from tests.casekit.checking import check
from tests.casekit.recording import record
from tests.casekit.runners import Refused
from tests.generate.makers import Maker, case_seed

T = TypeVar("T")
Tensors = dict[str, Any]
Function = Callable[..., Tensors]
MAX_BYTES = 100_000
_BUILTINS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


@dataclass(frozen=True)
class Options:
    flex: bool = True  # Allow SELECT_TF_OPS.
    custom: bool = False  # Keep the bare name of an op that Flex does not list.
    user_ops: str = ""  # Those of them that become Flex nodes all the same.
    quantise: str | None = None  # "dynamic", "f16", "int8" or "16x8".
    integer_io: bool = False
    eager: bool = False  # Take the expected values from eager TensorFlow, not the interpreter.
    precision: float | None = None
    slack: int = 0  # With `eager`, for integer outputs.
    needs: str = ""  # Op names that the file must contain.


class Build:
    """The functions of one model and the calls to record."""

    def __init__(self, seed: int) -> None:
        keras.utils.set_random_seed(seed % 2**31)
        self.rng = np.random.default_rng(seed)
        self.module = tf.Module()
        self.module.kept = []
        self.net: keras.Model | None = None
        self.functions: dict[str | None, Callable[..., Any]] = {}
        self.exact: dict[str | None, Function] = {}  # NumPy stand-ins for eager TensorFlow.
        self.steps: list[Step] = []
        self.calibration: list[Step] = []  # By default, the steps.

    def normal(self, *shape: int, dtype: str = "float32") -> np.ndarray:
        values = self.rng.normal(size=shape)
        if np.dtype(dtype).kind == "c":
            values = values + 1j * self.rng.normal(size=shape)
        return np.asarray(values, dtype)

    def uniform(self, *shape: int, low: float = 0, high: float = 1) -> np.ndarray:
        return np.asarray(self.rng.uniform(low, high, shape), np.float32)

    def ints(self, *shape: int, low: int = 0, high: int, dtype: str = "int32") -> np.ndarray:
        return np.asarray(self.rng.integers(low, high, shape), dtype)

    def weight(self, *shape: int, dtype: str = "float32") -> np.ndarray:
        return self.normal(*shape, dtype=dtype) / float(np.prod(shape[:-1])) ** 0.5

    def keep(self, resource: T) -> T:
        """Save a variable or a table with the model."""
        self.module.kept.append(resource)
        return resource

    def variable(self, value: Any) -> tf.Variable:
        return self.keep(tf.Variable(value))

    def layers(self, shape: Sequence[int | None], *layers: Any, dtype: str = "float32") -> Any:
        """A Keras model of an unknown batch, whose biases are not left at zero."""
        return self.track(keras.Sequential([keras.Input(shape, dtype=dtype), *layers]))

    def track(self, net: T) -> T:
        for variable in net.variables:
            if variable.name in ("bias", "beta", "gamma", "moving_mean", "moving_variance"):
                variable.assign_add(self.uniform(*variable.shape, low=-0.3, high=0.3))
            self.keep(variable.value)
        return net

    def call(self, function: Function, fails: bool = False, **inputs: Any) -> None:
        self.functions[function.__name__] = function
        self.steps.append(
            Step({k: _stored(v) for k, v in inputs.items()}, function.__name__, fails)
        )

    def predict(self, net: keras.Model, *batches: np.ndarray) -> None:
        """Convert a Keras model of one input and one output, and call it without a signature."""
        self.net, self.functions[None] = net, net
        self.steps += [Step([batch]) for batch in batches]


def _stored(value: Any) -> Any:
    """Python numbers are 32 bits wide, and text is UTF-8."""
    if isinstance(value, (np.ndarray, np.generic, Synthetic)):
        return value
    tensor = tf.constant(value)
    return np.array(tensor.numpy(), tensor.dtype.as_numpy_dtype)


def _array(value: Any) -> np.ndarray:
    return value.array() if isinstance(value, Synthetic) else np.asarray(value)


def _specs(steps: Sequence[Step]) -> dict[str, tf.TensorSpec]:
    specs = {}
    for name in steps[0].inputs:
        values = [_array(step.inputs[name]) for step in steps]
        shape = [
            n[0] if len(set(n)) == 1 else None for n in zip(*(v.shape for v in values), strict=True)
        ]
        specs[name] = tf.TensorSpec(shape, tf.as_dtype(values[0].dtype), name)
    return specs


def _convert(b: Build, options: Options) -> bytes:
    if b.net is not None:
        converter = tf.lite.TFLiteConverter.from_keras_model(b.net)
    else:
        signatures = {
            name: tf.function(function).get_concrete_function(
                **_specs([step for step in b.steps if step.signature == name])
            )
            for name, function in b.functions.items()
        }
        tf.saved_model.save(b.module, "saved", signatures)
        converter = tf.lite.TFLiteConverter.from_saved_model("saved")
    sets = tf.lite.OpsSet
    builtins = {
        "int8": sets.TFLITE_BUILTINS_INT8,
        "16x8": sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
    }
    converter.target_spec.supported_ops = [
        builtins.get(options.quantise or "", sets.TFLITE_BUILTINS),
        *[sets.TFLITE_BUILTINS] * (options.flex or options.quantise == "16x8"),  # Float fallback.
        *[sets.SELECT_TF_OPS] * options.flex,
    ]
    converter.allow_custom_ops = options.custom
    converter.target_spec.experimental_select_user_tf_ops = options.user_ops.split()
    converter._experimental_lower_tensor_list_ops = not options.flex
    if options.quantise:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if options.quantise == "f16":
        converter.target_spec.supported_types = [tf.float16]
    if options.quantise in builtins:
        converter.representative_dataset = lambda: (s.inputs for s in b.calibration or b.steps)
    if options.integer_io:
        io_type = tf.int8 if options.quantise == "int8" else tf.int16
        converter.inference_input_type = converter.inference_output_type = io_type
    return converter.convert()


def op_names(content: bytes) -> set[str]:
    codes = schema.ModelT.InitFromPackedBuf(content).operatorCodes
    return {c.customCode.decode() if c.customCode else _BUILTINS[c.builtinCode] for c in codes}


class _Source:
    """Runs the functions that a model was made from, behind the file's own inputs and outputs."""

    def __init__(self, b: Build, content: bytes) -> None:
        self.functions = {**b.functions, **b.exact}
        self.quantised: dict[tuple[str, str], tuple[float, int, str]] = {}
        model = schema.ModelT.InitFromPackedBuf(content)
        for signature in model.signatureDefs or ():
            tensors = model.subgraphs[signature.subgraphIndex].tensors
            for entry in (*(signature.inputs or ()), *signature.outputs):
                tensor = tensors[entry.tensorIndex]
                if (q := tensor.quantization) and q.scale is not None:
                    dtype = "int8" if tensor.type == schema.TensorType.INT8 else "int16"
                    key = signature.signatureKey.decode(), entry.name.decode()
                    self.quantised[key] = float(q.scale[0]), int(q.zeroPoint[0]), dtype

    def encode(self, signature: Any, values: Tensors) -> Tensors:
        encoded = dict(values)
        for name in (n for n in values if (signature, n) in self.quantised):
            scale, zero, dtype = self.quantised[signature, name]
            stored, limits = np.round(np.float64(values[name]) / scale) + zero, np.iinfo(dtype)
            encoded[name] = np.asarray(stored.clip(limits.min, limits.max), dtype)
        return encoded

    def decode(self, signature: Any, name: str, value: Any) -> tf.Tensor:
        if (signature, name) not in self.quantised:
            return tf.constant(_array(value))
        scale, zero, _ = self.quantised[signature, name]
        return tf.constant((np.float64(value) - zero) * scale, tf.float32)

    def run(self, signature: str | None, inputs: Any) -> Any:
        function = self.functions[signature]
        try:
            if signature is None:
                return [np.asarray(function(tf.constant(inputs[0])))]
            outputs = function(**{k: self.decode(signature, k, v) for k, v in inputs.items()})
        except tf.errors.OpError as error:
            raise Refused(error.message) from error
        tensors = {name: tf.convert_to_tensor(value) for name, value in outputs.items()}
        arrays = {k: np.array(t.numpy(), t.dtype.as_numpy_dtype) for k, t in tensors.items()}
        return self.encode(signature, arrays)


Recipe = Callable[[Build], None]


def _make(recipe: Recipe, options: Options, model: Path, seed: int) -> None:
    tempfile.tempdir = os.getcwd()  # What TensorFlow leaves behind goes with the child's folder.
    b = Build(case_seed(model, seed))
    recipe(b)
    content = _convert(b, options)
    assert len(content) < MAX_BYTES, f"{len(content)} bytes"
    assert set(options.needs.split()) <= op_names(content), sorted(op_names(content))
    model.write_bytes(content)
    source = _Source(b, content)
    steps = [
        replace(s, inputs=source.encode(s.signature, s.inputs)) if s.signature else s
        for s in b.steps
    ]
    lossy = options.quantise not in (None, "f16")
    precision = options.precision or (1.5e-2 if lossy else 1e-4)
    if options.eager:
        outputs = [None if s.fails else source.run(s.signature, s.inputs) for s in steps]
        cases.write(model, steps, outputs, precision, options.slack)
        return
    unchecked = record(model, steps, precision)
    assert not unchecked, f"the back ends disagree on {unchecked}"
    if not options.quantise:
        problem = check(model, lambda _: source)
        assert not problem, f"eager TensorFlow gives {problem}"


class Book:
    """Recipes by the name of their case, with options that they share."""

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self.makers: dict[str, Maker] = {}

    def add(self, variant: str = "", **options: Any) -> Callable[[Recipe], Recipe]:
        def register(recipe: Recipe) -> Recipe:
            name = "_".join(filter(None, (recipe.__name__, variant)))
            self.makers[name] = functools.partial(_make, recipe, replace(self.options, **options))
            return recipe

        return register
