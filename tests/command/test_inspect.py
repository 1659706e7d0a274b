import os
import random

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.command import models
from tests.command.models import DIGITS, TRAINABLE
from tests.modelkit import Model


def test_the_sample(flexlite):
    report = flexlite.json("inspect", DIGITS)
    (signature,) = report["signatures"]
    assert [(port["name"], port["shape"]) for port in signature["inputs"]] == [("rows", [-1, 8, 8])]
    assert signature["multiply_adds"] == 8 * (48 + 8) * 192 + 48 * 10
    assert 0 < signature["arena_bytes"] < signature["peak_bytes"]
    assert report["parameters"]["count"] == (48 + 8 + 1) * 192 + (48 + 1) * 10
    assert {op["op"]: op["count"] for op in report["ops"] if op["kind"] == "flex"} == {
        "FlexTensorListReserve": 1,
        "FlexTensorListSetItem": 1,
        "FlexTensorListStack": 1,
    }
    (larger,) = flexlite.json("inspect", DIGITS, "--shape", "3,8,8")["signatures"]
    assert larger["multiply_adds"] == 3 * signature["multiply_adds"]
    assert flexlite.json("inspect", DIGITS, "--no-run")["signatures"][0]["multiply_adds"] is None
    assert "float32[?,8,8]" in flexlite("inspect", DIGITS).out


def test_quantisation_metadata_and_packed_files(flexlite):
    notes = models.metadata(mean=(127.5,), std=(64,), labels="names.txt")
    model = models.echo(
        [1, 2], "int8", notes, {"names.txt": "a\nb"}, quantization=models.scaled(0.5, -3)
    )
    report = flexlite.json("inspect", model)
    (port,) = report["signatures"][0]["inputs"]
    assert port["quantization"] == {"scales": [0.5], "zero_points": [-3], "axis": 0}
    assert report["about"] == {"name": "Echo", "author": "Ann"}
    assert report["packed_files"] == [{"name": "names.txt", "bytes": 3}]
    shown = flexlite("inspect", model).out
    assert "scale 0.5, zero point -3, mean 127.5, std 64" in shown
    assert "labels in names.txt" in shown


def test_damaged_metadata_is_set_aside(flexlite):
    notes = models.metadata(mean=(1,), std=(2,), rate=8000, labels="names.txt")
    chance = random.Random(1)
    complaints = 0
    for _ in range(60):
        damaged = bytearray(notes)
        damaged[chance.randrange(len(notes))] = chance.choice([0, 4, 0x7F, 0xFF])
        outcome = flexlite("inspect", models.echo([1, 2], notes=bytes(damaged)))
        assert outcome.status == 0
        complaints += "TFLITE_METADATA is damaged" in outcome.err
    assert complaints > 0


def test_what_cannot_run_and_why(flexlite):
    model = Model()
    for key in "sound", "lacking", "mistyped":
        graph = model.main if key == "sound" else model.graph(key)
        x, y = graph.input([2]), graph.output([2], "int32" if key == "mistyped" else "float32")
        graph.builtin("TANH", [x], [y])
        graph.signature(key, {"x": x}, {"y": y})
        if key == "lacking":
            graph.flex("Unheard", [x], [graph.output([2])])
            graph.custom("Mine", [x], [graph.output([2])])
            graph.builtin("ABS", [x], [graph.output([2])])
            model.table.operatorCodes[-1].version = 99
    report = flexlite.json("inspect", models.save(model))
    why = {op["op"]: op["missing"] for op in report["ops"]}
    assert why["TANH"] is None
    assert "lacks this Flex op" in why["FlexUnheard"]
    assert "a custom op" in why["Mine"]
    assert "version 99 is newer" in why["ABS"]
    sound, lacking, mistyped = (signature["error"] for signature in report["signatures"])
    assert sound is None
    assert "FlexUnheard, Mine, ABS version 99" in lacking
    assert "TANH" in mistyped


def test_shared_weights_count_once(flexlite):
    model = Model()
    x = model.main.input([64])
    first = model.main.constant(np.ones(64, np.float32))
    second = model.main.tensor([64], buffer=model.main.table.tensors[first].buffer)
    for weights in first, second:
        model.main.builtin("MUL", [x, weights], [model.main.output([64])], schema.MulOptionsT())
    assert flexlite.json("inspect", models.save(model))["parameters"]["count"] == 64


@pytest.mark.parametrize("words", [["inspect"], ["run", "-s", "save"]])
def test_made_up_values_write_no_checkpoint(flexlite, words):
    outcome = flexlite(*words, TRAINABLE)
    assert "may be a path to write to" in outcome.out + outcome.err
    assert os.listdir() == []
