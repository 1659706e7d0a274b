// Kernels that fold many elements into one, and the softmaxes, which are built on such folds.

#ifndef FL_KERNELS_REDUCE_REDUCE_H
#define FL_KERNELS_REDUCE_REDUCE_H

#include <math.h>

#include "kernels/dispatch.h"

// Each keeps NaN.
typedef enum fl_fold {
    FL_FOLD_SUM,
    FL_FOLD_PRODUCT,
    FL_FOLD_MAX,
    FL_FOLD_MIN,
    FL_FOLD_COUNT,
} fl_fold;

// The longest that a call may fold. Within these a float sum stays accurate, and an 8-bit sum is
// exact as a float and, down a column, fits in 16 bits.
enum { FL_FOLD_MOST_IN_ROW = 2048, FL_FOLD_MOST_IN_COLUMN = 128 };

// A `row` kernel folds `length` adjacent elements into one result. A `columns` kernel folds
// `length` rows, `stride` elements apart, into one row of `columns` results.
typedef struct fl_fold_args {
    const void *input;
    void *output;
    size_t length;
    size_t columns;
    size_t stride;

    // An 8-bit element counts as (byte ^ flip) - offset, so flip is 0x80 for int8. Sums are floats.
    uint8_t flip;
    uint8_t offset;
} fl_fold_args;

typedef void fl_fold_kernel(const fl_fold_args *args);

typedef struct fl_fold_kernels {
    fl_fold_kernel *row;
    fl_fold_kernel *columns;
} fl_fold_kernels;

// One row, times `beta`, which must not be negative or zero. `output` may be `input`.
typedef void fl_softmax_kernel(float *output, const float *input, size_t length, float beta);

// The softmax of scale * value + term down each column, in place. The kernel may go on to the end
// of a vector, so the stride is a multiple of that.
typedef struct fl_softmax_columns {
    float *values;
    size_t length;
    size_t columns;
    size_t stride;
    float scale;

    // At most one is given: terms that are laid out as the values are, or one for each row.
    const float *terms;
    const float *row_terms;
    size_t row_term_stride;
} fl_softmax_columns;

typedef void fl_column_softmax_kernel(const fl_softmax_columns *args);

// Rows of bytes, in each of which the first greatest `byte ^ flips` is sought.
typedef struct fl_argmax_rows {
    const uint8_t *bytes;
    size_t count;
    size_t length;
    uint8_t flips;
} fl_argmax_rows;

typedef void fl_argmax_kernel(int64_t *positions, fl_argmax_rows rows);

typedef struct fl_reduce_kernels {
    fl_fold_kernels f32[FL_FOLD_COUNT];
    fl_fold_kernels sum_q8;
    fl_argmax_kernel *argmax_q8;
    fl_softmax_kernel *softmax;
    fl_softmax_kernel *log_softmax;
    fl_column_softmax_kernel *column_softmax;
} fl_reduce_kernels;

void fl_reduce_init(fl_reduce_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_reduce_init, fl_reduce_kernels *kernels);
void fl_reduce_init_q8_avx2(fl_reduce_kernels *kernels);
void fl_reduce_init_q8_neon(fl_reduce_kernels *kernels);

// The reference, which tuned kernels use for fewer columns than fill a vector.
void fl_sum_columns_q8(const fl_fold_args *args);

// And that for long rows, and for those near the end of the input.
void fl_argmax_q8(int64_t *positions, fl_argmax_rows rows);

static inline uint8_t fl_best_byte_key(const uint8_t *bytes, size_t count, uint8_t flips) {
    uint8_t best = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t key = bytes[i] ^ flips;
        best = key > best ? key : best;
    }
    return best;
}

// What folding nothing gives.
static inline float fl_fold_identity(fl_fold fold) {
    static const float identities[FL_FOLD_COUNT] = {0, 1, -INFINITY, INFINITY};
    return identities[fold];
}

static inline double fl_fold_reals(fl_fold fold, double a, double b) {
    switch (fold) {
    case FL_FOLD_SUM:
        return a + b;
    case FL_FOLD_PRODUCT:
        return a * b;
    case FL_FOLD_MAX:
        return b > a || isnan(b) ? b : a;
    default:
        return b < a || isnan(b) ? b : a;
    }
}

#endif
