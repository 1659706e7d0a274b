// Compiles the bytes before the first NUL as a pattern, and searches the rest with it.

#include <stdlib.h>
#include <string.h>

#include "libfuzzer.h"
#include "text/regex/regex.h"

enum { MEMORY_LIMIT = 1 << 22 };

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

// Matches come in order, with their groups inside them. Returns a digest of where they lie.
static uint64_t search(fl_regex *regex, const fl_regex_query *query, bool *covers_all) {
    uint64_t digest = 0;
    const fl_span *spans;
    fl_regex_start(regex, query);
    for (uint32_t last_end = 0; fl_regex_next(regex, &spans) == FL_OK && spans;) {
        require(spans[0].begin >= last_end && spans[0].end <= query->length);
        for (size_t i = 0; i < query->spans; i++) {
            const bool is_inside = spans[i].begin >= spans[0].begin && spans[i].end <= spans[0].end;
            require(spans[i].begin <= spans[i].end && (is_inside || spans[i].end == 0));
        }
        last_end = spans[0].end;
        *covers_all |= spans[0].end - spans[0].begin == query->length;
        digest = (digest * 1009 + spans[0].begin) * 1009 + spans[0].end + 1;
    }
    return digest;
}

static void check_searches(fl_regex *regex, const char *text, size_t length) {
    const size_t spans = fl_min_size(fl_regex_group_count(regex), FL_REGEX_SPANS);
    bool found_all = false;
    const uint64_t digest = search(regex, &(fl_regex_query){text, length, spans}, &found_all);
    require(search(regex, &(fl_regex_query){text, length, 1}, &found_all) == digest);
    bool matches_whole = false;
    if (fl_regex_matches_whole(regex, text, length, &matches_whole) == FL_OK) {
        require(matches_whole || !found_all);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *pattern = (const char *)data;
    const size_t pattern_length = strnlen(pattern, size);
    const size_t text_start = fl_min_size(pattern_length + 1, size);
    fl_env env = {.memory = {.error = &env.error, .limit = MEMORY_LIMIT}};
    fl_regex *regex;
    if (fl_regex_compile(&env, pattern, pattern_length, &regex) == FL_OK) {
        check_searches(regex, pattern + text_start, size - text_start);
    }
    fl_regex_free(regex);
    require(env.memory.used == 0);
    return 0;
}
