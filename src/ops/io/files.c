#include "base/file.h"
#include "base/staged_file.h"
#include "ops/io/io.h"

enum { PATH, CONTENTS };

fl_status fl_read_path(fl_call *call, fl_path *path) {
    const size_t count = fl_tensor_count(call->inputs[PATH]);
    if (count != 1) {
        return FL_FAIL(call->error, "it takes one path, but has %zu", count);
    }
    const fl_string text = fl_strings_get(call->inputs[PATH], 0);
    return fl_path_from_bytes(call->error, text.data, text.length, path);
}

static fl_status permitted_path(fl_call *call, fl_path *real) {
    fl_path path;
    FL_TRY(fl_read_path(call, &path));
    return fl_path_permit(call->error, &call->env->files, path.text, false, real);
}

static fl_status read_run(fl_call *call) {
    fl_mapping mapping;
    const fl_string name = fl_strings_get(call->inputs[PATH], 0);
    FL_TRY(fl_map_named_file(call->error, &call->env->files, name.data, name.length, &mapping));
    const fl_status status =
        fl_strings_pack(call->pool, call->outputs[0], &(fl_string){mapping.data, mapping.size});
    fl_unmap_file(&mapping);
    return status;
}

static fl_status write_file(fl_call *call, const fl_path *path, fl_staged_file *file) {
    const fl_string contents = fl_strings_get(call->inputs[CONTENTS], 0);
    FL_TRY(fl_path_make_parents(call->error, path));
    FL_TRY(fl_staged_create(call->error, path, file));
    FL_TRY(fl_staged_write(file, contents.data, contents.length));
    FL_TRY(fl_staged_close(file));
    return fl_staged_commit(file);
}

static fl_status write_run(fl_call *call) {
    fl_path path;
    FL_TRY(permitted_path(call, &path));
    fl_staged_file file = {0};
    const fl_status status = write_file(call, &path, &file);
    fl_staged_discard(&file);
    return status;
}

const fl_op fl_op_read_file = {
    .inputs = FL_OPERANDS({"filename", FL_TYPE(String), .ranks = FL_RANK(0)}),
    .outputs = FL_OPERANDS({"contents", FL_TYPE(String)}),
    .flags = FL_OP_STATEFUL,
    .shape = fl_shape_scalar,
    .run = read_run,
};

const fl_op fl_op_write_file = {
    .inputs = FL_OPERANDS({"filename", FL_TYPE(String), .ranks = FL_RANK(0)},
                          {"contents", FL_TYPE(String), .ranks = FL_RANK(0)}),
    .flags = FL_OP_STATEFUL,
    .run = write_run,
};
