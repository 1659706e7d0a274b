// Matrix multiplication by packed weights, for convolutions and fully connected layers.
//
// The left operand is read in place. Each of its rows is `segment_count` runs of `segment_length`
// elements, at rows[r] + segment_offsets[s]. With a segment for each row of a window, that is a
// convolution, with neither a copy of the patches nor a table of pointers for each tap.

#ifndef FL_KERNELS_GEMM_GEMM_H
#define FL_KERNELS_GEMM_GEMM_H

#include "kernels/arithmetic.h"
#include "kernels/blocks/blocks.h"
#include "kernels/dispatch.h"

typedef struct fl_gemm {
    // The left operand: floats, int16 values less their zero point, or the bytes of dot.h.
    const void *const *rows;
    size_t row_count;               // At least 1.
    const size_t *segment_offsets;  // In elements.
    size_t segment_count;
    size_t segment_length;    // A multiple of the kernel's depth_group.
    size_t left_gap;          // For floats: the elements between two terms of a segment.
    int32_t left_zero_point;  // For bytes. With row_scales, each row has its own.
    const int32_t *row_zero_points;

    // The right operand. The bias and the scales, too, are padded to whole panels.
    const void *panels;
    size_t column_count;
    int32_t weight_zero_point;
    size_t folded_bits;          // 4 or 2 if the panels are folded, and otherwise 0.
    const int32_t *column_sums;  // For bytes.
    const void *bias;
    const float *scales;
    const float *row_scales;  // NULL except in FL_ARITHMETIC_DYNAMIC.

    void *output;
    size_t output_stride;  // In elements.
    fl_epilogue epilogue;
    bool adds;        // FL_ARITHMETIC_F32 adds its results to the output.
    bool keeps_sums;  // FL_ARITHMETIC_Q8 stores its int32 sums, neither scaled nor narrowed.
    void *scratch;    // Room for one widened panel, aligned to a cache line.
} fl_gemm;

typedef enum fl_gemm_left { FL_LEFT_WIDE, FL_LEFT_UINT8, FL_LEFT_INT8 } fl_gemm_left;

// A panel holds the weights of `columns` columns: for each `depth_group` steps along the depth,
// that many weights of each column in turn. They are floats, or else int8.
typedef struct fl_gemm_kernel {
    void (*run)(const fl_gemm *gemm);
    size_t rows;  // Of a full tile. Any number of rows and columns may be given.
    size_t columns;
    size_t depth_group;
    const char *name;
    fl_gemm_left left;
    // If not 0, a panel with fewer columns has them rounded up only to a multiple of this. Each of
    // its segments still starts where it would in a full panel.
    size_t column_unit;
} fl_gemm_kernel;

typedef struct fl_gemm_kernels {
    fl_gemm_kernel by_arithmetic[FL_ARITHMETIC_COUNT];
} fl_gemm_kernels;

void fl_gemm_init(fl_gemm_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_gemm_init, fl_gemm_kernels *kernels);
void fl_gemm_init_q8_avx2(fl_gemm_kernels *kernels);
void fl_gemm_init_q16_avx512vnni(fl_gemm_kernels *kernels);
void fl_gemm_init_q8_neon(fl_gemm_kernels *kernels);

// Weights as a model has them. The strides are in elements.
typedef struct fl_gemm_weights {
    const void *data;
    size_t element_size;  // 4 for floats, or 1.
    size_t column_stride;
    size_t depth_stride;
    size_t segment_count;
    size_t segment_length;  // Before padding.
    uint8_t flip;           // XORed into each byte, which makes uint8 into int8.
    int8_t zero_point;      // After that. It fills the padding.
    // Optional: a quicker fl_transpose_plane for blocks of four bytes.
    void (*transpose_words)(char *to, const char *from, const fl_plane *plane);
} fl_gemm_weights;

void fl_gemm_init_packing(fl_gemm_weights *weights, fl_isa isa);
FL_DECLARE_VECTORS(fl_gemm_init_packing, fl_gemm_weights *weights);

size_t fl_gemm_panel_bytes(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights);

// Packs the `count` columns from `first`, at most the kernel's `columns`.
void fl_gemm_pack_panel(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights, size_t first,
                        size_t count, void *panel);

// Folds a packed panel of `count` int8 weights, which all fit in 4 or 2 `bits` and have no zero
// point. Each step's weights are cut into 2 or 4 parts, and a byte takes one weight from each, the
// first in its lowest bits. So unfolding crosses no lanes.
void fl_gemm_fold_panel(const fl_gemm_kernel *kernel, uint8_t *to, const int8_t *from, size_t count,
                        size_t bits);

static inline size_t fl_gemm_stored_bytes(size_t panel_bytes, size_t folded_bits) {
    return folded_bits ? panel_bytes / (8 / folded_bits) : panel_bytes;
}

// The height of the next tile. Very short tiles wait on their own sums, so the last two share
// their rows evenly.
static inline size_t fl_gemm_tile_rows(size_t remaining, size_t full) {
    if (remaining <= full) {
        return remaining;
    }
    return remaining < 2 * full ? (remaining + 1) / 2 : full;
}

#endif
