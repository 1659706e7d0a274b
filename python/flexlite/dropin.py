"""Makes a program that imports LiteRT or tflite_runtime run on flexlite, unchanged.

    python -m flexlite.dropin app.py [ARGUMENT...]
    python -m flexlite.dropin -m module [ARGUMENT...]

Importing this module first does the same. Nothing on the disk changes, and the other modules of
an installed LiteRT, such as its schema, stay its own. The workers of multiprocessing follow, but
programs that are started in other ways do not.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import multiprocessing.spawn
import os
import runpy
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

_ALIASES = {
    "tflite_runtime.interpreter": "flexlite.interpreter",
    "ai_edge_litert.interpreter": "flexlite.interpreter",
    "ai_edge_litert.compiled_model": "flexlite.compiled_model",
    "ai_edge_litert.tensor_buffer": "flexlite.tensor_buffer",
    "ai_edge_litert.cpu_kernel_mode": "flexlite.options",
    "ai_edge_litert.cpu_options": "flexlite.options",
    "ai_edge_litert.environment": "flexlite.options",
    "ai_edge_litert.hardware_accelerator": "flexlite.options",
    "ai_edge_litert.options": "flexlite.options",
}

# The versions whose interfaces flexlite has.
_PACKAGES = {"tflite_runtime": "2.19.1", "ai_edge_litert": "2.4.1"}


class _StandIns:
    """Finds and loads the modules with these names."""

    def __init__(self, names: dict[str, str]) -> None:
        self._names = names

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self._names:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=name in _PACKAGES)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in _PACKAGES:
            vars(module)["__version__"] = _PACKAGES[name]
        else:
            sys.modules[name] = importlib.import_module(_ALIASES[name])


class _ImportsThisModule:
    def __reduce__(self) -> tuple[Any, ...]:
        return exec, ("import flexlite.dropin", {})


def _follow_into_workers() -> None:
    """A process that multiprocessing spawns unpickles this data before it imports the program."""
    prepare = multiprocessing.spawn.get_preparation_data
    extra = {"flexlite": _ImportsThisModule()}
    multiprocessing.spawn.get_preparation_data = lambda name: {**prepare(name), **extra}


def _install() -> None:
    _follow_into_workers()
    sys.meta_path.insert(0, _StandIns(_ALIASES))
    sys.meta_path.append(_StandIns(_PACKAGES))  # Last, so only for a package that is not installed.
    for name in _ALIASES:
        if sys.modules.pop(name, None):
            importlib.import_module(name)


def main(arguments: list[str]) -> int:
    is_module = arguments[:1] == ["-m"]
    sys.argv = arguments[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        wants_help = arguments[:1] in (["-h"], ["--help"])
        print(__doc__, file=sys.stdout if wants_help else sys.stderr)
        return 0 if wants_help else 2
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    elif os.path.exists(sys.argv[0]):
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        print(f"flexlite.dropin: there is no file '{sys.argv[0]}'", file=sys.stderr)
        return 2
    return 0


_install()

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
