// A product, perhaps a scale and a mask, a softmax and another product become one step. It also
// takes over the factors, slices, transpositions and repetitions that lead to its operands, and the
// transpositions of its result.

#include "engines/attention.h"

#include "compiler/fusions/fusions.h"
#include "ops/array/array.h"
#include "ops/conv/conv.h"
#include "ops/language/language.h"
#include "ops/math/math.h"
#include "ops/reduce/reduce.h"

// The engine sums in float32 alone.
enum { MOST_TERMS = 1 << 15 };

enum { MOST_LEADING_STEPS = 8, MOST_FINAL_TRANSPOSITIONS = 3 };

typedef struct match {
    const fl_program *program;
    fl_attention_problem problem;
    fl_tensor *inputs[FL_ATTENTION_INPUTS];
} match;

// The dimension that is `back` from the end.
static int32_t dim(const fl_tensor *tensor, int back) {
    return back <= tensor->shape.rank ? tensor->shape.dims[tensor->shape.rank - back] : 1;
}

// The call without an activation whose elements go to `tensor` alone, if it is one of this op.
static fl_call *source_of(const match *found, fl_tensor *tensor, const fl_op *op, int function) {
    fl_call *call = fl_match_private(found->program, fl_behind_views(found->program, tensor, true),
                                     op, function);
    return fl_is_fusable(call) && !fl_has_bounds(fl_clamp_of(call)) ? call : NULL;
}

static fl_call *product_of(const match *found, fl_tensor *tensor) {
    fl_call *call = source_of(found, tensor, &fl_op_matmul, FL_ANY_FUNCTION);
    return call && call->inputs[1]->type == kTfLiteFloat32 && call->inputs[1]->bytes > 0 ? call
                                                                                         : NULL;
}

// If `call` only applies an ordinary factor, moves that into `scale` and returns what it applied
// to.
static fl_tensor *take_factor(const fl_call *call, float *scale) {
    const bool multiplies = fl_call_is(call, &fl_op_binary, FL_BINARY_MUL);
    float factor;
    fl_tensor *plain = multiplies || fl_call_is(call, &fl_op_binary, FL_BINARY_DIV)
                           ? fl_beside_scalar(call, multiplies, &factor)
                           : NULL;
    if (!plain || fl_has_bounds(fl_clamp_of(call)) ||
        !(fabsf(factor) > 0x1p-10F && fabsf(factor) < 0x1p10F)) {
        return NULL;
    }
    *scale = multiplies ? *scale * factor : *scale / factor;
    return plain;
}

static fl_tensor *unscale(match *found, fl_tensor *tensor) {
    fl_tensor *plain = take_factor(source_of(found, tensor, &fl_op_binary, FL_ANY_FUNCTION),
                                   &found->problem.scale);
    return plain ? plain : tensor;
}

static bool has_adjacent_cells(const fl_view *view) {
    const fl_view_axis *last = &view->axes[view->rank - 2];
    return (last[0].stride == 1 && last[1].stride > 0) ||
           (last[1].stride == 1 && last[0].stride > 0);
}

// Goes back to the earliest tensor in which the engine can read an operand.
static void trace_operand(match *found, int operand) {
    const bool is_matrix = operand == FL_KEYS || operand == FL_VALUES;
    fl_tensor *tensor = found->inputs[operand];
    fl_view view = found->problem.inputs[operand];
    float scale = found->problem.scale;
    for (int i = 0; i < MOST_LEADING_STEPS; i++) {
        fl_call *call =
            fl_producer_of(found->program, fl_behind_views(found->program, tensor, false));
        fl_view inner;
        if (!fl_is_fusable(call)) {
            return;
        }
        if (fl_copies_view(call, &inner)) {
            tensor = fl_view_compose(&view, inner, 1 + is_matrix) ? call->inputs[0] : NULL;
        } else {
            tensor = operand == FL_QUERIES || operand == FL_KEYS ? take_factor(call, &scale) : NULL;
        }
        if (!tensor) {
            return;
        }
        if (!is_matrix || has_adjacent_cells(&view)) {
            found->inputs[operand] = tensor;
            found->problem.inputs[operand] = view;
            found->problem.scale = scale;
        }
    }
}

// One side of a product is an operand, whose rows may be its columns.
static void take_operand(match *found, int operand, const fl_call *product, int side, bool swaps) {
    fl_tensor *tensor = found->inputs[operand] = product->inputs[side];
    fl_view *view = &found->problem.inputs[operand];
    fl_shape stacked = product->outputs[0]->shape;
    stacked.dims[stacked.rank - 2] = dim(tensor, 2);
    stacked.dims[stacked.rank - 1] = dim(tensor, 1);
    (void)fl_view_broadcast(product->error, view, &tensor->shape, &stacked);
    if (swaps) {
        const fl_view_axis last = view->axes[view->rank - 1];
        view->axes[view->rank - 1] = view->axes[view->rank - 2];
        view->axes[view->rank - 2] = last;
    }
    trace_operand(found, operand);
}

// Returns the product that gives the scores.
static fl_call *take_scores(match *found, fl_tensor *logits) {
    const fl_call *sum = source_of(found, logits, &fl_op_binary, FL_BINARY_ADD);
    if (!sum) {
        return product_of(found, unscale(found, logits));
    }
    for (int side = 0; side < 2 && dim(sum->outputs[0], 1) == dim(logits, 1); side++) {
        found->problem.scale = 1;
        fl_call *product = product_of(found, unscale(found, sum->inputs[side]));
        if (product && sum->inputs[side]->bytes == logits->bytes && dim(logits, 1) > 1) {
            found->inputs[FL_MASK] = sum->inputs[1 - side];
            (void)fl_view_broadcast(sum->error, &found->problem.inputs[FL_MASK],
                                    &found->inputs[FL_MASK]->shape, &sum->outputs[0]->shape);
            trace_operand(found, FL_MASK);
            return product;
        }
    }
    return NULL;
}

static bool take_attention(match *found, const fl_call *second) {
    const fl_matmul_params *params = second->params;
    fl_tensor *weights = second->inputs[0];
    const fl_call *softmax = source_of(found, weights, &fl_op_softmax, FL_SOFTMAX);
    if (!softmax || ((const fl_softmax_params *)softmax->params)->beta != 1 ||
        params->transposes_x || second->inputs[1]->type != kTfLiteFloat32) {
        return false;
    }
    const fl_call *first = take_scores(found, softmax->inputs[0]);
    const int32_t queries = dim(weights, 2);
    const int32_t keys = dim(weights, 1);
    const size_t rows = fl_tensor_count(weights) / (size_t)keys;
    if (!first || dim(softmax->inputs[0], 1) != keys || dim(first->outputs[0], 1) != keys ||
        dim(first->outputs[0], 2) != queries || keys > MOST_TERMS ||
        fl_tensor_count(second->outputs[0]) != rows * (size_t)dim(second->outputs[0], 1)) {
        return false;
    }
    const fl_matmul_params *first_params = first->params;
    found->problem.heads = rows / (size_t)queries;
    found->problem.queries = (size_t)queries;
    take_operand(found, FL_QUERIES, first, 0, first_params->transposes_x);
    take_operand(found, FL_KEYS, first, 1, !first_params->transposes_y);
    take_operand(found, FL_VALUES, second, 1, params->transposes_y);
    return dim(first->inputs[0], 1 + first_params->transposes_x) <= MOST_TERMS;
}

// The view of a transposition's result that is its input.
static fl_view undo(const fl_call *transpose) {
    fl_view result;
    fl_view_init(&result, &transpose->outputs[0]->shape);
    fl_view view = result;
    for (int axis = 0; axis < view.rank; axis++) {
        const int64_t source = fl_tensor_int(transpose->inputs[1], (size_t)axis);
        view.axes[source < 0 ? source + view.rank : source] = result.axes[axis];
    }
    return view;
}

// Returns the product whose result `last` gives, after at most so many transpositions.
static const fl_call *take_output(match *found, const fl_call *last, int transpositions) {
    fl_view *view = &found->problem.output;
    if (fl_call_is(last, &fl_op_matmul, FL_ANY_FUNCTION)) {
        fl_view_init(view, &last->outputs[0]->shape);
        return last;
    }
    if (!fl_call_is(last, &fl_op_transpose, FL_ANY_FUNCTION) || transpositions == 0) {
        return NULL;
    }
    const fl_call *earlier = source_of(found, last->inputs[0], &fl_op_transpose, FL_ANY_FUNCTION);
    const fl_call *product = take_output(
        found, earlier ? earlier : product_of(found, last->inputs[0]), transpositions - 1);
    return product && fl_view_compose(view, undo(last), 1) ? product : NULL;
}

fl_status fl_fuse_attention(fl_program *program) {
    for (int index = program->step_count - 1; index >= 0; index--) {
        fl_step *step = &program->steps[index];
        fl_call *last = &step->call;
        if ((last->op != &fl_op_matmul && last->op != &fl_op_transpose) || !fl_is_fusable(last)) {
            continue;
        }
        match found = {program, .problem.scale = 1};
        const fl_call *product = take_output(&found, last, MOST_FINAL_TRANSPOSITIONS);
        if (product && take_attention(&found, product)) {
            FL_TRY(fl_fuse_step(program, step, &fl_op_fused_attention,
                                (fl_tensors){found.inputs, FL_ATTENTION_INPUTS}, &found.problem));
        }
    }
    return FL_OK;
}
