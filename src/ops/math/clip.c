// Holding values between bounds that are tensors. The lower bound wins, and one that is NaN holds
// nothing back.

#include "engines/convert.h"
#include "engines/elementwise/elementwise.h"
#include "ops/math/math.h"

enum { INPUT, LOW, HIGH };

typedef struct clip_state {
    fl_broadcast broadcast;
    fl_map_kernel *unary_f32;  // If there is one pair of float32 bounds.
} clip_state;

static fl_status clip_shape(fl_call *call) {
    const fl_shape *input = &call->inputs[INPUT]->shape;
    for (int i = LOW; i <= HIGH; i++) {
        const fl_shape *bound = &call->inputs[i]->shape;
        if (bound->rank > 0 && !fl_shape_equal(bound, input)) {
            return FL_FAIL(call->error, "`%s` must be a scalar or have shape %s",
                           call->op->inputs[i].name, fl_shape_text(input).text);
        }
    }
    return fl_shape_like_input(call);
}

// The parts of a complex number are clipped each on its own.
static void clip_block(TfLiteType wide_type, fl_block *blocks, const fl_tile *tile, size_t count) {
    const size_t parts = wide_type == kTfLiteComplex128 ? 2 : 1;
    const size_t low_mask = tile->inputs[LOW].step ? SIZE_MAX : parts - 1;
    const size_t high_mask = tile->inputs[HIGH].step ? SIZE_MAX : parts - 1;
    if (fl_type_in(wide_type, FL_TYPES_INTEGER)) {
        for (size_t i = 0; i < count; i++) {
            const int64_t x = fl_min_int(blocks[INPUT].ints[i], blocks[HIGH].ints[i & high_mask]);
            blocks[INPUT].ints[i] = fl_max_int(x, blocks[LOW].ints[i & low_mask]);
        }
        return;
    }
    double *values = (double *)blocks[INPUT].complexes;
    for (size_t i = 0; i < count * parts; i++) {
        const double low = ((const double *)blocks[LOW].complexes)[i & low_mask];
        const double high = ((const double *)blocks[HIGH].complexes)[i & high_mask];
        const double x = high < values[i] ? high : values[i];
        values[i] = x < low ? low : x;
    }
}

// The tile is one row, since no input broadcasts in part.
static void clip_tile(const fl_tile *tile, const void *params) {
    const TfLiteType type = *(const TfLiteType *)params;
    for (size_t first = 0; first < tile->columns; first += FL_BLOCK) {
        const size_t count = fl_min_size(tile->columns - first, FL_BLOCK);
        fl_block blocks[HIGH + 1];
        for (int i = INPUT; i <= HIGH; i++) {
            const fl_tile_input *input = &tile->inputs[i];
            fl_widen(type, &blocks[i], fl_tile_at(input, 0, first), input->step ? count : 1);
        }
        clip_block(fl_wide_type(type), blocks, tile, count);
        fl_narrow(type, (char *)tile->output + first * fl_type_size(type), &blocks[INPUT], count);
    }
}

static fl_status clip_plan(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    const size_t size = fl_type_size(output->type);
    const fl_shape *shapes[] = {&output->shape, &call->inputs[LOW]->shape,
                                &call->inputs[HIGH]->shape};
    clip_state *state = call->state;
    *state = (clip_state){{clip_tile, &output->type, FL_COST_WIDE, 3, {size, size, size}, size}};
    fl_broadcast_plan(&state->broadcast, shapes, &output->shape);
    if (output->type == kTfLiteFloat32 && shapes[LOW]->rank == 0 && shapes[HIGH]->rank == 0) {
        fl_elementwise_kernels kernels;
        fl_elementwise_init(&kernels, call->env->isa);
        state->unary_f32 = kernels.unary_f32;
    }
    return FL_OK;
}

static fl_status clip_run(fl_call *call) {
    const clip_state *state = call->state;
    const fl_tensor *output = call->outputs[0];
    const void *inputs[] = {call->inputs[INPUT]->data, call->inputs[LOW]->data,
                            call->inputs[HIGH]->data};
    if (!state->unary_f32) {
        fl_broadcast_run(call->env, &state->broadcast, inputs, output->data);
        return FL_OK;
    }
    const float low = fmaxf(*(const float *)inputs[LOW], -INFINITY);
    const float high = fminf(*(const float *)inputs[HIGH], INFINITY);
    const fl_unary clamp = {FL_UNARY_CLAMP, {low, fmaxf(low, high)}};
    const fl_map map = {state->unary_f32, &clamp, FL_COST_LIGHT, sizeof(float), sizeof(float)};
    fl_map_run(call->env, &map, output->data, inputs[INPUT], state->broadcast.count);
    return FL_OK;
}

enum { TYPES = FL_TYPES_NUMBER & ~FL_TYPE(UInt64) };

const fl_op fl_op_clip = {
    .inputs = FL_OPERANDS({"t", TYPES, FL_SAME_TYPE}, {"clip_value_min", TYPES, FL_SAME_TYPE},
                          {"clip_value_max", TYPES, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", TYPES, FL_SAME_TYPE}),
    .flags = FL_OP_IN_PLACE,
    .state_size = sizeof(clip_state),
    .shape = clip_shape,
    .plan = clip_plan,
    .run = clip_run,
};
