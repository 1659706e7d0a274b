// SentencePiece models as resources, and the ops that use them.

#include "engines/tokens/sentencepiece.h"

#include <stdlib.h>

#include "engines/copy/gather.h"
#include "ops/tokenize/tokenize.h"
#include "text/hash.h"
#include "text/utf8.h"

enum { HANDLE, INPUT, SAMPLES, ALPHA, ADDS_FIRST, ADDS_LAST, REVERSES };
enum { ROW_SPLITS = INPUT + 1, JOIN_REVERSES = ROW_SPLITS + 3 };

// Older converters wrote handles as int32.
enum { HANDLES = FL_TYPE(Resource) | FL_TYPE(Int32), TOKENS = FL_TYPE(Int32) | FL_TYPE(String) };

static void release_model(void *state) {
    fl_sentencepiece_free(state);
}

static const fl_resource_kind model_kind = {"SentencePiece model", sizeof(fl_sentencepiece),
                                            release_model};

// A model never changes, so it is known by its contents, and all the nodes that have it share it.
static fl_status model_plan(fl_call *call) {
    const fl_string message = ((const fl_sentencepiece_params *)call->params)->model;
    const uint64_t hash = fl_fingerprint64(message.data, message.length);
    const fl_string name = {(const char *)&hash, sizeof hash};
    FL_TRY(fl_resources_open(call->resources, &model_kind, (fl_string){0}, name, call->state));
    fl_sentencepiece *model = fl_resources_find(call->resources, &model_kind, (fl_string){0}, name);
    return model->count > 0 ? FL_OK
                            : fl_sentencepiece_load(call->resources->memory, message, model);
}

static fl_status model_run(fl_call *call) {
    memcpy(call->outputs[0]->data, call->state, sizeof(int32_t));
    return FL_OK;
}

typedef struct piece_job {
    const fl_call *call;
    const fl_sentencepiece *model;
    fl_traced_text text;
    fl_traced_text denormalized;
} piece_job;

static fl_status open_model(fl_call *call, piece_job *job) {
    int64_t id;
    void *state;
    FL_TRY(fl_tensor_scalar(call->error, call->inputs[HANDLE], &id));
    FL_TRY(fl_resources_get(call->resources, &model_kind, id, &state));
    *job = (piece_job){call, state};
    return job->model->count > 0 ? FL_OK : FL_FAIL(call->error, "the model failed to load");
}

static fl_status close_model(piece_job *job, fl_status status) {
    fl_traced_free(&job->call->env->memory, &job->text);
    fl_traced_free(&job->call->env->memory, &job->denormalized);
    return status;
}

static bool is_set(const piece_job *job, int input) {
    return fl_tensor_int(job->call->inputs[input], 0);
}

static fl_status add_mark(const piece_job *job, fl_string text, fl_tokens *tokens) {
    const fl_vocabulary_piece *piece = fl_find_piece(job->model, text);
    if (!piece || piece->kind == FL_PIECE_UNKNOWN) {
        return FL_FAIL(job->call->error, "the model has no piece '%.*s'",
                       (int)fl_min_size(text.length, 64), text.data);
    }
    return fl_tokens_add(tokens, piece->id, 0, 0, text);
}

static fl_status split_sentence(void *context, fl_string text, fl_tokens *tokens) {
    piece_job *job = context;
    const size_t first = tokens->count;
    FL_TRY(is_set(job, ADDS_FIRST) ? add_mark(job, job->model->first_piece, tokens) : FL_OK);
    FL_TRY(fl_sentencepiece_encode(job->model, text, &job->text, tokens));
    FL_TRY(is_set(job, ADDS_LAST) ? add_mark(job, job->model->last_piece, tokens) : FL_OK);
    fl_tokens_reverse(tokens, is_set(job, REVERSES) ? first : tokens->count);
    return FL_OK;
}

static fl_status split_run(fl_call *call) {
    for (size_t i = 0; i < fl_tensor_count(call->inputs[SAMPLES]); i++) {
        if ((uint64_t)fl_tensor_int(call->inputs[SAMPLES], i) > 1) {
            return FL_FAIL(call->error, "`nbest_size` must be 0 or 1: sampling is not supported");
        }
    }
    piece_job job;
    FL_TRY(open_model(call, &job));
    return close_model(&job, fl_tokenize(call, call->inputs[INPUT], "tsbe", split_sentence, &job));
}

// Element `index` of the input, which is an id or a text. A text that the model lacks is unknown.
static fl_status read_piece(const piece_job *job, size_t index, fl_vocabulary_piece *piece) {
    const fl_tensor *input = job->call->inputs[INPUT];
    if (input->type == kTfLiteString) {
        const fl_string text = fl_strings_get(input, index);
        const fl_vocabulary_piece *found = fl_find_piece(job->model, text);
        *piece = found ? *found
                       : (fl_vocabulary_piece){text, 0, FL_PIECE_UNKNOWN, job->model->unknown_id};
        return FL_OK;
    }
    size_t id;
    FL_TRY(fl_read_index(job->call->error, input, index, job->model->count, &id));
    *piece = job->model->pieces[id];
    return FL_OK;
}

static fl_status append(piece_job *job, fl_string text) {
    return fl_traced_append(&job->call->env->memory, &job->text, text, 0);
}

// The bytes from `start` on came from pieces of one byte each. Those that are no UTF-8 are
// replaced.
static fl_status repair_bytes(piece_job *job, size_t start) {
    const size_t length = job->text.length - start;
    if (length == 0) {
        return FL_OK;
    }
    FL_TRY(fl_env_reserve_scratch(job->call->env, length));
    const char *bytes = memcpy(job->call->env->scratch, job->text.bytes + start, length);
    job->text.length = start;
    for (size_t at = 0; at < length;) {
        const fl_character character = fl_utf8_read(bytes + at, length - at);
        const bool is_malformed = character.code == FL_MALFORMED;
        FL_TRY(append(
            job, is_malformed ? FL_REPLACEMENT_TEXT : (fl_string){bytes + at, character.length}));
        at += is_malformed ? 1 : character.length;
    }
    return FL_OK;
}

static fl_status append_piece(piece_job *job, const fl_vocabulary_piece *piece) {
    const fl_sentencepiece *model = job->model;
    if (piece->kind == FL_PIECE_UNKNOWN) {
        return append(job, fl_string_equal(piece->text, model->pieces[model->unknown_id].text)
                               ? model->unknown_text
                               : piece->text);
    }
    const bool drops_first = job->text.length == 0 &&
                             (model->normalizer.adds_space || model->normalizer.drops_extra_spaces);
    for (size_t at = 0; piece->kind != FL_PIECE_CONTROL && at < piece->text.length;) {
        const bool is_space = fl_has_space_mark(piece->text, at);
        FL_TRY(append(job, is_space ? (fl_string){" ", at > 0 || !drops_first}
                                    : fl_substring(piece->text, at, at + 1)));
        at += is_space ? FL_SPACE_MARK.length : 1;
    }
    return FL_OK;
}

static fl_status join_row(void *context, size_t begin, size_t end, fl_text *text) {
    piece_job *job = context;
    size_t sound = job->text.length = 0;
    for (size_t i = begin; i < end; i++) {
        fl_vocabulary_piece piece;
        FL_TRY(read_piece(job, is_set(job, JOIN_REVERSES) ? begin + end - 1 - i : i, &piece));
        if (piece.kind == FL_PIECE_BYTE && piece.text.length == sizeof "<0xFF>" - 1) {
            const char byte =
                (char)strtol((char[]){piece.text.data[3], piece.text.data[4], '\0'}, NULL, 16);
            FL_TRY(append(job, (fl_string){&byte, 1}));
            continue;
        }
        FL_TRY(repair_bytes(job, sound));
        FL_TRY(append_piece(job, &piece));
        sound = job->text.length;
    }
    FL_TRY(repair_bytes(job, sound));
    const fl_traced_text *result = &job->text;
    if (job->model->denormalizer.trie.size > 0) {
        FL_TRY(fl_normalize(job->call->env, &job->model->denormalizer, NULL,
                            (fl_string){result->bytes, result->length}, &job->denormalized));
        result = &job->denormalized;
    }
    return fl_text_append(text, (fl_string){result->bytes, result->length});
}

static fl_status join_run(fl_call *call) {
    piece_job job;
    FL_TRY(open_model(call, &job));
    return close_model(
        &job, fl_detokenize(call, call->inputs[INPUT], call->inputs[ROW_SPLITS], join_row, &job));
}

static fl_status size_run(fl_call *call) {
    piece_job job;
    FL_TRY(open_model(call, &job));
    return fl_tensor_set_index(call->error, call->outputs[0], 0, (int64_t)job.model->count);
}

static fl_status look_up_shape(fl_call *call) {
    call->outputs[0]->shape = call->inputs[INPUT]->shape;
    return FL_OK;
}

static fl_status write_piece(void *job, size_t index, fl_text *text) {
    fl_vocabulary_piece piece;
    FL_TRY(read_piece(job, index, &piece));
    return fl_text_append(text, piece.text);
}

// From ids to texts, or back.
static fl_status look_up_run(fl_call *call) {
    fl_tensor *output = call->outputs[0];
    piece_job job;
    FL_TRY(open_model(call, &job));
    if (output->type == kTfLiteString) {
        return fl_write_strings(call->env, call->pool, output, write_piece, &job);
    }
    for (size_t i = 0; i < fl_tensor_count(output); i++) {
        fl_vocabulary_piece piece;
        FL_TRY(read_piece(&job, i, &piece));
        ((int32_t *)output->data)[i] = piece.id;
    }
    return FL_OK;
}

const fl_op fl_op_sentencepiece_model = {
    .outputs = FL_OPERANDS({"handle", HANDLES}),
    .params_size = sizeof(fl_sentencepiece_params),
    .state_size = sizeof(int32_t),
    .shape = fl_shape_scalar,
    .plan = model_plan,
    .run = model_run,
};

const fl_op fl_op_sentencepiece = {
    .inputs =
        FL_OPERANDS({"sp_handle", HANDLES}, {"input", FL_TYPE(String)},
                    {"nbest_size", FL_TYPE(Int32)}, {"alpha", FL_TYPE(Float32)}, FL_SENTENCE_FLAGS),
    .outputs = FL_OPERANDS({"values", TOKENS}, {"splits", FL_TYPES_INDEX},
                           {"offsets", FL_TYPES_INDEX, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = split_run,
};

const fl_op fl_op_sentencepiece_join = {
    .inputs = FL_OPERANDS({"sp_handle", HANDLES}, {"input_values", TOKENS},
                          {"input_splits", FL_TYPES_INDEX}, FL_SENTENCE_FLAGS),
    .outputs = FL_OPERANDS({"output", FL_TYPE(String)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = join_run,
};

const fl_op fl_op_sentencepiece_size = {
    .inputs = FL_OPERANDS({"sp_handle", HANDLES}),
    .outputs = FL_OPERANDS({"vocab_size", FL_TYPE(Int32)}),
    .shape = fl_shape_scalar,
    .run = size_run,
};

const fl_op fl_op_sentencepiece_look_up = {
    .inputs = FL_OPERANDS({"sp_handle", HANDLES}, {"input", TOKENS}),
    .outputs = FL_OPERANDS({"values", TOKENS}),
    .shape = look_up_shape,
    .run = look_up_run,
};
