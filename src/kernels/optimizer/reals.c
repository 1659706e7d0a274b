#include <math.h>

typedef double scalar;
typedef double number;

static number root(number x) {
    return sqrt(x);
}

#include "kernels/optimizer/rules.h"

void fl_update_reals(const fl_update *update) {
    apply_rule(update, 0, update->count);
}
