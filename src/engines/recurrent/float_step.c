// A step of a layer with float states, whether its weights are floats or integers.

#include "engines/recurrent/steps.h"

// Completes the sums of a gate, and returns them. NULL if the layer has no such gate.
static float *sum_gate(const fl_time_step *step, size_t item, int gate) {
    const fl_recurrence_operands *operands = step->operands;
    const fl_recurrent_kernels *kernels = &step->layer->kernels;
    const size_t cells = step->layer->sizes.cells;
    if (!operands->input_weights[gate]) {
        return NULL;
    }
    const size_t at = fl_sums_at(&step->layer->sizes, item, gate);
    float *sums = (float *)step->recurrent_sums + at;
    kernels->accumulate(sums, (const float *)step->input_sums + at, NULL, cells);
    if (operands->recurrent_weights[gate]->shape.rank == 1) {
        kernels->accumulate(sums, operands->recurrent_weights[gate]->data,
                            (const float *)operands->output_state->data + item * cells, cells);
    }
    if (operands->cell_state && operands->peepholes[gate]) {
        kernels->accumulate(sums, step->peepholes + (size_t)gate * cells,
                            (const float *)operands->cell_state->data + item * cells, cells);
    }
    if (operands->norms[gate]) {
        kernels->normalize(sums, operands->norms[gate]->data, operands->biases[gate]->data, cells);
    }
    return sums;
}

void fl_float_step(const fl_time_step *step) {
    const fl_recurrence *layer = step->layer;
    const fl_recurrence_operands *operands = step->operands;
    const fl_cell_activation activation = fl_cell_activation_for(layer->options.activation);
    const size_t cells = layer->sizes.cells;
    float *hidden = operands->projection ? step->hidden : operands->output_state->data;
    for (size_t item = 0; item < layer->sizes.batch; item++) {
        const fl_cell_gates gates = {
            .input = sum_gate(step, item, FL_INPUT_GATE),
            .forget = sum_gate(step, item, FL_FORGET_GATE),
            .candidate = sum_gate(step, item, FL_CELL_GATE),
        };
        const float *content = gates.candidate;
        if (operands->cell_state) {
            float *cell = (float *)operands->cell_state->data + item * cells;
            layer->kernels.update(cell, &gates, cells, activation,
                                  fl_clip(layer->options.cell_clip));
            content = cell;
        }
        layer->kernels.activate(hidden + item * cells, content,
                                sum_gate(step, item, FL_OUTPUT_GATE), cells, activation);
    }
    if (operands->projection) {
        fl_project(step, kTfLiteFloat32, operands->output_state->data);
    }
}
