// Tiles of 3 rows, or of a lone one, by 4 vectors of the right factor. Of two rows, the second is
// computed twice.

#include "kernels/thin/thin.h"
#include "kernels/vector.h"

enum {
    ROWS = 3,
    VECTORS = 4,
    // So many rows of the right factor are read side by side, each from end to end.
    STRETCH = 32,
};

typedef struct tile {
    const float *left[ROWS];
    float *output[ROWS];
} tile;

typedef float quad __attribute__((vector_size(VECTORS * sizeof(float))));

// The sum of each vector's lanes.
FL_ALWAYS_INLINE quad add_lanes(const fl_floats sums[VECTORS]) {
#if FL_LANES == 16
    return (quad){_mm512_reduce_add_ps(sums[0]), _mm512_reduce_add_ps(sums[1]),
                  _mm512_reduce_add_ps(sums[2]), _mm512_reduce_add_ps(sums[3])};
#elif FL_LANES == 8
    const __m256 halves =
        _mm256_hadd_ps(_mm256_hadd_ps(sums[0], sums[1]), _mm256_hadd_ps(sums[2], sums[3]));
    return _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1);
#else
    quad lanes[VECTORS];
    FL_UNROLL
    for (size_t lane = 0; lane < VECTORS; lane++) {
        lanes[lane] = (quad){sums[0][lane], sums[1][lane], sums[2][lane], sums[3][lane]};
    }
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
#endif
}

FL_ALWAYS_INLINE void add_along(fl_floats sums[ROWS][VECTORS], const tile *part,
                                const float *const *columns, size_t k, size_t lanes,
                                const size_t rows) {
    FL_UNROLL
    for (size_t v = 0; v < VECTORS; v++) {
        const fl_floats right = fl_load_lanes(columns[v] + k, lanes);
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            sums[r][v] = fl_fma(fl_load_lanes(part->left[r] + k, lanes), right, sums[r][v]);
        }
    }
}

// The vectors lie along the depth, one in each of four columns.
FL_ALWAYS_INLINE void multiply_columns(fl_thin_product product, tile part, const size_t rows) {
    for (size_t first = 0; first < product.column_count; first += VECTORS) {
        const size_t count = fl_min_size(VECTORS, product.column_count - first);
        const float *columns[VECTORS];
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            columns[v] = product.right + (first + (v < count ? v : 0)) * product.column_stride;
        }
        fl_floats sums[ROWS][VECTORS] = {{{0}}};
        size_t k = 0;
        for (; k + FL_LANES <= product.depth; k += FL_LANES) {
            add_along(sums, &part, columns, k, FL_LANES, rows);
        }
        if (k < product.depth) {
            add_along(sums, &part, columns, k, product.depth % FL_LANES, rows);
        }
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            const quad results = add_lanes(sums[r]);
            fl_store_bytes(part.output[r] + first, &results, count * sizeof(float), sizeof results);
        }
    }
}

// The stretch from `top` on, for `vectors` of columns with `lanes` each.
FL_ALWAYS_INLINE void add_stretch(const fl_thin_product *product, const tile *part, size_t top,
                                  size_t column, size_t lanes, const size_t rows,
                                  const size_t vectors) {
    fl_floats sums[ROWS][VECTORS] = {{{0}}};
    for (size_t k = top; k < fl_min_size(top + STRETCH, product->depth); k++) {
        const float *right = product->right + k * product->depth_stride + column;
        FL_UNROLL
        for (size_t i = 0; i < rows * vectors; i++) {
            fl_floats *sum = &sums[i % rows][i / rows];
            *sum = fl_fma(fl_splat(part->left[i % rows][k]),
                          fl_load_lanes(right + i / rows * FL_LANES, lanes), *sum);
        }
    }
    FL_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        const size_t at = column + v * FL_LANES;
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            sums[r][v] += top > 0 ? fl_load_lanes(part->output[r] + at, lanes) : fl_splat(0);
        }
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            fl_store_part(part->output[r] + at, sums[r][v], lanes);
        }
    }
}

// The vectors lie across the columns.
FL_ALWAYS_INLINE void multiply_rows(fl_thin_product product, tile part, const size_t rows) {
    enum { COLUMNS = VECTORS * FL_LANES };
    for (size_t top = 0; top < product.depth; top += STRETCH) {
        size_t column = 0;
        for (; column + COLUMNS <= product.column_count; column += COLUMNS) {
            add_stretch(&product, &part, top, column, FL_LANES, rows, VECTORS);
        }
        for (; column < product.column_count; column += FL_LANES) {
            add_stretch(&product, &part, top, column,
                        fl_min_size(FL_LANES, product.column_count - column), rows, 1);
        }
    }
}

static void multiply(const fl_thin_product *product) {
    for (size_t top = 0; top < product->row_count; top += ROWS) {
        tile part;
        for (size_t r = 0; r < ROWS; r++) {
            const size_t row = fl_min_size(top + r, product->row_count - 1);
            part.left[r] = product->left + row * product->depth;
            part.output[r] = product->output + row * product->output_stride;
        }
        const bool is_lone = top + 1 == product->row_count;
        if (product->depth_stride == 1 && is_lone) {
            multiply_columns(*product, part, 1);
        } else if (product->depth_stride == 1) {
            multiply_columns(*product, part, ROWS);
        } else if (is_lone) {
            multiply_rows(*product, part, 1);
        } else {
            multiply_rows(*product, part, ROWS);
        }
    }
}

enum { PANEL_VECTORS = 2, PANEL = PANEL_VECTORS * FL_LANES };

// Steps along the depth take turns among several sums, so that none waits for the last.
FL_ALWAYS_INLINE void multiply_panel(const fl_row_product *product, size_t column) {
    enum { TURNS = 4 };
    const float *weights = product->panels + column * product->depth;
    fl_floats sums[TURNS][PANEL_VECTORS] = {
        {fl_load(product->bias + column), fl_load(product->bias + column + FL_LANES)}};
    size_t k = 0;
    for (; k + TURNS <= product->depth; k += TURNS) {
        FL_UNROLL
        for (size_t i = 0; i < (size_t)TURNS * PANEL_VECTORS; i++, weights += FL_LANES) {
            fl_floats *sum = &sums[i / PANEL_VECTORS][i % PANEL_VECTORS];
            *sum = fl_fma(fl_splat(product->row[k + i / PANEL_VECTORS]), fl_load(weights), *sum);
        }
    }
    for (; k < product->depth; k++) {
        FL_UNROLL
        for (size_t v = 0; v < PANEL_VECTORS; v++, weights += FL_LANES) {
            sums[0][v] = fl_fma(fl_splat(product->row[k]), fl_load(weights), sums[0][v]);
        }
    }
    FL_UNROLL
    for (size_t v = 0; v < PANEL_VECTORS; v++, column += FL_LANES) {
        const fl_floats results =
            fl_clamp_floats((sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]), product->clamp);
        if (column + FL_LANES <= product->column_count) {
            fl_store(product->output + column, results);
        } else if (column < product->column_count) {
            fl_store_part(product->output + column, results, product->column_count - column);
        }
    }
}

static void multiply_row(const fl_row_product *shared) {
    const fl_row_product product = *shared;
    const size_t panels = fl_divide_up(product.column_count, PANEL);
    for (size_t i = 0; i < panels; i++) {
        multiply_panel(&product, (product.goes_backwards ? panels - 1 - i : i) * PANEL);
    }
}

void FL_VECTOR_NAME(fl_thin_init)(fl_thin_kernels *kernels) {
    kernels->row = (fl_row_kernel){multiply_row, PANEL};
    kernels->multiply = multiply;
}
