"""flexlite.Model."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from flexlite import Model
from tests.casekit.build import ROOT
from tests.package.models import DIGIT, DIGITS, arithmetic, countdown, passthrough, running_sum
from tests.test_weight_files import BIAS, RESULT, WEIGHTS, X, layer


def quantized():
    parameters = schema.QuantizationParametersT(scale=[0.5], zeroPoint=[-3])
    return passthrough([4], "int8", quantization=parameters)


def test_inputs_by_position_or_name_of_any_batch():
    model = Model(arithmetic())
    assert model([[5, 6, 7]], [[1, 2, 3]])["difference"].tolist() == [[4, 4, 4]]
    results = model["both"](np.ones((2, 3)), b=[[2, 2, 2]])
    assert results["product"].dtype == np.float32
    assert results["product"].tolist() == [[2, 2, 2]] * 2


def test_it_says_what_it_takes_and_gives():
    model = Model(arithmetic())
    assert repr(model) == "<flexlite.Model both(a: float32[-1, 3], b: float32[-1, 3])>"
    assert model.inputs == dict.fromkeys("ab", ("float32", (-1, 3)))
    assert model.outputs["product"].shape == (1, 3)
    assert "both" in model and "one" not in model


@pytest.mark.parametrize(("streaming", "sums"), [(False, [2, 2, 2]), (True, [2, 4, 6])])
def test_recurrent_state_lasts_only_on_request(streaming, sums):
    model = Model(running_sum(), streaming=streaming)
    assert [model([[2]]).item() for _ in sums] == sums


def test_python_strings():
    assert Model(passthrough([], "string"))(ROOT).item() == bytes(ROOT)
    assert Model(passthrough([1], "string"))(["é", "a\0"]).tolist() == ["é".encode(), b"a\0"]
    assert Model(passthrough([1], "string"))([]).shape == (0,)
    assert Model(passthrough([], "string"))("one").item() == b"one"


def test_quantising_at_the_edges():
    floats = [1.2, -1000, 1000, np.nan]
    result = Model(quantized(), quantize=True)(floats)
    assert (result.dtype, result.tolist()) == (np.float32, [1, -62.5, 65, 0])
    assert Model(quantized())([1, 2, 3, 4]).dtype == np.int8


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: Model(quantized())([0.5] * 4), ValueError, "int8, but got float64.*quantize=True"),
        (lambda: Model(quantized())([0, 300]), ValueError, "int8, but got values from 0 to 300"),
        (lambda: Model(DIGITS)(DIGIT[0]), ValueError, r"shape \[-1, 8, 8\], but got \[8, 8\]"),
        (lambda: Model(DIGITS)([[["a"]]]), ValueError, "is float32, but got"),
        (lambda: Model(arithmetic())(1), TypeError, r"takes \['a', 'b'\], but got 1 by position"),
        (lambda: Model(arithmetic())(1, a=1), TypeError, r"1 by position and \['a'\] by name"),
        (lambda: Model(arithmetic())["one"], ValueError, r"no signature 'one'. It has \['both'\]"),
        (lambda: Model("absent.tflite"), ValueError, "absent.tflite.*No such file"),
    ],
)
def test_errors_say_what_was_expected_and_what_came(action, error, message):
    with pytest.raises(error, match=message):
        action()


def test_a_pickle_needs_no_file(tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(quantized())
    data = pickle.dumps(Model(path, quantize=True)["main"])
    path.unlink()
    assert pickle.loads(data)([1.0, 2.0]).tolist() == [1, 2]


def test_a_pickle_refers_to_weight_files(tmp_path, monkeypatch):
    (tmp_path / "model.tflite").write_bytes(bytes(layer(offset=0)))
    (tmp_path / "weights.bin").write_bytes(WEIGHTS.tobytes())
    (tmp_path / "bias.bin").write_bytes(BIAS.tobytes())
    monkeypatch.chdir(tmp_path)
    model = Model("model.tflite")
    monkeypatch.chdir("/")
    data = pickle.dumps(model)
    assert pickle.loads(data)(X).tolist() == RESULT.tolist()
    (tmp_path / "bias.bin").unlink()
    with pytest.raises(ValueError, match=r"bias\.bin.*No such file"):
        pickle.loads(data)


def test_threads_take_turns():
    model = Model(DIGITS)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: model(DIGIT.repeat(n, 0)).argmax(1).tolist(), range(1, 60))
        assert list(results) == [[5] * n for n in range(1, 60)]


def succeeds_in_child(check):
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(60)
        try:
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_goes_on():
    model, images = Model(DIGITS, threads=2), DIGIT.repeat(500, 0)
    expected = model(images)
    assert succeeds_in_child(lambda: np.array_equal(model(images), expected))


def test_even_if_another_thread_was_in_a_call():
    def check():
        model = Model(countdown())
        threading.Thread(target=model, args=[np.inf], daemon=True).start()
        while not model._lock.locked():
            time.sleep(0.01)
        return succeeds_in_child(lambda: model(2.5) == -0.5)

    assert succeeds_in_child(check)  # The endless call ends with that process.


def test_the_example_on_a_cluster_of_two(tmp_path):
    images = np.random.default_rng(1).random((700, 8, 8), np.float32)
    np.save(tmp_path / "images.npy", images)
    script = ROOT / "examples" / "map_with_dask.py"
    arguments = [DIGITS, tmp_path / "images.npy", tmp_path / "results.npy", "--workers", "2"]
    output = subprocess.check_output([sys.executable, script, *arguments], text=True, timeout=300)
    assert "100% Completed" in output
    np.testing.assert_allclose(np.load(tmp_path / "results.npy"), Model(DIGITS)(images), atol=1e-6)
