// Looking up the rows of a table, and dequantising only those.

#include "engines/convert.h"
#include "engines/copy/gather.h"
#include "engines/scales.h"
#include "ops/index/index.h"

enum { IDS, TABLE };
enum {
    TABLE_TYPES = FL_TYPES_PLAIN | FL_TYPES_PACKED,
    REAL_TYPES = FL_TYPE(Float32) | FL_TYPE(Float16),
};

static size_t row_length(const fl_tensor *table) {
    return fl_shape_span(&table->shape, 1, table->shape.rank);
}

static fl_status embedding_shape(fl_call *call) {
    const fl_tensor *table = call->inputs[TABLE];
    fl_tensor *output = call->outputs[0];
    output->shape = table->shape;
    output->shape.dims[0] = call->inputs[IDS]->shape.dims[0];
    if (fl_type_in(table->type, FL_TYPES_SCALED) && fl_type_in(output->type, REAL_TYPES)) {
        return FL_OK;
    }
    if (table->type != output->type) {
        return FL_FAIL(call->error, "a table of %s cannot give %s", fl_type_name(table->type),
                       fl_type_name(output->type));
    }
    if (table->quant.block_scales || (fl_tensor_is_quantized(table) && table->quant.channels > 1)) {
        return FL_FAIL(call->error, "a table with several scales must give floats");
    }
    if (row_length(table) * fl_type_bits(table->type) % 8 != 0) {
        return FL_FAIL(call->error, "rows that are copied must be whole bytes");
    }
    return FL_OK;
}

static fl_status embedding_plan(fl_call *call) {
    const fl_tensor *table = call->inputs[TABLE];
    fl_gather *gather = call->state;
    *gather = (fl_gather){1, 1, (size_t)table->shape.dims[0], fl_tensor_count(call->inputs[IDS]),
                          row_length(table) * fl_type_bits(table->type) / 8};
    return fl_gather_plan(call->env, gather);
}

typedef struct lookup_job {
    const fl_tensor *output;
    const size_t *ids;
    fl_scale_grid grid;
} lookup_job;

// Writes `count` elements of the table, from `first` on, to the output from `at` on.
static void write_row(const lookup_job *job, size_t at, size_t first, size_t count) {
    const fl_tensor *output = job->output;
    if (output->type == kTfLiteFloat32) {
        fl_dequantize_span((float *)output->data + at, &job->grid, first, count);
        return;
    }
    for (size_t done = 0; done < count; done += FL_BLOCK) {
        const size_t length = fl_min_size(FL_BLOCK, count - done);
        float values[FL_BLOCK];
        fl_dequantize_span(values, &job->grid, first + done, length);
        fl_convert(output->type, (uint16_t *)output->data + at + done, kTfLiteFloat32, values,
                   length);
    }
}

static void dequantize_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const lookup_job *job = context;
    const size_t length = row_length(job->grid.tensor);
    for (size_t i = begin; i < end; i++) {
        write_row(job, i * length, job->ids[i] * length, length);
    }
}

static fl_status embedding_run(fl_call *call) {
    const fl_gather *gather = call->state;
    fl_tensor table = *call->inputs[TABLE];
    if (table.type == call->outputs[0]->type) {
        return fl_gather_run(call->env, gather, call->outputs[0], &table, call->inputs[IDS]);
    }
    // Old converters declared int8 tables as uint8.
    if (table.type == kTfLiteUInt8 && !table.quant.block_scales && table.quant.zero_point == 0) {
        table.type = kTfLiteInt8;
    }
    size_t *ids = call->env->scratch;
    for (size_t i = 0; i < gather->picks; i++) {
        FL_TRY(fl_read_index(call->error, call->inputs[IDS], i, gather->length, &ids[i]));
    }
    lookup_job job = {call->outputs[0], ids};
    FL_TRY(fl_scale_grid_of(call->error, &table, &job.grid));
    fl_parallel(call->env, gather->picks, fl_grain(row_length(&table)), dequantize_rows, &job);
    return FL_OK;
}

const fl_op fl_op_embedding = {
    .inputs = FL_OPERANDS({"ids", FL_TYPES_INDEX, 0, FL_RANK(1)},
                          {"table", TABLE_TYPES, 0, FL_RANK_AT_LEAST(2)}),
    .outputs = FL_OPERANDS({"output", TABLE_TYPES}),
    .state_size = sizeof(fl_gather),
    .shape = embedding_shape,
    .plan = embedding_plan,
    .run = embedding_run,
};
