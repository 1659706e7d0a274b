// One interpreter on its way through a case, held to it as tests/casekit/checking.py does.
#ifndef REPLAY_SESSION_H
#define REPLAY_SESSION_H

#include "entry.h"
#include "files.h"

typedef enum case_result {
    CASE_RIGHT,
    CASE_REFUSED,  // The runtime reported an error, and gave no wrong answer before it.
    CASE_WRONG,
} case_result;

// A case, and how to run it.
typedef struct trial {
    const char *model_path;
    const step_list *list;
    const scratch_folder *folder;
    int threads;
    bool uses_plugin;
    int most_failures;  // For `starve`.
} trial;

enum { MAX_SIGNATURES = 32 };

// It starts zeroed, but for the trial and perhaps a model that it shares.
typedef struct session {
    const trial *trial;
    const TfLiteModel *model;
    TfLiteModel *own_model;
    TfLiteInterpreter *interpreter;
    entry_point entries[MAX_SIGNATURES];  // Those used so far.
    int entry_count;
    problem reported;  // What the runtime has said during the last step.
    uint64_t digest;   // Of every output so far that the case has values for.
} session;

case_result session_step(session *self, int index, problem *why);

// Runs every step, as far as the first that is not right, and ends the session.
case_result session_run(session *self, problem *why);

void session_end(session *self);

#endif
