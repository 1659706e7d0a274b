// Models from PyTorch and ONNX transpose before and after each convolution. Where it saves work, a
// region in between changes to the order of its neighbours. That puts transpositions round it,
// which the next pass cancels against those that were there.

#include "compiler/passes/passes.h"
#include "compiler/passes/regions.h"
#include "ops/array/array.h"

static fl_tensor *new_twin(fl_program *program, const fl_tensor *tensor,
                           const fl_permutation *order) {
    fl_tensor *twin = fl_new_value(program, tensor);
    twin->shape.rank = tensor->shape.rank == order->rank ? order->rank : 0;
    for (int i = 0; i < twin->shape.rank; i++) {
        twin->shape.dims[i] = tensor->shape.dims[order->axes[i]];
    }
    return twin;
}

static fl_status transpose_before(fl_program *program, fl_step *step, const fl_member *leader,
                                  fl_tensor *input, fl_tensor **twin) {
    *twin = new_twin(program, input, &leader->order);
    return fl_insert_step(
        program, step,
        (fl_wiring){&fl_op_transpose, 0, FL_TENSORS(input, leader->axes[0]), FL_TENSORS(*twin)},
        NULL);
}

// The preparation folds its transposition.
static fl_status change_constant(fl_program *program, fl_step *step, const fl_member *leader,
                                 fl_tensor **constant) {
    fl_tensor *whole = fl_new_value(program, *constant);
    fl_tensor_alias(whole, *constant);
    whole->constancy = FL_CONSTANT;
    while (whole->shape.rank < leader->order.rank) {
        FL_TRY(fl_shape_insert(step->call.error, &whole->shape, 0, 1));
    }
    return transpose_before(program, step, leader, whole, constant);
}

static fl_status change_rows(fl_program *program, const fl_permutation *order, fl_tensor **rows) {
    const fl_tensor *old = *rows;
    const size_t bytes = old->bytes / (size_t)order->rank;
    FL_TRY(fl_new_constant(program, old->name, old->type, &old->shape, NULL, rows));
    for (size_t i = 0; i < (size_t)order->rank; i++) {
        memcpy((char *)(*rows)->data + i * bytes,
               (const char *)old->data + (size_t)order->axes[i] * bytes, bytes);
    }
    return FL_OK;
}

static fl_status change_axes(fl_program *program, const fl_permutation *order, fl_tensor **axes) {
    const fl_permutation inverse = fl_invert_permutation(order);
    const fl_tensor *old = *axes;
    fl_permutation list;
    fl_read_axes(old, order->rank, &list);
    list = fl_compose_permutations(&inverse, &list);
    return fl_new_constant(program, old->name, kTfLiteInt32, &old->shape, list.axes, axes);
}

static int32_t change_mask(int32_t mask, const fl_permutation *order) {
    uint32_t changed = 0;
    for (int i = 0; i < order->rank; i++) {
        changed |= ((uint32_t)mask >> order->axes[i] & 1) << i;
    }
    return (int32_t)changed;
}

static fl_status change_input(const fl_regions *regions, fl_step *step, const fl_member *leader,
                              fl_role role, fl_tensor **input) {
    fl_program *program = regions->program;
    if (role != FL_ROLE_DATA) {
        return role == FL_ROLE_OTHER ? FL_OK
                                     : (role == FL_ROLE_AXES ? change_axes : change_rows)(
                                           program, &leader->order, input);
    }
    if ((*input)->constancy == FL_CONSTANT) {
        return fl_tensor_count(*input) == 1 ? FL_OK : change_constant(program, step, leader, input);
    }
    fl_member *item = fl_member_of(regions, *input);
    FL_TRY(item->twin ? FL_OK : transpose_before(program, step, leader, *input, &item->twin));
    *input = item->twin;
    return FL_OK;
}

static fl_status change_step(const fl_regions *regions, fl_step *step, const fl_operand_roles *rule,
                             const fl_member *leader) {
    fl_program *program = regions->program;
    fl_call *call = &step->call;
    for (int i = 0; i < call->input_count; i++) {
        fl_tensor *input = call->inputs[i];
        FL_TRY(change_input(regions, step, leader, fl_role_of(rule, i), &input));
        fl_replace_input(call, i, input);
    }
    if (call->op == &fl_op_strided_slice) {
        fl_strided_slice_params *params = call->params;
        params->begin_mask = change_mask(params->begin_mask, &leader->order);
        params->end_mask = change_mask(params->end_mask, &leader->order);
    }
    for (int i = 0; i < call->output_count; i++) {
        fl_value *output = fl_value_of(call->outputs[i]);
        fl_member *item = fl_member_of(regions, &output->tensor);
        item->twin = new_twin(program, &output->tensor, &leader->order);
        fl_replace_output(program, call, i, item->twin);
        if (output->is_kept || output->readers > item->inner_readers) {
            FL_TRY(fl_append_step(
                program, step,
                (fl_wiring){&fl_op_transpose, 0, FL_TENSORS(item->twin, leader->axes[1]),
                            FL_TENSORS(&output->tensor)}));
            call = fl_producer_of(program, item->twin);
        }
    }
    return FL_OK;
}

static fl_status change_regions(const fl_regions *regions) {
    fl_program *program = regions->program;
    const int step_count = program->step_count;
    FL_TRY(fl_choose_regions(regions));
    for (int i = 0; i < step_count; i++) {
        fl_step *step = &program->steps[i];
        const fl_member *leader =
            regions->rules[i] ? fl_leader_of(regions, step->call.outputs[0]) : NULL;
        if (leader && leader->axes[0]) {
            FL_TRY(change_step(regions, step, regions->rules[i], leader));
        }
    }
    return FL_OK;
}

fl_status fl_change_layouts(fl_program *program) {
    bool transposes = false;
    for (int i = 0; i < program->step_count; i++) {
        transposes |= program->steps[i].call.op == &fl_op_transpose;
    }
    if (!transposes) {
        return FL_OK;
    }
    fl_memory *memory = &fl_program_env(program)->memory;
    const fl_regions regions = {
        program, fl_alloc(memory, (size_t)program->value_count, sizeof(fl_member)),
        fl_alloc(memory, (size_t)program->step_count, sizeof(fl_operand_roles *)),
        program->value_count};
    const fl_status status =
        regions.members && regions.rules ? change_regions(&regions) : FL_NO_MEMORY;
    fl_free(memory, regions.members);
    fl_free(memory, regions.rules);
    return status;
}
