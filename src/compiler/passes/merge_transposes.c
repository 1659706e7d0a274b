// A transposition merges with the one before it, or with a reduction after it. One that then leaves
// the elements in their order becomes a view.

#include "compiler/passes/passes.h"
#include "compiler/passes/permutation.h"
#include "engines/copy/view.h"
#include "ops/array/array.h"
#include "ops/reduce/reduce.h"
#include "values/list.h"

// Makes a call whose first operands are a tensor and some axes read these instead.
static fl_status redirect(fl_program *program, fl_call *call, fl_tensor *input,
                          const fl_permutation *list) {
    fl_tensor *axes;
    FL_TRY(fl_write_axes(program, list, &axes));
    fl_replace_input(call, 0, input);
    fl_replace_input(call, 1, axes);
    return FL_OK;
}

// All that is left of a transposition is its demand for a rank.
static fl_status make_identity(fl_program *program, fl_call *call, int rank) {
    const bool is_sure = fl_sure_rank(call->inputs[0]) == rank;
    FL_TRY(fl_rewire_step(program, fl_step_of(call),
                          (fl_wiring){is_sure ? &fl_op_identity : &fl_op_ensure_shape, 0,
                                      FL_TENSORS(call->inputs[0]), FL_TENSORS(call->outputs[0])}));
    if (!is_sure) {
        fl_shape *shape = &((fl_ensure_shape_params *)call->params)->shape;
        for (shape->rank = 0; shape->rank < rank; shape->rank++) {
            shape->dims[shape->rank] = FL_UNKNOWN_DIM;
        }
    }
    return FL_OK;
}

static void permute_view(fl_view *view, const fl_permutation *permutation) {
    const fl_view old = *view;
    for (int i = 0; i < permutation->rank; i++) {
        view->axes[i] = old.axes[permutation->axes[i]];
    }
}

// False unless that only adds and drops axes of length 1.
static bool reshape_view(fl_view *view, const fl_shape *shape) {
    const fl_view old = *view;
    fl_view_init(view, shape);
    for (int axis = 0, next = 0; axis < shape->rank; axis++) {
        while (next < old.rank && old.axes[next].length == 1) {
            next++;
        }
        if (shape->dims[axis] != 1) {
            if (next == old.rank || old.axes[next].length != shape->dims[axis]) {
                return false;
            }
            view->axes[axis] = old.axes[next++];
        }
    }
    return true;
}

// The tensor that has the elements of the result in their order, or NULL. PyTorch's convolutions in
// one dimension leave pairs of transpositions with a reshape in between.
static fl_tensor *find_ordered_source(const fl_program *program, const fl_call *call,
                                      const fl_permutation *permutation) {
    fl_tensor *source = call->inputs[0];
    const fl_shape *shape = &source->shape;
    if (!fl_has_sure_shape(source) || shape->rank != permutation->rank ||
        fl_shape_count(shape) == 0) {
        return NULL;
    }
    const fl_call *reshape = fl_producer_of(program, source);
    const fl_call *earlier = reshape && (reshape->op->flags & FL_OP_VIEW)
                                 ? fl_producer_of(program, reshape->inputs[0])
                                 : NULL;
    fl_permutation first;
    fl_view view;
    if (earlier && fl_read_permutation(earlier, &first) &&
        fl_is_interchangeable(earlier->inputs[0], source) &&
        fl_has_sure_shape(earlier->inputs[0]) && fl_sure_rank(earlier->inputs[0]) == first.rank &&
        fl_tensor_count(earlier->inputs[0]) == fl_shape_count(shape)) {
        fl_view_init(&view, &earlier->inputs[0]->shape);
        permute_view(&view, &first);
        if (reshape_view(&view, shape)) {
            permute_view(&view, permutation);
            if (fl_view_is_dense(&view)) {
                return earlier->inputs[0];
            }
        }
    }
    fl_view_init(&view, shape);
    permute_view(&view, permutation);
    return fl_view_is_dense(&view) ? source : NULL;
}

static fl_status make_reshape(fl_program *program, fl_call *call, fl_tensor *source,
                              const fl_permutation *permutation) {
    fl_tensor *dims;
    FL_TRY(fl_new_constant(program, "shape", kTfLiteInt32, &(fl_shape){1, {permutation->rank}},
                           NULL, &dims));
    for (int i = 0; i < permutation->rank; i++) {
        ((int32_t *)dims->data)[i] = call->inputs[0]->shape.dims[permutation->axes[i]];
    }
    return fl_rewire_step(
        program, fl_step_of(call),
        (fl_wiring){&fl_op_reshape, 0, FL_TENSORS(source, dims), FL_TENSORS(call->outputs[0])});
}

static fl_status simplify(fl_program *program, fl_call *call, fl_permutation permutation) {
    const fl_call *earlier = fl_producer_of(program, call->inputs[0]);
    fl_permutation first;
    if (fl_read_permutation(earlier, &first) && first.rank == permutation.rank) {
        permutation = fl_compose_permutations(&first, &permutation);
        if (fl_is_ascending(&permutation)) {
            fl_replace_input(call, 0, earlier->inputs[0]);
        } else {
            FL_TRY(redirect(program, call, earlier->inputs[0], &permutation));
        }
    }
    if (fl_is_ascending(&permutation)) {
        return make_identity(program, call, permutation.rank);
    }
    fl_tensor *source = find_ordered_source(program, call, &permutation);
    return source ? make_reshape(program, call, source, &permutation) : FL_OK;
}

// The axes that a reduction drops need not be moved first, if the others stay in order.
static fl_status absorb(fl_program *program, fl_call *reduce) {
    const fl_call *earlier = fl_producer_of(program, reduce->inputs[0]);
    fl_permutation permutation;
    fl_permutation dropped;
    if (((const fl_reduce_params *)reduce->params)->keep_dims ||
        !fl_read_permutation(earlier, &permutation) ||
        fl_sure_rank(earlier->inputs[0]) != permutation.rank ||
        !fl_read_axes(reduce->inputs[1], permutation.rank, &dropped)) {
        return FL_OK;
    }
    bool is_dropped[FL_MAX_RANK] = {0};
    for (int i = 0; i < dropped.rank; i++) {
        is_dropped[dropped.axes[i]] = true;
    }
    fl_permutation others = {0};
    for (int axis = 0; axis < permutation.rank; axis++) {
        if (!is_dropped[axis]) {
            others.axes[others.rank++] = permutation.axes[axis];
        }
    }
    dropped = fl_compose_permutations(&permutation, &dropped);
    return fl_is_ascending(&others) ? redirect(program, reduce, earlier->inputs[0], &dropped)
                                    : FL_OK;
}

// Steps with effects, and those that call subgraphs, keep the very tensors of their nodes.
static void bypass_identities(const fl_program *program, fl_step *step) {
    fl_call *call = &step->call;
    if ((call->op->flags & FL_OP_STATEFUL) || step->callee_count > 0) {
        return;
    }
    for (int i = 0; i < call->input_count; i++) {
        const fl_call *identity =
            fl_match(program, call->inputs[i], &fl_op_identity, FL_ANY_FUNCTION);
        if (identity && fl_is_interchangeable(identity->inputs[0], call->inputs[i])) {
            fl_replace_input(call, i, identity->inputs[0]);
        }
    }
}

fl_status fl_merge_transposes(fl_program *program) {
    for (int i = 0; i < program->step_count && fl_has_room(program, 2, 0); i++) {
        fl_call *call = &program->steps[i].call;
        fl_permutation permutation;
        bypass_identities(program, &program->steps[i]);
        if (fl_read_permutation(call, &permutation)) {
            FL_TRY(simplify(program, call, permutation));
        } else if (call->op == &fl_op_reduce) {
            FL_TRY(absorb(program, call));
        }
    }
    return FL_OK;
}
