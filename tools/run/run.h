// The parts of flexlite-run. It uses the public API alone.

#ifndef FLEXLITE_RUN_H
#define FLEXLITE_RUN_H

#include <stdbool.h>
#include <stdio.h>

#include "flexlite.h"
#include "tensorflow/lite/c/common.h"

enum { MOST_DIMS = 32, MOST_RUNS = 1000000 };

// options.c

typedef struct settings {
    const char *model;
    char *const *files;
    int file_count;
    int threads;
    const char *signature;
    bool all;
    bool bench;
    bool profile;
    int warmup_runs;
    int runs;  // Timing goes on until both of these have passed.
    double seconds;

    // These come from the flags of benchmark_model, and are in its notation.
    bool is_benchmark_model;
    const char *input_names;
    const char *input_shapes;
    const char *delegate;
    char *delegate_options;
} settings;

enum { EXIT_USAGE = 2, KEEP_GOING = -1 };

// Returns an exit status, or KEEP_GOING.
int parse_options(int argc, char **argv, settings *chosen);

// print.c

// Writes "flexlite-run: " and the message to stderr, and returns false.
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Writes text from a model or a file, with its control characters escaped.
void print_text(FILE *stream, const char *text, size_t length);

// As in "logits float32[1,10]".
void print_heading(FILE *stream, const char *name, TfLiteType type, const int *dims, int rank);
void print_tensor(const char *name, const TfLiteTensor *tensor, bool whole);

// npy.c

// Strings are in the layout of a string tensor.
typedef struct array {
    TfLiteType type;
    int rank;
    int dims[MOST_DIMS];
    void *data;
    size_t bytes;
} array;

// On success the caller frees result->data.
bool read_npy(const char *path, array *result);

// The size of an element. 0 for the types that no .npy file holds, and for strings.
size_t element_size(TfLiteType type);

// session.c

// The main graph of a model, or one signature.
typedef struct session {
    TfLiteModel *model;
    TfLiteInterpreter *interpreter;
    TfLiteSignatureRunner *runner;
    TfLiteDelegate *delegate;
} session;

typedef struct port {
    const char *name;
    TfLiteTensor *tensor;
} port;

bool open_session(session *self, const settings *chosen);
void close_session(session *self);
int input_count(const session *self);
int output_count(const session *self);
port input_port(const session *self, int index);
port output_port(const session *self, int index);
bool resize_input(session *self, int index, const int *dims, int rank);
bool allocate(session *self);
bool invoke(session *self);

// inputs.c

// `shapes` is as in "1,8,8:1,4", and `names` as in "a,b". Either may be NULL.
bool set_input_shapes(session *self, const char *names, const char *shapes);

// Allocates the tensors and fills the inputs. An argument is FILE.npy or NAME=FILE.npy. With no
// arguments, the inputs get made-up values.
bool feed_inputs(session *self, char *const *arguments, int count);

// bench.c

double seconds_now(void);

// After the first run, which counts as one of those that warm up.
bool bench(session *self, const settings *chosen, double init_seconds, double first_seconds);

// profile.c

bool profile(session *self, const settings *chosen);

#endif
