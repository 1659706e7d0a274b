// Sums and products of sparse tensors.

#include <complex.h>

#include "engines/copy/gather.h"
#include "engines/elements.h"
#include "engines/reduce/scatter.h"
#include "graph/cells.h"
#include "graph/expect.h"
#include "ops/sparse/sparse.h"

enum { POINTS, VALUES, DENSE_SHAPE, OTHER, AXES = OTHER, THRESHOLD = 2 * OTHER };

static const char *value_at(const fl_tensor *values, size_t index) {
    return (const char *)values->data + index * fl_type_size(values->type);
}

static double complex complex_at(TfLiteType type, const void *element) {
    double complex value;
    fl_convert(kTfLiteComplex128, &value, type, element, 1);
    return value;
}

// Merges two sorted lists of points, and writes the result unless `points` is NULL. The sum at a
// point that both have is dropped if it is below the threshold. Returns how many there are.
static size_t merge(const fl_call *call, const fl_points terms[2], int64_t *points, char *values) {
    const fl_encoding encoding = {.type = terms->values->type};
    const double threshold = fl_real_at(call->inputs[THRESHOLD], 0);
    size_t count = 0;
    for (size_t next[2] = {0, 0}; next[0] < terms[0].count || next[1] < terms[1].count;) {
        int order = (next[0] == terms[0].count) - (next[1] == terms[1].count);
        order = order ? order
                      : fl_compare_points(fl_point(&terms[0], next[0]),
                                          fl_point(&terms[1], next[1]), terms->rank);
        const int64_t *point = fl_point(&terms[order > 0], next[order > 0]);
        fl_block sum;
        fl_fold_start(FL_FOLD_SUM, &encoding, &sum, 1);
        for (int side = order > 0; side <= (order >= 0); side++) {
            fl_fold_absorb(FL_FOLD_SUM, &encoding, &sum, 0,
                           value_at(terms[side].values, next[side]++), 1);
        }
        double complex stored;
        fl_narrow(encoding.type, &stored, &sum, 1);
        if (order == 0 && !(threshold <= cabs(complex_at(encoding.type, &stored)))) {
            continue;
        }
        if (points) {
            memcpy(points + count * terms->rank, point, terms->rank * sizeof *point);
            memcpy(values + count * fl_type_size(encoding.type), &stored,
                   fl_type_size(encoding.type));
        }
        count++;
    }
    return count;
}

static fl_status add_run(fl_call *call) {
    fl_points terms[2];
    FL_TRY(fl_points_open(call->error, call->inputs, &terms[0]));
    FL_TRY(fl_points_open(call->error, call->inputs + OTHER, &terms[1]));
    if (terms->rank == 0 || terms[0].rank != terms[1].rank ||
        fl_compare_points(terms[0].dims, terms[1].dims, terms->rank) != 0) {
        return FL_FAIL(call->error, "the two dense shapes must be the same, and not empty");
    }
    const size_t count = merge(call, terms, NULL, NULL);
    FL_TRY(fl_call_allocate_matrix(call, POINTS, count, terms->rank));
    FL_TRY(fl_call_allocate_vector(call, VALUES, count));
    merge(call, terms, call->outputs[POINTS]->data, call->outputs[VALUES]->data);
    return fl_call_forward(call, DENSE_SHAPE, call->inputs[DENSE_SHAPE]);
}

static fl_status find_summed_axes(fl_call *call, bool is_summed[FL_MAX_RANK]) {
    const size_t rank = fl_tensor_count(call->inputs[DENSE_SHAPE]);
    if (rank > FL_MAX_RANK) {
        return FL_FAIL(call->error, "rank %zu passes the limit of %d", rank, FL_MAX_RANK);
    }
    for (size_t i = 0; i < fl_tensor_count(call->inputs[AXES]); i++) {
        int axis;
        FL_TRY(
            fl_resolve_axis(call->error, fl_tensor_int(call->inputs[AXES], i), (int)rank, &axis));
        is_summed[axis] = true;
    }
    return FL_OK;
}

static fl_status sum_shape(fl_call *call) {
    const fl_sparse_sum_params *params = call->params;
    bool is_summed[FL_MAX_RANK] = {false};
    FL_TRY(find_summed_axes(call, is_summed));
    fl_shape *shape = &call->outputs[0]->shape;
    shape->rank = 0;
    for (size_t axis = 0; axis < fl_tensor_count(call->inputs[DENSE_SHAPE]); axis++) {
        const int64_t length = fl_tensor_int(call->inputs[DENSE_SHAPE], axis);
        FL_TRY(fl_check_indexable(call->error, call->inputs[POINTS], length));
        if (!is_summed[axis] || params->keeps_dims) {
            FL_TRY(fl_shape_append(call->error, shape, is_summed[axis] ? 1 : length));
        }
    }
    return FL_OK;
}

static fl_status sum_run(fl_call *call) {
    bool is_summed[FL_MAX_RANK] = {false};
    fl_points points;
    FL_TRY(find_summed_axes(call, is_summed));
    FL_TRY(fl_points_open(call->error, call->inputs, &points));
    FL_TRY(fl_points_check_bounds(call->error, &points));
    const fl_scatter scatter = {FL_FOLD_SUM, points.count, 1};
    FL_TRY(fl_scatter_plan(call->env, &scatter, call->outputs[0]));
    size_t *targets = fl_scatter_targets(call->env);
    for (size_t i = 0; i < points.count; i++) {
        targets[i] = 0;
        for (size_t axis = 0; axis < points.rank; axis++) {
            if (!is_summed[axis]) {
                targets[i] =
                    targets[i] * (size_t)points.dims[axis] + (size_t)fl_point(&points, i)[axis];
            }
        }
    }
    fl_scatter_run(call->env, &scatter, call->outputs[0], points.values);
    return FL_OK;
}

static fl_status product_shape(fl_call *call) {
    const bool *adjoints = ((const fl_sparse_product_params *)call->params)->adjoints;
    const int32_t *dense = call->inputs[OTHER]->shape.dims;
    FL_TRY(fl_expect_input(call, POINTS, &(fl_shape){2, {call->inputs[VALUES]->shape.dims[0], 2}}));
    FL_TRY(fl_expect_vector(call, DENSE_SHAPE, 2));
    if (fl_tensor_int(call->inputs[DENSE_SHAPE], !adjoints[0]) != dense[adjoints[1]]) {
        return FL_FAIL(call->error, "the inner dimensions of the two factors differ");
    }
    call->outputs[0]->shape = (fl_shape){2, {0, dense[!adjoints[1]]}};
    return fl_shape_set(call->error, &call->outputs[0]->shape, 0,
                        fl_tensor_int(call->inputs[DENSE_SHAPE], adjoints[0]));
}

// Adds value `index` times row `inner` of the dense factor to a row of sums in the wide type.
static void add_multiple(const fl_call *call, size_t index, size_t inner, void *sums) {
    const bool *adjoints = ((const fl_sparse_product_params *)call->params)->adjoints;
    const fl_tensor *values = call->inputs[VALUES];
    const fl_tensor *dense = call->inputs[OTHER];
    const size_t columns = (size_t)call->outputs[0]->shape.dims[1];
    const size_t step = adjoints[1] ? (size_t)dense->shape.dims[1] : 1;
    const size_t start = adjoints[1] ? inner : inner * columns;
    if (fl_type_in(dense->type, FL_TYPES_COMPLEX)) {
        const double complex a = complex_at(dense->type, value_at(values, index));
        for (size_t i = 0; i < columns; i++) {
            const double complex b = complex_at(dense->type, value_at(dense, start + i * step));
            ((double complex *)sums)[i] +=
                (adjoints[0] ? conj(a) : a) * (adjoints[1] ? conj(b) : b);
        }
    } else if (fl_type_in(dense->type, FL_TYPES_FLOAT)) {
        const double a = fl_real_at(values, index);
        for (size_t i = 0; i < columns; i++) {
            ((double *)sums)[i] += a * fl_real_at(dense, start + i * step);
        }
    } else {
        const uint64_t a = (uint64_t)fl_tensor_int(values, index);
        for (size_t i = 0; i < columns; i++) {
            ((uint64_t *)sums)[i] += a * (uint64_t)fl_tensor_int(dense, start + i * step);
        }
    }
}

static fl_status product_run(fl_call *call) {
    const bool *adjoints = ((const fl_sparse_product_params *)call->params)->adjoints;
    const fl_tensor *points = call->inputs[POINTS];
    const fl_tensor *output = call->outputs[0];
    const size_t size = fl_type_size(fl_wide_type(output->type));
    char *sums = fl_zeroed_scratch(call->env, fl_tensor_count(output), size);
    if (!sums) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < (size_t)points->shape.dims[0]; i++) {
        size_t row;
        size_t inner;
        FL_TRY(fl_read_index(call->error, points, 2 * i + adjoints[0],
                             (size_t)output->shape.dims[0], &row));
        FL_TRY(fl_read_index(call->error, points, 2 * i + !adjoints[0],
                             (size_t)call->inputs[OTHER]->shape.dims[adjoints[1]], &inner));
        FL_TRY(fl_env_poll(call->env));
        add_multiple(call, i, inner, sums + row * (size_t)output->shape.dims[1] * size);
    }
    fl_narrow(output->type, output->data, sums, fl_tensor_count(output));
    return FL_OK;
}

const fl_op fl_op_sparse_add = {
    .inputs =
        FL_OPERANDS({"a_indices", FL_TYPE(Int64)}, {"a_values", FL_TYPES_NUMBER, FL_SAME_TYPE},
                    {"a_shape", FL_TYPE(Int64)}, {"b_indices", FL_TYPE(Int64)},
                    {"b_values", FL_TYPES_NUMBER, FL_SAME_TYPE}, {"b_shape", FL_TYPE(Int64)},
                    {"thresh", FL_TYPES_REAL, 0, FL_RANK(0)}),
    .outputs =
        FL_OPERANDS({"sum_indices", FL_TYPE(Int64)}, {"sum_values", FL_TYPES_NUMBER, FL_SAME_TYPE},
                    {"sum_shape", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = add_run,
};

const fl_op fl_op_sparse_sum = {
    .inputs =
        FL_OPERANDS({"indices", FL_TYPE(Int64)}, {"values", FL_TYPES_NUMBER, FL_SAME_TYPE},
                    {"shape", FL_TYPE(Int64), FL_DECIDES_SHAPE},
                    {"reduction_axes", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(0) | FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_sparse_sum_params),
    .shape = sum_shape,
    .run = sum_run,
};

const fl_op fl_op_sparse_product = {
    .inputs = FL_OPERANDS({"a_indices", FL_TYPES_INDEX},
                          {"a_values", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK(1)},
                          {"a_shape", FL_TYPE(Int64), FL_DECIDES_SHAPE},
                          {"b", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK(2)}),
    .outputs = FL_OPERANDS({"product", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_sparse_product_params),
    .shape = product_shape,
    .run = product_run,
};
