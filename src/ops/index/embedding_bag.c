// Weighted sums of the rows of a table. A sparse tensor of ids says which rows go in each bag: all
// of an id's coordinates but the last.

#include <math.h>

#include "base/cancellation.h"
#include "engines/convert.h"
#include "engines/copy/gather.h"
#include "ops/index/index.h"

enum { IDS, POINTS, DENSE_SHAPE, WEIGHTS, TABLE };

static int bag_rank(const fl_call *call) {
    return call->inputs[POINTS]->shape.dims[1] - 1;
}

static fl_status embedding_bag_shape(fl_call *call) {
    const fl_shape *points = &call->inputs[POINTS]->shape;
    const fl_shape *table = &call->inputs[TABLE]->shape;
    const int32_t count = call->inputs[IDS]->shape.dims[0];
    if (points->dims[0] != count || call->inputs[WEIGHTS]->shape.dims[0] != count) {
        return FL_FAIL(call->error, "each of the %d ids needs one point and one weight", count);
    }
    if (bag_rank(call) < 0 || points->dims[1] != call->inputs[DENSE_SHAPE]->shape.dims[0]) {
        return FL_FAIL(call->error, "points of %d indices do not fit `dense_shape`",
                       points->dims[1]);
    }
    fl_shape *shape = &call->outputs[0]->shape;
    shape->rank = 0;
    for (int axis = 0; axis < bag_rank(call); axis++) {
        const int64_t length = fl_tensor_int(call->inputs[DENSE_SHAPE], (size_t)axis);
        FL_TRY(fl_shape_append(call->error, shape, length));
    }
    for (int axis = 1; axis < table->rank; axis++) {
        FL_TRY(fl_shape_append(call->error, shape, table->dims[axis]));
    }
    return FL_OK;
}

static size_t bag_count(const fl_call *call) {
    return fl_shape_span(&call->outputs[0]->shape, 0, bag_rank(call));
}

typedef struct bag_weight {
    double total;  // Of the weights, or of their squares.
    bool used;
} bag_weight;

// The scratch holds the sums as float64, and then the weight of each bag.
static fl_status embedding_bag_plan(fl_call *call) {
    const size_t sums = fl_size_mul(fl_tensor_count(call->outputs[0]), sizeof(double));
    size_t *bytes = call->state;
    *bytes = fl_size_add(sums, fl_size_mul(bag_count(call), sizeof(bag_weight)));
    return fl_env_reserve_scratch(call->env, *bytes);
}

static fl_status find_bag(fl_call *call, size_t point, size_t *bag) {
    const size_t rank = (size_t)bag_rank(call);
    *bag = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        const size_t length = (size_t)call->outputs[0]->shape.dims[axis];
        size_t index;
        FL_TRY(fl_read_index(call->error, call->inputs[POINTS], point * (rank + 1) + axis, length,
                             &index));
        *bag = *bag * length + index;
    }
    return FL_OK;
}

static fl_status embedding_bag_run(fl_call *call) {
    const TfLiteCombinerType combiner = ((const fl_embedding_bag_params *)call->params)->combiner;
    const fl_tensor *table = call->inputs[TABLE];
    const float *weights = call->inputs[WEIGHTS]->data;
    const size_t columns = fl_shape_span(&table->shape, 1, table->shape.rank);
    const size_t count = fl_tensor_count(call->outputs[0]);
    double *sums = call->env->scratch;
    bag_weight *bags = (bag_weight *)(sums + count);
    fl_pacer pacer = {call->env};
    memset(sums, 0, *(const size_t *)call->state);
    for (size_t i = 0; i < fl_tensor_count(call->inputs[IDS]); i++) {
        FL_TRY(fl_pacer_poll(&pacer, columns));
        size_t id;
        size_t bag;
        FL_TRY(fl_read_index(call->error, call->inputs[IDS], i, (size_t)table->shape.dims[0], &id));
        FL_TRY(find_bag(call, i, &bag));
        const float *row = (const float *)table->data + id * columns;
        const double weight = weights[i];
        for (size_t column = 0; column < columns; column++) {
            sums[bag * columns + column] += weight * row[column];
        }
        bags[bag].total += combiner == kTfLiteCombinerTypeSqrtn ? weight * weight : weight;
        bags[bag].used = true;
    }
    for (size_t bag = 0; combiner != kTfLiteCombinerTypeSum && bag < bag_count(call); bag++) {
        const double total = bags[bag].used ? bags[bag].total : 1;
        const double divisor = combiner == kTfLiteCombinerTypeSqrtn ? sqrt(total) : total;
        for (size_t column = 0; column < columns; column++) {
            sums[bag * columns + column] /= divisor;
        }
    }
    fl_narrow(kTfLiteFloat32, call->outputs[0]->data, sums, count);
    return FL_OK;
}

const fl_op fl_op_embedding_bag = {
    .inputs = FL_OPERANDS({"ids", FL_TYPES_INDEX, 0, FL_RANK(1)},
                          {"indices", FL_TYPES_INDEX, 0, FL_RANK(2)},
                          {"dense_shape", FL_TYPES_INDEX, FL_DECIDES_SHAPE, FL_RANK(1)},
                          {"weights", FL_TYPE(Float32), 0, FL_RANK(1)},
                          {"table", FL_TYPE(Float32), 0, FL_RANK_AT_LEAST(2)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_embedding_bag_params),
    .state_size = sizeof(size_t),
    .shape = embedding_bag_shape,
    .plan = embedding_bag_plan,
    .run = embedding_bag_run,
};
