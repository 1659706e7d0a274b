#include "engines/copy/gather.h"
#include "kernels/reduce/reduce.h"
#include "ops/array/array.h"
#include "ops/table.h"

static const fl_attr ensure_shape_attrs[] = {
    {"shape", FL_ATTR_SHAPE, FL_PARAM(fl_ensure_shape_params, shape)},
    {0},
};

static const fl_attr reshape_options[] = {
    {"new_shape", FL_ATTR_INTS, FL_PARAM(fl_reshape_params, shape),
     FL_OPTION(TfLiteReshapeParams, shape), FL_OPTION_COUNT(TfLiteReshapeParams, num_dimensions)},
    {"has_options", FL_ATTR_BOOL, FL_PARAM(fl_reshape_params, has_options), .fallback = true},
    {0},
};

static const fl_attr squeeze_attrs[] = {
    {"squeeze_dims", FL_ATTR_INTS, FL_PARAM(fl_squeeze_params, axes),
     FL_OPTION(TfLiteSqueezeParams, squeeze_dims),
     FL_OPTION_COUNT(TfLiteSqueezeParams, num_squeeze_dims)},
    {0},
};

static const fl_attr split_attrs[] = {
    {"num_split", FL_ATTR_INT, FL_PARAM(fl_split_params, count),
     FL_OPTION(TfLiteSplitParams, num_splits), .required = true, .positive = true},
    {0},
};

static const fl_attr split_sizes_attrs[] = {
    {"num_split", FL_ATTR_INT, FL_PARAM(fl_split_params, count),
     FL_OPTION(TfLiteSplitVParams, num_splits), .required = true, .positive = true},
    {0},
};

static const fl_attr unpack_attrs[] = {
    {"num", FL_ATTR_INT, FL_PARAM(fl_split_params, count), FL_OPTION(TfLiteUnpackParams, num),
     .required = true},
    {"axis", FL_ATTR_INT, FL_OPTION(TfLiteUnpackParams, axis)},
    {0},
};

static const fl_attr concat_options[] = {
    {"axis", FL_ATTR_INT, FL_OPTION(TfLiteConcatenationParams, axis)},
    {"activation", FL_ATTR_INT, FL_PARAM(fl_join_params, activation),
     FL_OPTION(TfLiteConcatenationParams, activation)},
    {0},
};

static const fl_attr concat_attrs[] = {
    {"N", FL_ATTR_INT, FL_PARAM(fl_join_params, count), .required = true, .positive = true},
    {0},
};

static const fl_attr pack_attrs[] = {
    {"N", FL_ATTR_INT, FL_PARAM(fl_join_params, count), FL_OPTION(TfLitePackParams, values_count),
     .required = true, .positive = true},
    {"axis", FL_ATTR_INT, FL_OPTION(TfLitePackParams, axis)},
    {0},
};

static const fl_attr strided_slice_attrs[] = {
    {"begin_mask", FL_ATTR_INT, FL_PARAM(fl_strided_slice_params, begin_mask),
     FL_OPTION(TfLiteStridedSliceParams, begin_mask)},
    {"end_mask", FL_ATTR_INT, FL_PARAM(fl_strided_slice_params, end_mask),
     FL_OPTION(TfLiteStridedSliceParams, end_mask)},
    {"ellipsis_mask", FL_ATTR_INT, FL_PARAM(fl_strided_slice_params, ellipsis_mask),
     FL_OPTION(TfLiteStridedSliceParams, ellipsis_mask)},
    {"new_axis_mask", FL_ATTR_INT, FL_PARAM(fl_strided_slice_params, new_axis_mask),
     FL_OPTION(TfLiteStridedSliceParams, new_axis_mask)},
    {"shrink_axis_mask", FL_ATTR_INT, FL_PARAM(fl_strided_slice_params, shrink_axis_mask),
     FL_OPTION(TfLiteStridedSliceParams, shrink_axis_mask)},
    {"offset", FL_ATTR_BOOL, FL_PARAM(fl_strided_slice_params, offset),
     FL_OPTION(TfLiteStridedSliceParams, offset)},
    {0},
};

static const fl_attr gather_attrs[] = {
    {"axis", FL_ATTR_INT, FL_OPTION(TfLiteGatherParams, axis)},
    {"batch_dims", FL_ATTR_INT, FL_PARAM(fl_gather_params, batch_dims),
     FL_OPTION(TfLiteGatherParams, batch_dims)},
    {0},
};

static const fl_attr points_attrs[] = {
    {"bad_indices_policy", FL_ATTR_CHOICE, FL_PARAM(fl_points_params, policy),
     .choices = FL_BAD_INDICES_POLICIES},
    {0},
};

static const fl_attr diagonals_attrs[] = {
    {"align", FL_ATTR_CHOICE, FL_PARAM(fl_diagonals_params, alignment),
     .choices = "LEFT_LEFT|LEFT_RIGHT|RIGHT_LEFT|RIGHT_RIGHT", .fallback = FL_UPPER_TO_RIGHT},
    {0},
};

static const fl_attr mirror_pad_attrs[] = {
    {"mode", FL_ATTR_CHOICE, FL_PARAM(fl_mirror_pad_params, mode),
     FL_OPTION(TfLiteMirrorPaddingParams, mode), .choices = "|REFLECT|SYMMETRIC", .required = true},
    {0},
};

static const fl_attr one_hot_attrs[] = {
    {"axis", FL_ATTR_INT, FL_OPTION(TfLiteOneHotParams, axis), .fallback = -1},
    {0},
};

// TfLiteDepthToSpaceParams has the same layout.
static const fl_attr space_depth_attrs[] = {
    {"block_size", FL_ATTR_INT, FL_PARAM(fl_space_depth_params, block_size),
     FL_OPTION(TfLiteSpaceToDepthParams, block_size), .required = true, .positive = true},
    {"data_format", FL_ATTR_CHOICE, .choices = "NHWC"},
    {0},
};

static const fl_attr reverse_sequence_attrs[] = {
    {"seq_dim", FL_ATTR_INT, FL_PARAM(fl_reverse_sequence_params, time_axis),
     FL_OPTION(TfLiteReverseSequenceParams, seq_dim), .required = true},
    {"batch_dim", FL_ATTR_INT, FL_PARAM(fl_reverse_sequence_params, batch_axis),
     FL_OPTION(TfLiteReverseSequenceParams, batch_dim)},
    {0},
};

static fl_status adapt_builtin_unpack(fl_call *call) {
    fl_split_params *params = call->params;
    params->refuses_empty = true;
    return FL_OK;
}

static fl_status adapt_builtin_strided_slice(fl_call *call) {
    fl_strided_slice_params *params = call->params;
    params->lenient = true;
    return FL_OK;
}

static const fl_attr square_block_attrs[] = {
    {"block_size", FL_ATTR_INT, .required = true},
    {0},
};

static const fl_attr layouts_attrs[] = {
    {"src_format", FL_ATTR_TEXT, FL_PARAM(fl_layouts_params, source), .fallback_text = "NHWC"},
    {"dst_format", FL_ATTR_TEXT, FL_PARAM(fl_layouts_params, destination), .fallback_text = "NCHW"},
    {0},
};

const fl_binding fl_array_bindings[] = {
    {FL_TENSORFLOW("Identity", &fl_op_identity)},
    {FL_TENSORFLOW("DeepCopy", &fl_op_identity)},
    {FL_TENSORFLOW("PreventGradient", &fl_op_identity)},
    {FL_TENSORFLOW("StopGradient", &fl_op_identity)},
    {FL_TENSORFLOW("IdentityN", &fl_op_identities)},
    {FL_TENSORFLOW("EnsureShape", &fl_op_ensure_shape), .attrs = ensure_shape_attrs},
    {FL_TENSORFLOW("PlaceholderWithDefault", &fl_op_identity)},
    {FL_BUILTIN(Reshape, 1, &fl_op_reshape), .attrs = reshape_options},
    {FL_TENSORFLOW("Reshape", &fl_op_reshape)},
    {FL_BUILTIN(Squeeze, 2, &fl_op_squeeze), .attrs = squeeze_attrs},
    {FL_TENSORFLOW("Squeeze", &fl_op_squeeze), .attrs = squeeze_attrs},
    {FL_BUILTIN(ExpandDims, 1, &fl_op_expand_dims)},
    {FL_TENSORFLOW("ExpandDims", &fl_op_expand_dims)},
    {FL_BUILTIN(Bitcast, 1, &fl_op_bitcast)},
    {FL_TENSORFLOW("Bitcast", &fl_op_bitcast)},
    // The loader has already expanded every sparse constant.
    {FL_BUILTIN(Densify, 1, &fl_op_identity)},

    {FL_BUILTIN(Shape, 1, &fl_op_shape)},
    {FL_TENSORFLOW("Shape", &fl_op_shape)},
    {FL_TENSORFLOW("ShapeN", &fl_op_shapes)},
    {FL_BUILTIN(Rank, 1, &fl_op_rank)},
    {FL_TENSORFLOW("Rank", &fl_op_rank)},
    {FL_TENSORFLOW("Size", &fl_op_size)},
    {FL_BUILTIN(BroadcastArgs, 1, &fl_op_broadcast_args)},
    {FL_TENSORFLOW("BroadcastArgs", &fl_op_broadcast_args)},

    {FL_BUILTIN(Fill, 5, &fl_op_fill)},
    {FL_TENSORFLOW("Fill", &fl_op_fill)},
    {FL_TENSORFLOW("Empty", &fl_op_empty)},
    {FL_BUILTIN(ZerosLike, 1, &fl_op_zeros_like)},
    {FL_TENSORFLOW("ZerosLike", &fl_op_zeros_like_contents)},
    {FL_BUILTIN(Pad, 6, &fl_op_pad)},
    {FL_TENSORFLOW("Pad", &fl_op_pad)},
    {FL_BUILTIN(Padv2, 6, &fl_op_pad)},
    {FL_TENSORFLOW("PadV2", &fl_op_pad)},
    {FL_BUILTIN(MirrorPad, 3, &fl_op_mirror_pad), .attrs = mirror_pad_attrs},
    {FL_TENSORFLOW("MirrorPad", &fl_op_mirror_pad), .attrs = mirror_pad_attrs},
    {FL_BUILTIN(Dilate, 1, &fl_op_dilate)},
    {FL_BUILTIN(OneHot, 1, &fl_op_one_hot), .attrs = one_hot_attrs, .sources = {FL_ATTRIBUTE}},
    {FL_TENSORFLOW("OneHot", &fl_op_one_hot), .attrs = one_hot_attrs, .sources = {FL_ATTRIBUTE}},
    {FL_BUILTIN(Range, 2, &fl_op_range)},
    {FL_TENSORFLOW("Range", &fl_op_range)},
    {FL_BUILTIN(MatrixDiag, 1, &fl_op_matrix_diag)},
    {FL_TENSORFLOW("MatrixDiag", &fl_op_matrix_diag)},
    {FL_BUILTIN(MatrixSetDiag, 1, &fl_op_matrix_set_diag)},
    {FL_TENSORFLOW("MatrixSetDiag", &fl_op_matrix_set_diag)},
    {FL_TENSORFLOW("MatrixBandPart", &fl_op_band_part)},
    {FL_TENSORFLOW("MatrixDiagPart", &fl_op_diagonals)},
    {FL_TENSORFLOW("MatrixDiagPartV2", &fl_op_diagonals)},
    {FL_TENSORFLOW("MatrixDiagPartV3", &fl_op_diagonals), .attrs = diagonals_attrs},

    {FL_BUILTIN(Split, 5, &fl_op_split), .attrs = split_attrs, .sources = {FL_INPUT(1)}},
    {FL_TENSORFLOW("Split", &fl_op_split), .attrs = split_attrs, .sources = {FL_INPUT(1)}},
    {FL_BUILTIN(SplitV, 3, &fl_op_split_sizes), .attrs = split_sizes_attrs,
     .sources = {FL_NEXT_INPUT, FL_INPUT(2)}},
    {FL_TENSORFLOW("SplitV", &fl_op_split_sizes), .attrs = split_sizes_attrs,
     .sources = {FL_NEXT_INPUT, FL_INPUT(2)}},
    {FL_BUILTIN(Unpack, 6, &fl_op_unpack), .attrs = unpack_attrs,
     .sources = {FL_NEXT_INPUT, FL_ATTRIBUTE}, .adapt = adapt_builtin_unpack},
    {FL_TENSORFLOW("Unpack", &fl_op_unpack), .attrs = unpack_attrs,
     .sources = {FL_NEXT_INPUT, FL_ATTRIBUTE}},

    {FL_BUILTIN(Concatenation, 7, &fl_op_concat), .attrs = concat_options,
     .sources = {FL_ATTRIBUTE}},
    {FL_TENSORFLOW("Concat", &fl_op_concat), .attrs = concat_attrs},
    {FL_TENSORFLOW("ConcatV2", &fl_op_concat), .attrs = concat_attrs, .sources = {FL_LAST_INPUT}},
    {FL_BUILTIN(Pack, 5, &fl_op_pack), .attrs = pack_attrs, .sources = {FL_ATTRIBUTE}},
    {FL_TENSORFLOW("Pack", &fl_op_pack), .attrs = pack_attrs, .sources = {FL_ATTRIBUTE}},

    {FL_BUILTIN(Slice, 8, &fl_op_slice)},
    {FL_TENSORFLOW("Slice", &fl_op_slice)},
    {FL_BUILTIN(StridedSlice, 8, &fl_op_strided_slice), .attrs = strided_slice_attrs,
     .adapt = adapt_builtin_strided_slice},
    {FL_TENSORFLOW("StridedSlice", &fl_op_strided_slice), .attrs = strided_slice_attrs},
    {FL_TENSORFLOW("StridedSliceGrad", &fl_op_strided_slice_gradient),
     .attrs = strided_slice_attrs},
    {FL_BUILTIN(DynamicUpdateSlice, 6, &fl_op_update_slice)},

    {FL_TENSORFLOW("TensorScatterUpdate", &fl_op_overwrite_points), .function = FL_REPLACE,
     .attrs = points_attrs},
    {FL_TENSORFLOW("TensorScatterAdd", &fl_op_overwrite_points), .function = FL_FOLD_SUM,
     .attrs = points_attrs},
    {FL_TENSORFLOW("ScatterNdNonAliasingAdd", &fl_op_overwrite_points), .function = FL_FOLD_SUM,
     .attrs = points_attrs},
    {FL_TENSORFLOW("TensorScatterMax", &fl_op_overwrite_points), .function = FL_FOLD_MAX,
     .attrs = points_attrs},
    {FL_TENSORFLOW("TensorScatterMin", &fl_op_overwrite_points), .function = FL_FOLD_MIN,
     .attrs = points_attrs},
    {FL_TENSORFLOW("TensorStridedSliceUpdate", &fl_op_strided_slice_update),
     .attrs = strided_slice_attrs},
    {FL_TENSORFLOW("InplaceUpdate", &fl_op_overwrite_rows), .function = FL_REPLACE},
    {FL_TENSORFLOW("InplaceAdd", &fl_op_overwrite_rows), .function = FL_FOLD_SUM},

    {FL_BUILTIN(Transpose, 9, &fl_op_transpose)},
    {FL_TENSORFLOW("Transpose", &fl_op_transpose)},
    {FL_BUILTIN(ReverseV2, 4, &fl_op_reverse)},
    {FL_TENSORFLOW("ReverseV2", &fl_op_reverse)},
    {FL_BUILTIN(Tile, 3, &fl_op_tile)},
    {FL_TENSORFLOW("Tile", &fl_op_tile)},
    {FL_BUILTIN(BroadcastTo, 5, &fl_op_broadcast_to)},
    {FL_TENSORFLOW("BroadcastTo", &fl_op_broadcast_to)},
    {FL_BUILTIN(ReverseSequence, 1, &fl_op_reverse_sequence), .attrs = reverse_sequence_attrs},
    {FL_TENSORFLOW("ReverseSequence", &fl_op_reverse_sequence), .attrs = reverse_sequence_attrs},
    {FL_TENSORFLOW("Roll", &fl_op_roll)},
    {FL_TENSORFLOW("InvertPermutation", &fl_op_invert_permutation)},
    {FL_TENSORFLOW("DynamicStitch", &fl_op_stitch)},
    {FL_TENSORFLOW("ParallelDynamicStitch", &fl_op_stitch)},

    {FL_BUILTIN(SpaceToDepth, 2, &fl_op_space_depth), .function = FL_FROM_SPACE,
     .attrs = space_depth_attrs},
    {FL_TENSORFLOW("SpaceToDepth", &fl_op_space_depth), .function = FL_FROM_SPACE,
     .attrs = space_depth_attrs},
    {FL_BUILTIN(DepthToSpace, 2, &fl_op_space_depth), .function = FL_TO_SPACE,
     .attrs = space_depth_attrs},
    {FL_TENSORFLOW("DepthToSpace", &fl_op_space_depth), .function = FL_TO_SPACE,
     .attrs = space_depth_attrs},
    {FL_BUILTIN(SpaceToBatchNd, 4, &fl_op_space_batch), .function = FL_FROM_SPACE},
    {FL_TENSORFLOW("SpaceToBatchND", &fl_op_space_batch), .function = FL_FROM_SPACE},
    {FL_BUILTIN(BatchToSpaceNd, 4, &fl_op_space_batch), .function = FL_TO_SPACE},
    {FL_TENSORFLOW("BatchToSpaceND", &fl_op_space_batch), .function = FL_TO_SPACE},

    {FL_BUILTIN(Gather, 8, &fl_op_gather), .attrs = gather_attrs,
     .sources = {FL_NEXT_INPUT, FL_NEXT_INPUT, FL_ATTRIBUTE}},
    {FL_TENSORFLOW("Gather", &fl_op_gather), .attrs = gather_attrs,
     .sources = {FL_NEXT_INPUT, FL_NEXT_INPUT, FL_ATTRIBUTE}},
    {FL_TENSORFLOW("GatherV2", &fl_op_gather), .attrs = gather_attrs},
    {FL_BUILTIN(GatherNd, 6, &fl_op_gather_nd)},
    {FL_TENSORFLOW("GatherNd", &fl_op_gather_nd), .attrs = points_attrs},
    {FL_BUILTIN(Where, 2, &fl_op_where)},
    {FL_TENSORFLOW("Where", &fl_op_where)},
    {FL_TENSORFLOW("OnesLike", &fl_op_ones_like)},
    {FL_TENSORFLOW("LinSpace", &fl_op_linear_space)},
    {FL_TENSORFLOW("MirrorPadGrad", &fl_op_mirror_pad_gradient), .attrs = mirror_pad_attrs},
    {FL_TENSORFLOW("Diag", &fl_op_tensor_diag), .function = FL_MAKE_DIAGONAL},
    {FL_TENSORFLOW("DiagPart", &fl_op_tensor_diag), .function = FL_TAKE_DIAGONAL},
    {FL_TENSORFLOW("MatrixDiagV2", &fl_op_from_band)},
    {FL_TENSORFLOW("MatrixDiagV3", &fl_op_from_band), .attrs = diagonals_attrs},
    {FL_TENSORFLOW("MatrixSetDiagV2", &fl_op_set_band)},
    {FL_TENSORFLOW("MatrixSetDiagV3", &fl_op_set_band), .attrs = diagonals_attrs},
    {FL_TENSORFLOW("TensorScatterSub", &fl_op_overwrite_points), .function = FL_SUBTRACT,
     .attrs = points_attrs},
    {FL_TENSORFLOW("InplaceSub", &fl_op_overwrite_rows), .function = FL_SUBTRACT},
    {FL_TENSORFLOW("Reverse", &fl_op_reverse_flagged)},
    {FL_TENSORFLOW("ConjugateTranspose", &fl_op_conjugate_transpose)},
    {FL_TENSORFLOW("DynamicPartition", &fl_op_partition)},
    {FL_TENSORFLOW("SpaceToBatch", &fl_op_square_space_batch), .function = FL_FROM_SPACE,
     .attrs = square_block_attrs, .sources = {FL_NEXT_INPUT, FL_ATTRIBUTE}},
    {FL_TENSORFLOW("BatchToSpace", &fl_op_square_space_batch), .function = FL_TO_SPACE,
     .attrs = square_block_attrs, .sources = {FL_NEXT_INPUT, FL_ATTRIBUTE}},
    {FL_TENSORFLOW("DataFormatDimMap", &fl_op_map_axes), .attrs = layouts_attrs},
    {FL_TENSORFLOW("DataFormatVecPermute", &fl_op_permute_axis_list), .attrs = layouts_attrs},
    {FL_TENSORFLOW("ResourceScatterUpdate", &fl_op_replace_variable_rows), .function = FL_REPLACE},
    {FL_TENSORFLOW("ResourceScatterNdUpdate", &fl_op_overwrite_variable_points),
     .function = FL_REPLACE, .attrs = points_attrs},
    {FL_TENSORFLOW("ResourceScatterNdAdd", &fl_op_overwrite_variable_points),
     .function = FL_FOLD_SUM, .attrs = points_attrs},
    {FL_TENSORFLOW("ResourceScatterNdSub", &fl_op_overwrite_variable_points),
     .function = FL_SUBTRACT, .attrs = points_attrs},
    {FL_TENSORFLOW("ResourceScatterNdMax", &fl_op_overwrite_variable_points),
     .function = FL_FOLD_MAX, .attrs = points_attrs},
    {FL_TENSORFLOW("ResourceScatterNdMin", &fl_op_overwrite_variable_points),
     .function = FL_FOLD_MIN, .attrs = points_attrs},
    {FL_TENSORFLOW("ResourceStridedSliceAssign", &fl_op_assign_variable_slice),
     .attrs = strided_slice_attrs},
    {FL_TENSORFLOW("ResourceGatherNd", &fl_op_gather_variable_points)},
    {0},
};
