// Taking a part of each string. The positions and lengths broadcast against the strings.

#include <inttypes.h>

#include "engines/text.h"
#include "ops/text/cursor.h"
#include "ops/text/text.h"

enum { INPUT, POSITIONS, LENGTHS };

typedef struct substring_job {
    const fl_call *call;
    fl_cursor strings;
    fl_cursor spans;
} substring_job;

static fl_status substring_shape(fl_call *call) {
    const fl_shape *positions = &call->inputs[POSITIONS]->shape;
    const fl_shape *lengths = &call->inputs[LENGTHS]->shape;
    if (!fl_shape_equal(positions, lengths)) {
        return FL_FAIL(call->error, "the positions have shape %s, but the lengths %s",
                       fl_shape_text(positions).text, fl_shape_text(lengths).text);
    }
    return fl_shape_broadcast(call->error, &call->inputs[INPUT]->shape, positions,
                              &call->outputs[0]->shape);
}

// Moves `*at` over `count` units, backwards if that is negative. False if the string ends first.
static bool move(fl_string string, fl_text_unit unit, int64_t count, size_t *at) {
    if (unit == FL_UNIT_BYTE) {
        const int64_t start = (int64_t)*at;
        const int64_t possible = fl_clamp_int(count, -start, (int64_t)string.length - start);
        *at = (size_t)(start + possible);
        return possible == count;
    }
    for (; count > 0 && *at < string.length; count--) {
        do {
            ++*at;
        } while (*at < string.length && fl_is_continuation(string.data[*at]));
    }
    for (; count < 0 && *at > 0; count++) {
        do {
            --*at;
        } while (*at > 0 && fl_is_continuation(string.data[*at]));
    }
    return count == 0;
}

// In TensorFlow a negative length takes all the bytes that are left, but no characters.
static fl_status write_substring(void *context, size_t index, fl_text *text) {
    substring_job *job = context;
    const fl_call *call = job->call;
    const fl_text_unit unit = ((const fl_text_unit_params *)call->params)->unit;
    const fl_string string = fl_strings_get(call->inputs[INPUT], fl_cursor_next(&job->strings));
    const size_t span = fl_cursor_next(&job->spans);
    const int64_t position = fl_tensor_int(call->inputs[POSITIONS], span);
    const int64_t length = fl_tensor_int(call->inputs[LENGTHS], span);
    FL_TRY(fl_env_poll(call->env));
    size_t begin = position < 0 ? string.length : 0;
    if (!move(string, unit, position, &begin)) {
        return FL_FAIL(call->error, "position %" PRId64 " is out of range for string %zu", position,
                       index);
    }
    if (unit == FL_UNIT_UTF8_CHAR && position < 0 && length < 0) {
        return FL_FAIL(call->error, "position %" PRId64 " and length %" PRId64 " are both negative",
                       position, length);
    }
    size_t end = begin;
    move(string, unit, length < 0 && unit == FL_UNIT_BYTE ? INT64_MAX : fl_max_int(length, 0),
         &end);
    return fl_text_append(text, (fl_string){string.data + begin, end - begin});
}

static fl_status substring_run(fl_call *call) {
    const fl_shape *shape = &call->outputs[0]->shape;
    substring_job job = {call};
    FL_TRY(fl_view_broadcast(call->error, &job.strings.view, &call->inputs[INPUT]->shape, shape));
    FL_TRY(fl_view_broadcast(call->error, &job.spans.view, &call->inputs[POSITIONS]->shape, shape));
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_substring, &job);
}

const fl_op fl_op_substring = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}, {"pos", FL_TYPES_INDEX, FL_SAME_TYPE},
                          {"len", FL_TYPES_INDEX, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_text_unit_params),
    .shape = substring_shape,
    .run = substring_run,
};
