// Between the strings of a tensor and the rows of tokens that each makes.

#include "engines/ragged.h"
#include "graph/cells.h"
#include "ops/tokenize/tokenize.h"

static fl_status write_spelling(void *context, size_t index, fl_text *text) {
    const fl_tokens *tokens = context;
    const fl_token *token = &tokens->items[index];
    return fl_text_append(text,
                          (fl_string){tokens->spellings + token->text_start, token->text_length});
}

static fl_status give_tokens(fl_call *call, int index, char part, fl_tokens *tokens) {
    fl_tensor *output = call->outputs[index];
    FL_TRY(fl_call_allocate_vector(call, index, tokens->count));
    if (output->type == kTfLiteString) {
        return fl_write_strings(call->env, call->pool, output, write_spelling, tokens);
    }
    for (size_t i = 0; i < tokens->count; i++) {
        const fl_token *token = &tokens->items[i];
        const int32_t place = part == 'b' ? token->begin : token->end;
        FL_TRY(fl_tensor_set_index(call->error, output, i, part == 't' ? token->id : place));
    }
    return FL_OK;
}

static fl_status tokenize_rows(fl_call *call, const fl_tensor *input, const char *parts,
                               fl_tokenizer *tokenizer, void *context, fl_tokens *tokens) {
    const int partition = (int)strcspn(parts, "sl");
    const bool has_splits = parts[partition] == 's';
    const size_t rows = fl_tensor_count(input);
    FL_TRY(fl_call_allocate_vector(call, partition, rows + has_splits));
    memset(call->outputs[partition]->data, 0, call->outputs[partition]->bytes);
    for (size_t row = 0; row < rows; row++) {
        const size_t first = has_splits ? 0 : tokens->count;
        FL_TRY(fl_env_poll(call->env));
        FL_TRY(tokenizer(context, fl_strings_get(input, row), tokens));
        FL_TRY(fl_tensor_set_index(call->error, call->outputs[partition], row + has_splits,
                                   (int64_t)(tokens->count - first)));
    }
    for (int i = 0; i < call->output_count; i++) {
        FL_TRY(i == partition ? FL_OK : give_tokens(call, i, parts[i], tokens));
    }
    return FL_OK;
}

fl_status fl_tokenize(fl_call *call, const fl_tensor *input, const char *parts,
                      fl_tokenizer *tokenizer, void *context) {
    if ((size_t)call->output_count > strlen(parts)) {
        return FL_FAIL(call->error, "it has %d outputs, but the op has %zu", call->output_count,
                       strlen(parts));
    }
    fl_tokens tokens = {call->env};
    const fl_status status = tokenize_rows(call, input, parts, tokenizer, context, &tokens);
    fl_tokens_free(&tokens);
    return status;
}

typedef struct join_job {
    const fl_tensor *splits;
    fl_detokenizer *detokenizer;
    void *context;
} join_job;

static fl_status write_row(void *context, size_t index, fl_text *text) {
    const join_job *job = context;
    return job->detokenizer(job->context, (size_t)fl_tensor_int(job->splits, index),
                            (size_t)fl_tensor_int(job->splits, index + 1), text);
}

fl_status fl_detokenize(fl_call *call, const fl_tensor *tokens, const fl_tensor *splits,
                        fl_detokenizer *detokenizer, void *context) {
    FL_TRY(fl_check_splits(call->error, splits, (int64_t)fl_tensor_count(tokens)));
    FL_TRY(fl_call_allocate_vector(call, 0, (size_t)fl_row_count(splits)));
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_row,
                            &(join_job){splits, detokenizer, context});
}

fl_status fl_check_flat_model(fl_error *error, const fl_flatbuffer *buffer) {
    const fl_status status = fl_flatbuffer_status(error, buffer);
    if (status != FL_OK) {
        fl_error_locate(error, "the tokeniser's model");
    }
    return status;
}
