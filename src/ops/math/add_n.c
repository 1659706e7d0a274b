// The sum of any number of tensors of one shape, or of tensor lists item by item.

#include "engines/elementwise/binary.h"
#include "ops/math/math.h"
#include "values/list.h"

static fl_status add_n_shape(fl_call *call) {
    const fl_tensor *first = call->inputs[0];
    bool quantized = fl_computes_quantized(call->outputs[0]);
    for (int i = 0; i < call->input_count; i++) {
        if (!fl_shape_equal(&call->inputs[i]->shape, &first->shape)) {
            return FL_FAIL(call->error, "'%s' and '%s' differ in shape", first->name,
                           call->inputs[i]->name);
        }
        quantized |= fl_computes_quantized(call->inputs[i]);
    }
    if (quantized) {
        return FL_FAIL(call->error, "it is not defined for quantised tensors");
    }
    return fl_shape_like_input(call);
}

static fl_status plan_sum(fl_env *env, fl_binary_plan *plan, const fl_tensor *sum) {
    const fl_binary add = {FL_BINARY_ADD, FL_NO_CLAMP};
    FL_TRY(fl_plan_binary(env, plan, add, sum, sum, sum));
    fl_broadcast_plan(&plan->broadcast, (const fl_shape *[]){&sum->shape, &sum->shape},
                      &sum->shape);
    return FL_OK;
}

static fl_status add_n_plan(fl_call *call) {
    const fl_tensor *sum = call->outputs[0];
    return sum->type == kTfLiteVariant ? FL_OK : plan_sum(call->env, call->state, sum);
}

static fl_status add_lists(fl_call *call, const fl_tensor *sums, const fl_tensor *terms, int depth);

// An item that is unset counts as zeros.
static fl_status add_item(fl_call *call, fl_tensor *sum, const fl_tensor *term, int depth) {
    if (!term->data) {
        return FL_OK;
    }
    if (!sum->data) {
        *sum = *term;
        fl_buffer_retain(sum->owner);
        return FL_OK;
    }
    if (sum->type != term->type || !fl_shape_equal(&sum->shape, &term->shape)) {
        return FL_FAIL(call->error, "list items of shapes %s and %s cannot be added",
                       fl_shape_text(&sum->shape).text, fl_shape_text(&term->shape).text);
    }
    if (sum->bytes == 0) {
        return FL_OK;
    }
    FL_TRY(fl_tensor_unshare(call->pool, sum));
    if (sum->type == kTfLiteVariant) {
        return add_lists(call, sum, term, depth + 1);
    }
    FL_TRY(plan_sum(call->env, call->state, sum));
    return fl_run_binary(call->env, call->state, sum, term, sum);
}

static fl_status add_list(fl_call *call, fl_buffer **handle, fl_buffer *term, int depth) {
    const fl_list *terms;
    const fl_list *before;
    FL_TRY(fl_list_open(call->error, term, &terms));
    FL_TRY(fl_list_open(call->error, *handle, &before));
    if (before->form.type != terms->form.type || before->length != terms->length) {
        return FL_FAIL(call->error, "a list of %zu %s items cannot be added to one of %zu %s",
                       terms->length, fl_type_name(terms->form.type), before->length,
                       fl_type_name(before->form.type));
    }
    fl_list *sums;
    FL_TRY(fl_list_edit(handle, terms->length, &sums));
    FL_TRY(fl_partial_shape_merge(call->error, &sums->form.shape, &terms->form.shape));
    sums->form.max_length = -1;
    for (size_t i = 0; i < terms->length; i++) {
        FL_TRY(fl_env_poll(call->env));
        FL_TRY(add_item(call, &sums->items[i], &terms->items[i], depth));
    }
    return FL_OK;
}

static fl_status add_lists(fl_call *call, const fl_tensor *sums, const fl_tensor *terms,
                           int depth) {
    if (depth >= call->env->limits.nesting) {
        return FL_FAIL(call->error, "the lists are nested more than %d deep",
                       call->env->limits.nesting);
    }
    for (size_t i = 0; i < fl_tensor_count(sums); i++) {
        FL_TRY(add_list(call, (fl_buffer **)sums->data + i, ((fl_buffer *const *)terms->data)[i],
                        depth));
    }
    return FL_OK;
}

static fl_status add_variants(fl_call *call) {
    const fl_tensor *sum = call->outputs[0];
    for (size_t i = 0; i < fl_tensor_count(sum); i++) {
        ((fl_buffer **)sum->data)[i] = fl_buffer_retain(((fl_buffer **)call->inputs[0]->data)[i]);
    }
    for (int i = 1; i < call->input_count; i++) {
        FL_TRY(add_lists(call, sum, call->inputs[i], 0));
    }
    return FL_OK;
}

static fl_status add_n_run(fl_call *call) {
    fl_tensor *sum = call->outputs[0];
    if (sum->type == kTfLiteVariant) {
        return add_variants(call);
    }
    if (call->input_count == 1) {
        memcpy(sum->data, call->inputs[0]->data, sum->bytes);
    }
    for (int i = 1; i < call->input_count; i++) {
        const fl_tensor *so_far = i == 1 ? call->inputs[0] : sum;
        FL_TRY(fl_run_binary(call->env, call->state, so_far, call->inputs[i], sum));
    }
    return FL_OK;
}

enum { TYPES = FL_TYPES_NUMBER | FL_TYPE(Variant) };

const fl_op fl_op_add_n = {
    .inputs =
        FL_OPERANDS({"first", TYPES, FL_SAME_TYPE}, {"others", TYPES, FL_SAME_TYPE | FL_VARIADIC}),
    .outputs = FL_OPERANDS({"sum", TYPES, FL_SAME_TYPE}),
    .state_size = sizeof(fl_binary_plan),
    .shape = add_n_shape,
    .plan = add_n_plan,
    .run = add_n_run,
};
