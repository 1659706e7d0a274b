// Splitting strings at the matches of a pattern.

#include "engines/kept_regex.h"
#include "ops/tokenize/tokenize.h"

enum { INPUT, PATTERN };

static fl_status add_span(fl_tokens *tokens, fl_string string, size_t begin, size_t end) {
    return end > begin ? fl_tokens_add(tokens, 0, begin, end, fl_substring(string, begin, end))
                       : FL_OK;
}

// The first group of the first pattern is the delimiter. It is a token too if it matches the
// second.
static fl_status split_string(void *context, fl_string string, fl_tokens *tokens) {
    const fl_kept_regex *states = context;
    size_t taken = 0;
    const bool has_group = fl_regex_group_count(states[0].regex) > 1;
    fl_regex_start(states[0].regex, &(fl_regex_query){string.data, string.length, 1 + has_group});
    for (const fl_span *spans; has_group;) {
        FL_TRY(fl_regex_next(states[0].regex, &spans));
        if (!spans) {
            break;
        }
        const fl_span delimiter = spans[1];
        bool is_kept = false;
        if (states[1].pattern.length > 0) {
            FL_TRY(fl_regex_matches_whole(states[1].regex, string.data + delimiter.begin,
                                          delimiter.end - delimiter.begin, &is_kept));
        }
        FL_TRY(add_span(tokens, string, taken, delimiter.begin));
        FL_TRY(is_kept ? add_span(tokens, string, delimiter.begin, delimiter.end) : FL_OK);
        taken = spans[0].end;
    }
    return add_span(tokens, string, taken, string.length);
}

static fl_status split_run(fl_call *call) {
    fl_kept_regex *states = call->state;
    for (int i = 0; i < 2; i++) {
        FL_TRY(fl_keep_regex(call->env, &states[i], fl_strings_get(call->inputs[PATTERN + i], 0)));
    }
    return fl_tokenize(call, call->inputs[INPUT], "tbes", split_string, states);
}

static void regex_release(fl_call *call) {
    for (int i = 0; i < 2; i++) {
        fl_forget_regex(call->env, (fl_kept_regex *)call->state + i);
    }
}

const fl_op fl_op_regex_split = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)},
                          {"delim_regex_pattern", FL_TYPE(String), 0, FL_RANK(0)},
                          {"keep_delim_regex_pattern", FL_TYPE(String), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"tokens", FL_TYPE(String)}, {"begin_offsets", FL_TYPES_INDEX},
                           {"end_offsets", FL_TYPES_INDEX}, {"row_splits", FL_TYPES_INDEX}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .state_size = 2 * sizeof(fl_kept_regex),
    .run = split_run,
    .release = regex_release,
};
