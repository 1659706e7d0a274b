// Sums of products over labelled axes, of one tensor or two. Each factor is brought into the form
// of a stack of matrices, and their product into that of the output. A step that the layouts make
// needless is left out, so a plain product reads and writes in place.

#ifndef FL_ENGINES_LINALG_CONTRACTION_H
#define FL_ENGINES_LINALG_CONTRACTION_H

#include "engines/copy/copy.h"
#include "engines/elementwise/binary.h"
#include "engines/linalg/float_product.h"
#include "engines/reduce/reduce.h"

// The labels below FL_FIRST_NAMED_LABEL are those of the axes that broadcast, from the last one.
enum { FL_FIRST_NAMED_LABEL = FL_MAX_RANK, FL_MOST_LABELS = 3 * FL_MAX_RANK };

typedef struct fl_subscripts {
    int count;
    uint8_t labels[FL_MOST_LABELS];
} fl_subscripts;

static inline void fl_add_label(fl_subscripts *subscripts, int label) {
    subscripts->labels[subscripts->count++] = (uint8_t)label;
}

static inline void fl_add_broadcast_labels(fl_subscripts *subscripts, int count) {
    while (count > 0) {
        fl_add_label(subscripts, --count);
    }
}

// A label that recurs in one tensor means a diagonal. The output has every label that broadcasts,
// and none that the inputs lack.
typedef struct fl_equation {
    int input_count;
    fl_subscripts inputs[2];
    fl_subscripts output;
    bool conjugates[2];
} fl_equation;

// What may lie between the inputs and the output. The first three are for each factor.
enum {
    FL_ARRANGED,
    FL_SUMMED = 2,
    FL_CONVERTED = 4,
    FL_PRODUCT = 6,
    FL_UNPLACED,
    FL_INTERIM_COUNT
};

typedef enum fl_product_method {
    FL_BY_GEMM,
    FL_BY_FLOAT_PRODUCT,
    FL_BY_WIDE_GEMM,
    FL_BY_ELEMENTS,  // Where nothing is summed.
} fl_product_method;

// Zeroed before the first plan, and it must not move.
typedef struct fl_contraction {
    fl_equation equation;
    bool is_zero;
    fl_tensor interim[FL_INTERIM_COUNT];  // Without bytes if unused, and without data between runs.
    fl_copy arrangements[2];
    fl_reduction sums[2];
    fl_product_method method;
    fl_conv_problem problem;
    fl_conv gemm;
    fl_float_product floats;
    fl_binary_plan elements;
    bool places;
    fl_copy placement;
    bool fills_diagonal;
} fl_contraction;

// The tensors have one numeric type and fit contraction->equation, and `output` is not empty.
fl_status fl_contraction_plan(fl_env *env, fl_pool *pool, fl_contraction *contraction,
                              fl_tensor *const *inputs, const fl_tensor *output);
fl_status fl_contraction_run(fl_env *env, fl_pool *pool, fl_contraction *contraction,
                             fl_tensor *const *inputs, const fl_tensor *output);
void fl_contraction_release(fl_env *env, fl_contraction *contraction);

#endif
