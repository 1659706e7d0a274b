"""Image files: their pixels, damaged and huge ones, and a system without the libraries."""

import ctypes
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from tests import image_files as files
from tests.casekit import cases
from tests.casekit.build import LIBRARY, REPLAY, ROOT
from tests.casekit.compare import expectation
from tests.casekit.flatten import flatten
from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run

RNG = np.random.default_rng(0)
BLOCKS = RNG.integers(0, 256, (6, 5))
SAMPLES = RNG.integers(0, 2**16, (5, 7, 4))
PALETTE = RNG.integers(1, 256, (8, 3), np.uint8)
INDICES = RNG.integers(0, 8, (11, 6))
FILES = {
    "JPEG": files.jpeg(BLOCKS),
    "PNG": files.png(SAMPLES, files.RGBA, 16),
    "GIF": files.gif(PALETTE, files.gif_frame(INDICES)),
}


def decoder(op, dtype="uint8", **attrs):
    model = Model()
    model.main.flex(op, [model.main.input([], "string")], [model.main.output([], dtype)], **attrs)
    return model


def decode(op, file, **attrs):
    return run(decoder(op, **attrs), np.array(file, object))[0]


@pytest.mark.parametrize("ratio", [1, 2, 8])
def test_a_jpeg_shrinks(ratio):
    got = decode("DecodeJpeg", FILES["JPEG"], ratio=ratio, channels=3)
    np.testing.assert_array_equal(
        got, np.kron(BLOCKS[..., None], np.ones((8 // ratio,) * 2 + (3,)))
    )


def test_a_jpeg_that_is_cut_short_can_be_recovered():
    got = decode("DecodeJpeg", FILES["JPEG"][:-20], try_recover_truncated=True)
    assert got.shape == (48, 40, 1)
    np.testing.assert_array_equal(got[:24:8, ::8, 0], BLOCKS[:3])


def test_the_missing_rows_of_a_jpeg_are_black():
    got = decode("DecodeJpeg", FILES["JPEG"][:-20], acceptable_fraction=0.5)
    np.testing.assert_array_equal(got[::8, ::8, 0], BLOCKS * (np.arange(6) < 3)[:, None])


@pytest.mark.parametrize(
    ("dtype", "want"), [("uint8", SAMPLES >> 8), ("uint16", SAMPLES), ("float32", SAMPLES / 65535)]
)
def test_a_png_of_16_bits(dtype, want):
    np.testing.assert_allclose(decode("DecodeImage", FILES["PNG"], dtype=dtype), want, rtol=2e-7)


def test_gif_frames_are_drawn_over_each_other():
    frames = [
        files.gif_frame(INDICES, transparent=3, interlaced=True),
        files.gif_frame(INDICES[:4, :4], top=9, left=1),
    ]
    first = PALETTE[INDICES] * (INDICES != 3)[..., None]
    second = first.copy()
    second[9:, 1:5] = PALETTE[INDICES[:2, :4]]
    file = files.gif(PALETTE, *frames)
    np.testing.assert_array_equal(decode("DecodeGif", file), [first, second])
    np.testing.assert_array_equal(decode("DecodeImage", file, expand_animations=False), first)
    with pytest.raises(Refused, match="has 2 frames"):
        decode("DecodePng", file)


@pytest.mark.parametrize("kind", FILES)
def test_damage_is_an_error_that_passes_and_keeps_no_memory(kind):
    whole, rng = FILES[kind], np.random.default_rng(1)
    with Interpreter(decoder("DecodeGif")) as interpreter:

        def attempt(file):
            return interpreter.run(None, [np.array(bytes(file), object)])[0]

        def cut_everywhere():
            for size in range(8, len(whole) - 2):
                with pytest.raises(Refused, match=f"the {kind} file is damaged"):
                    attempt(whole[:size])
            return interpreter.memory_use().bytes

        want = attempt(whole)
        assert cut_everywhere() == cut_everywhere()
        refusals = 0
        for place in range(8, len(whole)):
            spoilt = bytearray(whole)
            spoilt[place] ^= 1 << rng.integers(3)
            try:
                assert attempt(spoilt).shape[3] == 3
            except Refused:
                refusals += 1
        assert refusals > 10
        np.testing.assert_array_equal(attempt(whole), want)


@pytest.mark.parametrize(
    ("file", "ratio", "message"),
    [
        (files.jpeg(BLOCKS, size=(65000, 65000)), 1, "65000x65000 pixels is too large"),
        (files.jpeg(BLOCKS, size=(8000, 8000), progressive=True), 8, "limit"),
        (files.png(SAMPLES, files.RGBA, 16, size=(10**5, 10**5)), 1, "pixels is too large"),
        (files.png(SAMPLES, files.RGBA, 16, size=(9000, 9000)), 1, "limit"),
        (files.gif(PALETTE, files.gif_frame(INDICES, size=(65535, 65535))), 1, "is damaged"),
    ],
    ids=["jpeg", "progressive", "png", "deep_png", "gif"],
)
def test_a_huge_image_is_refused_within_the_limit(file, ratio, message):
    with Interpreter(decoder("DecodeJpeg", ratio=ratio), memory_limit=2**22) as interpreter:
        with pytest.raises(Refused, match=message):
            interpreter.run(None, [np.array(file, object)])
        assert interpreter.memory_use().peak_bytes < 2**22


@pytest.mark.parametrize(
    ("op", "file", "attrs", "message"),
    [
        ("DecodeImage", b"", {}, "the 0 bytes are no JPEG, PNG, GIF or BMP file"),
        ("DecodeJpeg", FILES["JPEG"], {"channels": 4}, "channels cannot be 4 for a JPEG file"),
        ("DecodeJpeg", FILES["JPEG"], {"ratio": 3}, "ratio is 3"),
        ("DecodePng", FILES["PNG"], {"channels": 2}, "channels is 2"),
        ("DecodePng", b"BM", {}, "does not take a BMP file"),
        ("DecodeBmp", b"BM", {}, "ends within its header"),
        ("DecodeGif", files.gif(PALETTE), {}, "it has no frame"),
        ("DecodeGif", files.gif(PALETTE, files.gif_frame(INDICES * 0 + 8)), {}, "uses colour 8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(op, file, attrs, message):
    with pytest.raises(Refused, match=re.escape(message)):
        decode(op, file, **attrs)


@pytest.mark.parametrize("checker", ["python", "c"])
def test_only_a_missing_library_skips_a_case(tmp_path, checker):
    suite = tmp_path / "suite"
    suite.mkdir()
    contents = [np.array(FILES["GIF"], object)]
    (suite / "gif.tflite").write_bytes(bytes(decoder("DecodePng")))
    cases.save(
        suite / "gif.tflite", [cases.Step(contents)], [[expectation([PALETTE[INDICES]], 0, 0)]]
    )
    command = [sys.executable, "-m", "tests.casekit.conform", "--lib", LIBRARY, suite]
    if checker == "c":
        flatten([suite], tmp_path / "flat")
        command = [REPLAY, tmp_path / "flat"]

    def report(**environment):
        return subprocess.check_output(command, cwd=ROOT, env=os.environ | environment, text=True)

    (tmp_path / "libgif.so.7").touch()  # The loader gives up at a file that is no library.
    advice = "SKIP suite/gif: it needs the optional library giflib, so install libgif7 (Debian"
    assert advice in report(LD_LIBRARY_PATH=str(tmp_path))
    try:
        ctypes.CDLL("libgif.so.7")
    except OSError:
        pytest.skip("install libgif7 to see that the case is not skipped with it")
    assert "1 passed, 0 failed, 0 skipped" in report()
