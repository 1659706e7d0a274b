// The ops that touch files. base/paths.h says which they may.

#ifndef FL_OPS_IO_IO_H
#define FL_OPS_IO_IO_H

#include "graph/op.h"

// The function of these four is an fl_checkpoint_format.
extern const fl_op fl_op_save;
extern const fl_op fl_op_save_slices;
extern const fl_op fl_op_restore;
extern const fl_op fl_op_restore_slices;

extern const fl_op fl_op_read_file;
extern const fl_op fl_op_write_file;

// The path in input 0.
fl_status fl_read_path(fl_call *call, fl_path *path);

#endif
