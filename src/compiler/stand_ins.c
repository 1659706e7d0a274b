// What cmake/selective.cmake gives the optimiser in place of the ops and the rewrites that a build
// leaves out.

#include "compiler/passes/passes.h"

// No step has it.
const fl_op fl_op_absent;

fl_pass fl_skip_rewrite;

fl_status fl_skip_rewrite(fl_program *program) {
    (void)program;
    return FL_OK;
}
