"""birdnetlib through flexlite.dropin, against tflite-runtime."""

import numpy as np
import pytest
import soundfile

from tests.clients.kit import run

RATE = 48000


def whistle(start_hz, end_hz, seconds):
    pitch = np.linspace(start_hz, end_hz, int(seconds * RATE))
    return np.sin(2 * np.pi * np.cumsum(pitch) / RATE) * np.hanning(pitch.size) ** 0.3


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Of four songs of 3 s each, over faint noise."""
    pause = np.zeros(RATE // 12)
    songs = [
        [whistle(4100, 3900, 0.4), pause, whistle(3400, 3350, 0.4), np.zeros(RATE)],
        [whistle(5500, 2000, 0.25), pause],
        [whistle(7000, 3500, 0.04), pause[:1500]],
        [whistle(380, 360, 0.35), pause, pause],
    ]
    sound = np.concatenate([np.resize(np.concatenate(song), 3 * RATE) for song in songs])
    sound += np.random.default_rng(1).normal(0, 0.02, sound.size)
    path = tmp_path_factory.mktemp("birds") / "songs.wav"
    soundfile.write(path, sound / 2, RATE)
    ours, theirs = run("birds.py", path, dropin=True), run("birds.py", path)
    assert ours["runtime"] == "flexlite.interpreter"
    assert theirs["runtime"] == "tflite_runtime.interpreter"
    return ours, theirs


@pytest.mark.parametrize(("name", "width"), [("scores", 6522), ("embeddings", 1024)])
def test_every_value(results, name, width):
    ours, theirs = (np.array(result[name]) for result in results)
    assert ours.shape == theirs.shape == (4, width)
    print(f"{name} up to {theirs.max():.3g} differ by {np.abs(ours - theirs).max():.2g}")
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", ["detections", "species"])
def test_what_is_found(results, name):
    ours, theirs = (result[name] for result in results)
    print(f"{len(theirs)} {name}")
    assert theirs and ours == pytest.approx(theirs, abs=1e-3)
