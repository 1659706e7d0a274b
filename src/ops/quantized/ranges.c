// TensorFlow's own quantisation, where the range of a tensor travels beside it as two more.

#include <float.h>
#include <math.h>

#include "engines/elements.h"
#include "graph/expect.h"
#include "ops/quantized/quantized.h"

enum { INPUT, LEAST, MOST };
enum { STORED = FL_TYPES_QUANTIZED | FL_TYPE(UInt16) | FL_TYPE(Int32) };

// The elements with one range are `count` in all. The ranges take turns, in runs of `length`.
typedef struct slice {
    size_t channel;
    size_t channels;
    size_t length;
    size_t count;
    float least;
    float most;
    double lowest;  // These two are of the stored type.
    double highest;
} slice;

static size_t place_of(const slice *part, size_t i) {
    return (i / part->length * part->channels + part->channel) * part->length + i % part->length;
}

static fl_status ranges_shape(fl_call *call) {
    const fl_range_params *params = call->params;
    const fl_shape *input = &call->inputs[INPUT]->shape;
    if (params->axis < -1 || params->axis >= input->rank) {
        return FL_FAIL(call->error, "`axis` is %d, but the input has rank %d", params->axis,
                       input->rank);
    }
    if ((params->mode == FL_MIN_FIRST && params->axis >= 0) ||
        (params->rounds_to_even && params->mode != FL_SCALED)) {
        return FL_FAIL(call->error, "MIN_FIRST takes no axis, and only SCALED rounds HALF_TO_EVEN");
    }
    const fl_shape range = {params->axis >= 0, {params->axis >= 0 ? input->dims[params->axis] : 1}};
    for (int i = LEAST; i <= MOST; i++) {
        FL_TRY(range.rank == 0 && fl_tensor_count(call->inputs[i]) == 1
                   ? FL_OK
                   : fl_expect_input(call, i, &range));
    }
    for (int i = LEAST; i < call->output_count; i++) {
        call->outputs[i]->shape = range;
    }
    return fl_shape_like_input(call);
}

// The range is widened to hold 0 and not to be tiny, and as SCALED made symmetric.
static void quantize_slice(const fl_call *call, slice *part) {
    const fl_range_params *params = call->params;
    const float margin =
        fmaxf(1, fmaxf(fabsf(part->least), fabsf(part->most))) * params->least_range;
    part->least = fminf(0, part->least);
    part->most = fmaxf(0, fmaxf(part->most, part->least + margin));
    float scale = (float)((part->highest - part->lowest) / (part->most - part->least));
    if (params->mode == FL_SCALED) {
        const float lowest = (float)(part->lowest + params->narrow_range);
        const float highest = (float)part->highest;
        scale = fminf(lowest * part->least > 0 ? lowest / part->least : FLT_MAX,
                      part->most > 0 ? highest / part->most : FLT_MAX);
        part->least = lowest / scale;
        part->most = highest / scale;
    }
    for (size_t i = 0; i < part->count; i++) {
        const size_t at = place_of(part, i);
        const float real = ((const float *)call->inputs[INPUT]->data)[at];
        const float clamped = fmaxf(fminf(real, part->most), part->least);
        float stored = roundf((clamped - part->least) * scale + (float)part->lowest);
        if (params->mode == FL_SCALED) {
            stored = params->rounds_to_even ? rintf(clamped * scale) : roundf(clamped * scale);
        } else if (params->mode == FL_MIN_FIRST) {
            stored = roundf(real * scale) - (roundf(part->least * scale) - (float)part->lowest);
        }
        fl_set_real(call->outputs[0], at, isnan(real) ? 0 : stored);
    }
    fl_set_real(call->outputs[LEAST], part->channel, part->least);
    fl_set_real(call->outputs[MOST], part->channel, part->most);
}

static void dequantize_slice(const fl_call *call, const slice *part) {
    const fl_range_params *params = call->params;
    float step = (float)((part->most - part->least) / (part->highest - part->lowest));
    double origin = part->least - part->lowest * step;
    if (params->mode == FL_SCALED) {
        step = part->most / (float)part->highest;
        step = part->lowest < 0
                   ? fmaxf(step, part->least / (float)(part->lowest + params->narrow_range))
                   : step;
        origin = 0;
    } else if (params->mode == FL_MIN_FIRST && step != 0) {
        origin = (roundf(part->least / step) - part->lowest) * step;
    }
    for (size_t i = 0; i < part->count; i++) {
        const size_t at = place_of(part, i);
        fl_set_real(call->outputs[0], at,
                    origin + (double)fl_tensor_int(call->inputs[INPUT], at) * step);
    }
}

static fl_status ranges_run(fl_call *call) {
    const int axis = ((const fl_range_params *)call->params)->axis;
    const fl_tensor *input = call->inputs[INPUT];
    const bool quantizes = input->type == kTfLiteFloat32;
    const TfLiteType type = quantizes ? call->outputs[0]->type : input->type;
    slice part = {
        .channels = fl_tensor_count(call->inputs[LEAST]),
        .length = fl_shape_span(&input->shape, axis + 1, input->shape.rank),
        .lowest = (double)fl_type_min(type),
        .highest = (double)fl_type_max(type),
    };
    for (; part.channel < part.channels; part.channel++) {
        part.count = fl_tensor_count(input) / part.channels;
        part.least = (float)fl_real_at(call->inputs[LEAST], part.channel);
        part.most = (float)fl_real_at(call->inputs[MOST], part.channel);
        if (!quantizes) {
            dequantize_slice(call, &part);
        } else if (part.most < part.least) {
            return FL_FAIL(call->error, "the range from %g to %g runs down", part.least, part.most);
        } else {
            quantize_slice(call, &part);
        }
    }
    return FL_OK;
}

const fl_op fl_op_quantize_by_range = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(Float32)}, {"min_range", FL_TYPE(Float32)},
                          {"max_range", FL_TYPE(Float32)}),
    .outputs = FL_OPERANDS({"output", STORED}, {"output_min", FL_TYPE(Float32)},
                           {"output_max", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_range_params),
    .shape = ranges_shape,
    .run = ranges_run,
};

const fl_op fl_op_dequantize_by_range = {
    .inputs = FL_OPERANDS({"input", STORED}, {"min_range", FL_TYPE(Float32)},
                          {"max_range", FL_TYPE(Float32)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32) | FL_TYPE(BFloat16)}),
    .params_size = sizeof(fl_range_params),
    .shape = ranges_shape,
    .run = ranges_run,
};
