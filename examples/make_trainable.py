"""Convert an untrained network, with its optimiser, to a model that trains on the device.

Needs tensorflow==2.19.1. Writes trainable.tflite, whose signatures are train, infer, save and
restore.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

SEED = 1


class Trainable:
    """Fits a curve, y = f(x)."""

    def __init__(self) -> None:
        hidden = [keras.layers.Dense(16, "tanh") for _ in range(2)]
        self.network = keras.Sequential([keras.Input([1]), *hidden, keras.layers.Dense(1)])
        self.optimizer = keras.optimizers.Adam(0.01)
        self.optimizer.build(self.network.trainable_variables)
        # With the optimiser's own variables, training goes on exactly where it stopped.
        variables = [*self.network.variables, *self.optimizer.variables]
        self.state = {variable.path: variable.value for variable in variables}

    def train(self, x: Any, y: Any) -> dict[str, Any]:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(self.network(x) - y))
        weights = self.network.trainable_variables
        self.optimizer.apply(tape.gradient(loss, weights), weights)
        return {"loss": loss}

    def infer(self, x: Any) -> dict[str, Any]:
        return {"y": self.network(x)}

    def save(self, path: Any) -> dict[str, Any]:
        values = [variable.read_value() for variable in self.state.values()]
        tf.raw_ops.Save(filename=path, tensor_names=list(self.state), data=values)
        return {"path": path}

    def restore(self, path: Any) -> dict[str, Any]:
        for name, variable in self.state.items():
            value = tf.raw_ops.Restore(file_pattern=path, tensor_name=name, dt=variable.dtype)
            variable.assign(tf.reshape(value, variable.shape))
        return {"path": path}


def convert(model: Trainable) -> bytes:
    column, path = tf.TensorSpec([None, 1]), tf.TensorSpec([], tf.string)
    module = tf.Module()
    module.state = list(model.state.values())
    signatures = {
        "train": tf.function(model.train).get_concrete_function(column, column),
        "infer": tf.function(model.infer).get_concrete_function(column),
        "save": tf.function(model.save).get_concrete_function(path),
        "restore": tf.function(model.restore).get_concrete_function(path),
    }
    with tempfile.TemporaryDirectory() as saved_model:
        tf.saved_model.save(module, saved_model, signatures)
        converter = tf.lite.TFLiteConverter.from_saved_model(saved_model)
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.TFLITE_BUILTINS,
            tf.lite.OpsSet.SELECT_TF_OPS,
        ]
        return bytes(converter.convert())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    folder = parser.parse_args().out

    keras.utils.set_random_seed(SEED)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "trainable.tflite").write_bytes(convert(Trainable()))


if __name__ == "__main__":
    main()
