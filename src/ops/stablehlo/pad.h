// Padding that may also crop, and spread the elements apart.

#ifndef FL_OPS_STABLEHLO_PAD_H
#define FL_OPS_STABLEHLO_PAD_H

#include "engines/copy/copy.h"

// Element i of the input goes to position low + i * (1 + interior), if there is one.
typedef struct fl_axis_padding {
    int64_t low;
    int64_t high;
    int64_t interior;
} fl_axis_padding;

// `padding` has an item for each axis. Cropping more than there is leaves nothing.
fl_status fl_padded_shape(fl_error *error, const fl_shape *input, const fl_axis_padding *padding,
                          fl_shape *padded);

void fl_plan_padding(fl_copy *copy, const fl_shape *input, const fl_axis_padding *padding,
                     const fl_shape *padded, size_t cell_bytes);

// `filler` has one element.
fl_status fl_run_padding(fl_env *env, const fl_copy *copy, const fl_tensor *to,
                         const fl_tensor *from, const fl_tensor *filler);

// Refuses an input with more axes than the options describe, and a filler that is not one element.
fl_status fl_check_padded_inputs(fl_error *error, const fl_tensor *input, const fl_tensor *filler);

#endif
