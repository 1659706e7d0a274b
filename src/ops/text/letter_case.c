// Changing the case of letters: of ASCII alone, or by Unicode's rules for no particular language.

#include "engines/text.h"
#include "ops/text/text.h"
#include "text/unicode/unicode.h"

enum { CAPITAL_SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2 };

static fl_status append_ascii(const fl_call *call, fl_text *text, const char *from, size_t count) {
    const char first = call->function == FL_TO_LOWER ? 'A' : 'a';
    char *to;
    FL_TRY(fl_text_extend(text, count, &to));
    for (size_t i = 0; i < count; i++) {
        to[i] = (char)(from[i] ^ ((uint8_t)(from[i] - first) < 26 ? 0x20 : 0));
    }
    return FL_OK;
}

// The role of the first character from `at` on that is not to be ignored.
static fl_case_role role_ahead(fl_string string, size_t at) {
    fl_case_role role = FL_CASE_IGNORABLE;
    while (role == FL_CASE_IGNORABLE && at < string.length) {
        const fl_character next = fl_utf8_read(string.data + at, string.length - at);
        role = fl_property_of(&fl_casing, next.code);
        at += next.length;
    }
    return role;
}

// Likewise, of the last one before `at`.
static fl_case_role role_behind(fl_string string, size_t at) {
    fl_case_role role = FL_CASE_IGNORABLE;
    while (role == FL_CASE_IGNORABLE && at > 0) {
        size_t start = at - 1;
        while (start > 0 && fl_is_continuation(string.data[start])) {
            start--;
        }
        const fl_character last = fl_utf8_read(string.data + start, at - start);
        role = start + last.length == at ? fl_property_of(&fl_casing, last.code) : FL_CASELESS;
        at = start;
    }
    return role;
}

// Converts the character at `*at`, and moves past it.
static fl_status append_character(const fl_call *call, fl_text *text, fl_string string,
                                  size_t *at) {
    const fl_character read = fl_utf8_read(string.data + *at, string.length - *at);
    const bool to_lower = call->function == FL_TO_LOWER;
    uint32_t codes[FL_MAX_CASE_EXPANSION];
    const size_t count = fl_map_case(to_lower ? &fl_lower_case : &fl_upper_case, read.code, codes);
    if (read.code == FL_MALFORMED) {
        codes[0] = FL_REPLACEMENT_CHARACTER;
    } else if (read.code == CAPITAL_SIGMA && to_lower && role_behind(string, *at) == FL_CASED &&
               role_ahead(string, *at + read.length) != FL_CASED) {
        codes[0] = FINAL_SIGMA;
    }
    *at += read.length;
    for (size_t i = 0; i < count; i++) {
        FL_TRY(fl_text_append_character(text, FL_UTF8, codes[i]));
    }
    return FL_OK;
}

static fl_status write_converted(void *context, size_t index, fl_text *text) {
    const fl_call *call = context;
    const fl_text_unit_params *params = call->params;
    fl_string string = fl_strings_get(call->inputs[0], index);
    if (params->unit == FL_UNIT_BYTE) {
        return append_ascii(call, text, string.data, string.length);
    }
    string.length = strnlen(string.data, string.length);  // TensorFlow stops at a NUL.
    for (size_t at = 0; at < string.length;) {
        const size_t start = at;
        while (at < string.length && (uint8_t)string.data[at] <= FL_MAX_ASCII) {
            at++;
        }
        FL_TRY(at > start ? append_ascii(call, text, string.data + start, at - start)
                          : append_character(call, text, string, &at));
    }
    return FL_OK;
}

static fl_status case_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_converted, call);
}

const fl_op fl_op_change_case = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_text_unit_params),
    .shape = fl_shape_like_input,
    .run = case_run,
};
