// The kernels of the norms. Squares are summed about a mean that is found first.

#include "kernels/normalize/normalize.h"
#include "kernels/vector_math.h"

// Independent chains, to hide the latency of each step.
enum { CHAINS = 4 };

FL_ALWAYS_INLINE fl_floats add_term(fl_floats sum, fl_floats x, const fl_floats *mean) {
    return mean ? fl_fma(x - *mean, x - *mean, sum) : sum + x;
}

// Sums `count` vectors that are `stride` apart or, given their mean, their squares about it.
FL_ALWAYS_INLINE fl_floats sum_vectors(const float *from, size_t count, size_t stride, size_t lanes,
                                       const fl_floats *mean) {
    fl_floats sums[CHAINS] = {{0}};
    size_t i = 0;
    for (; i + CHAINS <= count; i += CHAINS) {
        FL_UNROLL
        for (size_t k = 0; k < CHAINS; k++) {
            sums[k] = add_term(sums[k], fl_load_lanes(from + (i + k) * stride, lanes), mean);
        }
    }
    for (; i < count; i++) {
        sums[0] = add_term(sums[0], fl_load_lanes(from + i * stride, lanes), mean);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// The same over a row. Every lane holds the result.
FL_ALWAYS_INLINE fl_floats sum_row(const float *from, size_t width, const fl_floats *mean) {
    fl_floats sum = sum_vectors(from, width / FL_LANES, FL_LANES, FL_LANES, mean);
    FL_UNROLL
    for (int distance = FL_LANES / 2; distance > 0; distance /= 2) {
        fl_floats swapped = sum;
        FL_UNROLL
        for (int lane = 0; lane < FL_LANES; lane++) {
            swapped[lane] = sum[lane ^ distance];
        }
        sum += swapped;
    }
    for (size_t i = width - width % FL_LANES; i < width; i++) {
        sum = add_term(sum, fl_splat(from[i]), mean);
    }
    return sum;
}

// The `lanes` from `column` on, in the row that starts at `first`.
FL_ALWAYS_INLINE void finish(const fl_norm_block *block, size_t first, size_t column,
                             fl_floats mean, fl_floats factor, size_t lanes) {
    fl_floats x = (fl_load_lanes(block->from + first + column, lanes) - mean) * factor;
    x = block->gains ? x * fl_load_lanes(block->gains + column, lanes) : x;
    x = block->biases ? x + fl_load_lanes(block->biases + column, lanes) : x;
    fl_store_part(block->to + first + column, fl_clamp_floats(x, block->clamp), lanes);
}

// Each stage takes several rows, so that one need not wait for the end of its sum.
static void normalize_rows(const fl_norm_block *shared, bool is_centred, float epsilon) {
    const fl_norm_block block = *shared;
    const size_t body = block.width - block.width % FL_LANES;
    const float width = (float)block.width;
    for (size_t top = 0; top < block.rows; top += CHAINS) {
        const size_t rows = fl_min_size(CHAINS, block.rows - top);
        const float *from = block.from + top * block.width;
        fl_floats means[CHAINS] = {{0}};
        fl_floats factors[CHAINS];
        for (size_t r = 0; is_centred && r < rows; r++) {
            means[r] = sum_row(from + r * block.width, block.width, NULL) / width;
        }
        for (size_t r = 0; r < rows; r++) {
            const fl_floats squares = sum_row(from + r * block.width, block.width, &means[r]);
            factors[r] = 1 / fl_sqrt(squares / width + epsilon);
        }
        for (size_t r = 0; r < rows; r++) {
            const size_t first = (top + r) * block.width;
            for (size_t column = 0; column < body; column += FL_LANES) {
                finish(&block, first, column, means[r], factors[r], FL_LANES);
            }
            if (body < block.width) {
                finish(&block, first, body, means[r], factors[r], block.width % FL_LANES);
            }
        }
    }
}

FL_ALWAYS_INLINE void measure_columns(const fl_norm_block *block, size_t column, float *means,
                                      float *squares, size_t lanes) {
    const float *from = block->from + column;
    const fl_floats mean =
        sum_vectors(from, block->rows, block->width, lanes, NULL) / (float)block->rows;
    fl_store_part(means + column, mean, lanes);
    fl_store_part(squares + column, sum_vectors(from, block->rows, block->width, lanes, &mean),
                  lanes);
}

static void find_moments(const fl_norm_block *block, float *means, float *squares) {
    const size_t body = block->width - block->width % FL_LANES;
    for (size_t column = 0; column < body; column += FL_LANES) {
        measure_columns(block, column, means, squares, FL_LANES);
    }
    if (body < block->width) {
        measure_columns(block, body, means, squares, block->width % FL_LANES);
    }
}

static void normalize_columns(const fl_norm_block *shared, const float *means) {
    const fl_norm_block block = *shared;
    const size_t tail = block.width % FL_LANES;
    const size_t body = block.width - tail;
    for (size_t first = 0; first < block.rows * block.width; first += block.width) {
        for (size_t column = 0; column < body; column += FL_LANES) {
            finish(&block, first, column, fl_load(means + column), fl_splat(1), FL_LANES);
        }
        if (tail > 0) {
            finish(&block, first, body, fl_load_part(means + body, tail), fl_splat(1), tail);
        }
    }
}

void FL_VECTOR_NAME(fl_normalize_init)(fl_normalize_kernels *kernels) {
    kernels->rows = normalize_rows;
    kernels->moments = find_moments;
    kernels->columns = normalize_columns;
}
