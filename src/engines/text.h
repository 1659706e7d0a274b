// Building a string tensor whose strings are not known in advance.

#ifndef FL_ENGINES_TEXT_H
#define FL_ENGINES_TEXT_H

#include "base/env.h"
#include "text/encoding.h"
#include "values/strings.h"

typedef struct fl_text fl_text;

// Lengthens the text by `count` bytes, which the caller writes at `place`.
fl_status fl_text_extend(fl_text *text, size_t count, char **place);

fl_status fl_text_append(fl_text *text, fl_string piece);
fl_status fl_text_append_literal(fl_text *text, const char *literal);
fl_status fl_text_repeat(fl_text *text, char byte, size_t count);
fl_status fl_text_append_character(fl_text *text, fl_text_encoding encoding, uint32_t code);

// Appends the pieces of string `index`. The strings are written in order.
typedef fl_status fl_text_writer(void *context, size_t index, fl_text *text);

// Gives `tensor`, whose shape is set, the strings that `write` makes. Lengthening the text
// polls now and then, so a writer need only poll where it works without writing.
fl_status fl_write_strings(fl_env *env, fl_pool *pool, fl_tensor *tensor, fl_text_writer *write,
                           void *context);

#endif
