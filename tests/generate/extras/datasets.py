"""Converted tf.data pipelines. The answers are eager TensorFlow's."""

from __future__ import annotations

from collections.abc import Callable

import tensorflow as tf

from tests.generate.models.kit import Book, Build, Tensors

Dataset = tf.data.Dataset
Pipeline = Callable[[tf.Tensor], Dataset]
SLICES = Dataset.from_tensor_slices

# Under a bare name, a node would lose its function.
book = Book(custom=True, eager=True, user_ops="ScanDataset ParallelMapDatasetV2")


def add(name: str, pipeline: Pipeline) -> None:
    def data(b: Build) -> None:
        def step(total: tf.Tensor, element: tf.Tensor) -> tf.Tensor:
            return total / 2 + tf.reduce_sum(element)  # The order of the elements matters.

        def serve(x: tf.Tensor) -> Tensors:
            return {"total": pipeline(x).reduce(0.0, step)}

        b.call(serve, x=b.normal(5, 3))
        b.call(serve, x=b.normal(8, 3))

    book.add(name)(data)


add(
    "batch_map",
    lambda x: SLICES((x, x + 1)).batch(2).map(lambda a, b: a * b * x[0]),
)
add(
    "filter_repeat_take",
    lambda x: SLICES(x).filter(lambda row: row[0] >= x[1, 0]).repeat().take(7),
)
add(
    "flat_map_take_while",
    lambda x: SLICES(x).flat_map(SLICES).take_while(lambda value: value < 1.5),
)
add("range_skip", lambda x: Dataset.range(4).skip(1).prefetch(1).map(lambda i: x[i]))
add(
    "parallel_map_concatenate",
    lambda x: SLICES(x).map(lambda row: row * x[0], -1).concatenate(Dataset.from_tensors(x[1])),
)
add("scan", lambda x: SLICES(x).scan(x[0], lambda s, row: (s + row, s * row)))
