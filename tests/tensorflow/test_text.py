"""The string ops against TensorFlow's, on seeded random strings and patterns."""

import itertools
import random
import unicodedata

import numpy as np
import pytest
import tensorflow as tf

from tests.modelkit import Interpreter, Model, Refused

LETTERS = [*"aaabbcKks_1 \n.", "é", "É", "\u017f", "\u212a", "Σ", "ς", "日", "🙂"]
BROKEN = [b"\x80", b"\xff", b"\xe6\x97", b"\xc0\xaf", b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf0\x9f"]
PIECES = [letter.encode() for letter in LETTERS] * 2 + [*BROKEN, b"\xf4\x90\x80\x80", b"\0"]


def strings(values):
    return np.array(values, object)


def texts(rng, count, pieces=PIECES, longest=8):
    return strings([b"".join(rng.choices(pieces, k=rng.randint(0, longest))) for _ in range(count)])


class Twins:
    """One op with its attributes, in flexlite and in TensorFlow. Both give lists, or None."""

    def __init__(self, op, inputs, outputs, **attrs):
        self.op, self.attrs = op, attrs
        self.model = Model()
        graph = self.model.main
        sources = [graph.input([], dtype) for dtype in inputs.split()]
        graph.flex(op, sources, [graph.output([], dtype) for dtype in outputs.split()], **attrs)

    def __enter__(self):
        self.interpreter = Interpreter(self.model)
        return self

    def __exit__(self, *_):
        self.interpreter.close()

    def ours(self, inputs):
        try:
            return [x.tolist() for x in self.interpreter.run(None, list(inputs.values()))]
        except Refused:
            return None

    def theirs(self, inputs):
        try:
            results = tf.nest.flatten(getattr(tf.raw_ops, self.op)(**inputs, **self.attrs))
        except (tf.errors.OpError, UnicodeDecodeError):  # A message may quote any bytes.
            return None
        return [np.array(x.numpy(), x.dtype.as_numpy_dtype).tolist() for x in results]

    def agree(self, **inputs):
        """Tells whether they accepted the inputs."""
        want = self.theirs(inputs)
        assert self.ours(inputs) == want, (self.attrs, inputs)
        return want is not None


def agree(op, outputs, attrs, **inputs):
    types = " ".join("string" if x.dtype == object else x.dtype.name for x in inputs.values())
    with Twins(op, types, outputs, **attrs) as twins:
        return twins.agree(**inputs)


ATOMS = r"""
    a a a b b c k K s é Σ 日 . . \. \n \x61 \x{3c2} \141 \C \Qa.\E ^ $ \A \z \b \B
    \d \D \s \S \w \W \pL \PL \p{Lu} \p{^Ll} \p{Greek} \p{Han} \p{Any} \P{Any}
    [ab] [^a] [a-k] [^\n] []a] [a-] [^\W1] [[:upper:]] [[:^alpha:]é] [\PL\d] [^é-日]
""".split()  # noqa: SIM905
REPEATS = [*"**++??", "*?", "+?", "??", "{2}", "{0}", "{1,}", "{2,}", "{0,2}", "{1,3}?", "{0,}?"]
OPENINGS = [*"(((", "(?:", "(?:", "(?i:", "(?s:", "(?m:", "(?U:", "(?i-s:", "(?P<n{}>"]


def pattern(rng, depth):
    def item():
        if depth and rng.random() < 0.35:
            text = rng.choice(OPENINGS).format(rng.getrandbits(32)) + pattern(rng, depth - 1) + ")"
        else:
            text = rng.choice(ATOMS[:6] if rng.random() < 0.4 else ATOMS)
        return text + (rng.choice(REPEATS) if rng.random() < 0.4 else "")

    branches = range(rng.choice([1, 1, 1, 2, 3]))
    return "|".join("".join(item() for _ in range(rng.randint(0, 3))) for _ in branches)


@pytest.mark.parametrize("replace_global", [True, False])
def test_random_patterns_replace_alike(replace_global):
    rng = random.Random(replace_global)
    with Twins("RegexReplace", "string " * 3, "string", replace_global=replace_global) as twins:
        for _ in range(1500):
            text = pattern(rng, 2)
            groups = min(text.count("(") - text.count("(?") + text.count("(?P"), 9)
            rewrite = "<" + "|".join(f"\\{group}" for group in range(groups + 1)) + ">"
            assert twins.agree(
                input=texts(rng, 12),
                pattern=strings(text.encode()),
                rewrite=strings(rewrite.encode()),
            )


def loop_body(rng, depth):
    def item():
        group = (
            f"{rng.choice(['(', '(?:', '(?:', '(?:'])}{loop_body(rng, depth - 1)})" if depth else ""
        )
        text = group if group and rng.random() < 0.7 else rng.choice(["a", "a", "b", ".", r"\b"])
        return text + (rng.choice(REPEATS) if rng.random() < 0.6 else "")

    branches = range(rng.randint(1, 3))
    return "|".join("".join(item() for _ in range(rng.choice([0, 1, 1, 2]))) for _ in branches)


def test_loops_that_may_take_nothing_prefer_the_same_matches():
    rng = random.Random(11)
    x = strings([b"", b"aab", b"abab", b"bba a", b"aaabb"])
    with Twins("RegexReplace", "string " * 3, "string") as twins:
        for _ in range(3000):
            text = (
                f"{rng.choice(['', 'a'])}(?:{loop_body(rng, rng.randint(1, 2))}){rng.choice('*+')}"
            )
            assert twins.agree(input=x, pattern=strings(text.encode()), rewrite=strings(rb"<\0>"))


def test_random_patterns_match_alike():
    rng = random.Random(2)
    with Twins("RegexFullMatch", "string string", "bool") as twins:
        for _ in range(1000):
            text = pattern(rng, 2).encode()
            assert twins.agree(input=texts(rng, 30, longest=3), pattern=strings(text))


def test_the_same_jumbles_are_patterns_and_rewrites():
    rng = random.Random(3)
    signs = [*"()[]{}^$|*+?\\\\.-,:<>=!iUPpxQEzZbLa0128é", "(?", "(?P<", "[:", ":]", "word", "(?i)"]
    pieces = [sign.encode() for sign in [*signs, "{1}", "{2,1}", "{600}", "\\x{", "\\p{"]]
    accepted = 0
    for replace_global in (True, False):
        with Twins("RegexReplace", "string " * 3, "string", replace_global=replace_global) as twins:
            for _ in range(2500):
                accepted += twins.agree(
                    input=texts(rng, 4, pieces),
                    pattern=texts(rng, 1, [*pieces, b"\xff"], 6).reshape(()),
                    rewrite=texts(rng, 1, [b"\\", b"\\", b"0", b"1", b"x"], 4).reshape(()),
                )
    assert 1000 < accepted < 4000


def characters(known):
    codes = set(range(1, 0x20000)) - set(range(0xD800, 0xE000))
    return [chr(code).encode() for code in sorted(codes) if known(chr(code))]


@pytest.mark.parametrize("name", [*"LMNPSZC", "Lu", "Nd", "Cf", "Latin", "Han", "Common", "Thai"])
def test_unicode_classes_have_the_same_members(name):
    text = strings([b"".join(characters(lambda c: unicodedata.category(c) != "Cn"))])
    for flags in ("", "(?i)"):
        attrs = {"pattern": f"{flags}\\p{{{name}}}+", "rewrite": "-"}
        assert agree("StaticRegexReplace", "string", attrs, input=text)


@pytest.mark.parametrize("op", ["StringLower", "StringUpper"])
@pytest.mark.parametrize("encoding", ["", "utf-8"])
def test_case_mappings(op, encoding):
    around_sigma = [*PIECES, *(text.encode() for text in "ΣΣΣΣ''\u0301\u02b0İß")]
    x = strings([*characters(bool), *texts(random.Random(4), 5000, around_sigma)])
    assert agree(op, "string", {"encoding": encoding}, input=x)


def test_hashes():
    rng = random.Random(5)
    x = strings([rng.randbytes(length) for length in [*range(300), 1000, 4096]])
    for count in (1, 1000, 2**63 - 1):
        attrs = {"num_buckets": count}
        assert agree("StringToHashBucket", "int64", attrs, string_tensor=x)
        assert agree("StringToHashBucketFast", "int64", attrs, input=x)
        assert agree("StringToHashBucketStrong", "int64", attrs | {"key": [-5, 2**62]}, input=x)


@pytest.mark.parametrize("separator", [b"", b" ", b"a", b"ab", b"aa"])
def test_splitting(separator):
    x = texts(random.Random(6), 200, [b"a", b"a", b"b", b" ", b"\t", b"\0", b"\xa0"])
    outputs, separator = "int64 string int64", strings(separator)
    for most in (-2, -1, 0, 1, 3):
        assert agree("StringSplitV2", outputs, {"maxsplit": most}, input=x, sep=separator)
    for skip in (False, True):
        assert agree("StringSplit", outputs, {"skip_empty": skip}, input=x, delimiter=separator)


@pytest.mark.parametrize("unit", ["BYTE", "UTF8_CHAR"])
def test_substrings(unit):
    with Twins("Substr", "string int32 int32", "string", unit=unit) as twins:
        spans = itertools.product(texts(random.Random(7), 15), range(-5, 6), range(-2, 5))
        results = {
            twins.agree(input=strings(x), pos=np.array(at, np.int32), len=np.array(n, np.int32))
            for x, at, n in spans
        }
    assert results == {False, True}


def test_joining_along_axes():
    x = texts(random.Random(8), 24).reshape(2, 3, 4)
    for axes in ([], 1, [0, 2], [2, 0], [-2, 0, 2], [1, -2], [3]):
        for words, keep in ((x, False), (x[:, :0], True)):
            attrs = {"separator": "-", "keep_dims": keep}
            indices = np.array(axes, np.int32)
            agree("ReduceJoin", "string", attrs, inputs=words, reduction_indices=indices)


@pytest.mark.parametrize("widths", [[1], [3, 2], [5]])
@pytest.mark.parametrize("pad", [-1, 0, 1, 7])
@pytest.mark.parametrize("keep", [False, True])
def test_ngrams(widths, pad, keep):
    attrs = {"separator": "|", "left_pad": "<", "right_pad": ">", "ngram_widths": widths}
    attrs |= {"pad_width": pad, "preserve_short_sequences": keep}
    words = texts(random.Random(9), 9)
    with Twins("StringNGrams", "string int64", "string int64", **attrs) as twins:
        assert twins.agree(data=words, data_splits=np.int64([0, 0, 1, 3, 9, 9]))
        assert twins.agree(data=words[:0], data_splits=np.int64([0, 0, 0]))
        assert not twins.agree(data=words, data_splits=np.int64([0, 5, 4, 9]))


UNITS = [b"\0", b"\0", b"\0\0", b"\x01", b"a", b"\xd8\x3d", b"\xde\x42", b"\x42\xde", b"\x3d\xd8"]


@pytest.mark.parametrize("errors", ["replace", "ignore", "strict"])
@pytest.mark.parametrize("controls", [False, True])
@pytest.mark.parametrize(
    "encoding", ["utf8", "UTF-16-BE", "UTF-16-LE", "UTF-32-BE", "UTF-32LE", "latin-1", "US-ASCII"]
)
def test_decoding(encoding, controls, errors):
    rng = random.Random(10)
    attrs = {"input_encoding": encoding, "errors": errors, "replace_control_characters": controls}
    with (
        Twins("UnicodeDecodeWithOffsets", "string", "int64 int32 int64", **attrs) as decode,
        Twins("UnicodeTranscode", "string", "string", **attrs, output_encoding="UTF-8") as recode,
    ):
        for x in [*texts(rng, 30, PIECES), *texts(rng, 30, UNITS)]:
            decode.agree(input=strings([x]))
            recode.agree(input=strings([x]))


@pytest.mark.parametrize("width", [16, 32])
def test_byte_order_marks(width):
    for mark, order in (("\ufeff", "le"), ("\ufeff", "be"), ("", "be")):
        x = strings([(mark + "a🙂é").encode(f"utf-{width}-{order}")])
        attrs = {"input_encoding": f"UTF-{width}"}
        assert agree("UnicodeDecodeWithOffsets", "int64 int32 int64", attrs, input=x)


@pytest.mark.parametrize("errors", ["replace", "ignore", "strict"])
@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16-BE", "UTF-32-BE"])
def test_encoding(encoding, errors):
    edges = [0, 0x7F, 0x80, 0x7FF, 0x800, 0xD7FF, 0xD800, 0xDFFF, 0xFDD0, 0xFFFF, 0x10000]
    attrs = {"output_encoding": encoding, "errors": errors, "replacement_char": 0x1F642}
    with Twins("UnicodeEncode", "int32 int64", "string", **attrs) as twins:
        for code in [*edges, 0x10FFFF, 0x110000, -1]:
            twins.agree(input_values=np.int32([97, code]), input_splits=np.int64([0, 0, 2]))
