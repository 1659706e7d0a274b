// Joining, trimming and measuring strings.

#include "engines/text.h"
#include "ops/text/text.h"
#include "text/utf8.h"

// The inputs have one shape, except that any may be a scalar.
static fl_status join_shape(fl_call *call) {
    const fl_string_join_params *params = call->params;
    if (params->count != call->input_count) {
        return FL_FAIL(call->error, "it has %d inputs, but `N` is %d", call->input_count,
                       params->count);
    }
    fl_shape *output = &call->outputs[0]->shape;
    output->rank = 0;
    for (int i = 0; i < call->input_count; i++) {
        const fl_shape *input = &call->inputs[i]->shape;
        if (output->rank == 0) {
            *output = *input;
        } else if (input->rank > 0 && !fl_shape_equal(input, output)) {
            return FL_FAIL(call->error, "shapes %s and %s differ, and neither is a scalar",
                           fl_shape_text(output).text, fl_shape_text(input).text);
        }
    }
    return FL_OK;
}

static fl_status write_joined(void *context, size_t index, fl_text *text) {
    const fl_call *call = context;
    const fl_string_join_params *params = call->params;
    for (int i = 0; i < call->input_count; i++) {
        const fl_tensor *input = call->inputs[i];
        FL_TRY(i > 0 ? fl_text_append(text, params->separator) : FL_OK);
        FL_TRY(fl_text_append(text, fl_strings_get(input, input->shape.rank > 0 ? index : 0)));
    }
    return FL_OK;
}

static fl_status join_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_joined, call);
}

static fl_status write_stripped(void *input, size_t index, fl_text *text) {
    fl_string string = fl_strings_get(input, index);
    while (string.length > 0 && fl_is_space(string.data[0])) {
        string.data++;
        string.length--;
    }
    while (string.length > 0 && fl_is_space(string.data[string.length - 1])) {
        string.length--;
    }
    return fl_text_append(text, string);
}

static fl_status strip_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_stripped,
                            call->inputs[0]);
}

// As in TensorFlow, every byte that is no continuation counts, valid or not.
static size_t count_characters(fl_string string) {
    size_t count = 0;
    for (size_t i = 0; i < string.length; i++) {
        count += !fl_is_continuation(string.data[i]);
    }
    return count;
}

static fl_status length_run(fl_call *call) {
    const fl_text_unit_params *params = call->params;
    const size_t count = fl_tensor_count(call->inputs[0]);
    int32_t *lengths = call->outputs[0]->data;
    for (size_t i = 0; i < count; i++) {
        const fl_string string = fl_strings_get(call->inputs[0], i);
        lengths[i] =
            (int32_t)(params->unit == FL_UNIT_BYTE ? string.length : count_characters(string));
    }
    return FL_OK;
}

const fl_op fl_op_string_join = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPE(String), FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_string_join_params),
    .shape = join_shape,
    .run = join_run,
};

const fl_op fl_op_string_strip = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .shape = fl_shape_like_input,
    .run = strip_run,
};

const fl_op fl_op_string_length = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Int32)}),
    .params_size = sizeof(fl_text_unit_params),
    .shape = fl_shape_like_input,
    .run = length_run,
};
