// softmax(scale * queries . keys + mask) . values, for a block of queries at a time, so that the
// scores never leave the cache. Every operand is read where it lies.

#ifndef FL_ENGINES_ATTENTION_H
#define FL_ENGINES_ATTENTION_H

#include "base/env.h"
#include "engines/copy/view.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/gemm/gemm.h"
#include "kernels/reduce/reduce.h"
#include "kernels/thin/thin.h"

enum fl_attention_operand { FL_QUERIES, FL_KEYS, FL_VALUES, FL_MASK, FL_ATTENTION_INPUTS };

// The last axis of each view runs along a row, and the others count the rows of head after head.
// For the keys and the values, those of a head are the second last axis, and either of the last two
// has adjacent cells. No axis is empty, and no stride is negative.
typedef struct fl_attention_problem {
    fl_view inputs[FL_ATTENTION_INPUTS];  // The mask's has rank 0 if there is none.
    fl_view output;
    size_t heads;
    size_t queries;  // Of each.
    float scale;
    float cap;  // Unless it is 0, the scaled scores become cap * tanh(score / cap).
} fl_attention_problem;

typedef struct fl_attention {
    fl_attention_problem problem;
    size_t depth;
    size_t key_count;
    size_t value_depth;
    fl_gemm_kernel gemm;
    void (*transpose)(char *to, const char *from, const fl_plane *plane);
    fl_thin_kernel *thin;
    fl_softmax_kernel *softmax;
    fl_column_softmax_kernel *column_softmax;
    fl_fold_kernel *max;
    fl_map_kernel *unary;
    fl_tile_kernel *binary;
    size_t block_rows;
    size_t scores_offset;  // In a thread's scratch, which starts with the queries or the results.
    size_t mask_offset;
    size_t pointers_offset;
    size_t thread_bytes;
    bool has_spans;  // Their results follow the scratch of the threads.
} fl_attention;

fl_status fl_attention_plan(fl_env *env, fl_attention *attention,
                            const fl_attention_problem *problem);
void fl_attention_run(fl_env *env, const fl_attention *attention,
                      const float *const inputs[FL_ATTENTION_INPUTS], float *output);

#endif
