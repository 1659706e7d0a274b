"""Where CompiledModel does more than LiteRT's."""

import numpy as np
import pytest

from flexlite import CompiledModel, TensorBuffer
from flexlite.compiled_model import CpuOptions, HardwareAccelerator, Options
from tests.modelkit import Model
from tests.package.models import DIGIT, DIGITS, arithmetic, passthrough


def test_a_flex_model():
    model = CompiledModel.from_file(DIGITS, options=Options(cpu_options=CpuOptions(num_threads=2)))
    for batch in 1, 3:
        model.resize_input_tensor(0, [batch, 8, 8])
        inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
        inputs[0].write(DIGIT.repeat(batch, 0))
        model.run_by_index(0, inputs, outputs)
        assert outputs[0].get_tensor_details()["shape"] == [batch, 10]
        assert (
            outputs[0].read(10 * batch, np.float32).reshape(-1, 10).argmax(1).tolist()
            == [5] * batch
        )


@pytest.mark.parametrize(("shared", "expected"), [(0, [-3, -4, -5]), (1, [4, 18, 48])])
def test_one_array_as_an_input_and_an_output(shared, expected):
    model = CompiledModel.from_buffer(arithmetic())
    state = np.float32([1, 2, 3])
    a, b = (TensorBuffer.create_from_host_memory(x) for x in (state, np.float32([2, 3, 4])))
    outputs = model.create_output_buffers(0)
    outputs[shared] = a
    for _ in range(2):
        model.run_by_index(0, [a, b], outputs)
    assert state.tolist() == expected
    other = outputs[1 - shared].read(3, np.float32).tolist()
    assert other == ([0, 3, 8] if shared == 1 else [-2, -3, -4])


def test_buffers_of_several_sizes_take_turns():
    model = CompiledModel.from_buffer(arithmetic())
    sets = []
    for rows in 1, 4:
        for place in 0, 1:
            model.resize_input_tensor(place, [rows, 3])
        sets.append((model.create_input_buffers(0), model.create_output_buffers(0)))
        for buffer in sets[-1][0]:
            buffer.write(np.full(3 * rows, rows, np.float32))
    for (inputs, outputs), rows in zip(sets * 2, [1, 4] * 2, strict=True):
        model.run_by_index(0, inputs, outputs)
        assert outputs[1].read(3 * rows, np.float32).tolist() == [rows**2] * 3 * rows


def test_a_repeated_run_notices_other_buffers_and_a_resize():
    model = CompiledModel.from_buffer(arithmetic())
    for value in 2, 3, 4:
        inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
        for buffer in inputs:
            buffer.write(np.full(3, value, np.float32))
        if value == 4:
            model.resize_input_tensor(0, [5, 3])
        model.run_by_index(0, inputs, outputs)
        assert outputs[1].read(3, np.float32).tolist() == [value**2] * 3
    with pytest.raises(RuntimeError, match="is float32, not int32"):
        model.run_by_index(
            0, [TensorBuffer.create_from_host_memory(np.int32([1, 2, 3]))] * 2, outputs
        )


def test_an_output_whose_size_the_data_decides():
    source = Model()
    source.main.builtin(
        "WHERE", [source.main.input([4], "bool")], [source.main.output([], "int64")]
    )
    model = CompiledModel.from_buffer(bytes(source))
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    inputs[0].write(np.array([True, False, True, True]))
    model.run_by_index(0, inputs, outputs)
    assert outputs[0].get_tensor_details() == {"dtype": "int64", "shape": [3, 1]}
    assert outputs[0].read(3, np.int64).tolist() == [0, 2, 3]
    with pytest.raises(RuntimeError, match="holds 16 bytes, not 24"):
        model.run_by_index(0, inputs, [TensorBuffer.create_from_host_memory(np.int64([0, 0]))])


def test_strings():
    model = CompiledModel.from_buffer(passthrough([2], "string"))
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    inputs[0].write(np.array(["ab", "é"]))
    model.run_by_index(0, inputs, outputs)
    assert outputs[0].read(2, object).tolist() == [b"ab", "é".encode()]


def test_what_cannot_be_used_is_refused():
    with pytest.raises(RuntimeError, match="CPU alone"):
        CompiledModel.from_buffer(arithmetic(), HardwareAccelerator.GPU)
    either = HardwareAccelerator.GPU | HardwareAccelerator.CPU
    with CompiledModel.from_buffer(arithmetic(), either) as model:
        inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
        frozen = TensorBuffer.create_from_host_memory(np.frombuffer(bytes(12), np.float32))
        with pytest.raises(ValueError, match="read-only"):
            model.run_by_index(0, inputs, [frozen, outputs[1]])
        model.run_by_index(0, [frozen, frozen], outputs)
        inputs[0].destroy()
        with pytest.raises(ValueError, match="destroyed"):
            model.run_by_index(0, inputs, outputs)
    with pytest.raises(ValueError, match="closed"):
        model.create_input_buffers(0)
