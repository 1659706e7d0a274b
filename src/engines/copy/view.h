// A view picks cells out of a dense tensor, in any order and any number of times. It holds no
// data, and the copy engine checks it against the tensor that it is used on.

#ifndef FL_ENGINES_COPY_VIEW_H
#define FL_ENGINES_COPY_VIEW_H

#include "values/shape.h"

// Tiling gives each axis a second one.
enum { FL_MAX_VIEW_RANK = 2 * FL_MAX_RANK };

typedef struct fl_view_axis {
    int64_t length;
    int64_t stride;  // May be zero or negative.
} fl_view_axis;

// The offset and the strides count cells.
typedef struct fl_view {
    int64_t offset;
    int rank;
    fl_view_axis axes[FL_MAX_VIEW_RANK];
} fl_view;

// All of a tensor of this shape.
void fl_view_init(fl_view *view, const fl_shape *shape);

// All of a tensor that has the lengths of `like` as its dimensions.
void fl_view_init_like(fl_view *view, const fl_view *like);

// Whether its cells, from the offset on, are adjacent and in order.
bool fl_view_is_dense(const fl_view *view);

// Keeps `length` positions of `axis`, `step` apart, from `start` on. They must all exist.
void fl_view_narrow(fl_view *view, int axis, int64_t start, int64_t length, int64_t step);

// Keeps one position of `axis`, and drops the axis.
void fl_view_select(fl_view *view, int axis, int64_t position);

// Inserts an axis along which the same cells recur. The view must have room for it.
void fl_view_repeat(fl_view *view, int axis, int64_t times);

// All of a tensor of shape `from`, repeated until it has shape `to`. Fails if it does not
// broadcast.
fl_status fl_view_broadcast(fl_error *error, fl_view *view, const fl_shape *from,
                            const fl_shape *to);

// Leaves as few axes as will do before the last `kept`, but at least one. No axis may be empty, and
// there must be room for one more.
void fl_view_merge(fl_view *view, int kept);

// Where a cell of the first `rank` axes lies, without the offset.
size_t fl_view_locate(const fl_view *view, int rank, size_t cell);

// `view` is of a tensor that is `inner` written out. Makes it pick the same cells from the tensor
// of `inner`, for which any axis but the last `kept` may become several. False if no view can do
// that, or if a stride is negative. No axis may be empty.
bool fl_view_compose(fl_view *view, fl_view inner, int kept);

#endif
