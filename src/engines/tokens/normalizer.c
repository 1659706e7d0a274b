// SentencePiece's normalisation: a map of characters, and then rules for spaces.

#include "engines/tokens/sentencepiece.h"
#include "formats/trie.h"
#include "text/utf8.h"

// What the start of the text becomes. Returns how many bytes that takes.
static size_t translate(const fl_normalizer *rules, const fl_sentencepiece *model, fl_string text,
                        fl_string *result) {
    size_t length = model ? fl_user_piece_length(model, text) : 0;
    *result = (fl_string){text.data, length};
    if (length > 0) {
        return length;
    }
    uint32_t offset;
    length = fl_trie_longest(rules->trie, text.data, text.length, &offset);
    if (length > 0) {
        *result = fl_string_in_pool(rules->replacements, offset);
        return length;
    }
    const fl_character character = fl_utf8_read(text.data, text.length);
    const bool is_malformed = character.code == FL_MALFORMED;
    *result = is_malformed ? FL_REPLACEMENT_TEXT : (fl_string){text.data, character.length};
    return is_malformed ? 1 : character.length;
}

static bool ends_with(const fl_traced_text *text, fl_string end) {
    return text->length >= end.length &&
           memcmp(text->bytes + text->length - end.length, end.data, end.length) == 0;
}

fl_status fl_normalize(fl_env *env, const fl_normalizer *rules, const fl_sentencepiece *model,
                       fl_string text, fl_traced_text *result) {
    const fl_string space = rules->marks_spaces ? FL_SPACE_MARK : (fl_string){" ", 1};
    bool has_begun = false;
    bool drops_space = rules->drops_extra_spaces;
    result->length = 0;
    size_t at = 0;
    while (at < text.length) {
        fl_string piece;
        const size_t length = translate(rules, model, fl_substring(text, at, text.length), &piece);
        FL_TRY(fl_env_poll(env));
        if (!has_begun && !(drops_space && fl_string_is(piece, " "))) {
            has_begun = true;
            FL_TRY(rules->adds_space && !rules->adds_it_last
                       ? fl_traced_append(&env->memory, result, space, at)
                       : FL_OK);
        }
        size_t first = 0;
        while (drops_space && first < piece.length && piece.data[first] == ' ') {
            first++;
        }
        for (size_t i = first; i < piece.length; i++) {
            const bool is_space = piece.data[i] == ' ';
            FL_TRY(fl_traced_append(&env->memory, result,
                                    is_space ? space : fl_substring(piece, i, i + 1), at));
            drops_space = is_space && rules->drops_extra_spaces;
        }
        at += length;
    }
    while (rules->drops_extra_spaces && ends_with(result, space)) {
        result->length -= space.length;
        at = (size_t)result->origins[result->length];
    }
    const bool adds_last = has_begun && rules->adds_space && rules->adds_it_last;
    return fl_traced_append(&env->memory, result, adds_last ? space : (fl_string){0}, at);
}
