// SentencePiece (Kudo and Richardson, 2018), from the ModelProto that its trainer writes.

#ifndef FL_ENGINES_TOKENS_SENTENCEPIECE_H
#define FL_ENGINES_TOKENS_SENTENCEPIECE_H

#include "engines/text.h"
#include "engines/tokens/tokens.h"

// It stands for a space within a piece.
#define FL_SPACE_MARK ((fl_string){"\xe2\x96\x81", 3})

static inline bool fl_has_space_mark(fl_string text, size_t at) {
    return fl_string_equal(
        fl_substring(text, at, fl_min_size(at + FL_SPACE_MARK.length, text.length)), FL_SPACE_MARK);
}

// As the message numbers them.
typedef enum fl_piece_kind {
    FL_PIECE_NORMAL = 1,
    FL_PIECE_UNKNOWN,
    FL_PIECE_CONTROL,
    FL_PIECE_USER_DEFINED,
    FL_PIECE_UNUSED,
    FL_PIECE_BYTE,
} fl_piece_kind;

// Likewise.
typedef enum fl_cut_method { FL_UNIGRAM = 1, FL_BYTE_PAIRS, FL_WORDS, FL_CHARACTERS } fl_cut_method;

typedef struct fl_vocabulary_piece {
    fl_string text;
    float score;
    fl_piece_kind kind;
    int32_t id;
} fl_vocabulary_piece;

typedef struct fl_normalizer {
    fl_bytes trie;  // From what is replaced to an offset in the next.
    fl_bytes replacements;
    bool adds_space;
    bool adds_it_last;
    bool drops_extra_spaces;
    bool marks_spaces;
} fl_normalizer;

// Starts zeroed. Its strings lie in its own copy of the message.
typedef struct fl_sentencepiece {
    fl_memory *memory;
    char *message;
    fl_vocabulary_piece *pieces;  // By id.
    fl_vocabulary_piece *sorted;  // By text.
    size_t count;
    fl_cut_method method;
    bool falls_back_on_bytes;
    bool has_user_pieces;
    int32_t unknown_id;
    float least_score;
    float greatest_score;
    fl_string unknown_text;  // What it is decoded as.
    fl_string first_piece;   // These two mark the ends of a sentence.
    fl_string last_piece;
    fl_normalizer normalizer;
    fl_normalizer denormalizer;
} fl_sentencepiece;

// A failure leaves it zeroed.
fl_status fl_sentencepiece_load(fl_memory *memory, fl_string message, fl_sentencepiece *model);
void fl_sentencepiece_free(fl_sentencepiece *model);

// The piece with this text, or NULL.
const fl_vocabulary_piece *fl_find_piece(const fl_sentencepiece *model, fl_string text);

// Goes through the pieces that begin a text, from the shortest. Starts as {model, text}.
typedef struct fl_piece_search {
    const fl_sentencepiece *model;
    fl_string text;
    size_t depth;  // The sorted pieces from `low` up to `high` share so many bytes with the text.
    size_t low;
    size_t high;
} fl_piece_search;

const fl_vocabulary_piece *fl_next_piece(fl_piece_search *search);

// The length of the longest user-defined piece that begins the text, or 0.
size_t fl_user_piece_length(const fl_sentencepiece *model, fl_string text);

// Replaces the contents of `result`, whose origins then have one more entry, for its end. With a
// `model`, its user-defined pieces stay as they are.
fl_status fl_normalize(fl_env *env, const fl_normalizer *rules, const fl_sentencepiece *model,
                       fl_string text, fl_traced_text *result);

// Adds the tokens of `text`. It uses the scratch, and `normalized` as more of that.
fl_status fl_sentencepiece_encode(const fl_sentencepiece *model, fl_string text,
                                  fl_traced_text *normalized, fl_tokens *tokens);

#endif
