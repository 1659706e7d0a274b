// What flexlite offers beyond the TensorFlow Lite C API.

#ifndef FLEXLITE_H
#define FLEXLITE_H

#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif

// flexlite's own version, as "major.minor.patch".
TFL_CAPI_EXPORT const char *FlexliteVersion(void);

// A model's metadata is a list of named runs of bytes, such as "TFLITE_METADATA". They are part of
// the model's own bytes, at any alignment. An index or a name that has no entry gives NULL, and of
// several entries with one name, the last counts.
TFL_CAPI_EXPORT int32_t FlexliteModelGetMetadataCount(const TfLiteModel *model);
TFL_CAPI_EXPORT const char *FlexliteModelGetMetadataName(const TfLiteModel *model, int32_t index);
TFL_CAPI_EXPORT const void *FlexliteModelGetMetadata(const TfLiteModel *model, const char *name,
                                                     size_t *bytes);

// The kernels that a new interpreter would choose, by the names of docs/platforms.md, such as
// "avx2", "neon" or "reference". NULL if FLEXLITE_ISA is none of those names.
TFL_CAPI_EXPORT const char *FlexliteInstructionSet(void);

// Those that an interpreter has chosen.
TFL_CAPI_EXPORT const char *FlexliteInterpreterGetInstructionSet(
    const TfLiteInterpreter *interpreter);

// Bounds the memory of each interpreter made with these options. A call that would pass the
// limit fails, and the interpreter stays usable. 0, the default, means the machine's memory.
TFL_CAPI_EXPORT void FlexliteInterpreterOptionsSetMemoryLimit(TfLiteInterpreterOptions *options,
                                                              size_t bytes);

// The first two bound each call to AllocateTensors or Invoke, which returns kTfLiteCancelled once
// it has passed one, and are off by default. The others can only be lowered. See docs/limits.md.
typedef enum FlexliteLimit {
    kFlexliteLimitMilliseconds,
    kFlexliteLimitSteps,
    kFlexliteLimitRank,
    kFlexliteLimitTensors,
    kFlexliteLimitNodes,
    kFlexliteLimitCallDepth,
    kFlexliteLimitNesting,
    kFlexliteLimitRegexBytes,
} FlexliteLimit;

TFL_CAPI_EXPORT TfLiteStatus FlexliteInterpreterOptionsSetLimit(TfLiteInterpreterOptions *options,
                                                                FlexliteLimit which, int64_t value);

// Keeps every tensor of the main graph readable after a run, at a cost in memory and speed. By
// default that holds for the outputs, and for the small inputs of the nodes that yield them.
TFL_CAPI_EXPORT void FlexliteInterpreterOptionsSetPreserveAllTensors(
    TfLiteInterpreterOptions *options, bool preserve);

// Runs the plain C kernels that the tuned ones are tested against, without the optimiser.
TFL_CAPI_EXPORT void FlexliteInterpreterOptionsSetReferenceKernels(
    TfLiteInterpreterOptions *options, bool use);

// Names a TensorFlow C library to run the TensorFlow ops that flexlite lacks. It is loaded when a
// node needs it, and then the model can do all that TensorFlow can, so trust the model. The path is
// copied. NULL, the default, leaves the choice to the environment variable FLEXLITE_TENSORFLOW.
TFL_CAPI_EXPORT void FlexliteInterpreterOptionsSetTensorFlowLibrary(
    TfLiteInterpreterOptions *options, const char *path);

// Lets the model read and write what is under this directory. Apart from that, it may only save and
// restore a checkpoint whose path is one of its inputs. The path is copied. NULL, the default,
// leaves the choice to the environment variable FLEXLITE_FILE_DIR, and "" allows no directory.
TFL_CAPI_EXPORT void FlexliteInterpreterOptionsSetFileDirectory(TfLiteInterpreterOptions *options,
                                                                const char *path);

typedef struct FlexliteMemoryUse {
    size_t bytes;  // Without the model's own bytes, and the strings that you give it.
    size_t peak_bytes;
    uint64_t allocations;  // How many the interpreter has made so far.
} FlexliteMemoryUse;

TFL_CAPI_EXPORT FlexliteMemoryUse
FlexliteInterpreterGetMemoryUse(const TfLiteInterpreter *interpreter);

// The main graph as kernels and delegates see it. It lives as long as the interpreter.
TFL_CAPI_EXPORT TfLiteContext *FlexliteInterpreterGetContext(const TfLiteInterpreter *interpreter);

typedef struct FlexliteInts {
    const int32_t *data;
    size_t count;
} FlexliteInts;

// ---- The nodes of a model. In this and the next two sections, later versions may add members at
// the end of a struct. What a visitor is shown lasts for its call, during which the interpreter
// must not be used.

typedef enum FlexliteNodeSupport {
    kFlexliteNodeRuns,           // flexlite has the op. It may still refuse the types or shapes.
    kFlexliteNodeRunsElsewhere,  // In a delegate, or in a kernel that the host has registered.
    kFlexliteNodeUnknown,
    kFlexliteNodeVersionTooNew,
} FlexliteNodeSupport;

typedef struct FlexliteNodeInfo {
    const char *op;  // "CONV_2D", the name of a custom op, or "" for an unknown builtin code.
    int32_t subgraph;
    int32_t node;
    int32_t builtin_code;
    int32_t version;
    FlexliteInts inputs;  // Tensors of the subgraph. -1 stands for an optional one that is absent.
    FlexliteInts outputs;
    FlexliteNodeSupport support;
    bool is_flex;  // It is a TensorFlow op.
} FlexliteNodeInfo;

typedef void FlexliteNodeVisitor(void *user_data, const FlexliteNodeInfo *node);

// Visits the execution plan of each subgraph. The tensors need not be allocated.
TFL_CAPI_EXPORT void FlexliteInterpreterVisitNodes(const TfLiteInterpreter *interpreter,
                                                   FlexliteNodeVisitor *visit, void *user_data);

// ---- The profile. A step is a node together with any that the optimiser has fused with it.

typedef struct FlexliteStepProfile {
    const char *op;    // "CONV_2D", or the name of a custom op.
    const char *name;  // Nodes go by the name of their first output.
    int32_t subgraph;
    int32_t node;
    int32_t depth;       // How many calls, such as that of a WHILE to its body, lead to the step.
    TfLiteType type;     // Of the step's last result, or kTfLiteNoType if it has none.
    FlexliteInts shape;  // Likewise.
    const char *kernel;  // "" if the op has no choice.

    // Over all the runs. The time leaves out that of the subgraphs that the step calls.
    uint64_t runs;
    uint64_t nanoseconds;
    uint64_t multiply_adds;  // Of products and convolutions, as their definitions count them.

    bool in_bands;  // It takes turns with its neighbours, a few rows at a time.
} FlexliteStepProfile;

// Starts a new profile, or stops adding to the present one. Timing a step takes two readings of the
// clock. A change of delegates discards the profile.
TFL_CAPI_EXPORT void FlexliteInterpreterSetProfiling(TfLiteInterpreter *interpreter, bool enable);

typedef void FlexliteProfileVisitor(void *user_data, const FlexliteStepProfile *step);

// Visits the steps of every signature that have run, in their order. Those of a subgraph follow the
// step that calls it.
TFL_CAPI_EXPORT void FlexliteInterpreterVisitProfile(const TfLiteInterpreter *interpreter,
                                                     FlexliteProfileVisitor *visit,
                                                     void *user_data);

// ---- The memory plan. Each signature, and each call of a subgraph, has an arena for the tensors
// between its steps. Inputs, outputs, constants and tensors whose size depends on data lie
// elsewhere.

// A tensor, together with any that are views or parts of it.
typedef struct FlexliteMemoryBlock {
    const char *name;
    int32_t subgraph;
    int32_t tensor;  // -1 for one that the optimiser has added.
    int32_t arena;   // Numbered from 0, as they are visited.
    TfLiteType type;
    FlexliteInts shape;
    size_t offset;
    size_t bytes;
    // Places in the order of the arena's steps. Two blocks share bytes only if one's last step is
    // no later than the other's first.
    int32_t first_step;
    int32_t last_step;
} FlexliteMemoryBlock;

typedef void FlexliteMemoryVisitor(void *user_data, const FlexliteMemoryBlock *block);

// Visits the blocks of every signature that is allocated, arena by arena.
TFL_CAPI_EXPORT TfLiteStatus FlexliteInterpreterVisitMemoryPlan(
    const TfLiteInterpreter *interpreter, FlexliteMemoryVisitor *visit, void *user_data);

// ---- String tensors. Their elements are counted in row-major order, and may hold any bytes.

// Copies in one string for each element of the tensor's shape, so resize and allocate first.
// Without `optional_lengths`, each string ends at a NUL.
TFL_CAPI_EXPORT TfLiteStatus FlexliteTensorSetStrings(TfLiteTensor *tensor,
                                                      const char *const *texts,
                                                      const size_t *optional_lengths, size_t count);

// 0 for a tensor of another type, or one that is not set.
TFL_CAPI_EXPORT size_t FlexliteTensorGetStringCount(const TfLiteTensor *tensor);

// The bytes lie in the tensor until it next changes, and no NUL ends them. NULL on failure.
TFL_CAPI_EXPORT const char *FlexliteTensorGetString(const TfLiteTensor *tensor, size_t index,
                                                    size_t *length);

// ---- Graphs built in code.
//
//     FlexliteBuilder *builder = FlexliteBuilderCreate(NULL);
//     const FlexliteTensorSpec vector = {kTfLiteFloat32, FLEXLITE_INTS(3)};
//     const int x = FlexliteBuilderAddTensor(builder, &vector);
//     const int y = FlexliteBuilderAddTensor(builder, &vector);
//     FlexliteBuilderAddBuiltinNode(builder, kTfLiteBuiltinMul, FLEXLITE_INTS(x, x),
//                                   FLEXLITE_INTS(y), NULL, 0);
//     FlexliteBuilderSetInputsAndOutputs(builder, FLEXLITE_INTS(x), FLEXLITE_INTS(y));
//     TfLiteInterpreter *interpreter = FlexliteBuilderFinish(builder);
//
// A builder copies all that it is given. Its first failure is reported, and from then on it does
// nothing, as does a NULL builder. So only the result of FlexliteBuilderFinish needs checking.
// Subgraphs, and the tensors and nodes of each, are numbered from 0 as they are added. The
// functions that add one return its number, or -1.

typedef struct FlexliteBuilder FlexliteBuilder;

// For C. The list lasts until the end of the enclosing block.
#define FLEXLITE_INTS(...)                          \
    ((FlexliteInts){(const int32_t[]){__VA_ARGS__}, \
                    sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t)})

// All but the type may be left zero.
typedef struct FlexliteTensorSpec {
    TfLiteType type;
    FlexliteInts shape;
    const char *name;
    const void *data;  // Makes it a constant.
    size_t bytes;
    bool is_variable;
    // One scale for the tensor, or one for each index of `quantized_dimension`.
    size_t scale_count;
    const float *scales;
    const int32_t *zero_points;  // As many, or NULL for zeros.
    int32_t quantized_dimension;
} FlexliteTensorSpec;

// Starts with an empty main graph. The options are those of the interpreter to be.
TFL_CAPI_EXPORT FlexliteBuilder *FlexliteBuilderCreate(
    const TfLiteInterpreterOptions *optional_options);

// Checks the graphs as those of a file are checked, and returns an interpreter or NULL. Either
// way, the builder is gone.
TFL_CAPI_EXPORT TfLiteInterpreter *FlexliteBuilderFinish(FlexliteBuilder *builder);

TFL_CAPI_EXPORT int FlexliteBuilderAddTensor(FlexliteBuilder *builder,
                                             const FlexliteTensorSpec *spec);

// Nodes run in the order they are added, and have version 1. `options` is the op's struct from
// builtin_op_data.h, or NULL for zeros.
TFL_CAPI_EXPORT int FlexliteBuilderAddBuiltinNode(FlexliteBuilder *builder,
                                                  TfLiteBuiltinOperator op, FlexliteInts inputs,
                                                  FlexliteInts outputs, const void *options,
                                                  size_t options_bytes);

// `options` are the bytes that the kernel's `init` receives.
TFL_CAPI_EXPORT int FlexliteBuilderAddCustomNode(FlexliteBuilder *builder, const char *name,
                                                 FlexliteInts inputs, FlexliteInts outputs,
                                                 const void *options, size_t options_bytes);

TFL_CAPI_EXPORT void FlexliteBuilderSetInputsAndOutputs(FlexliteBuilder *builder,
                                                        FlexliteInts inputs, FlexliteInts outputs);

// A subgraph for WHILE, IF and the like to call. The four functions above work on the one that
// was last selected, which at first is the main graph, 0.
TFL_CAPI_EXPORT int FlexliteBuilderAddSubgraph(FlexliteBuilder *builder, const char *name);
TFL_CAPI_EXPORT void FlexliteBuilderSelectSubgraph(FlexliteBuilder *builder, int index);

#ifdef __cplusplus
}
#endif

#endif
