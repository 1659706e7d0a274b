// Finds the strings that the application gives to the host, since a model may save and restore at
// such a path. A TfLiteContext does not list inputs, so they are known by elimination: they are not
// constant, no node produces them, and no node calls their subgraph.

#ifndef FL_DELEGATES_COMMON_HOST_INPUTS_H
#define FL_DELEGATES_COMMON_HOST_INPUTS_H

#include "delegates/common/session.h"

// Once the session has its graphs, and within a delegate's Prepare of `context`.
fl_status fl_find_host_inputs(fl_session *session, TfLiteContext *context);

// A ReportError for the time that a host is asked until it fails.
void fl_ignore_error(TfLiteContext *context, const char *format, ...);

#endif
