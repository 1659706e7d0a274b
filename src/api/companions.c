// The companions of asynchronous kernels and of telemetry, which flexlite lacks. TFLite's library
// exports them, so a program that was linked against it may not load without. They have no header.

#include <stdlib.h>

#include "api/report.h"

// Declares and begins to define.
#define EXPORTED(declaration)    \
    TFL_CAPI_EXPORT declaration; \
    declaration

// ---- Buffers and fences are boxes for a pointer of the user's.

#define BOX(name)                                            \
    EXPORTED(void **name##Create(void)) {                    \
        return (void **)calloc(1, sizeof(void *));           \
    }                                                        \
    EXPORTED(void name##Delete(void **box)) {                \
        free((void *)box);                                   \
    }                                                        \
    EXPORTED(void *name##GetPtr(void *const *box)) {         \
        return FL_IS_NULL(NULL, box) ? NULL : *box;          \
    }                                                        \
    EXPORTED(void name##SetPtr(void **box, void *pointer)) { \
        if (!FL_IS_NULL(NULL, box)) {                        \
            *box = pointer;                                  \
        }                                                    \
    }

BOX(TfLiteBackendBuffer)
BOX(TfLiteSynchronization)

// ---- These read the records that a profiler is given. flexlite makes none, so all are empty.

#define EMPTY_FIELD(type, name)                                \
    EXPORTED(type TfLiteTelemetry##name(const void *record)) { \
        (void)record;                                          \
        return 0;                                              \
    }

EMPTY_FIELD(const void *, ConversionMetadataGetModelOptimizationModes)
EMPTY_FIELD(size_t, ConversionMetadataGetNumModelOptimizationModes)
EMPTY_FIELD(int, GpuDelegateSettingsGetBackend)
EMPTY_FIELD(size_t, GpuDelegateSettingsGetNumNodesDelegated)
EMPTY_FIELD(const void *, InterpreterSettingsGetConversionMetadata)
EMPTY_FIELD(size_t, InterpreterSettingsGetNumSubgraphInfo)
EMPTY_FIELD(const void *, InterpreterSettingsGetSubgraphInfo)
EMPTY_FIELD(size_t, SubgraphInfoGetNumQuantizations)
EMPTY_FIELD(const void *, SubgraphInfoGetQuantizations)
