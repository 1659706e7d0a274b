"""What all the subcommands share."""

import os
import pty
import subprocess
import sys
import termios
import zipfile
from pathlib import Path

import pytest

from tests.command import models
from tests.command.models import DIGIT, DIGITS, HOSTILE

COMMANDS = ["inspect", "run", "bench", "profile", "compare", "trim"]


def test_help_and_usage(flexlite):
    assert all(name in flexlite("--help").out for name in COMMANDS)
    assert flexlite("--version").out.startswith("flexlite 0.")
    for name in COMMANDS:
        outcome = flexlite(name, "--help")
        assert outcome.status == 0
        assert f"examples:\n  flexlite {name} " in outcome.out
        assert "MODEL" in flexlite.refusal(name, status=2)
    assert "COMMAND" in flexlite.refusal(status=2)
    assert "invalid choice" in flexlite.refusal("walk", status=2)
    assert "'0' is not a whole number" in flexlite.refusal("run", DIGITS, "-t", "0", status=2)


def archive(name, *members):
    with zipfile.ZipFile(name, "w") as bundle:
        for member in members:
            bundle.writestr(member, DIGITS.read_bytes())


@pytest.mark.parametrize("command", COMMANDS)
def test_what_is_no_model_is_named(flexlite, command):
    archive("hands.task", "hand_detector.tflite")
    archive("net.keras", "config.json", "model.weights.h5")
    archive("net.pt", "net/data.pkl")
    Path("saved").mkdir()
    for name, content in {
        "saved/saved_model.pb": b"\x08\x01\x12",
        "lfs.tflite": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
        "gemma.litertlm": b"LITERTLM" + bytes(32),
        "net.onnx": b"\x08\x07\x12\x07pytorch\x1a\x032.1",
        "net.h5": b"\x89HDF\r\n\x1a\n" + bytes(32),
        "cut.tflite": DIGITS.read_bytes()[:5000],
    }.items():
        Path(name).write_bytes(content)
    for name, what in {
        "hands.task": ".task file; unzip it to get hand_detector.tflite",
        "net.keras": "a Keras model; convert it",
        "net.pt": "a PyTorch model",
        "saved": "SavedModel",
        "lfs.tflite": "a Git LFS pointer",
        "gemma.litertlm": "a .litertlm bundle",
        "net.onnx": "an ONNX model",
        "net.h5": "a Keras model",
        "cut.tflite": "truncated",
        "absent.tflite": "No such file",
    }.items():
        message = flexlite.refusal(command, name)
        assert name in message
        assert what in message


@pytest.mark.parametrize("command", ["inspect", "run", "profile", "compare"])
def test_names_from_a_model_stay_text(flexlite, command):
    model = models.layers(prefix=HOSTILE)
    shown = flexlite(command, model).out
    assert r"\x1b[31m" in shown or r"\u202e\nlayer" in shown
    assert shown.replace("\n", "").isprintable()
    written = flexlite(command, model, "--json").out
    assert written.rstrip("\n").isprintable()
    assert r"\u001b[31m<script>" in written
    assert "\x1b" not in flexlite.refusal("run", model, DIGIT)


def on_a_terminal(*words, stream="stdout", **variables):
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    command = [sys.executable, "-m", "flexlite", *words]
    streams = {"stdout": subprocess.DEVNULL, stream: terminal}
    subprocess.run(command, **streams, env=environment, check=True, timeout=120)
    os.write(terminal, b".")  # So that there is something to read.
    shown = os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    return shown


def test_colour_is_for_terminals(flexlite):
    assert b"\x1b[1m" in on_a_terminal("run", DIGITS, DIGIT)
    assert b"\x1b" not in on_a_terminal("run", DIGITS, DIGIT, NO_COLOR="1")
    outcome = flexlite("run", DIGITS, DIGIT)
    assert "\x1b" not in outcome.out
    assert outcome.err == ""


def test_long_work_has_a_progress_bar():
    assert b"/5 [" in on_a_terminal("profile", DIGITS, "--seconds", "1", stream="stderr")


@pytest.mark.usefixtures("flexlite")
def test_a_closed_pipe_is_no_fault():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "flexlite", "inspect", DIGITS]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_numpy_is_enough_and_a_missing_extra_is_named(flexlite, monkeypatch):
    extras = ["PIL", "PIL.Image", "soundfile", "soxr", "tqdm", "flatbuffers"]
    script = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys({extras}))
        from flexlite.cli import main
        sys.exit(main(["inspect", "{DIGITS}"]) or main(["bench", "{DIGITS}", "-n1", "--no-litert"]))
    """
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, timeout=120)
    for name in extras:
        monkeypatch.setitem(sys.modules, name, None)
    for name, shape, package in ("a.png", [1, 2, 2, 3], "Pillow"), ("a.wav", [8], "soundfile"):
        Path(name).write_bytes(b"?")
        message = flexlite.refusal("run", models.echo(shape), name)
        assert f"needs the package {package}: pip install 'flexlite[cli]'" in message
