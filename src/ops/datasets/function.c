#include "ops/datasets/function.h"

#include "ops/datasets/datasets.h"

typedef struct shared_function {
    fl_callee *callee;  // NULL once its node has gone.
    bool is_running;
    bool is_prepared;
    fl_shape prepared_for[];
} shared_function;

fl_status fl_tuple_create(fl_pool *pool, size_t length, fl_buffer **tuple) {
    fl_list *list;
    return fl_list_create(pool, tuple, &(fl_list_form){0}, length, &list);
}

static fl_status keep_all(fl_pool *pool, fl_tensor *const *tensors, int count, fl_buffer **tuple) {
    FL_TRY(fl_tuple_create(pool, (size_t)count, tuple));
    for (int i = 0; i < count; i++) {
        FL_TRY(fl_item_keep(pool, &fl_tuple(*tuple)->items[i], tensors[i]));
    }
    return FL_OK;
}

fl_status fl_tuple_of_inputs(fl_call *call, int first, int count, fl_buffer **tuple) {
    return keep_all(call->pool, call->inputs + first, count, tuple);
}

fl_status fl_function_of(fl_call *call, fl_buffer **function) {
    fl_callee *callee = ((const fl_dataset_params *)call->params)->function;
    fl_buffer **own = call->state;
    if (!*own) {
        const size_t shapes = (size_t)callee->input_count * sizeof(fl_shape);
        *own = fl_buffer_create(call->pool, sizeof(shared_function) + shapes, NULL);
        if (!*own) {
            return FL_NO_MEMORY;
        }
        memset(fl_buffer_data(*own), 0, (*own)->bytes);
        ((shared_function *)fl_buffer_data(*own))->callee = callee;
    }
    *function = *own;
    return FL_OK;
}

void fl_function_release(fl_call *call) {
    fl_buffer **own = call->state;
    if (*own) {
        ((shared_function *)fl_buffer_data(*own))->callee = NULL;
        fl_buffer_release(*own);
        *own = NULL;
    }
}

enum { TUPLES = 3 };

// NULL past the last.
static const fl_tensor *argument_at(fl_buffer *const tuples[TUPLES], size_t index) {
    for (int i = 0; i < TUPLES; i++) {
        const size_t length = tuples[i] ? fl_tuple(tuples[i])->length : 0;
        if (index < length) {
            return &fl_tuple(tuples[i])->items[index];
        }
        index -= length;
    }
    return NULL;
}

static fl_status prepare(fl_error *error, shared_function *function,
                         fl_buffer *const tuples[TUPLES]) {
    fl_callee *callee = function->callee;
    const size_t count = (size_t)callee->input_count;
    if (argument_at(tuples, count) || (count > 0 && !argument_at(tuples, count - 1))) {
        return FL_FAIL(error, "subgraph %d is not given the %zu arguments that it takes",
                       callee->graph_index, count);
    }
    for (size_t i = 0; i < count; i++) {
        const fl_tensor *argument = argument_at(tuples, i);
        fl_tensor *input = callee->inputs[i];
        if (argument->type != input->type) {
            return FL_FAIL(error, "input '%s' of subgraph %d is %s, but is given %s", input->name,
                           callee->graph_index, fl_type_name(input->type),
                           fl_type_name(argument->type));
        }
        function->is_prepared &= fl_shape_equal(&argument->shape, &function->prepared_for[i]);
        input->shape = function->prepared_for[i] = argument->shape;
        input->bytes = argument->bytes;
    }
    FL_TRY(function->is_prepared ? FL_OK : callee->methods->prepare(callee));
    function->is_prepared = true;
    return FL_OK;
}

fl_status fl_function_run(fl_call *call, fl_buffer *function, fl_buffer *element,
                          fl_buffer *captured, fl_buffer **results) {
    shared_function *shared = fl_buffer_data(function);
    fl_callee *callee = shared->callee;
    if (!callee) {
        return FL_FAIL(call->error, "the dataset was made before the model was last compiled");
    }
    if (shared->is_running) {
        return FL_FAIL(call->error, "subgraph %d calls itself through a dataset",
                       callee->graph_index);
    }
    fl_buffer *const tuples[TUPLES] = {*results, element, captured};
    FL_TRY(prepare(call->error, shared, tuples));
    for (int i = 0; i < callee->input_count; i++) {
        fl_tensor_alias(callee->inputs[i], argument_at(tuples, (size_t)i));
    }
    // The subgraph is left as the only owner of the state, so it may update a list in place.
    fl_buffer_release(*results);
    *results = NULL;

    shared->is_running = true;
    fl_status status = callee->methods->run(callee);
    shared->is_running = false;
    if (status == FL_OK) {
        status = keep_all(call->pool, callee->outputs, callee->output_count, results);
        callee->methods->release_outputs(callee);
    }
    return status;
}
