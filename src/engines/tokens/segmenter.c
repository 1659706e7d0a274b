// Cutting a normalised text into the pieces of a SentencePiece model.

#include <stdio.h>

#include "engines/elements.h"
#include "engines/tokens/sentencepiece.h"

// There is one for each byte of the text and for its end. Those where a piece begins are a chain.
typedef struct cut {
    uint32_t previous;
    uint32_t next;  // 0 if no piece begins here.
    float score;    // Of the best way to this place.
    bool is_reached;
    bool is_frozen;  // The piece is never merged.
} cut;

// By the first byte alone, as SentencePiece does.
static size_t character_length(fl_string text, size_t at) {
    static const uint8_t lengths[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4};
    return fl_min_size(lengths[(uint8_t)text.data[at] >> 4], text.length - at);
}

static bool occurs_in_text(const fl_vocabulary_piece *piece) {
    return piece && (piece->kind == FL_PIECE_NORMAL || piece->kind == FL_PIECE_USER_DEFINED);
}

static void offer(cut *cuts, size_t from, size_t length, double score) {
    cut *to = &cuts[from + length];
    if (!to->is_reached || score > to->score) {
        *to = (cut){(uint32_t)from, 0, (float)score, true};
    }
}

// Finds the pieces with the greatest sum of scores, by Viterbi's method.
static fl_status cut_unigrams(fl_env *env, const fl_sentencepiece *model, fl_string text,
                              cut *cuts) {
    enum { UNKNOWN_PENALTY = 10 };
    for (size_t at = 0, step; at < text.length; at += step) {
        FL_TRY(fl_env_poll(env));
        step = character_length(text, at);
        bool is_known = false;
        fl_piece_search search = {model, fl_substring(text, at, text.length)};
        for (const fl_vocabulary_piece *piece; (piece = fl_next_piece(&search));) {
            if (occurs_in_text(piece)) {
                const size_t length = piece->text.length;
                const double score = piece->kind == FL_PIECE_NORMAL
                                         ? piece->score
                                         : (float)length * model->greatest_score - 0.1;
                offer(cuts, at, length, score + cuts[at].score);
                is_known |= length == step;
            }
        }
        if (!is_known) {
            offer(cuts, at, step, model->least_score - UNKNOWN_PENALTY + cuts[at].score);
        }
    }
    for (uint32_t at = (uint32_t)text.length; at > 0; at = cuts[at].previous) {
        cuts[cuts[at].previous].next = at;
    }
    return FL_OK;
}

// Into characters and user-defined pieces, or into words.
static fl_status cut_units(fl_env *env, const fl_sentencepiece *model, fl_string text, cut *cuts) {
    for (size_t at = 0; at < text.length; at = cuts[at].next) {
        FL_TRY(fl_env_poll(env));
        const size_t user = model->method == FL_WORDS
                                ? 0
                                : fl_user_piece_length(model, fl_substring(text, at, text.length));
        size_t end = at + (user > 0 ? user : character_length(text, at));
        while (model->method == FL_WORDS && end < text.length && !fl_has_space_mark(text, end)) {
            end += character_length(text, end);
        }
        cuts[at].is_frozen = user > 0;
        cuts[at].next = (uint32_t)end;
        cuts[end].previous = (uint32_t)at;
    }
    return FL_OK;
}

// Two neighbours that make a piece. It is stale once either has changed.
typedef struct pair {
    float score;
    uint32_t begin;
    uint32_t end;
} pair;

// The pairs are a heap, with the best on top. Each merge adds two at most.
typedef struct merger {
    const fl_sentencepiece *model;
    fl_string text;
    cut *cuts;
    pair *heap;
    size_t count;
} merger;

static bool is_better(pair a, pair b) {
    return a.score > b.score || (a.score == b.score && a.begin < b.begin);
}

static void push_pair(merger *job, uint32_t begin) {
    const cut *left = &job->cuts[begin];
    const cut *right = &job->cuts[left->next];
    if (right->next == 0 || left->is_frozen || right->is_frozen) {
        return;
    }
    const fl_vocabulary_piece *piece =
        fl_find_piece(job->model, fl_substring(job->text, begin, right->next));
    if (occurs_in_text(piece)) {
        const pair added = {piece->score, begin, right->next};
        size_t at = job->count++;
        for (; at > 0 && is_better(added, job->heap[(at - 1) / 2]); at = (at - 1) / 2) {
            job->heap[at] = job->heap[(at - 1) / 2];
        }
        job->heap[at] = added;
    }
}

static pair pop_pair(merger *job) {
    const pair best = job->heap[0];
    const pair last = job->heap[--job->count];
    size_t at = 0;
    for (size_t child = 1; child < job->count; child = 2 * at + 1) {
        child += child + 1 < job->count && is_better(job->heap[child + 1], job->heap[child]);
        if (!is_better(job->heap[child], last)) {
            break;
        }
        job->heap[at] = job->heap[child];
        at = child;
    }
    job->heap[at] = last;
    return best;
}

static fl_status merge_pairs(fl_env *env, merger *job) {
    cut *cuts = job->cuts;
    for (uint32_t at = 0; at < job->text.length; at = cuts[at].next) {
        push_pair(job, at);
    }
    while (job->count > 0) {
        FL_TRY(fl_env_poll(env));
        const pair best = pop_pair(job);
        const uint32_t middle = cuts[best.begin].next;
        if (middle != 0 && cuts[middle].next == best.end) {
            cuts[middle].next = 0;
            cuts[best.begin].next = best.end;
            cuts[best.end].previous = best.begin;
            if (best.begin > 0) {
                push_pair(job, cuts[best.begin].previous);
            }
            push_pair(job, best.begin);
        }
    }
    return FL_OK;
}

// Only the last byte has a length in the original.
static fl_status add_bytes(const fl_sentencepiece *model, fl_string text, size_t begin, size_t end,
                           fl_tokens *tokens) {
    for (size_t i = 0; i < text.length; i++) {
        char name[sizeof "<0xFF>"];
        const fl_string spelled = {
            name, (size_t)snprintf(name, sizeof name, "<0x%02X>", (uint8_t)text.data[i])};
        const fl_vocabulary_piece *piece = fl_find_piece(model, spelled);
        FL_TRY(fl_tokens_add(tokens, piece ? piece->id : model->unknown_id, begin,
                             i + 1 < text.length ? begin : end, spelled));
    }
    return FL_OK;
}

// A run of unknown pieces is one token.
static fl_status add_tokens(const fl_sentencepiece *model, const fl_traced_text *text,
                            const cut *cuts, fl_tokens *tokens) {
    bool follows_unknown = false;
    for (size_t at = 0; at < text->length; at = cuts[at].next) {
        const fl_string spelled = {text->bytes + at, cuts[at].next - at};
        const fl_vocabulary_piece *piece = fl_find_piece(model, spelled);
        const bool is_unknown = !occurs_in_text(piece);
        const size_t begin = (size_t)text->origins[at];
        const size_t end = (size_t)text->origins[cuts[at].next];
        if (is_unknown && model->falls_back_on_bytes) {
            FL_TRY(add_bytes(model, spelled, begin, end, tokens));
        } else if (is_unknown && follows_unknown) {
            tokens->items[tokens->count - 1].end = (int32_t)end;
            FL_TRY(fl_tokens_spell(tokens, spelled));
        } else {
            FL_TRY(fl_tokens_add(tokens, is_unknown ? model->unknown_id : piece->id, begin, end,
                                 spelled));
        }
        follows_unknown = is_unknown;
    }
    return FL_OK;
}

fl_status fl_sentencepiece_encode(const fl_sentencepiece *model, fl_string text,
                                  fl_traced_text *normalized, fl_tokens *tokens) {
    fl_env *env = tokens->env;
    FL_TRY(fl_normalize(env, &model->normalizer, model, text, normalized));
    const fl_string whole = {normalized->bytes, normalized->length};
    const size_t pairs = model->method == FL_BYTE_PAIRS ? 2 : 0;
    cut *cuts = fl_zeroed_scratch(env, whole.length + 1, sizeof(cut) + pairs * sizeof(pair));
    if (!cuts) {
        return FL_NO_MEMORY;
    }
    FL_TRY((model->method == FL_UNIGRAM ? cut_unigrams : cut_units)(env, model, whole, cuts));
    if (model->method == FL_BYTE_PAIRS) {
        FL_TRY(merge_pairs(env, &(merger){model, whole, cuts, (pair *)(cuts + whole.length + 1)}));
    }
    return add_tokens(model, normalized, cuts, tokens);
}
