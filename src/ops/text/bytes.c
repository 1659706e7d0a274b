// Strings as bytes: in base 64, as the memory of numbers, and as fingerprints.

#include "engines/elements.h"
#include "engines/text.h"
#include "ops/text/text.h"
#include "text/hash.h"

enum { INPUT, LENGTH, METHOD = LENGTH };

// The alphabet that is safe in URLs.
static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

enum { DIGIT_BITS = 6, GROUP_DIGITS = 4 };

static fl_status write_encoded(void *context, size_t index, fl_text *text) {
    const fl_call *call = context;
    const fl_string bytes = fl_strings_get(call->inputs[INPUT], index);
    const size_t count = bytes.length + fl_divide_up(bytes.length, 3);
    char *to;
    FL_TRY(fl_text_extend(text, count, &to));
    for (size_t i = 0; i < count; i++) {
        const size_t at = i - fl_divide_up(i, GROUP_DIGITS);
        const unsigned pair = (unsigned)(uint8_t)bytes.data[at] << 8 |
                              (at + 1 < bytes.length ? (uint8_t)bytes.data[at + 1] : 0);
        to[i] = digits[pair >> (10 - i * DIGIT_BITS % 8) & 63];
    }
    const bool pads = ((const fl_bytes_params *)call->params)->pads;
    return fl_text_repeat(text, '=', pads ? -count % GROUP_DIGITS : 0);
}

static fl_status write_decoded(void *context, size_t index, fl_text *text) {
    const fl_call *call = context;
    fl_string code = fl_strings_get(call->inputs[INPUT], index);
    if (code.length % GROUP_DIGITS == 0 && code.length > 0 && code.data[code.length - 1] == '=') {
        code.length -= code.data[code.length - 2] == '=' ? 2 : 1;
    }
    if (code.length % GROUP_DIGITS == 1) {
        return FL_FAIL(call->error, "string %zu has a length that base 64 cannot have", index);
    }
    char *to;
    FL_TRY(fl_text_extend(text, code.length - fl_divide_up(code.length, GROUP_DIGITS), &to));
    unsigned bits = 0;
    for (size_t i = 0; i < code.length; i++) {
        const char *digit = memchr(digits, code.data[i], sizeof digits - 1);
        if (!digit) {
            return FL_FAIL(call->error, "byte %zu of string %zu is no digit of web-safe base 64", i,
                           index);
        }
        bits = bits << DIGIT_BITS | (unsigned)(digit - digits);
        if (i % GROUP_DIGITS > 0) {
            *to++ = (char)(bits >> (DIGIT_BITS - 2 * (i % GROUP_DIGITS)));
        }
    }
    return FL_OK;
}

static fl_status base64_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0],
                            call->function == FL_ENCODE ? write_encoded : write_decoded, call);
}

static void reverse_each(char *data, size_t bytes, size_t size) {
    for (char *item = data; item < data + bytes; item += size) {
        for (size_t i = 0; i < size / 2; i++) {
            const char byte = item[i];
            item[i] = item[size - 1 - i];
            item[size - 1 - i] = byte;
        }
    }
}

// With a length, each string is cut or padded to it. Otherwise they must all have the same.
static fl_status raw_run(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *stated = call->inputs[LENGTH];
    fl_tensor *output = call->outputs[0];
    const size_t count = fl_tensor_count(input);
    const size_t size = fl_type_size(output->type);
    if (stated && fl_tensor_int(stated, 0) <= 0) {
        return FL_FAIL(call->error, "`fixed_length` must be positive");
    }
    const size_t first_length = count > 0 ? fl_strings_get(input, 0).length : 0;
    const size_t length = stated ? (size_t)fl_tensor_int(stated, 0) : first_length;
    if (length % size != 0) {
        return FL_FAIL(call->error, "a length of %zu is no multiple of the size of %s", length,
                       fl_type_name(output->type));
    }
    fl_shape shape = input->shape;
    FL_TRY(fl_shape_append(call->error, &shape, (int64_t)(length / size)));
    FL_TRY(fl_call_allocate(call, 0, &shape));
    char *to = memset(output->data, 0, output->bytes);
    for (size_t i = 0; i < count; i++) {
        const fl_string string = fl_strings_get(input, i);
        if (!stated && string.length != length) {
            return FL_FAIL(call->error, "string %zu has %zu bytes, but the first has %zu", i,
                           string.length, length);
        }
        memcpy(to + i * length, string.data, fl_min_size(string.length, length));
    }
    if (!((const fl_bytes_params *)call->params)->is_little_endian) {
        reverse_each(to, output->bytes,
                     fl_type_in(output->type, FL_TYPES_COMPLEX) ? size / 2 : size);
    }
    for (size_t i = 0; output->type == kTfLiteBool && i < output->bytes; i++) {
        to[i] = (char)(to[i] != 0);
    }
    return FL_OK;
}

static fl_status fingerprint_shape(fl_call *call) {
    call->outputs[0]->shape = (fl_shape){2, {call->inputs[INPUT]->shape.dims[0], sizeof(uint64_t)}};
    return FL_OK;
}

// That of a row of several strings is the fingerprint of theirs.
static fl_status fingerprint_run(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    if (!fl_string_is(fl_strings_get(call->inputs[METHOD], 0), "farmhash64")) {
        return FL_FAIL(call->error, "the method must be farmhash64");
    }
    const size_t width = fl_shape_span(&input->shape, 1, input->shape.rank);
    const size_t bytes = width * fl_type_size(input->type);
    const bool is_text = input->type == kTfLiteString;
    uint64_t *parts = fl_zeroed_scratch(call->env, is_text ? width : 0, sizeof *parts);
    if (!parts) {
        return FL_NO_MEMORY;
    }
    for (size_t row = 0; row < (size_t)input->shape.dims[0]; row++) {
        for (size_t i = 0; is_text && i < width; i++) {
            const fl_string string = fl_strings_get(input, row * width + i);
            parts[i] = fl_fingerprint64(string.data, string.length);
        }
        uint64_t hash = is_text ? fl_fingerprint64(parts, width * sizeof *parts)
                                : fl_fingerprint64((const char *)input->data + row * bytes, bytes);
        hash = is_text && width == 1 ? parts[0] : hash;
        memcpy((char *)call->outputs[0]->data + row * sizeof hash, &hash, sizeof hash);
    }
    return FL_OK;
}

const fl_op fl_op_base64 = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_bytes_params),
    .shape = fl_shape_like_input,
    .run = base64_run,
};

const fl_op fl_op_decode_raw = {
    .inputs = FL_OPERANDS({"bytes", FL_TYPE(String)},
                          {"fixed_length", FL_TYPE(Int32), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_CONVERTIBLE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_bytes_params),
    .run = raw_run,
};

const fl_op fl_op_fingerprint = {
    .inputs = FL_OPERANDS({"data", FL_TYPES_CONVERTIBLE | FL_TYPE(String), 0, FL_RANK_AT_LEAST(1)},
                          {"method", FL_TYPE(String), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"fingerprint", FL_TYPE(UInt8)}),
    .shape = fingerprint_shape,
    .run = fingerprint_run,
};
