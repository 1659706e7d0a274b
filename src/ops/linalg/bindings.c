#include "ops/linalg/linalg.h"
#include "ops/table.h"

static const fl_attr transpose_attrs[] = {
    {"transpose_a", FL_ATTR_BOOL, FL_PARAM(fl_product_params, transposes_x)},
    {"transpose_b", FL_ATTR_BOOL, FL_PARAM(fl_product_params, transposes_y)},
    {0},
};

static const fl_attr stack_attrs[] = {
    {"adj_x", FL_ATTR_BOOL, FL_PARAM(fl_product_params, transposes_x)},
    {"adj_y", FL_ATTR_BOOL, FL_PARAM(fl_product_params, transposes_y)},
    {0},
};

static const fl_attr einsum_attrs[] = {
    {"equation", FL_ATTR_TEXT, FL_PARAM(fl_einsum_params, equation), .required = true},
    {0},
};

static const fl_attr adjoint_attrs[] = {
    {"adjoint", FL_ATTR_BOOL, FL_PARAM(fl_matrix_params, takes_adjoint)},
    {0},
};

static const fl_attr triangle_attrs[] = {
    {"adjoint", FL_ATTR_BOOL, FL_PARAM(fl_matrix_params, takes_adjoint)},
    {"lower", FL_ATTR_BOOL, FL_PARAM(fl_matrix_params, is_lower), .fallback = true},
    {0},
};

static const fl_attr basis_attrs[] = {
    {"compute_uv", FL_ATTR_BOOL, FL_PARAM(fl_matrix_params, wants_bases), .fallback = true},
    {"full_matrices", FL_ATTR_BOOL, FL_PARAM(fl_matrix_params, wants_full_bases)},
    {0},
};

#define PRODUCT(name, form) FL_TENSORFLOW(name, &fl_op_matrix_product), .function = (form)
#define FUNCTION(name, which) FL_TENSORFLOW(name, &fl_op_matrix_function), .function = (which)
#define SOLVER(name, which) FL_TENSORFLOW(name, &fl_op_matrix_solver), .function = (which)

const fl_binding fl_linalg_bindings[] = {
    {PRODUCT("MatMul", FL_PRODUCT_OF_MATRICES), .attrs = transpose_attrs},
    {PRODUCT("BatchMatMul", FL_PRODUCT_OF_EQUAL_STACKS), .attrs = stack_attrs},
    {PRODUCT("BatchMatMulV2", FL_PRODUCT_OF_ANY_STACKS), .attrs = stack_attrs},
    {FL_TENSORFLOW("Einsum", &fl_op_einsum), .attrs = einsum_attrs},

    {FUNCTION("MatrixInverse", FL_MATRIX_INVERSE), .attrs = adjoint_attrs},
    {FUNCTION("MatrixDeterminant", FL_MATRIX_DETERMINANT)},
    {FUNCTION("LogMatrixDeterminant", FL_MATRIX_LOG_DETERMINANT)},
    {FUNCTION("Cholesky", FL_MATRIX_CHOLESKY)},
    {FUNCTION("MatrixSquareRoot", FL_MATRIX_SQUARE_ROOT)},
    {FUNCTION("Qr", FL_MATRIX_QR), .attrs = basis_attrs},
    {FUNCTION("Svd", FL_MATRIX_SVD), .attrs = basis_attrs},
    {SOLVER("MatrixSolve", FL_MATRIX_SOLVE), .attrs = adjoint_attrs},
    {SOLVER("MatrixTriangularSolve", FL_MATRIX_TRIANGULAR_SOLVE), .attrs = triangle_attrs},
    {0},
};
