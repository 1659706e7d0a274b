// STABLEHLO_GATHER. A slice that would stick out of the operand is moved back inside.

#include <inttypes.h>

#include "kernels/blocks/blocks.h"
#include "ops/stablehlo/slices.h"
#include "ops/stablehlo/stablehlo.h"

enum { OPERAND, INDICES };

static fl_status describe(const fl_call *call, fl_slices *slices) {
    const TfLiteStablehloGatherParams *options = fl_stablehlo_options(call);
    const fl_dimension_numbers numbers = {
        {"offset_dims", options->offset_dims, options->num_offset_dims},
        {"collapsed_slice_dims", options->collapsed_slice_dims, options->num_collapsed_slice_dims},
        {"start_index_map", options->start_index_map, options->num_start_index_map},
        options->index_vector_dim,
    };
    return fl_slices_init(call->error, slices, &numbers, &call->inputs[OPERAND]->shape,
                          &call->inputs[INDICES]->shape);
}

static fl_status gather_shape(fl_call *call) {
    const TfLiteStablehloGatherParams *options = fl_stablehlo_options(call);
    const fl_shape *operand = &call->inputs[OPERAND]->shape;
    fl_slices slices;
    FL_TRY(describe(call, &slices));
    if (options->num_slice_sizes != operand->rank) {
        return FL_FAIL(call->error, "it has %d slice sizes, but the operand has rank %d",
                       options->num_slice_sizes, operand->rank);
    }
    for (int axis = 0; axis < operand->rank; axis++) {
        const int64_t size = options->slice_sizes[axis];
        if (size < 0 || size > operand->dims[axis]) {
            return FL_FAIL(call->error, "a slice of size %" PRId64 " does not fit axis %d", size,
                           axis);
        }
    }
    fl_slices_stack_shape(&slices, options->slice_sizes, &call->outputs[0]->shape);
    return FL_OK;
}

// The scratch holds the offset of each slice.
static fl_status gather_plan(fl_call *call) {
    const TfLiteStablehloGatherParams *options = fl_stablehlo_options(call);
    fl_slices *slices = call->state;
    FL_TRY(describe(call, slices));
    fl_slices_plan(slices, &call->outputs[0]->shape);
    for (int axis = 0; axis < slices->operand.rank; axis++) {
        if (options->slice_sizes[axis] != slices->sizes[axis]) {
            return FL_FAIL(call->error, "a slice of size %" PRId64 " along axis %d cannot collapse",
                           options->slice_sizes[axis], axis);
        }
    }
    return fl_env_reserve_scratch(call->env, fl_size_mul(slices->point_count, sizeof(size_t)));
}

static void find_slices(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const fl_slices *slices = call->state;
    size_t *offsets = call->env->scratch;
    for (size_t point = begin; point < end; point++) {
        int64_t start[FL_MAX_RANK];
        fl_slices_start(slices, call->inputs[INDICES], point, start);
        int64_t offset = 0;
        for (int axis = 0; axis < slices->operand.rank; axis++) {
            const fl_view_axis *along = &slices->operand.axes[axis];
            const int64_t last_start = along->length - slices->sizes[axis];
            offset += fl_clamp_int(start[axis], 0, last_start) * along->stride;
        }
        offsets[point] = (size_t)offset;
    }
}

static void pick_runs(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const fl_slices *slices = call->state;
    const size_t *slice_offsets = call->env->scratch;
    const size_t size = fl_type_size(call->outputs[0]->type);
    const size_t run_bytes = slices->run_length * size;
    fl_run_cursor at = fl_slices_seek(slices, begin);
    for (size_t first = begin; first < end; first += FL_BLOCK) {
        const size_t count = fl_min_size(FL_BLOCK, end - first);
        size_t offsets[FL_BLOCK];
        for (size_t i = 0; i < count; i++) {
            offsets[i] = (slice_offsets[at.point] + at.offset) * size;
            fl_slices_advance(slices, &at);
        }
        fl_pick_blocks((char *)call->outputs[0]->data + first * run_bytes,
                       call->inputs[OPERAND]->data, offsets, count, run_bytes);
    }
}

static fl_status gather_run(fl_call *call) {
    enum { POINT_CYCLES = 20 };
    const fl_slices *slices = call->state;
    fl_parallel(call->env, slices->point_count, fl_grain(POINT_CYCLES), find_slices, call);
    FL_TRY(fl_env_poll(call->env));
    const size_t run_bytes = call->outputs[0]->bytes / slices->run_count;
    fl_parallel(call->env, slices->run_count, fl_grain(fl_block_cycles(run_bytes)), pick_runs,
                call);
    return FL_OK;
}

const fl_op fl_op_stablehlo_gather = {
    .inputs =
        FL_OPERANDS({"operand", FL_TYPES_PLAIN, FL_SAME_TYPE}, {"start_indices", FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"result", FL_TYPES_PLAIN, FL_SAME_TYPE}),
    .params_size = sizeof(fl_stablehlo_params),
    .state_size = sizeof(fl_slices),
    .shape = gather_shape,
    .plan = gather_plan,
    .run = gather_run,
};
