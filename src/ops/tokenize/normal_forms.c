// Unicode's normal forms, through the system's libunistring, whose tables are too large to carry.

#include <stdlib.h>

#include "base/library.h"
#include "ops/tokenize/tokenize.h"
#include "text/utf8.h"

typedef struct libunistring {
    const void *uninorm_nfkc;
    const void *uninorm_nfc;
    const void *uninorm_nfd;
    const void *uninorm_nfkd;
    char *(*u8_normalize)(const void *form, const char *text, size_t length, char *room,
                          size_t *result_length);
    char *(*u8_casefold)(const char *text, size_t length, const char *language, const void *form,
                         char *room, size_t *result_length);
    bool (*uc_is_property_default_ignorable_code_point)(uint32_t code);
} libunistring;

static const fl_symbol symbols[] = {
    {FL_SYMBOL(libunistring, uninorm_nfkc)},
    {FL_SYMBOL(libunistring, uninorm_nfc)},
    {FL_SYMBOL(libunistring, uninorm_nfd)},
    {FL_SYMBOL(libunistring, uninorm_nfkd)},
    {FL_SYMBOL(libunistring, u8_normalize)},
    {FL_SYMBOL(libunistring, u8_casefold)},
    {FL_SYMBOL(libunistring, uc_is_property_default_ignorable_code_point)},
};

static const fl_library library = {
    "libunistring",
    symbols,
    FL_COUNT(symbols),
    {"libunistring.so.5", "libunistring.so.2"},
    "libunistring5 or libunistring2 (Debian, Ubuntu) or libunistring (Fedora)"};

static fl_normal_form form_of(const fl_call *call) {
    return call->function == FL_NFKC_FOLDED ? FL_NFKC_FOLDED
                                            : ((const fl_normal_form_params *)call->params)->form;
}

// Of well-formed text.
static fl_status append_normal(const fl_call *call, const char *run, size_t length, fl_text *text) {
    const libunistring *lib = call->state;
    const void *forms[] = {lib->uninorm_nfkc, lib->uninorm_nfc, lib->uninorm_nfd,
                           lib->uninorm_nfkd};
    if (length == 0) {
        return FL_OK;
    }
    char room[1024];  // The library allocates only for a longer result.
    size_t result_length = sizeof room;
    char *result =
        form_of(call) == FL_NFKC_FOLDED
            ? lib->u8_casefold(run, length, NULL, lib->uninorm_nfkc, room, &result_length)
            : lib->u8_normalize(forms[form_of(call)], run, length, room, &result_length);
    if (!result) {
        fl_error_set(call->error, "libunistring has no memory to normalise %zu bytes", length);
        return FL_NO_MEMORY;
    }
    const fl_status status = fl_text_append(text, (fl_string){result, result_length});
    if (result != room) {
        free(result);
    }
    return status;
}

// As in TensorFlow Text, the composed forms keep malformed bytes, and folding drops what is
// ignorable. Long runs end before ASCII, which never combines, to spare the library's memory.
static fl_status write_normal(void *context, size_t index, fl_text *text) {
    enum { LONG_RUN = 4096 };
    const fl_call *call = context;
    const libunistring *lib = call->state;
    const fl_string string = fl_strings_get(call->inputs[0], index);
    FL_TRY(fl_env_reserve_scratch(call->env, string.length));
    char *run = call->env->scratch;
    const bool composes = form_of(call) != FL_NFD && form_of(call) != FL_NFKD;
    size_t length = 0;
    for (size_t at = 0; at < string.length;) {
        const fl_character character = fl_utf8_read(string.data + at, string.length - at);
        if (character.code == FL_MALFORMED ||
            (character.code <= FL_MAX_ASCII && length > LONG_RUN)) {
            FL_TRY(fl_env_poll(call->env));
            FL_TRY(append_normal(call, run, length, text));
            length = 0;
        }
        if (character.code == FL_MALFORMED) {
            FL_TRY(fl_text_append(text, composes ? (fl_string){string.data + at, character.length}
                                                 : FL_REPLACEMENT_TEXT));
        } else if (form_of(call) != FL_NFKC_FOLDED ||
                   !lib->uc_is_property_default_ignorable_code_point(character.code)) {
            memcpy(run + length, string.data + at, character.length);
            length += character.length;
        }
        at += character.length;
    }
    return append_normal(call, run, length, text);
}

static fl_status normal_form_run(fl_call *call) {
    libunistring *lib = call->state;
    FL_TRY(lib->uc_is_property_default_ignorable_code_point
               ? FL_OK
               : fl_library_find(call->error, &library, lib));
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_normal, call);
}

const fl_op fl_op_normal_form = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .params_size = sizeof(fl_normal_form_params),
    .state_size = sizeof(libunistring),
    .shape = fl_shape_like_input,
    .run = normal_form_run,
};
