// The plain C reference kernels for integers, comparisons, selections and casts.

#include "kernels/elementwise/elementwise.h"

static bool is_less(uint64_t a, uint64_t b, bool is_signed) {
    return is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t divide_ints(fl_binary_function function, uint64_t a, uint64_t b, bool is_signed) {
    // Zero is refused before this, unless the caller changes an input during the run.
    if (b == 0) {
        return 0;
    }
    if (!is_signed) {
        return function == FL_BINARY_FLOOR_MOD ? a % b : a / b;
    }
    // INT64_MIN / -1 would trap.
    const uint64_t quotient = (int64_t)b == -1 ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    if (function == FL_BINARY_DIV || function == FL_BINARY_TRUNCATE_DIV) {
        return quotient;
    }
    const uint64_t floored = quotient - (quotient * b != a && (int64_t)(a ^ b) < 0);
    return function == FL_BINARY_FLOOR_MOD ? a - floored * b : floored;
}

static uint64_t raise_int(uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent > 0; exponent >>= 1, base *= base) {
        power *= exponent & 1 ? base : 1;
    }
    return power;
}

static uint64_t shift_count(uint64_t count, bool is_signed, size_t bits) {
    if (is_less(count, 0, is_signed)) {
        return 0;
    }
    return count < bits ? count : bits - 1;
}

uint64_t fl_binary_int(const fl_binary *binary, uint64_t a, uint64_t b, bool is_signed,
                       size_t bits) {
    switch (binary->function) {
    case FL_BINARY_ADD:
        return a + b;
    case FL_BINARY_SUB:
        return a - b;
    case FL_BINARY_MUL:
        return a * b;
    case FL_BINARY_MAXIMUM:
        return is_less(a, b, is_signed) ? b : a;
    case FL_BINARY_MINIMUM:
        return is_less(a, b, is_signed) ? a : b;
    case FL_BINARY_SQUARED_DIFFERENCE:
        return (a - b) * (a - b);
    case FL_BINARY_PRELU:
        return is_less(a, 0, is_signed) ? a * b : a;
    case FL_BINARY_POW:
        return raise_int(a, b);
    case FL_BINARY_RELU_GRAD:
        return is_less(0, b, is_signed) ? a : 0;
    case FL_BINARY_RELU6_GRAD:
        return b > 0 && b < 6 ? a : 0;
    case FL_BINARY_AND:
        return a & b;
    case FL_BINARY_OR:
        return a | b;
    case FL_BINARY_XOR:
        return a ^ b;
    case FL_BINARY_SHIFT_LEFT:
        return a << shift_count(b, is_signed, bits);
    case FL_BINARY_SHIFT_RIGHT:
        b = shift_count(b, is_signed, bits);
        return is_signed ? (uint64_t)((int64_t)a >> b) : a >> b;
    default:
        return divide_ints(binary->function, a, b, is_signed);
    }
}

static void binary_i32(const fl_tile *tile, const void *params) {
    const fl_binary *binary = params;
    uint32_t *output = tile->output;
    for (size_t row = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column++) {
            const int32_t *a = fl_tile_at(&tile->inputs[0], row, column);
            const int32_t *b = fl_tile_at(&tile->inputs[1], row, column);
            *output++ = (uint32_t)fl_binary_int(binary, (uint64_t)*a, (uint64_t)*b, true, 32);
        }
    }
}

static void compare(const fl_tile *tile, const fl_binary *binary, bool is_float) {
    uint8_t *output = tile->output;
    for (size_t row = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column++) {
            double values[2];
            for (int i = 0; i < 2; i++) {
                const void *at = fl_tile_at(&tile->inputs[i], row, column);
                values[i] = is_float ? (double)*(const float *)at : (double)*(const int32_t *)at;
            }
            *output++ = fl_compare_reals(fl_outcomes_of(binary->function), values[0], values[1]);
        }
    }
}

static void compare_f32(const fl_tile *tile, const void *params) {
    compare(tile, params, true);
}

static void compare_i32(const fl_tile *tile, const void *params) {
    compare(tile, params, false);
}

static void select_x32(const fl_tile *tile, const void *params) {
    (void)params;
    uint32_t *output = tile->output;
    for (size_t row = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column++) {
            const uint8_t *flag = fl_tile_at(&tile->inputs[0], row, column);
            memmove(output++, fl_tile_at(&tile->inputs[*flag ? 1 : 2], row, column),
                    sizeof *output);
        }
    }
}

static void bitwise(const fl_tile *tile, const void *params) {
    const fl_bitwise *rule = params;
    const fl_binary binary = {rule->function};
    const bool is_logical =
        rule->function == FL_BINARY_MAXIMUM || rule->function == FL_BINARY_MINIMUM;
    uint8_t *output = tile->output;
    for (size_t row = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column++) {
            const uint8_t *a = fl_tile_at(&tile->inputs[0], row, column);
            const uint8_t *b = fl_tile_at(&tile->inputs[1], row, column);
            for (size_t i = 0; i < rule->size; i++) {
                const uint64_t result = fl_binary_int(&binary, a[i], b[i], false, 8);
                *output++ = (uint8_t)(is_logical ? result != 0 : result);
            }
        }
    }
}

static void i32_to_f32(void *to, const void *from, size_t count, const void *params) {
    (void)params;
    for (size_t i = 0; i < count; i++) {
        const float real = (float)((const int32_t *)from)[i];
        memcpy((float *)to + i, &real, sizeof real);
    }
}

static void f32_to_i32(void *to, const void *from, size_t count, const void *params) {
    (void)params;
    for (size_t i = 0; i < count; i++) {
        const double x = ((const float *)from)[i];
        const int32_t whole = isnan(x) ? 0 : (int32_t)fmin(fmax(x, INT32_MIN), INT32_MAX);
        memcpy((int32_t *)to + i, &whole, sizeof whole);
    }
}

static void bool_to_f32(void *to, const void *from, size_t count, const void *params) {
    (void)params;
    for (size_t i = 0; i < count; i++) {
        ((float *)to)[i] = ((const uint8_t *)from)[i] ? 1.0F : 0.0F;
    }
}

void fl_elementwise_init_words(fl_elementwise_kernels *kernels) {
    kernels->binary_i32 = binary_i32;
    kernels->compare_f32 = compare_f32;
    kernels->compare_i32 = compare_i32;
    kernels->select_x32 = select_x32;
    kernels->bitwise = bitwise;
    kernels->i32_to_f32 = i32_to_f32;
    kernels->f32_to_i32 = f32_to_i32;
    kernels->bool_to_f32 = bool_to_f32;
}
