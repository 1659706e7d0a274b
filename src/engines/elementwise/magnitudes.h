// The absolute values of complex64 numbers, as of a spectrum.

#ifndef FL_ENGINES_ELEMENTWISE_MAGNITUDES_H
#define FL_ENGINES_ELEMENTWISE_MAGNITUDES_H

#include "base/common.h"

// `parts` has the real and then the imaginary part of each. An infinite part outweighs a NaN.
void fl_take_magnitudes(float *restrict to, const float *restrict parts, size_t count);

#endif
