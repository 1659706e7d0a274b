// What the files of this family share.

#ifndef FL_OPS_ARRAY_COMMON_H
#define FL_OPS_ARRAY_COMMON_H

#include "engines/copy/copy.h"
#include "ops/array/array.h"

// The zero of a variant or a resource depends on what it holds.
enum { FL_TYPES_WITH_ZERO = FL_TYPES_MOVABLE & ~(FL_TYPE(Variant) | FL_TYPE(Resource)) };

// For ops with one output for each input.
fl_status fl_check_one_output_each(fl_call *call);

// Refuses input `index` unless it has an element for each axis of input 0.
fl_status fl_check_one_per_axis(fl_call *call, int index);

// Whether both are quantised, and the same stored value means something else in each.
bool fl_quantization_differs(const fl_tensor *a, const fl_tensor *b);

// For the ops that TFLite refuses in that case. The others copy the stored values regardless.
fl_status fl_check_same_quantization(fl_error *error, const fl_tensor *a, const fl_tensor *b);

// The cell that `output` is filled with: that of `value`, or without one what stands for zero.
fl_status fl_check_filler(fl_error *error, const fl_tensor *value, const fl_tensor *output);
fl_cell fl_filler(const fl_tensor *value, const fl_tensor *output);

// Input `index` is a matrix, and must hold two widths for each of `count` axes.
fl_status fl_check_margins(fl_call *call, int index, int count);

static inline int64_t fl_margin_before(const fl_tensor *margins, int axis) {
    return fl_tensor_int(margins, 2 * (size_t)axis);
}

static inline int64_t fl_margin_after(const fl_tensor *margins, int axis) {
    return fl_tensor_int(margins, 2 * (size_t)axis + 1);
}

// For an op that pads input 0 by input 1. Its state is the fl_copy into the middle of the output.
fl_status fl_shape_padded(fl_call *call);
fl_status fl_plan_padded(fl_call *call);

// Plans a copy and runs it.
fl_status fl_copy_view(fl_env *env, const fl_tensor *to, const fl_view *to_view,
                       const fl_tensor *from, const fl_view *from_view);

// For tensors of one size, which may be the very same memory.
fl_status fl_copy_whole(fl_env *env, const fl_tensor *to, const fl_tensor *from);

// The part of input 0 that a strided slice with the same inputs and parameters would take.
fl_status fl_view_subscript(fl_call *call, fl_view *view);

// For an op that provides its output: makes that a copy of input `index` that may be written, in
// the same memory if possible.
fl_status fl_take_over(fl_call *call, int index);

// Ends the `run` of such an op, whose output is its first input with some cells written from its
// last. The other inputs may be lost by then. For strings and variants, `run` starts over on cells.
typedef fl_status fl_overwriter(fl_call *call, const fl_tensor *updates);

fl_status fl_overwrite(fl_call *call, fl_overwriter *write);

// Many ops are a view of input 0, written out as output 0. Such an op only has to turn the view
// of its whole input into that of its result. Its state is an fl_copy.
typedef fl_status fl_view_change(fl_call *call, fl_view *view);

fl_view_change fl_transpose_view;
fl_view_change fl_tile_view;
fl_view_change fl_broadcast_view;
fl_view_change fl_slice_view;
fl_view_change fl_strided_slice_view;

fl_status fl_shape_of_view(fl_error *error, const fl_view *view, fl_shape *shape);
fl_status fl_shape_by_view(fl_call *call, fl_view_change *change);
fl_status fl_plan_by_view(fl_call *call, fl_view_change *change);
fl_status fl_run_by_view(fl_call *call);

#endif
