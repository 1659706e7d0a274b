#include "sketch.h"

#include <stdalign.h>
#include <stdlib.h>

enum { STORE_BYTES = 64 << 20 };

static alignas(max_align_t) char store[STORE_BYTES];
static size_t stored;

void *sketch_alloc(size_t bytes) {
    char *block = store + stored;
    stored += fl_round_up(bytes, alignof(max_align_t));
    if (stored > STORE_BYTES) {
        abort();
    }
    return memset(block, 0, bytes);
}

void sketch_forget(void) {
    stored = 0;
}

// A NUL follows the copy.
fl_bytes sketch_copy(const void *data, size_t bytes) {
    uint8_t *copy = sketch_alloc(bytes + 1);
    return (fl_bytes){bytes > 0 ? memcpy(copy, data, bytes) : copy, bytes};
}

const char *sketch_text(fl_bytes text) {
    return (const char *)sketch_copy(text.data, text.size).data;
}

// One set of functions both reads and writes.
typedef struct archive {
    uint8_t *next;
    size_t left;
    bool is_writing;
    bool has_failed;
} archive;

static void *advance(archive *file, size_t bytes) {
    file->has_failed |= bytes > file->left;
    if (file->has_failed) {
        return NULL;
    }
    file->left -= bytes;
    file->next += bytes;
    return file->next - bytes;
}

static void transfer(archive *file, void *field, size_t bytes) {
    void *place = advance(file, bytes);
    if (place) {
        memcpy(file->is_writing ? place : field, file->is_writing ? field : place, bytes);
    }
}

static void transfer_int(archive *file, int32_t *value, int low, int high) {
    int16_t narrow = (int16_t)*value;
    transfer(file, &narrow, sizeof narrow);
    file->has_failed |= narrow < low || narrow > high;
    *value = file->has_failed ? 0 : narrow;
}

static void transfer_bytes(archive *file, fl_bytes *bytes) {
    uint32_t size = (uint32_t)bytes->size;
    transfer(file, &size, sizeof size);
    uint8_t *place = advance(file, size);
    if (!file->is_writing) {
        *bytes = (fl_bytes){place, place ? size : 0};
    } else if (place && size > 0) {
        memcpy(place, bytes->data, size);
    }
}

static void transfer_indices(archive *file, indices *list, int low, const graph_sketch *graph) {
    transfer_int(file, &list->count, 0, MAX_INDICES);
    for (int i = 0; i < list->count; i++) {
        transfer_int(file, &list->at[i], low, graph->tensor_count - 1);
    }
}

static void transfer_tensor(archive *file, tensor_sketch *tensor) {
    transfer(file, tensor, offsetof(tensor_sketch, shape));
    file->has_failed |= !fl_type_in(tensor->type, FL_TYPES_ANY);
    transfer_int(file, &tensor->shape.rank, 0, FL_MAX_RANK);
    transfer(file, tensor->shape.dims, (size_t)tensor->shape.rank * sizeof(int32_t));
    transfer_bytes(file, &tensor->numbers);
    transfer_bytes(file, &tensor->strings);
}

static void transfer_node(archive *file, node_sketch *node, const graph_sketch *graph) {
    transfer_int(file, &node->code, 0, INT16_MAX);
    transfer_bytes(file, &node->name);
    transfer_indices(file, &node->inputs, kTfLiteOptionalTensor, graph);
    transfer_indices(file, &node->outputs, 0, graph);
    transfer_indices(file, &node->intermediates, 0, graph);
    transfer_bytes(file, &node->options);
    for (int i = 0; i < MAX_POINTEES; i++) {
        transfer_bytes(file, &node->pointees[i]);
    }
}

static void transfer_graph(archive *file, graph_sketch *graph) {
    transfer_bytes(file, &graph->name);
    transfer(file, &graph->is_signature, sizeof graph->is_signature);
    transfer_int(file, &graph->tensor_count, 0, MAX_TENSORS);
    for (int i = 0; i < graph->tensor_count; i++) {
        transfer_tensor(file, &graph->tensors[i]);
    }
    transfer_int(file, &graph->node_count, 0, MAX_NODES);
    for (int i = 0; i < graph->node_count; i++) {
        transfer_node(file, &graph->nodes[i], graph);
    }
    transfer_indices(file, &graph->inputs, 0, graph);
    transfer_indices(file, &graph->outputs, 0, graph);
}

static bool transfer_sketch(archive *file, sketch *self) {
    transfer(file, &self->run, sizeof self->run);
    transfer_int(file, &self->graph_count, 1, MAX_GRAPHS);
    for (int i = 0; i < self->graph_count; i++) {
        transfer_graph(file, &self->graphs[i]);
    }
    return !file->has_failed;
}

bool sketch_read(sketch *self, const uint8_t *data, size_t size) {
    return transfer_sketch(&(archive){(uint8_t *)sketch_copy(data, size).data, size}, self);
}

size_t sketch_write(sketch *self, uint8_t *data, size_t capacity) {
    uint8_t *written = sketch_alloc(capacity);
    archive file = {written, capacity, .is_writing = true};
    const size_t size = transfer_sketch(&file, self) ? capacity - file.left : 0;
    memcpy(data, written, size);
    return size;
}

int add_tensor(graph_sketch *graph, const tensor_sketch *tensor) {
    if (graph->tensor_count == MAX_TENSORS) {
        return -1;
    }
    graph->tensors[graph->tensor_count] = *tensor;
    return graph->tensor_count++;
}

node_sketch *add_node(graph_sketch *graph, const node_sketch *node) {
    if (graph->node_count == MAX_NODES) {
        return NULL;
    }
    graph->nodes[graph->node_count] = *node;
    return &graph->nodes[graph->node_count++];
}

graph_sketch *add_graph(sketch *self) {
    if (self->graph_count == MAX_GRAPHS) {
        return NULL;
    }
    return memset(&self->graphs[self->graph_count++], 0, offsetof(graph_sketch, tensors));
}

void add_index(indices *list, int index) {
    if (list->count < MAX_INDICES) {
        list->at[list->count++] = index;
    }
}

int find_index(const indices *list, int index) {
    int place = list->count - 1;
    while (place >= 0 && list->at[place] != index) {
        place--;
    }
    return place;
}

void remove_index(indices *list, int place) {
    if (place >= 0 && place < list->count) {
        list->count--;
        memmove(&list->at[place], &list->at[place + 1],
                (size_t)(list->count - place) * sizeof list->at[0]);
    }
}

TfLiteRegistration registration_of(const node_sketch *node) {
    return (TfLiteRegistration){
        .builtin_code = node->code,
        .custom_name = node->code == kTfLiteBuiltinCustom ? sketch_text(node->name) : NULL,
        .version = 1,
    };
}
