// Joining strings along axes. The first axis that is named is joined first.

#include "engines/text.h"
#include "ops/text/cursor.h"
#include "ops/text/text.h"

enum { INPUT, AXES };

typedef struct join_state {
    fl_view order;  // The input, with the joined axes innermost.
    size_t run;     // How many strings make one.
} join_state;

typedef struct join_job {
    const fl_call *call;
    fl_cursor cursor;
} join_job;

// Lists all the axes, from the innermost of the walk outwards. The joined ones come first.
static fl_status order_axes(fl_call *call, int axes[FL_MAX_RANK], bool is_joined[FL_MAX_RANK]) {
    const int rank = call->inputs[INPUT]->shape.rank;
    int count = 0;
    for (size_t i = 0; i < fl_tensor_count(call->inputs[AXES]); i++) {
        int axis;
        FL_TRY(fl_resolve_axis(call->error, fl_tensor_int(call->inputs[AXES], i), rank, &axis));
        if (is_joined[axis]) {
            return FL_FAIL(call->error, "axis %d is named twice", axis);
        }
        is_joined[axis] = true;
        axes[count++] = axis;
    }
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (!is_joined[axis]) {
            axes[count++] = axis;
        }
    }
    return FL_OK;
}

static fl_status join_shape(fl_call *call) {
    const fl_reduce_join_params *params = call->params;
    int axes[FL_MAX_RANK];
    bool is_joined[FL_MAX_RANK] = {0};
    FL_TRY(order_axes(call, axes, is_joined));
    const fl_shape *input = &call->inputs[INPUT]->shape;
    fl_shape *output = &call->outputs[0]->shape;
    output->rank = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        if (!is_joined[axis] || params->keeps_dims) {
            output->dims[output->rank++] = is_joined[axis] ? 1 : input->dims[axis];
        }
    }
    return FL_OK;
}

static fl_status join_plan(fl_call *call) {
    join_state *state = call->state;
    int axes[FL_MAX_RANK] = {0};
    bool is_joined[FL_MAX_RANK] = {0};
    FL_TRY(order_axes(call, axes, is_joined));
    fl_view whole;
    fl_view_init(&whole, &call->inputs[INPUT]->shape);
    state->order = whole;
    for (int i = 0; i < whole.rank; i++) {
        state->order.axes[whole.rank - 1 - i] = whole.axes[axes[i]];
    }
    state->run = fl_tensor_count(call->inputs[INPUT]) / fl_tensor_count(call->outputs[0]);
    return FL_OK;
}

static fl_status write_joined(void *context, size_t index, fl_text *text) {
    (void)index;
    join_job *job = context;
    const fl_reduce_join_params *params = job->call->params;
    const join_state *state = job->call->state;
    const fl_tensor *input = job->call->inputs[INPUT];
    for (size_t i = 0; i < state->run; i++) {
        FL_TRY(i > 0 ? fl_text_append(text, params->separator) : FL_OK);
        FL_TRY(fl_text_append(text, fl_strings_get(input, fl_cursor_next(&job->cursor))));
    }
    return FL_OK;
}

static fl_status join_run(fl_call *call) {
    const join_state *state = call->state;
    join_job job = {call, {state->order}};
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_joined, &job);
}

const fl_op fl_op_reduce_join = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}, {"axes", FL_TYPE(Int32), FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_reduce_join_params),
    .state_size = sizeof(join_state),
    .shape = join_shape,
    .plan = join_plan,
    .run = join_run,
};
