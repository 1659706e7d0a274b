#include "text/utf8.h"

// By the number of bytes.
static const uint32_t smallest_code[] = {0, 0, 0x80, 0x800, 0x10000};

// 0 if no character starts with this byte.
static uint32_t announced_length(uint8_t lead) {
    if (lead < 0xc2 || lead > 0xf4) {
        return lead <= FL_MAX_ASCII;
    }
    return 2U + (lead >= 0xe0) + (lead >= 0xf0);
}

// Reads as many of the announced bytes as are there, and takes the rest for zeros.
static fl_character read_bytes(const char *text, size_t length, uint32_t announced) {
    fl_character read = {(uint8_t)text[0] & (announced == 1 ? 0x7fU : 0x7fU >> announced), 1};
    for (; read.length < fl_min_size(announced, length) && fl_is_continuation(text[read.length]);
         read.length++) {
        read.code = read.code << 6 | ((uint8_t)text[read.length] & 0x3f);
    }
    read.code <<= 6 * (announced - read.length);
    return read;
}

static bool is_in_range(uint32_t code, uint32_t length) {
    return code >= smallest_code[length] && code <= FL_MAX_CODE_POINT;
}

fl_character fl_utf8_read(const char *text, size_t length) {
    const uint32_t announced = announced_length((uint8_t)text[0]);
    if (announced == 0) {
        return (fl_character){FL_MALFORMED, 1};
    }
    // The first two bytes decide this test.
    const fl_character read = read_bytes(text, length, announced);
    if (!is_in_range(read.code, announced) || fl_is_surrogate(read.code)) {
        return (fl_character){FL_MALFORMED, 1};
    }
    return read.length == announced ? read : (fl_character){FL_MALFORMED, read.length};
}

fl_character fl_utf8_read_loosely(const char *text, size_t length) {
    const uint32_t announced = announced_length((uint8_t)text[0]);
    if (announced == 0) {
        return (fl_character){FL_MALFORMED, 0};
    }
    const fl_character read = read_bytes(text, length, announced);
    if (read.length < announced) {
        return (fl_character){FL_MALFORMED, 0};
    }
    return is_in_range(read.code, announced) ? read : (fl_character){FL_MALFORMED, announced};
}

size_t fl_utf8_write(uint32_t code, char to[FL_MAX_CHARACTER_BYTES]) {
    static const uint8_t lead_bits[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = FL_MAX_CHARACTER_BYTES;
    while (code < smallest_code[length]) {
        length--;
    }
    for (size_t i = length - 1; i > 0; i--, code >>= 6) {
        to[i] = (char)(0x80 | (code & 0x3f));
    }
    to[0] = (char)(lead_bits[length] | code);
    return length;
}
