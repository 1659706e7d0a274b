"""A selective build for the sample. It compiles the library again, so `make test` omits it."""

import json
import os
import platform
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.casekit.build import BUILD, ROOT
from tests.casekit.runners import LibraryRunner, Refused

SAMPLE = ROOT / "examples/digits_lstm.tflite"
MOST_BYTES = 400_000
ONE_SET = "avx2" if platform.machine() == "x86_64" else "v128"


def configure(folder, ops):
    options = [f"-DFLEXLITE_OPS={ops}", f"-DFLEXLITE_ISAS={ONE_SET}", "-DFLEXLITE_WERROR=ON"]
    command = ["cmake", "-S", ROOT, "-B", folder, "-DFLEXLITE_TESTS=OFF", *options]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def library():
    folder = ROOT / "build-selective"
    folder.mkdir(exist_ok=True)
    trim = [sys.executable, "-m", "flexlite", "trim", SAMPLE, "-o", folder / "ops.txt"]
    subprocess.run(trim, env=os.environ | {"PYTHONPATH": str(BUILD / "python")}, check=True)
    configure(folder, folder / "ops.txt").check_returncode()
    build = ["cmake", "--build", folder, "--target", "flexlite", "--parallel", str(os.cpu_count())]
    subprocess.run(build, stdout=subprocess.DEVNULL, check=True)
    subprocess.run(["strip", "-o", folder / "stripped.so", folder / "libflexlite.so"], check=True)
    return folder / "stripped.so"


def test_its_size(library):
    print(f"{library.stat().st_size:,} bytes, stripped, for {ONE_SET}")
    assert library.stat().st_size < MOST_BYTES


def test_it_runs_the_sample(library):
    runner = LibraryRunner(str(library), str(SAMPLE), 2)
    (scores,) = runner.run(None, [np.load(ROOT / "examples/digit.npy").repeat(3, axis=0)])
    recorded = json.loads((ROOT / "examples/digit.json").read_text())["probabilities"]
    assert np.abs(scores - recorded).max() < 1e-5


def test_it_names_what_another_model_needs(library, capfd):
    with pytest.raises(Refused):
        runner = LibraryRunner(str(library), str(ROOT / "examples/requests.tflite"), 1)
        runner.run(None, [np.array([b"Will it rain?"], object)])
    message = capfd.readouterr().err
    assert "ops that this selective build of flexlite does not have" in message
    assert "FlexStringLower" in message


def test_every_row_can_be_chosen_and_left_out(tmp_path):
    def tables(names):
        (tmp_path / "ops.txt").write_bytes("\r\n".join(["\ufeff# A comment", *names]).encode())
        configure(tmp_path, tmp_path / "ops.txt").check_returncode()
        copies = (tmp_path / "selected/ops").glob("*/bindings.c")
        return {copy.parent.name: copy.read_text() for copy in copies}

    originals = {path.parent.name: path.read_text() for path in ROOT.glob("src/ops/*/bindings.c")}
    item = r"^- \*\*(?:Builtin|Flex|Custom):.*(?:\n .*)*"
    listed = "".join(re.findall(item, (ROOT / "docs/ops.md").read_text(), re.MULTILINE))
    assert tables(re.findall(r"`(.+?)`", listed)) == originals
    for family, text in tables([]).items():
        rows = re.search(r"^const fl_binding .*?\{(.*?)^\};", text, re.DOTALL | re.MULTILINE)[1]
        assert re.sub(r"//.*|\s", "", rows) == "{0},", family

    (tmp_path / "ops.txt").write_text("ADD\nConv_2d\nFlexUnheard\n")
    message = " ".join(configure(tmp_path, tmp_path / "ops.txt").stderr.split())
    assert "ops that flexlite does not have: Conv_2d, FlexUnheard" in message


def test_the_optimiser_makes_no_op_that_may_have_a_stand_in():
    script = (ROOT / "cmake/selective.cmake").read_text()
    replaceable = set(re.search(r"foreach\(op (.*?)\)", script, re.DOTALL)[1].split())
    source = "".join(path.read_text() for path in ROOT.glob("src/compiler/**/*.c"))
    makers = r"(?:\(fl_wiring\)\{|fl_fuse_step\(|fl_replace_expression\(|>op = )[^;]*"
    made = set(re.findall(r"&fl_op_(\w+)", "".join(re.findall(makers, source))))
    assert {"transpose", "fused_norm"} < made
    assert not made & replaceable
