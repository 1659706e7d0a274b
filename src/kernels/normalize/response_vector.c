#include <float.h>

#include "kernels/normalize/normalize.h"
#include "kernels/vector_math.h"

// For x from FLT_MIN up, or NaN.
FL_ALWAYS_INLINE fl_floats logarithm(fl_floats x) {
    // x is 2^power times a mantissa between the roots of 1/2 and 2.
    const uint32_t root_of_half = 0x3F3504F3;
    const fl_int32s power = (fl_int32s)((fl_uint32s)x - root_of_half) >> 23;
    const fl_floats mantissa = (fl_floats)((fl_uint32s)x - ((fl_uint32s)power << 23));

    // The logarithm of that is twice the inverse hyperbolic tangent of this.
    const fl_floats ratio = (mantissa - 1) / (mantissa + 1);
    const fl_floats square = ratio * ratio;
    fl_floats series = fl_fma(square, fl_splat(2.0F / 7), fl_splat(2.0F / 5));
    series = fl_fma(square, series, fl_splat(2.0F / 3));
    series = fl_fma(square, series, fl_splat(2));
    const fl_floats whole = __builtin_convertvector(power, fl_floats);
    return fl_select(x < INFINITY, fl_fma(whole, fl_splat(0x1.62e43p-1F), ratio * series), x);
}

// The first window starts at `squares`.
FL_ALWAYS_INLINE void respond(float *to, const float *from, const float *squares,
                              fl_response response, size_t lanes) {
    fl_floats sum = {0};
    for (size_t k = 0; k <= 2 * response.radius; k++) {
        sum += fl_load_lanes(squares + k, lanes);
    }
    const fl_floats factor =
        fl_exp(-response.beta * logarithm(response.bias + response.alpha * sum));
    fl_store_part(to, fl_load_lanes(from, lanes) * factor, lanes);
}

static void response_row(float *to, const float *from, float *squares, const fl_response *shared) {
    const fl_response response = *shared;
    if (!(response.bias >= FLT_MIN && response.alpha >= 0) || response.beta == 0) {
        fl_response_scalar(to, from, squares, shared);
        return;
    }
    const size_t tail = response.length % FL_LANES;
    const size_t body = response.length - tail;
    float *middle = squares + response.radius;
    memset(squares, 0, response.radius * sizeof(float));
    memset(middle + response.length, 0, response.radius * sizeof(float));
    for (size_t i = 0; i < body; i += FL_LANES) {
        fl_store(middle + i, fl_load(from + i) * fl_load(from + i));
    }
    for (size_t i = body; i < response.length; i++) {
        middle[i] = from[i] * from[i];
    }
    for (size_t i = 0; i < body; i += FL_LANES) {
        respond(to + i, from + i, squares + i, response, FL_LANES);
    }
    if (tail > 0) {
        respond(to + body, from + body, squares + body, response, tail);
    }
}

void FL_VECTOR_NAME(fl_response_init)(fl_normalize_kernels *kernels) {
    kernels->response = response_row;
}
