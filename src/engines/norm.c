// A row is normalised while it is in the cache. Columns take two passes: one for the moments of
// each block of rows, which are then joined in float64, and one for the results.

#include "engines/norm.h"

#include <math.h>

enum {
    BLOCK_ROWS = 128,
    LEAST_WIDTH = 24,
    MOST_POSITIONS_IN_ROW = 8,
    ROW_CYCLES = 40,
    ELEMENTS_PER_CYCLE = 2,
};

// The scratch of an outer item is rows of floats: these, and then two for the moments of each
// block.
enum { MEANS, FACTORS, BIASES, MOMENTS };

static size_t item_floats(const fl_norm *norm) {
    return (MOMENTS + 2 * norm->blocks) * norm->width;
}

fl_status fl_norm_plan(fl_env *env, fl_norm *norm, const fl_norm_problem *problem) {
    *norm = (fl_norm){*problem, .rows = problem->length, .width = problem->inner};
    fl_normalize_init(&norm->kernels, env->isa);
    if (problem->inner == 1) {
        return FL_OK;
    }
    while (norm->rows % 2 == 0 && norm->width < LEAST_WIDTH &&
           norm->width < MOST_POSITIONS_IN_ROW * problem->inner) {
        norm->rows /= 2;
        norm->width *= 2;
    }
    norm->blocks = fl_divide_up(norm->rows, BLOCK_ROWS);
    return fl_env_reserve_scratch(env,
                                  fl_size_mul(problem->outer * sizeof(float), item_floats(norm)));
}

typedef struct norm_job {
    const fl_norm *norm;
    fl_tensor *const *inputs;
    float *output;
    float *scratch;
} norm_job;

static const float *floats_of(const fl_tensor *tensor) {
    return tensor ? tensor->data : NULL;
}

static void normalize_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const norm_job *job = context;
    const fl_norm_problem *problem = &job->norm->problem;
    const size_t first = begin * problem->length;
    job->norm->kernels.rows(
        &(fl_norm_block){
            .to = job->output + first,
            .from = floats_of(job->inputs[FL_NORM_INPUT]) + first,
            .rows = end - begin,
            .width = problem->length,
            .gains = floats_of(job->inputs[FL_NORM_GAIN]),
            .biases = floats_of(job->inputs[FL_NORM_BIAS]),
            .clamp = problem->clamp,
        },
        problem->is_centred, problem->epsilon);
}

static float *scratch_row(const norm_job *job, size_t item, size_t row) {
    return job->scratch + item * item_floats(job->norm) + row * job->norm->width;
}

static size_t block_rows(const fl_norm *norm, size_t block) {
    return fl_min_size(BLOCK_ROWS, norm->rows - block * BLOCK_ROWS);
}

// Blocks are counted through all the items.
static fl_norm_block locate_block(const norm_job *job, size_t index) {
    const fl_norm *norm = job->norm;
    const size_t item = index / norm->blocks;
    const size_t first = (item * norm->rows + index % norm->blocks * BLOCK_ROWS) * norm->width;
    return (fl_norm_block){
        .to = job->output + first,
        .from = floats_of(job->inputs[FL_NORM_INPUT]) + first,
        .rows = block_rows(norm, index % norm->blocks),
        .width = norm->width,
        .gains = scratch_row(job, item, FACTORS),
        .biases = scratch_row(job, item, BIASES),
        .clamp = norm->problem.clamp,
    };
}

// An infinite mean makes the squares about it NaN, where an RMS norm must have an infinite sum.
static void measure_about_zero(const fl_norm_block *block, float *means, float *squares) {
    for (size_t i = 0; i < block->width; i++) {
        if (!isfinite(means[i])) {
            means[i] = squares[i] = 0;
            for (size_t at = i; at < block->rows * block->width; at += block->width) {
                squares[i] += block->from[at] * block->from[at];
            }
        }
    }
}

static void measure_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const norm_job *job = context;
    const fl_norm *norm = job->norm;
    for (size_t index = begin; index < end; index++) {
        const fl_norm_block block = locate_block(job, index);
        float *means = scratch_row(job, index / norm->blocks, MOMENTS + 2 * (index % norm->blocks));
        norm->kernels.moments(&block, means, means + norm->width);
        if (!norm->problem.is_centred) {
            measure_about_zero(&block, means, means + norm->width);
        }
    }
}

// A gain or a bias. One that lacks the outer axis recurs.
static double parameter(const fl_tensor *tensor, size_t index, double otherwise) {
    return tensor ? floats_of(tensor)[index % (tensor->bytes / sizeof(float))] : otherwise;
}

// The moments are taken about the first mean, which is near enough to the whole for float64.
static void join_moments(const norm_job *job, size_t item, size_t channel) {
    const fl_norm *norm = job->norm;
    const fl_norm_problem *problem = &norm->problem;
    const double origin = problem->is_centred ? scratch_row(job, item, MOMENTS)[channel] : 0;
    double sum = 0;
    double squares = 0;
    for (size_t block = 0; block < norm->blocks; block++) {
        const float *means = scratch_row(job, item, MOMENTS + 2 * block);
        const double rows = (double)block_rows(norm, block);
        for (size_t i = channel; i < norm->width; i += problem->inner) {
            sum += rows * (means[i] - origin);
            squares += rows * (means[i] - origin) * (means[i] - origin) + means[norm->width + i];
        }
    }
    const double shift = problem->is_centred ? sum / (double)problem->length : 0;
    const double variance = squares / (double)problem->length - shift * shift;
    const size_t index = item * problem->inner + channel;
    const double gain = parameter(job->inputs[FL_NORM_GAIN], index, 1);
    for (size_t i = channel; i < norm->width; i += problem->inner) {
        scratch_row(job, item, MEANS)[i] = (float)(origin + shift);
        scratch_row(job, item, FACTORS)[i] = (float)(gain / sqrt(variance + problem->epsilon));
        scratch_row(job, item, BIASES)[i] = (float)parameter(job->inputs[FL_NORM_BIAS], index, 0);
    }
}

static void join_channels(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const norm_job *job = context;
    for (size_t index = begin; index < end; index++) {
        join_moments(job, index / job->norm->problem.inner, index % job->norm->problem.inner);
    }
}

static void normalize_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const norm_job *job = context;
    for (size_t index = begin; index < end; index++) {
        const fl_norm_block block = locate_block(job, index);
        job->norm->kernels.columns(&block, scratch_row(job, index / job->norm->blocks, MEANS));
    }
}

void fl_norm_run(fl_env *env, const fl_norm *norm, fl_tensor *const *inputs, float *output) {
    const fl_norm_problem *problem = &norm->problem;
    norm_job job = {norm, inputs, output, env->scratch};
    fl_env_note_work(env, problem->inner == 1 ? "norm_rows" : "norm_columns", 0);
    if (problem->inner == 1) {
        fl_parallel(env, problem->outer,
                    fl_grain(ROW_CYCLES + problem->length / ELEMENTS_PER_CYCLE), normalize_rows,
                    &job);
        return;
    }
    const size_t grain = fl_grain(block_rows(norm, 0) * norm->width / ELEMENTS_PER_CYCLE);
    fl_parallel(env, problem->outer * norm->blocks, grain, measure_blocks, &job);
    fl_parallel(env, problem->outer * problem->inner, fl_grain(ROW_CYCLES + 8 * norm->blocks),
                join_channels, &job);
    fl_parallel(env, problem->outer * norm->blocks, grain, normalize_blocks, &job);
}
