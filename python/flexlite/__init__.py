"""A TensorFlow Lite runtime that runs Flex ops without TensorFlow.

`Model` is for new code. `Interpreter` and `CompiledModel` are those of LiteRT.
"""

import importlib
from typing import TYPE_CHECKING

from flexlite._native import VERSION as __version__
from flexlite.delegates import Delegate, delegate_path, enable_flex_in_litert, load_delegate
from flexlite.interpreter import Interpreter, OpResolverType, SignatureRunner

# A program needs only one of the three ways in, so these load on first use.
_MODULES = {"CompiledModel": "compiled_model", "Model": "model", "TensorBuffer": "tensor_buffer"}

if TYPE_CHECKING:
    from flexlite.compiled_model import CompiledModel
    from flexlite.model import Model
    from flexlite.tensor_buffer import TensorBuffer
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'flexlite' has no attribute '{name}'")
        return getattr(importlib.import_module(f"flexlite.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "CompiledModel",
    "Delegate",
    "Interpreter",
    "Model",
    "OpResolverType",
    "SignatureRunner",
    "TensorBuffer",
    "__version__",
    "delegate_path",
    "enable_flex_in_litert",
    "load_delegate",
]
