// The tokenisers of TensorFlow Text.

#ifndef FL_OPS_TOKENIZE_TOKENIZE_H
#define FL_OPS_TOKENIZE_TOKENIZE_H

#include "engines/text.h"
#include "engines/tokens/tokens.h"
#include "formats/flatbuffer.h"
#include "graph/op.h"

typedef struct fl_wordpiece_params {
    fl_string suffix_mark;
    fl_string unknown;
    int32_t most_word_bytes;
    int32_t most_piece_characters;  // 0 if there is no limit.
    int32_t gives_splits;           // And not the lengths of the rows.
    bool uses_unknown;
    bool splits_unknown_characters;
} fl_wordpiece_params;

typedef struct fl_bert_normalize_params {
    bool gives_offsets;
} fl_bert_normalize_params;

typedef enum fl_normal_form { FL_NFKC, FL_NFC, FL_NFD, FL_NFKD, FL_NFKC_FOLDED } fl_normal_form;

typedef struct fl_normal_form_params {
    fl_normal_form form;
} fl_normal_form_params;

typedef struct fl_sentencepiece_params {
    fl_string model;
} fl_sentencepiece_params;

extern const fl_op fl_op_split_code_points;
extern const fl_op fl_op_split_at_spaces;
extern const fl_op fl_op_regex_split;
extern const fl_op fl_op_normal_form;
extern const fl_op fl_op_bert_normalize;
extern const fl_op fl_op_wordpiece;
extern const fl_op fl_op_fast_wordpiece;
extern const fl_op fl_op_fast_wordpiece_join;
extern const fl_op fl_op_sentencepiece_model;
extern const fl_op fl_op_sentencepiece;
extern const fl_op fl_op_sentencepiece_join;
extern const fl_op fl_op_sentencepiece_size;
extern const fl_op fl_op_sentencepiece_look_up;
extern const fl_op fl_op_fast_sentencepiece;
extern const fl_op fl_op_fast_sentencepiece_join;

// The last three inputs of the ops of SentencePiece.
#define FL_SENTENCE_FLAGS                                                                   \
    {"add_bos", FL_TYPE(Bool), 0, FL_RANK(0)}, {"add_eos", FL_TYPE(Bool), 0, FL_RANK(0)}, { \
        "reverse", FL_TYPE(Bool), 0, FL_RANK(0)                                             \
    }

// Adds the tokens of one string.
typedef fl_status fl_tokenizer(void *context, fl_string text, fl_tokens *tokens);

// Tokenises each string of `input`, and provides the outputs. `parts` has a letter for each of
// them: (t)okens as text or as ids, as its type says; row (s)plits or (l)engths; (b)egins; (e)nds.
fl_status fl_tokenize(fl_call *call, const fl_tensor *input, const char *parts,
                      fl_tokenizer *tokenizer, void *context);

// Appends the text of elements `begin` to `end - 1` of the tokens.
typedef fl_status fl_detokenizer(void *context, size_t begin, size_t end, fl_text *text);

// Provides output 0, with a string for each row.
fl_status fl_detokenize(fl_call *call, const fl_tensor *tokens, const fl_tensor *splits,
                        fl_detokenizer *detokenizer, void *context);

// The fast tokenisers have their model as a FlatBuffer in a tensor of bytes.
static inline fl_flat_table fl_open_flat_model(const fl_tensor *model, fl_flatbuffer *buffer) {
    *buffer = fl_flatbuffer_open((fl_bytes){model->data, model->bytes});
    return fl_flatbuffer_root(buffer);
}

fl_status fl_check_flat_model(fl_error *error, const fl_flatbuffer *buffer);

// A field that is a trie.
static inline fl_bytes fl_flat_trie(fl_flat_table table, int field) {
    const fl_flat_vector units = fl_flat_scalars(table, field, sizeof(uint32_t));
    return (fl_bytes){units.data, units.count * sizeof(uint32_t)};
}

#endif
