// Segments whose ids are in order, so that each is one run of rows. In the sparse forms, indices
// pick those rows from the input.

#include <inttypes.h>

#include "engines/copy/gather.h"
#include "engines/elements.h"
#include "engines/reduce/wide.h"
#include "graph/expect.h"
#include "ops/index/index.h"

enum { INPUT, IDS, INDICES, COUNT };

static const fl_tensor *optional_input(const fl_call *call, int index) {
    return index < call->input_count ? call->inputs[index] : NULL;
}

static fl_fold fold_of(const fl_call *call) {
    return call->function < FL_FOLD_COUNT ? (fl_fold)call->function : FL_FOLD_SUM;
}

static fl_status segments_shape(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *ids = call->inputs[IDS];
    const fl_tensor *indices = optional_input(call, INDICES);
    const fl_tensor *stated = optional_input(call, COUNT);
    const bool selects = fold_of(call) == FL_FOLD_MAX || fold_of(call) == FL_FOLD_MIN;
    if ((selects && fl_type_in(input->type, FL_TYPES_COMPLEX)) ||
        (indices && call->function != FL_FOLD_SUM && !fl_type_in(input->type, FL_TYPES_FLOAT))) {
        return FL_FAIL(call->error, "it is not defined for %s", fl_type_name(input->type));
    }
    const int32_t length = (indices ? indices : input)->shape.dims[0];
    FL_TRY(fl_expect_vector(call, IDS, length));
    int64_t needed;
    FL_TRY(fl_count_segments(call->error, ids, &needed));
    const int64_t count = stated ? fl_tensor_int(stated, 0) : needed;
    if (count < needed) {
        return FL_FAIL(call->error, "`num_segments` is %" PRId64 ", but must be at least %" PRId64,
                       count, needed);
    }
    call->outputs[0]->shape = input->shape;
    return fl_shape_set(call->error, &call->outputs[0]->shape, 0, count);
}

// Of `count` columns from `column` on, over entries `begin` to `end - 1` of the ids.
static fl_status fold_columns(fl_call *call, size_t begin, size_t end, size_t column, size_t count,
                              char *to) {
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *indices = optional_input(call, INDICES);
    const fl_encoding encoding = {.type = input->type};
    const size_t width = fl_shape_span(&input->shape, 1, input->shape.rank);
    const size_t size = fl_type_size(input->type);
    fl_block results;
    fl_fold_start(begin < end || fold_of(call) == FL_FOLD_PRODUCT ? fold_of(call) : FL_FOLD_SUM,
                  &encoding, &results, count);
    for (size_t i = begin; i < end; i++) {
        size_t row = i;
        FL_TRY(indices ? fl_read_index(call->error, indices, i, (size_t)input->shape.dims[0], &row)
                       : FL_OK);
        fl_fold_absorb(fold_of(call), &encoding, &results, 1,
                       (const char *)input->data + (row * width + column) * size, count);
    }
    if (begin < end && call->function == FL_SEGMENT_MEAN) {
        fl_divide_sums(fl_wide_type(input->type), &results, count, end - begin);
    }
    for (size_t i = 0; begin < end && call->function == FL_SEGMENT_SQRT_N && i < count; i++) {
        results.reals[i] /= sqrt((double)(end - begin));
    }
    fl_narrow(input->type, to + column * size, &results, count);
    return fl_env_poll(call->env);
}

// An empty segment is 0, or as a product 1.
static fl_status segments_run(fl_call *call) {
    const fl_tensor *ids = call->inputs[IDS];
    const fl_tensor *output = call->outputs[0];
    const size_t width = fl_shape_span(&output->shape, 1, output->shape.rank);
    size_t end = 0;
    for (int32_t segment = 0; segment < output->shape.dims[0]; segment++) {
        const size_t begin = end;
        while (end < (size_t)ids->shape.dims[0] && fl_tensor_int(ids, end) == segment) {
            end++;
        }
        char *to = (char *)output->data + (size_t)segment * width * fl_type_size(output->type);
        for (size_t column = 0; column < width; column += FL_BLOCK) {
            FL_TRY(
                fold_columns(call, begin, end, column, fl_min_size(FL_BLOCK, width - column), to));
        }
    }
    return FL_OK;
}

static fl_status gradient_shape(fl_call *call) {
    FL_TRY(fl_expect_input(call, IDS, &call->inputs[INDICES]->shape));
    call->outputs[0]->shape = call->inputs[INPUT]->shape;
    return fl_shape_set(call->error, &call->outputs[0]->shape, 0,
                        fl_tensor_int(call->inputs[COUNT], 0));
}

// The scratch holds the size of each segment, and then the sums.
static fl_status gradient_run(fl_call *call) {
    const fl_tensor *gradient = call->inputs[INPUT];
    const fl_tensor *output = call->outputs[0];
    const size_t entries = fl_tensor_count(call->inputs[IDS]);
    const size_t segments = (size_t)gradient->shape.dims[0];
    const size_t width = fl_shape_span(&output->shape, 1, output->shape.rank);
    double *sizes = fl_zeroed_scratch(call->env, segments + fl_tensor_count(output), sizeof *sizes);
    if (!sizes) {
        return FL_NO_MEMORY;
    }
    double *sums = sizes + segments;
    for (size_t i = 0; i < entries; i++) {
        size_t segment;
        FL_TRY(fl_read_index(call->error, call->inputs[IDS], i, segments, &segment));
        sizes[segment] = call->function == FL_FOLD_SUM ? 1 : sizes[segment] + 1;
    }
    for (size_t i = 0; i < entries; i++) {
        const size_t segment = (size_t)fl_tensor_int(call->inputs[IDS], i);
        const double divisor =
            call->function == FL_SEGMENT_SQRT_N ? sqrt(sizes[segment]) : sizes[segment];
        size_t row;
        FL_TRY(fl_read_index(call->error, call->inputs[INDICES], i, (size_t)output->shape.dims[0],
                             &row));
        FL_TRY(fl_env_poll(call->env));
        for (size_t column = 0; column < width; column++) {
            sums[row * width + column] += fl_real_at(gradient, segment * width + column) / divisor;
        }
    }
    fl_store_reals(output, sums);
    return FL_OK;
}

const fl_op fl_op_sorted_segments = {
    .inputs = FL_OPERANDS({"data", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"segment_ids", FL_TYPES_INDEX, FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .shape = segments_shape,
    .run = segments_run,
};

const fl_op fl_op_sparse_segments = {
    .inputs =
        FL_OPERANDS({"data", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                    {"segment_ids", FL_TYPES_INDEX, FL_DECIDES_SHAPE},
                    {"indices", FL_TYPES_INDEX, 0, FL_RANK(1)},
                    {"num_segments", FL_TYPES_INDEX, FL_OPTIONAL | FL_DECIDES_SHAPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .shape = segments_shape,
    .run = segments_run,
};

const fl_op fl_op_sparse_segments_gradient = {
    .inputs =
        FL_OPERANDS({"grad", FL_TYPES_FLOAT, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                    {"segment_ids", FL_TYPES_INDEX}, {"indices", FL_TYPES_INDEX, 0, FL_RANK(1)},
                    {"output_dim0", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_FLOAT, FL_SAME_TYPE}),
    .shape = gradient_shape,
    .run = gradient_run,
};
