"""Races the litert-torch models against LiteRT's CompiledModel, and prints Markdown tables.

python -m bench.torch FOLDER MODEL.QUANTIZATION...

`make bench-torch` fills the folder. Both sides keep the language model's cache in place.
"""

from __future__ import annotations

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tests.torch import catalog

PACKAGES = ["flexlite", "ai_edge_litert"]
LANGUAGE_MODEL = "smollm2"
# Long enough for the threads of the other side to stop spinning.
PAUSE_SECONDS = 0.02


def compile_model(package: str, path: Path, threads: int) -> Any:
    module = importlib.import_module(f"{package}.compiled_model")
    options = importlib.import_module(f"{package}.options")
    cpu = options.CpuOptions(num_threads=threads)
    return module.CompiledModel.from_file(str(path), options=options.Options(cpu_options=cpu))


def bind(compiled: Any, key: str, values: catalog.Tensors) -> Callable[[], None]:
    """A call of one signature. An output shares the buffer of the input with its name."""
    ports = compiled.get_signature_list()[key]
    details = compiled.get_input_tensor_details(key)
    inputs = {name: compiled.create_input_buffer_by_name(key, name) for name in ports["inputs"]}
    for name, buffer in inputs.items():
        # Only the time counts, so a quantised input needs no scale.
        buffer.write(values[name].astype(details[name]["dtype"]))
    outputs = {
        name: inputs[name] if name in inputs else compiled.create_output_buffer_by_name(key, name)
        for name in ports["outputs"]
    }
    return lambda: compiled.run_by_name(key, inputs, outputs)


def calls_of(model: str, sample: catalog.Tensors) -> dict[str, catalog.Tensors]:
    if model != LANGUAGE_MODEL:
        return {"serving_default": sample}
    length, tokens = catalog.PREFILL_LENGTH, sample["tokens"]
    return {
        f"prefill_{length}": sample | catalog.text_inputs(tokens, 0, length),
        "decode": sample | catalog.text_inputs(tokens, length, length + 1),
    }


def race(calls: list[Callable[[], None]], turns: int) -> list[float]:
    """The median seconds of each call. In a turn, it runs once to warm the caches."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(turns):
        for call, seconds in zip(calls, times, strict=True):
            time.sleep(PAUSE_SECONDS)
            call()
            start = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds) for seconds in times]


def measure(folder: Path, variant: str, threads: int, turns: int) -> list[str]:
    """The cells of one row."""
    model, quantization = variant.split(".")
    path = catalog.model_path(folder, model, quantization)
    sides = [compile_model(package, path, threads) for package in PACKAGES]
    cells = [model, quantization, str(threads)]
    for key, values in calls_of(model, dict(np.load(catalog.sample_path(folder, model)))).items():
        ours, peer = race([bind(side, key, values) for side in sides], turns)
        if model == LANGUAGE_MODEL:
            cells += [f"{values['tokens'].size / seconds:.0f}" for seconds in (ours, peer)]
        else:
            cells += [f"{1e3 * seconds:.2f}" for seconds in (ours, peer)]
        cells.append(f"{peer / ours:.2f}x")
    return cells


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--turns", type=int, default=7)
    args = parser.parse_args()
    generative = [name for name in args.variants if name.startswith(LANGUAGE_MODEL)]
    others = [name for name in args.variants if name not in generative]
    for variants, measures in (
        (others, ["ms"]),
        (generative, ["Prefill, tokens/s", "Decode, tokens/s"]),
    ):
        if variants:
            figures = [title for name in measures for title in (name, "LiteRT", "Speed")]
            print_row(["Model", "Weights", "Threads", *figures])
            print_row(["---", "---", *["--:"] * (1 + len(figures))])
            for variant in variants:
                for threads in args.threads:
                    print_row(measure(args.folder, variant, threads, args.turns))
            print()


if __name__ == "__main__":
    main()
