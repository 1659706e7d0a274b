// Making complex numbers, and taking them apart.

#include <complex.h>

#include "engines/elementwise/elementwise.h"
#include "engines/elementwise/magnitudes.h"
#include "ops/math/math.h"

enum { REAL, IMAGINARY };
enum { TYPES_OF_PARTS = FL_TYPE(Float32) | FL_TYPE(Float64) };

static fl_status check_precision(fl_error *error, const fl_tensor *whole, const fl_tensor *part) {
    if (fl_type_size(whole->type) != 2 * fl_type_size(part->type)) {
        return FL_FAIL(error, "'%s' has type %s, whose parts are not %s like '%s'", whole->name,
                       fl_type_name(whole->type), fl_type_name(part->type), part->name);
    }
    return FL_OK;
}

static fl_status complex_shape(fl_call *call) {
    FL_TRY(check_precision(call->error, call->outputs[0], call->inputs[REAL]));
    return fl_shape_broadcast(call->error, &call->inputs[REAL]->shape,
                              &call->inputs[IMAGINARY]->shape, &call->outputs[0]->shape);
}

FL_ALWAYS_INLINE void interleave(const fl_tile *tile, size_t size) {
    char *output = tile->output;
    for (size_t row = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column++, output += 2 * size) {
            memcpy(output, fl_tile_at(&tile->inputs[REAL], row, column), size);
            memcpy(output + size, fl_tile_at(&tile->inputs[IMAGINARY], row, column), size);
        }
    }
}

static void join_parts(const fl_tile *tile, const void *params) {
    if (*(const size_t *)params == sizeof(float)) {
        interleave(tile, sizeof(float));
    } else {
        interleave(tile, sizeof(double));
    }
}

static fl_status complex_plan(fl_call *call) {
    fl_broadcast *broadcast = call->state;
    const size_t size = fl_type_size(call->inputs[REAL]->type);
    *broadcast = (fl_broadcast){
        .kernel = join_parts,
        .params = &broadcast->input_sizes[REAL],
        .cost = FL_COST_HEAVY,
        .input_count = 2,
        .input_sizes = {size, size},
        .output_size = 2 * size,
    };
    const fl_shape *shapes[] = {&call->inputs[REAL]->shape, &call->inputs[IMAGINARY]->shape};
    fl_broadcast_plan(broadcast, shapes, &call->outputs[0]->shape);
    return FL_OK;
}

static fl_status complex_run(fl_call *call) {
    const void *inputs[] = {call->inputs[REAL]->data, call->inputs[IMAGINARY]->data};
    fl_broadcast_run(call->env, call->state, inputs, call->outputs[0]->data);
    return FL_OK;
}

static fl_status part_shape(fl_call *call) {
    FL_TRY(check_precision(call->error, call->inputs[0], call->outputs[0]));
    return fl_shape_like_input(call);
}

static double part_of(fl_complex_part part, double complex value) {
    switch (part) {
    case FL_COMPLEX_REAL:
        return creal(value);
    case FL_COMPLEX_IMAGINARY:
        return cimag(value);
    case FL_COMPLEX_ANGLE:
        return carg(value);
    default:
        return cabs(value);
    }
}

static void take_parts(void *to, const void *from, size_t count, const void *params) {
    const fl_call *call = params;
    const fl_complex_part part = (fl_complex_part)call->function;
    if (call->inputs[0]->type == kTfLiteComplex64 && part == FL_COMPLEX_MAGNITUDE) {
        fl_take_magnitudes(to, from, count);
    } else if (call->inputs[0]->type == kTfLiteComplex64) {
        for (size_t i = 0; i < count; i++) {
            ((float *)to)[i] = (float)part_of(part, ((const float complex *)from)[i]);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            ((double *)to)[i] = part_of(part, ((const double complex *)from)[i]);
        }
    }
}

static fl_status part_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    const size_t size = fl_type_size(output->type);
    const size_t cost = call->function >= FL_COMPLEX_MAGNITUDE ? FL_COST_WIDE : FL_COST_HEAVY;
    const fl_map map = {take_parts, call, cost, 2 * size, size};
    fl_map_run(call->env, &map, output->data, call->inputs[0]->data, fl_tensor_count(output));
    return FL_OK;
}

const fl_op fl_op_complex = {
    .inputs =
        FL_OPERANDS({"real", TYPES_OF_PARTS, FL_SAME_TYPE}, {"imag", TYPES_OF_PARTS, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"output", FL_TYPES_COMPLEX}),
    .state_size = sizeof(fl_broadcast),
    .shape = complex_shape,
    .plan = complex_plan,
    .run = complex_run,
};

const fl_op fl_op_complex_part = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_COMPLEX}),
    .outputs = FL_OPERANDS({"output", TYPES_OF_PARTS}),
    .shape = part_shape,
    .run = part_run,
};
