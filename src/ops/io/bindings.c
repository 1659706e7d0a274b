#include "engines/checkpoint/checkpoint.h"
#include "ops/io/io.h"
#include "ops/table.h"

static const fl_attr merge_attrs[] = {
    {"allow_missing_files", FL_ATTR_BOOL, FL_PARAM(fl_merging, skips_missing)},
    {"delete_old_dirs", FL_ATTR_BOOL, FL_PARAM(fl_merging, removes_folders), .fallback = true},
    {0},
};

static const fl_attr constant_attrs[] = {
    {"value", FL_ATTR_TENSOR, FL_PARAM(fl_constant_params, message), .required = true},
    {0},
};

const fl_binding fl_io_bindings[] = {
    {FL_TENSORFLOW("Save", &fl_op_save), .function = FL_SINGLE_FILE},
    {FL_TENSORFLOW("SaveSlices", &fl_op_save_slices), .function = FL_SINGLE_FILE},
    {FL_TENSORFLOW("SaveV2", &fl_op_save_slices), .function = FL_BUNDLE},
    {FL_TENSORFLOW("Restore", &fl_op_restore), .function = FL_SINGLE_FILE},
    {FL_TENSORFLOW("RestoreSlice", &fl_op_restore_slices), .function = FL_SINGLE_FILE},
    {FL_TENSORFLOW("RestoreV2", &fl_op_restore_slices), .function = FL_BUNDLE},
    {FL_TENSORFLOW("ReadFile", &fl_op_read_file)},
    {FL_TENSORFLOW("WriteFile", &fl_op_write_file)},
    {FL_TENSORFLOW("MergeV2Checkpoints", &fl_op_merge_checkpoints), .attrs = merge_attrs,
     .sources = {FL_LAST_INPUT}},
    {FL_TENSORFLOW("ShardedFilename", &fl_op_shard_name),
     .sources = {FL_NEXT_INPUT, FL_LAST_INPUT}},
    {FL_TENSORFLOW("ShardedFilespec", &fl_op_shard_name)},
    {FL_TENSORFLOW("Const", &fl_op_constant), .attrs = constant_attrs},
    {FL_TENSORFLOW("SerializeTensor", &fl_op_serialize)},
    {0},
};
