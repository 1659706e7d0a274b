// Float products with so few rows that packing the right factor would cost more than it saves.

#ifndef FL_KERNELS_THIN_THIN_H
#define FL_KERNELS_THIN_THIN_H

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

typedef struct fl_thin_kernels {
    fl_thin_kernel *multiply;
} fl_thin_kernels;

void fl_thin_init(fl_thin_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_thin_init, fl_thin_kernels *kernels);

#endif
