// Float products with so few rows that packing the right factor would cost more than it saves,
// and that of a lone row with a packed factor that is in the cache.

#ifndef FL_KERNELS_THIN_THIN_H
#define FL_KERNELS_THIN_THIN_H

#include "kernels/clamp.h"
#include "kernels/dispatch.h"

// Past the first, the GEMM is quicker. Past the second, a sum would stray.
enum { FL_THIN_MOST_ROWS = 9, FL_THIN_MOST_DEPTH = 8192 };

// The strides count elements. One of those of the right factor is 1, and no size is 0.
typedef struct fl_thin_product {
    const float *left;  // Its rows are adjacent.
    size_t row_count;
    size_t depth;
    const float *right;
    size_t column_count;
    size_t depth_stride;
    size_t column_stride;
    float *output;
    size_t output_stride;
} fl_thin_product;

// A column's result does not depend on which others come with it.
typedef void fl_thin_kernel(const fl_thin_product *product);

// The panels and the bias are those of kernels/gemm/. Each panel is read from end to end, which is
// how the second-level cache is quickest. A caller that takes them backwards every other time finds
// the first of them still in the first level.
typedef struct fl_row_product {
    const float *row;
    size_t depth;
    const float *panels;
    size_t column_count;
    const float *bias;
    fl_clamp clamp;
    float *output;
    bool goes_backwards;
} fl_row_product;

typedef struct fl_row_kernel {
    void (*run)(const fl_row_product *product);
    size_t columns;  // Of a panel.
} fl_row_kernel;

typedef struct fl_thin_kernels {
    fl_thin_kernel *multiply;
    fl_row_kernel row;  // Only with vectors.
} fl_thin_kernels;

void fl_thin_init(fl_thin_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_thin_init, fl_thin_kernels *kernels);

#endif
