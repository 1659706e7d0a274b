"""Fourier transforms and audio features against NumPy's, and what they refuse."""

import re

import numpy as np
import pytest
from flatbuffers import flexbuffers

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run
from tests.test_array_ops import Node

PRECISIONS = [("float32", "complex64"), ("float64", "complex128")]
# Every radix, and primes that need a convolution, alone and doubled.
LENGTHS = [1, 2, 3, 4, 6, 17, 34, 41, 53, 128, 400, 441, 1001, 2018]


def noise(shape, dtype="float32"):
    parts = np.random.default_rng(0).normal(size=[2, *shape])
    return (parts[0] + 1j * parts[1] if dtype.startswith("complex") else parts[0]).astype(dtype)


def flex(op, inputs, dtype="float32"):
    return Node(op, inputs, {}, dtype=dtype)


def check(node, expected, roundings=8):
    """The error is held against the largest element."""
    (got,) = node.run()
    assert got.shape == expected.shape
    tolerance = roundings * np.finfo(got.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance)


def check_all_kinds(batch, lengths, real, complex_, extra=0):
    suffix = f"{len(lengths)}D" if len(lengths) > 1 else ""
    axes = range(-len(lengths), 0)
    z = noise([*batch, *lengths], complex_)
    check(flex("FFT" + suffix, [z], dtype=complex_), np.fft.fftn(z.astype(complex), axes=axes))
    check(flex("IFFT" + suffix, [z], dtype=complex_), np.fft.ifftn(z.astype(complex), axes=axes))
    z = noise([*batch, *(n + extra for n in lengths)], complex_)
    x = z.real.copy()
    spectrum = np.fft.rfftn(x.astype(float), lengths, axes)
    check(flex("RFFT" + suffix, [x, lengths], dtype=complex_), spectrum)
    signal = np.fft.irfftn(z.astype(complex), lengths, axes)
    check(flex("IRFFT" + suffix, [z, lengths], dtype=real), signal)


@pytest.mark.parametrize(("real", "complex_"), PRECISIONS)
@pytest.mark.parametrize("length", LENGTHS)
def test_lines(real, complex_, length):
    check_all_kinds([], [length], real, complex_)
    check_all_kinds([19], [length], real, complex_, extra=1)


@pytest.mark.parametrize(("real", "complex_"), PRECISIONS)
@pytest.mark.parametrize("lengths", [[1, 8], [6, 1], [19, 10], [3, 1, 5], [4, 17, 6]])
def test_several_axes(real, complex_, lengths):
    check_all_kinds([3], lengths, real, complex_, extra=2)


def test_a_long_prime_length():
    x = noise([2, 40009])
    check(flex("RFFT", [x, [40009]], dtype="complex64"), np.fft.rfft(x.astype(float)))


@pytest.mark.parametrize("lengths", [[7, 12], [2, 9], [5, 4], [1, 8]])
def test_the_builtin_pads(lengths):
    x = noise([2, 3, 7])
    check(Node("RFFT2D", [x, lengths], dtype="complex64"), np.fft.rfft2(x.astype(float), lengths))


def test_the_length_may_change_between_runs():
    x = noise([3, 64])
    with Interpreter(flex("RFFT", [x, [1]], dtype="complex64").model()) as interpreter:
        for length in (64, 19, 64, 38):
            (got,) = interpreter.run(None, [x, np.array([length], np.int32)])
            np.testing.assert_allclose(got, np.fft.rfft(x, length), atol=1e-5)


def test_a_nan_stays_in_its_line_and_real_bins_have_a_phase_of_0_or_pi():
    x = noise([9, 16])
    x[4, 3] = np.nan
    (got,) = flex("RFFT", [x, [16]], dtype="complex64").run()
    assert np.isnan(got).any(1).nonzero()[0].tolist() == [4]
    assert not np.signbit(got[:, [0, -1]].imag).any()


def test_empty_transforms():
    check(flex("RFFT", [noise([2, 4]), [0]], dtype="complex64"), np.zeros([2, 0]))
    check(flex("RFFT", [noise([2, 0]), [4]], dtype="complex64"), np.zeros([2, 3]))
    check(flex("FFT", [noise([2, 0], "complex64")], dtype="complex64"), np.zeros([2, 0]))


def spectrogram(x, size, stride):
    return Node("AudioSpectrogram", [x], {"window_size": size, "stride": stride})


@pytest.mark.parametrize(("size", "stride"), [(2, 1), (100, 7), (256, 300), (999, 5)])
def test_spectrogram_keeps_the_quiet_bins(size, stride):
    x = np.sin(np.arange(999)[:, None] * [0.3, 1.1, 2.0]).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(x.T, size, 1)[:, ::stride]
    expected = np.fft.rfft(frames * np.hanning(size + 1)[:-1], 2 ** (size - 1).bit_length())
    (got,) = spectrogram(x, size, stride).run()
    np.testing.assert_allclose(got, np.abs(expected), rtol=3e-7, atol=1e-12)


def mfcc(powers, rate=16000, **attrs):
    return Node("Mfcc", [powers, rate], attrs)


POWERS = noise([2, 30, 129]) ** 2


def test_tflite_reads_mfcc_limits_as_integers():
    model = Model()
    inputs = [model.main.input(POWERS.shape), model.main.constant(np.array([16000], np.int32))]
    options = flexbuffers.Dumps({"lower_frequency_limit": 125.9, "upper_frequency_limit": 7600})
    model.main.custom("Mfcc", inputs, [model.main.output([])], bytes(options))
    mfcc(POWERS, lower_frequency_limit=125.0, upper_frequency_limit=7600.0).gives(
        *run(model, POWERS)
    )


def test_mfcc_above_half_the_sample_rate_is_zero():
    mfcc(POWERS, 4000).gives(np.zeros([2, 30, 13], np.float32))


X = noise([3, 4])
Z = noise([3, 4], "complex64")


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (flex("FFT3D", [Z], dtype="complex64"), "has rank 2, but needs rank 3 or more"),
        (flex("RFFT", [X, [5]], dtype="complex64"), "length 4, but fft_length 5 needs at least 5"),
        (flex("IRFFT", [Z, [8]]), "length 4, but fft_length 8 needs at least 5"),
        (flex("IRFFT", [Z, [-1]]), "fft_length is -1 for axis 1"),
        (Node("RFFT2D", [X, [0, 4]], dtype="complex64"), "is 0 for axis 0, but must be 1 or more"),
        (flex("RFFT", [X, [3, 4]], dtype="complex64"), "has 2 elements, but must have 1"),
        (flex("RFFT", [X, [4]], dtype="complex128"), "cannot make complex128 from float32"),
        (flex("IRFFT", [Z, [4]], dtype="float64"), "cannot make float64 from complex64"),
        (spectrogram(X, 1, 1), "window_size is 1"),
        (spectrogram(X, 2, 0), "`stride`: it is 0"),
        (mfcc(POWERS, 0), "the sample rate is 0"),
        (mfcc(POWERS, [16000]), "has shape [1], but must be a scalar"),
        (mfcc(POWERS[..., :1].copy()), "a frame has 1 bins"),
        (mfcc(POWERS, filterbank_channel_count=5), "13 coefficients cannot come from 5"),
        (mfcc(POWERS, lower_frequency_limit=float("nan")), "limits nan and 4000"),
    ],
)
def test_refusals(node, message):
    with pytest.raises(Refused, match=re.escape(message)):
        node.run()
