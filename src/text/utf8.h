// Reading and writing UTF-8.

#ifndef FL_TEXT_UTF8_H
#define FL_TEXT_UTF8_H

#include "base/common.h"

enum {
    FL_MAX_ASCII = 0x7f,
    FL_REPLACEMENT_CHARACTER = 0xfffd,
    FL_MAX_CODE_POINT = 0x10ffff,
    FL_MALFORMED,  // Stands for bytes that spell no code point.
    FL_MAX_CHARACTER_BYTES = 4,
};

typedef struct fl_character {
    uint32_t code;
    uint32_t length;  // In bytes.
} fl_character;

// Of ASCII, whatever the locale.
static inline bool fl_is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool fl_is_continuation(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static inline bool fl_is_surrogate(uint32_t code) {
    return code >= 0xd800 && code <= 0xdfff;
}

// The first character of a text that is not empty. As Unicode advises, a malformed one takes as
// many bytes as could still have begun a good one.
fl_character fl_utf8_read(const char *text, size_t length);

// The same by RE2's rules: surrogates are characters, and overlong or too large forms are malformed
// but whole. Where the bytes lack even that form, the length is 0.
fl_character fl_utf8_read_loosely(const char *text, size_t length);

// Returns the number of bytes.
size_t fl_utf8_write(uint32_t code, char to[FL_MAX_CHARACTER_BYTES]);

#endif
