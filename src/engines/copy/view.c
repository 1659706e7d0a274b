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

void fl_view_merge(fl_view *view, int kept) {
    fl_view merged = {view->offset, 1, {{1, 1}}};
    for (int axis = 0; axis < view->rank; axis++) {
        const fl_view_axis next = view->axes[axis];
        fl_view_axis *last = &merged.axes[merged.rank - 1];
        if (axis >= view->rank - kept) {
            merged.axes[merged.rank++] = next.length > 1 ? next : (fl_view_axis){1, 1};
        } else if (next.length > 1 &&
                   (last->length == 1 || last->stride == next.length * next.stride)) {
            *last = (fl_view_axis){last->length * next.length, next.stride};
        } else if (next.length > 1) {
            merged.axes[merged.rank++] = next;
        }
    }
    *view = merged;
}

size_t fl_view_locate(const fl_view *view, int rank, size_t cell) {
    size_t offset = 0;
    for (int axis = rank - 1; axis > 0; axis--) {
        offset += cell % (size_t)view->axes[axis].length * (size_t)view->axes[axis].stride;
        cell /= (size_t)view->axes[axis].length;
    }
    return offset + cell * (size_t)view->axes[0].stride;
}

// Takes from `rest` the innermost piece that runs along one axis of `inner`, and adds to `reach`
// how far. Its length is 0 if there is none.
static fl_view_axis take_piece(fl_view_axis *rest, const fl_view *inner, int64_t *reach) {
    int axis = inner->rank - 1;
    int64_t step = rest->length > 1 ? rest->stride : 0;
    for (; axis > 0 && step % inner->axes[axis].length == 0; axis--) {
        step /= inner->axes[axis].length;
    }
    const fl_view_axis along = inner->axes[axis];
    const bool fits = step == 0 || (rest->length - 1) * step < along.length;
    const int64_t length = fits ? rest->length : along.length / step;
    if (step < 0 || along.stride < 0 || length < fl_min_int(rest->length, 2) ||
        rest->length % length != 0) {
        return (fl_view_axis){0};
    }
    reach[axis] += (length - 1) * step;
    *rest = (fl_view_axis){rest->length / length, rest->stride * length};
    return (fl_view_axis){length, step * along.stride};
}

// It works as long as no position along an axis of `inner` carries over to the next.
bool fl_view_compose(fl_view *view, fl_view inner, int kept) {
    fl_view_merge(&inner, 0);
    int64_t reach[FL_MAX_VIEW_RANK];
    fl_view result = {inner.offset +
                      (int64_t)fl_view_locate(&inner, inner.rank, (size_t)view->offset)};
    int64_t start = view->offset;
    for (int axis = inner.rank - 1; axis >= 0; axis--) {
        reach[axis] = start % inner.axes[axis].length;
        start /= inner.axes[axis].length;
    }
    bool fits = true;
    for (int axis = view->rank - 1; fits && axis >= 0; axis--) {
        fl_view_axis rest = view->axes[axis];
        do {
            fl_view_repeat(&result, 0, 1);
            result.axes[0] = take_piece(&rest, &inner, reach);
            fits = result.axes[0].length > 0 && result.rank < FL_MAX_VIEW_RANK &&
                   (rest.length == 1 || axis < view->rank - kept);
        } while (fits && rest.length > 1);
    }
    for (int axis = 0; axis < inner.rank; axis++) {
        fits &= reach[axis] < inner.axes[axis].length;
    }
    *view = fits ? result : *view;
    return fits;
}
