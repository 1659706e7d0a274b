// Decides where each value of a prepared program lives, and until when.

#ifndef FL_COMPILER_HOMES_H
#define FL_COMPILER_HOMES_H

#include "compiler/program.h"

// Sets `home`, `whole`, `shift` and `last_step`. A step that would only copy a run of bytes within
// the arena becomes FL_STEP_ELIDED.
void fl_find_homes(fl_program *program);

#endif
