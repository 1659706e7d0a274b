// A convolution pads with zeros for free, so it can read the input of a PAD that does only that.

#include "compiler/passes/passes.h"
#include "ops/array/array.h"
#include "ops/conv/conv.h"

enum { PAD_INPUT, PAD_WIDTHS, PAD_VALUE };

// The widths of an NHWC tensor, before and after each axis.
enum { TOP = 2, BOTTOM, LEFT, RIGHT, WIDTH_COUNT = 8 };

static bool pads_image_with_zeros(const fl_call *pad) {
    const fl_tensor *widths = pad->inputs[PAD_WIDTHS];
    const fl_shape expected = {2, {WIDTH_COUNT / 2, 2}};
    if (pad->inputs[PAD_VALUE] || widths->constancy != FL_CONSTANT ||
        !fl_shape_equal(&widths->shape, &expected) ||
        !fl_tensor_same_encoding(pad->inputs[PAD_INPUT], pad->outputs[0]) ||
        fl_value_of(pad->inputs[PAD_INPUT])->is_variable) {
        return false;
    }
    for (size_t i = 0; i < WIDTH_COUNT; i++) {
        const int64_t width = fl_tensor_int(widths, i);
        if (width < 0 || width > (i >= TOP && i <= RIGHT ? INT16_MAX : 0)) {
            return false;
        }
    }
    return true;
}

fl_status fl_fold_padding(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        fl_call *conv = &program->steps[i].call;
        const fl_call *pad =
            conv->op == &fl_op_conv ? fl_producer_of(program, conv->inputs[FL_CONV_INPUT]) : NULL;
        if (pad && pad->op == &fl_op_pad && pads_image_with_zeros(pad)) {
            fl_conv_params *params = conv->params;
            const fl_tensor *widths = pad->inputs[PAD_WIDTHS];
            params->y.pad_before += (int32_t)fl_tensor_int(widths, TOP);
            params->y.pad_after += (int32_t)fl_tensor_int(widths, BOTTOM);
            params->x.pad_before += (int32_t)fl_tensor_int(widths, LEFT);
            params->x.pad_after += (int32_t)fl_tensor_int(widths, RIGHT);
            fl_replace_input(conv, FL_CONV_INPUT, pad->inputs[PAD_INPUT]);
        }
    }
    return FL_OK;
}
