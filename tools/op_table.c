// Prints docs/ops.md.

#include <stdio.h>

#include "ops/table.h"

enum { LINE_WIDTH = 100 };

typedef enum spelling { BUILTIN, FLEX, CUSTOM, SPELLING_COUNT } spelling;

static spelling spelling_of(const fl_binding *row) {
    if (!row->name) {
        return BUILTIN;
    }
    return row->is_custom ? CUSTOM : FLEX;
}

static const char *name_of(const fl_binding *row) {
    const TfLiteRegistration registration = {.builtin_code = (int32_t)row->builtin};
    return row->name ? row->name : fl_registration_name(&registration);
}

// The row of this spelling whose name comes next after `last`, or NULL.
static const fl_binding *next_row(const fl_binding *rows, spelling wanted, const char *last) {
    const fl_binding *next = NULL;
    for (const fl_binding *row = rows; row->op; row++) {
        if (spelling_of(row) == wanted && strcmp(name_of(row), last) > 0 &&
            (!next || strcmp(name_of(row), name_of(next)) < 0)) {
            next = row;
        }
    }
    return next;
}

static void print_item(const fl_binding *rows, spelling wanted) {
    static const char *const headings[] = {"Builtin", "Flex", "Custom"};
    const fl_binding *row = next_row(rows, wanted, "");
    int column = row ? printf("- **%s:**", headings[wanted]) : 0;
    while (row) {
        if (column + (int)strlen(name_of(row)) + (int)sizeof " `` 99," > LINE_WIDTH) {
            column = printf("\n ") - 1;
        }
        column += printf(" `%s`", name_of(row));
        column += row->name ? 0 : printf(" %d", row->max_version);
        row = next_row(rows, wanted, name_of(row));
        column += printf(row ? "," : "\n");
    }
}

static const char left_out[] =
    "\n"
    "## Left to the TensorFlow fallback\n"
    "\n"
    "TensorFlow's own Flex library also has these. Nearly all belong to TensorFlow 1's sessions, "
    "and the\n"
    "converter does not write them for a TensorFlow 2 function.\n"
    "\n"
    "| Kind | Ops |\n"
    "|---|---|\n"
    "| Dataflow control | `Switch`, `Merge`, `Enter`, `Exit`, `LoopCond`, `NextIteration`, their "
    "`Ref` forms, `ControlTrigger`, `Abort`, `Placeholder`, `PlaceholderV2`, `SymbolicGradient`, "
    "`RemoteCall` |\n"
    "| Reference variables | `Variable`, `VariableV2`, the temporary ones, `Assign`, `AssignAdd`, "
    "`AssignSub`, `IsVariableInitialized`, `StridedSliceAssign`, and the `Apply...`, "
    "`SparseApply...` and `ScatterNd...` that take one |\n"
    "| Handles that are strings | Tables and stacks before V2, TensorArrays before V3, session "
    "tensors |\n"
    "| Queues | `FIFOQueue`, `PaddingFIFOQueue`, `FakeQueue` and `Queue...` |\n"
    "| Arithmetic on `qint` types | `Quantized...`, `QuantizeDownAndShrinkRange`, `Requantize`, "
    "`RequantizationRange` |\n"
    "| Superseded | `AdjustContrast`, `BatchCholesky`, `BatchMatrix...`, "
    "`BatchNormWithGlobalNormalization` and its gradient, `Conv3DBackpropFilter`, "
    "`Conv3DBackpropInput`, `RandomPoisson`, `TileGrad`, `TopK` |\n"
    "| Internal | `Send`, `Recv`, `FusedPadConv2D`, `FusedResizeAndPadConv2D`, `ImmutableConst`, "
    "`ParallelConcat`, `DebugGradient...`, and names that begin with `_` |\n"
    "| Others | Summaries, `TensorArrayGradV3`, `TensorArrayGradWithShape`, "
    "`InitializeTableFromDataset`, `WrapDatasetVariant`, `UnwrapDatasetVariant` |\n";

int main(void) {
    int counts[SPELLING_COUNT] = {0};
    for (const fl_family *family = fl_families; family->rows; family++) {
        for (const fl_binding *row = family->rows; row->op; row++) {
            counts[spelling_of(row)]++;
        }
    }
    printf(
        "# Ops\n\n"
        "flexlite has %d builtin ops, %d Flex ops and %d custom ops. `make docs` writes this "
        "page from the\nop table, and [compatibility.md](compatibility.md) has the differences "
        "from TFLite.\n\n"
        "A builtin is given with its newest version. The node of a Flex op may be named "
        "`Flex...`,\n`Eager...` as in 2018, or with the bare name that `allow_custom_ops` "
        "leaves. Any other Flex op needs\n"
        "[the TensorFlow fallback](delegates.md#the-tensorflow-fallback).\n",
        counts[BUILTIN], counts[FLEX], counts[CUSTOM]);
    for (const fl_family *family = fl_families; family->rows; family++) {
        printf("\n## %s\n\n", family->title);
        for (spelling each = BUILTIN; each < SPELLING_COUNT; each++) {
            print_item(family->rows, each);
        }
    }
    fputs(left_out, stdout);
    return 0;
}
