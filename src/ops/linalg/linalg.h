// Linear algebra, in every type that TensorFlow has it in.

#ifndef FL_OPS_LINALG_LINALG_H
#define FL_OPS_LINALG_LINALG_H

#include "graph/op.h"

typedef enum fl_product_form {
    FL_PRODUCT_OF_MATRICES,  // These are transposed, where the others take their adjoints.
    FL_PRODUCT_OF_EQUAL_STACKS,
    FL_PRODUCT_OF_ANY_STACKS,
} fl_product_form;

typedef struct fl_product_params {
    bool transposes_x;
    bool transposes_y;
} fl_product_params;

typedef struct fl_einsum_params {
    fl_string equation;
} fl_einsum_params;

typedef enum fl_matrix_function {
    FL_MATRIX_INVERSE,
    FL_MATRIX_DETERMINANT,
    FL_MATRIX_CHOLESKY,
    FL_MATRIX_SQUARE_ROOT,
    FL_MATRIX_LOG_DETERMINANT,
    FL_MATRIX_QR,
    FL_MATRIX_SVD,
    FL_MATRIX_SOLVE,
    FL_MATRIX_TRIANGULAR_SOLVE,
} fl_matrix_function;

typedef struct fl_matrix_params {
    bool takes_adjoint;
    bool is_lower;
    bool wants_bases;
    bool wants_full_bases;
} fl_matrix_params;

// Its function is an fl_product_form.
extern const fl_op fl_op_matrix_product;
extern const fl_op fl_op_einsum;

// The function of both is an fl_matrix_function. The second is for those with a right-hand side.
extern const fl_op fl_op_matrix_function;
extern const fl_op fl_op_matrix_solver;

// What the products share. Their state is an fl_contraction.
fl_status fl_any_product_run(fl_call *call);
void fl_any_product_release(fl_call *call);

// The dimensions before those of the matrices.
static inline fl_shape fl_batch_shape(const fl_tensor *matrices) {
    fl_shape shape = matrices->shape;
    shape.rank -= 2;
    return shape;
}

// The batch of a result, from those of the first two inputs.
fl_status fl_join_batches(const fl_call *call, bool broadcasts, fl_shape *batch);

#endif
