// The convolution engine. A fully connected layer is a 1x1 convolution to it.

#ifndef FL_ENGINES_CONV_CONV_H
#define FL_ENGINES_CONV_CONV_H

#include "base/env.h"
#include "engines/band.h"
#include "kernels/compact/compact.h"
#include "kernels/depthwise/depthwise.h"
#include "kernels/gemm/sifted.h"
#include "kernels/stage/stage.h"
#include "kernels/thin/thin.h"
#include "kernels/winograd/winograd.h"
#include "values/weight_cache.h"

typedef enum fl_conv_form {
    FL_CONV_PLANAR,
    FL_CONV_VOLUME,      // Activations are NDHWC.
    FL_CONV_TRANSPOSED,  // So they are here, and the windows slide over the output.
    FL_CONV_MATRICES,    // A stack of products. Each row of the input is a batch item.
} fl_conv_form;

// The strides count elements. In a stack of matrices, each matrix is a tap.
typedef struct fl_filter_layout {
    int output_axis;
    size_t output_stride;
    size_t input_stride;
    size_t tap_stride;
} fl_filter_layout;

// Numbers of matrices, in the input and in the filter.
typedef struct fl_matrix_pair {
    size_t left;
    size_t right;
} fl_matrix_pair;

// How two stacks of matrices broadcast to `count` products, each of `rows` rows.
typedef struct fl_stack {
    int rank;
    size_t dims[FL_MAX_RANK];
    fl_matrix_pair strides[FL_MAX_RANK];
    size_t count;
    size_t right_count;
    size_t rows;
} fl_stack;

// The shapes are those of the stacks alone, and they broadcast. Against a single matrix, a stack
// becomes one tall matrix.
fl_stack fl_stack_broadcast(const fl_shape *left, const fl_shape *right, size_t rows);

// The factors of one product.
fl_matrix_pair fl_stack_pair(const fl_stack *stack, size_t product);

// What becomes of float inputs that meet integer weights, one batch item at a time.
typedef enum fl_conv_rounding {
    FL_ROUND_TO_8_BITS,
    FL_ROUND_TO_4_BITS,  // Each run of FL_ROUNDED_RUN has a scale, which is a power of two.
    FL_ROUND_NEVER,
} fl_conv_rounding;

enum { FL_ROUNDED_RUN = 32, FL_SHUFFLED_ROWS = 4, FL_SHUFFLED_DEPTH = 16 };

// Activations are NHWC. A filter is OHWI or, for a depthwise convolution, HWO. The caller has
// checked that the tensors have these sizes.
typedef struct fl_conv_problem {
    size_t batch;
    fl_window y;
    fl_window x;
    size_t input_channels;
    size_t output_channels;
    size_t groups;  // 1 in a depthwise convolution, where input c feeds a run of outputs.
    bool is_depthwise;
    fl_clamp clamp;
    fl_conv_rounding rounding;
    bool symmetric_inputs;  // Centres the range of 8 bits on 0.

    // What only a fully connected layer may have.
    float overshoot;      // How many steps past 7 the greatest input of a 4-bit run may lie.
    float weight_offset;  // With 4-bit inputs, it is added to each weight before its scale.
    bool is_shuffled;     // The filter is tiles of FL_SHUFFLED_ROWS by FL_SHUFFLED_DEPTH, in int8.

    // What the other forms need.
    fl_conv_form form;
    fl_filter_layout filter;
    fl_window z;
    fl_stack stack;
} fl_conv_problem;

typedef struct fl_conv_operands {
    const fl_tensor *input;
    const fl_tensor *filter;
    const fl_tensor *bias;  // Optional.
    const fl_tensor *output;
} fl_conv_operands;

// One axis of what the GEMM reads for a block, in pixels. A staged band leaves out the gaps that a
// wide dilation puts between the taps.
typedef struct fl_band_axis {
    size_t length;
    size_t tap_step;
} fl_band_axis;

// A convolution that runs as a GEMM. Its output is cut into rectangular blocks of pixels.
typedef struct fl_dense_plan {
    size_t batch;  // With `y` and `x`, the problem's, except that a 1x1 has one long row.
    fl_window y;
    fl_window x;
    size_t block_height;
    size_t block_width;
    size_t blocks_down;
    size_t blocks_across;
    fl_band_axis band_y;
    fl_band_axis band_x;
    size_t band_bytes;  // 0 if the input is read in place.
    size_t segment_count;
    size_t segment_length;
    size_t kernel_scratch;
    size_t grain;            // In panels of one block.
    bool is_one_task;        // One block, and not worth sharing.
    fl_sifter sifter;        // Zeroed unless its kernel is the one in use.
    fl_row_kernel lone_row;  // Likewise.
    size_t left_size;        // Of an element that the kernel reads.
    size_t result_size;
    bool is_pointwise;
    bool joins_taps;     // A segment is a row of the window.
    bool rounds_pixels;  // Each over its own range, as it is staged.
} fl_dense_plan;

// Tiles are computed in blocks, and their depth in chunks.
typedef struct fl_winograd_plan {
    fl_winograd_kernel kernel;
    size_t tiles_down;
    size_t tiles_across;
    size_t block_tiles;
    size_t chunk_depth;
    size_t pass_depth;   // Whole chunks, whose integer sums are sure to be exact.
    bool keeps_weights;  // Each thread transforms them once, and not for each block.
    struct {
        size_t inputs, weights, sums, totals, padding, copies, patch;
    } at;  // In a thread's scratch.
} fl_winograd_plan;

typedef struct fl_depthwise_plan {
    fl_depthwise_kernel kernel;
    fl_depthwise_shape shape;
    size_t block_bytes;
} fl_depthwise_plan;

// A filter that is packed for the GEMM, in slots. Each holds one tap of one panel or, in a planar
// convolution, all its taps. No panel straddles two groups.
typedef struct fl_panels {
    fl_gemm_kernel kernel;
    fl_gemm_weights layout;  // Of the weights of one slot, in the filter.
    size_t padded_length;    // Of a segment.
    size_t
        cell_pixels;  // Whose channels lie side by side. Only a transposed convolution has several.
    size_t group_channels;
    size_t per_group;
    size_t count;
    size_t folded_bits;
    size_t slot_bytes;
    size_t scales_at;  // In the packed bytes.
    size_t sums_at;    // Of the columns of each slot, if the kernel multiplies bytes.
    size_t slots_at;
    int32_t left_zero_point;  // Of those bytes.
} fl_panels;

// The steps are those between the outputs, and between the taps, of one phase.
typedef struct fl_volume_axis {
    fl_window window;
    size_t inputs;
    size_t outputs;
    size_t margin;  // The zeros that are staged before the input.
    size_t staged;
    size_t span;  // The adjacent outputs that one phase computes together.
    size_t taps;  // Of the filter, over the span.
    size_t phases;
    size_t input_step;
    size_t output_step;
    size_t tap_period;  // In the filter.
    size_t tap_step;    // In the input.
} fl_volume_axis;

typedef struct fl_volume_plan {
    fl_volume_axis axes[3];
    size_t taps;
    size_t phases;
    size_t phase_taps;  // These two are the most that any phase has.
    size_t phase_cells;
    size_t staged_pixels;  // 0 if the input is read in place.
} fl_volume_plan;

typedef struct fl_compact_plan {
    fl_compact_format format;
    fl_compact_kernels kernels;
    fl_gemm_kernel gemm;  // For panels that have been widened.
    size_t panels;        // Of each matrix.
    size_t panel_bytes;
} fl_compact_plan;

// Zeroed before the first plan. It keeps its packed weights when the input is resized.
typedef struct fl_conv {
    fl_conv_problem problem;
    fl_arithmetic arithmetic;
    bool converts_activations;  // To float32 and back.
    bool rounds_inputs;
    bool is_compact;  // The filter is a matrix that keeps its small type.
    bool is_thin;     // It is one that varies, and is not packed.
    bool uses_winograd;
    bool has_odd_runs;
    fl_epilogue epilogue;
    fl_stage_kernels stage;
    fl_panels panels;
    union {
        fl_dense_plan dense;
        fl_depthwise_plan depthwise;
        fl_volume_plan volume;
        fl_compact_plan compact;
        fl_winograd_plan winograd;
        fl_thin_kernels thin;
    };
    const char *kernel_name;
    size_t packed_bytes;
    size_t shared_scratch;  // What the driver needs for all its threads, and for each.
    size_t thread_scratch;
    uint64_t packing;  // Tells apart the ways in which one driver may pack for one kernel.
    fl_packed weights;
    void *packed;  // Their data.
    fl_packed idle_weights;
    uint64_t packed_editions;  // Of weights that are not constant, as they were last packed.
} fl_conv;

fl_status fl_conv_plan(fl_env *env, fl_conv *conv, const fl_conv_problem *problem,
                       const fl_conv_operands *operands);
fl_status fl_conv_run(fl_env *env, fl_conv *conv, const fl_conv_operands *operands);
void fl_conv_release(fl_env *env, fl_conv *conv);

// For a planned convolution. Input 0 of a band is the input.
bool fl_conv_band_rule(const fl_conv *conv, const fl_conv_operands *operands, fl_band_rule *rule);
void fl_conv_run_band(const fl_conv *conv, const fl_conv_operands *operands, const fl_band *band);

#endif
