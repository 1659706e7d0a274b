// The scratch holds the strings of both inputs, and then for a sum the two parts of each result.

#include "ops/math/string_pairs.h"

#include "engines/text.h"

static void pair_strings(const fl_tile *tile, const void *params) {
    const int function = *(const int *)params;
    for (size_t row = 0, i = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column++, i++) {
            const fl_string *a = fl_tile_at(&tile->inputs[0], row, column);
            const fl_string *b = fl_tile_at(&tile->inputs[1], row, column);
            if (function == FL_BINARY_ADD) {
                ((fl_string *)tile->output)[2 * i] = *a;
                ((fl_string *)tile->output)[2 * i + 1] = *b;
            } else {
                ((uint8_t *)tile->output)[i] =
                    fl_string_equal(*a, *b) == (function == FL_BINARY_EQUAL);
            }
        }
    }
}

fl_status fl_plan_string_pairs(fl_call *call, fl_broadcast *broadcast) {
    const fl_tensor *output = call->outputs[0];
    const bool joins = call->function == FL_BINARY_ADD;
    if (!joins && call->function != FL_BINARY_EQUAL && call->function != FL_BINARY_NOT_EQUAL) {
        return FL_FAIL(call->error, "it is not defined for string");
    }
    if (joins && output->type != kTfLiteString) {
        return FL_FAIL(call->error, "output '%s' has type %s, but must be string", output->name,
                       fl_type_name(output->type));
    }
    *broadcast = (fl_broadcast){
        .kernel = pair_strings,
        .params = &call->function,
        .cost = FL_COST_WIDE,
        .input_count = 2,
        .input_sizes = {sizeof(fl_string), sizeof(fl_string)},
        .output_size = joins ? 2 * sizeof(fl_string) : sizeof(uint8_t),
    };
    size_t strings = fl_tensor_count(call->inputs[0]) + fl_tensor_count(call->inputs[1]);
    strings = fl_size_add(strings, joins ? fl_size_mul(fl_tensor_count(output), 2) : 0);
    return fl_env_reserve_scratch(call->env, fl_size_mul(strings, sizeof(fl_string)));
}

// Returns the end of what it wrote.
static fl_string *unpack(fl_string *to, const fl_tensor *tensor) {
    const size_t count = fl_tensor_count(tensor);
    for (size_t i = 0; i < count; i++) {
        to[i] = fl_strings_get(tensor, i);
    }
    return to + count;
}

static fl_status write_pair(void *context, size_t index, fl_text *text) {
    const fl_string *parts = context;
    FL_TRY(fl_text_append(text, parts[2 * index]));
    return fl_text_append(text, parts[2 * index + 1]);
}

fl_status fl_run_string_pairs(fl_call *call, const fl_broadcast *broadcast) {
    fl_string *x = call->env->scratch;
    fl_string *y = unpack(x, call->inputs[0]);
    fl_string *parts = unpack(y, call->inputs[1]);
    const bool joins = call->function == FL_BINARY_ADD;
    fl_broadcast_run(call->env, broadcast, (const void *[]){x, y},
                     joins ? parts : call->outputs[0]->data);
    // A cancelled run leaves some of the parts unset.
    FL_TRY(fl_env_poll(call->env));
    return joins ? fl_write_strings(call->env, call->pool, call->outputs[0], write_pair, parts)
                 : FL_OK;
}
