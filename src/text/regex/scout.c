// A deterministic automaton, built as the text asks for it. At one table lookup for each byte, it
// finds whether there is a match and a place before it where Pike's matcher may start.
//
// A state is a set of threads without their order and slots. They have not yet spread, because
// which assertions hold depends on the byte that comes next.

#include <string.h>

#include "text/hash.h"
#include "text/regex/steps.h"

// The first states, one for each fl_byte_kind, are idle: they have no threads.
enum { MATCHED = FL_BYTE_KINDS, FIRST_BUSY };
enum { MOST_STATES = 1024, MOST_SET_BYTES = 1 << 20, POLL_INTERVAL = 1 << 16 };

// A symbol is a code point, or FL_MALFORMED plus the length of what is malformed, or this.
enum { END_OF_TEXT = FL_MALFORMED + FL_MAX_CHARACTER_BYTES + 1 };

// Each character of ASCII has a place in a row. The other symbols share as many more.
enum { PAGE = FL_MAX_ASCII + 1, ROW = 2 * PAGE };

typedef struct transition {
    uint16_t page;  // Of the symbol, plus 1. It is 0 until the transition is known.
    uint16_t state;
} transition;

// A set has a byte for each instruction. Its bit n is a thread that arrives there after n more
// bytes. One last byte has the fl_byte_kind of the text before.
typedef struct fl_regex_scout {
    bool is_whole;
    size_t set_bytes;
    size_t count;  // Of states.
    transition *rows;
    uint8_t *sets;
    uint64_t hashes[MOST_STATES];
    uint8_t *next_set;
    bool *visited;
    int32_t stack[];
} fl_regex_scout;

static void forget_states(fl_regex_scout *scout) {
    scout->count = FIRST_BUSY;
    memset(scout->rows, 0, sizeof *scout->rows * ROW * FIRST_BUSY);
    for (size_t kind = 0; kind < FL_BYTE_KINDS; kind++) {
        uint8_t *set = scout->sets + kind * scout->set_bytes;
        set[scout->set_bytes - 1] = (uint8_t)kind;
        scout->hashes[kind] = fl_hash64(set, scout->set_bytes);
    }
}

static fl_status reserve(const fl_regex *regex, size_t count) {
    fl_regex_scout *scout = regex->scout;
    transition *rows = fl_grow(&regex->env->memory, scout->rows, count, ROW * sizeof *rows);
    scout->rows = rows ? rows : scout->rows;
    uint8_t *sets =
        rows ? fl_grow(&regex->env->memory, scout->sets, count, scout->set_bytes) : NULL;
    scout->sets = sets ? sets : scout->sets;
    return sets ? FL_OK : FL_NO_MEMORY;
}

// The state of `next_set`. When there are too many, the others are forgotten.
static fl_status find_state(const fl_regex *regex, size_t *state) {
    fl_regex_scout *scout = regex->scout;
    const size_t bytes = scout->set_bytes;
    const uint64_t hash = fl_hash64(scout->next_set, bytes);
    for (*state = 0; *state < scout->count; ++*state) {
        if (scout->hashes[*state] == hash && *state != MATCHED &&
            memcmp(scout->sets + *state * bytes, scout->next_set, bytes) == 0) {
            return FL_OK;
        }
    }
    if (scout->count == MOST_STATES || (scout->count - FIRST_BUSY) * bytes > MOST_SET_BYTES) {
        forget_states(scout);
    }
    FL_TRY(reserve(regex, scout->count + 1));
    *state = scout->count++;
    scout->hashes[*state] = hash;
    memcpy(scout->sets + *state * bytes, scout->next_set, bytes);
    memset(scout->rows + *state * ROW, 0, ROW * sizeof *scout->rows);
    return FL_OK;
}

// Moves a thread over `character` into `next_set`. Tells whether it could match before that.
static bool advance(const fl_regex *regex, int32_t place, unsigned conditions,
                    fl_character character) {
    fl_regex_scout *scout = regex->scout;
    int32_t *top = scout->stack;
    bool matches = false;
    for (*top++ = place; top > scout->stack;) {
        place = *--top;
        if (scout->visited[place]) {
            continue;
        }
        scout->visited[place] = true;
        const fl_regex_instruction *instruction = &regex->code[place];
        if (instruction->has_alternative) {
            *top++ = place + 1;
        }
        if (instruction->opcode <= FL_REGEX_MATCH) {
            const uint32_t bytes = fl_regex_consume(regex, instruction, character);
            scout->next_set[instruction->next] |= (uint8_t)(1U << bytes >> 1);
            matches |= instruction->opcode == FL_REGEX_MATCH;
        } else if (instruction->opcode != FL_REGEX_ASSERT ||
                   (conditions & (unsigned)instruction->operand)) {
            *top++ = instruction->next;
        }
    }
    return matches;
}

static fl_byte_kind kind_at(const fl_regex *regex, const fl_regex_query *query, size_t at) {
    return regex->has_assertions ? fl_byte_kind_at(query, at) : FL_OTHER_BYTE;
}

static fl_status work_out(const fl_regex *regex, fl_byte_kind kind, fl_character character,
                          bool is_last, size_t *state) {
    fl_regex_scout *scout = regex->scout;
    const uint8_t *set = scout->sets + *state * scout->set_bytes;
    const unsigned conditions = fl_conditions_between(set[regex->length], kind);
    for (int32_t place = 0; place < regex->length; place++) {
        scout->next_set[place] = set[place] >> 1;
    }
    scout->next_set[regex->length] = (uint8_t)kind;
    memset(scout->visited, false, (size_t)regex->length);
    // For a whole match, the only state with the edge of the text before it is the first.
    const bool starts = !scout->is_whole || *state == FL_TEXT_EDGE;
    bool matches = starts && advance(regex, regex->start, conditions, character);
    for (int32_t place = 0; place < regex->length; place++) {
        matches |= (set[place] & 1) && advance(regex, place, conditions, character);
    }
    if (matches && (is_last || !scout->is_whole)) {
        *state = MATCHED;
        return FL_OK;
    }
    if (is_last) {
        *state = FL_OTHER_BYTE;
        return FL_OK;
    }
    FL_TRY(find_state(regex, state));
    return fl_env_poll(regex->env);
}

// Takes any step, even over the end of the text.
static fl_status step(const fl_regex *regex, const fl_regex_query *query, size_t at,
                      size_t *state) {
    fl_regex_scout *scout = regex->scout;
    const bool is_last = at == query->length;
    fl_character character = {FL_MALFORMED, 0};
    uint32_t symbol = END_OF_TEXT;
    if (!is_last) {
        character = fl_regex_character_at(query, at);
        symbol = character.code + (character.code == FL_MALFORMED ? character.length : 0);
    }
    const uint16_t page = (uint16_t)(symbol / PAGE + 1);
    const size_t index = *state * ROW + (symbol < PAGE ? 0 : PAGE) + symbol % PAGE;
    if (scout->rows[index].page == page) {
        *state = scout->rows[index].state;
        return FL_OK;
    }
    const size_t count = scout->count;  // It falls if the states are forgotten.
    FL_TRY(work_out(regex, kind_at(regex, query, at), character, is_last, state));
    if (scout->count >= count) {
        scout->rows[index] = (transition){page, (uint16_t)*state};
    }
    return FL_OK;
}

// Takes the known steps over ASCII, short of a match. Returns where it stops.
static size_t hurry(const transition *rows, const uint8_t *text, size_t at, size_t end,
                    size_t *state, size_t *idle_at) {
    size_t present = *state;
    size_t last_idle = *idle_at;
    for (; at < end && text[at] <= FL_MAX_ASCII; at++) {
        const transition next = rows[present * ROW + text[at]];
        if (next.page == 0 || next.state == MATCHED) {
            break;
        }
        present = next.state;
        last_idle = present < FL_BYTE_KINDS ? at + 1 : last_idle;
    }
    *state = present;
    *idle_at = last_idle;
    return at;
}

static fl_status explore(const fl_regex *regex, const fl_regex_query *query, size_t from,
                         bool is_whole, fl_span *stretch, bool *found) {
    fl_regex_scout *scout = regex->scout;
    if (scout->is_whole != is_whole) {
        scout->is_whole = is_whole;
        forget_states(scout);
    }
    size_t state = is_whole ? FL_TEXT_EDGE : kind_at(regex, query, from - 1);
    size_t idle_at = from;
    for (size_t at = from, polled = from;; at++) {
        const size_t end = fl_min_size(query->length, at + POLL_INTERVAL);
        at = hurry(scout->rows, (const uint8_t *)query->text, at, end, &state, &idle_at);
        FL_TRY(step(regex, query, at, &state));
        *found = state == MATCHED;
        if (*found || at == query->length || (is_whole && state < FL_BYTE_KINDS)) {
            *stretch = (fl_span){(uint32_t)idle_at, (uint32_t)at};
            return FL_OK;
        }
        idle_at = state < FL_BYTE_KINDS ? at + 1 : idle_at;
        if (at - polled >= POLL_INTERVAL) {
            polled = at;
            FL_TRY(fl_env_poll(regex->env));
        }
    }
}

fl_status fl_regex_scout_ahead(const fl_regex *regex, const fl_regex_query *query, size_t from,
                               fl_span *stretch, bool *found) {
    return explore(regex, query, from, false, stretch, found);
}

fl_status fl_regex_matches_whole(fl_regex *regex, const char *text, size_t length, bool *matches) {
    fl_span stretch;
    return explore(regex, &(fl_regex_query){text, length}, 0, true, &stretch, matches);
}

fl_status fl_regex_create_scout(fl_regex *regex) {
    const size_t places = (size_t)regex->length + 1;
    fl_regex_scout *scout =
        fl_alloc(&regex->env->memory, 1, sizeof *scout + places * (sizeof(int32_t) + 2));
    if (!scout) {
        return FL_NO_MEMORY;
    }
    regex->scout = scout;
    scout->set_bytes = places;
    scout->next_set = (uint8_t *)(scout->stack + places);
    scout->visited = (bool *)(scout->next_set + places);
    FL_TRY(reserve(regex, FIRST_BUSY));
    forget_states(scout);
    return FL_OK;
}

void fl_regex_free_scout(fl_regex *regex) {
    if (regex->scout) {
        fl_free(&regex->env->memory, regex->scout->rows);
        fl_free(&regex->env->memory, regex->scout->sets);
        fl_free(&regex->env->memory, regex->scout);
    }
}
