"""The CTC decoders, against a sum over every alignment."""

import itertools
from collections import defaultdict

import numpy as np
import pytest

from tests.casekit.runners import Refused
from tests.modelkit import Model, run


def decode(op, logits, lengths, **attrs):
    model = Model()
    main = model.main
    inputs = [main.input(logits.shape, logits.dtype.name), main.input([len(lengths)], "int32")]
    outputs = [main.output([], "int64") for _ in range(3 * attrs.get("top_paths", 1))]
    main.flex(op, inputs, [*outputs, main.output([], logits.dtype.name)], **attrs)
    return run(model, logits, np.int32(lengths))


def test_a_wide_beam_finds_the_likeliest_labellings():
    logits = np.random.default_rng(0).normal(size=(5, 1, 4))
    logits[2, 0, 3] = logits[3, 0, 0] = -np.inf
    shares = np.exp(logits[:, 0]) / np.exp(logits[:, 0]).sum(1, keepdims=True)
    odds = defaultdict(float)
    for path in itertools.product(range(4), repeat=5):
        labels = tuple(label for label, _ in itertools.groupby(path) if label != 3)
        odds[labels] += shares[range(5), path].prod()
    best = sorted(odds, key=odds.get, reverse=True)[:6]
    attrs = {"beam_width": 2**31 - 1, "top_paths": 6, "merge_repeated": False}
    results = decode("CTCBeamSearchDecoder", logits, [5], **attrs)
    assert [tuple(values) for values in results[6:12]] == best
    np.testing.assert_allclose(np.exp(results[-1][0]), [odds[labels] for labels in best], 1e-6)


@pytest.mark.parametrize(
    ("shape", "lengths", "attrs", "message"),
    [
        ((0, 1, 3), [0], {}, "the logits are empty"),
        ((2, 1, 3), [3], {}, "has length 3, but there are 2 steps"),
        ((2, 1, 3), [1, 1], {}, "2 lengths for 1 batch items"),
        ((2, 1, 3), [1], {"blank_index": -4}, "blank index -4 is out of range for 3 classes"),
        ((2, 1, 3), [1], {"beam_width": 1, "top_paths": 2}, "width 1 cannot give 2 paths"),
        ((2, 1, 3), [0], {"beam_width": 4, "top_paths": 2}, "has only 1 paths"),
    ],
)
def test_bad_operands_are_refused(shape, lengths, attrs, message):
    op = "CTCBeamSearchDecoder" if "beam_width" in attrs else "CTCGreedyDecoder"
    with pytest.raises(Refused, match=message):
        decode(op, np.zeros(shape, np.float32), lengths, **attrs)
