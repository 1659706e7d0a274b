// Patterns of steps that one engine can compute at once, if their shapes are right. So they are
// sought in each preparation, among steps that have accepted those shapes.
//
// The last step of a pattern takes another call, and those that nothing then needs are skipped. A
// fused op has no `shape`, since its output has one, and no `release`.

#ifndef FL_COMPILER_FUSIONS_FUSIONS_H
#define FL_COMPILER_FUSIONS_FUSIONS_H

#include "compiler/passes/edit.h"
#include "kernels/clamp.h"

// Makes the fusions and the chains. fl_step_unfuse must have undone the last fusions.
fl_status fl_fuse_steps(fl_program *program);

fl_status fl_fuse_attention(fl_program *program);
fl_status fl_fuse_norms(fl_program *program);
fl_status fl_fuse_formulas(fl_program *program);

// Whether `call`, which may be NULL, runs each time, with known shapes, from a float32 first input
// to a float32 result that is not empty. No input is a variable.
bool fl_is_fusable(fl_call *call);

// The tensor that a few reshapes have made `tensor` from. With `must_be_private`, the search ends
// at one that is not.
fl_tensor *fl_behind_views(const fl_program *program, fl_tensor *tensor, bool must_be_private);

// The operand of a binary call that the other, a known float32 scalar, meets. Otherwise NULL.
fl_tensor *fl_beside_scalar(const fl_call *call, bool commutes, float *scalar);

// Of a call to fl_op_binary. Other ops have none.
fl_clamp fl_clamp_of(const fl_call *call);

// Gives `step` a planned call with the same output.
fl_status fl_fuse_step(fl_program *program, fl_step *step, const fl_op *op, fl_tensors inputs,
                       const void *params);

#endif
