// The n-grams of one sentence, which may skip some of its words.

#include "engines/text.h"
#include "ops/text/text.h"
#include "text/utf8.h"

// A walk over the tree of n-grams. Each comes after all the longer ones that begin with it.
typedef struct gram_walk {
    fl_call *call;
    const fl_string *words;
    size_t word_count;
    size_t *picks;  // The numbers of the words in the present n-gram.
    size_t size;    // How many there are. 0 before the first n-gram, and after the last.
} gram_walk;

// Only counts them if `words` is NULL. TFLite does not look at the first byte, so a space there
// joins the first word, which is then lost unless it ends the sentence.
static size_t split_words(fl_string sentence, fl_string *words) {
    size_t count = 0;
    size_t start = 0;
    for (size_t end = 1; end <= sentence.length; end++) {
        const bool is_last = end == sentence.length;
        if (!is_last && !fl_is_space(sentence.data[end])) {
            continue;
        }
        if (end > start && (is_last || !fl_is_space(sentence.data[start]))) {
            if (words) {
                words[count] = (fl_string){sentence.data + start, end - start};
            }
            count++;
        }
        start = end + 1;
    }
    return count;
}

static bool try_to_append(gram_walk *walk, size_t word) {
    const fl_skip_gram_params *params = walk->call->params;
    if (word >= walk->word_count || walk->size == (size_t)params->size ||
        (walk->size > 0 && (int64_t)(word - walk->picks[walk->size - 1] - 1) > params->max_skip)) {
        return false;
    }
    walk->picks[walk->size++] = word;
    return true;
}

static fl_status advance(gram_walk *walk) {
    const fl_skip_gram_params *params = walk->call->params;
    do {
        FL_TRY(fl_env_poll(walk->call->env));
        size_t word = walk->size > 0 ? walk->picks[--walk->size] + 1 : 0;
        while (try_to_append(walk, word)) {
            word++;
        }
    } while (walk->size > 0 && walk->size < (size_t)params->size && !params->includes_shorter);
    return FL_OK;
}

static fl_status write_next(void *context, size_t index, fl_text *text) {
    (void)index;
    gram_walk *walk = context;
    FL_TRY(advance(walk));
    for (size_t i = 0; i < walk->size; i++) {
        FL_TRY(fl_text_repeat(text, ' ', i > 0));
        FL_TRY(fl_text_append(text, walk->words[walk->picks[i]]));
    }
    return FL_OK;
}

static fl_status write_grams(gram_walk *walk) {
    fl_call *call = walk->call;
    int64_t count = -1;
    do {
        FL_TRY(advance(walk));
        count++;
    } while (walk->size > 0 && count <= INT32_MAX);
    fl_shape shape = {0};
    FL_TRY(fl_shape_append(call->error, &shape, count));
    FL_TRY(fl_call_allocate(call, 0, &shape));
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_next, walk);
}

static fl_status skip_gram_run(fl_call *call) {
    const fl_skip_gram_params *params = call->params;
    if (fl_tensor_count(call->inputs[0]) == 0) {
        return FL_FAIL(call->error, "the input has no sentence");
    }
    const fl_string sentence = fl_strings_get(call->inputs[0], 0);
    const size_t count = split_words(sentence, NULL);
    const size_t bytes = fl_size_mul(count, sizeof(fl_string) + sizeof(size_t));
    fl_buffer *buffer = fl_buffer_create(call->pool, bytes, NULL);
    if (!buffer) {
        return FL_NO_MEMORY;
    }
    fl_string *words = fl_buffer_data(buffer);
    split_words(sentence, words);
    // A sentence too short for the full size has no shorter n-grams either.
    const bool fits = params->size > 0 && (size_t)params->size <= count;
    gram_walk walk = {call, words, fits ? count : 0, .picks = (size_t *)(words + count)};
    const fl_status status = write_grams(&walk);
    fl_buffer_release(buffer);
    return status;
}

const fl_op fl_op_skip_gram = {
    .inputs = FL_OPERANDS({"sentence", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"ngrams", FL_TYPE(String)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_skip_gram_params),
    .run = skip_gram_run,
};
