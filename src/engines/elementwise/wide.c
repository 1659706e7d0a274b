#include "engines/elementwise/wide.h"

#include <complex.h>

uint64_t fl_clamp_wide_int(uint64_t value, bool is_signed, fl_clamp clamp) {
    const double real = is_signed ? (double)(int64_t)value : (double)value;
    if (real < clamp.min || real > clamp.max) {
        return (uint64_t)(int64_t)(real < clamp.min ? clamp.min : clamp.max);
    }
    return value;
}

static double complex combine_complexes(fl_binary_function function, double complex a,
                                        double complex b) {
    switch (function) {
    case FL_BINARY_ADD:
        return a + b;
    case FL_BINARY_SUB:
        return a - b;
    case FL_BINARY_MUL:
        return a * b;
    case FL_BINARY_DIV:
        return a / b;
    case FL_BINARY_POW:
        return b == 0 ? 1 : cpow(a, b);
    case FL_BINARY_DIV_NO_NAN:
        return b == 0 ? 0 : a / b;
    case FL_BINARY_MUL_NO_NAN:
        return b == 0 ? 0 : a * b;
    case FL_BINARY_XDIVY:
        return a == 0 ? 0 : a / b;
    case FL_BINARY_XLOGY:
        return a == 0 ? 0 : a * clog(b);
    case FL_BINARY_XLOG1PY:
        return a == 0 ? 0 : a * clog(1 + b);
    case FL_BINARY_LOGISTIC_GRAD:
        return b * a * (1 - a);
    case FL_BINARY_TANH_GRAD:
        return b * (1 - a * a);
    case FL_BINARY_SQRT_GRAD:
        return b == 0 ? 0 : 0.5 * b / conj(a);
    case FL_BINARY_RSQRT_GRAD:
        return b == 0 ? 0 : -0.5 * b * conj(a * a * a);
    case FL_BINARY_RECIPROCAL_GRAD:
        return b == 0 ? 0 : -b * conj(a * a);
    default:
        return conj(a - b) * (a - b);
    }
}

// Rounds or wraps each element as storing it would.
static void round_to_type(const fl_encoding *encoding, fl_block *block, size_t count) {
    fl_block stored;
    fl_encode(encoding, &stored, block, count);
    fl_decode(encoding, block, &stored, count);
}

// The commonest functions get loops of their own, without a call for each element.
#define COMBINE_EACH(member, result, type) \
    for (size_t i = 0; i < count; i++) {   \
        const type x = a->member[i];       \
        const type y = b->member[i];       \
        a->member[i] = (result);           \
    }

static void combine_int_blocks(fl_binary binary, const fl_encoding *result, fl_block *a,
                               const fl_block *b, size_t count) {
    const bool is_signed = result->type != kTfLiteUInt64;
    const size_t bits = fl_type_bits(result->type);
    if (binary.function == FL_BINARY_ADD) {
        COMBINE_EACH(uints, x + y, uint64_t)
    } else if (binary.function == FL_BINARY_SUB) {
        COMBINE_EACH(uints, x - y, uint64_t)
    } else if (binary.function == FL_BINARY_MUL) {
        COMBINE_EACH(uints, x * y, uint64_t)
    } else if (binary.function == FL_BINARY_SHIFT_RIGHT && is_signed) {
        COMBINE_EACH(ints, x >> fl_clamp_int(y, 0, (int64_t)bits - 1), int64_t)
    } else {
        COMBINE_EACH(uints, fl_binary_int(&binary, x, y, is_signed, bits), uint64_t)
    }
    if (fl_has_bounds(binary.clamp)) {
        round_to_type(result, a, count);
        for (size_t i = 0; i < count; i++) {
            a->uints[i] = fl_clamp_wide_int(a->uints[i], is_signed, binary.clamp);
        }
    }
}

static void combine_real_blocks(fl_binary binary, const fl_encoding *result, fl_block *a,
                                const fl_block *b, size_t count) {
    switch (binary.function) {
    case FL_BINARY_ADD:
        COMBINE_EACH(reals, x + y, double)
        break;
    case FL_BINARY_SUB:
        COMBINE_EACH(reals, x - y, double)
        break;
    case FL_BINARY_MUL:
        COMBINE_EACH(reals, x * y, double)
        break;
    case FL_BINARY_DIV:
        COMBINE_EACH(reals, x / y, double)
        break;
    default:
        COMBINE_EACH(reals, fl_binary_real(&binary, x, y), double)
    }
    const bool truncates = binary.function == FL_BINARY_TRUNCATE_DIV;
    if (truncates || binary.function == FL_BINARY_FLOOR_ROUNDED_DIV) {
        round_to_type(result, a, count);
        for (size_t i = 0; i < count; i++) {
            a->reals[i] = truncates ? trunc(a->reals[i]) : floor(a->reals[i]);
        }
    }
    for (size_t i = 0; fl_has_bounds(binary.clamp) && i < count; i++) {
        a->reals[i] = fl_clamp_real(a->reals[i], binary.clamp);
    }
}

void fl_combine_blocks(fl_binary binary, const fl_encoding *result, fl_block *a, const fl_block *b,
                       size_t count) {
    switch (fl_encoding_wide_type(result)) {
    case kTfLiteFloat64:
        combine_real_blocks(binary, result, a, b, count);
        break;
    case kTfLiteComplex128:
        for (size_t i = 0; i < count; i++) {
            a->complexes[i] = combine_complexes(binary.function, a->complexes[i], b->complexes[i]);
        }
        break;
    default:
        combine_int_blocks(binary, result, a, b, count);
    }
}

void fl_compare_blocks(fl_binary_function function, TfLiteType wide_type, uint8_t *results,
                       const fl_block *a, const fl_block *b, size_t count) {
    const unsigned outcomes = fl_outcomes_of(function);
    if (wide_type == kTfLiteFloat64) {
        for (size_t i = 0; i < count; i++) {
            results[i] = fl_compare_reals(outcomes, a->reals[i], b->reals[i]);
        }
    } else if (wide_type == kTfLiteComplex128) {
        for (size_t i = 0; i < count; i++) {
            results[i] = fl_has_outcome(outcomes, false, a->complexes[i] == b->complexes[i], false);
        }
    } else {
        // Flipping the top bit puts signed integers in the order of unsigned ones.
        const uint64_t sign = wide_type == kTfLiteInt64 ? UINT64_C(1) << 63 : 0;
        for (size_t i = 0; i < count; i++) {
            const uint64_t x = a->uints[i] ^ sign;
            const uint64_t y = b->uints[i] ^ sign;
            results[i] = fl_has_outcome(outcomes, x < y, x == y, y < x);
        }
    }
}
