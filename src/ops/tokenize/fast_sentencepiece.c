// TensorFlow Text's own unigram tokeniser, whose model is a FlatBuffer made from SentencePiece's.
// Its rules for spaces and for unknown bytes are not quite those of SentencePiece.

#include "engines/elements.h"
#include "engines/tokens/sentencepiece.h"
#include "formats/trie.h"
#include "ops/tokenize/tokenize.h"

enum { MODEL, INPUT, ROW_SPLITS, ADDS_FIRST = 4, ADDS_LAST, REVERSES };

// The fields of the models for encoding and for decoding.
enum {
    VERSION,
    FIRST_ID,
    LAST_ID,
    UNKNOWN_ID,
    UNKNOWN_SCORE,
    ID_OFFSET,
    PIECES,
    SCORES,
    DROPS_EXTRA_SPACES,
    ADDS_SPACE,
    MARKS_SPACES,
    REPLACED,
    REPLACEMENTS
};
enum { JOIN_ID_OFFSET = 1, JOIN_PIECES, JOIN_DROPS_SPACE = 5 };

typedef struct encoder {
    const fl_call *call;
    fl_normalizer rules;
    fl_bytes pieces;
    fl_flat_vector scores;
    int32_t first_id;
    int32_t last_id;
    int32_t unknown_id;  // Negative if there is none.
    float unknown_score;
    uint32_t id_offset;
    fl_traced_text texts[2];  // Each step of the normalisation writes the other one.
} encoder;

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static fl_status replace_characters(const encoder *job, const fl_traced_text *from,
                                    fl_traced_text *to) {
    to->length = 0;
    for (size_t at = 0; at < from->length;) {
        uint32_t offset;
        const size_t length =
            fl_trie_longest(job->rules.trie, from->bytes + at, from->length - at, &offset);
        FL_TRY(fl_env_poll(job->call->env));
        FL_TRY(fl_traced_append(&job->call->env->memory, to,
                                length > 0 ? fl_string_in_pool(job->rules.replacements, offset)
                                           : (fl_string){from->bytes + at, 1},
                                0));
        at += fl_max_size(length, 1);
    }
    return FL_OK;
}

static fl_status replace_blanks(const encoder *job, const fl_traced_text *from,
                                fl_traced_text *to) {
    const bool drops = job->rules.drops_extra_spaces;
    to->length = 0;
    for (size_t at = 0, end; at < from->length; at = end) {
        const bool begins_blank = is_blank(from->bytes[at]);
        end = at + 1;
        while (drops && begins_blank && end < from->length && is_blank(from->bytes[end])) {
            end++;
        }
        fl_string piece = {end > at + 1 ? " " : from->bytes + at, 1};
        piece = begins_blank && job->rules.marks_spaces ? FL_SPACE_MARK : piece;
        FL_TRY(drops && begins_blank && end == from->length
                   ? FL_OK
                   : fl_traced_append(&job->call->env->memory, to, piece, 0));
    }
    return FL_OK;
}

// The best way to a place in the text.
typedef struct path {
    bool exists;
    float score;
    int32_t id;
    size_t previous;
} path;

static void offer(path *to, path way) {
    if (!to->exists || to->score < way.score) {
        *to = way;
    }
}

// A run of unknown bytes is one token.
static fl_status find_paths(const encoder *job, const fl_traced_text *text, path *paths) {
    paths[0] = (path){true, 0, -1};
    for (size_t at = 0; at < text->length; at++) {
        const path *from = &paths[at];
        FL_TRY(fl_env_poll(job->call->env));
        if (from->exists && job->unknown_id >= 0) {
            offer(&paths[at + 1], (path){true, from->score + job->unknown_score, job->unknown_id,
                                         from->id == job->unknown_id ? from->previous : at});
        }
        uint32_t node = 0;
        for (size_t end = at; from->exists && end < text->length &&
                              fl_trie_step(job->pieces, &node, text->bytes[end]);
             end++) {
            uint32_t id;
            if (fl_trie_value(job->pieces, node, &id) && id < job->scores.count) {
                const float score =
                    fl_float_from_bits((uint32_t)fl_flat_unsigned_at(job->scores, id));
                offer(&paths[end + 1], (path){true, from->score + score, (int32_t)id, at});
            }
        }
    }
    return FL_OK;
}

static fl_status add_id(fl_tokens *tokens, int32_t id, bool is_wanted) {
    return is_wanted ? fl_tokens_add(tokens, id, 0, 0, (fl_string){0}) : FL_OK;
}

// The tokens are found from the last to the first.
static fl_status split_sentence(void *context, fl_string text, fl_tokens *tokens) {
    encoder *job = context;
    fl_tensor *const *inputs = job->call->inputs;
    fl_traced_text *texts = job->texts;
    texts[0].length = 0;
    FL_TRY(fl_traced_append(&tokens->env->memory, &texts[0],
                            (fl_string){" ", job->rules.adds_space && text.length > 0}, 0));
    FL_TRY(fl_traced_append(&tokens->env->memory, &texts[0], text, 0));
    FL_TRY(replace_characters(job, &texts[0], &texts[1]));
    FL_TRY(replace_blanks(job, &texts[1], &texts[0]));
    path *paths = fl_zeroed_scratch(tokens->env, texts[0].length + 1, sizeof *paths);
    FL_TRY(paths ? find_paths(job, &texts[0], paths) : FL_NO_MEMORY);
    const size_t first = tokens->count;
    FL_TRY(add_id(tokens, job->last_id, fl_tensor_int(inputs[ADDS_LAST], 0)));
    for (size_t at = texts[0].length; at > 0 && paths[at].exists; at = paths[at].previous) {
        const int32_t id = paths[at].id;
        FL_TRY(add_id(tokens, id == job->unknown_id ? id : (int32_t)((uint32_t)id + job->id_offset),
                      true));
    }
    FL_TRY(add_id(tokens, job->first_id, fl_tensor_int(inputs[ADDS_FIRST], 0)));
    fl_tokens_reverse(tokens, fl_tensor_int(inputs[REVERSES], 0) ? tokens->count : first);
    return FL_OK;
}

static int32_t read_int(fl_flat_table model, int field, int32_t fallback) {
    return (int32_t)fl_flat_signed(model, field, sizeof(int32_t), fallback);
}

static fl_status check_model(fl_error *error, fl_flat_table model, const fl_flatbuffer *buffer) {
    const uint64_t version = fl_flat_unsigned(model, VERSION, 1);
    FL_TRY(fl_check_flat_model(error, buffer));
    return version == 0 ? FL_OK : FL_FAIL(error, "the tokeniser's model has an unknown version");
}

static fl_status split_run(fl_call *call) {
    fl_flatbuffer buffer;
    const fl_flat_table model = fl_open_flat_model(call->inputs[MODEL], &buffer);
    encoder job = {
        .call = call,
        .rules =
            {
                .trie = fl_flat_trie(fl_flat_child(model, REPLACED), 0),
                .replacements = fl_flat_bytes(model, REPLACEMENTS),
                .adds_space = fl_flat_unsigned(model, ADDS_SPACE, 1),
                .drops_extra_spaces = fl_flat_unsigned(model, DROPS_EXTRA_SPACES, 1),
                .marks_spaces = fl_flat_unsigned(model, MARKS_SPACES, 1),
            },
        .pieces = fl_flat_trie(fl_flat_child(model, PIECES), 0),
        .scores = fl_flat_scalars(model, SCORES, sizeof(float)),
        .first_id = read_int(model, FIRST_ID, 0),
        .last_id = read_int(model, LAST_ID, 0),
        .unknown_id = read_int(model, UNKNOWN_ID, -1),
        .unknown_score = fl_flat_float(model, UNKNOWN_SCORE),
        .id_offset = (uint32_t)read_int(model, ID_OFFSET, 0),
    };
    FL_TRY(check_model(call->error, model, &buffer));
    const fl_status status = fl_tokenize(call, call->inputs[INPUT], "ts", split_sentence, &job);
    fl_traced_free(&call->env->memory, &job.texts[0]);
    fl_traced_free(&call->env->memory, &job.texts[1]);
    return status;
}

typedef struct decoder {
    const fl_call *call;
    fl_flat_vector pieces;
    int64_t id_offset;
    bool drops_space;
} decoder;

static fl_status join_row(void *context, size_t begin, size_t end, fl_text *text) {
    const decoder *job = context;
    for (size_t i = begin; i < end; i++) {
        const int64_t id = fl_tensor_int(job->call->inputs[INPUT], i);
        if ((uint64_t)(id - job->id_offset) >= job->pieces.count) {
            return FL_FAIL(job->call->error, "the model has no piece %d", (int)id);
        }
        const fl_bytes piece = fl_flat_string_at(job->pieces, (size_t)(id - job->id_offset));
        const bool drops = i == begin && job->drops_space && piece.size > 0 && piece.data[0] == ' ';
        FL_TRY(fl_text_append(text, fl_string_in_pool(piece, drops)));
    }
    return fl_check_flat_model(job->call->error, job->pieces.buffer);
}

static fl_status join_run(fl_call *call) {
    fl_flatbuffer buffer;
    const fl_flat_table model = fl_open_flat_model(call->inputs[MODEL], &buffer);
    decoder job = {call, fl_flat_tables(model, JOIN_PIECES), read_int(model, JOIN_ID_OFFSET, 0),
                   fl_flat_unsigned(model, JOIN_DROPS_SPACE, 1)};
    FL_TRY(check_model(call->error, model, &buffer));
    return fl_detokenize(call, call->inputs[INPUT], call->inputs[ROW_SPLITS], join_row, &job);
}

const fl_op fl_op_fast_sentencepiece = {
    .inputs =
        FL_OPERANDS({"sp_model", FL_TYPE(UInt8)}, {"input", FL_TYPE(String)},
                    {"nbest_size", FL_TYPE(Int32)}, {"alpha", FL_TYPE(Float32)}, FL_SENTENCE_FLAGS),
    .outputs = FL_OPERANDS({"values", FL_TYPES_INDEX}, {"splits", FL_TYPES_INDEX}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = split_run,
};

const fl_op fl_op_fast_sentencepiece_join = {
    .inputs = FL_OPERANDS({"sp_model", FL_TYPE(UInt8)}, {"input_values", FL_TYPE(Int32)},
                          {"input_splits", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = join_run,
};
