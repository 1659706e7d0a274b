"""Programs that were written for LiteRT, unchanged."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.package.models import DIGITS

PROGRAM = f"""
import sys
import numpy as np
interpreter = Interpreter({str(DIGITS)!r})
interpreter.allocate_tensors()
interpreter.set_tensor(0, np.load({str(DIGITS.with_name("digit.npy"))!r}))
interpreter.invoke()
digit = interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).argmax()
print(Interpreter.__module__, digit, *sys.argv[1:])
"""


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    "imports",
    [
        "from tflite_runtime.interpreter import Interpreter",
        "import ai_edge_litert.interpreter; Interpreter = ai_edge_litert.interpreter.Interpreter",
    ],
)
def test_a_script_with_its_neighbours_and_arguments(tmp_path, imports):
    (tmp_path / "neighbour.py").write_text(imports)
    (tmp_path / "app.py").write_text("from neighbour import Interpreter" + PROGRAM)
    for start, folder in ([tmp_path / "app.py"], None), (["-m", "app"], tmp_path):
        result = python("-m", "flexlite.dropin", *start, "--fast", cwd=folder)
        assert result.stdout == "flexlite.interpreter 5 --fast\n", result.stderr


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_of_multiprocessing_follow(tmp_path, method):
    (tmp_path / "app.py").write_text(f"""import multiprocessing
from tflite_runtime.interpreter import Interpreter
def work():
    print(Interpreter.__module__)
if __name__ == "__main__":
    worker = multiprocessing.get_context({method!r}).Process(target=work)
    worker.start()
    worker.join()""")
    result = python("-m", "flexlite.dropin", tmp_path / "app.py", timeout=120)
    assert result.stdout == "flexlite.interpreter\n", result.stderr


def test_importing_it_leaves_the_rest_of_litert():
    imports = """import ai_edge_litert.interpreter, flexlite.dropin
from ai_edge_litert import interpreter, schema_py_generated
from ai_edge_litert.compiled_model import CompiledModel
assert CompiledModel is flexlite.CompiledModel
Interpreter = interpreter.Interpreter"""
    result = python("-c", imports + PROGRAM)
    assert result.stdout == "flexlite.interpreter 5\n", result.stderr


def test_it_needs_no_litert(tmp_path):
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / folder.name).symlink_to(folder)
    imports = "import flexlite.dropin; from ai_edge_litert.interpreter import Interpreter"
    result = python("-S", "-c", imports + PROGRAM, cwd=tmp_path)
    assert result.stdout == "flexlite.interpreter 5\n", result.stderr


def test_usage_errors():
    assert python("-m", "flexlite.dropin").returncode == 2
    assert "no file 'absent.py'" in python("-m", "flexlite.dropin", "absent.py").stderr


def test_one_call_gives_stock_litert_its_flex_ops():
    imports = "from ai_edge_litert.interpreter import Interpreter\n"
    assert "Select TensorFlow op" in python("-c", imports + PROGRAM).stderr
    result = python("-c", imports + "import flexlite; flexlite.enable_flex_in_litert()" + PROGRAM)
    assert result.stdout == "ai_edge_litert.interpreter 5\n", result.stderr
