// A sketch is a model together with its inputs and the way to run it, in a form that is easy to
// change. Constants and inputs repeat a short list of values, so they fit any type and shape.

#ifndef FL_TESTS_SKETCH_H
#define FL_TESTS_SKETCH_H

#include "formats/protobuf.h"
#include "runtime/interpreter.h"

enum {
    MAX_GRAPHS = 16,
    MAX_TENSORS = 250,
    MAX_NODES = 128,
    MAX_INDICES = 64,
    MAX_VALUES = 127,  // A prime, so that rows differ.
    MAX_POINTEES = 2,
};

typedef struct indices {
    int32_t count;
    int32_t at[MAX_INDICES];
} indices;

enum { PLAIN, CONSTANT, VARIABLE };
enum { UNQUANTIZED, PER_TENSOR, PER_CHANNEL, IN_BLOCKS };

typedef struct tensor_sketch {
    uint8_t type;
    uint8_t role;
    uint8_t quantization;
    int8_t axis;
    float scale;
    int32_t zero_point;
    int32_t block_size;
    int32_t block_scales;  // A tensor.
    fl_shape shape;
    fl_bytes numbers;  // Doubles, at any alignment.
    fl_bytes strings;  // A protobuf message, with a field for each.
} tensor_sketch;

// A long vector of bytes, such as a tokeniser's model, is kept whole, as its tensor's one string.
static inline bool is_blob(const tensor_sketch *tensor) {
    return tensor->type == kTfLiteUInt8 && tensor->numbers.size == 0 && tensor->strings.size > 0;
}

typedef struct node_sketch {
    int32_t code;
    fl_bytes name;  // Of a custom op.
    indices inputs;
    indices outputs;
    indices intermediates;
    fl_bytes options;                 // A builtin's struct, or custom options.
    fl_bytes pointees[MAX_POINTEES];  // What the pointers in such a struct lead to.
} node_sketch;

typedef struct graph_sketch {
    fl_bytes name;
    uint8_t is_signature;
    indices inputs;
    indices outputs;
    int32_t tensor_count;
    int32_t node_count;
    tensor_sketch tensors[MAX_TENSORS];
    node_sketch nodes[MAX_NODES];
} graph_sketch;

// Zeroed, it asks for the best kernels and the optimiser.
typedef struct run_sketch {
    uint8_t isa_cap;  // 0, or the place of a level in fl_isa_levels plus 1.
    uint8_t is_unoptimized;
    uint8_t keeps_all;
    uint8_t extra_threads;
    int32_t resized_from;  // The dimensions of inputs that have this size are resized.
    int32_t resized_to;
    uint16_t failing_request;  // These two count from 1.
    uint16_t cancelling_poll;
} run_sketch;

typedef struct sketch {
    run_sketch run;
    int32_t graph_count;
    graph_sketch graphs[MAX_GRAPHS];
} sketch;

// sketch.c

// Zeroed memory for the parts of sketches, which lasts until the next sketch_forget.
void *sketch_alloc(size_t bytes);
void sketch_forget(void);
fl_bytes sketch_copy(const void *data, size_t bytes);
const char *sketch_text(fl_bytes text);

// False if the bytes are not a sketch. It does not borrow them.
bool sketch_read(sketch *self, const uint8_t *data, size_t size);

// Returns the size, or 0 if there is no room.
size_t sketch_write(sketch *self, uint8_t *data, size_t capacity);

// These return -1 or NULL, or do nothing, when there is no room.
int add_tensor(graph_sketch *graph, const tensor_sketch *tensor);
node_sketch *add_node(graph_sketch *graph, const node_sketch *node);
graph_sketch *add_graph(sketch *self);
void add_index(indices *list, int index);

int find_index(const indices *list, int index);
void remove_index(indices *list, int place);

TfLiteRegistration registration_of(const node_sketch *node);

// build.c

// The data of a constant or an input in that shape, starting at value `first`, in a block of
// exactly its size for the caller to free. False if it would be large.
bool sketch_values(const tensor_sketch *tensor, const fl_shape *shape, size_t first,
                   fl_tensor *values);

// The constants of a sketch, which must outlive its interpreters.
typedef struct constants {
    size_t count;
    fl_tensor tensors[MAX_GRAPHS * MAX_TENSORS];
} constants;

bool constants_create(constants *self, const sketch *source);  // Destroy them either way.
void constants_destroy(constants *self);

// Fills the module of a new interpreter, and starts that.
fl_status sketch_build(const sketch *self, const constants *data, fl_interpreter *interpreter);

// Gives the results in the main graph the shapes that they turn out to have.
void sketch_infer_shapes(sketch *self);

#endif
