"""The tables and the chart of `make bench`, from made-up figures."""

from xml.etree import ElementTree

import pytest

from bench import chart, report
from tests.casekit.build import ROOT


def rows(speed, ms=2.0):
    row = {"ms": ms, "speed": speed, "start": 2, "memory": 4, "start_ms": 9, "megabytes": 3}
    return {"1": row | {"gain": 1}, "2": row | {"ms": ms / 2, "gain": 2}}


RESULTS = {
    "machine": {
        "cpu": "Abacus", "cores": 2, "flexlite": "1.0", "python": "3.11", "compiler": "CC 1",
        "vector_bits": 256, "float": 50e9, "integer": 100e9, "bandwidth": 20e9,
    },
    "versions": {"litert": "1", "openvino": "2", "tensorflow": "3"},
    "folders": {
        "": {
            "quick": {
                "multiply_adds": {"float": 25e6, "integer": 100e6},
                "litert": rows(8), "openvino": rows(1.5),
                "first": [8, 4], "second": [0.5, 0.25], "crowded": [1, 0.5], "batch": 1.25,
            },
            "slow<|`": {
                "litert": rows(0.5),
                "openvino": {threads: {"ms": 2, "peer_failure": "no"} for threads in "12"},
            },
            "loop": {"tensorflow": rows(3)},
        },
        "more": {"wrong": {"litert": {threads: {"failure": "output 0"} for threads in "12"}}},
    },
}  # fmt: skip


def test_the_tables_show_wins_losses_and_failures():
    texts = report.sections(RESULTS)
    assert "Abacus" in texts["machine"] and "LiteRT 1, OpenVINO 2, TensorFlow 3" in texts["machine"]
    assert "| LiteRT 1 | 1 | 2 of 2 | 2.00 | **0.50** | 2.00 | 4.00 |" in texts["summary"]
    assert "| OpenVINO 2 | 2 | 1 of 2 | 1.50 |" in texts["summary"]
    for line in (
        "| `quick` | 2.00 | 8.00 | 1.50 | 1.00 | 8.00 | 1.50 | 2.00 | 75% | 9.00 | 2.00 | 3.0 |",
        "| `slow???` | 2.00 | **0.50** | refused |",
        "| Geometric mean |  | 2.00 | 1.50 |",
        "| Worst |  | **0.50** | 1.50 |",
        "### Generated models with Flex ops",
        "| `wrong` | **failed** |",
    ):
        assert line in texts["races"]
    assert "| `quick` | 1.00 | **0.50** | 1.25 |" in texts["threads"]
    assert "| `quick` | 8.00 ms, 4.0 MB | 0.500 ms, 0.2 MB |" in texts["sharing"]


def test_only_the_marked_parts_of_the_page_change():
    page = (ROOT / "docs" / "performance.md").read_text()
    texts = report.sections(RESULTS)
    filled = report.fill(page, texts)
    assert all(text in filled for text in texts.values())
    assert filled.endswith(page.rpartition("<!-- end -->")[2])
    assert report.fill(filled, texts) == filled
    assert report.fill(page, report.sections({"versions": {}, "folders": {}})) == page
    with pytest.raises(SystemExit, match="lacks the markers"):
        report.fill("# Nothing", texts)


def test_the_bar_of_a_loss_points_the_other_way():
    svg = ElementTree.fromstring(chart.draw("Title", report.chart_ratios(RESULTS)))
    assert "slow<|`" in [text.text for text in svg.findall("{*}text")]
    _, win, loss = svg.findall(f"{{*}}rect[@fill='{chart.COLOURS[0]}']")
    assert float(loss.get("x")) + float(loss.get("width")) == pytest.approx(float(win.get("x")))
    assert float(win.get("width")) == pytest.approx(3 * float(loss.get("width")), abs=0.2)
