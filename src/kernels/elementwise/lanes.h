// What the vector files of this family share.

#ifndef FL_KERNELS_ELEMENTWISE_LANES_H
#define FL_KERNELS_ELEMENTWISE_LANES_H

#include "kernels/elementwise/elementwise.h"
#include "kernels/vector_math.h"

// The float functions that take so long that choosing one for each vector costs little.
fl_map_kernel FL_VECTOR_NAME(fl_unary_curves);
fl_tile_kernel FL_VECTOR_NAME(fl_binary_curves);

void FL_VECTOR_NAME(fl_elementwise_init_words)(fl_elementwise_kernels *kernels);

// These two move `lanes` elements of any 32-bit type, at most FL_LANES.
FL_ALWAYS_INLINE void store_lanes(void *to, fl_floats vector, size_t lanes) {
    if (lanes == FL_LANES) {
        fl_store(to, vector);
    } else {
        fl_store_part(to, vector, lanes);
    }
}

FL_ALWAYS_INLINE fl_floats load_operand(const fl_tile_input *input, size_t row, size_t column,
                                        size_t lanes) {
    const void *from = fl_tile_at(input, row, column);
    if (input->step != 0) {
        return fl_load_lanes(from, lanes);
    }
    int32_t bits;
    memcpy(&bits, from, sizeof bits);
    return (fl_floats)((fl_int32s){0} + bits);
}

FL_ALWAYS_INLINE fl_floats keep_where(fl_int32s mask, fl_floats x) {
    return (fl_floats)(mask & (fl_int32s)x);
}

// From 2^23 on, floats have no fraction.
FL_ALWAYS_INLINE fl_floats round_to_even(fl_floats x) {
    const fl_floats magnitude = fl_abs(x);
    return fl_select(magnitude < 0x1p23F, fl_copy_sign((magnitude + 0x1p23F) - 0x1p23F, x), x);
}

// The factors run from the highest power down.
FL_ALWAYS_INLINE fl_floats polynomial(fl_floats x, const float *factors, size_t count) {
    fl_floats sum = fl_splat(factors[0]);
    FL_UNROLL
    for (size_t i = 1; i < count; i++) {
        sum = fl_fma(x, sum, fl_splat(factors[i]));
    }
    return sum;
}

// Twice as wide as a register, so it is never passed to a function, nor compared.
typedef double doubles __attribute__((vector_size(FL_LANES * sizeof(double))));

#define TO_DOUBLES(vector) __builtin_convertvector(vector, doubles)
#define TO_FLOATS(vector) __builtin_convertvector(vector, fl_floats)
#define TO_INT32S(vector) __builtin_convertvector(vector, fl_int32s)

#endif
