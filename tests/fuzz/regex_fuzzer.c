// Compiles the bytes before the first NUL as a pattern, and searches the rest with it.

#include <string.h>

#include "libfuzzer.h"
#include "patience.h"
#include "require.h"
#include "text/regex/regex.h"

// Matches come in order, with their groups inside them. Returns a digest of where they lie.
static uint64_t search(fl_regex *regex, const fl_regex_query *query, bool *covers_all) {
    uint64_t digest = 0;
    const fl_span *spans;
    fl_regex_start(regex, query);
    for (uint32_t last_end = 0; fl_regex_next(regex, &spans) == FL_OK && spans;) {
        REQUIRE(spans[0].begin >= last_end && spans[0].end <= query->length);
        for (size_t i = 0; i < query->spans; i++) {
            const bool is_inside = spans[i].begin >= spans[0].begin && spans[i].end <= spans[0].end;
            REQUIRE(spans[i].begin <= spans[i].end && (is_inside || spans[i].end == 0));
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
    const uint64_t without_groups = search(regex, &(fl_regex_query){text, length, 1}, &found_all);
    if (patience_is_exhausted()) {
        return;
    }
    REQUIRE(without_groups == digest);
    bool matches_whole = false;
    if (fl_regex_matches_whole(regex, text, length, &matches_whole) == FL_OK) {
        REQUIRE(matches_whole || !found_all);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *pattern = (const char *)data;
    const size_t pattern_length = strnlen(pattern, size);
    const size_t text_start = fl_min_size(pattern_length + 1, size);
    fl_env env = {.memory = {.error = &env.error, .limit = MEMORY_LIMIT},
                  .limits = fl_default_limits};
    fl_regex *regex;
    patience_start();
    patience_watch(&env);
    if (fl_regex_compile(&env, pattern, pattern_length, &regex) == FL_OK) {
        check_searches(regex, pattern + text_start, size - text_start);
    }
    patience_stop();
    fl_regex_free(regex);
    REQUIRE(env.memory.used == 0);
    return 0;
}
