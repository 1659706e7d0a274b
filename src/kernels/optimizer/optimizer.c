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
    if (isa & FL_ISA_V128) {
        fl_optimizer_init_v128(kernels);
    }
#if defined(__x86_64__)
    if (isa & FL_ISA_AVX2) {
        fl_optimizer_init_avx2(kernels);
    }
#endif
}
