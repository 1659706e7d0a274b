"""Train a model to tell what a request to a voice assistant is about, from its raw text.

Needs tensorflow==2.19.1. The requests are generated from the patterns below. Writes
requests.tflite, and TensorFlow's answers to a few other requests as requests.json.
"""

import argparse
import itertools
import json
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

SEED = 1

# A request takes one choice from each part of a pattern.
PATTERNS = {
    "weather": [
        "will it|is it going to / rain|snow|freeze|be sunny|be windy / today|tomorrow|tonight",
        "what is|tell me|show me / the forecast|the weather|the temperature / outside|for today",
        "do I need|should I take / an umbrella|a coat|a hat / today|in the morning",
    ],
    "timer": [
        "set|start|cancel / a timer|an alarm|a countdown / for ten minutes|for an hour|for seven",
        "wake me|remind me / at six|at noon|in five minutes|in an hour / today|tomorrow|tonight",
        "how long|how much time / is left|remains / on the timer|until the alarm",
    ],
    "music": [
        "play|put on|shuffle / some jazz|my playlist|a song|the radio / now|in the kitchen",
        "skip|pause|repeat|stop / this song|the track|the album|the music",
        "turn|make / the volume|the music|the radio / up|down|louder|quieter",
    ],
    "lights": [
        "turn|switch / on|off / the lights|the lamp|the light / in the kitchen|in the hall|now",
        "dim|brighten / the lights|the lamp|the bedroom / a little|for ten minutes|tonight",
        "it is|the room is / too dark|too bright / in here|to read",
    ],
}
OPENINGS = ["", "please", "hey", "could you"]

SAMPLES = [
    "Will it RAIN in Zürich tomorrow?",
    "Wake me at half past six, please.",
    "Louder! I love this song.",
    "It's too dark in the kitchen...",
]


def generate() -> tuple[list[str], list[int]]:
    requests, labels = [], []
    for label, patterns in enumerate(PATTERNS.values()):
        for pattern in patterns:
            parts = [part.split("|") for part in pattern.split(" / ")]
            for choices in itertools.product(OPENINGS, *parts):
                requests.append(" ".join(choices))
                labels.append(label)
    return requests, labels


class Router:
    """Leads from raw strings to the names of their topics."""

    def __init__(self, requests: list[str], labels: list[int]) -> None:
        self.vectorise = keras.layers.TextVectorization(output_mode="multi_hot")
        self.vectorise.adapt(requests)
        self.classify = keras.Sequential([keras.layers.Dense(len(PATTERNS), activation="softmax")])
        self.classify.compile(keras.optimizers.Adam(2e-2), "sparse_categorical_crossentropy")
        self.classify.fit(self.vectorise(requests), np.array(labels), epochs=8, verbose=0)

    def route(self, request: Any) -> dict[str, Any]:
        scores = self.classify(self.vectorise(request))
        topic = tf.gather(list(PATTERNS), tf.argmax(scores, 1))
        return {"topic": topic, "probability": tf.reduce_max(scores, 1)}


def convert(router: Router) -> bytes:
    """The vocabulary becomes a builtin table, and the handling of the text Flex ops."""
    archive = keras.export.ExportArchive()
    archive.track(router.vectorise)
    archive.track(router.classify)
    archive.add_endpoint("serving_default", router.route, [tf.TensorSpec([None], tf.string)])
    with tempfile.TemporaryDirectory() as saved_model:
        archive.write_out(saved_model, verbose=False)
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
    tf.config.experimental.enable_op_determinism()
    requests, labels = generate()
    router = Router(requests, labels)
    print(f"{len(requests)} requests, {router.vectorise.vocabulary_size()} words")

    results = router.route(SAMPLES)
    answers = [
        {"request": request, "topic": topic.decode(), "probability": float(probability)}
        for request, topic, probability in zip(
            SAMPLES, results["topic"].numpy(), results["probability"].numpy(), strict=True
        )
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "requests.tflite").write_bytes(convert(router))
    (folder / "requests.json").write_text(json.dumps(answers, indent=2) + "\n")


if __name__ == "__main__":
    main()
