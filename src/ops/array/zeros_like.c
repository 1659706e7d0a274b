// TensorFlow's ZerosLike. Unlike the builtin it reads its input, which may hold tensor lists.

#include "ops/array/array.h"
#include "values/list.h"

static fl_status zero_lists(fl_call *call, fl_tensor *to, const fl_tensor *from, int depth);

static fl_status zero_item(fl_call *call, fl_tensor *to, const fl_tensor *from, int depth) {
    if (from->type == kTfLiteResource) {
        return FL_FAIL(call->error, "a resource has no zero");
    }
    *to = (fl_tensor){.type = from->type, .shape = from->shape, .bytes = from->bytes, .name = ""};
    FL_TRY(fl_tensor_allocate_zeros(call->pool, to));
    return from->type == kTfLiteVariant ? zero_lists(call, to, from, depth + 1) : FL_OK;
}

// Items that are unset stay so, and as in TensorFlow the new list may grow without bound.
static fl_status zero_lists(fl_call *call, fl_tensor *to, const fl_tensor *from, int depth) {
    if (depth >= call->env->limits.nesting) {
        return FL_FAIL(call->error, "the lists are nested more than %d deep",
                       call->env->limits.nesting);
    }
    fl_buffer **handles = to->data;
    for (size_t i = 0; i < fl_tensor_count(from); i++) {
        const fl_list *list;
        fl_list *zeros;
        FL_TRY(fl_env_poll(call->env));
        FL_TRY(fl_list_open(call->error, ((fl_buffer *const *)from->data)[i], &list));
        const fl_list_form form = {list->form.type, list->form.shape, .max_length = -1};
        FL_TRY(fl_list_create(call->pool, &handles[i], &form, list->length, &zeros));
        for (size_t item = 0; item < list->length; item++) {
            if (list->items[item].data) {
                FL_TRY(zero_item(call, &zeros->items[item], &list->items[item], depth));
            }
        }
    }
    return FL_OK;
}

static fl_status zeros_like_shape(fl_call *call) {
    return fl_op_zeros_like.shape(call);
}

static fl_status zeros_like_run(fl_call *call) {
    if (call->inputs[0]->type == kTfLiteVariant) {
        return zero_lists(call, call->outputs[0], call->inputs[0], 0);
    }
    return fl_op_zeros_like.run(call);
}

enum { TYPES_ZEROED = FL_TYPES_MOVABLE & ~FL_TYPE(Resource) };

const fl_op fl_op_zeros_like_contents = {
    .inputs = FL_OPERANDS({"input", TYPES_ZEROED, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", TYPES_ZEROED, FL_SAME_TYPE}),
    .shape = zeros_like_shape,
    .run = zeros_like_run,
};
