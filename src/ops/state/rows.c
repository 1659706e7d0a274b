// Reading some rows of a variable, and combining its rows, or all of it, with other values.

#include "base/cancellation.h"
#include "engines/copy/gather.h"
#include "engines/elementwise/binary.h"
#include "ops/state/variables.h"

enum { HANDLE, INDICES, UPDATES };
enum { OPERAND = 1 };

// The indices begin with the variable's batch axes, and the rest of them replace its next axis.
static fl_status shape_of_rows(fl_call *call, const fl_shape *variable, int batch_rank,
                               fl_shape *rows) {
    *rows = call->inputs[INDICES]->shape;
    if (batch_rank < 0 || batch_rank > rows->rank || batch_rank >= variable->rank) {
        return FL_FAIL(call->error, "a variable of shape %s has no rows, with %d batch axes",
                       fl_shape_text(variable).text, batch_rank);
    }
    for (int axis = 0; axis < batch_rank; axis++) {
        if (variable->dims[axis] != rows->dims[axis]) {
            return FL_FAIL(call->error, "shapes %s and %s differ on batch axis %d",
                           fl_shape_text(variable).text, fl_shape_text(rows).text, axis);
        }
    }
    for (int axis = batch_rank + 1; axis < variable->rank; axis++) {
        FL_TRY(fl_shape_append(call->error, rows, variable->dims[axis]));
    }
    return FL_OK;
}

static fl_status check_indices(fl_call *call, size_t length) {
    const fl_tensor *indices = call->inputs[INDICES];
    for (size_t i = 0, count = fl_tensor_count(indices); i < count; i++) {
        size_t row;
        FL_TRY(fl_read_index(call->error, indices, i, length, &row));
    }
    return FL_OK;
}

// It takes time only for the strings that it picks.
static fl_status gather_strings(fl_call *call, const fl_gather *gather, const fl_tensor *value) {
    fl_tensor *output = call->outputs[0];
    const size_t width = gather->slice_bytes / sizeof(fl_string);
    FL_TRY(
        fl_env_reserve_scratch(call->env, fl_size_mul(fl_tensor_count(output), sizeof(fl_string))));
    fl_string *items = call->env->scratch;
    for (size_t pick = 0; pick < gather->batches * gather->picks; pick++) {
        size_t row;
        FL_TRY(fl_read_index(call->error, call->inputs[INDICES], pick, gather->length, &row));
        const size_t first = (pick / gather->picks * gather->length + row) * width;
        for (size_t i = 0; i < width; i++) {
            items[pick * width + i] = fl_strings_get(value, first + i);
        }
    }
    return fl_strings_pack(call->pool, output, items);
}

static fl_status gather_run(fl_call *call) {
    const fl_tensor *indices = call->inputs[INDICES];
    fl_tensor *output = call->outputs[0];
    const int32_t batch_dims = ((const fl_gather_variable_params *)call->params)->batch_dims;
    fl_tensor *value;
    fl_shape shape;
    FL_TRY(fl_open_variable(call, HANDLE, output->type, &value));
    FL_TRY(shape_of_rows(call, &value->shape, batch_dims, &shape));
    FL_TRY(fl_call_allocate(call, 0, &shape));
    const fl_gather gather = {
        .batches = fl_shape_span(&shape, 0, batch_dims),
        .tables = 1,
        .length = (size_t)value->shape.dims[batch_dims],
        .picks = fl_shape_span(&shape, batch_dims, indices->shape.rank),
        .slice_bytes =
            fl_shape_span(&shape, indices->shape.rank, shape.rank) * fl_cell_size(output->type),
    };
    if (output->type == kTfLiteString) {
        return gather_strings(call, &gather, value);
    }
    if (output->bytes == 0) {
        return check_indices(call, gather.length);
    }
    FL_TRY(fl_gather_plan(call->env, &gather));
    FL_TRY(fl_gather_run(call->env, &gather, output, value, indices));
    for (size_t i = 0; output->type == kTfLiteVariant && i < fl_tensor_count(output); i++) {
        fl_buffer_retain(((fl_buffer **)output->data)[i]);
    }
    return FL_OK;
}

// The operand is the last input.
static fl_status combine_plan(fl_call *call) {
    const fl_tensor *operand = call->inputs[call->input_count - 1];
    const fl_tensor stored = {.type = operand->type, .name = operand->name};
    const fl_binary binary = {(fl_binary_function)call->function, FL_NO_CLAMP};
    return fl_plan_binary(call->env, call->state, binary, &stored, &stored, &stored);
}

typedef struct combine_job {
    const fl_broadcast *broadcast;
    char *to;
    const char *from;
    size_t from_step;  // 0 repeats one element.
} combine_job;

static void combine(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const combine_job *job = context;
    const size_t size = job->broadcast->output_size;
    const fl_tile tile = {
        .rows = 1,
        .columns = end - begin,
        .inputs = {{job->to + begin * size, size},
                   {job->from + begin * job->from_step, job->from_step}},
        .output = job->to + begin * size,
    };
    job->broadcast->kernel(&tile, job->broadcast->params);
}

static fl_status update_run(fl_call *call) {
    const fl_broadcast *broadcast = &((const fl_binary_plan *)call->state)->broadcast;
    const fl_tensor *operand = call->inputs[OPERAND];
    fl_tensor *value;
    FL_TRY(fl_open_variable(call, HANDLE, operand->type, &value));
    if (!fl_shape_equal(&value->shape, &operand->shape)) {
        return FL_FAIL(call->error, "the shapes must be equal, but the variable has %s",
                       fl_shape_text(&value->shape).text);
    }
    FL_TRY(fl_edit_variable(call, value));
    combine_job job = {broadcast, value->data, operand->data, broadcast->output_size};
    fl_update_in_parallel(call->env, fl_tensor_count(value), combine, &job);
    return FL_OK;
}

static fl_status check_scatter(fl_call *call, const fl_tensor *value) {
    const fl_tensor *updates = call->inputs[UPDATES];
    fl_shape shape;
    FL_TRY(shape_of_rows(call, &value->shape, 0, &shape));
    if (updates->shape.rank > 0 && !fl_shape_equal(&updates->shape, &shape)) {
        return FL_FAIL(call->error, "the updates must be a scalar or have shape %s",
                       fl_shape_text(&shape).text);
    }
    if (((const fl_binary_plan *)call->state)->checks_divisor && fl_tensor_holds(updates, 0, 0)) {
        return FL_FAIL(call->error, "integer division by zero: '%s' holds a 0", updates->name);
    }
    return check_indices(call, (size_t)value->shape.dims[0]);
}

// A row that is named twice is updated twice.
static fl_status scatter_run(fl_call *call) {
    const fl_broadcast *broadcast = &((const fl_binary_plan *)call->state)->broadcast;
    const fl_tensor *indices = call->inputs[INDICES];
    const fl_tensor *updates = call->inputs[UPDATES];
    fl_tensor *value;
    FL_TRY(fl_open_variable(call, HANDLE, updates->type, &value));
    FL_TRY(check_scatter(call, value));
    FL_TRY(fl_edit_variable(call, value));
    const size_t size = broadcast->output_size;
    const size_t step = updates->shape.rank > 0 ? size : 0;
    const size_t width = fl_shape_span(&value->shape, 1, value->shape.rank);
    fl_pacer pacer = {call->env};
    for (size_t i = 0, count = fl_tensor_count(indices); i < count && width > 0; i++) {
        FL_TRY(fl_pacer_poll(&pacer, width));
        char *row = (char *)value->data + (size_t)fl_tensor_int(indices, i) * width * size;
        const char *update = (const char *)updates->data + i * width * step;
        combine(&(combine_job){broadcast, row, update, step}, 0, width, 0);
    }
    return FL_OK;
}

const fl_op fl_op_gather_variable = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"indices", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_PLAIN | FL_TYPE(String) | FL_TYPE(Variant)}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_gather_variable_params),
    .run = gather_run,
};

const fl_op fl_op_update_variable = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"value", FL_TYPES_NUMBER}),
    .flags = FL_OP_STATEFUL,
    .state_size = sizeof(fl_binary_plan),
    .plan = combine_plan,
    .run = update_run,
};

const fl_op fl_op_scatter_variable = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"indices", FL_TYPES_INDEX},
                          {"updates", FL_TYPES_NUMBER}),
    .flags = FL_OP_STATEFUL,
    .state_size = sizeof(fl_binary_plan),
    .plan = combine_plan,
    .run = scatter_run,
};
