// A float layer reads its small weights itself, so that they are never all widened at once.

#include "compiler/passes/passes.h"
#include "engines/scales.h"
#include "ops/array/array.h"
#include "ops/conv/conv.h"
#include "ops/math/math.h"

// Scales that vary along a row with every weight would take more room than floats.
static bool is_compact(const fl_tensor *weights) {
    const fl_quant *quant = &weights->quant;
    const bool has_few_scales = quant->block_scales || (quant->channels > 0 && quant->axis == 0);
    return fl_tensor_constancy(weights) == FL_CONSTANT &&
           (weights->type == kTfLiteFloat16 ||
            (fl_type_in(weights->type, FL_TYPES_SCALED) && has_few_scales));
}

// The float16 constant that `tensor` is widened from, by way of any DENSIFY, or NULL.
static fl_tensor *halves_of(const fl_program *program, fl_tensor *tensor) {
    const fl_call *widening = fl_match(program, tensor, &fl_op_dequantize, FL_ANY_FUNCTION);
    if (!widening || tensor->type != kTfLiteFloat32) {
        return NULL;
    }
    const fl_call *view = fl_match(program, widening->inputs[0], &fl_op_identity, FL_ANY_FUNCTION);
    fl_tensor *halves = (view ? view : widening)->inputs[0];
    return halves->type == kTfLiteFloat16 && halves->constancy == FL_CONSTANT ? halves : NULL;
}

static void read_halves(const fl_program *program, fl_call *layer) {
    for (int i = FL_CONV_FILTER; i <= FL_CONV_BIAS; i++) {
        fl_tensor *halves = halves_of(program, layer->inputs[i]);
        if (halves) {
            fl_replace_input(layer, i, halves);
        }
    }
}

static bool takes_halves(const fl_call *call) {
    return (call->op == &fl_op_conv || call->op == &fl_op_transposed_conv) &&
           call->inputs[FL_CONV_INPUT]->type == kTfLiteFloat32;
}

fl_status fl_fuse_dequantize(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        fl_call *layer = &program->steps[i].call;
        if (takes_halves(layer)) {
            read_halves(program, layer);
        }
        if (layer->op != &fl_op_fully_connected ||
            layer->inputs[FL_CONV_INPUT]->type != kTfLiteFloat32) {
            continue;
        }
        fl_conv_params *params = layer->params;
        const fl_call *source = fl_producer_of(program, layer->inputs[FL_CONV_FILTER]);
        if (source && source->op == &fl_op_dequantize && is_compact(source->inputs[0])) {
            params->rounding = FL_ROUND_NEVER;
            fl_replace_input(layer, FL_CONV_FILTER, source->inputs[0]);
        }
    }
    return FL_OK;
}
