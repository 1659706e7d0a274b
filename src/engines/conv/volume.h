// Convolutions in three dimensions, and transposed ones.
//
// Along a transposed axis, outputs that are a stride apart meet the same taps. Each such phase is
// an ordinary convolution with a part of the filter, so nothing is multiplied by the zeros between
// the inputs, and nothing is added up outside the GEMM. A forward convolution has one phase.
//
// Where adjacent outputs read the same inputs, one phase spans them. Such a cell of outputs is one
// row of the GEMM, which keeps its panels full however few the channels.

#ifndef FL_ENGINES_CONV_VOLUME_H
#define FL_ENGINES_CONV_VOLUME_H

#include "engines/conv/drivers.h"

// One product takes a block of cells and a slice of the panels.
enum { FL_AXES = 3, FL_BLOCK_CELLS = 96, FL_SLICE_PANELS = 4 };

// One axis of a phase.
typedef struct fl_phase_axis {
    int64_t first_output;  // The first cell, like the last, may lie partly outside.
    size_t cells;
    size_t span;
    size_t first_tap;
    size_t taps;
    size_t origin;  // The lowest place in the staged input that its first cell reads.
} fl_phase_axis;

// Cells that follow each other along the last axis.
typedef struct fl_cell_run {
    size_t image;
    size_t first[FL_AXES];
    size_t count;
} fl_cell_run;

// The head of a thread's scratch. The offsets, the column sums, the results and the kernel's
// scratch follow it.
typedef struct fl_volume_space {
    const void *rows[FL_BLOCK_CELLS];
    float row_scales[FL_BLOCK_CELLS];
    int32_t row_zero_points[FL_BLOCK_CELLS];
    fl_cell_run runs[FL_BLOCK_CELLS];
    size_t run_count;
} fl_volume_space;

static inline size_t fl_volume_sums_offset(const fl_conv *conv) {
    return fl_scratch_size(1, sizeof(fl_volume_space)) +
           fl_scratch_size(conv->volume.phase_taps, sizeof(size_t));
}

static inline size_t fl_volume_results_offset(const fl_conv *conv) {
    return fl_volume_sums_offset(conv) +
           fl_scratch_size(FL_SLICE_PANELS * conv->panels.kernel.columns, sizeof(int32_t));
}

static inline size_t fl_volume_kernel_offset(const fl_conv *conv) {
    return fl_volume_results_offset(conv) +
           fl_scratch_size(FL_SLICE_PANELS * conv->panels.kernel.columns,
                           FL_BLOCK_CELLS * sizeof(float));
}

void fl_volume_locate_phase(const fl_conv *conv, size_t index, fl_phase_axis phase[FL_AXES]);

// Each phase has all its taps for one panel, and then for the next.
size_t fl_volume_first_slot(const fl_conv *conv, const fl_phase_axis phase[FL_AXES]);

void fl_conv_plan_volume(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands);
void fl_conv_pack_volume(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                         const fl_conv_weights *weights);

#endif
