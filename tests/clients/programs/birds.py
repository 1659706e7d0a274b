"""birds.py SOUND: what birdnetlib finds in it, and the species that it expects in New York."""

import json
import sys

import soundfile
from birdnetlib import RecordingBuffer
from birdnetlib.analyzer import Analyzer
from birdnetlib.species import SpeciesList

analyzer = Analyzer()
recording = RecordingBuffer(analyzer, *soundfile.read(sys.argv[1]), min_conf=0.05)
recording.analyze()
recording.extract_embeddings()
species = SpeciesList().return_list(lon=-74.0, lat=40.7, week_48=20, threshold=0.1)
results = {
    "runtime": type(analyzer.interpreter).__module__,
    "scores": [analyzer.predict(chunk)[0].tolist() for chunk in recording.chunks],
    "detections": {
        f"{found['start_time']} s: {found['label']}": found["confidence"]
        for found in recording.detections
    },
    "embeddings": [chunk["embeddings"] for chunk in recording.embeddings],
    "species": {found["scientific_name"]: float(found["threshold"]) for found in species},
}
print(json.dumps(results))
