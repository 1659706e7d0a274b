"""The tokenisers against tensorflow-text: through the real converter, and node by node."""

# ruff: noqa: RUF001

import io

import numpy as np
import pytest
import sentencepiece
import tensorflow as tf
import tensorflow_text as text
from tensorflow_text.core.pybinds import pywrap_model_converter
from tensorflow_text.python.ops.fast_wordpiece_tokenizer import gen_fast_wordpiece_tokenizer
from tensorflow_text.python.ops.wordpiece_tokenizer import gen_wordpiece_tokenizer

from tests.modelkit import Interpreter, Model, Refused, Type, run
from tests.tensorflow.eager import model_of, plain

CORPUS = [
    "The ferry leaves at dawn, and we wait for it in the rain!",
    "Über die Brücke fährt ein Straßenbähnchen; voilà, déjà vu.",
    "Паром уходит на рассвете, и мы ждём его.",
    "Το πλοίο φεύγει την αυγή. ΟΔΥΣΣΕΥΣ",
    "渡轮在黎明时分离开。フェリーは夜明けに出ます。",
    "여객선은 새벽에 떠난다",
    "تغادر العبارة عند الفجر ١٢٣",
    "नौका भोर में निकलती है",
    "It's 3.14, not #2 -- (really)? <sep> a_b ##ing ##",
]
ODDITIES = [
    *" \t\n\r\u00a0\u2003\u3000\u00ad\u200b\u0301\u0327\ufb01\u2460\uff21\u0130\u212b\u2581\u00bf",
    *["\U0001f600", "\U00020000", "  ", "##", "<sep>", "<s>", "ferry" * 25],
]
WORDS = " ".join(CORPUS).split()
LETTERS = sorted(set("".join(WORDS).lower()) - set("zяτ"))
VOCABULARY = list(
    dict.fromkeys(
        ["[UNK]", *WORDS[::2], *(word[:3].lower() for word in WORDS), *LETTERS]
        + ["##" + piece for piece in [*LETTERS[1::2], *"aeinorst#", "ing", "rry", "ferry"]]
    )
)


def sentences(seed, count=150, malformed=False):
    rng = np.random.default_rng(seed)
    parts = [part.encode() for part in [*WORDS, *ODDITIES * 3, *" " * 80]]
    parts += [b"\xff", b"\xe2\x82", b"\x80"] * 3 * malformed
    drawn = (rng.choice(np.array(parts, object), rng.integers(0, 12)) for _ in range(count))
    return np.array([line.encode() for line in CORPUS] + [b"".join(x) for x in drawn], object)


def trained(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS * 3),
        model_writer=model,
        vocab_size=500,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def same(got, want):
    for index, (ours, theirs) in enumerate(zip(got, tf.nest.flatten(want), strict=True)):
        np.testing.assert_array_equal(ours, plain(theirs), f"output {index}", strict=True)


class Tokenizers(tf.Module):
    def __init__(self):
        unigrams = trained()
        ids = tf.range(len(VOCABULARY), dtype=tf.int64)
        self.table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(VOCABULARY, ids), -1
        )
        self.with_offsets = {
            "whitespace": text.WhitespaceTokenizer(),
            "bert": text.BertTokenizer(self.table, lower_case=True),
            "fast_bert": text.FastBertTokenizer(VOCABULARY, lower_case_nfd_strip_accents=True),
            "fast_wordpiece": text.FastWordpieceTokenizer(VOCABULARY, support_detokenization=True),
            "sentencepiece": text.SentencepieceTokenizer(unigrams),
        }
        self.fast = text.FastSentencepieceTokenizer(unigrams, add_bos=True, add_eos=True)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def serve(self, lines):
        results = {name: t.tokenize_with_offsets(lines) for name, t in self.with_offsets.items()}
        for name in ("fast_wordpiece", "sentencepiece"):
            results[name + "_joined"] = self.with_offsets[name].detokenize(results[name][0])
        results["fast"] = self.fast.tokenize(lines)
        results["fast_joined"] = self.fast.detokenize(results["fast"])
        return {
            f"{name}_{index}": part
            for name, result in results.items()
            for index, part in enumerate(tf.nest.flatten(result, expand_composites=True))
        }


@pytest.mark.parametrize("as_flex", [False, True])
def test_converted_tokenizers(tmp_path, as_flex):
    module = Tokenizers()
    tf.saved_model.save(module, tmp_path, module.serve)
    converter = tf.lite.TFLiteConverter.from_saved_model(str(tmp_path))
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    converter.allow_custom_ops = True
    if as_flex:
        nodes = module.serve.get_concrete_function().graph.get_operations()
        kinds = ("Tokenize", "Detokenize", "Sentencepiece", "UTF8", "RegexSplit", "Bert")
        names = {node.type for node in nodes if any(kind in node.type for kind in kinds)}
        converter.target_spec.experimental_select_user_tf_ops = sorted(names)
    with Interpreter(converter.convert()) as interpreter:
        for lines in (sentences(1), np.array([b""], object), sentences(2)):
            got = interpreter.run("serving_default", {"lines": lines})
            for name, want in module.serve(tf.constant(lines)).items():
                np.testing.assert_array_equal(got[name], plain(want), name)


def test_normal_forms():
    lines = sentences(3, malformed=True)
    same(run(model_of("CaseFoldUTF8", [lines], ["string"], {}), lines), text.case_fold_utf8(lines))
    for form in ("NFC", "NFD", "nfkc", "NFKD"):
        model = model_of("NormalizeUTF8", [lines], ["string"], {"normalization_form": form})
        same(run(model, lines), text.normalize_utf8(lines, form))


def wordpiece_model(words, flags):
    """And its answers."""
    keys, ids = np.array([v.encode() for v in VOCABULARY], object), np.arange(len(VOCABULARY))
    attrs = {
        "suffix_indicator": "##",
        "unknown_token": "[UNK]",
        "max_bytes_per_word": 30,
        "max_chars_per_token": 2 * (flags & 1),
        "use_unknown_token": bool(flags & 2),
        "split_unknown_characters": bool(flags & 4),
    }
    model = Model()
    g = model.main
    handle = g.tensor([], "resource")
    g.flex("HashTableV2", [], [handle], key_dtype=Type("string"), value_dtype=Type("int64"))
    g.flex("LookupTableImportV2", [handle, g.constant(keys), g.constant(ids)], [])
    outputs = [g.output([], t) for t in ("string", "int64", "int64", "int64")]
    g.flex(
        "WordpieceTokenizeWithOffsets", [g.input(words.shape, "string"), handle], outputs, **attrs
    )
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, ids), -1)
    return model, gen_wordpiece_tokenizer.wordpiece_tokenize_with_offsets(
        words, table.resource_handle, **attrs
    )


@pytest.mark.parametrize("flags", range(8))
def test_wordpiece(flags):
    words = np.array(b" ".join(sentences(4, malformed=True)).split(b" "), object)
    model, want = wordpiece_model(words, flags)
    same(run(model, words), want)


FAST_WORDPIECE = "FastWordpieceTokenizeWithOffsets", ["string", *["int64"] * 4]


@pytest.mark.parametrize("whole_words", [False, True])
@pytest.mark.parametrize("mark", ["##", ""])
def test_fast_wordpiece(whole_words, mark):
    lines = sentences(5, 600, malformed=True)
    lines = np.array(b" ".join(lines).split(b" "), object) if whole_words else lines
    blob = plain(
        text.FastWordpieceTokenizer(VOCABULARY, mark, 12, no_pretokenization=whole_words)._model
    )
    want = gen_fast_wordpiece_tokenizer.fast_wordpiece_tokenize_with_offsets(lines, blob)
    same(run(model_of(FAST_WORDPIECE[0], [lines, blob], FAST_WORDPIECE[1], {}), lines, blob), want)


def sentencepiece_model(proto, out_type, flags):
    model = Model()
    g = model.main
    handle, switches = g.tensor([], "resource"), [g.constant(np.bool_(flag)) for flag in flags]
    g.flex("SentencepieceOp", [], [handle], model=proto)
    inputs = [handle, g.input([1], "string"), g.constant(np.int32(0)), g.constant(np.float32(1))]
    outputs = [g.output([], t) for t in (out_type, "int64", "int64", "int64")]
    g.flex("SentencepieceTokenizeWithOffsetsOp", inputs + switches, outputs)
    g.flex("SentencepieceDetokenizeOp", [handle, *outputs[:2], *switches], [g.output([], "string")])
    g.flex("SentencepieceVocabSizeOp", [handle], [g.output([], "int32")])
    name, other = ("IdToString", "string") if out_type == "int32" else ("StringToId", "int32")
    g.flex(f"Sentencepiece{name}Op", [handle, outputs[0]], [g.output([], other)])
    return model


def sentencepiece_answers(theirs, lines):
    tokens, begins, ends = theirs.tokenize_with_offsets(lines)
    look_up = theirs.id_to_string if theirs.out_type == tf.int32 else theirs.string_to_id
    found = [tokens.values, tokens.row_splits, begins.values, ends.values]
    return [*found, theirs.detokenize(tokens), theirs.vocab_size(), look_up(tokens.values)]


@pytest.mark.parametrize("method", ["unigram", "bpe", "char", "word"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byte_fallback": True, "user_defined_symbols": ["<sep>", "##"]},
        {"normalization_rule_name": "identity", "remove_extra_whitespaces": False},
        {"normalization_rule_name": "nmt_nfkc_cf", "add_dummy_prefix": False},
        {"treat_whitespace_as_suffix": True},
    ],
    ids=["usual", "bytes", "identity", "folded", "suffix"],
)
def test_sentencepiece(method, options):
    if method == "word" and options.keys() & {"treat_whitespace_as_suffix", "add_dummy_prefix"}:
        pytest.skip("TensorFlow Text fails on this")
    proto, lines = trained(model_type=method, **options), sentences(6, malformed=True)
    for out_type, flags in [("int32", [False] * 3), ("string", [True] * 3)]:
        theirs = text.SentencepieceTokenizer(proto, tf.as_dtype(out_type), 0, 1.0, *flags)
        want = sentencepiece_answers(theirs, lines)
        same(run(sentencepiece_model(proto, out_type, flags), lines), want)


def test_damaged_models_give_tokens_or_a_message():
    rng, lines = np.random.default_rng(7), sentences(8, 10, malformed=True)

    def damaged(blob):
        copy = np.frombuffer(bytes(blob), np.uint8).copy()
        reach = rng.choice([64, len(copy)])
        places = rng.integers(-reach, reach, rng.choice([1, reach // 20]))
        copy[places] = rng.integers(0, 256, len(places))
        return copy

    proto = trained()
    wordpieces = plain(text.FastWordpieceTokenizer(VOCABULARY, support_detokenization=True)._model)
    normalizer = plain(text.FastBertNormalizer(True)._model)
    unigrams = pywrap_model_converter.convert_sentencepiece_model(proto)
    pieces = pywrap_model_converter.convert_sentencepiece_model_for_decoder(proto)
    rows = [np.arange(5, 50, dtype=np.int32), np.int64([0, 9, 45])]
    settings = [np.int32(0), np.float32(0), *[np.True_] * 3]
    outcomes = set()
    for _ in range(60):
        nodes = [
            (*FAST_WORDPIECE, [lines, damaged(wordpieces)]),
            ("TFText>FastWordpieceDetokenize", ["string"], [*rows, damaged(wordpieces)]),
            ("FastBertNormalize", ["string", "int64", "int64"], [lines, damaged(normalizer)]),
            (
                "TFText>FastSentencepieceTokenize",
                ["int32"] * 2,
                [damaged(unigrams), lines, *settings],
            ),
            ("TFText>FastSentencepieceDetokenize", ["string"], [damaged(pieces), *rows]),
        ]
        models = [(model_of(name, inputs, types, {}), inputs) for name, types, inputs in nodes]
        models.append((sentencepiece_model(damaged(proto).tobytes(), "int32", [True] * 3), [lines]))
        for index, (model, inputs) in enumerate(models):
            try:
                run(model, *map(np.asarray, inputs))
                outcomes.add((index, "ran"))
            except Refused as refusal:
                assert "node" in str(refusal)
                outcomes.add((index, "refused"))
    assert len(outcomes) == 2 * len(models)
