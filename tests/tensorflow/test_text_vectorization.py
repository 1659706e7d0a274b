"""Keras's TextVectorization, through the real converter and on raw strings."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.modelkit import Interpreter

LINES = ["The ferry leaves at dawn.", "Rain, rain -- and a COLD wind!", "We wait for the ferry"]
TERMS = [
    *"aer ",
    "the",
    "ferry",
    "rain",
    "cold",
    "we wait",
    "rain rain rain",
    "The ferry leaves at dawn",
]
SETTINGS = {
    "int": {},
    "fixed_length": {"output_sequence_length": 4},
    "multi_hot": {"output_mode": "multi_hot", "max_tokens": 30, "pad_to_max_tokens": True},
    "one_hot": {"output_mode": "one_hot"},
    "count": {"output_mode": "count", "ngrams": (1, 3)},
    "tf_idf": {
        "output_mode": "tf_idf",
        "ngrams": 2,
        "idf_weights": np.linspace(0.5, 3, len(TERMS)),
    },
    "characters": {"split": "character", "standardize": "lower"},
    "whole": {"split": None, "standardize": "strip_punctuation"},
}


def dense(x):
    return x.to_tensor() if isinstance(x, tf.RaggedTensor) else x


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    """A function that applies a layer for each of the settings, and its model."""
    layers = {
        name: keras.layers.TextVectorization(vocabulary=TERMS, **more)
        for name, more in SETTINGS.items()
    }
    archive = keras.export.ExportArchive()
    for layer in layers.values():
        layer(tf.constant(LINES))
        archive.track(layer)

    def serve(text):
        return {name: dense(layer(text)) for name, layer in layers.items()}

    folder = str(tmp_path_factory.mktemp("saved"))
    archive.add_endpoint("serving_default", serve, [tf.TensorSpec([None], tf.string)])
    archive.write_out(folder, verbose=False)
    converter = tf.lite.TFLiteConverter.from_saved_model(folder)
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    converter.allow_custom_ops = True  # StringNGrams is not on the converter's list.
    return serve, converter.convert()


def test_every_output_mode(converted):

    serve, model = converted
    with Interpreter(model) as interpreter:
        for lines in (LINES, ["", "  we WAIT\tfor it  ", "Zürich isn't cold", "rain " * 50], ["a"]):
            text = np.array([line.encode() for line in lines], object)
            got = interpreter.run("serving_default", {"text": text})
            for name, want in serve(tf.constant(text)).items():
                assert got[name].shape == want.shape, name
                np.testing.assert_allclose(got[name], want, rtol=1e-6, err_msg=name)
