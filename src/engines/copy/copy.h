// The copy engine: it moves bytes and knows nothing of types. It checks every region against
// its tensor, so a wrong shape function ends in an error and not in a stray write. A destination
// overlaps neither itself nor the source.

#ifndef FL_ENGINES_COPY_COPY_H
#define FL_ENGINES_COPY_COPY_H

#include "base/env.h"
#include "engines/copy/view.h"
#include "kernels/blocks/blocks.h"
#include "values/tensor.h"

// Where one side of a copy starts in its tensor, and how many bytes the tensor must have.
typedef struct fl_extent {
    size_t start;
    size_t needed;
} fl_extent;

// A planned copy. It refers to no data, so it serves for as long as the shapes stay.
typedef struct fl_copy {
    fl_extent to;
    fl_extent from;
    size_t cycles;  // An estimate, which is 0 only if there is nothing to copy.
    bool transposes;
    int depth;
    fl_loop loops[1 + FL_MAX_VIEW_RANK];  // From the inside out. The first is over adjacent bytes.
} fl_copy;

// The two views have the same lengths.
void fl_copy_plan(fl_copy *copy, const fl_view *to, const fl_view *from, size_t cell_bytes);

fl_status fl_copy_run(fl_env *env, const fl_copy *copy, const fl_tensor *to, const fl_tensor *from);

// Evenly spaced rows within a tensor's data, in bytes.
typedef struct fl_rows {
    const fl_tensor *tensor;
    size_t offset;
    size_t stride;
} fl_rows;

// The quick way in for two dimensions, which needs no plan.
fl_status fl_copy_rows(fl_env *env, fl_rows to, fl_rows from, size_t count, size_t row_bytes);

// One element of any type, or an fl_string.
typedef struct fl_cell {
    size_t bytes;
    char data[16];
} fl_cell;

// These repeat a cell over all of a tensor, or over a view of it.
void fl_fill(fl_env *env, const fl_tensor *to, const fl_cell *cell);
fl_status fl_fill_view(fl_env *env, const fl_tensor *to, const fl_view *view, const fl_cell *cell);

#endif
