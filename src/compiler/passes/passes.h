// Rewrites that hold for any input shapes. Each keeps `producer` and `readers` up to date, and
// leaves the steps that it has made useless for the last pass to drop.

#ifndef FL_COMPILER_PASSES_PASSES_H
#define FL_COMPILER_PASSES_PASSES_H

#include "compiler/program.h"

void fl_run_passes(fl_program *program);

void fl_fold_padding(fl_program *program);
void fl_fuse_clamps(fl_program *program);
void fl_fuse_dequantize(fl_program *program);
void fl_drop_dead_steps(fl_program *program);

// Not an optimisation, so it always runs, after the others.
fl_status fl_defer_assignments(fl_program *program);

// The call that produces `tensor`, or NULL.
fl_call *fl_producer_of(const fl_program *program, fl_tensor *tensor);

void fl_set_producer(const fl_call *call, int step);
void fl_replace_input(fl_call *call, int index, fl_tensor *tensor);

// Destroys a step. fl_drop_dead_steps closes the hole that it leaves.
void fl_remove_step(fl_step *step);

#endif
