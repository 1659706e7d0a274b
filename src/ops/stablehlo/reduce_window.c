// Folds over a sliding window. The input is padded with the initial value, folded along one axis
// at a time, and at last folded with the initial value.

#include <inttypes.h>

#include "engines/reduce/wide.h"
#include "ops/stablehlo/pad.h"
#include "ops/stablehlo/stablehlo.h"

enum { INPUT, INITIAL, WINDOW_SHAPE, WINDOW_STRIDES, WINDOW_DILATIONS };

typedef struct window_axis {
    int64_t size;
    int64_t stride;
    int64_t dilation;
} window_axis;

typedef struct geometry {
    window_axis axes[FL_STABLEHLO_MAX_RANK];
    fl_axis_padding padding[FL_STABLEHLO_MAX_RANK];
    bool pads;
    fl_shape padded;
} geometry;

// Folds [outer, span] into [outer, rows, columns]. The steps are those of the input, in elements.
typedef struct window_pass {
    size_t outer;
    size_t span;
    size_t rows;
    size_t columns;
    size_t taps;
    size_t row_step;
    size_t tap_step;
    // Short rows that lie close together are folded as one, with what is between them.
    size_t rows_at_once;
} window_pass;

typedef struct window_state {
    TfLiteType type;  // That the folds are done in.
    bool pads;
    fl_copy padding;
    size_t padded_bytes;
    size_t half_bytes;  // The stages write to the two halves of the scratch by turns.
    int pass_count;
    window_pass passes[FL_STABLEHLO_MAX_RANK];
    fl_fold_kernels kernels;
    fl_binary_plan last_fold;
} window_state;

static void read_options(const TfLiteStablehloReduceWindowParams *options, int axis,
                         geometry *window) {
    window->axes[axis] =
        (window_axis){options->window_dimensions[axis], options->window_strides[axis],
                      options->window_dilations[axis]};
    const int64_t *ends = options->padding + 2 * (size_t)axis;
    const int64_t interior = fl_max_int(options->base_dilations[axis], 0) - 1;
    window->padding[axis] = (fl_axis_padding){ends[0], ends[1], interior};
    window->pads |= ends[0] != 0 || ends[1] != 0 || interior != 0;
}

static fl_status read_inputs(const fl_call *call, int axis, geometry *window) {
    int64_t values[3];
    for (int i = 0; i < 3; i++) {
        const fl_tensor *list = call->inputs[WINDOW_SHAPE + i];
        if (fl_tensor_count(list) != (size_t)call->inputs[INPUT]->shape.rank) {
            return FL_FAIL(call->error, "%s must have an element for each axis of the input",
                           fl_tensor_text(list).text);
        }
        values[i] = fl_tensor_int(list, (size_t)axis);
    }
    window->axes[axis] = (window_axis){values[0], values[1], values[2]};
    return FL_OK;
}

static bool is_extent(int64_t value) {
    return value >= 1 && value <= INT32_MAX;
}

static fl_status find_geometry(const fl_call *call, geometry *window) {
    const fl_shape *shape = &call->inputs[INPUT]->shape;
    FL_TRY(fl_check_padded_inputs(call->error, call->inputs[INPUT], call->inputs[INITIAL]));
    *window = (geometry){0};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (call->input_count > WINDOW_SHAPE) {
            FL_TRY(read_inputs(call, axis, window));
        } else {
            read_options(fl_stablehlo_options(call), axis, window);
        }
        const window_axis *along = &window->axes[axis];
        if (!is_extent(along->size) || !is_extent(along->stride) || !is_extent(along->dilation)) {
            return FL_FAIL(call->error,
                           "axis %d cannot have a window of size %" PRId64 ", stride %" PRId64
                           " and dilation %" PRId64,
                           axis, along->size, along->stride, along->dilation);
        }
    }
    return fl_padded_shape(call->error, shape, window->padding, &window->padded);
}

static fl_status window_shape(fl_call *call) {
    geometry window;
    FL_TRY(find_geometry(call, &window));
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = window.padded;
    for (int axis = 0; axis < shape->rank; axis++) {
        const window_axis *along = &window.axes[axis];
        const int64_t room = shape->dims[axis] - ((along->size - 1) * along->dilation + 1);
        shape->dims[axis] = room < 0 ? 0 : (int32_t)(room / along->stride + 1);
    }
    return FL_OK;
}

// The axes before `axis` have been folded already.
static window_pass plan_pass(const geometry *window, const fl_shape *output, int axis) {
    enum { CLOSE_STEP = 16 };
    const window_axis *along = &window->axes[axis];
    const size_t inner = fl_shape_span(&window->padded, axis + 1, output->rank);
    const size_t positions = (size_t)output->dims[axis];
    const bool is_dense = along->stride == 1 || positions == 1;
    window_pass pass = {
        .outer = fl_shape_span(output, 0, axis),
        .span = (size_t)window->padded.dims[axis] * inner,
        .rows = is_dense ? 1 : positions,
        .columns = is_dense ? positions * inner : inner,
        .taps = (size_t)along->size,
        .row_step = is_dense ? 0 : (size_t)along->stride * inner,
        .tap_step = along->size > 1 ? (size_t)along->dilation * inner : 0,
    };
    const bool is_close = pass.row_step > 0 && pass.row_step <= CLOSE_STEP;
    pass.rows_at_once = is_close ? FL_BLOCK / pass.row_step : 1;
    return pass;
}

static fl_status window_plan(fl_call *call) {
    const fl_stablehlo_params *params = call->params;
    window_state *state = call->state;
    const fl_tensor *input = call->inputs[INPUT];
    const fl_shape *output = &call->outputs[0]->shape;
    geometry window;
    FL_TRY(find_geometry(call, &window));
    state->type = params->is_logical ? kTfLiteBool : input->type;
    FL_TRY(fl_tensor_size(call->error, state->type, &window.padded, &state->padded_bytes));
    state->pads = window.pads;
    fl_plan_padding(&state->padding, &input->shape, window.padding, &window.padded,
                    fl_type_size(state->type));
    state->pass_count = 0;
    for (int axis = 0; axis < output->rank; axis++) {
        if (output->dims[axis] != window.padded.dims[axis]) {
            state->passes[state->pass_count++] = plan_pass(&window, output, axis);
        }
    }
    fl_reduce_kernels kernels;
    fl_reduce_init(&kernels, call->env->isa);
    state->kernels = kernels.f32[params->fold];
    FL_TRY(fl_plan_pairwise_fold(call->env, &state->last_fold, params->fold, state->type, output,
                                 &(fl_shape){0}));
    state->half_bytes = fl_round_up(fl_max_size(state->padded_bytes, input->bytes), FL_CACHE_LINE);
    return fl_env_reserve_scratch(call->env, fl_size_mul(2, state->half_bytes));
}

typedef struct pass_job {
    const window_state *state;
    const window_pass *pass;
    fl_fold fold;
    char *to;
    const char *from;
} pass_job;

static void fold_floats(const pass_job *job, void *to, const void *from, size_t taps,
                        size_t count) {
    const fl_fold_kernels *kernels = &job->state->kernels;
    const fl_fold_args args = {from, to, taps, count, job->pass->tap_step};
    (count == 1 && args.stride == 1 ? kernels->row : kernels->columns)(&args);
}

// Folds `count` adjacent windows, at most FL_BLOCK. Long sums are gathered in the wide type.
static void fold_band(const pass_job *job, void *to, const char *from, size_t count) {
    const window_pass *pass = job->pass;
    const fl_encoding encoding = {.type = job->state->type};
    const bool has_kernel = encoding.type == kTfLiteFloat32;
    if (has_kernel && pass->taps <= FL_FOLD_MOST_IN_COLUMN) {
        fold_floats(job, to, from, pass->taps, count);
        return;
    }
    fl_block results;
    fl_fold_start(job->fold, &encoding, &results, count);
    const size_t piece = has_kernel ? FL_FOLD_MOST_IN_COLUMN : 1;
    const size_t tap_bytes = pass->tap_step * fl_type_size(encoding.type);
    for (size_t tap = 0; tap < pass->taps; tap += piece) {
        float partial[FL_BLOCK];
        const void *terms = from + tap * tap_bytes;
        if (has_kernel) {
            fold_floats(job, partial, terms, fl_min_size(piece, pass->taps - tap), count);
            terms = partial;
        }
        fl_fold_absorb(job->fold, &encoding, &results, 1, terms, count);
    }
    fl_narrow(encoding.type, to, &results, count);
}

static void fold_close_rows(const pass_job *job, char *to, const char *from, size_t rows) {
    const window_pass *pass = job->pass;
    const size_t size = fl_type_size(job->state->type);
    fl_block all;
    fold_band(job, &all, from, (rows - 1) * pass->row_step + pass->columns);
    const size_t row_bytes = pass->columns * size;
    const fl_loop wanted = {rows, (ptrdiff_t)row_bytes, (ptrdiff_t)(pass->row_step * size)};
    fl_move_plane(to, (const char *)&all, &(fl_plane){row_bytes, wanted, {.count = 1}});
}

// An item is one band of columns of the rows that are folded at once.
static void fold_items(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const pass_job *job = context;
    const window_pass *pass = job->pass;
    const size_t size = fl_type_size(job->state->type);
    const size_t bands = fl_divide_up(pass->columns, FL_BLOCK);
    const size_t groups = fl_divide_up(pass->rows, pass->rows_at_once);
    for (size_t item = begin; item < end; item++) {
        const size_t column = item % bands * FL_BLOCK;
        const size_t row = item / bands % groups * pass->rows_at_once;
        const size_t outer = item / bands / groups;
        const char *from = job->from + (outer * pass->span + row * pass->row_step + column) * size;
        char *to = job->to + ((outer * pass->rows + row) * pass->columns + column) * size;
        if (pass->rows_at_once > 1) {
            fold_close_rows(job, to, from, fl_min_size(pass->rows_at_once, pass->rows - row));
        } else {
            fold_band(job, to, from, fl_min_size(FL_BLOCK, pass->columns - column));
        }
    }
}

static void run_pass(fl_env *env, pass_job *job) {
    enum { CALL_CYCLES = 30, TAP_CYCLES = 16 };
    const window_pass *pass = job->pass;
    const size_t items = pass->outer * fl_divide_up(pass->rows, pass->rows_at_once) *
                         fl_divide_up(pass->columns, FL_BLOCK);
    fl_parallel(env, items, fl_grain(CALL_CYCLES + pass->taps * TAP_CYCLES), fold_items, job);
}

// The half of the scratch that `stage` is not in.
static char *other_half(const fl_call *call, const fl_tensor *stage) {
    char *scratch = call->env->scratch;
    const size_t half_bytes = ((const window_state *)call->state)->half_bytes;
    return stage->data == scratch ? scratch + half_bytes : scratch;
}

static fl_status window_run(fl_call *call) {
    const window_state *state = call->state;
    fl_tensor *output = call->outputs[0];
    const bool converts = state->type != output->type;
    uint64_t cell;
    const fl_tensor initial = {&cell, fl_type_size(state->type), .type = state->type};
    fl_convert(state->type, &cell, output->type, call->inputs[INITIAL]->data, 1);

    fl_tensor stage = *call->inputs[INPUT];
    if (converts) {
        fl_convert(state->type, call->env->scratch, stage.type, stage.data,
                   fl_tensor_count(&stage));
        stage.data = call->env->scratch;
    }
    if (state->pads) {
        const fl_tensor padded = {other_half(call, &stage), state->padded_bytes};
        FL_TRY(fl_run_padding(call->env, &state->padding, &padded, &stage, &initial));
        stage.data = padded.data;
    }
    const fl_fold fold = ((const fl_stablehlo_params *)call->params)->fold;
    for (int i = 0; i < state->pass_count; i++) {
        pass_job job = {state, &state->passes[i], fold, other_half(call, &stage), stage.data};
        run_pass(call->env, &job);
        stage.data = job.to;
    }
    FL_TRY(
        fl_run_binary(call->env, &state->last_fold, &stage, &initial, converts ? &stage : output));
    if (converts) {
        fl_convert(output->type, output->data, state->type, stage.data, fl_tensor_count(output));
    }
    return FL_OK;
}

const fl_op fl_op_stablehlo_reduce_window = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_FOLDED, FL_SAME_TYPE},
                          {"init_value", FL_TYPES_FOLDED, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"result", FL_TYPES_FOLDED, FL_SAME_TYPE}),
    .params_size = sizeof(fl_stablehlo_params),
    .state_size = sizeof(window_state),
    .shape = window_shape,
    .plan = window_plan,
    .run = window_run,
};

const fl_op fl_op_reduce_window = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_FOLDED, FL_SAME_TYPE},
                          {"init_value", FL_TYPES_FOLDED, FL_SAME_TYPE},
                          {"window_shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE},
                          {"window_strides", FL_TYPES_INDEX, FL_DECIDES_SHAPE},
                          {"window_dilations", FL_TYPES_INDEX, FL_DECIDES_SHAPE}),
    .outputs = FL_OPERANDS({"result", FL_TYPES_FOLDED, FL_SAME_TYPE}),
    .params_size = sizeof(fl_stablehlo_params),
    .state_size = sizeof(window_state),
    .shape = window_shape,
    .plan = window_plan,
    .run = window_run,
};
