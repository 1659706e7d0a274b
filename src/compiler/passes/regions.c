#include "compiler/passes/regions.h"

#include "ops/array/array.h"
#include "ops/math/math.h"
#include "ops/reduce/reduce.h"

static const fl_operand_roles rules[] = {
    {&fl_op_unary, {FL_ROLE_DATA}},
    {&fl_op_binary, {FL_ROLE_DATA, FL_ROLE_DATA}},
    {&fl_op_prelu, {FL_ROLE_DATA, FL_ROLE_DATA}},
    {&fl_op_cast, {FL_ROLE_DATA}},
    {&fl_op_quantize, {FL_ROLE_DATA}},
    {&fl_op_dequantize, {FL_ROLE_DATA}},
    {&fl_op_identity, {FL_ROLE_DATA}},
    {&fl_op_pad, {FL_ROLE_DATA, FL_ROLE_PER_AXIS, FL_ROLE_OTHER}},
    {&fl_op_mirror_pad, {FL_ROLE_DATA, FL_ROLE_PER_AXIS}},
    {&fl_op_slice, {FL_ROLE_DATA, FL_ROLE_PER_AXIS, FL_ROLE_PER_AXIS}},
    {&fl_op_strided_slice, {FL_ROLE_DATA, FL_ROLE_PER_AXIS, FL_ROLE_PER_AXIS}},
    {&fl_op_concat, {FL_ROLE_AXES, FL_ROLE_DATA, FL_ROLE_DATA}},
    {&fl_op_split, {FL_ROLE_DATA, FL_ROLE_AXES}},
    {&fl_op_split_sizes, {FL_ROLE_DATA, FL_ROLE_AXES, FL_ROLE_OTHER}},
    {&fl_op_reduce, {FL_ROLE_DATA, FL_ROLE_AXES}},
};

fl_member *fl_leader_of(const fl_regions *regions, fl_tensor *tensor) {
    fl_member *item = tensor ? fl_member_of(regions, tensor) : NULL;
    if (!item || !item->parent) {
        return NULL;
    }
    for (; item->parent != item; item = item->parent) {
        item->parent = item->parent->parent;
    }
    return item;
}

// ---- Finding the regions.

static bool fits_role(const fl_call *call, fl_role role, fl_tensor *input, int rank) {
    fl_permutation list;
    if (role == FL_ROLE_AXES) {
        return fl_read_axes(input, rank, &list);
    }
    if (role == FL_ROLE_PER_AXIS) {
        return input->constancy == FL_CONSTANT && input->shape.rank > 0 &&
               input->shape.dims[0] == rank && fl_tensor_count(input) <= 2 * (size_t)rank;
    }
    if (role == FL_ROLE_OTHER) {
        return !input || input->constancy == FL_CONSTANT;
    }
    // Any other op with a sure result fails for an input of another rank, as a transposition does.
    const bool broadcasts = call->op == &fl_op_binary || call->op == &fl_op_prelu;
    return fl_is_uniform(input) &&
           (input->constancy == FL_CONSTANT ? broadcasts || input->shape.rank == rank
                                            : !broadcasts || fl_sure_rank(input) == rank);
}

static const fl_operand_roles *find_rule(const fl_call *call) {
    const fl_operand_roles *found = NULL;
    for (size_t i = 0; i < FL_COUNT(rules); i++) {
        found = rules[i].op == call->op ? &rules[i] : found;
    }
    const int rank = found && call->output_count > 0 ? fl_sure_rank(call->outputs[0]) : 0;
    if (rank < 2 || (call->op == &fl_op_strided_slice &&
                     ((const fl_strided_slice_params *)call->params)->ellipsis_mask)) {
        return NULL;
    }
    bool fits = true;
    for (int i = 0; i < call->input_count; i++) {
        fits &= fits_role(call, fl_role_of(found, i), call->inputs[i], rank);
    }
    for (int i = 0; i < call->output_count; i++) {
        fits &= fl_is_uniform(call->outputs[i]);
    }
    return fits ? found : NULL;
}

static bool is_member_input(const fl_call *call, const fl_operand_roles *rule, int input) {
    return fl_role_of(rule, input) == FL_ROLE_DATA && call->inputs[input]->constancy != FL_CONSTANT;
}

static void join(const fl_regions *regions, fl_member *leader, fl_tensor *tensor) {
    fl_member *other = fl_leader_of(regions, tensor);
    (other ? other : fl_member_of(regions, tensor))->parent = leader;
}

static void join_operands(const fl_regions *regions, const fl_call *call,
                          const fl_operand_roles *rule) {
    fl_member *leader = fl_member_of(regions, call->outputs[0]);
    for (int i = 0; i < call->output_count; i++) {
        join(regions, leader, call->outputs[i]);
        fl_member_of(regions, call->outputs[i])->is_inner_result = true;
    }
    for (int i = 0; i < call->input_count; i++) {
        if (is_member_input(call, rule, i)) {
            join(regions, leader, call->inputs[i]);
            fl_member_of(regions, call->inputs[i])->inner_readers++;
        }
    }
}

static void find_regions(const fl_regions *regions) {
    for (int i = 0; i < regions->program->step_count; i++) {
        const fl_call *call = &regions->program->steps[i].call;
        regions->rules[i] = find_rule(call);
        if (regions->rules[i]) {
            join_operands(regions, call, regions->rules[i]);
        }
    }
}

// ---- Weighing them.

// Declared shapes may be wrong, which costs only time.
static int64_t weight_of(const fl_tensor *tensor) {
    return 2 * (int64_t)fl_min_size(fl_max_size(fl_tensor_count(tensor), 1), INT32_MAX);
}

static void propose(const fl_regions *regions, fl_tensor *tensor, fl_permutation order) {
    fl_member *leader = fl_leader_of(regions, tensor);
    if (leader && weight_of(tensor) > leader->heaviest) {
        leader->heaviest = weight_of(tensor);
        leader->order = order;
    }
}

static bool is_same_order(const fl_permutation *a, const fl_permutation *b) {
    return a->rank == b->rank && memcmp(a->axes, b->axes, (size_t)a->rank * sizeof *a->axes) == 0;
}

static void weigh_outer_reader(const fl_regions *regions, const fl_call *call, fl_tensor *input) {
    fl_member *leader = fl_leader_of(regions, input);
    fl_member *item = leader ? fl_member_of(regions, input) : NULL;
    fl_permutation order;
    if (!item || !item->is_inner_result) {
        return;
    }
    if (fl_read_permutation(call, &order)) {
        leader->gain += is_same_order(&order, &leader->order) ? weight_of(input) : 0;
    } else if (call->op != &fl_op_reduce) {
        // Other things being equal, a transposition moves up to a reshape, where it may meet
        // another.
        leader->gain += !item->stays && (call->op->flags & FL_OP_VIEW);
        item->stays = true;
    }
}

static void weigh_step(const fl_regions *regions, const fl_call *call,
                       const fl_operand_roles *rule) {
    fl_member *leader = rule ? fl_leader_of(regions, call->outputs[0]) : NULL;
    for (int i = 0; i < call->input_count; i++) {
        const fl_tensor *input = call->inputs[i];
        if (!rule) {
            weigh_outer_reader(regions, call, call->inputs[i]);
        } else if (fl_role_of(rule, i) != FL_ROLE_DATA) {
            leader->new_values++;
        } else if (input->constancy == FL_CONSTANT && fl_tensor_count(input) != 1) {
            leader->new_values += 2;
            leader->new_steps++;
        }
    }
    // Regions of two ranks meet only in a model that fails.
    if (rule && leader->order.rank != fl_sure_rank(call->outputs[0])) {
        leader->heaviest = 0;
    }
}

static void weigh_value(const fl_regions *regions, fl_member *leader, fl_value *value) {
    const fl_member *item = fl_member_of(regions, &value->tensor);
    const int64_t weight = weight_of(&value->tensor);
    const bool is_shared = value->is_kept || value->readers > item->inner_readers;
    fl_permutation order;
    leader->new_values++;
    leader->new_steps += is_shared || !item->is_inner_result;
    if (item->is_inner_result) {
        leader->gain -= item->stays || value->is_kept ? weight : 0;
    } else if (fl_read_permutation(fl_producer_of(regions->program, &value->tensor), &order)) {
        order = fl_invert_permutation(&order);
        leader->gain += weight * (is_same_order(&order, &leader->order) - is_shared);
    } else {
        leader->gain -= weight;
    }
}

fl_status fl_choose_regions(const fl_regions *regions) {
    fl_program *program = regions->program;
    find_regions(regions);
    for (int i = 0; i < program->step_count; i++) {
        const fl_call *call = &program->steps[i].call;
        fl_permutation order;
        if (fl_read_permutation(call, &order)) {
            propose(regions, call->inputs[0], order);
            propose(regions, call->outputs[0], fl_invert_permutation(&order));
        }
    }
    for (int i = 0; i < program->step_count; i++) {
        weigh_step(regions, &program->steps[i].call, regions->rules[i]);
    }
    for (int i = 0; i < regions->value_count; i++) {
        fl_member *leader = fl_leader_of(regions, &program->values[i].tensor);
        if (leader) {
            weigh_value(regions, leader, &program->values[i]);
        }
    }
    int values = 0;
    int steps = 0;
    for (fl_member *item = regions->members; item < regions->members + regions->value_count;
         item++) {
        if (item->heaviest > 0 && item->gain > 0 &&
            fl_has_room(program, values + item->new_values + 2, steps + item->new_steps)) {
            const fl_permutation inverse = fl_invert_permutation(&item->order);
            FL_TRY(fl_write_axes(program, &item->order, &item->axes[0]));
            FL_TRY(fl_write_axes(program, &inverse, &item->axes[1]));
            values += item->new_values;
            steps += item->new_steps;
        }
    }
    return FL_OK;
}
