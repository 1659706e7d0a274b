// The GEMM driver's short way for one row of floats and weights that stay in the cache, as in each
// step of a recurrent layer.

#include "engines/conv/dense.h"

// From memory, several streams at once are quicker.
enum { MOST_BYTES = 1 << 20, BYTES_PER_CYCLE = 40 };

void fl_plan_lone_row(fl_conv *conv, const fl_env *env) {
    const fl_conv_problem *problem = &conv->problem;
    const fl_gemm_kernel *gemm = &conv->panels.kernel;
    fl_thin_kernels kernels;
    fl_thin_init(&kernels, env->isa);
    const bool suits = conv->arithmetic == FL_ARITHMETIC_F32 && conv->dense.is_pointwise &&
                       problem->batch == 1 && problem->y.output == 1 && problem->x.output == 1 &&
                       problem->groups == 1 && conv->packed_bytes <= MOST_BYTES &&
                       gemm->columns == kernels.row.columns && gemm->depth_group == 1;
    conv->dense.lone_row = suits ? kernels.row : (fl_row_kernel){0};
    if (suits) {
        conv->dense.grain = fl_grain(conv->panels.slot_bytes / BYTES_PER_CYCLE);
    }
}

typedef struct row_job {
    const fl_conv *conv;
    const float *row;
    float *output;
} row_job;

static void multiply_panels(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const row_job *job = context;
    const fl_conv *conv = job->conv;
    const fl_row_kernel *kernel = &conv->dense.lone_row;
    const char *packed = conv->packed;
    const size_t column = begin * kernel->columns;
    kernel->run(&(fl_row_product){
        .row = job->row,
        .depth = conv->problem.input_channels,
        .panels = (const float *)(packed + conv->panels.slots_at + begin * conv->panels.slot_bytes),
        .column_count = fl_min_size(end * kernel->columns, conv->problem.output_channels) - column,
        .bias = (const float *)packed + column,
        .clamp = conv->epilogue.clamp,
        .output = job->output + column,
        .goes_backwards = conv->has_odd_runs,
    });
}

void fl_multiply_lone_row(const fl_conv *conv, fl_env *env, const float *row, float *output) {
    row_job job = {conv, row, output};
    if (fl_threads_count(env->threads) == 1) {
        multiply_panels(&job, 0, conv->panels.count, 0);
    } else {
        fl_parallel(env, conv->panels.count, conv->dense.grain, multiply_panels, &job);
    }
}
