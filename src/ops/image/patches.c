// Laying out each window of an image as the channels of one pixel: a single copy, through a view
// whose windows overlap.

#include "engines/copy/copy.h"
#include "engines/window.h"
#include "ops/image/image.h"

enum { IMAGE_RANK = 4 };

typedef struct patches_state {
    fl_tensor padded;  // In the scratch. It has no bytes if the input needs no padding.
    fl_copy pad;
    fl_copy extract;
} patches_state;

static fl_status check_list(fl_call *call, const char *name, const fl_shape *list) {
    if (list->rank != IMAGE_RANK || list->dims[0] != 1 || list->dims[3] != 1) {
        return FL_FAIL(call->error, "%s is %s, but must be [1,rows,columns,1]", name,
                       fl_shape_text(list).text);
    }
    return FL_OK;
}

static fl_status fit_window(fl_call *call, int axis, fl_window *window) {
    const fl_patches_params *params = call->params;
    *window = (fl_window){call->inputs[0]->shape.dims[axis], params->sizes.dims[axis],
                          params->strides.dims[axis], params->rates.dims[axis]};
    return fl_window_fit(call->error, window,
                         params->pads ? kTfLitePaddingSame : kTfLitePaddingValid);
}

static fl_status patches_shape(fl_call *call) {
    const fl_patches_params *params = call->params;
    FL_TRY(check_list(call, "ksizes", &params->sizes));
    FL_TRY(check_list(call, "strides", &params->strides));
    FL_TRY(check_list(call, "rates", &params->rates));
    fl_shape *output = &call->outputs[0]->shape;
    *output = call->inputs[0]->shape;
    for (int axis = 1; axis <= 2; axis++) {
        fl_window window;
        FL_TRY(fit_window(call, axis, &window));
        output->dims[axis] = window.output;
        FL_TRY(fl_shape_set(call->error, output, 3, (int64_t)output->dims[3] * window.size));
    }
    return FL_OK;
}

static fl_status plan_padding(fl_call *call, const fl_window *windows) {
    patches_state *state = call->state;
    const fl_tensor *input = call->inputs[0];
    fl_tensor *padded = &state->padded;
    *padded = (fl_tensor){.type = input->type, .shape = input->shape, .name = input->name};
    for (int axis = 1; axis <= 2; axis++) {
        padded->shape.dims[axis] += windows[axis].pad_before + windows[axis].pad_after;
    }
    if (fl_shape_equal(&padded->shape, &input->shape)) {
        return FL_OK;
    }
    FL_TRY(fl_tensor_size(call->error, padded->type, &padded->shape, &padded->bytes));
    fl_view to;
    fl_view from;
    fl_view_init(&to, &padded->shape);
    fl_view_init(&from, &input->shape);
    for (int axis = 1; axis <= 2; axis++) {
        fl_view_narrow(&to, axis, windows[axis].pad_before, windows[axis].input, 1);
    }
    fl_copy_plan(&state->pad, &to, &from, fl_type_size(input->type));
    return fl_env_reserve_scratch(call->env, padded->bytes);
}

static fl_status patches_plan(fl_call *call) {
    patches_state *state = call->state;
    fl_window windows[3];  // By axis.
    FL_TRY(fit_window(call, 1, &windows[1]));
    FL_TRY(fit_window(call, 2, &windows[2]));
    FL_TRY(plan_padding(call, windows));
    fl_view from;
    fl_view_init(&from, &state->padded.shape);
    for (int axis = 1; axis <= 2; axis++) {
        const fl_window *window = &windows[axis];
        fl_view_repeat(&from, axis + 2, window->size);
        // A step that is never taken may be long enough to overflow.
        from.axes[axis + 2].stride =
            from.axes[axis].stride * (window->size > 1 ? window->dilation : 0);
        fl_view_narrow(&from, axis, 0, window->output, window->output > 1 ? window->stride : 1);
    }
    fl_view to;
    fl_view_init_like(&to, &from);
    fl_copy_plan(&state->extract, &to, &from, fl_type_size(state->padded.type));
    return FL_OK;
}

static fl_status patches_run(fl_call *call) {
    const patches_state *state = call->state;
    const fl_tensor *source = call->inputs[0];
    fl_tensor padded = state->padded;
    if (padded.bytes > 0) {
        padded.data = call->env->scratch;
        fl_fill(call->env, &padded, &(fl_cell){fl_type_size(padded.type)});
        FL_TRY(fl_copy_run(call->env, &state->pad, &padded, source));
        source = &padded;
    }
    return fl_copy_run(call->env, &state->extract, call->outputs[0], source);
}

enum { TYPES = FL_TYPES_NUMBER | FL_TYPE(Bool) };

const fl_op fl_op_extract_patches = {
    .inputs = FL_OPERANDS({"images", TYPES, FL_SAME_TYPE, FL_RANK(IMAGE_RANK)}),
    .outputs = FL_OPERANDS({"patches", TYPES, FL_SAME_TYPE}),
    .params_size = sizeof(fl_patches_params),
    .state_size = sizeof(patches_state),
    .shape = patches_shape,
    .plan = patches_plan,
    .run = patches_run,
};
