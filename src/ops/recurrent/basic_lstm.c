// The LSTM cell with one matrix for its input and its last output. It shows its working in two
// further outputs, and its quantised form has fixed scales.

#include "engines/activation.h"
#include "ops/recurrent/recurrent.h"

enum { INPUT, LAST_OUTPUT, WEIGHTS, BIAS, LAST_CELLS };
enum { OUTPUT, CELLS, JOINED, SUMS };
enum { INPUT_GATE, CANDIDATE, FORGET_GATE, OUTPUT_GATE };
enum { CELL_INTEGER_BITS = 4, BYTE_ZERO_POINT = 128 };

typedef struct basic_state {
    fl_product product;
    fl_recurrent_kernels kernels;
    size_t gates_at;  // In the scratch, after the int32 sums.
    size_t product_at;
} basic_state;

static bool is_float(const fl_call *call) {
    return call->inputs[INPUT]->type == kTfLiteFloat32;
}

static fl_status check_types(const fl_call *call) {
    const fl_types word = is_float(call) ? FL_TYPE(Float32) : FL_TYPE(Int16);
    FL_TRY(fl_expect_types(call->error, call->inputs[BIAS],
                           is_float(call) ? FL_TYPE(Float32) : FL_TYPE(Int32)));
    FL_TRY(fl_expect_types(call->error, call->inputs[LAST_CELLS], word));
    FL_TRY(fl_expect_types(call->error, call->outputs[CELLS], word));
    FL_TRY(fl_expect_types(call->error, call->outputs[SUMS], word));
    if (is_float(call)) {
        return FL_OK;
    }
    int bits;
    FL_TRY(fl_cell_fraction_bits(call->error, call->outputs[CELLS], &bits));
    if (bits != 15 - CELL_INTEGER_BITS) {
        return FL_FAIL(call->error, "the cell state has a scale of 2^-%d, but needs 2^-%d", bits,
                       15 - CELL_INTEGER_BITS);
    }
    return fl_check_tensor_quantized(call->error, call->inputs[WEIGHTS]);
}

static fl_status basic_shape(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    const fl_shape cells = {2, {input->dims[0], call->inputs[LAST_OUTPUT]->shape.dims[1]}};
    fl_shape *joined = &call->outputs[JOINED]->shape;
    fl_shape *sums = &call->outputs[SUMS]->shape;
    FL_TRY(check_types(call));
    FL_TRY(fl_expect_shape(call->error, call->inputs[LAST_OUTPUT], &cells));
    FL_TRY(fl_expect_shape(call->error, call->inputs[LAST_CELLS], &cells));
    call->outputs[OUTPUT]->shape = call->outputs[CELLS]->shape = *joined = *sums = cells;
    FL_TRY(fl_shape_set(call->error, joined, 1, (int64_t)input->dims[1] + cells.dims[1]));
    FL_TRY(fl_shape_set(call->error, sums, 1, (int64_t)FL_GATE_COUNT * cells.dims[1]));
    FL_TRY(fl_expect_shape(call->error, call->inputs[BIAS], &(fl_shape){1, {sums->dims[1]}}));
    return fl_expect_shape(call->error, call->inputs[WEIGHTS],
                           &(fl_shape){2, {sums->dims[1], joined->dims[1]}});
}

static fl_gate_weights describe_weights(const fl_call *call) {
    const fl_tensor *const *inputs = (const fl_tensor *const *)call->inputs;
    return (fl_gate_weights){inputs + WEIGHTS, inputs + BIAS, 1, fl_width_of(call->outputs[SUMS]),
                             fl_width_of(call->outputs[JOINED])};
}

static fl_status basic_plan(fl_call *call) {
    basic_state *state = call->state;
    const fl_gate_weights weights = describe_weights(call);
    const fl_product_problem problem = {
        .arithmetic = is_float(call) ? FL_ARITHMETIC_F32 : FL_ARITHMETIC_Q8,
        .clamp = FL_NO_CLAMP,
        .most_rows = (size_t)call->inputs[INPUT]->shape.dims[0],
    };
    fl_recurrent_init(&state->kernels, call->env->isa);
    FL_TRY(fl_product_plan(call->env, &state->product, &problem, &weights));
    size_t bytes = 0;
    fl_claim(&bytes, fl_tensor_count(call->outputs[SUMS]), sizeof(int32_t));
    state->gates_at = fl_claim(&bytes, weights.height, sizeof(int16_t));
    state->product_at = fl_claim(&bytes, state->product.scratch_bytes, 1);
    return fl_env_reserve_scratch(call->env, bytes);
}

static void multiply(fl_call *call, void *sums) {
    basic_state *state = call->state;
    const fl_tensor *joined = call->outputs[JOINED];
    const size_t batch = (size_t)joined->shape.dims[0];
    char *to = joined->data;
    for (size_t item = 0; item < batch; item++) {
        for (int part = INPUT; part <= LAST_OUTPUT; part++) {
            const size_t bytes = call->inputs[part]->bytes / batch;
            memcpy(to, (const char *)call->inputs[part]->data + item * bytes, bytes);
            to += bytes;
        }
    }
    const fl_gate_weights weights = describe_weights(call);
    const fl_step_rows rows = {joined->data, joined->type, BYTE_ZERO_POINT, 1, batch, 0,
                               weights.depth};
    fl_product_refresh(call->env, &state->product, &weights);
    fl_product_run(call->env, &state->product, &rows, sums,
                   (char *)call->env->scratch + state->product_at);
}

static void finish_floats(const fl_call *call, size_t first, size_t count) {
    const fl_recurrent_kernels *kernels = &((basic_state *)call->state)->kernels;
    const fl_cell_activation squash = {FL_CURVE_TANH};
    const float *sums = (const float *)call->outputs[SUMS]->data + first * FL_GATE_COUNT;
    const fl_cell_gates gates = {sums + INPUT_GATE * count, sums + FORGET_GATE * count,
                                 sums + CANDIDATE * count};
    float *cells = (float *)call->outputs[CELLS]->data + first;
    kernels->update(cells, &gates, count, squash, FL_NO_CLAMP);
    kernels->activate((float *)call->outputs[OUTPUT]->data + first, cells,
                      sums + OUTPUT_GATE * count, count, squash);
}

// TFLite leaves this product to a GEMM library, in which halves round up both times.
static void narrow_sums(const fl_call *call) {
    fl_multiplier multiplier =
        fl_multiplier_for((double)call->inputs[BIAS]->quant.scale * (1 << (15 - FL_GATE_BITS)));
    const int right = multiplier.exponent < 0 ? -multiplier.exponent : 0;
    multiplier.exponent += right;
    const int32_t *from = call->env->scratch;
    int16_t *to = call->outputs[SUMS]->data;
    for (size_t i = 0, count = fl_tensor_count(call->outputs[SUMS]); i < count; i++) {
        to[i] = fl_saturate_q16(
            fl_fixed_product(fl_apply_multiplier(from[i], multiplier), 2, right + 1));
    }
}

static void finish_integers(const fl_call *call, size_t first, size_t count) {
    const basic_state *state = call->state;
    const int16_t *sums = (int16_t *)call->outputs[SUMS]->data + first * FL_GATE_COUNT;
    int16_t *gates = (int16_t *)((char *)call->env->scratch + state->gates_at);
    int16_t *squashed = gates + CANDIDATE * count;
    state->kernels.logistic_q16(gates, sums, count * FL_GATE_COUNT);
    state->kernels.tanh_q16(squashed, sums + CANDIDATE * count, count, FL_GATE_BITS);

    int16_t *cells = (int16_t *)call->outputs[CELLS]->data + first;
    for (size_t i = 0; i < count; i++) {
        const int64_t admitted = fl_fixed_product(gates[INPUT_GATE * count + i], squashed[i], 15);
        const int64_t kept = fl_fixed_product(gates[FORGET_GATE * count + i], cells[i], 15);
        cells[i] = fl_saturate_q16(fl_shift_rounding(admitted, CELL_INTEGER_BITS) + kept);
        squashed[i] =
            fl_saturate_q16((int64_t)cells[i] * (1 << (CELL_INTEGER_BITS - FL_GATE_BITS)));
    }
    state->kernels.tanh_q16(squashed, squashed, count, FL_GATE_BITS);
    uint8_t *output = (uint8_t *)call->outputs[OUTPUT]->data + first;
    for (size_t i = 0; i < count; i++) {
        const int64_t word = fl_fixed_product(gates[OUTPUT_GATE * count + i], squashed[i], 15);
        output[i] =
            (uint8_t)fl_clamp_int(fl_shift_rounding(word, 8) + BYTE_ZERO_POINT, 0, UINT8_MAX);
    }
}

static void carry_over(const fl_call *call, int input, int output) {
    if (fl_input_is_variable(call, input)) {
        memmove(call->inputs[input]->data, call->outputs[output]->data, call->inputs[input]->bytes);
    }
}

static fl_status basic_run(fl_call *call) {
    const fl_tensor *cells = call->outputs[CELLS];
    const size_t count = fl_width_of(cells);
    multiply(call, is_float(call) ? call->outputs[SUMS]->data : call->env->scratch);
    if (!is_float(call)) {
        narrow_sums(call);
    }
    memmove(cells->data, call->inputs[LAST_CELLS]->data, cells->bytes);
    for (size_t first = 0; first < fl_tensor_count(cells); first += count) {
        (is_float(call) ? finish_floats : finish_integers)(call, first, count);
    }
    carry_over(call, LAST_OUTPUT, OUTPUT);
    carry_over(call, LAST_CELLS, CELLS);
    return FL_OK;
}

static void basic_release(fl_call *call) {
    fl_product_release(call->env, &((basic_state *)call->state)->product);
}

enum { VALUES = FL_TYPE(Float32) | FL_TYPE(UInt8), WORDS = FL_TYPE(Float32) | FL_TYPE(Int16) };

const fl_op fl_op_basic_lstm = {
    .inputs = FL_OPERANDS({"input", VALUES, FL_SAME_TYPE, FL_RANK(2)},
                          {"last_output", VALUES, FL_SAME_TYPE, FL_RANK(2)},
                          {"weights", VALUES, FL_SAME_TYPE},
                          {"bias", FL_TYPE(Float32) | FL_TYPE(Int32)}, {"last_cell_state", WORDS}),
    .outputs = FL_OPERANDS({"output", VALUES, FL_SAME_TYPE}, {"cell_state", WORDS},
                           {"joined_inputs", VALUES, FL_SAME_TYPE}, {"gate_sums", WORDS}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_recurrent_params),
    .state_size = sizeof(basic_state),
    .shape = basic_shape,
    .plan = basic_plan,
    .run = basic_run,
    .release = basic_release,
};
