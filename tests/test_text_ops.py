"""The string ops, where the recorded cases do not reach: formats, odd bytes and errors."""

import ctypes
import re
import unicodedata

import numpy as np
import pytest

from tests.modelkit import Interpreter, Model, Refused, run

FILLS = ["", " ", "+", "-", "0", "#"]


def strings(values):
    return np.array(values, object)


def one_op(op, arrays, to, **attrs):
    model = Model()
    inputs = [
        model.main.input(x.shape, "string" if x.dtype == object else x.dtype.name) for x in arrays
    ]
    model.main.flex(op, inputs, [model.main.output([], dtype) for dtype in to.split()], **attrs)
    return model


def compute(op, *arrays, to="string", **attrs):
    """`to` has the type of each output."""
    outputs = [x.tolist() for x in run(one_op(op, arrays, to, **attrs), *arrays)]
    return outputs if len(outputs) > 1 else outputs[0]


def printf(conversion, value):
    text = ctypes.create_string_buffer(2048)
    ctypes.CDLL(None).snprintf(text, ctypes.c_size_t(len(text)), conversion.encode(), value)
    return text.value


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("precision", [0, 3, 1074])
@pytest.mark.parametrize(
    ("letter", "notation"), [("f", {}), ("e", {"scientific": True}), ("g", {"shortest": True})]
)
def test_reals_are_written_as_by_printf(fill, precision, letter, notation):
    x = np.array([0, -0.0, 1.5, -2.5, 5e-300, -np.finfo(float).max, np.inf, -np.inf, np.nan])
    want = [printf(f"%{fill}12.{precision}{letter}", ctypes.c_double(value)) for value in x]
    assert compute("AsString", x, fill=fill, width=12, precision=precision, **notation) == want


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("dtype", ["int8", "int64", "uint16", "uint64"])
def test_integers_are_written_as_by_printf(fill, dtype):
    limits = np.iinfo(dtype)
    values = [limits.min, 0, 7, limits.max]
    conversion = f"%{fill}6ll{'d' if limits.min else 'u'}"
    want = [printf(conversion, ctypes.c_int64(value)) for value in values]
    assert compute("AsString", np.array(values, dtype), fill=fill, width=6) == want


def test_strings_are_padded_with_spaces_and_bools_not_at_all():
    x = strings([b"ab", b"longer"])
    assert compute("AsString", x, width=4, fill="0") == [b"  ab", b"longer"]
    assert compute("AsString", x, width=4, fill="-") == [b"ab  ", b"longer"]
    assert compute("AsString", np.array([True, False]), width=9) == [b"true", b"false"]


def test_long_strings_are_joined_whole():
    parts = [bytes([n]) * n * 9 for n in range(100)]
    got = compute("StringJoin", strings(b"<"), strings(parts), N=2, separator="\0")
    assert got == [b"<\0" + part for part in parts]


def test_only_ascii_space_is_stripped():
    x = strings([b"", b" \t\n\v\f\r", b" \0a b\xa0 "])
    assert compute("StringStrip", x) == [b"", b"", b"\0a b\xa0"]


def test_invalid_utf8_has_a_length():
    x = strings([b"\x80\x80a", b"\xe2a", b"\xff", b""])
    assert compute("StringLength", x, to="int32", unit="UTF8_CHAR") == [1, 2, 1, 0]
    assert compute("StringLength", x, to="int32") == [3, 2, 1, 0]


@pytest.mark.parametrize(("op", "method"), [("StringLower", str.lower), ("StringUpper", str.upper)])
def test_case_changes_as_in_python(op, method):
    known = [chr(code) for code in range(1, 0x2500) if unicodedata.category(chr(code)) != "Cn"]
    texts = [
        "".join(known),
        "\U00010400\U00010428\ufb03",
        "Σ",
        "aΣ",
        "aΣb",
        "a'Σ'. Σa",
        "aΣ\u0301a",
    ]
    got = compute(op, strings([text.encode() for text in texts]), encoding="utf-8")
    assert [text.decode() for text in got] == [method(text) for text in texts]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16-LE", "UTF-32-BE", "US-ASCII"])
def test_odd_bytes_decode_as_in_python(encoding):
    rng = np.random.default_rng(1)
    odd = np.uint8([0, 0, 0x41, 0x80, 0x90, 0xA0, 0xC0, 0xC2, 0xD8, 0xDC, 0xE0, 0xED, 0xF0, 0xF4])
    x = strings([rng.choice(odd, 8).tobytes() for _ in range(500)])
    got = compute("UnicodeTranscode", x, input_encoding=encoding, output_encoding="UTF-16-BE")
    assert got == [text.decode(encoding, "replace").encode("utf-16-be") for text in x]


def test_siphash_gives_the_value_in_its_paper():
    key = np.arange(16, dtype=np.uint8).view(np.int64).tolist()
    x, most = strings([bytes(range(15))]), 2**63 - 1
    got = compute("StringToHashBucketStrong", x, to="int64", key=key, num_buckets=most)
    assert got == [0xA129CA6149BE45E5 % most]


def test_substrings_broadcast_at_any_rank_and_take_extreme_lengths():
    x = strings([b"abc", "é日本".encode()]).reshape(2, 1, 1)
    spans = np.int64([[1], [-1]]), np.int64([[2**63 - 1], [1]])
    want = [[[b"bc"], [b"c"]], [["日本".encode()], ["本".encode()]]]
    assert compute("Substr", x, *spans, unit="UTF8_CHAR") == want


def test_nothing_splits_into_nothing():
    got = compute("StringSplitV2", strings([b"", b" "]), strings(b""), to="int64 string int64")
    assert got == [[], [], [2, 0]]


def replace(pattern, rewrite, *texts):
    x = strings([text.encode() for text in texts])
    got = compute("StaticRegexReplace", x, pattern=pattern, rewrite=rewrite)
    return [text.decode() for text in got]


@pytest.mark.parametrize(
    "pattern",
    [
        r"(a|ab)(c|bcd)?",
        r"(a+?)(b*)",
        r"(?:(a)|(b))+",
        r"(a{2,3})(.{1,2}?)",
        r"(?i)(K+)([^a-c])",
        r"(?m)^(.)(?s:(.))$",
        r"\b(?P<word>\w+)(\s|\.)",
        r"(a.*d|a)(\x62?)",
    ],
)
def test_matches_equal_pythons(pattern):
    rng = np.random.default_rng(2)
    texts = ["".join(rng.choice([*"aaabbcdk. \n☀"], 12)) for _ in range(200)]
    assert replace(pattern, r"<\2\\\1>", *texts) == [re.sub(pattern, r"<\2\\\1>", t) for t in texts]


def test_an_empty_match_never_touches_the_last_match():
    assert replace("b*", "-", "abbéb", "") == ["-a-é-", "-"]


def test_a_loop_that_may_take_nothing_prefers_what_re2_does():
    """Each depends on one of the ways in which RE2 rewrites a pattern or its program."""
    for pattern, text, want in [
        (r"a(?:(?:|b{2,})*){2}", "aabb", "<a><abb>"),
        (r"a(?:|a+a)*", "aaab", "<aaa>b"),
        (r"a(?:|a|a)*", "aab", "<aa>b"),
        (r"a(?:|a(?:){1,2}?)*", "aab", "<a><a>b"),
        (r"(?:(?:(?:a*|b){0,}){1})*", "ba", "<>b<a>"),
        (r"a(?:(?:(?:a{0,2}){0,})*?)*", "aab", "<aa>b"),
    ]:
        assert replace(pattern, r"<\0>", text) == [want], pattern


def test_a_pattern_may_have_more_states_than_are_remembered():
    """The automaton has to tell the last 12 characters apart, and š and ǡ share a place in it."""
    rng = np.random.default_rng(3)
    texts = ["".join(rng.choice([*"ašǡ" * 90, "c"], 400)) for _ in range(40)]
    pattern = "[aš][ašǡ]{11}c"
    assert replace(pattern, "-", *texts) == [re.sub(pattern, "-", text) for text in texts]
    x = strings([text.encode() for text in texts])
    got = compute("StaticRegexFullMatch", x, to="bool", pattern=".*[aš].{11}")
    assert got == [text[-12] in "aš" for text in texts]


@pytest.mark.parametrize(("pattern", "rewritten"), [("(a*)*b", "a"), ("a*b|a", "x")])
def test_patterns_that_are_slow_elsewhere_end_on_long_texts(pattern, rewritten):
    """One takes exponential time by backtracking, and one quadratic time by searching afresh."""
    assert replace(pattern, "x", "a" * 300_000) == [rewritten * 300_000]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (b"(a", "a ')' is missing"),
        (b"a)", "a ')' closes no group"),
        (b"[a", "a ']' is missing"),
        (b"*a", "nothing to repeat"),
        (b"a**", "one repetition follows another"),
        (b"a{3,2}", "the counts {3,2} run backwards"),
        (b"[z-a]", "'z-a' is a range that runs backwards"),
        (rb"(a)\1", r"'\1' is no valid escape"),
        (b"a\\", "ends with a backslash"),
        (b"(?=a)", "may follow '(?'"),
        (b"(?P<a b>c)", "the name of a group must be a word"),
        (rb"\p{Klingon}", r"'\p{Klingon}' names no category or script"),
        (b"[[:vowel:]]", "'[:vowel:]' names no class"),
        (b"a\xff", "byte 1 is not valid UTF-8"),
        (b"(a{40}){40}", "more than the limit of 1000 times"),
        (b"(" * 300, "deeper than the limit of 256"),
        (b"a{1000}" * 300, "the limit of 262144 instructions"),
        (rb"\pL" * 2000, "the limit of 1048576 ranges"),
        (b"a" * 300_000, "it has 300000 bytes, and the limit is 262144"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_pattern_is_explained_and_a_good_one_then_works(pattern, cause):
    x = strings([b"ab", b"b"])
    with Interpreter(one_op("RegexFullMatch", [x, strings(b"")], "bool")) as interpreter:
        with pytest.raises(Refused, match=f"RegexFullMatch.*pattern '.*{re.escape(cause)}"):
            interpreter.run(None, [x, strings(pattern)])
        assert interpreter.run(None, [x, strings(b"a?|ab")])[0].tolist() == [True, False]


NGRAMS = {"to": "string int64", "separator": "", "left_pad": "", "right_pad": "", "pad_width": -1}
NGRAMS |= {"preserve_short_sequences": False}
DECODE = {"to": "int64 int32", "input_encoding": "UTF-8"}
ENCODE = {"output_encoding": "UTF-8", "errors": "strict"}
REALS = np.ones(2, np.float32)
WORDS = strings([b"a", b"b"])


@pytest.mark.parametrize(
    ("op", "arrays", "attrs", "cause"),
    [
        ("AsString", [REALS], {"fill": "n"}, "`fill` must be empty, a space or one of"),
        ("AsString", [REALS], {"fill": "00"}, "`fill` must be empty, a space or one of"),
        ("AsString", [REALS], {"scientific": True, "shortest": True}, "exclude each other"),
        ("AsString", [REALS], {"precision": 1075}, "`precision` is 1075, and the limit is 1074"),
        ("AsString", [np.int32([1])], {"precision": 2}, "do not apply to int32"),
        ("StringJoin", [WORDS, WORDS[:1]], {"N": 2}, "shapes [2] and [1] differ"),
        ("StringJoin", [WORDS], {"N": 2}, "it has 1 inputs, but `N` is 2"),
        ("StringLength", [WORDS], {"to": "int32", "unit": "WORD"}, "not one of BYTE|UTF8_CHAR"),
        ("StringLower", [WORDS], {"encoding": "latin-1"}, "'latin-1' is not one of"),
        ("StringToHashBucketFast", [WORDS], {"to": "int64", "num_buckets": 0}, "must be positive"),
        (
            "StringToHashBucketStrong",
            [WORDS],
            {"to": "int64", "num_buckets": 2},
            "`key` has 0 items",
        ),
        ("Substr", [WORDS, np.int64([-(2**63)]), np.int64([1])], {}, "out of range for string 0"),
        ("Substr", [WORDS, np.int32([0]), np.int32([1, 1])], {}, "shape [1], but the lengths [2]"),
        ("ReduceJoin", [WORDS, np.int32([0, -1])], {}, "axis 0 is named twice"),
        ("StringNGrams", [WORDS, np.int64([0, 2])], NGRAMS | {"ngram_widths": [0]}, "width 0 is"),
        ("StringNGrams", [WORDS, np.int64([1, 2])], NGRAMS | {"ngram_widths": [1]}, "2 values"),
        ("UnicodeDecode", [WORDS], DECODE | {"input_encoding": "Big5"}, "'Big5' is none of UTF-8"),
        ("UnicodeDecode", [WORDS], DECODE | {"replacement_char": -1}, "-1, which is no code point"),
        ("UnicodeDecode", [strings([b"a\xff"])], DECODE | {"errors": "strict"}, "at byte 1"),
        ("UnicodeEncode", [np.int32([-1]), np.int32([0, 1])], ENCODE, "-1 is out of range"),
        ("UnicodeEncode", [np.int32([1]), np.int32([0])], ENCODE, "from 0 to the 1 values"),
        ("RegexReplace", [WORDS, strings(b"a")], {}, "input `rewrite` is missing"),
    ],
)
def test_a_refusal_names_the_op_and_the_cause(op, arrays, attrs, cause):
    with pytest.raises(Refused, match=f"{op}.*{re.escape(cause)}"):
        compute(op, *arrays, **attrs)
