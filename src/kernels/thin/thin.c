#include "kernels/thin/thin.h"

static void multiply(const fl_thin_product *product) {
    for (size_t row = 0; row < product->row_count; row++) {
        const float *left = product->left + row * product->depth;
        for (size_t column = 0; column < product->column_count; column++) {
            const float *right = product->right + column * product->column_stride;
            double sum = 0;
            for (size_t k = 0; k < product->depth; k++) {
                sum += left[k] * right[k * product->depth_stride];
            }
            product->output[row * product->output_stride + column] = (float)sum;
        }
    }
}

void fl_thin_init(fl_thin_kernels *kernels, fl_isa isa) {
    *kernels = (fl_thin_kernels){multiply};
    FL_INIT_VECTORS(fl_thin_init, isa, kernels);
}
