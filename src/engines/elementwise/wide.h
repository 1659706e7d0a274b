// The binary functions, on blocks of the wide types.

#ifndef FL_ENGINES_ELEMENTWISE_WIDE_H
#define FL_ENGINES_ELEMENTWISE_WIDE_H

#include "engines/quantize.h"

// On the bits of an int64 or a uint64. Each bound is a small whole number, or infinite.
uint64_t fl_clamp_wide_int(uint64_t value, bool is_signed, fl_clamp clamp);

// Leaves in `a` what is to be encoded as `result`.
void fl_combine_blocks(fl_binary binary, const fl_encoding *result, fl_block *a, const fl_block *b,
                       size_t count);

void fl_compare_blocks(fl_binary_function function, TfLiteType wide_type, uint8_t *results,
                       const fl_block *a, const fl_block *b, size_t count);

#endif
