// A convolutional layer as TensorFlow has it: an input, a filter and an output, any one of which
// can be computed from the other two. That of the input or of the filter is then a gradient, and
// the output stands for its own.

#ifndef FL_ENGINES_LAYER_LAYER_H
#define FL_ENGINES_LAYER_LAYER_H

#include "engines/linalg/float_product.h"
#include "engines/staging.h"
#include "kernels/channels/channels.h"

typedef enum fl_layer_part {
    FL_LAYER_INPUT,
    FL_LAYER_FILTER,
    FL_LAYER_OUTPUT,
    FL_LAYER_PARTS,
} fl_layer_part;

enum { FL_LAYER_Z, FL_LAYER_Y, FL_LAYER_X, FL_LAYER_AXES };

// The filter is [taps, input_channels / groups, output_channels].
typedef struct fl_layer {
    fl_layer_part result;
    size_t batch;
    int window_rank;  // 2 or 3. In a plane, the window along z is FL_POINT_WINDOW.
    fl_window windows[FL_LAYER_AXES];
    size_t input_channels;
    size_t output_channels;
    size_t groups;
    bool channels_first;
} fl_layer;

// Zeroed before the first plan. What a driver cannot take whole is staged as a stack of pieces.
typedef struct fl_layer_plan {
    fl_layer piece;
    size_t piece_count;
    size_t piece_index;                  // During a run.
    size_t piece_steps[FL_LAYER_PARTS];  // In bytes.
    const struct fl_layer_driver *driver;
    fl_staging staging;
    bool is_reversed;  // The gradient of the input is computed as an output.

    // The drivers' own.
    fl_conv conv;
    fl_float_product product;
    fl_sweep_kernel *sweep;
    fl_spans spans;
} fl_layer_plan;

// The tensors have the layer's sizes, and one type: a float or int32. The result is not empty.
fl_status fl_plan_layer(fl_env *env, fl_layer_plan *plan, const fl_layer *layer,
                        const fl_tensor *const tensors[FL_LAYER_PARTS]);
fl_status fl_run_layer(fl_env *env, fl_pool *pool, fl_layer_plan *plan,
                       const fl_tensor *const tensors[FL_LAYER_PARTS]);
void fl_release_layer(fl_env *env, fl_layer_plan *plan);

#endif
