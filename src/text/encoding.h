// The encodings of Unicode that need no table.

#ifndef FL_TEXT_ENCODING_H
#define FL_TEXT_ENCODING_H

#include "base/error.h"
#include "text/utf8.h"

typedef enum fl_text_encoding {
    FL_UTF8,
    FL_UTF16_BIG,
    FL_UTF32_BIG,

    // The rest are only read.
    FL_UTF16_LITTLE,
    FL_UTF32_LITTLE,
    FL_UTF16_MARKED,  // A byte order mark tells which. Without one, it is big-endian.
    FL_UTF32_MARKED,
    FL_LATIN1,
    FL_ASCII,
} fl_text_encoding;

// As in ICU, only the letters and digits of a name count, and not their case.
fl_status fl_find_encoding(fl_error *error, const char *name, size_t length,
                           fl_text_encoding *encoding);

// Settles the byte order of a marked encoding, and returns the length of the mark, if any.
size_t fl_read_byte_order(fl_text_encoding *encoding, const char *text, size_t length);

// The first character of a text that is not empty.
fl_character fl_read_character(fl_text_encoding encoding, const char *text, size_t length);

// Returns the number of bytes.
size_t fl_write_character(fl_text_encoding encoding, uint32_t code,
                          char to[FL_MAX_CHARACTER_BYTES]);

#endif
