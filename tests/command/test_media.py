"""Images and sound, as they are saved."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from tests.command import models

GREY = np.uint8([[0, 60, 120], [180, 240, 255]])
COLOURS = np.stack([GREY, 255 - GREY, GREY // 2], axis=-1)
AS_IS = "--std", 1


def png(image, name="x.png", **options):
    image.save(name, **options)
    return name


def seen(flexlite, model, *words):
    return np.array(flexlite.output(model, *words)["values"])


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return png(Image.fromarray(np.rot90(COLOURS).copy()), exif=exif)


@pytest.mark.parametrize(
    ("save", "pixels"),
    [
        (lambda: png(Image.fromarray(COLOURS)), COLOURS),
        (lambda: png(Image.fromarray(COLOURS).convert("RGBA")), COLOURS),
        (lambda: png(Image.fromarray(COLOURS).quantize()), COLOURS),
        (lambda: png(Image.fromarray(COLOURS).convert("CMYK"), "x.tiff"), COLOURS),
        (lambda: png(Image.fromarray(COLOURS), "X.JPG", format="PNG"), COLOURS),
        (rotated, COLOURS),
        (lambda: png(Image.fromarray(GREY)), GREY[..., None]),
        (lambda: png(Image.fromarray(GREY).convert("LA")), GREY[..., None]),
        (lambda: png(Image.fromarray(GREY.astype(np.uint16) * 257)), GREY[..., None]),
        (lambda: png(Image.new("RGBA", (3, 2))), 255),
        (lambda: png(Image.new("RGB", (90, 40), (64, 64, 64)), "x.jpg"), 64),
    ],
)
def test_every_form_of_an_image_gives_the_same(flexlite, save, pixels):
    assert (seen(flexlite, models.echo([1, 2, 3, 3]), save(), *AS_IS) == pixels).all()


def test_layouts(flexlite):
    wide = np.concatenate([COLOURS, COLOURS], axis=1)
    image = png(Image.fromarray(wide))
    for shape, words, expected in [
        ([1, 3, 2, 6], [], wide.transpose(2, 0, 1)[None]),
        ([2, 6, 3], ["--bgr"], wide[..., ::-1]),
        ([-1, -1, -1, 3], [], wide[None]),
        ([1, 2, 6], [], np.asarray(Image.fromarray(wide).convert("L"))[None]),
        ([1, 2, 2, 3], ["--fit", "crop"], wide[None, :, 2:4]),
        ([1, 4, 6, 3], ["--fit", "pad"], np.pad(wide, [(1, 1), (0, 0), (0, 0)])[None]),
    ]:
        assert np.array_equal(seen(flexlite, models.echo(shape), image, *AS_IS, *words), expected)


def test_normalisation(flexlite):
    image, shape = png(Image.fromarray(COLOURS)), [2, 3, 3]
    notes = models.metadata(mean=(10, 20, 30), std=(2,))
    model = models.echo(shape, notes=notes)
    assert (seen(flexlite, model, image) == (COLOURS - np.array([10, 20, 30])) / 2).all()
    assert (seen(flexlite, model, image, "--mean", 5, "--std", 4) == (COLOURS - 5.0) / 4).all()
    assert "do not suit" in flexlite.refusal("run", model, image, "--mean", "1,2")

    assert np.allclose(seen(flexlite, models.echo(shape), image), COLOURS / 255)
    assert "pixels run from 0 to 1" in flexlite("run", models.echo(shape), image).err

    scale = {"quantization": models.scaled(2, -10)}
    steps = seen(flexlite, models.echo(shape, "int8", **scale), image, "--raw")
    assert (steps == COLOURS.astype(int) - 128).all()
    real = seen(flexlite, models.echo(shape, "int8", notes, **scale), image)
    assert np.abs(real - (COLOURS - np.array([10, 20, 30])) / 2).max() <= 1


def test_what_is_no_image(flexlite):
    whole = Path(png(Image.effect_noise((64, 64), 50))).read_bytes()
    Path("cut.png").write_bytes(whole[:2000])
    Path("page.jpg").write_text("<!DOCTYPE html>")
    model = models.echo([1, 2, 3, 3])
    assert "cut.png: cannot decode the image" in flexlite.refusal("run", model, "cut.png")
    assert "page.jpg is none of PNG, JPEG" in flexlite.refusal("run", model, "page.jpg")
    assert "has no height and width" in flexlite.refusal("run", models.echo([1, 9]), "x.png")


def tone(rate):
    """A tenth of a second, which fades in and out."""
    times = np.arange(rate // 10) / rate
    return 0.5 * np.sin(2 * np.pi * 440 * times) * np.sin(10 * np.pi * times)


@pytest.mark.parametrize(
    ("rate", "channels", "subtype", "tolerance"),
    [
        (8000, [1], "PCM_16", 1e-4),
        (8000, [1], "PCM_U8", 1e-2),
        (8000, [1], "PCM_24", 1e-6),
        (8000, [1], "PCM_32", 1e-6),
        (8000, [1], "FLOAT", 1e-6),
        (8000, [1], "DOUBLE", 1e-6),
        (8000, [1], "ULAW", 2e-2),
        (8000, [1.5, 0.5], "PCM_16", 1e-4),
        (44100, [1, 1], "PCM_16", 1e-3),
    ],
)
def test_every_form_of_a_sound_gives_the_same(flexlite, rate, channels, subtype, tolerance):
    soundfile.write("x.wav", np.outer(tone(rate), channels), rate, subtype)
    samples = seen(flexlite, models.echo([800], notes=models.metadata(rate=8000)), "x.wav")
    assert np.abs(samples - tone(8000)).max() < tolerance


def test_windows_and_rates(flexlite):
    soundfile.write("x.wav", np.int16([1, 2, 3, 4, 5]), 8000)
    words = "x.wav", "--rate", 8000
    assert seen(flexlite, models.echo([1, 3], "int16"), *words).tolist() == [[1, 2, 3], [4, 5, 0]]
    assert (32768 * seen(flexlite, models.echo([1, -1]), *words)).round().tolist() == [
        [1, 2, 3, 4, 5]
    ]
    output = flexlite.output(models.echo([1, 3]), *words, "--top", 1)
    assert (output["mean_of_windows"], output["top"][0][0]["class"]) == (2, 1)
    assert "at 8000 Hz, but the model does not say" in flexlite.refusal(
        "run", "model.tflite", "x.wav"
    )
    assert "no row of samples" in flexlite.refusal("run", models.echo([1, 49, 10]), *words)
    Path("x.wav").write_text("RIFF, but no more")
    assert "cannot decode the sound" in flexlite.refusal("run", models.echo([3]), *words)
