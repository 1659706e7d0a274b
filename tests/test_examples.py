"""The text model, the custom op and the delegate in examples/, in flexlite and in LiteRT."""

import json
import re
import subprocess

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import OpResolverType, load_delegate

from tests.casekit.build import BUILD, PLUGIN, ROOT
from tests.casekit.runners import ModuleRunner, Refused
from tests.modelkit import Interpreter, Model, run

DELEGATE = str(BUILD / "libarithmetic_delegate.so")
VERBOSE = {"verbose": "1"}
SHAPE = [2, 3]
TEXT_MODEL = ROOT / "examples/requests.tflite"
ANSWERS = json.loads((ROOT / "examples/requests.json").read_text())
REQUESTS, TOPICS, PROBABILITIES = (
    [answer[field] for answer in ANSWERS] for field in ("request", "topic", "probability")
)


def test_training_goes_on_from_its_checkpoint(tmp_path):
    command = [
        BUILD / "train_on_device",
        ROOT / "examples/trainable.tflite",
        tmp_path / "sine.ckpt",
    ]

    def losses():
        lines = subprocess.check_output(command, text=True).splitlines()
        return [float(line.split()[-1]) for line in lines]

    untrained, trained = losses()
    resumed, finished = losses()
    assert trained < untrained / 50
    assert resumed == pytest.approx(trained, rel=0.1)
    assert finished < resumed


def route_request(*arguments):
    return subprocess.run([BUILD / "route_request", *arguments], capture_output=True, text=True)


def test_raw_strings_from_c_get_tensorflows_answers():
    result = route_request(TEXT_MODEL, *REQUESTS)
    assert result.returncode == 0, result.stderr
    rows = [line.split(maxsplit=2) for line in result.stdout.splitlines()]
    assert [row[0] for row in rows] == TOPICS
    assert [float(row[1]) for row in rows] == pytest.approx(PROBABILITIES, abs=1e-4)


def test_the_text_program_refuses_another_model():
    result = route_request(ROOT / "examples/digits_lstm.tflite", "Play some jazz")
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot route requests with this model" in result.stderr


def test_the_text_model_in_litert_with_the_flex_plugin():
    delegates = [load_delegate(str(PLUGIN))]
    litert = ModuleRunner(
        "ai_edge_litert.interpreter", str(TEXT_MODEL), 1, experimental_delegates=delegates
    )
    for count in (len(REQUESTS), 1):
        requests = np.array([request.encode() for request in REQUESTS[:count]], object)
        results = litert.run("serving_default", {"request": requests})
        assert [topic.decode() for topic in results["topic"]] == TOPICS[:count]
        assert results["probability"] == pytest.approx(PROBABILITIES[:count], abs=1e-5)


def test_the_custom_op():
    result = subprocess.run([BUILD / "custom_op"], capture_output=True, text=True, check=True)
    assert result.stdout == "-2.5 0 0 4.5\n"


def test_the_delegate_binds_to_nothing_of_its_host():
    command = ["nm", "--dynamic", "--undefined-only", DELEGATE]
    needed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "malloc" in needed
    assert "tflite" not in needed.lower()
    assert "flexlite" not in needed.lower()


def partitions(capfd):
    return [line for line in capfd.readouterr().err.splitlines() if line.startswith("partition")]


def test_independent_nodes_join_one_partition(capfd):
    model = Model()
    graph = model.main
    x, total, negated = graph.input([2]), graph.tensor([2]), graph.output([2])
    graph.builtin("ADD", [x, x], [total], schema.AddOptionsT())
    graph.builtin("NEG", [x], [negated])
    graph.builtin("MUL", [total, x], [graph.output([2])], schema.MulOptionsT())
    with Interpreter(model, delegate=DELEGATE, delegate_options=VERBOSE) as interpreter:
        for values in ([1, 2], [3, 4, 5]):
            outputs = interpreter.run(None, [np.float32(values)])
            assert outputs[1].tolist() == [2 * value**2 for value in values]
    assert partitions(capfd) == ["partition: nodes 0 2; inputs 0; outputs 3"]


def test_a_kernel_that_refuses_its_shapes_is_heard():
    model = Model()
    inputs = [model.main.input([2]), model.main.input([2])]
    model.main.builtin("ADD", inputs, [model.main.output([2])], schema.AddOptionsT())
    with Interpreter(model, delegate=DELEGATE) as interpreter:
        with pytest.raises(Refused, match=r"does not broadcast\n.*\(DELEGATE\).*to prepare"):
            interpreter.run(None, [np.float32([1, 2]), np.float32([3])])
        assert interpreter.run(None, [np.float32([1]), np.float32([3])])[0].tolist() == [4]


@pytest.mark.parametrize(
    ("library", "options", "message"),
    [
        (str(BUILD / "absent.so"), {}, "absent.so': "),
        (str(BUILD / "libflexlite.so"), {}, "tflite_plugin_create_delegate"),
        (DELEGATE, {"colour": "red"}, "has only the option 'verbose'"),
    ],
)
def test_a_plugin_that_fails_says_why(capfd, library, options, message):
    with pytest.raises(Refused, match="TfLiteExternalDelegateCreate returned NULL"):
        Interpreter(Model(), delegate=library, delegate_options=options)
    assert message in capfd.readouterr().err


class RandomGraph:
    """Adds random nodes to a subgraph. Every value has one shape, and any may feed any node."""

    def __init__(self, rng, graph, depth):
        self.rng, self.graph, self.depth = rng, graph, depth
        self.values = [graph.input(SHAPE), graph.input(SHAPE)]
        self.values.append(graph.constant(rng.uniform(-1, 1, SHAPE).astype(np.float32)))
        self.source_count = len(self.values)
        self.variable = None

    def pick(self):
        recent = self.values[-3:] if self.rng.random() < 0.6 else self.values
        return int(self.rng.choice(recent))

    def add(self, op, inputs, options=None):
        self.values.append(self.graph.tensor(SHAPE))
        self.graph.builtin(op, inputs, self.values[-1:], options)

    def claimed(self):
        op = self.rng.choice(["Add", "Mul"])
        self.add(op.upper(), [self.pick(), self.pick()], getattr(schema, op + "OptionsT")())

    def unclaimed(self):
        options = schema.AddOptionsT(schema.ActivationFunctionType.RELU_N1_TO_1)
        self.add("ADD", [self.pick(), self.pick()], options)

    def effect(self):
        if self.variable is not None and self.rng.random() < 0.5:
            self.add("READ_VARIABLE", [self.variable])
            return
        if self.variable is None:
            self.variable = self.graph.tensor([], "resource")
            options = schema.VarHandleOptionsT("", f"state{self.graph.index}")
            self.graph.builtin("VAR_HANDLE", [], [self.variable], options)
        self.graph.builtin("ASSIGN_VARIABLE", [self.variable, self.pick()], [])

    def branch(self):
        branches = [self.graph.model.graph(name) for name in ("then", "else")]
        for graph in branches:
            RandomGraph(self.rng, graph, self.depth + 1).fill(1)
        condition = self.graph.constant(self.rng.random(1) < 0.5)
        options = schema.IfOptionsT(*(graph.index for graph in branches))
        self.add("IF", [condition, self.pick(), self.pick()], options)

    def fill(self, output_count):
        kinds = [self.claimed] * 8 + [self.unclaimed] * 4 + [self.effect] * 3
        kinds += [self.branch] if self.depth == 0 else []
        for _ in range(self.rng.integers(3, 8 if self.depth else 30)):
            self.rng.choice(kinds)()
        for _ in range(output_count):
            self.rng.choice([self.claimed, self.unclaimed])()
        earlier = self.rng.permutation(self.values[self.source_count : -1]).tolist()
        self.graph.table.outputs = [self.values[-1], *earlier[: output_count - 1]]


@pytest.mark.parametrize("seed", range(100))
def test_both_hosts_show_the_same_partitions(seed, capfd, tmp_path):
    rng = np.random.default_rng(seed)
    model = Model()
    RandomGraph(rng, model.main, 0).fill(3)
    path = tmp_path / "model.tflite"
    path.write_bytes(bytes(model))
    inputs = list(rng.uniform(-1, 1, [2, *SHAPE]).astype(np.float32))

    with Interpreter(path, delegate=DELEGATE, delegate_options=VERBOSE) as interpreter:
        ours = interpreter.run(None, inputs)
    our_partitions = partitions(capfd)
    litert = ModuleRunner(
        "ai_edge_litert.interpreter",
        str(path),
        1,
        experimental_delegates=[load_delegate(DELEGATE, VERBOSE)],
        # XNNPACK crashes on some of these graphs, with or without the delegate.
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    theirs = litert.run(None, inputs)

    assert our_partitions
    assert our_partitions == partitions(capfd)
    np.testing.assert_array_equal(ours, run(path, *inputs))
    np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


PROGRAM = """
#define main unused_main
#include "examples/custom_op.c"
#undef main
#include "tensorflow/lite/delegates/external/external_delegate.h"

int main(void) {
    const TfLiteRegistration shrink = {shrink_init, shrink_free, shrink_prepare, shrink_invoke};
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    %s
    TfLiteInterpreter *interpreter =
        TfLiteInterpreterCreate(TfLiteModelCreateFromFile("model.tflite"), options);
    float x = 4;
    if (!interpreter || TfLiteInterpreterAllocateTensors(interpreter) ||
        TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 0), &x, 4) ||
        TfLiteInterpreterInvoke(interpreter)) {
        return 1;
    }
    const bool is_delegated = TfLiteInterpreterGetTensor(interpreter, 1)->delegate == delegate;
    printf("%%d %%g", is_delegated, *TfLiteInterpreterGetOutputTensor(interpreter, 0)->data.f);
}
"""


def test_the_lines_in_the_manual(tmp_path, monkeypatch):
    section = (ROOT / "docs/delegates.md").read_text().partition("## Hosting delegates")[2]
    (tmp_path / "app.c").write_text(PROGRAM % re.search(r"```c\n(.*?)```", section, re.DOTALL)[1])
    model = Model()
    graph = model.main
    x, total = graph.input([1]), graph.tensor([1])
    graph.builtin("ADD", [x, x], [total], schema.AddOptionsT())
    graph.custom("Shrink", [total], [graph.output([1])], np.float32(1.5).tobytes())
    (tmp_path / "model.tflite").write_bytes(bytes(model))
    (tmp_path / "libplugin.so").symlink_to(DELEGATE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}:{BUILD}")
    folders = [f"-I{ROOT}", f"-I{ROOT}/include", f"-L{BUILD}"]
    subprocess.run(["cc", "app.c", *folders, "-lflexlite"], check=True)
    assert subprocess.check_output(["./a.out"], text=True) == "1 6.5"
