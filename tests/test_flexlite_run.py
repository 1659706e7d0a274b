"""The command-line tool, as people use it."""

import re
import subprocess

import numpy as np
import pytest

from tests.casekit.build import BUILD, ROOT
from tests.modelkit import Model

SAMPLE = ROOT / "examples/digits_lstm.tflite"
DIGIT = ROOT / "examples/digit.npy"


def tool(*arguments):
    return subprocess.run(
        [BUILD / "flexlite-run", *arguments], capture_output=True, text=True, timeout=60
    )


def save(path, value):
    np.save(path, value)
    return path


@pytest.fixture
def subtracter(tmp_path):
    model = Model()
    graph = model.main
    a, b, y = graph.input([2], name="a"), graph.input([2], name="b"), graph.output([2], name="y")
    graph.builtin("SUB", [a, b], [y])
    graph.signature("subtract", {"whole": a, "part": b}, {"rest": y})
    (tmp_path / "m.tflite").write_bytes(bytes(model))
    save(tmp_path / "five.npy", np.float32([5, 5, 5]))
    save(tmp_path / "ramp.npy", np.float32([1, 2, 3]))
    return tmp_path / "m.tflite", tmp_path / "five.npy", tmp_path / "ramp.npy"


def test_the_version_names_the_chosen_kernels(monkeypatch):
    monkeypatch.setenv("FLEXLITE_ISA", "v128")
    assert re.fullmatch(r"flexlite [\d.]+, with v128 kernels\n", tool("--version").stdout)
    monkeypatch.setenv("FLEXLITE_ISA", "mmx")
    refused = tool("--version")
    assert refused.returncode == 1
    assert "FLEXLITE_ISA is 'mmx'" in refused.stderr


def test_the_sample_with_and_without_its_batch_axis(tmp_path):
    for image in DIGIT, save(tmp_path / "bare.npy", np.load(DIGIT)[0]):
        result = tool("--threads", "2", SAMPLE, image)
        assert (result.returncode, result.stderr) == (0, "")
        assert "float32[1,10]" in result.stdout
        assert "largest: [5] 0.9661" in result.stdout


def test_inputs_by_position_and_by_name(subtracter):
    model, five, ramp = subtracter
    assert tool(model, five, ramp).stdout == "y float32[3]\n  4 3 2\n"
    assert tool(model, ramp, f"a={five}").stdout == "y float32[3]\n  4 3 2\n"
    result = tool(model, "--signature", "subtract", f"whole={five}", f"part={ramp}")
    assert result.stdout == "rest float32[3]\n  4 3 2\n"


@pytest.mark.parametrize(
    ("value", "dtype", "printed"),
    [
        (np.arange(6, dtype=np.int64).reshape(2, 3).T, "int64", "0 3 1 4 2 5"),
        (np.array(["né", "", "日本\n😀"]), "string", '"né" "" "日本\\x0a😀"'),
        (np.array([b"ab", b"c"]), "string", '"ab" "c"'),
        (np.float16([0.5, -np.inf]), "float16", "0.5 -inf"),
        (np.complex64([1 - 2j]), "complex64", "1-2j"),
        (np.array(True), "bool", "true"),
        (np.arange(40, dtype=np.uint8), "uint8", "30 31 ... (8 more with --all)"),
    ],
)
def test_arrays_come_back_as_they_went_in(tmp_path, value, dtype, printed):
    model = Model()
    model.main.table.outputs = [model.main.input([], dtype)]
    (tmp_path / "m.tflite").write_bytes(bytes(model))
    result = tool(tmp_path / "m.tflite", save(tmp_path / "x.npy", value))
    assert result.stdout.endswith(f" {printed}\n")


def test_bench_needs_no_input():
    result = tool(SAMPLE, "--bench")
    assert re.search(r"invoke +[\d.]+ ms median", result.stdout)
    assert (result.returncode, result.stderr) == (0, "")


def test_profile_counts_the_steps_of_a_loop_body():
    result = tool(SAMPLE, DIGIT, "--profile")
    assert (result.returncode, result.stderr) == (0, "")
    lines = result.stdout.splitlines()
    loop = next(i for i, line in enumerate(lines) if " WHILE " in line)
    recurrence = next(line for line in lines[loop:] if "lstm_cell/MatMul_1" in line).split()
    assert (recurrence[2], recurrence[4]) == (str(8 * 48 * 192), "8")
    assert lines[-1].split()[2] == str(8 * (48 + 8) * 192 + 48 * 10)
    shares = sum(float(line.split()[1]) for line in lines[1:-1])
    assert abs(shares - 100) <= 0.05 * len(lines)


def test_the_flags_of_benchmark_model():
    flags = "--num_threads=2", "--num_runs=7", "--warmup_runs=3", "--use_xnnpack=false"
    result = tool(f"--graph={SAMPLE}", *flags, "--enable_op_profiling=false")
    assert (result.returncode, result.stderr) == (0, "")
    assert "of 7 runs" in result.stdout
    assert re.search(r"First inference: \d+, .* Inference \(avg\): [\d.]+\n$", result.stdout)

    result = tool("--graph", SAMPLE, *flags, "--enable_op_profiling", "--input_layer_shape=3,8,8")
    assert "float32[3,10]" in result.stdout
    assert "the mean of 7 invocations" in result.stdout


def test_shapes_by_name_and_a_delegate(subtracter, tmp_path):
    shapes = "--input_layer_shape=4,1:3"
    assert tool(subtracter[0], shapes, "--input_layer=b,a").stdout.startswith("y float32[4,3]")
    assert "shapes [3] and [2]" in tool(subtracter[0], "--input_layer_shape=3").stderr
    assert "[2] and [3]" in tool(subtracter[0], "--input_layer_shape=3", "--input_layer=b").stderr

    model = Model()
    x = model.main.input([2])
    model.main.builtin("ADD", [x, x], [model.main.output([2])])
    (tmp_path / "add.tflite").write_bytes(bytes(model))
    result = tool(
        f"--graph={tmp_path / 'add.tflite'}",
        "--num_runs=1",
        f"--external_delegate_path={BUILD / 'libarithmetic_delegate.so'}",
        "--external_delegate_options=verbose:1",
    )
    assert (result.returncode, result.stderr) == (0, "partition: nodes 0; inputs 0; outputs 1\n")


def test_mistakes(subtracter, tmp_path):
    model, five, ramp = subtracter
    (tmp_path / "cut.tflite").write_bytes(SAMPLE.read_bytes()[:5000])
    (tmp_path / "cut.npy").write_bytes(DIGIT.read_bytes()[:-1])
    objects = save(tmp_path / "objects.npy", np.array([None]))
    for arguments, status, message in [
        ([], 2, "Usage: flexlite-run"),
        ([model, "--threads", "many"], 2, "--threads takes a number from 1 to 256, not 'many'"),
        ([model, "--num_runs=0"], 2, "--num_runs takes a number from 1 to"),
        ([model, "--enable_op_profiling=yes"], 2, "takes true or false, not 'yes'"),
        ([model, "--input_layer_shape=1,,2"], 1, "'1,,2', but must be as in 1,8,8:1,4"),
        ([model, "--input_layer_shape=2:2:2"], 1, "shape 3 of --input_layer_shape is for none"),
        ([model, five, ramp, "--input_layer_shape=2"], 2, "files have shapes of their own"),
        ([model, "--external_delegate_path=absent.so"], 1, "absent.so"),
        ([tmp_path / "absent"], 1, "No such file"),
        ([five], 1, f"flexlite: {five}: "),
        ([tmp_path / "cut.tflite"], 1, "truncated"),
        ([model, five], 1, "files is 1, but of inputs 2:\n  a float32[2]\n  b float32[2]\n"),
        ([model, f"a={five}", f"a={ramp}"], 1, "input 'a' is given twice"),
        ([model, "--signature", "add"], 1, "no signature 'add'; it has 'subtract'"),
        ([model, five, DIGIT], 1, "node 0 (SUB): shapes [3] and [1,8,8] do not broadcast"),
        ([SAMPLE, model], 1, "m.tflite: not a .npy file"),
        ([SAMPLE, tmp_path / "cut.npy"], 1, "cut.npy: the file is truncated"),
        ([SAMPLE, objects], 1, "objects.npy: it holds Python objects"),
        ([SAMPLE, save(tmp_path / "wide.npy", np.zeros(3))], 1, "the file is float64[3]"),
    ]:
        result = tool(*arguments)
        assert (result.returncode, result.stdout) == (status, ""), arguments
        assert message in result.stderr
