import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from PIL import Image

from tests.command import models
from tests.command.models import DIGIT, DIGITS, HOSTILE
from tests.modelkit import Model


def test_the_steps_of_the_sample(flexlite):
    report = flexlite.json("profile", DIGITS, DIGIT, "--runs", 3)
    assert (report["invocations"], report["multiply_adds"]) == (3, 8 * (48 + 8) * 192 + 48 * 10)
    step = next(step for step in report["steps"] if step["name"].endswith("lstm_cell/MatMul_1"))
    assert (step["runs"], step["depth"], step["multiply_adds"]) == (8, 1, 8 * 48 * 192)
    assert sum(op["microseconds"] for op in report["ops"]) == pytest.approx(report["microseconds"])
    lines = flexlite("profile", DIGITS, "--all", "-n", 1).out.splitlines()
    assert sum(bool(re.search(r" \d+:\d+ ", line)) for line in lines) == len(report["steps"])


def test_the_trace_nests_a_loop_body(flexlite):
    report = flexlite.json("profile", DIGITS, "-n", 2, "--trace", "trace.json")
    _, *events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events] == [step["op"] for step in report["steps"]]
    spans = [(event["ts"], event["ts"] + event["dur"], event["args"]["depth"]) for event in events]
    start, end, _ = next(
        span for span, it in zip(spans, events, strict=True) if it["name"] == "WHILE"
    )
    for begins, ends, depth in spans:
        assert depth == 0 or start <= begins <= ends <= end + 1e-6
    assert spans[-1][1] == pytest.approx(report["microseconds"], abs=0.001 * len(spans))


def pyramid(prefix=""):
    """Tensors of 4, 8, 4, 2 and 4 rows, of which the first lives until the last is made."""
    model = Model()
    graph = model.main
    x = graph.input([32])
    tensors = []
    for index, rows in enumerate([4, 8, 4, 2, 4]):
        weights = graph.constant(np.ones((32 * rows, graph.table.tensors[x].shape[-1]), np.float32))
        tensors.append(graph.tensor([1, 32 * rows], name=f"{prefix}layer{index}"))
        options = schema.FullyConnectedOptionsT()
        graph.builtin("FULLY_CONNECTED", [x, weights, -1], [tensors[-1]], options)
        x = tensors[-1]
    both, last = graph.tensor([1, 128]), graph.tensor([1, 128])
    graph.builtin("MAXIMUM", [tensors[0], x], [both])
    graph.builtin("SOFTMAX", [both], [last], schema.SoftmaxOptionsT(beta=1))
    graph.builtin("SIN", [last], [graph.output([1, 128])])
    return models.save(model)


def test_the_memory_plan(flexlite):
    report = flexlite.json("profile", pyramid(), "-n", 1)
    blocks = {block["name"]: block for block in report["memory_plan"]}
    lives = [
        (blocks[f"layer{i}"]["first_step"], blocks[f"layer{i}"]["last_step"]) for i in range(3)
    ]
    assert lives == [(0, 5), (1, 2), (2, 3)]
    assert blocks["layer1"]["bytes"] == 8 * 32 * 4
    assert report["arena_bytes"] < sum(block["bytes"] for block in blocks.values())
    for model in "model.tflite", DIGITS:
        plan = flexlite.json("profile", model, "-n", 1)["memory_plan"]
        for a, b in itertools.permutations(plan, 2):
            if a["arena"] == b["arena"] and a["offset"] <= b["offset"] < a["offset"] + a["bytes"]:
                assert a["last_step"] <= b["first_step"] or b["last_step"] <= a["first_step"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Debian's package chromium")
def test_the_page_in_a_browser(flexlite):
    report = flexlite.json("profile", pyramid(HOSTILE), "-n", 1, "--html", "page.html")
    assert not re.search(r"src=|href=|url\(|@import", Path("page.html").read_text())
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    options += " --no-proxy-server --user-data-dir=browser --window-size=1100,1400"
    options += " --screenshot=page.png"
    page = Path("page.html").resolve().as_uri()
    browser = subprocess.run(
        ["chromium", *options.split(), "--host-resolver-rules=MAP * ~NOTFOUND", page],
        env=os.environ | {"LD_PRELOAD": ""},
        capture_output=True,
        text=True,
        timeout=300,
        check=True,
    )
    assert "<title>Profile of model.tflite</title>" in browser.stdout
    assert r"\x1b[31m&lt;script&gt;" in browser.stdout
    assert "<script" not in re.sub(r'title="[^"]*"', "", browser.stdout)
    assert browser.stdout.count("<rect") == len(report["steps"]) + len(report["memory_plan"])

    # The boxes of the memory plan are the last thing on the page that has a colour.
    pixels = np.asarray(Image.open("page.png").convert("RGB")).astype(int)
    is_coloured = np.ptp(pixels, axis=2) > 60
    bottom = np.flatnonzero(is_coloured.any(axis=1))[-1]
    assert is_coloured[bottom - 240 : bottom].mean() > 0.3
