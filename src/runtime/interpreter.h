// A module and the state to run it. The caller builds the module, from a file or in code.

#ifndef FL_RUNTIME_INTERPRETER_H
#define FL_RUNTIME_INTERPRETER_H

#include "runtime/entry.h"

typedef struct fl_settings {
    int threads;
    size_t memory_limit;  // 0 for the default.
    fl_isa isa;
    bool optimize;
    bool keep_all;
    const char *file_directory;  // These two are read by fl_interpreter_init alone.
    const fl_limits *limits;     // NULL for the defaults.
} fl_settings;

// See runtime/delegation.h.
typedef struct fl_delegation {
    TfLiteDelegate **delegates;
    int count;
    int applied;  // The rest were taken back by a resize, until the next allocation.
    TfLiteDelegate *last_resort;  // Optional. It is offered what the others leave, on allocation.
    bool has_applied_last_resort;
    bool is_offering;
    bool has_failed;  // A replacement failed, whatever the delegate says.
    bool allows_stale_outputs;
    TfLiteOperator **operators;  // Those that opaque delegates have handed over.
    int operator_count;
} fl_delegation;

typedef struct fl_interpreter fl_interpreter;

struct fl_interpreter {
    fl_env env;
    fl_settings settings;
    fl_module module;
    fl_resources resources;
    fl_entry **entries;  // One for each graph, made on first use.
    fl_delegation delegation;
    uint64_t invocations;  // Of all signatures.
    TfLiteExternalContext *external_contexts[kTfLiteMaxExternalContexts];
    // Optional. Takes what foreign code reports, and the failures of its calls to the context.
    void (*report)(const fl_interpreter *interpreter, const fl_error *error);
};

// The best kernels and the optimiser, unless FLEXLITE_ISA or FLEXLITE_REFERENCE says otherwise,
// and the files of FLEXLITE_FILE_DIR.
fl_status fl_settings_from_environment(fl_error *error, fl_settings *settings);

// Leaves an empty module. The interpreter must not move, and must be destroyed even if this fails.
fl_status fl_interpreter_init(fl_interpreter *interpreter, const fl_settings *settings);
void fl_interpreter_destroy(fl_interpreter *interpreter);

// Once the module is finished and its foreign nodes have their callbacks: runs their `init`.
fl_status fl_interpreter_start(fl_interpreter *interpreter);

// Once it is started. The entry of the main graph exists from then on.
fl_status fl_interpreter_entry(fl_interpreter *interpreter, int graph, fl_entry **entry);

// Throws every program away. Each is compiled again when it is next allocated or invoked.
void fl_interpreter_invalidate(fl_interpreter *interpreter);

// Once it is started: gives it this many threads, unless it has as many.
fl_status fl_interpreter_raise_threads(fl_interpreter *interpreter, int count);

// The functions of runtime/entry.h, with the delegates kept in step.
fl_status fl_interpreter_resize(fl_interpreter *interpreter, fl_entry *entry, int tensor,
                                const int *dims, int rank);
fl_status fl_interpreter_allocate(fl_interpreter *interpreter, fl_entry *entry);
fl_status fl_interpreter_invoke(fl_interpreter *interpreter, fl_entry *entry);

#endif
