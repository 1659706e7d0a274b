// Filling a table from a file that has an entry on each line.

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "engines/numerals.h"
#include "ops/lookup/resource.h"

enum { PATH, HANDLE };
enum { WHOLE_LINE = -2, LINE_NUMBER = -1 };

typedef struct file_job {
    fl_call *call;
    fl_table_resource *table;
    fl_string text;
    fl_tensor columns[2];  // The keys and the values.
    int32_t source;        // Of the column that is being read: one of the above, or a field.
    fl_string rest;
} file_job;

// Takes what comes before the next `end`, and that too.
static fl_string take_until(fl_string *rest, char end) {
    const char *found = memchr(rest->data, end, rest->length);
    const fl_string taken = {rest->data, found ? (size_t)(found - rest->data) : rest->length};
    rest->data += taken.length + (found != NULL);
    rest->length -= taken.length + (found != NULL);
    return taken;
}

static fl_status write_field(void *context, size_t index, fl_text *text) {
    file_job *job = context;
    const fl_text_table_params *params = job->call->params;
    fl_string line = take_until(&job->rest, '\n');
    line.length -= line.length > 0 && line.data[line.length - 1] == '\r';
    if (line.length == 0) {
        return FL_FAIL(job->call->error, "line %zu of the file is empty", index + 1);
    }
    if (job->source == LINE_NUMBER) {
        char digits[sizeof "-9223372036854775808"];
        const int length = snprintf(digits, sizeof digits, "%" PRId64,
                                    (int64_t)(index + (uint64_t)params->offset));
        return fl_text_append(text, (fl_string){digits, (size_t)length});
    }
    const char delimiter = params->delimiter.data[0];
    for (int32_t field = 0; field < job->source; field++) {
        if (!memchr(line.data, delimiter, line.length)) {
            return FL_FAIL(job->call->error, "line %zu of the file has no field %d", index + 1,
                           job->source);
        }
        take_until(&line, delimiter);
    }
    return fl_text_append(text, job->source == WHOLE_LINE ? line : take_until(&line, delimiter));
}

static fl_status read_column(file_job *job, int32_t source, TfLiteType type, fl_tensor *column) {
    fl_call *call = job->call;
    if (source < WHOLE_LINE || type == kTfLiteBool ||
        (source == LINE_NUMBER && type != kTfLiteInt64)) {
        return FL_FAIL(call->error, "index %d cannot give elements of %s", source,
                       fl_type_name(type));
    }
    job->source = source;
    job->rest = job->text;
    FL_TRY(fl_write_strings(call->env, call->pool, column, write_field, job));
    if (type == kTfLiteString) {
        return FL_OK;
    }
    fl_tensor strings = *column;
    *column = (fl_tensor){.type = type,
                          .shape = strings.shape,
                          .bytes = fl_tensor_count(&strings) * fl_type_size(type),
                          .name = ""};
    fl_status status = fl_tensor_allocate(call->pool, column);
    status = status == FL_OK ? fl_parse_numbers(&call->env->memory, &strings, column) : status;
    fl_tensor_release(&strings);
    return status;
}

static fl_status fill_from_text(void *context) {
    file_job *job = context;
    fl_call *call = job->call;
    const fl_text_table_params *params = call->params;
    int64_t lines = 0;
    for (fl_string rest = job->text; rest.length > 0 && lines != params->most_lines; lines++) {
        take_until(&rest, '\n');
    }
    if (params->most_lines != -1 && lines != params->most_lines) {
        return FL_FAIL(call->error,
                       "`vocab_size` is %" PRId64 ", but the file has %" PRId64 " lines",
                       params->most_lines, lines);
    }
    for (int i = 0; i < 2; i++) {
        job->columns[i] = (fl_tensor){.type = kTfLiteString, .name = ""};
        FL_TRY(fl_shape_append(call->error, &job->columns[i].shape, lines));
        FL_TRY(read_column(job, params->sources[i],
                           i == 0 ? job->table->keys.type : job->table->values.type,
                           &job->columns[i]));
    }
    return fl_fill_table(call->error, job->table, &job->columns[0], &job->columns[1]);
}

static fl_status from_file_run(fl_call *call) {
    file_job job = {call};
    FL_TRY(fl_open_table(call->resources, call->inputs[HANDLE], &job.table));
    if (job.table->sort != FL_TABLE_FIXED || job.table->keys.shape.rank > 0) {
        return FL_FAIL(call->error, "only a table of HashTableV2 can be filled from a file");
    }
    if (((const fl_text_table_params *)call->params)->delimiter.length != 1) {
        return FL_FAIL(call->error, "`delimiter` must be one byte");
    }
    if (job.table->is_filled) {
        return FL_OK;
    }
    fl_mapping file;
    const fl_string name = fl_strings_get(call->inputs[PATH], 0);
    FL_TRY(fl_map_named_file(call->error, &call->env->files, name.data, name.length, &file));
    job.text = (fl_string){file.data, file.size};
    const fl_status status = fl_in_c_locale(call->error, fill_from_text, &job);
    fl_tensor_release(&job.columns[0]);
    fl_tensor_release(&job.columns[1]);
    fl_unmap_file(&file);
    return status;
}

const fl_op fl_op_table_from_file = {
    .inputs =
        FL_OPERANDS({"filename", FL_TYPE(String), 0, FL_RANK(0)}, {"handle", FL_TYPE(Resource)}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_text_table_params),
    .run = from_file_run,
};
