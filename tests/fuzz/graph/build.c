// From a sketch to an interpreter.

#include <stdlib.h>

#include "engines/convert.h"
#include "graph/arrays.h"
#include "graph/builder.h"
#include "graph/storage.h"
#include "loader/loader.h"
#include "options.h"

enum { MAX_DATA_BYTES = 2 << 20, MAX_STRINGS = 1 << 14, MAX_CHANNELS = 1 << 14 };

static double number_at(const tensor_sketch *tensor, size_t index) {
    const size_t count = tensor->numbers.size / sizeof(double);
    double number = 0;
    if (count > 0) {
        memcpy(&number, tensor->numbers.data + index % count * sizeof number, sizeof number);
    }
    return number;
}

// Integers wrap, so that any numbers make varied bytes.
static void put_number(TfLiteType type, void *to, double number) {
    int64_t integer;
    fl_convert(kTfLiteInt64, &integer, kTfLiteFloat64, &number, 1);
    if (fl_type_in(type, FL_TYPES_COMPLEX)) {
        fl_convert(type, to, kTfLiteComplex128, (double[]){number, number / 2}, 1);
    } else if (fl_type_in(type, FL_TYPES_FLOAT | FL_TYPES_INDEX | FL_TYPE(Bool))) {
        fl_convert(type, to, kTfLiteFloat64, &number, 1);
    } else {
        memcpy(to, &integer, fl_cell_size(type));
    }
}

static void fill_numbers(const tensor_sketch *tensor, size_t first, fl_tensor *values) {
    const size_t size = fl_cell_size(values->type);
    const size_t period = fl_max_size(tensor->numbers.size / sizeof(double), 1) * size;
    char *data = values->data;
    size_t done = 0;
    for (; done < period && done < values->bytes; done += size) {
        put_number(values->type, data + done, number_at(tensor, first++));
    }
    for (; done < values->bytes; done *= 2) {
        memcpy(data + done, data, fl_min_size(done, values->bytes - done));
    }
}

static bool make_strings(const tensor_sketch *tensor, size_t first, fl_tensor *values) {
    fl_bytes samples[MAX_VALUES] = {{(const uint8_t *)"", 0}};
    size_t period = 0;
    fl_proto_reader reader = {tensor->strings};
    for (fl_proto_field field; period < MAX_VALUES && fl_proto_next(&reader, &field);) {
        samples[period++] = field.bytes;
    }
    period = fl_max_size(period, 1);
    const size_t count = fl_tensor_count(values);
    size_t end = (count + 2) * sizeof(int32_t);
    values->bytes = end;
    for (size_t i = 0; i < count && count <= MAX_STRINGS; i++) {
        values->bytes += samples[(first + i) % period].size;
    }
    if (count > MAX_STRINGS || values->bytes > MAX_DATA_BYTES) {
        return false;
    }
    int32_t *offsets = values->data = malloc(values->bytes);
    offsets[0] = (int32_t)count;
    offsets[1] = (int32_t)end;
    for (size_t i = 0; i < count; i++) {
        const fl_bytes text = samples[(first + i) % period];
        if (text.size > 0) {
            memcpy((char *)offsets + end, text.data, text.size);
        }
        end += text.size;
        offsets[2 + i] = (int32_t)end;
    }
    return true;
}

bool sketch_values(const tensor_sketch *tensor, const fl_shape *shape, size_t first,
                   fl_tensor *values) {
    fl_error error;
    *values = (fl_tensor){.type = tensor->type, .name = ""};
    if (fl_shape_from_ints(&error, shape->dims, shape->rank, &values->shape) != FL_OK ||
        fl_tensor_size(&error, values->type, shape, &values->bytes) != FL_OK ||
        values->bytes > MAX_DATA_BYTES || values->type == kTfLiteVariant) {
        return false;
    }
    if (values->type == kTfLiteString) {
        return make_strings(tensor, first, values);
    }
    // The sanitiser lets one byte of an empty block be read.
    values->data = malloc(fl_max_size(values->bytes, 1));
    fill_numbers(tensor, first, values);
    const fl_bytes blob = is_blob(tensor) ? fl_proto_bytes(tensor->strings, 1) : (fl_bytes){0};
    if (blob.size > 0) {
        memcpy(values->data, blob.data, fl_min_size(blob.size, values->bytes));
    }
    return true;
}

bool constants_create(constants *self, const sketch *source) {
    self->count = 0;
    size_t bytes = 0;
    for (int i = 0; i < source->graph_count; i++) {
        const graph_sketch *graph = &source->graphs[i];
        for (int k = 0; k < graph->tensor_count; k++) {
            const tensor_sketch *tensor = &graph->tensors[k];
            if (tensor->role != CONSTANT) {
                continue;
            }
            if (bytes > MAX_DATA_BYTES ||
                !sketch_values(tensor, &tensor->shape, 0, &self->tensors[self->count])) {
                return false;
            }
            bytes += self->tensors[self->count++].bytes;
        }
    }
    return true;
}

void constants_destroy(constants *self) {
    for (size_t i = 0; i < self->count; i++) {
        free(self->tensors[i].data);
    }
}

static TfLiteQuantization make_quantization(const tensor_sketch *tensor) {
    if (tensor->quantization == UNQUANTIZED) {
        return (TfLiteQuantization){kTfLiteNoQuantization};
    }
    if (tensor->quantization == IN_BLOCKS) {
        TfLiteBlockwiseQuantization *blocks = malloc(sizeof *blocks);
        *blocks = (TfLiteBlockwiseQuantization){tensor->block_scales, -1, tensor->block_size};
        return (TfLiteQuantization){kTfLiteBlockwiseQuantization, blocks};
    }
    const bool has_axis = tensor->axis >= 0 && tensor->axis < tensor->shape.rank;
    const int64_t length = has_axis ? tensor->shape.dims[tensor->axis] : 2;
    const int channels =
        tensor->quantization == PER_TENSOR ? 1 : (int)fl_clamp_int(length, 1, MAX_CHANNELS);
    TfLiteAffineQuantization *affine = malloc(sizeof *affine);
    *affine = (TfLiteAffineQuantization){TfLiteFloatArrayCreate(channels),
                                         TfLiteIntArrayCreate(channels), tensor->axis};
    for (int i = 0; i < channels; i++) {
        affine->scale->data[i] = tensor->scale / (float)(1 + i % 3);
        affine->zero_point->data[i] = tensor->zero_point;
    }
    return (TfLiteQuantization){kTfLiteAffineQuantization, affine};
}

static fl_ints ints_of(const indices *list) {
    return (fl_ints){list->at, (size_t)list->count};
}

static fl_status build_node(fl_graph *graph, const node_sketch *node) {
    fl_node_spec spec = {registration_of(node), ints_of(&node->inputs), ints_of(&node->outputs),
                         ints_of(&node->intermediates)};
    if (node->code == kTfLiteBuiltinCustom) {
        spec.custom_data = node->options.data;
        spec.custom_bytes = node->options.size;
    } else {
        FL_TRY(fl_copy_options(graph->module, node->code, builtin_options_of(node),
                               node->options.size, &spec.builtin_data));
    }
    return fl_graph_add_node(graph, &spec);
}

static fl_status build_graph(fl_module *module, const graph_sketch *source,
                             const fl_tensor **next_constant) {
    fl_graph *graph;
    FL_TRY(fl_module_add_graph(module, sketch_text(source->name), &graph));
    for (int i = 0; i < source->tensor_count; i++) {
        const tensor_sketch *tensor = &source->tensors[i];
        fl_tensor_spec spec = {
            .type = tensor->type,
            .dims = {tensor->shape.dims, (size_t)tensor->shape.rank},
            .is_variable = tensor->role == VARIABLE,
            .quantization = make_quantization(tensor),
        };
        if (tensor->role == CONSTANT) {
            const fl_tensor *constant = (*next_constant)++;
            spec.data = constant->data;
            spec.bytes = constant->bytes;
        }
        FL_TRY(fl_graph_add_tensor(graph, &spec));
    }
    for (int i = 0; i < source->node_count; i++) {
        FL_TRY(build_node(graph, &source->nodes[i]));
    }
    return fl_graph_set_boundary(graph, ints_of(&source->inputs), ints_of(&source->outputs));
}

fl_status sketch_build(const sketch *self, const constants *data, fl_interpreter *interpreter) {
    const fl_tensor *next_constant = data->tensors;
    for (int i = 0; i < self->graph_count; i++) {
        FL_TRY(build_graph(&interpreter->module, &self->graphs[i], &next_constant));
    }
    FL_TRY(fl_module_finish(&interpreter->module));
    return fl_interpreter_start(interpreter);
}

void sketch_infer_shapes(sketch *self) {
    static constants data;
    const fl_settings settings = {.threads = 1, .memory_limit = MAX_DATA_BYTES};
    fl_interpreter interpreter;
    fl_entry *entry;
    const fl_status status = fl_interpreter_init(&interpreter, &settings);
    if (constants_create(&data, self) && status == FL_OK &&
        sketch_build(self, &data, &interpreter) == FL_OK &&
        fl_interpreter_entry(&interpreter, 0, &entry) == FL_OK) {
        interpreter.env.limits.milliseconds = 100;
        fl_interpreter_allocate(&interpreter, entry);
        for (int i = 0; i < self->graphs[0].tensor_count; i++) {
            fl_public_get_shape(entry->graph, i, &self->graphs[0].tensors[i].shape);
        }
    }
    fl_interpreter_destroy(&interpreter);
    constants_destroy(&data);
}
