// Pike's matcher: all the ways to match advance together as threads, in order of priority, and of
// two that reach the same instruction only the first goes on. They advance by bytes, since RE2 lets
// \C and empty matches fall within a character.
//
// A search may run far past the end of its match, only to see the better threads fail. So that the
// next search does not follow them again, it inherits them as doomed threads: they hold their
// instructions against new ones, but nothing waits for them.
//
// Wherever there are no threads, the scout skips the text in which none would succeed.

#include <string.h>

#include "text/regex/steps.h"

enum { POLL_INTERVAL = 256 };

typedef struct thread {
    int32_t place;     // Of an instruction that consumes or matches.
    uint32_t pending;  // Bytes that are left of the character which that instruction accepted.
    uint32_t slots[];
} thread;

typedef struct thread_list {
    char *threads;
    size_t count;
    size_t doomed;  // These come first.
} thread_list;

// A branch that is still to be followed, or else a slot to restore on the way back to one.
typedef struct detour {
    bool restores;
    int32_t target;
    uint32_t value;
} detour;

// The numbers of the last lists that had to do with an instruction.
typedef struct place_marks {
    uint64_t visit;  // Its threads came by.
    uint64_t hold;   // It inherited a thread that stands there.
} place_marks;

typedef struct fl_regex_matcher {
    fl_regex_query query;
    size_t thread_size;
    size_t from;     // Where the next match may start.
    size_t scouted;  // How far the scout has read.
    bool has_matched;
    fl_span spans[FL_REGEX_SPANS];
    thread_list inherited;  // The threads that outranked the last match, where it ended.

    thread_list present;
    thread_list next;
    detour *detours;
    uint64_t visit;  // Counts the lists that were built.
    place_marks marks[];
} fl_regex_matcher;

static thread *thread_at(const fl_regex_matcher *matcher, const thread_list *list, size_t index) {
    return (thread *)(list->threads + index * matcher->thread_size);
}

static void add_thread(const fl_regex_matcher *matcher, thread_list *list, int32_t place,
                       uint32_t pending, const uint32_t *slots) {
    thread *added = thread_at(matcher, list, list->count++);
    added->place = place;
    added->pending = pending;
    for (size_t i = 0; i < matcher->query.spans; i++) {
        memcpy(added->slots + 2 * i, slots + 2 * i, sizeof(fl_span));
    }
}

static unsigned conditions_at(const fl_regex *regex, size_t at) {
    const fl_regex_query *query = &regex->matcher->query;
    return regex->has_assertions
               ? fl_conditions_between(fl_byte_kind_at(query, at - 1), fl_byte_kind_at(query, at))
               : 0;
}

// Adds a thread for each instruction that `place` leads to without consuming anything.
static void spread(const fl_regex *regex, thread_list *list, int32_t place, size_t at,
                   unsigned conditions, uint32_t *slots) {
    fl_regex_matcher *matcher = regex->matcher;
    detour *top = matcher->detours;
    for (;;) {
        while (matcher->marks[place].visit != matcher->visit) {
            matcher->marks[place].visit = matcher->visit;
            const fl_regex_instruction *instruction = &regex->code[place];
            const int32_t operand = instruction->operand;
            if (instruction->has_alternative) {
                *top++ = (detour){.target = place + 1};
            }
            if (instruction->opcode <= FL_REGEX_MATCH) {
                if (matcher->marks[place].hold != matcher->visit) {
                    add_thread(matcher, list, place, 0, slots);
                }
                break;
            }
            if (instruction->opcode == FL_REGEX_ASSERT && !(conditions & (unsigned)operand)) {
                break;
            }
            if (instruction->opcode == FL_REGEX_SAVE &&
                (size_t)operand < 2 * matcher->query.spans) {
                *top++ = (detour){true, operand, slots[operand]};
                slots[operand] = (uint32_t)at;
            }
            place = instruction->next;
        }
        for (; top > matcher->detours && top[-1].restores; top--) {
            slots[top[-1].target] = top[-1].value;
        }
        if (top == matcher->detours) {
            return;
        }
        place = (--top)->target;
    }
}

// Moves the first `count` of the present threads over the byte at `at`.
static void advance(const fl_regex *regex, size_t count, size_t at) {
    fl_regex_matcher *matcher = regex->matcher;
    const fl_character character = fl_regex_character_at(&matcher->query, at);
    const unsigned conditions = conditions_at(regex, at + 1);
    thread_list next = {matcher->next.threads};
    matcher->visit++;
    for (size_t i = 0; i < count; i++) {
        thread *moved = thread_at(matcher, &matcher->present, i);
        const fl_regex_instruction *instruction = &regex->code[moved->place];
        const uint32_t bytes =
            moved->pending ? moved->pending : fl_regex_consume(regex, instruction, character);
        if (bytes == 1) {
            spread(regex, &next, instruction->next, at + 1, conditions, moved->slots);
        } else if (bytes > 1) {
            add_thread(matcher, &next, moved->place, bytes - 1, moved->slots);
        }
        next.doomed = i < matcher->present.doomed ? next.count : next.doomed;
    }
    matcher->next = matcher->present;
    matcher->present = next;
}

// Takes note of a match that ends here, and returns how many threads outrank it.
static size_t note_match(const fl_regex *regex, bool *found) {
    fl_regex_matcher *matcher = regex->matcher;
    const thread_list *present = &matcher->present;
    if (matcher->marks[FL_PLACE_OF_MATCH].visit != matcher->visit) {
        return present->count;
    }
    size_t rank = 0;
    while (thread_at(matcher, present, rank)->place != FL_PLACE_OF_MATCH) {
        rank++;
    }
    const uint32_t *slots = thread_at(matcher, present, rank)->slots;
    for (size_t i = 0; i < matcher->query.spans; i++) {
        matcher->spans[i] = (fl_span){slots[2 * i], slots[2 * i + 1]};
    }
    memcpy(matcher->inherited.threads, present->threads, rank * matcher->thread_size);
    matcher->inherited.count = rank;
    *found = true;
    return rank;
}

static void inherit_threads(fl_regex_matcher *matcher) {
    const thread_list spare = matcher->present;
    matcher->present = matcher->inherited;
    matcher->present.doomed = matcher->present.count;
    matcher->inherited = (thread_list){spare.threads};
    matcher->visit++;
    for (size_t i = 0; i < matcher->present.count; i++) {
        const thread *doomed = thread_at(matcher, &matcher->present, i);
        if (doomed->pending == 0) {
            matcher->marks[doomed->place].hold = matcher->visit;
        }
    }
}

// Starts a thread at `*at`. With no others, it first skips ahead: to the end if nothing will match.
static fl_status start_thread(const fl_regex *regex, size_t *at) {
    fl_regex_matcher *matcher = regex->matcher;
    if (matcher->present.count == 0 && *at >= matcher->scouted) {
        fl_span stretch;
        bool found;
        FL_TRY(fl_regex_scout_ahead(regex, &matcher->query, *at, &stretch, &found));
        matcher->scouted = stretch.end;
        matcher->visit++;
        *at = found ? stretch.begin : stretch.end;
        if (!found) {
            return FL_OK;
        }
    }
    uint32_t slots[2 * FL_REGEX_SPANS] = {0};
    spread(regex, &matcher->present, regex->start, *at, conditions_at(regex, *at), slots);
    return FL_OK;
}

// Goes on from the end of the last match.
static fl_status search(const fl_regex *regex, bool *found) {
    fl_regex_matcher *matcher = regex->matcher;
    *found = false;
    inherit_threads(matcher);
    for (size_t at = matcher->spans[0].end, steps = 0;; at++, steps++) {
        FL_TRY(steps % POLL_INTERVAL == 0 ? fl_env_poll(regex->env) : FL_OK);
        FL_TRY(!*found && at >= matcher->from ? start_thread(regex, &at) : FL_OK);
        const size_t count = note_match(regex, found);
        if (at == matcher->query.length || (*found && count == matcher->present.doomed)) {
            return FL_OK;
        }
        advance(regex, count, at);
    }
}

void fl_regex_start(fl_regex *regex, const fl_regex_query *query) {
    fl_regex_matcher *matcher = regex->matcher;
    matcher->query = *query;
    matcher->thread_size = sizeof(thread) + query->spans * sizeof(fl_span);
    matcher->from = matcher->scouted = 0;
    matcher->has_matched = false;
    matcher->spans[0] = (fl_span){0};
    matcher->inherited.count = 0;
}

// That of a character, or else 1.
static size_t step_at(const fl_regex_query *query, size_t at) {
    if (at == query->length) {
        return 1;
    }
    const fl_character next = fl_regex_character_at(query, at);
    return next.code == FL_MALFORMED ? 1 : next.length;
}

fl_status fl_regex_next(fl_regex *regex, const fl_span **spans) {
    fl_regex_matcher *matcher = regex->matcher;
    *spans = NULL;
    while (!*spans && matcher->from <= matcher->query.length) {
        const size_t last_end = matcher->spans[0].end;
        bool found;
        FL_TRY(search(regex, &found));
        if (!found) {
            matcher->from = SIZE_MAX;
        } else if (matcher->has_matched && matcher->spans[0].end == last_end) {
            matcher->from = last_end + step_at(&matcher->query, last_end);
        } else {
            matcher->from = matcher->spans[0].end;
            matcher->has_matched = true;
            *spans = matcher->spans;
        }
    }
    return FL_OK;
}

fl_status fl_regex_create_matcher(fl_regex *regex) {
    const size_t length = (size_t)regex->length;
    size_t stops = 0;
    for (size_t i = 0; i < length; i++) {
        stops += regex->code[i].opcode <= FL_REGEX_MATCH;
    }
    // An instruction may have one thread that stands before it, and one within its character.
    const size_t spans = fl_min_size(fl_regex_group_count(regex), FL_REGEX_SPANS);
    const size_t list_bytes = 2 * stops * (sizeof(thread) + spans * sizeof(fl_span));
    const size_t bytes = length * (sizeof(place_marks) + 2 * sizeof(detour)) + 3 * list_bytes;
    fl_regex_matcher *matcher = fl_alloc(&regex->env->memory, 1, sizeof *matcher + bytes);
    if (!matcher) {
        return FL_NO_MEMORY;
    }
    matcher->detours = (detour *)(matcher->marks + length);
    matcher->present.threads = (char *)(matcher->detours + 2 * length);
    matcher->next.threads = matcher->present.threads + list_bytes;
    matcher->inherited.threads = matcher->next.threads + list_bytes;
    regex->matcher = matcher;
    return FL_OK;
}
