// A converter that turns lists into tensors sets item `i` by joining list[:i], the item and
// list[i + 1:]. That copies the whole list twice, in shapes that depend on `i`. Here it becomes one
// step, which writes only the item. An `i` of -1 would mean something else, so it must count up.

#include "compiler/passes/loops.h"
#include "ops/array/array.h"
#include "ops/math/math.h"

enum { AXIS, HEAD, ITEM, TAIL };
enum { LIST, BEGIN, SIZE };

// The length of a constant vector that holds nothing but `value`, or -1.
static int repeats(const fl_tensor *tensor, int64_t value) {
    if (tensor->constancy != FL_CONSTANT || tensor->shape.rank > 1 ||
        !fl_type_in(tensor->type, FL_TYPES_INDEX) || fl_tensor_count(tensor) > FL_MAX_RANK) {
        return -1;
    }
    for (size_t i = 0; i < fl_tensor_count(tensor); i++) {
        if (fl_tensor_int(tensor, i) != value) {
            return -1;
        }
    }
    return (int)fl_tensor_count(tensor);
}

static bool is_vector_of(const fl_tensor *tensor, int count, int64_t value) {
    return tensor->shape.rank == 1 && repeats(tensor, value) == count;
}

static bool joins_on_first_axis(const fl_call *concat, int count) {
    if (!concat || concat->input_count != 1 + count) {
        return false;
    }
    const fl_join_params *params = concat->params;
    bool plain = params->activation == kTfLiteActNone &&
                 (params->count == 0 || params->count == count) &&
                 repeats(concat->inputs[AXIS], 0) == 1;
    for (int i = HEAD; i <= count; i++) {
        plain &= fl_tensor_same_encoding(concat->inputs[i], concat->outputs[0]);
    }
    return plain;
}

// If `vector` is a scalar reshaped to [1] and followed by rank - 1 times `rest`: that scalar.
static fl_tensor *leading_scalar(const fl_program *body, fl_tensor *vector, int rank,
                                 int64_t rest) {
    const fl_call *concat = fl_match(body, vector, &fl_op_concat, FL_ANY_FUNCTION);
    if (!joins_on_first_axis(concat, 2) || !is_vector_of(concat->inputs[ITEM], rank - 1, rest)) {
        return NULL;
    }
    const fl_call *view = fl_match(body, concat->inputs[HEAD], &fl_op_reshape, FL_ANY_FUNCTION);
    return view && view->inputs[1] && is_vector_of(view->inputs[1], 1, 1) ? view->inputs[0] : NULL;
}

// Converters may follow the join with a cast to its own type, which only drops its declared shape.
static const fl_call *find_join(const fl_program *body, const fl_call *last) {
    if (last->op == &fl_op_cast && last->inputs[0]->type == last->outputs[0]->type) {
        return fl_match_private(body, last->inputs[0], &fl_op_concat, FL_ANY_FUNCTION);
    }
    return last->op == &fl_op_concat ? last : NULL;
}

static fl_status rewrite(fl_program *body, fl_step *step) {
    const fl_call *join = find_join(body, &step->call);
    if (!joins_on_first_axis(join, 3) || !fl_type_in(join->outputs[0]->type, FL_TYPES_PLAIN)) {
        return FL_OK;
    }
    const fl_call *head = fl_match(body, join->inputs[HEAD], &fl_op_slice, FL_ANY_FUNCTION);
    const fl_call *tail = fl_match(body, join->inputs[TAIL], &fl_op_slice, FL_ANY_FUNCTION);
    if (!head || !tail || head->inputs[LIST] != tail->inputs[LIST] ||
        !fl_is_stable(head->inputs[LIST]) || !fl_is_stable(join->inputs[ITEM])) {
        return FL_OK;
    }
    const int rank = repeats(head->inputs[BEGIN], 0);
    if (rank < 1 || !is_vector_of(tail->inputs[SIZE], rank, -1)) {
        return FL_OK;
    }
    fl_tensor *index = leading_scalar(body, head->inputs[SIZE], rank, -1);
    fl_tensor *next = leading_scalar(body, tail->inputs[BEGIN], rank, 0);
    if (!index || fl_value_of(index)->counts_by != 1 || fl_unit_step(body, next, index) != 1) {
        return FL_OK;
    }
    return fl_rewire_step(body, step,
                          (fl_wiring){&fl_op_replace_slice, rank,
                                      FL_TENSORS(head->inputs[LIST], index, join->inputs[ITEM]),
                                      FL_TENSORS(step->call.outputs[0])});
}

fl_status fl_update_lists_in_place(fl_program *body) {
    // Backwards, so that a cast is met before its join.
    for (int i = body->step_count - 1; i >= 0; i--) {
        FL_TRY(rewrite(body, &body->steps[i]));
    }
    return FL_OK;
}
