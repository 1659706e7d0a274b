// A GEMM that multiplies 8-bit activations as they are, for machines whose product of bytes gives
// 16-bit sums. Its results are exact all the same.
//
// Activations are calibrated on their extremes, so nearly all lie far closer together than their
// type allows. Each is counted from a floor, the least that any of the rows has in its place, and
// the floors are multiplied as one more row. A sum of four products then fits in 16 bits if the
// norm of the four activations, times that of the four weights, does. So packing finds a limit for
// each four steps of the depth, and the rows are sifted against those once for all the panels. The
// few outliers are multiplied apart. Rows that have too many are widened instead.

#ifndef FL_KERNELS_GEMM_SIFTED_H
#define FL_KERNELS_GEMM_SIFTED_H

#include "kernels/gemm/gemm.h"

enum {
    FL_SIFTED_GROUP = 8,  // The depth_group, and the least length of a segment.
    FL_SIFTED_MOST_DEPTH = 1 << 20,
};

typedef struct fl_sieve {
    uint8_t flip;        // XORed into each activation, which makes int8 into uint8.
    uint8_t zero_point;  // After that.
    bool is_dense;       // The rows are whole groups that follow each other from the first.
    void *limits;        // Of fl_sieve_bytes().
} fl_sieve;

// The segments are not padded here. They are packed as one, whose length is this.
static inline size_t fl_sifted_depth(const fl_gemm *gemm) {
    return fl_round_up(gemm->segment_count * gemm->segment_length, FL_SIFTED_GROUP);
}

static inline size_t fl_sieve_bytes(size_t depth) {
    return fl_round_up(depth, FL_CACHE_LINE) + FL_CACHE_LINE;
}

// Zeroed if the machine has no such kernel.
typedef struct fl_sifter {
    fl_gemm_kernel kernel;  // It multiplies the rows that were sifted into its scratch.
    size_t (*scratch_bytes)(size_t rows, size_t depth);

    // Finishes the packing, given all the columns: it rewrites their panels and their bias, and
    // finds the limits.
    void (*arrange)(const fl_gemm *gemm, const fl_sieve *sieve);

    // The number of columns is that which the rows will meet in all.
    void (*sift)(const fl_gemm *gemm, const fl_sieve *sieve);
} fl_sifter;

void fl_sifter_init(fl_sifter *sifter, fl_isa isa);
void fl_sifter_init_avx2(fl_sifter *sifter);

#endif
