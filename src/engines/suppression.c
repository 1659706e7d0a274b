// The candidates of all classes wait in one heap. So the search ends with the last box that is
// wanted, and most candidates are never sorted, nor their corners read.

#include "engines/suppression.h"

#include <math.h>

enum { NONE = -1 };

typedef struct candidate {
    fl_detection detection;
    int32_t compared;  // Its score reflects this many of the detections.
} candidate;

typedef struct rectangle {
    float top;
    float left;
    float bottom;
    float right;
} rectangle;

// The detections of a class form a chain, from the last to the first.
typedef struct chain_link {
    rectangle rectangle;
    int32_t previous;
} chain_link;

typedef struct chain {
    int32_t last;
    uint32_t length;
} chain;

typedef struct search {
    const fl_suppression *problem;
    candidate *heap;
    size_t waiting;
    chain *chains;
    chain_link *links;
    fl_detections found;
} search;

static size_t most_found(const fl_suppression *problem) {
    const size_t per_class = fl_min_size(problem->most_per_class, problem->boxes);
    return fl_min_size(problem->most, fl_size_mul(per_class, problem->classes));
}

size_t fl_suppression_scratch(const fl_suppression *problem) {
    const size_t class_bytes =
        fl_size_add(fl_size_mul(problem->boxes, sizeof(candidate)), sizeof(chain));
    return fl_size_add(fl_size_mul(problem->classes, class_bytes),
                       fl_size_mul(most_found(problem), sizeof(chain_link) + sizeof(fl_detection)));
}

static bool comes_before(fl_detection a, fl_detection b) {
    if (a.score != b.score) {
        return a.score > b.score;
    }
    return a.label != b.label ? a.label < b.label : a.box < b.box;
}

// Puts `item` in the place `hole`, or below.
static void sink(search *state, size_t hole, candidate item) {
    candidate *heap = state->heap;
    for (size_t child = 2 * hole + 1; child < state->waiting; child = 2 * hole + 1) {
        child += child + 1 < state->waiting &&
                 comes_before(heap[child + 1].detection, heap[child].detection);
        if (!comes_before(heap[child].detection, item.detection)) {
            break;
        }
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = item;
}

static bool is_good_enough(const fl_suppression *problem, float score) {
    return problem->takes_equal_score ? score >= problem->score_threshold
                                      : score > problem->score_threshold;
}

static void gather_candidates(search *state) {
    const fl_suppression problem = *state->problem;
    size_t count = 0;
    for (size_t box = 0; box < problem.boxes; box++) {
        const float *scores = problem.scores + box * problem.score_stride;
        for (size_t label = 0; label < problem.classes; label++) {
            if (is_good_enough(&problem, scores[label])) {
                state->heap[count++] = (candidate){{scores[label], (int32_t)box, (int32_t)label}};
            }
        }
    }
    state->waiting = count;
    for (size_t parent = count / 2; parent-- > 0;) {
        sink(state, parent, state->heap[parent]);
    }
}

static float lesser(float a, float b) {
    return b < a ? b : a;
}

static float greater(float a, float b) {
    return b > a ? b : a;
}

static rectangle rectangle_of(const fl_suppression *problem, fl_detection detection) {
    if (problem->overlaps) {
        return (rectangle){0};
    }
    if (problem->reveal) {
        problem->reveal(problem->context, (size_t)detection.box);
    }
    const float *corners = fl_corners_of(problem, detection);
    return (rectangle){lesser(corners[0], corners[2]), lesser(corners[1], corners[3]),
                       greater(corners[0], corners[2]), greater(corners[1], corners[3])};
}

static float intersection_over_union(rectangle a, rectangle b) {
    const float height = lesser(a.bottom, b.bottom) - greater(a.top, b.top);
    const float width = lesser(a.right, b.right) - greater(a.left, b.left);
    const float shared = greater(height, 0) * greater(width, 0);
    if (shared == 0) {
        return 0;
    }
    const float areas =
        (a.bottom - a.top) * (a.right - a.left) + (b.bottom - b.top) * (b.right - b.left);
    return shared / (areas - shared);
}

// Holds `next` against the detections that it has not yet met, which may lower its score.
static bool survives(const search *state, candidate *next, rectangle bounds) {
    const fl_suppression *problem = state->problem;
    fl_detection *detection = &next->detection;
    const float *given =
        problem->overlaps ? problem->overlaps + (size_t)detection->box * problem->boxes : NULL;
    int32_t other = state->chains[detection->label].last;
    for (; other >= next->compared; other = state->links[other].previous) {
        const float overlap = given
                                  ? given[state->found.items[other].box]
                                  : intersection_over_union(bounds, state->links[other].rectangle);
        if (overlap > problem->overlap_threshold ||
            (overlap == problem->overlap_threshold && problem->suppresses_equal_overlap)) {
            return false;
        }
        if (problem->sigma > 0 && overlap != 0) {
            detection->score *= expf(-0.5F / problem->sigma * overlap * overlap);
        }
    }
    next->compared = (int32_t)state->found.count;
    return is_good_enough(problem, detection->score);
}

// Takes the best candidate, drops it, or puts it back with a lower score.
static void judge_best(search *state) {
    candidate best = state->heap[0];
    chain *rivals = &state->chains[best.detection.label];
    const bool has_room = rivals->length < state->problem->most_per_class;
    const rectangle bounds =
        has_room ? rectangle_of(state->problem, best.detection) : (rectangle){0};
    if (has_room && survives(state, &best, bounds)) {
        if (best.detection.score != state->heap[0].detection.score) {
            sink(state, 0, best);
            return;
        }
        const size_t place = state->found.count++;
        state->found.items[place] = best.detection;
        state->links[place] = (chain_link){bounds, rivals->last};
        *rivals = (chain){(int32_t)place, rivals->length + 1};
    }
    state->waiting--;
    sink(state, 0, state->heap[state->waiting]);
}

fl_status fl_suppress(fl_env *env, const fl_suppression *problem, void *scratch,
                      fl_detections *found) {
    const size_t most = most_found(problem);
    *found = (fl_detections){scratch, 0};
    if (most == 0) {
        return FL_OK;
    }
    search state = {problem, .found = *found};
    state.links = (chain_link *)(found->items + most);
    state.chains = (chain *)(state.links + most);
    state.heap = (candidate *)(state.chains + problem->classes);
    for (size_t label = 0; label < problem->classes; label++) {
        state.chains[label] = (chain){NONE, 0};
    }
    gather_candidates(&state);
    while (state.waiting > 0 && state.found.count < most) {
        FL_TRY(fl_env_poll(env));
        judge_best(&state);
    }
    *found = state.found;
    return FL_OK;
}
