// Products of floats with weights that stay as small as the model has them: float16, or integers
// with a scale for each block. Few rows make such a product as fast as its weights can be read.

#ifndef FL_KERNELS_COMPACT_COMPACT_H
#define FL_KERNELS_COMPACT_COMPACT_H

#include "kernels/clamp.h"
#include "kernels/dispatch.h"

enum {
    FL_WORD_BITS = 32,
    // An int16 lane holds its half of this many products of a byte and a 4-bit weight.
    FL_COMPACT_RUN = 32,
    // Memory serves two distant streams much faster than one, and faster still without prefetches.
    FL_COMPACT_STREAMS = 2,
};

// A panel holds some columns, in rows with an item for each.
typedef enum fl_compact_kind {
    // A row of float16 weights for each step along the depth.
    FL_COMPACT_HALVES,
    // For each block, a row of scales, perhaps a row of offsets to add after those, and rows of
    // words. A word holds the signed weights of several steps, the first in its lowest bits.
    FL_COMPACT_BLOCKS,
    // A row with the sum of each column, and then blocks of whole runs, in 2 or 4 bits and without
    // offsets. These meet rows that were rounded to bytes.
    FL_COMPACT_RUNS,
} fl_compact_kind;

typedef struct fl_compact_format {
    fl_compact_kind kind;
    size_t depth;
    size_t block_length;  // The last block may be shorter. Each is whole words.
    size_t bits;          // 2, 4, 8, 16 or 32.
    bool has_offsets;
} fl_compact_format;

static inline size_t fl_compact_column_bytes(const fl_compact_format *format) {
    const size_t blocks =
        format->kind == FL_COMPACT_HALVES ? 0 : fl_divide_up(format->depth, format->block_length);
    const size_t floats = (format->kind == FL_COMPACT_RUNS) + blocks * (1 + format->has_offsets);
    return floats * sizeof(float) + format->depth * format->bits / 8;
}

// A byte of a rounded row stands for (byte + least) * scale.
typedef struct fl_row_code {
    float least;
    float scale;
} fl_row_code;

// The product of some rows with one panel.
typedef struct fl_compact_product {
    fl_compact_format format;
    const void *panel;
    const void *left;  // Floats, or the bytes that `narrow` makes.
    const fl_row_code *codes;
    size_t row_count;
    size_t column_count;
    const float *bias;  // Padded to the whole panel.
    fl_clamp clamp;
    float *output;
    size_t output_stride;
    void *scratch;  // Room for the panel as floats, aligned to a cache line.
} fl_compact_product;

typedef void fl_compact_kernel(const fl_compact_product *product);

// Products of the same lone row, with panels that are best far apart but may be the same.
typedef void fl_compact_row_kernel(const fl_compact_product products[FL_COMPACT_STREAMS]);

typedef struct fl_compact_kernels {
    size_t columns;  // For halves and blocks, those of the float GEMM.

    // For halves and blocks. `widen` only fills the scratch, with a panel for the float GEMM.
    fl_compact_row_kernel *multiply_row;
    fl_compact_kernel *widen;

    // For runs. `narrow` takes steps that lie within 255 of each other and of 0, and returns the
    // least. Under each word it puts the steps that meet the lowest field of each byte first.
    int16_t (*narrow)(uint8_t *to, const int16_t *from, const fl_compact_format *format);
    fl_compact_row_kernel *multiply_rounded_row;
    fl_compact_kernel *multiply_rounded;
} fl_compact_kernels;

// Only the kernels for that kind are good to use.
void fl_compact_init(fl_compact_kernels *kernels, fl_isa isa, fl_compact_kind kind);
FL_DECLARE_VECTORS(fl_compact_init, fl_compact_kernels *kernels);
void fl_compact_init_q8_avx2(fl_compact_kernels *kernels);
void fl_compact_init_q8_avxvnni(fl_compact_kernels *kernels);
void fl_compact_init_q8_avx512vnni(fl_compact_kernels *kernels);
void fl_compact_init_q8_neon(fl_compact_kernels *kernels);
void fl_compact_init_q8_dot(fl_compact_kernels *kernels);

#endif
