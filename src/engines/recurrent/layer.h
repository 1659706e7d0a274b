// One direction of a recurrent layer. A plain RNN is a layer with only the cell gate, and without
// a cell state.

#ifndef FL_ENGINES_RECURRENT_LAYER_H
#define FL_ENGINES_RECURRENT_LAYER_H

#include "engines/recurrent/product.h"
#include "kernels/recurrent/recurrent.h"
#include "tensorflow/lite/c/builtin_op_data.h"

enum fl_gate { FL_INPUT_GATE, FL_FORGET_GATE, FL_CELL_GATE, FL_OUTPUT_GATE, FL_GATE_COUNT };

_Static_assert((int)FL_GATE_COUNT <= FL_MOST_GATE_MATRICES, "the gates are one product");

typedef struct fl_recurrence_options {
    TfLiteFusedActivation activation;
    float cell_clip;  // For both, 0 is none.
    float projection_clip;
    bool time_major;
    bool asymmetric_inputs;
} fl_recurrence_options;

// Whatever the layer lacks is NULL.
typedef struct fl_recurrence_operands {
    const fl_tensor *input;  // [batch, width], or with an axis of steps before or after the batch.
    const fl_tensor *aux_input;
    const fl_tensor *input_weights[FL_GATE_COUNT];
    const fl_tensor *aux_weights[FL_GATE_COUNT];
    const fl_tensor *recurrent_weights[FL_GATE_COUNT];  // A vector is a diagonal matrix.
    const fl_tensor *peepholes[FL_GATE_COUNT];
    const fl_tensor *norms[FL_GATE_COUNT];
    const fl_tensor *biases[FL_GATE_COUNT];
    const fl_tensor *projection;
    const fl_tensor *projection_bias;
    const fl_tensor *output_state;  // The run writes these two.
    const fl_tensor *cell_state;

    // Only their quantisation counts.
    fl_tensor *const *intermediates;
    int intermediate_count;

    const fl_tensor *output;
    size_t output_offset;  // Within each of its rows.
    bool backward;
} fl_recurrence_operands;

typedef struct fl_recurrence_sizes {
    size_t steps;
    size_t batch;
    size_t cells;
    size_t outputs;
    int first_gate;
    int end_gate;
} fl_recurrence_sizes;

// How an integer gate brings each of its terms to the scale of their sum.
typedef struct fl_gate_scales {
    fl_multiplier input;
    fl_multiplier recurrent;
    fl_multiplier peephole;
    fl_multiplier norm;
    int32_t least_variance;

    // A narrow gate rounds both of its products to int8 first, and then goes on with these.
    fl_multiplier narrow_input;
    fl_multiplier narrow_recurrent;
    int32_t input_zero_point;
    int32_t recurrent_zero_point;
} fl_gate_scales;

typedef struct fl_recurrence_scales {
    bool is_narrow;
    fl_gate_scales gates[FL_GATE_COUNT];
    int cell_fraction_bits;
    fl_quant_clamp cell_clamp;
    fl_multiplier hidden;
    fl_quant_clamp hidden_clamp;
    fl_multiplier projection;
    fl_quant_clamp projection_clamp;
} fl_recurrence_scales;

enum fl_recurrence_product {
    FL_INPUT_PRODUCT,
    FL_AUX_PRODUCT,
    FL_RECURRENT_PRODUCT,
    FL_PROJECTION_PRODUCT,
    FL_PRODUCT_COUNT,
};

// Zeroed before the first plan. It keeps its packed weights when the input is resized.
typedef struct fl_recurrence {
    fl_recurrence_options options;
    fl_recurrence_sizes sizes;
    fl_recurrence_scales scales;
    fl_recurrent_kernels kernels;
    fl_product products[FL_PRODUCT_COUNT];
    fl_gate_weights weights[FL_PRODUCT_COUNT];  // With a count of 0 where there is no product.
    size_t block_steps;                         // Whose inputs are multiplied at once.
} fl_recurrence;

// The length of its rows, or 0 if it is NULL.
static inline size_t fl_width_of(const fl_tensor *tensor) {
    return tensor ? (size_t)tensor->shape.dims[tensor->shape.rank - 1] : 0;
}

// Checks the types and the shapes of all but the output.
fl_status fl_recurrence_measure(fl_error *error, const fl_recurrence_options *options,
                                const fl_recurrence_operands *operands, fl_recurrence_sizes *sizes);

// `operands` must stay in place for the runs that follow.
fl_status fl_recurrence_plan(fl_env *env, fl_recurrence *layer,
                             const fl_recurrence_options *options,
                             const fl_recurrence_operands *operands);
fl_status fl_recurrence_run(fl_env *env, fl_recurrence *layer,
                            const fl_recurrence_operands *operands);
void fl_recurrence_release(fl_env *env, fl_recurrence *layer);

fl_cell_activation fl_cell_activation_for(TfLiteFusedActivation activation);

// The checks that the other recurrent ops share. They pass a tensor that is NULL.
fl_status fl_expect_types(fl_error *error, const fl_tensor *tensor, fl_types types);
fl_status fl_expect_shape(fl_error *error, const fl_tensor *tensor, const fl_shape *shape);

// The arithmetic that `input` and `weights` call for, and the check that other weights suit it.
fl_status fl_choose_arithmetic(fl_error *error, const fl_tensor *input, const fl_tensor *weights,
                               fl_arithmetic *arithmetic);
fl_status fl_expect_weights(fl_error *error, const fl_tensor *weights, fl_arithmetic arithmetic);

// The bits of fraction of an int16 cell state, whose scale must be a power of two.
fl_status fl_cell_fraction_bits(fl_error *error, const fl_tensor *cell_state, int *bits);

#endif
