// A recurrent layer multiplies slice `i` of its input by its weights in iteration `i`. That product
// is made to take a window of slices, and is remembered until the loop leaves the window. See
// ops/control/look_ahead.c.

#include "compiler/passes/loops.h"
#include "ops/array/array.h"
#include "ops/control/control.h"
#include "ops/conv/conv.h"

enum { SEQUENCE, INDEX, AXIS };

static bool lasts(fl_tensor *tensor) {
    return !tensor || fl_value_of(tensor)->is_steady || fl_tensor_constancy(tensor) == FL_CONSTANT;
}

static bool takes_slice_at_counter(const fl_call *gather) {
    double axis;
    return gather && ((const fl_gather_params *)gather->params)->batch_dims == 0 &&
           fl_constant_scalar(gather->inputs[AXIS], &axis) && axis == 0 &&
           !fl_tensor_is_quantized(gather->inputs[AXIS]) && lasts(gather->inputs[SEQUENCE]) &&
           fl_value_of(gather->inputs[INDEX])->counts_by != 0;
}

// The axis of the weights that the rows of input 0 run along, or -1 if this is no such product.
static int depth_axis_of(const fl_call *call) {
    if (call->op == &fl_op_matmul) {
        const fl_matmul_params *params = call->params;
        return params->transposes_x ? -1 : params->transposes_y;
    }
    const bool is_layer = call->op == &fl_op_fully_connected && call->output_count == 1 &&
                          call->input_count == FL_CONV_BIAS + 1;
    return is_layer && lasts(call->inputs[FL_CONV_BIAS]) ? 1 : -1;
}

static fl_status multiply_ahead(fl_program *body, fl_step *step, fl_call *gather, int depth_axis) {
    fl_call *product = &step->call;
    fl_tensor *sequence = gather->inputs[SEQUENCE];
    fl_tensor *index = gather->inputs[INDEX];
    fl_tensor *weights = product->inputs[FL_CONV_FILTER];
    fl_tensor *result = product->outputs[0];
    fl_tensor *window = fl_new_value(body, gather->outputs[0]);
    fl_tensor *products = fl_new_value(body, result);
    FL_TRY(fl_insert_step(body, fl_step_of(gather),
                          (fl_wiring){&fl_op_window_around, depth_axis,
                                      FL_TENSORS(sequence, index, weights), FL_TENSORS(window)},
                          NULL));
    fl_replace_input(product, FL_CONV_INPUT, window);
    fl_replace_output(body, product, 0, products);
    step->is_remembered = fl_value_of(window)->is_steady = fl_value_of(products)->is_steady = true;
    return fl_append_step(
        body, step,
        (fl_wiring){&fl_op_pick_from_window, depth_axis,
                    FL_TENSORS(sequence, index, weights, products), FL_TENSORS(result)});
}

fl_status fl_multiply_ahead(fl_program *body) {
    const int count = body->step_count;
    for (int i = 0; i < count && fl_has_room(body, 2, 2); i++) {
        const fl_call *call = &body->steps[i].call;
        const int depth_axis = depth_axis_of(call);
        if (depth_axis < 0) {
            continue;
        }
        fl_tensor *slice = call->inputs[FL_CONV_INPUT];
        fl_tensor *weights = call->inputs[FL_CONV_FILTER];
        fl_call *gather = fl_match(body, slice, &fl_op_gather, FL_ANY_FUNCTION);
        if (takes_slice_at_counter(gather) && lasts(weights) && slice->quant.channels <= 1 &&
            fl_value_of(weights)->producer < fl_value_of(slice)->producer) {
            FL_TRY(multiply_ahead(body, &body->steps[i], gather, depth_axis));
        }
    }
    return FL_OK;
}
