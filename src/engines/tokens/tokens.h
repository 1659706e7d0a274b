// What tokenisers make, and the texts that they make it from. Both grow as they are written.

#ifndef FL_ENGINES_TOKENS_TOKENS_H
#define FL_ENGINES_TOKENS_TOKENS_H

#include "base/env.h"
#include "values/strings.h"

typedef struct fl_token {
    int32_t id;
    int32_t begin;  // In bytes of the string that it came from.
    int32_t end;
    size_t text_start;  // In `spellings`.
    size_t text_length;
} fl_token;

// A text, and for each byte the place in another text that it came from. Starts zeroed.
typedef struct fl_traced_text {
    char *bytes;
    int32_t *origins;
    size_t length;
} fl_traced_text;

// All the new bytes have one origin. There is always room for one more of those.
fl_status fl_traced_append(fl_memory *memory, fl_traced_text *text, fl_string piece, size_t origin);
void fl_traced_free(fl_memory *memory, fl_traced_text *text);

// Zero-initialised but for `env`. The last tokens may be dropped by lowering `count`.
typedef struct fl_tokens {
    fl_env *env;
    fl_token *items;
    size_t count;
    char *spellings;
    size_t spelled;
} fl_tokens;

// It also polls, so that a loop which adds tokens need not.
fl_status fl_tokens_add(fl_tokens *tokens, int32_t id, size_t begin, size_t end, fl_string text);

// Adds to the text of the last token, which must be the last that was added.
fl_status fl_tokens_spell(fl_tokens *tokens, fl_string more);

// Of the tokens from `first` on.
void fl_tokens_reverse(fl_tokens *tokens, size_t first);

void fl_tokens_free(fl_tokens *tokens);

// U+FFFD, which stands for malformed bytes.
#define FL_REPLACEMENT_TEXT ((fl_string){"\xef\xbf\xbd", 3})

static inline fl_string fl_substring(fl_string text, size_t begin, size_t end) {
    return (fl_string){text.data + begin, end - begin};
}

// Up to the first NUL from `offset` on, or to the end. Empty if the offset is beyond that.
fl_string fl_string_in_pool(fl_bytes pool, size_t offset);

#endif
