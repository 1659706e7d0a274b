"""TensorFlow reads what flexlite saves, and flexlite what TensorFlow saves."""

import numpy as np
import pytest
import tensorflow as tf

from tests.checkpoints import path_of, restorer, saver, type_name
from tests.modelkit import run

NUMBERS = [
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "bool",
]
RNG = np.random.default_rng(1)
TENSORS = {name: RNG.integers(-120, 120, (3, 5)).astype(name) for name in NUMBERS} | {
    "words": np.array([b"", b"a\0b", b"x" * 300], object),
    "scalar": np.array(2.5, np.float32),
    "empty": np.zeros((2, 0), np.float32),
    "large": RNG.normal(size=(300, 400)).astype(np.float32),
    **{f"layer/{i}/kernel": np.float32([i]) for i in range(300)},
}
TYPES = {name: type_name(value) for name, value in TENSORS.items()}


def assert_same(values):
    for value, expected in zip(values, TENSORS.values(), strict=True):
        np.testing.assert_array_equal(value, expected, strict=True)


@pytest.mark.parametrize("op", ["Save", "SaveV2"])
def test_tensorflow_reads_ours(tmp_path, op):
    path = str(tmp_path / "model")
    run(saver(op, TENSORS), path_of(path))
    values = tf.raw_ops.RestoreV2(
        prefix=path,
        tensor_names=list(TYPES),
        shape_and_slices=[""] * len(TYPES),
        dtypes=list(TYPES.values()),
    )
    assert_same([value.numpy() for value in values])


@pytest.mark.parametrize("op", ["Restore", "RestoreV2"])
def test_we_read_tensorflows(tmp_path, op):
    path, names, data = str(tmp_path / "model"), list(TENSORS), list(TENSORS.values())
    if op == "Restore":
        tf.raw_ops.Save(filename=path, tensor_names=names, data=data)
    else:
        whole = [""] * len(names)
        tf.raw_ops.SaveV2(prefix=path, tensor_names=names, shape_and_slices=whole, tensors=data)
    assert_same(run(restorer(op, TYPES), path_of(path)))


@pytest.mark.parametrize("op", ["SaveSlices", "SaveV2"])
def test_slices_in_both_directions(tmp_path, op):
    whole = RNG.normal(size=(9000, 3)).astype(np.float32)
    slices, parts = ["9000 3 0,70:-", "9000 3 70,8930:0,3"], [whole[:70], whole[70:]]
    ours, theirs, wanted = str(tmp_path / "ours"), str(tmp_path / "theirs"), "9000 3 60,20:1,2"
    run(saver(op, {"w#0": parts[0], "w#1": parts[1]}, slices=slices), path_of(ours))
    (read,) = tf.raw_ops.RestoreV2(
        prefix=ours, tensor_names=["w"], shape_and_slices=[wanted], dtypes=[tf.float32]
    )
    np.testing.assert_array_equal(read, whole[60:80, 1:])

    if op == "SaveV2":
        tf.raw_ops.SaveV2(
            prefix=theirs, tensor_names=["w", "w"], shape_and_slices=slices, tensors=parts
        )
    else:
        tf.raw_ops.SaveSlices(
            filename=theirs, tensor_names=["w", "w"], shapes_and_slices=slices, data=parts
        )
    (read,) = run(restorer("RestoreV2", {"w": "float32"}, slices=[wanted]), path_of(theirs))
    np.testing.assert_array_equal(read, whole[60:80, 1:])


def test_an_object_checkpoint(tmp_path):
    kernel = tf.Variable([[1.5, -2.0]])
    iterator = iter(tf.data.Dataset.range(3))  # Its state is a variant, which we skip.
    path = tf.train.Checkpoint(kernel=kernel, iterator=iterator).save(str(tmp_path / "ckpt"))
    model = restorer("RestoreV2", {"kernel/.ATTRIBUTES/VARIABLE_VALUE": "float32"})
    assert run(model, path_of(path))[0].tolist() == [[1.5, -2.0]]


def test_a_bundle_of_several_shards(tmp_path):
    path, names = str(tmp_path / "model"), list(TENSORS)
    parts = {f"{path}-part{i}": names[i::3] for i in range(3)}
    for prefix, part in parts.items():
        tf.raw_ops.SaveV2(
            prefix=prefix,
            tensor_names=part,
            shape_and_slices=[""] * len(part),
            tensors=[TENSORS[name] for name in part],
        )
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=list(parts), destination_prefix=path)
    assert (tmp_path / "model.data-00002-of-00003").exists()
    assert_same(run(restorer("RestoreV2", TYPES), path_of(path)))


def test_a_save_replaces_tensorflows(tmp_path):
    path, old = str(tmp_path / "model"), [np.float32([1])]
    tf.raw_ops.Save(filename=path, tensor_names=["w"], data=old)
    tf.raw_ops.SaveV2(prefix=path, tensor_names=["w"], shape_and_slices=[""], tensors=old)
    for save, restore, value in ("Save", "Restore", 2), ("SaveV2", "RestoreV2", 3):
        run(saver(save, {"w": np.float32([value])}), path_of(path))
        assert run(restorer(restore, {"w": "float32"}), path_of(path))[0].tolist() == [value]
