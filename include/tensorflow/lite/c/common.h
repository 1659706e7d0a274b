// The structs through which custom ops and delegates see a graph. Their layouts are those of
// TensorFlow Lite, so a plug-in that was built against its headers works unchanged.

#ifndef FL_TFLITE_C_COMMON_H
#define FL_TFLITE_C_COMMON_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/lite/c/c_api_types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TfLiteContext TfLiteContext;
typedef struct TfLiteOperator TfLiteOperator;
typedef TfLiteOperator TfLiteRegistrationExternal;
struct TfLiteAsyncKernel;

// ---- Arrays. Each is one malloc block.

typedef struct TfLiteIntArray {
    int size;
    int data[];
} TfLiteIntArray;

typedef struct TfLiteFloatArray {
    int size;
    float data[];
} TfLiteFloatArray;

// The size of the block that holds `size` items.
TFL_CAPI_EXPORT size_t TfLiteIntArrayGetSizeInBytes(int size);

// Both return an array for TfLiteIntArrayFree, or NULL. The items of a new array are not set.
TFL_CAPI_EXPORT TfLiteIntArray *TfLiteIntArrayCreate(int size);
TFL_CAPI_EXPORT TfLiteIntArray *TfLiteIntArrayCopy(const TfLiteIntArray *source);
TFL_CAPI_EXPORT void TfLiteIntArrayFree(TfLiteIntArray *array);

// 1 if the items are the same, and otherwise 0.
TFL_CAPI_EXPORT int TfLiteIntArrayEqual(const TfLiteIntArray *a, const TfLiteIntArray *b);
TFL_CAPI_EXPORT int TfLiteIntArrayEqualsArray(const TfLiteIntArray *a, int b_size,
                                              const int b_data[]);

// The same for floats.
TFL_CAPI_EXPORT int TfLiteFloatArrayGetSizeInBytes(int size);
TFL_CAPI_EXPORT TfLiteFloatArray *TfLiteFloatArrayCreate(int size);
TFL_CAPI_EXPORT TfLiteFloatArray *TfLiteFloatArrayCopy(const TfLiteFloatArray *source);
TFL_CAPI_EXPORT void TfLiteFloatArrayFree(TfLiteFloatArray *array);

// ---- Elements.

typedef struct TfLiteComplex64 {
    float re, im;
} TfLiteComplex64;

typedef struct TfLiteComplex128 {
    double re, im;
} TfLiteComplex128;

typedef struct TfLiteFloat16 {
    uint16_t data;
} TfLiteFloat16;

typedef struct TfLiteBFloat16 {
    uint16_t data;
} TfLiteBFloat16;

typedef union TfLitePtrUnion {
    int32_t *i32;
    uint32_t *u32;
    int64_t *i64;
    uint64_t *u64;
    float *f;
    TfLiteFloat16 *f16;
    TfLiteBFloat16 *bf16;
    double *f64;
    char *raw;
    const char *raw_const;
    uint8_t *uint8;
    bool *b;
    int16_t *i16;
    uint16_t *ui16;
    TfLiteComplex64 *c64;
    TfLiteComplex128 *c128;
    int8_t *int8;
    void *data;
} TfLitePtrUnion;

// As in "FLOAT32".
TFL_CAPI_EXPORT const char *TfLiteTypeGetName(TfLiteType type);

// ---- Quantisation and sparsity.

typedef enum TfLiteQuantizationType {
    kTfLiteNoQuantization = 0,
    kTfLiteAffineQuantization = 1,
    kTfLiteBlockwiseQuantization = 2,
    kTfLiteMultiAxisQuantization = 3,
    kTfLiteBlockwiseQuantizationV2 = 4,
} TfLiteQuantizationType;

typedef struct TfLiteQuantization {
    TfLiteQuantizationType type;
    void *params;  // The struct below that `type` names.
} TfLiteQuantization;

// One scale and zero point for the tensor, or one for each index of `quantized_dimension`.
typedef struct TfLiteAffineQuantization {
    TfLiteFloatArray *scale;
    TfLiteIntArray *zero_point;
    int32_t quantized_dimension;
} TfLiteAffineQuantization;

// In these three, scales and zero points are the indices of the tensors that hold them. A zero
// point of -1 stands for zeros.
typedef struct TfLiteBlockwiseQuantization {
    int32_t scale;
    int32_t zero_point;
    int32_t blocksize;
    int32_t quantized_dimension;
} TfLiteBlockwiseQuantization;

// Blocks of any shape. The scales and the zero points broadcast to the grid of blocks.
typedef struct TfLiteBlockwiseQuantizationV2 {
    int32_t scale;
    int32_t zero_point;
    int32_t blocksize;
    int32_t quantized_dimension;
    TfLiteIntArray *block_shape;
} TfLiteBlockwiseQuantizationV2;

typedef struct TfLiteMultiAxisQuantization {
    int32_t scales;
    int32_t zero_points;
    int32_t blocksize;  // 0 without blocks.
    TfLiteIntArray *quantized_dimensions;
} TfLiteMultiAxisQuantization;

typedef struct TfLiteDimensionMetadata {
    TfLiteDimensionType format;
    int dense_size;
    TfLiteIntArray *array_segments;  // These two are for kTfLiteDimSparseCSR.
    TfLiteIntArray *array_indices;
} TfLiteDimensionMetadata;

// A tensor of rank n may be cut into blocks along the k axes of `block_map`, which gives it
// dimensions n to n + k - 1 as well. All n + k are stored in `traversal_order`.
typedef struct TfLiteSparsity {
    TfLiteIntArray *traversal_order;
    TfLiteIntArray *block_map;
    TfLiteDimensionMetadata *dim_metadata;  // In traversal order.
    int dim_metadata_size;
} TfLiteSparsity;

// Both free the arrays too. The first leaves kTfLiteNoQuantization.
TFL_CAPI_EXPORT void TfLiteQuantizationFree(TfLiteQuantization *quantization);
TFL_CAPI_EXPORT void TfLiteSparsityFree(TfLiteSparsity *sparsity);

// ---- Tensors.

// Who owns the data of a tensor.
typedef enum TfLiteAllocationType {
    kTfLiteMemNone = 0,
    kTfLiteMmapRo,             // The model: a constant.
    kTfLiteArenaRw,            // The interpreter, which may reuse it within a run.
    kTfLiteArenaRwPersistent,  // The interpreter, which keeps it from run to run.
    kTfLiteDynamic,            // The tensor, as a malloc block.
    kTfLitePersistentRo,       // The tensor, whose elements are known once it is prepared.
    kTfLiteCustom,             // The caller.
    kTfLiteVariantObject,
    kTfLiteNonCpu,
} TfLiteAllocationType;

typedef enum TfLiteAllocationStrategy {
    kTfLiteAllocationStrategyUnknown,
    kTfLiteAllocationStrategyNone,
    kTfLiteAllocationStrategyMMap,
    kTfLiteAllocationStrategyArena,
    kTfLiteAllocationStrategyMalloc,
    kTfLiteAllocationStrategyNew,
} TfLiteAllocationStrategy;

// For how long an address or a value holds.
typedef enum TfLiteRunStability {
    kTfLiteRunStabilityUnknown,
    kTfLiteRunStabilityUnstable,
    kTfLiteRunStabilitySingleRun,
    kTfLiteRunStabilityAcrossRuns,
} TfLiteRunStability;

// When a shape or a value becomes known.
typedef enum TfLiteRunStep {
    kTfLiteRunStepUnknown,
    kTfLiteRunStepInit,
    kTfLiteRunStepPrepare,
    kTfLiteRunStepEval,
} TfLiteRunStep;

// A buffer of the caller's, to serve as the data of a tensor.
typedef struct TfLiteCustomAllocation {
    void *data;
    size_t bytes;
} TfLiteCustomAllocation;

typedef enum TfLiteCustomAllocationFlags {
    kTfLiteCustomAllocationFlagsNone = 0,
    kTfLiteCustomAllocationFlagsSkipAlignCheck = 1,
} TfLiteCustomAllocationFlags;

typedef struct TfLiteAllocator {
    void *data;
    void *(*allocate)(void *data, size_t bytes, size_t alignment);
    void *(*reallocate)(void *data, void *block, size_t old_bytes, size_t new_bytes,
                        size_t alignment);
    void (*deallocate)(void *data, void *block, size_t bytes, size_t alignment);
} TfLiteAllocator;

// Names a buffer that a delegate keeps in memory of its own.
typedef int TfLiteBufferHandle;
enum { kTfLiteNullBufferHandle = -1 };

#define kTfLiteNoBufferIdentifier SIZE_MAX

typedef struct TfLiteTensor {
    TfLiteType type;
    TfLitePtrUnion data;
    TfLiteIntArray *dims;
    TfLiteQuantizationParams params;
    TfLiteAllocationType allocation_type;
    size_t bytes;
    const void *allocation;  // The runtime's own.
    const char *name;
    TfLiteDelegate *delegate;  // The owner of `buffer_handle`.
    TfLiteBufferHandle buffer_handle;
    bool data_is_stale;  // The delegate's buffer is newer than `data`.
    bool is_variable;
    TfLiteQuantization quantization;
    TfLiteSparsity *sparsity;              // NULL if the data is dense.
    const TfLiteIntArray *dims_signature;  // -1 marks a free dimension. May be NULL or empty.
} TfLiteTensor;

typedef struct TfLiteEvalTensor {
    TfLitePtrUnion data;
    TfLiteIntArray *dims;
    TfLiteType type;
} TfLiteEvalTensor;

// Gives a kTfLiteDynamic tensor `num_bytes` of data, keeping what fits of the old. This is how to
// make room in a string input. Tensors that do not own their data are left as they are.
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorRealloc(size_t num_bytes, TfLiteTensor *tensor);

// The same, but the old data need not be kept unless `preserve_data` is set.
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t num_bytes, TfLiteTensor *tensor,
                                                         bool preserve_data);

// Frees the data if the tensor owns it, and leaves NULL.
TFL_CAPI_EXPORT void TfLiteTensorDataFree(TfLiteTensor *tensor);

// The three above with an allocator in place of malloc, unless it is NULL. They are for tensors of
// your own: an interpreter frees its tensors with free().
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorReallocWithAllocator(size_t num_bytes,
                                                              TfLiteTensor *tensor,
                                                              TfLiteAllocator *allocator);
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorResizeMaybeCopyWithAllocator(size_t num_bytes,
                                                                      TfLiteTensor *tensor,
                                                                      bool preserve_data,
                                                                      TfLiteAllocator *allocator);
TFL_CAPI_EXPORT void TfLiteTensorDataFreeWithAllocator(TfLiteTensor *tensor,
                                                       TfLiteAllocator *allocator);

// Frees all that the tensor owns, but not the struct.
TFL_CAPI_EXPORT void TfLiteTensorFree(TfLiteTensor *tensor);

// Frees all that the tensor owns, and describes it anew. It takes `dims` over. `allocation` is
// ignored, since that field is the runtime's.
TFL_CAPI_EXPORT void TfLiteTensorReset(TfLiteType type, const char *name, TfLiteIntArray *dims,
                                       TfLiteQuantizationParams quantization, char *buffer,
                                       size_t size, TfLiteAllocationType allocation_type,
                                       const void *allocation, bool is_variable,
                                       TfLiteTensor *tensor);

// Copies the type, the shape, the data and the buffer handle to a tensor of the same size.
TFL_CAPI_EXPORT TfLiteStatus TfLiteTensorCopy(const TfLiteTensor *source, TfLiteTensor *target);

// A tensor for TfLiteTensorFree, with its own copy of all that `source` owns. Zeroed if memory
// runs out.
TFL_CAPI_EXPORT TfLiteTensor TfLiteTensorClone(TfLiteTensor source);

// `dims_signature`, or `dims` if that is NULL or empty.
TFL_CAPI_EXPORT const TfLiteIntArray *TfLiteTensorGetDimsSignature(const TfLiteTensor *tensor);

// What follows from the allocation type.
TFL_CAPI_EXPORT TfLiteAllocationStrategy
TfLiteTensorGetAllocationStrategy(const TfLiteTensor *tensor);
TFL_CAPI_EXPORT TfLiteRunStability
TfLiteTensorGetBufferAddressStability(const TfLiteTensor *tensor);
TFL_CAPI_EXPORT TfLiteRunStability TfLiteTensorGetDataStability(const TfLiteTensor *tensor);
TFL_CAPI_EXPORT TfLiteRunStep TfLiteTensorGetDataKnownStep(const TfLiteTensor *tensor);
TFL_CAPI_EXPORT TfLiteRunStep TfLiteTensorGetShapeKnownStep(const TfLiteTensor *tensor);

// ---- Nodes and ops.

// Stands among the inputs of a node for one that is left out.
#define kTfLiteOptionalTensor (-1)

typedef struct TfLiteNode {
    TfLiteIntArray *inputs;  // These four hold tensor indices.
    TfLiteIntArray *outputs;
    TfLiteIntArray *intermediates;
    TfLiteIntArray *temporaries;
    void *user_data;                  // What the op's `init` returned.
    void *builtin_data;               // For a builtin op, its struct from builtin_op_data.h.
    const void *custom_initial_data;  // For a custom op, its options as the file holds them.
    int custom_initial_data_size;
    TfLiteDelegate *delegate;  // The delegate that made this node, if any.
    bool might_have_side_effect;
} TfLiteNode;

// Bits of `inplace_operator`: which inputs may share their data with an output.
typedef enum TfLiteInPlaceOp {
    kTfLiteInplaceOpNone = 0,
    kTfLiteInplaceOpDataUnmodified = 1,
    kTfLiteInplaceInputCanBeSharedWithCorrespondingOutput = 2,
    kTfLiteInplaceOpInput0Shared = 4,
    kTfLiteInplaceOpInput1Shared = 8,
    kTfLiteInplaceOpInput2Shared = 16,
    kTfLiteInplaceOpMaxValue = UINT64_MAX,
} TfLiteInPlaceOp;

enum { kTfLiteMaxSharableOpInputs = 3 };

// The implementation of an op. `init` and `free` run once for each node, `prepare` whenever the
// input shapes have changed, and `invoke` in every run.
typedef struct TfLiteRegistration {
    void *(*init)(TfLiteContext *context, const char *buffer, size_t length);
    void (*free)(TfLiteContext *context, void *buffer);
    TfLiteStatus (*prepare)(TfLiteContext *context, TfLiteNode *node);
    TfLiteStatus (*invoke)(TfLiteContext *context, TfLiteNode *node);
    const char *(*profiling_string)(const TfLiteContext *context, const TfLiteNode *node);
    int32_t builtin_code;
    const char *custom_name;
    int version;
    TfLiteOperator *registration_external;
    struct TfLiteAsyncKernel *(*async_kernel)(TfLiteContext *context, TfLiteNode *node);
    uint64_t inplace_operator;
} TfLiteRegistration;

// What `init` returns to say that it failed.
TFL_CAPI_EXPORT void *TfLiteKernelInitFailed(void);

// The shorter forms that older plug-ins were built with.
typedef struct TfLiteRegistration_V1 {
    void *(*init)(TfLiteContext *context, const char *buffer, size_t length);
    void (*free)(TfLiteContext *context, void *buffer);
    TfLiteStatus (*prepare)(TfLiteContext *context, TfLiteNode *node);
    TfLiteStatus (*invoke)(TfLiteContext *context, TfLiteNode *node);
    const char *(*profiling_string)(const TfLiteContext *context, const TfLiteNode *node);
    int32_t builtin_code;
    const char *custom_name;
    int version;
} TfLiteRegistration_V1;

typedef struct TfLiteRegistration_V2 {
    void *(*init)(TfLiteContext *context, const char *buffer, size_t length);
    void (*free)(TfLiteContext *context, void *buffer);
    TfLiteStatus (*prepare)(TfLiteContext *context, TfLiteNode *node);
    TfLiteStatus (*invoke)(TfLiteContext *context, TfLiteNode *node);
    const char *(*profiling_string)(const TfLiteContext *context, const TfLiteNode *node);
    int32_t builtin_code;
    const char *custom_name;
    int version;
    TfLiteOperator *registration_external;
} TfLiteRegistration_V2;

typedef struct TfLiteRegistration_V3 {
    void *(*init)(TfLiteContext *context, const char *buffer, size_t length);
    void (*free)(TfLiteContext *context, void *buffer);
    TfLiteStatus (*prepare)(TfLiteContext *context, TfLiteNode *node);
    TfLiteStatus (*invoke)(TfLiteContext *context, TfLiteNode *node);
    const char *(*profiling_string)(const TfLiteContext *context, const TfLiteNode *node);
    int32_t builtin_code;
    const char *custom_name;
    int version;
    TfLiteOperator *registration_external;
    struct TfLiteAsyncKernel *(*async_kernel)(TfLiteContext *context, TfLiteNode *node);
} TfLiteRegistration_V3;

// ---- Delegates.

typedef enum TfLiteDelegateFlags {
    kTfLiteDelegateFlagsNone = 0,
    kTfLiteDelegateFlagsAllowDynamicTensors = 1,
    kTfLiteDelegateFlagsRequirePropagatedShapes = 2,
    kTfLiteDelegateFlagsPerOperatorProfiling = 4,
    kTfLiteDelegateFlagsHintFullyDelegatedToSingleDelegate = 8,
} TfLiteDelegateFlags;

// TfLiteDelegate's counterpart for plug-ins that use the opaque handles.
typedef struct TfLiteOpaqueDelegateBuilder {
    void *data;
    TfLiteStatus (*Prepare)(TfLiteOpaqueContext *context, TfLiteOpaqueDelegate *delegate,
                            void *data);
    TfLiteStatus (*CopyFromBufferHandle)(TfLiteOpaqueContext *context,
                                         TfLiteOpaqueDelegate *delegate, void *data,
                                         TfLiteBufferHandle buffer_handle,
                                         TfLiteOpaqueTensor *tensor);
    TfLiteStatus (*CopyToBufferHandle)(TfLiteOpaqueContext *context, TfLiteOpaqueDelegate *delegate,
                                       void *data, TfLiteBufferHandle buffer_handle,
                                       TfLiteOpaqueTensor *tensor);
    void (*FreeBufferHandle)(TfLiteOpaqueContext *context, TfLiteOpaqueDelegate *delegate,
                             void *data, TfLiteBufferHandle *handle);
    int64_t flags;
} TfLiteOpaqueDelegateBuilder;

// `Prepare` claims nodes, by calling ReplaceNodeSubsetsWithDelegateKernels. The other callbacks
// may be NULL if the delegate sets no buffer handles.
struct TfLiteDelegate {
    void *data_;
    TfLiteStatus (*Prepare)(TfLiteContext *context, TfLiteDelegate *delegate);
    TfLiteStatus (*CopyFromBufferHandle)(TfLiteContext *context, TfLiteDelegate *delegate,
                                         TfLiteBufferHandle buffer_handle, TfLiteTensor *tensor);
    TfLiteStatus (*CopyToBufferHandle)(TfLiteContext *context, TfLiteDelegate *delegate,
                                       TfLiteBufferHandle buffer_handle, TfLiteTensor *tensor);
    void (*FreeBufferHandle)(TfLiteContext *context, TfLiteDelegate *delegate,
                             TfLiteBufferHandle *handle);
    int64_t flags;
    TfLiteOpaqueDelegateBuilder *opaque_delegate_builder;
};

// A delegate of zeros, to fill in.
TFL_CAPI_EXPORT TfLiteDelegate TfLiteDelegateCreate(void);

// One partition of a graph. A delegate kernel's `init` receives it as its buffer.
typedef struct TfLiteDelegateParams {
    TfLiteDelegate *delegate;
    TfLiteIntArray *nodes_to_replace;
    TfLiteIntArray *input_tensors;
    TfLiteIntArray *output_tensors;
} TfLiteDelegateParams;

typedef struct TfLiteOpaqueDelegateParams {
    TfLiteOpaqueDelegate *delegate;
    void *delegate_data;
    TfLiteIntArray *nodes_to_replace;
    TfLiteIntArray *input_tensors;
    TfLiteIntArray *output_tensors;
} TfLiteOpaqueDelegateParams;

// ---- The context.

typedef enum TfLiteExternalContextType {
    kTfLiteEigenContext = 0,
    kTfLiteGemmLowpContext = 1,
    kTfLiteEdgeTpuContext = 2,
    kTfLiteCpuBackendContext = 3,
    kTfLiteLiteRtBufferContext = 4,
    kTfLiteMaxExternalContexts = 5,
} TfLiteExternalContextType;

// The head of some state that the ops of one library share.
typedef struct TfLiteExternalContext {
    TfLiteExternalContextType type;
    TfLiteStatus (*Refresh)(TfLiteContext *context);
} TfLiteExternalContext;

// One subgraph, and what an op or a delegate may ask of it.
struct TfLiteContext {
    size_t tensors_size;
    TfLiteStatus (*GetExecutionPlan)(TfLiteContext *context, TfLiteIntArray **execution_plan);
    TfLiteTensor *tensors;
    void *impl_;  // The runtime's own.
    // Takes `new_size` over.
    TfLiteStatus (*ResizeTensor)(TfLiteContext *context, TfLiteTensor *tensor,
                                 TfLiteIntArray *new_size);
    void (*ReportError)(TfLiteContext *context, const char *format, ...);
    // May move `tensors`.
    TfLiteStatus (*AddTensors)(TfLiteContext *context, int tensors_to_add,
                               int *first_new_tensor_index);
    TfLiteStatus (*GetNodeAndRegistration)(TfLiteContext *context, int node_index,
                                           TfLiteNode **node, TfLiteRegistration **registration);
    TfLiteStatus (*ReplaceNodeSubsetsWithDelegateKernels)(TfLiteContext *context,
                                                          TfLiteRegistration registration,
                                                          const TfLiteIntArray *nodes_to_replace,
                                                          TfLiteDelegate *delegate);
    int recommended_num_threads;
    TfLiteExternalContext *(*GetExternalContext)(TfLiteContext *context,
                                                 TfLiteExternalContextType type);
    void (*SetExternalContext)(TfLiteContext *context, TfLiteExternalContextType type,
                               TfLiteExternalContext *external);
    bool allow_fp32_relax_to_fp16;
    void *profiler;

    // These five, like GetTensor and GetEvalTensor, are meant for TensorFlow Lite Micro.
    void *(*AllocatePersistentBuffer)(TfLiteContext *context, size_t bytes);
    TfLiteStatus (*AllocateBufferForEval)(TfLiteContext *context, size_t bytes, void **buffer);
    TfLiteStatus (*RequestScratchBufferInArena)(TfLiteContext *context, size_t bytes,
                                                int *buffer_index);
    void *(*GetScratchBuffer)(TfLiteContext *context, int buffer_index);
    TfLiteStatus (*ResizeTensorExplicit)(TfLiteContext *context, TfLiteTensor *tensor, int rank,
                                         const int *shape);

    // The partitions that replacing the nodes would give. They belong to the context.
    TfLiteStatus (*PreviewDelegatePartitioning)(TfLiteContext *context,
                                                const TfLiteIntArray *nodes_to_replace,
                                                TfLiteDelegateParams **partitions,
                                                int *partition_count);
    TfLiteTensor *(*GetTensor)(const TfLiteContext *context, int tensor_index);
    TfLiteEvalTensor *(*GetEvalTensor)(const TfLiteContext *context, int tensor_index);
    TfLiteStatus (*GetModelMetadata)(const TfLiteContext *context, const char *name,
                                     const char **data, size_t *bytes);
    TfLiteStatus (*AcquireSubgraphContext)(TfLiteContext *context, int subgraph_index,
                                           TfLiteContext **acquired_context);
    TfLiteStatus (*ReleaseSubgraphContext)(TfLiteContext *context, int subgraph_index);
};

// ---- Checks for the callbacks of an op. One that fails reports why, and returns from the caller.

#define TF_LITE_KERNEL_LOG(context, ...) (context)->ReportError((context), __VA_ARGS__)

#define TF_LITE_MAYBE_KERNEL_LOG(context, ...)        \
    do {                                              \
        if (context) {                                \
            TF_LITE_KERNEL_LOG(context, __VA_ARGS__); \
        }                                             \
    } while (0)

// The message is a printf format, given as a literal, and its arguments.
#define TF_LITE_ENSURE_MSG(context, condition, ...)                 \
    do {                                                            \
        if (!(condition)) {                                         \
            TF_LITE_KERNEL_LOG(context, __FILE__ ": " __VA_ARGS__); \
            return kTfLiteError;                                    \
        }                                                           \
    } while (0)

#define TF_LITE_ENSURE(context, condition) \
    TF_LITE_ENSURE_MSG(context, condition, "line %d requires %s", __LINE__, #condition)

#define TF_LITE_ENSURE_EQ(context, a, b)                                                          \
    TF_LITE_ENSURE_MSG(context, (a) == (b),                                                       \
                       "line %d requires %s == %s, but they are %lld and %lld", __LINE__, #a, #b, \
                       (long long)(a), (long long)(b))

#define TF_LITE_ENSURE_TYPES_EQ(context, a, b)                                                   \
    TF_LITE_ENSURE_MSG(context, (a) == (b), "line %d requires %s == %s, but they are %s and %s", \
                       __LINE__, #a, #b, TfLiteTypeGetName(a), TfLiteTypeGetName(b))

#define TF_LITE_ENSURE_NEAR(context, a, b, epsilon)                                             \
    TF_LITE_ENSURE_MSG(context, !(((a) > (b) ? (a) - (b) : (b) - (a)) > (epsilon)),             \
                       "line %d requires %s near %s, but they are %g and %g", __LINE__, #a, #b, \
                       (double)(a), (double)(b))

// These two pass on a failure that has been reported already. The second may add a message.
#define TF_LITE_ENSURE_STATUS(status)                 \
    do {                                              \
        const TfLiteStatus tflite_ensured = (status); \
        if (tflite_ensured != kTfLiteOk) {            \
            return tflite_ensured;                    \
        }                                             \
    } while (0)

#define TF_LITE_ENSURE_OK(context, status, ...)                               \
    do {                                                                      \
        const TfLiteStatus tflite_ensured = (status);                         \
        if (tflite_ensured != kTfLiteOk) {                                    \
            if (sizeof(#__VA_ARGS__) > 1) {                                   \
                TF_LITE_MAYBE_KERNEL_LOG(context, __FILE__ ": " __VA_ARGS__); \
            }                                                                 \
            return tflite_ensured;                                            \
        }                                                                     \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
