#include "text/encoding.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED_CODE = 0x10000,
};

static bool spells(const char *name, size_t length, const char *plain) {
    for (size_t i = 0; i < length; i++) {
        const char small = (char)(name[i] | 0x20);
        const bool counts = (small >= 'a' && small <= 'z') || (name[i] >= '0' && name[i] <= '9');
        if (counts && small != *plain++) {
            return false;
        }
    }
    return *plain == '\0';
}

fl_status fl_find_encoding(fl_error *error, const char *name, size_t length,
                           fl_text_encoding *encoding) {
    static const struct {
        const char *name;
        fl_text_encoding encoding;
    } known[] = {
        {"utf8", FL_UTF8},         {"utf16", FL_UTF16_MARKED},   {"utf32", FL_UTF32_MARKED},
        {"utf16be", FL_UTF16_BIG}, {"utf16le", FL_UTF16_LITTLE}, {"iso88591", FL_LATIN1},
        {"utf32be", FL_UTF32_BIG}, {"utf32le", FL_UTF32_LITTLE}, {"latin1", FL_LATIN1},
        {"usascii", FL_ASCII},     {"ascii", FL_ASCII},
    };
    for (size_t i = 0; i < FL_COUNT(known); i++) {
        if (spells(name, length, known[i].name)) {
            *encoding = known[i].encoding;
            return FL_OK;
        }
    }
    return FL_FAIL(error, "encoding '%.*s' is none of UTF-8, UTF-16, UTF-32, ISO-8859-1 and ASCII",
                   (int)fl_min_size(length, 64), name);
}

static uint32_t read_unit(const char *text, size_t size, bool is_big) {
    uint32_t unit = 0;
    for (size_t i = 0; i < size; i++) {
        unit = unit << 8 | (uint8_t)text[is_big ? i : size - 1 - i];
    }
    return unit;
}

size_t fl_read_byte_order(fl_text_encoding *encoding, const char *text, size_t length) {
    if (*encoding != FL_UTF16_MARKED && *encoding != FL_UTF32_MARKED) {
        return 0;
    }
    const size_t size = *encoding == FL_UTF16_MARKED ? 2 : 4;
    if (length >= size && read_unit(text, size, false) == BYTE_ORDER_MARK) {
        *encoding = size == 2 ? FL_UTF16_LITTLE : FL_UTF32_LITTLE;
        return size;
    }
    *encoding = size == 2 ? FL_UTF16_BIG : FL_UTF32_BIG;
    return length >= size && read_unit(text, size, true) == BYTE_ORDER_MARK ? size : 0;
}

static fl_character read_utf16(const char *text, size_t length, bool is_big) {
    if (length < 2) {
        return (fl_character){FL_MALFORMED, 1};
    }
    const uint32_t first = read_unit(text, 2, is_big);
    if (first < HIGH_SURROGATES || first >= LOW_SURROGATES) {
        return (fl_character){fl_is_surrogate(first) ? FL_MALFORMED : first, 2};
    }
    if (length < 4) {
        return (fl_character){FL_MALFORMED, (uint32_t)length};
    }
    const uint32_t low_bits = read_unit(text + 2, 2, is_big) - LOW_SURROGATES;
    if (low_bits >> SURROGATE_BITS != 0) {
        return (fl_character){FL_MALFORMED, 2};
    }
    const uint32_t high_bits = (first - HIGH_SURROGATES) << SURROGATE_BITS;
    return (fl_character){FIRST_PAIRED_CODE + high_bits + low_bits, 4};
}

static fl_character read_utf32(const char *text, size_t length, bool is_big) {
    if (length < 4) {
        return (fl_character){FL_MALFORMED, (uint32_t)length};
    }
    const uint32_t code = read_unit(text, 4, is_big);
    return (fl_character){code > FL_MAX_CODE_POINT || fl_is_surrogate(code) ? FL_MALFORMED : code,
                          4};
}

fl_character fl_read_character(fl_text_encoding encoding, const char *text, size_t length) {
    const uint8_t byte = (uint8_t)text[0];
    switch (encoding) {
    case FL_UTF8:
        return byte <= FL_MAX_ASCII ? (fl_character){byte, 1} : fl_utf8_read(text, length);
    case FL_ASCII:
        return (fl_character){byte <= FL_MAX_ASCII ? byte : FL_MALFORMED, 1};
    case FL_LATIN1:
        return (fl_character){byte, 1};
    case FL_UTF16_BIG:
    case FL_UTF16_LITTLE:
        return read_utf16(text, length, encoding == FL_UTF16_BIG);
    default:
        return read_utf32(text, length, encoding == FL_UTF32_BIG);
    }
}

static size_t write_unit(uint32_t unit, size_t size, char *to) {
    for (size_t i = size; i > 0; i--, unit >>= 8) {
        to[i - 1] = (char)(unit & 0xff);
    }
    return size;
}

size_t fl_write_character(fl_text_encoding encoding, uint32_t code,
                          char to[FL_MAX_CHARACTER_BYTES]) {
    if (encoding == FL_UTF8) {
        return fl_utf8_write(fl_is_surrogate(code) ? FL_REPLACEMENT_CHARACTER : code, to);
    }
    if (encoding == FL_UTF32_BIG) {
        return write_unit(code, 4, to);
    }
    if (code < FIRST_PAIRED_CODE) {
        return write_unit(code, 2, to);
    }
    const uint32_t high = HIGH_SURROGATES + ((code - FIRST_PAIRED_CODE) >> SURROGATE_BITS);
    return write_unit(high << 16 | (LOW_SURROGATES + code % (1 << SURROGATE_BITS)), 4, to);
}
