// The multipliers of an integer LSTM. TFLite rounds each scale to a float first.
//
// The number of intermediate tensors tells its two forms apart. The usual one has the sum of each
// gate and then the hidden values. The narrow one has, for each gate, the sum and its two products.

#include "engines/activation.h"
#include "engines/recurrent/steps.h"

enum { HIDDEN = FL_GATE_COUNT, USUAL_INTERMEDIATES, NARROW_INTERMEDIATES = 3 * FL_GATE_COUNT };

fl_status fl_cell_fraction_bits(fl_error *error, const fl_tensor *cell_state, int *bits) {
    const float exact = -log2f(cell_state->quant.scale);
    const float nearest = roundf(exact);
    if (!(fabsf(exact - nearest) < 1e-3F && nearest >= 0 && nearest <= 30)) {
        return FL_FAIL(error, "the scale %g of cell state '%s' is no power of two from 2^-30 to 1",
                       (double)cell_state->quant.scale, cell_state->name);
    }
    *bits = (int)nearest;
    return FL_OK;
}

static float scale_of(const fl_tensor *tensor) {
    return tensor ? tensor->quant.scale : 0;
}

static fl_multiplier product_multiplier(const fl_tensor *weights, double left, float result) {
    return fl_multiplier_for((float)(scale_of(weights) * left) / result);
}

// A clip of less than one step is none.
static fl_quant_clamp quantize_clip(float clip, float scale, int32_t most) {
    const int32_t steps = clip > 0 ? (int32_t)fmaxf(fminf(clip / scale, (float)most), 0) : 0;
    return steps > 0 ? (fl_quant_clamp){0, -steps, steps} : (fl_quant_clamp){0, -most - 1, most};
}

static fl_status plan_gate(fl_error *error, fl_recurrence_scales *all,
                           const fl_recurrence_operands *operands, int gate) {
    float sum = 1.0F / (1 << (15 - FL_GATE_BITS));
    if (operands->norms[gate]) {
        FL_TRY(fl_check_tensor_quantized(error, operands->intermediates[gate]));
        sum = scale_of(operands->intermediates[gate]);
    }
    const float norm = scale_of(operands->norms[gate]);
    all->gates[gate] = (fl_gate_scales){
        .input = product_multiplier(operands->input_weights[gate], scale_of(operands->input), sum),
        .recurrent = product_multiplier(operands->recurrent_weights[gate],
                                        scale_of(operands->output_state), sum),
        .peephole =
            product_multiplier(operands->peepholes[gate], ldexp(1, -all->cell_fraction_bits), sum),
        .norm = fl_multiplier_for((double)norm * (1 << (15 - FL_GATE_BITS))),
        .least_variance = (int32_t)fminf(fmaxf(10000 * norm, 1), 0x1p30F),
    };
    return FL_OK;
}

static fl_status plan_usual(fl_error *error, fl_recurrence *layer,
                            const fl_recurrence_operands *operands) {
    fl_recurrence_scales *scales = &layer->scales;
    const fl_tensor *hidden = operands->intermediates[HIDDEN];
    const int32_t zero_point = hidden->quant.zero_point;
    FL_TRY(fl_check_tensor_quantized(error, hidden));
    FL_TRY(fl_expect_types(error, hidden, FL_TYPE(Int8) | FL_TYPE(Int16)));
    for (int gate = layer->sizes.first_gate; gate < FL_GATE_COUNT; gate++) {
        FL_TRY(plan_gate(error, scales, operands, gate));
    }
    scales->hidden = fl_multiplier_for((float)(0x1p-30 / scale_of(hidden)));
    scales->hidden_clamp = (fl_quant_clamp){zero_point, INT8_MIN, INT8_MAX};
    if (operands->projection) {
        // TFLite negates the zero point on the way to a projection, which then takes it out again.
        scales->hidden_clamp = (fl_quant_clamp){0, fl_saturate_q16(INT8_MIN + zero_point),
                                                fl_saturate_q16(INT8_MAX + zero_point)};
    }
    scales->projection = product_multiplier(operands->projection, scale_of(hidden),
                                            scale_of(operands->output_state));
    return FL_OK;
}

static fl_status plan_narrow(fl_error *error, fl_recurrence *layer,
                             const fl_recurrence_operands *operands) {
    fl_recurrence_scales *scales = &layer->scales;
    if (!operands->norms[FL_FORGET_GATE] || !operands->projection ||
        scales->cell_fraction_bits != 15) {
        return FL_FAIL(error,
                       "with 8-bit gate products, an LSTM needs layer normalisation, a "
                       "projection and a cell state with a scale of 2^-15");
    }
    for (int gate = FL_FORGET_GATE; gate < FL_GATE_COUNT; gate++) {
        fl_tensor *const *parts = operands->intermediates + (ptrdiff_t)3 * gate;
        for (int i = 0; i < 3; i++) {
            FL_TRY(fl_check_tensor_quantized(error, parts[i]));
        }
        scales->gates[gate] = (fl_gate_scales){
            .input = product_multiplier(operands->input_weights[gate], scale_of(operands->input),
                                        scale_of(parts[1])),
            .recurrent = product_multiplier(operands->recurrent_weights[gate],
                                            scale_of(operands->output_state), scale_of(parts[2])),
            .narrow_input = fl_multiplier_for(scale_of(parts[1]) / scale_of(parts[0])),
            .narrow_recurrent = fl_multiplier_for(scale_of(parts[2]) / scale_of(parts[0])),
            .input_zero_point = (int8_t)parts[1]->quant.zero_point,
            .recurrent_zero_point = (int8_t)parts[2]->quant.zero_point,
        };
    }
    // In TFLite, the state has no effect on this gate.
    scales->gates[FL_OUTPUT_GATE].narrow_recurrent = (fl_multiplier){0};
    scales->projection =
        product_multiplier(operands->projection, 0x1p-15, scale_of(operands->output_state));
    if (layer->options.cell_clip >= 1) {
        scales->cell_clamp = (fl_quant_clamp){0, INT16_MIN, INT16_MAX};
    }
    return FL_OK;
}

fl_status fl_plan_scales(fl_error *error, fl_recurrence *layer,
                         const fl_recurrence_operands *operands) {
    fl_recurrence_scales *scales = &layer->scales;
    const int count = operands->intermediate_count;
    if (count != USUAL_INTERMEDIATES && count != NARROW_INTERMEDIATES) {
        return FL_FAIL(error, "an int8 LSTM needs %d or %d intermediate tensors, but has %d",
                       USUAL_INTERMEDIATES, NARROW_INTERMEDIATES, count);
    }
    FL_TRY(fl_check_tensor_quantized(error, operands->output_state));
    FL_TRY(fl_check_tensor_quantized(error, operands->output));
    FL_TRY(fl_cell_fraction_bits(error, operands->cell_state, &scales->cell_fraction_bits));
    scales->is_narrow = count == NARROW_INTERMEDIATES;
    scales->cell_clamp =
        quantize_clip(layer->options.cell_clip, scale_of(operands->cell_state), INT16_MAX);
    scales->projection_clamp =
        quantize_clip(layer->options.projection_clip, scale_of(operands->output), INT8_MAX);
    scales->projection_clamp.zero_point = operands->output_state->quant.zero_point;
    return scales->is_narrow ? plan_narrow(error, layer, operands)
                             : plan_usual(error, layer, operands);
}
