"""libflexlite_delegate.so, in stock LiteRT and in flexlite itself."""

import ctypes
import gc
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tests.casekit.build import BUILD, PLUGIN, ROOT
from tests.casekit.runners import ModuleRunner, Refused
from tests.casekit.suites import ARCHIVES
from tests.modelkit import Interpreter, Model, Type, run

LITERT = "ai_edge_litert.interpreter"
X = np.float32([1, 2, 3])


@pytest.fixture(params=["litert", "flexlite"])
def hosted(request, tmp_path):
    """Opens a model in one of the two hosts, with the plug-in applied."""
    opened = []

    def open_model(model):
        path = tmp_path / "model.tflite"
        path.write_bytes(bytes(model))
        if request.param == "litert":
            delegates = [litert.load_delegate(str(PLUGIN))]
            return ModuleRunner(LITERT, str(path), 1, experimental_delegates=delegates)
        opened.append(Interpreter(path, delegate=str(PLUGIN)))
        return opened[-1]

    yield open_model
    for interpreter in opened:
        interpreter.close()


def conform(suite, *arguments, **environment):
    (archive,) = (path for path in ARCHIVES if path.name.startswith(suite))
    command = [sys.executable, "-m", "tests.casekit.conform", "--module", LITERT, archive]
    result = subprocess.run(
        [*command, *arguments],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def preloading():
    return " ".join([os.environ.get("LD_PRELOAD", ""), str(PLUGIN)])


def test_the_delegate_cases():
    conform("delegate", "--delegate", PLUGIN)


def test_converted_rnns_and_loops_with_nothing_but_ld_preload():
    conform("converted", "-k", "^(rnn_|loop_(growing|scan))", LD_PRELOAD=preloading())


def test_the_flex_cases_with_state_or_strings():
    conform("flex", "--delegate", PLUGIN, "-k", "tensor_(list|array)|ctc|variable|string")


def test_options_are_refused():
    with pytest.raises(ValueError, match="has no options, but was given 'speed'"):
        litert.load_delegate(str(PLUGIN), {"speed": "high"})


def ints(graph, value):
    return graph.constant(np.array(value, np.int32))


def flex(graph, op, inputs, dtype, **attrs):
    output = graph.tensor([], dtype)
    graph.flex(op, inputs, [output], **attrs)
    return output


def stack(graph, items):
    return flex(graph, "TensorListStack", [items, ints(graph, [3])], "float32")


def loop_with_history():
    """Pushes `count` multiples of x, and carries the list as it was one and two pushes ago."""
    model = Model()
    types = ["int32", "float32", "variant", "variant", "variant"]
    condition, body, main = model.graph("condition"), model.graph("body"), model.main
    left, *_ = (condition.input([], dtype) for dtype in types)
    condition.builtin("GREATER", [left, ints(condition, 0)], [condition.output([], "bool")])

    left, x, items, previous, _ = (body.input([], dtype) for dtype in types)
    fewer, doubled = body.tensor([], "int32"), body.tensor([])
    body.builtin("SUB", [left, ints(body, 1)], [fewer], schema.SubOptionsT())
    body.builtin("ADD", [x, x], [doubled], schema.AddOptionsT())
    longer = flex(body, "TensorListPushBack", [items, x], "variant")
    body.table.outputs = [
        fewer,
        doubled,
        longer,
        *(flex(body, "Identity", [v], "variant") for v in (items, previous)),
    ]

    count, x = main.input([], "int32"), main.input([3])
    limits = [ints(main, [3]), ints(main, -1)]
    empty = flex(main, "EmptyTensorList", limits, "variant", element_dtype=Type("float32"))
    results = [main.tensor([], dtype) for dtype in types]
    options = schema.WhileOptionsT(condition.index, body.index)
    main.builtin("WHILE", [count, x, empty, empty, empty], results, options)
    main.table.outputs = [stack(main, items) for items in results[2:]]
    return model


def test_a_loop_that_carries_a_list_and_its_previous_versions(hosted):
    runner = hosted(loop_with_history())
    for count in 5, 3, 9:
        rows = X * 2 ** np.arange(count, dtype=np.float32)[:, None]
        for age, got in enumerate(runner.run(None, [np.array(count, np.int32), X])):
            np.testing.assert_array_equal(got, rows[: count - age])


class MallocInfo(ctypes.Structure):
    _fields_ = tuple((f"field{i}", ctypes.c_size_t) for i in range(10))


def heap_bytes():
    function = ctypes.CDLL(None).mallinfo2
    function.restype = MallocInfo
    info = function()
    return info.field4 + info.field7  # Mapped blocks, and those in use on the heap.


def test_memory_stays_flat(hosted):
    runner = hosted(loop_with_history())
    runner.feed([np.array(20, np.int32), X])
    readings = []
    for _ in range(3):
        for _ in range(1000):
            runner.invoke()
        readings.append(heap_bytes())
    assert readings[2] - readings[1] < 16_000  # One lost id in each run would be 128,000.


def accumulator():
    """`add` and `read` share a Flex variable, whose handle passes through a builtin IF."""
    model = Model()
    main, read, branch = model.main, model.graph("read"), model.graph("branch")

    def handle(graph):
        return flex(graph, "VarHandleOp", [], "resource", shared_name="total")

    x = main.input([3])
    main.flex("AssignVariableOp", [handle(main), x], [])
    main.table.outputs = [flex(main, "Neg", [x], "float32")]
    main.signature("store", {"x": x}, {"y": main.table.outputs[0]})
    branch.table.outputs = [
        flex(branch, "ReadVariableOp", [branch.input([], "resource")], "float32")
    ]
    flag, y = read.input([1], "bool"), read.output([3])
    read.builtin("IF", [flag, handle(read)], [y], schema.IfOptionsT(branch.index, branch.index))
    read.signature("read", {"flag": flag}, {"y": y})
    return model


def test_signatures_share_resources_and_interpreters_do_not(hosted):
    runners = [hosted(accumulator()) for _ in range(2)]
    for scale, runner in enumerate(runners):
        runner.run("store", {"x": X * scale})
    for scale, runner in enumerate(runners):
        np.testing.assert_array_equal(
            runner.run("read", {"flag": np.array([True])})["y"], X * scale
        )


def counter():
    """Counts its runs in a Flex variable, which an initialiser sets to 10."""
    model = Model()
    main, setup = model.main, model.graph("setup")
    here, there = (flex(g, "VarHandleOp", [], "resource", shared_name="n") for g in (main, setup))
    setup.flex("AssignVariableOp", [there, ints(setup, 10)], [])
    main.builtin("CALL_ONCE", [], [], schema.CallOnceOptionsT(setup.index))
    count = flex(main, "ReadVariableOp", [here], "int32")
    main.table.outputs = [flex(main, "AddV2", [count, ints(main, 1)], "int32")]
    main.flex("AssignVariableOp", [here, *main.table.outputs], [])
    return model


def test_the_initialiser_runs_again_only_when_its_variable_changes_hands():
    create = ctypes.CDLL(str(PLUGIN)).FlexliteFlexDelegateCreate
    create.restype = ctypes.c_void_p
    refuse = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 1)
    # A TfLiteDelegate with a Prepare, and the flag that allows dynamic tensors.
    failing = (ctypes.c_void_p * 7)(0, ctypes.cast(refuse, ctypes.c_void_p), 0, 0, 0, 1)
    with Interpreter(counter()) as runner:

        def count_after(delegate):
            handle = ctypes.c_void_p(runner.interpreter)
            runner.library.TfLiteInterpreterModifyGraphWithDelegate(handle, delegate)
            return runner.run(None, [])[0]

        plugin = ctypes.c_void_p(create())
        delegates = [failing, failing, plugin, plugin, failing, failing]
        assert [count_after(delegate) for delegate in delegates] == [11, 12, 11, 12, 11, 12]


def test_a_resource_of_the_host_is_not_taken_for_ours(hosted):
    model = Model()
    graph = model.main
    handle = graph.tensor([], "resource", name="theirs")
    graph.builtin("VAR_HANDLE", [], [handle], schema.VarHandleOptionsT("", "v"))
    graph.table.outputs = [flex(graph, "ReadVariableOp", [handle], "float32")]
    with pytest.raises(Refused, match="'theirs': it holds a resource that this delegate did not"):
        hosted(model).run(None, [])


def bare_ops():
    model = Model()
    graph = model.main
    pieces = [graph.tensor([]) for _ in X]
    graph.custom("Unpack", [graph.input([3])], pieces, flexbuffers.Dumps({"num": 3, "T": 0}))
    types = {"SrcT": schema.TensorType.FLOAT32, "DstT": schema.TensorType.INT64}
    graph.custom("Cast", pieces[2:], [graph.output([], "int64")], flexbuffers.Dumps(types))
    return model


def test_ops_under_their_bare_names(hosted):
    assert hosted(bare_ops()).run(None, [X])[0] == 3
    assert run(bare_ops(), X)[0] == 3


@pytest.mark.parametrize(
    ("op", "outputs", "message"),
    [
        ("NonExistentOp", 1, "while processing attributes of 'NonExistentOp'"),
        ("Identity", 2, "Unexpected number of outputs"),
        ("Cast", 1, "while executing 'Cast' via Eager"),
        (None, 1, "Invalid NodeDef in Flex op"),
    ],
)
def test_faults_show_in_invoke(hosted, op, outputs, message):
    model = Model()
    graph = model.main
    x, results = graph.tensor([3]), [graph.output([3]) for _ in range(outputs)]
    graph.builtin("NEG", [graph.input([3])], [x])
    graph.flex(op, [x], results) if op else graph.custom("FlexMul", [x, x], results)
    runner = hosted(model)
    runner.feed([X])
    with pytest.raises((Refused, RuntimeError), match=rf"node 1 \(Flex.*{message}"):
        runner.invoke()


def test_the_delegate_may_go_before_its_interpreter():
    delegate = litert.load_delegate(str(PLUGIN))
    interpreter = litert.Interpreter(
        model_content=bytes(bare_ops()), experimental_delegates=[delegate]
    )
    interpreter._delegates = []
    del delegate
    gc.collect()
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], X)
    interpreter.invoke()
    assert interpreter.get_tensor(interpreter.get_output_details()[0]["index"]) == 3


APP = """
import numpy as np
%s
interpreter.allocate_tensors()
interpreter.set_tensor(0, np.float32([1, 2, 3]))
interpreter.invoke()
print(interpreter.get_tensor(1))
"""

PROGRAM = """
#include <stdio.h>

#include "flexlite_delegate.h"

int main(void) {
    TfLiteModel *model = TfLiteModelCreateFromFile("model.tflite");
    %s
    float x[] = {1, 2, 3};
    const TfLiteTensor *output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
    if (status || TfLiteInterpreterAllocateTensors(interpreter) ||
        TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 0), x, sizeof x) ||
        TfLiteInterpreterInvoke(interpreter) || TfLiteTensorCopyToBuffer(output, x, sizeof x)) {
        return 1;
    }
    printf("%%s %%g", output->delegate ? "delegated" : "native", x[2]);
}
"""


class TestTheManual:
    @pytest.fixture(autouse=True)
    def folder_with_a_model(self, tmp_path, monkeypatch):
        model = Model()
        model.main.flex("Neg", [model.main.input([3])], [model.main.output([3])])
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        Path("model.tflite").write_bytes(bytes(model))
        Path("build").symlink_to(BUILD)

    def example(self, language):
        section = (ROOT / "docs/delegates.md").read_text().partition("## The Flex plug-in")[2]
        return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]

    def shell(self, command):
        return subprocess.run(command, shell=True, capture_output=True, text=True)

    def test_load_delegate(self):
        Path("app.py").write_text(APP % self.example("python"))
        assert self.shell("python app.py").stdout == "[-1. -2. -3.]\n"

    def test_preloading(self):
        stock = f"from {LITERT} import Interpreter\ninterpreter = Interpreter('model.tflite')"
        Path("app.py").write_text(APP % stock)
        assert "Select TensorFlow op(s)" in self.shell("python app.py").stderr
        # A sanitiser's runtime has to stay first.
        command = self.example("sh").replace("LD_PRELOAD=", 'LD_PRELOAD="$LD_PRELOAD "')
        assert self.shell(command).stdout == "[-1. -2. -3.]\n"

    def test_the_c_call(self):
        Path("app.c").write_text(PROGRAM % self.example("c"))
        libraries = ["-Lbuild", "-Wl,-rpath,build", "-ltensorflowlite_c", "-lflexlite_delegate"]
        subprocess.run(["cc", "app.c", "-I", ROOT / "include", *libraries], check=True)
        assert self.shell("./a.out").stdout == "delegated -3"
