// The float kernels. Each transform runs down the columns, and then along the rows.

#include "kernels/vector_math.h"

typedef float element;
typedef fl_floats lanes;

FL_ALWAYS_INLINE lanes multiply_add(const char *word, lanes weights, lanes sums) {
    return fl_fma(fl_splat(*(const float *)word), weights, sums);
}

#include "kernels/winograd/multiply.h"

enum { SIDE = FL_WINOGRAD_SIDE, WIDE_TAPS = 5 };

FL_ALWAYS_INLINE lanes add_times(lanes sum, float factor, lanes term) {
    return fl_fma(fl_splat(factor), term, sum);
}

// The points are 0, near, -near, far, -far and infinity.
FL_ALWAYS_INLINE void spread_inputs(lanes *to, size_t step, const lanes from[SIDE]) {
    const float nodes[2] = {FL_WINOGRAD_NEAR, FL_WINOGRAD_FAR};
    const float squares[2] = {nodes[0] * nodes[0], nodes[1] * nodes[1]};
    const float product = squares[0] * squares[1];
    const float sum = squares[0] + squares[1];
    to[0] = add_times(add_times(from[4], -sum, from[2]), product, from[0]);
    to[5 * step] = add_times(add_times(from[5], -sum, from[3]), product, from[1]);
    FL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        const lanes even = add_times(from[4], -squares[1 - i], from[2]);
        const lanes odd = add_times(from[3], -squares[1 - i], from[1]);
        to[(1 + 2 * i) * step] = add_times(even, nodes[i], odd);
        to[(2 + 2 * i) * step] = add_times(even, -nodes[i], odd);
    }
}

static void transform_input(void *to, const fl_winograd_patch *patch, size_t first, size_t depth) {
    const size_t step = depth / FL_LANES;
    for (size_t v = 0; v < step; v++) {
        lanes half[FL_WINOGRAD_POINTS];
        ROLLED
        for (size_t x = 0; x < SIDE; x++) {
            lanes line[SIDE];
            FL_UNROLL
            for (size_t y = 0; y < SIDE; y++) {
                line[y] =
                    fl_load((const float *)patch->pixels[y * SIDE + x] + first + v * FL_LANES);
            }
            spread_inputs(half + x, SIDE, line);
        }
        ROLLED
        for (size_t y = 0; y < SIDE; y++) {
            lanes line[SIDE];
            FL_UNROLL
            for (size_t x = 0; x < SIDE; x++) {
                line[x] = half[y * SIDE + x];
            }
            spread_inputs((lanes *)to + y * SIDE * step + v, step, line);
        }
    }
}

// Evaluates the taps as a polynomial.
FL_ALWAYS_INLINE void spread_taps(lanes *to, size_t step, const lanes *from, const size_t taps) {
    to[0] = from[0];
    FL_UNROLL
    for (size_t i = 0; i < 2; i++) {
        const float node = i ? FL_WINOGRAD_FAR : FL_WINOGRAD_NEAR;
        const bool is_wide = taps == WIDE_TAPS;
        const lanes upper = is_wide ? add_times(from[2], node * node, from[4]) : from[2];
        const lanes even = add_times(from[0], node * node, upper);
        const lanes odd = is_wide ? add_times(from[1], node * node, from[3]) : from[1];
        to[(1 + 2 * i) * step] = add_times(even, node, odd);
        to[(2 + 2 * i) * step] = add_times(even, -node, odd);
    }
    to[5 * step] = from[taps - 1];
}

FL_ALWAYS_INLINE void transform_window(lanes *to, const fl_winograd_window *shared, size_t depth,
                                       const size_t taps) {
    const fl_winograd_window window = *shared;
    const size_t step = fl_winograd_point_step(depth, COLUMNS, sizeof(float)) / sizeof(lanes);
    for (size_t v = 0; v < depth * VECTORS; v++) {
        lanes half[SIDE * WIDE_TAPS];
        FL_UNROLL
        for (size_t x = 0; x < taps; x++) {
            lanes line[WIDE_TAPS];
            FL_UNROLL
            for (size_t y = 0; y < taps; y++) {
                line[y] = ((const lanes *)(window.data + (y * taps + x) * window.tap_step))[v];
            }
            spread_taps(half + x, taps, line, taps);
        }
        ROLLED
        for (size_t y = 0; y < SIDE; y++) {
            spread_taps(to + y * SIDE * step + v, step, half + y * taps, taps);
        }
    }
}

static void transform_weights(void *to, const fl_winograd_window *window, size_t depth) {
    if (window->taps == WIDE_TAPS) {
        transform_window(to, window, depth, WIDE_TAPS);
    } else {
        transform_window(to, window, depth, FL_WINOGRAD_LEAST_TAPS);
    }
}

#if FL_LANES == 16

// One vector of columns at one row of points. That row is `rows` rows of taps evaluated at `node`.
FL_ALWAYS_INLINE void multiply_row(lanes *results, bool adds, const float *left, const char *top,
                                   size_t tap_step, const char *next, size_t fetched, float node,
                                   const size_t rows, const size_t tiles) {
    enum { TAPS = FL_WINOGRAD_LEAST_TAPS, DEPTH = FL_WINOGRAD_FEW_DEPTH };
    lanes sums[FL_WINOGRAD_FEW_ROWS * SIDE];
    FL_UNROLL
    for (size_t i = 0; i < tiles * SIDE; i++) {
        sums[i] = adds ? results[i / SIDE * TILE_SUMS + i % SIDE * VECTORS] : (lanes){0};
    }
    lanes near = fl_splat(FL_WINOGRAD_NEAR);
    lanes far = fl_splat(FL_WINOGRAD_FAR);
    __asm__("" : "+v"(near), "+v"(far));  // Or their negatives become constants too.
    ROLLED
    for (size_t k = 0; k < DEPTH; k++) {
        const size_t at = k * COLUMNS * sizeof(float);
        fl_prefetch(next, fetched + at);
        fl_prefetch(next, fetched + at + tap_step);
        lanes line[TAPS];
        FL_UNROLL
        for (size_t i = 0; i < rows * TAPS; i++) {
            const size_t x = i % TAPS;
            const size_t y = rows - 1 - i / TAPS;
            const lanes tap = *(const lanes *)(top + (y * TAPS + x) * tap_step + at);
            line[x] = i < TAPS ? tap : add_times(tap, node, line[x]);
        }
        FL_UNROLL
        for (size_t x = 0; x < SIDE; x++) {
            // Unlike spread_taps, this needs no more constants than there are registers left.
            const lanes size = x < 3 ? near : far;
            const lanes inner = x % 2
                                    ? fl_fma(size, fl_fma(size, line[2], line[1]), line[0])
                                    : (lanes)_mm512_fnmadd_ps(
                                          size, _mm512_fnmadd_ps(size, line[2], line[1]), line[0]);
            const lanes point = x == 0 ? line[0] : x == SIDE - 1 ? line[2] : inner;
            FL_UNROLL
            for (size_t t = 0; t < tiles; t++) {
                const float input = left[(t * FL_WINOGRAD_POINTS + x) * DEPTH + k];
                sums[t * SIDE + x] = add_times(sums[t * SIDE + x], input, point);
            }
        }
    }
    FL_UNROLL
    for (size_t i = 0; i < tiles * SIDE; i++) {
        results[i / SIDE * TILE_SUMS + i % SIDE * VECTORS] = sums[i];
    }
}

FL_ALWAYS_INLINE void multiply_rows(const fl_winograd_product *product,
                                    const fl_winograd_window *window, const size_t tiles) {
    enum { TAPS = FL_WINOGRAD_LEAST_TAPS };
    static const float nodes[] = {FL_WINOGRAD_NEAR, -FL_WINOGRAD_NEAR, FL_WINOGRAD_FAR,
                                  -FL_WINOGRAD_FAR};
    const size_t tap_step = window->tap_step;
    for (size_t v = 0; v * FL_LANES < product->column_count; v++) {
        const char *top = window->data + v * sizeof(lanes);
        ROLLED
        for (size_t y = 0; y < SIDE; y++) {
            lanes *sums = (lanes *)product->sums + y * SIDE * VECTORS + v;
            const float *left = (const float *)product->inputs + y * SIDE * FL_WINOGRAD_FEW_DEPTH;
            // Each row of points fetches two taps.
            const char *ahead = product->fetch->data;
            const size_t offset =
                fl_min_size(2 * y, TAPS * TAPS - 2) * tap_step + v * sizeof(lanes);
            if (y == 0 || y == SIDE - 1) {
                multiply_row(sums, product->adds, left,
                             top + (y ? tap_step * TAPS * (TAPS - 1) : 0), tap_step, ahead, offset,
                             0, 1, tiles);
            } else {
                multiply_row(sums, product->adds, left, top, tap_step, ahead, offset, nodes[y - 1],
                             TAPS, tiles);
            }
        }
    }
}

static void multiply_window(const fl_winograd_product *product, const fl_winograd_window *window) {
    switch (product->tile_count) {
    case 1:
        multiply_rows(product, window, 1);
        break;
    case 2:
        multiply_rows(product, window, 2);
        break;
    case 3:
        multiply_rows(product, window, 3);
        break;
    default:
        multiply_rows(product, window, FL_WINOGRAD_FEW_ROWS);
    }
}

#endif

// The divisors of the interpolation are all applied here.
FL_ALWAYS_INLINE void gather_sums(lanes *to, const lanes *from, size_t step, const size_t outputs) {
    const double near = FL_WINOGRAD_NEAR;
    const double far = FL_WINOGRAD_FAR;
    double near_factor = 1 / (2 * near * near * (near * near - far * far));
    double far_factor = 1 / (2 * far * far * (far * far - near * near));
    const lanes nears[2] = {from[step] + from[2 * step], from[step] - from[2 * step]};
    const lanes fars[2] = {from[3 * step] + from[4 * step], from[3 * step] - from[4 * step]};
    FL_UNROLL
    for (size_t i = 0; i < outputs; i++) {
        lanes sum = i + 1 == outputs ? add_times(from[5 * step], (float)far_factor, fars[i % 2])
                                     : fars[i % 2] * (float)far_factor;
        sum = add_times(sum, (float)near_factor, nears[i % 2]);
        to[i] = i == 0 ? add_times(sum, (float)(1 / (near * near * far * far)), from[0]) : sum;
        near_factor *= near;
        far_factor *= far;
    }
}

// Returns the total of the first and last result of each row, which between them depend on every
// sum that any result does.
FL_ALWAYS_INLINE lanes transform_vector(const fl_winograd_tile *tile, size_t column,
                                        const size_t outputs) {
    const lanes *sums = (const lanes *)tile->sums + column / FL_LANES;
    lanes half[SIDE * FL_WINOGRAD_MOST_OUTPUTS];
    ROLLED
    for (size_t x = 0; x < SIDE; x++) {
        gather_sums(half + x * outputs, sums + x * VECTORS, (size_t)SIDE * VECTORS, outputs);
    }
    const lanes bias = fl_load((const float *)tile->bias + column);
    const fl_clamp clamp = tile->epilogue.clamp;
    const size_t count = tile->column_count - column;
    const size_t whole = count >= FL_LANES ? tile->width : 0;
    const size_t pixel_step = tile->pixel_step / sizeof(float);
    lanes total = {0};
    ROLLED
    for (size_t y = 0; y < tile->height; y++) {
        float *to = (float *)(tile->output + y * tile->row_step) + column;
        lanes results[FL_WINOGRAD_MOST_OUTPUTS];
        gather_sums(results, half + y, outputs, outputs);
        total += results[0] + results[outputs - 1];
        FL_UNROLL
        for (size_t x = 0; x < outputs; x++) {
            const lanes result = fl_clamp_floats(results[x] + bias, clamp);
            if (__builtin_expect(x < whole, 1)) {
                fl_store(to + x * pixel_step, result);
            } else if (x < tile->width) {
                fl_store_part(to + x * pixel_step, result, count % FL_LANES);
            }
        }
    }
    return total;
}

static bool transform_output(const fl_winograd_tile *tile) {
    lanes total = {0};
    ROLLED
    for (size_t column = 0; column < tile->column_count; column += FL_LANES) {
        total += tile->taps == WIDE_TAPS
                     ? transform_vector(tile, column, fl_winograd_outputs(WIDE_TAPS))
                     : transform_vector(tile, column, FL_WINOGRAD_MOST_OUTPUTS);
    }
    return !fl_any_lane(fl_is_nan(total * 0));
}

void FL_VECTOR_NAME(fl_winograd_init)(fl_winograd_kernels *kernels) {
    kernels->floats = (fl_winograd_kernel){
        transform_input, transform_weights, multiply, transform_output, WIDE_TAPS,
        FL_LANES,        COLUMNS,           1,        "winograd_f32"};
#if FL_LANES == 16
    kernels->floats.multiply_window = multiply_window;
#endif
}
