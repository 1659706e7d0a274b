"""Arrays, several files, signatures and the files of results."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from tests.casekit.build import BUILD, ROOT
from tests.command import models
from tests.command.models import DIGIT, DIGITS, HOSTILE, REQUESTS, TRAINABLE
from tests.modelkit import Model

RAMP = np.arange(6, dtype=np.float32).reshape(2, 3)


def npy(value, name="x.npy"):
    np.save(name, value)
    return name


def test_the_sample(flexlite):
    output = flexlite.output(DIGITS, DIGIT, "--top", 2)
    recorded = json.loads((ROOT / "examples/digit.json").read_text())["probabilities"]
    assert output["values"] == [pytest.approx(recorded, abs=1e-5)]
    assert [entry["class"] for entry in output["top"][0]] == [5, 4]


@pytest.mark.parametrize(
    "saved",
    [
        RAMP[None],
        np.asfortranarray(RAMP),
        RAMP.astype(">f4"),
        RAMP.astype(">f8"),
        RAMP.astype(np.float16),
        RAMP.astype(np.int64),
        RAMP.astype(np.uint8)[:, :, None],
        RAMP.ravel(),
    ],
)
def test_every_form_of_an_array_gives_the_same(flexlite, saved):
    assert flexlite.output(models.echo([1, 2, 3]), npy(saved))["values"] == [RAMP.tolist()]


@pytest.mark.parametrize("batch", [1, -1])
def test_many_items_in_a_file(flexlite, batch):
    items = np.stack([RAMP, -RAMP, 2 * RAMP])
    assert flexlite.output(models.echo([batch, 2, 3]), npy(items))["values"] == items.tolist()


def test_floats_are_quantised_and_integers_are_steps(flexlite):
    model = models.echo([3], "int8", quantization=models.scaled(0.5, -3))
    assert flexlite.output(model, npy([0, 1.1, -2]))["values"] == [0, 1, -2]
    assert flexlite.output(model, npy(np.int64([-3, -1, 5])))["values"] == [0, 1, 4]
    assert flexlite.output(model, npy([-3.0, -1, 5]), "--raw")["values"] == [-3, -1, 5]
    assert flexlite.output(model, "x=[0,1,4]")["values"] == [0, 1, 4]
    assert "33% of the values were clipped" in flexlite("run", model, npy([0, 1, 200.0])).err
    assert "has the value 200" in flexlite.refusal("run", model, npy(np.uint8([0, 1, 200])))
    assert "has NaN" in flexlite.refusal("run", model, npy([0, 1, np.nan]))


def test_several_inputs_and_several_files(flexlite):
    model = models.subtracter()
    five, ramp = npy([5, 5], "five.npy"), npy([1, 2], "ramp.npy")
    np.savez("named.npz", b=[1, 2], a=[5, 5], unused=[0])
    np.savez("ordered.npz", [5, 5], [1, 2])

    def results(*words):
        found = flexlite.json("run", model, *words)["results"]
        return [(result["input"], result["outputs"]["y"]["values"]) for result in found]

    assert results(five, ramp, ramp, five) == [
        ("five.npy, ramp.npy", [4, 3]),
        ("ramp.npy, five.npy", [-4, -3]),
    ]
    assert results(ramp, f"a={five}", five) == [("ramp.npy", [4, 3]), ("five.npy", [0, 0])]
    assert results("named.npz") == [("named.npz", [4, 3])]
    assert results("ordered.npz") == [("ordered.npz", [4, 3])]
    assert results(five, "b=[1,2]")[0][1] == [4, 3]


def test_each_file_meets_a_fresh_model(flexlite):
    def losses(*words):
        np.savez("batch.npz", x=[[1.0]], y=[[2.0]])
        words = "run", TRAINABLE, "-s", "train", "batch.npz", "batch.npz", *words
        return [result["outputs"]["loss"]["values"] for result in flexlite.json(*words)["results"]]

    first, second = losses()
    assert first == second
    assert losses("--stream")[1] < first


def test_text(flexlite):
    Path("lines.txt").write_bytes(b"\xef\xbb\xbfWill it rain?\r\n\r\nPlay some jazz\r\n")
    Path("log.csv").write_text('Log\nid;request\n1;"Will it rain, then?"\n2;Play jazz, please\n')
    for words in ["lines.txt"], ["log.csv", "--columns", "request"]:
        assert flexlite.output(REQUESTS, *words, "--only", "topic")["values"] == [
            "weather",
            "music",
        ]
    assert '"lights"' in flexlite("run", REQUESTS, "--text", "Dim the lamp").out
    assert "with --columns" in flexlite.refusal("run", REQUESTS, "log.csv")
    Path("photo.jpg").write_bytes(b"as it is")
    assert flexlite.output(models.echo([], "string"), "photo.jpg")["values"] == "as it is"


def test_files_of_results(flexlite):
    texts = "--text", "Will it rain?", "--text", "Play some jazz"
    flexlite("run", REQUESTS, *texts, "-o", "out.npz")
    with np.load("out.npz") as saved:
        assert saved["topic"].tolist() == [b"weather", b"music"]
        flexlite("run", REQUESTS, *texts, "--only", "probability", "-o", "out.npy")
        assert np.array_equal(np.load("out.npy"), saved["probability"])
    assert flexlite.json("run", REQUESTS, *texts, "-o", "o.json") == json.loads(
        Path("o.json").read_text()
    )
    flexlite("run", models.echo([1], name="../" + HOSTILE), "-o", "out.npz")
    with np.load("out.npz") as saved:
        assert [name for name in saved if "/" not in name and name.isprintable()]
    values = flexlite.output(models.echo([3]), npy([np.nan, -np.inf, 0.1]))["values"]
    assert values == ["NaN", "-Infinity", 0.1]


def test_a_failed_run_leaves_the_old_output(flexlite, monkeypatch):
    Path("out.npy").write_text("earlier")
    model = models.echo([-1, -1])
    wide, narrow = npy(RAMP, "wide.npy"), npy(RAMP.T, "narrow.npy")
    before = sorted(os.listdir())
    assert "does not fit" in flexlite.refusal("run", DIGITS, DIGIT, wide, "-o", "out.npy")
    assert "differ in shape" in flexlite.refusal("run", model, wide, narrow, "-o", "out.npy")
    assert "an input" in flexlite.refusal("run", model, wide, "-o", wide)

    def fill_the_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", fill_the_disk)
    assert "cannot write out.npy: No space" in flexlite.refusal("run", model, wide, "-o", "out.npy")
    assert (sorted(os.listdir()), Path("out.npy").read_text()) == (before, "earlier")


def test_a_delegate_and_the_fallback(flexlite, monkeypatch):
    model = Model()
    x = model.main.input([2], name="x")
    model.main.builtin("ADD", [x, x], [model.main.output([2])])
    delegate = "--delegate", BUILD / "libarithmetic_delegate.so", "--delegate-option", "verbose=1"
    outcome = flexlite("run", models.save(model), "x=[1,2]", *delegate)
    assert outcome.out.endswith(" 2 4\n")
    assert outcome.err.startswith("partition: nodes 0")
    assert "cannot load the delegate" in flexlite.refusal("run", DIGITS, "--delegate", "absent.so")

    monkeypatch.setenv("FLEXLITE_TENSORFLOW", "")
    model.main.flex("Unheard", [x], [model.main.output([2])])
    message = flexlite.refusal("run", models.save(model), "--tensorflow-library", "absent.so")
    assert "Unable to initialize TensorFlow context" in message


def test_mistakes(flexlite):
    Path("cut.npy").write_bytes(DIGIT.read_bytes()[:-1])
    Path("text.npy").write_text("1 2 3")
    Path("lfs.npy").write_text("version https://git-lfs.github.com/spec/v1\n")
    Path("sheet.xlsx").write_text("PK")
    np.savez("other.npz", p=[1], q=[2])
    for words, message in [
        (["absent.npy"], "there is no file absent.npy"),
        (["cols=cut.npy"], "no input 'cols' among:\n  'rows' float32[?,8,8]"),
        (["cut.npy"], "cut.npy is damaged or cut short"),
        (["text.npy"], "text.npy is not a NumPy file"),
        (["lfs.npy"], "lfs.npy is a Git LFS pointer"),
        (["sheet.xlsx"], "must end in one of .npy"),
        (["other.npz"], "other.npz holds p, q, but the inputs are"),
        ([npy(np.array([None]), "objects.npy")], "holds Python objects"),
        ([npy(np.zeros((8, 8), complex), "complex.npy")], "holds complex numbers"),
        ([npy(np.full((8, 8), 1e300), "huge.npy")], "has the value 1e+300"),
        ([npy(RAMP)], "x.npy has the shape [2,3], which does not fit the input 'rows'"),
        (["--text", "five"], "holds string, but the input is 'rows'"),
        (["-s", "infer"], "no signature 'infer', but serving_default"),
        (["--only", "z"], "no output 'z', but output_0"),
        (["--shape", "z=1"], "--shape names no input"),
        (["-o", "out.txt"], "must end in .npy, .npz or .json"),
        (["-o", "absent/out.npy"], "there is no directory absent"),
    ]:
        assert message in flexlite.refusal("run", DIGITS, *words)
    assert "got 1 input, but" in flexlite.refusal("run", models.subtracter(), "x.npy")
    assert "has the value 0.5" in flexlite.refusal("run", models.echo([1], "int32"), "x=0.5")
