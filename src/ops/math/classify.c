// Telling finite floats from infinities and NaN.

#include "engines/elementwise/elementwise.h"
#include "ops/math/math.h"

// Without its sign, a float of any format orders like its bits, with every NaN above infinity.
FL_ALWAYS_INLINE void compare_with_infinity(uint8_t *to, const char *from, size_t count,
                                            unsigned outcome, uint64_t infinity, size_t size) {
    const uint64_t magnitude = UINT64_MAX >> (65 - 8 * size);
    const uint64_t least = outcome == FL_LESS ? 0 : infinity + (outcome == FL_GREATER);
    const uint64_t most = outcome == FL_GREATER ? magnitude : infinity - (outcome == FL_LESS);
    for (size_t i = 0; i < count; i++) {
        if (size == sizeof(uint32_t)) {
            // In 32 bits, which compilers vectorise on every machine.
            const uint32_t word = fl_float_bits(((const float *)from)[i]) & INT32_MAX;
            to[i] = word - (uint32_t)least <= (uint32_t)(most - least);
        } else {
            uint64_t bits = 0;
            memcpy(&bits, from + i * size, size);
            to[i] = (bits & magnitude) - least <= most - least;
        }
    }
}

static void classify(void *to, const void *from, size_t count, const void *params) {
    const fl_call *call = params;
    const unsigned outcome = (unsigned)call->function;
    switch (call->inputs[0]->type) {
    case kTfLiteFloat16:
        compare_with_infinity(to, from, count, outcome, FL_FLOAT16_INFINITY, sizeof(uint16_t));
        break;
    case kTfLiteBFloat16:
        compare_with_infinity(to, from, count, outcome, FL_FLOAT32_INFINITY >> 16,
                              sizeof(uint16_t));
        break;
    case kTfLiteFloat32:
        compare_with_infinity(to, from, count, outcome, FL_FLOAT32_INFINITY, sizeof(float));
        break;
    default:
        compare_with_infinity(to, from, count, outcome, UINT64_C(0x7ff) << 52, sizeof(double));
    }
}

static fl_status classify_run(fl_call *call) {
    const fl_tensor *input = call->inputs[0];
    const fl_map map = {classify, call, FL_COST_LIGHT, fl_type_size(input->type), sizeof(uint8_t)};
    fl_map_run(call->env, &map, call->outputs[0]->data, input->data, fl_tensor_count(input));
    return FL_OK;
}

const fl_op fl_op_classify = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_FLOAT}),
    .outputs = FL_OPERANDS({"y", FL_TYPE(Bool)}),
    .shape = fl_shape_like_input,
    .run = classify_run,
};
