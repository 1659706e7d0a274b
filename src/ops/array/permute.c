// Sending elements to other places: round an axis, or wherever their indices say.

#include <inttypes.h>

#include "engines/copy/gather.h"
#include "engines/elements.h"
#include "graph/cells.h"
#include "graph/expect.h"
#include "ops/array/common.h"

enum { INPUT, SHIFTS, AXES };

static fl_status roll_shape(fl_call *call) {
    if (!fl_shape_equal(&call->inputs[SHIFTS]->shape, &call->inputs[AXES]->shape)) {
        return FL_FAIL(call->error, "`shift` and `axis` must have one shape");
    }
    return fl_shape_like_input(call);
}

// From `axis` on, each axis with a shift cuts the copy in two.
static fl_status roll_from(fl_call *call, const int64_t *shifts, int axis, const fl_view *to,
                           const fl_view *from) {
    while (axis < to->rank && shifts[axis] == 0) {
        axis++;
    }
    if (axis == to->rank) {
        return fl_copy_view(call->env, call->outputs[0], to, call->inputs[INPUT], from);
    }
    const int64_t shift = shifts[axis];
    const int64_t rest = to->axes[axis].length - shift;
    for (int wraps = 0; wraps < 2; wraps++) {
        fl_view to_part = *to;
        fl_view from_part = *from;
        fl_view_narrow(&to_part, axis, wraps ? 0 : shift, wraps ? shift : rest, 1);
        fl_view_narrow(&from_part, axis, wraps ? rest : 0, wraps ? shift : rest, 1);
        FL_TRY(roll_from(call, shifts, axis + 1, &to_part, &from_part));
    }
    return FL_OK;
}

// Shifts of one axis add up.
static fl_status roll_run(fl_call *call) {
    const fl_shape *shape = &call->inputs[INPUT]->shape;
    int64_t shifts[FL_MAX_RANK] = {0};
    for (size_t i = 0; i < fl_tensor_count(call->inputs[AXES]); i++) {
        int axis;
        FL_TRY(
            fl_resolve_axis(call->error, fl_tensor_int(call->inputs[AXES], i), shape->rank, &axis));
        const int64_t length = shape->dims[axis];
        shifts[axis] =
            (shifts[axis] + fl_tensor_int(call->inputs[SHIFTS], i) % length + length) % length;
    }
    fl_view whole;
    fl_view_init(&whole, shape);
    return roll_from(call, shifts, 0, &whole, &whole);
}

static fl_status invert_run(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    fl_tensor *output = call->outputs[0];
    const size_t count = fl_tensor_count(input);
    memset(output->data, UINT8_MAX, output->bytes);
    for (size_t i = 0; i < count; i++) {
        size_t place;
        FL_TRY(fl_read_index(call->error, input, i, count, &place));
        if (fl_tensor_int(output, place) != -1) {
            return FL_FAIL(call->error, "index %zu occurs twice", place);
        }
        FL_TRY(fl_tensor_set_index(call->error, output, place, (int64_t)i));
    }
    return FL_OK;
}

static fl_status reach_indices(fl_error *error, const fl_tensor *indices, int64_t *length) {
    const size_t count = fl_tensor_count(indices);
    for (size_t i = 0; i < count; i++) {
        const int64_t index = fl_tensor_int(indices, i);
        if (index < 0) {
            return FL_FAIL(error, "index %" PRId64 ", element %zu of '%s', is negative", index, i,
                           indices->name);
        }
        *length = fl_max_int(*length, index + 1);
    }
    return FL_OK;
}

// The first half of the inputs are indices, and the second half their data.
static fl_status stitch_shape(fl_call *call) {
    const int pairs = call->input_count / 2;
    fl_tensor *output = call->outputs[0];
    if (pairs == 0 || call->input_count % 2 != 0) {
        return FL_FAIL(call->error, "its %d inputs are no pairs of indices and data",
                       call->input_count);
    }
    int64_t length = 0;
    for (int i = 0; i < pairs; i++) {
        const fl_tensor *indices = call->inputs[i];
        const fl_tensor *data = call->inputs[pairs + i];
        if (indices->type != kTfLiteInt32 || data->type != output->type) {
            return FL_FAIL(call->error, "'%s' must be int32, and '%s' %s", indices->name,
                           data->name, fl_type_name(output->type));
        }
        fl_shape slice;
        FL_TRY(fl_expect_prefix(call, pairs + i, i, &slice));
        if (i > 0 && !fl_shape_equal(&slice, &output->shape)) {
            return FL_FAIL(call->error, "slices of shapes %s and %s cannot be stitched",
                           fl_shape_text(&output->shape).text, fl_shape_text(&slice).text);
        }
        output->shape = slice;
        FL_TRY(fl_env_poll(call->env));
        FL_TRY(reach_indices(call->error, indices, &length));
    }
    return fl_shape_insert(call->error, &output->shape, 0, length);
}

// A slice that no index names is zero, and of two that share an index the later stays.
static fl_status stitch_run(fl_call *call) {
    const int pairs = call->input_count / 2;
    const fl_tensor *output = call->outputs[0];
    const size_t length = (size_t)output->shape.dims[0];
    const size_t bytes = output->bytes / length;
    memset(output->data, 0, output->bytes);
    for (int i = 0; i < pairs; i++) {
        const char *slices = call->inputs[pairs + i]->data;
        const size_t count = fl_tensor_count(call->inputs[i]);
        FL_TRY(fl_env_poll(call->env));
        for (size_t k = 0; k < count; k++) {
            size_t place;
            FL_TRY(fl_read_index(call->error, call->inputs[i], k, length, &place));
            memcpy((char *)output->data + place * bytes, slices + k * bytes, bytes);
        }
    }
    return FL_OK;
}

// The scratch tells where the next slice of each partition goes, and then lists the slices.
static fl_status partition_run(fl_call *call) {
    enum { PARTITIONS = 1 };
    const fl_tensor *partitions = call->inputs[PARTITIONS];
    const size_t count = fl_tensor_count(partitions);
    const size_t parts = (size_t)call->output_count;
    fl_shape shape;
    FL_TRY(fl_expect_prefix(call, INPUT, PARTITIONS, &shape));
    const size_t width = fl_shape_count(&shape);
    size_t *next = fl_zeroed_scratch(call->env, parts + 1 + count, sizeof *next);
    if (!next) {
        return FL_NO_MEMORY;
    }
    size_t *picks = next + parts + 1;
    for (size_t i = 0; i < count; i++) {
        size_t part;
        FL_TRY(fl_read_index(call->error, partitions, i, parts, &part));
        next[part + 1]++;
    }
    for (size_t part = 0; part < parts; part++) {
        next[part + 1] += next[part];
    }
    for (size_t i = 0; i < count; i++) {
        picks[next[fl_tensor_int(partitions, i)]++] = i;
    }
    FL_TRY(fl_shape_insert(call->error, &shape, 0, 0));
    for (size_t part = 0, first = 0; part < parts; first = next[part++]) {
        FL_TRY(fl_shape_set(call->error, &shape, 0, (int64_t)(next[part] - first)));
        FL_TRY(fl_call_pick(call, (int)part, &shape, call->inputs[INPUT], picks + first, width));
    }
    return FL_OK;
}

const fl_op fl_op_roll = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_MOVABLE, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"shift", FL_TYPES_INDEX, 0, FL_RANK(0) | FL_RANK(1)},
                          {"axis", FL_TYPES_INDEX, 0, FL_RANK(0) | FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE, FL_SAME_TYPE}),
    .flags = FL_OP_MOVES_CELLS,
    .shape = roll_shape,
    .run = roll_run,
};

const fl_op fl_op_invert_permutation = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_INDEX, FL_SAME_TYPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"y", FL_TYPES_INDEX, FL_SAME_TYPE}),
    .shape = fl_shape_like_input,
    .run = invert_run,
};

const fl_op fl_op_stitch = {
    .inputs = FL_OPERANDS({"indices_and_data", FL_TYPES_MOVABLE, FL_VARIADIC | FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"merged", FL_TYPES_MOVABLE}),
    .flags = FL_OP_MOVES_CELLS,
    .shape = stitch_shape,
    .run = stitch_run,
};

const fl_op fl_op_partition = {
    .inputs = FL_OPERANDS({"data", FL_TYPES_MOVABLE, FL_SAME_TYPE}, {"partitions", FL_TYPE(Int32)}),
    .outputs = FL_OPERANDS({"outputs", FL_TYPES_MOVABLE, FL_SAME_TYPE | FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = partition_run,
};
