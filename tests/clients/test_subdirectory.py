"""A CMake project that compiles flexlite as a part of itself."""

import json
import os
import subprocess

from tests.casekit.build import BUILD, ROOT


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_add_subdirectory():
    folder = BUILD / "parent"
    options = ["-DFROM_SOURCE=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    output("cmake", "-S", ROOT / "tests/library/user", "-B", folder, *options)
    output("cmake", "--build", folder, "--parallel", str(os.cpu_count()))
    sample = ROOT / "examples/digits_lstm.tflite", ROOT / "examples/digit.npy"
    for target in ("flexlite", "flexlite_static", "tensorflowlite_c"):
        assert output(folder / f"with_{target}", *sample) == output(BUILD / "read_digit", *sample)

    steps = json.loads((folder / "compile_commands.json").read_text())
    commands = [step["command"] for step in steps if step["file"].endswith("read_digit.c")]
    flags = {word for command in commands for word in command.split() if word.startswith("-")}
    assert flags == {f"-I{ROOT}/include", "-o", "-c"}
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (folder / "CMakeCache.txt").read_text()

    output("cmake", "--install", folder, "--prefix", folder / "installed")
    assert not (folder / "installed").exists()
