// STABLEHLO_SCATTER. Updates are applied in order, and folded in the wide type. Those that fall
// outside the operand are dropped one by one, so part of a slice may count.

#include "engines/reduce/wide.h"
#include "graph/binding.h"
#include "ops/stablehlo/slices.h"
#include "ops/stablehlo/stablehlo.h"

enum { OPERAND, INDICES, UPDATES };

// In place of the offset of a slice.
static const size_t outside = SIZE_MAX;
static const size_t astride = SIZE_MAX - 1;

static fl_status describe(const fl_call *call, fl_slices *slices) {
    const TfLiteStablehloScatterParams *options = fl_stablehlo_options(call);
    const fl_dimension_numbers numbers = {
        {"update_window_dims", options->update_window_dims, options->num_update_window_dims},
        {"inserted_window_dims", options->inserted_window_dims, options->num_inserted_window_dims},
        {"scatter_dims_to_operand_dims", options->scatter_dims_to_operand_dims,
         options->num_scatter_dims_to_operand_dims},
        options->index_vector_dim,
    };
    return fl_slices_init(call->error, slices, &numbers, &call->inputs[OPERAND]->shape,
                          &call->inputs[INDICES]->shape);
}

static fl_status scatter_shape(fl_call *call) {
    const fl_shape *operand = &call->inputs[OPERAND]->shape;
    const fl_shape *updates = &call->inputs[UPDATES]->shape;
    fl_slices slices;
    FL_TRY(describe(call, &slices));
    if (updates->rank != slices.stack_rank) {
        return FL_FAIL(call->error, "the updates must have rank %d", slices.stack_rank);
    }
    int64_t sizes[FL_MAX_RANK];
    for (int axis = 0; axis < updates->rank; axis++) {
        const int target = slices.operand_axes[axis];
        if (target != FL_BATCH_AXIS) {
            sizes[target] = fl_min_int(updates->dims[axis], operand->dims[target]);
        }
    }
    fl_shape fitting;
    fl_slices_stack_shape(&slices, sizes, &fitting);
    if (!fl_shape_equal(updates, &fitting)) {
        return FL_FAIL(call->error, "the updates do not suit the other inputs, as shape %s would",
                       fl_shape_text(&fitting).text);
    }
    return fl_shape_like_input(call);
}

static bool replaces(const fl_call *call) {
    return ((const fl_stablehlo_params *)call->params)->body == FL_EMPTY_BODY;
}

// The scratch holds the offset of each slice, after the widened operand if there is a fold.
static size_t wide_bytes(const fl_call *call) {
    const size_t count = replaces(call) ? 0 : fl_tensor_count(call->outputs[0]);
    return fl_size_mul(count, sizeof(uint64_t));
}

static fl_status scatter_plan(fl_call *call) {
    fl_slices *slices = call->state;
    if (call->inputs[UPDATES]->bytes == 0) {
        return FL_OK;
    }
    FL_TRY(describe(call, slices));
    fl_slices_plan(slices, &call->inputs[UPDATES]->shape);
    const size_t offset_bytes = fl_size_mul(slices->point_count, sizeof(size_t));
    return fl_env_reserve_scratch(call->env, fl_size_add(wide_bytes(call), offset_bytes));
}

// The offset of a box in the operand, or one of the two marks.
static size_t locate(const fl_view *operand, const int64_t *start, const int64_t *sizes) {
    int64_t offset = 0;
    bool is_whole = true;
    for (int axis = 0; axis < operand->rank; axis++) {
        const fl_view_axis *along = &operand->axes[axis];
        if (start[axis] <= -sizes[axis] || start[axis] >= along->length) {
            return outside;
        }
        is_whole &= start[axis] >= 0 && start[axis] + sizes[axis] <= along->length;
        offset += start[axis] * along->stride;
    }
    return is_whole ? (size_t)offset : astride;
}

// Applies `count` adjacent updates to as many adjacent elements.
static void apply(const fl_call *call, size_t offset, size_t first, size_t count) {
    const fl_encoding encoding = {.type = call->outputs[0]->type};
    const size_t size = fl_type_size(encoding.type);
    const char *updates = (const char *)call->inputs[UPDATES]->data + first * size;
    if (replaces(call)) {
        memcpy((char *)call->outputs[0]->data + offset * size, updates, count * size);
        return;
    }
    const fl_fold fold = ((const fl_stablehlo_params *)call->params)->fold;
    uint64_t *results = (uint64_t *)call->env->scratch + offset;
    for (size_t i = 0; i < count; i += FL_BLOCK) {
        fl_fold_absorb(fold, &encoding, results + i, 1, updates + i * size,
                       fl_min_size(FL_BLOCK, count - i));
    }
}

// For an update whose slice is partly outside the operand.
static void apply_if_inside(const fl_call *call, const int64_t *start, size_t update) {
    const fl_slices *slices = call->state;
    int64_t place[FL_MAX_RANK];
    memcpy(place, start, sizeof place);
    size_t rest = update;
    for (int axis = slices->stack.rank - 1; axis >= 0; axis--) {
        const size_t length = (size_t)slices->stack.dims[axis];
        if (slices->operand_axes[axis] != FL_BATCH_AXIS) {
            place[slices->operand_axes[axis]] += (int64_t)(rest % length);
        }
        rest /= length;
    }
    static const int64_t ones[FL_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const size_t offset = locate(&slices->operand, place, ones);
    if (offset != outside) {
        apply(call, offset, update, 1);
    }
}

static void apply_updates(const fl_call *call) {
    const fl_slices *slices = call->state;
    size_t *offsets = (size_t *)((char *)call->env->scratch + wide_bytes(call));
    int64_t start[FL_MAX_RANK];
    for (size_t point = 0; point < slices->point_count; point++) {
        fl_slices_start(slices, call->inputs[INDICES], point, start);
        offsets[point] = locate(&slices->operand, start, slices->sizes);
    }
    fl_run_cursor at = {0};
    for (size_t run = 0; run < slices->run_count; run++, fl_slices_advance(slices, &at)) {
        const size_t first = run * slices->run_length;
        if (offsets[at.point] == astride) {
            fl_slices_start(slices, call->inputs[INDICES], at.point, start);
            for (size_t i = 0; i < slices->run_length; i++) {
                apply_if_inside(call, start, first + i);
            }
        } else if (offsets[at.point] != outside) {
            apply(call, offsets[at.point] + at.offset, first, slices->run_length);
        }
    }
}

static fl_status scatter_run(fl_call *call) {
    const fl_tensor *operand = call->inputs[OPERAND];
    const fl_tensor *output = call->outputs[0];
    const bool has_updates = call->inputs[UPDATES]->bytes > 0;
    if (has_updates && !replaces(call)) {
        fl_widen(operand->type, call->env->scratch, operand->data, fl_tensor_count(operand));
        apply_updates(call);
        fl_narrow(output->type, output->data, call->env->scratch, fl_tensor_count(output));
        return FL_OK;
    }
    memcpy(output->data, operand->data, output->bytes);
    if (has_updates) {
        apply_updates(call);
    }
    return FL_OK;
}

const fl_op fl_op_stablehlo_scatter = {
    .inputs =
        FL_OPERANDS({"operand", FL_TYPES_FOLDED, FL_SAME_TYPE}, {"scatter_indices", FL_TYPES_INDEX},
                    {"updates", FL_TYPES_FOLDED, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"result", FL_TYPES_FOLDED, FL_SAME_TYPE}),
    .params_size = sizeof(fl_stablehlo_params),
    .state_size = sizeof(fl_slices),
    .shape = scatter_shape,
    .plan = scatter_plan,
    .run = scatter_run,
};
