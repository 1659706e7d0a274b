// Activations that a model spells out in float steps become single functions. Frameworks order
// those steps in many ways, so they are multiplied out to one form before they are compared.

#include "compiler/passes/expression.h"
#include "compiler/passes/passes.h"
#include "engines/activation.h"
#include "ops/math/math.h"

enum { TERMS = 4 };

// From the constant term up.
typedef struct cubic {
    double terms[TERMS];
} cubic;

// Each rises from 0 to 1.
enum gate { NO_GATE, LOGISTIC_GATE, NORMAL_GATE, RAMP_GATE };

// plain(x) + factor(x) * gate(inner(x))
typedef struct formula {
    cubic plain;
    cubic factor;
    enum gate gate;
    cubic inner;
} formula;

// Each is x times a gate.
static const struct {
    fl_unary_function function;
    enum gate gate;
    cubic inner;
} activations[] = {
    {FL_UNARY_SWISH, LOGISTIC_GATE, {{0, 1}}},
    {FL_UNARY_HARD_SWISH, RAMP_GATE, {{0.5, 1.0 / 6}}},
    {FL_UNARY_GELU, NORMAL_GATE, {{0, 1}}},
    {FL_UNARY_GELU_BY_TANH, LOGISTIC_GATE, {{0, FL_GELU_LINEAR, 0, FL_GELU_CUBIC}}},
};

static formula constant(double value) {
    return (formula){.plain = {{value}}};
}

// False if the degree is too high.
static bool multiply_cubic(cubic *a, cubic b) {
    cubic product = {0};
    bool fits = true;
    for (int i = 0; i < TERMS; i++) {
        for (int k = 0; k < TERMS; k++) {
            if (i + k < TERMS) {
                product.terms[i + k] += a->terms[i] * b.terms[k];
            } else {
                fits &= a->terms[i] * b.terms[k] == 0;
            }
        }
    }
    *a = product;
    return fits;
}

static bool multiply(formula *a, formula b) {
    const formula gated = a->gate ? *a : b;
    const formula other = a->gate ? b : *a;
    *a = gated;
    return !other.gate && multiply_cubic(&a->plain, other.plain) &&
           multiply_cubic(&a->factor, other.plain);
}

// Powers of x that cancel would have made NaN of an infinity, unless one of them had a gate.
static bool add(formula *a, formula b) {
    const formula other = a->gate ? b : *a;
    *a = a->gate ? *a : b;
    bool cancels = false;
    for (int i = 0; i < TERMS; i++) {
        cancels |= i > 0 && a->plain.terms[i] * other.plain.terms[i] < 0;
        a->plain.terms[i] += other.plain.terms[i];
    }
    return !other.gate && (a->gate || !cancels);
}

// Makes `low + (high - low) * gate(scale * a)` of `a`.
static bool apply_gate(formula *a, enum gate gate, double scale, double low, double high) {
    const bool fits = !a->gate && multiply(a, constant(scale));
    *a = (formula){{{low}}, {{high - low}}, gate, a->plain};
    return fits;
}

static bool apply_clamp(formula *a, fl_clamp clamp) {
    const double width = (double)clamp.max - clamp.min;
    return isfinite(width) && width > 0 && add(a, constant(-clamp.min)) &&
           apply_gate(a, RAMP_GATE, 1 / width, clamp.min, clamp.max);
}

static bool apply_unary(const fl_call *call, formula *a) {
    switch (call->function) {
    case FL_UNARY_CLAMP:
        return apply_clamp(a, ((const fl_unary_params *)call->params)->clamp);
    case FL_UNARY_LOGISTIC:
        return apply_gate(a, LOGISTIC_GATE, 1, 0, 1);
    case FL_UNARY_TANH:
        return apply_gate(a, LOGISTIC_GATE, 2, -1, 1);
    case FL_UNARY_ERF:
        return apply_gate(a, NORMAL_GATE, M_SQRT2, -1, 1);
    case FL_UNARY_ERFC:
        return apply_gate(a, NORMAL_GATE, -M_SQRT2, 0, 2);
    case FL_UNARY_SQUARE:
        return multiply(a, *a);
    default:
        return call->function == FL_UNARY_NEG && multiply(a, constant(-1));
    }
}

static bool apply_binary(const fl_call *call, formula *a, formula b) {
    const bool is_constant = call->inputs[1]->constancy == FL_CONSTANT;
    const formula base = *a;
    switch (call->function) {
    case FL_BINARY_ADD:
        return add(a, b);
    case FL_BINARY_SUB:
        return multiply(&b, constant(-1)) && add(a, b);
    case FL_BINARY_MUL:
        return multiply(a, b);
    case FL_BINARY_DIV:
        return is_constant && multiply(a, constant(1 / b.plain.terms[0]));
    default:
        return call->function == FL_BINARY_POW && is_constant && b.plain.terms[0] == 3 &&
               multiply(a, base) && multiply(a, base);
    }
}

// Very large or small scalars could make the original steps overflow, or lose their precision.
static bool read_operand(const fl_expression *expression, const formula *formulas,
                         const fl_tensor *input, formula *operand) {
    const int place = fl_place_in_expression(expression, input);
    double value = 1;
    if (input->type != kTfLiteFloat32 || (place < 0 && !fl_constant_scalar(input, &value))) {
        return false;
    }
    *operand = place < 0 ? constant(value) : formulas[place];
    return fabs(value) >= 0x1p-6 && fabs(value) <= 0x1p4;
}

static bool derive_step(const fl_expression *expression, formula *formulas, int place) {
    const fl_call *call = expression->calls[place];
    formula *a = &formulas[place];
    formula b;
    if (!read_operand(expression, formulas, call->inputs[0], a)) {
        return false;
    }
    if (call->op != &fl_op_binary) {
        return call->op == &fl_op_unary && apply_unary(call, a);
    }
    const TfLiteFusedActivation activation = ((const fl_binary_params *)call->params)->activation;
    return read_operand(expression, formulas, call->inputs[1], &b) && apply_binary(call, a, b) &&
           (activation == kTfLiteActNone || apply_clamp(a, fl_activation_clamp(activation)));
}

// Within a few roundings to float32.
static bool is_close(cubic a, cubic b) {
    bool close = true;
    for (int i = 0; i < TERMS; i++) {
        close &= fabs(a.terms[i] - b.terms[i]) <= 4e-7 * fabs(b.terms[i]);
    }
    return close;
}

static bool recognise(const fl_expression *expression, fl_unary_function *function) {
    const cubic x = {{0, 1}};
    formula formulas[FL_EXPRESSION_STEPS + 1];
    formulas[expression->count] = (formula){.plain = x};
    for (int place = expression->count - 1; place >= 0; place--) {
        if (!derive_step(expression, formulas, place)) {
            return false;
        }
    }
    for (size_t i = 0; i < FL_COUNT(activations); i++) {
        if (formulas[0].gate == activations[i].gate && is_close(formulas[0].plain, (cubic){0}) &&
            is_close(formulas[0].factor, x) && is_close(formulas[0].inner, activations[i].inner)) {
            *function = activations[i].function;
            return true;
        }
    }
    return false;
}

static fl_status fuse_gated(fl_program *program, fl_tensor *result) {
    for (fl_expression next = fl_expression_of(result); fl_grow_expression(program, &next);) {
        fl_unary_function function;
        if (recognise(&next, &function)) {
            return fl_replace_expression(program, &next, &fl_op_unary, (int)function);
        }
    }
    return FL_OK;
}

static bool is_plain_float(const fl_call *call, fl_binary_function function) {
    return fl_call_is(call, &fl_op_binary, (int)function) &&
           call->outputs[0]->type == kTfLiteFloat32 &&
           ((const fl_binary_params *)call->params)->activation == kTfLiteActNone;
}

// Whether `tensor` is x - |x|.
static bool is_lower_ramp(const fl_program *program, fl_tensor *tensor, const fl_tensor *x) {
    const fl_call *difference = fl_match_private(program, tensor, &fl_op_binary, FL_BINARY_SUB);
    if (!is_plain_float(difference, FL_BINARY_SUB) || difference->inputs[0] != x) {
        return false;
    }
    const fl_call *magnitude = fl_match(program, difference->inputs[1], &fl_op_unary, FL_UNARY_ABS);
    return magnitude && magnitude->inputs[0] == x;
}

// The input of the RELU that gives `tensor`, or NULL.
static fl_tensor *before_relu(const fl_program *program, fl_tensor *tensor) {
    const fl_call *relu = fl_producer_of(program, tensor);
    fl_clamp clamp;
    return relu && fl_unary_as_clamp(relu, &clamp) && clamp.min == 0 && clamp.max == INFINITY
               ? relu->inputs[0]
               : NULL;
}

static fl_tensor *before_negation(const fl_program *program, fl_tensor *tensor) {
    const fl_call *negation = fl_match(program, tensor, &fl_op_unary, FL_UNARY_NEG);
    return negation ? negation->inputs[0] : NULL;
}

// relu(x) + (x - |x|) * slopes or relu(x) + relu(-x) * -slopes, with the operands of the sum and
// the product on these sides.
static fl_status fuse_ramps(fl_program *program, fl_call *sum, int upper_side, int lower_side) {
    fl_tensor *x = before_relu(program, sum->inputs[upper_side]);
    const fl_call *product =
        fl_match_private(program, sum->inputs[!upper_side], &fl_op_binary, FL_BINARY_MUL);
    if (!x || !fl_is_stable(x) || !is_plain_float(product, FL_BINARY_MUL)) {
        return FL_OK;
    }
    fl_tensor *lower = product->inputs[lower_side];
    fl_tensor *slopes = product->inputs[!lower_side];
    const bool is_negated = before_negation(program, before_relu(program, lower)) == x;
    slopes = is_negated ? before_negation(program, slopes) : slopes;
    if (!slopes || !fl_is_stable(slopes) || (!is_negated && !is_lower_ramp(program, lower, x))) {
        return FL_OK;
    }
    return fl_rewire_step(program, fl_step_of(sum),
                          (fl_wiring){&fl_op_binary, is_negated ? FL_BINARY_PRELU : FL_BINARY_RAMPS,
                                      FL_TENSORS(x, slopes), FL_TENSORS(sum->outputs[0])});
}

fl_status fl_fuse_activations(fl_program *program) {
    for (int i = program->step_count - 1; i >= 0; i--) {
        fl_call *call = &program->steps[i].call;
        for (int sides = 0; sides < 4 && is_plain_float(call, FL_BINARY_ADD); sides++) {
            FL_TRY(fuse_ramps(program, call, sides / 2, sides % 2));
        }
        if (call->op == &fl_op_binary && call->outputs[0]->type == kTfLiteFloat32) {
            FL_TRY(fuse_gated(program, call->outputs[0]));
        }
    }
    return FL_OK;
}
