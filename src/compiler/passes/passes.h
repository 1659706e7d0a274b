// Rewrites that hold for any input shapes. Each finds the steps in order and all of them needed,
// and may leave behind those that it has made useless.

#ifndef FL_COMPILER_PASSES_PASSES_H
#define FL_COMPILER_PASSES_PASSES_H

#include "compiler/passes/edit.h"

typedef fl_status fl_pass(fl_program *program);

fl_status fl_run_passes(fl_program *program);

fl_pass fl_widen_constants;
fl_pass fl_find_sure_shapes;
fl_pass fl_merge_transposes;
fl_pass fl_change_layouts;
fl_pass fl_fold_padding;
fl_pass fl_fuse_activations;
fl_pass fl_fuse_into_layers;
fl_pass fl_tabulate;
fl_pass fl_fuse_dequantize;

// These two come last, since they mark steps and values as they will stay.
fl_pass fl_optimize_loops;
fl_pass fl_remember_steady_results;

// Not an optimisation, so it always runs, after the others.
fl_pass fl_defer_assignments;

#endif
