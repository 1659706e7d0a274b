// Ragged tensors inside variants, which is how loops and datasets pass their rows around.

#include "engines/elements.h"
#include "graph/cells.h"
#include "ops/ragged/ragged.h"
#include "values/list.h"

static fl_status keep_splits(fl_pool *pool, fl_tensor *item, const fl_tensor *splits, int64_t begin,
                             int64_t end) {
    *item =
        (fl_tensor){.type = splits->type, .shape = {1, {(int32_t)(end - begin + 1)}}, .name = ""};
    item->bytes = fl_tensor_count(item) * fl_type_size(item->type);
    FL_TRY(fl_tensor_allocate(pool, item));
    for (int64_t row = begin; row <= end; row++) {
        FL_TRY(fl_tensor_set_index(pool->memory->error, item, (size_t)(row - begin),
                                   fl_row_start(splits, row) - fl_row_start(splits, begin)));
    }
    return FL_OK;
}

// Puts one row of the inputs in `handle`. It shares the memory of `values`, their last.
static fl_status hold_row(fl_call *call, const fl_tensor *values, int64_t row, fl_buffer **handle) {
    const int levels = call->input_count - 1;
    fl_list *parts;
    FL_TRY(fl_holder_create(call->pool, FL_HOLDS_RAGGED, handle, (size_t)fl_max_int(levels, 1),
                            &parts));
    int64_t begin = row;
    int64_t end = row + 1;
    for (int level = 0; level < levels; level++) {
        FL_TRY(level > 0 ? keep_splits(call->pool, &parts->items[level - 1], call->inputs[level],
                                       begin, end)
                         : FL_OK);
        begin = fl_row_start(call->inputs[level], begin);
        end = fl_row_start(call->inputs[level], end);
    }
    fl_shape shape = values->shape;
    shape.dims[0] = (int32_t)(end - begin);
    const size_t first = (size_t)begin * fl_shape_span(&shape, 1, shape.rank);
    if (levels == 0) {
        fl_shape_remove(&shape, 0);
    }
    return fl_item_slice(call->pool, &parts->items[parts->length - 1], values, first, &shape);
}

static fl_status hold_rows(fl_call *call, const fl_tensor *values) {
    if (values->shape.rank == 0) {
        return FL_FAIL(call->error, "a scalar has no rows");
    }
    const size_t rows = (size_t)call->inputs[0]->shape.dims[0] - (call->input_count > 1);
    FL_TRY(fl_call_allocate_vector(call, 0, rows));
    for (size_t row = 0; row < rows; row++) {
        FL_TRY(fl_env_poll(call->env));
        FL_TRY(hold_row(call, values, (int64_t)row, (fl_buffer **)call->outputs[0]->data + row));
    }
    return FL_OK;
}

static fl_status to_variant_run(fl_call *call) {
    const int levels = call->input_count - 1;
    FL_TRY(fl_check_nested_splits(call->error, call->inputs, levels));
    if (((const fl_ragged_variant_params *)call->params)->is_batched) {
        fl_tensor values = {0};
        FL_TRY(fl_item_keep(call->pool, &values, call->inputs[levels]));
        const fl_status status = hold_rows(call, &values);
        fl_tensor_release(&values);
        return status;
    }
    fl_list *parts;
    FL_TRY(fl_call_allocate(call, 0, &(fl_shape){0}));
    FL_TRY(fl_holder_create(call->pool, FL_HOLDS_RAGGED, call->outputs[0]->data,
                            (size_t)call->input_count, &parts));
    for (int i = 0; i < call->input_count; i++) {
        FL_TRY(fl_item_keep(call->pool, &parts->items[i], call->inputs[i]));
    }
    return FL_OK;
}

// The ragged tensors of input 0 have been opened by now.
static const fl_list *parts_of(const fl_call *call, size_t index) {
    return fl_buffer_data(((fl_buffer **)call->inputs[0]->data)[index]);
}

static fl_status open_all(fl_call *call, size_t levels) {
    const TfLiteType type = call->outputs[call->output_count - 1]->type;
    for (size_t i = 0; i < fl_tensor_count(call->inputs[0]); i++) {
        const fl_list *parts;
        FL_TRY(fl_holder_open(call->error, FL_HOLDS_RAGGED,
                              ((fl_buffer **)call->inputs[0]->data)[i], &parts));
        if (parts->length != levels + 1 || parts->items[levels].type != type) {
            return FL_FAIL(call->error, "element %zu must be a tensor of %s with ragged rank %zu",
                           i, fl_type_name(type), levels);
        }
    }
    return FL_OK;
}

// Provides the last output: the values of all the elements, one after another.
static fl_status join_values(fl_call *call, size_t levels) {
    const size_t count = fl_tensor_count(call->inputs[0]);
    fl_tensor *items = fl_zeroed_scratch(call->env, count, sizeof *items + sizeof(int64_t));
    if (!items) {
        return FL_NO_MEMORY;
    }
    int64_t *rows = (int64_t *)(items + count);
    fl_shape shape = count > 0 ? parts_of(call, 0)->items[levels].shape : (fl_shape){1, {0}};
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = parts_of(call, i)->items[levels];
        rows[i] = shape.dims[0] = items[i].shape.dims[0];
        if (shape.rank == 0 || !fl_shape_equal(&shape, &items[i].shape)) {
            return FL_FAIL(call->error, "values of shape %s cannot be joined to the others",
                           fl_shape_text(&items[i].shape).text);
        }
        total += rows[i];
    }
    FL_TRY(fl_shape_set(call->error, &shape, 0, total));
    FL_TRY(fl_call_allocate(call, call->output_count - 1, &shape));
    return fl_items_join(call->pool, &(fl_selection){items, 1, count, NULL, rows},
                         call->outputs[call->output_count - 1]);
}

// The row splits that divide the input's own `axis`, and after the last one each element.
static fl_status write_outer_splits(fl_call *call, int axis) {
    const fl_shape *shape = &call->inputs[0]->shape;
    const size_t rows = fl_shape_span(shape, 0, axis + 1);
    FL_TRY(fl_call_allocate_vector(call, axis, rows + 1));
    int64_t start = 0;
    for (size_t row = 0;; row++) {
        FL_TRY(fl_tensor_set_index(call->error, call->outputs[axis], row, start));
        if (row == rows) {
            return FL_OK;
        }
        start += axis + 1 < shape->rank ? shape->dims[axis + 1]
                                        : parts_of(call, row)->items[0].shape.dims[0] -
                                              (parts_of(call, row)->length > 1);
    }
}

static fl_status join_splits(fl_call *call, size_t level, int output) {
    const size_t count = fl_tensor_count(call->inputs[0]);
    size_t length = 1;
    for (size_t i = 0; i < count; i++) {
        length = fl_size_add(length, (size_t)fl_row_count(&parts_of(call, i)->items[level]));
    }
    FL_TRY(fl_call_allocate_vector(call, output, length));
    fl_tensor *joined = call->outputs[output];
    FL_TRY(fl_tensor_set_index(call->error, joined, 0, 0));
    for (size_t i = 0, last = 0; i < count; i++) {
        const fl_tensor *splits = &parts_of(call, i)->items[level];
        const int64_t start = fl_tensor_int(joined, last);
        for (int64_t row = 1; row <= fl_row_count(splits); row++) {
            FL_TRY(fl_tensor_set_index(call->error, joined, ++last,
                                       start + fl_row_start(splits, row)));
        }
    }
    return FL_OK;
}

// Scalars and other values of one shape are stacked, if the result is to have no ragged axis.
static fl_status stack_values(fl_call *call) {
    const size_t count = fl_tensor_count(call->inputs[0]);
    fl_tensor *items = fl_zeroed_scratch(call->env, count, sizeof *items);
    if (!items) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        items[i] = parts_of(call, i)->items[0];
        if (!fl_shape_equal(&items[i].shape, &items[0].shape)) {
            return FL_FAIL(call->error, "the elements must all have one shape");
        }
    }
    fl_shape shape = count > 0 ? items[0].shape : (fl_shape){0};
    FL_TRY(fl_shape_insert(call->error, &shape, 0, (int64_t)count));
    FL_TRY(fl_call_allocate(call, 0, &shape));
    return fl_items_join(call->pool, &(fl_selection){items, 1, count}, call->outputs[0]);
}

static fl_status from_variant_run(fl_call *call) {
    const int rank = call->inputs[0]->shape.rank;
    const int stated = ((const fl_ragged_variant_params *)call->params)->inner_levels;
    const int levels = call->output_count - 1 - rank;
    const bool stacks = call->output_count == 1 && rank == 1 && stated <= 0;
    if (!stacks && (levels < 0 || (stated != -1 && stated != levels))) {
        return FL_FAIL(call->error,
                       "the output's ragged rank %d must be the input's, %d, plus its rank %d",
                       call->output_count - 1, stated, rank);
    }
    FL_TRY(open_all(call, stacks ? 0 : (size_t)levels));
    if (stacks) {
        return stack_values(call);
    }
    for (int i = 0; i + 1 < call->output_count; i++) {
        if (!fl_type_in(call->outputs[i]->type, FL_TYPES_INDEX)) {
            return FL_FAIL(call->error, "row splits cannot be %s",
                           fl_type_name(call->outputs[i]->type));
        }
    }
    FL_TRY(rank == 0 ? fl_call_forward(call, levels, &parts_of(call, 0)->items[levels])
                     : join_values(call, (size_t)levels));
    for (int i = 0; i + 1 < call->output_count; i++) {
        FL_TRY(i < rank ? write_outer_splits(call, i) : join_splits(call, (size_t)(i - rank), i));
    }
    return FL_OK;
}

enum { GRADIENTS, ROW_SPLITS, VALUES_SHAPE };

static fl_status gradient_shape(fl_call *call) {
    return fl_tensor_as_shape(call->error, call->inputs[VALUES_SHAPE], &call->outputs[0]->shape);
}

// The values of the elements follow one another. An empty variant stands for a row of zeros.
static fl_status gradient_run(fl_call *call) {
    const fl_tensor *splits = call->inputs[ROW_SPLITS];
    const fl_tensor *output = call->outputs[0];
    const size_t count = fl_tensor_count(call->inputs[GRADIENTS]);
    const size_t row_bytes =
        fl_shape_span(&output->shape, 1, output->shape.rank) * fl_type_size(output->type);
    memset(output->data, 0, output->bytes);
    size_t done = 0;
    for (size_t i = 0; i < count && done <= output->bytes; i++) {
        fl_buffer *handle = ((fl_buffer **)call->inputs[GRADIENTS]->data)[i];
        if (!handle && splits->shape.rank == 1 && i + 1 < fl_tensor_count(splits)) {
            const uint64_t rows =
                (uint64_t)fl_tensor_int(splits, i + 1) - (uint64_t)fl_tensor_int(splits, i);
            done = fl_size_add(done, fl_size_mul((size_t)rows, row_bytes));
            continue;
        }
        const fl_list *parts;
        FL_TRY(fl_holder_open(call->error, FL_HOLDS_RAGGED, handle, &parts));
        const fl_tensor *values = &parts->items[parts->length - 1];
        if (values->type != output->type) {
            return FL_FAIL(call->error, "element %zu holds %s", i, fl_type_name(values->type));
        }
        memcpy((char *)output->data + done, values->data,
               fl_min_size(values->bytes, output->bytes - done));
        done += values->bytes;
    }
    return done == output->bytes ? FL_OK
                                 : FL_FAIL(call->error, "the rows do not add up to shape %s",
                                           fl_shape_text(&output->shape).text);
}

const fl_op fl_op_ragged_to_variant = {
    .inputs = FL_OPERANDS({"first", FL_TYPES_MOVABLE}, {"others", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"encoded_ragged", FL_TYPE(Variant)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_ragged_variant_params),
    .run = to_variant_run,
};

const fl_op fl_op_ragged_from_variant = {
    .inputs = FL_OPERANDS({"encoded_ragged", FL_TYPE(Variant)}),
    .outputs = FL_OPERANDS({"first", FL_TYPES_MOVABLE}, {"others", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_ragged_variant_params),
    .run = from_variant_run,
};

const fl_op fl_op_ragged_to_variant_gradient = {
    .inputs = FL_OPERANDS({"encoded_ragged_grad", FL_TYPE(Variant)}, {"row_splits", FL_TYPES_INDEX},
                          {"dense_values_shape", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"dense_values_grad", FL_TYPES_NUMBER}),
    .shape = gradient_shape,
    .run = gradient_run,
};
