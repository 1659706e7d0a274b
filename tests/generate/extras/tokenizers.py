"""The tokenisers, with models small enough for the fuzzers. The answers are TensorFlow Text's."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text as text
from tensorflow_text.core.pybinds import pywrap_model_converter
from tensorflow_text.python.ops.fast_bert_normalizer import gen_fast_bert_normalizer
from tensorflow_text.python.ops.fast_wordpiece_tokenizer import gen_fast_wordpiece_tokenizer
from tensorflow_text.python.ops.regex_split_ops import gen_regex_split_ops
from tensorflow_text.python.ops.whitespace_tokenizer import (
    gen_whitespace_tokenizer,
    gen_whitespace_tokenizer_v2,
)

from tests.generate.extras.kit import Case, arrays, maker, node
from tests.modelkit import Model
from tests.tensorflow.eager import plain
from tests.tensorflow.test_tokenizers import (
    VOCABULARY,
    sentencepiece_answers,
    sentencepiece_model,
    sentences,
    trained,
    wordpiece_model,
)

PIECES = VOCABULARY[::2]
# In place of Unicode's normalisation, whose table takes 240 KB.
RULES = "9\t20\nA0\t20\nAD\t\nFB01\t66 69\n65 301\tE9\n54\t74\n"


def some_lines(rng: np.random.Generator, malformed: bool = True) -> np.ndarray:
    return sentences(rng.integers(2**31), 8, malformed)


def some_words(rng: np.random.Generator) -> np.ndarray:
    return np.array(b" ".join(some_lines(rng)).split(b" "), object)


def whitespace(rng: np.random.Generator) -> Case:
    operands = some_lines(rng), np.array(text.WhitespaceTokenizer()._config, object)
    answers = gen_whitespace_tokenizer_v2.tf_text_whitespace_tokenize_with_offsets_v2(*operands)
    return node("TFText>WhitespaceTokenizeWithOffsetsV2", operands, list(answers))


def whitespace_of_code_points(rng: np.random.Generator) -> Case:
    rows = tf.strings.unicode_decode(some_lines(rng, False), "UTF-8")
    operands = arrays(rows)
    answers = gen_whitespace_tokenizer.whitespace_tokenize_with_offsets(*operands)
    return node("WhitespaceTokenizeWithOffsets", operands, list(answers))


def regex_split(rng: np.random.Generator) -> Case:
    operands = some_lines(rng, False), np.array(rb"\s+|\pP", object), np.array(rb"\pP", object)
    answers = gen_regex_split_ops.regex_split_with_offsets(*operands)
    return node("RegexSplitWithOffsets", operands, list(answers))


def normalize(rng: np.random.Generator, form: str) -> Case:
    lines = some_lines(rng)
    return node("NormalizeUTF8", [lines], text.normalize_utf8(lines, form), normalization_form=form)


def case_fold(rng: np.random.Generator) -> Case:
    lines = some_lines(rng)
    return node("CaseFoldUTF8", [lines], text.case_fold_utf8(lines))


def bert_normalize(rng: np.random.Generator, lowers: bool) -> Case:
    operands = some_lines(rng, False), plain(text.FastBertNormalizer(lowers)._model)
    answers = gen_fast_bert_normalizer.fast_bert_normalize(*operands, get_offsets=True)
    return node("FastBertNormalize", operands, list(answers), get_offsets=True)


def wordpiece(rng: np.random.Generator, flags: int) -> Case:
    words = some_words(rng)
    model, answers = wordpiece_model(words, flags)
    return model, [words], arrays(list(answers))


def fast_wordpiece_model(splits_words: bool) -> np.ndarray:
    """TensorFlow Text's own model for whole texts holds all of Unicode's punctuation, in 350 KB. So
    this is the model for single words, whose `end_to_end` may lie on `support_detokenization`."""
    made = text.FastWordpieceTokenizer(
        PIECES, max_bytes_per_word=20, no_pretokenization=True, support_detokenization=True
    )
    blob = plain(made._model).copy()
    if splits_words:
        (root,) = struct.unpack_from("<I", blob)
        end_to_end = root - struct.unpack_from("<i", blob, root)[0] + 4 + 2 * 10
        blob[end_to_end : end_to_end + 2] = blob[end_to_end + 2 : end_to_end + 4]
    return blob


def fast_wordpiece(rng: np.random.Generator, splits_words: bool) -> Case:
    operands = (some_lines if splits_words else some_words)(rng), fast_wordpiece_model(splits_words)
    answers = gen_fast_wordpiece_tokenizer.fast_wordpiece_tokenize_with_offsets(*operands)
    return node("FastWordpieceTokenizeWithOffsets", operands, list(answers))


def some_rows(rng: np.random.Generator, high: int) -> list[np.ndarray]:
    return [rng.integers(3, high, 20, np.int32), np.int64([0, 7, 7, 20])]


def fast_wordpiece_detokenize(rng: np.random.Generator) -> Case:
    operands = *some_rows(rng, len(PIECES)), fast_wordpiece_model(False)
    answer = gen_fast_wordpiece_tokenizer.tf_text_fast_wordpiece_detokenize(*operands)
    return node("TFText>FastWordpieceDetokenize", operands, answer)


def small_model(**options: Any) -> bytes:
    Path("rules.tsv").write_text(RULES)
    return trained(normalization_rule_tsv="rules.tsv", **options)


def sentencepiece(rng: np.random.Generator, out_type: str, **options: Any) -> Case:
    proto, lines, flags = small_model(**options), some_lines(rng), [out_type == "string"] * 3
    theirs = text.SentencepieceTokenizer(proto, tf.as_dtype(out_type), 0, 1.0, *flags)
    return (
        sentencepiece_model(proto, out_type, flags),
        [lines],
        arrays(sentencepiece_answers(theirs, lines)),
    )


def sentencepiece_without_offsets(rng: np.random.Generator) -> Case:
    model, proto, lines = Model(), small_model(), some_lines(rng)
    g = model.main
    handle = g.tensor([], "resource")
    g.flex("SentencepieceOp", [], [handle], model=proto)
    settings = [g.constant(x) for x in (np.int32(0), np.float32(1), False, False, False)]
    operands = [handle, g.input(lines.shape, "string"), *settings]
    g.flex("SentencepieceTokenizeOp", operands, [g.output([], "int32"), g.output([], "int64")])
    return model, [lines], arrays(text.SentencepieceTokenizer(proto).tokenize(lines))


def fast_sentencepiece(rng: np.random.Generator) -> Case:
    proto, lines = small_model(), some_lines(rng)
    blob = np.frombuffer(pywrap_model_converter.convert_sentencepiece_model(proto), np.uint8)
    ids = text.FastSentencepieceTokenizer(proto, add_bos=True, add_eos=True).tokenize(lines)
    operands = blob, lines, np.int32(0), np.float32(0), True, True, False
    answers = [ids.values, tf.cast(ids.row_splits, tf.int32)]
    return node("TFText>FastSentencepieceTokenize", operands, answers)


def fast_sentencepiece_detokenize(rng: np.random.Generator) -> Case:
    proto, (ids, splits) = small_model(), some_rows(rng, 100)
    blob = pywrap_model_converter.convert_sentencepiece_model_for_decoder(proto)
    rows = tf.RaggedTensor.from_row_splits(ids, np.int32(splits))
    answer = text.FastSentencepieceTokenizer(proto).detokenize(rows)
    operands = np.frombuffer(blob, np.uint8), ids, np.int32(splits)
    return node("TFText>FastSentencepieceDetokenize", operands, answer)


MAKERS = {
    "whitespace": maker(whitespace),
    "whitespace_of_code_points": maker(whitespace_of_code_points),
    "regex_split": maker(regex_split),
    "case_fold": maker(case_fold),
    **{f"normalize__{form.lower()}": maker(normalize, form) for form in ("NFKC", "NFD")},
    "bert_normalize__cased": maker(bert_normalize, False),
    "bert_normalize__lower": maker(bert_normalize, True),
    "wordpiece__unknown_token": maker(wordpiece, 2),
    "wordpiece__short_pieces": maker(wordpiece, 5),
    "fast_wordpiece__words": maker(fast_wordpiece, False),
    "fast_wordpiece__texts": maker(fast_wordpiece, True),
    "fast_wordpiece_detokenize": maker(fast_wordpiece_detokenize),
    "sentencepiece__unigram": maker(sentencepiece, "int32", user_defined_symbols=["<sep>"]),
    "sentencepiece__bpe": maker(sentencepiece, "int32", model_type="bpe", byte_fallback=True),
    "sentencepiece__char": maker(
        sentencepiece, "string", model_type="char", denormalization_rule_tsv="rules.tsv"
    ),
    "sentencepiece__word": maker(sentencepiece, "string", model_type="word"),
    "sentencepiece_without_offsets": maker(sentencepiece_without_offsets),
    "fast_sentencepiece": maker(fast_sentencepiece),
    "fast_sentencepiece_detokenize": maker(fast_sentencepiece_detokenize),
}
