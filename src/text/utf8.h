// Reading and writing UTF-8.

#ifndef FL_TEXT_UTF8_H
#define FL_TEXT_UTF8_H

#include "base/common.h"

// Of ASCII, whatever the locale.
static inline bool fl_is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool fl_is_continuation(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

#endif
