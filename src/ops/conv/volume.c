// Convolutions in three dimensions, and transposed ones in two or three.

#include "ops/conv/conv.h"

// A transposed convolution has this after the usual operands.
enum { OUTPUT_SHAPE = FL_CONV_BIAS + 1 };

static bool is_transposed(const fl_call *call) {
    return call->op != &fl_op_conv_3d;
}

// The filter is OHWI in two dimensions. In three it is DHWIO, or DHWOI if transposed. Returns its
// first spatial dimension.
static const int32_t *describe_filter(const fl_call *call, fl_conv_problem *problem) {
    const fl_shape *filter = &call->inputs[FL_CONV_FILTER]->shape;
    const bool is_planar = filter->rank == 4;
    const int output_axis = is_planar ? 0 : 4 - is_transposed(call);
    const int input_axis = filter->rank - 1 - !is_transposed(call);
    problem->input_channels = (size_t)filter->dims[input_axis];
    problem->output_channels = (size_t)filter->dims[output_axis];
    problem->filter = (fl_filter_layout){
        .output_axis = output_axis,
        .output_stride = fl_shape_span(filter, output_axis + 1, filter->rank),
        .input_stride = fl_shape_span(filter, input_axis + 1, filter->rank),
        .tap_stride = fl_shape_span(filter, 3, filter->rank),
    };
    return filter->dims + is_planar;
}

// Slides the windows over `large`, and gives the shape that results.
static fl_status fit_windows(const fl_call *call, fl_conv_problem *problem, const int32_t *sizes,
                             const fl_shape *large, fl_shape *small) {
    const fl_conv_params *params = call->params;
    const int axes = large->rank - 2;
    problem->z = axes == 3 ? params->z : FL_POINT_WINDOW;
    problem->y = params->y;
    problem->x = params->x;
    fl_window *windows[] = {&problem->z, &problem->y, &problem->x};
    *small = *large;
    for (int axis = 0; axis < axes; axis++) {
        fl_window *window = windows[3 - axes + axis];
        window->input = large->dims[1 + axis];
        window->size = sizes[axis];
        FL_TRY(fl_window_fit(call->error, window, params->padding));
        small->dims[1 + axis] = window->output;
    }
    return FL_OK;
}

// MediaPipe's op works out its own shape, and measures SAME padding on its input.
static fl_status derive_output(const fl_call *call, const int32_t *sizes, fl_shape *output) {
    const fl_conv_params *params = call->params;
    *output = call->inputs[FL_CONV_INPUT]->shape;
    output->dims[3] = call->inputs[FL_CONV_FILTER]->shape.dims[0];
    for (int axis = 1; axis <= 2; axis++) {
        const int64_t stride = axis == 1 ? params->y.stride : params->x.stride;
        const int64_t last = output->dims[axis] - 1;
        const int64_t size = sizes[axis - 1];
        const int64_t rest =
            params->padding == kTfLitePaddingSame ? fl_min_int(size, last % stride + 1) : size;
        FL_TRY(fl_shape_set(call->error, output, axis, last * stride + rest));
    }
    return FL_OK;
}

static fl_status fit_transposed(const fl_call *call, fl_conv_problem *problem, const int32_t *sizes,
                                fl_shape *output) {
    const fl_shape *input = &call->inputs[FL_CONV_INPUT]->shape;
    const int last = input->rank - 1;
    FL_TRY(call->input_count > OUTPUT_SHAPE
               ? fl_tensor_as_shape(call->error, call->inputs[OUTPUT_SHAPE], output)
               : derive_output(call, sizes, output));
    if (output->rank != input->rank || (size_t)output->dims[last] != problem->output_channels) {
        return FL_FAIL(call->error, "the output shape %s must have rank %d and %zu channels",
                       fl_shape_text(output).text, input->rank, problem->output_channels);
    }
    fl_shape expected;
    FL_TRY(fit_windows(call, problem, sizes, output, &expected));
    expected.dims[last] = input->dims[last];
    if (!fl_shape_equal(&expected, input)) {
        return FL_FAIL(call->error, "the output shape %s needs an input of %s",
                       fl_shape_text(output).text, fl_shape_text(&expected).text);
    }
    return FL_OK;
}

static fl_status describe(const fl_call *call, fl_conv_problem *problem, fl_shape *output) {
    const fl_shape *input = &call->inputs[FL_CONV_INPUT]->shape;
    *problem = (fl_conv_problem){
        .form = is_transposed(call) ? FL_CONV_TRANSPOSED : FL_CONV_VOLUME,
        .batch = (size_t)input->dims[0],
        .groups = 1,
        .clamp = ((const fl_conv_params *)call->params)->clamp,
    };
    const int32_t *sizes = describe_filter(call, problem);
    const int32_t channels = input->dims[input->rank - 1];
    if (channels == 0 || (size_t)channels != problem->input_channels) {
        return FL_FAIL(call->error, "the input has %d channels, but the filter takes %zu", channels,
                       problem->input_channels);
    }
    FL_TRY(fl_conv_check_bias(call, problem));
    if (is_transposed(call)) {
        return fit_transposed(call, problem, sizes, output);
    }
    FL_TRY(fit_windows(call, problem, sizes, input, output));
    output->dims[output->rank - 1] = (int32_t)problem->output_channels;
    return FL_OK;
}

static fl_status volume_shape(fl_call *call) {
    fl_conv_problem problem;
    return describe(call, &problem, &call->outputs[0]->shape);
}

static fl_status volume_plan(fl_call *call) {
    return fl_conv_call_plan(call, describe);
}

const fl_op fl_op_transposed_conv = {
    .inputs = FL_OPERANDS({"input", FL_CONV_ACTIVATIONS, 0, FL_RANK(4)},
                          {"filter", FL_CONV_FILTERS, 0, FL_RANK(4)},
                          {"bias", FL_CONV_BIASES, FL_OPTIONAL},
                          {"output_shape", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_CONV_ACTIVATIONS}),
    .params_size = sizeof(fl_conv_params),
    .state_size = sizeof(fl_conv),
    .shape = volume_shape,
    .plan = volume_plan,
    .run = fl_conv_call_run,
    .release = fl_conv_call_release,
};

const fl_op fl_op_upsampling_conv = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(Float32), 0, FL_RANK(4)},
                          {"filter", FL_TYPE(Float32), 0, FL_RANK(4)}, {"bias", FL_TYPE(Float32)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_conv_params),
    .state_size = sizeof(fl_conv),
    .shape = volume_shape,
    .plan = volume_plan,
    .run = fl_conv_call_run,
    .release = fl_conv_call_release,
};

const fl_op fl_op_conv_3d = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(Float32), 0, FL_RANK(5)},
                          {"filter", FL_TYPE(Float32), 0, FL_RANK(5)},
                          {"bias", FL_TYPE(Float32), FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_conv_params),
    .state_size = sizeof(fl_conv),
    .shape = volume_shape,
    .plan = volume_plan,
    .run = fl_conv_call_run,
    .release = fl_conv_call_release,
};

const fl_op fl_op_transposed_conv_3d = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(Float32), 0, FL_RANK(5)},
                          {"filter", FL_TYPE(Float32), 0, FL_RANK(5)},
                          {"bias", FL_TYPE(Float32), FL_OPTIONAL},
                          {"output_shape", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_conv_params),
    .state_size = sizeof(fl_conv),
    .shape = volume_shape,
    .plan = volume_plan,
    .run = fl_conv_call_run,
    .release = fl_conv_call_release,
};
