// Frameworks spell a norm in many orders. So each step is given a role, from those of its operands,
// and the last whose role is a whole norm takes the place of the others.

#include "compiler/fusions/fusions.h"
#include "engines/norm.h"
#include "ops/math/math.h"
#include "ops/nn/nn.h"
#include "ops/reduce/reduce.h"

typedef enum role {
    NO_ROLE,
    MEAN,
    NEGATED_MEAN,
    CENTRED,    // x - mean. In an RMS norm, that is x itself.
    SQUARES,    // Of that.
    VARIANCE,   // Their mean.
    PADDED,     // That plus epsilon.
    DEVIATION,  // Its root.
    FACTOR,     // gain / deviation
    SCALED,     // x * factor
    SHIFT,      // mean * factor
    OFFSET,     // bias - shift
    NORM,

    // Of a second operand, which needs no step.
    INPUT,
    GAIN,
    BIAS,
} role;

// Where the second operand of a rule may be.
enum { RIGHT = 1, LEFT = 2, EITHER = RIGHT | LEFT };

static const struct rule {
    uint8_t function;
    uint8_t first;
    uint8_t second;
    uint8_t sides;
    uint8_t result;
} rules[] = {
    {FL_BINARY_SUB, MEAN, INPUT, LEFT, CENTRED},
    {FL_BINARY_SQUARED_DIFFERENCE, MEAN, INPUT, EITHER, SQUARES},
    {FL_BINARY_DIV, DEVIATION, CENTRED, LEFT, NORM},
    {FL_BINARY_MUL, FACTOR, CENTRED, EITHER, NORM},
    {FL_BINARY_MUL, FACTOR, INPUT, EITHER, SCALED},
    {FL_BINARY_MUL, FACTOR, MEAN, EITHER, SHIFT},
    {FL_BINARY_MUL, FACTOR, NEGATED_MEAN, EITHER, OFFSET},
    {FL_BINARY_MUL, FACTOR, GAIN, EITHER, FACTOR},
    {FL_BINARY_SUB, SHIFT, BIAS, LEFT, OFFSET},
    {FL_BINARY_SUB, SHIFT, SCALED, LEFT, NORM},
    {FL_BINARY_ADD, OFFSET, SCALED, EITHER, NORM},
    {FL_BINARY_ADD, OFFSET, BIAS, EITHER, OFFSET},
    {FL_BINARY_MUL, NORM, GAIN, EITHER, NORM},
    {FL_BINARY_ADD, NORM, BIAS, EITHER, NORM},
};

// Sets of the axes of an fl_norm_problem.
enum { OUTER = 1, LENGTH = 2, INNER = 4, STATISTICS = OUTER | INNER, ALL = STATISTICS | LENGTH };

// What the result of a step is.
typedef struct term {
    role role;
    unsigned axes;  // Those that it has.
    fl_norm_problem problem;
    fl_tensor *inputs[FL_NORM_BIAS + 1];
} term;

typedef struct search {
    const fl_program *program;
    term *terms;
} search;

// The sizes of a shape's runs of axes, which by turns are in some set and are not.
typedef struct runs {
    size_t sizes[FL_MAX_RANK + 2];
    size_t last;
} runs;

static void add_axis(runs *list, size_t size, bool is_in) {
    if (size > 1) {
        list->last += list->last % 2 == is_in;
        list->sizes[list->last] = fl_max_size(list->sizes[list->last], 1) * size;
    }
}

// Whether `operand`, broadcast to the result of `call`, has these of the result's axes.
static bool lies_along(const fl_call *call, const fl_tensor *operand,
                       const fl_norm_problem *problem, unsigned axes, unsigned result_axes) {
    const fl_shape *result = &call->outputs[0]->shape;
    const size_t sizes[] = {problem->outer, problem->length, problem->inner};
    runs actual = {{0}};
    runs wanted = {{0}};
    for (int axis = 0; axis < result->rank; axis++) {
        const int own = axis - (result->rank - operand->shape.rank);
        add_axis(&actual, (size_t)result->dims[axis], own >= 0 && operand->shape.dims[own] > 1);
    }
    for (size_t i = 0; i < FL_COUNT(sizes); i++) {
        add_axis(&wanted, result_axes >> i & 1 ? sizes[i] : 1, axes >> i & 1);
    }
    return memcmp(&actual, &wanted, sizeof actual) == 0;
}

static term term_of(const search *state, fl_tensor *tensor) {
    const int producer = fl_value_of(fl_behind_views(state->program, tensor, false))->producer;
    return producer == FL_NO_STEP ? (term){NO_ROLE} : state->terms[producer];
}

static bool has_same_axes(const fl_norm_problem *a, const fl_norm_problem *b) {
    return a->outer == b->outer && a->length == b->length && a->inner == b->inner;
}

static term classify_mean(const search *state, const fl_call *call) {
    const fl_shape *shape = &call->inputs[0]->shape;
    unsigned folded = 0;
    for (size_t i = 0; shape->rank > 0 && i < fl_tensor_count(call->inputs[1]); i++) {
        folded |= 1U << (fl_tensor_int(call->inputs[1], i) + shape->rank) % shape->rank;
    }
    runs list = {{1, 1, 1}};
    for (int axis = 0; axis < shape->rank; axis++) {
        add_axis(&list, (size_t)shape->dims[axis], !(folded >> axis & 1));
    }
    fl_norm_problem problem = {list.sizes[0], list.sizes[1], list.sizes[2], true, 0, FL_NO_CLAMP};
    if (list.last > 2 || problem.length == 1 ||
        (problem.inner == 1 && problem.length > FL_NORM_MOST_IN_ROW)) {
        return (term){NO_ROLE};
    }
    const term squares = term_of(state, call->inputs[0]);
    if (squares.role != SQUARES ||
        (squares.problem.is_centred && !has_same_axes(&squares.problem, &problem))) {
        return (term){
            MEAN, STATISTICS, problem, {fl_behind_views(state->program, call->inputs[0], false)}};
    }
    problem.is_centred = squares.problem.is_centred;
    return (term){VARIANCE, STATISTICS, problem, {squares.inputs[FL_NORM_INPUT]}};
}

static term squares_of(const search *state, fl_tensor *tensor) {
    term squares = term_of(state, tensor);
    if (squares.role != CENTRED) {
        squares = (term){.axes = ALL, .inputs = {fl_behind_views(state->program, tensor, false)}};
    }
    squares.role = SQUARES;
    return squares;
}

static term classify_unary(const search *state, const fl_call *call) {
    if (call->function == FL_UNARY_SQUARE) {
        return squares_of(state, call->inputs[0]);
    }
    term result = term_of(state, call->inputs[0]);
    const role from = result.role;
    result.role = NO_ROLE;
    if (call->function == FL_UNARY_NEG && (from == MEAN || from == SHIFT)) {
        result.role = from == MEAN ? NEGATED_MEAN : OFFSET;
    } else if (call->function == FL_UNARY_RSQRT && from == PADDED) {
        result.role = FACTOR;
    } else if (call->function == FL_UNARY_SQRT && from == PADDED) {
        result.role = DEVIATION;
    }
    return result;
}

// Takes `tensor` as the gain or the bias, and returns its axes or 0.
static unsigned take_parameter(term *result, int index, fl_tensor *tensor) {
    const fl_norm_problem *problem = &result->problem;
    if (result->inputs[index] || result->inputs[FL_NORM_BIAS]) {
        return 0;
    }
    result->inputs[index] = tensor;
    if (problem->inner == 1) {
        return LENGTH;
    }
    return fl_tensor_count(tensor) == problem->inner ? INNER : STATISTICS;
}

// Returns the axes of `tensor` if it can play this role beside `result`, and otherwise 0.
static unsigned take_second(const search *state, term *result, role wanted, fl_tensor *tensor) {
    if (wanted == GAIN || wanted == BIAS) {
        return take_parameter(result, wanted == GAIN ? FL_NORM_GAIN : FL_NORM_BIAS, tensor);
    }
    const fl_norm_problem *problem = &result->problem;
    if (wanted == (problem->is_centred ? INPUT : CENTRED)) {
        return fl_behind_views(state->program, tensor, false) == result->inputs[FL_NORM_INPUT] ? ALL
                                                                                               : 0;
    }
    const term other = term_of(state, tensor);
    const bool has_same_factor = other.problem.epsilon == problem->epsilon &&
                                 other.inputs[FL_NORM_GAIN] == result->inputs[FL_NORM_GAIN];
    return problem->is_centred && other.role == wanted && has_same_axes(&other.problem, problem) &&
                   other.inputs[FL_NORM_INPUT] == result->inputs[FL_NORM_INPUT] &&
                   (wanted != SCALED || has_same_factor)
               ? other.axes
               : 0;
}

// The first operand of the rule is input `side`.
static term apply_rule(const search *state, const fl_call *call, const struct rule *rule,
                       int side) {
    fl_tensor *first = call->inputs[side];
    fl_tensor *second = call->inputs[1 - side];
    term result = term_of(state, first);
    // A norm that others read must be computed anyway.
    if (result.role != rule->first || fl_has_bounds(result.problem.clamp) ||
        (result.role == NORM && !fl_is_private(fl_behind_views(state->program, first, true)))) {
        return (term){NO_ROLE};
    }
    const unsigned second_axes = take_second(state, &result, rule->second, second);
    const unsigned axes = result.axes | second_axes;
    const bool fits = second_axes && lies_along(call, first, &result.problem, result.axes, axes) &&
                      lies_along(call, second, &result.problem, second_axes, axes);
    result.role = fits ? rule->result : NO_ROLE;
    result.axes = axes;
    return result;
}

static term classify_binary(const search *state, const fl_call *call) {
    float scalar;
    fl_tensor *operand = fl_beside_scalar(call, call->function != FL_BINARY_POW, &scalar);
    if (operand ? call->function == FL_BINARY_POW && scalar == 2
                : call->function == FL_BINARY_MUL && call->inputs[0] == call->inputs[1]) {
        return squares_of(state, call->inputs[0]);
    }
    term result = operand ? term_of(state, operand) : (term){NO_ROLE};
    if (result.role == VARIANCE && call->function == FL_BINARY_ADD) {
        result.role = PADDED;
        result.problem.epsilon = scalar;
        return result;
    }
    if (result.role == SHIFT && call->function == FL_BINARY_SUB && operand == call->inputs[1] &&
        scalar == 0) {
        result.role = OFFSET;
        return result;
    }
    result.role = NO_ROLE;
    for (const struct rule *rule = rules; rule < rules + FL_COUNT(rules); rule++) {
        for (int side = 0; side < 2 && !result.role; side++) {
            if (rule->function == call->function && (rule->sides >> side & 1)) {
                result = apply_rule(state, call, rule, side);
            }
        }
    }
    return result;
}

static term classify(const search *state, fl_call *call) {
    term result = {NO_ROLE};
    if (!fl_is_fusable(call)) {
        return result;
    }
    if (fl_call_is(call, &fl_op_reduce, FL_REDUCE_MEAN) && call->inputs[0]->bytes > 0) {
        result = classify_mean(state, call);
    } else if (call->op == &fl_op_unary) {
        result = classify_unary(state, call);
    } else if (call->op == &fl_op_binary) {
        result = classify_binary(state, call);
    }
    result.problem.clamp = fl_clamp_of(call);
    result.role =
        result.role == NORM || !fl_has_bounds(result.problem.clamp) ? result.role : NO_ROLE;
    return result;
}

static fl_status fuse_norms(fl_program *program, term *terms) {
    for (int index = 0; index < program->step_count; index++) {
        terms[index] = classify(&(search){program, terms}, &program->steps[index].call);
    }
    for (int index = program->step_count - 1; index >= 0; index--) {
        const term *norm = &terms[index];
        if (norm->role == NORM && program->steps[index].mode == FL_STEP_STATIC) {
            FL_TRY(fl_fuse_step(program, &program->steps[index], &fl_op_fused_norm,
                                (fl_tensors){norm->inputs, FL_COUNT(norm->inputs)},
                                &norm->problem));
        }
    }
    return FL_OK;
}

fl_status fl_fuse_norms(fl_program *program) {
    int means = 0;
    for (int index = 0; index < program->step_count; index++) {
        means += fl_call_is(&program->steps[index].call, &fl_op_reduce, FL_REDUCE_MEAN);
    }
    if (means == 0) {
        return FL_OK;
    }
    fl_memory *memory = &fl_program_env(program)->memory;
    term *terms = fl_alloc(memory, (size_t)program->step_count, sizeof *terms);
    const fl_status status = terms ? fuse_norms(program, terms) : FL_NO_MEMORY;
    fl_free(memory, terms);
    return status;
}
