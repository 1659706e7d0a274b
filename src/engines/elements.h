// Single elements of any real type, for the ops that are too seldom hot to earn a kernel.

#ifndef FL_ENGINES_ELEMENTS_H
#define FL_ENGINES_ELEMENTS_H

#include "base/env.h"
#include "engines/convert.h"
#include "values/tensor.h"

double fl_real_at(const fl_tensor *tensor, size_t index);

// These two convert as fl_convert does. The second fills the whole tensor.
void fl_set_real(const fl_tensor *tensor, size_t index, double value);
void fl_store_reals(const fl_tensor *tensor, const double *values);

// Of a float type.
double fl_largest_finite(TfLiteType type);

// Reserves the scratch during a run, and clears it. NULL, with a message, if memory runs out.
void *fl_zeroed_scratch(fl_env *env, size_t count, size_t size);

#endif
