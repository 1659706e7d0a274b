// The n-grams of each row of a ragged matrix of words, by width and then by position.

#include "engines/ragged.h"
#include "engines/text.h"
#include "ops/text/text.h"

enum { WORDS, SPLITS };
enum { NGRAMS, NGRAM_SPLITS };

// The n-grams of one width in one row: a window that slides over the row and its padding.
typedef struct gram_series {
    int64_t width;
    int64_t padding;  // On each side.
    int64_t count;
} gram_series;

// Where the writing has got to.
typedef struct gram_job {
    const fl_call *call;
    size_t row;
    size_t next_series;
    gram_series series;
    int64_t written;  // Of this series.
} gram_job;

static fl_status ngrams_shape(fl_call *call) {
    const fl_ngrams_params *params = call->params;
    const int32_t *widths = params->widths.items;
    for (size_t i = 0; i < params->widths.count; i++) {
        if (widths[i] < 1) {
            return FL_FAIL(call->error, "width %d is not positive", widths[i]);
        }
    }
    if (params->keeps_short_rows && params->widths.count == 0 && params->padding < 0) {
        return FL_FAIL(call->error, "`pad_width` is %d, which needs a width", params->padding);
    }
    call->outputs[NGRAM_SPLITS]->shape = call->inputs[SPLITS]->shape;
    return FL_OK;
}

static int64_t row_length(const fl_call *call, size_t row) {
    return fl_tensor_int(call->inputs[SPLITS], row + 1) - fl_tensor_int(call->inputs[SPLITS], row);
}

static gram_series series_of_width(const fl_ngrams_params *params, size_t which, int64_t length) {
    const int64_t width = ((const int32_t *)params->widths.items)[which];
    const int64_t padding =
        params->padding < 0 ? width - 1 : fl_min_int(params->padding, width - 1);
    return (gram_series){width, padding, fl_max_int(length + 2 * padding - width + 1, 0)};
}

// A row has a series for each width, and a last one that takes it whole if the rest were empty.
static gram_series series_at(const fl_call *call, size_t row, size_t which) {
    const fl_ngrams_params *params = call->params;
    const int64_t length = row_length(call, row);
    if (which < params->widths.count) {
        return series_of_width(params, which, length);
    }
    bool is_short = params->keeps_short_rows && length > 0;
    for (size_t i = 0; is_short && i < params->widths.count; i++) {
        is_short = series_of_width(params, i, length).count == 0;
    }
    return (gram_series){length + 2 * (int64_t)params->padding, params->padding, is_short};
}

// As in TensorFlow, without any words there are not even n-grams of padding.
static fl_status count_grams(fl_call *call, int64_t *total) {
    const fl_ngrams_params *params = call->params;
    const size_t rows = fl_tensor_count(call->inputs[SPLITS]) - 1;
    const size_t series = fl_tensor_count(call->inputs[WORDS]) > 0 ? params->widths.count + 1 : 0;
    *total = 0;
    FL_TRY(fl_tensor_set_index(call->error, call->outputs[NGRAM_SPLITS], 0, 0));
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < series && *total <= INT32_MAX; i++) {
            *total += series_at(call, row, i).count;
        }
        FL_TRY(fl_tensor_set_index(call->error, call->outputs[NGRAM_SPLITS], row + 1, *total));
        FL_TRY(fl_env_poll(call->env));
    }
    return FL_OK;
}

static fl_status write_gram(void *context, size_t index, fl_text *text) {
    (void)index;
    gram_job *job = context;
    const fl_call *call = job->call;
    const fl_ngrams_params *params = call->params;
    while (job->written == job->series.count) {
        if (job->next_series > params->widths.count) {
            job->row++;
            job->next_series = 0;
            FL_TRY(fl_env_poll(call->env));
        }
        job->series = series_at(call, job->row, job->next_series++);
        job->written = 0;
    }
    const int64_t row_start = fl_tensor_int(call->inputs[SPLITS], job->row);
    const int64_t length = row_length(call, job->row);
    const int64_t first = job->written++ - job->series.padding;
    for (int64_t at = first; at < first + job->series.width; at++) {
        FL_TRY(at > first ? fl_text_append(text, params->separator) : FL_OK);
        if (at >= 0 && at < length) {
            FL_TRY(fl_text_append(text,
                                  fl_strings_get(call->inputs[WORDS], (size_t)(row_start + at))));
        } else {
            FL_TRY(fl_text_append(text, at < 0 ? params->left_pad : params->right_pad));
        }
    }
    return FL_OK;
}

static fl_status ngrams_run(fl_call *call) {
    const fl_tensor *splits = call->inputs[SPLITS];
    FL_TRY(fl_check_full_splits(call->error, splits, call->inputs[WORDS]->shape.dims[0]));
    FL_TRY(fl_call_allocate(call, NGRAM_SPLITS, &splits->shape));
    int64_t total;
    FL_TRY(count_grams(call, &total));
    fl_shape shape = {0};
    FL_TRY(fl_shape_append(call->error, &shape, total));
    FL_TRY(fl_call_allocate(call, NGRAMS, &shape));
    gram_job job = {call};
    return fl_write_strings(call->env, call->pool, call->outputs[NGRAMS], write_gram, &job);
}

const fl_op fl_op_ngrams = {
    .inputs = FL_OPERANDS({"data", FL_TYPE(String), 0, FL_RANK(1)},
                          {"data_splits", FL_TYPES_INDEX, FL_SAME_TYPE, FL_RANK(1)}),
    .outputs =
        FL_OPERANDS({"ngrams", FL_TYPE(String)}, {"ngrams_splits", FL_TYPES_INDEX, FL_SAME_TYPE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_ngrams_params),
    .shape = ngrams_shape,
    .run = ngrams_run,
};
