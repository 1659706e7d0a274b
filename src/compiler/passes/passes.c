#include "compiler/passes/passes.h"

static fl_pass *const passes[] = {
    fl_fuse_dequantize,         fl_widen_constants,  fl_find_sure_shapes, fl_merge_transposes,
    fl_change_layouts,          fl_find_sure_shapes, fl_merge_transposes, fl_fold_padding,
    fl_fuse_activations,        fl_fuse_into_layers, fl_tabulate,         fl_optimize_loops,
    fl_remember_steady_results,
};

fl_status fl_run_passes(fl_program *program) {
    FL_TRY(fl_settle_steps(program));
    for (size_t i = 0; i < FL_COUNT(passes); i++) {
        FL_TRY(passes[i](program));
        FL_TRY(fl_settle_steps(program));
    }
    return FL_OK;
}
