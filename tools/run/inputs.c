// Matches the files on the command line to the model's inputs.

#include <stdlib.h>
#include <string.h>

#include "run.h"

static bool list_inputs(const session *self) {
    for (int i = 0; i < input_count(self); i++) {
        const port input = input_port(self, i);
        fputs("  ", stderr);
        print_heading(stderr, input.name, input.tensor->type, input.tensor->dims->data,
                      input.tensor->dims->size);
        fputc('\n', stderr);
    }
    return false;
}

// Reads a shape as far as a colon or the end, and moves `*text` there.
static bool parse_shape(const char **text, int dims[MOST_DIMS], int *rank) {
    for (*rank = 0; *rank < MOST_DIMS; ++*text) {
        char *end;
        const long size = strtol(*text, &end, 10);
        if (end == *text || size < 0 || size > INT32_MAX) {
            return false;
        }
        dims[(*rank)++] = (int)size;
        *text = end;
        if (*end != ',') {
            return *end == ':' || *end == '\0';
        }
    }
    return false;
}

// Reads a name as far as a comma or the end, and moves `*text` past that. -1 if no input has it.
static int take_input_name(const session *self, const char **text) {
    const char *name = *text;
    const size_t length = strcspn(name, ",");
    *text += length + (name[length] == ',');
    for (int i = 0; i < input_count(self); i++) {
        const char *other = input_port(self, i).name;
        if (strlen(other) == length && strncmp(other, name, length) == 0) {
            return i;
        }
    }
    return -1;
}

bool set_input_shapes(session *self, const char *names, const char *shapes) {
    const char *rest = shapes;
    for (int place = 0; rest; place++) {
        int dims[MOST_DIMS];
        int rank;
        if (!parse_shape(&rest, dims, &rank)) {
            return complain("--input_layer_shape is '%s', but must be as in 1,8,8:1,4", shapes);
        }
        const int input = names ? take_input_name(self, &names) : place;
        if (input < 0 || input >= input_count(self)) {
            complain("shape %d of --input_layer_shape is for none of the inputs:", place + 1);
            return list_inputs(self);
        }
        if (!resize_input(self, input, dims, rank)) {
            return false;
        }
        rest = *rest == ':' ? rest + 1 : NULL;
    }
    return true;
}

// The input that NAME=FILE names, or -1. Then `*path` is the FILE.
static int named_input(const session *self, const char *argument, const char **path) {
    for (int i = 0; i < input_count(self); i++) {
        const char *name = input_port(self, i).name;
        if (strncmp(argument, name, strlen(name)) == 0 && argument[strlen(name)] == '=') {
            *path = argument + strlen(name) + 1;
            return i;
        }
    }
    return -1;
}

// Files without a name go to the remaining inputs in order.
static bool assign_paths(const session *self, char *const *arguments, int count,
                         const char **paths) {
    for (int i = 0; i < count; i++) {
        const char *path;
        const int input = named_input(self, arguments[i], &path);
        if (input >= 0 && paths[input]) {
            return complain("input '%s' is given twice", input_port(self, input).name);
        }
        if (input >= 0) {
            paths[input] = path;
        }
    }
    for (int i = 0, next = 0; i < count; i++) {
        const char *path;
        if (named_input(self, arguments[i], &path) < 0) {
            while (paths[next]) {
                next++;
            }
            paths[next] = arguments[i];
        }
    }
    return true;
}

// Whether the two shapes differ only by axes of length 1, as an image does from a batch of one.
static bool same_but_for_unit_axes(const array *values, const TfLiteIntArray *dims) {
    int k = 0;
    for (int axis = 0; axis < dims->size; axis++) {
        while (k < values->rank && values->dims[k] == 1) {
            k++;
        }
        if (dims->data[axis] != 1 && (k == values->rank || values->dims[k++] != dims->data[axis])) {
            return false;
        }
    }
    while (k < values->rank && values->dims[k] == 1) {
        k++;
    }
    return k == values->rank;
}

static bool fit_input(session *self, int index, const char *path, const array *values) {
    const port input = input_port(self, index);
    const TfLiteIntArray *dims = input.tensor->dims;
    if (values->type != input.tensor->type) {
        complain("%s has the wrong type for input %d; convert it with numpy's astype:", path,
                 index);
        print_heading(stderr, "  the file is", values->type, values->dims, values->rank);
        fputs("\n  the input is ", stderr);
        print_heading(stderr, input.name, input.tensor->type, dims->data, dims->size);
        fputc('\n', stderr);
        return false;
    }
    if (values->rank < dims->size && same_but_for_unit_axes(values, dims)) {
        return true;
    }
    return resize_input(self, index, values->dims, values->rank);
}

static bool fill_input(TfLiteTensor *tensor, const void *data, size_t bytes) {
    return TfLiteTensorRealloc(bytes, tensor) == kTfLiteOk &&
           TfLiteTensorCopyFromBuffer(tensor, data, bytes) == kTfLiteOk;
}

static bool feed_files(session *self, const char **paths, array *arrays) {
    for (int i = 0; i < input_count(self); i++) {
        if (!read_npy(paths[i], &arrays[i]) || !fit_input(self, i, paths[i], &arrays[i])) {
            return false;
        }
    }
    bool ok = allocate(self);
    for (int i = 0; ok && i < input_count(self); i++) {
        ok = fill_input(input_port(self, i).tensor, arrays[i].data, arrays[i].bytes);
    }
    return ok;
}

static bool fill_with_empty_strings(TfLiteTensor *tensor) {
    size_t count = 1;
    for (int axis = 0; axis < tensor->dims->size; axis++) {
        count *= (size_t)tensor->dims->data[axis];
    }
    if (count > INT32_MAX / sizeof(int32_t) - 2) {
        return complain("input '%s' has too many strings", tensor->name);
    }
    if (TfLiteTensorRealloc((count + 2) * sizeof(int32_t), tensor) != kTfLiteOk) {
        return false;
    }
    tensor->data.i32[0] = (int32_t)count;
    for (size_t i = 0; i <= count; i++) {
        tensor->data.i32[1 + i] = (int32_t)tensor->bytes;
    }
    return true;
}

// Noise for what may be a signal, and zeros for what may be an index.
static bool make_up_input(TfLiteTensor *tensor) {
    if (tensor->type == kTfLiteString) {
        return fill_with_empty_strings(tensor);
    }
    const bool is_float = tensor->type == kTfLiteFloat32;
    const bool is_byte = tensor->type == kTfLiteInt8 || tensor->type == kTfLiteUInt8;
    uint32_t noise = 1;
    for (size_t i = 0; (is_float || is_byte) && i < tensor->bytes / element_size(tensor->type);
         i++) {
        noise = noise * 1664525 + 1013904223;
        if (is_float) {
            tensor->data.f[i] = (float)(noise >> 8) * 0x1p-24F;
        } else {
            tensor->data.uint8[i] = (uint8_t)(noise >> 24);
        }
    }
    return true;
}

bool feed_inputs(session *self, char *const *arguments, int count) {
    if (count == 0) {
        bool ok = allocate(self);
        for (int i = 0; ok && i < input_count(self); i++) {
            ok = make_up_input(input_port(self, i).tensor);
        }
        return ok;
    }
    if (count != input_count(self)) {
        complain("the number of files is %d, but of inputs %d:", count, input_count(self));
        return list_inputs(self);
    }
    const char **paths = calloc((size_t)count, sizeof *paths);
    array *arrays = calloc((size_t)count, sizeof *arrays);
    const bool ok = paths && arrays ? assign_paths(self, arguments, count, paths) &&
                                          feed_files(self, paths, arrays)
                                    : complain("out of memory");
    for (int i = 0; arrays && i < count; i++) {
        free(arrays[i].data);
    }
    free(arrays);
    free(paths);
    return ok;
}
