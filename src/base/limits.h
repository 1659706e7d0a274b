// Every bound that flexlite puts on a model. docs/limits.md lists them.

#ifndef FL_BASE_LIMITS_H
#define FL_BASE_LIMITS_H

#include <stddef.h>
#include <stdint.h>

enum {
    FL_MAX_RANK = 12,
    FL_MAX_SUBGRAPHS = 1 << 16,
    FL_MAX_TENSORS = 1 << 22,       // In all the subgraphs.
    FL_MAX_NODES = 1 << 22,         // Likewise.
    FL_MAX_PROGRAM_SIZE = 1 << 22,  // Tensors and nodes of a signature, counted at each call site.
    FL_MAX_CALL_DEPTH = 32,
    FL_MAX_NESTING = 64,  // Of FlexBuffers, protobuf messages, datasets and lists to be zeroed.
    FL_MAX_THREADS = 256,
    FL_MAX_MESSAGE = 4096,
    FL_MAX_PATH = 4096,
    FL_MAX_CHECKPOINT_KEY = 4096,   // The name of a tensor, with the ranges of its slice.
    FL_MAX_TRANSIENTS = 1 << 23,    // TensorArrays that one Invoke makes.
    FL_MAX_IMAGE_PIXELS = 1 << 29,  // Of a decoded frame. A JPEG's count once for each component.

    FL_MAX_REGEX_BYTES = 1 << 18,
    FL_MAX_REGEX_NESTING = 256,
    FL_MAX_REGEX_REPEAT = 1000,  // The product of nested counts, as in RE2.
    FL_MAX_REGEX_INSTRUCTIONS = 1 << 18,
    FL_MAX_REGEX_RANGES = 1 << 20,  // Of code points, in all the classes of a pattern.

    // Shared offsets let a small file describe a huge model, so the loader decodes no more than
    // this many items for each byte.
    FL_MAX_ITEMS_PER_BYTE = 8,

    // Likewise for the memory that loading takes, of which sparse constants need the most.
    FL_MAX_LOAD_GROWTH = 256,
    FL_MAX_LOAD_EXTRA_BYTES = 16 << 20,

    // The constants that folding makes in a subgraph are at most this much larger than its own.
    FL_MAX_FOLD_GROWTH = 8,
    FL_MAX_FOLD_EXTRA_BYTES = 1 << 20,

    // The inputs of a node that yields a graph output stay readable up to this size per batch item.
    FL_MAX_EMBEDDING_BYTES = 1 << 16,
};

// Sums of a few sizes, and signed offsets within a tensor, cannot overflow below this.
#define FL_MAX_BYTES (SIZE_MAX > UINT32_MAX ? (size_t)(UINT64_C(1) << 46) : (size_t)INT32_MAX)

#define FL_NO_TIME_LIMIT (INT64_MAX / 2)

// Those that a host may set, besides that of fl_memory. The bounds above are their ceilings.
typedef struct fl_limits {
    int rank;
    int tensors;
    int nodes;
    int call_depth;
    int nesting;  // Of lists and datasets.
    int regex_bytes;
    int64_t steps;  // These two are for each allocation and each invocation.
    int64_t milliseconds;
} fl_limits;

extern const fl_limits fl_default_limits;

#endif
