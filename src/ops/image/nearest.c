// Resizing by the nearest pixel.

#include <math.h>

#include "kernels/blocks/blocks.h"
#include "ops/image/image.h"

typedef struct nearest_job {
    const fl_call *call;
    const size_t *columns;  // Where each output pixel is in its input row, in bytes.
    size_t pixel_bytes;
    float row_step;
} nearest_job;

// TFLite's kernel for 8-bit images steps in fixed point, and so rounds some places the other way.
static size_t place_in_fixed_point(const fl_call *call, int axis, size_t output) {
    enum { BITS = 16 };
    const uint64_t inputs = (uint64_t)call->inputs[FL_RESIZE_IMAGES]->shape.dims[axis];
    const uint64_t step = (inputs << BITS) / (uint64_t)call->outputs[0]->shape.dims[axis] + 1;
    return (size_t)(output * step >> BITS);
}

static size_t nearest(const fl_call *call, int axis, float step, size_t output) {
    const fl_resize_params *params = call->params;
    const size_t last = (size_t)call->inputs[FL_RESIZE_IMAGES]->shape.dims[axis] - 1;
    if (call->function == FL_NEAREST_BUILTIN && fl_type_size(call->outputs[0]->type) == 1 &&
        !params->align_corners && !params->half_pixel_centers) {
        return fl_min_size(place_in_fixed_point(call, axis, output), last);
    }
    const float place = ((float)output + (params->half_pixel_centers ? 0.5F : 0)) * step;
    return fl_min_size((size_t)(params->align_corners ? roundf(place) : place), last);
}

static void resize_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const nearest_job *job = context;
    const fl_tensor *input = job->call->inputs[FL_RESIZE_IMAGES];
    const fl_tensor *output = job->call->outputs[0];
    const size_t height = (size_t)output->shape.dims[1];
    const size_t width = (size_t)output->shape.dims[2];
    const size_t row_bytes = width * job->pixel_bytes;
    const size_t input_row_bytes = (size_t)input->shape.dims[2] * job->pixel_bytes;
    size_t previous = SIZE_MAX;
    for (size_t row = begin; row < end; row++) {
        const size_t source = row / height * (size_t)input->shape.dims[1] +
                              nearest(job->call, 1, job->row_step, row % height);
        char *to = (char *)output->data + row * row_bytes;
        if (source == previous) {
            memcpy(to, to - row_bytes, row_bytes);
        } else {
            fl_pick_blocks(to, (const char *)input->data + source * input_row_bytes, job->columns,
                           width, job->pixel_bytes);
        }
        previous = source;
    }
}

static fl_status nearest_plan(fl_call *call) {
    const size_t width = (size_t)call->outputs[0]->shape.dims[2];
    return fl_env_reserve_scratch(call->env, width * sizeof(size_t));
}

static fl_status nearest_run(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    const size_t width = (size_t)output->shape.dims[2];
    const size_t pixel_bytes = (size_t)output->shape.dims[3] * fl_type_size(output->type);
    const float step = fl_resize_step(call, 2);
    size_t *columns = call->env->scratch;
    for (size_t x = 0; x < width; x++) {
        columns[x] = nearest(call, 2, step, x) * pixel_bytes;
    }
    nearest_job job = {call, columns, pixel_bytes, fl_resize_step(call, 1)};
    fl_parallel(call->env, fl_shape_span(&output->shape, 0, 2),
                fl_grain(width * (1 + pixel_bytes / 16)), resize_rows, &job);
    return FL_OK;
}

const fl_op fl_op_resize_nearest = {
    .inputs = FL_OPERANDS({"images", FL_TYPES_REAL | FL_TYPE(Bool), FL_SAME_TYPE, FL_RANK(4)},
                          {"size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"resized", FL_TYPES_REAL | FL_TYPE(Bool), FL_SAME_TYPE}),
    .params_size = sizeof(fl_resize_params),
    .shape = fl_resize_shape,
    .plan = nearest_plan,
    .run = nearest_run,
};
