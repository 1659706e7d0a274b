// Decides, once the memory is planned, what the executor has to do for each step.

#ifndef FL_COMPILER_SCHEDULE_H
#define FL_COMPILER_SCHEDULE_H

#include "compiler/program.h"

void fl_schedule(fl_program *program);

#endif
