#include "engines/copy/view.h"

static void make_dense(fl_view *view) {
    int64_t stride = 1;
    view->offset = 0;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        view->axes[axis].stride = stride;
        stride *= view->axes[axis].length;
    }
}

void fl_view_init(fl_view *view, const fl_shape *shape) {
    view->rank = shape->rank;
    for (int axis = 0; axis < view->rank; axis++) {
        view->axes[axis].length = shape->dims[axis];
    }
    make_dense(view);
}

void fl_view_init_like(fl_view *view, const fl_view *like) {
    view->rank = like->rank;
    for (int axis = 0; axis < view->rank; axis++) {
        view->axes[axis].length = like->axes[axis].length;
    }
    make_dense(view);
}

bool fl_view_is_dense(const fl_view *view) {
    bool in_order = true;
    int64_t stride = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        in_order &= view->axes[axis].length == 1 || view->axes[axis].stride == stride;
        stride *= view->axes[axis].length;
    }
    return in_order || stride == 0;
}

void fl_view_narrow(fl_view *view, int axis, int64_t start, int64_t length, int64_t step) {
    const int64_t stride = view->axes[axis].stride;
    view->offset += start * stride;
    // A step that is never taken may be large enough to overflow.
    view->axes[axis] = (fl_view_axis){length, length > 1 ? step * stride : 0};
}

void fl_view_select(fl_view *view, int axis, int64_t position) {
    view->offset += position * view->axes[axis].stride;
    view->rank--;
    for (int i = axis; i < view->rank; i++) {
        view->axes[i] = view->axes[i + 1];
    }
}

void fl_view_repeat(fl_view *view, int axis, int64_t times) {
    for (int i = view->rank++; i > axis; i--) {
        view->axes[i] = view->axes[i - 1];
    }
    view->axes[axis] = (fl_view_axis){times, 0};
}

fl_status fl_view_broadcast(fl_error *error, fl_view *view, const fl_shape *from,
                            const fl_shape *to) {
    fl_view_init(view, from);
    while (view->rank < to->rank) {
        fl_view_repeat(view, 0, 1);
    }
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t length = view->axes[axis].length;
        if (view->rank > to->rank || (length != 1 && length != to->dims[axis])) {
            return FL_FAIL(error, "shape %s does not broadcast to %s", fl_shape_text(from).text,
                           fl_shape_text(to).text);
        }
        fl_view_narrow(view, axis, 0, to->dims[axis], length == 1 ? 0 : 1);
    }
    return FL_OK;
}
