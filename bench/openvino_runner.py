"""OpenVINO as a runner of a model's main graph. It reads .tflite files itself."""

from __future__ import annotations

from typing import Any

import numpy as np
import openvino

from tests.casekit.runners import Refused


class OpenVinoRunner:
    def __init__(self, path: str, threads: int) -> None:
        # Left to itself, it computes in 16 bits on a CPU that can.
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads,
        }
        self.compiled = openvino.Core().compile_model(path, "CPU", settings)
        self.request = self.compiled.create_infer_request()

    def feed(self, inputs: list[np.ndarray]) -> None:
        for port, value in zip(self.compiled.inputs, inputs, strict=True):
            self.request.set_tensor(port, openvino.Tensor(np.array(value)))

    def invoke(self) -> None:
        self.request.infer(share_outputs=True)

    def run(self, signature: str | None, inputs: Any) -> list[np.ndarray]:
        if signature is not None:
            raise Refused("OpenVINO has no signatures")
        self.feed(inputs)
        self.invoke()
        return [self.request.get_tensor(port).data.copy() for port in self.compiled.outputs]
