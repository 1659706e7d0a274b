// Splitting at white space: strings, or in the older op their code points.

#include "engines/elements.h"
#include "engines/ragged.h"
#include "graph/cells.h"
#include "ops/tokenize/tokenize.h"
#include "text/unicode/unicode.h"

enum { INPUT, SPACES, SPLITS = SPACES };
enum { KEPT, INNER_SPLITS, BEGINS, ENDS, OUTER_SPLITS, OUTPUTS };

// `context` has a bit for each code point. As in TensorFlow Text, whose ids a model was trained on,
// a token keeps all but the last byte of the space that ends it.
static fl_status split_string(void *context, fl_string text, fl_tokens *tokens) {
    const fl_string *bits = context;
    size_t begin = 0;
    for (size_t at = 0; at < text.length;) {
        const fl_character character = fl_utf8_read(text.data + at, text.length - at);
        const uint32_t code = character.code;
        const bool has_token = at > begin;
        at += character.length;
        if (code != FL_MALFORMED && code / 8 < bits->length &&
            ((uint8_t)bits->data[code / 8] >> code % 8 & 1)) {
            FL_TRY(has_token
                       ? fl_tokens_add(tokens, 0, begin, at - 1, fl_substring(text, begin, at - 1))
                       : FL_OK);
            begin = at;
        }
    }
    return begin < text.length ? fl_tokens_add(tokens, 0, begin, text.length,
                                               fl_substring(text, begin, text.length))
                               : FL_OK;
}

static fl_status strings_run(fl_call *call) {
    fl_string bits = fl_strings_get(call->inputs[SPACES], 0);
    return fl_tokenize(call, call->inputs[INPUT], "tsbe", split_string, &bits);
}

// The scratch has a list for each output.
static fl_status code_points_run(fl_call *call) {
    const fl_tensor *splits = call->inputs[SPLITS];
    const int32_t *codes = call->inputs[INPUT]->data;
    const size_t count = fl_tensor_count(call->inputs[INPUT]);
    FL_TRY(fl_check_splits(call->error, splits, (int64_t)count));
    const size_t room = fl_max_size(count + 1, fl_tensor_count(splits));
    int64_t *all = fl_zeroed_scratch(call->env, room, OUTPUTS * sizeof *all);
    if (!all) {
        return FL_NO_MEMORY;
    }
    size_t kept = 0;
    size_t tokens = 0;
    for (int64_t row = 0; row < fl_row_count(splits); row++) {
        const int64_t start = fl_row_start(splits, row);
        bool is_within = false;
        for (int64_t at = start; at < fl_row_start(splits, row + 1); at++) {
            const bool was_within = is_within;
            is_within = !fl_is_white_space((uint32_t)codes[at]);
            if (is_within && !was_within) {
                all[BEGINS * room + tokens++] = at - start;
            }
            if (is_within) {
                all[KEPT * room + kept++] = codes[at];
                all[ENDS * room + tokens - 1] = at + 1 - start;
                all[INNER_SPLITS * room + tokens] = (int64_t)kept;
            }
        }
        all[OUTER_SPLITS * room + (size_t)row + 1] = (int64_t)tokens;
    }
    const size_t lengths[OUTPUTS] = {kept, tokens + 1, tokens, tokens, fl_tensor_count(splits)};
    for (int i = 0; i < OUTPUTS; i++) {
        FL_TRY(fl_call_allocate_vector(call, i, lengths[i]));
        fl_narrow(call->outputs[i]->type, call->outputs[i]->data, all + (size_t)i * room,
                  lengths[i]);
    }
    return FL_OK;
}

const fl_op fl_op_split_at_spaces = {
    .inputs = FL_OPERANDS({"input_values", FL_TYPE(String)},
                          {"input_config", FL_TYPE(String), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"tokens", FL_TYPE(String)}, {"row_splits", FL_TYPES_INDEX},
                           {"offsets", FL_TYPES_INDEX, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = strings_run,
};

const fl_op fl_op_split_code_points = {
    .inputs = FL_OPERANDS({"input_values", FL_TYPE(Int32)}, {"input_splits", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"values", FL_TYPE(Int32)}, {"inner_splits", FL_TYPES_INDEX},
                           {"starts", FL_TYPES_INDEX}, {"limits", FL_TYPES_INDEX},
                           {"outer_splits", FL_TYPES_INDEX}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = code_points_run,
};
