"""The float functions over their whole range, and at their special values."""

import math

import numpy as np
import pytest

from tests.modelkit import Type
from tests.test_math_ops import compute

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EPSILON = np.finfo(np.float32).eps
SPECIAL = np.float32(
    [0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 2.5, 1e30, -1e30, np.inf, -np.inf, np.nan]
)
SPREAD = np.geomspace(1e-30, 1e30, 2000)
SWEEP = np.float32([*SPECIAL, *SPREAD, *-SPREAD, *np.linspace(-9, 9, 20001)])


def assert_close(got, want, steps=3):
    want = want.astype(np.float32)
    np.testing.assert_allclose(got, want, rtol=steps * EPSILON, atol=2e-38)
    zeros = (want == 0) & (got == 0)
    np.testing.assert_array_equal(np.signbit(got[zeros]), np.signbit(want[zeros]))


@pytest.mark.parametrize(
    ("op", "oracle"),
    [
        ("Log", np.log),
        ("Sin", np.sin),
        ("Cos", np.cos),
        ("Asin", np.arcsin),
        ("Acos", np.arccos),
        ("Atan", np.arctan),
        ("Asinh", np.arcsinh),
        ("Erf", np.vectorize(math.erf)),
        ("Erfc", np.vectorize(math.erfc)),
        ("Softplus", lambda x: np.logaddexp(x, 0)),
    ],
)
def test_functions_are_accurate_everywhere(op, oracle):
    assert_close(compute(op, SWEEP), oracle(SWEEP.astype(float)), 6 if op == "Erfc" else 3)


@pytest.mark.parametrize(("op", "oracle"), [("POW", np.power), ("ATAN2", np.arctan2)])
def test_pairs_follow_ieee_whichever_operand_repeats(op, oracle):
    x, y = np.broadcast_arrays(SWEEP[: len(SPECIAL) + 4000 : 7], SPECIAL[:, None])
    x, y = np.hstack([x, np.tile(SPECIAL, (len(SPECIAL), 1))]), np.hstack([y, y[:, : len(SPECIAL)]])
    want = oracle(x.astype(float), y.astype(float))
    assert_close(compute(op, x, y), want)
    assert_close(compute(op, x, SPECIAL[:, None]), want)


def test_a_power_that_is_a_float_is_exact():
    x, y = np.meshgrid(np.float32(range(-16, 17)), np.float32(range(7)))
    np.testing.assert_array_equal(compute("POW", x, y), x.astype(int) ** y.astype(int))
    y = np.float32(range(-126, 128))
    np.testing.assert_array_equal(compute("POW", np.float32([2]), y), 2 ** y.astype(float))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats_are_told_apart(dtype):
    x = np.array([*SPECIAL, -np.nan, np.finfo(dtype).max], dtype)
    for op, oracle in [("IsNan", np.isnan), ("IsInf", np.isinf), ("IsFinite", np.isfinite)]:
        np.testing.assert_array_equal(compute(op, x, to="bool"), oracle(x))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("low", "high", "want"),
    [(2, 4, [2, 4]), (3, 2, [3, 3]), (np.nan, 2, [1, 2]), (2, np.nan, [2, 5])],
)
def test_clipping_keeps_nan_and_prefers_the_lower_bound(low, high, want, dtype):
    arrays = [np.array(value, dtype) for value in ([1, 5, np.nan], low, high)]
    np.testing.assert_array_equal(compute("ClipByValue", *arrays), [*want, np.nan])


def test_complex_numbers_are_clipped_part_by_part():
    arrays = [np.array(value, "complex64") for value in ([1 + 5j, 5 + 1j], 2 + 2j, 3 + 4j)]
    assert compute("ClipByValue", *arrays).tolist() == [2 + 4j, 3 + 2j]


@pytest.mark.parametrize(("source", "to"), [("float32", "float16"), ("float64", "float32")])
def test_a_cast_can_truncate(source, to):
    x = np.array([np.nextafter(2, 0, dtype=source), np.nan, -np.inf] * 50, source)
    got = compute("Cast", x, to=to, SrcT=Type(source), DstT=Type(to), Truncate=True)
    np.testing.assert_array_equal(got, [np.nextafter(2, 0, dtype=to), np.nan, -np.inf] * 50)
