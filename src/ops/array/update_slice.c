// Overwriting a window of a tensor. Where nothing else needs the old contents, as with an attention
// cache, only the window is written.

#include "ops/array/common.h"

enum { INPUT, UPDATE, START };
enum { TYPES = FL_TYPES_PLAIN | FL_TYPE(Int4) };

static fl_status update_slice_shape(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const fl_shape *update = &call->inputs[UPDATE]->shape;
    FL_TRY(fl_check_one_per_axis(call, START));
    bool fits = update->rank == input->rank;
    for (int axis = 0; fits && axis < input->rank; axis++) {
        fits = update->dims[axis] <= input->dims[axis];
    }
    if (!fits) {
        return FL_FAIL(call->error, "an update of shape %s does not fit in %s",
                       fl_shape_text(update).text, fl_shape_text(input).text);
    }
    return fl_shape_like_input(call);
}

// A window that would stick out is moved back inside.
static void find_window(const fl_call *call, fl_view *window) {
    fl_view_init(window, &call->inputs[INPUT]->shape);
    for (int axis = 0; axis < window->rank; axis++) {
        const int64_t length = call->inputs[UPDATE]->shape.dims[axis];
        const int64_t start = fl_tensor_int(call->inputs[START], (size_t)axis);
        const int64_t last_start = window->axes[axis].length - length;
        fl_view_narrow(window, axis, fl_clamp_int(start, 0, last_start), length, 1);
    }
}

// The positions and the count are in 4-bit elements.
static void copy_nibbles(uint8_t *to, size_t at, const uint8_t *from, size_t next, size_t count) {
    size_t done = 0;
    if (at % 2 == 0 && next % 2 == 0) {
        memcpy(to + at / 2, from + next / 2, count / 2);
        done = count - count % 2;
    }
    for (; done < count; done++) {
        const unsigned nibble = from[(next + done) / 2] >> ((next + done) % 2 * 4) & 0xF;
        const size_t shift = (at + done) % 2 * 4;
        uint8_t *byte = &to[(at + done) / 2];
        *byte = (uint8_t)((*byte & ~(0xFU << shift)) | nibble << shift);
    }
}

// Row by row, since the copy engine moves whole bytes.
static void write_nibbles(const fl_tensor *output, const fl_view *window, const fl_tensor *update) {
    const size_t columns = (size_t)window->axes[window->rank - 1].length;
    const size_t count = fl_tensor_count(update);
    for (size_t next = 0; next < count; next += columns) {
        int64_t at = window->offset;
        int64_t row = (int64_t)(next / columns);
        for (int axis = window->rank - 2; axis >= 0; axis--) {
            at += row % window->axes[axis].length * window->axes[axis].stride;
            row /= window->axes[axis].length;
        }
        copy_nibbles(output->data, (size_t)at, update->data, next, columns);
    }
}

static fl_status update_slice_run(fl_call *call) {
    const fl_tensor *update = call->inputs[UPDATE];
    const fl_tensor *output = call->outputs[0];
    if (fl_shape_equal(&update->shape, &output->shape)) {
        return fl_take_over(call, UPDATE);
    }
    // First, because the output may be the memory of the start indices.
    fl_view window;
    find_window(call, &window);
    FL_TRY(fl_take_over(call, INPUT));
    if (output->type == kTfLiteInt4) {
        write_nibbles(output, &window, update);
        return FL_OK;
    }
    fl_view whole;
    fl_view_init(&whole, &update->shape);
    return fl_copy_view(call->env, output, &window, update, &whole);
}

const fl_op fl_op_update_slice = {
    .inputs = FL_OPERANDS({"input", TYPES, FL_SAME_TYPE}, {"update", TYPES, FL_SAME_TYPE},
                          {"start_indices", FL_TYPES_INDEX, 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", TYPES, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE | FL_OP_PROVIDES_OUTPUTS,
    .shape = update_slice_shape,
    .run = update_slice_run,
};
