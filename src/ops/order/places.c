// Where a value stands among the elements of a row.

#include <math.h>

#include "engines/order/keys.h"
#include "graph/expect.h"
#include "ops/order/order.h"

enum { ROWS, VALUES, TARGETS = VALUES, PLACES };

static fl_status bound_shape(fl_call *call) {
    const fl_shape *values = &call->inputs[VALUES]->shape;
    call->outputs[0]->shape = *values;
    return fl_expect_input(call, VALUES,
                           &(fl_shape){2, {call->inputs[ROWS]->shape.dims[0], values->dims[1]}});
}

// Keys are in the order of the values, and that of NaN is 0.
static uint64_t key_at(const fl_tensor *tensor, size_t index) {
    fl_block key;
    fl_order_keys(FL_LARGEST_FIRST, tensor->type, &key,
                  (const char *)tensor->data + index * fl_type_size(tensor->type), 1);
    return key.uints[0];
}

static fl_status bound_run(fl_call *call) {
    const fl_tensor *rows = call->inputs[ROWS];
    const fl_tensor *values = call->inputs[VALUES];
    const size_t length = (size_t)rows->shape.dims[1];
    const bool has_nan = fl_type_in(rows->type, FL_TYPES_FLOAT);
    for (size_t i = 0, count = fl_tensor_count(values); i < count; i++) {
        const size_t start = i / (size_t)values->shape.dims[1] * length;
        const uint64_t value = key_at(values, i);
        size_t low = 0;
        for (size_t high = length; low < high;) {
            const size_t middle = (low + high) / 2;
            const uint64_t key = key_at(rows, start + middle);
            const bool ties = key == value || (has_nan && (key == 0 || value == 0));
            if (ties ? call->function == FL_AFTER_EQUALS : key < value) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        FL_TRY(fl_tensor_set_index(call->error, call->outputs[0], i, (int64_t)low));
    }
    return FL_OK;
}

static fl_status in_top_shape(fl_call *call) {
    call->outputs[0]->shape = (fl_shape){1, {call->inputs[ROWS]->shape.dims[0]}};
    return fl_expect_input(call, TARGETS, &call->outputs[0]->shape);
}

// Ties count as within. A row that has something other than a finite number has no top.
static fl_status in_top_run(fl_call *call) {
    const int64_t classes = call->inputs[ROWS]->shape.dims[1];
    const int64_t places = fl_tensor_int(call->inputs[PLACES], 0);
    const float *row = call->inputs[ROWS]->data;
    bool *is_within = call->outputs[0]->data;
    for (size_t i = 0; i < call->outputs[0]->bytes; i++, row += classes) {
        const int64_t target = fl_tensor_int(call->inputs[TARGETS], i);
        bool is_sound = target >= 0 && target < classes;
        int64_t better = 0;
        for (int64_t k = 0; is_sound && k < classes; k++) {
            is_sound = isfinite(row[k]);
            better += row[k] > row[target];
        }
        is_within[i] = is_sound && better < places;
    }
    return FL_OK;
}

const fl_op fl_op_sorted_bound = {
    .inputs = FL_OPERANDS({"sorted_inputs", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(2)},
                          {"values", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(2)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_INDEX}),
    .shape = bound_shape,
    .run = bound_run,
};

const fl_op fl_op_in_top_k = {
    .inputs = FL_OPERANDS({"predictions", FL_TYPE(Float32), 0, FL_RANK(2)},
                          {"targets", FL_TYPES_INDEX}, {"k", FL_TYPES_INDEX, 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"precision", FL_TYPE(Bool)}),
    .shape = in_top_shape,
    .run = in_top_run,
};
