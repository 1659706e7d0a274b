#include "loader/loader.h"

#include <inttypes.h>
#include <limits.h>

#include "graph/names.h"
#include "loader/reader.h"

enum {
    MODEL_VERSION = 0,
    MODEL_OP_CODES = 1,
    MODEL_SUBGRAPHS = 2,
    MODEL_BUFFERS = 4,
    MODEL_METADATA = 6,
    MODEL_SIGNATURES = 7,
};
enum { CODE_OLD_BUILTIN, CODE_CUSTOM, CODE_VERSION, CODE_BUILTIN };
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_NODES, SUBGRAPH_NAME };
enum {
    NODE_OP_CODE = 0,
    NODE_INPUTS = 1,
    NODE_OUTPUTS = 2,
    NODE_CUSTOM_OPTIONS = 5,
    NODE_INTERMEDIATES = 8,
    NODE_CUSTOM_OPTIONS_POSITION = 9,
};
enum { SIGNATURE_INPUTS = 0, SIGNATURE_OUTPUTS = 1, SIGNATURE_KEY = 2, SIGNATURE_SUBGRAPH = 4 };
enum { PORT_NAME, PORT_TENSOR };
enum { METADATA_NAME, METADATA_BUFFER };

// The offset of the root table, and then the identifier.
enum { IDENTIFIER_POSITION = 4, IDENTIFIER_SIZE = 4 };

// What people take for a model most often, by its first bytes.
static const struct {
    const char *start;
    const char *what;
} lookalikes[] = {
    {"GGUF", "a GGUF model"},           {"PK\3\4", "a zip archive, such as a .task or .keras file"},
    {"\x1f\x8b", "a gzip archive"},     {"\x89HDF", "an HDF5 file, such as a Keras model"},
    {"LITERTLM", "a .litertlm bundle"}, {"version https://git-lfs", "a Git LFS pointer"},
    {"<!DOCTYPE", "a web page"},
};

static bool has_text_at(fl_bytes file, size_t position, const char *text) {
    return fl_bytes_contain(file, position, strlen(text), 1) &&
           memcmp(file.data + position, text, strlen(text)) == 0;
}

// A protobuf message that starts with a small version, and then a producer, a graph or a domain.
static bool looks_like_onnx(fl_bytes file) {
    return file.data[0] == 0x08 && file.data[1] < 0x20 &&
           (file.data[2] == 0x12 || file.data[2] == 0x3a || file.data[2] == 0x22);
}

static fl_status check_identifier(fl_error *error, fl_bytes file) {
    if (has_text_at(file, IDENTIFIER_POSITION, "TFL3")) {
        return FL_OK;
    }
    fl_error_set(error, "this is not a TensorFlow Lite model: ");
    if (file.size < IDENTIFIER_POSITION + IDENTIFIER_SIZE) {
        fl_error_append(error, "it has only %zu bytes", file.size);
        return FL_INVALID;
    }
    fl_error_append(error, "it lacks the identifier 'TFL3'");
    for (size_t i = 0; i < FL_COUNT(lookalikes); i++) {
        if (has_text_at(file, 0, lookalikes[i].start)) {
            fl_error_append(error, ", and looks like %s", lookalikes[i].what);
        }
    }
    if (looks_like_onnx(file)) {
        fl_error_append(error, ", and looks like an ONNX model");
    }
    return FL_INVALID;
}

// An index that passes INT_MAX stays out of range.
static int read_index(fl_flat_table table, int field) {
    return (int)fl_min_int((int64_t)fl_flat_unsigned(table, field, sizeof(uint32_t)), INT_MAX);
}

static fl_status read_registration(fl_reader *reader, fl_flat_table node, const fl_graph *graph,
                                   TfLiteRegistration *registration) {
    const int index = read_index(node, NODE_OP_CODE);
    if ((size_t)index >= reader->op_codes.count) {
        return FL_FAIL(reader->error, "node %d of %s has op code %d, but there are %zu op codes",
                       graph->node_count, fl_graph_text(graph).text, index, reader->op_codes.count);
    }
    const fl_flat_table op_code = fl_flat_table_at(reader->op_codes, (size_t)index);
    // A file may fill either field alone, and the old one stops at 127.
    registration->builtin_code =
        (int32_t)fl_max_int(fl_flat_signed(op_code, CODE_OLD_BUILTIN, 1, 0),
                            fl_flat_signed(op_code, CODE_BUILTIN, sizeof(int32_t), 0));
    registration->version = (int)fl_flat_signed(op_code, CODE_VERSION, sizeof(int32_t), 1);
    if (registration->builtin_code == kTfLiteBuiltinCustom) {
        registration->custom_name = fl_flat_string(op_code, CODE_CUSTOM);
    }
    return FL_OK;
}

static fl_status read_node_spec(fl_reader *reader, fl_flat_table node, fl_node_spec *spec) {
    FL_TRY(fl_read_ints(reader, node, NODE_INPUTS, &spec->inputs));
    FL_TRY(fl_read_ints(reader, node, NODE_OUTPUTS, &spec->outputs));
    FL_TRY(fl_read_ints(reader, node, NODE_INTERMEDIATES, &spec->intermediates));
    if (spec->registration.builtin_code != kTfLiteBuiltinCustom) {
        return fl_read_options(reader, node, spec->registration.builtin_code, &spec->builtin_data);
    }
    if (!spec->registration.custom_name) {
        return FL_FAIL(reader->error, "the custom op has no name");
    }
    const fl_bytes options =
        fl_read_payload(node, NODE_CUSTOM_OPTIONS, NODE_CUSTOM_OPTIONS_POSITION);
    fl_reader_spend_on(reader, options);
    spec->custom_data = options.data;
    spec->custom_bytes = options.size;
    return FL_OK;
}

static fl_status read_node(fl_reader *reader, fl_flat_table node, fl_graph *graph) {
    fl_node_spec spec = {0};
    FL_TRY(read_registration(reader, node, graph, &spec.registration));
    const fl_status status = read_node_spec(reader, node, &spec);
    if (status != FL_OK) {
        fl_error_locate(reader->error, "%s",
                        fl_node_place(graph, graph->node_count, &spec.registration).text);
        return status;
    }
    return fl_graph_add_node(graph, &spec);
}

static fl_status read_subgraph(fl_reader *reader, fl_flat_table subgraph) {
    fl_graph *graph;
    FL_TRY(fl_module_add_graph(reader->module, fl_flat_string(subgraph, SUBGRAPH_NAME), &graph));
    const fl_flat_vector tensors = fl_flat_tables(subgraph, SUBGRAPH_TENSORS);
    const fl_flat_vector nodes = fl_flat_tables(subgraph, SUBGRAPH_NODES);
    FL_TRY(fl_graph_reserve(graph, tensors.count, nodes.count));
    for (size_t i = 0; i < tensors.count; i++) {
        FL_TRY(fl_read_tensor(reader, fl_flat_table_at(tensors, i), graph));
    }
    for (size_t i = 0; i < nodes.count; i++) {
        FL_TRY(read_node(reader, fl_flat_table_at(nodes, i), graph));
    }
    fl_ints inputs;
    fl_ints outputs;
    FL_TRY(fl_read_ints(reader, subgraph, SUBGRAPH_INPUTS, &inputs));
    FL_TRY(fl_read_ints(reader, subgraph, SUBGRAPH_OUTPUTS, &outputs));
    return fl_graph_set_boundary(graph, inputs, outputs);
}

// `boundary` is the graph's inputs or outputs, or NULL if the signature names no graph.
static fl_status read_ports(fl_reader *reader, fl_flat_vector tables,
                            const TfLiteIntArray *boundary, const fl_port **result, int *count) {
    if (tables.count > FL_MAX_TENSORS) {
        return FL_FAIL(reader->error, "a signature passes the limit of %d tensors", FL_MAX_TENSORS);
    }
    fl_port *ports = fl_module_alloc(reader->module, tables.count, sizeof *ports);
    if (!ports) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < tables.count; i++) {
        const fl_flat_table port = fl_flat_table_at(tables, i);
        ports[i] = (fl_port){fl_flat_string(port, PORT_NAME), read_index(port, PORT_TENSOR)};
    }
    // Some tools renumber the tensors and leave the signatures stale. A lone port is still clear.
    if (tables.count == 1 && boundary && boundary->size == 1) {
        ports[0].tensor = boundary->data[0];
    }
    *result = ports;
    *count = (int)tables.count;
    return FL_OK;
}

static fl_status read_signature(fl_reader *reader, fl_flat_table table) {
    fl_module *module = reader->module;
    fl_signature signature = {
        .key = fl_flat_string(table, SIGNATURE_KEY),
        .graph = read_index(table, SIGNATURE_SUBGRAPH),
    };
    const fl_graph *graph =
        signature.graph < module->graph_count ? module->graphs[signature.graph] : NULL;
    FL_TRY(read_ports(reader, fl_flat_tables(table, SIGNATURE_INPUTS), graph ? graph->inputs : NULL,
                      &signature.inputs, &signature.input_count));
    FL_TRY(read_ports(reader, fl_flat_tables(table, SIGNATURE_OUTPUTS),
                      graph ? graph->outputs : NULL, &signature.outputs, &signature.output_count));
    return fl_module_add_signature(module, &signature);
}

// As in TFLite, an entry that lacks its name or its data is passed over.
static fl_status read_metadata(fl_reader *reader, fl_flat_table table) {
    const char *name = fl_flat_string(table, METADATA_NAME);
    const uint64_t buffer = fl_flat_unsigned(table, METADATA_BUFFER, sizeof(uint32_t));
    fl_bytes contents;
    if (!name || fl_read_buffer(reader, buffer, &contents) != FL_OK || contents.size == 0) {
        return FL_OK;
    }
    return fl_module_add_metadata(reader->module,
                                  &(fl_metadata){name, contents.data, contents.size});
}

static fl_status read_each(fl_reader *reader, fl_flat_vector tables,
                           fl_status (*read_one)(fl_reader *, fl_flat_table)) {
    for (size_t i = 0; i < tables.count; i++) {
        FL_TRY(read_one(reader, fl_flat_table_at(tables, i)));
    }
    return FL_OK;
}

static fl_status read_model(fl_reader *reader) {
    const fl_flat_table model = fl_flatbuffer_root(&reader->file);
    const uint64_t version = fl_flat_unsigned(model, MODEL_VERSION, sizeof(uint32_t));
    if (version != FL_SCHEMA_VERSION) {
        return FL_FAIL(reader->error,
                       "the model has schema version %" PRIu64 ", but only version %d is supported",
                       version, FL_SCHEMA_VERSION);
    }
    reader->buffers = fl_flat_tables(model, MODEL_BUFFERS);
    reader->op_codes = fl_flat_tables(model, MODEL_OP_CODES);
    FL_TRY(fl_index_external_buffers(reader, model));
    FL_TRY(read_each(reader, fl_flat_tables(model, MODEL_SUBGRAPHS), read_subgraph));
    FL_TRY(read_each(reader, fl_flat_tables(model, MODEL_SIGNATURES), read_signature));
    return read_each(reader, fl_flat_tables(model, MODEL_METADATA), read_metadata);
}

fl_status fl_load_model(fl_module *module, const void *data, size_t size, fl_weight_files *files) {
    const fl_bytes bytes = {data, data ? size : 0};
    fl_reader reader = {
        .module = module,
        .error = module->memory->error,
        .file = fl_flatbuffer_open(bytes),
        .files = files,
    };
    FL_TRY(check_identifier(reader.error, bytes));
    fl_memory *memory = module->memory;
    reader.host_limit = memory->limit;
    memory->limit = fl_size_add(memory->used, FL_MAX_LOAD_EXTRA_BYTES);
    fl_reader_allow_memory(&reader, bytes.size);
    const fl_status status = read_model(&reader);
    if (status == FL_NO_MEMORY && memory->limit < reader.host_limit) {
        fl_error_append(reader.error, "; loading may take %d times the size of the model",
                        FL_MAX_LOAD_GROWTH);
    }
    memory->limit = reader.host_limit;
    FL_TRY(fl_flatbuffer_status(reader.error, &reader.file));
    return status == FL_OK ? fl_module_finish(module) : status;
}
