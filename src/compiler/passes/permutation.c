#include "compiler/passes/permutation.h"

#include "ops/array/array.h"

bool fl_read_axes(const fl_tensor *axes, int rank, fl_permutation *list) {
    if (axes->constancy != FL_CONSTANT || fl_tensor_count(axes) > (size_t)rank) {
        return false;
    }
    unsigned seen = 0;
    list->rank = (int)fl_tensor_count(axes);
    for (int i = 0; i < list->rank; i++) {
        const int64_t axis = fl_tensor_int(axes, (size_t)i);
        if (axis < -rank || axis >= rank) {
            return false;
        }
        list->axes[i] = (int32_t)(axis < 0 ? axis + rank : axis);
        seen |= 1U << list->axes[i];
    }
    return __builtin_popcount(seen) == list->rank;
}

bool fl_read_permutation(const fl_call *call, fl_permutation *permutation) {
    if (!fl_call_is(call, &fl_op_transpose, FL_ANY_FUNCTION)) {
        return false;
    }
    const fl_shape *shape = &call->inputs[1]->shape;
    return fl_is_interchangeable(call->inputs[0], call->outputs[0]) && shape->rank == 1 &&
           shape->dims[0] <= FL_MAX_RANK &&
           fl_read_axes(call->inputs[1], shape->dims[0], permutation);
}

fl_permutation fl_invert_permutation(const fl_permutation *permutation) {
    fl_permutation inverse = {permutation->rank};
    for (int i = 0; i < permutation->rank; i++) {
        inverse.axes[permutation->axes[i]] = i;
    }
    return inverse;
}

fl_permutation fl_compose_permutations(const fl_permutation *first, const fl_permutation *list) {
    fl_permutation composed = {list->rank};
    for (int i = 0; i < list->rank; i++) {
        composed.axes[i] = first->axes[list->axes[i]];
    }
    return composed;
}

bool fl_is_ascending(const fl_permutation *list) {
    for (int i = 1; i < list->rank; i++) {
        if (list->axes[i] < list->axes[i - 1]) {
            return false;
        }
    }
    return true;
}

fl_status fl_write_axes(fl_program *program, const fl_permutation *list, fl_tensor **axes) {
    return fl_new_constant(program, "axes", kTfLiteInt32, &(fl_shape){1, {list->rank}}, list->axes,
                           axes);
}
