// Optional values: a variant that holds some tensors, or nothing. An empty map is made the same
// way.

#include "ops/lists/handles.h"

static fl_status open_optional(fl_call *call, const fl_list **components) {
    return fl_holder_open(call->error, FL_HOLDS_OPTIONAL, *fl_handles(call->inputs[0]), components);
}

// It holds the inputs. The function is an fl_holding.
static fl_status hold_run(fl_call *call) {
    fl_list *list;
    FL_TRY(fl_holder_create(call->pool, (fl_holding)call->function, fl_handles(call->outputs[0]),
                            (size_t)call->input_count, &list));
    for (int i = 0; i < call->input_count; i++) {
        FL_TRY(fl_item_keep(call->pool, &list->items[i], call->inputs[i]));
    }
    return FL_OK;
}

static fl_status has_value_run(fl_call *call) {
    const fl_list *components;
    FL_TRY(open_optional(call, &components));
    *(bool *)call->outputs[0]->data = components->length > 0;
    return FL_OK;
}

static fl_status get_value_run(fl_call *call) {
    const fl_attr_list *shapes = &((const fl_optional_params *)call->params)->shapes;
    const fl_list *components;
    FL_TRY(open_optional(call, &components));
    if (components->length == 0) {
        return FL_FAIL(call->error, "the optional does not have a value");
    }
    if (components->length != (size_t)call->output_count) {
        return FL_FAIL(call->error, "the optional has %zu components, but the node %d outputs",
                       components->length, call->output_count);
    }
    for (size_t i = 0; i < components->length; i++) {
        if (i < shapes->count) {
            FL_TRY(fl_partial_shape_check(call->error, (const fl_shape *)shapes->items + i,
                                          &components->items[i].shape));
        }
        FL_TRY(fl_call_forward(call, (int)i, &components->items[i]));
    }
    return FL_OK;
}

static const fl_operand handle_alone[] = {{"handle", FL_TYPE(Variant), 0, FL_RANK(0)}, {0}};

const fl_op fl_op_hold_nothing = {
    .outputs = handle_alone,
    .shape = fl_shape_scalar,
    .run = hold_run,
};

const fl_op fl_op_hold_inputs = {
    .inputs = FL_OPERANDS({"first", FL_TYPES_MOVABLE}, {"others", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .outputs = handle_alone,
    .shape = fl_shape_scalar,
    .run = hold_run,
};

const fl_op fl_op_optional_has_value = {
    .inputs = handle_alone,
    .outputs = FL_OPERANDS({"has_value", FL_TYPE(Bool)}),
    .shape = fl_shape_scalar,
    .run = has_value_run,
};

const fl_op fl_op_optional_value = {
    .inputs = handle_alone,
    .outputs = FL_OPERANDS({"components", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_optional_params),
    .run = get_value_run,
};
