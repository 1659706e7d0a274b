#include "graph/expect.h"

#include "graph/call.h"

fl_status fl_expect_input(const fl_call *call, int index, const fl_shape *shape) {
    const fl_shape *actual = &call->inputs[index]->shape;
    if (!fl_shape_equal(actual, shape)) {
        return FL_FAIL(call->error, "`%s` has shape %s, but must have %s",
                       fl_operand_at(call->op->inputs, index)->name, fl_shape_text(actual).text,
                       fl_shape_text(shape).text);
    }
    return FL_OK;
}

fl_status fl_expect_vector(const fl_call *call, int index, int32_t length) {
    return fl_expect_input(call, index, &(fl_shape){1, {length}});
}

fl_status fl_expect_prefix(const fl_call *call, int index, int prefix, fl_shape *rest) {
    const fl_tensor *whole = call->inputs[index];
    const fl_tensor *start = call->inputs[prefix];
    *rest = whole->shape;
    for (int axis = 0; axis < start->shape.rank; axis++) {
        if (rest->rank == 0 || rest->dims[0] != start->shape.dims[axis]) {
            return FL_FAIL(call->error, "the shape of %s does not begin with that of %s",
                           fl_tensor_text(whole).text, fl_tensor_text(start).text);
        }
        fl_shape_remove(rest, 0);
    }
    return FL_OK;
}
