#include "graph/variables.h"

static void release_variable(void *value) {
    fl_tensor_release(value);
}

// The state is the value.
const fl_resource_kind fl_variable_kind = {"variable", sizeof(fl_tensor), release_variable};

fl_status fl_find_variable(fl_call *call, const fl_tensor *handle, fl_tensor **value) {
    int64_t id;
    FL_TRY(fl_tensor_scalar(call->error, handle, &id));
    void *state;
    FL_TRY(fl_resources_get(call->resources, &fl_variable_kind, id, &state));
    *value = state;
    return FL_OK;
}

fl_status fl_check_assigned(fl_call *call, const fl_tensor *value) {
    if (!value->data) {
        return FL_FAIL(call->error, "the variable is read before anything was assigned to it");
    }
    return FL_OK;
}

fl_status fl_open_variable(fl_call *call, int index, TfLiteType type, fl_tensor **value) {
    const fl_tensor *handle = call->inputs[index];
    if (handle->type != kTfLiteResource) {
        return FL_FAIL(call->error, "input %d must be a resource", index);
    }
    FL_TRY(fl_find_variable(call, handle, value));
    FL_TRY(fl_check_assigned(call, *value));
    if ((*value)->type != type) {
        return FL_FAIL(call->error, "variable '%s' holds %s, but is used as %s", handle->name,
                       fl_type_name((*value)->type), fl_type_name(type));
    }
    return FL_OK;
}

fl_status fl_edit_variable(fl_call *call, fl_tensor *value) {
    if (!value->owner || fl_buffer_is_shared(value->owner)) {
        // The variable keeps its value if there is no memory for this.
        fl_tensor copy = *value;
        copy.owner = NULL;
        FL_TRY(fl_tensor_unshare(call->pool, &copy));
        fl_tensor_release(value);
        *value = copy;
    }
    value->constancy = FL_VARYING;
    value->edition = fl_new_edition(call->resources);
    return FL_OK;
}
