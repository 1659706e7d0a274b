#include "loader/option_tables.h"

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/builtin_op_data.h"

#define MEMBER(type, member) \
    .offset = offsetof(type, member), .size = sizeof(((type *)NULL)->member), .name = #member
#define COUNTED_BY(type, member) .count_offset = offsetof(type, member)
#define FILLS(type, rows) \
    .options = (rows), .option_count = FL_COUNT(rows), .struct_size = sizeof(type)

// As a file numbers it.
enum { TYPE_INT32 = 2 };

static const fl_option conv[] = {
    {0, FL_OPTION_PADDING, MEMBER(TfLiteConvParams, padding)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteConvParams, stride_width)},
    {2, FL_OPTION_INT32, MEMBER(TfLiteConvParams, stride_height)},
    {3, FL_OPTION_ACTIVATION, MEMBER(TfLiteConvParams, activation)},
    {4, FL_OPTION_INT32, MEMBER(TfLiteConvParams, dilation_width_factor), .fallback = 1},
    {5, FL_OPTION_INT32, MEMBER(TfLiteConvParams, dilation_height_factor), .fallback = 1},
    {6, FL_OPTION_TYPE, MEMBER(TfLiteConvParams, quantized_bias_type)},
};

static const fl_option depthwise_conv[] = {
    {0, FL_OPTION_PADDING, MEMBER(TfLiteDepthwiseConvParams, padding)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteDepthwiseConvParams, stride_width)},
    {2, FL_OPTION_INT32, MEMBER(TfLiteDepthwiseConvParams, stride_height)},
    {3, FL_OPTION_INT32, MEMBER(TfLiteDepthwiseConvParams, depth_multiplier)},
    {4, FL_OPTION_ACTIVATION, MEMBER(TfLiteDepthwiseConvParams, activation)},
    {5, FL_OPTION_INT32, MEMBER(TfLiteDepthwiseConvParams, dilation_width_factor), .fallback = 1},
    {6, FL_OPTION_INT32, MEMBER(TfLiteDepthwiseConvParams, dilation_height_factor), .fallback = 1},
};

static const fl_option transpose_conv[] = {
    {0, FL_OPTION_PADDING, MEMBER(TfLiteTransposeConvParams, padding)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteTransposeConvParams, stride_width)},
    {2, FL_OPTION_INT32, MEMBER(TfLiteTransposeConvParams, stride_height)},
    {3, FL_OPTION_ACTIVATION, MEMBER(TfLiteTransposeConvParams, activation)},
    {4, FL_OPTION_TYPE, MEMBER(TfLiteTransposeConvParams, quantized_bias_type)},
};

static const fl_option conv_3d[] = {
    {0, FL_OPTION_PADDING, MEMBER(TfLiteConv3DParams, padding)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteConv3DParams, stride_depth)},
    {2, FL_OPTION_INT32, MEMBER(TfLiteConv3DParams, stride_width)},
    {3, FL_OPTION_INT32, MEMBER(TfLiteConv3DParams, stride_height)},
    {4, FL_OPTION_ACTIVATION, MEMBER(TfLiteConv3DParams, activation)},
    {5, FL_OPTION_INT32, MEMBER(TfLiteConv3DParams, dilation_depth_factor), .fallback = 1},
    {6, FL_OPTION_INT32, MEMBER(TfLiteConv3DParams, dilation_width_factor), .fallback = 1},
    {7, FL_OPTION_INT32, MEMBER(TfLiteConv3DParams, dilation_height_factor), .fallback = 1},
};

static const fl_option pool[] = {
    {0, FL_OPTION_PADDING, MEMBER(TfLitePoolParams, padding)},
    {1, FL_OPTION_INT32, MEMBER(TfLitePoolParams, stride_width)},
    {2, FL_OPTION_INT32, MEMBER(TfLitePoolParams, stride_height)},
    {3, FL_OPTION_INT32, MEMBER(TfLitePoolParams, filter_width)},
    {4, FL_OPTION_INT32, MEMBER(TfLitePoolParams, filter_height)},
    {5, FL_OPTION_ACTIVATION, MEMBER(TfLitePoolParams, activation)},
};

static const fl_option fully_connected[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteFullyConnectedParams, activation)},
    {1, FL_OPTION_WEIGHTS_FORMAT, MEMBER(TfLiteFullyConnectedParams, weights_format)},
    {2, FL_OPTION_BOOL, MEMBER(TfLiteFullyConnectedParams, keep_num_dims)},
    {3, FL_OPTION_BOOL, MEMBER(TfLiteFullyConnectedParams, asymmetric_quantize_inputs)},
    {4, FL_OPTION_TYPE, MEMBER(TfLiteFullyConnectedParams, quantized_bias_type)},
    {5, FL_OPTION_BYTES, MEMBER(TfLiteFullyConnectedParams, quant_spec),
     COUNTED_BY(TfLiteFullyConnectedParams, quant_spec_size)},
};

static const fl_option batch_matmul[] = {
    {0, FL_OPTION_BOOL, MEMBER(TfLiteBatchMatMulParams, adj_x)},
    {1, FL_OPTION_BOOL, MEMBER(TfLiteBatchMatMulParams, adj_y)},
    {2, FL_OPTION_BOOL, MEMBER(TfLiteBatchMatMulParams, asymmetric_quantize_inputs)},
};

static const fl_option softmax[] = {{0, FL_OPTION_FLOAT, MEMBER(TfLiteSoftmaxParams, beta)}};

static const fl_option leaky_relu[] = {{0, FL_OPTION_FLOAT, MEMBER(TfLiteLeakyReluParams, alpha)}};

static const fl_option gelu[] = {{0, FL_OPTION_BOOL, MEMBER(TfLiteGeluParams, approximate)}};

static const fl_option l2_norm[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteL2NormParams, activation)},
};

static const fl_option local_response_norm[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteLocalResponseNormParams, radius)},
    {1, FL_OPTION_FLOAT, MEMBER(TfLiteLocalResponseNormParams, bias)},
    {2, FL_OPTION_FLOAT, MEMBER(TfLiteLocalResponseNormParams, alpha)},
    {3, FL_OPTION_FLOAT, MEMBER(TfLiteLocalResponseNormParams, beta)},
};

static const fl_option resize_bilinear[] = {
    {2, FL_OPTION_BOOL, MEMBER(TfLiteResizeBilinearParams, align_corners)},
    {3, FL_OPTION_BOOL, MEMBER(TfLiteResizeBilinearParams, half_pixel_centers)},
};

static const fl_option resize_nearest[] = {
    {0, FL_OPTION_BOOL, MEMBER(TfLiteResizeNearestNeighborParams, align_corners)},
    {1, FL_OPTION_BOOL, MEMBER(TfLiteResizeNearestNeighborParams, half_pixel_centers)},
};

static const fl_option svdf[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteSVDFParams, rank)},
    {1, FL_OPTION_ACTIVATION, MEMBER(TfLiteSVDFParams, activation)},
    {2, FL_OPTION_BOOL, MEMBER(TfLiteSVDFParams, asymmetric_quantize_inputs)},
};

static const fl_option rnn[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteRNNParams, activation)},
    {1, FL_OPTION_BOOL, MEMBER(TfLiteRNNParams, asymmetric_quantize_inputs)},
};

static const fl_option sequence_rnn[] = {
    {0, FL_OPTION_BOOL, MEMBER(TfLiteSequenceRNNParams, time_major)},
    {1, FL_OPTION_ACTIVATION, MEMBER(TfLiteSequenceRNNParams, activation)},
    {2, FL_OPTION_BOOL, MEMBER(TfLiteSequenceRNNParams, asymmetric_quantize_inputs)},
};

static const fl_option bidirectional_rnn[] = {
    {0, FL_OPTION_BOOL, MEMBER(TfLiteBidirectionalSequenceRNNParams, time_major)},
    {1, FL_OPTION_ACTIVATION, MEMBER(TfLiteBidirectionalSequenceRNNParams, activation)},
    {2, FL_OPTION_BOOL, MEMBER(TfLiteBidirectionalSequenceRNNParams, merge_outputs)},
    {3, FL_OPTION_BOOL, MEMBER(TfLiteBidirectionalSequenceRNNParams, asymmetric_quantize_inputs)},
};

static const fl_option lstm[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteLSTMParams, activation)},
    {1, FL_OPTION_FLOAT, MEMBER(TfLiteLSTMParams, cell_clip)},
    {2, FL_OPTION_FLOAT, MEMBER(TfLiteLSTMParams, proj_clip)},
    {3, FL_OPTION_LSTM_KERNEL, MEMBER(TfLiteLSTMParams, kernel_type)},
    {4, FL_OPTION_BOOL, MEMBER(TfLiteLSTMParams, asymmetric_quantize_inputs)},
};

static const fl_option sequence_lstm[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteUnidirectionalSequenceLSTMParams, activation)},
    {1, FL_OPTION_FLOAT, MEMBER(TfLiteUnidirectionalSequenceLSTMParams, cell_clip)},
    {2, FL_OPTION_FLOAT, MEMBER(TfLiteUnidirectionalSequenceLSTMParams, proj_clip)},
    {3, FL_OPTION_BOOL, MEMBER(TfLiteUnidirectionalSequenceLSTMParams, time_major)},
    {4, FL_OPTION_BOOL, MEMBER(TfLiteUnidirectionalSequenceLSTMParams, asymmetric_quantize_inputs)},
    {5, FL_OPTION_BOOL, MEMBER(TfLiteUnidirectionalSequenceLSTMParams, diagonal_recurrent_tensors)},
};

static const fl_option bidirectional_lstm[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteBidirectionalSequenceLSTMParams, activation)},
    {1, FL_OPTION_FLOAT, MEMBER(TfLiteBidirectionalSequenceLSTMParams, cell_clip)},
    {2, FL_OPTION_FLOAT, MEMBER(TfLiteBidirectionalSequenceLSTMParams, proj_clip)},
    {3, FL_OPTION_BOOL, MEMBER(TfLiteBidirectionalSequenceLSTMParams, merge_outputs)},
    {4, FL_OPTION_BOOL, MEMBER(TfLiteBidirectionalSequenceLSTMParams, time_major),
     .fallback = true},
    {5, FL_OPTION_BOOL, MEMBER(TfLiteBidirectionalSequenceLSTMParams, asymmetric_quantize_inputs)},
};

static const fl_option add[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteAddParams, activation)},
    {1, FL_OPTION_BOOL, MEMBER(TfLiteAddParams, pot_scale_int16), .fallback = true},
};

static const fl_option subtract[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteSubParams, activation)},
    {1, FL_OPTION_BOOL, MEMBER(TfLiteSubParams, pot_scale_int16), .fallback = true},
};

static const fl_option multiply[] = {
    {0, FL_OPTION_ACTIVATION, MEMBER(TfLiteMulParams, activation)},
};

static const fl_option divide[] = {{0, FL_OPTION_ACTIVATION, MEMBER(TfLiteDivParams, activation)}};

static const fl_option reducer[] = {{0, FL_OPTION_BOOL, MEMBER(TfLiteReducerParams, keep_dims)}};

static const fl_option cumsum[] = {
    {0, FL_OPTION_BOOL, MEMBER(TfLiteCumsumParams, exclusive)},
    {1, FL_OPTION_BOOL, MEMBER(TfLiteCumsumParams, reverse)},
};

static const fl_option arg_max[] = {{0, FL_OPTION_TYPE, MEMBER(TfLiteArgMaxParams, output_type)}};

static const fl_option arg_min[] = {{0, FL_OPTION_TYPE, MEMBER(TfLiteArgMinParams, output_type)}};

static const fl_option cast[] = {
    {0, FL_OPTION_TYPE, MEMBER(TfLiteCastParams, in_data_type)},
    {1, FL_OPTION_TYPE, MEMBER(TfLiteCastParams, out_data_type)},
};

static const fl_option fake_quant[] = {
    {0, FL_OPTION_FLOAT, MEMBER(TfLiteFakeQuantParams, min)},
    {1, FL_OPTION_FLOAT, MEMBER(TfLiteFakeQuantParams, max)},
    {2, FL_OPTION_INT32, MEMBER(TfLiteFakeQuantParams, num_bits)},
    {3, FL_OPTION_BOOL, MEMBER(TfLiteFakeQuantParams, narrow_range)},
};

static const fl_option bucketize[] = {
    {0, FL_OPTION_FLOATS, MEMBER(TfLiteBucketizeParams, boundaries),
     COUNTED_BY(TfLiteBucketizeParams, num_boundaries), .required = true},
};

static const fl_option seeds[] = {
    {0, FL_OPTION_INT64, MEMBER(TfLiteRandomParams, seed)},
    {1, FL_OPTION_INT64, MEMBER(TfLiteRandomParams, seed2)},
};

static const fl_option shape[] = {{0, FL_OPTION_TYPE, MEMBER(TfLiteShapeParams, out_type)}};

static const fl_option reshape[] = {
    {0, FL_OPTION_INT32_ARRAY, MEMBER(TfLiteReshapeParams, shape),
     COUNTED_BY(TfLiteReshapeParams, num_dimensions)},
};

static const fl_option squeeze[] = {
    {0, FL_OPTION_INT32_ARRAY, MEMBER(TfLiteSqueezeParams, squeeze_dims),
     COUNTED_BY(TfLiteSqueezeParams, num_squeeze_dims)},
};

static const fl_option concatenation[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteConcatenationParams, axis)},
    {1, FL_OPTION_ACTIVATION, MEMBER(TfLiteConcatenationParams, activation)},
};

static const fl_option pack[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLitePackParams, values_count)},
    {1, FL_OPTION_INT32, MEMBER(TfLitePackParams, axis)},
};

static const fl_option unpack[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteUnpackParams, num)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteUnpackParams, axis)},
};

static const fl_option split[] = {{0, FL_OPTION_INT32, MEMBER(TfLiteSplitParams, num_splits)}};

static const fl_option split_v[] = {{0, FL_OPTION_INT32, MEMBER(TfLiteSplitVParams, num_splits)}};

static const fl_option strided_slice[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteStridedSliceParams, begin_mask)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteStridedSliceParams, end_mask)},
    {2, FL_OPTION_INT32, MEMBER(TfLiteStridedSliceParams, ellipsis_mask)},
    {3, FL_OPTION_INT32, MEMBER(TfLiteStridedSliceParams, new_axis_mask)},
    {4, FL_OPTION_INT32, MEMBER(TfLiteStridedSliceParams, shrink_axis_mask)},
    {5, FL_OPTION_BOOL, MEMBER(TfLiteStridedSliceParams, offset)},
};

static const fl_option gather[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteGatherParams, axis)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteGatherParams, batch_dims)},
};

static const fl_option mirror_pad[] = {
    {0, FL_OPTION_MIRROR_MODE, MEMBER(TfLiteMirrorPaddingParams, mode)},
};

static const fl_option space_to_depth[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteSpaceToDepthParams, block_size)},
};

static const fl_option depth_to_space[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteDepthToSpaceParams, block_size)},
};

static const fl_option reverse_sequence[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteReverseSequenceParams, seq_dim)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteReverseSequenceParams, batch_dim)},
};

static const fl_option one_hot[] = {{0, FL_OPTION_INT32, MEMBER(TfLiteOneHotParams, axis)}};

static const fl_option unique[] = {
    {0, FL_OPTION_TYPE, MEMBER(TfLiteUniqueParams, index_out_type), .fallback = TYPE_INT32},
};

static const fl_option sparse_to_dense[] = {
    {0, FL_OPTION_BOOL, MEMBER(TfLiteSparseToDenseParams, validate_indices)},
};

static const fl_option skip_gram[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteSkipGramParams, ngram_size)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteSkipGramParams, max_skip_size)},
    {2, FL_OPTION_BOOL, MEMBER(TfLiteSkipGramParams, include_all_ngrams)},
};

static const fl_option lsh_projection[] = {
    {0, FL_OPTION_PROJECTION, MEMBER(TfLiteLSHProjectionParams, type)},
};

static const fl_option lookup_sparse[] = {
    {0, FL_OPTION_COMBINER, MEMBER(TfLiteEmbeddingLookupSparseParams, combiner)},
};

static const fl_option branch[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteIfParams, then_subgraph_index)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteIfParams, else_subgraph_index)},
};

static const fl_option loop[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteWhileParams, cond_subgraph_index)},
    {1, FL_OPTION_INT32, MEMBER(TfLiteWhileParams, body_subgraph_index)},
};

static const fl_option call_once[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteCallOnceParams, init_subgraph_index)},
};

static const fl_option hashtable[] = {
    {0, FL_OPTION_INT32, MEMBER(TfLiteHashtableParams, table_id)},
    {1, FL_OPTION_TYPE, MEMBER(TfLiteHashtableParams, key_dtype)},
    {2, FL_OPTION_TYPE, MEMBER(TfLiteHashtableParams, value_dtype)},
};

static const fl_option var_handle[] = {
    {0, FL_OPTION_STRING, MEMBER(TfLiteVarHandleParams, container)},
    {1, FL_OPTION_STRING, MEMBER(TfLiteVarHandleParams, shared_name)},
};

static const fl_option hlo_concatenate[] = {
    {0, FL_OPTION_INT64, MEMBER(TfLiteStablehloConcatenateParams, dimension)},
};

static const fl_option hlo_scatter[] = {
    {0, FL_OPTION_BOOL, MEMBER(TfLiteStablehloScatterParams, indices_are_sorted)},
    {1, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloScatterParams, update_window_dims),
     COUNTED_BY(TfLiteStablehloScatterParams, num_update_window_dims)},
    {2, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloScatterParams, inserted_window_dims),
     COUNTED_BY(TfLiteStablehloScatterParams, num_inserted_window_dims)},
    {3, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloScatterParams, scatter_dims_to_operand_dims),
     COUNTED_BY(TfLiteStablehloScatterParams, num_scatter_dims_to_operand_dims)},
    {4, FL_OPTION_INT64, MEMBER(TfLiteStablehloScatterParams, index_vector_dim)},
    {5, FL_OPTION_BOOL, MEMBER(TfLiteStablehloScatterParams, unique_indices)},
    {6, FL_OPTION_INT32, MEMBER(TfLiteStablehloScatterParams, update_computation_subgraph_index)},
};

static const fl_option hlo_gather[] = {
    {0, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloGatherParams, offset_dims),
     COUNTED_BY(TfLiteStablehloGatherParams, num_offset_dims)},
    {1, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloGatherParams, collapsed_slice_dims),
     COUNTED_BY(TfLiteStablehloGatherParams, num_collapsed_slice_dims)},
    {2, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloGatherParams, start_index_map),
     COUNTED_BY(TfLiteStablehloGatherParams, num_start_index_map)},
    {3, FL_OPTION_INT64, MEMBER(TfLiteStablehloGatherParams, index_vector_dim)},
    {4, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloGatherParams, slice_sizes),
     COUNTED_BY(TfLiteStablehloGatherParams, num_slice_sizes)},
    {5, FL_OPTION_BOOL, MEMBER(TfLiteStablehloGatherParams, indices_are_sorted)},
};

static const fl_option hlo_pad[] = {
    {0, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloPadParams, edge_padding_low),
     .required = true},
    {1, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloPadParams, edge_padding_high),
     .required = true},
    {2, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloPadParams, interior_padding),
     .required = true},
};

static const fl_option hlo_reduce_window[] = {
    {0, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloReduceWindowParams, window_dimensions),
     .required = true},
    {1, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloReduceWindowParams, window_strides),
     .fallback = 1},
    {2, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloReduceWindowParams, base_dilations),
     .fallback = 1},
    {3, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloReduceWindowParams, window_dilations),
     .fallback = 1},
    {4, FL_OPTION_INT64_ARRAY, MEMBER(TfLiteStablehloReduceWindowParams, padding)},
    {5, FL_OPTION_INT32, MEMBER(TfLiteStablehloReduceWindowParams, body_subgraph_index)},
};

static const fl_option hlo_rng[] = {
    {0, FL_OPTION_RNG_ALGORITHM, MEMBER(TfLiteStablehloRngBitGeneratorParams, algorithm)},
};

static const fl_option hlo_composite[] = {
    {0, FL_OPTION_STRING, MEMBER(TfLiteStablehloCompositeParams, name), .required = true},
    {1, FL_OPTION_INT32, MEMBER(TfLiteStablehloCompositeParams, subgraph_index)},
    {2, FL_OPTION_BYTES, MEMBER(TfLiteStablehloCompositeParams, attributes),
     COUNTED_BY(TfLiteStablehloCompositeParams, attributes_size), .required = true},
    {4, FL_OPTION_INT32, MEMBER(TfLiteStablehloCompositeParams, version)},
};

static const fl_option hlo_case[] = {
    {0, FL_OPTION_INT32_ARRAY, MEMBER(TfLiteStablehloCaseParams, branch_subgraph_indices),
     COUNTED_BY(TfLiteStablehloCaseParams, num_branches), .required = true},
};

static const fl_option reduce_window[] = {
    {0, FL_OPTION_WINDOW_FUNCTION, MEMBER(TfLiteReduceWindowParams, reduce_function)},
};

static const fl_option_table tables[] = {
    [kTfLiteBuiltinConv2d] = {FILLS(TfLiteConvParams, conv), .tag = 1},
    [kTfLiteBuiltinDepthwiseConv2d] = {FILLS(TfLiteDepthwiseConvParams, depthwise_conv), .tag = 2},
    [kTfLiteBuiltinTransposeConv] = {FILLS(TfLiteTransposeConvParams, transpose_conv), .tag = 49},
    [kTfLiteBuiltinConv3d] = {FILLS(TfLiteConv3DParams, conv_3d), .tag = 106},
    [kTfLiteBuiltinConv3dTranspose] = {FILLS(TfLiteConv3DParams, conv_3d), .tag = 106},
    [kTfLiteBuiltinAveragePool2d] = {FILLS(TfLitePoolParams, pool), .tag = 5},
    [kTfLiteBuiltinL2Pool2d] = {FILLS(TfLitePoolParams, pool), .tag = 5},
    [kTfLiteBuiltinMaxPool2d] = {FILLS(TfLitePoolParams, pool), .tag = 5},
    [kTfLiteBuiltinFullyConnected] = {FILLS(TfLiteFullyConnectedParams, fully_connected), .tag = 8},
    [kTfLiteBuiltinBatchMatmul] = {FILLS(TfLiteBatchMatMulParams, batch_matmul), .tag = 101},
    [kTfLiteBuiltinSoftmax] = {FILLS(TfLiteSoftmaxParams, softmax), .tag = 9},
    [kTfLiteBuiltinLeakyRelu] = {FILLS(TfLiteLeakyReluParams, leaky_relu), .tag = 75},
    [kTfLiteBuiltinGelu] = {FILLS(TfLiteGeluParams, gelu), .tag = 116},
    [kTfLiteBuiltinL2Normalization] = {FILLS(TfLiteL2NormParams, l2_norm), .tag = 12},
    [kTfLiteBuiltinLocalResponseNormalization] = {FILLS(TfLiteLocalResponseNormParams,
                                                        local_response_norm),
                                                  .tag = 13},
    [kTfLiteBuiltinResizeBilinear] = {FILLS(TfLiteResizeBilinearParams, resize_bilinear),
                                      .tag = 15},
    [kTfLiteBuiltinResizeNearestNeighbor] = {FILLS(TfLiteResizeNearestNeighborParams,
                                                   resize_nearest),
                                             .tag = 74},
    [kTfLiteBuiltinSvdf] = {FILLS(TfLiteSVDFParams, svdf), .tag = 6},
    [kTfLiteBuiltinRnn] = {FILLS(TfLiteRNNParams, rnn), .tag = 7},
    [kTfLiteBuiltinUnidirectionalSequenceRnn] = {FILLS(TfLiteSequenceRNNParams, sequence_rnn),
                                                 .tag = 31},
    [kTfLiteBuiltinBidirectionalSequenceRnn] = {FILLS(TfLiteBidirectionalSequenceRNNParams,
                                                      bidirectional_rnn),
                                                .tag = 70},
    [kTfLiteBuiltinLstm] = {FILLS(TfLiteLSTMParams, lstm), .tag = 14, .required = true},
    [kTfLiteBuiltinUnidirectionalSequenceLstm] = {FILLS(TfLiteUnidirectionalSequenceLSTMParams,
                                                        sequence_lstm),
                                                  .tag = 71},
    [kTfLiteBuiltinBidirectionalSequenceLstm] = {FILLS(TfLiteBidirectionalSequenceLSTMParams,
                                                       bidirectional_lstm),
                                                 .tag = 69},
    [kTfLiteBuiltinAdd] = {FILLS(TfLiteAddParams, add), .tag = 11},
    [kTfLiteBuiltinSub] = {FILLS(TfLiteSubParams, subtract), .tag = 28},
    [kTfLiteBuiltinMul] = {FILLS(TfLiteMulParams, multiply), .tag = 21},
    [kTfLiteBuiltinDiv] = {FILLS(TfLiteDivParams, divide), .tag = 29},
    [kTfLiteBuiltinSum] = {FILLS(TfLiteReducerParams, reducer), .tag = 27},
    [kTfLiteBuiltinMean] = {FILLS(TfLiteReducerParams, reducer), .tag = 27},
    [kTfLiteBuiltinReduceProd] = {FILLS(TfLiteReducerParams, reducer), .tag = 27},
    [kTfLiteBuiltinReduceMax] = {FILLS(TfLiteReducerParams, reducer), .tag = 27},
    [kTfLiteBuiltinReduceMin] = {FILLS(TfLiteReducerParams, reducer), .tag = 27},
    [kTfLiteBuiltinReduceAny] = {FILLS(TfLiteReducerParams, reducer), .tag = 27},
    [kTfLiteBuiltinReduceAll] = {FILLS(TfLiteReducerParams, reducer), .tag = 27},
    [kTfLiteBuiltinCumsum] = {FILLS(TfLiteCumsumParams, cumsum), .tag = 102},
    [kTfLiteBuiltinArgMax] = {FILLS(TfLiteArgMaxParams, arg_max), .tag = 40},
    [kTfLiteBuiltinArgMin] = {FILLS(TfLiteArgMinParams, arg_min), .tag = 57},
    [kTfLiteBuiltinCast] = {FILLS(TfLiteCastParams, cast), .tag = 37},
    [kTfLiteBuiltinFakeQuant] = {FILLS(TfLiteFakeQuantParams, fake_quant), .tag = 58},
    [kTfLiteBuiltinBucketize] = {FILLS(TfLiteBucketizeParams, bucketize), .tag = 115},
    [kTfLiteBuiltinRandomUniform] = {FILLS(TfLiteRandomParams, seeds), .tag = 114},
    [kTfLiteBuiltinRandomStandardNormal] = {FILLS(TfLiteRandomParams, seeds), .tag = 114},
    [kTfLiteBuiltinMultinomial] = {FILLS(TfLiteRandomParams, seeds), .tag = 114},
    [kTfLiteBuiltinShape] = {FILLS(TfLiteShapeParams, shape), .tag = 55},
    [kTfLiteBuiltinReshape] = {FILLS(TfLiteReshapeParams, reshape), .tag = 17},
    [kTfLiteBuiltinSqueeze] = {FILLS(TfLiteSqueezeParams, squeeze), .tag = 30},
    [kTfLiteBuiltinConcatenation] = {FILLS(TfLiteConcatenationParams, concatenation), .tag = 10},
    [kTfLiteBuiltinPack] = {FILLS(TfLitePackParams, pack), .tag = 59},
    [kTfLiteBuiltinUnpack] = {FILLS(TfLiteUnpackParams, unpack), .tag = 64},
    [kTfLiteBuiltinSplit] = {FILLS(TfLiteSplitParams, split), .tag = 35},
    [kTfLiteBuiltinSplitV] = {FILLS(TfLiteSplitVParams, split_v), .tag = 79},
    [kTfLiteBuiltinStridedSlice] = {FILLS(TfLiteStridedSliceParams, strided_slice), .tag = 32},
    [kTfLiteBuiltinGather] = {FILLS(TfLiteGatherParams, gather), .tag = 23},
    [kTfLiteBuiltinMirrorPad] = {FILLS(TfLiteMirrorPaddingParams, mirror_pad), .tag = 77},
    [kTfLiteBuiltinSpaceToDepth] = {FILLS(TfLiteSpaceToDepthParams, space_to_depth), .tag = 19},
    [kTfLiteBuiltinDepthToSpace] = {FILLS(TfLiteDepthToSpaceParams, depth_to_space), .tag = 94},
    [kTfLiteBuiltinReverseSequence] = {FILLS(TfLiteReverseSequenceParams, reverse_sequence),
                                       .tag = 87},
    [kTfLiteBuiltinOneHot] = {FILLS(TfLiteOneHotParams, one_hot), .tag = 61},
    [kTfLiteBuiltinUnique] = {FILLS(TfLiteUniqueParams, unique), .tag = 80},
    [kTfLiteBuiltinSparseToDense] = {FILLS(TfLiteSparseToDenseParams, sparse_to_dense), .tag = 50},
    [kTfLiteBuiltinSkipGram] = {FILLS(TfLiteSkipGramParams, skip_gram), .tag = 18},
    [kTfLiteBuiltinLshProjection] = {FILLS(TfLiteLSHProjectionParams, lsh_projection), .tag = 4},
    [kTfLiteBuiltinEmbeddingLookupSparse] = {FILLS(TfLiteEmbeddingLookupSparseParams,
                                                   lookup_sparse),
                                             .tag = 20},
    [kTfLiteBuiltinIf] = {FILLS(TfLiteIfParams, branch), .tag = 92},
    [kTfLiteBuiltinWhile] = {FILLS(TfLiteWhileParams, loop), .tag = 93},
    [kTfLiteBuiltinCallOnce] = {FILLS(TfLiteCallOnceParams, call_once), .tag = 103},
    [kTfLiteBuiltinHashtable] = {FILLS(TfLiteHashtableParams, hashtable), .tag = 107},
    [kTfLiteBuiltinVarHandle] = {FILLS(TfLiteVarHandleParams, var_handle), .tag = 111},
    [kTfLiteBuiltinStablehloConcatenate] = {FILLS(TfLiteStablehloConcatenateParams,
                                                  hlo_concatenate),
                                            .tag = 1, .in_second_union = true},
    [kTfLiteBuiltinStablehloScatter] = {FILLS(TfLiteStablehloScatterParams, hlo_scatter), .tag = 7,
                                        .in_second_union = true},
    [kTfLiteBuiltinStablehloGather] = {FILLS(TfLiteStablehloGatherParams, hlo_gather), .tag = 16,
                                       .in_second_union = true},
    [kTfLiteBuiltinStablehloPad] = {FILLS(TfLiteStablehloPadParams, hlo_pad), .tag = 10,
                                    .in_second_union = true, .required = true},
    [kTfLiteBuiltinStablehloReduceWindow] = {FILLS(TfLiteStablehloReduceWindowParams,
                                                   hlo_reduce_window),
                                             .tag = 13, .in_second_union = true, .required = true},
    [kTfLiteBuiltinStablehloRngBitGenerator] = {FILLS(TfLiteStablehloRngBitGeneratorParams,
                                                      hlo_rng),
                                                .tag = 19, .in_second_union = true},
    [kTfLiteBuiltinStablehloComposite] = {FILLS(TfLiteStablehloCompositeParams, hlo_composite),
                                          .tag = 21, .in_second_union = true, .required = true},
    [kTfLiteBuiltinStablehloCase] = {FILLS(TfLiteStablehloCaseParams, hlo_case), .tag = 23,
                                     .in_second_union = true, .required = true},
    [kTfLiteBuiltinReduceWindow] = {FILLS(TfLiteReduceWindowParams, reduce_window), .tag = 20,
                                    .in_second_union = true},
};

const fl_option_table *fl_option_table_of(int32_t code) {
    return (size_t)code < FL_COUNT(tables) && tables[code].options ? &tables[code] : NULL;
}
