// Finds the ranks and shapes that no resizing can change, such as those after a constant reshape.
// They hold provided that the steps before succeed.

#include "compiler/passes/passes.h"
#include "graph/call.h"
#include "ops/array/array.h"
#include "ops/conv/conv.h"
#include "ops/image/image.h"
#include "ops/math/math.h"
#include "ops/reduce/reduce.h"

enum { IMAGE_RANK = 4 };

static bool is_one_of(const fl_op *op, const fl_op *const *ops) {
    while (*ops && *ops != op) {
        ops++;
    }
    return *ops != NULL;
}

static bool keeps_rank(const fl_call *call) {
    static const fl_op *const ops[] = {
        &fl_op_unary,    &fl_op_quantize, &fl_op_dequantize,  &fl_op_cast,         &fl_op_softmax,
        &fl_op_identity, &fl_op_split,    &fl_op_split_sizes, &fl_op_ensure_shape, NULL};
    if (call->op == &fl_op_strided_slice) {
        const fl_strided_slice_params *params = call->params;
        return params->new_axis_mask == 0 && params->shrink_axis_mask == 0;
    }
    if (call->op == &fl_op_reduce) {
        return ((const fl_reduce_params *)call->params)->keep_dims;
    }
    if (call->op == &fl_op_fully_connected) {
        return ((const fl_conv_params *)call->params)->keep_dims;
    }
    return is_one_of(call->op, ops);
}

static bool gives_images(const fl_op *op) {
    static const fl_op *const ops[] = {&fl_op_conv,
                                       &fl_op_transposed_conv,
                                       &fl_op_pooling,
                                       &fl_op_space_depth,
                                       &fl_op_resize_bilinear,
                                       &fl_op_resize_nearest,
                                       NULL};
    return is_one_of(op, ops);
}

// Whether input 1 has an item for each axis of the result.
static bool lists_axes(const fl_call *call) {
    static const fl_op *const ops[] = {&fl_op_transpose, &fl_op_pad,     &fl_op_mirror_pad,
                                       &fl_op_slice,     &fl_op_reshape, NULL};
    const fl_tensor *list = is_one_of(call->op, ops) ? call->inputs[1] : NULL;
    return list && list->constancy == FL_CONSTANT && list->shape.rank > 0 &&
           (call->op != &fl_op_reshape || (list->shape.rank == 1 && list->type == kTfLiteInt32));
}

static int64_t find_rank(const fl_call *call) {
    if (gives_images(call->op)) {
        return IMAGE_RANK;
    }
    if (lists_axes(call)) {
        return call->inputs[1]->shape.dims[0];
    }
    const int first = fl_sure_rank(call->input_count > 0 ? call->inputs[0] : NULL);
    if (keeps_rank(call)) {
        return first;
    }
    if (call->op == &fl_op_concat) {
        int rank = FL_UNKNOWN_RANK;
        for (int i = 1; i < call->input_count && rank <= 0; i++) {
            rank = fl_sure_rank(call->inputs[i]);
        }
        return rank == 0 ? 1 : rank;
    }
    if (call->op == &fl_op_fully_connected) {
        return call->output_count == 1 ? 2 : FL_UNKNOWN_RANK;
    }
    if (first == FL_UNKNOWN_RANK) {
        return FL_UNKNOWN_RANK;
    }
    if (call->op == &fl_op_binary || call->op == &fl_op_prelu) {
        const int second = fl_sure_rank(call->inputs[1]);
        return second == FL_UNKNOWN_RANK ? second : fl_max_int(first, second);
    }
    if (call->op == &fl_op_squeeze && ((const fl_squeeze_params *)call->params)->axes.rank == 1) {
        return first - 1;
    }
    return call->op == &fl_op_expand_dims ? first + 1 : FL_UNKNOWN_RANK;
}

static bool has_sure_inputs(const fl_call *call) {
    for (int i = 0; i < call->input_count; i++) {
        fl_tensor *input = call->inputs[i];
        if (input && input->constancy != FL_CONSTANT &&
            (!fl_has_sure_shape(input) ||
             (fl_operand_at(call->op->inputs, i)->flags & FL_DECIDES_SHAPE))) {
            return false;
        }
    }
    return true;
}

static bool spells_shape(const fl_call *call) {
    fl_shape shape;
    if (call->op != &fl_op_reshape || fl_has_sure_shape(call->inputs[0])) {
        return false;
    }
    const fl_tensor *dims = call->inputs[1];
    for (shape.rank = 0; shape.rank < dims->shape.dims[0]; shape.rank++) {
        shape.dims[shape.rank] = (int32_t)fl_tensor_int(dims, (size_t)shape.rank);
        if (shape.dims[shape.rank] < 0) {
            return false;
        }
    }
    fl_tensor *output = call->outputs[0];
    if (fl_tensor_size(call->error, output->type, &shape, &output->bytes) != FL_OK) {
        return false;
    }
    output->shape = shape;
    return true;
}

// Only the ops whose ranks are understood are asked for their shapes.
static void infer(fl_call *call) {
    const int64_t rank = find_rank(call);
    if (rank < 0 || rank > FL_MAX_RANK) {
        return;
    }
    const bool infers = has_sure_inputs(call);
    const bool has_shapes = infers ? fl_call_infer(call) == FL_OK : spells_shape(call);
    for (int i = 0; i < call->output_count; i++) {
        fl_value *output = fl_value_of(call->outputs[i]);
        if (infers && !has_shapes) {
            output->tensor.shape.rank = 0;
            output->certainty = FL_SURE_OF_NOTHING;
        } else if (!output->is_variable) {
            output->certainty = has_shapes ? FL_SURE_OF_SHAPE : FL_SURE_OF_RANK;
            output->rank = (int)rank;
        }
    }
}

fl_status fl_find_sure_shapes(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        infer(&program->steps[i].call);
    }
    return FL_OK;
}
