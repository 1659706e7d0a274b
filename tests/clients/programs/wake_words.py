"""wake_words.py PACKAGE SOUND [LIBRARY]: every score of each of the package's models.

The sound is raw, with 16 bits at 16 kHz. Without a library, the package takes the one it ships.
"""

import importlib
import json
import sys
from pathlib import Path

name, sound, *library = sys.argv[1:]
package = importlib.import_module(name)
options = {"libtensorflowlite_c_path": library[0]} if library else {}
audio = Path(sound).read_bytes()
chunks = [audio[start : start + 2560] for start in range(0, len(audio), 2560)]

if name == "pymicro_wakeword":
    front_end = package.MicroWakeWordFeatures()
    open_model = package.MicroWakeWord.from_builtin
else:
    front_end = package.OpenWakeWordFeatures.from_builtin(**options)
    open_model = package.OpenWakeWord.from_builtin
features = [frame for chunk in chunks for frame in front_end.process_streaming(chunk)]

traces = {}
for model in package.Model:
    detector = open_model(model, **options)
    if name == "pymicro_wakeword":
        traces[model.value] = [detector.process_streaming_prob(frame) for frame in features]
    else:
        traces[model.value] = [
            score for frame in features for score in detector.process_streaming(frame)
        ]
print(json.dumps({"is_flexlite": hasattr(detector.lib, "FlexliteVersion"), "traces": traces}))
