#include "engines/text.h"

#include "base/cancellation.h"

enum { FIRST_CAPACITY = 256 };

// The work that the shortest piece stands for, since a numeral is slow to make.
enum { PIECE_ELEMENTS = 32 };

// All the strings so far, end to end.
struct fl_text {
    fl_buffer *buffer;
    size_t length;
    fl_pacer pacer;
};

fl_status fl_text_extend(fl_text *text, size_t count, char **place) {
    FL_TRY(fl_pacer_poll(&text->pacer, fl_min_size(count, INT32_MAX) + PIECE_ELEMENTS));
    fl_pool *pool = text->buffer->pool;
    const size_t length = fl_size_add(text->length, count);
    if (length > INT32_MAX) {
        return FL_FAIL(pool->memory->error, "the text would pass the 2 GB that a tensor holds");
    }
    if (length > text->buffer->bytes) {
        fl_buffer *larger = fl_buffer_create(pool, length + text->length, NULL);
        if (!larger) {
            return FL_NO_MEMORY;
        }
        memcpy(fl_buffer_data(larger), fl_buffer_data(text->buffer), text->length);
        fl_buffer_release(text->buffer);
        text->buffer = larger;
    }
    *place = (char *)fl_buffer_data(text->buffer) + text->length;
    text->length = length;
    return FL_OK;
}

fl_status fl_text_append(fl_text *text, fl_string piece) {
    char *place;
    FL_TRY(fl_text_extend(text, piece.length, &place));
    if (piece.length > 0) {
        memcpy(place, piece.data, piece.length);
    }
    return FL_OK;
}

fl_status fl_text_append_literal(fl_text *text, const char *literal) {
    return fl_text_append(text, (fl_string){literal, strlen(literal)});
}

fl_status fl_text_repeat(fl_text *text, char byte, size_t count) {
    char *place;
    FL_TRY(fl_text_extend(text, count, &place));
    memset(place, byte, count);
    return FL_OK;
}

fl_status fl_text_append_character(fl_text *text, fl_text_encoding encoding, uint32_t code) {
    char *place;
    FL_TRY(fl_text_extend(text, FL_MAX_CHARACTER_BYTES, &place));
    text->length -= FL_MAX_CHARACTER_BYTES - fl_write_character(encoding, code, place);
    return FL_OK;
}

static fl_status write_and_pack(fl_text *text, fl_string *items, fl_tensor *tensor,
                                fl_text_writer *write, void *context) {
    const size_t count = fl_tensor_count(tensor);
    for (size_t i = 0; i < count; i++) {
        const size_t start = text->length;
        FL_TRY(write(context, i, text));
        items[i].length = text->length - start;
    }
    // Only now has the text stopped moving.
    const char *next = fl_buffer_data(text->buffer);
    for (size_t i = 0; i < count; i++) {
        items[i].data = next;
        next += items[i].length;
    }
    return fl_strings_pack(text->buffer->pool, tensor, items);
}

fl_status fl_write_strings(fl_env *env, fl_pool *pool, fl_tensor *tensor, fl_text_writer *write,
                           void *context) {
    const size_t item_bytes = fl_size_mul(fl_tensor_count(tensor), sizeof(fl_string));
    fl_buffer *items = fl_buffer_create(pool, item_bytes, NULL);
    fl_text text = {.buffer = fl_buffer_create(pool, FIRST_CAPACITY, NULL), .pacer = {env}};
    fl_status status = FL_NO_MEMORY;
    if (items && text.buffer) {
        status = write_and_pack(&text, fl_buffer_data(items), tensor, write, context);
    }
    fl_buffer_release(text.buffer);
    fl_buffer_release(items);
    return status;
}
