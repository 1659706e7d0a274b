// Morphological dilation, which takes the largest sum of a pixel and a filter's element under each
// window, and its gradients.

#include "engines/elements.h"
#include "graph/expect.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/walk.h"

enum { INPUT, FILTER, GRADIENT };

static fl_status describe(const fl_call *call, fl_walk *walk, fl_shape *dilated) {
    const fl_dilation_params *params = call->params;
    const int32_t *filter = call->inputs[FILTER]->shape.dims;
    const fl_shape *lists[] = {&params->strides, &params->rates};
    for (size_t i = 0; i < FL_COUNT(lists); i++) {
        if (lists[i]->rank != 4 || lists[i]->dims[0] != 1 || lists[i]->dims[3] != 1) {
            return FL_FAIL(call->error, "`strides` and `rates` must be [1,rows,columns,1]");
        }
    }
    *dilated = call->inputs[INPUT]->shape;
    *walk = (fl_walk){(size_t)dilated->dims[0], (size_t)dilated->dims[3], {FL_POINT_WINDOW}};
    for (int axis = 1; axis <= 2; axis++) {
        fl_window *window = &walk->axes[axis];
        *window = (fl_window){dilated->dims[axis], filter[axis - 1], params->strides.dims[axis],
                              params->rates.dims[axis]};
        FL_TRY(fl_window_fit(call->error, window,
                             params->pads ? kTfLitePaddingSame : kTfLitePaddingValid));
        dilated->dims[axis] = window->output;
    }
    return fl_expect_input(call, FILTER, &(fl_shape){3, {filter[0], filter[1], dilated->dims[3]}});
}

static fl_status dilation_shape(fl_call *call) {
    fl_walk walk;
    fl_shape *shape = &call->outputs[0]->shape;
    FL_TRY(describe(call, &walk, shape));
    if (call->function == FL_DILATE) {
        return FL_OK;
    }
    if (!call->inputs[GRADIENT]) {
        return FL_FAIL(call->error, "input `out_backprop` is missing");
    }
    FL_TRY(fl_expect_input(call, GRADIENT, shape));
    *shape = call->inputs[call->function == FL_DILATION_INPUT_GRADIENT ? INPUT : FILTER]->shape;
    return FL_OK;
}

static fl_wide add(TfLiteType type, fl_wide a, fl_wide b) {
    return fl_type_in(type, FL_TYPES_FLOAT) ? (fl_wide){.real = a.real + b.real}
                                            : (fl_wide){.bits = a.bits + b.bits};
}

// Rounded or wrapped, as the type would hold it.
static fl_wide sum_at(const fl_call *call, const fl_tap *tap) {
    const TfLiteType type = call->outputs[0]->type;
    fl_wide sum = add(type, fl_wide_at(call->inputs[INPUT], tap->input),
                      fl_wide_at(call->inputs[FILTER], tap->filter));
    if (type == kTfLiteFloat32) {
        return (fl_wide){.real = (float)sum.real};
    }
    fl_wide stored;
    fl_narrow(type, &stored, &sum, 1);
    fl_widen(type, &sum, &stored, 1);
    return sum;
}

// The first of equal sums wins. As in TensorFlow, a window without any gives the least finite
// value.
static void visit_window(const fl_call *call, const fl_visit *visit, fl_wide *sums) {
    const TfLiteType type = call->outputs[0]->type;
    const bool is_float = fl_type_in(type, FL_TYPES_FLOAT);
    const fl_tap *best = NULL;
    fl_wide largest = is_float ? (fl_wide){.real = -fl_largest_finite(type)}
                               : (fl_wide){.integer = fl_type_min(type)};
    for (const fl_tap *tap = visit->taps; tap < visit->taps + visit->count; tap++) {
        const fl_wide sum = sum_at(call, tap);
        const bool is_larger_integer =
            type == kTfLiteUInt64 ? sum.bits > largest.bits : sum.integer > largest.integer;
        if (is_float ? sum.real > largest.real : !best || is_larger_integer) {
            largest = sum;
            best = tap;
        }
    }
    if (call->function == FL_DILATE) {
        sums[visit->pooled] = largest;
    } else if (best) {
        const size_t at = call->function == FL_DILATION_INPUT_GRADIENT ? best->input : best->filter;
        sums[at] = add(type, sums[at], fl_wide_at(call->inputs[GRADIENT], visit->pooled));
    }
}

static fl_status dilation_run(fl_call *call) {
    fl_walk walk;
    fl_shape dilated;
    FL_TRY(describe(call, &walk, &dilated));
    return fl_walk_windows(call, &walk, visit_window);
}

const fl_op fl_op_dilation = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(4)},
                          {"filter", FL_TYPES_REAL, FL_SAME_TYPE, FL_RANK(3)},
                          {"out_backprop", FL_TYPES_REAL, FL_SAME_TYPE | FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_REAL, FL_SAME_TYPE}),
    .params_size = sizeof(fl_dilation_params),
    .shape = dilation_shape,
    .run = dilation_run,
};
