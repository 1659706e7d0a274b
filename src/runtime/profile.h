// The figures that the executor keeps for each step while the interpreter is profiling.

#ifndef FL_RUNTIME_PROFILE_H
#define FL_RUNTIME_PROFILE_H

#include "compiler/program.h"

// Runs a step, and adds its time and its work to its profile. What the steps of a called subgraph
// take counts for them alone.
fl_status fl_profile_step(fl_step *step, fl_status (*run)(fl_step *step));

void fl_profile_clear(fl_program *program);

typedef void fl_step_visitor(void *context, const fl_program *program, const fl_step *step,
                             int depth);

// Visits the steps that have run, each followed by those of the subgraphs that it calls.
void fl_profile_visit(const fl_program *program, int depth, fl_step_visitor *visit, void *context);

#endif
