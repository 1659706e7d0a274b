// From strings to rows of code points and back, or from one encoding to another.

#include "engines/ragged.h"
#include "engines/text.h"
#include "ops/text/text.h"

enum { ROW_SPLITS, CODES, OFFSETS };  // The outputs of decoding.
enum { VALUES, SPLITS };              // The inputs of encoding.
enum { LAST_CONTROL = 0x1f };

static fl_status check_replacement(fl_call *call) {
    const fl_unicode_params *params = call->params;
    if (params->replacement < 0 || params->replacement > FL_MAX_CODE_POINT) {
        return FL_FAIL(call->error, "`replacement_char` is %d, which is no code point",
                       params->replacement);
    }
    return FL_OK;
}

// Applies the policy for a bad character. One that is to be left out stays FL_MALFORMED.
static uint32_t repair(const fl_unicode_params *params, uint32_t code) {
    if (code != FL_MALFORMED && (code > LAST_CONTROL || !params->replaces_controls)) {
        return code;
    }
    return params->policy == FL_IGNORE_ERRORS ? FL_MALFORMED : (uint32_t)params->replacement;
}

typedef struct string_reader {
    const fl_call *call;
    size_t index;
    fl_string string;
    fl_text_encoding encoding;
    size_t offset;
} string_reader;

static string_reader start_reading(const fl_call *call, size_t index) {
    const fl_unicode_params *params = call->params;
    string_reader reader = {call, index, fl_strings_get(call->inputs[0], index), params->from};
    reader.offset = fl_read_byte_order(&reader.encoding, reader.string.data, reader.string.length);
    return reader;
}

static fl_status read_next(string_reader *reader, uint32_t *code) {
    const fl_unicode_params *params = reader->call->params;
    const fl_character read =
        fl_read_character(reader->encoding, reader->string.data + reader->offset,
                          reader->string.length - reader->offset);
    const bool is_refused_control = params->refuses_controls && read.code <= LAST_CONTROL;
    if (params->policy == FL_REFUSE_ERRORS && (read.code == FL_MALFORMED || is_refused_control)) {
        return FL_FAIL(reader->call->error, "string %zu has an invalid character at byte %zu",
                       reader->index, reader->offset);
    }
    reader->offset += read.length;
    *code = repair(params, read.code);
    return FL_OK;
}

static fl_status decode_shape(fl_call *call) {
    FL_TRY(check_replacement(call));
    fl_shape *splits = &call->outputs[ROW_SPLITS]->shape;
    splits->rank = 0;
    return fl_shape_append(call->error, splits, (int64_t)fl_tensor_count(call->inputs[0]) + 1);
}

// Only counts the code points, unless there is a place for them.
static fl_status decode_all(fl_call *call, int32_t *codes, int64_t *offsets, int32_t *count) {
    *count = 0;
    FL_TRY(fl_tensor_set_index(call->error, call->outputs[ROW_SPLITS], 0, 0));
    for (size_t i = 0; i < fl_tensor_count(call->inputs[0]); i++) {
        string_reader reader = start_reading(call, i);
        // A byte order mark counts as a part of the first character.
        for (size_t start = 0; reader.offset < reader.string.length; start = reader.offset) {
            uint32_t code;
            FL_TRY(read_next(&reader, &code));
            if (code != FL_MALFORMED && codes) {
                codes[*count] = (int32_t)code;
            }
            if (code != FL_MALFORMED && offsets) {
                offsets[*count] = (int64_t)start;
            }
            *count += code != FL_MALFORMED;
        }
        FL_TRY(fl_tensor_set_index(call->error, call->outputs[ROW_SPLITS], i + 1, *count));
    }
    return FL_OK;
}

static fl_status decode_run(fl_call *call) {
    const fl_shape splits = {1, {(int32_t)fl_tensor_count(call->inputs[0]) + 1}};
    FL_TRY(fl_call_allocate(call, ROW_SPLITS, &splits));
    int32_t count;
    FL_TRY(decode_all(call, NULL, NULL, &count));
    for (int i = CODES; i < call->output_count; i++) {
        FL_TRY(fl_call_allocate(call, i, &(fl_shape){1, {count}}));
    }
    int64_t *offsets = call->output_count > OFFSETS ? call->outputs[OFFSETS]->data : NULL;
    return decode_all(call, call->outputs[CODES]->data, offsets, &count);
}

static fl_status append_unless_dropped(const fl_call *call, fl_text *text, uint32_t code) {
    const fl_unicode_params *params = call->params;
    return code == FL_MALFORMED ? FL_OK : fl_text_append_character(text, params->to, code);
}

static fl_status encode_shape(fl_call *call) {
    FL_TRY(check_replacement(call));
    const int32_t split_count = call->inputs[SPLITS]->shape.dims[0];
    call->outputs[0]->shape = (fl_shape){1, {(int32_t)fl_max_int(split_count - 1, 0)}};
    return FL_OK;
}

static bool is_character(uint32_t code) {
    const bool is_noncharacter = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
    return code <= FL_MAX_CODE_POINT && !fl_is_surrogate(code) && !is_noncharacter;
}

// Asked to ignore errors, TensorFlow drops only what is out of range.
static fl_status write_encoded(void *context, size_t index, fl_text *text) {
    const fl_call *call = context;
    const fl_unicode_params *params = call->params;
    const int32_t *values = call->inputs[VALUES]->data;
    const int64_t end = fl_tensor_int(call->inputs[SPLITS], index + 1);
    for (int64_t i = fl_tensor_int(call->inputs[SPLITS], index); i < end; i++) {
        const uint32_t code = (uint32_t)values[i];
        if (is_character(code) || (params->policy == FL_IGNORE_ERRORS && code < FL_MALFORMED)) {
            FL_TRY(fl_text_append_character(text, params->to, code));
        } else if (params->policy == FL_REFUSE_ERRORS) {
            return FL_FAIL(call->error, "%d is out of range, a surrogate or a noncharacter",
                           values[i]);
        } else {
            FL_TRY(append_unless_dropped(call, text, repair(params, FL_MALFORMED)));
        }
    }
    return FL_OK;
}

static fl_status encode_run(fl_call *call) {
    const fl_tensor *splits = call->inputs[SPLITS];
    FL_TRY(fl_check_full_splits(call->error, splits, call->inputs[VALUES]->shape.dims[0]));
    FL_TRY(fl_call_allocate(call, 0, &(fl_shape){1, {splits->shape.dims[0] - 1}}));
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_encoded, call);
}

static fl_status transcode_shape(fl_call *call) {
    FL_TRY(check_replacement(call));
    return fl_shape_like_input(call);
}

static fl_status write_transcoded(void *call, size_t index, fl_text *text) {
    string_reader reader = start_reading(call, index);
    while (reader.offset < reader.string.length) {
        uint32_t code;
        FL_TRY(read_next(&reader, &code));
        FL_TRY(append_unless_dropped(call, text, code));
    }
    return FL_OK;
}

static fl_status transcode_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_transcoded, call);
}

const fl_op fl_op_decode_text = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"row_splits", FL_TYPES_INDEX}, {"codes", FL_TYPE(Int32)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_unicode_params),
    .shape = decode_shape,
    .run = decode_run,
};

const fl_op fl_op_decode_text_with_offsets = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"row_splits", FL_TYPES_INDEX}, {"codes", FL_TYPE(Int32)},
                           {"offsets", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_unicode_params),
    .shape = decode_shape,
    .run = decode_run,
};

// It provides its output so that the splits are checked even where they describe no row.
const fl_op fl_op_encode_text = {
    .inputs = FL_OPERANDS({"values", FL_TYPE(Int32), 0, FL_RANK(1)},
                          {"splits", FL_TYPES_INDEX, 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_unicode_params),
    .shape = encode_shape,
    .run = encode_run,
};

const fl_op fl_op_transcode_text = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_unicode_params),
    .shape = transcode_shape,
    .run = transcode_run,
};
