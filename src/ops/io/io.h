// The ops that touch files. base/paths.h says which they may. Those that read and write the
// TensorProto messages of such files are here too.

#ifndef FL_OPS_IO_IO_H
#define FL_OPS_IO_IO_H

#include "graph/op.h"

typedef struct fl_constant_params {
    fl_string message;
} fl_constant_params;

// The function of these four is an fl_checkpoint_format.
extern const fl_op fl_op_save;
extern const fl_op fl_op_save_slices;
extern const fl_op fl_op_restore;
extern const fl_op fl_op_restore_slices;

extern const fl_op fl_op_read_file;
extern const fl_op fl_op_write_file;
extern const fl_op fl_op_merge_checkpoints;
extern const fl_op fl_op_shard_name;
extern const fl_op fl_op_constant;
extern const fl_op fl_op_serialize;

// The path in input 0.
fl_status fl_read_path(fl_call *call, fl_path *path);

#endif
