#include "engines/staging.h"

#include "engines/convert.h"
#include "engines/copy/copy.h"

fl_form fl_channels_last(TfLiteType type, const fl_shape *shape, int pixel_rank,
                         bool channels_first) {
    const int image_rank = shape->rank - 1 - pixel_rank;
    const int first = image_rank + channels_first;
    const int64_t pixels = (int64_t)fl_shape_span(shape, first, first + pixel_rank);
    const int64_t channels = shape->dims[channels_first ? image_rank : shape->rank - 1];
    fl_form form = {.type = type, .view.rank = FL_CHANNEL_AXIS + 1};
    fl_view_axis *axes = form.view.axes;
    axes[FL_IMAGE_AXIS] =
        (fl_view_axis){(int64_t)fl_shape_span(shape, 0, image_rank), pixels * channels};
    axes[FL_PIXEL_AXIS] = (fl_view_axis){pixels, channels_first ? 1 : channels};
    axes[FL_CHANNEL_AXIS] = (fl_view_axis){channels, channels_first ? pixels : 1};
    return form;
}

static size_t cell_count(const fl_view *view) {
    size_t count = 1;
    for (int axis = 0; axis < view->rank; axis++) {
        count *= (size_t)view->axes[axis].length;
    }
    return count;
}

static fl_tensor describe_copy(const fl_view *view, TfLiteType type, const fl_tensor *tensor) {
    return (fl_tensor){
        .bytes = cell_count(view) * fl_type_size(type),
        .type = type,
        .shape = tensor->shape,
        .name = tensor->name,
    };
}

static bool has_form(const fl_form *form, const fl_tensor *tensor) {
    return tensor->type == form->type && fl_view_is_dense(&form->view);
}

fl_tensor fl_describe_staged(const fl_form *form, const fl_tensor *tensor) {
    fl_tensor staged =
        has_form(form, tensor) ? *tensor : describe_copy(&form->view, form->type, tensor);
    staged.owner = NULL;
    return staged;
}

// Both of these go from `own` to `staged` or, for a result, back.
static void convert(const fl_form *form, const fl_tensor *own, const fl_tensor *staged) {
    const fl_tensor *to = form->is_result ? own : staged;
    const fl_tensor *from = form->is_result ? staged : own;
    fl_convert(to->type, to->data, from->type, from->data, cell_count(&form->view));
}

static fl_status reorder(fl_env *env, const fl_form *form, const fl_tensor *own,
                         const fl_tensor *staged) {
    fl_view dense;
    fl_view_init_like(&dense, &form->view);
    fl_copy copy;
    if (form->is_result) {
        fl_copy_plan(&copy, &form->view, &dense, fl_type_size(own->type));
        return fl_copy_run(env, &copy, own, staged);
    }
    fl_copy_plan(&copy, &dense, &form->view, fl_type_size(own->type));
    return fl_copy_run(env, &copy, staged, own);
}

static fl_status transfer(fl_env *env, fl_pool *pool, const fl_form *form, const fl_tensor *own,
                          const fl_tensor *staged) {
    if (fl_view_is_dense(&form->view)) {
        convert(form, own, staged);
        return FL_OK;
    }
    if (own->type == staged->type) {
        return reorder(env, form, own, staged);
    }
    fl_tensor between = describe_copy(&form->view, own->type, own);
    FL_TRY(fl_tensor_allocate(pool, &between));
    if (form->is_result) {
        convert(form, &between, staged);
    }
    const fl_status status = reorder(env, form, own, &between);
    if (!form->is_result && status == FL_OK) {
        convert(form, &between, staged);
    }
    fl_tensor_release(&between);
    return status;
}

static fl_status run_on_copies(fl_env *env, fl_pool *pool, const fl_staging *staging,
                               const fl_tensor *const tensors[], fl_tensor staged[],
                               fl_staged_task *task, void *context) {
    const fl_form *forms = staging->forms;
    for (int i = 0; i < staging->count; i++) {
        if (!staged[i].data) {
            FL_TRY(fl_tensor_allocate(pool, &staged[i]));
        }
        if (staged[i].owner && !forms[i].is_result) {
            FL_TRY(transfer(env, pool, &forms[i], tensors[i], &staged[i]));
        }
    }
    FL_TRY(task(env, context, staged));
    for (int i = 0; i < staging->count; i++) {
        if (staged[i].owner && forms[i].is_result) {
            FL_TRY(transfer(env, pool, &forms[i], tensors[i], &staged[i]));
        }
    }
    return FL_OK;
}

fl_status fl_run_staged(fl_env *env, fl_pool *pool, const fl_staging *staging,
                        const fl_tensor *const tensors[], fl_staged_task *task, void *context) {
    fl_tensor staged[FL_MOST_STAGED];
    for (int i = 0; i < staging->count; i++) {
        staged[i] = fl_describe_staged(&staging->forms[i], tensors[i]);
    }
    const fl_status status = run_on_copies(env, pool, staging, tensors, staged, task, context);
    for (int i = 0; i < staging->count; i++) {
        fl_tensor_release(&staged[i]);
    }
    return status;
}
