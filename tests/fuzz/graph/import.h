// From a recorded case to a sketch.

#ifndef FL_TESTS_IMPORT_H
#define FL_TESTS_IMPORT_H

#include "../../replay/steps.h"
#include "sketch.h"

// False if the model is too large for one.
bool sketch_import(sketch *self, const fl_module *module, const step_list *steps);

#endif
