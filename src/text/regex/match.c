// Pike's matcher: all the ways to match advance together as threads, in order of priority, and of
// two that reach the same instruction only the first goes on. They advance by bytes, since RE2 lets
// \C and empty matches fall within a character.
//
// A search may run far past the end of its match, only to see the better threads fail. So that the
// next search does not follow them again, it inherits them as doomed threads: they hold their
// instructions against new ones, but nothing waits for them.

#include <string.h>

#include "text/regex/program.h"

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

typedef struct fl_regex_matcher {
    bool has_assertions;
    bool may_be_empty;
    bool may_start[UINT8_MAX + 1];  // By the first byte.

    fl_regex_query query;
    size_t thread_size;
    size_t from;  // Where the next match may start.
    bool has_matched;
    fl_span spans[FL_REGEX_SPANS];
    thread_list inherited;  // The threads that outranked the last match, where it ended.

    thread_list present;
    thread_list next;
    detour *detours;
    uint64_t visit;     // Counts the lists that were built.
    uint64_t visits[];  // For each instruction, the last list whose threads came by it.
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

static bool is_in_word(int byte) {
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') ||
           byte == '_';
}

static unsigned conditions_at(const fl_regex_matcher *matcher, size_t at) {
    if (!matcher->has_assertions) {
        return 0;
    }
    const bool is_first = at == 0;
    const bool is_last = at == matcher->query.length;
    const int before = is_first ? '\n' : matcher->query.text[at - 1];
    const int after = is_last ? '\n' : matcher->query.text[at];
    return (is_first ? FL_AT_TEXT_START : 0U) | (is_last ? FL_AT_TEXT_END : 0U) |
           (before == '\n' ? FL_AT_LINE_START : 0U) | (after == '\n' ? FL_AT_LINE_END : 0U) |
           (is_in_word(before) != is_in_word(after) ? FL_AT_WORD_EDGE : FL_OFF_WORD_EDGE);
}

// Adds a thread for each instruction that `place` leads to without consuming anything.
static void spread(const fl_regex *regex, thread_list *list, int32_t place, size_t at,
                   unsigned conditions, uint32_t *slots) {
    fl_regex_matcher *matcher = regex->matcher;
    detour *top = matcher->detours;
    for (;;) {
        while (matcher->visits[place] != matcher->visit) {
            matcher->visits[place] = matcher->visit;
            const fl_regex_instruction *instruction = &regex->code[place];
            const int32_t operand = instruction->operand;
            switch (instruction->opcode) {
            case FL_REGEX_FORK:
                *top++ = (detour){.target = place + instruction->other};
                place += operand;
                break;
            case FL_REGEX_JUMP:
                place += operand;
                break;
            case FL_REGEX_SAVE:
                if ((size_t)operand < 2 * matcher->query.spans) {
                    *top++ = (detour){true, operand, slots[operand]};
                    slots[operand] = (uint32_t)at;
                }
                place++;
                break;
            case FL_REGEX_ASSERT:
                place += (conditions & (unsigned)operand) != 0;
                break;
            default:
                add_thread(matcher, list, place, 0, slots);
                break;
            }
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

static bool is_member(const fl_regex *regex, const fl_regex_class *set, uint32_t code) {
    if (code <= FL_MAX_ASCII) {
        return (set->ascii[code / 64] >> code % 64) & 1;
    }
    if (set->range_count == 0) {
        return false;
    }
    const fl_code_range *range = regex->ranges + set->first_range;
    for (size_t count = set->range_count; count > 1; count -= count / 2) {
        range += range[count / 2].first <= code ? count / 2 : 0;
    }
    return code >= range->first && code <= range->last;
}

// How many bytes `instruction` takes where `next` stands. 0 if it fails.
static uint32_t consume(const fl_regex *regex, const fl_regex_instruction *instruction,
                        fl_character next) {
    switch (instruction->opcode) {
    case FL_REGEX_CHARACTER:
        return next.code == (uint32_t)instruction->operand ? next.length : 0;
    case FL_REGEX_CLASS:
        return is_member(regex, &regex->classes[instruction->operand], next.code) ? next.length : 0;
    default:
        return instruction->opcode == FL_REGEX_BYTE;
    }
}

// Moves the first `count` of the present threads over the byte at `at`.
static void advance(const fl_regex *regex, size_t count, size_t at) {
    fl_regex_matcher *matcher = regex->matcher;
    const char *text = matcher->query.text + at;
    const fl_character character = (uint8_t)*text <= FL_MAX_ASCII
                                       ? (fl_character){(uint8_t)*text, 1}
                                       : fl_utf8_read_loosely(text, matcher->query.length - at);
    const unsigned conditions = conditions_at(matcher, at + 1);
    thread_list next = {matcher->next.threads};
    matcher->visit++;
    for (size_t i = 0; i < count; i++) {
        thread *moved = thread_at(matcher, &matcher->present, i);
        const uint32_t bytes =
            moved->pending ? moved->pending : consume(regex, &regex->code[moved->place], character);
        if (bytes == 1) {
            spread(regex, &next, moved->place + 1, at + 1, conditions, moved->slots);
        } else if (bytes > 1) {
            add_thread(matcher, &next, moved->place, bytes - 1, moved->slots);
        }
        next.doomed = i < matcher->present.doomed ? next.count : next.doomed;
    }
    matcher->next = matcher->present;
    matcher->present = next;
}

// Takes note of a match that ends at `at`, and returns how many threads outrank it.
static size_t note_match(const fl_regex *regex, size_t at, bool *found) {
    fl_regex_matcher *matcher = regex->matcher;
    const thread_list *present = &matcher->present;
    const bool has_arrived = matcher->visits[regex->length - 1] == matcher->visit;
    if (!has_arrived || (matcher->query.whole && at < matcher->query.length)) {
        return present->count;
    }
    size_t rank = 0;
    while (thread_at(matcher, present, rank)->place != regex->length - 1) {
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
            matcher->visits[doomed->place] = matcher->visit;
        }
    }
}

// Starts a thread at `at`, if a match can begin there. With no other threads, it first skips ahead
// to such a place. Returns where the search then stands.
static size_t start_thread(const fl_regex *regex, size_t at) {
    fl_regex_matcher *matcher = regex->matcher;
    const uint8_t *text = (const uint8_t *)matcher->query.text;
    const size_t length = matcher->query.length;
    if (matcher->present.count == 0 && !matcher->may_be_empty && !matcher->query.whole) {
        while (at < length && !matcher->may_start[text[at]]) {
            at++;
        }
        matcher->visit++;
    }
    if (matcher->may_be_empty || (at < length && matcher->may_start[text[at]])) {
        uint32_t slots[2 * FL_REGEX_SPANS] = {0};
        spread(regex, &matcher->present, 0, at, conditions_at(matcher, at), slots);
    }
    return at;
}

// Goes on from the end of the last match.
static fl_status search(const fl_regex *regex, bool *found) {
    fl_regex_matcher *matcher = regex->matcher;
    const bool whole = matcher->query.whole;
    *found = false;
    inherit_threads(matcher);
    for (size_t at = matcher->spans[0].end, steps = 0;; at++, steps++) {
        FL_TRY(steps % POLL_INTERVAL == 0 ? fl_env_poll(regex->env) : FL_OK);
        if (!*found && at >= matcher->from && (!whole || at == 0)) {
            at = start_thread(regex, at);
        }
        const size_t count = note_match(regex, at, found);
        if (at == matcher->query.length ||
            (count == matcher->present.doomed && (*found || whole))) {
            return FL_OK;
        }
        advance(regex, count, at);
    }
}

void fl_regex_start(fl_regex *regex, const fl_regex_query *query) {
    fl_regex_matcher *matcher = regex->matcher;
    matcher->query = *query;
    matcher->thread_size = sizeof(thread) + query->spans * sizeof(fl_span);
    matcher->from = 0;
    matcher->has_matched = false;
    matcher->spans[0] = (fl_span){0};
    matcher->inherited.count = 0;
}

// That of a character, or else 1.
static size_t step_at(const fl_regex_query *query, size_t at) {
    if (at == query->length) {
        return 1;
    }
    const fl_character next = fl_utf8_read_loosely(query->text + at, query->length - at);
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

static void note_first_bytes(const fl_regex *regex, const fl_regex_instruction *instruction) {
    fl_regex_matcher *matcher = regex->matcher;
    if (instruction->opcode == FL_REGEX_CHARACTER) {
        char bytes[FL_MAX_CHARACTER_BYTES];
        fl_utf8_write((uint32_t)instruction->operand, bytes);
        matcher->may_start[(uint8_t)bytes[0]] = true;
    } else if (instruction->opcode == FL_REGEX_CLASS) {
        const fl_regex_class *set = &regex->classes[instruction->operand];
        const bool passes_ascii =
            set->range_count > 0 &&
            regex->ranges[set->first_range + set->range_count - 1].last > FL_MAX_ASCII;
        for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
            matcher->may_start[byte] |=
                byte <= FL_MAX_ASCII ? is_member(regex, set, byte) : passes_ascii;
        }
    } else {
        memset(matcher->may_start, true, sizeof matcher->may_start);
        matcher->may_be_empty |= instruction->opcode == FL_REGEX_MATCH;
    }
}

// Sees what a first thread would become if every assertion held.
static void study_start(fl_regex *regex) {
    fl_regex_matcher *matcher = regex->matcher;
    uint32_t slots[2] = {0};
    fl_regex_start(regex, &(fl_regex_query){.spans = 1});
    matcher->visit++;
    spread(regex, &matcher->present, 0, 0, ~0U, slots);
    for (size_t i = 0; i < matcher->present.count; i++) {
        note_first_bytes(regex, &regex->code[thread_at(matcher, &matcher->present, i)->place]);
    }
}

fl_status fl_regex_create_matcher(fl_regex *regex) {
    const size_t length = (size_t)regex->length;
    size_t stops = 0;
    bool has_assertions = false;
    for (size_t i = 0; i < length; i++) {
        stops += regex->code[i].opcode <= FL_REGEX_MATCH;
        has_assertions |= regex->code[i].opcode == FL_REGEX_ASSERT;
    }
    // An instruction may have one thread that stands before it, and one within its character.
    const size_t spans = fl_min_size(fl_regex_group_count(regex), FL_REGEX_SPANS);
    const size_t list_bytes = 2 * stops * (sizeof(thread) + spans * sizeof(fl_span));
    const size_t bytes = length * (sizeof(uint64_t) + sizeof(detour)) + 3 * list_bytes;
    fl_regex_matcher *matcher = fl_alloc(&regex->env->memory, 1, sizeof *matcher + bytes);
    if (!matcher) {
        return FL_NO_MEMORY;
    }
    matcher->has_assertions = has_assertions;
    matcher->detours = (detour *)(matcher->visits + length);
    matcher->present.threads = (char *)(matcher->detours + length);
    matcher->next.threads = matcher->present.threads + list_bytes;
    matcher->inherited.threads = matcher->next.threads + list_bytes;
    regex->matcher = matcher;
    study_start(regex);
    return FL_OK;
}
