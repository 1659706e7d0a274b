"""The examples of the fallback in docs/delegates.md."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.casekit.build import BUILD, ROOT
from tests.modelkit import Model

PROGRAM = """
#include "flexlite.h"

int main(int argc, char **argv) {
    TfLiteModel *model = TfLiteModelCreateFromFile("model.tflite");
    const char *libtensorflow = argv[argc - 1];
    %s
    float value = 5;
    if (TfLiteInterpreterAllocateTensors(interpreter) ||
        TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 0), &value, 4) ||
        TfLiteInterpreterInvoke(interpreter) ||
        TfLiteTensorCopyToBuffer(TfLiteInterpreterGetOutputTensor(interpreter, 0), &value, 4)) {
        return 1;
    }
    printf("%%f", value);
    TfLiteInterpreterDelete(interpreter);
    TfLiteModelDelete(model);
}
"""


def example(language):
    section = (ROOT / "docs/delegates.md").read_text().partition("## The TensorFlow fallback")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


def output_of(*command):
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, timeout=300, check=True
    ).stdout


@pytest.fixture(autouse=True)
def folder_with_a_model(library, tmp_path, monkeypatch):
    model = Model()
    model.main.flex("Lgamma", [model.main.input([1])], [model.main.output([1])])
    (tmp_path / "model.tflite").write_bytes(bytes(model))
    np.save(tmp_path / "input.npy", np.float32([5]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FLEXLITE_TENSORFLOW")


def test_the_command(library, monkeypatch):
    monkeypatch.setenv("LIBTENSORFLOW", library)
    monkeypatch.setenv("PATH", str(BUILD), prepend=os.pathsep)
    assert "3.178" in output_of("sh", "-ec", example("sh"))


def test_the_option(library, tmp_path):
    (tmp_path / "main.c").write_text("#include <stdio.h>" + PROGRAM % example("c"))
    output_of(
        "cc", "main.c", f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lflexlite"
    )
    assert float(output_of("./a.out", library)) == pytest.approx(np.log(24))


def test_the_flexlite_command(library, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    words = "run", "model.tflite", "input.npy", "--tensorflow-library", library
    assert "3.178" in output_of(sys.executable, "-m", "flexlite", *words)
