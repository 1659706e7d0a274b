// Counting the boundaries that each element has reached.

#include "engines/convert.h"
#include "ops/order/order.h"

static fl_status bucketize_shape(fl_call *call) {
    const fl_bucketize_params *params = call->params;
    const float *boundaries = params->boundaries.items;
    for (size_t i = 1; i < params->boundaries.count; i++) {
        if (boundaries[i] < boundaries[i - 1]) {
            return FL_FAIL(call->error, "boundary %zu is %g, less than the one before it", i,
                           boundaries[i]);
        }
    }
    return fl_shape_like_input(call);
}

// A binary search whose steps do not depend on the value. NaN goes in the last bucket.
static int32_t find_bucket(const float *boundaries, int32_t count, double value) {
    int32_t first = 0;
    for (; count > 1; count -= count / 2) {
        first += value < boundaries[first + count / 2] ? 0 : count / 2;
    }
    return first + (count == 1 && !(value < boundaries[first]));
}

// As in TFLite and TensorFlow, an integer is compared as a float32.
static fl_status bucketize_run(fl_call *call) {
    const fl_bucketize_params *params = call->params;
    const fl_tensor *input = call->inputs[0];
    const size_t count = fl_tensor_count(input);
    const size_t size = fl_type_size(input->type);
    int32_t *buckets = call->outputs[0]->data;
    for (size_t first = 0; first < count; first += FL_BLOCK) {
        const size_t length = fl_min_size(FL_BLOCK, count - first);
        double values[FL_BLOCK];
        fl_convert(kTfLiteFloat64, values, input->type, (char *)input->data + first * size, length);
        for (size_t i = 0; i < length; i++) {
            const double value = input->type == kTfLiteFloat64 ? values[i] : (float)values[i];
            buckets[first + i] =
                find_bucket(params->boundaries.items, (int32_t)params->boundaries.count, value);
        }
    }
    return FL_OK;
}

const fl_op fl_op_bucketize = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_FLOAT | FL_TYPES_INDEX}),
    .outputs = FL_OPERANDS({"buckets", FL_TYPE(Int32)}),
    .params_size = sizeof(fl_bucketize_params),
    .shape = bucketize_shape,
    .run = bucketize_run,
};
