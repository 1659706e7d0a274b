"""Two wake-word packages on our libtensorflowlite_c.so, against the one that they ship."""

import subprocess

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from tests.casekit.build import BUILD
from tests.clients.kit import run

RATE = 16000
PHRASES = ["alexa", "what is the weather like", "hey jarvis", "okay nabu", "hey mycroft"]


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    parts = [np.zeros(2 * RATE)]
    for phrase in PHRASES:
        subprocess.run(["espeak-ng", "-v", "en-us", "-w", folder / "one.wav", phrase], check=True)
        sound, rate = soundfile.read(folder / "one.wav")
        parts += [resample_poly(sound, RATE, rate), np.zeros(RATE)]
    (np.concatenate(parts) * 24000).astype("<i2").tofile(folder / "all.raw")
    return folder / "all.raw"


# The first has int8 models, where rounding shows: on this speech, the shipped library and
# tflite-runtime 2.14 differ by 0.023.
@pytest.mark.parametrize(
    ("package", "tolerance"), [("pymicro_wakeword", 0.025), ("pyopen_wakeword", 1e-4)]
)
def test_the_whole_trace_of_scores(speech, package, tolerance):
    ours = run("wake_words.py", package, speech, BUILD / "libtensorflowlite_c.so")
    theirs = run("wake_words.py", package, speech)
    assert ours["is_flexlite"] and not theirs["is_flexlite"]
    assert max(theirs["traces"]["alexa"]) > 0.9
    differences = []
    for model, expected in theirs["traces"].items():
        difference = np.abs(np.subtract(ours["traces"][model], expected)).max()
        print(f"{model}: {len(expected)} scores up to {max(expected):.3f}, off by {difference:.2g}")
        differences.append(difference)
    assert np.max(differences) <= tolerance
