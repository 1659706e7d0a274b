// BERT's normalisation, as a trie from each character to what replaces it.

#include "engines/convert.h"
#include "formats/trie.h"
#include "graph/cells.h"
#include "ops/tokenize/tokenize.h"
#include "text/utf8.h"

enum { INPUT, MODEL };
enum { TEXTS, OFFSETS, ROW_SPLITS };
enum { TRIE = 1, RULE_FOR_NUL, REPLACEMENTS };  // The fields of the model.

// A rule is packed as a flag, an offset in the replacements, and a length.
enum { REPLACES = 1 << 30, LENGTH_BITS = 6 };

typedef struct normalize_job {
    fl_call *call;
    fl_bytes trie;
    uint32_t rule_for_nul;
    fl_bytes replacements;
    fl_traced_text all;  // The strings so far, each with one more byte for the origin of its end.
} normalize_job;

static fl_status append_character(normalize_job *job, fl_string character, size_t origin) {
    fl_memory *memory = &job->call->env->memory;
    uint32_t node = 0;
    uint32_t rule = character.data[0] == '\0' ? job->rule_for_nul : 0;
    if (character.data[0] != '\0' &&
        fl_trie_walk(job->trie, &node, character.data, character.length)) {
        fl_trie_value(job->trie, node, &rule);
    }
    if (!(rule & REPLACES)) {
        for (size_t i = 0; i < character.length; i++) {
            FL_TRY(
                fl_traced_append(memory, &job->all, fl_substring(character, i, i + 1), origin + i));
        }
        return FL_OK;
    }
    const size_t length = rule % (1 << LENGTH_BITS);
    const size_t offset = length > 0 ? rule % REPLACES >> LENGTH_BITS : 0;
    if (!fl_bytes_contain(job->replacements, offset, length, 1)) {
        return FL_FAIL(job->call->error, "the tokeniser's model lacks a replacement that it names");
    }
    return length > 0
               ? fl_traced_append(
                     memory, &job->all,
                     (fl_string){(const char *)job->replacements.data + offset, length}, origin)
               : FL_OK;
}

static fl_status write_normalized(void *context, size_t index, fl_text *text) {
    normalize_job *job = context;
    fl_call *call = job->call;
    const bool gives_offsets = ((const fl_bert_normalize_params *)call->params)->gives_offsets;
    const fl_string string = fl_strings_get(call->inputs[INPUT], index);
    const size_t start = job->all.length;
    for (size_t at = 0, length; at < string.length; at += length) {
        length = fl_utf8_read(string.data + at, string.length - at).length;
        FL_TRY(append_character(job, fl_substring(string, at, at + length), at));
    }
    FL_TRY(fl_traced_append(&call->env->memory, &job->all, (fl_string){"", 1}, string.length));
    FL_TRY(fl_text_append(text, (fl_string){job->all.bytes + start, job->all.length - 1 - start}));
    job->all.length = gives_offsets ? job->all.length : 0;
    ((int64_t *)call->outputs[ROW_SPLITS]->data)[index + 1] = (int64_t)job->all.length;
    return FL_OK;
}

static fl_status normalize_all(normalize_job *job) {
    fl_call *call = job->call;
    FL_TRY(fl_call_allocate(call, TEXTS, &call->inputs[INPUT]->shape));
    FL_TRY(fl_call_allocate_vector(call, ROW_SPLITS, fl_tensor_count(call->inputs[INPUT]) + 1));
    *(int64_t *)call->outputs[ROW_SPLITS]->data = 0;
    FL_TRY(fl_write_strings(call->env, call->pool, call->outputs[TEXTS], write_normalized, job));
    FL_TRY(fl_call_allocate_vector(call, OFFSETS, job->all.length));
    fl_widen(kTfLiteInt32, call->outputs[OFFSETS]->data, job->all.origins, job->all.length);
    return FL_OK;
}

static fl_status normalize_run(fl_call *call) {
    fl_flatbuffer buffer;
    const fl_flat_table model = fl_open_flat_model(call->inputs[MODEL], &buffer);
    normalize_job job = {call, fl_flat_trie(model, TRIE),
                         (uint32_t)fl_flat_unsigned(model, RULE_FOR_NUL, sizeof(uint32_t)),
                         fl_flat_bytes(model, REPLACEMENTS)};
    FL_TRY(fl_check_flat_model(call->error, &buffer));
    const fl_status status = normalize_all(&job);
    fl_traced_free(&call->env->memory, &job.all);
    return status;
}

const fl_op fl_op_bert_normalize = {
    .inputs = FL_OPERANDS({"input_values", FL_TYPE(String)}, {"model", FL_TYPE(UInt8)}),
    .outputs = FL_OPERANDS({"values", FL_TYPE(String)}, {"offsets", FL_TYPE(Int64)},
                           {"row_splits", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_bert_normalize_params),
    .run = normalize_run,
};
