#include "engines/elementwise/magnitudes.h"

#include <math.h>

// Squares of floats neither overflow nor vanish in a double. Compilers vectorise both loops.
void fl_take_magnitudes(float *restrict to, const float *restrict parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const float x = parts[2 * i];
        const float y = parts[2 * i + 1];
        to[i] = (float)sqrt((double)x * x + (double)y * y);
    }
    for (size_t i = 0; i < count; i++) {
        const bool is_infinite =
            (fabsf(parts[2 * i]) == INFINITY) | (fabsf(parts[2 * i + 1]) == INFINITY);
        to[i] = is_infinite ? INFINITY : to[i];
    }
}
