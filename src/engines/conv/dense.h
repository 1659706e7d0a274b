// The parts of the GEMM driver, as they see each other.

#ifndef FL_ENGINES_CONV_DENSE_H
#define FL_ENGINES_CONV_DENSE_H

#include "engines/conv/drivers.h"

enum { FL_MOST_BLOCK_PIXELS = 240 };

// The head of a thread's scratch. The kernel's scratch and the band follow it.
typedef struct fl_dense_workspace {
    size_t block;                   // Whose rows are set up. SIZE_MAX for none.
    const size_t *segment_offsets;  // Of those rows.
    const void *rows[FL_MOST_BLOCK_PIXELS];
    float row_scales[FL_MOST_BLOCK_PIXELS];
    int32_t row_zero_points[FL_MOST_BLOCK_PIXELS];
} fl_dense_workspace;

static inline char *fl_dense_kernel_scratch(fl_dense_workspace *space) {
    return (char *)space + fl_scratch_size(1, sizeof *space);
}

// A rectangle of output pixels that is contiguous in memory: whole rows, or part of one.
typedef struct fl_dense_block {
    size_t image;
    size_t top;
    size_t left;
    size_t height;
    size_t width;
} fl_dense_block;

static inline size_t fl_dense_first_pixel(const fl_dense_plan *dense, const fl_dense_block *block) {
    return (block->image * (size_t)dense->y.output + block->top) * (size_t)dense->x.output +
           block->left;
}

typedef struct fl_dense_job {
    const fl_conv *conv;
    const fl_conv_input *input;
    char *scratch;  // It starts with the segment offsets of each group in a band, and then in the
                    // input.
    char *results;
    size_t input_origin;  // The pixels at which the input and the results start.
    size_t output_origin;
} fl_dense_job;

static inline bool fl_dense_sifts(const fl_conv *conv) {
    return conv->dense.sifter.sift != NULL;
}

// Whether a block whose windows reach only into the padding at the sides reads the input in place.
// It then stages the few windows that do, side by side, in rows as long as those of the input.
static inline bool fl_dense_stages_edges(const fl_conv *conv) {
    enum { BYTES_WORTH_A_WINDOW = 256 };
    const fl_dense_plan *dense = &conv->dense;
    const fl_window *x = &dense->x;
    const size_t padding = (size_t)x->pad_before + (size_t)x->pad_after;
    const size_t width = (size_t)x->input;
    // No more windows than the padding is wide reach into it.
    return dense->band_bytes > 0 && conv->arithmetic == FL_ARITHMETIC_F32 && x->dilation == 1 &&
           dense->y.dilation == 1 && dense->band_x.length >= width &&
           padding <= width / (size_t)x->size / dense->block_height &&
           padding <= width * conv->problem.input_channels * sizeof(float) / BYTES_WORTH_A_WINDOW;
}

// dense_plan.c
void fl_dense_make_plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands);
fl_sieve fl_dense_sieve(const fl_conv *conv, const fl_conv_input *input);

// dense_rows.c. Makes the left operand of a block ready for the kernel.
void fl_dense_set_up_rows(const fl_dense_job *job, const fl_dense_block *block,
                          fl_dense_workspace *space);

// lone_row.c. The plan follows all the rest, and sets a kernel if the problem suits it.
void fl_plan_lone_row(fl_conv *conv, const fl_env *env);
void fl_multiply_lone_row(const fl_conv *conv, fl_env *env, const float *row, float *output);

#endif
