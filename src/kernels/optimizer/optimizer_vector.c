#include "kernels/vector_math.h"

typedef float scalar;
typedef float number
    __attribute__((vector_size(sizeof(fl_floats)), aligned(sizeof(float)), may_alias));

FL_ALWAYS_INLINE fl_floats root(fl_floats x) {
    return fl_sqrt(x);
}

#include "kernels/optimizer/rules.h"

static void update_f32(const fl_update *update) {
    const size_t vectors = update->count / FL_LANES;
    apply_rule(update, 0, vectors);
    fl_update_floats(update, vectors * FL_LANES);
}

void FL_VECTOR_NAME(fl_optimizer_init)(fl_optimizer_kernels *kernels) {
    *kernels = (fl_optimizer_kernels){update_f32};
}
