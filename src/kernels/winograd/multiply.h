// The products, written once. A word is one float, or two int16. The file that includes this has
// defined `element` as one of those, `lanes` as a vector of sums, and multiply_add() for a word by
// a vector of words.

#ifndef FL_KERNELS_WINOGRAD_MULTIPLY_H
#define FL_KERNELS_WINOGRAD_MULTIPLY_H

#include "kernels/vector.h"
#include "kernels/winograd/winograd.h"

enum {
    WORD = 4,
    VECTORS = 2,
    COLUMNS = VECTORS * FL_LANES,
    TILE_SUMS = FL_WINOGRAD_POINTS * VECTORS
};

// For a loop of a transform that would only take more room if it were unrolled.
#define ROLLED _Pragma("GCC unroll 1")

FL_ALWAYS_INLINE void multiply_point(lanes *results, bool adds, const char *const *left, size_t k,
                                     size_t end, const lanes *weights, const size_t rows,
                                     const size_t vectors) {
    lanes sums[FL_WINOGRAD_ROWS][VECTORS];
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        sums[i / vectors][i % vectors] = (lanes){0};
    }
    if (adds) {
        FL_UNROLL
        for (size_t i = 0; i < rows * vectors; i++) {
            sums[i / vectors][i % vectors] = results[i / vectors * TILE_SUMS + i % vectors];
        }
    }
    do {
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                sums[r][v] = multiply_add(left[r] + k, weights[v], sums[r][v]);
            }
        }
        weights += VECTORS;
        k += WORD;
    } while (k < end);
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        results[i / vectors * TILE_SUMS + i % vectors] = sums[i / vectors][i % vectors];
    }
}

FL_ALWAYS_INLINE void multiply_tiles(const fl_winograd_product *shared, const size_t rows,
                                     const size_t vectors) {
    // A copy, which no store of a sum can be taken to change.
    const fl_winograd_product product = *shared;
    const size_t input_step = product.input_step * sizeof(element);
    const size_t point_step = fl_winograd_point_step(product.depth, COLUMNS, sizeof(element));
    const char *left[FL_WINOGRAD_ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = (const char *)product.inputs + r * FL_WINOGRAD_POINTS * input_step;
    }
    fl_winograd_fetch fetch = *product.fetch;
    for (size_t point = 0; point < FL_WINOGRAD_POINTS; point++) {
        for (size_t line = 0; line < fetch.lines_per_point; line++) {
            fl_prefetch(fetch.data, fetch.offset);
            fetch.offset += fetch.row_step;
            fetch.offset -= fetch.offset < fetch.end ? 0 : fetch.end - FL_CACHE_LINE;
        }
        const size_t first = point * input_step;
        multiply_point((lanes *)product.sums + point * VECTORS, product.adds, left, first,
                       first + product.depth * sizeof(element),
                       (const lanes *)((const char *)product.weights + point * point_step), rows,
                       vectors);
    }
    product.fetch->offset = fetch.offset;
}

// Clang keeps the sums in memory if their number is constant only once a loop has been unrolled.
static void multiply(const fl_winograd_product *product) {
    const size_t rows = product->tile_count;
    if (rows == FL_WINOGRAD_ROWS && product->column_count <= FL_LANES) {
        multiply_tiles(product, FL_WINOGRAD_ROWS, 1);
    } else if (rows == FL_WINOGRAD_ROWS) {
        multiply_tiles(product, FL_WINOGRAD_ROWS, VECTORS);
    } else if (rows == 5) {
        multiply_tiles(product, 5, VECTORS);
    } else if (rows == 4) {
        multiply_tiles(product, 4, VECTORS);
    } else if (rows == 3) {
        multiply_tiles(product, 3, VECTORS);
    } else if (rows == 2) {
        multiply_tiles(product, 2, VECTORS);
    } else {
        multiply_tiles(product, 1, VECTORS);
    }
}

#endif
