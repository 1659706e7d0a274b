// Matching and rewriting with regular expressions. The pattern and the rewrite are
// inputs where the node has such, and attributes otherwise.

#include "base/cancellation.h"
#include "engines/kept_regex.h"
#include "engines/text.h"
#include "ops/text/text.h"

enum { INPUT, PATTERN, REWRITE };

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

static void regex_release(fl_call *call) {
    fl_forget_regex(call->env, call->state);
}

static fl_status update_regex(fl_call *call) {
    const fl_regex_params *params = call->params;
    return fl_keep_regex(call->env, call->state, read_setting(call, PATTERN, params->pattern));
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
    const fl_kept_regex *state = call->state;
    FL_TRY(update_regex(call));
    replace_job job = {call, state->regex, .pacer = {call->env}};
    study_rewrite(&job, read_setting(call, REWRITE, params->rewrite), params->replaces_all);
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_replaced, &job);
}

static fl_status match_run(fl_call *call) {
    const fl_kept_regex *state = call->state;
    FL_TRY(update_regex(call));
    const size_t count = fl_tensor_count(call->inputs[INPUT]);
    bool *matches = call->outputs[0]->data;
    for (size_t i = 0; i < count; i++) {
        const fl_string string = fl_strings_get(call->inputs[INPUT], i);
        FL_TRY(fl_regex_matches_whole(state->regex, string.data, string.length, &matches[i]));
    }
    return FL_OK;
}

const fl_op fl_op_regex_replace = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)},
                          {"pattern", FL_TYPE(String), FL_OPTIONAL, FL_RANK(0)},
                          {"rewrite", FL_TYPE(String), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_regex_params),
    .state_size = sizeof(fl_kept_regex),
    .shape = fl_shape_like_input,
    .run = replace_run,
    .release = regex_release,
};

const fl_op fl_op_regex_match = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)},
                          {"pattern", FL_TYPE(String), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"matches", FL_TYPE(Bool)}),
    .params_size = sizeof(fl_regex_params),
    .state_size = sizeof(fl_kept_regex),
    .shape = fl_shape_like_input,
    .run = match_run,
    .release = regex_release,
};
