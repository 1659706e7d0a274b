// The parts of the recurrent engine, as they see each other.

#ifndef FL_ENGINES_RECURRENT_STEPS_H
#define FL_ENGINES_RECURRENT_STEPS_H

#include "engines/recurrent/layer.h"

// One step in time, for the whole batch. Sums are floats, or else int32.
typedef struct fl_time_step {
    fl_env *env;
    const fl_recurrence *layer;
    const fl_recurrence_operands *operands;
    const void *input_sums;  // Both are [batch, gate, cell].
    void *recurrent_sums;
    void *gates;       // Room for [gate, batch, cell] words.
    void *hidden;      // Room for [batch, cell] floats, or for [batch, output] if that is more.
    void *terms;       // As much again.
    float *peepholes;  // [gate, cell], in a float layer.
    void *product_scratch;
} fl_time_step;

// Each of these advances the states.
void fl_float_step(const fl_time_step *step);
void fl_integer_step(const fl_time_step *step);
void fl_narrow_step(const fl_time_step *step);

fl_status fl_plan_scales(fl_error *error, fl_recurrence *layer,
                         const fl_recurrence_operands *operands);

static inline fl_clamp fl_clip(float bound) {
    return bound > 0 ? (fl_clamp){-bound, bound} : FL_NO_CLAMP;
}

// Where the sums of one gate start, for one batch item.
static inline size_t fl_sums_at(const fl_recurrence_sizes *sizes, size_t item, int gate) {
    const size_t gate_count = (size_t)(sizes->end_gate - sizes->first_gate);
    return (item * gate_count + (size_t)(gate - sizes->first_gate)) * sizes->cells;
}

static inline int16_t *fl_integer_gate(const fl_time_step *step, int gate) {
    const fl_recurrence_sizes *sizes = &step->layer->sizes;
    return (int16_t *)step->gates + (size_t)gate * sizes->batch * sizes->cells;
}

// Multiplies step->hidden, which has this type, by the projection.
static inline void fl_project(const fl_time_step *step, TfLiteType type, void *result) {
    const fl_recurrence_sizes *sizes = &step->layer->sizes;
    const fl_step_rows rows = {step->hidden, type, .steps = 1, sizes->batch, 0, sizes->cells};
    fl_product_run(step->env, &step->layer->products[FL_PROJECTION_PRODUCT], &rows, result,
                   step->product_scratch);
}

#endif
