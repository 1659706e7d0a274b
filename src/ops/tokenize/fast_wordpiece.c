// WordPiece in one pass (Song et al., 2021), over a trie whose nodes say which tokens to give, and
// where to go on, when the next byte does not match. It may also split a text into words.

#include "engines/copy/gather.h"
#include "formats/trie.h"
#include "ops/tokenize/tokenize.h"
#include "text/unicode/unicode.h"

// The fields of the model.
enum {
    TRIE,
    FAILURES,
    POPS,
    SUFFIX_ROOT,
    MOST_WORD_BYTES,
    SUFFIX_MARK,
    UNKNOWN,
    UNKNOWN_ID,
    POPS_OF_MARK,
    AFTER_PUNCTUATION,
    SPLITS_WORDS,
    CAN_JOIN,
    VOCABULARY,
    IS_SUFFIX
};

// A token is packed as a flag, its id, and its length less 1. A run of pops has such a length too.
enum { SUFFIX_FLAG = 1 << 30, LENGTH_BITS = 8, LENGTH_MASK = (1 << LENGTH_BITS) - 1 };

typedef struct matcher {
    fl_bytes trie;
    fl_flat_vector failures;  // For each node: where to go on, and the run of `pops` to give.
    fl_flat_vector pops;
    fl_flat_vector pops_of_mark;  // For a word that is just the suffix mark.
    uint32_t suffix_root;
    uint32_t after_punctuation;
    int64_t most_word_bytes;
    fl_string suffix_mark;
    fl_string unknown;
    int32_t unknown_id;

    // The word so far.
    fl_tokens *tokens;
    fl_string text;
    size_t begin;
    size_t given;  // Where its next token begins.
    size_t first_token;
    uint32_t node;
} matcher;

static fl_string read_text(fl_flat_table table, int field) {
    const fl_bytes bytes = fl_flat_bytes(table, field);
    return (fl_string){(const char *)bytes.data, bytes.size};
}

static void start_word(matcher *word, size_t begin) {
    word->begin = word->given = begin;
    word->node = 0;
}

static int32_t id_of(uint64_t packed) {
    return (int32_t)((packed & (SUFFIX_FLAG - 1)) >> LENGTH_BITS);
}

// Each takes a byte or more of the text, so no model makes this go on for ever.
static fl_status give_token(matcher *word, uint64_t packed) {
    const bool is_first = word->given == word->begin;
    const size_t begin = word->given;
    word->given += (size_t)(packed & LENGTH_MASK) + 1 +
                   (is_first && (packed & SUFFIX_FLAG) ? word->suffix_mark.length : 0);
    if (word->given > word->text.length) {
        return FL_FAIL(&word->tokens->env->error, "the tokeniser's model gives more than the text");
    }
    FL_TRY(fl_tokens_add(word->tokens, id_of(packed), begin, word->given,
                         is_first ? (fl_string){0} : word->suffix_mark));
    return fl_tokens_spell(word->tokens, id_of(packed) == word->unknown_id
                                             ? word->unknown
                                             : fl_substring(word->text, begin, word->given));
}

static fl_status give_unknown(matcher *word, size_t end) {
    word->tokens->count = word->first_token++;
    return fl_tokens_add(word->tokens, word->unknown_id, word->begin, end, word->unknown);
}

// Gives the tokens on the way to the node, and goes on from where the rest of that way leads.
static fl_status fall_back(matcher *word, bool *can) {
    const uint64_t failure = word->node < word->failures.count
                                 ? fl_flat_unsigned_at(word->failures, word->node)
                                 : UINT64_MAX;
    uint32_t packed;
    const bool is_token = fl_trie_value(word->trie, word->node, &packed);
    *can = is_token || (uint32_t)failure != UINT32_MAX;
    word->node = *can ? (uint32_t)failure : word->node;
    if (is_token || !*can) {
        return is_token ? give_token(word, packed) : FL_OK;
    }
    const size_t first = (size_t)(failure >> 32 >> LENGTH_BITS);
    const size_t last = first + (failure >> 32 & LENGTH_MASK);
    if (last >= word->pops.count) {
        return FL_FAIL(&word->tokens->env->error,
                       "the tokeniser's model lacks tokens that it lists");
    }
    for (size_t i = first; i <= last; i++) {
        FL_TRY(give_token(word, fl_flat_unsigned_at(word->pops, i)));
    }
    return FL_OK;
}

static fl_status take_bytes(matcher *word, size_t at, size_t length, bool *fits) {
    *fits = true;
    while (*fits && !fl_trie_walk(word->trie, &word->node, word->text.data + at, length)) {
        FL_TRY(fall_back(word, fits));
    }
    return FL_OK;
}

// With an empty suffix mark a word may end at the root. As in TensorFlow Text, its tokens are then
// lost if the next word is unknown.
static fl_status finish_word(matcher *word, size_t end) {
    if (word->node == 0) {
        return FL_OK;
    }
    bool fits = true;
    if (word->node == word->suffix_root && word->tokens->count == word->first_token) {
        const fl_flat_vector pops = word->pops_of_mark;
        fits = pops.count != 1 || id_of(fl_flat_unsigned_at(pops, 0)) != word->unknown_id;
        for (size_t i = 0; fits && i < pops.count; i++) {
            FL_TRY(give_token(word, fl_flat_unsigned_at(pops, i)));
        }
    }
    while (fits && word->node != word->suffix_root && word->node != word->after_punctuation) {
        FL_TRY(fall_back(word, &fits));
    }
    word->first_token = fits ? word->tokens->count : word->first_token;
    return fits ? FL_OK : give_unknown(word, end);
}

static fl_status split_word(void *context, fl_string text, fl_tokens *tokens) {
    matcher *word = context;
    word->tokens = tokens;
    word->text = text;
    word->first_token = tokens->count;
    start_word(word, 0);
    bool fits = text.length == 0 || (int64_t)text.length <= word->most_word_bytes;
    for (size_t at = 0; fits && at < text.length; at++) {
        FL_TRY(take_bytes(word, at, 1, &fits));
    }
    return fits ? finish_word(word, text.length) : give_unknown(word, text.length);
}

// Punctuation, the symbols of ASCII and Chinese characters are each a word.
static bool stands_alone(uint32_t code) {
    static const uint32_t ranges[][2] = {{'!', '/'},        {':', '@'},         {'[', '`'},
                                         {'{', '~'},        {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},
                                         {0xF900, 0xFAFF},  {0x20000, 0x2A6DF}, {0x2A700, 0x2CEAF},
                                         {0x2F800, 0x2FA1F}};
    for (size_t i = 0; i < FL_COUNT(ranges) && code >= ranges[i][0]; i++) {
        if (code <= ranges[i][1]) {
            return true;
        }
    }
    return code > FL_MAX_ASCII && code <= FL_MAX_CODE_POINT &&
           fl_categories.names[fl_property_of(&fl_categories, code)][0] == 'P';
}

static fl_character character_at(fl_string text, size_t at) {
    return at < text.length ? fl_utf8_read(text.data + at, text.length - at)
                            : (fl_character){' ', 0};
}

static bool ends_word(fl_character character) {
    return fl_is_white_space(character.code) || stands_alone(character.code);
}

// Matches as far as it can from `*at` on, and then finds out whether that was a whole word.
static fl_status take_word(matcher *word, size_t *at) {
    start_word(word, *at);
    fl_character next = character_at(word->text, *at);
    uint32_t last = next.code;
    for (bool fits = true; fits && next.length > 0;) {
        fits = (int64_t)(*at - word->begin + next.length) <= word->most_word_bytes;
        FL_TRY(fits ? take_bytes(word, *at, next.length, &fits) : FL_OK);
        if (fits) {
            *at += next.length;
            last = next.code;
            next = character_at(word->text, *at);
        }
    }
    if (fl_is_white_space(next.code) ||
        (*at > word->begin && (ends_word(next) || stands_alone(last)))) {
        const size_t end = *at;
        *at += fl_is_white_space(next.code) ? next.length : 0;
        return finish_word(word, end);
    }
    const bool is_alone = stands_alone(next.code);
    do {
        *at += next.length;
        next = character_at(word->text, *at);
    } while (!is_alone && !ends_word(next));
    return give_unknown(word, *at);
}

static fl_status split_text(void *context, fl_string text, fl_tokens *tokens) {
    matcher *word = context;
    word->tokens = tokens;
    word->text = text;
    word->first_token = tokens->count;
    for (size_t at = 0; at < text.length;) {
        FL_TRY(take_word(word, &at));
    }
    return FL_OK;
}

static fl_status split_run(fl_call *call) {
    enum { INPUT, MODEL };
    fl_flatbuffer buffer;
    const fl_flat_table model = fl_open_flat_model(call->inputs[MODEL], &buffer);
    matcher word = {
        .trie = fl_flat_trie(model, TRIE),
        .failures = fl_flat_scalars(model, FAILURES, sizeof(uint64_t)),
        .pops = fl_flat_scalars(model, POPS, sizeof(uint32_t)),
        .pops_of_mark = fl_flat_scalars(model, POPS_OF_MARK, sizeof(uint32_t)),
        .suffix_root = (uint32_t)fl_flat_unsigned(model, SUFFIX_ROOT, sizeof(uint32_t)),
        .after_punctuation = (uint32_t)fl_flat_unsigned(model, AFTER_PUNCTUATION, sizeof(uint32_t)),
        .most_word_bytes = fl_flat_signed(model, MOST_WORD_BYTES, sizeof(int32_t), 0),
        .suffix_mark = read_text(model, SUFFIX_MARK),
        .unknown = read_text(model, UNKNOWN),
        .unknown_id = (int32_t)fl_flat_signed(model, UNKNOWN_ID, sizeof(int32_t), 0),
    };
    fl_tokenizer *split = fl_flat_unsigned(model, SPLITS_WORDS, 1) ? split_text : split_word;
    FL_TRY(fl_check_flat_model(call->error, &buffer));
    return fl_tokenize(call, call->inputs[INPUT], "ttsbe", split, &word);
}

enum { IDS, ROW_SPLITS, JOIN_MODEL };

typedef struct joiner {
    const fl_call *call;
    fl_flat_vector vocabulary;
    fl_flat_vector is_suffix;
    fl_string suffix_mark;
} joiner;

static fl_status join_row(void *context, size_t begin, size_t end, fl_text *text) {
    const joiner *job = context;
    for (size_t i = begin; i < end; i++) {
        size_t id;
        FL_TRY(fl_read_index(job->call->error, job->call->inputs[IDS], i,
                             fl_min_size(job->vocabulary.count, job->is_suffix.count), &id));
        const bool is_suffix = fl_flat_unsigned_at(job->is_suffix, id);
        const fl_bytes piece = fl_flat_string_at(job->vocabulary, id);
        FL_TRY(i == begin && is_suffix ? fl_text_append(text, job->suffix_mark)
                                       : fl_text_repeat(text, ' ', i > begin && !is_suffix));
        FL_TRY(fl_text_append(text, (fl_string){(const char *)piece.data, piece.size}));
    }
    return fl_check_flat_model(job->call->error, job->vocabulary.buffer);
}

static fl_status join_run(fl_call *call) {
    fl_flatbuffer buffer;
    const fl_flat_table model = fl_open_flat_model(call->inputs[JOIN_MODEL], &buffer);
    joiner job = {call, fl_flat_tables(model, VOCABULARY), fl_flat_scalars(model, IS_SUFFIX, 1),
                  read_text(model, SUFFIX_MARK)};
    const bool can_join = fl_flat_unsigned(model, CAN_JOIN, 1);
    FL_TRY(fl_check_flat_model(call->error, &buffer));
    if (!can_join) {
        return FL_FAIL(call->error, "the tokeniser was built without `support_detokenization`");
    }
    return fl_detokenize(call, call->inputs[IDS], call->inputs[ROW_SPLITS], join_row, &job);
}

const fl_op fl_op_fast_wordpiece = {
    .inputs = FL_OPERANDS({"input_values", FL_TYPE(String)}, {"wp_model", FL_TYPE(UInt8)}),
    .outputs =
        FL_OPERANDS({"subwords", FL_TYPE(String)}, {"ids", FL_TYPES_INDEX},
                    {"row_splits", FL_TYPES_INDEX}, {"offsets", FL_TYPES_INDEX, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = split_run,
};

const fl_op fl_op_fast_wordpiece_join = {
    .inputs = FL_OPERANDS({"input_values", FL_TYPE(Int32)}, {"input_row_splits", FL_TYPES_INDEX},
                          {"wp_model", FL_TYPE(UInt8)}),
    .outputs = FL_OPERANDS({"words", FL_TYPE(String)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = join_run,
};
