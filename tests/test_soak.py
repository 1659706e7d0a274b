"""Memory stays flat while shapes keep changing. `make test-soak` makes it a million invocations."""

import ctypes
import gc
import os
import random

import pytest
from ai_edge_litert.interpreter import load_delegate

from bench.contestants import resident_megabytes
from tests.casekit import cases
from tests.casekit.build import LIBRARY, PLUGIN
from tests.casekit.runners import LibraryRunner, ModuleRunner
from tests.casekit.suites import CASES, find_cases

INVOCATIONS = int(os.environ.get("SOAK_INVOCATIONS", "1500"))
WARM_UP = 500
LONGEST = 6

# A leak of the smallest block, once in each invocation, would pass the first.
MOST_HEAP_GROWTH = 24_000
MOST_RESIDENT_GROWTH = 2_000_000

# The axes of the inputs that change.
MODELS = {
    "rnn_lstm_classifier": (0, 1),
    "text_vectorization_classifier": (0,),
    "train_dense_adam": (0,),
}

HOSTS = {
    "runtime": lambda path: LibraryRunner(str(LIBRARY), path, 2),
    "plugin": lambda path: ModuleRunner(
        "ai_edge_litert.interpreter", path, 1, experimental_delegates=[load_delegate(str(PLUGIN))]
    ),
}


class MallocInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("between", ctypes.c_size_t * 2),
        ("in_use", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def memory_in_use():
    """On the heap, and resident."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    info = mallinfo()
    return info.mapped + info.in_use, 1e6 * resident_megabytes()


def resized(inputs, axes, lengths):
    def resize(x):
        for axis, length in zip(axes, lengths, strict=True):
            x = x.take(range(length), axis, mode="wrap")
        return x

    return cases.each(resize, inputs)


@pytest.fixture(scope="module")
def models():
    with find_cases([CASES / "converted.tar.xz"], f"^({'|'.join(MODELS)})$") as paths:
        yield {path.stem: path for path in paths}


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("name", MODELS)
def test_memory_stays_flat(models, name, host):
    step = next(
        s for s, _ in cases.load(models[name]) if "train" not in name or s.signature == "train"
    )
    runner = HOSTS[host](str(models[name]))
    axes, choose = MODELS[name], random.Random(1)
    feeds = [
        resized(step.inputs, axes, choose.choices(range(1, LONGEST + 1), k=len(axes)))
        for _ in range(LONGEST**2)
    ]

    def memory_after(invocations):
        for _ in range(invocations):
            runner.run(step.signature, choose.choice(feeds))
        for inputs in feeds:  # Both readings follow the same shapes.
            runner.run(step.signature, inputs)
        return memory_in_use()

    heap, resident = memory_after(WARM_UP)
    later_heap, later_resident = memory_after(INVOCATIONS)
    print(f"heap {later_heap - heap:+} bytes, resident {later_resident - resident:+.0f}")
    assert later_heap - heap < MOST_HEAP_GROWTH
    assert later_resident - resident < MOST_RESIDENT_GROWTH
