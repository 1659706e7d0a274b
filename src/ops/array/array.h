// Ops that rearrange elements without computing on them.

#ifndef FL_OPS_ARRAY_ARRAY_H
#define FL_OPS_ARRAY_ARRAY_H

#include "graph/op.h"
#include "tensorflow/lite/c/builtin_op_data.h"
#include "values/strings.h"

typedef struct fl_ensure_shape_params {
    fl_shape shape;  // Partial.
} fl_ensure_shape_params;

typedef struct fl_reshape_params {
    bool has_options;  // Then `shape` stands in for an input that is absent or no vector.
    fl_shape shape;
} fl_reshape_params;

typedef struct fl_squeeze_params {
    fl_shape axes;  // With none, every axis of length 1 goes.
} fl_squeeze_params;

typedef struct fl_split_params {
    int32_t count;
    bool refuses_empty;
} fl_split_params;

typedef struct fl_join_params {
    int32_t count;  // 0 where the node does not state it.
    TfLiteFusedActivation activation;
} fl_join_params;

// Bit i of a mask is about entry i of the begin, end and strides inputs.
typedef struct fl_strided_slice_params {
    int32_t begin_mask;
    int32_t end_mask;
    int32_t ellipsis_mask;
    int32_t new_axis_mask;
    int32_t shrink_axis_mask;
    bool offset;  // Each end counts from its begin.
    // As in TFLite: entries beyond the last axis are ignored, and the index on an axis that
    // shrinks is masked and clamped like any other begin.
    bool lenient;
} fl_strided_slice_params;

typedef struct fl_gather_params {
    int32_t batch_dims;
} fl_gather_params;

typedef struct fl_points_params {
    int32_t policy;  // For bad indices.
} fl_points_params;

// Where a diagonal lies in a row that is longer.
enum { FL_LOWER_TO_RIGHT = 1, FL_UPPER_TO_RIGHT = 2 };

typedef struct fl_diagonals_params {
    int32_t alignment;
} fl_diagonals_params;

typedef struct fl_mirror_pad_params {
    TfLiteMirrorPaddingMode mode;
} fl_mirror_pad_params;

typedef enum fl_space_function {
    FL_FROM_SPACE,
    FL_TO_SPACE,
} fl_space_function;

typedef struct fl_space_depth_params {
    int32_t block_size;
} fl_space_depth_params;

typedef struct fl_reverse_sequence_params {
    int32_t time_axis;
    int32_t batch_axis;
} fl_reverse_sequence_params;

typedef struct fl_layouts_params {
    fl_string source;  // A letter for each axis.
    fl_string destination;
} fl_layouts_params;

typedef enum fl_diagonal_function { FL_MAKE_DIAGONAL, FL_TAKE_DIAGONAL } fl_diagonal_function;

extern const fl_op fl_op_identity;
extern const fl_op fl_op_identities;
extern const fl_op fl_op_ensure_shape;
extern const fl_op fl_op_reshape;
extern const fl_op fl_op_squeeze;
extern const fl_op fl_op_expand_dims;
extern const fl_op fl_op_bitcast;

extern const fl_op fl_op_shape;
extern const fl_op fl_op_shapes;
extern const fl_op fl_op_rank;
extern const fl_op fl_op_size;
extern const fl_op fl_op_broadcast_args;

extern const fl_op fl_op_fill;
extern const fl_op fl_op_empty;
extern const fl_op fl_op_zeros_like;
extern const fl_op fl_op_zeros_like_contents;
extern const fl_op fl_op_ones_like;
// Its inputs are the tensor, its paddings of shape [rank, 2] and, optionally, the value.
extern const fl_op fl_op_pad;
extern const fl_op fl_op_mirror_pad;
extern const fl_op fl_op_mirror_pad_gradient;
extern const fl_op fl_op_dilate;
extern const fl_op fl_op_one_hot;
extern const fl_op fl_op_range;
extern const fl_op fl_op_linear_space;
extern const fl_op fl_op_matrix_diag;
extern const fl_op fl_op_matrix_set_diag;
extern const fl_op fl_op_band_part;
extern const fl_op fl_op_diagonals;
extern const fl_op fl_op_set_band;
extern const fl_op fl_op_from_band;
extern const fl_op fl_op_tensor_diag;  // Its function is an fl_diagonal_function.

extern const fl_op fl_op_split;
extern const fl_op fl_op_split_sizes;
extern const fl_op fl_op_unpack;

extern const fl_op fl_op_concat;
extern const fl_op fl_op_pack;

extern const fl_op fl_op_slice;
extern const fl_op fl_op_strided_slice;
extern const fl_op fl_op_strided_slice_gradient;
extern const fl_op fl_op_update_slice;
extern const fl_op fl_op_replace_slice;  // Its function is the rank that the input must have.
extern const fl_op fl_op_strided_slice_update;

// The function of these two is an fl_fold, or one of these.
enum { FL_REPLACE = -1, FL_SUBTRACT = -2 };
extern const fl_op fl_op_overwrite_points;
extern const fl_op fl_op_overwrite_rows;

extern const fl_op fl_op_transpose;
extern const fl_op fl_op_reverse;
extern const fl_op fl_op_reverse_flagged;
extern const fl_op fl_op_conjugate_transpose;
extern const fl_op fl_op_tile;
extern const fl_op fl_op_broadcast_to;
extern const fl_op fl_op_reverse_sequence;
extern const fl_op fl_op_roll;
extern const fl_op fl_op_invert_permutation;
extern const fl_op fl_op_stitch;
extern const fl_op fl_op_partition;
extern const fl_op fl_op_map_axes;
extern const fl_op fl_op_permute_axis_list;

// The function of these three is an fl_space_function.
extern const fl_op fl_op_space_depth;
extern const fl_op fl_op_space_batch;
extern const fl_op fl_op_square_space_batch;

extern const fl_op fl_op_gather;
extern const fl_op fl_op_gather_nd;
extern const fl_op fl_op_where;

// These have the functions and the parameters of the ops that do the same to a tensor.
extern const fl_op fl_op_gather_variable_points;
extern const fl_op fl_op_overwrite_variable_points;
extern const fl_op fl_op_replace_variable_rows;
extern const fl_op fl_op_assign_variable_slice;

// These are for a planned call of any op. The first says whether its outputs are adjacent runs of
// the bytes of input 0, from `start` on. The second says whether its output is just the bytes of
// its inputs, from input `first` on.
bool fl_cuts_runs_of_bytes(const fl_call *call, size_t *start);
bool fl_joins_runs_of_bytes(const fl_call *call, int *first);

// Whether the output of such a call is this view of input 0, written out.
struct fl_view;
bool fl_copies_view(fl_call *call, struct fl_view *view);

#endif
