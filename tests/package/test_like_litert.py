"""The package gives what ai-edge-litert gives, and raises what it raises."""

import contextlib
import subprocess
import sys

import numpy as np
import pytest
from ai_edge_litert import compiled_model as their_compiled
from ai_edge_litert import interpreter as theirs

from flexlite import compiled_model as our_compiled
from flexlite import interpreter as ours
from tests.casekit.build import ROOT
from tests.casekit.suites import CASES, find_cases
from tests.package.models import arithmetic, passthrough

ROW = np.float32([[1, 2, 3]])


def comparable(value):
    if isinstance(value, dict):
        return [(key, comparable(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [comparable(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, value.tolist()
    return type(value), value


def outcome(action, *arguments):
    try:
        return comparable(action(*arguments))
    except Exception as error:
        return type(error)


def description(module, path):
    plain = module.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = module.Interpreter(str(path), experimental_op_resolver_type=plain)
    return comparable(
        [
            interpreter.get_input_details(),
            interpreter.get_output_details(),
            interpreter._get_full_signature_list(),
            interpreter._get_ops_details(),
            interpreter.num_subgraphs(),
        ]
    ), [
        comparable(interpreter._get_tensor_details(index, 0))
        for node in interpreter._get_ops_details()
        for index in node["inputs"]
        if index >= 0
    ]


def test_models_are_described_alike():
    pattern = "^(builtin_|train_|text_)|^(fully_connected|densify|lstm|gather|hashtable)_"
    with find_cases([CASES / "builtin.tar.xz", CASES / "converted.tar.xz"], pattern) as models:
        assert len(models) > 100
        for path in models:
            assert description(ours, path) == description(theirs, path), path.name


def sparse_tensors(module, path):
    interpreter = module.Interpreter(str(path))
    details = interpreter.get_tensor_details()
    return [interpreter.get_tensor(one["index"]) for one in details if one["sparsity_parameters"]]


def test_a_sparse_tensor_gives_its_stored_values():
    with find_cases([CASES / "builtin.tar.xz"], "^densify_") as models:
        assert models
        for path in models:
            expected = sparse_tensors(theirs, path)
            assert expected and comparable(sparse_tensors(ours, path)) == comparable(expected)


@pytest.mark.parametrize("text", [b"ab\0\0", b""])
def test_a_scalar_array_of_bytes_keeps_its_length(text):
    interpreter = ours.Interpreter(model_content=passthrough([], "string"))
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.array(text))
    assert interpreter.get_tensor(0).item() == text


def test_recorded_cases_pass_through_the_package():
    command = [sys.executable, "-m", "tests.casekit.conform", "--module", "flexlite"]
    pattern = "^converted/(text|train)|^(cast|string_)"
    result = subprocess.run([*command, "-k", pattern], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def run_once(interpreter):
    interpreter.set_tensor(0, ROW)
    interpreter.set_tensor(1, np.float32([[5, 0, 2, 0, 1, 0]])[:, ::2])
    interpreter.invoke()
    return interpreter.get_tensor(4), interpreter.tensor(5)().copy(), interpreter.get_tensor(0)


def hold_a_view_and(action):
    return lambda interpreter: (interpreter.tensor(0)()[:, 1:], action(interpreter))


USES = {
    "run": run_once,
    "float64": lambda it: it.set_tensor(0, np.float64(ROW)),
    "list": lambda it: it.set_tensor(0, [[1, 2, 3]]),
    "list_of_arrays": lambda it: it.set_tensor(0, [ROW[0]]),
    "rank": lambda it: it.set_tensor(0, ROW[0]),
    "dimension": lambda it: it.set_tensor(0, ROW[:, :2]),
    "set_nothing": lambda it: it.set_tensor(99, ROW),
    "get_nothing": lambda it: it.get_tensor(-1),
    "get_by_name": lambda it: it.get_tensor("a"),
    "get_by_numpy_index": lambda it: (run_once(it), it.get_tensor(np.int32(4))),
    "no_subgraph": lambda it: it.get_tensor(0, 3),
    "details_of_no_subgraph": lambda it: it.get_tensor_details(3),
    "no_node": lambda it: it._get_op_details(99),
    "view_of_nothing": lambda it: it.tensor(99)(),
    "resize": lambda it: (it.resize_tensor_input(0, [2, 3], True), it.get_input_details()),
    "resize_fixed": lambda it: it.resize_tensor_input(0, [1, 4], strict=True),
    "resize_rank": lambda it: it.resize_tensor_input(0, [3], strict=True),
    "resize_nested": lambda it: it.resize_tensor_input(0, [[1, 3]]),
    "resize_nothing": lambda it: it.resize_tensor_input(99, [1, 3]),
    "invoke_after_resize": lambda it: (it.resize_tensor_input(0, [2, 3]), it.invoke()),
    "misfit": lambda it: (it.resize_tensor_input(0, [1, 2]), it.allocate_tensors()),
    "invoke_with_view": hold_a_view_and(lambda it: it.invoke()),
    "allocate_with_view": hold_a_view_and(lambda it: it.allocate_tensors()),
    "resize_with_view": hold_a_view_and(lambda it: it.resize_tensor_input(0, [2, 3])),
    "signatures": lambda it: it.get_signature_list(),
    "runner": lambda it: it.get_signature_runner()(a=ROW.repeat(2, 0), b=ROW),
    "runner_details": lambda it: it.get_signature_runner("both").get_input_details(),
    "no_runner": lambda it: it.get_signature_runner("other"),
    "runner_lacks_input": lambda it: it.get_signature_runner()(a=ROW),
    "runner_wrong_input": lambda it: it.get_signature_runner()(a=ROW, c=ROW),
    "runner_wrong_type": lambda it: it.get_signature_runner()(a=ROW, b=np.int32(ROW)),
    "reset": lambda it: it.reset_all_variables(),
}


@pytest.mark.parametrize("use", USES)
def test_interpreters_behave_alike(use):
    def try_in(module):
        interpreter = module.Interpreter(model_content=arithmetic())
        interpreter.allocate_tensors()
        return outcome(USES[use], interpreter)

    assert try_in(ours) == try_in(theirs)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"model_path": "absent.tflite"},
        {"model_path": __file__},
        {"model_content": b"short"},
        {"model_content": arithmetic()[:200]},
        {"model_content": arithmetic(), "model_path": "both"},
        {"model_content": arithmetic(), "num_threads": 0},
        {"model_content": arithmetic(), "num_threads": 1.0},
        {"model_content": arithmetic(), "experimental_op_resolver_type": "fast"},
    ],
    ids=range(9),
)
def test_both_refuse_the_same_arguments(arguments):
    for module in ours, theirs:
        with pytest.raises(ValueError):
            module.Interpreter(**arguments)


def run_by_name(module, model):
    inputs = {name: model.create_input_buffer_by_name("both", name) for name in "ab"}
    outputs = {n: model.create_output_buffer_by_name("both", n) for n in ("product", "difference")}
    inputs["a"].write(ROW)
    inputs["b"].write(np.float32([5, 7]))
    inputs["b"].write(ROW * 2)
    model.run_by_name("both", inputs, outputs)
    return [buffer.read(3, np.float32) for buffer in outputs.values()]


def run_resized(module, model):
    model.resize_input_tensor(0, [2, 3])
    model.resize_input_tensor_by_name("both", "b", [2, 3])
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    for number, buffer in enumerate(inputs):
        buffer.write(np.arange(number, number + 6, dtype=np.float32))
    model.run_by_index(0, inputs, outputs)
    return [(buffer.get_tensor_details(), buffer.read(6, np.float32)) for buffer in outputs]


def run_on_host_memory(array):
    def action(module, model):
        inputs = [module.TensorBuffer.create_from_host_memory(array) for _ in "ab"]
        outputs = model.create_output_buffers(0)
        model.run_by_index(0, inputs, outputs)
        return outputs[0].read(3, np.float32)

    return action


def options_for_other_hardware(module, _):
    options = module.Options(gpu_options=module.GpuOptions(enforce_f32=True))
    options.qualcomm_options.vtcm_size = 4
    options.intel_openvino_options.enable_weight_sharing = True
    model = module.CompiledModel.from_buffer(arithmetic(), options=options)
    return options.gpu_options.enforce_f32, run_by_name(module, model)


COMPILED_USES = {
    "other_hardware": options_for_other_hardware,
    "signatures": lambda _, m: (m.get_signature_list(), m.get_signature_by_index(0)),
    "indices": lambda _, m: (m.get_num_signatures(), m.get_signature_index("other")),
    "details": lambda _, m: (
        m.get_input_tensor_details("both"),
        m.get_output_tensor_details("both"),
    ),
    "requirements": lambda _, m: m.get_output_buffer_requirements(1),
    "by_name": run_by_name,
    "resized": run_resized,
    "host_memory_type": run_on_host_memory(np.int32([1, 2, 3])),
    "host_memory_size": run_on_host_memory(np.float32([1, 2])),
    "resize_fixed": lambda _, m: m.resize_input_tensor(0, [1, 4]),
    "resize_nothing": lambda _, m: m.resize_input_tensor_by_name("both", "c", [1, 3]),
    "no_signature": lambda _, m: m.create_input_buffers(5),
    "no_buffers": lambda _, m: m.run_by_index(0, [], []),
    "no_names": lambda _, m: m.run_by_name("both", {}, {}),
    "write_too_much": lambda _, m: m.create_input_buffers(0)[0].write(np.zeros(4, np.float32)),
    "write_a_list": lambda _, m: m.create_input_buffers(0)[0].write([1.0]),
    "write_float64": lambda _, m: m.create_input_buffers(0)[0].write(np.zeros(1)),
    "read_too_much": lambda _, m: m.create_input_buffers(0)[0].read(4, np.float32),
    "no_file": lambda module, _: module.CompiledModel.from_file("absent.tflite"),
}


@pytest.mark.parametrize("use", COMPILED_USES)
def test_compiled_models_behave_alike(use):
    def try_in(module):
        with contextlib.closing(module.CompiledModel.from_buffer(arithmetic())) as model:
            return outcome(COMPILED_USES[use], module, model)

    assert try_in(our_compiled) == try_in(their_compiled)
