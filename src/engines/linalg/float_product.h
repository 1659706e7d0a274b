// Products of float32 matrices that vary, as in training. The left factor is read where it lies,
// in any layout, and the right one is packed a block at a time, just before it is used.

#ifndef FL_ENGINES_LINALG_FLOAT_PRODUCT_H
#define FL_ENGINES_LINALG_FLOAT_PRODUCT_H

#include "engines/conv/conv.h"
#include "engines/copy/view.h"
#include "engines/spans.h"

// A length that is cut into `count` parts. Only the last may be shorter than `length`.
typedef struct fl_cut {
    size_t whole;
    size_t length;
    size_t count;
} fl_cut;

// No matrix is empty.
typedef struct fl_float_product {
    // An element of a left matrix lies at the sum of two offsets, from its row and its depth.
    fl_view row_view;
    fl_view depth_view;
    size_t column_count;
    bool transposes_right;
    // The numbers are complex, and the depth and the columns count their parts. The left factor
    // then has adjacent terms.
    bool is_complex;
    bool conjugates[2];
    fl_stack stack;  // If there are several left matrices, each is dense.

    // The plan's own. The depth is runs along the last axis of its view, and a block of it is
    // several runs or a piece of one.
    fl_gemm_kernel kernel;
    fl_gemm_weights packing;  // Only its kernel is set.
    fl_cut rows;
    fl_cut columns;
    fl_cut runs;
    fl_cut pieces;
    fl_spans spans;  // Of blocks.
    size_t thread_scratch;
} fl_float_product;

// One product of dense matrices.
fl_float_product fl_matrix_product(size_t rows, size_t depth, size_t columns, bool transposes_left,
                                   bool transposes_right);

// Returns the size of the scratch.
size_t fl_plan_float_product(const fl_env *env, fl_float_product *product);
void fl_run_float_product(fl_env *env, const fl_float_product *product, const float *left,
                          const float *right, const fl_tensor *result, void *scratch);

#endif
