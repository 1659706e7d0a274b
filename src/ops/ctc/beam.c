#include "ops/ctc/beam.h"

#include <math.h>

// Logarithms of the probability of a prefix, and of its alignments that end in a blank or a label.
typedef struct odds {
    double total;
    double blank;
    double label;
} odds;

// Links are indices, and the root's 0 also means none.
typedef struct fl_prefix {
    size_t parent;
    size_t first_child;
    size_t next_sibling;
    int32_t label;
    bool in_beam;
    odds before;  // This step.
    odds now;
} prefix;

enum { ROOT, NO_LABEL = -1 };

static double rounded(const fl_beam *beam, double value) {
    return beam->is_single ? (float)value : value;
}

// TensorFlow computes the correction in float32 for both types.
static double add_logs(const fl_beam *beam, double a, double b) {
    if (a == -INFINITY || b == -INFINITY) {
        return a == -INFINITY ? b : a;
    }
    return rounded(beam, (a > b ? a : b) + log1pf(expf((float)-fabs(a - b))));
}

// Of two that are equally likely, the newer ranks lower.
static bool ranks_lower(const fl_beam *beam, size_t a, size_t b) {
    const double first = beam->prefixes[a].now.total;
    const double second = beam->prefixes[b].now.total;
    return first < second || (first == second && a > b);
}

// The heap must have room.
static void push(fl_beam *beam, size_t entry) {
    size_t at = beam->size++;
    for (; at > 0 && ranks_lower(beam, entry, beam->heap[(at - 1) / 2]); at = (at - 1) / 2) {
        beam->heap[at] = beam->heap[(at - 1) / 2];
    }
    beam->heap[at] = entry;
}

static size_t pop(fl_beam *beam) {
    const size_t lowest = beam->heap[0];
    const size_t last = beam->heap[--beam->size];
    size_t at = 0;
    for (size_t child = 1; child < beam->size; at = child, child = 2 * child + 1) {
        child +=
            child + 1 < beam->size && ranks_lower(beam, beam->heap[child + 1], beam->heap[child]);
        if (!ranks_lower(beam, beam->heap[child], last)) {
            break;
        }
        beam->heap[at] = beam->heap[child];
    }
    beam->heap[at] = last;
    return lowest;
}

static fl_status reserve(fl_beam *beam, size_t **array, size_t count) {
    size_t *grown = fl_grow(&beam->env->memory, *array, count, sizeof *grown);
    *array = grown ? grown : *array;
    return grown ? FL_OK : FL_NO_MEMORY;
}

static fl_status add_prefix(fl_beam *beam, size_t parent, int32_t label, size_t *entry) {
    prefix *all = fl_grow(&beam->env->memory, beam->prefixes, beam->prefix_count + 1, sizeof *all);
    if (!all) {
        return FL_NO_MEMORY;
    }
    beam->prefixes = all;
    *entry = beam->prefix_count++;
    all[*entry] = (prefix){.parent = parent, .label = label};
    all[*entry].next_sibling = all[parent].first_child;
    all[parent].first_child = *entry;
    return FL_OK;
}

static fl_status admit(fl_beam *beam, size_t entry, odds now) {
    if (beam->size == beam->width) {
        beam->prefixes[pop(beam)].in_beam = false;
    }
    FL_TRY(reserve(beam, &beam->heap, beam->size + 1));
    beam->prefixes[entry].in_beam = true;
    beam->prefixes[entry].now = now;
    push(beam, entry);
    return FL_OK;
}

// It empties the heap.
static fl_status rank_beam(fl_beam *beam) {
    FL_TRY(reserve(beam, &beam->ranked, beam->size));
    beam->ranked_count = beam->size;
    for (size_t rank = beam->size; rank > 0; rank--) {
        prefix *entry = &beam->prefixes[beam->ranked[rank - 1] = pop(beam)];
        entry->before = entry->now;
    }
    return FL_OK;
}

fl_status fl_beam_start(fl_beam *beam) {
    size_t root;
    beam->prefix_count = beam->size = 0;
    FL_TRY(reserve(beam, &beam->children, beam->classes));
    FL_TRY(add_prefix(beam, ROOT, NO_LABEL, &root));
    FL_TRY(admit(beam, root, (odds){0, 0, -INFINITY}));
    return rank_beam(beam);
}

// A label that repeats the last one counts anew only after a blank.
static double odds_of_appending(const prefix *to, int32_t label) {
    return label == to->label ? to->before.blank : to->before.total;
}

// The odds that a prefix is the same after this step.
static void carry_on(fl_beam *beam, size_t index, const double *logits, double norm) {
    prefix *entry = &beam->prefixes[index];
    const prefix *parent = &beam->prefixes[entry->parent];
    odds *now = &entry->now;
    if (index != ROOT) {
        if (parent->in_beam) {
            now->label = add_logs(beam, now->label, odds_of_appending(parent, entry->label));
        }
        now->label = rounded(beam, now->label + rounded(beam, logits[entry->label] - norm));
    }
    now->blank =
        rounded(beam, rounded(beam, entry->before.total + logits[beam->classes - 1]) - norm);
    now->total = add_logs(beam, now->blank, now->label);
    push(beam, index);
}

static double least_admitted(const fl_beam *beam) {
    return beam->size < beam->width ? -INFINITY : beam->prefixes[beam->heap[0]].now.total;
}

static fl_status try_label(fl_beam *beam, size_t parent, int32_t label, double log_probability) {
    size_t child = beam->children[label];
    if (child && beam->prefixes[child].in_beam) {
        return FL_OK;
    }
    const double total =
        rounded(beam, log_probability + odds_of_appending(&beam->prefixes[parent], label));
    if (total > least_admitted(beam)) {
        FL_TRY(child ? FL_OK : add_prefix(beam, parent, label, &child));
        return admit(beam, child, (odds){total, -INFINITY, total});
    }
    if (child) {
        // As in TensorFlow, one that has just left the beam then loses its own turn.
        beam->prefixes[child].before.total = -INFINITY;
    }
    return FL_OK;
}

static void list_children(fl_beam *beam, size_t parent, bool listed) {
    const prefix *all = beam->prefixes;
    for (size_t child = all[parent].first_child; child; child = all[child].next_sibling) {
        beam->children[all[child].label] = listed ? child : 0;
    }
}

static fl_status extend(fl_beam *beam, size_t parent, const double *logits, double norm) {
    fl_status status = FL_OK;
    FL_TRY(fl_env_poll(beam->env));
    list_children(beam, parent, true);
    for (size_t label = 0; label + 1 < beam->classes && status == FL_OK; label++) {
        status = try_label(beam, parent, (int32_t)label, rounded(beam, logits[label] - norm));
    }
    list_children(beam, parent, false);
    return status;
}

static double log_of_sum(const fl_beam *beam, const double *logits) {
    double most = logits[0];
    for (size_t i = 1; i < beam->classes; i++) {
        most = logits[i] > most ? logits[i] : most;
    }
    double sum = 0;
    for (size_t i = 0; i < beam->classes; i++) {
        sum += exp(logits[i] - most);
    }
    return rounded(beam, most + log(sum));
}

fl_status fl_beam_step(fl_beam *beam, const double *logits) {
    const double norm = log_of_sum(beam, logits);
    for (size_t i = 0; i < beam->ranked_count; i++) {
        carry_on(beam, beam->ranked[i], logits, norm);
    }
    for (size_t i = 0; i < beam->ranked_count; i++) {
        if (beam->prefixes[beam->ranked[i]].before.total > least_admitted(beam)) {
            FL_TRY(extend(beam, beam->ranked[i], logits, norm));
        }
    }
    return rank_beam(beam);
}

static bool is_spelled(const fl_beam *beam, const prefix *entry, bool merges_repeats) {
    return !merges_repeats || entry->label != beam->prefixes[entry->parent].label;
}

size_t fl_beam_path(const fl_beam *beam, size_t rank, bool merges_repeats, int32_t *labels,
                    double *log_probability) {
    const prefix *all = beam->prefixes;
    size_t length = 0;
    for (size_t at = beam->ranked[rank]; at != ROOT; at = all[at].parent) {
        length += is_spelled(beam, &all[at], merges_repeats);
    }
    int32_t *label = labels + length;
    for (size_t at = beam->ranked[rank]; at != ROOT; at = all[at].parent) {
        if (is_spelled(beam, &all[at], merges_repeats)) {
            *--label = all[at].label;
        }
    }
    *log_probability = all[beam->ranked[rank]].now.total;
    return length;
}

void fl_beam_release(fl_beam *beam) {
    if (beam->env) {
        fl_free(&beam->env->memory, beam->prefixes);
        fl_free(&beam->env->memory, beam->children);
        fl_free(&beam->env->memory, beam->heap);
        fl_free(&beam->env->memory, beam->ranked);
    }
    *beam = (fl_beam){0};
}
