// Undoes fl_gemm_fold_panel, in loops that the compiler vectorises.

#ifndef FL_KERNELS_GEMM_UNFOLD_H
#define FL_KERNELS_GEMM_UNFOLD_H

#include "kernels/vector.h"

FL_ALWAYS_INLINE void fl_unfold_fields(int8_t *restrict to, const uint8_t *restrict from,
                                       size_t count, const size_t step, const size_t bits) {
    const size_t bytes = step * bits / 8;
    const uint8_t sign = (uint8_t)(1 << (bits - 1));
    for (const int8_t *end = to + count; to < end; from += bytes) {
        FL_UNROLL
        for (size_t shift = 0; shift < 8; shift += bits, to += bytes) {
            for (size_t i = 0; i < bytes; i++) {
                const uint8_t field = (uint8_t)(from[i] >> shift & (2 * sign - 1));
                to[i] = (int8_t)((field ^ sign) - sign);
            }
        }
    }
}

// Returns the `count` weights of a panel as int8: where they lie, or else in `room`. A step is the
// kernel's columns times its depth_group.
FL_ALWAYS_INLINE const int8_t *fl_unfold(void *room, const void *panel, size_t count,
                                         size_t folded_bits, const size_t step) {
    if (folded_bits == 4) {
        fl_unfold_fields(room, panel, count, step, 4);
    } else if (folded_bits == 2) {
        fl_unfold_fields(room, panel, count, step, 2);
    }
    return folded_bits ? room : panel;
}

#endif
