#include "engines/checkpoint/checkpoint.h"
#include "ops/io/io.h"
#include "ops/table.h"

const fl_binding fl_io_bindings[] = {
    {FL_TENSORFLOW("Save", &fl_op_save), .function = FL_SINGLE_FILE},
    {FL_TENSORFLOW("SaveSlices", &fl_op_save_slices), .function = FL_SINGLE_FILE},
    {FL_TENSORFLOW("SaveV2", &fl_op_save_slices), .function = FL_BUNDLE},
    {FL_TENSORFLOW("Restore", &fl_op_restore), .function = FL_SINGLE_FILE},
    {FL_TENSORFLOW("RestoreSlice", &fl_op_restore_slices), .function = FL_SINGLE_FILE},
    {FL_TENSORFLOW("RestoreV2", &fl_op_restore_slices), .function = FL_BUNDLE},
    {FL_TENSORFLOW("ReadFile", &fl_op_read_file)},
    {FL_TENSORFLOW("WriteFile", &fl_op_write_file)},
    {0},
};
