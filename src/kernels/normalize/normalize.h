// Kernels that scale each element by the squares of its neighbours, or of its row or column.

#ifndef FL_KERNELS_NORMALIZE_NORMALIZE_H
#define FL_KERNELS_NORMALIZE_NORMALIZE_H

#include "kernels/clamp.h"
#include "kernels/dispatch.h"

// x * (bias + alpha * s)^-beta, where s sums the squares within `radius` of x. Each window is
// summed afresh, since a running sum would carry one large value's rounding on.
typedef struct fl_response {
    size_t length;
    size_t radius;
    float bias;
    float alpha;
    float beta;
} fl_response;

// One row. `to` may be `from`, and `squares` is room for length + 2 * radius floats.
typedef void fl_response_kernel(float *to, const float *from, float *squares,
                                const fl_response *response);

// Adjacent rows, none of them empty. `to` may be `from`.
typedef struct fl_norm_block {
    float *to;
    const float *from;
    size_t rows;
    size_t width;
    const float *gains;  // Both are optional, and have one for each column.
    const float *biases;
    fl_clamp clamp;
} fl_norm_block;

typedef struct fl_normalize_kernels {
    fl_response_kernel *response;
    // (x - mean) / sqrt(variance + epsilon) * gain + bias, by the statistics of each row.
    void (*rows)(const fl_norm_block *block, bool is_centred, float epsilon);
    // The mean of each column, and the sum of its squares about that.
    void (*moments)(const fl_norm_block *block, float *means, float *squares);
    // (x - mean) * gain + bias
    void (*columns)(const fl_norm_block *block, const float *means);
} fl_normalize_kernels;

void fl_normalize_init(fl_normalize_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_normalize_init, fl_normalize_kernels *kernels);
FL_DECLARE_VECTORS(fl_response_init, fl_normalize_kernels *kernels);

// The reference, which tuned kernels use where the base of the power may not be positive.
fl_response_kernel fl_response_scalar;

#endif
