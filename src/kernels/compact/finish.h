// What the vector kernels do with the sums of one row of a panel.

#ifndef FL_KERNELS_COMPACT_FINISH_H
#define FL_KERNELS_COMPACT_FINISH_H

#include "kernels/compact/compact.h"
#include "kernels/vector.h"

FL_ALWAYS_INLINE void fl_finish_row(const fl_compact_product *product, size_t row, fl_floats low,
                                    fl_floats high) {
    float *output = product->output + row * product->output_stride;
    const fl_floats results[] = {
        fl_clamp_floats(low + fl_load(product->bias), product->clamp),
        fl_clamp_floats(high + fl_load(product->bias + FL_LANES), product->clamp)};
    if (product->column_count * sizeof(float) == sizeof results) {
        fl_store(output, results[0]);
        fl_store(output + FL_LANES, results[1]);
    } else {
        memcpy(output, results, product->column_count * sizeof(float));
    }
}

#endif
