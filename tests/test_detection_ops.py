"""Non-maximum suppression, on many crowded boxes with tied scores, and its errors."""

import re

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter as LiteRT
from flatbuffers import flexbuffers

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run
from tests.test_math_ops import scaled

F32, I32 = "float32", "int32"
UNIT = np.float32([[0, 0, 1, 1]])
ONE = np.float32([1])
OUTPUTS = {
    "NON_MAX_SUPPRESSION_V4": [I32, I32],
    "NON_MAX_SUPPRESSION_V5": [I32, F32, I32],
    "NonMaxSuppressionV3": [I32],
    "NonMaxSuppressionV5": [I32, F32, I32],
    "CombinedNonMaxSuppression": [F32, F32, F32, I32],
}


def suppression(op, *operands):
    """The model and its inputs. Python's numbers become scalars."""
    arrays = [np.asarray(x, {int: I32, float: F32}.get(type(x))) for x in operands]
    model = Model()
    inputs = [model.main.input(x.shape, x.dtype.name) for x in arrays]
    outputs = [model.main.output([], dtype) for dtype in OUTPUTS[op]]
    (model.main.builtin if op.isupper() else model.main.flex)(op, inputs, outputs)
    return model, *arrays


def run_in_litert(model, *arrays):
    interpreter = LiteRT(model_content=bytes(model))
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), arrays, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def crowd(rng, count):
    centres, halves = rng.uniform(0, 1, (count, 2)), rng.uniform(0.05, 0.3, (count, 2))
    return np.float32(np.hstack([centres - halves, centres + halves]))


@pytest.mark.parametrize("sigma", [0.0, 0.3])
def test_a_crowd_of_boxes_as_in_litert(sigma):
    rng = np.random.default_rng(0)
    scores = np.float32(rng.permutation(900) / 900)
    case = suppression("NON_MAX_SUPPRESSION_V5", crowd(rng, 900), scores, 400, 0.45, 0.1, sigma)
    for got, want in zip(run(*case), run_in_litert(*case), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5)


def test_only_the_builtin_suppresses_at_the_threshold():
    operands = np.float32([[0, 0, 1, 1], [0, 0, 1, 2]]), np.float32([2, 1]), 2, 0.5, 0.0
    assert run(*suppression("NON_MAX_SUPPRESSION_V4", *operands))[1] == 1
    assert run(*suppression("NonMaxSuppressionV3", *operands))[0].tolist() == [0, 1]


def test_a_box_without_area_is_chosen_once_and_a_nan_score_never():
    boxes, scores = np.float32([[0, 0, 0, 1], *UNIT, *UNIT]), np.float32([2, np.nan, 1])
    indices, count = run(*suppression("NON_MAX_SUPPRESSION_V4", boxes, scores, 3, 0.5, 0.0))
    assert (indices.tolist(), count) == ([0, 2, 0], 2)


def test_half_precision_boxes():
    rng = np.random.default_rng(1)
    halves = np.float16(crowd(rng, 200)), np.float16(rng.uniform(0, 1, 200))
    (got,) = run(*suppression("NonMaxSuppressionV3", *halves, 50, 0.5, 0.25))
    (want,) = run(*suppression("NonMaxSuppressionV3", *map(np.float32, halves), 50, 0.5, 0.25))
    assert len(got) == 50
    np.testing.assert_array_equal(got, want)


def post_process(*arrays, scales=(None,) * 3, **options):
    model = Model()
    inputs = [
        model.main.input(x.shape, x.dtype.name, quantization=scale)
        for x, scale in zip(arrays, scales, strict=True)
    ]
    options = {
        "max_detections": 25, "max_classes_per_detection": 1, "num_classes": 11,
        "nms_score_threshold": 0, "nms_iou_threshold": 0.4,
        "y_scale": 10, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0, **options,
    }  # fmt: skip
    outputs = [model.main.output([]) for _ in range(4)]
    model.main.custom(
        "TFLite_Detection_PostProcess", inputs, outputs, bytes(flexbuffers.Dumps(options))
    )
    return model


@pytest.mark.parametrize("regular", [0, 1])
def test_quantised_detections_with_tied_scores_as_in_litert(regular):
    rng = np.random.default_rng(2)
    arrays = [rng.integers(1, 256, s, np.uint8) for s in [(1, 700, 4), (1, 700, 12), (700, 4)]]
    arrays[1] //= 16
    scales = [scaled(0.03, 128), scaled(1 / 16), scaled(1 / 256)]
    model = post_process(*arrays, scales=scales, use_regular_nms=regular, detections_per_class=4)
    with Interpreter(model, threads=3) as interpreter:
        results = interpreter.run(None, arrays)
    assert results[3] == 25
    for got, want in zip(results, run_in_litert(model, *arrays), strict=True):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-6)


ENCODINGS, SCORES = np.zeros((1, 1, 4), F32), np.float32([[[0.1, 0.7, 0.2]]])


def test_rows_without_a_detection_are_zero():
    arrays = ENCODINGS, SCORES, np.float32([[3, 4, 2, 2]])
    model = post_process(*arrays, num_classes=2, max_detections=2, max_classes_per_detection=3)
    boxes, classes, scores, count = run(model, *arrays)
    assert boxes[0].tolist() == [[2, 3, 4, 5]] * 2 + [[0] * 4] * 4
    assert (classes[0].tolist(), count) == ([0, 1, 0, 0, 0, 0], 1)
    np.testing.assert_allclose(scores[0], [0.7, 0.2, 0, 0, 0, 0], rtol=1e-6)


@pytest.mark.parametrize(
    ("anchors", "options", "message"),
    [
        (UNIT[:0], {}, "1 rows of scores and 0 anchors for 1 boxes"),
        (-UNIT, {}, "anchor 0 has a negative size"),
        (UNIT, {"num_classes": 4}, "3 scores do not fit 4 classes"),
        (UNIT, {"max_detections": -1}, "max_detections is -1"),
        (UNIT, {"max_detections": 2**30, "max_classes_per_detection": 4}, "4294967296"),
        (UNIT, {"nms_iou_threshold": 0}, "nms_iou_threshold is 0"),
        (UNIT, {"use_regular_nms": True, "detections_per_class": 0}, "detections_per_class is 0"),
    ],
)
def test_refused_post_processing(anchors, options, message):
    arrays = ENCODINGS, SCORES, anchors
    with pytest.raises(Refused, match=re.escape(message)):
        run(post_process(*arrays, **{"num_classes": 2, **options}), *arrays)


@pytest.mark.parametrize(
    ("op", "operands", "message"),
    [
        ("NON_MAX_SUPPRESSION_V4", [UNIT, ONE, -1, 0.5, 0.0], "max_output_size is -1"),
        ("NON_MAX_SUPPRESSION_V4", [UNIT[:, :3], ONE, 1, 0.5, 0.0], "3 columns, but needs 4"),
        ("NonMaxSuppressionV3", [UNIT, ONE[:0], 1, 0.5, 0.0], "0 scores for 1 boxes"),
        ("NonMaxSuppressionV3", [UNIT, ONE, 1, np.nan, 0.0], "iou_threshold is nan"),
        ("NonMaxSuppressionV5", [UNIT, ONE, 1, 0.5, 0.0, -1.0], "soft_nms_sigma is -1"),
        ("CombinedNonMaxSuppression", [np.zeros((1, 1, 2, 4), F32), SCORES, 1, 1, 0.5, 0.0],
         "need boxes of shape [1,1,3,4]"),
        ("CombinedNonMaxSuppression", [ENCODINGS[None], SCORES, 1, 0, 0.5, 0.0], "0 in all"),
    ],
)  # fmt: skip
def test_refused_suppression(op, operands, message):
    with pytest.raises(Refused, match=re.escape(message)):
        run(*suppression(op, *operands))
