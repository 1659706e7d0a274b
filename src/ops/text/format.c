// Writing tensors into a template, or showing them to a person.

#include <stdio.h>

#include "engines/numerals.h"
#include "ops/text/text.h"

// Takes the part before the next placeholder, and tells whether there is one.
static bool take_literal(fl_string *rest, fl_string placeholder, fl_string *literal) {
    const char *found = memmem(rest->data, rest->length, placeholder.data, placeholder.length);
    *literal = (fl_string){rest->data, found ? (size_t)(found - rest->data) : rest->length};
    if (found) {
        rest->data = found + placeholder.length;
        rest->length -= literal->length + placeholder.length;
    }
    return found != NULL;
}

static fl_status write_template(void *context, size_t index, fl_text *text) {
    (void)index;
    const fl_call *call = context;
    const fl_format_params *params = call->params;
    if (params->placeholder.length == 0) {
        return FL_FAIL(call->error, "the placeholder is empty");
    }
    fl_string rest = params->text;
    fl_string literal;
    int count = 0;
    for (; take_literal(&rest, params->placeholder, &literal); count++) {
        FL_TRY(fl_text_append(text, literal));
        FL_TRY(count < call->input_count
                   ? fl_append_summary(text, call->inputs[count], params->edge)
                   : FL_OK);
    }
    if (count != call->input_count) {
        return FL_FAIL(call->error, "the template has %d placeholders for %d inputs", count,
                       call->input_count);
    }
    return fl_text_append(text, literal);
}

// The text of the node, and then the inputs after the first.
static fl_status write_report(void *context, size_t index, fl_text *text) {
    (void)index;
    const fl_call *call = context;
    const fl_format_params *params = call->params;
    FL_TRY(fl_text_append(text, params->text));
    for (int i = 1; i < call->input_count; i++) {
        FL_TRY(fl_text_repeat(text, ' ', i > 1));
        FL_TRY(fl_append_summary(text, call->inputs[i], params->edge));
    }
    return FL_OK;
}

typedef struct format_job {
    fl_call *call;
    fl_text_writer *write;
    fl_tensor *result;
} format_job;

static fl_status write_result(void *context) {
    const format_job *job = context;
    return fl_write_strings(job->call->env, job->call->pool, job->result, job->write, job->call);
}

static fl_status format_run(fl_call *call) {
    return fl_in_c_locale(call->error, write_result,
                          &(format_job){call, write_template, call->outputs[0]});
}

// The caller releases `report`.
static fl_status make_report(fl_call *call, fl_tensor *report) {
    *report = (fl_tensor){.type = kTfLiteString, .name = ""};
    return fl_in_c_locale(call->error, write_result, &(format_job){call, write_report, report});
}

static fl_status assert_run(fl_call *call) {
    if (fl_tensor_int(call->inputs[0], 0)) {
        return FL_OK;
    }
    fl_tensor report;
    FL_TRY(make_report(call, &report));
    const fl_string text = fl_strings_get(&report, 0);
    fl_error_set(call->error, "assertion failed: %.*s", (int)fl_min_size(text.length, 1024),
                 text.data);
    fl_tensor_release(&report);
    return FL_INVALID;
}

// The text is the model's, and must not steer a terminal.
static void show(FILE *stream, fl_string text) {
    size_t shown = 0;
    for (size_t i = 0; i < text.length; i++) {
        const uint8_t byte = (uint8_t)text.data[i];
        const bool is_c1 = i > 0 && (uint8_t)text.data[i - 1] == 0xc2 && byte < 0xa0;
        if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == FL_MAX_ASCII || is_c1) {
            fwrite(text.data + shown, 1, i - shown - is_c1, stream);
            fprintf(stream, "\\x%02x", byte);
            shown = i + 1;
        }
    }
    fwrite(text.data + shown, 1, text.length - shown, stream);
}

static fl_status print_through_run(fl_call *call) {
    const int64_t limit = ((const fl_format_params *)call->params)->most_times;
    int64_t *times = call->state;
    if (limit < 0 || *times < limit) {
        fl_tensor report;
        FL_TRY(make_report(call, &report));
        show(stderr, fl_strings_get(&report, 0));
        fputc('\n', stderr);
        fl_tensor_release(&report);
        ++*times;
    }
    return fl_call_forward(call, 0, call->inputs[0]);
}

// The logs are the standard error stream here.
static fl_status print_run(fl_call *call) {
    const fl_print_params *params = call->params;
    FILE *stream = params->stream == FL_STANDARD_OUTPUT ? stdout : stderr;
    show(stream, fl_strings_get(call->inputs[0], 0));
    show(stream, params->end);
    fflush(stream);
    return FL_OK;
}

const fl_op fl_op_format = {
    .inputs = FL_OPERANDS({"inputs", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_format_params),
    .shape = fl_shape_scalar,
    .run = format_run,
};

const fl_op fl_op_assert = {
    .inputs = FL_OPERANDS({"condition", FL_TYPE(Bool), 0, FL_RANK(0)},
                          {"data", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_format_params),
    .run = assert_run,
};

const fl_op fl_op_print_through = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_MOVABLE}, {"data", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_MOVABLE}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_format_params),
    .state_size = sizeof(int64_t),
    .shape = fl_shape_like_input,
    .run = print_through_run,
};

const fl_op fl_op_print = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String), 0, FL_RANK(0)}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_print_params),
    .run = print_run,
};
