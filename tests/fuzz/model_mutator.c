// Changes what a model says and leaves its structure whole, so that most mutants pass the loader
// and reach the ops.

#include <float.h>
#include <math.h>

#include "formats/flatbuffer.h"
#include "libfuzzer.h"

// Field numbers of the schema.
enum { MODEL_SUBGRAPHS = 2, MODEL_BUFFERS = 4, BUFFER_DATA = 0 };
enum { SUBGRAPH_TENSORS = 0, SUBGRAPH_NODES = 3 };
enum { TENSOR_SHAPE = 0, TENSOR_TYPE = 1, TENSOR_QUANTIZATION = 4 };
enum { QUANT_SCALES = 2, QUANT_ZERO_POINTS = 3 };
enum { NODE_INPUTS = 1, NODE_OPTIONS = 4, NODE_CUSTOM_OPTIONS = 5, NODE_SECOND_OPTIONS = 12 };

enum { WORD = sizeof(int32_t), TYPE_COUNT = 23 };

typedef struct mutator {
    uint64_t state;
    uint8_t *data;
    fl_bytes file;
} mutator;

static size_t below(mutator *self, size_t count) {
    self->state = self->state * UINT64_C(6364136223846793005) + 1;
    return count > 0 ? (size_t)(self->state >> 33) % count : 0;
}

static int64_t some_int(mutator *self) {
    static const int64_t extremes[] = {INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, 1 << 16,
                                       1 << 30,   46341,     255,       -129,      33};
    return below(self, 4) ? (int64_t)below(self, 12) - 3
                          : extremes[below(self, FL_COUNT(extremes))];
}

static float some_float(mutator *self) {
    static const float values[] = {0, -1, 0.5F, 1e-30F, 3e9F, 1e20F, FLT_MAX, -INFINITY, NAN};
    return values[below(self, FL_COUNT(values))];
}

static void put(mutator *self, const uint8_t *at, const void *value, size_t width) {
    if (at && fl_bytes_contain(self->file, (size_t)(at - self->file.data), 1, width)) {
        memcpy(self->data + (at - self->file.data), value, width);
    }
}

static void put_int(mutator *self, const uint8_t *at, size_t width) {
    put(self, at, &(int64_t){some_int(self)}, width);
}

static void put_number(mutator *self, const uint8_t *at, size_t width) {
    if (width == WORD && below(self, 3) == 0) {
        put(self, at, &(float){some_float(self)}, width);
    } else {
        put_int(self, at, width);
    }
}

static fl_flat_table any_table(mutator *self, fl_flat_table parent, int field) {
    const fl_flat_vector tables = fl_flat_tables(parent, field);
    return tables.count ? fl_flat_table_at(tables, below(self, tables.count))
                        : (fl_flat_table){parent.buffer};
}

static const uint8_t *any_item(mutator *self, fl_flat_vector vector) {
    return vector.count ? vector.data + below(self, vector.count) * vector.width : NULL;
}

static const uint8_t *field_at(const mutator *self, fl_flat_table table, size_t field) {
    const size_t offset =
        field < table.field_count ? fl_read_unsigned(table.offsets + 2 * field, 2) : 0;
    return offset ? self->file.data + table.position + offset : NULL;
}

static void shorten(mutator *self, fl_flat_vector vector) {
    if (vector.count) {
        put(self, vector.data - WORD, &(size_t){vector.count - 1}, WORD);
    }
}

// Changing a size or a type wherever it occurs keeps the operands in agreement.
static void replace_everywhere(mutator *self, fl_flat_table graph, fl_flat_table example) {
    const uint8_t *dim = any_item(self, fl_flat_scalars(example, TENSOR_SHAPE, WORD));
    const bool of_type = !dim || below(self, 3) == 0;
    const uint64_t from =
        of_type ? fl_flat_unsigned(example, TENSOR_TYPE, 1) : fl_read_unsigned(dim, WORD);
    const int64_t to = of_type ? (int64_t)below(self, TYPE_COUNT) : some_int(self);
    const fl_flat_vector tensors = fl_flat_tables(graph, SUBGRAPH_TENSORS);
    for (size_t i = 0; i < tensors.count; i++) {
        const fl_flat_table tensor = fl_flat_table_at(tensors, i);
        if (of_type && fl_flat_unsigned(tensor, TENSOR_TYPE, 1) == from) {
            put(self, field_at(self, tensor, TENSOR_TYPE), &to, 1);
        }
        const fl_flat_vector shape = fl_flat_scalars(tensor, TENSOR_SHAPE, WORD);
        for (size_t axis = 0; !of_type && axis < shape.count; axis++) {
            if (fl_flat_unsigned_at(shape, axis) == from) {
                put(self, shape.data + axis * WORD, &to, WORD);
            }
        }
    }
}

static void mutate_tensor(mutator *self, fl_flat_table graph) {
    const fl_flat_table tensor = any_table(self, graph, SUBGRAPH_TENSORS);
    const fl_flat_table quantization = fl_flat_child(tensor, TENSOR_QUANTIZATION);
    const fl_flat_vector scales = fl_flat_scalars(quantization, QUANT_SCALES, WORD);
    switch (below(self, scales.count ? 8 : 6)) {
    case 0:
        put_int(self, any_item(self, fl_flat_scalars(tensor, TENSOR_SHAPE, WORD)), WORD);
        break;
    case 1:
        shorten(self, fl_flat_scalars(tensor, TENSOR_SHAPE, WORD));
        break;
    case 2:
        put(self, field_at(self, tensor, TENSOR_TYPE), &(size_t){below(self, TYPE_COUNT)}, 1);
        break;
    case 6:
        put(self, any_item(self, scales), &(float){some_float(self)}, WORD);
        break;
    case 7:
        put_int(self, any_item(self, fl_flat_scalars(quantization, QUANT_ZERO_POINTS, 8)), 8);
        break;
    default:
        replace_everywhere(self, graph, tensor);
    }
}

static void mutate_node(mutator *self, fl_flat_table graph) {
    const fl_flat_table node = any_table(self, graph, SUBGRAPH_NODES);
    const fl_flat_vector inputs = fl_flat_scalars(node, NODE_INPUTS, WORD);
    const fl_bytes custom = fl_flat_bytes(node, NODE_CUSTOM_OPTIONS);
    const fl_flat_table options =
        fl_flat_child(node, below(self, 4) ? NODE_OPTIONS : NODE_SECOND_OPTIONS);
    const size_t choice = below(self, 8);
    if (choice == 0) {
        shorten(self, inputs);
    } else if (choice < 3) {
        const size_t tensor = below(self, fl_flat_tables(graph, SUBGRAPH_TENSORS).count + 1) - 1;
        put(self, any_item(self, inputs), &tensor, WORD);
    } else if (custom.size > 0) {
        // The small bytes of a NodeDef or a map are its numbers, flags and lengths.
        const uint8_t *at = custom.data + below(self, custom.size);
        while (at > custom.data && (*at > 9 || below(self, 2))) {
            at--;
        }
        put(self, at, &(size_t){below(self, 2) ? below(self, 6) : below(self, 128)}, 1);
    } else {
        put_number(self, field_at(self, options, below(self, options.field_count)),
                   below(self, 2) ? WORD : 1);
    }
}

static void mutate_constant(mutator *self, fl_flat_table model) {
    const fl_bytes data = fl_flat_bytes(any_table(self, model, MODEL_BUFFERS), BUFFER_DATA);
    const size_t width = below(self, 3) ? WORD : sizeof(int64_t);
    if (data.size >= width) {
        put_number(self, data.data + below(self, data.size / width) * width, width);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    mutator self = {seed, data, {data, size}};
    if (below(&self, 8) == 0) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    fl_flatbuffer buffer = fl_flatbuffer_open(self.file);
    const fl_flat_table model = fl_flatbuffer_root(&buffer);
    const size_t choice = below(&self, 4);
    if (choice == 0) {
        mutate_constant(&self, model);
    } else if (choice == 1) {
        mutate_node(&self, any_table(&self, model, MODEL_SUBGRAPHS));
    } else {
        mutate_tensor(&self, any_table(&self, model, MODEL_SUBGRAPHS));
    }
    return size;
}
