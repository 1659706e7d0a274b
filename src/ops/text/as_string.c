// Writing values as text, as printf does in the C locale.

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/c_locale.h"
#include "engines/convert.h"
#include "engines/text.h"
#include "ops/text/text.h"

enum {
    MAX_PRECISION = 1074,  // No float64 has more places.
    MAX_NUMBER_BYTES = MAX_PRECISION + 320,
};

static char fill_of(const fl_as_string_params *params) {
    return (char)(params->fill.length > 0 ? params->fill.data[0] : '\0');
}

static fl_status as_string_shape(fl_call *call) {
    const fl_as_string_params *params = call->params;
    const TfLiteType type = call->inputs[0]->type;
    if (params->fill.length > 1 || !strchr(" +-0#", fill_of(params))) {
        return FL_FAIL(call->error, "`fill` must be empty, a space or one of + - 0 #");
    }
    if (params->scientific && params->shortest) {
        return FL_FAIL(call->error, "`scientific` and `shortest` exclude each other");
    }
    if ((params->scientific || params->shortest || params->precision >= 0) &&
        fl_type_in(type, FL_TYPES_INTEGER | FL_TYPE(Bool))) {
        return FL_FAIL(call->error, "`precision`, `scientific` and `shortest` do not apply to %s",
                       fl_type_name(type));
    }
    if (params->precision > MAX_PRECISION) {
        return FL_FAIL(call->error, "`precision` is %d, and the limit is %d", params->precision,
                       MAX_PRECISION);
    }
    return fl_shape_like_input(call);
}

// Zeros go between the sign and the body, and spaces on either side of both.
static fl_status write_field(fl_text *text, const fl_as_string_params *params, const char *sign,
                             fl_string body, bool takes_zeros) {
    const int64_t length = (int64_t)(strlen(sign) + body.length);
    const size_t missing = (size_t)fl_max_int(params->width - length, 0);
    const size_t zeros = fill_of(params) == '0' && takes_zeros ? missing : 0;
    const size_t after = fill_of(params) == '-' ? missing : 0;
    FL_TRY(fl_text_repeat(text, ' ', missing - zeros - after));
    FL_TRY(fl_text_append_literal(text, sign));
    FL_TRY(fl_text_repeat(text, '0', zeros));
    FL_TRY(fl_text_append(text, body));
    return fl_text_repeat(text, ' ', after);
}

static const char *sign_of(const fl_as_string_params *params, bool negative) {
    if (negative) {
        return "-";
    }
    if (fill_of(params) == '+') {
        return "+";
    }
    return fill_of(params) == ' ' ? " " : "";
}

static fl_status write_integer(fl_text *text, const fl_as_string_params *params, uint64_t bits,
                               bool is_signed) {
    const bool negative = is_signed && (int64_t)bits < 0;
    char digits[sizeof "18446744073709551615"];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, negative ? -bits : bits);
    return write_field(text, params, is_signed ? sign_of(params, negative) : "",
                       (fl_string){digits, (size_t)length}, true);
}

static int print_real(char digits[MAX_NUMBER_BYTES], const fl_as_string_params *params,
                      double value) {
    const bool keeps_point = fill_of(params) == '#';
    const int places = params->precision;
    if (params->shortest) {
        return snprintf(digits, MAX_NUMBER_BYTES, keeps_point ? "%#.*g" : "%.*g", places, value);
    }
    if (params->scientific) {
        return snprintf(digits, MAX_NUMBER_BYTES, keeps_point ? "%#.*e" : "%.*e", places, value);
    }
    return snprintf(digits, MAX_NUMBER_BYTES, keeps_point ? "%#.*f" : "%.*f", places, value);
}

static fl_status write_real(fl_text *text, const fl_as_string_params *params, double value) {
    char digits[MAX_NUMBER_BYTES];
    const int length = print_real(digits, params, fabs(value));
    return write_field(text, params, sign_of(params, signbit(value)),
                       (fl_string){digits, (size_t)fl_max_int(length, 0)}, isfinite(value));
}

static fl_status write_complex(fl_text *text, const fl_as_string_params *params,
                               double complex value) {
    FL_TRY(fl_text_append_literal(text, "("));
    FL_TRY(write_real(text, params, creal(value)));
    FL_TRY(fl_text_append_literal(text, ","));
    FL_TRY(write_real(text, params, cimag(value)));
    return fl_text_append_literal(text, ")");
}

static fl_status write_element(void *context, size_t index, fl_text *text) {
    const fl_call *call = context;
    const fl_tensor *input = call->inputs[0];
    if (input->type == kTfLiteString) {
        return write_field(text, call->params, "", fl_strings_get(input, index), false);
    }
    fl_block wide;
    fl_widen(input->type, &wide, (const char *)input->data + index * fl_type_size(input->type), 1);
    if (input->type == kTfLiteBool) {
        return fl_text_append_literal(text, wide.ints[0] ? "true" : "false");
    }
    switch (fl_wide_type(input->type)) {
    case kTfLiteFloat64:
        return write_real(text, call->params, wide.reals[0]);
    case kTfLiteComplex128:
        return write_complex(text, call->params, wide.complexes[0]);
    default:
        return write_integer(text, call->params, wide.uints[0],
                             fl_type_in(input->type, FL_TYPES_SIGNED));
    }
}

static fl_status write_elements(void *context) {
    fl_call *call = context;
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_element, call);
}

static fl_status as_string_run(fl_call *call) {
    return fl_in_c_locale(call->error, write_elements, call);
}

const fl_op fl_op_as_string = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_CONVERTIBLE | FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_as_string_params),
    .shape = as_string_shape,
    .run = as_string_run,
};
