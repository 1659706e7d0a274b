#include "kernels/gemm/slim.h"

// Times are for one row, and counted in quarters of a multiply-add.
enum {
    PRODUCT_TIME = 4,
    LONE_PRODUCT_TIME = 5,  // A tile of one vector loads more than it multiplies.
    RAGGED_TIME = 3,        // For a segment that ends within a group.
    FOLD_TIME = 6,          // For a vector of sums.
    SCATTER_TIME = 12,      // For a panel that is not the whole row.
};

void fl_slim_init(fl_slim_kernels *kernels, fl_isa isa) {
    *kernels = (fl_slim_kernels){0};
    FL_INIT_VECTORS(fl_slim_init, isa, kernels);
}

static double step_time(size_t vectors) {
    return vectors == 1 ? LONE_PRODUCT_TIME : (double)vectors * PRODUCT_TIME;
}

static double slim_time(const fl_gemm_kernel *kernel, size_t lanes, const fl_gemm_weights *weights,
                        size_t columns) {
    const size_t group = kernel->depth_group;
    const size_t vectors = kernel->columns * group / lanes;
    const double segment =
        (double)fl_divide_up(weights->segment_length, group) * step_time(vectors) +
        (weights->segment_length % group ? RAGGED_TIME : 0);
    const double panel = (double)weights->segment_count * segment + (double)vectors * FOLD_TIME +
                         (columns == kernel->columns ? 0 : SCATTER_TIME);
    return (double)fl_divide_up(columns, kernel->columns) * panel;
}

const fl_gemm_kernel *fl_slim_choose(fl_isa isa, const fl_gemm_weights *weights, size_t columns) {
    fl_slim_kernels kernels;
    fl_slim_init(&kernels, isa);
    if (kernels.count == 0) {
        return NULL;
    }
    const fl_gemm_kernel *best = NULL;
    double least = (double)weights->segment_count * (double)weights->segment_length *
                   step_time(fl_divide_up(columns, kernels.lanes));
    for (size_t i = 0; i < kernels.count; i++) {
        const double time = slim_time(kernels.variants[i], kernels.lanes, weights, columns);
        if (time < least) {
            least = time;
            best = kernels.variants[i];
        }
    }
    return best;
}
