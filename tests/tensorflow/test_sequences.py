"""The CTC decoders, and converted tf.data pipelines, against TensorFlow itself."""

import numpy as np
import pytest
import tensorflow as tf

from tests.modelkit import run
from tests.test_ctc_ops import decode

SLICES = tf.data.Dataset.from_tensor_slices


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_narrow_beam_prunes_the_same_paths(dtype):
    rng = np.random.default_rng(0)
    for trial in range(60):
        steps, classes, width = rng.integers([3, 3, 2], [40, 30, 25]).tolist()
        logits = rng.normal(0, rng.uniform(0.3, 4), (steps, 3, classes)).astype(dtype)
        lengths = rng.integers(2, steps, 3, np.int32, endpoint=True)
        attrs = {"beam_width": width, "top_paths": 2, "merge_repeated": trial % 2 == 0}
        want = tf.raw_ops.CTCBeamSearchDecoder(inputs=logits, sequence_length=lengths, **attrs)
        *paths, scores = decode("CTCBeamSearchDecoder", logits, lengths, **attrs)
        for got, part in zip(paths, tf.nest.flatten(want[:3]), strict=True):
            np.testing.assert_array_equal(got, part)
        np.testing.assert_allclose(scores, want[3], 1e-5, 1e-5)


def total(dataset):
    return dataset.reduce(0.0, lambda sum_so_far, x: sum_so_far / 2 + tf.reduce_sum(x))


def joined(dataset):
    text = dataset.reduce("", lambda text, x: text + tf.strings.reduce_join(x, separator=","))
    return tf.strings.length(text)


def loop_until_large(x):
    result = 0.0
    for row in SLICES(x):
        if result > 2:
            break
        result += tf.reduce_sum(tf.abs(row))
    return result


@pytest.mark.parametrize(
    "pipeline",
    [
        lambda x: total(SLICES((x, x + 1)).batch(2).map(lambda a, b: a * b * x[0])),
        lambda x: total(SLICES(x).filter(lambda row: row[0] >= x[1, 0]).repeat().take(7)),
        lambda x: total(SLICES(x).flat_map(SLICES).take_while(lambda value: value < 1)),
        lambda x: total(tf.data.Dataset.range(4).skip(1).prefetch(1).map(lambda i: x[i])),
        lambda x: joined(SLICES(tf.strings.as_string(x)).batch(2)),
        lambda x: total(SLICES(x).map(lambda row: row * x[0], -1).concatenate(SLICES(x))),
        loop_until_large,
    ],
)
def test_a_converted_pipeline_gives_the_same_result(pipeline):
    function = tf.function(pipeline, autograph=pipeline is loop_until_large).get_concrete_function(
        tf.TensorSpec([None, 3])
    )
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module())
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    converter.allow_custom_ops = True
    # Under a bare name, a node would lose its function.
    converter.target_spec.experimental_select_user_tf_ops = ["ScanDataset", "ParallelMapDatasetV2"]
    x = np.random.default_rng(1).normal(size=(5, 3)).astype(np.float32)
    np.testing.assert_allclose(run(converter.convert(), x)[0], function(x), 1e-5)
