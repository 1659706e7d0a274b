// Kernels that take one step of an optimiser, in place.

#ifndef FL_KERNELS_OPTIMIZER_OPTIMIZER_H
#define FL_KERNELS_OPTIMIZER_OPTIMIZER_H

#include "kernels/dispatch.h"

// rules.h has the formulas, which name the variables and the scalars of each.
typedef enum fl_update_rule {
    FL_UPDATE_GRADIENT_DESCENT,
    FL_UPDATE_MOMENTUM,
    FL_UPDATE_KERAS_MOMENTUM,
    FL_UPDATE_ADAM,
    FL_UPDATE_RMS_PROP,
    FL_UPDATE_CENTERED_RMS_PROP,
    FL_UPDATE_ADAGRAD,
    FL_UPDATE_ADADELTA,
    FL_UPDATE_RULES,

    // Only fl_update_ordered has these.
    FL_UPDATE_ADAMAX,
    FL_UPDATE_AMSGRAD,
    FL_UPDATE_ADD_SIGN,
    FL_UPDATE_POWER_SIGN,
    FL_UPDATE_PROXIMAL_DESCENT,
    FL_UPDATE_PROXIMAL_ADAGRAD,
    FL_UPDATE_DUAL_AVERAGING,
    FL_UPDATE_FTRL,
    FL_UPDATE_SHRINKING_FTRL,
} fl_update_rule;

enum { FL_UPDATE_MOST_VARIABLES = 4, FL_UPDATE_MOST_SCALARS = 6 };

// All the data has the kernel's type. Both lists are in the order of TensorFlow's inputs.
typedef struct fl_update {
    fl_update_rule rule;
    bool nesterov;
    bool updates_slots;  // Of Adagrad.
    size_t count;
    void *variables[FL_UPDATE_MOST_VARIABLES];  // The weights, and then the optimiser's own.
    const void *gradient;
    const void *scalars;  // FL_UPDATE_MOST_SCALARS of them.
    bool scales_linear;   // FTRL keeps its linear term multiplied by the rate.
    bool is_sparse;
} fl_update;

typedef void fl_update_kernel(const fl_update *update);

// Every instruction set gives the same bits.
typedef struct fl_optimizer_kernels {
    fl_update_kernel *f32;
} fl_optimizer_kernels;

void fl_optimizer_init(fl_optimizer_kernels *kernels, fl_isa isa);
FL_DECLARE_VECTORS(fl_optimizer_init, fl_optimizer_kernels *kernels);

// The reference, from element `first` on. Tuned kernels leave it what does not fill a vector.
void fl_update_floats(const fl_update *update, size_t first);

// For the wide types.
fl_update_kernel fl_update_reals;
fl_update_kernel fl_update_complexes;
fl_update_kernel fl_update_ordered;  // In float64. The variables that a rule lacks are NULL.

#endif
