// Builds the graphs of a sketch, runs them, resizes their inputs and runs them again. Some are then
// run once more, with other leftovers in fresh memory, a plain memory plan and other threads, and
// must give the same bits. tests/fuzz/graph/ has the rest.

#include <stdio.h>
#include <stdlib.h>

#include "../replay/files.h"
#include "base/poison.h"
#include "graph/rows.h"
#include "graph/storage.h"
#include "libfuzzer.h"
#include "patience.h"
#include "require.h"
#include "text/hash.h"
#include "values/weight_cache.h"

typedef struct trial {
    const sketch *sketch;
    const char *folder;  // The one that it may touch, or NULL.
    fl_interpreter interpreter;
    size_t polls;
    bool is_verbose;
    bool has_run;
    bool was_cut_short;
    uint64_t digest;  // Of all the statuses and outputs.
} trial;

static uint8_t leftovers;
static bool reuses_memory = true;
static size_t input_count;
static size_t success_count;

// The linker sends the library's requests for tensors and scratch here.
// NOLINTBEGIN(clang-diagnostic-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes);

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    const int error = __real_posix_memalign(block, alignment, bytes);
    if (error == 0) {
        memset(*block, leftovers, bytes);
    }
    return error;
}

// And its plans for memory here. Whether values share their places must change no result.
fl_status __real_fl_plan_memory(fl_program *program);
fl_status __wrap_fl_plan_memory(fl_program *program);

fl_status __wrap_fl_plan_memory(fl_program *program) {
    fl_compile_options *options = (fl_compile_options *)program->options;
    const bool optimizes = options->optimize;
    options->optimize &= reuses_memory;
    const fl_status status = __real_fl_plan_memory(program);
    options->optimize = optimizes;
    return status;
}
// NOLINTEND(clang-diagnostic-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

static void digest(trial *self, const void *data, size_t bytes) {
    self->digest = self->digest * 1009 + (bytes > 0 ? fl_hash64(data, bytes) : 0);
}

static bool succeeds(trial *self, fl_status status) {
    fl_error *error = &self->interpreter.env.error;
    digest(self, &status, sizeof status);
    self->was_cut_short |= status == FL_NO_MEMORY || status == FL_CANCELLED;
    REQUIRE(status == FL_OK || error->text[0]);
    if (status != FL_OK && self->is_verbose) {
        fprintf(stderr, "refused: %s\n", error->text);
    }
    error->text[0] = '\0';
    return status == FL_OK;
}

static fl_status resize(trial *self, fl_entry *entry, const graph_sketch *graph, bool is_resized) {
    const run_sketch *run = &self->sketch->run;
    for (int i = 0; i < graph->inputs.count; i++) {
        const tensor_sketch *input = &graph->tensors[graph->inputs.at[i]];
        fl_shape shape = input->shape;
        for (int axis = 0; is_resized && input->role != CONSTANT && axis < shape.rank; axis++) {
            shape.dims[axis] =
                shape.dims[axis] == run->resized_from ? run->resized_to : shape.dims[axis];
        }
        FL_TRY(fl_interpreter_resize(&self->interpreter, entry, graph->inputs.at[i], shape.dims,
                                     shape.rank));
    }
    return FL_OK;
}

static fl_status feed(fl_entry *entry, const graph_sketch *graph, size_t first) {
    for (int i = 0; i < graph->inputs.count; i++) {
        const int index = graph->inputs.at[i];
        fl_shape shape;
        fl_tensor values;
        FL_TRY(fl_public_get_shape(entry->graph, index, &shape));
        if (graph->tensors[index].role != CONSTANT &&
            sketch_values(&graph->tensors[index], &shape, first, &values)) {
            const fl_status status = fl_public_assign(entry->graph, index, &values);
            free(values.data);
            FL_TRY(status);
        }
    }
    return FL_OK;
}

// The spare bytes of public tensors are for plug-ins, and results must not rely on being zeroed.
static void guard_public_tensors(const fl_entry *entry, bool is_guarded) {
    for (int i = 0; entry->program && i < entry->program->boundary_count; i++) {
        const fl_value *value = entry->program->boundary[i];
        const TfLiteTensor *tensor = &entry->graph->context.tensors[value->index];
        if (value->home != FL_HOME_PUBLIC || !tensor->data.raw ||
            tensor->data.raw != entry->graph->extras[value->index].storage) {
            continue;
        }
        if (!is_guarded) {
            fl_unpoison(tensor->data.raw + tensor->bytes, FL_SPARE_BYTES);
            continue;
        }
        fl_poison(tensor->data.raw + tensor->bytes, FL_SPARE_BYTES);
        if (value->producer != FL_NO_STEP) {
            memset(tensor->data.raw, leftovers, tensor->bytes);
        }
    }
}

static void digest_outputs(trial *self, const fl_graph *graph) {
    for (int i = 0; i < graph->outputs->size; i++) {
        const TfLiteTensor *output = &graph->context.tensors[graph->outputs->data[i]];
        digest(self, output->dims->data, (size_t)output->dims->size * sizeof(int));
        if (output->data.raw && output->type != kTfLiteVariant) {
            digest(self, output->data.raw, output->bytes);
        }
    }
}

static void run_graph(trial *self, int index, bool is_resized, size_t first_value) {
    const graph_sketch *graph = &self->sketch->graphs[index];
    fl_entry *entry;
    if (!succeeds(self, fl_interpreter_entry(&self->interpreter, index, &entry)) ||
        !succeeds(self, resize(self, entry, graph, is_resized)) ||
        !succeeds(self, fl_interpreter_allocate(&self->interpreter, entry)) ||
        !succeeds(self, feed(entry, graph, first_value))) {
        return;
    }
    guard_public_tensors(entry, true);
    const fl_status status = fl_interpreter_invoke(&self->interpreter, entry);
    guard_public_tensors(entry, false);
    if (succeeds(self, status)) {
        self->has_run = true;
        digest_outputs(self, entry->graph);
    }
}

// Each round starts from whatever the last has left, even if that failed.
static void run_rounds(trial *self) {
    const sketch *source = self->sketch;
    const bool resizes = source->run.resized_from != source->run.resized_to;
    for (size_t round = 0; round < (resizes ? 3U : 2U); round++) {
        for (int i = 0; i < source->graph_count; i++) {
            if (i == 0 || source->graphs[i].is_signature) {
                run_graph(self, i, resizes && round == 1, round / 2);
            }
        }
    }
}

static bool should_cancel(void *watcher) {
    trial *self = watcher;
    return ++self->polls == self->sketch->run.cancelling_poll || patience_is_exhausted();
}

static fl_isa isa_of(const run_sketch *run) {
    for (int i = 0; fl_isa_levels[i].name; i++) {
        if (run->isa_cap == i + 1) {
            return fl_cpu_isa() & fl_isa_levels[i].isa;
        }
    }
    return fl_cpu_isa();
}

// Leaves the interpreter for the caller to destroy.
static void run_trial(trial *self, const constants *data, fl_weight_cache *cache, bool is_repeat) {
    const run_sketch *run = &self->sketch->run;
    const fl_settings settings = {
        .threads = 1 + (is_repeat ? run->extra_threads : 0),
        .memory_limit = MEMORY_LIMIT,
        .isa = isa_of(run),
        .optimize = !run->is_unoptimized,
        .keep_all = run->keeps_all,
        .file_directory = self->folder,
    };
    fl_env *env = &self->interpreter.env;
    leftovers = is_repeat ? 0 : UINT8_MAX;
    reuses_memory = !is_repeat;
    patience_start();
    if (succeeds(self, fl_interpreter_init(&self->interpreter, &settings)) &&
        succeeds(self, cache ? fl_weight_cache_join(cache, env) : FL_OK) &&
        succeeds(self, sketch_build(self->sketch, data, &self->interpreter))) {
        env->should_cancel = should_cancel;
        env->watcher = self;
        env->memory.failing_request =
            run->failing_request ? env->memory.requests + run->failing_request : 0;
        run_rounds(self);
    }
    patience_stop();
}

// A checkpoint may be saved to any path that is an input, so none may leave the scratch folder.
static void remove_slashes(sketch *self) {
    for (graph_sketch *graph = self->graphs; graph < self->graphs + self->graph_count; graph++) {
        for (int i = 0; i < graph->tensor_count; i++) {
            fl_proto_reader reader = {graph->tensors[i].strings};
            for (fl_proto_field text; fl_proto_next(&reader, &text);) {
                for (size_t k = 0; k < text.bytes.size; k++) {
                    ((uint8_t *)text.bytes.data)[k] =
                        text.bytes.data[k] == '/' ? '_' : text.bytes.data[k];
                }
            }
        }
    }
}

// libFuzzer would keep a graph for the sake of each refusal, and most of its time would go to the
// offspring of those. So it is shown the coverage of only a few, and of any with a new row.
static void hide_coverage(void) {
    // NOLINTBEGIN(clang-diagnostic-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
    extern char __start___sancov_cntrs[];
    extern char __stop___sancov_cntrs[];
    // NOLINTEND(clang-diagnostic-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
    memset(__start___sancov_cntrs, 0,
           (uintptr_t)__stop___sancov_cntrs - (uintptr_t)__start___sancov_cntrs);
}

static void try_sketch(sketch *source, const constants *data, uint64_t dice) {
    const bool uses_files = uses_rows(source, "Files", "File");
    scratch_folder folder;
    if (uses_files) {
        remove_slashes(source);
        REQUIRE(scratch_enter(&folder));
    }
    fl_error error;
    fl_memory memory = fl_memory_default(&error);
    fl_weight_cache *cache = dice % 2 ? fl_weight_cache_create(&memory) : NULL;
    trial first = {source, uses_files ? folder.path : NULL,
                   .is_verbose = getenv("FUZZ_VERBOSE") != NULL};
    run_trial(&first, data, cache, false);
    const bool is_worth_repeating =
        dice % 3 == 0 || source->run.extra_threads > 0 || source->graphs[0].node_count > 2;
    if (first.has_run && is_worth_repeating && !uses_files && !uses_rows(source, "", "Timestamp") &&
        !uses_rows(source, "Random numbers", "Random")) {
        trial second = {source};
        run_trial(&second, data, cache, true);
        REQUIRE(first.digest == second.digest || first.was_cut_short || second.was_cut_short);
        fl_interpreter_destroy(&second.interpreter);
    }
    fl_interpreter_destroy(&first.interpreter);
    fl_weight_cache_destroy(cache);
    REQUIRE(!uses_files || scratch_leave(&folder));
    if (first.has_run) {
        success_count++;
        note_success(source);
    } else if (dice % 11 != 0 && !has_idle_row(source)) {
        hide_coverage();
    }
}

static void report(void) {
    fprintf(stderr, "%zu of %zu graphs ran\n", success_count, input_count);
    report_rows();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    return atexit(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sketch source;
    static constants its_constants;
    sketch_forget();
    if (sketch_read(&source, data, size)) {
        input_count++;
        if (constants_create(&its_constants, &source)) {
            try_sketch(&source, &its_constants, fl_hash64(data, size));
        }
        constants_destroy(&its_constants);
    }
    return 0;
}
