"""A TensorFlow Lite runtime that runs Flex ops without TensorFlow.

`Model` is for new code. `Interpreter` and `CompiledModel` are those of LiteRT.
"""

from flexlite._native import VERSION as __version__
from flexlite.compiled_model import CompiledModel
from flexlite.delegates import Delegate, delegate_path, enable_flex_in_litert, load_delegate
from flexlite.interpreter import Interpreter, OpResolverType, SignatureRunner
from flexlite.model import Model
from flexlite.tensor_buffer import TensorBuffer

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
