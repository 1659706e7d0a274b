"""Where the Interpreter promises more than LiteRT's."""

import gc
import signal
import threading
import time

import ml_dtypes
import numpy as np
import pytest

import flexlite
from flexlite.interpreter import InterpreterWithCustomOps
from tests.casekit.build import BUILD
from tests.modelkit import Model
from tests.package.models import DIGIT, DIGITS, arithmetic, countdown, passthrough, running_sum

ROW = np.float32([[1, 2, 3]])


def allocated(content, **options):
    interpreter = flexlite.Interpreter(model_content=content, **options)
    interpreter.allocate_tensors()
    return interpreter


def test_a_view_is_live_and_keeps_its_memory():
    interpreter = allocated(arithmetic())
    for index in 0, 1:
        interpreter.tensor(index)()[:] = ROW
    interpreter.invoke()
    view = interpreter.tensor(5)()[0, 1:]
    with pytest.raises(RuntimeError, match="at least 1 reference"):
        interpreter.get_signature_runner()(a=np.ones((9, 3), np.float32), b=ROW)
    del interpreter
    gc.collect()
    assert view.tolist() == [4, 9]


def test_a_constant_cannot_be_written():
    model = Model()
    model.main.builtin("NEG", [model.main.constant(ROW)], [model.main.output([1, 3])])
    interpreter = allocated(bytes(model))
    assert not interpreter.tensor(0)().flags.writeable
    with pytest.raises(ValueError, match="constant"):
        interpreter.set_tensor(0, ROW)


def test_the_inputs_of_the_last_nodes_can_be_read_and_others_on_request():
    plain = allocated(arithmetic())
    preserving = allocated(arithmetic(), experimental_preserve_all_tensors=True)
    for interpreter in plain, preserving:
        interpreter.set_tensor(0, ROW)
        interpreter.invoke()
    assert plain.get_tensor(3).tolist() == [[1, 2, 3]]
    assert preserving.get_tensor(2).tolist() == [[-1, -2, -3]]
    with pytest.raises(ValueError, match="experimental_preserve_all_tensors=True"):
        plain.get_tensor(2)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("string", np.array([[b"a\0", b""], [b"\xff", "é".encode()]], object)),
        ("string", np.array(b"scalar", object)),
        ("string", np.empty((0, 2), object)),
        ("bfloat16", np.array([1.5, -2], ml_dtypes.bfloat16)),
        ("complex128", np.array([1 + 2j])),
        ("uint64", np.uint64([2**63])),
        ("float32", np.array([1, 2], ">f4")),
        ("float32", np.zeros((2, 0), np.float32)),
        ("int4", np.int8([-8, 7, -1])),
        ("uint4", np.uint8([15, 0, 8])),
        ("int2", np.int8([-2, 1, -1, 0, 1])),
    ],
)
def test_values_come_back(dtype, value):
    interpreter = allocated(passthrough(list(value.shape), dtype))
    interpreter.set_tensor(0, value)
    interpreter.invoke()
    result = interpreter.get_tensor(1)
    assert (result.shape, result.tolist()) == (value.shape, value.tolist())


@pytest.mark.parametrize(
    ("dtype", "value", "message"),
    [
        ("float32", np.int32([1, 2]), "type INT32 but expected type FLOAT32 for input 0, name: t0"),
        ("float32", ROW[0], r"Got 3 but expected 2 for dimension 0.*\[2\], and the value \[3\]"),
        ("string", np.array([b"a", 1], object), "Got int but expected str or bytes"),
        ("int4", np.int8([0, 8]), "from 0 to 8, but int4 holds -8 to 7"),
    ],
)
def test_a_wrong_value_is_described(dtype, value, message):
    with pytest.raises(ValueError, match=message):
        allocated(passthrough([2], dtype)).set_tensor(0, value)


def test_content_that_changes_afterwards_does_no_harm():
    content = bytearray(DIGITS.read_bytes())
    runner = flexlite.Interpreter(model_content=content).get_signature_runner()
    content[:] = bytes(len(content))
    (probabilities,) = runner(**dict.fromkeys(runner.get_input_details(), DIGIT)).values()
    assert probabilities.argmax() == 5


def test_reset_clears_recurrent_state():
    interpreter = allocated(running_sum())
    interpreter.set_tensor(0, np.float32([[1]]))
    sums = []
    for step in range(3):
        if step == 2:
            interpreter.reset_all_variables()
        interpreter.invoke()
        sums.append(interpreter.get_tensor(5).item())
    assert sums == [1, 2, 1]


def test_a_delegate_outlives_its_last_name(capfd):
    delegate = flexlite.load_delegate(BUILD / "libarithmetic_delegate.so", {"verbose": 1})
    interpreter = flexlite.Interpreter(
        model_content=arithmetic(), experimental_delegates=[delegate]
    )
    assert interpreter._delegates == [delegate]
    del delegate
    gc.collect()
    assert interpreter.get_signature_runner()(a=ROW, b=ROW)["product"].tolist() == [[1, 4, 9]]
    assert "partition: nodes 3" in capfd.readouterr().err
    with pytest.raises(ValueError, match=r"(?s)Failed to load delegate.*has no options"):
        flexlite.load_delegate(flexlite.delegate_path(), {"speed": 11})


def test_only_the_registerer_of_built_in_ops_is_taken():
    InterpreterWithCustomOps(["pywrap_genai_ops.GenAIOpsRegisterer"], model_content=arithmetic())
    with pytest.raises(ValueError, match=r"'AddMyOps' needs TFLite's C\+\+"):
        InterpreterWithCustomOps(["AddMyOps"], model_content=arithmetic())


def test_the_memory_limit_leaves_the_interpreter_usable():
    interpreter = flexlite.Interpreter(model_content=arithmetic(), memory_limit=1 << 20)
    runner = interpreter.get_signature_runner()
    with pytest.raises(RuntimeError, match="limit"):
        runner(a=np.ones((10**6, 3), np.float32), b=ROW)
    assert runner(a=ROW, b=ROW)["product"].tolist() == [[1, 4, 9]]


def test_another_thread_is_refused_and_ctrl_c_stops_an_endless_loop():
    interpreter = allocated(countdown())
    interpreter.set_tensor(0, np.float32("inf"))
    refusals = []

    def intrude():
        while not refusals:
            time.sleep(0.01)
            try:
                interpreter.get_input_details()
            except RuntimeError as error:
                refusals.append(str(error))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A shell starts background jobs with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=intrude)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        interpreter.invoke()
    thread.join()
    signal.signal(signal.SIGINT, earlier)
    assert "another thread" in refusals[0]
    interpreter.set_tensor(0, np.float32(2.5))
    interpreter.invoke()
    assert interpreter.get_tensor(1) == -0.5


def test_threads_that_share_a_runner_get_their_own_results_or_an_error():
    runner = allocated(arithmetic()).get_signature_runner()
    results = []

    def work(rows):
        value = np.full((rows, 3), rows, np.float32)
        for _ in range(300):
            try:
                results.append(np.array_equal(runner(a=value, b=value)["product"], value**2))
            except RuntimeError as error:
                results.append("another thread" in str(error))

    threads = [threading.Thread(target=work, args=[rows]) for rows in (1, 50, 2000)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [True] * 900
