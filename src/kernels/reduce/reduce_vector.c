#include "kernels/reduce/reduce.h"
#include "kernels/vector_math.h"

// Independent chains, to hide the latency of each step.
enum { CHAINS = 4, STEP = CHAINS * FL_LANES, BAND_VECTORS = 8, BAND = BAND_VECTORS * FL_LANES };

FL_ALWAYS_INLINE fl_floats fold_vectors(fl_fold fold, fl_floats a, fl_floats b) {
    switch (fold) {
    case FL_FOLD_SUM:
        return a + b;
    case FL_FOLD_MAX:
        return fl_greater(a, b);
    default:
        return fl_lesser(a, b);
    }
}

// Halves the vector until every lane holds the result.
FL_ALWAYS_INLINE float fold_lanes(fl_fold fold, fl_floats vector) {
    FL_UNROLL
    for (int distance = FL_LANES / 2; distance > 0; distance /= 2) {
        fl_floats swapped = vector;
        FL_UNROLL
        for (int lane = 0; lane < FL_LANES; lane++) {
            swapped[lane] = vector[lane ^ distance];
        }
        vector = fold_vectors(fold, vector, swapped);
    }
    return vector[0];
}

FL_ALWAYS_INLINE fl_floats load_padded(const float *from, size_t count, float padding) {
    static const float places[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const fl_int32s inside = fl_load(places) < (float)(int32_t)count;
    return fl_select(inside, fl_load_part(from, count), fl_splat(padding));
}

FL_ALWAYS_INLINE float fold_adjacent(fl_fold fold, const float *input, size_t length) {
    const float identity = fl_fold_identity(fold);
    fl_floats result = fl_splat(identity);
    size_t i = 0;
    if (length >= STEP) {
        fl_floats chains[CHAINS] = {result, result, result, result};
        for (; i + STEP <= length; i += STEP) {
            FL_UNROLL
            for (size_t k = 0; k < CHAINS; k++) {
                chains[k] = fold_vectors(fold, chains[k], fl_load(input + i + k * FL_LANES));
            }
        }
        result = fold_vectors(fold, fold_vectors(fold, chains[0], chains[1]),
                              fold_vectors(fold, chains[2], chains[3]));
    }
    for (; i + FL_LANES <= length; i += FL_LANES) {
        result = fold_vectors(fold, result, fl_load(input + i));
    }
    if (i < length) {
        result = fold_vectors(fold, result, load_padded(input + i, length - i, identity));
    }
    return fold_lanes(fold, result);
}

FL_ALWAYS_INLINE void fold_row(fl_fold fold, const fl_fold_args *args) {
    *(float *)args->output = fold_adjacent(fold, args->input, args->length);
}

// Folds `vectors` whole vectors of columns, starting at column `first`.
FL_ALWAYS_INLINE void fold_band(fl_fold fold, const fl_fold_args *args, size_t first,
                                size_t vectors) {
    fl_floats results[BAND_VECTORS];
    FL_UNROLL
    for (size_t k = 0; k < vectors; k++) {
        results[k] = fl_splat(fl_fold_identity(fold));
    }
    for (size_t row = 0; row < args->length; row++) {
        const float *input = (const float *)args->input + row * args->stride + first;
        FL_UNROLL
        for (size_t k = 0; k < vectors; k++) {
            results[k] = fold_vectors(fold, results[k], fl_load(input + k * FL_LANES));
        }
    }
    FL_UNROLL
    for (size_t k = 0; k < vectors; k++) {
        fl_store((float *)args->output + first + k * FL_LANES, results[k]);
    }
}

FL_ALWAYS_INLINE void fold_columns(fl_fold fold, const fl_fold_args *args) {
    size_t first = 0;
    for (; first + BAND <= args->columns; first += BAND) {
        fold_band(fold, args, first, BAND_VECTORS);
    }
    for (; first + FL_LANES <= args->columns; first += FL_LANES) {
        fold_band(fold, args, first, 1);
    }
    const size_t rest = args->columns - first;
    if (rest > 0) {
        fl_floats result = fl_splat(fl_fold_identity(fold));
        for (size_t row = 0; row < args->length; row++) {
            const float *input = (const float *)args->input + row * args->stride + first;
            result = fold_vectors(fold, result, fl_load_part(input, rest));
        }
        fl_store_part((float *)args->output + first, result, rest);
    }
}

static void sum_row(const fl_fold_args *args) {
    fold_row(FL_FOLD_SUM, args);
}

static void sum_columns(const fl_fold_args *args) {
    fold_columns(FL_FOLD_SUM, args);
}

static void max_row(const fl_fold_args *args) {
    fold_row(FL_FOLD_MAX, args);
}

static void max_columns(const fl_fold_args *args) {
    fold_columns(FL_FOLD_MAX, args);
}

static void min_row(const fl_fold_args *args) {
    fold_row(FL_FOLD_MIN, args);
}

static void min_columns(const fl_fold_args *args) {
    fold_columns(FL_FOLD_MIN, args);
}

// Sums e^((x - max) * beta), and stores each term if `keep`. Long rows are summed in pieces.
FL_ALWAYS_INLINE double sum_exponentials(float *terms, const float *input, size_t length, float max,
                                         float beta, bool keep) {
    double total = 0;
    for (size_t i = 0; i < length;) {
        const size_t end = fl_min_size(i + FL_FOLD_MOST_IN_COLUMN * (size_t)FL_LANES, length);
        fl_floats sums = {0};
        for (; i + FL_LANES <= end; i += FL_LANES) {
            const fl_floats term = fl_exp_nonpositive((fl_load(input + i) - max) * beta);
            sums += term;
            if (keep) {
                fl_store(terms + i, term);
            }
        }
        if (i < end) {
            const fl_floats x = load_padded(input + i, end - i, -INFINITY);
            const fl_floats term = fl_exp_nonpositive((x - max) * beta);
            sums += term;
            if (keep) {
                fl_store_part(terms + i, term, end - i);
            }
            i = end;
        }
        total += fold_lanes(FL_FOLD_SUM, sums);
    }
    return total;
}

// (x - before) * factor - after
FL_ALWAYS_INLINE void rescale(float *output, const float *input, size_t length, float before,
                              float factor, float after) {
    size_t i = 0;
    for (; i + FL_LANES <= length; i += FL_LANES) {
        fl_store(output + i, (fl_load(input + i) - before) * factor - after);
    }
    if (i < length) {
        const fl_floats x = fl_load_part(input + i, length - i);
        fl_store_part(output + i, (x - before) * factor - after, length - i);
    }
}

static void softmax(float *output, const float *input, size_t length, float beta) {
    const float max = fold_adjacent(FL_FOLD_MAX, input, length);
    const double sum = sum_exponentials(output, input, length, max, beta, true);
    rescale(output, output, length, 0, 1 / (float)sum, 0);
}

static void log_softmax(float *output, const float *input, size_t length, float beta) {
    const float max = fold_adjacent(FL_FOLD_MAX, input, length);
    const double sum = sum_exponentials(output, input, length, max, beta, false);
    rescale(output, input, length, max, beta, (float)log(sum));
}

// Scales one vector of columns, adds its terms, and returns the maxima. These may lose a NaN, which
// the sum will find.
FL_ALWAYS_INLINE fl_floats find_logits(const fl_softmax_columns *args, size_t column,
                                       const bool has_terms) {
    fl_floats maxima[2] = {fl_splat(-INFINITY), fl_splat(-INFINITY)};
    const float *row_terms = args->row_terms ? args->row_terms : &(float){0};
    const size_t term_stride = args->row_terms ? args->row_term_stride : 0;
    for (size_t row = 0, at = column; row < args->length; row++, at += args->stride) {
        const fl_floats term =
            has_terms ? fl_load(args->terms + at) : fl_splat(row_terms[row * term_stride]);
        const fl_floats logit = fl_fma(fl_load(args->values + at), fl_splat(args->scale), term);
        fl_store(args->values + at, logit);
        const fl_floats max = fl_at_least(maxima[0], logit);
        maxima[0] = maxima[1];
        maxima[1] = max;
    }
    return fl_at_least(maxima[0], maxima[1]);
}

static void column_softmax(const fl_softmax_columns *shared) {
    const fl_softmax_columns args = *shared;
    const size_t end = args.length * args.stride;
    for (size_t column = 0; column < args.columns; column += FL_LANES) {
        const fl_floats max =
            args.terms ? find_logits(&args, column, true) : find_logits(&args, column, false);
        fl_floats sum = {0};
        for (size_t at = column; at < end; at += args.stride) {
            const fl_floats term = fl_exp_nonpositive(fl_load(args.values + at) - max);
            fl_store(args.values + at, term);
            sum += term;
        }
        const fl_floats factor = 1 / sum;
        for (size_t at = column; at < end; at += args.stride) {
            fl_store(args.values + at, fl_load(args.values + at) * factor);
        }
    }
}

// Products keep their reference kernels, since another order may overflow where that does not.
void FL_VECTOR_NAME(fl_reduce_init)(fl_reduce_kernels *kernels) {
    kernels->f32[FL_FOLD_SUM] = (fl_fold_kernels){sum_row, sum_columns};
    kernels->f32[FL_FOLD_MAX] = (fl_fold_kernels){max_row, max_columns};
    kernels->f32[FL_FOLD_MIN] = (fl_fold_kernels){min_row, min_columns};
    kernels->softmax = softmax;
    kernels->log_softmax = log_softmax;
    kernels->column_softmax = column_softmax;
}
