// The walk through a sequence. The inputs of many steps meet their weights in one product, which
// leaves each step only the product of the state.

#include "engines/activation.h"
#include "engines/recurrent/steps.h"

// Enough rows to fill the GEMM's tiles, and few enough that their sums stay in the cache.
enum { BLOCK_ROWS = 48 };

// Offsets in the scratch, which starts with the input sums of a block of steps.
typedef struct scratch_layout {
    size_t other_sums;  // Those of the auxiliary input, and then of each step's state.
    size_t gates;
    size_t hidden;
    size_t terms;
    size_t peepholes;
    size_t products;
} scratch_layout;

static scratch_layout lay_out(const fl_recurrence *layer) {
    const fl_recurrence_sizes *sizes = &layer->sizes;
    const size_t rows = layer->block_steps * sizes->batch;
    const size_t sums_bytes = layer->products[FL_INPUT_PRODUCT].columns * sizeof(float);
    const size_t row_bytes = fl_max_size(sizes->cells, sizes->outputs) * sizeof(float);
    const bool has_aux = layer->weights[FL_AUX_PRODUCT].count > 0;
    scratch_layout layout = {0};
    size_t *bytes = &layout.products;
    fl_claim(bytes, rows, sums_bytes);
    layout.other_sums = fl_claim(bytes, has_aux ? rows : sizes->batch, sums_bytes);
    layout.gates = fl_claim(bytes, sizes->batch, FL_GATE_COUNT * sizes->cells * sizeof(int16_t));
    layout.hidden = fl_claim(bytes, sizes->batch, row_bytes);
    layout.terms = fl_claim(bytes, sizes->batch, row_bytes);
    layout.peepholes = fl_claim(bytes, FL_GATE_COUNT, sizes->cells * sizeof(float));
    return layout;
}

fl_cell_activation fl_cell_activation_for(TfLiteFusedActivation activation) {
    switch (activation) {
    case kTfLiteActTanh:
        return (fl_cell_activation){FL_CURVE_TANH};
    case kTfLiteActSigmoid:
        return (fl_cell_activation){FL_CURVE_LOGISTIC};
    case kTfLiteActSignBit:
        return (fl_cell_activation){FL_CURVE_SIGN_BIT};
    default:
        return (fl_cell_activation){FL_CURVE_CLAMP, fl_activation_clamp(activation)};
    }
}

static void describe_weights(fl_recurrence *layer, const fl_recurrence_operands *operands) {
    const fl_recurrence_sizes *sizes = &layer->sizes;
    const int first = sizes->first_gate;
    const size_t count = (size_t)(sizes->end_gate - first);
    fl_gate_weights *weights = layer->weights;
    memset(weights, 0, sizeof layer->weights);

    // A normalised gate gets its bias afterwards.
    weights[FL_INPUT_PRODUCT] =
        (fl_gate_weights){operands->input_weights + first,
                          operands->norms[FL_FORGET_GATE] ? NULL : operands->biases + first, count,
                          sizes->cells, fl_width_of(operands->input)};
    if (operands->aux_input) {
        weights[FL_AUX_PRODUCT] = (fl_gate_weights){operands->aux_weights + first, NULL, count,
                                                    sizes->cells, fl_width_of(operands->aux_input)};
    }
    for (int gate = first; gate < sizes->end_gate; gate++) {
        if (operands->recurrent_weights[gate]->shape.rank == 2) {
            weights[FL_RECURRENT_PRODUCT] = (fl_gate_weights){
                operands->recurrent_weights + first, NULL, count, sizes->cells, sizes->outputs};
        }
    }
    if (operands->projection && !layer->scales.is_narrow) {
        weights[FL_PROJECTION_PRODUCT] = (fl_gate_weights){
            &operands->projection, &operands->projection_bias, 1, sizes->outputs, sizes->cells};
    }
}

fl_status fl_recurrence_plan(fl_env *env, fl_recurrence *layer,
                             const fl_recurrence_options *options,
                             const fl_recurrence_operands *operands) {
    const fl_recurrence_sizes *sizes = &layer->sizes;
    fl_product_problem problem = {.symmetric_inputs = !options->asymmetric_inputs};
    layer->options = *options;
    FL_TRY(fl_recurrence_measure(&env->error, options, operands, &layer->sizes));
    FL_TRY(fl_choose_arithmetic(&env->error, operands->input, operands->input_weights[FL_CELL_GATE],
                                &problem.arithmetic));
    if (problem.arithmetic == FL_ARITHMETIC_Q8) {
        FL_TRY(fl_plan_scales(&env->error, layer, operands));
    }
    fl_recurrent_init(&layer->kernels, env->isa);
    describe_weights(layer, operands);
    layer->block_steps =
        fl_min_size(sizes->steps, fl_divide_up(BLOCK_ROWS, fl_max_size(sizes->batch, 1)));

    size_t scratch = 0;
    for (int i = 0; i < FL_PRODUCT_COUNT; i++) {
        problem.most_rows = (i < FL_RECURRENT_PRODUCT ? layer->block_steps : 1) * sizes->batch;
        problem.clamp =
            i == FL_PROJECTION_PRODUCT ? fl_clip(options->projection_clip) : FL_NO_CLAMP;
        if (layer->weights[i].count > 0) {
            FL_TRY(fl_product_plan(env, &layer->products[i], &problem, &layer->weights[i]));
            scratch = fl_max_size(scratch, layer->products[i].scratch_bytes);
        }
    }
    return fl_env_reserve_scratch(env, fl_size_add(lay_out(layer).products, scratch));
}

// `count` steps of a tensor that is laid out as the input is, from step `first` on.
static fl_step_rows rows_of(const fl_recurrence *layer, const fl_tensor *tensor, size_t first,
                            size_t count) {
    const fl_recurrence_sizes *sizes = &layer->sizes;
    const size_t width = fl_width_of(tensor);
    const size_t step_stride = layer->options.time_major ? sizes->batch * width : width;
    return (fl_step_rows){
        .data = (const char *)tensor->data + first * step_stride * fl_type_size(tensor->type),
        .type = tensor->type,
        .zero_point = tensor->quant.zero_point,
        .steps = count,
        .batch = sizes->batch,
        .step_stride = step_stride,
        .item_stride = layer->options.time_major ? width : sizes->steps * width,
    };
}

static void multiply_inputs(const fl_time_step *step, size_t first, size_t count) {
    const fl_recurrence *layer = step->layer;
    const fl_product *product = &layer->products[FL_INPUT_PRODUCT];
    void *sums = step->env->scratch;
    fl_step_rows rows = rows_of(layer, step->operands->input, first, count);
    fl_product_run(step->env, product, &rows, sums, step->product_scratch);
    if (step->operands->aux_input) {
        rows = rows_of(layer, step->operands->aux_input, first, count);
        fl_product_run(step->env, &layer->products[FL_AUX_PRODUCT], &rows, step->recurrent_sums,
                       step->product_scratch);
        layer->kernels.accumulate(sums, step->recurrent_sums, NULL,
                                  count * rows.batch * product->columns);
    }
}

static void multiply_state(const fl_time_step *step) {
    const fl_recurrence *layer = step->layer;
    const fl_recurrence_sizes *sizes = &layer->sizes;
    const fl_tensor *state = step->operands->output_state;
    if (layer->weights[FL_RECURRENT_PRODUCT].count == 0) {
        memset(step->recurrent_sums, 0,
               fl_sums_at(sizes, sizes->batch, sizes->first_gate) * sizeof(float));
        return;
    }
    const fl_step_rows rows = {state->data,  state->type, state->quant.zero_point, 1,
                               sizes->batch, 0,           sizes->outputs};
    fl_product_run(step->env, &layer->products[FL_RECURRENT_PRODUCT], &rows, step->recurrent_sums,
                   step->product_scratch);
}

static void emit_state(const fl_time_step *step, size_t time) {
    const fl_recurrence_operands *operands = step->operands;
    const fl_step_rows rows = rows_of(step->layer, operands->output, time, 1);
    const size_t size = fl_type_size(rows.type);
    const size_t bytes = step->layer->sizes.outputs * size;
    for (size_t item = 0; item < rows.batch; item++) {
        memmove((char *)rows.data + (item * rows.item_stride + operands->output_offset) * size,
                (const char *)operands->output_state->data + item * bytes, bytes);
    }
}

static fl_status run_block(fl_time_step *step, size_t first, size_t count) {
    const fl_recurrence *layer = step->layer;
    const size_t step_sums = layer->sizes.batch * layer->products[FL_INPUT_PRODUCT].columns;
    multiply_inputs(step, first, count);
    for (size_t i = 0; i < count; i++) {
        const size_t within = step->operands->backward ? count - 1 - i : i;
        step->input_sums = (const float *)step->env->scratch + within * step_sums;
        multiply_state(step);
        if (step->operands->input->type == kTfLiteFloat32) {
            fl_float_step(step);
        } else if (layer->scales.is_narrow) {
            fl_narrow_step(step);
        } else {
            fl_integer_step(step);
        }
        emit_state(step, first + within);
    }
    return fl_env_poll(step->env);
}

fl_status fl_recurrence_run(fl_env *env, fl_recurrence *layer,
                            const fl_recurrence_operands *operands) {
    const fl_recurrence_sizes *sizes = &layer->sizes;
    if (sizes->batch == 0) {
        return FL_OK;
    }
    for (int i = 0; i < FL_PRODUCT_COUNT; i++) {
        if (layer->weights[i].count > 0) {
            fl_product_refresh(env, &layer->products[i], &layer->weights[i]);
        }
    }
    const scratch_layout layout = lay_out(layer);
    char *scratch = env->scratch;
    fl_time_step step = {
        .env = env,
        .layer = layer,
        .operands = operands,
        .recurrent_sums = scratch + layout.other_sums,
        .gates = scratch + layout.gates,
        .hidden = scratch + layout.hidden,
        .terms = scratch + layout.terms,
        .peepholes = (float *)(scratch + layout.peepholes),
        .product_scratch = scratch + layout.products,
    };
    for (int gate = sizes->first_gate; gate < sizes->end_gate; gate++) {
        if (operands->peepholes[gate] && operands->input->type == kTfLiteFloat32) {
            fl_dequantize_weights(step.peepholes + (size_t)gate * sizes->cells,
                                  operands->peepholes[gate]);
        }
    }
    for (size_t done = 0; done < sizes->steps; done += layer->block_steps) {
        const size_t count = fl_min_size(layer->block_steps, sizes->steps - done);
        FL_TRY(run_block(&step, operands->backward ? sizes->steps - done - count : done, count));
    }
    return FL_OK;
}

void fl_recurrence_release(fl_env *env, fl_recurrence *layer) {
    for (int i = 0; i < FL_PRODUCT_COUNT; i++) {
        fl_product_release(env, &layer->products[i]);
    }
}
