// The parts of flexlite-run. It uses the public API alone.

#ifndef FLEXLITE_RUN_H
#define FLEXLITE_RUN_H

#include <stdbool.h>
#include <stdio.h>

#include "flexlite.h"
#include "tensorflow/lite/c/common.h"

enum { MOST_DIMS = 32 };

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
} session;

typedef struct port {
    const char *name;
    TfLiteTensor *tensor;
} port;

bool open_session(session *self, const char *path, const char *signature, int threads);
void close_session(session *self);
int input_count(const session *self);
int output_count(const session *self);
port input_port(const session *self, int index);
port output_port(const session *self, int index);
bool resize_input(session *self, int index, const int *dims, int rank);
bool allocate(session *self);
bool invoke(session *self);

// inputs.c

// Allocates the tensors and fills the inputs. An argument is FILE.npy or NAME=FILE.npy. With no
// arguments, the inputs get made-up values.
bool feed_inputs(session *self, char *const *arguments, int count);

// bench.c

double seconds_now(void);
bool bench(session *self, double start_seconds);

// profile.c

bool profile(session *self);

#endif
