// A step of an LSTM with int8 values and weights, and with int16 gates and cells.

#include "engines/recurrent/steps.h"

static const fl_quant_clamp any_word = {0, INT16_MIN, INT16_MAX};

// With a projection to fewer outputs than cells, TFLite takes the cells of a step as rows of that
// shorter length, and so leaves the last cells without peepholes.
static void add_peephole(const fl_time_step *step, int gate) {
    const fl_recurrence *layer = step->layer;
    const fl_recurrence_sizes *sizes = &layer->sizes;
    const size_t length = fl_min_size(sizes->outputs, sizes->cells);
    const size_t stride = layer->options.time_major ? length : sizes->cells;
    for (size_t item = 0; item < sizes->batch; item++) {
        int16_t *sums = fl_integer_gate(step, gate) + item * stride;
        const int16_t *cell = (const int16_t *)step->operands->cell_state->data + item * stride;
        layer->kernels.multiply_q16(step->terms, step->operands->peepholes[gate]->data, cell,
                                    length);
        layer->kernels.rescale_q16(sums, step->terms, sums, length,
                                   layer->scales.gates[gate].peephole, any_word);
    }
}

// The mean and the normalised values have ten more bits of fraction than the row.
static void normalize(const fl_time_step *step, int gate, int16_t *row) {
    enum { BITS = 10, ONE = 1 << BITS, ONE_SQUARED = ONE * ONE };
    const fl_gate_scales *scales = &step->layer->scales.gates[gate];
    const int16_t *weights = step->operands->norms[gate]->data;
    const int32_t *bias = step->operands->biases[gate]->data;
    const size_t count = step->layer->sizes.cells;
    int64_t sum = 0;
    int64_t squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += row[i];
        squares += (int64_t)row[i] * row[i];
    }
    const int64_t mean = sum * ONE / (int64_t)count;
    const int64_t variance = (squares * (ONE_SQUARED / (int64_t)count) - mean * mean) / ONE_SQUARED;
    const fl_multiplier factor =
        fl_inverse_root(variance < 1 ? scales->least_variance : (int32_t)variance);
    int32_t *terms = step->terms;
    for (size_t i = 0; i < count; i++) {
        const int64_t normal = fl_apply_multiplier((int64_t)row[i] * ONE - mean, factor);
        const int64_t weighted = fl_shift_rounding(normal * weights[i] + bias[i], BITS);
        terms[i] = (int32_t)fl_clamp_int(weighted, INT32_MIN, INT32_MAX);
    }
    step->layer->kernels.rescale_q16(row, terms, NULL, count, scales->norm, any_word);
}

// For the whole batch. NULL if the layer has no such gate.
static int16_t *compute_gate(const fl_time_step *step, int gate) {
    const fl_recurrence *layer = step->layer;
    const fl_recurrence_sizes *sizes = &layer->sizes;
    const fl_gate_scales *scales = &layer->scales.gates[gate];
    int16_t *values = fl_integer_gate(step, gate);
    if (gate < sizes->first_gate) {
        return NULL;
    }
    for (size_t item = 0; item < sizes->batch; item++) {
        const size_t at = fl_sums_at(sizes, item, gate);
        int16_t *row = values + item * sizes->cells;
        layer->kernels.rescale_q16(row, (const int32_t *)step->input_sums + at, NULL, sizes->cells,
                                   scales->input, any_word);
        layer->kernels.rescale_q16(row, (const int32_t *)step->recurrent_sums + at, row,
                                   sizes->cells, scales->recurrent, any_word);
    }
    if (step->operands->peepholes[gate]) {
        add_peephole(step, gate);
    }
    const size_t count = sizes->batch * sizes->cells;
    for (size_t at = 0; step->operands->norms[gate] && at < count; at += sizes->cells) {
        normalize(step, gate, values + at);
    }
    if (gate == FL_CELL_GATE) {
        layer->kernels.tanh_q16(values, values, count, FL_GATE_BITS);
    } else {
        layer->kernels.logistic_q16(values, values, count);
    }
    return values;
}

// A cell state in a format that the kernel does not take is moved to the nearest that it does.
static void squash_cells(const fl_time_step *step, int16_t *to, size_t count) {
    const int16_t *cells = step->operands->cell_state->data;
    const int integer_bits = 15 - step->layer->scales.cell_fraction_bits;
    const int taken = (int)fl_clamp_int(integer_bits, 0, FL_MAX_TANH_BITS);
    if (taken != integer_bits) {
        const fl_multiplier multiplier = fl_multiplier_for(ldexp(1, integer_bits - taken));
        for (size_t i = 0; i < count; i++) {
            to[i] = fl_saturate_q16(fl_apply_multiplier(cells[i], multiplier));
        }
        cells = to;
    }
    step->layer->kernels.tanh_q16(to, cells, count, taken);
}

void fl_integer_step(const fl_time_step *step) {
    const fl_recurrence *layer = step->layer;
    const fl_recurrent_kernels *kernels = &layer->kernels;
    const fl_recurrence_scales *scales = &layer->scales;
    const size_t cells = layer->sizes.batch * layer->sizes.cells;
    const size_t outputs = layer->sizes.batch * layer->sizes.outputs;
    const fl_cell_gates gates = {
        .input = compute_gate(step, FL_INPUT_GATE),
        .forget = compute_gate(step, FL_FORGET_GATE),
        .candidate = compute_gate(step, FL_CELL_GATE),
    };
    kernels->update_q16(step->operands->cell_state->data, &gates, cells, scales->cell_fraction_bits,
                        scales->cell_clamp);

    int16_t *hidden = step->hidden;
    squash_cells(step, hidden, cells);
    kernels->multiply_q16(step->terms, compute_gate(step, FL_OUTPUT_GATE), hidden, cells);
    kernels->rescale_q16(hidden, step->terms, NULL, cells, scales->hidden, scales->hidden_clamp);
    if (step->operands->projection) {
        fl_project(step, kTfLiteInt16, step->terms);
        kernels->rescale_q16(hidden, step->terms, NULL, outputs, scales->projection,
                             scales->projection_clamp);
    }
    int8_t *state = step->operands->output_state->data;
    for (size_t i = 0; i < outputs; i++) {
        state[i] = (int8_t)hidden[i];
    }
}
