#include "graph/builder.h"

#include <math.h>
#include <stdlib.h>

#include "check.h"
#include "graph/arrays.h"

#define INTS(...) \
    ((fl_ints){(const int32_t[]){__VA_ARGS__}, FL_COUNT(((const int32_t[]){__VA_ARGS__}))})
#define CHECK_REFUSED(status, message) \
    (CHECK_EQUAL(status, FL_INVALID), CHECK_CONTAINS(error.text, message))

static fl_error error;
static fl_memory memory;
static fl_memory callers_memory;
static fl_module module = {.memory = &memory};
static fl_graph *graph;

static const float values[] = {1, 2, 3, 4};

static void end_module(void) {
    fl_module_destroy(&module);
    CHECK_EQUAL(memory.used, 0);
    memory = fl_memory_default(&error);
    callers_memory = memory;
}

static void start_module(void) {
    end_module();
    CHECK_EQUAL(fl_module_add_graph(&module, "main", &graph), FL_OK);
}

// Adds a tensor named 't' to a new module.
static fl_status add_alone(fl_tensor_spec spec) {
    start_module();
    spec.name = "t";
    return fl_graph_add_tensor(graph, &spec);
}

static TfLiteIntArray *array_of(fl_ints ints) {
    return fl_int_array_create(&callers_memory, ints.data, ints.count);
}

static void *block_of(const void *contents, size_t size) {
    void *block = fl_alloc_public(&callers_memory, 1, size);
    return block ? memcpy(block, contents, size) : NULL;
}

static fl_tensor_spec quantized(fl_ints dims, const float *scales, size_t count,
                                fl_ints zero_points, int axis) {
    const TfLiteAffineQuantization affine = {fl_float_array_create(&callers_memory, scales, count),
                                             array_of(zero_points), axis};
    return (fl_tensor_spec){
        .type = kTfLiteInt8,
        .dims = dims,
        .quantization = {kTfLiteAffineQuantization, block_of(&affine, sizeof affine)}};
}

static void test_public_fields(void) {
    CHECK_EQUAL(add_alone((fl_tensor_spec){kTfLiteFloat32, .dims = INTS(1, 3),
                                           .dims_signature = INTS(-1, 3)}),
                FL_OK);
    const TfLiteTensor *first = graph->context.tensors;
    CHECK(graph->context.impl_ == graph && first->data.raw == NULL);
    CHECK(first->bytes == 12 && first->allocation_type == kTfLiteArenaRw);
    CHECK(first->dims->data[1] == 3 && first->dims_signature->data[0] == -1);
    CHECK_EQUAL(first->buffer_handle, kTfLiteNullBufferHandle);
    CHECK_EQUAL(fl_graph_add_tensor(graph, &(fl_tensor_spec){.type = kTfLiteVariant}), FL_OK);
    CHECK_EQUAL(graph->context.tensors[1].allocation_type, kTfLiteDynamic);
    CHECK_EQUAL(graph->extras[1].declared.name[0], '\0');
    graph->context.tensors[1].data.raw = malloc(1);
    graph->extras[0].storage = fl_alloc(&memory, 12, 1);
    CHECK_EQUAL(add_alone((fl_tensor_spec){kTfLiteInt16, .is_variable = true}), FL_OK);
    CHECK_EQUAL(graph->context.tensors->allocation_type, kTfLiteArenaRwPersistent);
}

static void test_constants(void) {
    fl_tensor_spec spec = {kTfLiteFloat32, .dims = INTS(4), .data = values, .bytes = sizeof values};
    CHECK_EQUAL(add_alone(spec), FL_OK);
    CHECK(graph->extras->declared.data == values &&
          graph->extras->declared.constancy == FL_CONSTANT);
    CHECK_EQUAL(graph->context.tensors->allocation_type, kTfLiteMmapRo);

    float room[5];
    spec.data = memcpy((char *)room + 1, values, sizeof values);
    CHECK_EQUAL(add_alone(spec), FL_OK);
    const float *copy = graph->extras->declared.data;
    CHECK((uintptr_t)copy % sizeof(float) == 0 && copy[3] == 4);
    CHECK(graph->context.tensors->data.f == copy);
}

static void test_bad_tensors(void) {
    const int32_t unordered[] = {1, 13, 12, 0};
    const struct {
        fl_tensor_spec spec;
        const char *message;
    } cases[] = {
        {{.type = (TfLiteType)24}, "tensor 0 't': type 24 is unknown"},
        {{kTfLiteBool, .dims = INTS(2, -1)}, "dimension 1 would be -1, which is negative"},
        {{kTfLiteBool, .dims = INTS(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)},
         "rank 13 passes the limit of 12"},
        {{kTfLiteBool, .dims = INTS(0, INT32_MAX, INT32_MAX)}, "is too large"},
        {{kTfLiteBool, .dims_signature = INTS(-2)}, "of the shape signature is -2"},
        {{kTfLiteInt4, .dims = INTS(5), .data = values, .bytes = 2},
         "int4[5] needs 3 bytes, but the data has 2"},
        {{kTfLiteString, .data = unordered, .bytes = 16}, "string offset 1 is 12"},
        {{kTfLiteResource, .data = values, .bytes = 4}, "a resource tensor cannot be a constant"},
        {{kTfLiteString, .is_variable = true}, "a string tensor cannot be a variable"},
        {{kTfLiteBool, .data = values, .is_variable = true},
         "a variable cannot have constant data"},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        CHECK_REFUSED(add_alone(cases[i].spec), cases[i].message);
    }
}

static void test_quantization(void) {
    CHECK_EQUAL(add_alone(quantized(INTS(3), values + 1, 1, INTS(-7), 0)), FL_OK);
    CHECK(graph->context.tensors->params.scale == 2 &&
          graph->context.tensors->params.zero_point == -7);

    // The description outlives the arrays that a client frees.
    CHECK_EQUAL(add_alone(quantized(INTS(2), values, 2, INTS(0, 5), 3)), FL_OK);
    CHECK(graph->context.tensors->params.scale == 0);
    fl_quantization_free(graph->context.tensors->quantization);
    graph->context.tensors->quantization = (TfLiteQuantization){0};
    const fl_quant *quant = &graph->extras->declared.quant;
    CHECK(quant->channels == 2 && quant->axis == 0);
    CHECK(quant->scales[1] == 2 && quant->zero_points[1] == 5);

    CHECK_EQUAL(add_alone(quantized(INTS(3), &(float){0}, 1, INTS(0), 0)), FL_OK);
    CHECK_REFUSED(add_alone(quantized(INTS(3), &(float){NAN}, 1, INTS(0), 0)), "not finite");
    CHECK_REFUSED(add_alone(quantized(INTS(3), values, 1, INTS(128), 0)),
                  "zero point 128 is out of range for int8");
    CHECK_REFUSED(add_alone(quantized(INTS(3), values, 3, INTS(0, 0), 0)),
                  "3 scales and 2 zero points");
    CHECK_REFUSED(add_alone(quantized(INTS(2, 3), values, 2, INTS(0, 0), 1)),
                  "2 scales do not fit dimension 1 of the shape [2,3]");
    CHECK_REFUSED(add_alone(quantized(INTS(2, 3), values, 2, INTS(0, 0), 2)),
                  "quantised dimension 2 is out of range");
}

static fl_status finish_blockwise(TfLiteBlockwiseQuantization params) {
    const TfLiteQuantization quantization = {kTfLiteBlockwiseQuantization,
                                             block_of(&params, sizeof params)};
    FL_TRY(add_alone(
        (fl_tensor_spec){kTfLiteInt4, .dims = INTS(1, 32), .quantization = quantization}));
    FL_TRY(fl_graph_add_tensor(graph, &(fl_tensor_spec){.type = kTfLiteFloat16}));
    return fl_module_finish(&module);
}

static void test_blockwise(void) {
    CHECK_EQUAL(finish_blockwise((TfLiteBlockwiseQuantization){1, -1, 32, 0}), FL_OK);
    CHECK_EQUAL(graph->extras->declared.quant.channels, 0);
    CHECK_REFUSED(finish_blockwise((TfLiteBlockwiseQuantization){1, -1, 0, 0}), "blocks of 0");
    CHECK_REFUSED(finish_blockwise((TfLiteBlockwiseQuantization){2, -1, 32, 0}),
                  "its scales are in tensor 2");
    CHECK_REFUSED(finish_blockwise((TfLiteBlockwiseQuantization){0, -1, 32, 0}),
                  "are not floating-point");
}

// Two rows of four, compressed in blocks along the rows.
static fl_status add_sparse(TfLiteType type, const void *data, size_t bytes, int block,
                            fl_ints segments, fl_ints indices) {
    const TfLiteDimensionMetadata levels[] = {
        {kTfLiteDimDense, .dense_size = 2},
        {kTfLiteDimSparseCSR, 0, array_of(segments), array_of(indices)},
        {kTfLiteDimDense, .dense_size = block},
    };
    const TfLiteSparsity sparsity = {array_of(INTS(0, 1, 2)), array_of(INTS(1)),
                                     block_of(levels, sizeof levels), 3};
    return add_alone((fl_tensor_spec){type, .dims = INTS(2, 4), .data = data, .bytes = bytes,
                                      .sparsity = block_of(&sparsity, sizeof sparsity)});
}

static void test_sparsity(void) {
    const fl_ints segments = INTS(0, 1, 2);
    const fl_ints indices = INTS(1, 0);
    CHECK_EQUAL(add_sparse(kTfLiteInt8, "\1\2\3\4", 4, 2, segments, indices), FL_OK);
    CHECK(memcmp(graph->extras->declared.data, "\0\0\1\2\3\4\0\0", 8) == 0);
    CHECK(graph->extras->declared.bytes == 8 && graph->context.tensors->bytes == 4);
    CHECK_EQUAL(add_sparse(kTfLiteInt4, "\x21", 1, 1, segments, indices), FL_OK);
    CHECK(memcmp(graph->extras->declared.data, "\x10\0\x02\0", 4) == 0);

    CHECK_REFUSED(add_sparse(kTfLiteInt8, values, 3, 2, segments, indices),
                  "3 bytes are too few for 4 sparse values");
    CHECK_REFUSED(add_sparse(kTfLiteInt8, values, 4, 3, segments, indices),
                  "blocks of 3 do not divide axis 1");
    CHECK_REFUSED(add_sparse(kTfLiteInt8, values, 4, 2, segments, INTS(2, 0)),
                  "sparse dimension 1: index 2 is out of range for size 2");
    CHECK_REFUSED(add_sparse(kTfLiteInt8, values, 4, 2, INTS(0, 2, 1), indices),
                  "segment bound 2 is 1");
    CHECK_REFUSED(add_sparse(kTfLiteInt8, values, 4, 2, INTS(0, 1), indices),
                  "2 segment bounds and 2 indices for 2 segments");
}

enum { INPUT, CONSTANT, VARIABLE, MIDDLE, OUTPUT, UNPRODUCED, TENSOR_COUNT };

static fl_status add_node(fl_ints inputs, fl_ints outputs) {
    const fl_node_spec spec = {
        {.builtin_code = kTfLiteBuiltinAdd}, .inputs = inputs, .outputs = outputs};
    return fl_graph_add_node(graph, &spec);
}

// Builds all but the nodes of a graph.
static fl_status add_tensors(void) {
    static const char *const names[] = {"in", "constant", "variable", "middle", "out", NULL};
    for (int i = 0; i < TENSOR_COUNT; i++) {
        const fl_tensor_spec spec = {kTfLiteFloat32, names[i],
                                     .data = i == CONSTANT ? values : NULL, .bytes = sizeof values,
                                     .is_variable = i == VARIABLE};
        FL_TRY(fl_graph_add_tensor(graph, &spec));
    }
    return fl_graph_set_boundary(graph, INTS(INPUT), INTS(OUTPUT, INPUT, CONSTANT, OUTPUT));
}

// The node comes before one that makes the output.
static fl_status finish_with_node(fl_ints inputs, fl_ints outputs) {
    FL_TRY(add_tensors());
    FL_TRY(add_node(inputs, outputs));
    FL_TRY(add_node(INTS(MIDDLE, UNPRODUCED, kTfLiteOptionalTensor), INTS(OUTPUT)));
    return fl_module_finish(&module);
}

static void test_wiring(void) {
    start_module();
    CHECK_EQUAL(finish_with_node(INTS(INPUT, VARIABLE), INTS(MIDDLE)), FL_OK);
    CHECK(graph->plan->size == 2 && graph->plan->data[1] == 1);
    static const struct {
        int input;
        int output;
        const char *message;
    } cases[] = {
        {6, MIDDLE, "node 0 (ADD): input 0 is tensor 6, but there are 6 tensors"},
        {-2, MIDDLE, "input 0 is tensor -2"},
        {INPUT, -1, "output 0 is tensor -1"},
        {INPUT, CONSTANT, "it writes tensor 1 'constant', which is a constant"},
        {INPUT, VARIABLE, "which is a variable"},
        {CONSTANT, INPUT, "which is an input of the graph"},
        {INPUT, OUTPUT,
         "node 1 (ADD): it writes tensor 4 'out', which node 0 has produced already"},
        {OUTPUT, MIDDLE, "it reads tensor 4 'out' before node 1 produces it"},
        {MIDDLE, MIDDLE, "which is its own output"},
    };
    for (size_t i = 0; i < FL_COUNT(cases); i++) {
        start_module();
        CHECK_REFUSED(finish_with_node(INTS(cases[i].input), INTS(cases[i].output)),
                      cases[i].message);
    }
    start_module();
    CHECK_EQUAL(fl_module_add_graph(&module, "body", &graph), FL_OK);
    CHECK_REFUSED(finish_with_node(INTS(9), INTS(MIDDLE)), "node 0 (ADD) of subgraph 1 'body': ");
}

static fl_status finish_with_inputs(fl_ints inputs) {
    start_module();
    FL_TRY(add_tensors());
    FL_TRY(fl_graph_set_boundary(graph, inputs, INTS(OUTPUT)));
    return fl_module_finish(&module);
}

static void test_boundary(void) {
    CHECK_REFUSED(finish_with_inputs(INTS(7)), "subgraph 0 'main': input 0 is tensor 7");
    CHECK_REFUSED(finish_with_inputs(INTS(INPUT, INPUT)), "which is an input already");
    CHECK_EQUAL(finish_with_inputs(INTS(CONSTANT)), FL_OK);
    end_module();
    CHECK_REFUSED(fl_module_finish(&module), "the model has no subgraphs");
}

static fl_status build_with_signature(int subgraph, fl_port output) {
    const fl_port outputs[] = {{"z", OUTPUT}, output};
    const fl_signature signature = {"run", subgraph, 1, 2, &(fl_port){"x", INPUT}, outputs};
    FL_TRY(fl_module_add_graph(&module, "main", &graph));
    FL_TRY(fl_module_add_signature(&module, &signature));
    FL_TRY(fl_module_add_metadata(&module, &(fl_metadata){"note", "text", 4}));
    return finish_with_node(INTS(INPUT), INTS(MIDDLE));
}

static void test_signatures(void) {
    end_module();
    CHECK_EQUAL(build_with_signature(0, (fl_port){"a", INPUT}), FL_OK);
    CHECK_EQUAL(module.signatures->outputs[1].tensor, OUTPUT);
    end_module();
    CHECK_REFUSED(build_with_signature(1, (fl_port){"a", INPUT}),
                  "signature 'run' runs subgraph 1, but there are 1");
    end_module();
    CHECK_REFUSED(build_with_signature(0, (fl_port){"a", 99}),
                  "output 'a' is tensor 99, which is not a tensor of subgraph 0 'main'");
    end_module();
    CHECK_REFUSED(build_with_signature(0, (fl_port){"z", INPUT}), "two outputs named 'z'");
}

static void test_allocation_failures(void) {
    uint64_t request = 1;
    for (;; request++) {
        end_module();
        memory.failing_request = request;
        const fl_status status = build_with_signature(0, (fl_port){"a", INPUT});
        if (memory.requests < request) {
            CHECK_EQUAL(status, FL_OK);
            break;
        }
        CHECK_EQUAL(status, FL_NO_MEMORY);
        CHECK_CONTAINS(error.text, "out of memory");
    }
    CHECK(request > TENSOR_COUNT);
}

static void count_free(TfLiteContext *context, void *count) {
    *(size_t *)count += context->tensors_size;
}

static void test_foreign_nodes(void) {
    size_t freed = 0;
    start_module();
    CHECK_EQUAL(finish_with_node(INTS(INPUT), INTS(MIDDLE)), FL_OK);
    for (int i = 0; i < 2; i++) {
        graph->nodes[i].registration.free = count_free;
        graph->nodes[i].node.user_data = &freed;
    }
    graph->nodes[1].initialized = true;
    graph->nodes[1].registration.builtin_code = 999;
    CHECK_CONTAINS(fl_node_text(graph, 1).text, "node 1 (builtin code 999)");
    end_module();
    CHECK_EQUAL(freed, TENSOR_COUNT);
}

int main(void) {
    test_public_fields();
    test_constants();
    test_bad_tensors();
    test_quantization();
    test_blockwise();
    test_sparsity();
    test_wiring();
    test_boundary();
    test_signatures();
    test_allocation_failures();
    test_foreign_nodes();
    end_module();
    return check_status();
}
