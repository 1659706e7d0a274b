// Writing one sequence of a batch of examples. Its steps are a column of their own.

#include "graph/cells.h"
#include "ops/example/example.h"

static fl_status count_steps(fl_error *error, fl_column *sequences, bool is_required) {
    for (size_t row = 0; row < sequences->rows; row++) {
        fl_found_feature *found = &sequences->found[row];
        if (found->feature.kind == FL_FEATURE_NONE && is_required) {
            return FL_FAIL(error, "example %zu lacks it, and it may not be absent", row);
        }
        fl_proto_reader steps = {.rest = found->feature.list};
        found->count = 0;
        for (fl_feature step; fl_feature_next_step(&steps, &step);) {
            found->count++;
        }
        if (steps.malformed) {
            return FL_FAIL(error, "its sequence in example %zu is malformed", row);
        }
        sequences->total += found->count;
        sequences->longest = fl_max_size(sequences->longest, found->count);
    }
    return FL_OK;
}

// The dimensions of the batch, if there is one, and of the steps. Returns their number.
static int leading_dims(const fl_column *sequences, int64_t *dims) {
    dims[0] = (int64_t)sequences->rows;
    dims[sequences->is_batch] = (int64_t)sequences->longest;
    return 1 + sequences->is_batch;
}

static fl_status write_dense(fl_call *call, const fl_column *sequences, const fl_column *steps,
                             const fl_sequence_request *request) {
    const int values = request->outputs[0];
    const int lengths = request->outputs[1];
    int64_t dims[2];
    fl_shape shape = *request->step_shape;
    for (int axis = leading_dims(sequences, dims); axis-- > 0;) {
        FL_TRY(fl_shape_insert(call->error, &shape, 0, dims[axis]));
    }
    size_t bytes;
    FL_TRY(fl_tensor_size(call->error, call->outputs[values]->type, &shape, &bytes));
    FL_TRY(lengths < 0 ? FL_OK
                       : fl_call_allocate(call, lengths,
                                          &(fl_shape){sequences->is_batch, {shape.dims[0]}}));
    const size_t width = fl_shape_count(request->step_shape);
    for (size_t row = 0; row < sequences->rows; row++) {
        for (size_t step = 0; step < sequences->found[row].count; step++) {
            const size_t count = steps->found[row * sequences->longest + step].count;
            if (count != width) {
                return FL_FAIL(call->error, "step %zu of example %zu has %zu values, but needs %zu",
                               step, row, count, width);
            }
        }
        if (lengths >= 0) {
            ((int64_t *)call->outputs[lengths]->data)[row] = (int64_t)sequences->found[row].count;
        }
    }
    int64_t zeros[2] = {0};  // As a string tensor, these hold the empty string.
    const fl_tensor padding = {zeros, sizeof zeros, .type = call->outputs[values]->type};
    return fl_write_column_values(call, steps, &shape, &padding, width, values);
}

static fl_status write_sparse(fl_call *call, const fl_column *sequences, const fl_column *steps,
                              int points, int dense_shape) {
    const size_t rank = 2 + (size_t)sequences->is_batch;
    FL_TRY(fl_call_allocate_matrix(call, points, steps->total, rank));
    FL_TRY(fl_call_allocate_vector(call, dense_shape, rank));
    int64_t *dims = call->outputs[dense_shape]->data;
    dims[leading_dims(sequences, dims)] = (int64_t)steps->longest;
    int64_t *point = call->outputs[points]->data;
    const fl_found_feature *found = steps->found;
    for (size_t row = 0; row < sequences->rows; row++) {
        for (size_t step = 0; step < sequences->found[row].count; step++, found++) {
            for (size_t i = 0; i < found->count; i++, point += rank) {
                point[0] = (int64_t)row;
                point[rank - 2] = (int64_t)step;
                point[rank - 1] = (int64_t)i;
            }
        }
    }
    return FL_OK;
}

// The steps of a dense sequence are padded with empty ones.
static fl_status write_steps(fl_call *call, const fl_column *sequences, fl_column *steps,
                             const fl_sequence_request *request) {
    const int *outputs = request->outputs;
    const bool is_dense = request->form == FL_DENSE_SEQUENCE;
    const bool is_sparse = request->form == FL_SPARSE_SEQUENCE;
    for (size_t row = 0, first = 0; row < sequences->rows; row++) {
        fl_proto_reader reader = {.rest = sequences->found[row].feature.list};
        for (size_t step = 0; step < sequences->found[row].count; step++) {
            fl_feature_next_step(&reader, &steps->found[first + step].feature);
        }
        first += is_dense ? sequences->longest : sequences->found[row].count;
    }
    if (fl_measure_column(call->error, call->outputs[outputs[is_sparse]]->type, steps) != FL_OK) {
        fl_error_locate(call->error, "counting each step as an example");
        return FL_INVALID;
    }
    if (is_dense) {
        return write_dense(call, sequences, steps, request);
    }
    if (is_sparse) {
        FL_TRY(write_sparse(call, sequences, steps, outputs[0], outputs[2]));
        return fl_write_column_values(call, steps, &(fl_shape){1, {(int32_t)steps->total}}, NULL, 0,
                                      outputs[1]);
    }
    FL_TRY(fl_write_splits(call, sequences, outputs[1]));
    return fl_write_ragged_column(call, steps, outputs[0], outputs[2]);
}

fl_status fl_write_sequences(fl_call *call, fl_column *sequences,
                             const fl_sequence_request *request) {
    const bool is_dense = request->form == FL_DENSE_SEQUENCE;
    FL_TRY(count_steps(call->error, sequences, is_dense && !request->is_optional));
    fl_column steps = {
        true, is_dense ? fl_size_mul(sequences->rows, sequences->longest) : sequences->total};
    fl_buffer *buffer =
        fl_buffer_create(call->pool, fl_size_mul(steps.rows, sizeof *steps.found), NULL);
    if (!buffer) {
        return FL_NO_MEMORY;
    }
    steps.found = memset(fl_buffer_data(buffer), 0, buffer->bytes);
    const fl_status status = write_steps(call, sequences, &steps, request);
    fl_buffer_release(buffer);
    return status;
}
