// The ops that describe a dataset, and the one that reduces it.

#include <inttypes.h>

#include "ops/datasets/walk.h"

enum { SOURCE };

static fl_status describe(fl_call *call, fl_dataset **dataset, int first_operand) {
    fl_buffer *buffer = fl_buffer_create(call->pool, sizeof **dataset, &fl_dataset_buffer_kind);
    if (!buffer) {
        return FL_NO_MEMORY;
    }
    *(fl_buffer **)call->outputs[0]->data = buffer;
    *dataset = fl_buffer_data(buffer);
    (*dataset)->kind = (fl_dataset_kind)call->function;
    return fl_tuple_of_inputs(call, first_operand, call->input_count - first_operand,
                              &(*dataset)->operands);
}

static fl_status describe_stage(fl_call *call, fl_dataset **dataset, int first_operand) {
    fl_buffer *source;
    FL_TRY(fl_dataset_open(call->error, call->inputs[SOURCE], &source));
    FL_TRY(describe(call, dataset, first_operand));
    (*dataset)->source = fl_buffer_retain(source);
    return FL_OK;
}

static fl_status tensors_shape(fl_call *call) {
    const fl_shape *first = &call->inputs[0]->shape;
    for (int i = 0; call->function == FL_DATASET_SLICES && i < call->input_count; i++) {
        const fl_shape *shape = &call->inputs[i]->shape;
        if (shape->rank == 0) {
            return FL_FAIL(call->error, "component %d is a scalar, which has no slices", i);
        }
        if (shape->dims[0] != first->dims[0]) {
            return FL_FAIL(call->error, "component %d has %d slices, but the first has %d", i,
                           shape->dims[0], first->dims[0]);
        }
    }
    return fl_shape_scalar(call);
}

static fl_status source_run(fl_call *call) {
    fl_dataset *dataset;
    FL_TRY(describe(call, &dataset, 0));
    if (dataset->kind == FL_DATASET_RANGE && fl_dataset_number(dataset, 2) == 0) {
        return FL_FAIL(call->error, "the step must not be 0");
    }
    return FL_OK;
}

static fl_status describe_function(fl_call *call, int state_count, int first_captured) {
    fl_dataset *dataset;
    fl_buffer *function;
    FL_TRY(fl_function_of(call, &function));
    FL_TRY(describe_stage(call, &dataset, first_captured));
    dataset->function = fl_buffer_retain(function);
    return fl_tuple_of_inputs(call, SOURCE + 1, state_count, &dataset->state);
}

static fl_status apply_shape(fl_call *call) {
    const fl_dataset_params *params = call->params;
    const size_t count = params->state_types.count;
    if (count >= (size_t)call->input_count || count > (size_t)params->function->output_count) {
        return FL_FAIL(call->error,
                       "it has %zu types of state, %d initial values and arguments, and a function "
                       "with %d results",
                       count, call->input_count - 1, params->function->output_count);
    }
    return fl_shape_scalar(call);
}

static fl_status apply_run(fl_call *call) {
    const int count = (int)((const fl_dataset_params *)call->params)->state_types.count;
    return describe_function(call, count, SOURCE + 1 + count);
}

// The calls are made one after another, which gives the order that TensorFlow keeps by default.
static fl_status parallel_map_run(fl_call *call) {
    enum { CALLS = SOURCE + 1, AUTOTUNE = -1 };
    const int64_t calls = fl_tensor_int(call->inputs[CALLS], 0);
    if (calls < 1 && calls != AUTOTUNE) {
        return FL_FAIL(call->error,
                       "`num_parallel_calls` is %" PRId64 ", but must be positive or -1", calls);
    }
    return describe_function(call, 0, CALLS + 1);
}

static fl_status chain_run(fl_call *call) {
    fl_dataset *dataset;
    return describe_stage(call, &dataset, SOURCE + 1);
}

static fl_status count_shape(fl_call *call) {
    const int count = call->function == FL_DATASET_BATCH ? 3 : 2;
    if (call->input_count != count) {
        return FL_FAIL(call->error, "it has %d inputs, but the op has %d", call->input_count,
                       count);
    }
    return fl_shape_scalar(call);
}

static fl_status count_run(fl_call *call) {
    fl_dataset *dataset;
    FL_TRY(describe_stage(call, &dataset, SOURCE + 1));
    if (dataset->kind == FL_DATASET_BATCH && fl_dataset_number(dataset, 0) < 1) {
        return FL_FAIL(call->error, "the batch size is %" PRId64 ", but must be positive",
                       fl_dataset_number(dataset, 0));
    }
    return FL_OK;
}

typedef struct reduction {
    fl_consumer consumer;
    fl_buffer *function;
    fl_buffer *state;
    fl_buffer *captured;
} reduction;

static fl_status reduce_shape(fl_call *call) {
    const fl_callee *function = ((const fl_dataset_params *)call->params)->function;
    if (call->output_count >= call->input_count || call->output_count != function->output_count) {
        return FL_FAIL(
            call->error,
            "it has %d outputs, %d initial values and arguments, and a function with %d results",
            call->output_count, call->input_count - 1, function->output_count);
    }
    return FL_OK;
}

static fl_status reduce_element(fl_consumer *consumer, fl_buffer *element) {
    reduction *self = (reduction *)consumer;
    return fl_function_run(consumer->call, self->function, element, self->captured, &self->state);
}

// A function may walk datasets of its own, so all the walks of an interpreter share one count.
static fl_status find_depth(fl_call *call, int **depth) {
    static const fl_resource_kind depth_kind = {"depth of datasets", sizeof(int)};
    int32_t id;
    void *state;
    FL_TRY(fl_resources_open(call->resources, &depth_kind, (fl_string){0}, (fl_string){0}, &id));
    FL_TRY(fl_resources_get(call->resources, &depth_kind, id, &state));
    *depth = state;
    return FL_OK;
}

static fl_status reduce(fl_call *call, reduction *self) {
    const int first_captured = SOURCE + 1 + call->output_count;
    fl_buffer *source;
    FL_TRY(fl_dataset_open(call->error, call->inputs[SOURCE], &source));
    FL_TRY(find_depth(call, &self->consumer.depth));
    FL_TRY(fl_function_of(call, &self->function));
    FL_TRY(fl_tuple_of_inputs(call, SOURCE + 1, call->output_count, &self->state));
    FL_TRY(fl_tuple_of_inputs(call, first_captured, call->input_count - first_captured,
                              &self->captured));
    FL_TRY(fl_dataset_walk(source, &self->consumer));
    for (int i = 0; i < call->output_count; i++) {
        FL_TRY(fl_call_forward(call, i, &fl_tuple(self->state)->items[i]));
    }
    return FL_OK;
}

static fl_status reduce_run(fl_call *call) {
    reduction self = {{reduce_element, .call = call}};
    const fl_status status = reduce(call, &self);
    fl_buffer_release(self.state);
    fl_buffer_release(self.captured);
    return status;
}

// clang-format off
#define DATASET {"dataset", FL_TYPE(Variant), 0, FL_RANK(0)}
#define NUMBER(name) {name, FL_TYPE(Int64), 0, FL_RANK(0)}
// clang-format on

const fl_op fl_op_dataset_of_tensors = {
    .inputs =
        FL_OPERANDS({"component", FL_TYPES_MOVABLE}, {"components", FL_TYPES_MOVABLE, FL_VARIADIC}),
    .outputs = FL_OPERANDS(DATASET),
    .shape = tensors_shape,
    .run = source_run,
};

const fl_op fl_op_dataset_range = {
    .inputs = FL_OPERANDS(NUMBER("start"), NUMBER("stop"), NUMBER("step")),
    .outputs = FL_OPERANDS(DATASET),
    .shape = fl_shape_scalar,
    .run = source_run,
};

const fl_op fl_op_dataset_apply = {
    .inputs = FL_OPERANDS(DATASET, {"other_arguments", FL_TYPES_ANY, FL_VARIADIC}),
    .outputs = FL_OPERANDS(DATASET),
    .params_size = sizeof(fl_dataset_params),
    .state_size = sizeof(fl_buffer *),
    .shape = apply_shape,
    .run = apply_run,
    .release = fl_function_release,
};

const fl_op fl_op_dataset_parallel_map = {
    .inputs = FL_OPERANDS(DATASET, NUMBER("num_parallel_calls"),
                          {"other_arguments", FL_TYPES_ANY, FL_VARIADIC}),
    .outputs = FL_OPERANDS(DATASET),
    .params_size = sizeof(fl_dataset_params),
    .state_size = sizeof(fl_buffer *),
    .shape = fl_shape_scalar,
    .run = parallel_map_run,
    .release = fl_function_release,
};

const fl_op fl_op_dataset_count = {
    .inputs = FL_OPERANDS(DATASET, NUMBER("count"),
                          {"drop_remainder", FL_TYPE(Bool), FL_VARIADIC, FL_RANK(0)}),
    .outputs = FL_OPERANDS(DATASET),
    .shape = count_shape,
    .run = count_run,
};

const fl_op fl_op_dataset_chain = {
    .inputs = FL_OPERANDS(DATASET, DATASET),
    .outputs = FL_OPERANDS(DATASET),
    .shape = fl_shape_scalar,
    .run = chain_run,
};

const fl_op fl_op_dataset_unchanged = {
    .inputs = FL_OPERANDS(DATASET, {"settings", FL_TYPES_ANY, FL_VARIADIC | FL_SHAPE_ONLY}),
    .outputs = FL_OPERANDS(DATASET),
    .flags = FL_OP_VIEW,
    .shape = fl_shape_scalar,
};

const fl_op fl_op_dataset_reduce = {
    .inputs = FL_OPERANDS(DATASET, {"initial_state_and_arguments", FL_TYPES_ANY, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"state", FL_TYPES_ANY, FL_VARIADIC}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_dataset_params),
    .state_size = sizeof(fl_buffer *),
    .shape = reduce_shape,
    .run = reduce_run,
    .release = fl_function_release,
};
