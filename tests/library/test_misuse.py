"""Calls the C API in any order, with NULL and with numbers out of range.

What C cannot check is left alone: a handle is live or NULL, a buffer is as long as it is said to
be, a format has its arguments, and nobody frees what an interpreter owns.
"""

import ctypes
import os
import random
import re
from collections import defaultdict

import numpy as np
import pytest

from tests.casekit.build import LIBRARY, ROOT
from tests.casekit.isolation import isolated
from tests.library.prototypes import read_prototypes

MODELS = [str(path).encode() for path in sorted((ROOT / "examples").glob("*.tflite"))]
NUMBERS = [0, 0, 0, 0, 1, 1, 2, 3, 9, -1, -2, 1000, 2**31 - 1, -(2**31)]
DIMS = [1, 1, 1, 2, 3, 28, 28, 0, -1]
BUFFER_BYTES = 1 << 16
SPELLINGS = {"TfLiteOpaqueTensor*": "TfLiteTensor*", "TfLiteOpaqueContext*": "TfLiteContext*"}
OWNED = {"TfLiteModel*", "TfLiteInterpreterOptions*", "TfLiteInterpreter*", "FlexliteBuilder*"}
BORROWED = {"TfLiteSignatureRunner*", "TfLiteTensor*", "TfLiteContext*"}
UNCHECKABLE = re.compile(r"TfLiteTensor(Free|DataFree|Reset)|SetNonCpuAllocation|ReportError")
IN_REGISTERS = {"TfLiteQuantizationParams", "TfLiteQuantization"}


class Ints(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("count", ctypes.c_size_t))


class AnyStruct(ctypes.Structure):
    _fields_ = (("room", ctypes.c_char * BUFFER_BYTES),)


def is_struct(kind):
    return bool(re.fullmatch(r"\w+(Options|Use|Tensor|Delegate|Registration)", kind))


def load():
    """Each function that ctypes can call without knowing its structs."""
    library = ctypes.CDLL(str(LIBRARY))
    functions = {}
    for prototype in read_prototypes():
        by_value = any(is_struct(kind) or kind in IN_REGISTERS for kind in prototype.types)
        if hasattr(library, prototype.name) and not by_value:
            function = getattr(library, prototype.name)
            function.restype = AnyStruct if is_struct(prototype.result) else ctypes.c_void_p
            function.argtypes = [
                Ints if kind == "FlexliteInts" else ctypes.c_void_p for kind in prototype.types
            ]
            functions[prototype] = function
    return functions


FUNCTIONS = load()


def announce(call):
    """After a crash, the last line names the call."""
    os.write(1, f"\n{call}: ".encode())


@pytest.mark.parametrize("number", [0, 1, -1])
def test_every_function_takes_null(number):
    def argument(kind):
        if kind == "FlexliteInts":
            return Ints(None, number)
        return None if kind.endswith("*") or kind in ("callback", "va_list") else number

    def call_all():
        for prototype, function in FUNCTIONS.items():
            announce(prototype.name)
            function(*map(argument, prototype.types))
        return len(FUNCTIONS)

    outcome = isolated(call_all, 60)
    assert outcome.error is None, outcome.explain(outcome.error)
    assert outcome.value > 200


class Client:
    """Keeps the handles that it has been given, and calls whatever comes to mind."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.handles = defaultdict(dict)  # By type: each handle, and the interpreter it dies with.
        self.texts = {b"", b"nothing", b"%s%n", *MODELS}
        self.buffers = []
        self.invocations = 0
        kept = OWNED | BORROWED
        self.choices = [
            prototype
            for prototype in FUNCTIONS
            if kept & {SPELLINGS.get(kind, kind) for kind in (prototype.result, *prototype.types)}
            and not UNCHECKABLE.search(prototype.name)
        ]
        self.weights = [self.weight(prototype.name) for prototype in self.choices]

    @staticmethod
    def weight(name):
        if re.search(r"Invoke$|AllocateTensors|Get(In|Out)putTensor$|Resize", name):
            return 10
        return 3 if re.search(r"Create|GetSignature|Name$", name) else 1

    def buffer(self, contents):
        self.buffers.append(ctypes.create_string_buffer(contents, BUFFER_BYTES))
        return ctypes.addressof(self.buffers[-1])

    def pointer(self, kind):
        if kind in OWNED | BORROWED:
            return self.random.choice(list(self.handles[kind]) or [None])
        if kind == "char*":
            return self.buffer(self.random.choice(sorted(self.texts)))
        if kind in ("int*", "int32_t*"):
            dims = self.random.choices(DIMS, k=BUFFER_BYTES // 64)
            return self.buffer(
                np.int32(dims if self.random.random() < 0.9 else [2**30] * 9).tobytes()
            )
        return self.buffer(b"") if kind in ("void*", "size_t*") or kind.endswith("**") else None

    def argument(self, kind, name, earlier):
        if kind == "FlexliteInts":
            return Ints(self.pointer("int*"), self.random.randrange(4))
        if kind.endswith("*"):
            return self.pointer(SPELLINGS.get(kind, kind)) if self.random.random() < 0.93 else None
        if kind in ("callback", "va_list"):
            return None
        if kind == "_Bool":
            return self.random.randrange(2)
        if re.search("size|bytes|length|count|num_str", name):
            return self.size(earlier)
        return self.random.choice(NUMBERS)

    def size(self, earlier):
        if earlier and earlier[0] in self.handles["TfLiteTensor*"] and self.random.random() < 0.6:
            return min(
                self.call_by_name("TfLiteTensorByteSize", earlier[0]) or 0, BUFFER_BYTES // 16
            )
        return self.random.choice([0, 1, 2, 3, 3, 4, 13, 64])

    @staticmethod
    def call_by_name(name, *arguments):
        return next(f for prototype, f in FUNCTIONS.items() if prototype.name == name)(*arguments)

    def owner_of(self, handle):
        if handle in self.handles["TfLiteInterpreter*"]:
            return handle
        return next((self.handles[k][handle] for k in BORROWED if handle in self.handles[k]), None)

    def forget(self, owner, kinds):
        for kind in kinds:
            self.handles[kind] = {h: o for h, o in self.handles[kind].items() if o != owner}

    def call(self, prototype):
        arguments = []
        for kind, name in zip(prototype.types, prototype.names, strict=True):
            arguments.append(self.argument(kind, name, arguments))
        announce(f"{prototype.name}{arguments}")
        result = FUNCTIONS[prototype](*arguments)
        first = arguments[0] if arguments else None
        if re.search("(Delete|Finish)$", prototype.name) and first:
            del self.handles[prototype.types[0]][first]
            self.forget(first, BORROWED)
        kind = SPELLINGS.get(prototype.result, prototype.result)
        if result and kind in OWNED | BORROWED:
            self.handles[kind][result] = self.owner_of(first) if kind in BORROWED else None
        elif result and kind == "char*" and re.search("Name$|Key$", prototype.name):
            self.texts.add(ctypes.string_at(result))
        elif prototype.name.endswith("Invoke"):
            self.invocations += not (result or 0) % 2**32

    def wander(self, calls):
        for prototype in self.random.choices(self.choices, self.weights, k=calls):
            self.call(prototype)
        return self.invocations


@pytest.mark.parametrize("seed", range(8))
def test_calls_in_any_order(seed):
    outcome = isolated(lambda: Client(seed).wander(4000), 120)
    assert outcome.error is None, outcome.explain(outcome.error)
    assert outcome.value > 0, "no invocation succeeded, so the calls were too wild to test much"
