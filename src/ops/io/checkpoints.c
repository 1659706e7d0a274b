#include <stdio.h>

#include "engines/checkpoint/checkpoint.h"
#include "engines/text.h"
#include "ops/io/io.h"

enum { PATH, NAMES, SLICES };

// A model restores its variables with an op each, so they share one verified checkpoint. It is
// opened anew when an op comes round again, and closed once all of it has been read.
typedef struct shared_checkpoint {
    fl_checkpoint checkpoint;
    uint64_t round;  // Each op's state is the last that it took part in.
    size_t reads;
} shared_checkpoint;

static void release_shared(void *state) {
    fl_checkpoint_close(&((shared_checkpoint *)state)->checkpoint);
}

static const fl_resource_kind shared_kind = {"checkpoint", sizeof(shared_checkpoint),
                                             release_shared};

static fl_status find_shared(fl_call *call, shared_checkpoint **shared) {
    const fl_string unnamed = {0};
    int32_t id;
    FL_TRY(fl_resources_open(call->resources, &shared_kind, unnamed, unnamed, &id));
    *shared = fl_resources_find(call->resources, &shared_kind, unnamed, unnamed);
    return FL_OK;
}

static fl_status check_counts(fl_call *call, const fl_tensor *slices, int count) {
    const size_t names = fl_tensor_count(call->inputs[NAMES]);
    if (names != (size_t)count) {
        return FL_FAIL(call->error, "it has %zu names for %d tensors", names, count);
    }
    if (slices && fl_tensor_count(slices) != names) {
        return FL_FAIL(call->error, "it has %zu slices for %d tensors", fl_tensor_count(slices),
                       count);
    }
    return FL_OK;
}

static fl_status name_piece(fl_call *call, const fl_tensor *slices, int index, fl_piece *piece) {
    piece->name = fl_strings_get(call->inputs[NAMES], (size_t)index);
    return slices ? fl_piece_parse_slice(call->error, fl_strings_get(slices, (size_t)index), piece)
                  : FL_OK;
}

static fl_status describe_tensors(fl_call *call, const fl_tensor *slices, int count,
                                  fl_piece *pieces) {
    FL_TRY(check_counts(call, slices, count));
    for (int i = 0; i < count; i++) {
        const fl_tensor *tensor = call->inputs[call->input_count - count + i];
        pieces[i] = (fl_piece){.type = tensor->type, .whole = tensor->shape, .tensor = tensor};
        FL_TRY(name_piece(call, slices, i, &pieces[i]));
        const fl_shape shape = fl_piece_shape(&pieces[i]);
        if (!fl_shape_equal(&shape, &tensor->shape)) {
            return FL_FAIL(call->error, "the slice of %s has shape %s, but its tensor %s",
                           fl_piece_text(&pieces[i]).text, fl_shape_text(&shape).text,
                           fl_shape_text(&tensor->shape).text);
        }
    }
    return FL_OK;
}

static fl_status save_run(fl_call *call) {
    const fl_tensor *slices = call->op == &fl_op_save_slices ? call->inputs[SLICES] : NULL;
    const int count = call->input_count - (slices ? SLICES + 1 : SLICES);
    fl_path path;
    shared_checkpoint *shared;
    FL_TRY(fl_read_path(call, &path));
    FL_TRY(find_shared(call, &shared));
    fl_checkpoint_close(&shared->checkpoint);
    fl_piece *pieces = fl_alloc(&call->env->memory, (size_t)count, sizeof *pieces);
    fl_status status = pieces ? describe_tensors(call, slices, count, pieces) : FL_NO_MEMORY;
    if (status == FL_OK) {
        status = fl_checkpoint_save(call->env, (fl_checkpoint_format)call->function, &path, pieces,
                                    (size_t)count);
    }
    fl_free(&call->env->memory, pieces);
    return status;
}

static fl_status restore_tensor(fl_call *call, const fl_checkpoint *checkpoint,
                                const fl_tensor *slices, int index) {
    fl_tensor *output = call->outputs[index];
    fl_piece wanted = {.type = output->type, .whole = {FL_UNKNOWN_RANK}};
    FL_TRY(name_piece(call, slices, index, &wanted));
    FL_TRY(fl_checkpoint_find(checkpoint, &wanted));
    const fl_shape shape = fl_piece_shape(&wanted);
    FL_TRY(fl_call_allocate(call, index, &shape));
    if (output->type != kTfLiteString) {
        return fl_checkpoint_read(checkpoint, &wanted, output->data);
    }
    FL_TRY(fl_env_reserve_scratch(call->env, fl_shape_count(&shape) * sizeof(fl_string)));
    FL_TRY(fl_checkpoint_read(checkpoint, &wanted, call->env->scratch));
    return fl_strings_pack(call->pool, output, call->env->scratch);
}

static fl_status restore_all(fl_call *call, const fl_path *path, const fl_tensor *slices,
                             shared_checkpoint *shared) {
    const fl_checkpoint_format format = (fl_checkpoint_format)call->function;
    uint64_t *last_round = call->state;
    if (*last_round == shared->round ||
        !fl_checkpoint_is_current(&shared->checkpoint, format, path)) {
        fl_checkpoint_close(&shared->checkpoint);
        shared->round++;
        shared->reads = 0;
        FL_TRY(fl_checkpoint_open(call->env, format, path, &shared->checkpoint));
    }
    *last_round = shared->round;
    for (int i = 0; i < call->output_count; i++, shared->reads++) {
        FL_TRY(restore_tensor(call, &shared->checkpoint, slices, i));
    }
    return FL_OK;
}

static fl_status restore_run(fl_call *call) {
    const fl_tensor *slices = call->op == &fl_op_restore_slices ? call->inputs[SLICES] : NULL;
    fl_path path;
    shared_checkpoint *shared;
    FL_TRY(fl_read_path(call, &path));
    FL_TRY(check_counts(call, slices, call->output_count));
    FL_TRY(find_shared(call, &shared));
    const fl_status status = restore_all(call, &path, slices, shared);
    if (status != FL_OK || shared->reads >= shared->checkpoint.piece_count) {
        fl_checkpoint_close(&shared->checkpoint);
    }
    if (status != FL_OK) {
        fl_error_locate(call->error, "checkpoint '%.1024s'", path.text);
    }
    return status;
}

static fl_status merge_run(fl_call *call) {
    enum { PREFIXES = 1 };
    fl_merging merging = *(const fl_merging *)call->params;
    merging.prefixes = call->inputs[PREFIXES];
    fl_path path;
    FL_TRY(fl_read_path(call, &path));
    return fl_checkpoint_merge(call->env, call->pool, &merging, &path);
}

// Without the number of a shard, it is a pattern for all of them.
static fl_status write_shard_name(void *context, size_t index, fl_text *text) {
    enum { BASE, SHARDS, SHARD };
    const fl_call *call = context;
    char shard[sizeof "-2147483648"] = "?????";
    char suffix[sizeof "--2147483648-of--2147483648"];
    if (call->inputs[SHARD]) {
        snprintf(shard, sizeof shard, "%05d", (int)fl_tensor_int(call->inputs[SHARD], 0));
    }
    const int length = snprintf(suffix, sizeof suffix, "-%s-of-%05d", shard,
                                (int)fl_tensor_int(call->inputs[SHARDS], 0));
    FL_TRY(fl_text_append(text, fl_strings_get(call->inputs[BASE], index)));
    return fl_text_append(text, (fl_string){suffix, (size_t)length});
}

static fl_status shard_name_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_shard_name, call);
}

const fl_op fl_op_save = {
    .inputs = FL_OPERANDS({"filename", FL_TYPE(String)}, {"tensor_names", FL_TYPE(String)},
                          {"data", FL_TYPES_SAVED, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL,
    .run = save_run,
};

const fl_op fl_op_save_slices = {
    .inputs = FL_OPERANDS({"prefix", FL_TYPE(String)}, {"tensor_names", FL_TYPE(String)},
                          {"shape_and_slices", FL_TYPE(String)},
                          {"tensors", FL_TYPES_SAVED, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL,
    .run = save_run,
};

const fl_op fl_op_restore = {
    .inputs = FL_OPERANDS({"file_pattern", FL_TYPE(String)}, {"tensor_name", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"tensor", FL_TYPES_SAVED}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .state_size = sizeof(uint64_t),
    .run = restore_run,
};

const fl_op fl_op_restore_slices = {
    .inputs = FL_OPERANDS({"prefix", FL_TYPE(String)}, {"tensor_names", FL_TYPE(String)},
                          {"shape_and_slices", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"tensors", FL_TYPES_SAVED, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .state_size = sizeof(uint64_t),
    .run = restore_run,
};

const fl_op fl_op_merge_checkpoints = {
    .inputs = FL_OPERANDS({"destination_prefix", FL_TYPE(String), 0, FL_RANK(0)},
                          {"checkpoint_prefixes", FL_TYPE(String), 0, FL_RANK(1)}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_merging),
    .run = merge_run,
};

const fl_op fl_op_shard_name = {
    .inputs = FL_OPERANDS({"basename", FL_TYPE(String), 0, FL_RANK(0)},
                          {"num_shards", FL_TYPE(Int32), 0, FL_RANK(0)},
                          {"shard", FL_TYPE(Int32), FL_OPTIONAL, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"filename", FL_TYPE(String)}),
    .shape = fl_shape_scalar,
    .run = shard_name_run,
};
