#include "kernels/recurrent/recurrent.h"
#include "kernels/vector_math.h"

// The vector at element `at` of an array of `count`.
FL_ALWAYS_INLINE fl_floats load(const float *from, size_t at, size_t count) {
    return at + FL_LANES <= count ? fl_load(from + at) : fl_load_part(from + at, count - at);
}

FL_ALWAYS_INLINE void store(float *to, size_t at, size_t count, fl_floats vector) {
    if (at + FL_LANES <= count) {
        fl_store(to + at, vector);
    } else {
        fl_store_part(to + at, vector, count - at);
    }
}

FL_ALWAYS_INLINE float add_lanes(fl_floats vector) {
    float sum = 0;
    FL_UNROLL
    for (size_t lane = 0; lane < FL_LANES; lane += 2) {
        sum += vector[lane] + vector[lane + 1];
    }
    return sum;
}

static void accumulate(float *to, const float *a, const float *b, size_t count) {
    for (size_t i = 0; i < count; i += FL_LANES) {
        const fl_floats factor = b ? load(b, i, count) : fl_splat(1);
        store(to, i, count, fl_fma(load(a, i, count), factor, load(to, i, count)));
    }
}

static void normalize(float *row, const float *weights, const float *bias, size_t count) {
    fl_floats sums = {0};
    for (size_t i = 0; i < count; i += FL_LANES) {
        sums += load(row, i, count);
    }
    const float mean = add_lanes(sums) / (float)count;
    for (size_t i = 0; i < count; i += FL_LANES) {
        store(row, i, count, load(row, i, count) - mean);
    }
    fl_floats squares = {0};
    for (size_t i = 0; i < count; i += FL_LANES) {
        const fl_floats deviation = load(row, i, count);
        squares = fl_fma(deviation, deviation, squares);
    }
    const float factor = 1 / sqrtf(add_lanes(squares) / (float)count + FL_NORM_EPSILON);
    for (size_t i = 0; i < count; i += FL_LANES) {
        const fl_floats normal = load(row, i, count) * factor;
        store(row, i, count, fl_fma(normal, load(weights, i, count), load(bias, i, count)));
    }
}

FL_ALWAYS_INLINE fl_floats apply(fl_cell_activation activation, fl_floats x) {
    switch (activation.curve) {
    case FL_CURVE_TANH:
        return fl_tanh(x);
    case FL_CURVE_LOGISTIC:
        return fl_logistic(x);
    case FL_CURVE_SIGN_BIT:
        return fl_select((fl_int32s)x < 0, fl_splat(1), fl_splat(0));
    default:
        return fl_clamp_floats(x, activation.clamp);
    }
}

static void activate(float *to, const float *from, const float *gate, size_t count,
                     fl_cell_activation activation) {
    for (size_t i = 0; i < count; i += FL_LANES) {
        const fl_floats result = apply(activation, load(from, i, count));
        store(to, i, count, gate ? result * fl_logistic(load(gate, i, count)) : result);
    }
}

static void update(float *cell, const fl_cell_gates *gates, size_t count,
                   fl_cell_activation activation, fl_clamp clip) {
    const fl_cell_gates sums = *gates;
    for (size_t i = 0; i < count; i += FL_LANES) {
        const fl_floats kept = fl_logistic(load(sums.forget, i, count));
        const fl_floats admitted = sums.input ? fl_logistic(load(sums.input, i, count)) : 1 - kept;
        const fl_floats candidate = apply(activation, load(sums.candidate, i, count));
        const fl_floats result = fl_fma(candidate, admitted, load(cell, i, count) * kept);
        store(cell, i, count, fl_clamp_floats(result, clip));
    }
}

static void dot_rows(float *to, const float *a, const float *b, size_t rows, size_t length) {
    for (size_t row = 0; row < rows; row++, a += length, b += length) {
        fl_floats sums = {0};
        for (size_t i = 0; i < length; i += FL_LANES) {
            sums = fl_fma(load(a, i, length), load(b, i, length), sums);
        }
        to[row] = add_lanes(sums);
    }
}

void FL_VECTOR_NAME(fl_recurrent_init)(fl_recurrent_kernels *kernels) {
    kernels->accumulate = accumulate;
    kernels->normalize = normalize;
    kernels->activate = activate;
    kernels->update = update;
    kernels->dot_rows = dot_rows;
}
