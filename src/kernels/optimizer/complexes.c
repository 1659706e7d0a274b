#include <complex.h>

typedef double complex scalar;
typedef double complex number;

static number root(number x) {
    return csqrt(x);
}

#include "kernels/optimizer/rules.h"

void fl_update_complexes(const fl_update *update) {
    apply_rule(update, 0, update->count);
}
