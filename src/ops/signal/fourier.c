// Fourier transforms over the last one, two or three axes.

#include "engines/fft/fft.h"
#include "ops/signal/signal.h"

enum { INPUT, LENGTHS };
enum { REALS = FL_TYPE(Float32) | FL_TYPE(Float64) };

static fl_status complex_shape(fl_call *call) {
    const int rank = call->inputs[INPUT]->shape.rank;
    if (rank < call->function) {
        return FL_FAIL(call->error, "the input has rank %d, but needs rank %d or more", rank,
                       call->function);
    }
    return fl_shape_like_input(call);
}

static fl_status check_length(const fl_call *call, int axis, int32_t length, int32_t needed) {
    const fl_fourier_params *params = call->params;
    const int32_t given = call->inputs[INPUT]->shape.dims[axis];
    if (length < params->pads) {
        return FL_FAIL(call->error, "fft_length is %d for axis %d, but must be %d or more", length,
                       axis, params->pads);
    }
    if (!params->pads && given > 0 && given < needed) {
        return FL_FAIL(call->error, "axis %d has length %d, but fft_length %d needs at least %d",
                       axis, given, length, needed);
    }
    return FL_OK;
}

static fl_status real_shape(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    const fl_tensor *lengths = call->inputs[LENGTHS];
    fl_tensor *output = call->outputs[0];
    const bool from_real = fl_type_in(input->type, REALS);
    if (fl_type_size(input->type) << from_real != fl_type_size(output->type) << !from_real) {
        return FL_FAIL(call->error, "it cannot make %s from %s", fl_type_name(output->type),
                       fl_type_name(input->type));
    }
    FL_TRY(complex_shape(call));
    if (lengths->shape.dims[0] != call->function) {
        return FL_FAIL(call->error, "fft_length has %d elements, but must have %d",
                       lengths->shape.dims[0], call->function);
    }
    for (int i = 0; i < call->function; i++) {
        const int axis = input->shape.rank - call->function + i;
        const int32_t length = ((const int32_t *)lengths->data)[i];
        const int32_t spectrum = i == call->function - 1 ? length / 2 + 1 : length;
        FL_TRY(check_length(call, axis, length, from_real ? length : spectrum));
        output->shape.dims[axis] = from_real && length > 0 ? spectrum : length;
    }
    return FL_OK;
}

static fl_status plan(fl_call *call, fl_fft_kind kind) {
    const fl_tensor *input = call->inputs[INPUT];
    const int64_t last_length =
        call->input_count > LENGTHS
            ? fl_tensor_int(call->inputs[LENGTHS], (size_t)call->function - 1)
            : input->shape.dims[input->shape.rank - 1];
    return fl_fft_plan(call->env, call->state, kind, call->function, (size_t)last_length, input,
                       call->outputs[0]);
}

static fl_status forward_plan(fl_call *call) {
    return plan(call, call->input_count > LENGTHS ? FL_FFT_FROM_REAL : FL_FFT_FORWARD);
}

static fl_status inverse_plan(fl_call *call) {
    return plan(call, call->input_count > LENGTHS ? FL_FFT_TO_REAL : FL_FFT_INVERSE);
}

static fl_status fourier_run(fl_call *call) {
    fl_fft_run(call->env, call->state, call->inputs[INPUT], call->outputs[0]);
    return FL_OK;
}

static void fourier_release(fl_call *call) {
    fl_fft_release(call->env, call->state);
}

const fl_op fl_op_fft = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_COMPLEX, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"spectrum", FL_TYPES_COMPLEX, FL_SAME_TYPE}),
    .state_size = sizeof(fl_fft),
    .shape = complex_shape,
    .plan = forward_plan,
    .run = fourier_run,
    .release = fourier_release,
};

const fl_op fl_op_inverse_fft = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_COMPLEX, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"signal", FL_TYPES_COMPLEX, FL_SAME_TYPE}),
    .state_size = sizeof(fl_fft),
    .shape = complex_shape,
    .plan = inverse_plan,
    .run = fourier_run,
    .release = fourier_release,
};

const fl_op fl_op_fft_from_real = {
    .inputs =
        FL_OPERANDS({"input", REALS}, {"fft_length", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"spectrum", FL_TYPES_COMPLEX}),
    .params_size = sizeof(fl_fourier_params),
    .state_size = sizeof(fl_fft),
    .shape = real_shape,
    .plan = forward_plan,
    .run = fourier_run,
    .release = fourier_release,
};

const fl_op fl_op_fft_to_real = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_COMPLEX},
                          {"fft_length", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"signal", REALS}),
    .params_size = sizeof(fl_fourier_params),
    .state_size = sizeof(fl_fft),
    .shape = real_shape,
    .plan = inverse_plan,
    .run = fourier_run,
    .release = fourier_release,
};
