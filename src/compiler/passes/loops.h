// Rewrites of a loop's body, which its caller applies once it has marked the counters and the
// invariants among the body's inputs.

#ifndef FL_COMPILER_PASSES_LOOPS_H
#define FL_COMPILER_PASSES_LOOPS_H

#include "compiler/passes/passes.h"
#include "ops/control/control.h"

fl_pass fl_update_lists_in_place;
fl_pass fl_multiply_ahead;

void fl_find_loop_bounds(const fl_program *condition, fl_while_params *params);

// Finds the steady values, and the steps whose results are worth remembering. In a loop, that
// includes what is computed from constants and too large to fold.
void fl_mark_steady(fl_program *program, bool is_in_loop);

// 1 or -1 if `tensor` is `from` plus that scalar, and otherwise 0.
int fl_unit_step(const fl_program *program, fl_tensor *tensor, const fl_tensor *from);

#endif
