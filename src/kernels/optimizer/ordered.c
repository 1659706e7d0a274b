// The optimisers that compare numbers or take their signs. They are seldom used, and compute in
// float64 alone.

#include <math.h>

#include "kernels/optimizer/optimizer.h"
#include "kernels/reduce/reduce.h"

static double sign(double x) {
    return x == 0 || isnan(x) ? x : copysign(1, x);
}

// Unlike fmax, it keeps a NaN.
static double larger(double a, double b) {
    return fl_fold_reals(FL_FOLD_MAX, a, b);
}

// Moves towards zero, and no further.
static double shrink(double x, double l1, double factor) {
    return l1 > 0 ? sign(x) * larger(fabs(x) - l1 * factor, 0) : x;
}

static double proximal_step(double weight, double gradient, double rate, double l1, double l2) {
    return shrink(weight - gradient * rate, l1, rate) / (1 + l2 * rate);
}

// `v` is the weight and then the slots, and `s` the scalars.
static void follow_the_leader(double *v, double gradient, const double *s, double penalty,
                              double power, const fl_update *update) {
    const double rate = s[0];
    const double scale = update->scales_linear ? rate : 1;
    const double divisor = update->scales_linear ? 1 : rate;
    const double before = pow(v[1], -power);
    v[1] += gradient * gradient;
    const double after = pow(v[1], -power);
    v[2] += (gradient + penalty) * scale - (after - before) / divisor * v[0];
    const double l1 = s[1] * scale;
    // TensorFlow defines a dense step by this comparison. Its sparse one clips, which keeps a NaN.
    const bool is_zero = update->is_sparse ? fabs(v[2]) <= l1 : !(fabs(v[2]) > l1);
    v[0] = is_zero ? 0 : (l1 * sign(v[2]) - v[2]) / (after / divisor + 2 * s[2] * scale);
}

static void update_one(const fl_update *update, double *v, double gradient, const double *s) {
    switch (update->rule) {
    case FL_UPDATE_ADAMAX:  // The power of beta1, the rate, the betas and epsilon.
        v[1] += (gradient - v[1]) * (1 - s[2]);
        v[2] = larger(s[3] * v[2], fabs(gradient));
        v[0] -= s[1] / (1 - s[0]) * v[1] / (v[2] + s[4]);
        break;
    case FL_UPDATE_AMSGRAD:  // Those of Adam.
        v[1] += (gradient - v[1]) * (1 - s[3]);
        v[2] += (gradient * gradient - v[2]) * (1 - s[4]);
        v[3] = larger(v[3], v[2]);
        v[0] -= v[1] * s[2] * sqrt(1 - s[1]) / (1 - s[0]) / (sqrt(v[3]) + s[5]);
        break;
    case FL_UPDATE_ADD_SIGN:  // The rate, alpha or the logarithm of a base, the decay and beta.
    case FL_UPDATE_POWER_SIGN: {
        v[1] = v[1] * s[3] + gradient * (1 - s[3]);
        const double agreement = s[2] * sign(gradient) * sign(v[1]);
        v[0] -= s[0] * gradient *
                (update->rule == FL_UPDATE_ADD_SIGN ? s[1] + agreement : exp(s[1] * agreement));
        break;
    }
    case FL_UPDATE_PROXIMAL_DESCENT:  // From here on: the rate, l1, l2 and what else a rule has.
        v[0] = proximal_step(v[0], gradient, s[0], s[1], s[2]);
        break;
    case FL_UPDATE_PROXIMAL_ADAGRAD:
        v[1] += gradient * gradient;
        v[0] = proximal_step(v[0], gradient, s[0] / sqrt(v[1]), s[1], s[2]);
        break;
    case FL_UPDATE_DUAL_AVERAGING:  // The number of the step.
        v[1] += gradient;
        v[2] += gradient * gradient;
        v[0] = -s[0] * shrink(v[1], s[1], s[3]) / (s[2] * s[3] * s[0] + sqrt(v[2]));
        break;
    case FL_UPDATE_FTRL:
        follow_the_leader(v, gradient, s, 0, s[3], update);
        break;
    default:
        follow_the_leader(v, gradient, s, 2 * s[3] * v[0], s[4], update);
    }
}

void fl_update_ordered(const fl_update *update) {
    void *const *arrays = update->variables;
    for (size_t i = 0; i < update->count; i++) {
        double values[FL_UPDATE_MOST_VARIABLES] = {0};
        for (int k = 0; k < FL_UPDATE_MOST_VARIABLES && arrays[k]; k++) {
            values[k] = ((double *)arrays[k])[i];
        }
        update_one(update, values, ((const double *)update->gradient)[i], update->scalars);
        for (int k = 0; k < FL_UPDATE_MOST_VARIABLES && arrays[k]; k++) {
            ((double *)arrays[k])[i] = values[k];
        }
    }
}
