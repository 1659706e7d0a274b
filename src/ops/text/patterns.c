// Matching, rewriting and splitting with regular expressions. The pattern and the rewrite are
// inputs where the node has such, and attributes otherwise.

#include "base/cancellation.h"
#include "engines/text.h"
#include "ops/text/text.h"
#include "ops/tokenize/tokenize.h"
#include "text/regex/regex.h"

enum { INPUT, PATTERN, REWRITE };

typedef struct regex_state {
    fl_regex *regex;
    fl_string pattern;  // A copy of what it was compiled from.
} regex_state;

typedef struct replace_job {
    const fl_call *call;
    fl_regex *regex;
    fl_string rewrite;  // Every backslash in it has a digit or another after it.
    size_t spans;       // 0 if nothing is to be replaced.
    fl_pacer pacer;     // A long rewrite may add nothing.
} replace_job;

static fl_string read_setting(const fl_call *call, int input, fl_string attribute) {
    return call->inputs[input] ? fl_strings_get(call->inputs[input], 0) : attribute;
}

static void forget_regex(fl_call *call, regex_state *state) {
    fl_regex_free(state->regex);
    fl_free(&call->env->memory, (void *)state->pattern.data);
    *state = (regex_state){0};
}

static void regex_release(fl_call *call) {
    for (size_t i = 0; i < call->op->state_size / sizeof(regex_state); i++) {
        forget_regex(call, (regex_state *)call->state + i);
    }
}

static fl_status compile_if_new(fl_call *call, regex_state *state, fl_string pattern) {
    if (state->regex && fl_string_equal(pattern, state->pattern)) {
        return FL_OK;
    }
    forget_regex(call, state);
    state->pattern.data = fl_copy_text(&call->env->memory, pattern.data, pattern.length);
    if (!state->pattern.data) {
        return FL_NO_MEMORY;
    }
    state->pattern.length = pattern.length;
    return fl_regex_compile(call->env, state->pattern.data, pattern.length, &state->regex);
}

static fl_status update_regex(fl_call *call) {
    const fl_regex_params *params = call->params;
    return compile_if_new(call, call->state, read_setting(call, PATTERN, params->pattern));
}

// TensorFlow reports no faulty rewrite. With one that names a missing group it replaces nothing.
// At a stray backslash it cuts the rewrite short, or replaces nothing if only one match is wanted.
static void study_rewrite(replace_job *job, fl_string rewrite, bool replaces_all) {
    job->rewrite = rewrite;
    job->spans = 1;
    for (size_t at = 0; at < rewrite.length; at++) {
        if (rewrite.data[at] != '\\') {
            continue;
        }
        const int escaped = ++at < rewrite.length ? rewrite.data[at] : '\0';
        if (escaped >= '0' && escaped <= '9') {
            job->spans = fl_max_size(job->spans, (size_t)(escaped - '0') + 1);
        } else if (escaped != '\\') {
            job->rewrite.length = fl_min_size(job->rewrite.length, at - 1);
        }
    }
    if (job->spans > fl_regex_group_count(job->regex) ||
        (job->rewrite.length < rewrite.length && !replaces_all)) {
        job->spans = 0;
    }
}

static fl_status append_span(fl_text *text, fl_string string, size_t begin, size_t end) {
    return fl_text_append(text, (fl_string){string.data + begin, end - begin});
}

static fl_status append_rewrite(fl_text *text, fl_string rewrite, fl_string string,
                                const fl_span *spans) {
    size_t copied = 0;
    for (size_t at = 0; at < rewrite.length; at++) {
        if (rewrite.data[at] == '\\') {
            FL_TRY(append_span(text, rewrite, copied, at));
            copied = ++at;
            if (rewrite.data[at] != '\\') {
                const fl_span group = spans[rewrite.data[copied++] - '0'];
                FL_TRY(append_span(text, string, group.begin, group.end));
            }
        }
    }
    return append_span(text, rewrite, copied, rewrite.length);
}

static fl_status write_replaced(void *context, size_t index, fl_text *text) {
    replace_job *job = context;
    const fl_regex_params *params = job->call->params;
    const fl_string string = fl_strings_get(job->call->inputs[INPUT], index);
    if (job->spans == 0) {
        return fl_text_append(text, string);
    }
    fl_regex_start(job->regex, &(fl_regex_query){string.data, string.length, job->spans});
    size_t copied = 0;
    do {
        const fl_span *spans;
        FL_TRY(fl_regex_next(job->regex, &spans));
        if (!spans) {
            break;
        }
        FL_TRY(fl_pacer_poll(&job->pacer, job->rewrite.length));
        FL_TRY(append_span(text, string, copied, spans[0].begin));
        FL_TRY(append_rewrite(text, job->rewrite, string, spans));
        copied = spans[0].end;
    } while (params->replaces_all);
    return append_span(text, string, copied, string.length);
}

static fl_status replace_run(fl_call *call) {
    const fl_regex_params *params = call->params;
    const regex_state *state = call->state;
    FL_TRY(update_regex(call));
    replace_job job = {call, state->regex, .pacer = {call->env}};
    study_rewrite(&job, read_setting(call, REWRITE, params->rewrite), params->replaces_all);
    return fl_write_strings(call->pool, call->outputs[0], write_replaced, &job);
}

static fl_status match_run(fl_call *call) {
    const regex_state *state = call->state;
    FL_TRY(update_regex(call));
    const size_t count = fl_tensor_count(call->inputs[INPUT]);
    bool *matches = call->outputs[0]->data;
    for (size_t i = 0; i < count; i++) {
        const fl_string string = fl_strings_get(call->inputs[INPUT], i);
        FL_TRY(fl_regex_matches_whole(state->regex, string.data, string.length, &matches[i]));
    }
    return FL_OK;
}

static fl_status add_span(fl_tokens *tokens, fl_string string, size_t begin, size_t end) {
    return end > begin ? fl_tokens_add(tokens, 0, begin, end, fl_substring(string, begin, end))
                       : FL_OK;
}

// The first group of the first pattern is the delimiter. It is a token too if it matches the
// second.
static fl_status split_string(void *context, fl_string string, fl_tokens *tokens) {
    const regex_state *states = context;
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
    regex_state *states = call->state;
    for (int i = 0; i < 2; i++) {
        FL_TRY(compile_if_new(call, &states[i], fl_strings_get(call->inputs[PATTERN + i], 0)));
    }
    return fl_tokenize(call, call->inputs[INPUT], "tbes", split_string, states);
}

const fl_op fl_op_regex_replace = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)},
                          {"pattern", FL_TYPE(String), FL_OPTIONAL, FL_RANK(0)},
                          {"rewrite", FL_TYPE(String), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_regex_params),
    .state_size = sizeof(regex_state),
    .shape = fl_shape_like_input,
    .run = replace_run,
    .release = regex_release,
};

const fl_op fl_op_regex_match = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)},
                          {"pattern", FL_TYPE(String), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"matches", FL_TYPE(Bool)}),
    .params_size = sizeof(fl_regex_params),
    .state_size = sizeof(regex_state),
    .shape = fl_shape_like_input,
    .run = match_run,
    .release = regex_release,
};

const fl_op fl_op_regex_split = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)},
                          {"delim_regex_pattern", FL_TYPE(String), 0, FL_RANK(0)},
                          {"keep_delim_regex_pattern", FL_TYPE(String), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"tokens", FL_TYPE(String)}, {"begin_offsets", FL_TYPES_INDEX},
                           {"end_offsets", FL_TYPES_INDEX}, {"row_splits", FL_TYPES_INDEX}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .state_size = 2 * sizeof(regex_state),
    .run = split_run,
    .release = regex_release,
};
