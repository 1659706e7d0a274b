#include <math.h>

typedef float scalar;
typedef float number;

static number root(number x) {
    return sqrtf(x);
}

#include "kernels/optimizer/rules.h"

void fl_update_floats(const fl_update *update, size_t first) {
    apply_rule(update, first, update->count);
}

static void update_f32(const fl_update *update) {
    fl_update_floats(update, 0);
}

void fl_optimizer_init(fl_optimizer_kernels *kernels, fl_isa isa) {
    *kernels = (fl_optimizer_kernels){update_f32};
    FL_INIT_VECTORS(fl_optimizer_init, isa, kernels);
}
