// Visits the cells of a view in order, for ops that write one string after another.

#ifndef FL_OPS_TEXT_CURSOR_H
#define FL_OPS_TEXT_CURSOR_H

#include "engines/copy/view.h"

// Zero-initialised but for the view, whose offset moves.
typedef struct fl_cursor {
    fl_view view;
    int64_t positions[FL_MAX_VIEW_RANK];
} fl_cursor;

// Returns the index of the present cell, and moves on.
static inline size_t fl_cursor_next(fl_cursor *cursor) {
    fl_view *view = &cursor->view;
    const size_t index = (size_t)view->offset;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        view->offset += view->axes[axis].stride;
        if (++cursor->positions[axis] < view->axes[axis].length) {
            break;
        }
        view->offset -= view->axes[axis].stride * view->axes[axis].length;
        cursor->positions[axis] = 0;
    }
    return index;
}

#endif
