// WordPiece over a lookup table: each word is cut, from the left, into the longest pieces there.

#include "engines/tables.h"
#include "ops/tokenize/tokenize.h"
#include "text/utf8.h"

enum { WORDS, VOCABULARY };

typedef struct wordpiece_job {
    fl_env *env;
    const fl_wordpiece_params *params;
    const fl_table *vocabulary;
} wordpiece_job;

// Where the longest piece from `begin` on ends, or `begin` if there is none.
static fl_status find_end(const wordpiece_job *job, fl_string word, size_t begin, size_t *end) {
    const fl_wordpiece_params *params = job->params;
    const size_t marked = begin > 0 ? params->suffix_mark.length : 0;
    FL_TRY(fl_env_reserve_scratch(job->env, marked + word.length));
    char *key = job->env->scratch;
    memcpy(key, params->suffix_mark.data, marked);
    memcpy(key + marked, word.data + begin, word.length - begin);
    *end = begin;
    int32_t characters = 0;
    for (size_t at = begin; at < word.length && (params->most_piece_characters <= 0 ||
                                                 characters < params->most_piece_characters);
         characters++) {
        FL_TRY(fl_env_poll(job->env));
        at += fl_utf8_read(word.data + at, word.length - at).length;
        if (fl_table_find_number(job->vocabulary, (fl_string){key, marked + at - begin}, -1) !=
            -1) {
            *end = at;
        }
    }
    return FL_OK;
}

static fl_status split_word(void *context, fl_string word, fl_tokens *tokens) {
    const wordpiece_job *job = context;
    const fl_wordpiece_params *params = job->params;
    const fl_string unknown = params->uses_unknown ? params->unknown : word;
    if ((int64_t)word.length > params->most_word_bytes) {
        // Here TensorFlow Text gives the length of the token, and not that of the word.
        return fl_tokens_add(tokens, 0, 0, unknown.length, unknown);
    }
    const size_t first = tokens->count;
    for (size_t begin = 0, end; begin < word.length; begin = end) {
        FL_TRY(find_end(job, word, begin, &end));
        const bool is_known = end > begin;
        if (!is_known && !params->splits_unknown_characters) {
            tokens->count = first;
            return fl_tokens_add(tokens, 0, 0, word.length, unknown);
        }
        end += is_known ? 0 : fl_utf8_read(word.data + begin, word.length - begin).length;
        FL_TRY(
            fl_tokens_add(tokens, 0, begin, end, begin > 0 ? params->suffix_mark : (fl_string){0}));
        FL_TRY(fl_tokens_spell(
            tokens, is_known || !params->uses_unknown ? fl_substring(word, begin, end) : unknown));
    }
    return FL_OK;
}

static fl_status wordpiece_run(fl_call *call) {
    const fl_wordpiece_params *params = call->params;
    fl_table_resource *table;
    FL_TRY(fl_open_table(call->resources, call->inputs[VOCABULARY], &table));
    if (table->keys.type != kTfLiteString || table->keys.shape.rank > 0 ||
        table->entries.value_type != kTfLiteInt64) {
        return FL_FAIL(call->error, "the vocabulary must map strings to int64");
    }
    FL_TRY(fl_check_table_readable(call->error, table));
    return fl_tokenize(call, call->inputs[WORDS], params->gives_splits ? "tsbe" : "tlbe",
                       split_word, &(wordpiece_job){call->env, params, &table->entries});
}

const fl_op fl_op_wordpiece = {
    .inputs =
        FL_OPERANDS({"input_values", FL_TYPE(String)}, {"vocab_lookup_table", FL_TYPE(Resource)}),
    .outputs = FL_OPERANDS({"tokens", FL_TYPE(String)}, {"rows", FL_TYPES_INDEX},
                           {"offsets", FL_TYPES_INDEX, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_wordpiece_params),
    .run = wordpiece_run,
};
