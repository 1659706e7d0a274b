// Harder ways through a case than session_run.
#ifndef REPLAY_TRIALS_H
#define REPLAY_TRIALS_H

#include "session.h"

// Runs the case again and again, and each time another request for memory or a thread fails.
case_result starve(const trial *given, problem *why);

// Runs the case on several threads at once, each with its own interpreter of one model.
case_result crowd(const trial *given, problem *why);

#endif
