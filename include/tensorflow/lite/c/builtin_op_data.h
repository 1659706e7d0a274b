// The options of the builtin ops. A node's `builtin_data` points to the struct of its op.

#ifndef FL_TFLITE_C_BUILTIN_OP_DATA_H
#define FL_TFLITE_C_BUILTIN_OP_DATA_H

#include "tensorflow/lite/c/common.h"

#define TFLITE_RESHAPE_PARAMS_MAX_DIMENSION_COUNT 8
#define TFLITE_STABLEHLO_SCATTER_PARAMS_MAX_DIMENSION_COUNT 8
#define TFLITE_STABLEHLO_GATHER_PARAMS_MAX_DIMENSION_COUNT 8
#define TFLITE_STABLEHLO_REDUCE_WINDOW_PARAMS_MAX_DIMENSION_COUNT 8
#define TFLITE_STABLEHLO_PAD_PARAMS_MAX_DIMENSION_COUNT 8
#define TFLITE_STABLEHLO_CASE_PARAMS_MAX_BRANCHES_COUNT 20

// ---- What several ops share.

typedef enum {
    kTfLitePaddingUnknown = 0,
    kTfLitePaddingSame,
    kTfLitePaddingValid,
} TfLitePadding;

typedef struct {
    int width;
    int height;
    int width_offset;
    int height_offset;
} TfLitePaddingValues;

typedef enum {
    kTfLiteActNone = 0,
    kTfLiteActRelu,
    kTfLiteActReluN1To1,
    kTfLiteActRelu6,
    kTfLiteActTanh,
    kTfLiteActSignBit,
    kTfLiteActSigmoid,
} TfLiteFusedActivation;

// ---- Layers.

typedef struct {
    TfLitePadding padding;
    int stride_width;
    int stride_height;
    TfLiteFusedActivation activation;
    int dilation_width_factor;
    int dilation_height_factor;
    TfLiteType quantized_bias_type;
} TfLiteConvParams;

// `depth_multiplier` may be 0 or wrong in a file: the shapes decide.
typedef struct {
    TfLitePadding padding;
    int stride_width;
    int stride_height;
    int depth_multiplier;
    TfLiteFusedActivation activation;
    int dilation_width_factor;
    int dilation_height_factor;
} TfLiteDepthwiseConvParams;

typedef struct {
    TfLitePadding padding;
    int stride_width;
    int stride_height;
    TfLiteFusedActivation activation;
    TfLiteType quantized_bias_type;
} TfLiteTransposeConvParams;

typedef struct {
    TfLitePadding padding;
    int stride_width;
    int stride_height;
    int stride_depth;
    int dilation_width_factor;
    int dilation_height_factor;
    int dilation_depth_factor;
    TfLiteFusedActivation activation;
} TfLiteConv3DParams;

typedef TfLiteConv3DParams TfLiteConv3DTransposeParams;

// `computed` is room for a kernel to use.
typedef struct {
    TfLitePadding padding;
    int stride_width;
    int stride_height;
    int filter_width;
    int filter_height;
    TfLiteFusedActivation activation;
    struct {
        TfLitePaddingValues padding;
    } computed;
} TfLitePoolParams;

typedef enum {
    kTfLiteFullyConnectedWeightsFormatDefault = 0,
    kTfLiteFullyConnectedWeightsFormatShuffled4x16Int8 = 1,
} TfLiteFullyConnectedWeightsFormat;

typedef struct {
    TfLiteFusedActivation activation;
    TfLiteFullyConnectedWeightsFormat weights_format;
    bool keep_num_dims;
    bool asymmetric_quantize_inputs;
    TfLiteType quantized_bias_type;
    const uint8_t *quant_spec;  // A FlexBuffer map that names another arithmetic, or NULL.
    size_t quant_spec_size;
} TfLiteFullyConnectedParams;

typedef struct {
    bool adj_x;
    bool adj_y;
    bool asymmetric_quantize_inputs;
} TfLiteBatchMatMulParams;

typedef struct {
    float beta;
} TfLiteSoftmaxParams;

typedef struct {
    float alpha;
} TfLiteLeakyReluParams;

typedef struct {
    bool approximate;
} TfLiteGeluParams;

typedef struct {
    TfLiteFusedActivation activation;
} TfLiteL2NormParams;

typedef struct {
    int radius;
    float bias;
    float alpha;
    float beta;
} TfLiteLocalResponseNormParams;

typedef struct {
    bool align_corners;
    bool half_pixel_centers;
} TfLiteResizeBilinearParams;

typedef struct {
    bool align_corners;
    bool half_pixel_centers;
} TfLiteResizeNearestNeighborParams;

// ---- Recurrent layers.

typedef struct {
    int rank;
    TfLiteFusedActivation activation;
    bool asymmetric_quantize_inputs;
} TfLiteSVDFParams;

typedef struct {
    TfLiteFusedActivation activation;
    bool asymmetric_quantize_inputs;
} TfLiteRNNParams;

typedef struct {
    bool time_major;
    TfLiteFusedActivation activation;
    bool asymmetric_quantize_inputs;
} TfLiteSequenceRNNParams;

typedef struct {
    bool time_major;
    TfLiteFusedActivation activation;
    bool merge_outputs;
    bool asymmetric_quantize_inputs;
} TfLiteBidirectionalSequenceRNNParams;

typedef enum {
    kTfLiteLSTMFullKernel = 0,
    kTfLiteLSTMBasicKernel,
} TfLiteLSTMKernelType;

// A clip of 0 means none.
typedef struct {
    TfLiteFusedActivation activation;
    float cell_clip;
    float proj_clip;
    TfLiteLSTMKernelType kernel_type;
    bool asymmetric_quantize_inputs;
} TfLiteLSTMParams;

typedef struct {
    TfLiteFusedActivation activation;
    float cell_clip;
    float proj_clip;
    bool time_major;
    bool asymmetric_quantize_inputs;
    bool diagonal_recurrent_tensors;
} TfLiteUnidirectionalSequenceLSTMParams;

typedef struct {
    TfLiteFusedActivation activation;
    float cell_clip;
    float proj_clip;
    bool merge_outputs;
    bool time_major;
    bool asymmetric_quantize_inputs;
} TfLiteBidirectionalSequenceLSTMParams;

// ---- Arithmetic.

// `pot_scale_int16` asks for the int16 kernel whose scales are powers of two.
typedef struct {
    TfLiteFusedActivation activation;
    bool pot_scale_int16;
} TfLiteAddParams;

typedef struct {
    TfLiteFusedActivation activation;
    bool pot_scale_int16;
} TfLiteSubParams;

typedef struct {
    TfLiteFusedActivation activation;
} TfLiteMulParams;

typedef struct {
    TfLiteFusedActivation activation;
} TfLiteDivParams;

// For SUM, MEAN and the REDUCE ops.
typedef struct {
    bool keep_dims;
} TfLiteReducerParams;

typedef struct {
    bool exclusive;
    bool reverse;
} TfLiteCumsumParams;

typedef struct {
    TfLiteType output_type;
} TfLiteArgMaxParams;

typedef struct {
    TfLiteType output_type;
} TfLiteArgMinParams;

typedef struct {
    TfLiteType in_data_type;
    TfLiteType out_data_type;
} TfLiteCastParams;

typedef struct {
    float min;
    float max;
    int num_bits;
    bool narrow_range;
} TfLiteFakeQuantParams;

typedef struct {
    int num_boundaries;
    const float *boundaries;
} TfLiteBucketizeParams;

typedef struct {
    int seed;
    int seed2;
} TfLiteRandomParams;

// ---- Arrays.

typedef struct {
    TfLiteType out_type;
} TfLiteShapeParams;

// For a node that has no shape among its inputs.
typedef struct {
    int32_t shape[TFLITE_RESHAPE_PARAMS_MAX_DIMENSION_COUNT];
    int num_dimensions;
} TfLiteReshapeParams;

typedef struct {
    int32_t squeeze_dims[8];
    int num_squeeze_dims;
} TfLiteSqueezeParams;

typedef struct {
    int axis;
    TfLiteFusedActivation activation;
} TfLiteConcatenationParams;

typedef struct {
    int values_count;
    int axis;
} TfLitePackParams;

typedef struct {
    int num;
    int axis;
} TfLiteUnpackParams;

typedef struct {
    int num_splits;
} TfLiteSplitParams;

typedef struct {
    int num_splits;
} TfLiteSplitVParams;

typedef struct {
    int begin_mask;
    int end_mask;
    int ellipsis_mask;
    int new_axis_mask;
    int shrink_axis_mask;
    bool offset;
} TfLiteStridedSliceParams;

typedef struct {
    int axis;
    int batch_dims;
} TfLiteGatherParams;

typedef enum {
    kTfLiteMirrorPaddingUnknown = 0,
    kTfLiteMirrorPaddingReflect,
    kTfLiteMirrorPaddingSymmetric,
} TfLiteMirrorPaddingMode;

typedef struct {
    TfLiteMirrorPaddingMode mode;
} TfLiteMirrorPaddingParams;

typedef struct {
    int block_size;
} TfLiteSpaceToDepthParams;

typedef struct {
    int block_size;
} TfLiteDepthToSpaceParams;

typedef struct {
    int seq_dim;
    int batch_dim;
} TfLiteReverseSequenceParams;

typedef struct {
    int axis;
} TfLiteOneHotParams;

typedef struct {
    TfLiteType index_out_type;
} TfLiteUniqueParams;

typedef struct {
    bool validate_indices;
} TfLiteSparseToDenseParams;

// ---- Text and look-ups.

typedef struct {
    int ngram_size;
    int max_skip_size;
    bool include_all_ngrams;
} TfLiteSkipGramParams;

typedef enum {
    kTfLiteLshProjectionUnknown = 0,
    kTfLiteLshProjectionSparse = 1,
    kTfLiteLshProjectionDense = 2,
} TfLiteLSHProjectionType;

typedef struct {
    TfLiteLSHProjectionType type;
} TfLiteLSHProjectionParams;

typedef enum {
    kTfLiteCombinerTypeSum = 0,
    kTfLiteCombinerTypeMean = 1,
    kTfLiteCombinerTypeSqrtn = 2,
} TfLiteCombinerType;

typedef struct {
    TfLiteCombinerType combiner;
} TfLiteEmbeddingLookupSparseParams;

// ---- Control flow and state.

typedef struct {
    int then_subgraph_index;
    int else_subgraph_index;
} TfLiteIfParams;

typedef struct {
    int cond_subgraph_index;
    int body_subgraph_index;
} TfLiteWhileParams;

typedef struct {
    int init_subgraph_index;
} TfLiteCallOnceParams;

typedef struct {
    int table_id;
    TfLiteType key_dtype;
    TfLiteType value_dtype;
} TfLiteHashtableParams;

// Either may be NULL.
typedef struct {
    const char *container;
    const char *shared_name;
} TfLiteVarHandleParams;

// ---- StableHLO.

typedef struct {
    int64_t dimension;
} TfLiteStablehloConcatenateParams;

typedef struct {
    bool indices_are_sorted;
    int64_t update_window_dims[TFLITE_STABLEHLO_SCATTER_PARAMS_MAX_DIMENSION_COUNT];
    int num_update_window_dims;
    int64_t inserted_window_dims[TFLITE_STABLEHLO_SCATTER_PARAMS_MAX_DIMENSION_COUNT];
    int num_inserted_window_dims;
    int64_t scatter_dims_to_operand_dims[TFLITE_STABLEHLO_SCATTER_PARAMS_MAX_DIMENSION_COUNT];
    int num_scatter_dims_to_operand_dims;
    int64_t index_vector_dim;
    bool unique_indices;
    int update_computation_subgraph_index;
} TfLiteStablehloScatterParams;

typedef struct {
    int64_t offset_dims[TFLITE_STABLEHLO_GATHER_PARAMS_MAX_DIMENSION_COUNT];
    int num_offset_dims;
    int64_t collapsed_slice_dims[TFLITE_STABLEHLO_GATHER_PARAMS_MAX_DIMENSION_COUNT];
    int num_collapsed_slice_dims;
    int64_t start_index_map[TFLITE_STABLEHLO_GATHER_PARAMS_MAX_DIMENSION_COUNT];
    int num_start_index_map;
    int64_t index_vector_dim;
    int64_t slice_sizes[TFLITE_STABLEHLO_GATHER_PARAMS_MAX_DIMENSION_COUNT];
    int num_slice_sizes;
    bool indices_are_sorted;
} TfLiteStablehloGatherParams;

typedef struct {
    int64_t edge_padding_low[TFLITE_STABLEHLO_PAD_PARAMS_MAX_DIMENSION_COUNT];
    int64_t edge_padding_high[TFLITE_STABLEHLO_PAD_PARAMS_MAX_DIMENSION_COUNT];
    int64_t interior_padding[TFLITE_STABLEHLO_PAD_PARAMS_MAX_DIMENSION_COUNT];
} TfLiteStablehloPadParams;

typedef struct {
    int64_t window_dimensions[TFLITE_STABLEHLO_REDUCE_WINDOW_PARAMS_MAX_DIMENSION_COUNT];
    int64_t window_strides[TFLITE_STABLEHLO_REDUCE_WINDOW_PARAMS_MAX_DIMENSION_COUNT];
    int64_t base_dilations[TFLITE_STABLEHLO_REDUCE_WINDOW_PARAMS_MAX_DIMENSION_COUNT];
    int64_t window_dilations[TFLITE_STABLEHLO_REDUCE_WINDOW_PARAMS_MAX_DIMENSION_COUNT];
    int64_t padding[2 * TFLITE_STABLEHLO_REDUCE_WINDOW_PARAMS_MAX_DIMENSION_COUNT];
    int body_subgraph_index;
} TfLiteStablehloReduceWindowParams;

typedef enum {
    kTfLiteRngAlgorithmUnknown = 0,
    kTfLiteRngAlgorithmDefault,
    kTfLiteRngAlgorithmPhilox,
    kTfLiteRngAlgorithmThreefry,
} TfLiteRngAlgorithm;

typedef struct {
    TfLiteRngAlgorithm algorithm;
} TfLiteStablehloRngBitGeneratorParams;

// `attributes` is a FlexBuffer map.
typedef struct {
    const char *name;
    int32_t subgraph_index;
    int32_t version;
    const uint8_t *attributes;
    size_t attributes_size;
} TfLiteStablehloCompositeParams;

typedef struct {
    int32_t branch_subgraph_indices[TFLITE_STABLEHLO_CASE_PARAMS_MAX_BRANCHES_COUNT];
    uint32_t num_branches;
} TfLiteStablehloCaseParams;

enum TfLiteReduceWindowFunction {
    TfLiteReduceWindowFunctionUnsupported,
    TfLiteReduceWindowFunctionAdd,
    TfLiteReduceWindowFunctionMul,
    TfLiteReduceWindowFunctionMin,
    TfLiteReduceWindowFunctionMax,
    TfLiteReduceWindowFunctionAll,
    TfLiteReduceWindowFunctionAny,
};

typedef struct {
    enum TfLiteReduceWindowFunction reduce_function;
} TfLiteReduceWindowParams;

// ---- Ops without options. Their nodes have no `builtin_data`.

typedef struct {
    char dummy;
} EmptyStructPlaceholder;

typedef struct {
    EmptyStructPlaceholder placeholder;
} TfLiteSpaceToBatchNDParams;

typedef struct {
    EmptyStructPlaceholder placeholder;
} TfLiteBatchToSpaceNDParams;

typedef struct {
    EmptyStructPlaceholder placeholder;
} TfLitePadParams;

typedef struct {
    EmptyStructPlaceholder placeholder;
} TfLitePadV2Params;

typedef struct {
    EmptyStructPlaceholder placeholder;
} TfLiteTransposeParams;

typedef struct {
    EmptyStructPlaceholder placeholder;
} TfLiteRankParams;

typedef struct {
    EmptyStructPlaceholder placeholder;
} TfLiteMatrixDiagParams;

typedef struct {
    EmptyStructPlaceholder placeholder;
} TfLiteMatrixSetDiagParams;

#endif
