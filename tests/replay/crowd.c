// The members differ in their numbers of threads and in how their callers round, and neither may
// show in a result.

#include <fenv.h>
#include <pthread.h>

#include "trials.h"

typedef struct member {
    trial trial;
    int rounding;
    session session;
    pthread_t thread;
    case_result result;
    problem why;
} member;

static void *take_part(void *argument) {
    member *self = argument;
    fesetround(self->rounding);
    self->result = session_run(&self->session, &self->why);
    if (fegetround() != self->rounding) {
        self->result = CASE_WRONG;
        problem_add(&self->why, "the caller's rounding mode is lost");
    }
    return NULL;
}

static case_result verdict(const member *members, int count, uint64_t digest, problem *why) {
    for (int i = 0; i < count; i++) {
        if (members[i].result != CASE_RIGHT) {
            problem_add(why, "member %d: %s", i, members[i].why.text);
            return members[i].result;
        }
        if (members[i].session.digest != digest) {
            problem_add(why, "member %d has other results than a lone interpreter", i);
            return CASE_WRONG;
        }
    }
    return CASE_RIGHT;
}

case_result crowd(const trial *given, problem *why) {
    enum { MEMBERS = 3 };
    session lone = {given};
    const case_result result = session_run(&lone, why);
    if (result != CASE_RIGHT || scratch_is_used(given->folder)) {
        return result;  // Members would write over each other's files.
    }
    *why = (problem){""};
    TfLiteModel *model = TfLiteModelCreateFromFile(given->model_path);
    member members[MEMBERS];
    int started = 0;
    for (; started < MEMBERS; started++) {
        member *next = &members[started];
        *next = (member){.trial = *given,
                         .rounding = started == 1 ? FE_UPWARD : FE_TONEAREST,
                         .session = {&next->trial, model}};
        next->trial.threads = 1 + started % given->threads;
        if (pthread_create(&next->thread, NULL, take_part, next) != 0) {
            break;
        }
    }
    for (int i = 0; i < started; i++) {
        pthread_join(members[i].thread, NULL);
    }
    TfLiteModelDelete(model);
    if (started < MEMBERS) {
        problem_add(why, "cannot start a thread");
        return CASE_WRONG;
    }
    return verdict(members, MEMBERS, lone.digest, why);
}
