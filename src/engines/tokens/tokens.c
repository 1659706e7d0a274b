#include "engines/tokens/tokens.h"

static fl_status append_bytes(fl_memory *memory, char **bytes, size_t length, fl_string piece) {
    if (piece.length >= INT32_MAX - length) {
        return FL_FAIL(memory->error, "the text would pass the 2 GB that a tensor holds");
    }
    char *larger = fl_grow(memory, *bytes, length + piece.length + 1, 1);
    if (!larger) {
        return FL_NO_MEMORY;
    }
    *bytes = larger;
    if (piece.length > 0) {
        memcpy(larger + length, piece.data, piece.length);
    }
    return FL_OK;
}

fl_status fl_traced_append(fl_memory *memory, fl_traced_text *text, fl_string piece,
                           size_t origin) {
    FL_TRY(append_bytes(memory, &text->bytes, text->length, piece));
    int32_t *origins =
        fl_grow(memory, text->origins, text->length + piece.length + 1, sizeof *origins);
    if (!origins) {
        return FL_NO_MEMORY;
    }
    text->origins = origins;
    for (size_t i = 0; i <= piece.length; i++) {
        origins[text->length + i] = (int32_t)origin;
    }
    text->length += piece.length;
    return FL_OK;
}

void fl_traced_free(fl_memory *memory, fl_traced_text *text) {
    fl_free(memory, text->bytes);
    fl_free(memory, text->origins);
}

fl_status fl_tokens_add(fl_tokens *tokens, int32_t id, size_t begin, size_t end, fl_string text) {
    FL_TRY(fl_env_poll(tokens->env));
    fl_token *items =
        fl_grow(&tokens->env->memory, tokens->items, tokens->count + 1, sizeof *items);
    if (!items) {
        return FL_NO_MEMORY;
    }
    tokens->items = items;
    items[tokens->count++] = (fl_token){id, (int32_t)begin, (int32_t)end, tokens->spelled};
    return fl_tokens_spell(tokens, text);
}

fl_status fl_tokens_spell(fl_tokens *tokens, fl_string more) {
    FL_TRY(append_bytes(&tokens->env->memory, &tokens->spellings, tokens->spelled, more));
    tokens->spelled += more.length;
    tokens->items[tokens->count - 1].text_length += more.length;
    return FL_OK;
}

void fl_tokens_reverse(fl_tokens *tokens, size_t first) {
    for (size_t low = first, end = tokens->count; low + 1 < end; low++, end--) {
        const fl_token token = tokens->items[low];
        tokens->items[low] = tokens->items[end - 1];
        tokens->items[end - 1] = token;
    }
}

void fl_tokens_free(fl_tokens *tokens) {
    fl_free(&tokens->env->memory, tokens->items);
    fl_free(&tokens->env->memory, tokens->spellings);
}

fl_string fl_string_in_pool(fl_bytes pool, size_t offset) {
    if (offset >= pool.size) {
        return (fl_string){"", 0};
    }
    const char *text = (const char *)pool.data + offset;
    return (fl_string){text, strnlen(text, pool.size - offset)};
}
