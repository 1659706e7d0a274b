#include "engines/elementwise/binary.h"

#include "engines/elementwise/wide.h"

enum {
    TYPES_ORDERED = FL_TYPES_REAL | FL_TYPE(Bool),
    TYPES_INEXACT = FL_TYPES_FLOAT | FL_TYPES_COMPLEX,
};

typedef struct binary_rule {
    fl_types types;
    bool is_heavy;  // In float32.
    bool has_i32_kernel;
    bool is_bitwise;
    bool divides;
    bool orders;  // It only asks how the operands are ordered, so it can do without scales.
    bool compares;
    bool ignores_scales;
} binary_rule;

static const binary_rule rules[] = {
    [FL_BINARY_ADD] = {FL_TYPES_NUMBER, .has_i32_kernel = true},
    [FL_BINARY_SUB] = {FL_TYPES_NUMBER, .has_i32_kernel = true},
    [FL_BINARY_MUL] = {FL_TYPES_NUMBER, .has_i32_kernel = true},
    [FL_BINARY_DIV] = {FL_TYPES_NUMBER, .has_i32_kernel = true, .divides = true},
    [FL_BINARY_MAXIMUM] = {TYPES_ORDERED, .has_i32_kernel = true, .orders = true},
    [FL_BINARY_MINIMUM] = {TYPES_ORDERED, .has_i32_kernel = true, .orders = true},
    [FL_BINARY_PRELU] = {FL_TYPES_FLOAT | FL_TYPES_SIGNED | FL_TYPE(UInt8)},
    [FL_BINARY_RAMPS] = {FL_TYPE(Float32)},
    [FL_BINARY_SQUARED_DIFFERENCE] = {FL_TYPES_NUMBER, .has_i32_kernel = true},
    [FL_BINARY_POW] = {FL_TYPES_NUMBER, .is_heavy = true},
    [FL_BINARY_ATAN2] = {FL_TYPES_FLOAT, .is_heavy = true},
    [FL_BINARY_DIV_NO_NAN] = {TYPES_INEXACT},
    [FL_BINARY_MUL_NO_NAN] = {TYPES_INEXACT},
    [FL_BINARY_RELU_GRAD] = {FL_TYPES_REAL},
    [FL_BINARY_RELU6_GRAD] = {FL_TYPES_REAL},
    [FL_BINARY_LEAKY_RELU_GRAD] = {FL_TYPES_FLOAT},
    [FL_BINARY_LOGISTIC_GRAD] = {TYPES_INEXACT},
    [FL_BINARY_TANH_GRAD] = {TYPES_INEXACT},
    [FL_BINARY_SQRT_GRAD] = {TYPES_INEXACT},
    [FL_BINARY_RSQRT_GRAD] = {TYPES_INEXACT},
    [FL_BINARY_RECIPROCAL_GRAD] = {TYPES_INEXACT},
    [FL_BINARY_ELU_GRAD] = {FL_TYPES_FLOAT},
    [FL_BINARY_SELU_GRAD] = {FL_TYPES_FLOAT},
    [FL_BINARY_SOFTPLUS_GRAD] = {FL_TYPES_FLOAT},
    [FL_BINARY_SOFTSIGN_GRAD] = {FL_TYPES_FLOAT},
    [FL_BINARY_XDIVY] = {TYPES_INEXACT},
    [FL_BINARY_XLOGY] = {TYPES_INEXACT},
    [FL_BINARY_XLOG1PY] = {TYPES_INEXACT},
    [FL_BINARY_TRUNCATE_DIV] = {FL_TYPES_REAL, .has_i32_kernel = true, .divides = true},
    [FL_BINARY_FLOOR_DIV] = {FL_TYPES_REAL, .has_i32_kernel = true, .divides = true},
    [FL_BINARY_FLOOR_ROUNDED_DIV] = {FL_TYPES_REAL, .has_i32_kernel = true, .divides = true},
    [FL_BINARY_FLOOR_MOD] = {FL_TYPES_REAL, .has_i32_kernel = true, .divides = true},
    [FL_BINARY_AND] = {FL_TYPES_INTEGER, .is_bitwise = true, .ignores_scales = true},
    [FL_BINARY_OR] = {FL_TYPES_INTEGER, .is_bitwise = true, .ignores_scales = true},
    [FL_BINARY_XOR] = {FL_TYPES_INTEGER, .is_bitwise = true, .ignores_scales = true},
    [FL_BINARY_SHIFT_LEFT] = {FL_TYPES_INTEGER, .has_i32_kernel = true, .ignores_scales = true},
    [FL_BINARY_SHIFT_RIGHT] = {FL_TYPES_INTEGER, .has_i32_kernel = true, .ignores_scales = true},
    [FL_BINARY_EQUAL] = {FL_TYPES_CONVERTIBLE, .orders = true, .compares = true},
    [FL_BINARY_NOT_EQUAL] = {FL_TYPES_CONVERTIBLE, .orders = true, .compares = true},
    [FL_BINARY_LESS] = {FL_TYPES_REAL, .orders = true, .compares = true},
    [FL_BINARY_LESS_EQUAL] = {FL_TYPES_REAL, .orders = true, .compares = true},
    [FL_BINARY_GREATER] = {FL_TYPES_REAL, .orders = true, .compares = true},
    [FL_BINARY_GREATER_EQUAL] = {FL_TYPES_REAL, .orders = true, .compares = true},
};

static void decode_operand(const fl_encoding *encoding, fl_block *block, const void *from,
                           size_t step, size_t count) {
    fl_decode(encoding, block, from, step ? count : 1);
    for (size_t i = 1; step == 0 && i < count; i++) {
        if (fl_type_in(encoding->type, FL_TYPES_COMPLEX)) {
            block->complexes[i] = block->complexes[0];
        } else {
            block->uints[i] = block->uints[0];
        }
    }
}

static void binary_wide(const fl_tile *tile, const void *params) {
    const fl_binary_plan *plan = params;
    char *output = tile->output;
    for (size_t row = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column += FL_BLOCK) {
            const size_t count = fl_min_size(tile->columns - column, FL_BLOCK);
            fl_block blocks[2];
            for (int i = 0; i < 2; i++) {
                const fl_tile_input *input = &tile->inputs[i];
                decode_operand(&plan->inputs[i], &blocks[i], fl_tile_at(input, row, column),
                               input->step, count);
            }
            if (rules[plan->binary.function].compares) {
                fl_compare_blocks(plan->binary.function, fl_encoding_wide_type(&plan->inputs[0]),
                                  (uint8_t *)output, &blocks[0], &blocks[1], count);
            } else {
                fl_combine_blocks(plan->binary, &plan->output, &blocks[0], &blocks[1], count);
                fl_encode(&plan->output, output, &blocks[0], count);
            }
            output += count * plan->broadcast.output_size;
        }
    }
}

// False if the 8-bit kernel does not serve this function or these scales.
static bool prepare_q8(fl_q8_params *q8, fl_binary binary, const fl_tensor *a, const fl_tensor *b,
                       const fl_tensor *output) {
    *q8 = (fl_q8_params){.function = binary.function};
    fl_q8_set_input(q8, 0, a);
    fl_q8_set_input(q8, 1, b);
    fl_q8_set_output(q8, output, binary.clamp);
    switch (binary.function) {
    case FL_BINARY_ADD:
    case FL_BINARY_SUB:
        q8->function = FL_BINARY_ADD;
        q8->scales[0] = fl_q8_sum_scale(a->quant.scale / output->quant.scale);
        q8->scales[1] = fl_q8_sum_scale(b->quant.scale / output->quant.scale);
        q8->scales[1] *= binary.function == FL_BINARY_SUB ? -1.0F : 1.0F;
        break;
    case FL_BINARY_MUL:
        q8->scales[0] = a->quant.scale * b->quant.scale / output->quant.scale;
        break;
    case FL_BINARY_PRELU:
        q8->scales[0] = a->quant.scale * b->quant.scale / output->quant.scale;
        q8->scales[1] = a->quant.scale / output->quant.scale;
        break;
    case FL_BINARY_MAXIMUM:
    case FL_BINARY_MINIMUM:
        return fl_tensor_same_encoding(a, output) && fl_tensor_same_encoding(b, output);
    default:
        return false;
    }
    return q8->scales[0] <= FL_Q8_MAX_SCALE && fabsf(q8->scales[1]) <= FL_Q8_MAX_SCALE;
}

static fl_status choose_encodings(fl_error *error, fl_binary_plan *plan, const fl_tensor *a,
                                  const fl_tensor *b, const fl_tensor *output) {
    const binary_rule *rule = &rules[plan->binary.function];
    if (!fl_type_in(a->type, rule->types)) {
        return FL_FAIL(error, "it is not defined for %s", fl_type_name(a->type));
    }
    const int scales = rule->ignores_scales ? 0
                                            : fl_computes_quantized(a) + fl_computes_quantized(b) +
                                                  fl_computes_quantized(output);
    const bool quantized = rule->orders ? scales + rule->compares == 3 : scales > 0;
    const TfLiteType result = rule->compares ? kTfLiteBool : a->type;
    // Quantised results may change their type, as when a product of int16 gives int8.
    const bool may_differ = !rule->compares && scales == 3;
    if (b->type != a->type && !may_differ) {
        return FL_FAIL(error, "input '%s' has type %s, but must be %s", b->name,
                       fl_type_name(b->type), fl_type_name(a->type));
    }
    if (output->type != result && !may_differ) {
        return FL_FAIL(error, "output '%s' has type %s, but must be %s", output->name,
                       fl_type_name(output->type), fl_type_name(result));
    }
    FL_TRY(fl_encoding_of(error, a, quantized, &plan->inputs[0]));
    FL_TRY(fl_encoding_of(error, b, quantized, &plan->inputs[1]));
    return fl_encoding_of(error, output, quantized && !rule->compares, &plan->output);
}

static void choose_kernel(fl_isa isa, fl_binary_plan *plan, const fl_tensor *a, const fl_tensor *b,
                          const fl_tensor *output) {
    const fl_binary_function function = plan->binary.function;
    const binary_rule *rule = &rules[function];
    const size_t size = fl_type_size(a->type);
    fl_broadcast *broadcast = &plan->broadcast;
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, isa);
    if (rule->compares && (a->type == kTfLiteFloat32 || a->type == kTfLiteInt32)) {
        broadcast->kernel = a->type == kTfLiteFloat32 ? kernels.compare_f32 : kernels.compare_i32;
    } else if (a->type == kTfLiteFloat32 && function <= FL_BINARY_RSQRT_GRAD) {
        broadcast->kernel = kernels.binary_f32;
    } else if (plan->is_plain_int32 && rule->has_i32_kernel) {
        broadcast->kernel = kernels.binary_i32;
    } else if (rule->is_bitwise || (a->type == kTfLiteBool && !rule->compares)) {
        plan->bitwise = (fl_bitwise){function, size};
        broadcast->kernel = kernels.bitwise;
        broadcast->params = &plan->bitwise;
    } else if (plan->output.quantized && size == 1 && output->type == a->type &&
               b->type == a->type && prepare_q8(&plan->q8, plan->binary, a, b, output)) {
        broadcast->kernel = kernels.binary_q8;
        broadcast->params = &plan->q8;
    } else {
        broadcast->kernel = binary_wide;
        broadcast->params = plan;
        broadcast->cost = FL_COST_WIDE;
    }
}

fl_status fl_plan_binary(fl_env *env, fl_binary_plan *plan, fl_binary binary, const fl_tensor *a,
                         const fl_tensor *b, const fl_tensor *output) {
    const binary_rule *rule = &rules[binary.function];
    plan->binary = binary;
    plan->is_plain_int32 = a->type == kTfLiteInt32 && !fl_has_bounds(binary.clamp);
    plan->checks_divisor = rule->divides && fl_type_in(b->type, FL_TYPES_INTEGER);
    FL_TRY(choose_encodings(&env->error, plan, a, b, output));
    plan->checks_exponent = binary.function == FL_BINARY_POW &&
                            fl_type_in(b->type, FL_TYPES_SIGNED) && !plan->output.quantized;

    plan->broadcast = (fl_broadcast){
        .params = &plan->binary,
        .cost = rule->is_heavy ? FL_COST_HEAVY : FL_COST_LIGHT,
        .input_count = 2,
        .input_sizes = {fl_type_size(a->type), fl_type_size(b->type)},
        .output_size = fl_type_size(output->type),
    };
    choose_kernel(env->isa, plan, a, b, output);
    return FL_OK;
}

// Loops count with int32 scalars, for which tiles and blocks would be nearly all the cost.
static void run_one_int32(const fl_binary *binary, int32_t a, int32_t b, void *output) {
    if (rules[binary->function].compares) {
        *(uint8_t *)output = fl_has_outcome(fl_outcomes_of(binary->function), a < b, a == b, b < a);
    } else {
        *(uint32_t *)output = (uint32_t)fl_binary_int(binary, (uint64_t)a, (uint64_t)b, true, 32);
    }
}

fl_status fl_run_binary(fl_env *env, const fl_binary_plan *plan, const fl_tensor *a,
                        const fl_tensor *b, fl_tensor *output) {
    const int32_t zero = plan->inputs[1].zero_point;
    if (plan->checks_divisor && fl_tensor_holds(b, zero, zero)) {
        return FL_FAIL(&env->error, "integer division by zero: '%s' holds a 0", b->name);
    }
    if (plan->checks_exponent && fl_tensor_holds(b, INT64_MIN, -1)) {
        return FL_FAIL(&env->error, "an integer has no negative power, but '%s' asks for one",
                       b->name);
    }
    if (plan->is_plain_int32 && plan->broadcast.count == 1) {
        run_one_int32(&plan->binary, *(const int32_t *)a->data, *(const int32_t *)b->data,
                      output->data);
    } else {
        fl_broadcast_run(env, &plan->broadcast, (const void *[]){a->data, b->data}, output->data);
    }
    return FL_OK;
}
