// The formulas of the optimisers, for any kind of number. A file first defines `scalar`, `number`,
// which is that type or a vector of it, and `root`, the square root of a number.

#ifndef FL_KERNELS_OPTIMIZER_RULES_H
#define FL_KERNELS_OPTIMIZER_RULES_H

#include "kernels/optimizer/optimizer.h"

// Numbers `begin` to `end - 1` of each array.
typedef struct operands {
    size_t begin;
    size_t end;
    number *weights;
    number *slots[FL_UPDATE_MOST_VARIABLES - 1];
    const number *gradient;
    number scalars[FL_UPDATE_MOST_SCALARS];
} operands;

FL_ALWAYS_INLINE void gradient_descent(const operands *of) {
    const number rate = of->scalars[0];
    for (size_t i = of->begin; i < of->end; i++) {
        of->weights[i] -= of->gradient[i] * rate;
    }
}

FL_ALWAYS_INLINE void momentum(const operands *of, bool nesterov) {
    const number rate = of->scalars[0];
    const number kept = of->scalars[1];
    number *sums = of->slots[0];
    for (size_t i = of->begin; i < of->end; i++) {
        const number gradient = of->gradient[i];
        sums[i] = sums[i] * kept + gradient;
        of->weights[i] -= nesterov ? gradient * rate + sums[i] * kept * rate : sums[i] * rate;
    }
}

FL_ALWAYS_INLINE void keras_momentum(const operands *of, bool nesterov) {
    const number rate = of->scalars[0];
    const number kept = of->scalars[1];
    number *velocity = of->slots[0];
    for (size_t i = of->begin; i < of->end; i++) {
        const number step = of->gradient[i] * rate;
        velocity[i] = velocity[i] * kept - step;
        if (nesterov) {
            of->weights[i] += velocity[i] * kept - step;
        } else {
            of->weights[i] += velocity[i];
        }
    }
}

// The first two scalars are the powers of the betas.
FL_ALWAYS_INLINE void adam(const operands *of, bool nesterov) {
    const number rate = of->scalars[2] * root(1 - of->scalars[1]) / (1 - of->scalars[0]);
    const number beta1 = of->scalars[3];
    const number beta2 = of->scalars[4];
    const number epsilon = of->scalars[5];
    number *mean = of->slots[0];
    number *square = of->slots[1];
    for (size_t i = of->begin; i < of->end; i++) {
        const number gradient = of->gradient[i];
        mean[i] += (gradient - mean[i]) * (1 - beta1);
        square[i] += (gradient * gradient - square[i]) * (1 - beta2);
        number direction = mean[i];
        if (nesterov) {
            direction = gradient * (1 - beta1) + beta1 * direction;
        }
        of->weights[i] -= direction * rate / (root(square[i]) + epsilon);
    }
}

// Centred, it has the mean of the gradient as its first slot.
FL_ALWAYS_INLINE void rms_prop(const operands *of, bool centered) {
    const number rate = of->scalars[0];
    const number rho = of->scalars[1];
    const number kept = of->scalars[2];
    const number epsilon = of->scalars[3];
    number *mean = of->slots[0];
    number *square = of->slots[centered];
    number *velocity = of->slots[centered + 1];
    for (size_t i = of->begin; i < of->end; i++) {
        const number gradient = of->gradient[i];
        square[i] += (gradient * gradient - square[i]) * (1 - rho);
        number variance = square[i];
        if (centered) {
            mean[i] += (gradient - mean[i]) * (1 - rho);
            variance -= mean[i] * mean[i];
        }
        velocity[i] = velocity[i] * kept + gradient * rate / root(variance + epsilon);
        of->weights[i] -= velocity[i];
    }
}

FL_ALWAYS_INLINE void adagrad(const operands *of, bool updates_slots) {
    const number rate = of->scalars[0];
    const number epsilon = of->scalars[1];
    number *squares = of->slots[0];
    for (size_t i = of->begin; i < of->end; i++) {
        const number gradient = of->gradient[i];
        if (updates_slots) {
            squares[i] += gradient * gradient;
        }
        of->weights[i] -= gradient * rate / (root(squares[i]) + epsilon);
    }
}

FL_ALWAYS_INLINE void adadelta(const operands *of) {
    const number rate = of->scalars[0];
    const number rho = of->scalars[1];
    const number epsilon = of->scalars[2];
    number *square = of->slots[0];
    number *square_step = of->slots[1];
    for (size_t i = of->begin; i < of->end; i++) {
        const number gradient = of->gradient[i];
        square[i] = square[i] * rho + gradient * gradient * (1 - rho);
        const number step = root(square_step[i] + epsilon) / root(square[i] + epsilon) * gradient;
        of->weights[i] -= step * rate;
        square_step[i] = square_step[i] * rho + step * step * (1 - rho);
    }
}

static void apply_rule(const fl_update *update, size_t begin, size_t end) {
    operands of = {begin, end, update->variables[0], .gradient = update->gradient};
    for (size_t i = 0; i < FL_COUNT(of.slots); i++) {
        of.slots[i] = update->variables[1 + i];
    }
    for (size_t i = 0; i < FL_COUNT(of.scalars); i++) {
        of.scalars[i] = ((const scalar *)update->scalars)[i] - (number){0};
    }
    switch (update->rule) {
    case FL_UPDATE_GRADIENT_DESCENT:
        gradient_descent(&of);
        break;
    case FL_UPDATE_MOMENTUM:
        momentum(&of, update->nesterov);
        break;
    case FL_UPDATE_KERAS_MOMENTUM:
        keras_momentum(&of, update->nesterov);
        break;
    case FL_UPDATE_ADAM:
        adam(&of, update->nesterov);
        break;
    case FL_UPDATE_RMS_PROP:
    case FL_UPDATE_CENTERED_RMS_PROP:
        rms_prop(&of, update->rule == FL_UPDATE_CENTERED_RMS_PROP);
        break;
    case FL_UPDATE_ADAGRAD:
        adagrad(&of, update->updates_slots);
        break;
    default:
        adadelta(&of);
    }
}

#endif
