// Cutting work into parts of about one size, so that the last is no sliver.

#ifndef FL_ENGINES_PARTS_H
#define FL_ENGINES_PARTS_H

#include "base/common.h"

// The size of the fewest equal parts of `total` that are no larger than `most`.
static inline size_t fl_even_part(size_t total, size_t most) {
    return total <= most ? total : fl_divide_up(total, fl_divide_up(total, fl_max_size(most, 1)));
}

// The same, where the number of parts is to be a multiple of `shares`. No argument is 0.
static inline size_t fl_shared_part(size_t total, size_t most, size_t shares) {
    return fl_divide_up(total, fl_round_up(fl_divide_up(total, most), shares));
}

// The same, where their size is then rounded up to a multiple of `unit`.
static inline size_t fl_aligned_part(size_t total, size_t most, size_t unit) {
    return fl_round_up(fl_even_part(total, most), unit);
}

#endif
