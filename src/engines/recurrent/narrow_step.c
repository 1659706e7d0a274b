// A step of the integer LSTM that rounds the products of its gates to int8. It has neither an input
// gate nor peepholes, and computes its normalisation and its activations in float.

#include "base/cancellation.h"
#include "engines/recurrent/steps.h"

// `value` has this many bits of fraction afterwards.
static int16_t truncate_to_word(float value, int bits) {
    return (int16_t)fmaxf(fminf(value * (float)(1 << bits), INT16_MAX), INT16_MIN);
}

static int64_t narrow_term(int32_t sum, fl_multiplier to_byte, int32_t zero_point,
                           fl_multiplier from_byte) {
    const int64_t steps = fl_clamp_int(fl_apply_multiplier(sum, to_byte), INT8_MIN - zero_point,
                                       INT8_MAX - zero_point);
    return fl_apply_multiplier(steps, from_byte);
}

static void sum_row(const fl_time_step *step, int gate, size_t item, int16_t *row) {
    const fl_gate_scales *scales = &step->layer->scales.gates[gate];
    const size_t at = fl_sums_at(&step->layer->sizes, item, gate);
    for (size_t i = 0; i < step->layer->sizes.cells; i++) {
        const int64_t input =
            narrow_term(((const int32_t *)step->input_sums)[at + i], scales->input,
                        scales->input_zero_point, scales->narrow_input);
        const int64_t recurrent =
            narrow_term(((const int32_t *)step->recurrent_sums)[at + i], scales->recurrent,
                        scales->recurrent_zero_point, scales->narrow_recurrent);
        row[i] = fl_saturate_q16(input + recurrent);
    }
}

static void activate_row(const fl_time_step *step, int gate, int16_t *row) {
    const fl_tensor *norm = step->operands->norms[gate];
    const int32_t *bias = step->operands->biases[gate]->data;
    const size_t count = step->layer->sizes.cells;
    float sum = 0;
    float squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (float)row[i];
        squares += (float)row[i] * (float)row[i];
    }
    const float mean = sum / (float)count;
    const float variance = squares / (float)count - mean * mean;
    const float factor = 1 / sqrtf(variance > 0 ? variance : FL_NORM_EPSILON);
    for (size_t i = 0; i < count; i++) {
        const float weighted = ((float)row[i] - mean) * factor * (float)((int16_t *)norm->data)[i];
        const float real =
            weighted * norm->quant.scale + (float)bias[i] * (norm->quant.scale * 0x1p-10F);
        const float x = (float)truncate_to_word(roundf(real * 0x1p12F), 0) * 0x1p-12F;
        row[i] = truncate_to_word(gate == FL_CELL_GATE ? tanhf(x) : 1 / (1 + expf(-x)), 15);
    }
}

static const int16_t *compute_gate(const fl_time_step *step, int gate) {
    int16_t *values = fl_integer_gate(step, gate);
    for (size_t item = 0; item < step->layer->sizes.batch; item++) {
        int16_t *row = values + item * step->layer->sizes.cells;
        sum_row(step, gate, item, row);
        activate_row(step, gate, row);
    }
    return values;
}

// The sums may pass int32, so the multiplier keeps only 15 bits.
static int8_t project(const fl_time_step *step, const int16_t *hidden, size_t output) {
    const fl_recurrence_scales *scales = &step->layer->scales;
    const fl_tensor *bias = step->operands->projection_bias;
    const size_t cells = step->layer->sizes.cells;
    const int8_t *weights = (const int8_t *)step->operands->projection->data + output * cells;
    int64_t sum = bias ? ((const int32_t *)bias->data)[output] : 0;
    for (size_t i = 0; i < cells; i++) {
        sum += (int64_t)hidden[i] * weights[i];
    }
    const int64_t most = INT64_C(1) << 46;
    const int64_t mantissa =
        fl_min_int(fl_shift_rounding(scales->projection.mantissa, 16), INT16_MAX);
    const int64_t scaled = fl_fixed_product(fl_clamp_int(sum, -most, most), mantissa,
                                            (int)fl_max_int(15 - scales->projection.exponent, 1));
    const fl_quant_clamp clamp = scales->projection_clamp;
    return (int8_t)fl_clamp_int(scaled + clamp.zero_point, clamp.min, clamp.max);
}

void fl_narrow_step(const fl_time_step *step) {
    const fl_recurrence *layer = step->layer;
    const fl_recurrence_sizes *sizes = &layer->sizes;
    const size_t count = sizes->batch * sizes->cells;
    const fl_cell_gates gates = {
        .forget = compute_gate(step, FL_FORGET_GATE),
        .candidate = compute_gate(step, FL_CELL_GATE),
    };
    int16_t *cells = step->operands->cell_state->data;
    layer->kernels.update_q16(cells, &gates, count, 15, layer->scales.cell_clamp);

    const int16_t *output_gate = compute_gate(step, FL_OUTPUT_GATE);
    int16_t *hidden = step->hidden;
    for (size_t i = 0; i < count; i++) {
        const int64_t squashed = truncate_to_word(tanhf((float)cells[i] * 0x1p-15F), 15);
        hidden[i] = (int16_t)fl_shift_rounding(output_gate[i] * squashed, 15);
    }
    int8_t *state = step->operands->output_state->data;
    fl_pacer pacer = {step->env};
    for (size_t item = 0; item < sizes->batch; item++) {
        if (fl_pacer_stops(&pacer, sizes->outputs * sizes->cells)) {
            return;
        }
        for (size_t output = 0; output < sizes->outputs; output++) {
            *state++ = project(step, hidden + item * sizes->cells, output);
        }
    }
}
