// Usage: fuzz_seeds CASES CORPUS
//
// Adds to CORPUS/NAME the seeds of each fuzzer, which it takes from the flattened cases.

#include <glob.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "../replay/files.h"
#include "../unit/checkpoint_kit.h"
#include "graph/import.h"
#include "graph/options.h"
#include "loader/loader.h"
#include "ops/table.h"
#include "require.h"
#include "text/hash.h"

// Larger ones would take the time of many others.
enum { MAX_SEED_BYTES = 32 << 10, MAX_MODEL_BYTES = 16 << 10, MAX_ELEMENTS = 1 << 16 };

static char corpus[MAX_PATH];

static void add_seed(const char *fuzzer, const void *data, size_t size) {
    char name[2 * MAX_PATH];
    const int length = snprintf(name, sizeof name, "%s/%s", corpus, fuzzer);
    mkdir(name, S_IRWXU | S_IRWXG | S_IRWXO);
    snprintf(name + length, sizeof name - (size_t)length, "/seed-%016" PRIx64,
             fl_hash64(data, size));
    FILE *file = fopen(name, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void add_examples(const tensor_sketch *tensor) {
    fl_proto_reader reader = {tensor->strings};
    for (fl_proto_field text; fl_proto_next(&reader, &text);) {
        add_seed("example", text.bytes.data, text.bytes.size);
    }
}

static void add_pattern(const node_sketch *node) {
    static const char text[] = "\0Two words, 1 or 23 \xc3\xa9\n";
    const attr_sketch pattern = get_attr(node, &(fl_attr){"pattern", FL_ATTR_TEXT});
    if (pattern.count > 0) {
        fl_proto_writer seed = {sketch_alloc(pattern.items[0].bytes.size + sizeof text)};
        fl_put_bytes(&seed, pattern.items[0].bytes.data, pattern.items[0].bytes.size);
        fl_put_bytes(&seed, text, sizeof text - 1);
        add_seed("regex", seed.data, seed.size);
    }
}

static void add_node_parts(const graph_sketch *graph, const node_sketch *node) {
    const char *name = sketch_text(node->name);
    if (node->code != kTfLiteBuiltinCustom || node->options.size == 0) {
        return;
    }
    add_seed(fl_flex_op_name(name) ? "node_def" : "flexbuffer", node->options.data,
             node->options.size);
    add_pattern(node);
    if (strstr(name, "Example") && node->inputs.count > 0) {
        add_examples(&graph->tensors[node->inputs.at[0]]);
    }
}

// Returns whether it is small enough.
static bool add_sketch(sketch *self) {
    size_t elements = 0;
    for (const graph_sketch *graph = self->graphs; graph < self->graphs + self->graph_count;
         graph++) {
        for (int i = 0; i < graph->node_count; i++) {
            add_node_parts(graph, &graph->nodes[i]);
        }
        for (int i = 0; i < graph->tensor_count; i++) {
            elements += fl_shape_count(&graph->tensors[i].shape);
        }
    }
    static uint8_t bytes[MAX_SEED_BYTES];
    const size_t size = elements <= MAX_ELEMENTS ? sketch_write(self, bytes, sizeof bytes) : 0;
    if (size > 0) {
        add_seed("graph", bytes, size);
    }
    return size > 0;
}

static void add_case(const char *steps_path) {
    static sketch imported;
    char model_path[MAX_PATH];
    snprintf(model_path, sizeof model_path, "%.*stflite",
             (int)(strlen(steps_path) - strlen("steps")), steps_path);
    size_t size;
    char *model = read_file(model_path, &size);
    step_list steps;
    REQUIRE(model && steps_read(&steps, steps_path));
    fl_env env;
    fl_module module;
    REQUIRE(fl_env_init(&env, 1, FL_ISA_REFERENCE) == FL_OK);
    fl_module_init(&module, &env.memory);
    sketch_forget();
    if (fl_load_model(&module, model, size, NULL) == FL_OK &&
        sketch_import(&imported, &module, &steps) && add_sketch(&imported) &&
        size <= MAX_MODEL_BYTES) {
        add_seed("model", model, size);
    }
    fl_module_destroy(&module);
    fl_env_destroy(&env);
    steps_free(&steps);
    free(model);
}

static size_t append_file(fl_proto_writer *seed, const char *name) {
    size_t size;
    char *contents = read_file(name, &size);
    REQUIRE(contents);
    fl_put_bytes(seed, contents, size);
    free(contents);
    return size;
}

static void add_checkpoint(fl_checkpoint_format format) {
    scratch_folder folder;
    fl_env env;
    REQUIRE(scratch_enter(&folder) && fl_env_init(&env, 1, FL_ISA_REFERENCE) == FL_OK);
    REQUIRE(fl_env_allow_files(&env, ".") == FL_OK);
    save(&env, format);
    uint16_t index_size = 0;
    fl_proto_writer seed = {sketch_alloc(MAX_FILE_SIZE), sizeof index_size};
    if (format == FL_BUNDLE) {
        index_size = (uint16_t)append_file(&seed, INDEX_FILE);
    }
    append_file(&seed, format == FL_BUNDLE ? DATA_FILE : SINGLE_FILE);
    memcpy(seed.data, &index_size, sizeof index_size);
    add_seed("checkpoint", seed.data, seed.size);
    fl_env_destroy(&env);
    REQUIRE(scratch_leave(&folder));
}

int main(int argc, char **argv) {
    char pattern[MAX_PATH];
    glob_t cases;
    REQUIRE(argc == 3 && realpath(argv[2], corpus));
    snprintf(pattern, sizeof pattern, "%s/*/*.steps", argv[1]);
    REQUIRE(glob(pattern, 0, NULL, &cases) == 0);
    for (size_t i = 0; i < cases.gl_pathc; i++) {
        add_case(cases.gl_pathv[i]);
    }
    globfree(&cases);
    add_checkpoint(FL_SINGLE_FILE);
    add_checkpoint(FL_BUNDLE);
    return check_status();
}
