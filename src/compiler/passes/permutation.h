// Transpositions whose order of axes is known.

#ifndef FL_COMPILER_PASSES_PERMUTATION_H
#define FL_COMPILER_PASSES_PERMUTATION_H

#include "compiler/passes/edit.h"

// Axis i of the result is axis `axes[i]` of the input.
typedef struct fl_permutation {
    int rank;
    int32_t axes[FL_MAX_RANK];
} fl_permutation;

// Whether `call`, which may be NULL, transposes plain values by a constant and valid permutation.
bool fl_read_permutation(const fl_call *call, fl_permutation *permutation);

// Whether `axes` is a constant list of axes that a tensor of this rank has, each named once.
bool fl_read_axes(const fl_tensor *axes, int rank, fl_permutation *list);

fl_permutation fl_invert_permutation(const fl_permutation *permutation);

// The axes of the input that those in `list` are after `first`.
fl_permutation fl_compose_permutations(const fl_permutation *first, const fl_permutation *list);

bool fl_is_ascending(const fl_permutation *list);

// A new constant vector.
fl_status fl_write_axes(fl_program *program, const fl_permutation *list, fl_tensor **axes);

#endif
