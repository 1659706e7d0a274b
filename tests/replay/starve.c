// A failed request must be borne or reported as a lack of memory, and must leak nothing. The step
// must then work when it is tried again.

#include <string.h>

#include "faults.h"
#include "trials.h"

// Otherwise the model has state, which a step that fails half way may have changed.
static bool steps_can_repeat(const trial *given) {
    session twice = {given};
    problem ignored;
    bool right = scratch_clear(given->folder);
    for (int i = 0; right && i < 2 * given->list->count; i++) {
        right = session_step(&twice, i / 2, &ignored) == CASE_RIGHT;
    }
    session_end(&twice);
    return right;
}

// A host makes each kernel of the plug-in only once.
static bool is_stillborn(const session *self) {
    const char *text = self->reported.text;
    return self->trial->uses_plugin && (strstr(text, "memory") || strstr(text, "initialised"));
}

static bool run_starved(session *self, long request, bool can_repeat, problem *why) {
    fail_request(request);
    for (int i = 0; i < self->trial->list->count; i++) {
        const bool was_fed = requests_made() < request;
        const case_result result = session_step(self, i, why);
        const bool has_failed_now = was_fed && requests_made() >= request &&
                                    (result == CASE_REFUSED || self->trial->list->steps[i].fails);
        if (!has_failed_now) {
            if (result != CASE_RIGHT) {
                return false;
            }
            continue;
        }
        if (result != CASE_RIGHT && !strstr(self->reported.text, "memory")) {
            return problem_add(why, " | the message does not name the cause");
        }
        const case_result again = session_step(self, i, why);
        if (!can_repeat || is_stillborn(self)) {
            return true;
        }
        if (again != CASE_RIGHT) {
            return problem_add(why, " | at the second try");
        }
    }
    return true;
}

static bool survives(const trial *given, long request, bool can_repeat, problem *why) {
    const long before = blocks_in_use();
    session starved = {given};
    const bool right =
        scratch_clear(given->folder) && run_starved(&starved, request, can_repeat, why);
    session_end(&starved);
    fail_request(0);
    if (right && blocks_in_use() != before) {
        return problem_add(why, "%ld blocks leak", blocks_in_use() - before);
    }
    return right;
}

case_result starve(const trial *given, problem *why) {
    fail_request(0);
    const case_result fed = session_run(&(session){given}, why);
    const long requests = requests_made();
    if (fed != CASE_RIGHT) {
        return fed;
    }
    const bool can_repeat = steps_can_repeat(given);
    // From the end, since all cases begin alike.
    const long stride = (requests - 1) / given->most_failures + 1;
    for (long request = requests; request > 0; request -= stride) {
        if (!survives(given, request, can_repeat, why)) {
            problem_add(why, " | when request %ld of %ld fails", request, requests);
            return CASE_WRONG;
        }
    }
    return CASE_RIGHT;
}
