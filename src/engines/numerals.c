#include "engines/numerals.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "engines/convert.h"
#include "text/utf8.h"

// Returns where the number ends, or `text` if there is none that the type holds.
static const char *parse_number(const char *text, TfLiteType type, void *to) {
    char *end;
    errno = 0;
    if (type == kTfLiteFloat32) {
        *(float *)to = strtof(text, &end);
        return end;
    }
    if (type == kTfLiteFloat64) {
        *(double *)to = strtod(text, &end);
        return end;
    }
    uint64_t bits;
    bool fits;
    if (type == kTfLiteUInt64) {
        bits = strtoull(text, &end, 10);
        fits = !strchr(text, '-');
    } else {
        const int64_t value = strtoll(text, &end, 10);
        bits = (uint64_t)value;
        fits = value >= fl_type_min(type) && value <= fl_type_max(type);
    }
    fl_narrow(type, to, &bits, 1);
    return fits && errno == 0 ? end : text;
}

fl_status fl_parse_numbers(fl_memory *memory, const fl_tensor *strings, const fl_tensor *numbers) {
    for (size_t i = 0, count = fl_tensor_count(strings); i < count; i++) {
        const fl_string string = fl_strings_get(strings, i);
        char *text = fl_copy_text(memory, string.data, string.length);
        if (!text) {
            return FL_NO_MEMORY;
        }
        size_t end =
            (size_t)(parse_number(text, numbers->type,
                                  (char *)numbers->data + i * fl_type_size(numbers->type)) -
                     text);
        while (end > 0 && fl_is_space(text[end])) {
            end++;
        }
        fl_free(memory, text);
        if (end == 0 || end < string.length) {
            return FL_FAIL(memory->error, "'%.*s' is no number of type %s",
                           (int)fl_min_size(string.length, 64), string.data,
                           fl_type_name(numbers->type));
        }
    }
    return FL_OK;
}

// As a literal in C, but that bytes beyond ASCII stay as they are.
static fl_status append_quoted(fl_text *text, fl_string string) {
    static const char plain[] = "\n\r\t\"'\\";
    static const char letters[] = "nrt\"'\\";
    FL_TRY(fl_text_append_literal(text, "\""));
    for (size_t i = 0; i < string.length; i++) {
        const uint8_t byte = (uint8_t)string.data[i];
        const char *special = memchr(plain, byte, sizeof plain - 1);
        char spelling[sizeof "\\377"] = {(char)byte};
        if (special) {
            snprintf(spelling, sizeof spelling, "\\%c", letters[special - plain]);
        } else if (byte < ' ' || byte == FL_MAX_ASCII) {
            snprintf(spelling, sizeof spelling, "\\%03o", byte);
        }
        FL_TRY(fl_text_append_literal(text, spelling));
    }
    return fl_text_append_literal(text, "\"");
}

// A float has few digits if those read back as the same value, and otherwise all that it needs.
static fl_status append_element(fl_text *text, const fl_tensor *tensor, size_t index) {
    if (tensor->type == kTfLiteString) {
        return append_quoted(text, fl_strings_get(tensor, index));
    }
    if (!fl_type_in(tensor->type, FL_TYPES_REAL | FL_TYPE(Bool))) {
        return fl_text_append_literal(text, "?");
    }
    fl_block wide;
    char digits[32];
    fl_widen(tensor->type, &wide, (const char *)tensor->data + index * fl_type_size(tensor->type),
             1);
    if (fl_type_in(tensor->type, FL_TYPES_FLOAT)) {
        const bool is_double = tensor->type == kTfLiteFloat64;
        snprintf(digits, sizeof digits, "%.*g", is_double ? 15 : 6, wide.reals[0]);
        if ((is_double ? strtod(digits, NULL) : strtof(digits, NULL)) != wide.reals[0]) {
            snprintf(digits, sizeof digits, "%.*g", is_double ? 17 : 9, wide.reals[0]);
        }
    } else if (tensor->type == kTfLiteUInt64) {
        snprintf(digits, sizeof digits, "%" PRIu64, wide.uints[0]);
    } else {
        snprintf(digits, sizeof digits, "%" PRId64, wide.ints[0]);
    }
    return fl_text_append_literal(text, digits);
}

// Of the part that has the axes from `axis` on, and is the `index`th such.
static fl_status append_part(fl_text *text, const fl_tensor *tensor, int64_t edge, int axis,
                             size_t index) {
    const int rank = tensor->shape.rank;
    if (axis == rank) {
        return append_element(text, tensor, index);
    }
    const int64_t length = tensor->shape.dims[axis];
    FL_TRY(fl_text_append_literal(text, "["));
    for (int64_t i = 0; i < length; i++) {
        if (i > 0 || edge == 0) {
            FL_TRY(fl_text_repeat(text, '\n', (size_t)(rank - 1 - axis)));
            FL_TRY(fl_text_repeat(text, ' ', axis + 1 == rank ? 1 : (size_t)axis + 1));
        }
        if (i == edge && length - edge > edge) {
            FL_TRY(fl_text_append_literal(text, "..."));
            i = length - edge - 1;
        } else {
            FL_TRY(append_part(text, tensor, edge, axis + 1, index * (size_t)length + (size_t)i));
        }
    }
    return fl_text_append_literal(text, "]");
}

fl_status fl_append_summary(fl_text *text, const fl_tensor *tensor, int64_t edge) {
    const int64_t count = (int64_t)fl_tensor_count(tensor);
    return append_part(text, tensor, edge < 0 ? count : fl_min_int(edge, count), 0, 0);
}
