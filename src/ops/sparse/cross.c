// Crossing features: for each example, every way to take one feature from each column, joined as
// text or hashed. The inputs are the points of all sparse columns, their values, their shapes, the
// dense columns, and any settings.

#include <inttypes.h>
#include <stdio.h>

#include "engines/elements.h"
#include "engines/text.h"
#include "graph/cells.h"
#include "ops/sparse/sparse.h"
#include "text/hash.h"

enum { POINTS, VALUES, DENSE_SHAPE };
enum { BUCKETS, IS_STRONG, SALT, HASH_SETTINGS };

typedef struct column {
    fl_points points;  // A dense column has no indices, and its rank is its width.
    size_t first;      // Of the features of the present example.
    size_t count;
    size_t chosen;  // Among those.
} column;

typedef struct cross_job {
    const fl_call *call;
    fl_tensor *const *settings;
    column *columns;  // In the scratch.
    size_t column_count;
    int64_t examples;
    int64_t example;
    size_t crosses;  // Of that example, and how many of them have been made.
    size_t made;
} cross_job;

static fl_status open_columns(cross_job *job, size_t sparse_count) {
    fl_tensor *const *inputs = job->call->inputs;
    fl_error *error = job->call->error;
    for (size_t i = 0; i < job->column_count; i++) {
        fl_points *points = &job->columns[i].points;
        const fl_tensor *dense = inputs[2 * sparse_count + i];
        if (i < sparse_count) {
            FL_TRY(fl_points_open(
                error,
                (fl_tensor *[]){inputs[i], inputs[sparse_count + i], inputs[2 * sparse_count + i]},
                points));
        } else {
            *points = (fl_points){.rank = (size_t)dense->shape.dims[1], .values = dense};
        }
        if ((points->indices ? points->rank : (size_t)dense->shape.rank) != 2 ||
            points->values->type == kTfLiteBool) {
            return FL_FAIL(error, "column %zu must be a matrix of int64 or of strings", i);
        }
        const int64_t examples = points->indices ? points->dims[0] : dense->shape.dims[0];
        if (i > 0 && examples != job->examples) {
            return FL_FAIL(error,
                           "column %zu has a batch of %" PRId64 ", but the first one of %" PRId64,
                           i, examples, job->examples);
        }
        job->examples = examples;
    }
    return FL_OK;
}

static void rewind_examples(cross_job *job) {
    job->example = -1;
    job->crosses = job->made = 0;
    for (size_t i = 0; i < job->column_count; i++) {
        job->columns[i] = (column){job->columns[i].points};
    }
}

// The points of a column are sorted by example.
static fl_status next_example(cross_job *job) {
    job->example++;
    job->crosses = 1;
    job->made = 0;
    for (column *each = job->columns; each < job->columns + job->column_count; each++) {
        const fl_points *points = &each->points;
        each->first += each->count;
        each->count = points->indices ? 0 : points->rank;
        while (each->first + each->count < points->count &&
               fl_point(points, each->first + each->count)[0] == job->example) {
            each->count++;
        }
        job->crosses = fl_size_mul(job->crosses, each->count);
    }
    return fl_env_poll(job->call->env);
}

// Chooses the features of cross `index`, which is the next, and writes its point.
static fl_status next_cross(cross_job *job, size_t index) {
    while (job->made == job->crosses) {
        FL_TRY(next_example(job));
    }
    int64_t *point = (int64_t *)job->call->outputs[POINTS]->data + 2 * index;
    point[0] = job->example;
    point[1] = (int64_t)job->made;
    for (size_t i = job->column_count, rest = job->made++; i-- > 0;) {
        job->columns[i].chosen = rest % job->columns[i].count;
        rest /= job->columns[i].count;
    }
    return fl_env_poll(job->call->env);
}

static fl_status write_cross(void *context, size_t index, fl_text *text) {
    cross_job *job = context;
    const fl_string separator = job->call->function == FL_CROSS_TO_TEXT
                                    ? fl_strings_get(job->settings[0], 0)
                                    : (fl_string){"_X_", 3};
    FL_TRY(next_cross(job, index));
    for (const column *each = job->columns; each < job->columns + job->column_count; each++) {
        const fl_tensor *values = each->points.values;
        char digits[sizeof "-9223372036854775808"];
        fl_string feature = {digits};
        if (values->type == kTfLiteString) {
            feature = fl_strings_get(values, each->first + each->chosen);
        } else {
            feature.length = (size_t)snprintf(digits, sizeof digits, "%" PRId64,
                                              fl_tensor_int(values, each->first + each->chosen));
        }
        FL_TRY(each > job->columns ? fl_text_append(text, separator) : FL_OK);
        FL_TRY(fl_text_append(text, feature));
    }
    return FL_OK;
}

// An integer is its own hash. Where TensorFlow hashes one, it takes only the low four bytes.
static uint64_t hash_feature(const cross_job *job, const column *each) {
    const fl_tensor *values = each->points.values;
    const size_t at = each->first + each->chosen;
    const bool has_settings = job->call->function == FL_CROSS_TO_HASHES;
    const bool is_strong = has_settings && fl_tensor_int(job->settings[IS_STRONG], 0);
    if (values->type != kTfLiteString && !is_strong && !(has_settings && each->points.indices)) {
        return (uint64_t)fl_tensor_int(values, at);
    }
    const fl_string bytes =
        values->type == kTfLiteString
            ? fl_strings_get(values, at)
            : (fl_string){(const char *)values->data + at * sizeof(int64_t), sizeof(int32_t)};
    return is_strong ? fl_siphash(job->settings[SALT]->data, bytes.data, bytes.length)
                     : fl_fingerprint64(bytes.data, bytes.length);
}

static fl_status write_hashes(cross_job *job, const fl_tensor *output) {
    const fl_cross_params *params = job->call->params;
    const bool has_settings = job->call->function == FL_CROSS_TO_HASHES;
    const int64_t buckets =
        has_settings ? fl_tensor_int(job->settings[BUCKETS], 0) : params->buckets;
    for (size_t index = 0; index < fl_tensor_count(output); index++) {
        FL_TRY(next_cross(job, index));
        uint64_t hash = (uint64_t)params->hash_key;
        for (size_t i = 0; i < job->column_count; i++) {
            const uint64_t feature = hash_feature(job, &job->columns[i]);
            hash = has_settings && i == 0 ? feature : fl_join_fingerprints(hash, feature);
        }
        ((uint64_t *)output->data)[index] = hash % (uint64_t)(buckets > 0 ? buckets : INT64_MAX);
    }
    return FL_OK;
}

static bool holds(const fl_tensor *tensor, TfLiteType type, size_t count) {
    return tensor->type == type && fl_tensor_count(tensor) == count;
}

static bool settings_fit(const fl_call *call, fl_tensor *const *settings) {
    const bool makes_text = call->outputs[VALUES]->type == kTfLiteString;
    if (call->function == FL_CROSS_TO_HASHES) {
        return !makes_text && holds(settings[BUCKETS], kTfLiteInt64, 1) &&
               holds(settings[IS_STRONG], kTfLiteBool, 1) && holds(settings[SALT], kTfLiteInt64, 2);
    }
    return call->function != FL_CROSS_TO_TEXT ||
           (makes_text && holds(settings[0], kTfLiteString, 1));
}

static fl_status cross_run(fl_call *call) {
    static const int setting_counts[] = {
        [FL_CROSS_TO_TEXT] = 1, [FL_CROSS_TO_HASHES] = HASH_SETTINGS};
    const fl_cross_params *params = call->params;
    const int64_t sparse_count = params->sparse_count;
    const int features = call->input_count - setting_counts[call->function];
    if (sparse_count < 0 || features < fl_max_int(3 * sparse_count, 1) ||
        !settings_fit(call, call->inputs + features)) {
        return FL_FAIL(call->error,
                       "its inputs are not %" PRId64
                       " sparse columns, any dense ones and its settings",
                       sparse_count);
    }
    if (params->buckets < 0) {
        return FL_FAIL(call->error, "`num_buckets` is %" PRId64 ", but must not be negative",
                       params->buckets);
    }
    cross_job job = {call, call->inputs + features,
                     .column_count = (size_t)(features - 2 * sparse_count)};
    job.columns = fl_zeroed_scratch(call->env, job.column_count, sizeof(column));
    FL_TRY(job.columns ? open_columns(&job, (size_t)sparse_count) : FL_NO_MEMORY);
    if (job.examples > INT32_MAX) {
        return FL_FAIL(call->error, "a batch of %" PRId64 " is too large", job.examples);
    }
    size_t total = 0;
    size_t widest = 0;
    for (rewind_examples(&job); job.example + 1 < job.examples;) {
        FL_TRY(next_example(&job));
        total = fl_size_add(total, job.crosses);
        widest = fl_max_size(widest, job.crosses);
    }
    rewind_examples(&job);
    FL_TRY(fl_call_allocate_matrix(call, POINTS, total, 2));
    FL_TRY(fl_call_allocate_vector(call, VALUES, total));
    FL_TRY(fl_call_allocate_vector(call, DENSE_SHAPE, 2));
    memcpy(call->outputs[DENSE_SHAPE]->data, (int64_t[]){job.examples, (int64_t)widest},
           2 * sizeof(int64_t));
    fl_tensor *output = call->outputs[VALUES];
    return output->type == kTfLiteString
               ? fl_write_strings(call->env, call->pool, output, write_cross, &job)
               : write_hashes(&job, output);
}

const fl_op fl_op_sparse_cross = {
    .inputs =
        FL_OPERANDS({"inputs", FL_TYPE(Int64) | FL_TYPE(String) | FL_TYPE(Bool), FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output_indices", FL_TYPE(Int64)},
                           {"output_values", FL_TYPE(Int64) | FL_TYPE(String)},
                           {"output_shape", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_cross_params),
    .run = cross_run,
};
