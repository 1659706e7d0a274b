// Kernels that scale each element by the squares of its neighbours.

#ifndef FL_KERNELS_NORMALIZE_NORMALIZE_H
#define FL_KERNELS_NORMALIZE_NORMALIZE_H

#include "base/common.h"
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

typedef struct fl_normalize_kernels {
    fl_response_kernel *response;
} fl_normalize_kernels;

void fl_normalize_init(fl_normalize_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_normalize_init, fl_normalize_kernels *kernels);

// The reference, which tuned kernels use where the base of the power may not be positive.
fl_response_kernel fl_response_scalar;

#endif
