// The element-wise engine: it hands runs or tiles of elements to a kernel, on as many threads as
// they are worth. It knows only the sizes of the elements.

#ifndef FL_ENGINES_ELEMENTWISE_ELEMENTWISE_H
#define FL_ENGINES_ELEMENTWISE_ELEMENTWISE_H

#include "base/env.h"
#include "engines/band.h"
#include "kernels/elementwise/elementwise.h"
#include "values/tensor.h"

// Rough cycles for each FL_TILE_COLUMNS elements.
enum { FL_COST_LIGHT = 12, FL_COST_HEAVY = 40, FL_COST_WIDE = 200 };

// A function of one input. `params` must stay where it is.
typedef struct fl_map {
    fl_map_kernel *kernel;
    const void *params;
    size_t cost;
    size_t input_size;
    size_t output_size;
} fl_map;

void fl_map_run(fl_env *env, const fl_map *map, void *to, const void *from, size_t count);

static inline void fl_map_run_band(const fl_map *map, const fl_band *band) {
    map->kernel(band->output, band->inputs[0], band->count, map->params);
}

// A function of several inputs that broadcast to the output.
typedef struct fl_broadcast {
    fl_tile_kernel *kernel;
    const void *params;
    size_t cost;
    int input_count;
    size_t input_sizes[FL_TILE_INPUTS];
    size_t output_size;

    // Set by fl_broadcast_plan. The axes run from the innermost, and the first two make a tile.
    int rank;
    size_t count;
    size_t dims[FL_MAX_RANK];
    size_t strides[FL_TILE_INPUTS][FL_MAX_RANK];  // In bytes.
} fl_broadcast;

// Merges the axes along which the inputs all behave alike. `output` must not be empty.
void fl_broadcast_plan(fl_broadcast *broadcast, const fl_shape *const inputs[],
                       const fl_shape *output);

void fl_broadcast_run(fl_env *env, const fl_broadcast *broadcast, const void *const inputs[],
                      void *output);

void fl_broadcast_run_band(const fl_broadcast *broadcast, const fl_band *band);

#endif
