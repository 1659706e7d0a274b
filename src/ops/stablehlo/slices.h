// What a gather and a scatter share. Vectors of indices place slices in an operand, and a dense
// "stack", the result of the one or the updates of the other, holds all the slices. Its axes are
// those of a slice, less the collapsed ones, interleaved with the other axes of the indices.

#ifndef FL_OPS_STABLEHLO_SLICES_H
#define FL_OPS_STABLEHLO_SLICES_H

#include "engines/copy/view.h"
#include "values/tensor.h"

typedef struct fl_axis_list {
    const char *name;
    const int64_t *axes;
    int count;
} fl_axis_list;

typedef struct fl_dimension_numbers {
    fl_axis_list slice_axes;  // Of the stack.
    fl_axis_list collapsed;   // Of the operand, and so is the next.
    fl_axis_list indexed;
    int64_t vector_axis;  // Of the indices. Their rank stands for a last axis of length 1.
} fl_dimension_numbers;

enum { FL_BATCH_AXIS = -1 };

typedef struct fl_slices {
    fl_view operand;
    fl_view points;  // Where each vector begins in the indices.
    int64_t vector_stride;
    fl_axis_list indexed;
    int stack_rank;
    int operand_axes[FL_MAX_RANK];  // For each axis of the stack, or FL_BATCH_AXIS.

    // Set by fl_slices_plan. The stack is a series of runs, each contiguous in the operand.
    fl_shape stack;
    int64_t sizes[FL_MAX_RANK];  // Of a slice, along each axis of the operand.
    size_t point_count;
    size_t run_count;
    size_t run_length;
    int run_rank;                      // The axes of the stack that count runs.
    size_t point_steps[FL_MAX_RANK];   // What a step along each adds to the number of the point,
    size_t offset_steps[FL_MAX_RANK];  // and to the offset within the slice.
} fl_slices;

// Checks the numbers against the two shapes.
fl_status fl_slices_init(fl_error *error, fl_slices *slices, const fl_dimension_numbers *numbers,
                         const fl_shape *operand, const fl_shape *indices);

// The shape of the stack, for slices with these sizes along the axes of the operand.
void fl_slices_stack_shape(const fl_slices *slices, const int64_t *sizes, fl_shape *stack);

// For a stack that is not empty, and slices that fit the operand.
void fl_slices_plan(fl_slices *slices, const fl_shape *stack);

// Where the slice of a point starts along each axis of the operand, inside it or not.
void fl_slices_start(const fl_slices *slices, const fl_tensor *indices, size_t point,
                     int64_t *start);

// Walks through the runs.
typedef struct fl_run_cursor {
    size_t point;
    size_t offset;  // From the start of the slice, in elements of the operand.
    int32_t positions[FL_MAX_RANK];
} fl_run_cursor;

fl_run_cursor fl_slices_seek(const fl_slices *slices, size_t run);

static inline void fl_slices_advance(const fl_slices *slices, fl_run_cursor *at) {
    for (int axis = slices->run_rank - 1; axis >= 0; axis--) {
        at->point += slices->point_steps[axis];
        at->offset += slices->offset_steps[axis];
        if (++at->positions[axis] < slices->stack.dims[axis]) {
            return;
        }
        at->point -= (size_t)at->positions[axis] * slices->point_steps[axis];
        at->offset -= (size_t)at->positions[axis] * slices->offset_steps[axis];
        at->positions[axis] = 0;
    }
}

#endif
