// A complex number is two adjacent doubles. Its real and its imaginary part each multiply the right
// factor as if that were real, and the two results are then combined.

#include "kernels/vector.h"
#include "kernels/wide_gemm/wide_gemm.h"

typedef double doubles __attribute__((vector_size(sizeof(fl_floats))));

enum {
    LANES = FL_LANES / 2,
    ROWS = 6,  // Of a tile, in which a complex row counts twice.
    VECTORS = 2,
    WIDTH = VECTORS * LANES,
    PANEL_DEPTH = 256,
    LEAST_TILED = 3,  // With a shorter side, packing a panel does not pay.
};

// The first `count` lanes. The rest load as zero.
FL_ALWAYS_INLINE doubles load(const double *from, size_t count) {
    return (doubles)fl_load_lanes((const float *)from, 2 * count);
}

FL_ALWAYS_INLINE void store(double *to, doubles vector, size_t count) {
    if (count == LANES) {
        memcpy(to, &vector, sizeof vector);
    } else {
        fl_store_bytes(to, &vector, count * sizeof(double), sizeof vector / 2);
    }
}

FL_ALWAYS_INLINE doubles multiply_add(doubles a, doubles b, doubles c) {
#if FL_LANES == 16
    return _mm512_fmadd_pd(a, b, c);
#elif FL_LANES == 8
    return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
    return vfmaq_f64(c, a, b);
#else
    return a * b + c;
#endif
}

FL_ALWAYS_INLINE doubles splat_parts(double re, double im) {
    doubles parts = {0};
    FL_UNROLL
    for (size_t lane = 0; lane < LANES; lane++) {
        parts[lane] = lane % 2 ? im : re;
    }
    return parts;
}

FL_ALWAYS_INLINE doubles exchange_parts(doubles x) {
    doubles exchanged = {0};
    FL_UNROLL
    for (size_t lane = 0; lane < LANES; lane++) {
        exchanged[lane] = x[lane ^ 1];
    }
    return exchanged;
}

// What multiplies the product by a real part, and that by an imaginary part once it is exchanged.
typedef struct signs {
    doubles by_re;
    doubles by_im;
} signs;

FL_ALWAYS_INLINE signs signs_of(const fl_wide_gemm *gemm, const size_t parts) {
    const double sign = gemm->subtracts ? -1 : 1;
    const double im_sign = parts == 2 && gemm->conjugates_right ? -sign : sign;
    return (signs){splat_parts(sign, im_sign), splat_parts(-im_sign, sign)};
}

FL_ALWAYS_INLINE void add_to(double *sums, size_t count, signs factors, doubles by_re,
                             doubles by_im, const size_t parts) {
    doubles sum = multiply_add(by_re, factors.by_re, load(sums, count));
    if (parts == 2) {
        sum = multiply_add(exchange_parts(by_im), factors.by_im, sum);
    }
    store(sums, sum, count);
}

FL_ALWAYS_INLINE double *element_at(fl_strided_matrix matrix, size_t row, size_t column,
                                    const size_t parts) {
    return (double *)matrix.data + (row * matrix.row_step + column * matrix.column_step) * parts;
}

// Adds multiples of the rows of the right factor, whose columns are adjacent.
FL_ALWAYS_INLINE void add_rows(const fl_wide_gemm *gemm, const size_t parts) {
    const signs sign = signs_of(gemm, parts);
    const size_t tail = gemm->columns * parts % LANES;
    const size_t body = gemm->columns * parts - tail;
    for (size_t row = 0; row < gemm->rows; row++) {
        double *sums = element_at(gemm->sums, row, 0, parts);
        for (size_t k = 0; k < gemm->depth; k++) {
            const double *left = element_at(gemm->left, row, k, parts);
            const double *right = element_at(gemm->right, k, 0, parts);
            const signs factors = {sign.by_re * left[0], sign.by_im * left[parts - 1]};
            for (size_t i = 0; i < body; i += LANES) {
                const doubles terms = load(right + i, LANES);
                add_to(sums + i, LANES, factors, terms, terms, parts);
            }
            if (tail > 0) {
                const doubles terms = load(right + body, tail);
                add_to(sums + body, tail, factors, terms, terms, parts);
            }
        }
    }
}

typedef struct dot_sums {
    doubles alike;
    doubles crossed;  // Of each part of the left number with the other part of the right.
} dot_sums;

FL_ALWAYS_INLINE void continue_dot(dot_sums *sums, const double *left, const double *right,
                                   size_t count) {
    const doubles a = load(left, count);
    const doubles b = load(right, count);
    sums->alike = multiply_add(a, b, sums->alike);
    sums->crossed = multiply_add(a, exchange_parts(b), sums->crossed);
}

FL_ALWAYS_INLINE void add_dot(double *sum, signs sign, const double *left, const double *right,
                              size_t length, const size_t parts) {
    dot_sums even = {0};
    dot_sums odd = {0};
    size_t i = 0;
    for (; i + WIDTH <= length; i += WIDTH) {
        continue_dot(&even, left + i, right + i, LANES);
        continue_dot(&odd, left + i + LANES, right + i + LANES, LANES);
    }
    for (; i < length; i += LANES) {
        continue_dot(&even, left + i, right + i, fl_min_size(LANES, length - i));
    }
    const doubles alike = even.alike + odd.alike;
    const doubles crossed = even.crossed + odd.crossed;
    double re = 0;
    double im = 0;
    FL_UNROLL
    for (size_t lane = 0; lane < LANES; lane += 2) {
        re += alike[lane] * sign.by_re[0] +
              alike[lane + 1] * (parts == 2 ? sign.by_im[0] : sign.by_re[0]);
        im += crossed[lane] * sign.by_re[1] + crossed[lane + 1] * sign.by_im[1];
    }
    sum[0] += re;
    if (parts == 2) {
        sum[1] += im;
    }
}

// Both factors are adjacent along the depth.
FL_ALWAYS_INLINE void add_dots(const fl_wide_gemm *gemm, const size_t parts) {
    const signs sign = signs_of(gemm, parts);
    for (size_t row = 0; row < gemm->rows; row++) {
        for (size_t column = 0; column < gemm->columns; column++) {
            add_dot(element_at(gemm->sums, row, column, parts), sign,
                    element_at(gemm->left, row, 0, parts),
                    element_at(gemm->right, 0, column, parts), gemm->depth * parts, parts);
        }
    }
}

// A piece of the right factor, padded with zeros.
typedef struct panel {
    doubles rows[PANEL_DEPTH][VECTORS];
    size_t first_step;
    size_t steps;
    size_t first_column;
    size_t columns;
} panel;

FL_ALWAYS_INLINE void pack(panel *to, fl_strided_matrix right, const size_t parts) {
    const bool is_whole = right.column_step == 1 && to->columns * parts == WIDTH;
    for (size_t k = 0; k < to->steps; k++) {
        const double *from = element_at(right, to->first_step + k, to->first_column, parts);
        if (is_whole) {
            memcpy(to->rows[k], from, sizeof to->rows[k]);
            continue;
        }
        memset(to->rows[k], 0, sizeof to->rows[k]);
        for (size_t column = 0; column < to->columns; column++) {
            memcpy((double *)to->rows[k] + column * parts,
                   from + column * right.column_step * parts, parts * sizeof(double));
        }
    }
}

// The last row makes up the last tile.
FL_ALWAYS_INLINE void add_tile(const fl_wide_gemm *gemm, const panel *right, size_t top,
                               const size_t parts) {
    doubles sums[ROWS][VECTORS] = {0};
    const double *left[ROWS];
    FL_UNROLL
    for (size_t r = 0; r < ROWS; r++) {
        const size_t row = fl_min_size(top + r / parts, gemm->rows - 1);
        left[r] = element_at(gemm->left, row, right->first_step, parts) + r % parts;
    }
    for (size_t k = 0, at = 0; k < right->steps; k++, at += gemm->left.column_step * parts) {
        FL_UNROLL
        for (size_t r = 0; r < ROWS; r++) {
            const doubles value = splat_parts(left[r][at], left[r][at]);
            FL_UNROLL
            for (size_t v = 0; v < VECTORS; v++) {
                sums[r][v] = multiply_add(value, right->rows[k][v], sums[r][v]);
            }
        }
    }
    const signs sign = signs_of(gemm, parts);
    const size_t width = right->columns * parts;
    FL_UNROLL
    for (size_t r = 0; r < ROWS; r += parts) {
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            if (top + r / parts < gemm->rows && v * LANES < width) {
                double *to = element_at(gemm->sums, top + r / parts, right->first_column, parts);
                add_to(to + v * LANES, fl_min_size(LANES, width - v * LANES), sign, sums[r][v],
                       sums[r + parts - 1][v], parts);
            }
        }
    }
}

FL_ALWAYS_INLINE void add_tiles(const fl_wide_gemm *gemm, const size_t parts) {
    panel right;
    for (size_t k = 0; k < gemm->depth; k += PANEL_DEPTH) {
        right.first_step = k;
        right.steps = fl_min_size(PANEL_DEPTH, gemm->depth - k);
        for (size_t column = 0; column < gemm->columns; column += WIDTH / parts) {
            right.first_column = column;
            right.columns = fl_min_size(WIDTH / parts, gemm->columns - column);
            pack(&right, gemm->right, parts);
            for (size_t top = 0; top < gemm->rows; top += ROWS / parts) {
                add_tile(gemm, &right, top, parts);
            }
        }
    }
}

FL_ALWAYS_INLINE void multiply_floats(const fl_wide_gemm gemm, const size_t parts) {
    if (gemm.left.column_step == 1 && gemm.right.row_step == 1 &&
        fl_min_size(gemm.rows, gemm.columns) < LEAST_TILED) {
        add_dots(&gemm, parts);
    } else if (gemm.right.column_step == 1 && fl_min_size(gemm.rows, gemm.depth) < LEAST_TILED) {
        add_rows(&gemm, parts);
    } else {
        add_tiles(&gemm, parts);
    }
}

static void multiply(const fl_wide_gemm *gemm) {
    if (gemm->element == FL_WIDE_FLOAT64) {
        multiply_floats(*gemm, 1);
    } else if (gemm->element == FL_WIDE_COMPLEX128) {
        multiply_floats(*gemm, 2);
    } else if (gemm->right.column_step == 1) {
        FL_VECTOR_NAME(fl_wide_gemm_integers)(gemm);
    } else {
        fl_wide_gemm_scalar(gemm);
    }
}

void FL_VECTOR_NAME(fl_wide_gemm_init)(fl_wide_gemm_kernels *kernels) {
    kernels->multiply = multiply;
}
