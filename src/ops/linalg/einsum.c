// Einstein's summation. An equation such as "...ij,jk->...ik" names each axis with any one byte,
// and an ellipsis stands for the axes that broadcast.

#include "engines/linalg/contraction.h"
#include "ops/linalg/linalg.h"

enum { MOST_QUOTED = 80 };

// The text for one tensor, around its ellipsis.
typedef struct term {
    fl_string before;
    fl_string after;
    bool has_ellipsis;
} term;

typedef struct reading {
    fl_error *error;
    uint8_t labels[UINT8_MAX + 1];  // Of each name, or 0.
    int label_count;
    int32_t lengths[FL_MOST_LABELS];
    fl_shape broadcast;
} reading;

// Without the separator, all of the text comes before it.
static bool cut(fl_string text, const char *separator, fl_string *before, fl_string *after) {
    const size_t length = strlen(separator);
    for (size_t at = 0; at + length <= text.length; at++) {
        if (memcmp(text.data + at, separator, length) == 0) {
            *before = (fl_string){text.data, at};
            *after = (fl_string){text.data + at + length, text.length - at - length};
            return true;
        }
    }
    *before = text;
    *after = (fl_string){"", 0};
    return false;
}

static fl_status read_term(fl_error *error, fl_string text, term *result) {
    result->has_ellipsis = cut(text, "...", &result->before, &result->after);
    if (memchr(result->before.data, '.', result->before.length) ||
        memchr(result->after.data, '.', result->after.length)) {
        return FL_FAIL(error, "the only dots that a term may have are one ellipsis");
    }
    return FL_OK;
}

// `dims` are those of an input, or NULL for the output.
static fl_status add_names(reading *read, fl_string names, const int32_t *dims,
                           fl_subscripts *subscripts) {
    for (size_t i = 0; i < names.length; i++) {
        uint8_t *label = &read->labels[(uint8_t)names.data[i]];
        if (*label == 0) {
            if (!dims) {
                return FL_FAIL(read->error, "no input has the axis '%c'", names.data[i]);
            }
            *label = (uint8_t)(FL_FIRST_NAMED_LABEL + read->label_count++);
            read->lengths[*label] = dims[i];
        }
        if (dims && dims[i] != read->lengths[*label]) {
            return FL_FAIL(read->error, "axis '%c' has both length %d and length %d", names.data[i],
                           read->lengths[*label], dims[i]);
        }
        fl_add_label(subscripts, *label);
    }
    return FL_OK;
}

static fl_status read_input(reading *read, fl_string text, const fl_shape *shape,
                            fl_subscripts *subscripts) {
    term input;
    FL_TRY(read_term(read->error, text, &input));
    const size_t named = input.before.length + input.after.length;
    if (input.has_ellipsis ? named > (size_t)shape->rank : named != (size_t)shape->rank) {
        return FL_FAIL(read->error, "a term names %zu axes, but its input has rank %d", named,
                       shape->rank);
    }
    const fl_shape so_far = read->broadcast;
    const int32_t *dims = shape->dims + input.before.length;
    fl_shape unnamed;
    FL_TRY(fl_shape_from_ints(read->error, dims, shape->rank - (int)named, &unnamed));
    FL_TRY(fl_shape_broadcast(read->error, &so_far, &unnamed, &read->broadcast));
    FL_TRY(add_names(read, input.before, shape->dims, subscripts));
    fl_add_broadcast_labels(subscripts, unnamed.rank);
    return add_names(read, input.after, dims + unnamed.rank, subscripts);
}

static fl_status read_output(reading *read, fl_string text, fl_subscripts *subscripts,
                             fl_shape *shape) {
    term output;
    FL_TRY(read_term(read->error, text, &output));
    const int unnamed = read->broadcast.rank;
    if (unnamed > 0 && !output.has_ellipsis) {
        return FL_FAIL(read->error, "%d axes broadcast, but the output has no ellipsis", unnamed);
    }
    const size_t rank = output.before.length + (size_t)unnamed + output.after.length;
    if (rank > FL_MAX_RANK) {
        return FL_FAIL(read->error, "the output has rank %zu, and the limit is %d", rank,
                       FL_MAX_RANK);
    }
    FL_TRY(add_names(read, output.before, NULL, subscripts));
    fl_add_broadcast_labels(subscripts, unnamed);
    FL_TRY(add_names(read, output.after, NULL, subscripts));
    shape->rank = subscripts->count;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int label = subscripts->labels[axis];
        shape->dims[axis] = label < FL_FIRST_NAMED_LABEL ? read->broadcast.dims[unnamed - 1 - label]
                                                         : read->lengths[label];
    }
    return FL_OK;
}

// Sets the shape of the output too.
static fl_status read_equation(const fl_call *call, fl_string text, fl_equation *equation) {
    fl_string inputs;
    fl_string output;
    fl_string terms[2];
    if (!cut(text, "->", &inputs, &output)) {
        return FL_FAIL(call->error, "it has no '->'");
    }
    *equation = (fl_equation){.input_count = 1 + cut(inputs, ",", &terms[0], &terms[1])};
    if (memchr(terms[1].data, ',', terms[1].length)) {
        return FL_FAIL(call->error, "it has more than two inputs");
    }
    if (equation->input_count != call->input_count) {
        return FL_FAIL(call->error, "it is for %d inputs, but there are %d", equation->input_count,
                       call->input_count);
    }
    reading read = {.error = call->error};
    for (int i = 0; i < equation->input_count; i++) {
        FL_TRY(read_input(&read, terms[i], &call->inputs[i]->shape, &equation->inputs[i]));
    }
    return read_output(&read, output, &equation->output, &call->outputs[0]->shape);
}

static fl_status einsum_shape(fl_call *call) {
    const fl_string text = ((const fl_einsum_params *)call->params)->equation;
    fl_equation equation;
    const fl_status status = read_equation(call, text, &equation);
    if (status != FL_OK) {
        fl_error_locate(call->error, "equation '%.*s'", (int)fl_min_size(text.length, MOST_QUOTED),
                        text.data);
    }
    return status;
}

static fl_status einsum_plan(fl_call *call) {
    const fl_einsum_params *params = call->params;
    fl_contraction *contraction = call->state;
    FL_TRY(read_equation(call, params->equation, &contraction->equation));
    return fl_contraction_plan(call->env, call->pool, contraction, call->inputs, call->outputs[0]);
}

const fl_op fl_op_einsum = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPES_NUMBER, FL_SAME_TYPE | FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_einsum_params),
    .state_size = sizeof(fl_contraction),
    .shape = einsum_shape,
    .plan = einsum_plan,
    .run = fl_any_product_run,
    .release = fl_any_product_release,
};
