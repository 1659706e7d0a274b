// Runs the steps of a prepared program.

#ifndef FL_RUNTIME_EXECUTOR_H
#define FL_RUNTIME_EXECUTOR_H

#include "compiler/program.h"

// How control ops reach the programs that they call.
extern const fl_callee_methods fl_program_methods;

// The inputs, and the values that live in public tensors, must have their data. After a success
// the kept values are the caller's to release. After a failure, nothing is held.
fl_status fl_execute(fl_program *program);

#endif
