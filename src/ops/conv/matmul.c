// Products of stacks of matrices, which broadcast.

#include "engines/copy/copy.h"
#include "ops/conv/conv.h"

enum { X, Y };

typedef struct matmul_state {
    fl_conv conv;
    // The GEMM reads `x` by rows, so that needs a copy if it is transposed.
    fl_copy transposing;
    void *transposed;
    size_t capacity;
} matmul_state;

static fl_shape stack_shape(const fl_tensor *matrices) {
    fl_shape shape = matrices->shape;
    shape.rank -= 2;
    return shape;
}

// The dimension that is `back` from the end.
static int32_t dim_from_end(const fl_shape *shape, int back) {
    return back <= shape->rank ? shape->dims[shape->rank - back] : 1;
}

static fl_status matmul_shape(fl_call *call) {
    const fl_matmul_params *params = call->params;
    const fl_shape *x = &call->inputs[X]->shape;
    const fl_shape *y = &call->inputs[Y]->shape;
    const int32_t x_depth = dim_from_end(x, 1 + params->transposes_x);
    const int32_t y_depth = dim_from_end(y, 2 - params->transposes_y);
    if (x_depth != y_depth) {
        return FL_FAIL(call->error, "rows of length %d cannot meet columns of length %d", x_depth,
                       y_depth);
    }
    const fl_shape x_stack = stack_shape(call->inputs[X]);
    const fl_shape y_stack = stack_shape(call->inputs[Y]);
    fl_shape *output = &call->outputs[0]->shape;
    FL_TRY(fl_shape_broadcast(call->error, &x_stack, &y_stack, output));
    FL_TRY(fl_shape_append(call->error, output, dim_from_end(x, 2 - params->transposes_x)));
    return fl_shape_append(call->error, output, dim_from_end(y, 1 + params->transposes_y));
}

static fl_conv_problem describe(const fl_call *call) {
    const fl_matmul_params *params = call->params;
    const fl_shape *x = &call->inputs[X]->shape;
    const fl_shape *y = &call->inputs[Y]->shape;
    const size_t depth = (size_t)dim_from_end(y, 2 - params->transposes_y);
    const size_t columns = (size_t)dim_from_end(y, 1 + params->transposes_y);
    const size_t rows = (size_t)dim_from_end(x, 2 - params->transposes_x);
    const fl_shape x_stack = stack_shape(call->inputs[X]);
    const fl_shape y_stack = stack_shape(call->inputs[Y]);
    return (fl_conv_problem){
        .form = FL_CONV_MATRICES,
        .batch = fl_shape_span(x, 0, x->rank - 2) * rows,
        .input_channels = depth,
        .output_channels = columns,
        .groups = 1,
        .clamp = FL_NO_CLAMP,
        .symmetric_inputs = !params->asymmetric_inputs,
        .filter = {.output_axis = y->rank - 1 - params->transposes_y,
                   .output_stride = params->transposes_y ? depth : 1,
                   .input_stride = params->transposes_y ? 1 : columns,
                   .tap_stride = depth * columns},
        .stack = fl_stack_broadcast(&x_stack, &y_stack, rows),
    };
}

static fl_status plan_transposing(fl_call *call) {
    matmul_state *state = call->state;
    const fl_tensor *input = call->inputs[X];
    fl_view from;
    fl_view to;
    fl_view_init(&from, &input->shape);
    const fl_view_axis last = from.axes[from.rank - 1];
    from.axes[from.rank - 1] = from.axes[from.rank - 2];
    from.axes[from.rank - 2] = last;
    fl_view_init_like(&to, &from);
    fl_copy_plan(&state->transposing, &to, &from, fl_type_size(input->type));
    if (!state->transposed || input->bytes > state->capacity) {
        fl_free(&call->env->memory, state->transposed);
        state->transposed = fl_alloc_data(&call->env->memory, input->bytes);
        state->capacity = input->bytes;
    }
    return state->transposed ? FL_OK : FL_NO_MEMORY;
}

static fl_status matmul_plan(fl_call *call) {
    matmul_state *state = call->state;
    if (((const fl_matmul_params *)call->params)->transposes_x) {
        FL_TRY(plan_transposing(call));
    }
    const fl_conv_problem problem = describe(call);
    const fl_conv_operands operands = {call->inputs[X], call->inputs[Y], NULL, call->outputs[0]};
    return fl_conv_plan(call->env, &state->conv, &problem, &operands);
}

static fl_status matmul_run(fl_call *call) {
    matmul_state *state = call->state;
    fl_tensor x = *call->inputs[X];
    if (state->transposed) {
        x.data = state->transposed;
        FL_TRY(fl_copy_run(call->env, &state->transposing, &x, call->inputs[X]));
    }
    const fl_conv_operands operands = {&x, call->inputs[Y], NULL, call->outputs[0]};
    return fl_conv_run(call->env, &state->conv, &operands);
}

static void matmul_release(fl_call *call) {
    matmul_state *state = call->state;
    fl_conv_release(call->env, &state->conv);
    fl_free(&call->env->memory, state->transposed);
    state->transposed = NULL;
}

const fl_op fl_op_matmul = {
    .inputs = FL_OPERANDS({"x", FL_CONV_ACTIVATIONS, 0, FL_RANK_AT_LEAST(2)},
                          {"y", FL_CONV_FILTERS, 0, FL_RANK_AT_LEAST(2)}),
    .outputs = FL_OPERANDS({"product", FL_CONV_ACTIVATIONS | FL_TYPE(Int32)}),
    .params_size = sizeof(fl_matmul_params),
    .state_size = sizeof(matmul_state),
    .shape = matmul_shape,
    .plan = matmul_plan,
    .run = matmul_run,
    .release = matmul_release,
};
