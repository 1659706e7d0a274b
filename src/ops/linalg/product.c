// TensorFlow's matrix products, as contractions.

#include "engines/linalg/contraction.h"
#include "ops/linalg/linalg.h"

enum { X, Y };
enum { ROW = FL_FIRST_NAMED_LABEL, DEPTH, COLUMN };

fl_status fl_join_batches(const fl_call *call, bool broadcasts, fl_shape *batch) {
    const fl_shape x = fl_batch_shape(call->inputs[X]);
    const fl_shape y = fl_batch_shape(call->inputs[Y]);
    if (!broadcasts && !fl_shape_equal(&x, &y)) {
        return FL_FAIL(call->error, "the batches have shapes %s and %s, but must be alike",
                       fl_shape_text(&x).text, fl_shape_text(&y).text);
    }
    return fl_shape_broadcast(call->error, &x, &y, batch);
}

static fl_status product_shape(fl_call *call) {
    const fl_product_params *params = call->params;
    const fl_shape *x = &call->inputs[X]->shape;
    const fl_shape *y = &call->inputs[Y]->shape;
    if (call->function == FL_PRODUCT_OF_MATRICES && (x->rank > 2 || y->rank > 2)) {
        return FL_FAIL(call->error, "both inputs must have rank 2");
    }
    const int32_t *x_dims = x->dims + x->rank - 2;
    const int32_t *y_dims = y->dims + y->rank - 2;
    if (x_dims[!params->transposes_x] != y_dims[params->transposes_y]) {
        return FL_FAIL(call->error, "rows of length %d cannot meet columns of length %d",
                       x_dims[!params->transposes_x], y_dims[params->transposes_y]);
    }
    fl_shape *output = &call->outputs[0]->shape;
    FL_TRY(fl_join_batches(call, call->function == FL_PRODUCT_OF_ANY_STACKS, output));
    FL_TRY(fl_shape_append(call->error, output, x_dims[params->transposes_x]));
    return fl_shape_append(call->error, output, y_dims[!params->transposes_y]);
}

static fl_subscripts label_stack(const fl_tensor *stack, int rows, int columns, bool transposed) {
    fl_subscripts subscripts = {0};
    fl_add_broadcast_labels(&subscripts, stack->shape.rank - 2);
    fl_add_label(&subscripts, transposed ? columns : rows);
    fl_add_label(&subscripts, transposed ? rows : columns);
    return subscripts;
}

static fl_status product_plan(fl_call *call) {
    const fl_product_params *params = call->params;
    fl_contraction *contraction = call->state;
    const fl_tensor *output = call->outputs[0];
    const bool conjugates =
        call->function != FL_PRODUCT_OF_MATRICES && fl_type_in(output->type, FL_TYPES_COMPLEX);
    contraction->equation = (fl_equation){
        .input_count = 2,
        .inputs = {label_stack(call->inputs[X], ROW, DEPTH, params->transposes_x),
                   label_stack(call->inputs[Y], DEPTH, COLUMN, params->transposes_y)},
        .output = label_stack(output, ROW, COLUMN, false),
        .conjugates = {conjugates && params->transposes_x, conjugates && params->transposes_y},
    };
    return fl_contraction_plan(call->env, call->pool, contraction, call->inputs, output);
}

fl_status fl_any_product_run(fl_call *call) {
    return fl_contraction_run(call->env, call->pool, call->state, call->inputs, call->outputs[0]);
}

void fl_any_product_release(fl_call *call) {
    fl_contraction_release(call->env, call->state);
}

const fl_op fl_op_matrix_product = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)},
                          {"y", FL_TYPES_NUMBER, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)}),
    .outputs = FL_OPERANDS({"product", FL_TYPES_NUMBER, FL_SAME_TYPE}),
    .params_size = sizeof(fl_product_params),
    .state_size = sizeof(fl_contraction),
    .shape = product_shape,
    .plan = product_plan,
    .run = fl_any_product_run,
    .release = fl_any_product_release,
};
