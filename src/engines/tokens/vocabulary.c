// Loading a SentencePiece model, and finding its pieces.

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "engines/tokens/sentencepiece.h"
#include "formats/protobuf.h"

// Field numbers.
enum { MODEL_PIECE = 1, MODEL_TRAINER = 2, MODEL_NORMALIZER = 3, MODEL_DENORMALIZER = 5 };
enum { PIECE_TEXT = 1, PIECE_SCORE = 2, PIECE_KIND = 3 };
enum {
    METHOD = 3,
    SPACE_IS_SUFFIX = 24,
    BYTE_FALLBACK = 35,
    UNKNOWN_TEXT = 44,
    FIRST_PIECE = 46,
    LAST_PIECE = 47
};
enum { CHARACTER_MAP = 2, ADDS_SPACE = 3, DROPS_EXTRA_SPACES = 4, MARKS_SPACES = 5 };

static uint64_t number_or(fl_bytes message, uint32_t number, uint64_t fallback) {
    const fl_proto_field field = fl_proto_find(message, number, FL_WIRE_VARINT);
    return field.number ? field.bits : fallback;
}

static fl_string text_or(fl_bytes message, uint32_t number, const char *fallback) {
    const fl_bytes text = fl_proto_bytes(message, number);
    return text.data ? (fl_string){(const char *)text.data, text.size}
                     : (fl_string){fallback, strlen(fallback)};
}

// The map is the size of a trie, that trie, and the replacements.
static fl_status read_normalizer(fl_error *error, fl_bytes message, fl_normalizer *rules) {
    *rules = (fl_normalizer){
        .replacements = fl_proto_bytes(message, CHARACTER_MAP),
        .adds_space = number_or(message, ADDS_SPACE, true),
        .drops_extra_spaces = number_or(message, DROPS_EXTRA_SPACES, true),
        .marks_spaces = number_or(message, MARKS_SPACES, true),
    };
    fl_bytes size;
    if (rules->replacements.size > 0 &&
        (!fl_take_bytes(&rules->replacements, sizeof(uint32_t), &size) ||
         !fl_take_bytes(&rules->replacements, fl_read_unsigned(size.data, size.size),
                        &rules->trie))) {
        return FL_FAIL(error, "its character map is cut short");
    }
    return FL_OK;
}

static fl_status add_piece(fl_sentencepiece *model, fl_bytes message) {
    fl_vocabulary_piece *pieces =
        fl_grow(model->memory, model->pieces, model->count + 1, sizeof *pieces);
    if (!pieces) {
        return FL_NO_MEMORY;
    }
    model->pieces = pieces;
    const uint64_t kind = number_or(message, PIECE_KIND, FL_PIECE_NORMAL);
    const fl_vocabulary_piece piece = {
        text_or(message, PIECE_TEXT, ""),
        fl_float_from_bits((uint32_t)fl_proto_find(message, PIECE_SCORE, FL_WIRE_FIXED32).bits),
        kind >= FL_PIECE_NORMAL && kind <= FL_PIECE_BYTE ? (fl_piece_kind)kind : FL_PIECE_NORMAL,
        (int32_t)model->count,
    };
    pieces[model->count++] = piece;
    if (piece.text.length == 0 || (piece.kind == FL_PIECE_UNKNOWN && model->unknown_id >= 0)) {
        return FL_FAIL(model->memory->error, "piece %d is empty, or a second unknown one",
                       piece.id);
    }
    if (piece.kind == FL_PIECE_UNUSED && model->method == FL_BYTE_PAIRS) {
        return FL_FAIL(model->memory->error, "unused pieces are not supported with BPE");
    }
    model->unknown_id = piece.kind == FL_PIECE_UNKNOWN ? piece.id : model->unknown_id;
    model->has_user_pieces |= piece.kind == FL_PIECE_USER_DEFINED;
    if (piece.kind == FL_PIECE_NORMAL) {
        model->least_score = fminf(model->least_score, piece.score);
        model->greatest_score = fmaxf(model->greatest_score, piece.score);
    }
    return FL_OK;
}

static int compare_pieces(const void *a, const void *b) {
    return fl_string_compare(((const fl_vocabulary_piece *)a)->text,
                             ((const fl_vocabulary_piece *)b)->text);
}

static fl_status sort_pieces(fl_sentencepiece *model) {
    model->sorted = fl_alloc(model->memory, model->count, sizeof *model->sorted);
    if (!model->sorted) {
        return FL_NO_MEMORY;
    }
    memcpy(model->sorted, model->pieces, model->count * sizeof *model->sorted);
    qsort(model->sorted, model->count, sizeof *model->sorted, compare_pieces);
    for (size_t i = 1; i < model->count; i++) {
        if (compare_pieces(&model->sorted[i - 1], &model->sorted[i]) == 0) {
            return FL_FAIL(model->memory->error, "pieces %d and %d are the same",
                           model->sorted[i - 1].id, model->sorted[i].id);
        }
    }
    return FL_OK;
}

static fl_status read_model(fl_sentencepiece *model, fl_bytes message) {
    fl_error *error = model->memory->error;
    const fl_bytes trainer = fl_proto_bytes(message, MODEL_TRAINER);
    const uint64_t method = number_or(trainer, METHOD, FL_UNIGRAM);
    if (method < FL_UNIGRAM || method > FL_CHARACTERS) {
        return FL_FAIL(error, "its type is unknown");
    }
    model->method = (fl_cut_method)method;
    model->falls_back_on_bytes = number_or(trainer, BYTE_FALLBACK, false);
    model->unknown_text = text_or(trainer, UNKNOWN_TEXT, " \xe2\x81\x87 ");
    model->first_piece = text_or(trainer, FIRST_PIECE, "<s>");
    model->last_piece = text_or(trainer, LAST_PIECE, "</s>");
    FL_TRY(read_normalizer(error, fl_proto_bytes(message, MODEL_NORMALIZER), &model->normalizer));
    FL_TRY(
        read_normalizer(error, fl_proto_bytes(message, MODEL_DENORMALIZER), &model->denormalizer));
    model->normalizer.adds_it_last = number_or(trainer, SPACE_IS_SUFFIX, false);
    fl_proto_reader reader = {.rest = message};
    for (fl_proto_field piece; fl_proto_seek(&reader, MODEL_PIECE, FL_WIRE_BYTES, &piece);) {
        FL_TRY(add_piece(model, piece.bytes));
    }
    if (reader.malformed || model->unknown_id < 0) {
        return FL_FAIL(error, "it is malformed, or has no piece for the unknown");
    }
    return sort_pieces(model);
}

fl_status fl_sentencepiece_load(fl_memory *memory, fl_string message, fl_sentencepiece *model) {
    *model =
        (fl_sentencepiece){memory, fl_copy_text(memory, message.data, message.length),
                           .unknown_id = -1, .least_score = FLT_MAX, .greatest_score = FLT_MIN};
    const fl_status status =
        model->message
            ? read_model(model, (fl_bytes){(const uint8_t *)model->message, message.length})
            : FL_NO_MEMORY;
    if (status != FL_OK) {
        fl_error_locate(memory->error, "the SentencePiece model");
        fl_sentencepiece_free(model);
    }
    return status;
}

void fl_sentencepiece_free(fl_sentencepiece *model) {
    if (model->memory) {
        fl_free(model->memory, model->message);
        fl_free(model->memory, model->pieces);
        fl_free(model->memory, model->sorted);
    }
    *model = (fl_sentencepiece){0};
}

const fl_vocabulary_piece *fl_find_piece(const fl_sentencepiece *model, fl_string text) {
    return bsearch(&(fl_vocabulary_piece){text}, model->sorted, model->count, sizeof *model->sorted,
                   compare_pieces);
}

// The first piece of the range that has `byte`, or a greater one, at the depth of the search.
static size_t find_byte(const fl_piece_search *search, int byte) {
    size_t low = search->low;
    for (size_t high = search->high; low < high;) {
        const size_t middle = (low + high) / 2;
        const fl_string text = search->model->sorted[middle].text;
        if (text.length == search->depth || (uint8_t)text.data[search->depth] < byte) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const fl_vocabulary_piece *fl_next_piece(fl_piece_search *search) {
    search->high = search->depth == 0 ? search->model->count : search->high;
    while (search->depth < search->text.length && search->low < search->high) {
        const int byte = (uint8_t)search->text.data[search->depth];
        search->low = find_byte(search, byte);
        search->high = find_byte(search, byte + 1);
        search->depth++;
        const fl_vocabulary_piece *first = search->model->sorted + search->low;
        if (search->low < search->high && first->text.length == search->depth) {
            return first;
        }
    }
    return NULL;
}

size_t fl_user_piece_length(const fl_sentencepiece *model, fl_string text) {
    size_t longest = 0;
    fl_piece_search search = {model, text};
    for (const fl_vocabulary_piece *piece;
         model->has_user_pieces && (piece = fl_next_piece(&search));) {
        longest = piece->kind == FL_PIECE_USER_DEFINED ? piece->text.length : longest;
    }
    return longest;
}
