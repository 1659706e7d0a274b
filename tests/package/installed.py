"""Checks an installed flexlite, with nothing but NumPy beside it. Takes the folder of examples."""

import ctypes
import importlib.metadata
import pickle
import sys
from pathlib import Path

import numpy as np

import flexlite

examples = Path(sys.argv[1])
assert Path(flexlite.__file__).is_relative_to(sys.prefix), flexlite.__file__
assert flexlite.__version__ == importlib.metadata.version("flexlite")

files = [file for file in importlib.metadata.files("flexlite") if file.suffix != ".pyc"]
package = {file.name for file in files if file.parts[0] == "flexlite" and file.suffix != ".py"}
assert package == {"_native.abi3.so", "_native.pyi", "libflexlite_delegate.so", "py.typed"}, package
assert {file.parts[0] for file in files if file.name != "flexlite"} == {
    "flexlite",
    f"flexlite-{flexlite.__version__}.dist-info",
}
licences = {"/".join(file.parts[2:]) for file in files if "licenses" in file.parts}
assert licences == {"LICENSE", "src/text/unicode/LICENSE"}, licences
for file in files:
    assert file.suffix != ".so" or b".symtab\0" not in file.read_binary(), f"{file} is not stripped"
assert ctypes.CDLL(flexlite.delegate_path()).tflite_plugin_create_delegate

model = pickle.loads(pickle.dumps(flexlite.Model(examples / "digits_lstm.tflite")))
assert model(np.load(examples / "digit.npy")).argmax() == 5

# Before Python 3.12, None can be freed, which an extension built on later headers may forget.
interpreter = flexlite.Interpreter(examples / "digits_lstm.tflite")
references = sys.getrefcount(None)
for _ in range(1000):
    interpreter.get_input_details()
assert sys.getrefcount(None) > references - 500

print(f"  flexlite {flexlite.__version__} reads the digit with NumPy {np.__version__}")
